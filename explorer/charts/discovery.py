"""Charts of the evidence for discoveries: mirrored pairs, token positions and token vectors."""

import colorsys
import math
from collections.abc import Mapping, Sequence
from itertools import cycle, groupby
from typing import NamedTuple

import numpy as np

from explorer.charts.base import (
    MAX_EXPORTED_TILES,
    Chart,
    LegendEntry,
    Table,
    build_heatmap,
    build_line_figure,
    build_line_trace,
    escape_plotly_text,
    format_hover,
)
from explorer.charts.figure_axes import CLOCK_LABEL_OFFSET, LINE_LABEL_OFFSET
from explorer.charts.figure_spec import ColourScale, DetailedChart, sample_ramp
from explorer.charts.labels import shorten_labels
from explorer.charts.standalone import CURSOR_TRACE
from explorer.ui.context import RenderContext
from explorer.ui.html import format_bare_token, format_number
from explorer.ui.page import Figure
from explorer.ui.theme import Theme
from reverie import AUTO, Template
from reverie.core.tokens import format_tokens
from reverie.discovery.symmetry import MIN_SYMMETRY_BITS
from reverie.inspect.discoveries import (
    ANY_ROLE,
    MirroredPair,
    TokenPosition,
    TokenVectors,
    format_wildcard_pair,
    list_token_positions,
)
from reverie.storage.arrays import Array

_MAX_LINE_POINTS = 200
_MAX_HEATMAP_TOKENS = 16
_HUE_COUNT = 12
_MAX_DIMENSION_LABELS = 4
_MAX_POSITION_LABEL_LENGTH = 9
_TOKENS_PER_ROW = 12
_MAX_SINGLE_RING_LABELS = 40
_SIMILARITY_TITLE = "Similarity of tokens"
_NO_VECTORS_CAPTION = "The model has not found vectors that fit these facts."
_LINE_STYLES = (("slot", "solid"), ("pair", "dash"), ("context", "dot"))


class _Geometry(NamedTuple):
    """The coordinates of a number line or clock. Each array has a row for x and a row for y."""

    markers: Array
    labels: Array
    path_x: Sequence[float | None]
    path_y: Sequence[float | None]
    x_axis: Figure
    y_axis: Figure
    axis_titles: tuple[str, str]


def build_symmetry_chart(
    context: RenderContext, template: Template, pairs: Sequence[MirroredPair]
) -> Chart:
    """Return a line chart of the cumulative evidence in the mirrored `pairs` of `template`."""
    title, theme, model = "Evidence for symmetry", context.theme, context.model
    if not pairs:
        if AUTO in map(model.settings.get_symmetry, model.templates):
            hint = (
                "Evidence appears once a question is taught in both orders, like 1 + 2 and 2 + 1."
            )
        else:
            hint = "The model is not testing whether order matters. Turn on Discover everything."
        return Chart(title, hint, None)
    x_max = max(context.trained_run.timeline.fact_count, 1)
    y_min = math.floor(min(0, *(pair.cumulative_bits for pair in pairs)))
    y_max = math.ceil(max(2 * MIN_SYMMETRY_BITS, *(pair.cumulative_bits for pair in pairs)))
    traces = [build_line_trace([0, x_max], [MIN_SYMMETRY_BITS] * 2, theme["muted"], dash="dot")]
    legend = []
    groups = groupby(pairs, key=lambda pair: pair.wildcards)
    for (wildcards, group), (colour, dash) in zip(groups, cycle(_LINE_STYLES), strict=False):
        traces.append(_build_evidence_trace(context, list(group), theme[colour], dash))
        label = f"swapping wildcards {format_wildcard_pair(wildcards)}"
        legend.append(LegendEntry(theme[colour], label))
    legend.append(LegendEntry(theme["muted"], f"{MIN_SYMMETRY_BITS:g} bits are needed", True))
    figure = build_line_figure(
        traces, theme, x={0: "0", x_max: f"{x_max:,}"}, y={y_min: f"{y_min:,}", y_max: f"{y_max:,}"}
    )
    caption = "The line rises when a fact and its mirror agree."
    return Chart(
        title,
        caption,
        figure,
        lambda: _tabulate_pairs(pairs),
        legend,
        axis_titles=("Facts taught", "Evidence that order does not matter (bits)"),
    )


def build_position_chart(context: RenderContext, template: Template) -> Chart:
    """Return the number line or clock of the additive code for `template`, or an empty chart."""
    model, theme = context.model, context.theme
    records = list_token_positions(model, template)
    if not records:
        hint = "The model has not found a number line or a clock in these facts."
        return Chart("Positions", hint, None)
    answer_role, modulus = records[-1].role, records[-1].modulus
    answers = sorted(
        (record for record in records if record.role == answer_role),
        key=lambda record: record.position,
    )
    offsets = np.array([record.position for record in answers])
    geometry = _lay_out_clock(offsets, modulus) if modulus else _lay_out_number_line(offsets)
    full_labels = {record.token: format_bare_token(record.token) for record in answers}
    labels = shorten_labels(full_labels, _MAX_POSITION_LABEL_LENGTH)
    layout = {
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "font": {"color": theme["foreground"]},
        "paper_bgcolor": theme["background"],
        "plot_bgcolor": theme["background"],
        "showlegend": False,
        "xaxis": {"visible": False, **geometry.x_axis},
        "yaxis": {"visible": False, **geometry.y_axis},
        "meta": {"full_labels": {labels[token]: label for token, label in full_labels.items()}},
    }
    noun = "tokens" if answer_role == ANY_ROLE else "answers"
    highlighted = {*context.question, context.prediction.token}
    return Chart(
        f"A clock of {modulus:,}" if modulus else "A number line",
        f"The model placed these {noun} by itself.",
        {
            "data": _build_position_traces(answers, geometry, labels, highlighted, theme),
            "layout": layout,
        },
        lambda: Table(["token", "role", "position", "hours"], records),
        [LegendEntry(theme["written"], "in the question or its answer")],
        axis_titles=geometry.axis_titles,
    )


def build_phase_chart(context: RenderContext, vectors: TokenVectors | None) -> Chart:
    """Return a heatmap of the angles of `vectors`, or an empty chart if `vectors` is None."""
    if vectors is None:
        return Chart("Token vectors", _NO_VECTORS_CAPTION, None)
    visible = _truncate_vectors(vectors)
    angles = _compute_degrees(visible).tolist()
    labels = dict(enumerate(map(format_bare_token, visible.tokens)))
    figure = build_heatmap(
        [[_compute_angle_colour(angle) for angle in row] for row in angles],
        context.theme,
        rows=labels,
        columns=_label_dimensions(len(angles[0])),
        hovers=[
            [format_hover(labels[i], f"Dimension {j + 1}: {angle}°") for j, angle in enumerate(row)]
            for i, row in enumerate(angles)
        ],
    )
    return DetailedChart(
        "Token vectors",
        "Each row is a token, and each colour is an angle.",
        figure,
        lambda: _tabulate_angles(visible),
        [LegendEntry(_compute_angle_colour(angle), f"{angle}°") for angle in (0, 90, 180, 270)],
        _format_truncation_note(vectors),
        build_full_table=lambda: _tabulate_angles(vectors),
        axis_titles=("Dimension", "Token"),
        build_scale=_build_angle_scale,
        figure_caption=(
            "Each row is a token, and each colour is an angle. "
            "The angles are fitted to the facts even if the model answers without them."
        ),
    )


def build_similarity_chart(context: RenderContext, vectors: TokenVectors | None) -> Chart:
    """Return a heatmap of the cosines between `vectors`, or an empty chart if `vectors` is None."""
    if vectors is None:
        return Chart(_SIMILARITY_TITLE, _NO_VECTORS_CAPTION, None)
    visible, theme = _truncate_vectors(vectors), context.theme
    cosines = _compute_cosines(visible).tolist()
    labels = dict(enumerate(map(format_bare_token, visible.tokens)))
    figure = build_heatmap(
        [[_compute_cosine_colour(cosine, theme) for cosine in row] for row in cosines],
        theme,
        rows=labels,
        columns=labels,
        hovers=[
            [
                format_hover(f"{labels[i]} and {labels[j]}", f"Cosine {cosine}")
                for j, cosine in enumerate(row)
            ]
            for i, row in enumerate(cosines)
        ],
    )
    can_export_all = len(vectors.tokens) ** 2 <= MAX_EXPORTED_TILES
    return DetailedChart(
        _SIMILARITY_TITLE,
        "Tokens that behave alike score close to 1.",
        figure,
        lambda: _tabulate_cosines(visible),
        [LegendEntry(theme["less"], "−1"), LegendEntry(theme["more"], "1")],
        _format_truncation_note(vectors),
        build_full_table=(lambda: _tabulate_cosines(vectors)) if can_export_all else None,
        csv_scope="" if can_export_all else "only the tokens shown",
        axis_titles=("Token", "Token"),
        build_scale=lambda: _build_cosine_scale(theme),
    )


def _label_dimensions(dimension_count: int) -> dict[int, str]:
    """Return evenly spaced column labels by index. Dimensions count from 1."""
    stride = math.ceil(dimension_count / _MAX_DIMENSION_LABELS)
    return {index: str(index + 1) for index in range(stride - 1, dimension_count, stride)}


def _build_angle_scale() -> ColourScale:
    ramp = sample_ramp(lambda position: _compute_angle_colour(round(360 * position)))
    return ColourScale("Angle", [ramp], {angle / 360: f"{angle}°" for angle in range(0, 361, 90)})


def _build_cosine_scale(theme: Theme) -> ColourScale:
    ramp = sample_ramp(lambda position: _compute_cosine_colour(2 * position - 1, theme))
    ticks = {0: "−1", 0.25: "−0.5", 0.5: "0", 0.75: "0.5", 1: "1"}
    return ColourScale("Cosine similarity", [ramp], ticks)


def _build_evidence_trace(
    context: RenderContext, pairs: list[MirroredPair], colour: str, dash: str
) -> Figure:
    indices = np.unique(np.linspace(0, len(pairs) - 1, _MAX_LINE_POINTS).astype(int))
    x: list[float] = [0]
    y: list[float] = [0]
    hovers = [""]
    for index in indices.tolist():
        pair = pairs[index]
        x.append(context.trained_run.timeline.to_position(pair.step))
        y.append(pair.cumulative_bits)
        total = f"{format_number(pair.cumulative_bits)} bits so far"
        hovers.append(format_hover(format_tokens(pair.fact), format_tokens(pair.mirror), total))
    return build_line_trace(x, y, colour, hovers, dash)


def _lay_out_clock(offsets: Array, modulus: int) -> _Geometry:
    angles = 2 * np.pi * offsets / modulus
    markers = np.array([np.sin(angles), np.cos(angles)])
    # Dense labels are staggered over three rings so that they do not overlap.
    ring_indices = offsets % (3 if modulus > _MAX_SINGLE_RING_LABELS else 1)
    if modulus > _MAX_SINGLE_RING_LABELS and modulus % 3 == 1:
        # The last position would share a ring with its neighbour, position 0.
        ring_indices[offsets == modulus - 1] = 1
    labels = markers * (1 + CLOCK_LABEL_OFFSET + 0.13 * ring_indices)
    circle = np.linspace(0, 2 * np.pi, 90)
    radius = float(np.hypot(*labels).max()) + CLOCK_LABEL_OFFSET
    angle = f"(2π × position / {modulus:,})"
    return _Geometry(
        markers,
        labels,
        np.sin(circle).tolist(),
        np.cos(circle).tolist(),
        {"range": [-radius, radius]},
        {"range": [-radius, radius], "scaleanchor": "x"},
        (f"sin{angle}", f"cos{angle}"),
    )


def _lay_out_number_line(offsets: Array) -> _Geometry:
    rows, columns = np.divmod(offsets - offsets.min(), _TOKENS_PER_ROW)
    row_count = int(rows.max()) + 1
    path_x: list[float | None] = []
    path_y: list[float | None] = []
    for row in range(row_count):
        # None breaks the path between rows.
        path_x += [-0.4, columns[rows >= row].max() + 0.4, None]
        path_y += [-row, -row, None]
    markers, labels = np.array([columns, -rows]), np.array([columns, LINE_LABEL_OFFSET - rows])
    column_count, start = int(columns.max()) + 1, int(offsets.min())
    # A single row needs no y axis, so its x axis shows the positions themselves.
    is_wrapped = row_count > 1
    x_axis = {
        "range": [-0.7, column_count - 0.3],
        "tickvals": list(range(column_count)),
        "ticktext": [f"+{i}" if is_wrapped else str(start + i) for i in range(column_count)],
    }
    labelled_rows = range(0, row_count, math.ceil(row_count / 12)) if is_wrapped else ()
    y_axis = {
        "range": [-max(row_count, 4) + 0.5, 0.8],
        "tickvals": [-row for row in labelled_rows],
        "ticktext": [f"{start + row * _TOKENS_PER_ROW:,}" for row in labelled_rows],
    }
    titles = ("Steps from the start of the row", "Position at the start of the row")
    return _Geometry(
        markers, labels, path_x, path_y, x_axis, y_axis, titles if is_wrapped else ("Position", "")
    )


def _build_position_traces(
    records: list[TokenPosition],
    geometry: _Geometry,
    labels: Mapping[str, str],
    highlighted: set[str | None],
    theme: Theme,
) -> list[Figure]:
    tokens = [record.token for record in records]
    path_trace = {
        "type": "scatter",
        "mode": "lines",
        "x": geometry.path_x,
        "y": geometry.path_y,
        "line": {"color": theme["line"], "width": 2},
        "hoverinfo": "skip",
    }
    marker_trace = {
        "type": "scatter",
        "mode": "markers",
        "x": geometry.markers[0].tolist(),
        "y": geometry.markers[1].tolist(),
        "hoverinfo": "text",
        "hovertext": [
            format_hover(record.token, f"Position {record.position}") for record in records
        ],
        "marker": {"size": 6, "color": theme["operator"]},
    }
    highlighted_markers = geometry.markers[:, [token in highlighted for token in tokens]]
    cursor_trace = {
        "type": "scatter",
        "mode": "markers",
        "meta": CURSOR_TRACE,
        "x": highlighted_markers[0].tolist(),
        "y": highlighted_markers[1].tolist(),
        "hoverinfo": "skip",
        "marker": {"size": 13, "color": theme["written"]},
    }
    label_trace = {
        "type": "scatter",
        "mode": "text",
        "x": geometry.labels[0].tolist(),
        "y": geometry.labels[1].tolist(),
        "hoverinfo": "skip",
        "text": [escape_plotly_text(labels[token], token in highlighted) for token in tokens],
        "textfont": {"size": 14 if len(tokens) < 30 else 9},
    }
    return [path_trace, marker_trace, label_trace, cursor_trace]


def _truncate_vectors(vectors: TokenVectors) -> TokenVectors:
    return TokenVectors(vectors.tokens[:_MAX_HEATMAP_TOKENS], vectors.phasors[:_MAX_HEATMAP_TOKENS])


def _format_truncation_note(vectors: TokenVectors) -> str:
    if len(vectors.tokens) <= _MAX_HEATMAP_TOKENS:
        return ""
    return f"The first {_MAX_HEATMAP_TOKENS} of {len(vectors.tokens):,} tokens"


def _compute_degrees(vectors: TokenVectors) -> Array:
    return np.asarray(np.degrees(np.angle(vectors.phasors)).round().astype(np.int64) % 360)


def _compute_cosines(vectors: TokenVectors) -> Array:
    phasors = vectors.phasors
    return np.asarray((phasors @ phasors.conj().T).real.astype(float) / phasors.shape[1]).round(2)


def _tabulate_pairs(pairs: Sequence[MirroredPair]) -> Table:
    rows = [
        (format_wildcard_pair(wildcards), step, format_tokens(fact), format_tokens(mirror), *rest)
        for wildcards, step, fact, mirror, *rest in pairs
    ]
    return Table(["wildcards", "step", "fact", "mirror", "agrees", "bits"], rows)


def _tabulate_angles(vectors: TokenVectors) -> Table:
    """Return each token's angles in degrees. Dimensions count from 1, as in the hover text."""
    columns = [f"dimension {index + 1}" for index in range(vectors.phasors.shape[1])]
    return Table(["token", *columns], _label_rows(vectors.tokens, _compute_degrees(vectors)))


def _tabulate_cosines(vectors: TokenVectors) -> Table:
    return Table(["", *vectors.tokens], _label_rows(vectors.tokens, _compute_cosines(vectors)))


def _label_rows(labels: Sequence[str], matrix: Array) -> list[list[object]]:
    return [[label, *row] for label, row in zip(labels, matrix.tolist(), strict=True)]


def _compute_angle_colour(degrees: int) -> str:
    hue = round(degrees * _HUE_COUNT / 360) % _HUE_COUNT / _HUE_COUNT
    lightness = 0.55 + 0.2 * math.cos(math.radians(degrees // 30 * 30))
    channels = colorsys.hls_to_rgb(hue, lightness, 0.55)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _compute_cosine_colour(cosine: float, theme: Theme) -> str:
    return theme.get_tint("more" if cosine > 0 else "less", min(max(abs(cosine), 0.06), 1))
