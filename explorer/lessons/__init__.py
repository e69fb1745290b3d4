"""Lessons: TOML files that set up runs, with predictions and repairs graded on the model."""
