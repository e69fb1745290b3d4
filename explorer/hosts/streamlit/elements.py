"""Draws the elements that `explorer.hosts.controls` declares as Streamlit widgets."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from explorer.export.formats import export, get_file_stem
from explorer.hosts.controls import elements as kinds
from explorer.hosts.controls.dialogs import save_with_page
from explorer.hosts.streamlit.session_store import get_session
from explorer.hosts.streamlit.widgets import (
    bind_action,
    dispatch_or_record_error,
    show_message,
    show_note,
)
from explorer.session.session import Session

_BUTTON_WIDTH = 190
_LONG_CODE_LENGTH, _LONG_CODE_HEIGHT = 150, 100


def show_elements(elements: Iterable[kinds.Element]) -> None:
    """Show `elements` in the current container."""
    for element in elements:
        match element:
            case kinds.Control():
                _show_control(element)
            case kinds.Button():
                _show_button(element)
            case kinds.ExportButton(_, label, is_disabled=True):
                st.button(label, disabled=True, width=_BUTTON_WIDTH)
            case kinds.ExportButton(suffix, label):
                _show_download_button(get_session(), suffix, label)
            case kinds.Note(content, error_keys):
                show_note(content, error_keys=error_keys)
            case kinds.Message(text, level):
                show_message(text, level)
            case kinds.CodeBlock(_, text):
                is_long = len(text) > _LONG_CODE_LENGTH
                st.code(
                    text, None, wrap_lines=True, height=_LONG_CODE_HEIGHT if is_long else "content"
                )
            case kinds.Html(markup):
                st.html(markup)
            case kinds.Row(children, is_centred):
                with st.container(
                    horizontal=True,
                    vertical_alignment="center" if is_centred else "top",
                    wrap=False,
                ):
                    show_elements(children)


def _show_button(button: kinds.Button) -> None:
    st.button(
        button.label,
        on_click=dispatch_or_record_error,
        args=(button.key, button.action),
        disabled=button.is_disabled,
        type="tertiary" if button.is_borderless else "secondary",
    )


def _show_download_button(session: Session, suffix: str, label: str) -> None:
    """Show a button labelled `label` that exports the session in the format `suffix`."""
    saved = save_with_page(session)
    stem = get_file_stem(saved)
    st.download_button(
        label,
        partial(export, saved, suffix, session.runtime, stem=stem),
        stem + suffix,
        on_click="ignore",
        type="primary" if suffix == ".reverie" else "secondary",
        width=_BUTTON_WIDTH,
    )


def _show_control(control: kinds.Control[Any]) -> None:
    def bind(**options: Any) -> dict[str, Any]:
        binding = bind_action(control.key, control.value, control.build_action, **options)
        return {"label": control.label, "help": control.help or None, **binding}

    match control:
        case kinds.Select(options=labels):
            st.selectbox(format_func=lambda key: labels.get(key, key), **bind(options=list(labels)))
        case kinds.MultiSelect(options=labels):
            st.pills(
                options=list(labels),
                selection_mode="multi",
                format_func=labels.__getitem__,
                **bind(),
            )
        case kinds.NumberInput():
            st.number_input(
                min_value=control.minimum,
                max_value=control.maximum,
                step=control.step,
                format="%g" if control.is_float else None,
                placeholder=control.empty_label,
                **bind(is_clearable=control.empty_label is not None),
            )
        case kinds.Switch(is_disabled=is_disabled):
            st.toggle(disabled=is_disabled, **bind())
        case kinds.TextInput():
            st.text_input(
                placeholder=control.placeholder,
                autocomplete="off",
                label_visibility="visible" if control.is_label_visible else "collapsed",
                **bind(keeps_invalid_text=True),
            )
