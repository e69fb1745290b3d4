"""Starts the Streamlit server, and holds what its sessions share."""

import atexit
import sys
import threading
import time
from pathlib import Path
from typing import ClassVar
from weakref import WeakValueDictionary

from explorer.hosts.live.feed import LiveFeed
from explorer.hosts.streamlit import internals
from explorer.hosts.streamlit.connection import PlayerConnection
from explorer.runtime.malloc import release_large_arrays_at_once
from explorer.runtime.runtime import Runtime

_CLEANUP_INTERVAL_SECONDS = 20
_SWITCH_INTERVAL_SECONDS = 0.0005


class Server:
    """The runtime of this process, with its cleanup thread.

    Streamlit cannot pass an object to the script that it runs, and any browser can clear
    `st.cache_resource`, which would lift a shared server's limits. So this class is a singleton.
    """

    _instance: ClassVar[Server | None] = None
    _lock: ClassVar = threading.Lock()

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.sessions = runtime, internals.SessionTracker()
        # By session id. Each is kept alive by its tab's session state.
        self.connections = WeakValueDictionary[str, PlayerConnection]()
        self.feed: LiveFeed | None = None
        """The model that every session follows, under `explorer.show(model, live=True)`."""
        internals.disable_address_lookups()
        # NumPy releases the interpreter lock hundreds of times in a frame. At the default 5 ms,
        # one busy session would delay every other by that much each time.
        sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
        release_large_arrays_at_once()
        atexit.register(runtime.executor.shutdown)
        threading.Thread(target=self._run_cleanup_loop, daemon=True, name="cleanup").start()

    @classmethod
    def get_instance(cls, runtime: Runtime | None = None) -> Server:
        """Return the server. The first call creates it, with `runtime` or else a default one."""
        with cls._lock:
            if cls._instance is None:
                cls._instance = cls(runtime or Runtime())
            return cls._instance

    def _run_cleanup_loop(self) -> None:
        while True:
            time.sleep(_CLEANUP_INTERVAL_SECONDS)
            self.sessions.clear_expired_sessions(2 * _CLEANUP_INTERVAL_SECONDS)
            self.runtime.release_idle_resources()


def serve(runtime: Runtime, flags: list[str]) -> None:
    """Serve the app with `runtime` until interrupted. `flags` are those of `streamlit run`."""
    Server.get_instance(runtime)
    package = Path(__file__).parents[2]
    # A wheel has the script and its configuration in launch/, and a checkout at its root.
    directory = package / "launch" if (package / "launch").is_dir() else package.parent
    internals.run_script(str(directory / "streamlit_app.py"), flags)
