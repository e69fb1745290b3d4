"""The heatmap of the pool, with one tile for each cell, coloured by its activation."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence, Set
from functools import partial
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from explorer.charts.base import (
    Chart,
    LegendEntry,
    Matrix,
    Table,
    build_heatmap,
    build_outline,
    format_hover,
)
from explorer.charts.figure_spec import ColourScale, DetailedChart, sample_ramp
from explorer.charts.highlights import HighlightBlock, HighlightMap
from explorer.ui.context import RenderContext
from explorer.ui.highlight import make_binding_key, make_cell_type_key
from explorer.ui.html import format_number
from explorer.ui.page import Figure
from explorer.ui.selection import format_cell_key_prefix, make_cell_click_map
from explorer.ui.theme import Theme
from reverie import SLOT, CellType
from reverie.core.tokens import format_tokens
from reverie.inspect.activations import CellGroup, build_cell_groups

_TITLE = "Cell activations"
_ACTIVATION_EXPONENT = 0.4
_COLUMN_COUNT = 26
_MIN_ROW_COUNT = 18
_MAX_ROW_COUNT = 22
_MAX_VISIBLE_TEMPLATES = 3
_MAX_EXPORTED_CELLS = 200_000


class _TileBlock(NamedTuple):
    """The cells of `group` that have a tile, in ascending order."""

    group: CellGroup
    cell_ids: Sequence[int]
    written_ids: Set[int] = frozenset()

    @property
    def allocated_ids(self) -> Sequence[int]:
        """The prefix of `cell_ids` that is not free."""
        return self.cell_ids[: bisect_left(self.cell_ids, self.group.allocated_count)]

    def format_patterns(self, context: RenderContext) -> list[str]:
        """Return what each of `allocated_ids` is tuned to."""
        return context.trained_run.pattern_formatter.format_patterns(self.group, self.allocated_ids)


def get_activation_colour(cell_type: CellType, activation: float, theme: Theme) -> str:
    """Return the colour of `cell_type`, on a scale that keeps an `activation` of 0.01 visible."""
    return theme.get_tint(cell_type, round(0.3 + 0.7 * activation**_ACTIVATION_EXPONENT, 2))


def build_activation_scale(
    cell_types: Iterable[CellType], theme: Theme, swatches: Sequence[LegendEntry]
) -> ColourScale:
    """Return a ramp and a swatch for each of `cell_types`, followed by the other `swatches`."""

    def build_ramp(cell_type: CellType) -> list[str]:
        return sample_ramp(
            lambda position: get_activation_colour(
                cell_type, position ** (1 / _ACTIVATION_EXPONENT), theme
            )
        )

    distinct_types = list(dict.fromkeys(cell_types))
    ticks = {value**_ACTIVATION_EXPONENT: f"{value:g}" for value in (0.01, 0.1, 0.25, 0.5, 1)}
    hues = [LegendEntry(theme[cell_type], f"{cell_type} cell") for cell_type in distinct_types]
    return ColourScale(
        "Activation", list(map(build_ramp, distinct_types)), ticks, [*hues, *swatches]
    )


def build_pool_chart(context: RenderContext) -> Chart:
    """Return the activation of each cell for the typed window, at `context.step`."""
    theme, groups = context.theme, build_cell_groups(context.model, context.prediction)
    if not groups:
        return Chart(_TITLE, "There are no cells. Add a template.", None)
    blocks = _select_blocks(context, groups)
    tile_count = sum(len(block.cell_ids) for block in blocks)
    cell_count = sum(group.size for group in groups)
    note = ""
    if tile_count < cell_count:
        note = f"These are the {tile_count:,} most active or newest of {cell_count:,} cells."
    exports_all = sum(group.allocated_count for group in groups) <= _MAX_EXPORTED_CELLS
    has_window = bool(context.prediction.window)
    caption = "Each box is a cell."
    legend = [
        LegendEntry(theme["idle"], "inactive"),
        LegendEntry(theme["free"], "not used yet"),
        LegendEntry(theme["written"], "just learned", outline=True),
    ]
    return DetailedChart(
        _TITLE,
        f"{caption} Your question lights the coloured ones." if has_window else caption,
        _build_figure(context, blocks),
        build_table=lambda: _build_table(context, blocks),
        legend=legend,
        note=note,
        input_hint="" if has_window else "Type a question to light some.",
        build_full_table=(lambda: _build_full_table(context, groups)) if exports_all else None,
        csv_scope="" if exports_all else "only the cells shown",
        axis_titles=("Cells, in the order of their allocation", "Cell type"),
        figure_caption=_format_figure_caption(context),
        build_scale=lambda: build_activation_scale(
            [block.group.cell_type for block in blocks if block.group.activations],
            theme,
            [entry for entry in legend if not entry.outline],
        ),
    )


def _format_figure_caption(context: RenderContext) -> str:
    if window := format_tokens(context.prediction.window):
        return f"Each square is a cell. Colour shows its activation for “{window}”."
    return "Each square is a cell. The token window is empty."


def _select_blocks(context: RenderContext, groups: Sequence[CellGroup]) -> list[_TileBlock]:
    """Return the tiles to draw, with the blocks of each cell type adjacent."""
    write_log = context.trained_run.write_log
    written_cells = [
        {cell_id for write in writes for cell_id in write.cell_ids}
        for _, writes in write_log.list_writes(context.model, context.write_start_step)
    ]
    # With many templates, inactive slot cells would fill the chart. The last group always stays,
    # so that the slot row does not disappear.
    hides_inactive_slots = len(context.model.templates) > _MAX_VISIBLE_TEMPLATES
    visible = [
        (group, written)
        for group, written in zip(groups, written_cells, strict=True)
        if not (hides_inactive_slots and group.template) or group.activations or group is groups[-1]
    ]
    max_count = _find_max_tiles_per_group([group for group, _ in visible])
    return [
        _TileBlock(group, _select_cell_indices(group, written, max_count), written)
        for group, written in visible
    ]


def _find_max_tiles_per_group(groups: Sequence[CellGroup]) -> int:
    """Return the largest limit on each of `groups` at which the tiles fit `_MAX_ROW_COUNT`."""
    sizes_by_type = [
        [group.size for group in same_type_groups]
        for _, same_type_groups in groupby(groups, lambda group: group.cell_type)
    ]

    def count_rows(limit: int) -> int:
        tile_counts = (sum(min(size, limit) for size in sizes) for sizes in sizes_by_type)
        return sum(math.ceil(count / _COLUMN_COUNT) for count in tile_counts)

    limits = [4, 8, 16, *range(_COLUMN_COUNT, _MAX_ROW_COUNT * _COLUMN_COUNT + 1, _COLUMN_COUNT)]
    return limits[bisect_right(limits, _MAX_ROW_COUNT, lo=1, key=count_rows) - 1]


def _select_cell_indices(group: CellGroup, written: set[int], max_count: int) -> Sequence[int]:
    """Return at most `max_count` cells: `written` first, then by activation, then the newest."""
    if group.allocated_count <= max_count or group.template:
        return range(min(group.size, max_count))
    active = sorted(group.activations, key=group.activations.__getitem__, reverse=True)
    newest = reversed(range(group.allocated_count - max_count, group.allocated_count))
    return sorted(islice(dict.fromkeys([*written, *active, *newest]), max_count))


def _build_figure(context: RenderContext, blocks: Sequence[_TileBlock]) -> Figure:
    """Return a heatmap with consecutive rows for each cell type, separated by empty rows."""
    theme = context.theme
    row_labels: dict[int, str] = {}
    offsets, outlines, offset = [], [], 0
    highlight_blocks = []
    for cell_type, same_type_blocks in groupby(blocks, lambda block: block.group.cell_type):
        row = math.ceil(offset / _COLUMN_COUNT) + 1 if row_labels else 0
        row_labels[row], offset = str(cell_type), row * _COLUMN_COUNT
        for block in same_type_blocks:
            offsets.append(offset)
            if cell_type is not SLOT:
                outlines += _build_written_outlines(block, offset, theme)
            offset += len(block.cell_ids)
        # With a prefix and no keys, a type's block is outlined from elsewhere but not by its tiles.
        type_block = _cover_rows(row * _COLUMN_COUNT, offset, [])
        type_block["prefix"] = make_cell_type_key(cell_type)
        highlight_blocks.append(type_block)
    highlight_blocks += _build_slot_highlight_blocks(context, blocks, offsets)
    tile_count = math.ceil(offset / _COLUMN_COUNT) * _COLUMN_COUNT

    def build_matrix(values_by_block: Iterable[Sequence[str]]) -> Matrix:
        tiles: list[str | None] = [None] * tile_count
        for start, values in zip(offsets, values_by_block, strict=True):
            tiles[start : start + len(values)] = values
        return [tiles[i : i + _COLUMN_COUNT] for i in range(0, tile_count, _COLUMN_COUNT)]

    highlight: HighlightMap = {"blocks": highlight_blocks}
    if context.include_hover:
        highlight["tiles"] = [
            [[key] if key else [] for key in keys]
            for keys in build_matrix(
                _list_tile_keys(block, start) for block, start in zip(blocks, offsets, strict=True)
            )
        ]
    hovers, click = None, None
    # Decoding the patterns is too slow for fast playback, in which a tile is hard to click anyway.
    if context.include_hover or not context.is_fast_playback:
        patterns = [block.format_patterns(context) for block in blocks]
        if context.include_hover:
            hovers = build_matrix(map(_format_hovers, blocks, patterns, strict=True))
        cell_keys = map(partial(_format_cell_keys, context), blocks, patterns, strict=True)
        click = make_cell_click_map(context, build_matrix(cell_keys))
    return build_heatmap(
        build_matrix(_get_tile_colours(block, theme) for block in blocks),
        theme,
        rows=row_labels,
        columns={},
        hovers=hovers,
        click=click,
        shapes=outlines,
        highlight=highlight,
        min_row_count=_MIN_ROW_COUNT,
        min_column_count=_COLUMN_COUNT,
    )


def _list_tile_keys(block: _TileBlock, offset: int) -> list[str]:
    """Return a highlight key that only its own tile has, for each non-slot tile from `offset`."""
    count = 0 if block.group.template else len(block.cell_ids)
    return [f"#{index}" for index in range(offset, offset + count)]


def _cover_rows(start: int, stop: int, keys: list[str]) -> HighlightBlock:
    """Return the smallest block that has the tiles from row-major index `start` up to `stop`."""
    row, column = divmod(start, _COLUMN_COUNT)
    row_count = math.ceil(stop / _COLUMN_COUNT) - row
    return {
        "row": row,
        "column": column if row_count == 1 else 0,
        "row_count": row_count,
        "column_count": stop - start if row_count == 1 else _COLUMN_COUNT,
        "keys": keys,
    }


def _build_slot_highlight_blocks(
    context: RenderContext, blocks: Sequence[_TileBlock], offsets: Sequence[int]
) -> list[HighlightBlock]:
    """Link each template's slot cells to the binding they hold, and to all those they store."""
    highlight_blocks = []
    for block, start in zip(blocks, offsets, strict=True):
        if template := block.group.template:
            binding = context.prediction.bindings.get(template)
            keys = [make_binding_key(template, binding)] if binding else []
            stop = start + len(block.cell_ids)
            # A row that holds the cells of several templates is split between their blocks.
            first_stop = min(math.ceil(start / _COLUMN_COUNT) * _COLUMN_COUNT, stop)
            last_start = stop if block is blocks[-1] else stop - stop % _COLUMN_COUNT
            for span in pairwise(sorted({start, first_stop, max(last_start, first_stop), stop})):
                highlight_block = _cover_rows(*span, keys)
                highlight_block["prefix"] = make_binding_key(template, ())
                highlight_blocks.append(highlight_block)
    return highlight_blocks


def _build_written_outlines(block: _TileBlock, offset: int, theme: Theme) -> list[Figure]:
    """Outline the cells just written. `offset` is the row-major index of the first tile."""
    outlines = []
    for cell_id in sorted(block.written_ids):
        if cell_id in block.cell_ids:
            row, column = divmod(offset + block.cell_ids.index(cell_id), _COLUMN_COUNT)
            outlines.append(build_outline(column, row, theme["written"]))
    return outlines


def _get_tile_colours(block: _TileBlock, theme: Theme) -> list[str]:
    group, allocated_ids = block.group, block.allocated_ids
    activations = list(map(group.activations.get, allocated_ids))
    colours = {
        activation: theme["idle"]
        if activation is None
        else get_activation_colour(group.cell_type, activation, theme)
        for activation in set(activations)
    }
    free_count = len(block.cell_ids) - len(allocated_ids)
    return list(map(colours.__getitem__, activations)) + [theme["free"]] * free_count


def _format_hovers(block: _TileBlock, patterns: Sequence[str]) -> list[str]:
    group, noun = block.group, f"{block.group.cell_type} cell"
    # Only a pattern holds the user's text, which needs truncating and escaping.
    lines = {pattern: format_hover(f"Tuned to {pattern}") for pattern in set(patterns)}
    hovers = [
        f"{noun} {cell_id}<br>{lines[pattern]}<br>"
        f"Activation {format_number(group.activations.get(cell_id, 0))}"
        for cell_id, pattern in zip(block.allocated_ids, patterns, strict=True)
    ]
    free_ids = block.cell_ids[len(patterns) :]
    return hovers + [f"{noun} {cell_id}<br>It is not used yet." for cell_id in free_ids]


def _format_cell_keys(
    context: RenderContext, block: _TileBlock, patterns: Sequence[str]
) -> list[str]:
    """Return the key of each cell that can be selected: not a free one or an unbound slot cell."""
    group = block.group
    prefix = format_cell_key_prefix(context, group.cell_type, group.template)
    if not group.template:
        return [prefix + pattern for pattern in patterns]
    return [prefix + format_tokens(context.question)] * len(patterns) if group.activations else []


def _build_table(context: RenderContext, blocks: Sequence[_TileBlock]) -> Table:
    """Return a row for each allocated cell in `blocks`, with the active cells first."""
    rows = [
        (str(block.group.cell_type), cell_id, pattern, block.group.activations.get(cell_id, 0.0))
        for block in blocks
        for cell_id, pattern in zip(
            block.allocated_ids, block.format_patterns(context), strict=True
        )
    ]
    rows.sort(key=lambda row: row[-1] == 0)
    return Table(["cell type", "cell", "tuned to", "activation"], rows)


def _build_full_table(context: RenderContext, groups: Sequence[CellGroup]) -> Table:
    return _build_table(
        context, [_TileBlock(group, range(group.allocated_count)) for group in groups]
    )
