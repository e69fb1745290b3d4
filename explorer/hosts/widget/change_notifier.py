"""Polls for changes to a model or the plug-ins. Notebooks share no hook for the end of a cell."""

import threading
import time
from collections.abc import Callable
from weakref import WeakMethod

from explorer.hosts.live.model_reader import ModelReader
from reverie import Reverie
from reverie.core.plugins import get_plugin_signature

_POLL_INTERVAL_SECONDS = 0.2
# While the model trains, the thread is idle for this many times as long as its last report took.
_IDLE_FACTOR = 5


class ChangeNotifier:
    """Calls a method from a background thread whenever a model or a registration has changed."""

    def __init__(self, model: Reverie | None, on_change: Callable[[], None]) -> None:
        """`on_change` is a bound method. The thread ends when its object is garbage collected."""
        self._model = model
        self._on_change = WeakMethod(on_change)
        self._stop_event = threading.Event()
        self._thread: threading.Thread | None = None
        self._idle_until = 0.0

    def start(self) -> None:
        """Report the changes from now on. Does nothing if it has started."""
        if self._thread is None:
            reader = None if self._model is None else ModelReader(self._model)
            if reader:
                reader.read_update()
            self._thread = threading.Thread(
                target=self._poll,
                args=(reader, get_plugin_signature()),
                name="reverie-widget",
                daemon=True,
            )
            self._thread.start()

    def stop(self) -> None:
        """End the thread at its next poll."""
        self._stop_event.set()

    def _poll(self, reader: ModelReader | None, plugin_signature: object) -> None:
        is_report_pending = False
        while not self._stop_event.wait(_POLL_INTERVAL_SECONDS) and self._on_change():
            is_training = reader is not None and reader.read_update() is not None
            previous_signature, plugin_signature = plugin_signature, get_plugin_signature()
            is_report_pending |= is_training or plugin_signature != previous_signature
            if is_report_pending and not (is_training and time.monotonic() < self._idle_until):
                is_report_pending = False
                self._report_change()

    def _report_change(self) -> None:
        if on_change := self._on_change():
            start_time = time.monotonic()
            on_change()
            now = time.monotonic()
            self._idle_until = now + _IDLE_FACTOR * (now - start_time)
