"""Tokens, templates, settings, and the history of observed tokens."""
