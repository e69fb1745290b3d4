"""Allocation of cells to patterns, queryable as of any step.

Each allocation of a cell to a pattern is one row of the population's table. A reused cell
therefore starts with an empty row, and its previous row remains readable at earlier steps.
"""

from collections import OrderedDict

import numpy as np

from reverie.storage.arrays import (
    LOW_BITS,
    Array,
    GrowableArray,
    MinWidthArray,
    find_first_occurrences,
    is_constant,
    pack_pair,
)
from reverie.storage.hash_table import MISSING
from reverie.storage.tiered_index import TieredIndex

NOT_EVICTED = np.iinfo(np.int32).max


class CellAllocator:
    """An allocator without a limit: pattern n permanently gets cell n and row n.

    `allocated_at` holds the step at which each row was allocated.
    """

    def __init__(self, initial_capacity: int) -> None:
        self.initial_capacity = initial_capacity
        self.allocated_at = GrowableArray()

    def assign(self, patterns: Array, steps: Array) -> Array:
        """Return the row for each write of `patterns[i]` at `steps[i]`, allocating as needed."""
        self.allocated_at.extend(steps[find_first_occurrences(patterns, len(self.allocated_at))])
        return patterns

    def find(self, patterns: Array, steps: Array) -> Array:
        """Return the row allocated to each `patterns[i]` as of `steps[i]`, or `MISSING`."""
        return self._find_latest_rows(patterns, steps)

    def find_written_rows(self, patterns: Array, steps: Array) -> Array:
        """Return the row that `assign` returned for each `patterns[i]` at `steps[i]`."""
        return self._find_latest_rows(patterns, steps + 1)

    def _find_latest_rows(self, patterns: Array, steps: Array) -> Array:
        row_counts = self.allocated_at.count_below(steps[:1] if is_constant(steps) else steps)
        return np.where(patterns < row_counts, patterns, MISSING)

    def count_allocated(self, step: int) -> int:
        """Return the number of cells in use as of `step`."""
        return int(self.allocated_at.count_below(step))

    def get_resident_rows(self, step: int) -> Array:
        """Return the row of each cell in use as of `step`, in order of cell id."""
        return np.arange(self.count_allocated(step))

    def get_cell_ids(self, rows: Array) -> Array:
        """Return the cell id of each of `rows`."""
        return rows

    def get_pattern_ids(self, rows: Array) -> Array:
        """Return the pattern id of each of `rows`."""
        return rows

    def get_pattern_rows(self, pattern: int) -> Array:
        """Return every row ever allocated to `pattern`, oldest first."""
        return np.array([] if pattern == MISSING else [pattern], np.int64)

    def get_cell_rows(self, cell: int) -> Array:
        """Return every row that `cell` has ever held, oldest first."""
        return np.flatnonzero(self.get_cell_ids(np.arange(len(self.allocated_at))) == cell)

    def get_eviction_steps(self, rows: Array) -> Array:
        """Return the step at which each of `rows` was evicted, or `NOT_EVICTED`."""
        return np.full(len(rows), NOT_EVICTED)


class LruCellAllocator(CellAllocator):
    """An allocator that evicts the least recently written cell once `capacity` is reached."""

    def __init__(self, initial_capacity: int) -> None:
        super().__init__(initial_capacity)
        self.capacity = initial_capacity
        # Before the first eviction, recency is the ordinal of each cell's last write.
        self._write_count = 0
        self._last_write_ordinals = GrowableArray(np.int64)
        # Afterwards it is the order of this map from pattern to `pack_pair(row, cell)`.
        self._resident: OrderedDict[int, int] = OrderedDict()
        # Indexed by row.
        self._cell_ids = MinWidthArray()
        self._pattern_ids = MinWidthArray()
        self._evicted_at = GrowableArray()
        # `pack_pair(pattern, row)` for every allocation, sorted within each tier.
        self._allocations = GrowableArray(np.int64)
        self._tiers: TieredIndex[slice] = TieredIndex()

    def find_growth_steps(self, patterns: Array, steps: Array) -> Array:
        """Return those of `steps` at which `patterns` need a cell beyond `capacity`.

        The result is valid only before the first eviction.
        """
        return steps[find_first_occurrences(patterns, max(self.capacity, len(self.allocated_at)))]

    def assign(self, patterns: Array, steps: Array) -> Array:
        if not self._resident and patterns.max(initial=0) < self.capacity:
            return self._assign_free_cells(patterns, steps)
        if not self._resident:
            lru_order = self._last_write_ordinals.values.argsort()
            self._resident.update(
                zip(lru_order.tolist(), pack_pair(lru_order, lru_order).tolist(), strict=True)
            )
        return self._assign_with_eviction(patterns, steps)

    def _assign_free_cells(self, patterns: Array, steps: Array) -> Array:
        first = find_first_occurrences(patterns, len(self.allocated_at))
        self._record_allocations(steps[first], patterns[first], patterns[first])
        self._last_write_ordinals.extend(np.zeros_like(first))
        np.maximum.at(
            self._last_write_ordinals.values, patterns, self._write_count + np.arange(len(patterns))
        )
        self._write_count += len(patterns)
        return patterns

    def _assign_with_eviction(self, patterns: Array, steps: Array) -> Array:
        resident, next_row = self._resident, len(self.allocated_at)
        assignments: list[int] = []
        evicted: list[int] = []
        for pattern in patterns.tolist():
            if (assignment := resident.get(pattern)) is not None:
                resident.move_to_end(pattern)
            else:
                if (cell := len(resident)) == self.capacity:
                    evicted.append(victim := resident.popitem(last=False)[1])
                    cell = victim & LOW_BITS
                assignment = resident[pattern] = next_row << 32 | cell
                next_row += 1
            assignments.append(assignment)
        packed = np.array(assignments, np.int64)
        rows = packed >> 32
        first = find_first_occurrences(rows, len(self.allocated_at))
        self._record_allocations(steps[first], patterns[first], packed[first] & LOW_BITS)
        # Free cells are used first, so the evictions belong to the last allocations.
        evicted_rows = np.array(evicted, np.int64) >> 32
        self._evicted_at.values[evicted_rows] = steps[first[len(first) - len(evicted) :]]
        return rows

    def find(self, patterns: Array, steps: Array) -> Array:
        rows = self._find_latest_rows(patterns, steps)
        allocated = np.flatnonzero(rows != MISSING)
        rows[allocated[self._evicted_at.values[rows[allocated]] < steps[allocated]]] = MISSING
        return rows

    def _find_latest_rows(self, patterns: Array, steps: Array) -> Array:
        rows = np.full(len(patterns), MISSING)
        limits = pack_pair(patterns, self.allocated_at.count_below(steps))
        for span in self._tiers:
            allocations = self._allocations.values[span]
            latest = allocations[allocations.searchsorted(limits) - 1]
            is_match = (latest >> 32 == patterns) & (latest < limits) & (rows == MISSING)
            rows[is_match] = latest[is_match] & LOW_BITS
        return rows

    def count_allocated(self, step: int) -> int:
        return min(super().count_allocated(step), self.capacity)

    def get_resident_rows(self, step: int) -> Array:
        rows = np.flatnonzero(
            self._evicted_at.values[: int(self.allocated_at.count_below(step))] >= step
        )
        return rows[self.get_cell_ids(rows).argsort()]

    def get_cell_ids(self, rows: Array) -> Array:
        return self._cell_ids.values[rows].astype(np.int64)

    def get_pattern_ids(self, rows: Array) -> Array:
        return self._pattern_ids.values[rows].astype(np.int64)

    def get_pattern_rows(self, pattern: int) -> Array:
        return np.flatnonzero(self._pattern_ids.values == pattern)

    def get_eviction_steps(self, rows: Array) -> Array:
        return self._evicted_at.values[rows]

    def _record_allocations(self, steps: Array, patterns: Array, cells: Array) -> None:
        self._allocations.extend(
            pack_pair(patterns, len(self.allocated_at) + np.arange(len(steps)))
        )
        self._tiers.extend_to(len(self._allocations), self._allocations.sort)
        self.allocated_at.extend(steps)
        self._pattern_ids.extend(patterns)
        self._cell_ids.extend(cells)
        self._evicted_at.extend(np.full(len(steps), NOT_EVICTED))
