"""Preparations: crops of any size to one array."""
