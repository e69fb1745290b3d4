"""Converts a run to each downloadable format."""
