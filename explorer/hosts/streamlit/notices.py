"""The errors shown above every page: a rejected link, or a run that the URL cannot keep."""

import streamlit as st

from explorer.hosts.controls.notices import declare_encoding_notice, describe_link_error
from explorer.hosts.streamlit.elements import show_elements
from explorer.hosts.streamlit.widgets import show_message
from explorer.session.session import Session


def show_notices(session: Session) -> None:
    """Show the notices that apply to `session`."""
    if session.link_error:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show_message(describe_link_error(session), "error")
            st.button("Dismiss", on_click=setattr, args=(session, "link_error", ""))
    show_elements(declare_encoding_notice(session))
