"""The header, sidebar, notices and dialogs as markup, for hosts with no widgets of their own."""

from explorer.hosts.shell.elements import Download
from explorer.hosts.shell.layout import render_shell_body, render_shell_layout
from explorer.hosts.shell.shell import Shell

__all__ = ["Download", "Shell", "render_shell_body", "render_shell_layout"]
