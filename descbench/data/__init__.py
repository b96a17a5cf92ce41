"""Finding, reading and splitting data."""
