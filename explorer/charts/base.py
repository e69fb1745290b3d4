"""The `Chart` record, and the two figure types that the player draws on a canvas.

Figures are dictionaries because Plotly's validation exceeds the time budget of a frame.
`plotly.graph_objects.Figure` accepts them unchanged.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import chain, pairwise
from typing import Any, NamedTuple

from explorer.charts.highlights import HighlightMap
from explorer.charts.labels import MAX_ROW_LABEL_LENGTH, shorten_labels
from explorer.ui.html import truncate
from explorer.ui.page import Figure
from explorer.ui.state import FieldValues
from explorer.ui.theme import Theme
from reverie.core.tokens import Tokens
from reverie.data.csv_output import format_csv_rows

type Matrix = Sequence[Sequence[Any]]
"""One value for each tile of a heatmap, by row and then by column."""
type PageLinks = Mapping[str, FieldValues | None]
"""For each direction, the fields that show the adjacent page, or None if there is none."""

MAX_EXPORTED_TILES = 1_000_000
"""The largest grid that a CSV export expands in full."""
NO_FACTS_CAPTION = "There are no facts yet. Teach one, or choose a fact set."

_MAX_HOVER_LINE_LENGTH = 90
_MAX_TILE_LABEL_LENGTH = 26
_DENSE_AXIS_LENGTH = 13
# The server cannot measure text or elements, so margins use these estimates, in pixels.
_FONT_SIZE = 11.5
_CHARACTER_WIDTH = 6.0
_FIGURE_WIDTH = 310
_LABEL_HEIGHT = 18
_LABEL_PADDING = 8
_MIN_MARGIN = 2


class LegendEntry(NamedTuple):
    """A colour swatch and its label. The swatch is hollow if `outline` is true."""

    colour: str
    label: str
    outline: bool = False


class ViewSwitch(NamedTuple):
    """A button that sets `fields` to show the same data in another form."""

    label: str
    fields: FieldValues


class IndexedColours(NamedTuple):
    """The colour of each tile, as an index into `palette`, or None for no tile."""

    palette: Sequence[str]
    indices: Matrix


class Table(NamedTuple):
    """The data of a chart. Each of `rows` has a value for each of `columns`, or None if missing."""

    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()


@dataclass(frozen=True)
class Chart:
    """A figure with its text, controls and data. Tables are built only on demand."""

    title: str
    caption: str
    figure: Figure | None
    """None if there is nothing to draw. `caption` then tells the user what to do."""
    build_table: Callable[[], Table] = Table
    """Returns the data that `figure` shows."""
    legend: Sequence[LegendEntry] = ()
    note: str = ""
    """Which subset of the data `figure` shows, or "" if it shows all."""
    page_links: PageLinks = field(default_factory=dict)
    view_switches: Sequence[ViewSwitch] = ()
    input_hint: str = ""
    """What a click or typed input does. It follows `caption` on interactive pages only."""
    list_row_questions: Callable[[], Sequence[Tokens]] | None = None
    """Returns the tokens of each value in the `question` column of `build_table()`."""
    build_full_table: Callable[[], Table] | None = None
    """Returns all the data, if `figure` shows a subset."""
    csv_scope: str = ""
    """What the CSV export holds, if that is less than all the data."""
    axis_titles: tuple[str, str] = ("", "")
    """The titles of the x axis and the y axis, as plain text. Only standalone figures show them."""
    is_searchable: bool = False
    """Whether the data has enough rows to need the search box, if the card has one."""

    def to_csv(self) -> str:
        """Return the full table as CSV, with a byte order mark so that Excel reads UTF-8."""
        table = (self.build_full_table or self.build_table)()
        return "\ufeff" + format_csv_rows([table.columns, *table.rows])


def escape_plotly_text(text: str, bold: bool = False) -> str:
    """Return `text` escaped so that Plotly shows it literally, in bold if `bold` is true."""
    escaped = escape(text, quote=False)
    return f"<b>{escaped}</b>" if bold else escaped


def format_hover(*lines: str) -> str:
    """Return the non-empty `lines` as Plotly hover text, each truncated and escaped."""
    # `truncate` replaces line breaks, so they can separate the lines while all are escaped at once.
    text = "\n".join([truncate(line, _MAX_HOVER_LINE_LENGTH) for line in lines if line])
    return escape_plotly_text(text).replace("\n", "<br>")


def build_outline(
    column: float,
    row: float,
    colour: str,
    column_count: int = 1,
    row_count: int = 1,
    dash: str = "solid",
) -> Figure:
    """Return a Plotly rectangle around a block of tiles whose first is at `column` and `row`."""
    return {
        "type": "rect",
        "x0": column - 0.5,
        "x1": column + column_count - 0.5,
        "y0": row - 0.5,
        "y1": row + row_count - 0.5,
        "line": {"color": colour, "width": 2, "dash": dash},
    }


def build_heatmap(
    colours: Matrix | IndexedColours,
    theme: Theme,
    *,
    rows: Mapping[int, str],
    columns: Mapping[int, str],
    bold_row: int | None = None,
    text: Matrix | None = None,
    hovers: Matrix | None = None,
    shapes: Sequence[Figure] = (),
    click: Mapping[str, Any] | None = None,
    highlight: HighlightMap | None = None,
    min_row_count: int = 0,
    min_column_count: int = 0,
    gap: float = 1.5,
) -> Figure:
    """Return a heatmap figure.

    Args:
        colours: The colour of each tile, or None for no tile.
        theme: Supplies the background and text colours.
        rows: The row labels, by row index.
        columns: The column labels, by column index.
        bold_row: The index of the row whose label is bold.
        text: The text on each tile.
        hovers: The hover text of each tile, from `format_hover`.
        shapes: Outlines from `build_outline`.
        click: What a click does. `tiles` has a value for each tile, and `rows` for each row.
            A value is a `ClickSpec`, or a string for the field whose key is `field`.
            `shared` is a `ClickSpec` that each such string adds its field to.
            Alternatively, `position_keys` has the keys of two fields that receive the row index and
            the column index, and `fields` has constant values to set with them.
        highlight: The keys for linked hover.
        min_row_count: The minimum extent of the y axis, which limits the tile height.
        min_column_count: The minimum extent of the x axis, which limits the tile width.
        gap: The distance between tiles, in pixels.
    """
    if not isinstance(colours, IndexedColours):
        colours = _index_colours(colours)
    row_count = max(len(colours.indices), min_row_count)
    column_count = max(len(colours.indices[0]), min_column_count)
    is_dense = min(len(rows), len(columns)) >= _DENSE_AXIS_LENGTH
    row_labels = shorten_labels(rows, MAX_ROW_LABEL_LENGTH)
    column_labels = shorten_labels(columns, 9 if is_dense else 14)

    tile_texts = {label: label for label in chain.from_iterable(text or ())}
    tile_labels = shorten_labels(tile_texts, _MAX_TILE_LABEL_LENGTH)
    # A standalone figure has room for the original labels.
    full_labels = {
        short: full
        for short, full in zip(
            chain(row_labels.values(), column_labels.values(), tile_labels.values()),
            chain(rows.values(), columns.values(), tile_texts),
            strict=True,
        )
        if short != full
    }

    left_margin = _estimate_label_width(row_labels)
    is_rotated = _has_overlapping_labels(
        column_labels, (_FIGURE_WIDTH - left_margin) / column_count
    )
    top_margin = _LABEL_HEIGHT if columns else _MIN_MARGIN
    if is_rotated:
        top_margin = _estimate_label_width(column_labels)
    layout = _build_layout(theme, left=left_margin, top=top_margin, bottom=_MIN_MARGIN) | {
        "xaxis": _build_axis([-0.5, column_count - 0.5], column_labels)
        | {"side": "top", "tickangle": -90 if is_rotated else 0},
        "yaxis": _build_axis([row_count - 0.5, -0.5], row_labels, bold_row),
        "shapes": list(shapes),
        "meta": {"live": True, "click": click, "highlight": highlight, "full_labels": full_labels},
    }
    trace = _build_heatmap_trace(colours, theme, hovers, gap)
    if text:
        escaped = {full: escape_plotly_text(short) for full, short in tile_labels.items()}
        trace |= {
            "text": [list(map(escaped.__getitem__, row)) for row in text],
            "texttemplate": "%{text}",
        }
    return {"data": [trace], "layout": layout}


def build_line_trace(
    x: Sequence[float],
    y: Sequence[float],
    colour: str,
    hovers: Sequence[str] | None = None,
    dash: str = "solid",
) -> Figure:
    """Return a line through the points `x` and `y`. `hovers` has the hover text of each."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 1.5 if dash == "dot" else 2.5, "dash": dash},
        "hoverinfo": "text" if hovers else "skip",
        "hovertext": hovers,
    }


def build_line_figure(
    traces: Sequence[Figure], theme: Theme, *, x: Mapping[float, str], y: Mapping[float, str]
) -> Figure:
    """Return a figure of `traces`, with a horizontal gridline at each tick of `y`.

    `x` and `y` map tick values to labels. The outermost ticks set the range of each axis.
    """
    layout = _build_layout(
        theme,
        left=_estimate_label_width(y),
        top=6,
        bottom=_LABEL_HEIGHT,
        right=_estimate_label_width(x) // 2 + 4,
    )
    y_padding = (max(y) - min(y)) * 0.03
    layout["xaxis"] = _build_axis([min(x), max(x)], x)
    layout["yaxis"] = _build_axis([min(y) - y_padding, max(y) + y_padding], y)
    gridlines = [build_line_trace([min(x), max(x)], [tick, tick], theme["line"]) for tick in y]
    for gridline in gridlines:
        gridline["line"]["width"] = 1
    return {"data": [*gridlines, *traces], "layout": layout | {"meta": {"live": True}}}


def _build_heatmap_trace(
    colours: IndexedColours, theme: Theme, hovers: Matrix | None, gap: float
) -> Figure:
    # Plotly maps numbers to colours, so `z` holds indices into a palette.
    palette, z = colours
    # A colour scale needs two stops even if the palette is empty.
    stops = [*palette, theme["background"], theme["background"]]
    return {
        "type": "heatmap",
        "z": z,
        "zmin": 0,
        "zmax": len(stops) - 1,
        "colorscale": [[index / (len(stops) - 1), colour] for index, colour in enumerate(stops)],
        "showscale": False,
        "xgap": gap,
        "ygap": gap,
        "hoverongaps": False,
        "hoverinfo": "text" if hovers else "none",
        "hovertext": hovers,
    }


def _index_colours(colours: Matrix) -> IndexedColours:
    palette = list(filter(None, dict.fromkeys(chain.from_iterable(colours))))
    get_index = {colour: index for index, colour in enumerate(palette)}.get
    return IndexedColours(palette, [list(map(get_index, row)) for row in colours])


def _estimate_label_width(labels: Mapping[Any, str]) -> int:
    """Return the padded width of the longest of `labels`, in pixels."""
    return round(max(map(len, labels.values()), default=0) * _CHARACTER_WIDTH) + _LABEL_PADDING


def _has_overlapping_labels(column_labels: Mapping[int, str], column_width: float) -> bool:
    min_spacing = min((right - left for left, right in pairwise(column_labels)), default=1)
    required_width = _estimate_label_width(column_labels) - _LABEL_PADDING + _MIN_MARGIN
    return required_width > column_width * min_spacing


def _build_axis(
    limits: list[float], labels: Mapping[Any, str], bold_tick: int | None = None
) -> Figure:
    return {
        "range": limits,
        "tickvals": list(labels),
        "ticktext": [
            escape_plotly_text(label, tick == bold_tick) for tick, label in labels.items()
        ],
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
    }


def _build_layout(theme: Theme, left: int, top: int, bottom: int, right: int = 3) -> Figure:
    return {
        "margin": {"l": left, "r": right, "t": top, "b": bottom},
        "font": {"size": _FONT_SIZE, "color": theme["foreground"]},
        "paper_bgcolor": theme["background"],
        "plot_bgcolor": theme["background"],
        "showlegend": False,
        "hoverlabel": {
            "align": "left",
            "bgcolor": theme["panel"],
            "bordercolor": theme["muted"],
            "font": {"color": theme["foreground"], "size": 12},
        },
    }
