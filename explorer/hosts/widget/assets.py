"""The files that a view requests over the widget's channel, which replaces a web server."""

import base64
import gzip
from functools import cache

from markupsafe import Markup

from explorer.frontend.assets import build_script, build_styles, find_plotly_directory
from explorer.hosts.shell import render_shell_body
from explorer.hosts.shell.fonts import read_fonts, render_font_face
from explorer.ui.html import render_content_security_policy, render_tag

# Forbids all network access. plotly.js arrives as a blob, and compiles code at run time.
_CONTENT_SECURITY_POLICY = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'"


@cache
def build_asset(name: str) -> bytes:
    """Return the file `name`, which is "frame.html" or "plotly.js", compressed with gzip.

    Raises:
        ValueError: If `name` is anything else.
    """
    match name:
        case "frame.html":
            content = _render_frame_document().encode()
        case "plotly.js":
            content = (find_plotly_directory() / "plotly.min.js").read_bytes()
        case _:
            raise ValueError(f"Unknown asset {name!r}.")
    return gzip.compress(content, 3)


def _render_frame_document() -> str:
    font_faces = [
        render_font_face(family, f"data:font/woff2;base64,{base64.b64encode(font).decode()}")
        for family, font in read_fonts().items()
    ]
    styles = "\n".join([*font_faces, build_styles("controls", "shell", "shell_status")])
    head = render_tag(
        "head",
        render_content_security_policy(_CONTENT_SECURITY_POLICY),
        render_tag("title", "Reverie"),
        render_tag("style", Markup(styles)),
    )
    script = render_tag("script", Markup(build_script("widget_frame")), type="module")
    body = render_tag("body", render_shell_body(), script)
    return f"<!doctype html>{render_tag('html', head, body, lang='en')}"
