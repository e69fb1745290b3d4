"""Slot cells, which match a template and keep one preference row per binding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reverie.cells.allocator import CellAllocator
from reverie.cells.key_index import KeyIndex
from reverie.cells.matching import Matches, WindowMatches
from reverie.cells.population import Population, Writes
from reverie.cells.types import CONTEXT_MATCH_ACTIVATION_BOOST, SLOT
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.core.windows import Window, Windows
from reverie.storage.arrays import Array, find_first_occurrences


class SlotCells(Population):
    """The cells of one template. Their tables are identical, so one table has `copies`."""

    cell_type = SLOT
    activation = CONTEXT_MATCH_ACTIVATION_BOOST
    normalises_votes = False
    template: Template

    def __init__(self, settings: Settings, template: Template) -> None:
        super().__init__(settings, CellAllocator(settings.slot_cell_count))
        self.template = template
        self.copies = settings.slot_cell_count
        # An ordered shadow that never votes. It distinguishes recalled from mirrored answers.
        self.ordered_table = (
            SlotCells(settings, Template(template.elements)) if template.shares_rows else None
        )
        # Ordered and sorted keys need no index: their token ids are the pattern.
        self._key_index = KeyIndex(template) if template.has_opaque_keys else None
        # For each pattern of `_key_index`, the ids of the first wildcard values that had its key.
        self._first_values: list[list[int]] = []

    def reuse_tables(self, other: Population) -> None:
        ordered_table = self.ordered_table
        super().reuse_tables(other)
        if ordered_table and self.ordered_table:
            ordered_table.reuse_tables(self.ordered_table)
            self.ordered_table = ordered_table

    def match(self, windows: Windows) -> Matches:
        window, values = extract_bound_values(self.template, windows)
        if self._key_index:
            return Matches(window, self._key_index.encode_batch(values, windows.vocabulary))
        return Matches(window, self.template.sort_bindings(values)[::-1])

    def match_window(self, window: Window, ids: Mapping[str, int]) -> WindowMatches:
        template, tokens = self.template, window.tokens
        last = len(template.elements) - 1
        if not _fits_template(last + 1, len(tokens), window.is_whole, window.in_stream):
            return {}
        for position, token in template.fixed:
            if tokens[last - position] != ids.get(token):
                return {}
        if self._key_index:
            bound = tuple([window.get_token(last - position) for position in template.wildcards])
            return {self._key_index.encode(bound): 1.0}
        values = [tokens[last - position] for position in template.wildcards]
        for group in template.symmetric_groups:
            for index, value in zip(group, sorted([values[i] for i in group]), strict=True):
                values[index] = value
        return {tuple(values[::-1]): 1.0}

    def encode_pattern(self, tokens: Tokens, ids: Mapping[str, int]) -> list[int] | None:
        """Return the pattern of the key of the question `tokens`, or None on a mismatch."""
        if (values := self.template.match_values(tokens)) is None:
            return None
        if self._key_index:
            return list(self._key_index.encode(values))
        binding = np.array([ids.get(token, UNKNOWN) for token in values])
        return list(self.template.sort_bindings(binding)[::-1])

    def compute_writes(self, windows: Windows, next_tokens: Array) -> Writes:
        writes = super().compute_writes(windows, next_tokens)
        if self._key_index:
            first_indices = find_first_occurrences(writes.patterns, len(self._first_values))
            values = extract_bound_values(self.template, windows)[1]
            self._first_values += values.take(first_indices, 1).T.tolist()
        return writes

    def get_pattern_token_ids(self, rows: Array) -> list[list[int]]:
        """Return, for each of `rows`, the ids of wildcard values that have its key."""
        if self._key_index:
            return [self._first_values[i] for i in self.allocator.get_pattern_ids(rows).tolist()]
        return super().get_pattern_token_ids(rows)


def _fits_template(size: int, length: Any, is_whole: Any, in_stream: Any) -> Any:
    """Return whether a template of `size` applies to a window. It takes scalars or arrays."""
    return (is_whole & (length == size)) | (in_stream & (length >= size))


def extract_bound_values(template: Template, windows: Windows) -> tuple[Array, Array]:
    """Return the indices of the `windows` that match `template`, and their wildcard tokens.

    The tokens have shape (wildcards, matches).
    """
    size = len(template)
    if len(windows.tokens) < size:
        return np.empty(0, np.intp), np.empty((len(template.wildcards), 0), np.int32)
    tokens = windows.tokens[:size][::-1]
    matched = _fits_template(size, windows.length, windows.is_whole, windows.in_stream)
    for position, token in template.fixed:
        matched &= tokens[position] == windows.ids.get(token, UNKNOWN)
    window = matched.nonzero()[0]
    return window, tokens.take(template.wildcards, 0).take(window, 1)
