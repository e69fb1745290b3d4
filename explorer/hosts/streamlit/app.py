"""The script that Streamlit runs for each interaction: navigation, page, header and sidebar."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from explorer.frontend.assets import build_styles, read_image
from explorer.hosts.streamlit.data_page.layout import show_data_page
from explorer.hosts.streamlit.experiments_page.layout import show_experiments_page
from explorer.hosts.streamlit.header import show_header
from explorer.hosts.streamlit.lessons_page import show_lessons_page
from explorer.hosts.streamlit.notices import show_notices
from explorer.hosts.streamlit.player import show_player
from explorer.hosts.streamlit.server import Server
from explorer.hosts.streamlit.session_store import get_session
from explorer.hosts.streamlit.sidebar.layout import show_sidebar
from explorer.pages.registry import PAGES
from explorer.session.session import Session

# These have Streamlit widgets of their own. Every other page is the player alone.
_HOST_PAGES: Mapping[str, Callable[[], None]] = {
    "experiments": show_experiments_page,
    "lessons": show_lessons_page,
    "data": show_data_page,
}
_DEFAULT_PAGE = "playground"
_SHOWN_PAGE_KEY = "shown page"


def main() -> None:
    """Draw the app for the current session."""
    server = Server.get_instance()
    with server.runtime.scheduler.acquire():
        server.sessions.track_current_session()
        st.set_page_config("Reverie", read_image("icon"), layout="wide", initial_sidebar_state=250)
        st.logo(read_image("logo"), size="large")
        st.html(f"<style>{build_styles('controls')}\n{_read_asset('overrides.css')}</style>")
        _show_page()


def _show_page() -> None:
    scripts = {name: show_player for name in PAGES if name not in _HOST_PAGES} | {**_HOST_PAGES}
    pages = {
        name: st.Page(
            script,
            title=name.capitalize(),
            url_path="" if name == _DEFAULT_PAGE else name,
            default=name == _DEFAULT_PAGE,
        )
        for name, script in scripts.items()
    }
    # Streamlit serves the default page only at the root, but a link may name it in its path.
    redirect = st.Page(show_player, url_path=_DEFAULT_PAGE, visibility="hidden")
    page, session = st.navigation([*pages.values(), redirect], position="top"), get_session()
    if page.url_path == _DEFAULT_PAGE:
        st.switch_page(pages[_DEFAULT_PAGE], query_params=st.query_params.to_dict())
    _synchronize_page(session, pages, page.url_path or _DEFAULT_PAGE)
    with st.container(key="notices"):
        show_notices(session)
    page.run()
    show_header(session)
    if page.url_path == "lessons":
        # After a change of page, Streamlit leaves the previous page's sidebar empty but open.
        # On a phone it is still needed, for the list of pages.
        rule = '[data-testid="stSidebar"] { display: none; }'
        st.html(f"<style>@media (min-width: 769px) {{ {rule} }}</style>")
    elif page.url_path != "experiments":
        show_sidebar()


def _synchronize_page(session: Session, pages: Mapping[str, Any], url_page: str) -> None:
    """Switch to `session.page` if an action changed it, and otherwise follow the URL."""
    if _SHOWN_PAGE_KEY not in st.session_state:
        st.session_state[_SHOWN_PAGE_KEY] = session.page
        if session.runtime.config.questions_file and "run" not in st.query_params:
            session.page = "data"
    requested = session.page if session.page != st.session_state[_SHOWN_PAGE_KEY] else url_page
    session.page = st.session_state[_SHOWN_PAGE_KEY] = requested if requested in pages else url_page
    if session.page != url_page:
        st.switch_page(pages[session.page])


@cache
def _read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
