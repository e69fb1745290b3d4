"""Append-only containers that can be read as of any earlier step. They do not depend on cells."""
