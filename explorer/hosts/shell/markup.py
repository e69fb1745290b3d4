"""Renders declared elements as the markup that `shell/shell.js` expects.

An element that takes input has `data-input`, its key. A control also has `data-value`, the JSON of
the value to show. An `id` keeps an element, and so its focus, across repaints.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from explorer.hosts.controls import elements as kinds
from explorer.hosts.shell.elements import (
    CallbackButton,
    FileInput,
    LinkInput,
    Section,
    ShellElement,
)
from explorer.hosts.shell.inputs import get_input_key
from explorer.ui.html import join, render_icon, render_tag
from reverie.data.limits import MAX_FILE_BYTES

_UPLOAD_ICON = render_icon("M8 10V2.5M5 5.5l3-3 3 3M2.5 10.5v3h11v-3")
_ERROR_ID = "rv-shell-error"
_PLAIN_TEXT = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
_HELP_MARKUP = re.compile(r"`([^`]+)`|\*\*(\w[^*]*)\*\*")


@dataclass(frozen=True)
class Rejection:
    """The latest input, if it was rejected."""

    key: str = ""
    message: str = ""
    text: str = ""
    """What was typed, which a text box keeps so that it can be corrected."""


def make_element_id(key: str) -> str:
    """Return the DOM id of the element with the input `key`."""
    return "rv-shell-input-" + re.sub(r"\W+", "-", key)


def render_elements(elements: Iterable[ShellElement], rejection: Rejection) -> Markup:
    """Return the markup of `elements`, with the error of `rejection` in its control's note."""
    return join([_render_element(element, rejection) for element in elements])


def _render_element(element: ShellElement, rejection: Rejection) -> Markup | None:
    match element:
        case kinds.Control():
            return _render_control(element, rejection)
        case kinds.Button(is_borderless=is_borderless, is_disabled=is_disabled):
            return _render_button(element, "rv-shell-plain" if is_borderless else "", is_disabled)
        case kinds.ExportButton(suffix, is_disabled=is_disabled):
            style = "rv-shell-export" + (" rv-shell-primary" if suffix == ".reverie" else "")
            return _render_button(element, style, is_disabled)
        case CallbackButton():
            return _render_button(element, "", is_disabled=False)
        case FileInput():
            return _render_file_input(element)
        case LinkInput(key, label, placeholder):
            text = rejection.text if rejection.key == key else ""
            box = _render_text_box(key, text, placeholder, rejection)
            return _render_field(key, text, _render_label(key, label), box)
        case kinds.Note(content, error_keys):
            if rejection.key and rejection.key.startswith(error_keys):
                return render_tag(
                    "p", rejection.message, cls="rv-shell-error", id=_ERROR_ID, role="alert"
                )
            return render_tag("p", content, cls="rv-shell-note") if content else None
        case kinds.Message(text, level):
            role = "alert" if level == "error" else "note"
            return render_tag("p", text, cls=f"rv-shell-{level}", role=role)
        case kinds.CodeBlock():
            return _render_code_block(element)
        case kinds.Html(markup):
            return join(markup)
        case kinds.Row(children, is_centred):
            return render_tag(
                "div",
                render_elements(children, rejection),
                cls="rv-shell-row rv-shell-centred" if is_centred else "rv-shell-row",
                id=None if is_centred else make_element_id(f"row {get_input_key(children[-1])}"),
            )
        case Section():
            return _render_section(element, rejection)


def _render_section(section: Section, rejection: Rejection) -> Markup:
    content = render_elements(section.children, rejection)
    element_id = make_element_id(f"section {section.title}")
    if section.is_collapsible:
        summary = render_tag("summary", section.title)
        body = render_tag("div", content, cls="rv-shell-stack")
        return render_tag("details", summary, body, id=element_id)
    title = render_tag("h2", section.title)
    return render_tag("div", title, content, cls="rv-shell-section", id=element_id)


def _render_button(
    button: kinds.Button | kinds.ExportButton | CallbackButton, style: str, is_disabled: bool
) -> Markup:
    return render_tag(
        "button",
        button.label,
        cls=f"rv-shell-button {style}",
        type="button",
        # An export button can be in a notice and in a dialog at once.
        id=None if isinstance(button, kinds.ExportButton) else make_element_id(button.key),
        data_input=get_input_key(button),
        # Unlike `disabled`, this keeps the focus on Undo when its last use disables it.
        aria_disabled="true" if is_disabled else None,
    )


def _render_file_input(file_input: FileInput) -> Markup:
    key, label = file_input.key, file_input.label
    box = render_tag(
        "input",
        type="file",
        id=make_element_id(key),
        aria_label=label,
        data_max_bytes=MAX_FILE_BYTES,
    )
    button = render_tag("span", _UPLOAD_ICON, "Upload", box, cls="rv-shell-button rv-shell-upload")
    caption = file_input.caption and render_tag("span", file_input.caption, cls="rv-shell-note")
    row = render_tag("div", button, caption, cls="rv-shell-row rv-shell-centred")
    return _render_field(key, "", None if caption else _render_label(key, label), row)


def _render_code_block(block: kinds.CodeBlock) -> Markup:
    code = render_tag(
        "pre", render_tag("code", block.text), tabindex=0, role="group", aria_label=block.label
    )
    button = render_tag(
        "button",
        "Copy",
        cls="rv-shell-button",
        type="button",
        aria_label=f"Copy the {block.label.lower()}",
        data_copy="",
    )
    return render_tag("div", code, button, cls="rv-shell-code")


def _render_control(control: kinds.Control[Any], rejection: Rejection) -> Markup:
    key, value = control.key, control.value
    label = _render_label(key, control.label, control.help)
    match control:
        case kinds.Select(options=options):
            choices = [
                render_tag("option", text, value=name, selected="" if name == value else None)
                for name, text in options.items()
            ]
            box = render_tag("select", choices, autocomplete="off", **_identify(key, rejection))
        case kinds.MultiSelect():
            box = _render_chips(control)
            label = render_tag("div", control.label, cls="rv-shell-label")
        case kinds.NumberInput():
            value = "" if value is None else f"{value:g}" if control.is_float else str(value)
            box = render_tag(
                "input",
                type="number",
                value=value,
                min=control.minimum,
                max=control.maximum,
                step=control.step,
                placeholder=control.empty_label,
                autocomplete="off",
                **_identify(key, rejection),
            )
        case kinds.Slider(stops=stops):
            value = str(stops.index(value))
            box = _render_slider(control, rejection)
        case kinds.Switch():
            box = render_tag(
                "input",
                type="checkbox",
                role="switch",
                checked="" if value else None,
                disabled="" if control.is_disabled else None,
                autocomplete="off",
                **_identify(key, rejection),
            )
            return _render_field(key, value, box, label, style="rv-shell-switch")
        case kinds.TextInput():
            value = rejection.text if rejection.key == key else value
            box = _render_text_box(key, value, control.placeholder, rejection, "rv-shell-tokens")
            if not control.is_label_visible:
                label = render_tag("div", _render_label(key, control.label), cls="rv-shell-unseen")
        case kinds.TextForm():
            value = rejection.text if rejection.key == key else value
            box = render_tag(
                "form",
                _render_text_box(key, value, control.placeholder, rejection, "rv-shell-tokens"),
                render_tag("button", control.submit_label, cls="rv-shell-button", type="submit"),
                cls="rv-shell-row",
            )
        case _:
            raise TypeError(f"The shell cannot render a control of type {type(control).__name__}.")
    return _render_field(key, value, label, box)


def _render_field(key: str, value: object, *children: object, style: str = "") -> Markup:
    return render_tag(
        "div",
        *children,
        cls=f"rv-shell-field {style}",
        id=f"{make_element_id(key)}-field",
        data_input=key,
        data_value=json.dumps(value),
    )


def _identify(key: str, rejection: Rejection) -> dict[str, Any]:
    """Return the attributes that tie the input `key` to its label and to its error."""
    is_rejected = rejection.key == key
    return {
        "id": make_element_id(key),
        "aria_invalid": str(is_rejected).lower(),
        "aria_describedby": _ERROR_ID if is_rejected else None,
    }


def _render_text_box(
    key: str, text: str, placeholder: str, rejection: Rejection, style: str = ""
) -> Markup:
    attributes = _PLAIN_TEXT | _identify(key, rejection)
    return render_tag(
        "input", cls=style, type="text", value=text, placeholder=placeholder, **attributes
    )


def _render_chips(control: kinds.MultiSelect) -> Markup:
    chips = [
        render_tag(
            "button",
            text,
            type="button",
            value=name,
            aria_pressed=str(name in control.value).lower(),
        )
        for name, text in control.options.items()
    ]
    return render_tag("div", chips, cls="rv-shell-chips", role="group", aria_label=control.label)


def _render_slider(slider: kinds.Slider, rejection: Rejection) -> Markup:
    index, last_index = slider.stops.index(slider.value), len(slider.stops) - 1
    box = render_tag(
        "input",
        type="range",
        min=0,
        max=last_index,
        value=index,
        aria_valuetext=f"{slider.value:g}",
        data_stops=json.dumps([[stop, f"{stop:g}"] for stop in slider.stops]),
        autocomplete="off",
        **_identify(slider.key, rejection),
    )
    readout = render_tag("span", f"{slider.value:g}", aria_hidden="true")
    return render_tag(
        "div", readout, box, cls="rv-shell-slider", style=f"--rv-fraction:{index / last_index}"
    )


@lru_cache(maxsize=128)
def _render_label(key: str, label: str, help_text: str = "") -> Markup:
    element_id = make_element_id(key)
    children = [Markup('<label for="{}">{}</label>').format(element_id, label)]
    if help_text:
        help_id = f"{element_id}-help"
        children += [
            render_tag(
                "button", "?", type="button", popovertarget=help_id, aria_label=f"Help for {label}"
            ),
            render_tag("div", _render_help(help_text), id=help_id, popover=""),
        ]
    return render_tag("div", children, cls="rv-shell-label")


def _render_help(text: str) -> list[object]:
    """Return `text` with its code spans and bold spans as elements."""
    children: list[object] = []
    offset = 0
    for match in _HELP_MARKUP.finditer(text):
        span = render_tag("code", match[1]) if match[1] else render_tag("b", match[2])
        children += [text[offset : match.start()], span]
        offset = match.end()
    return [*children, text[offset:]]
