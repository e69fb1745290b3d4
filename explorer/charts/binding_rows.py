"""The rows of the preference heatmap: searching, paginating and labelling slot bindings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.charts.navigation import get_training_question
from explorer.ui.context import RenderContext
from explorer.ui.pagination import PageSlice, get_page_containing
from explorer.ui.state import UiState
from reverie import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.inspect.bindings import SlotTable

MAX_COLUMN_COUNT = 24
_PAGE_SIZE = 22
_MAX_UNPAGINATED_ROWS = 37
_MAX_SMALL_TABLE_ROWS = 2 * _MAX_UNPAGINATED_ROWS
_LONG_LABEL_LENGTH = 16
_LONG_LABEL_PAGE_SIZE = 10
_BINDING_PUNCTUATION = "(){}[],"


class BindingRow(NamedTuple):
    """A binding of `template`, and its preference for each next token."""

    template: Template
    binding: Tokens
    question: Tokens
    """A question that `template` binds to `binding`."""
    preferences: dict[str, float]


class _FilteredTable(NamedTuple):
    """The rows of `table` that the chart lists."""

    table: SlotTable
    indices: NDArray[np.intp]
    offset: int
    """The number of rows that the preceding tables list."""


def select_binding_rows(
    context: RenderContext, compact: bool
) -> tuple[list[BindingRow], PageSlice]:
    """Return the visible rows at `context.step`, and their page among all that match the search.

    Unless `compact` is true, a list that is slightly longer than a page is shown in full.
    """
    search_tokens = [
        token
        for token in context.trained_run.model.tokenise(context.state.binding_search)
        if token not in _BINDING_PUNCTUATION
    ]
    tables = _filter_tables(context, search_tokens)
    typed_location = _locate_row(tables, context.matched_tokens)
    page = _get_page(context, tables, typed_location, compact)

    rows = []
    for table, indices, offset in tables:
        visible = indices[max(page.start - offset, 0) : max(page.indices.stop - offset, 0)].tolist()
        rows += read_binding_rows(table, visible, context.step)
    # An untrained binding is in no table. An empty row shows the user that it has no preference.
    if typed_location and not search_tokens:
        index, empty_row = typed_location
        is_listed = bool(find_matching_rows(rows, context.matched_tokens))
        if page.start <= index <= page.indices.stop and not is_listed:
            rows.insert(index - page.start, empty_row)
    return rows, page


def is_search_needed(context: RenderContext) -> bool:
    """Return whether the bindings of the whole run, at any step, are too many for one page."""
    tables = context.slot_tables
    return sum(map(len, tables)) > _get_page_sizes(tables, compact=False)[1]


def read_binding_rows(table: SlotTable, indices: Sequence[int], step: int) -> list[BindingRow]:
    """Return the rows of `table` at `indices`, with their preferences at `step`."""
    if not indices:
        return []
    bindings, questions = table.get_bindings(indices), table.get_questions(indices)
    rows = zip(bindings, questions, table.get_preferences(indices, step), strict=True)
    return [BindingRow(table.template, *row) for row in rows]


def find_matching_rows(rows: Sequence[BindingRow], question: Tokens) -> list[int]:
    """Return the indices of the `rows` whose template binds `question` to their binding."""
    indices, template, binding = [], None, None
    for index, row in enumerate(rows):
        if row.template is not template:
            template, binding = row.template, row.template.bind(question)
        if row.binding == binding:
            indices.append(index)
    return indices


def format_row_labels(rows: Sequence[BindingRow], templates: Sequence[Template]) -> list[str]:
    """Return the binding of each of `rows`, after the tokens that distinguish its template."""
    common_tokens = set.intersection(
        *({token for _, token in template.fixed} for template in templates)
    )
    prefixes = {
        template: format_tokens(token for _, token in template.fixed if token not in common_tokens)
        for template in templates
    }
    return [
        f"{prefixes[row.template]} {row.template.format_binding(row.binding)}".strip()
        for row in rows
    ]


def _filter_tables(context: RenderContext, search_tokens: Sequence[str]) -> list[_FilteredTable]:
    tables = context.slot_tables
    # Small tables also list bindings that are trained later, so rows do not move during playback.
    is_small = sum(map(len, tables)) <= _MAX_SMALL_TABLE_ROWS
    filtered, offset = [], 0
    for table in tables:
        bound_tokens = [token for token in search_tokens if token not in table.template.elements]
        mask = table.get_containing_mask(bound_tokens)
        if not is_small:
            mask = mask & table.get_trained_mask(context.step)
        indices = mask.nonzero()[0]
        filtered.append(_FilteredTable(table, indices, offset))
        offset += len(indices)
    return filtered


def _locate_row(
    tables: Sequence[_FilteredTable], question: Tokens
) -> tuple[int, BindingRow] | None:
    """Return the insertion index and an empty row for `question`, if a template matches it."""
    for table, indices, offset in tables:
        if (binding := table.template.bind(question)) is not None:
            index = offset + int(indices.searchsorted(table.find_index(binding)))
            return index, BindingRow(table.template, binding, question, {})
    return None


def _get_page(
    context: RenderContext,
    tables: Sequence[_FilteredTable],
    typed_location: tuple[int, BindingRow] | None,
    compact: bool,
) -> PageSlice:
    if context.last_changed_key == UiState.binding_search.key:
        index = 0
    elif context.last_changed_key == UiState.binding_row.key:
        index = context.state.binding_row
    else:
        question = get_training_question(context)
        location = typed_location if question is None else _locate_row(tables, question)
        index = location[0] if location else 0
    row_count = sum(len(filtered.indices) for filtered in tables)
    sizes = _get_page_sizes([filtered.table for filtered in tables], compact)
    return get_page_containing(index, row_count, *sizes)


def _get_page_sizes(tables: Sequence[SlotTable], compact: bool) -> tuple[int, int]:
    """Return the page size, and the largest row count that is shown without pages."""
    if any(map(_has_long_labels, tables)):
        return _LONG_LABEL_PAGE_SIZE, _LONG_LABEL_PAGE_SIZE
    return _PAGE_SIZE, _PAGE_SIZE if compact else _MAX_UNPAGINATED_ROWS


def _has_long_labels(table: SlotTable) -> bool:
    """Return whether long labels leave space for so few columns that pages must be short."""
    return (
        len(table) > 0
        and len("".join(table[len(table) // 2])) > _LONG_LABEL_LENGTH
        and len(table.written_tokens) > MAX_COLUMN_COUNT
    )
