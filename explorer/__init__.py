"""The visual explorer for Reverie."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["create_widget", "figure", "save", "show"]

if TYPE_CHECKING:
    from explorer.hosts.notebook import figure, save, show
    from explorer.hosts.widget import create_widget
else:
    # Every command and worker process imports this package, and few need the whole app.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        host = "widget" if name == "create_widget" else "notebook"
        return getattr(import_module(f"explorer.hosts.{host}"), name)

    def __dir__():
        return [*globals(), *__all__]
