"""Chooses the limits, ticks and lengths of a standalone figure's axes."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from explorer.charts.figure_spec import AXIS_TITLE_FONT_SIZE, FONT_SIZE, Axis, Limits
from explorer.charts.figure_text import (
    clean_text,
    estimate_height,
    estimate_width,
    restore_label,
    wrap_text,
)
from explorer.ui.page import Figure

type Zoom = tuple[Limits, Limits]
"""The limits of the x axis and of the y axis."""

CLOCK_LABEL_OFFSET = 0.16
"""The distance from a marker on a clock of radius 1 to the centre of its label."""
LINE_LABEL_OFFSET = 0.28
"""The same on a number line, whose markers and rows are 1 apart."""

_MAX_TICK_INTERVALS = 7
# In pixels.
_PLOT_WIDTH = 440
_PLOT_HEIGHT = 300
_MIN_AXIS_LENGTH = 130
_MIN_SCATTER_LENGTH = 70
_MAX_SCATTER_LENGTH = 2400
_MAX_TILE_SIZE = 44
_MIN_TICK_SPACING = 17
_TEXT_PADDING = 6


def build_heatmap_axes(
    figure: Figure, titles: tuple[str, str], tile_texts: Sequence[str], zoom: Zoom | None
) -> tuple[Axis, Axis]:
    """Return axes that span whole tiles, each large enough for any of `tile_texts`."""
    layout, z = figure["layout"], figure["data"][0]["z"]
    column_count = 1 + max(
        (column for row in z for column, index in enumerate(row) if index is not None), default=0
    )
    x_limits = _snap_to_tiles(zoom[0] if zoom else (0, column_count), column_count)
    y_limits = _snap_to_tiles(zoom[1] if zoom else (0, len(z)), len(z))
    x_ticks, y_ticks = _read_ticks(layout, "xaxis"), _read_ticks(layout, "yaxis")
    x_span, y_span = (round(end - start) for start, end in (x_limits, y_limits))
    size = min(_PLOT_WIDTH / x_span, _PLOT_WIDTH / y_span, _MAX_TILE_SIZE)

    def compute_length(span: int, ticks: Mapping[float, str], text_sizes: list[float]) -> int:
        tile_size = max(
            size,
            _MIN_AXIS_LENGTH / span,
            _MIN_TICK_SPACING / _get_min_interval(ticks),
            max(text_sizes, default=0) + _TEXT_PADDING if text_sizes else 0,
        )
        return math.ceil(tile_size) * span

    width = compute_length(x_span, x_ticks, [estimate_width(t, FONT_SIZE) for t in tile_texts])
    height = compute_length(y_span, y_ticks, [estimate_height(t, FONT_SIZE) for t in tile_texts])
    return (
        _rotate_if_crowded(_build_axis(titles[0], x_limits, x_ticks, width)),
        _build_axis(titles[1], (y_limits[1], y_limits[0]), y_ticks, height),
    )


def build_scatter_axes(
    figure: Figure, titles: tuple[str, str], point_texts: Sequence[str], zoom: Zoom | None
) -> tuple[Axis, Axis]:
    """Return the axes of a `figure` of lines and markers, with room for any of `point_texts`."""
    layout = figure["layout"]
    x_limits, y_limits = zoom or (layout["xaxis"]["range"], layout["yaxis"]["range"])
    width, height = _PLOT_WIDTH, _PLOT_HEIGHT
    is_isometric = "scaleanchor" in layout["yaxis"]
    if point_texts:
        if not (zoom or is_isometric):
            # The app reserves space for more rows of a number line.
            lowest = min(y for trace in figure["data"] for y in trace["y"] if y is not None)
            y_limits = (lowest - 0.5, y_limits[1])
        width, height = _fit_point_labels((x_limits, y_limits), point_texts, is_isometric)

    def select_ticks(name: str, limits: Limits) -> dict[float, str]:
        axis = layout[name]
        # A canvas figure is numeric, and labels little more than the ends of its axes.
        if "tickvals" in axis and not layout.get("meta", {}).get("live"):
            return _read_ticks(layout, name)
        formats = [axis.get("tickformat", ""), *axis.get("ticktext", ())]
        return _compute_round_ticks(limits, any(text.endswith("%") for text in formats))

    x_axis = _build_axis(titles[0], x_limits, select_ticks("xaxis", x_limits), width)
    y_axis = _build_axis(titles[1], y_limits, select_ticks("yaxis", y_limits), height)
    return _rotate_if_crowded(x_axis), y_axis._replace(has_grid=not point_texts)


def _fit_point_labels(limits: Zoom, texts: Sequence[str], is_isometric: bool) -> tuple[int, int]:
    """Return a width and a height at which `texts` clear their markers and one another."""
    spans = [abs(end - start) for start, end in limits]
    text_width = max(estimate_width(text, FONT_SIZE) for text in texts) + 2 * _TEXT_PADDING
    text_height = max(estimate_height(text, FONT_SIZE) for text in texts) + 2 * _TEXT_PADDING
    if is_isometric:
        scale = max(_PLOT_WIDTH / max(spans), max(text_width, text_height) / 2 / CLOCK_LABEL_OFFSET)
        scales = [scale, scale]
    else:
        scales = [max(_PLOT_WIDTH / spans[0], text_width), text_height / 2 / LINE_LABEL_OFFSET]
    width, height = (
        round(min(max(span * scale, _MIN_SCATTER_LENGTH), _MAX_SCATTER_LENGTH))
        for span, scale in zip(spans, scales, strict=True)
    )
    return width, height


def _build_axis(title: str, limits: Limits, ticks: Mapping[float, str], length: int) -> Axis:
    axis = Axis(wrap_text(clean_text(title), length, AXIS_TITLE_FONT_SIZE), limits, {}, length)
    return axis._replace(ticks={value: ticks[value] for value in filter(axis.contains, ticks)})


def _read_ticks(layout: Figure, axis_name: str) -> dict[float, str]:
    labels = (restore_label(markup, layout) for markup in layout[axis_name]["ticktext"])
    return dict(zip(layout[axis_name]["tickvals"], labels, strict=True))


def _snap_to_tiles(limits: Limits, tile_count: int) -> Limits:
    """Return the ascending limits of the tiles centred within `limits`, at least one tile."""
    first = min(max(math.ceil(min(limits)), 0), tile_count - 1)
    last = max(min(math.floor(max(limits)), tile_count - 1), first)
    return first - 0.5, last + 0.5


def _get_min_interval(ticks: Mapping[float, str]) -> float:
    return min((right - left for left, right in pairwise(sorted(ticks))), default=math.inf)


def _rotate_if_crowded(axis: Axis) -> Axis:
    spacing = min(_get_min_interval(axis.ticks) * axis.pixels_per_unit, axis.length)
    widths = (estimate_width(label, FONT_SIZE) for label in axis.ticks.values())
    return axis._replace(is_rotated=any(width + 2 > spacing for width in widths))


def _compute_round_ticks(limits: Limits, is_percentage: bool) -> dict[float, str]:
    """Return ticks within `limits`, at an interval of 1, 2 or 5 times a power of ten."""
    factor, suffix = (100, "%") if is_percentage else (1, "")
    start, end = sorted(limit * factor for limit in limits)
    min_interval = (end - start) / _MAX_TICK_INTERVALS
    if end - start >= 1:
        # Most axes count facts, which have no fractions.
        min_interval = max(min_interval, 1)
    power = 10.0 ** math.floor(math.log10(min_interval))
    interval = next(power * step for step in (1, 2, 5, 10, 20) if power * step >= min_interval)
    indices = range(math.ceil(start / interval), math.floor(end / interval) + 1)
    return {
        index * interval / factor: f"{index * interval:,.10g}{suffix}".replace("-", "−")
        for index in indices
    }
