"""Running a study and storing what it found."""
