"""Binds Streamlit widgets to actions, and shows users' text without interpreting Markdown."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.hosts.streamlit.session_store import get_session
from explorer.ui.actions import Action
from explorer.ui.html import format_error, render_tag
from reverie import ReverieError

_ERROR_KEY = "error"


@dataclass
class _WidgetState:
    """The server's record of a widget in the browser.

    Every request repeats each widget's value, and Streamlit treats any difference as an edit, even
    for a widget that is no longer shown. A stale value must never undo a newer change.
    """

    version: int = 0
    shown_value: object = None
    was_edited: bool = False


def bind_widget(
    key: str,
    value: object,
    on_change: Callable[[Any], object],
    options: Collection[object] | None = None,
    keeps_invalid_text: bool = False,
    is_clearable: bool = False,
) -> dict[str, Any]:
    """Return the arguments that make a widget show `value` and report its edits.

    Args:
        key: Identifies the widget, and its error for `show_note`.
        value: The current value.
        on_change: Receives each new value. If it raises ReverieError, the widget reverts.
        options: The options of a select box.
        keeps_invalid_text: Whether rejected text stays in the widget to be corrected.
        is_clearable: Whether a number input may be emptied.
    """
    state = st.session_state
    widget: _WidgetState = state.setdefault(f"widget {key}", _WidgetState())
    is_outdated = widget.shown_value != value and not (keeps_invalid_text and has_error(key))
    # A widget changed from elsewhere is replaced. One that is in use is updated, to keep its focus.
    if f"{key} {widget.version}" not in state or (is_outdated and not widget.was_edited):
        widget.version, widget.shown_value = widget.version + 1, value
    elif is_outdated:
        state[f"{key} {widget.version}"] = widget.shown_value = value
    widget.was_edited, version, widget_key = False, widget.version, f"{key} {widget.version}"

    def handle_change() -> None:
        if widget.version == version and state[widget_key] != widget.shown_value:
            widget.shown_value, widget.was_edited = state[widget_key], True
            run_or_record_error(key, lambda: on_change(widget.shown_value))

    # The value is passed as the default, because one set in the state is sent only once.
    arguments = {"key": widget_key, "on_change": handle_change}
    if options is not None:
        index = list(options).index(value) if value in options else None
        return arguments | {"options": options, "index": index}
    if is_clearable:
        # Only an input whose default is None can be emptied, so its value is set on every run.
        state[widget_key] = value
        return arguments | {"value": None}
    return arguments | {"default" if isinstance(value, list) else "value": value}


def bind_action(
    key: str, value: object, build_action: Callable[[Any], Action], **options: Any
) -> dict[str, Any]:
    """Return `bind_widget` arguments that dispatch `build_action(new_value)` on each edit."""
    return bind_widget(key, value, lambda new: get_session().dispatch(build_action(new)), **options)


def dispatch_or_record_error(key: str, action: Action) -> None:
    """Dispatch `action`, and record any error under `key`."""
    run_or_record_error(key, lambda: get_session().dispatch(action))


def run_or_record_error(key: str, function: Callable[[], object]) -> None:
    """Call `function`. If it raises ReverieError, record the message under `key`."""
    try:
        function()
    except ReverieError as error:
        st.session_state[_ERROR_KEY] = (key, format_error(error))
    else:
        clear_error()


def clear_error() -> None:
    """Forget the recorded error."""
    st.session_state.pop(_ERROR_KEY, None)


def get_error() -> tuple[str, str]:
    """Return the key and the message of the recorded error, which are empty if there is none."""
    error: tuple[str, str] = st.session_state.get(_ERROR_KEY, ("", ""))
    return error


def has_error(key: str) -> bool:
    """Return whether the recorded error is that of `key`."""
    return get_error()[0] == key


def show_note(*content: object, error_keys: str | tuple[str, ...] = ()) -> None:
    """Show `content`, or instead the recorded error if its key starts with one of `error_keys`."""
    key, message = get_error()
    if key and key.startswith(error_keys):
        show_message(message, "error")
    elif any(content):
        st.html(render_tag("p", *content, cls="rv-note"))
    else:
        # A placeholder, so that the widgets below keep their identity and their focus.
        st.empty()


def show_message(message: str, level: Literal["warning", "error"] = "warning") -> None:
    """Show `message` as plain text, styled for `level`."""
    st.html(
        render_tag("p", message, cls=f"rv-{level}", role="alert" if level == "error" else "note")
    )


def show_section_title(title: str) -> None:
    """Show `title` as a heading."""
    st.html(render_tag("h2", title, cls="rv-section"))


def create_card(title: str, *content: object) -> DeltaGenerator:
    """Show a card in the container keyed `gallery`, and return it. Widgets can be added to it."""
    card = st.container(border=True, height="stretch", vertical_alignment="distribute")
    card.html(render_tag("div", render_tag("b", title), render_tag("p", *content), cls="rv-tile"))
    return card
