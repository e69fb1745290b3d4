"""Runs the app in a child process that never outlives this one, and sends it a model's updates.

The two exchange pickles over the child's standard input, which no other process can reach.
"""

import atexit
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, NamedTuple, cast

from explorer.hosts.live.feed import Notice, PluginUpdate
from explorer.hosts.live.model_reader import ModelReader
from explorer.runtime.config import ServerConfig
from reverie import Reverie, ReverieError
from reverie.core.plugins import dump_plugins, get_plugin_signature
from reverie.data import Saved

_CHILD_MODULE = "explorer.hosts.streamlit.child_process"
_STARTUP_TIMEOUT_SECONDS = 300
_POLL_INTERVAL_SECONDS = 0.02
_UPDATE_INTERVAL_SECONDS = 0.2
_SHUTDOWN_TIMEOUT_SECONDS = 5


class Launch(NamedTuple):
    """The first message. The second is a `Saved` run, or the first update of a watched model."""

    port: int
    import_paths: list[str]
    plugins: bytes
    window: str | None
    expects_tab: bool
    """Whether a browser has been asked to open the app, and may still be starting."""


class ServerProcess:
    """The app in a child process, which stops when its standard input closes.

    Attributes:
        url: The address of the app, on the loopback interface.
        process: The child.
    """

    def __init__(
        self, subject: Saved | Reverie, window: str | None = None, expects_tab: bool = False
    ) -> None:
        """Serve the run `subject`, or follow the model `subject` with `window` as its question.

        Raises:
            ReverieError: If the child cannot train `subject`, or does not start.
        """
        self._plugin_signature = get_plugin_signature()
        port, plugins = find_free_port(), dump_plugins()
        self.url, self._parent_id = f"http://127.0.0.1:{port}", os.getpid()
        # In its own process group, it survives an interrupt that only stops a training loop.
        self.process = subprocess.Popen(
            [sys.executable, "-m", _CHILD_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        self._input = cast("IO[bytes]", self.process.stdin)
        self._has_ended = threading.Event()
        self._sender: threading.Thread | None = None
        reader = ModelReader(subject) if isinstance(subject, Reverie) else None
        try:
            with suppress(OSError):
                self._send(Launch(port, sys.path, plugins, window, expects_tab))
                self._send(reader.read_update() if reader else subject)
            self._wait_until_ready(port)
        except BaseException:
            self.stop()
            raise
        if reader:
            self._sender = threading.Thread(
                target=self._send_updates, args=(reader,), daemon=True, name="live"
            )
            self._sender.start()
        atexit.register(self._finish)

    def stop(self) -> None:
        """Stop the child, and wait for it to exit."""
        atexit.unregister(self._finish)
        self.process.terminate()
        try:
            self.process.wait(_SHUTDOWN_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._has_ended.set()
        if self._sender:
            self._sender.join()
        with suppress(OSError):
            self._input.close()

    def _wait_until_ready(self, port: int) -> None:
        with cast("IO[bytes]", self.process.stdout) as output:
            if error := output.readline().decode().strip():
                raise ReverieError(error)
        if not wait_until_listening(self.process, port):
            raise ReverieError(
                f"The explorer did not start on port {port}. See its output on standard error."
            )

    def _send(self, message: object) -> None:
        self._input.write(pickle.dumps(message))
        self._input.flush()

    def _send_changed_plugins(self) -> None:
        if (signature := get_plugin_signature()) != self._plugin_signature:
            self._plugin_signature = signature
            self._send(PluginUpdate(dump_plugins()))

    def _send_updates(self, reader: ModelReader) -> None:
        with suppress(OSError):
            is_last = False
            while not is_last:
                is_last = self._has_ended.wait(_UPDATE_INTERVAL_SECONDS)
                update = reader.read_update()
                self._send_changed_plugins()
                if reader.step > ServerConfig.max_tokens:
                    self._send(Notice.OVER_LIMIT)
                    self._has_ended.wait()
                    break
                if update:
                    self._send(update)
            self._send(Notice.ENDED)

    def _finish(self) -> None:
        """At exit, let a user who is watching the model go on looking, then stop the child."""
        if os.getpid() != self._parent_id:
            return
        is_interrupted = isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt)
        # A user who quits a prompt or restarts a kernel does not expect to wait.
        if self._sender and not (is_interrupted or hasattr(sys, "ps1")):
            with suppress(KeyboardInterrupt):
                self._has_ended.set()
                sys.stdout.flush()
                self.process.wait()
        self.stop()


def find_free_port() -> int:
    """Return a TCP port that is currently unused on the loopback interface."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_listening(server: subprocess.Popen[bytes], port: int) -> bool:
    """Return True once `port` accepts connections, or False if `server` exits or times out."""
    deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(_POLL_INTERVAL_SECONDS)
    return False
