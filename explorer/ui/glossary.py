"""The product's terms, each a button that opens its definition."""

import tomllib
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from explorer.ui.html import join, render_tag

TERMS: dict[str, str] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
)
_IDS = {name: f"rv-term-{index}" for index, name in enumerate(TERMS)}


# `typed` keeps markup apart from equal text, which must be escaped.
@lru_cache(maxsize=256, typed=True)
def render_term(name: str, label: str | None = None, cls: str = "rv-term") -> Markup:
    """Return `label`, or else `name`, as a button that opens the definition of the term `name`."""
    if name not in TERMS:
        return render_tag("span", label or name, cls=cls)
    return render_tag("button", label or name, cls=cls, type="button", popovertarget=_IDS[name])


DEFINITIONS = join(
    [
        render_tag(
            "div",
            render_tag("b", name),
            render_tag("p", text),
            id=_IDS[name],
            cls="rv-definition",
            popover="",
        )
        for name, text in TERMS.items()
    ]
)
