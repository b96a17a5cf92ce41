"""Data sets, read from their original layouts."""
