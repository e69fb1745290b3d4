"""What a page is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from explorer.ui.context import RenderContext
from explorer.ui.glossary import DEFINITIONS
from explorer.ui.html import join, render_region

Figure = dict[str, Any]
"""A Plotly figure as plain data."""
Regions = dict[str, str | Figure]
"""The markup or the figure for each named region of a layout."""
PLUGIN_ERROR_REGION = "plugin-error"
"""The region above every layout that shows a plug-in's exception."""


class PlaybackStops(Protocol):
    """The steps at which playback pauses."""

    def find_first_between(self, after: int, up_to: int, /) -> int | None:
        """Return the first such step that is greater than `after` and at most `up_to`."""


@dataclass(frozen=True)
class PageDefinition:
    """A fixed layout, and a function that renders its regions for one step."""

    name: str
    layout: str
    render: Callable[[RenderContext], Regions]
    find_breakpoint_hits: Callable[[RenderContext], PlaybackStops] | None = None
    """Overrides where playback pauses, for a page that shows models other than the session's."""

    @property
    def markup(self) -> str:
        """The layout, between `PLUGIN_ERROR_REGION` and the glossary's popovers."""
        return self.layout and join(render_region(PLUGIN_ERROR_REGION), self.layout, DEFINITIONS)


BLANK_PAGE = PageDefinition("", "", lambda context: {})
"""For pages that the host draws itself, where the player only keeps the URL up to date."""
