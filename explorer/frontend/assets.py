"""The player's script, styles and images, as text that a host can embed."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from explorer.frontend.bundler import bundle_modules
from explorer.ui.theme import build_css_variables

_FRONTEND_DIRECTORY = Path(__file__).parent
SOURCE_DIRECTORY = _FRONTEND_DIRECTORY / "src"
"""The player's ES modules, for a host that can serve files."""
_ENTRY_MODULES = {
    "static": "transports/static.js",
    "widget": "widget/main.js",
    "widget_frame": "widget/frame.js",
}
_SHARED_STYLESHEETS = ("player", "charts", "panels", "pictures", "flow", "lessons")


def find_plotly_directory() -> Path:
    """Return the directory of `plotly.min.js`, without importing the plotly package.

    Raises:
        ModuleNotFoundError: If plotly is not installed.
    """
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'plotly'", name="plotly")
    return Path(spec.origin).parent / "package_data"


@cache
def read_image(name: Literal["icon", "logo"]) -> str:
    """Return the SVG markup of the image `name`."""
    return (_FRONTEND_DIRECTORY / "images" / f"{name}.svg").read_text(encoding="utf-8")


def compute_source_digest() -> str:
    """Return a short hash of the modules in `SOURCE_DIRECTORY`, to use as their version."""
    contents = (path.read_bytes() for path in sorted(SOURCE_DIRECTORY.rglob("*.js")))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:8]


@cache
def build_script(entry: Literal["static", "widget", "widget_frame"]) -> str:
    """Return the entry module that `entry` names, with its imports inlined."""
    return bundle_modules(SOURCE_DIRECTORY / _ENTRY_MODULES[entry])


@cache
def build_styles(*extra_stylesheets: str) -> str:
    """Return the theme's variables, the shared styles, and then `extra_stylesheets`.

    Each of `extra_stylesheets` is the name of a file in `styles/`, without its extension.
    """
    stylesheets = [
        (_FRONTEND_DIRECTORY / "styles" / f"{name}.css").read_text(encoding="utf-8")
        for name in (*_SHARED_STYLESHEETS, *extra_stylesheets)
    ]
    return "\n".join([build_css_variables(), *stylesheets])
