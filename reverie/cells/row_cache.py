"""A population's rows as dictionaries, which one window reads and writes faster than arrays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby, islice

import numpy as np

from reverie.cells.context import ContextCells
from reverie.cells.population import Population
from reverie.core.windows import TokenIds, Window
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING
from reverie.storage.pattern_index import EMPTY
from reverie.storage.sorted_run import Entries

Row = dict[int, float]
"""The table's value for each token id. It is empty if no cell has the pattern."""

# Sizes are in dictionary entries, which approximate both memory and loading time.
_ROW_SIZE = 4
# A small table is loaded early, because that delay is short. The rest waits for the break-even.
_EARLY_PRELOAD_SIZE, _EARLY_SIZE_PER_MISS = 300_000, 16_000
_SIZE_PER_MISS = 1500
_MAX_PRELOAD_SIZE = 1 << 20


class RowCache:
    """The rows of `cells` as of `step`, by pattern.

    A row is loaded from the table as of `base_step` on first use. Later steps are written only
    here, so `cells` must not evict if `learn` is called. Once misses have cost about as much as
    loading a whole small table, the rest of it is loaded and NumPy is no longer called.
    """

    def __init__(self, cells: Population, base_step: int) -> None:
        self.cells = cells
        self.step = self._base_step = base_step
        self.size = 0
        self._rows: dict[TokenIds, Row] = {}
        self._row_count = cells.allocator.count_allocated(base_step)
        self._is_complete = not self._row_count
        self._miss_count = 0

    def learn(self, examples: Collection[tuple[Window, int]], ids: Mapping[str, int]) -> None:
        """Write each `(window, next token id)` of `examples`, which start at `step`."""
        match_window, retention = self.cells.match_window, self.cells.table.retention
        writes = [
            (pattern, token, weight)
            for window, token in examples
            for pattern, weight in match_window(window, ids).items()
        ]
        if not self._is_complete:
            self._load_rows(pattern for pattern, _, _ in writes)
        rows = self._rows
        for pattern, token, weight in writes:
            if not (row := rows.get(pattern)):
                row = rows[pattern] = {}
                self._index_rows([pattern])
            elif retention != 1:
                for other_token, value in list(row.items()):
                    if decayed := value * retention:
                        row[other_token] = decayed
                    else:
                        del row[other_token]
            row[token] = row.get(token, 0.0) + weight
        self.step += len(examples)
        self.size += len(writes)

    def find_rows(self, window: Window, ids: Mapping[str, int]) -> list[tuple[Row, float]]:
        """Return the row and the activation of each cell that matches `window` exactly."""
        matches = self.cells.match_window(window, ids)
        if not self._is_complete:
            self._load_rows(matches)
        return [
            (row, self.cells.activation * weight)
            for pattern, weight in matches.items()
            if (row := self._rows.get(pattern))
        ]

    def _compute_row_size(self, pattern_length: int) -> int:
        """Return the size of an empty, indexed row whose pattern has `pattern_length` tokens."""
        return _ROW_SIZE

    def _index_rows(self, patterns: Sequence[TokenIds]) -> None:
        """Register the new or preloaded rows of `patterns`, which have the same length."""
        self.size += len(patterns) * self._compute_row_size(len(patterns[0]))

    def _load_rows(self, patterns: Iterable[TokenIds]) -> None:
        missing = list({pattern for pattern in patterns if pattern not in self._rows})
        if not missing or self._preload_if_due(max(map(len, missing))):
            return
        steps = np.full(len(missing), self._base_step)
        pattern_ids = np.array(list(map(self.cells.patterns.find_one, missing)))
        row_ids = self.cells.allocator.find(pattern_ids, steps).tolist()
        for pattern, row_id in zip(missing, row_ids, strict=True):
            row = {} if row_id == MISSING else self.cells.table.read_row(row_id, self._base_step)
            self._rows[pattern] = row
            self.size += _ROW_SIZE + len(row)

    def _preload_if_due(self, pattern_length: int) -> bool:
        """Count a miss at `pattern_length`, and return whether it has loaded the whole table."""
        self._miss_count += 1
        size = self._row_count * self._compute_row_size(pattern_length)
        size += self.cells.table.max_entry_count
        budget = min(self._miss_count * _EARLY_SIZE_PER_MISS, _EARLY_PRELOAD_SIZE)
        if size > min(budget + self._miss_count * _SIZE_PER_MISS, _MAX_PRELOAD_SIZE):
            return False
        row_ids = self.cells.allocator.get_resident_rows(self._base_step)
        request, token, value = self.cells.table.read(
            row_ids, np.full(len(row_ids), self._base_step)
        )
        entries = zip(token.tolist(), value.tolist(), strict=True)
        counts = np.bincount(request, minlength=len(row_ids)).tolist()
        patterns, rows = self._get_patterns(row_ids), self._rows
        for pattern, count in zip(patterns, counts, strict=True):
            row = dict(islice(entries, count))
            rows[pattern] = rows.get(pattern) or row
        for _, group in groupby(sorted(patterns, key=len), len):
            self._index_rows(list(group))
        self.size += len(token)
        self._is_complete = True
        return True

    def _get_patterns(self, row_ids: Array) -> list[TokenIds]:
        tokens = self.cells.patterns.get_tokens(self.cells.allocator.get_pattern_ids(row_ids))
        lengths = (tokens != EMPTY).sum(axis=0).tolist()
        padded = zip(*tokens.tolist(), strict=True)
        return [ids[:size] for ids, size in zip(padded, lengths, strict=True)]


class ContextRowCache(RowCache):
    """A `RowCache` that also finds near matches."""

    cells: ContextCells

    def __init__(self, cells: ContextCells, base_step: int) -> None:
        super().__init__(cells, base_step)
        # For each position, oldest first: the added rows by their other tokens, then by that one.
        self._groups: list[dict[TokenIds, dict[int, Row]]] = []
        # The merged row of each group, by its `id`, as of `_query_step`.
        self._merged_rows: dict[int, Row] = {}
        self._query_step: int | None = None
        self._near_activations: dict[tuple[int, int], float] = {}

    def find_near_rows(self, tokens: TokenIds) -> tuple[list[tuple[Row, float]], Entries | None]:
        """Return the near matches of the window `tokens`.

        The result is rows with their activations, and the votes of any rows that are only in the
        table. A row may stand for several cells, so only the sum of the votes is meaningful.
        """
        if len(tokens) < 2:
            return [], None
        rows, stored_ids = self._find_stored_neighbours(tokens)
        count = len(rows) + (0 if stored_ids is None else len(stored_ids))
        # Merging pays off only if several windows are read between writes.
        use_merged_rows = self._query_step == self.step
        if not use_merged_rows:
            self._query_step, self._merged_rows = self.step, {}
        merged: list[tuple[Row, int]] = []
        own_count = 0
        for groups, others, own_token in self._iter_positions(tokens):
            if (group := groups.get(others)) is None:
                continue
            has_own_row = own_token in group
            count += len(group) - has_own_row
            if use_merged_rows and len(group) > 2:
                merged.append((self._get_merged_row(group), len(group)))
                own_count += has_own_row
            else:
                rows += [row for token, row in group.items() if token != own_token]
        if own_count:  # The merged rows include the window's own cell, which is no near match.
            merged.append((self._rows[tokens], -own_count))
        activation = self._get_near_activation(len(tokens), count or 1)
        matches = [(row, activation) for row in rows]
        matches += [(row, activation * cell_count) for row, cell_count in merged]
        if stored_ids is None or not len(stored_ids):
            return matches, None
        steps = np.full(len(stored_ids), self._base_step)
        request, token, preference = self.cells.read_voting_preferences(stored_ids, steps)
        return matches, Entries(request, token, preference * activation)

    def _get_near_activation(self, length: int, match_count: int) -> float:
        """Return `compute_near_activation`, whose NumPy call is slow on scalars."""
        if (key := (length, match_count)) not in self._near_activations:
            self._near_activations[key] = float(self.cells.compute_near_activation(*key))
        return self._near_activations[key]

    def _get_merged_row(self, group: dict[int, Row]) -> Row:
        """Return the sum of the rows of `group`, each scaled to sum to 1."""
        if (merged := self._merged_rows.get(id(group))) is None:
            merged = self._merged_rows[id(group)] = defaultdict(float)
            for row in group.values():
                total = sum(row.values())
                for token, value in row.items():
                    merged[token] += value / total
        return merged

    def _find_stored_neighbours(self, tokens: TokenIds) -> tuple[list[Row], Array | None]:
        """Return the neighbours that `_groups` lacks: the cached rows, and the others' ids."""
        if self._is_complete or self._preload_if_due(len(tokens)):
            return [], None
        row_ids = self.cells.find_window_neighbours(tokens, self._base_step)
        if not len(row_ids) or self.step == self._base_step:
            return [], row_ids
        rows = list(map(self._rows.get, self._get_patterns(row_ids)))
        return list(filter(None, rows)), row_ids[[not row for row in rows]]

    def _compute_row_size(self, pattern_length: int) -> int:
        return _ROW_SIZE + pattern_length * (_ROW_SIZE + pattern_length // 8)

    def _index_rows(self, patterns: Sequence[TokenIds]) -> None:
        length, self._query_step = len(patterns[0]), None
        while len(self._groups) < length:
            self._groups.append(defaultdict(dict))
        for pattern in patterns:
            row = self._rows[pattern]
            for groups, others, token in self._iter_positions(pattern):
                groups[others][token] = row
        super()._index_rows(patterns)

    def _iter_positions(
        self, pattern: TokenIds
    ) -> Iterator[tuple[dict[TokenIds, dict[int, Row]], TokenIds, int]]:
        """Yield each position's groups, with the other tokens of `pattern` and its token there."""
        others = combinations(pattern, len(pattern) - 1)
        return zip(self._groups, others, pattern[::-1], strict=False)
