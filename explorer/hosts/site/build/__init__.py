"""Builds the static site. This package runs on the teacher's computer, and is not shipped."""
