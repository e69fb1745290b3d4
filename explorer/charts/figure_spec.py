"""A self-contained figure as plain data, which the Plotly and PDF renderers both draw.

All text is unescaped, and "\\n" breaks a line. Sizes are in CSS pixels.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from explorer.charts.base import Chart, LegendEntry
from explorer.ui.page import Figure

TITLE_FONT_SIZE = 16
AXIS_TITLE_FONT_SIZE = 13
FONT_SIZE = 12
COLOUR_BAR_LENGTH = 150
COLOUR_BAR_THICKNESS = 14
KEY_PADDING = 18
"""The distance between the plot area, the colour bar and the legend."""

_RAMP_SAMPLE_COUNT = 48

type Limits = tuple[float, float]
"""The values at the left and right ends of an x axis, or at the bottom and top of a y axis."""
type Rectangle = tuple[float, float, float, float]
"""The minimum x, minimum y, maximum x and maximum y, in data coordinates."""


class ColourScale(NamedTuple):
    """The mapping from numbers to tile colours."""

    title: str
    ramps: Sequence[Sequence[str]]
    """For each hue, equal bands of colour from the bottom to the top. All share `ticks`."""
    ticks: Mapping[float, str]
    """Labels by position, from 0 at the bottom to 1 at the top."""
    swatches: Sequence[LegendEntry] = ()
    """The names of the hues, and the colours that are not on the scale."""
    colour_overrides: Mapping[str, str] | None = None
    """Replaces tile colours of the app that are too similar for a legend to distinguish."""


@dataclass(frozen=True)
class DetailedChart(Chart):
    """A chart with details that only a standalone figure has room for."""

    build_scale: Callable[[], ColourScale] | None = None
    """Returns the scale that replaces the filled swatches of `legend`."""
    figure_caption: str = ""
    """Replaces `caption`, which may address the user of the app."""
    source: str | None = None
    """Describes the data, if it does not come from the open run."""


class Style(NamedTuple):
    """A line if `dash` is set, and markers if `symbol` is set. Both use Plotly's names."""

    colour: str
    dash: str = ""
    symbol: str = ""
    line_width: float = 2
    marker_size: float = 11


class Series(NamedTuple):
    """Points drawn in `style`. A coordinate of None breaks the line."""

    x: Sequence[float | None]
    y: Sequence[float | None]
    style: Style
    errors: Sequence[float] | None = None
    hovers: Sequence[str] | None = None
    """Plotly markup, from `format_hover`."""


class Label(NamedTuple):
    """Text centred on a point."""

    x: float
    y: float
    text: str
    colour: str
    size: float = FONT_SIZE
    is_bold: bool = False


class Axis(NamedTuple):
    """An axis that is `length` pixels long, with the labels `ticks` by value."""

    title: str
    limits: Limits
    ticks: Mapping[float, str]
    length: int
    has_grid: bool = False
    is_rotated: bool = False

    def contains(self, value: float) -> bool:
        return min(self.limits) <= value <= max(self.limits)

    @property
    def pixels_per_unit(self) -> float:
        return self.length / abs(self.limits[1] - self.limits[0])


@dataclass(frozen=True)
class FigureSpec:
    """Everything that a standalone figure shows."""

    title: str
    caption: str
    x_axis: Axis
    y_axis: Axis
    heatmap: Figure | None = None
    """A trace from `build_heatmap`."""
    series: Sequence[Series] = ()
    labels: Sequence[Label] = ()
    legend: Sequence[tuple[str, Style]] = ()
    scale: ColourScale | None = None

    def group_tiles(self) -> dict[str, list[Rectangle]]:
        """Return the visible tiles by colour. Without gaps, each run of one colour is merged."""
        if self.heatmap is None:
            return {}
        gap = self.heatmap["xgap"]
        x_inset, y_inset = (gap / 2 / axis.pixels_per_unit for axis in (self.x_axis, self.y_axis))
        rectangles: dict[str, list[Rectangle]] = {}
        for (row, colour), group in groupby(
            iter_tiles(self.heatmap, self.x_axis, self.y_axis), lambda tile: tile[1:]
        ):
            columns = [column for column, _, _ in group]
            runs = zip(columns, columns, strict=True) if gap else [(columns[0], columns[-1])]
            top, bottom = row - 0.5 + y_inset, row + 0.5 - y_inset
            if colour:
                rectangles.setdefault(colour, []).extend(
                    (first - 0.5 + x_inset, top, last + 0.5 - x_inset, bottom)
                    for first, last in runs
                )
        return rectangles


def iter_tiles(heatmap: Figure, x_axis: Axis, y_axis: Axis) -> Iterator[tuple[int, int, str]]:
    """Yield the column, row and colour of each position within the axes. "" is no tile."""
    for row, indices in enumerate(heatmap["z"]):
        for column, index in enumerate(indices):
            if x_axis.contains(column) and y_axis.contains(row):
                yield column, row, "" if index is None else heatmap["colorscale"][index][1]


def sample_ramp(get_colour: Callable[[float], str]) -> list[str]:
    """Return a ramp for `ColourScale`, from the colour at each position between 0 and 1."""
    return [get_colour((index + 0.5) / _RAMP_SAMPLE_COUNT) for index in range(_RAMP_SAMPLE_COUNT)]
