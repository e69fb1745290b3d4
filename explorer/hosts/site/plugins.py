"""Loads, in a visitor's tab, the plug-ins that `reverie site --plugin` bundled."""

import logging
from pathlib import Path

import explorer
from reverie import PluginError, load_plugin

PLUGIN_DIRECTORY_NAME = "reverie-plugins"
"""The directory in site-packages. Each plug-in is in a subdirectory named by its load order."""


def load_bundled_plugins() -> None:
    """Load each bundled plug-in. One that fails is logged, and the site runs without it."""
    directory = Path(explorer.__path__[0]).parent / PLUGIN_DIRECTORY_NAME
    for path in sorted(directory.glob("*/*"), key=lambda path: int(path.parent.name)):
        try:
            load_plugin(path)
        except PluginError:
            logging.getLogger(__name__).exception("Cannot load the plug-in file %s", path.name)
