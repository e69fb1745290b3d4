"""Keeps each browser tab's `Session` in Streamlit's session state."""

import streamlit as st

from explorer.hosts.live.status import create_live_session
from explorer.hosts.streamlit.connection import PlayerConnection
from explorer.hosts.streamlit.server import Server
from explorer.session.session import Session
from explorer.session.startup import create_session
from explorer.ui.actions import Navigate

_CONNECTION_KEY = "connection"


def get_connection() -> PlayerConnection:
    """Return this tab's connection. The first call creates it, with a session from the URL."""
    if _CONNECTION_KEY not in st.session_state:
        server = Server.get_instance()
        query, dark = st.query_params.to_dict(), st.context.theme.type == "dark"
        if server.feed:
            session = create_live_session(server.runtime, server.feed, query, dark)
        else:
            session = create_session(server.runtime, query, dark)
        server.connections[session.id] = created = PlayerConnection(session)
        # Script runs overlap, and a slow one must not replace the session of a quicker one.
        st.session_state.setdefault(_CONNECTION_KEY, created)
    connection: PlayerConnection = st.session_state[_CONNECTION_KEY]
    return connection


def get_session() -> Session:
    """Return this tab's session."""
    return get_connection().session


def navigate_to(page: str) -> None:
    """Show `page` from the next script run on. Callbacks may call this."""
    get_session().dispatch(Navigate(page))
