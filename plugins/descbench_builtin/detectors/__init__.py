"""Detectors: where to describe."""
