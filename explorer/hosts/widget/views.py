"""The views of one widget. Each has its own session, and they share the trained models."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress

from explorer.hosts.live.model_reader import ModelWatcher
from explorer.hosts.notebook import create_saved
from explorer.hosts.widget.host import WidgetHost
from explorer.runtime.runtime import Runtime
from explorer.session.session import Session
from reverie import PluginError, Reverie, ReverieError
from reverie.data import Run

MAX_VIEWS = 8
"""A closed tab may send no message, so the least recently used views are dropped."""


class WidgetViews:
    """Routes each view's messages to its host. It is thread-safe.

    Attributes:
        model: The watched model, or None if the widget shows a run.
        lock: Each reply is a patch against the previous one, so hold this until it has been sent.
    """

    def __init__(self, model_or_run: Reverie | Run, window: str | None) -> None:
        """Raise ReverieError if `model_or_run` or `window` is invalid, or the run is too long."""
        self.model = model_or_run if isinstance(model_or_run, Reverie) else None
        self._read_run: Callable[[], Run]
        if isinstance(model_or_run, Reverie):
            self._read_run = ModelWatcher(model_or_run).read_run
        else:
            self._read_run = lambda: model_or_run
        saved = create_saved(self._read_run(), window, None)
        self._active_session = Session(Runtime(), saved)
        self._active_session.follow(saved.run)
        # Least recently used first. Iterating over an `LRUCache` would reorder it.
        self._hosts: dict[str, WidgetHost] = {}
        self.lock = threading.RLock()

    def get_active_session(self) -> Session:
        """Return the session that the user last changed, with the model's latest state.

        Raises:
            ReverieError: If the model has grown too long to show.
        """
        with self.lock:
            # The session then keeps its run, and each view reports the error.
            with suppress(PluginError):
                self._active_session.follow(self._read_run())
            return self._active_session

    def handle_message(self, view_id: str, text: str) -> str:
        """Return the reply of the view `view_id` to `text`, as `ShellHost.handle_message` does.

        The message "connect", with `dark`, starts a view. It continues from its own earlier
        session if it has one, and otherwise from the active session.
        """
        message = json.loads(text)
        with self.lock:
            host = self._hosts.pop(view_id, None)
            if host is None or message["type"] == "connect":
                source = host.session if host else self._active_session
                session = _copy_session(source, message.get("dark", source.request.dark))
                host = WidgetHost(session, self._read_run)
                if source is self._active_session:
                    self._active_session = session
            self._hosts[view_id] = host
            if len(self._hosts) > MAX_VIEWS:
                del self._hosts[next(iter(self._hosts))]
            selection = _get_selection(host.session)
            reply = host.handle_message(text)
            # A view also sends requests of its own accord, as when the theme changes.
            is_input = message["type"] in ("request", "input")
            if is_input and _get_selection(host.session) != selection:
                self._active_session = host.session
            return reply

    def refresh_all(self) -> dict[str, str]:
        """Return each view's reply to the message "refresh", by the id of the view."""
        with self.lock:
            hosts = list(self._hosts.items())
            return {view_id: host.handle_message('{"type":"refresh"}') for view_id, host in hosts}

    def render_preview(self) -> dict[str, str]:
        """Return the first reply that a new view would get, by theme: "light" and "dark"."""
        with self.lock:
            # Follows the model once for both themes. Each host's reply reports an error itself.
            with suppress(ReverieError):
                self.get_active_session()
            return {
                theme: WidgetHost(
                    _copy_session(self._active_session, theme == "dark"), self._read_run
                ).handle_message('{"type":"refresh"}')
                for theme in ("light", "dark")
            }

    def close_view(self, view_id: str) -> None:
        """Stop refreshing the view `view_id`. Its session is kept if it is the active one."""
        with self.lock:
            self._hosts.pop(view_id, None)


def _get_selection(session: Session) -> tuple[object, ...]:
    return session.page, session.revision, session.step, session.state.window


def _copy_session(source: Session, dark: bool) -> Session:
    """Return an independent session with the run, page, position and history of `source`."""
    saved = source.to_saved(source.page, include_private=True)
    session = Session(source.runtime, saved, dark, source.trained_run)
    session.watched_run = source.watched_run
    session.history = source.history.map_runs(lambda run: run)
    return session
