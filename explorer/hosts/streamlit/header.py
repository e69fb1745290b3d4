"""The header's buttons and their dialogs: Glossary, Save, Open and Share."""

from functools import partial
from typing import Any
from urllib.parse import SplitResult, urlsplit

import streamlit as st

from explorer.hosts.controls.dialogs import (
    OPEN_FILE_LABEL,
    OPEN_LINK_LABEL,
    OPEN_LINK_PLACEHOLDER,
    OPEN_NOTE,
    declare_glossary,
    declare_save_dialog,
    open_with_page,
    save_with_page,
)
from explorer.hosts.controls.sharing import LOCAL_HOSTS, declare_share_dialog
from explorer.hosts.streamlit.elements import show_elements
from explorer.hosts.streamlit.player import show_live_status
from explorer.hosts.streamlit.session_store import get_session
from explorer.hosts.streamlit.widgets import run_or_record_error, show_note
from explorer.session.session import Session
from reverie.data import Saved, read_link

_DIALOG_KEY = "dialog"


def show_header(session: Session) -> None:
    """Show the status of a watched model, the four buttons, and the dialog that is open."""
    dialogs = {
        "Glossary": _show_glossary,
        "Save": _show_save,
        "Open": _show_open,
        "Share": _show_share,
    }
    with st.container(
        key="header", horizontal=True, width="content", gap="small", vertical_alignment="center"
    ):
        if session.watched_run:
            show_live_status()
        for label, show_dialog in dialogs.items():
            st.button(
                label,
                type="tertiary",
                on_click=st.session_state.update,
                args=({_DIALOG_KEY: label},),
            )
            if st.session_state.get(_DIALOG_KEY) == label:
                show_dialog()


def _close_dialog() -> None:
    st.session_state.pop(_DIALOG_KEY, None)


@st.dialog("Glossary", width="medium", on_dismiss=_close_dialog)
def _show_glossary() -> None:
    show_elements(declare_glossary())


@st.dialog("Save", on_dismiss=_close_dialog)
def _show_save() -> None:
    show_elements(declare_save_dialog(get_session()))


@st.dialog("Open", on_dismiss=_close_dialog)
def _show_open() -> None:
    session = get_session()

    def open_source(key: str) -> None:
        """Open the source that just changed, whatever the other one holds."""
        if not (source := st.session_state[key]):
            return
        if isinstance(source, str):
            saved = read_link(source, session.runtime.store)
        else:
            saved = Saved.from_bytes(source.getvalue(), source.name)
        open_with_page(session, saved)
        _close_dialog()

    def bind_source(key: str) -> dict[str, Any]:
        return {
            "key": key,
            "on_change": run_or_record_error,
            "args": ("open", partial(open_source, key)),
        }

    if _DIALOG_KEY not in st.session_state:
        st.rerun()
    st.file_uploader(OPEN_FILE_LABEL, **bind_source("open file"))
    st.text_input(OPEN_LINK_LABEL, placeholder=OPEN_LINK_PLACEHOLDER, **bind_source("open link"))
    show_note(f"{OPEN_NOTE} To open a file of facts, use the Data page.", error_keys="open")


@st.dialog("Share", on_dismiss=_close_dialog)
def _show_share() -> None:
    session = get_session()
    url = _get_public_url(session)
    path = url.path.removesuffix("/").removesuffix(f"/{save_with_page(session).page}")
    show_elements(
        declare_share_dialog(session, f"{url.scheme}://{url.netloc}{path}", has_server=True)
    )


def _get_public_url(session: Session) -> SplitResult:
    """Return the page's URL, under the shared server's address if it is opened at localhost."""
    url, public_url = urlsplit(st.context.url or ""), session.runtime.config.public_url
    return urlsplit(public_url + url.path) if public_url and url.hostname in LOCAL_HOSTS else url
