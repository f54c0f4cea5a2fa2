"""Coverage-guided fuzzing of the reader."""
