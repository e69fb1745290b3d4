"""Declarations of the sidebar, the notices and the dialogs, which each host draws in its way."""
