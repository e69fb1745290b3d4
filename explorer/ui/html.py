"""HTML built so that text is escaped unless this module made it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape

from explorer.ui.actions import ApplyChange, ClientAction, encode_action
from explorer.ui.state import Field, FieldValues, encode_fields
from reverie.core.setting_specs import SETTING_SPECS, SettingError
from reverie.core.tokens import Tokens, format_tokens
from reverie.data import Change

ClickSpec = Mapping[str, Any]
"""What a click does: any of `fields`, `position`, `action`, `page`, `play` and `focus`."""

_MAX_LABEL_LENGTH, _LONG_CODE_LENGTH = 60, 28
_LONE_SPACE = re.compile(r'(?<![^\s({])" "(?![^\s,)}])')


def render_tag(name: str, *children: object, cls: str = "", **attributes: object) -> Markup:
    """Return the element `name`. Text is escaped, lists are flattened, and None is omitted."""
    attribute_text = _format_attribute("class", cls) if cls else ""
    for key, value in attributes.items():
        if value is not None:
            attribute_text += _format_attribute(key, value)
    content = "" if name in ("input", "br") else f"{_join_children(children)}</{name}>"
    return Markup(f"<{name}{attribute_text}>{content}")


# `typed` keeps markup apart from equal text, which must be escaped.
@lru_cache(maxsize=512, typed=True)
def _format_attribute(key: str, value: object) -> str:
    return f' {key.replace("_", "-")}="{escape(value)}"'


def join(*children: object) -> Markup:
    """Return `children` concatenated, under the rules of `render_tag`."""
    return Markup(_join_children(children))


def _join_children(children: Iterable[object]) -> str:
    # Markup needs no escaping, and `escape` would copy it.
    return "".join(
        [
            child
            if type(child) is Markup
            else _join_children(child)
            if type(child) is list
            else escape(child)
            for child in children
            if child is not None and child is not False
        ]
    )


def join_with(separator: object, items: Iterable[object]) -> Markup:
    """Return `items` with `separator` between them."""
    return join(separator).join(map(join, items))


def render_content_security_policy(policy: str) -> Markup:
    """Return the `meta` element that applies `policy` to its document."""
    return Markup('<meta http-equiv="Content-Security-Policy" content="{}">').format(policy)


def render_button(
    label: object, click: ClickSpec, cls: str = "rv-link", **attributes: object
) -> Markup:
    """Return a button that shows `label` and performs `click`."""
    return render_tag(
        "button", label, cls=cls, type="button", data_click=json.dumps(click), **attributes
    )


def render_tab_button(
    label: object, click: ClickSpec, pressed: bool, **attributes: object
) -> Markup:
    """Return a button in a group of tabs, which is selected if `pressed`."""
    return render_button(label, click, "rv-tab", aria_pressed=str(pressed).lower(), **attributes)


def make_fields_click(values: FieldValues) -> ClickSpec:
    """Return a click that sets the fields in `values`."""
    return {"fields": encode_fields(values)}


def make_action_click(action: ClientAction) -> ClickSpec:
    """Return a click that sends `action` to the session."""
    return {"action": encode_action(action)}


def make_change_click(change: Change) -> ClickSpec:
    """Return a click that applies `change` to the run."""
    return make_action_click(ApplyChange(asdict(change)))


def render_code(text: str | Tokens, max_length: int = _MAX_LABEL_LENGTH) -> Markup:
    """Return `text` styled as tokens, truncated to `max_length` characters."""
    shown = truncate(text if isinstance(text, str) else format_tokens(text), max_length)
    return render_tag(
        "bdi", shown, cls="rv-code rv-long-code" if len(shown) > _LONG_CODE_LENGTH else "rv-code"
    )


def render_region(name: str, cls: str = "", **attributes: object) -> Markup:
    """Return an empty element that each frame fills with its region `name`."""
    return render_tag("div", cls=cls, data_region=name, **attributes)


def render_input(field: Field[str], label: str, cls: str = "", **attributes: object) -> Markup:
    """Return a text box that sets `field` on every keystroke."""
    plain = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
    return render_tag(
        "input",
        cls=cls,
        data_field=field.key,
        aria_label=label,
        maxlength=2000,
        **plain,
        **attributes,
    )


def render_search_input(field: Field[str], label: str, placeholder: str) -> Markup:
    """Return a search box that sets `field` on every keystroke."""
    return render_input(field, label, "rv-search", type="search", placeholder=placeholder)


def render_tabs(
    field: Field[str], labels: Mapping[str, str], selected: str, *cleared: Field[Any]
) -> Markup:
    """Return a tab for each of `labels`, which sets `field` to its key and empties `cleared`."""
    buttons = [
        render_tab_button(
            label, make_fields_click({field: value, **dict.fromkeys(cleared)}), value == selected
        )
        for value, label in labels.items()
    ]
    return render_tag("div", buttons, cls="rv-tabs")


def render_icon(path: str) -> Markup:
    """Return a decorative 16 by 16 icon with the SVG path data `path`."""
    return render_tag(
        "svg", render_tag("path", d=path), cls="rv-icon", viewBox="0 0 16 16", aria_hidden="true"
    )


# `typed` keeps markup apart from equal text, which must be escaped.
@lru_cache(maxsize=512, typed=True)
def render_swatch(colour: str, label: str, outline: bool = False) -> Markup:
    """Return a legend entry in `colour`, filled or else as an `outline`."""
    style = f"box-shadow:inset 0 0 0 2px {colour}" if outline else f"background:{colour}"
    return render_tag(
        "span", render_tag("i", cls="rv-swatch", style=style), label, cls="rv-legend-entry"
    )


def render_table(
    headings: Sequence[object], rows: Iterable[Sequence[object]], label: str
) -> Markup:
    """Return a scrollable table whose accessible name is `label`."""
    head = render_tag("tr", [render_tag("th", heading, scope="col") for heading in headings])
    body = [
        render_tag("tr", [render_tag("td", _format_cell(value)) for value in row]) for row in rows
    ]
    table = render_tag("table", render_tag("thead", head), render_tag("tbody", body))
    return render_tag("div", table, cls="rv-table", tabindex=0, role="group", aria_label=label)


def format_bare_token(token: str) -> str:
    """Return `token` without quotes, unless it is whitespace."""
    return token if token.strip() else format_tokens([token])


def truncate(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Return `text` with visible whitespace, in at most `max_length` characters."""
    if '" "' in text:
        text = _LONE_SPACE.sub("␣", text)
    if not text.isprintable():
        text = text.replace('"\n"', "↵").replace("\n", "↵").replace("\r", "↵").replace("\t", "⇥")
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def get_setting_label(name: str) -> str:
    """Return the label that the screen gives the setting `name`."""
    return SETTING_SPECS[name].label


def format_error(error: Exception) -> str:
    """Return the message of `error`, naming any setting by its label on screen."""
    if isinstance(error, SettingError):
        return error.format_message(lambda name: f"“{get_setting_label(name)}”")
    return str(error)


def format_number(value: float) -> str:
    """Return `value` to three significant digits, or as an integer from 1,000 up."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, made plural unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _format_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    return value
