"""Draws a `FigureSpec` as a Plotly figure, for notebooks and for SVG and PNG files."""

import math
from collections.abc import Sequence

from explorer.charts.base import escape_plotly_text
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
    Label,
    Rectangle,
    Series,
    Style,
)
from explorer.charts.figure_text import estimate_height, estimate_width, wrap_text
from explorer.ui.page import Figure
from explorer.ui.theme import LIGHT

PNG_SCALE = 3
"""Image pixels for each CSS pixel, which gives 288 dots per inch."""

_FONT_FAMILY = "Arial, Helvetica, sans-serif"
# In pixels.
_MIN_WIDTH = 480
_PADDING = 14
_TICK_LENGTH = 4
_TITLE_STANDOFF = 10
_LEGEND_SYMBOL_WIDTH = 46
_LEGEND_ITEM_PADDING = 4


def build_plotly_figure(spec: FigureSpec, *, vector_tiles: bool = False) -> Figure:
    """Return `spec` as a Plotly figure.

    Plotly draws a heatmap trace as a bitmap. With `vector_tiles`, the tiles are paths instead,
    which have no hover text.
    """
    traces = [*map(_build_series_trace, spec.series), *_build_label_traces(spec.labels)]
    traces += [
        _build_series_trace(Series([None], [None], style))
        | {"name": _escape(label), "showlegend": True}
        for label, style in spec.legend
    ]
    if spec.scale:
        traces += _build_colour_bar_traces(spec.scale, spec.x_axis.length)
    layout = _build_layout(spec)
    if spec.heatmap and vector_tiles:
        has_gaps = bool(spec.heatmap["xgap"])
        layout["shapes"] = [
            _build_tile_shape(colour, rectangles, has_gaps)
            for colour, rectangles in spec.group_tiles().items()
        ]
    elif spec.heatmap:
        traces.insert(0, spec.heatmap | {"texttemplate": "", "showlegend": False})
    return {"data": traces, "layout": layout}


def _escape(text: str, bold: bool = False) -> str:
    # A notebook that has loaded MathJax would typeset the text between two dollar signs.
    return escape_plotly_text(text, bold).replace("$", "&#36;").replace("\n", "<br>")


def _build_layout(spec: FigureSpec) -> Figure:
    """Return a layout whose margins fit the text around a plot area of the axes' lengths."""
    x_axis, y_axis = spec.x_axis, spec.y_axis
    legend_offset = COLOUR_BAR_LENGTH + KEY_PADDING if spec.scale else 0
    key_width, legend_height = _estimate_key_width(spec), _estimate_legend_height(spec)
    left = _estimate_axis_depth(y_axis, is_text_perpendicular=True)
    bottom = max(
        _estimate_axis_depth(x_axis, is_text_perpendicular=x_axis.is_rotated),
        legend_offset + legend_height + _PADDING - y_axis.length,
    )
    width = max(left + x_axis.length + 2 * KEY_PADDING + key_width, _MIN_WIDTH)
    title = wrap_text(spec.title, width - 4 * _PADDING, TITLE_FONT_SIZE)
    caption = wrap_text(spec.caption, width - 2 * _PADDING, FONT_SIZE)
    width = math.ceil(max(width, estimate_width(caption, FONT_SIZE) + 2 * _PADDING))
    top = math.ceil(
        estimate_height(title, TITLE_FONT_SIZE)
        + estimate_height(caption, FONT_SIZE)
        + 2.5 * _PADDING
    )
    return {
        "template": {},
        "width": width,
        "height": top + y_axis.length + bottom,
        "margin": {
            "l": left,
            "r": width - left - x_axis.length,
            "t": top,
            "b": bottom,
            "autoexpand": False,
        },
        "font": {"family": _FONT_FAMILY, "size": FONT_SIZE, "color": LIGHT["foreground"]},
        "paper_bgcolor": LIGHT["background"],
        "plot_bgcolor": LIGHT["background"],
        "title": {
            "text": _escape(title, bold=True),
            "font": {"size": TITLE_FONT_SIZE},
            "subtitle": {
                "text": _escape(caption),
                "font": {"size": FONT_SIZE, "color": LIGHT["muted"]},
            },
            "x": _PADDING / width,
            "xanchor": "left",
            "y": 1 - (_PADDING + TITLE_FONT_SIZE) / (top + y_axis.length + bottom),
            "yanchor": "bottom",
        },
        "xaxis": _build_axis(x_axis, is_framed=not spec.heatmap),
        "yaxis": _build_axis(y_axis, is_framed=not spec.heatmap),
        "showlegend": bool(spec.legend),
        "legend": {
            "x": 1 + KEY_PADDING / 2 / x_axis.length,
            "xanchor": "left",
            "y": 1 - legend_offset / y_axis.length,
            "yanchor": "top",
            # Plotly would otherwise scroll a legend that is taller than the plot area.
            "maxheight": 2 * legend_height,
            "itemclick": False,
            "itemdoubleclick": False,
        },
    }


def _estimate_axis_depth(axis: Axis, is_text_perpendicular: bool) -> int:
    """Return the size of the margin that holds the ticks and the title of `axis`."""
    estimate = estimate_width if is_text_perpendicular else estimate_height
    tick_depth = max((estimate(label, FONT_SIZE) for label in axis.ticks.values()), default=0)
    title_depth = estimate_height(axis.title, AXIS_TITLE_FONT_SIZE) + _TITLE_STANDOFF
    return math.ceil(_TICK_LENGTH + tick_depth + title_depth + _PADDING)


def _estimate_key_width(spec: FigureSpec) -> int:
    """Return the width of the column that holds the colour bar and the legend."""
    widths = [_LEGEND_SYMBOL_WIDTH + estimate_width(label, FONT_SIZE) for label, _ in spec.legend]
    if scale := spec.scale:
        tick_width = max(estimate_width(label, FONT_SIZE) for label in scale.ticks.values())
        title_width = estimate_height(scale.title, FONT_SIZE) + _TITLE_STANDOFF
        widths.append(len(scale.ramps) * COLOUR_BAR_THICKNESS + tick_width + title_width)
    return math.ceil(max(widths, default=0))


def _estimate_legend_height(spec: FigureSpec) -> int:
    heights = (estimate_height(label, FONT_SIZE) + _LEGEND_ITEM_PADDING for label, _ in spec.legend)
    return math.ceil(sum(heights)) + _PADDING


def _build_axis(axis: Axis, is_framed: bool) -> Figure:
    return {
        "type": "linear",
        "title": {
            "text": _escape(axis.title),
            "font": {"size": AXIS_TITLE_FONT_SIZE},
            "standoff": _TITLE_STANDOFF,
        },
        "range": list(axis.limits),
        "tickmode": "array",
        "tickvals": list(axis.ticks),
        "ticktext": list(map(_escape, axis.ticks.values())),
        "tickangle": -90 if axis.is_rotated else 0,
        "ticks": "outside",
        "ticklen": _TICK_LENGTH,
        "tickcolor": LIGHT["muted"],
        "ticklabeloverflow": "allow",
        "showline": is_framed,
        "linecolor": LIGHT["muted"],
        "showgrid": axis.has_grid,
        "gridcolor": LIGHT["line"],
        "zeroline": False,
    }


def _build_series_trace(series: Series) -> Figure:
    style = series.style
    modes = [mode for mode, value in (("lines", style.dash), ("markers", style.symbol)) if value]
    trace = {
        "type": "scatter",
        "mode": "+".join(modes),
        "x": list(series.x),
        "y": list(series.y),
        "line": {"color": style.colour, "width": style.line_width, "dash": style.dash or "solid"},
        "marker": _build_marker(style),
        "hoverinfo": "text" if series.hovers else "skip",
        "hovertext": series.hovers,
        "showlegend": False,
    }
    if series.errors:
        error_bars = {"array": series.errors, "thickness": 1, "width": 3, "color": style.colour}
        return trace | {"error_y": error_bars}
    return trace


def _build_marker(style: Style) -> Figure:
    # A pale swatch needs an edge to be visible on the background.
    is_swatch = style.symbol == "square"
    return {
        "symbol": style.symbol or "circle",
        "size": style.marker_size,
        "color": style.colour,
        "line": {"width": 0.5, "color": LIGHT["muted"]}
        if is_swatch
        else {"width": 1.5, "color": style.colour},
    }


def _build_label_traces(labels: Sequence[Label]) -> list[Figure]:
    if not labels:
        return []
    trace = {
        "type": "scatter",
        "mode": "text",
        "x": [label.x for label in labels],
        "y": [label.y for label in labels],
        "text": [_escape(label.text, label.is_bold) for label in labels],
        "textfont": {
            "color": [label.colour for label in labels],
            "size": [label.size for label in labels],
        },
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [trace]


def _build_colour_bar_traces(scale: ColourScale, plot_width: int) -> list[Figure]:
    """Return a trace without points for each ramp. The last has the ticks and the title."""
    traces = []
    for index, ramp in enumerate(scale.ramps):
        is_last = index == len(scale.ramps) - 1
        colour_bar = {
            "x": 1 + (KEY_PADDING + index * COLOUR_BAR_THICKNESS) / plot_width,
            "y": 1,
            "xanchor": "left",
            "yanchor": "top",
            "xpad": 0,
            "ypad": 0,
            "lenmode": "pixels",
            "len": COLOUR_BAR_LENGTH,
            "thickness": COLOUR_BAR_THICKNESS,
            "outlinewidth": 0.5,
            "outlinecolor": LIGHT["muted"],
            "tickvals": list(scale.ticks),
            # Plotly leaves no space between the widest label and the title.
            "ticktext": [_escape(label) + "\u00a0" * 2 for label in scale.ticks.values()],
            "ticks": "outside" if is_last else "",
            "ticklen": _TICK_LENGTH,
            "ticklabeloverflow": "allow",
            "showticklabels": is_last,
        }
        if is_last:
            font = {"size": FONT_SIZE}
            colour_bar["title"] = {"text": _escape(scale.title), "side": "right", "font": font}
        stops = [
            [(band + edge) / len(ramp), colour]
            for band, colour in enumerate(ramp)
            for edge in (0, 1)
        ]
        marker = {"color": [0], "cmin": 0, "cmax": 1, "colorscale": stops, "showscale": True}
        traces.append(
            _build_series_trace(Series([None], [None], Style(ramp[0], symbol="circle")))
            | {"marker": marker | {"colorbar": colour_bar}}
        )
    return traces


def _build_tile_shape(colour: str, rectangles: Sequence[Rectangle], has_gaps: bool) -> Figure:
    path = "".join(f"M{x0:g},{y0:g}H{x1:g}V{y1:g}H{x0:g}Z" for x0, y0, x1, y1 in rectangles)
    return {
        "type": "path",
        "path": path,
        "fillcolor": colour,
        "fillrule": "nonzero",
        # Antialiasing would leave a pale seam between tiles that touch.
        "line": {"color": colour, "width": 0 if has_gaps else 0.4},
        "layer": "below",
    }
