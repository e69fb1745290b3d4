"""The entry point of the process that `explorer.show` starts. `ServerProcess` is its parent."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import IO

from explorer.hosts.live.feed import LiveFeed, Notice
from explorer.hosts.live.server_process import Launch
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from reverie import ReverieError
from reverie.core.plugins import restore_plugins
from reverie.data import Saved

# On a core that it shares with the training loop, the server then gets about a tenth of the time.
_NICENESS = 10
_TAB_POLL_SECONDS = 0.1
_BROWSER_START_SECONDS, _RELOAD_SECONDS = 30, 4
_SHUTDOWN_TIMEOUT_SECONDS = 5


def main() -> None:
    """Serve the run that the parent sends. One line of output holds the error, if there is one."""
    # Private copies, so that neither a plug-in nor a worker process uses the two pipes.
    messages, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_device = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_device, 0)
    os.dup2(null_device, 1)
    launch: Launch = pickle.load(messages)
    sys.path += [path for path in launch.import_paths if path not in sys.path]
    with output:
        try:
            restore_plugins(launch.plugins)
            subject = pickle.load(messages)
            feed = None if isinstance(subject, Saved) else LiveFeed(subject, launch.window)
            runtime = Runtime(ServerConfig(initial_run=None if feed else subject))
            runtime.models.get_or_train(feed.get_run() if feed else subject.run)
        except ReverieError as error:
            output.write(f"{' '.join(str(error).split())}\n".encode())
            return
        output.write(b"\n")
    # Imported last, so that an error does not wait for Streamlit.
    from explorer.hosts.streamlit.server import Server, serve

    server = Server.get_instance(runtime)
    server.feed = feed
    if feed and hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_receive_messages, args=(messages, launch, feed), daemon=True).start()
    flags = ["--server.headless=true", "--server.address=127.0.0.1", f"--server.port={launch.port}"]
    serve(runtime, flags)


def _receive_messages(messages: IO[bytes], launch: Launch, feed: LiveFeed | None) -> None:
    """Pass messages to `feed` until the parent exits or is killed, then stop this process."""
    with suppress(EOFError, pickle.UnpicklingError):
        while message := pickle.load(messages):
            if feed:
                feed.receive(message)
            if message is Notice.ENDED:
                threading.Thread(target=_stop_after_last_tab, args=(launch,), daemon=True).start()
    _stop_process()


def _stop_after_last_tab(launch: Launch) -> None:
    from explorer.hosts.streamlit.server import Server

    sessions = Server.get_instance().sessions
    timeout = _BROWSER_START_SECONDS if launch.expects_tab else 0
    deadline = time.monotonic() + (_RELOAD_SECONDS if sessions.has_tracked_any else timeout)
    is_announced = False
    while (has_tab := sessions.has_active_session()) or time.monotonic() < deadline:
        if has_tab:
            deadline = time.monotonic() + _RELOAD_SECONDS
            if not is_announced:
                is_announced = True
                print(
                    f"The script has ended. The explorer stays at http://127.0.0.1:{launch.port} "
                    "until you close its tab or press Ctrl+C.",
                    file=sys.stderr,
                )
        time.sleep(_TAB_POLL_SECONDS)
    _stop_process()


def _stop_process() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
    # A thread that is training a large run would delay the exit.
    time.sleep(_SHUTDOWN_TIMEOUT_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
