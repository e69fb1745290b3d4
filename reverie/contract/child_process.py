"""Calls a function in a new process that has this one's plug-ins and another hash seed."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from reverie.core.plugins import PluginError, dump_plugins, restore_plugins

_SCRIPT = f"""
import sys
path, *sys.path[:] = sys.argv[1:]
from {__name__} import answer_request
answer_request(path)
"""


def call_in_child_process[Result](function: Callable[[], Result]) -> Result:
    """Return `function()`, which must be picklable, as computed by a new process.

    Raises:
        PluginError: If `function` raises an exception, or the process exits without a result.
    """
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    # A file carries the messages, because a plug-in may write to standard output.
    with TemporaryDirectory() as directory:
        path = Path(directory, "message.pickle")
        path.write_bytes(pickle.dumps((dump_plugins(), pickle.dumps(function))))
        process = subprocess.run(
            [sys.executable, "-c", _SCRIPT, path, *map(str, sys.path)],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if process.returncode:
            last_line = process.stderr.strip().rpartition("\n")[2]
            raise PluginError(f"A new process exited with code {process.returncode}. {last_line}")
        result: Result | PluginError = pickle.loads(path.read_bytes())
    if isinstance(result, PluginError):
        raise result
    return result


def answer_request(path: str) -> None:
    """Replace the request that `call_in_child_process` wrote to `path` with its result."""
    plugin_data, pickled_function = pickle.loads(Path(path).read_bytes())
    try:
        restore_plugins(plugin_data)
        result = pickle.loads(pickled_function)()
    except PluginError as error:
        result = error
    Path(path).write_bytes(pickle.dumps(result))
