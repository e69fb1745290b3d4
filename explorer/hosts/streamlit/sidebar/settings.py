"""The controls for the model's settings."""

import streamlit as st

from explorer.hosts.controls.discovery import declare_discovery_switch
from explorer.hosts.controls.settings import (
    MORE_SETTINGS_TITLE,
    declare_more_settings,
    declare_muted_cells,
    declare_templates,
)
from explorer.hosts.streamlit.elements import show_elements
from explorer.hosts.streamlit.player import show_slot_controls
from explorer.hosts.streamlit.session_store import get_connection
from explorer.session.session import Session


def show_model_controls(session: Session) -> None:
    """Show the main settings: symmetry, slot fraction, templates, discovery and muted cells."""
    show_slot_controls()
    with st.container():
        show_elements(declare_templates(session))
    show_elements(declare_discovery_switch(session))
    with st.container():
        show_elements(declare_muted_cells(session))


def show_more_settings(session: Session) -> None:
    """Show an expander with the parts of discovery, further templates and numeric settings."""
    # Its content is built only while it is open, which keeps every other click quick.
    expander = st.expander(
        MORE_SETTINGS_TITLE, key="more settings", on_change="rerun", type="compact"
    )
    get_connection().shows_more_settings = bool(expander.open)
    if expander.open:
        with expander:
            show_elements(declare_more_settings(session))
