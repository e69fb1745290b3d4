"""Applies the value that the browser sends for an element."""

import base64
import binascii
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from explorer.export.formats import export, get_file_stem
from explorer.hosts.controls import elements as kinds
from explorer.hosts.controls.dialogs import save_with_page
from explorer.hosts.shell.elements import (
    CallbackButton,
    Download,
    FileInput,
    LinkInput,
    Section,
    ShellElement,
)
from explorer.hosts.shell.uploads import translate_missing_reader
from explorer.session.session import Session
from reverie import ReverieError
from reverie.errors import make_value_error
from reverie.validation import validate_float, validate_int


class _File(msgspec.Struct):
    name: str
    base64: str


def get_input_key(element: ShellElement) -> str | None:
    """Return the key under which the browser sends the input of `element`, if it takes any."""
    match element:
        case kinds.ExportButton(suffix):
            return f"export {suffix}"
        case kinds.Control() | kinds.Button() | CallbackButton() | FileInput() | LinkInput():
            return element.key
    return None


def flatten_elements(elements: Iterable[ShellElement]) -> Iterator[ShellElement]:
    """Yield `elements` and all of their descendants."""
    for element in elements:
        yield element
        if isinstance(element, kinds.Row | Section):
            yield from flatten_elements(element.children)


def apply_input(session: Session, element: ShellElement, value: object) -> Download | None:
    """Apply `value` from `element` to `session`, and return the file that it requests, if any.

    Raises:
        ReverieError: If `value` is invalid, or its action is rejected.
    """
    match element:
        case (
            kinds.Button(is_disabled=True)
            | kinds.ExportButton(is_disabled=True)
            | kinds.Switch(is_disabled=True)
        ):
            pass
        case kinds.Control():
            if (parsed := _parse_value(element, value)) != element.value:
                session.dispatch(element.build_action(parsed))
        case kinds.Button(action=action):
            session.dispatch(action)
        case kinds.ExportButton(suffix):
            saved = save_with_page(session)
            stem = get_file_stem(saved)
            # A text export reads itself back, and facts with commas could be a table.
            message = "Saving these facts as text needs the installed app. Save the run file."
            with translate_missing_reader(ReverieError(message)):
                return Download(stem + suffix, export(saved, suffix, session.runtime, stem=stem))
        case CallbackButton():
            return element.on_click()
        case FileInput():
            file = _convert(element.label, value, _File, "a file")
            try:
                content = base64.b64decode(file.base64)
            except binascii.Error:
                raise ReverieError(f"{file.name} did not arrive as valid base64.") from None
            element.on_open(file.name, content)
        case LinkInput():
            if link := _convert(element.label, value, str, "text").strip():
                element.on_open(link)
    return None


def _parse_value(control: kinds.Control[Any], value: object) -> object:
    label = f"“{control.label}”"
    match control:
        case kinds.Switch():
            return _convert(label, value, bool, "on or off")
        case kinds.Select(options=options):
            if not (isinstance(value, str) and value in options):
                raise make_value_error(label, "one of its options", value)
            return value
        case kinds.MultiSelect(options=options):
            chosen = _convert(label, value, list[str], "a list of its options")
            return [option for option in options if option in chosen]
        case kinds.Slider(stops=stops):
            return validate_float(label, value, stops[0], stops[-1])
        case kinds.NumberInput():
            return _parse_number(control, label, value)
    return _convert(label, value, str, "text")


def _parse_number(control: kinds.NumberInput, label: str, text: object) -> float | None:
    """Return the number in `text`, which is None if the browser could not read what was typed."""
    if text == "" and control.empty_label is not None:
        return None
    if not (isinstance(text, str) and text):
        raise ReverieError(f"{label} needs a number.")
    number: object = text
    with suppress(ValueError):
        parsed = float(text)
        number = int(parsed) if parsed.is_integer() and abs(parsed) < 2**53 else parsed
    if control.is_float:
        return validate_float(label, number, control.minimum, control.maximum)
    return validate_int(label, number, int(control.minimum), int(control.maximum))


def _convert[Value](label: str, value: object, value_type: type[Value], requirement: str) -> Value:
    try:
        return msgspec.convert(value, value_type)
    except msgspec.ValidationError:
        raise make_value_error(label, requirement, value) from None
