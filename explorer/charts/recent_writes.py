"""The heatmap of the writes that the most recent tokens caused, by cell type."""

from typing import NamedTuple

from explorer.charts.activations import build_activation_scale, get_activation_colour
from explorer.charts.base import (
    Chart,
    LegendEntry,
    Table,
    build_heatmap,
    build_outline,
    format_hover,
)
from explorer.charts.figure_spec import DetailedChart
from explorer.charts.highlights import list_token_keys
from explorer.ui.context import RenderContext
from explorer.ui.highlight import make_cell_type_key
from explorer.ui.html import format_bare_token, format_count, format_number
from explorer.ui.theme import Theme
from reverie import SLOT, CellType
from reverie.cells.registry import list_pool_types

_TITLE = "While training"
_COLUMN_COUNT = 15
_TABLE_COLUMNS = ("step", "token", "cell type", "strongest activation", "cells that learned")


class _WriteRow(NamedTuple):
    """The writes to cells of one type, with an item for each step."""

    cell_type: CellType
    max_activations: list[float]
    cell_counts: list[int]


def build_recent_chart(context: RenderContext) -> Chart:
    """Return the maximum activation of each cell type for the tokens up to `context.step`."""
    if not context.step:
        hint = " Press Play." if context.trained_run.run.steps else ""
        return Chart(_TITLE, f"No token has arrived yet.{hint}", None)
    theme, start_step = context.theme, max(context.step - _COLUMN_COUNT, 0)
    tokens = context.trained_run.timeline.get_tokens(start_step, context.step)
    labels = list(map(format_bare_token, tokens))
    rows = _summarise_writes(context, start_step)
    cell_types = [row.cell_type for row in rows]
    padding = [None] * (_COLUMN_COUNT - len(labels))
    hovers = None
    if context.include_hover:
        hovers = [[*_format_row_hovers(row, start_step, labels), *padding] for row in rows]
    new_count = min(context.step - context.write_start_step, len(labels))
    figure = build_heatmap(
        [[*_get_row_colours(row, theme), *padding] for row in rows],
        theme,
        rows=dict(enumerate(map(str, cell_types))),
        columns=dict(enumerate(labels)),
        hovers=hovers,
        shapes=[build_outline(len(labels) - new_count, 0, theme["written"], new_count, len(rows))],
        highlight={
            "rows": [[make_cell_type_key(row.cell_type)] for row in rows],
            "columns": list_token_keys(tokens),
        },
    )
    return DetailedChart(
        _TITLE,
        "Colour shows which cells learned each of the last tokens.",
        figure,
        build_table=lambda: _build_table(rows, start_step, labels),
        legend=[LegendEntry(theme["written"], "just learned", outline=True)],
        axis_titles=("Token, from oldest to newest", "Cell type"),
        figure_caption="Colour shows the strongest activation of a cell that learned the token.",
        build_scale=lambda: build_activation_scale(
            cell_types, theme, [LegendEntry(theme["free"], "no cell learned it")]
        ),
    )


def _summarise_writes(context: RenderContext, start_step: int) -> list[_WriteRow]:
    """Return a row for each cell type, which covers the steps after `start_step`."""
    step_count, cell_types = context.step - start_step, list_pool_types(context.model.settings)
    max_activations = {cell_type: [0.0] * step_count for cell_type in cell_types}
    cell_counts = {cell_type: [0] * step_count for cell_type in cell_types}
    for population, writes in context.trained_run.write_log.list_writes(context.model, start_step):
        cell_type = population.cell_type
        activations, counts = max_activations[cell_type], cell_counts[cell_type]
        # The slot cells of a template are identical, so one write represents all of them.
        cells_per_write = context.model.settings.slot_cell_count if cell_type is SLOT else 1
        for column, (cell_ids, activation) in enumerate(writes):
            if cell_ids:
                activations[column] = max(activation, activations[column])
                counts[column] += len(cell_ids) * cells_per_write
    return [
        _WriteRow(cell_type, max_activations[cell_type], cell_counts[cell_type])
        for cell_type in cell_types
    ]


def _get_row_colours(row: _WriteRow, theme: Theme) -> list[str]:
    colours = {
        activation: get_activation_colour(row.cell_type, activation, theme)
        for activation in set(row.max_activations)
    }
    colours[0.0] = theme["free"]
    return [colours[activation] for activation in row.max_activations]


def _format_row_hovers(row: _WriteRow, start_step: int, labels: list[str]) -> list[str]:
    noun = f"{row.cell_type} cell"
    return [
        format_hover(
            f"Step {start_step + column + 1:,}: {label} arrived",
            f"{format_count(row.cell_counts[column], noun)} learned it",
            f"Strongest activation {format_number(row.max_activations[column])}",
        )
        for column, label in enumerate(labels)
    ]


def _build_table(rows: list[_WriteRow], start_step: int, labels: list[str]) -> Table:
    records = [
        (start_step + column + 1, label, str(cell_type), activations[column], counts[column])
        for column, label in enumerate(labels)
        for cell_type, activations, counts in rows
    ]
    return Table(_TABLE_COLUMNS, records)
