"""Statistics and reports, made from stored results alone."""
