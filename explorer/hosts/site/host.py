"""One browser tab's session, which its URL opens and restores."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, override

from explorer.hosts.shell import Shell
from explorer.hosts.shell.host import Reply, ShellHost
from explorer.hosts.shell.profile import SITE_PROFILE
from explorer.pages.registry import PAGES
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.session.protocol import FrameResponse
from explorer.session.session import Session
from explorer.session.startup import create_session
from explorer.ui.actions import Navigate
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.serialization.links import encode_run, split_link

MAX_SITE_TOKENS = 1_000_000
"""The longest run that a tab trains, over all epochs."""
_DEFAULT_PAGE = "playground"
# The prerendered frame comes from another session, whose requests the tab's session must accept.
_INITIAL_STATE_UPDATE_ID = "initial"
_PDF_MESSAGE = "Saving a PDF needs the installed app. SVG, PNG and CSV work here."


class SiteHost(ShellHost):
    """Owns the `Runtime` of one tab. It adds the messages "open" and "navigate", with a `link`."""

    def __init__(self, config: ServerConfig, link: str = "", dark: bool = False) -> None:
        """Open the tab's address `link`, in the dark theme if `dark`.

        Raises:
            ReverieError: If the initial run of `config` is longer than `MAX_SITE_TOKENS`.
        """
        self._runtime = Runtime(replace(config, max_tokens=MAX_SITE_TOKENS))
        super().__init__(self._create_session(link, dark), SITE_PROFILE)
        self.session.state_update = replace(self.session.state_update, id=_INITIAL_STATE_UPDATE_ID)

    @override
    def _apply_message(self, message: Mapping[str, Any], reply: Reply) -> None:
        match message["type"]:
            case "open":
                self.session = self._create_session(message["link"], self.session.request.dark)
                self._shell = Shell(self.session, SITE_PROFILE)
                self.session.apply_request()
            case "navigate":
                self.session.dispatch(Navigate(_resolve_page(split_link(message["link"])[0])))
                self.session.apply_request()
            case _:
                super()._apply_message(message, reply)
        if self.session.state.download.partition("?")[0].endswith(".pdf"):
            self._cancel_download()
            reply.error = _PDF_MESSAGE

    @override
    def _build_fragment(self, response: FrameResponse) -> str | None:
        return f"#/{self.session.page}?{response.query_string}" if response.query_string else None

    def _create_session(self, link: str, dark: bool) -> Session:
        page, query = split_link(link)
        if initial_run := self._runtime.config.initial_run:
            # Links to a large opening run refer to the store, which is empty on a first visit.
            with suppress(ReverieError):
                encode_run(initial_run.run, self._runtime.store)
        session = create_session(self._runtime, query, dark)
        if "lesson" in query and "run" not in query:
            session.page = "lessons"
        else:
            session.page = _resolve_page(page if page or "run" in query else session.page)
        return session


def create_host(options_json: str, run_file: bytes | None) -> SiteHost:
    """Return the host for the worker.

    Args:
        options_json: An object with the teacher's `lessons` by name, the tab's `link` and `dark`.
        run_file: The content of the opening `.reverie` file, if the site has one.
    """
    options = json.loads(options_json)
    initial_run = Saved.from_bytes(run_file, "The opening run") if run_file else None
    config = ServerConfig(initial_run=initial_run, lessons=options["lessons"])
    return SiteHost(config, options["link"], options["dark"])


def _resolve_page(name: str) -> str:
    return name if name in PAGES or name in SITE_PROFILE.unavailable_pages else _DEFAULT_PAGE
