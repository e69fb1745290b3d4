"""Starts JupyterLab and marimo on loopback, with every lookup on the internet turned off."""

import json
import sys
from contextlib import contextmanager

from benchmarks.harness import ROOT, serve

_JUPYTER_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/extensionmanager-extension/plugin": {"enabled": False},
}
_MARIMO_SETTINGS = """
[runtime]
auto_instantiate = true
[display]
theme = "system"
default_width = "full"
[completion]
copilot = false
[language_servers.pylsp]
enabled = false
"""


def _isolate_environment(directory):
    """Return variables that keep a server away from the user's own configuration."""
    names = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "IPYTHONDIR"]
    names += ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    return {"PYTHONPATH": str(ROOT), **dict.fromkeys(names, str(directory / "config"))}


@contextmanager
def serve_jupyterlab(directory):
    """Serve the notebooks in `directory`. The page has the application as `window.jupyterapp`."""
    for name, settings in _JUPYTER_SETTINGS.items():
        path = directory / "config/lab/user-settings" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port={port}", "--ServerApp.port_retries=0"),
        "--IdentityProvider.token=test",
        "--ServerApp.terminals_enabled=False",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with serve(command, directory, environment=_isolate_environment(directory)) as server:
        yield server


def write_jupyter_notebook(path, sources):
    """Write a notebook with one code cell for each of `sources`."""
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [cell | {"id": f"cell-{i}", "source": text} for i, text in enumerate(sources)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    path.write_text(json.dumps(notebook))


@contextmanager
def serve_marimo(directory, source):
    """Serve marimo's editor on a notebook with the code `source`."""
    (directory / "config/marimo").mkdir(parents=True)
    (directory / "config/marimo/marimo.toml").write_text(_MARIMO_SETTINGS)
    (directory / "notebook.py").write_text(source)
    command = [
        *(sys.executable, "-m", "marimo", "--yes", "edit", "notebook.py", "--headless"),
        *("--host=127.0.0.1", "--port={port}", "--no-token", "--skip-update-check"),
    ]
    environment = _isolate_environment(directory) | {"MARIMO_SKIP_UPDATE_CHECK": "1"}
    with serve(command, directory, environment=environment) as server:
        yield server
