"""Draws a `FigureSpec` as a PDF of vectors and real text.

Matplotlib is slow to import, so import this module only to make a PDF.
"""

import io
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as VectorPath

from explorer.charts.figure_spec import (
    AXIS_TITLE_FONT_SIZE,
    COLOUR_BAR_LENGTH,
    COLOUR_BAR_THICKNESS,
    FONT_SIZE,
    KEY_PADDING,
    TITLE_FONT_SIZE,
    Axis,
    ColourScale,
    FigureSpec,
    Rectangle,
    Style,
)
from explorer.charts.figure_text import estimate_height, format_code_point, wrap_text
from explorer.ui.theme import LIGHT

# The figure is drawn at 72 dots per inch, so each of its pixels is one point.
_POINTS_PER_INCH = 72
_MIN_CAPTION_WIDTH = 450
_TITLE_PADDING = 14
_LINE_STYLES = {"": "none", "solid": "-", "dash": "--", "dot": ":"}
_MARKERS = {
    "": "none",
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "star": "*",
    "x-thin": "x",
    "triangle-up": "^",
    "triangle-down": "v",
}
_SETTINGS: dict[Any, Any] = {
    # TrueType. Many journals reject the default, Type 3.
    "pdf.fonttype": 42,
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": LIGHT["foreground"],
    "axes.labelcolor": LIGHT["foreground"],
    "axes.labelsize": AXIS_TITLE_FONT_SIZE,
    "axes.labelpad": 8,
    "axes.edgecolor": LIGHT["muted"],
    "axes.axisbelow": True,
}
# Matplotlib's settings are global, and sessions render on several threads.
_SETTINGS_LOCK = threading.Lock()


def render_pdf(spec: FigureSpec) -> bytes:
    """Return `spec` as a one-page PDF, cropped to its content.

    A character that the bundled DejaVu Sans lacks is written as its code point.
    """
    spec = _replace_missing_characters(spec)
    size = (spec.x_axis.length / _POINTS_PER_INCH, spec.y_axis.length / _POINTS_PER_INCH)
    output = io.BytesIO()
    with _SETTINGS_LOCK, mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        figure = Figure(figsize=size, dpi=_POINTS_PER_INCH)
        FigureCanvasPdf(figure)
        axes = figure.add_axes((0, 0, 1, 1))
        _draw_data(axes, spec)
        _draw_axes(axes, spec)
        if spec.scale:
            _draw_colour_bars(figure, spec.scale)
        if spec.legend:
            _draw_legend(axes, spec)
        _draw_title(figure, spec)
        # Without a date, equal figures give equal files.
        metadata = {"Title": spec.title, "CreationDate": None}
        figure.savefig(output, format="pdf", bbox_inches="tight", metadata=metadata)
    return output.getvalue()


def _replace_missing_characters(spec: FigureSpec) -> FigureSpec:
    font = FT2Font(str(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    supported = {"\n", *map(chr, font.get_charmap())}
    missing: set[str] = set()

    def convert(text: str, separator: str = "") -> str:
        missing.update(set(text) - supported)
        parts = (c if c in supported else format_code_point(c) + separator for c in text)
        return "".join(parts).removesuffix(separator)

    def convert_axis(axis: Axis) -> Axis:
        ticks = {value: convert(label) for value, label in axis.ticks.items()}
        return axis._replace(title=convert(axis.title), ticks=ticks)

    x_axis = convert_axis(spec.x_axis)
    converted = replace(
        spec,
        title=convert(spec.title),
        caption=convert(spec.caption),
        x_axis=x_axis._replace(is_rotated=x_axis.is_rotated or x_axis.ticks != spec.x_axis.ticks),
        y_axis=convert_axis(spec.y_axis),
        # Code points are much wider than their characters, so a tile stacks them in small type.
        labels=[
            label
            if supported.issuperset(label.text)
            else label._replace(text=convert(label.text, "\n"), size=label.size / 2)
            for label in spec.labels
        ],
        legend=[(convert(label), style) for label, style in spec.legend],
    )
    if not missing:
        return spec
    remark = "Characters that this PDF’s font lacks appear as Unicode code points."
    return replace(converted, caption=f"{converted.caption}\n{remark}")


def _get_line_options(style: Style) -> dict[str, Any]:
    symbol = style.symbol.removesuffix("-open")
    is_swatch = style.symbol == "square"
    return {
        "color": style.colour,
        "linestyle": _LINE_STYLES[style.dash],
        "linewidth": style.line_width,
        "marker": _MARKERS[symbol],
        "markersize": style.marker_size,
        "markerfacecolor": style.colour if symbol == style.symbol else "none",
        "markeredgecolor": LIGHT["muted"] if is_swatch else style.colour,
        "markeredgewidth": 0.5 if is_swatch else 1.5,
    }


def _draw_rectangles(
    axes: Axes, rectangles: Sequence[Rectangle], colour: str, has_gaps: bool
) -> None:
    corners = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in rectangles]
    path = VectorPath.make_compound_path_from_polys(np.array(corners))
    # Antialiasing would leave a pale seam between rectangles that touch.
    axes.add_artist(PathPatch(path, color=colour, linewidth=0 if has_gaps else 0.4))


def _draw_data(axes: Axes, spec: FigureSpec) -> None:
    for colour, rectangles in spec.group_tiles().items():
        _draw_rectangles(axes, rectangles, colour, bool(spec.heatmap and spec.heatmap["xgap"]))
    for series in spec.series:
        x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
        options = _get_line_options(series.style)
        axes.errorbar(x, y, series.errors, elinewidth=1, capsize=3, **options)
    for label in spec.labels:
        weight = "bold" if label.is_bold else "normal"
        font: dict[str, Any] = {"color": label.colour, "size": label.size, "weight": weight}
        axes.text(label.x, label.y, label.text, ha="center", va="center_baseline", **font)


def _draw_axes(axes: Axes, spec: FigureSpec) -> None:
    for target, axis in ((axes.xaxis, spec.x_axis), (axes.yaxis, spec.y_axis)):
        rotation = 90 if axis.is_rotated else 0
        target.set_ticks(list(axis.ticks), list(axis.ticks.values()), rotation=rotation)
        target.set_label_text(axis.title)
        if axis.has_grid:
            target.grid(color=LIGHT["line"])
    axes.set(xlim=spec.x_axis.limits, ylim=spec.y_axis.limits)
    axes.tick_params(color=LIGHT["muted"], labelcolor=LIGHT["foreground"])
    for side, spine in axes.spines.items():
        spine.set_visible(not spec.heatmap and side in ("left", "bottom"))


def _draw_colour_bars(figure: Figure, scale: ColourScale) -> None:
    width, height = figure.bbox.size
    bar_width = len(scale.ramps) * COLOUR_BAR_THICKNESS / width
    bar_height = COLOUR_BAR_LENGTH / height
    axes = figure.add_axes((1 + KEY_PADDING / width, 1 - bar_height, bar_width, bar_height))
    for index, ramp in enumerate(scale.ramps):
        for band, colour in enumerate(ramp):
            rectangle = (index, band / len(ramp), index + 1, (band + 1) / len(ramp))
            _draw_rectangles(axes, [rectangle], colour, has_gaps=False)
    axes.set_xticks([])
    axes.set_yticks(list(scale.ticks), list(scale.ticks.values()))
    axes.set(xlim=(0, len(scale.ramps)), ylim=(0, 1))
    axes.yaxis.tick_right()
    axes.yaxis.set_label_position("right")
    axes.set_ylabel(scale.title, size=FONT_SIZE)


def _draw_legend(axes: Axes, spec: FigureSpec) -> None:
    offset = COLOUR_BAR_LENGTH + KEY_PADDING if spec.scale else 0
    axes.legend(
        [Line2D([], [], **_get_line_options(style)) for _, style in spec.legend],
        [label for label, _ in spec.legend],
        loc="upper left",
        bbox_to_anchor=(1 + KEY_PADDING / 2 / spec.x_axis.length, 1 - offset / spec.y_axis.length),
        borderaxespad=0,
        frameon=False,
    )


def _draw_title(figure: Figure, spec: FigureSpec) -> None:
    """Draw the title and the caption above everything else, aligned with its left edge."""
    left, _, right, top = figure.get_tightbbox().extents * _POINTS_PER_INCH
    width, height = figure.bbox.size
    max_width = max(right - left, _MIN_CAPTION_WIDTH)
    caption = wrap_text(spec.caption, max_width, FONT_SIZE)
    title = wrap_text(spec.title, max_width, TITLE_FONT_SIZE)
    boundary = (top + _TITLE_PADDING + estimate_height(caption, FONT_SIZE)) / height
    figure.text(left / width, boundary, caption, va="top", color=LIGHT["muted"])
    figure.text(
        left / width, boundary + 5 / height, title, va="bottom", size=TITLE_FONT_SIZE, weight="bold"
    )
