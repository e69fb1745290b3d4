"""Orders rendering threads: clicks run at once, and playback waits until no other thread renders.

Threads that render at the same time spend most of it contending for the interpreter lock.
"""

import threading
import time
from collections.abc import Generator
from contextlib import contextmanager

# An upload or a sweep can last minutes, and must not block playback for that long.
_MAX_HOLD_SECONDS = 0.5


class RenderScheduler:
    """A reentrant, advisory lock whose holders expire."""

    def __init__(self) -> None:
        self._deadlines: dict[int, float] = {}
        self._condition = threading.Condition()

    def is_held(self) -> bool:
        """Return whether the current thread is inside `acquire`."""
        return threading.get_ident() in self._deadlines

    @contextmanager
    def acquire(self, timeout_seconds: float = 0) -> Generator[None]:
        """Wait up to `timeout_seconds` for other holders to finish, then proceed regardless."""
        if self.is_held():
            yield
            return
        with self._condition:
            self._condition.wait_for(
                lambda: max(self._deadlines.values(), default=0) < time.monotonic(), timeout_seconds
            )
            self._deadlines[threading.get_ident()] = time.monotonic() + _MAX_HOLD_SECONDS
        try:
            yield
        finally:
            with self._condition:
                del self._deadlines[threading.get_ident()]
                self._condition.notify()
