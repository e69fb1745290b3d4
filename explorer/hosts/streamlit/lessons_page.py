"""The Lessons page, with the tools for writing a lesson under the list."""

import streamlit as st

from explorer.hosts.controls import authoring
from explorer.hosts.streamlit.player import show_player
from explorer.hosts.streamlit.session_store import get_session
from explorer.hosts.streamlit.widgets import (
    run_or_record_error,
    show_message,
    show_note,
    show_section_title,
)
from explorer.lessons.registry import build_starter_lesson
from explorer.session.session import Session

_FILE_KEY = "lesson file"


def show_lessons_page() -> None:
    """Show the open lesson, or else the list of lessons and the authoring tools."""
    session = get_session()
    with st.container():
        if session.error:
            show_message(session.error, "error")
    show_player()
    if not session.state.lesson_name:
        _show_authoring_tools(session)


def _show_authoring_tools(session: Session) -> None:
    def open_uploaded_lesson() -> None:
        if file := st.session_state[_FILE_KEY]:
            authoring.open_lesson_file(session, file.name, file.getvalue())

    show_section_title(authoring.AUTHORING_TITLE)
    show_note(authoring.AUTHORING_NOTE, error_keys=_FILE_KEY)
    saved = authoring.save_for_starter_lesson(session)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            authoring.STARTER_LABEL,
            lambda: build_starter_lesson(saved),
            authoring.STARTER_FILENAME,
            on_click="ignore",
        )
        st.file_uploader(
            authoring.LOAD_LESSON_LABEL,
            key=_FILE_KEY,
            label_visibility="collapsed",
            width=380,
            on_change=run_or_record_error,
            args=(_FILE_KEY, open_uploaded_lesson),
        )
