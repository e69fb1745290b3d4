"""A session with its shell, behind a method that takes and returns JSON text."""

import base64
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from explorer.hosts.shell.profile import HostProfile
from explorer.hosts.shell.shell import Shell
from explorer.pages.registry import PAGES
from explorer.session.protocol import FrameResponse, decode_request
from explorer.session.session import Session
from explorer.ui.html import format_error
from explorer.ui.page import BLANK_PAGE
from explorer.ui.state import UiState, encode_fields
from reverie import ReverieError


@dataclass
class Reply:
    """The parts of a reply. Those that are None are omitted."""

    player: str | None = None
    """A message from `ResponseEncoder`, which is already JSON."""
    shell: Mapping[str, str] | None = None
    fragment: str | None = None
    download: Mapping[str, str] | None = None
    error: str | None = None
    is_frame_missing: bool | None = None

    def to_json(self) -> str:
        members = (
            f'"{name}":{value if name == "player" else json.dumps(value)}'
            for name, value in vars(self).items()
            if value is not None
        )
        return f"{{{','.join(members)}}}"


class _NoPlaybackStops:
    def find_first_between(self, after: int, up_to: int, /) -> None:
        return None


class ShellHost:
    """Answers the messages of one `ShellTransport` in the browser. A subclass may add types."""

    def __init__(self, session: Session, profile: HostProfile) -> None:
        self.session, self._shell = session, Shell(session, profile)
        self._sent_regions: Mapping[str, str] = {}

    def handle_message(self, text: str) -> str:
        """Apply the JSON message `text`, and return the JSON reply.

        The message has a `type`: "refresh"; "request", with the player's `request`; or "input",
        with the `key` and `value` of a control of the shell.

        The reply has `player`, a message for `ResponseDecoder`. It may have `shell`, the changed
        regions; `fragment`, for the tab's URL; `download`, with `name` and `base64`; `error`, a
        sentence to show; and `is_frame_missing`, if the page could not be rendered.
        """
        reply = Reply()
        revision = self.session.revision
        try:
            message = json.loads(text)
            self._apply_message(message, reply)
            is_playback = message["type"] == "request" and self.session.revision == revision
            is_playback &= self.session.request.first_position is not None
        except Exception as error:
            reply.error, is_playback = report_error(error), False
        response = self._render_response(reply)
        reply.player = self.session.encoder.encode(response)
        # During playback only the position changes, and the request made on pausing records it.
        if not is_playback:
            reply.fragment = self._build_fragment(response)
            try:
                reply.shell = self._render_changed_regions()
            except Exception as error:
                reply.error = report_error(error)
        return reply.to_json()

    def _apply_message(self, message: Mapping[str, Any], reply: Reply) -> None:
        match message["type"]:
            case "request":
                self.session.receive(decode_request(message["request"]))
            case "input":
                if download := self._shell.handle_input(message["key"], message.get("value")):
                    content = base64.b64encode(download.content).decode()
                    reply.download = {"name": download.name, "base64": content}
            case "refresh":
                pass
            case other:
                raise ValueError(f"Unknown message type {other!r}.")
        self.session.apply_request()

    def _build_fragment(self, response: FrameResponse) -> str | None:
        """Return the fragment of the URL that restores `response`, if the host has a URL."""
        return None

    def _cancel_download(self) -> None:
        self.session.push_state(None, encode_fields({UiState.download: None}))

    def _render_response(self, reply: Reply) -> FrameResponse:
        """Return the response. After a failure it has no regions, and `reply` has the error."""
        session = self.session
        try:
            return session.render_response()
        except Exception as error:
            reply.error = report_error(error)
        if session.state.download:
            self._cancel_download()
            return self._render_response(reply)
        # The player waits for a response. Setting the position also stops playback.
        session.push_state(session.step, {})
        reply.is_frame_missing = True
        page = replace(
            PAGES.get(session.page, BLANK_PAGE),
            render=BLANK_PAGE.render,
            find_breakpoint_hits=lambda context: _NoPlaybackStops(),
        )
        return session.render_response(page)

    def _render_changed_regions(self) -> dict[str, str] | None:
        previous, regions = self._sent_regions, dict(self._shell.render_regions())
        self._sent_regions = regions
        return {name: text for name, text in regions.items() if text != previous.get(name)} or None


def report_error(error: Exception) -> str:
    """Return a sentence about `error` for the user. An unexpected one is logged to the console."""
    if isinstance(error, ReverieError):
        return format_error(error)
    logging.getLogger(__name__).error("Unhandled exception", exc_info=error)
    if isinstance(error, MemoryError):
        return "This tab has run out of memory. Try fewer facts or epochs, or the installed app."
    return (
        f"Reverie could not finish that, because of an internal error ({type(error).__name__}). "
        "Your run and your answers are kept."
    )
