"""The explorer inside a notebook cell. Only `widget.py` imports the optional anywidget."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from reverie import Reverie, ReverieError
from reverie.data import Run
from reverie.validation import validate_int

if TYPE_CHECKING:
    from explorer.hosts.widget.widget import ExplorerWidget

__all__ = ["create_widget"]

_MIN_HEIGHT, _MAX_HEIGHT = 200, 10_000


def create_widget(
    model_or_run: Reverie | Run, window: str | None = None, *, height: int | None = None
) -> ExplorerWidget:
    """Return the explorer as a widget, which a notebook shows when it is the value of a cell.

    Args:
        model_or_run: What to show. The widget follows a model as it trains, and never changes it.
        window: The token window. The default is the example question of the facts.
        height: The height of the widget in pixels. The default is 720, or 576 in marimo's editor,
            which clips a taller output. The width is that of the cell.

    Returns:
        An anywidget. Its `run`, `step` and `window` are those on screen.

    Raises:
        ReverieError: If anywidget is not installed, an argument is invalid, or the run is too long.
    """
    if find_spec("anywidget") is None:
        raise ReverieError(
            "create_widget needs the package anywidget. Install it with "
            '`pip install "reverie-explorer[notebook]"`, and restart the notebook server.'
        )
    from explorer.hosts.widget.assets import build_asset
    from explorer.hosts.widget.views import WidgetViews
    from explorer.hosts.widget.widget import ExplorerWidget

    if height is not None:
        height = validate_int("height", height, _MIN_HEIGHT, _MAX_HEIGHT)
    # A failure is then raised in the cell, and not in a message handler that nobody sees.
    build_asset("frame.html")
    return ExplorerWidget(WidgetViews(model_or_run, window), height)
