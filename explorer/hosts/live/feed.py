"""The child process's view of the model that its parent trains."""

import threading
from collections import deque
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from explorer.hosts.live.model_reader import ModelUpdate, RunBuilder
from reverie.core.plugins import PluginError, resolve_plugins, restore_plugins
from reverie.data import Run


class Notice(Enum):
    """What the parent sends besides updates."""

    OVER_LIMIT = auto()
    """The model has outgrown `ServerConfig.max_tokens`, so no more updates follow."""
    ENDED = auto()
    """The script has ended, and waits for the last tab to close."""


class PluginUpdate(NamedTuple):
    """The parent's plug-ins after a registration, as `dump_plugins` returns them."""

    data: bytes


class LiveFeed:
    """Queues the parent's messages, and builds a run only when a tab asks for one.

    Attributes:
        window: The token window that a new tab starts with, or None for the example question.
        notices: The notices received so far.
    """

    def __init__(self, first_update: ModelUpdate, window: str | None = None) -> None:
        self.window = window
        self.notices: set[Notice] = set()
        self._updates = deque[ModelUpdate]()
        self._builder = RunBuilder()
        self._run = self._builder.build_run([first_update])
        self._lock = threading.Lock()

    def receive(self, message: ModelUpdate | PluginUpdate | Notice) -> None:
        """Record `message`. It never waits for `get_run`."""
        if isinstance(message, Notice):
            self.notices.add(message)
        elif isinstance(message, PluginUpdate):
            # A run that needs a plug-in that failed to load reports the cause.
            with suppress(PluginError):
                restore_plugins(message.data)
        else:
            self._updates.append(message)

    def get_run(self) -> Run:
        """Return the run after every update received so far, unless a plug-in is missing."""
        with self._lock, suppress(PluginError):
            resolve_plugins(self._run.settings.plugin_references)
            if updates := [self._updates.popleft() for _ in range(len(self._updates))]:
                self._run = self._builder.build_run(updates)
        return self._run
