"""The order of the sidebar's sections."""

import streamlit as st

from explorer.hosts.controls.facts import (
    FACTS_TITLE,
    declare_history_buttons,
    declare_lesson_return,
    declare_session_error,
)
from explorer.hosts.controls.settings import MODEL_TITLE
from explorer.hosts.streamlit.elements import show_elements
from explorer.hosts.streamlit.session_store import get_session
from explorer.hosts.streamlit.sidebar.facts import show_fact_controls
from explorer.hosts.streamlit.sidebar.settings import show_model_controls, show_more_settings
from explorer.hosts.streamlit.widgets import show_section_title


def show_sidebar() -> None:
    """Show the controls for the session's facts and settings."""
    session = get_session()
    with st.sidebar:
        show_elements(declare_lesson_return(session))
        _show_heading()
        show_elements(declare_session_error(session))
        show_fact_controls(session)
        show_section_title(MODEL_TITLE)
        show_model_controls(session)
        show_more_settings(session)


def _show_heading() -> None:
    """Show the first section's title, with Undo and Redo."""
    with st.container(
        key="facts-heading", horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False
    ):
        show_section_title(FACTS_TITLE)
        show_elements(declare_history_buttons(get_session()))
