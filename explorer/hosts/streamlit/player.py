"""The player and the slot controls as Streamlit components."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import streamlit as st
from streamlit.components.v1 import declare_component

from explorer.frontend.assets import SOURCE_DIRECTORY, compute_source_digest, find_plotly_directory
from explorer.hosts.streamlit.internals import is_fragment_run
from explorer.hosts.streamlit.session_store import get_connection
from explorer.hosts.streamlit.widgets import clear_error, get_error
from explorer.ui.page import PageDefinition

# Streamlit repeats a component's script in every response, so the script only imports the player.
# A restarted server with other sources has another `url`, whose module would mount a second player.
_LOADER_SCRIPT = """const isCurrent = (window.reveriePlayerUrl ??= "{url}") === "{url}";
const module = isCurrent ? import(new URL("{url}", document.baseURI)) : location.reload();
export default (component) => void module?.then((exports) => exports.{function}(component));
"""


class _Components(NamedTuple):
    mount_player: Callable[..., Any]
    mount_slot_controls: Callable[..., Any]
    mount_live_status: Callable[..., Any]
    plotly_url: str


def show_player(page: PageDefinition | None = None) -> None:
    """Show `page`, or else the session's page. Later frames come from `PlayerConnection`."""
    components, connection = _register_components(), get_connection()
    if connection.session.apply_request():
        st.rerun()
    response = connection.render_for_script(page, components.plotly_url, any(get_error()))
    # Streamlit would serialize a dictionary twice, so this passes bytes.
    components.mount_player(key="player", data=response.encode(), on_rerun_change=_rerun_app)


def show_slot_controls() -> None:
    """Show the symmetry switch and the slot fraction, whose markup comes with each response."""
    _register_components().mount_slot_controls(key="slot controls")


def show_live_status() -> None:
    """Show whether the page follows the watched model. This element polls for its updates."""
    session_id = get_connection().session.id
    _register_components().mount_live_status(key="live status", data=session_id, width="content")


@st.cache_resource(show_spinner=False)
def _register_components() -> _Components:
    # Both are declared only so that Streamlit serves their directories. Browsers cache the files,
    # so each URL has a version.
    source_files = declare_component(f"source_{compute_source_digest()}", path=SOURCE_DIRECTORY)
    plotly_files = declare_component("plotly", path=find_plotly_directory())
    url = f"component/{source_files.name}/transports/streamlit.js"

    def register(name: str, function: str) -> Callable[..., Any]:
        loader = _LOADER_SCRIPT.format(url=url, function=function)
        return st.components.v2.component(name, js=loader, isolate_styles=False)

    return _Components(
        register("player", "renderPlayer"),
        register("slot_controls", "renderSlotControls"),
        register("live_status", "renderLiveStatus"),
        f"component/{plotly_files.name}/plotly.min.js?v={version('plotly')}",
    )


def _rerun_app() -> None:
    clear_error()
    if is_fragment_run():
        st.rerun()
