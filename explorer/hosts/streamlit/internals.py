"""Every use of Streamlit's non-public API. If one has been removed, importing this module fails."""

import time

import streamlit as st
from streamlit import net_util, runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.web.cli import main as streamlit_main

# Read at import, so that a renamed function is an error and not a patch that silently does nothing.
_ADDRESS_LOOKUPS = (net_util.get_external_ip.__name__, net_util.get_internal_ip.__name__)


def run_script(script_path: str, flags: list[str]) -> None:
    """Serve the script at `script_path` in this process, as `streamlit run` with `flags` does."""
    streamlit_main(["run", script_path, *flags], prog_name="streamlit")


def disable_address_lookups() -> None:
    """Stop Streamlit from asking a web service for this computer's public address.

    It does so on any connection from a foreign origin, and no option turns that off.
    """
    for name in _ADDRESS_LOOKUPS:
        setattr(net_util, name, lambda: None)


def is_fragment_run() -> bool:
    """Return whether the script run on this thread covers only fragments, and not the whole app."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


class SessionTracker:
    """Frees the state of disconnected sessions, which Streamlit keeps until new ones arrive."""

    def __init__(self) -> None:
        self._last_active: dict[AppSession, float] = {}
        self.has_tracked_any = False

    def track_current_session(self) -> None:
        """Start tracking the session whose script is running on this thread."""
        context = get_script_run_ctx()
        server = runtime.get_instance() if runtime.exists() else None
        if context and server and (session := server.get_app_session(context.session_id)):
            self._last_active[session] = time.monotonic()
            self.has_tracked_any = True

    def has_active_session(self) -> bool:
        """Return whether any tracked session's tab is connected."""
        sessions = self._last_active.copy()
        return any(runtime.get_instance().is_active_session(session.id) for session in sessions)

    def clear_expired_sessions(self, margin_seconds: float) -> None:
        """Clear each session that has been unable to reconnect for `margin_seconds`."""
        timeout = st.get_option("server.disconnectedSessionTTL") + margin_seconds
        for session, last_active in self._last_active.copy().items():
            server = runtime.get_instance()
            if server.is_active_session(session.id):
                self._last_active[session] = time.monotonic()
            elif time.monotonic() - last_active > timeout:
                # `clear()` would keep the widgets' callbacks, which reference the run.
                SessionState.__init__(session.session_state)
                server.uploaded_file_mgr.remove_session_files(session.id)
                del self._last_active[session]
