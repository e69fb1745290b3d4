"""The heatmap of each slot binding's preference for each next token."""

import math
from collections.abc import Mapping, Sequence

from explorer.charts.base import (
    Chart,
    LegendEntry,
    Table,
    build_heatmap,
    build_outline,
    format_hover,
)
from explorer.charts.binding_rows import (
    MAX_COLUMN_COUNT,
    BindingRow,
    find_matching_rows,
    format_row_labels,
    is_search_needed,
    read_binding_rows,
    select_binding_rows,
)
from explorer.charts.figure_spec import ColourScale, DetailedChart, sample_ramp
from explorer.charts.highlights import HighlightMap, list_token_keys
from explorer.charts.navigation import build_page_links
from explorer.runtime.trained_run import TrainedRun
from explorer.ui.context import RenderContext
from explorer.ui.highlight import make_binding_key
from explorer.ui.html import ClickSpec, format_bare_token, format_count, format_number
from explorer.ui.page import Figure
from explorer.ui.selection import select_cell
from explorer.ui.state import UiState
from explorer.ui.theme import Theme
from reverie import SLOT
from reverie.core.tokens import format_tokens, get_sort_key
from reverie.inspect.bindings import SlotTable

_TITLE = "Preferences per binding"
_MIN_PEAK_WRITE_COUNT = 3
_ZERO_TINT = 0.09


def build_preference_chart(
    context: RenderContext, *, min_peak: float = 0, selectable: bool = False, compact: bool = False
) -> Chart:
    """Return one page of the slot cells' preferences at `context.step`.

    Args:
        context: Supplies the model, the search text and the page to show.
        min_peak: A lower bound for the top of the colour scale, so that charts can share one.
        selectable: Whether a click selects a preference, instead of asking the row's question.
        compact: Whether to paginate as soon as the rows exceed one page.
    """
    if not context.model.settings.slot_cell_count:
        caption = "At this slot fraction there are no slot cells, and so no bindings."
        return Chart(_TITLE, caption, None)
    if not context.model.templates:
        return Chart(_TITLE, "There is no template yet, so nothing is bound.", None)
    rows, page = select_binding_rows(context, compact)
    if not rows and context.state.binding_search.strip():
        return Chart(_TITLE, "No binding holds those tokens yet. Clear the search.", None)
    if not rows:
        caption = "No taught fact matches a template yet. Teach one, or edit the template."
        return Chart(_TITLE, caption, None)

    columns, hidden_count = _select_columns(rows, context.slot_tables)
    labels = format_row_labels(rows, context.model.templates)
    peak = max(min_peak, get_peak_preference(context))
    hovers = None
    if context.include_hover:
        token_labels = {token: format_tokens([token]) for token in columns}
        hovers = [
            _format_row_hovers(context, row, label, token_labels)
            for row, label in zip(rows, labels, strict=True)
        ]
    typed_rows = find_matching_rows(rows, context.matched_tokens)
    figure = build_heatmap(
        _get_tile_colours(context, rows, columns, peak),
        context.theme,
        rows=dict(enumerate(labels)),
        columns={index: format_bare_token(token) for index, token in enumerate(columns) if token},
        bold_row=typed_rows[0] if typed_rows else None,
        hovers=hovers,
        shapes=_build_outlines(context, rows, columns, typed_rows),
        click=_make_clicks(context, rows, columns, selectable),
        highlight=_build_highlight_map(context, rows, columns, page.is_partial),
        min_row_count=page.size if page.is_partial else 12,
        min_column_count=6,
    )
    notes = [page.describe("Rows")] if page.is_partial else []
    if hidden_count:
        notes.append(f"{format_count(hidden_count, 'rarer token')} left out")
    row_noun = "key" if any(row.template.has_opaque_keys for row in rows) else "binding"
    return DetailedChart(
        _TITLE,
        f"Each row is a {row_noun}. Colour marks the token it expects.",
        figure,
        build_table=lambda: _build_table(rows, labels),
        legend=_build_legend(context, peak),
        note=", ".join(notes),
        page_links=build_page_links(page, UiState.binding_row),
        list_row_questions=lambda: [row.question for row in rows for _ in row.preferences],
        build_full_table=lambda: _build_full_table(context),
        axis_titles=("Next token", "Binding"),
        is_searchable=is_search_needed(context),
        figure_caption=f"{_describe_rows(rows)} Colour shows its preference for each next token.",
        build_scale=lambda: _build_scale(context, rows, peak),
    )


def get_peak_preference(context: RenderContext) -> float:
    """Return the top of the colour scale, which is the same at every step.

    It is the learning rate times the first of 3, 10, 30, 100 and so on that covers the run and
    `context.scale_runs`, so most edits do not move it.
    """
    write_count = max(map(_count_peak_writes, [context.trained_run, *context.scale_runs]))
    decade = 10.0 ** math.floor(math.log10(write_count))
    rounded = next(decade * factor for factor in (1, 3, 10) if decade * factor >= write_count)
    return rounded * context.model.settings.learning_rate


def _describe_rows(rows: Sequence[BindingRow]) -> str:
    """Return a sentence on what `rows` are, which names any rule that their labels do not show."""
    names = {row.template.binding_rule for row in rows if row.template.has_opaque_keys}
    if not names:
        return "Each row is a binding."
    rule_names = " or ".join(f"“{name}”" for name in sorted(names))
    is_uniform = all(row.template.has_opaque_keys for row in rows)
    subject = "Each row" if is_uniform else "Each row in square brackets"
    return f"{subject} is a key of the rule {rule_names}."


def _count_peak_writes(trained_run: TrainedRun) -> float:
    """Return the largest preference of the final templates, in multiples of the learning rate."""
    model = trained_run.model
    peaks = [trained_run.get_slot_table(template).max_preference for template in model.templates]
    # Rounding stops a floating-point error from selecting the next scale.
    write_count = round(max(peaks, default=0) / model.settings.learning_rate, 6)
    return max(write_count, _MIN_PEAK_WRITE_COUNT)


def _select_columns(
    rows: Sequence[BindingRow], tables: Sequence[SlotTable]
) -> tuple[list[str], int]:
    """Return the column tokens, and how many tokens of `rows` have no column.

    All answers get a column if they fit. Otherwise those that `rows` prefer most do.
    """
    if all(len(table.written_tokens) <= MAX_COLUMN_COUNT for table in tables):
        answers = {token for table in tables for token in table.written_tokens}
        if len(answers) <= MAX_COLUMN_COUNT:
            return sorted(answers, key=get_sort_key) or [""], 0
    weights: dict[str, float] = {}
    for row in rows:
        total = sum(row.preferences.values())
        for token, value in row.preferences.items():
            weights[token] = weights.get(token, 0) + value / total
    tokens = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_COLUMN_COUNT]
    return sorted(tokens, key=get_sort_key) or [""], len(weights) - len(tokens)


def _get_tile_colours(
    context: RenderContext, rows: Sequence[BindingRow], columns: Sequence[str], peak: float
) -> list[list[str]]:
    theme, learning_rate = context.theme, context.model.settings.learning_rate
    zero_colour, empty_colour = theme.get_tint(SLOT, _ZERO_TINT), theme["free"]
    column_indices = {token: index for index, token in enumerate(columns)}
    colour_by_value = {0.0: zero_colour}
    colours = []
    for row in rows:
        row_colours = [zero_colour if row.preferences else empty_colour] * len(columns)
        for token in row.preferences.keys() & column_indices.keys():
            if (value := row.preferences[token]) not in colour_by_value:
                colour_by_value[value] = _get_preference_colour(
                    value / learning_rate, peak / learning_rate, theme
                )
            row_colours[column_indices[token]] = colour_by_value[value]
        colours.append(row_colours)
    return colours


def _get_preference_colour(value: float, peak: float, theme: Theme) -> str:
    """Return the colour of `value`. It and `peak` are multiples of the learning rate.

    The scale is logarithmic, because token frequencies in prose have a long tail.
    """
    fraction = min(math.log1p(value) / math.log1p(peak), 1)
    return theme.get_tint(SLOT, round(0.3 + 0.7 * fraction, 2))


def _build_outlines(
    context: RenderContext,
    rows: Sequence[BindingRow],
    columns: Sequence[str],
    typed_rows: Sequence[int],
) -> list[Figure]:
    """Outline the typed question's rows, its permutations, and the preference just written."""
    theme, typed_tokens, fact = (
        context.theme,
        sorted(context.matched_tokens),
        context.completed_fact,
    )
    written_rows = find_matching_rows(rows, fact[:-1]) if fact and fact[-1] in columns else []
    outlines = []
    for index, row in enumerate(rows):
        if index in typed_rows:
            outlines.append(build_outline(0, index, theme["foreground"], len(columns)))
        elif sorted(row.question) == typed_tokens:
            outlines.append(build_outline(0, index, theme["muted"], len(columns), dash="dot"))
        if fact and index in written_rows:
            outlines.append(build_outline(columns.index(fact[-1]), index, theme["written"]))
    return outlines


def _build_highlight_map(
    context: RenderContext, rows: Sequence[BindingRow], columns: Sequence[str], is_paginated: bool
) -> HighlightMap | None:
    # In fast playback, a paginated chart would send new keys with almost every frame.
    if is_paginated and context.is_fast_playback:
        return None
    return {
        "rows": [[make_binding_key(row.template, row.binding)] for row in rows],
        "columns": list_token_keys(columns),
    }


def _make_clicks(
    context: RenderContext, rows: Sequence[BindingRow], columns: Sequence[str], selectable: bool
) -> dict[str, object]:
    """Return the `click` argument of `build_heatmap`."""
    if not selectable:
        windows = [context.trained_run.format_window(row.question) for row in rows]
        return {"field": UiState.window.key, "rows": windows}

    def make_selection_click(row: BindingRow, token: str = "") -> ClickSpec:
        return select_cell(context, SLOT, row.question, row.template, token)

    # A tile without a click of its own has that of its row.
    return {
        "tiles": [
            [
                make_selection_click(row, token) if token in row.preferences else None
                for token in columns
            ]
            for row in rows
        ],
        "rows": list(map(make_selection_click, rows)),
    }


def _format_row_hovers(
    context: RenderContext, row: BindingRow, label: str, token_labels: Mapping[str, str]
) -> list[str]:
    if not row.preferences:
        return [format_hover(f"Binding {label}", "Nothing has been taught for it.")] * len(
            token_labels
        )
    cell_count, hovers = context.model.settings.slot_cell_count, []
    for token, token_label in token_labels.items():
        value, vote = row.preferences.get(token, 0), ""
        if value:
            vote = f"× {cell_count:,} slot cells = a vote of {format_number(value * cell_count)}"
        heading = f"Binding {label}, next token {token_label}"
        hovers.append(format_hover(heading, f"Preference {format_number(value)}", vote))
    return hovers


def _build_legend(context: RenderContext, peak: float) -> list[LegendEntry]:
    theme, learning_rate = context.theme, context.model.settings.learning_rate
    write_count = peak / learning_rate
    return [
        LegendEntry(_get_preference_colour(1, write_count, theme), "taught once"),
        LegendEntry(
            _get_preference_colour(1, 1, theme), f"taught {format_number(write_count)} times"
        ),
        LegendEntry(theme["foreground"], "you asked", outline=True),
        LegendEntry(theme["written"], "just learned", outline=True),
    ]


def _build_scale(context: RenderContext, rows: Sequence[BindingRow], peak: float) -> ColourScale:
    theme, learning_rate = context.theme, context.model.settings.learning_rate
    peak_count = peak / learning_rate
    extent = math.log1p(peak_count)
    ramp = sample_ramp(
        lambda position: _get_preference_colour(math.expm1(position * extent), peak_count, theme)
    )
    factors = (1, 2) if peak_count < 4 else (1, 3) if peak_count < 400 else (1,)
    counts = [factor * 10**power for power in range(10) for factor in factors]
    ticks = {
        math.log1p(count) / extent: format_number(count * learning_rate)
        for count in [*(count for count in counts if 1.4 * count < peak_count), peak_count]
    }
    swatches = [LegendEntry(theme.get_tint(SLOT, _ZERO_TINT), "preference of 0")]
    if not all(row.preferences for row in rows):
        swatches.append(LegendEntry(theme["idle"], "binding not taught"))
    overrides = {theme["free"]: theme["idle"]}
    return ColourScale("Preference (log scale)", [ramp], ticks, swatches, overrides)


def _build_table(rows: Sequence[BindingRow], labels: Sequence[str]) -> Table:
    records = [
        (label, format_tokens(row.question), token, value)
        for row, label in zip(rows, labels, strict=True)
        for token, value in row.preferences.items()
    ]
    return Table(["binding", "question", "token", "preference"], records)


def _build_full_table(context: RenderContext) -> Table:
    rows = [
        row
        for table in context.slot_tables
        for row in read_binding_rows(table, range(len(table)), context.step)
    ]
    return _build_table(rows, format_row_labels(rows, context.model.templates))
