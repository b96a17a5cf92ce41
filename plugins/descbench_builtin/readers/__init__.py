"""Readers: words, text boxes and queries from a character method or an engine."""
