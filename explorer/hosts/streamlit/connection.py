"""Answers the player without a script run, which would make Streamlit render its page again."""

import json
from itertools import count

import msgspec

from explorer.hosts.controls.notices import declare_encoding_notice
from explorer.hosts.controls.plugins import get_plugin_controls_state
from explorer.hosts.controls.settings import declare_slot_controls
from explorer.hosts.shell.input_handler import InputHandler
from explorer.hosts.shell.markup import render_elements
from explorer.pages.registry import PAGES
from explorer.runtime.workspace import get_discovery_names
from explorer.session.protocol import FrameRequest
from explorer.session.session import Session
from explorer.ui.page import PageDefinition


class PlayerMessage(msgspec.Struct):
    """A `request` for frames, or else the `value` of the slot control `key`."""

    base_id: str
    request: FrameRequest | None = None
    key: str = ""
    value: object = None


class PlayerConnection:
    """The server's end of one tab's player and slot controls.

    Responses reach the browser in a reply or through a script run. Each has a `sequence_number`,
    so that the browser can discard one that a later response has overtaken.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self._inputs = InputHandler(session)
        self._sequence_numbers = count(1)
        self._page: PageDefinition | None = None
        self._page_name = self._plotly_url = self._controls = ""
        self._controls_state: object = None
        self._shows_error = self._has_received_message = False
        self.shows_more_settings = False

    def render_for_script(
        self, page: PageDefinition | None, plotly_url: str, shows_error: bool
    ) -> str:
        """Return the current response, and record what the script run has drawn around it.

        Args:
            page: The page to render from now on, or None for the session's.
            plotly_url: Where the browser loads plotly.js from.
            shows_error: Whether a widget shows an error, which the next edit must clear.
        """
        with self.session.lock:
            self._page, self._page_name = page, self.session.page
            self._plotly_url, self._shows_error = plotly_url, shows_error
            if not self._has_received_message:
                # Streamlit may drop a response. A browser that has decoded none lacks the session
                # id, so it could not ask for a whole one.
                self.session.encoder.set_base("")
            return self._encode_response()

    def handle_message(self, message: PlayerMessage) -> str:
        """Apply `message`, and return a JSON object with `response` and `needs_rerun`.

        `needs_rerun` tells the browser that Streamlit's own elements are out of date. `response`
        is null after a change of page, because the script run must draw that page first.
        """
        session = self.session
        with session.lock:
            self._has_received_message = True
            if message.request:
                session.receive(message.request)
                needs_rerun = session.apply_request()
            else:
                needs_rerun = self._apply_input(message.key, message.value)
            session.encoder.set_base(message.base_id)
            is_page_shown = session.page == self._page_name
            response = self._encode_response() if is_page_shown else "null"
        return f'{{"needs_rerun":{json.dumps(needs_rerun)},"response":{response}}}'

    def _apply_input(self, key: str, value: object) -> bool:
        """Apply the input of a slot control, and return whether the script must run again."""
        session, previous_state = self.session, self._get_widget_state()
        self._inputs.apply(declare_slot_controls(session), key, value)
        return (
            self._get_widget_state() != previous_state
            or self._shows_error
            # A notice's download button holds the run, and so do the pages outside `PAGES`.
            or bool(declare_encoding_notice(session))
            or session.page not in PAGES
        )

    def _get_widget_state(self) -> tuple[object, ...]:
        """Return what a slot control can change that Streamlit's elements show."""
        session = self.session
        return (
            session.error,
            session.link_error,
            list(map(str, session.trained_run.model.templates)),
            get_discovery_names(session.run.settings),
            self.shows_more_settings and get_plugin_controls_state(session),
            bool(session.history.undo_stack),
            bool(session.history.redo_stack),
        )

    def _encode_response(self) -> str:
        session = self.session
        return session.encoder.encode(
            session.render_response(self._page),
            plotly_url=self._plotly_url,
            slot_controls=self._render_controls(),
            sequence_number=next(self._sequence_numbers),
        )

    def _render_controls(self) -> str:
        rejection = self._inputs.rejection
        if (state := (self.session.run, rejection)) != self._controls_state:
            self._controls = str(render_elements(declare_slot_controls(self.session), rejection))
            self._controls_state = state
        return self._controls
