"""Classifiers: one row a sample to a score for each class."""
