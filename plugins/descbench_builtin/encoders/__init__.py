"""Encoders: rows to fewer rows."""
