"""Decodes, measures and wraps the text of standalone figures."""

import html
import re
import unicodedata

from explorer.ui.html import truncate
from explorer.ui.page import Figure

LINE_HEIGHT = 1.3
"""As a multiple of the font size."""

_MAX_TEXT_LENGTH = 1000
# XML cannot hold these, so an SVG file that had one would not open.
_INVALID_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_WORD = re.compile(r"[^ _]*[ _]|[^ _]+")


def format_code_point(character: str) -> str:
    """Return a substitute for a `character` that cannot be drawn, such as "[U+4E2D]"."""
    return f"[U+{ord(character):04X}]"


def clean_text(text: str) -> str:
    """Return `text` on one line, with its whitespace and control characters visible."""
    text = truncate(text, _MAX_TEXT_LENGTH)
    return _INVALID_CHARACTER.sub(lambda match: format_code_point(match[0]), text)


def decode_plotly_text(markup: str) -> str:
    """Return the text that `escape_plotly_text` encoded as `markup`."""
    return html.unescape(markup.removeprefix("<b>").removesuffix("</b>"))


def restore_label(markup: str, layout: Figure) -> str:
    """Return the label `markup` of a figure as plain text, as it was before it was shortened."""
    label = decode_plotly_text(markup)
    return clean_text(layout.get("meta", {}).get("full_labels", {}).get(label, label))


def estimate_width(text: str, font_size: float) -> float:
    """Return a generous width for `text` in pixels, because the viewer chooses an SVG's font."""
    return font_size * max(sum(map(_estimate_advance, line)) for line in text.split("\n"))


def estimate_height(text: str, font_size: float) -> float:
    """Return the height of `text` in pixels, which is 0 if it is empty."""
    return font_size * LINE_HEIGHT * (text.count("\n") + 1) if text else 0


def wrap_text(text: str, max_width: float, font_size: float) -> str:
    """Return `text` broken after spaces and underscores. A word over `max_width` stays whole."""
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            if lines[-1] and estimate_width(lines[-1] + word.rstrip(), font_size) > max_width:
                lines.append("")
            lines[-1] += word
    return "\n".join(line.rstrip(" ") for line in lines)


def _estimate_advance(character: str) -> float:
    """Return the width of `character` as a multiple of the font size."""
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.2
    if character in "MWmw@%":
        return 0.98
    if character in " fijlrt.,:;'()":
        return 0.38
    return 0.76 if character.isupper() or not character.isascii() else 0.62
