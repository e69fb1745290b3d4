"""Converts a chart into a self-contained figure, for notebooks and image exports."""

from collections.abc import Iterable, Sequence
from itertools import chain

from explorer.charts.base import Chart, LegendEntry
from explorer.charts.figure_axes import Zoom, build_heatmap_axes, build_scatter_axes
from explorer.charts.figure_spec import (
    FONT_SIZE,
    Axis,
    DetailedChart,
    FigureSpec,
    Label,
    Series,
    Style,
    iter_tiles,
)
from explorer.charts.figure_text import clean_text, decode_plotly_text, restore_label, wrap_text
from explorer.ui.context import RenderContext
from explorer.ui.html import format_count
from explorer.ui.page import Figure
from explorer.ui.theme import LIGHT
from reverie.data import Run

CURSOR_TRACE = "cursor"
"""The `meta` of a trace that marks the state of the app. Every shape is a cursor too."""

_CURSOR_COLOURS = (LIGHT["foreground"], LIGHT["written"])
_CURSOR_LABELS = {
    LIGHT["foreground"]: "asked",
    LIGHT["written"]: "just learned",
    LIGHT["muted"]: "the same tokens in another order",
}
_ZOOM_REMARK = "This is a zoomed part of the chart"
# In pixels.
_MAX_LABEL_WIDTH = 90
_MAX_ROW_TEXT_WIDTH = 400
_MAX_LEGEND_TEXT_WIDTH = 190


def describe_run(context: RenderContext) -> str:
    """Return sentences on the facts, the held-out split and the binding rules at `context.step`."""
    run, timeline = context.trained_run.run, context.trained_run.timeline
    facts = f"{'Text' if run.fact_set.is_prose else 'Fact set'}: {run.fact_set.name}"
    if context.step < timeline.step_count:
        facts += f", after {context.step:,} of {format_count(timeline.step_count, 'token')}"
    rules = _describe_binding_rules(context)
    return ". ".join(filter(None, [facts, f"Held out: {_describe_held_out(run)}", rules]))


def _describe_held_out(run: Run) -> str:
    syllabus, split = run.syllabus, run.split
    if syllabus.held_out_text:
        return f"the last {format_count(len(syllabus.held_out_text), 'token')}"
    if not syllabus.held_out:
        return "nothing"
    label = split.list_choices(run.fact_set)[split.kind].lower()
    seed = f", seed {split.seed}" if split.uses_seed(run.fact_set) else ""
    return f"{format_count(len(syllabus.held_out), 'fact')} ({label}{seed})"


def _describe_binding_rules(context: RenderContext) -> str:
    """Return the state of symmetry and any opaque rules, or "" if no template has either."""
    templates = context.model.templates
    flags = {
        each.symmetric for each in templates if len(each.wildcards) > 1 and not each.has_opaque_keys
    }
    rule_names = sorted({each.binding_rule for each in templates if each.has_opaque_keys})
    parts = [f"binding rule “{name}”" for name in rule_names]
    if flags:
        state = "on for some templates" if len(flags) > 1 else "on" if True in flags else "off"
        parts.insert(0, f"symmetric binding {state}")
    return f"Model: {', '.join(parts)}" if parts else ""


def build_figure_spec(
    chart: Chart, source: str = "", *, cursors: bool = False, zoom: Zoom | None = None
) -> FigureSpec:
    """Return `chart` with its title, caption, axis titles and legend.

    Args:
        chart: A chart in the light theme, whose `figure` is not None.
        source: Describes the data, unless `chart` has a `source` of its own.
        cursors: Whether to keep the marks of the typed question and of the latest write.
        zoom: The part of the chart to show. The default is all of it.
    """
    assert chart.figure is not None
    layout, caption, scale = chart.figure["layout"], chart.caption, None
    if isinstance(chart, DetailedChart):
        scale = chart.build_scale() if chart.build_scale else None
        caption = chart.figure_caption or caption
        source = source if chart.source is None else chart.source
    traces = [
        trace
        for trace in chart.figure["data"]
        if not (_is_gridline(trace) or trace.get("meta") == CURSOR_TRACE)
    ]
    heatmap = traces.pop(0) if traces[0]["type"] == "heatmap" else None
    if heatmap:
        if scale and scale.colour_overrides:
            stops = [
                [position, scale.colour_overrides.get(colour, colour)]
                for position, colour in heatmap["colorscale"]
            ]
            heatmap = {**heatmap, "colorscale": stops}
        max_width = max(_MAX_ROW_TEXT_WIDTH / len(heatmap["z"][0]), _MAX_LABEL_WIDTH)
        texts = _restore_labels(chain.from_iterable(heatmap.get("text", ())), layout, max_width)
        axes = build_heatmap_axes(chart.figure, chart.axis_titles, list(texts.values()), zoom)
        labels = _list_tile_labels(heatmap, texts, *axes)
    else:
        text_traces = [trace for trace in traces if trace["mode"] == "text"]
        markups = chain.from_iterable(trace["text"] for trace in text_traces)
        texts = _restore_labels(markups, layout, _MAX_LABEL_WIDTH)
        axes = build_scatter_axes(chart.figure, chart.axis_titles, list(texts.values()), zoom)
        labels = _list_point_labels(text_traces, texts, cursors, *axes)

    cursor_series = _list_cursors(chart.figure, *axes) if cursors else []
    series = [_convert_trace(trace) for trace in traces if trace["mode"] != "text"]
    entries = [entry for entry in chart.legend if entry.colour not in _CURSOR_COLOURS]
    if scale:
        entries = [*scale.swatches, *(entry for entry in entries if entry.outline)]
    legend, remarks = _convert_legend(entries, series)
    legend = [*_list_named_traces(traces), *legend, *_label_cursors(chart, cursor_series)]
    sentences = [caption, *remarks, chart.note, _ZOOM_REMARK if zoom else ""]
    paragraphs = [" ".join(map(_format_sentence, filter(None, sentences)))]
    if source:
        paragraphs.append(_format_sentence(source))
    return FigureSpec(
        clean_text(chart.title),
        "\n".join(paragraphs),
        *axes,
        heatmap=heatmap,
        series=[*series, *cursor_series],
        labels=labels,
        legend=[
            (wrap_text(clean_text(label), _MAX_LEGEND_TEXT_WIDTH, FONT_SIZE), style)
            for label, style in legend
        ],
        scale=scale if scale and scale.ramps else None,
    )


def _format_sentence(text: str) -> str:
    text = clean_text(text)
    return text if text.endswith((".", "?")) else f"{text}."


def _restore_labels(markups: Iterable[str], layout: Figure, max_width: float) -> dict[str, str]:
    """Return the full text for each of `markups`, wrapped to `max_width` pixels."""
    return {
        markup: wrap_text(restore_label(markup, layout), max_width, FONT_SIZE)
        for markup in set(markups)
    }


def _is_gridline(trace: Figure) -> bool:
    """Return whether `trace` is one that `build_line_figure` adds. The axes replace those."""
    line = trace.get("line", {})
    return (line.get("color"), line.get("width")) == (LIGHT["line"], 1)


def _read_style(trace: Figure) -> Style:
    line, marker = trace.get("line", {}), trace.get("marker", {})
    return Style(
        line.get("color") or marker["color"],
        line.get("dash", "solid") if "lines" in trace["mode"] else "",
        marker.get("symbol", "circle") if "markers" in trace["mode"] else "",
        min(line.get("width", 2), 2),
        marker.get("size", 0),
    )


def _convert_trace(trace: Figure) -> Series:
    errors = trace.get("error_y", {}).get("array")
    return Series(trace["x"], trace["y"], _read_style(trace), errors, trace.get("hovertext"))


def _list_cursors(figure: Figure, x_axis: Axis, y_axis: Axis) -> list[Series]:
    """Return the cursors of `figure` that are at least partly within the axes."""
    cursors = [
        _convert_trace(trace) for trace in figure["data"] if trace.get("meta") == CURSOR_TRACE
    ]
    for shape in figure["layout"].get("shapes", ()):
        x0, x1, y0, y1, line = (shape[key] for key in ("x0", "x1", "y0", "y1", "line"))
        style = Style(line["color"], line.get("dash", "solid"))
        cursors.append(Series([x0, x1, x1, x0, x0], [y0, y0, y1, y1, y0], style))
    return [
        cursor for cursor in cursors if _overlaps(cursor.x, x_axis) and _overlaps(cursor.y, y_axis)
    ]


def _overlaps(coordinates: Sequence[float | None], axis: Axis) -> bool:
    values = [value for value in coordinates if value is not None]
    return bool(values) and min(values) < max(axis.limits) and max(values) > min(axis.limits)


def _label_cursors(chart: Chart, cursors: Sequence[Series]) -> list[tuple[str, Style]]:
    """Return a legend item for each style of `cursors`."""
    assert chart.figure is not None
    labels = dict(_CURSOR_LABELS)
    if any(cursor.style.symbol for cursor in cursors):
        labels[LIGHT["written"]] = "in the question or its answer"
    # An overview outlines the page that a click elsewhere would replace, and not a question.
    if "position_keys" in (chart.figure["layout"].get("meta", {}).get("click") or ()):
        labels[LIGHT["foreground"]] = "the page open in the app"
    styles = dict.fromkeys(cursor.style for cursor in cursors)
    return [(labels[style.colour], style) for style in styles if style.colour in labels]


def _list_named_traces(traces: Sequence[Figure]) -> list[tuple[str, Style]]:
    """Return the legend items of a chart that has a Plotly legend."""
    return [
        (decode_plotly_text(trace["name"]), _read_style(trace))
        for trace in traces
        if "name" in trace and trace.get("showlegend", True)
    ]


def _convert_legend(
    entries: Sequence[LegendEntry], series: Sequence[Series]
) -> tuple[list[tuple[str, Style]], list[str]]:
    """Return the legend items for `entries`, and the labels of the outlines that mark nothing."""
    style_by_colour = {item.style.colour: item.style for item in series}
    items, remarks = [], []
    for entry in entries:
        if entry.colour in style_by_colour:
            items.append((entry.label, style_by_colour[entry.colour]))
        elif entry.outline:
            remarks.append(entry.label)
        else:
            items.append((entry.label, Style(entry.colour, symbol="square", marker_size=13)))
    return items, remarks


def _list_tile_labels(
    heatmap: Figure, text_by_markup: dict[str, str], x_axis: Axis, y_axis: Axis
) -> list[Label]:
    return [
        Label(column, row, text, _select_text_colour(colour))
        for column, row, colour in iter_tiles(heatmap, x_axis, y_axis)
        if text_by_markup and colour and (text := text_by_markup[heatmap["text"][row][column]])
    ]


def _select_text_colour(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    luminance = 0.3 * red + 0.59 * green + 0.11 * blue
    return LIGHT["foreground" if luminance > 140 else "background"]


def _list_point_labels(
    traces: Sequence[Figure],
    text_by_markup: dict[str, str],
    cursors: bool,
    x_axis: Axis,
    y_axis: Axis,
) -> list[Label]:
    return [
        Label(
            x,
            y,
            text_by_markup[markup],
            LIGHT["foreground"],
            min(trace["textfont"]["size"], FONT_SIZE),
            cursors and markup.startswith("<b>"),
        )
        for trace in traces
        for x, y, markup in zip(trace["x"], trace["y"], trace["text"], strict=True)
        if x_axis.contains(x) and y_axis.contains(y)
    ]
