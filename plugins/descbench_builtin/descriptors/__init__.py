"""Descriptors: a row of numbers for each region."""
