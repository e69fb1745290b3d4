"""A sparse table stored as its writes, so that any row can be read as of any step."""

from collections.abc import Callable
from copy import copy

import numpy as np

from reverie.storage.arrays import LOW_BITS, Array, MinWidthArray, iter_chunks, pack_pair
from reverie.storage.sorted_run import Entries, SortedRun, WriteBatch
from reverie.storage.tiered_index import TieredIndex

_EMPTY_ARRAY = np.empty(0, np.int64)
# Building a run takes several times its final memory, so its number of writes is bounded.
_MAX_RUN_SIZE = 1 << 23


class VersionedSparseTable:
    """A table in which a write multiplies its row by `retention`, then adds to one column."""

    def __init__(self, retention: float = 1.0) -> None:
        self.retention = retention
        self._write_count = 0
        self._is_weighted = False
        self._buffers = [MinWidthArray() for _ in WriteBatch._fields]
        self._runs: TieredIndex[SortedRun] = TieredIndex()

    def write(
        self, steps: Array, rows: Array, columns: Array, weight_exponents: Array | None = None
    ) -> None:
        """Buffer one write for each `(steps[i], rows[i], columns[i])`, until `flush`.

        The steps must follow those of earlier calls, with at most one write per row and step. A
        write adds `0.5 ** weight_exponents[i]`, or 1 if `weight_exponents` is None. A table must
        be given exponents either always or never.
        """
        self._write_count += len(steps)
        self._is_weighted = weight_exponents is not None
        if weight_exponents is None:
            weight_exponents = _EMPTY_ARRAY
        self._buffer_writes(WriteBatch(steps, rows, columns, weight_exponents))
        if len(self._buffers[0]) >= _MAX_RUN_SIZE:
            self.flush()

    def flush(self) -> None:
        """Make the buffered writes readable."""
        self._runs.extend_to(self._write_count, self._build_run, _MAX_RUN_SIZE)

    def with_retention(self, retention: float) -> VersionedSparseTable:
        """Return a read-only table that shares these writes and decays by `retention`."""
        if retention == self.retention:
            return self
        table = copy(self)
        table.retention = retention
        table._runs = self._runs.map(lambda run: copy(run).compute_values(retention))
        return table

    @property
    def max_value_bound(self) -> float:
        """An upper bound on every value at every step. It is tight if there is one run."""
        return sum(run.max_value for run in self._runs)

    @property
    def max_entry_count(self) -> int:
        """An upper bound on the number of distinct `(row, column)` pairs that are written."""
        return sum(run.entry_count for run in self._runs)

    def list_columns(self) -> Array:
        """Return the columns that are ever written, in ascending order."""
        return np.unique(
            np.concatenate([_EMPTY_ARRAY, *(run.list_columns() for run in self._runs)])
        )

    def read(self, rows: Array, steps: Array) -> Entries:
        """Return, for each request i, row `rows[i]` after the writes before `steps[i]`."""
        decay = np.ones(len(rows))
        run_results = [run.read(rows, steps, decay) for run in self._runs]
        if len(run_results) == 1:
            return run_results[0]
        request, column, value = map(
            np.concatenate, zip((_EMPTY_ARRAY,) * 3, *run_results, strict=True)
        )
        keys, entry = np.unique(pack_pair(request, column), return_inverse=True)
        request = (keys >> 32).astype(np.intp, copy=False)
        return Entries(request, keys & LOW_BITS, np.bincount(entry, value).astype(float))

    def read_row(self, row: int, step: int) -> dict[int, float]:
        """Return the value of each column of `row` after the writes before `step`."""
        _, columns, values = self.read(np.array([row]), np.array([step]))
        return dict(zip(columns.tolist(), values.tolist(), strict=True))

    def count_writes(self, rows: Array, step: int) -> Array:
        """Return the number of writes to each of `rows` before `step`."""
        counts = np.zeros(len(rows), np.int64)
        for chunk in iter_chunks(0, len(rows)):
            for run in self._runs:
                counts[chunk] += run.count_writes(rows[chunk], np.full(len(rows[chunk]), step))
        return counts

    def has_write(
        self, rows: Array, columns: Array, steps: Array, predicate: Callable[[Array], Array]
    ) -> Array:
        """Return, for each i, whether `rows[i]` had a write to `columns[i]` before `steps[i]`.

        `predicate` maps an array of write steps to a mask of the writes that count.
        """
        has_match = np.zeros(len(rows), bool)
        for run in self._runs:
            has_match |= run.has_write(rows, columns, steps, predicate)
        return has_match

    def get_row_writes(self, row: int, step: int) -> WriteBatch:
        """Return the writes to `row` before `step`, in step order."""
        run_results = [run.get_row_writes(row) for run in self._runs]
        writes = WriteBatch(
            *map(np.concatenate, zip((_EMPTY_ARRAY,) * 4, *run_results, strict=True))
        )
        order = writes.steps.argsort()[: np.count_nonzero(writes.steps < step)]
        return WriteBatch(*(field[order] for field in writes))

    def _buffer_writes(self, writes: WriteBatch) -> None:
        fields = writes if self._is_weighted else writes[:-1]
        for buffer, values in zip(self._buffers, fields, strict=False):
            buffer.extend(values)

    def _build_run(self, span: slice) -> SortedRun:
        """Return a run of the buffered writes merged with the existing runs inside `span`."""
        for run in self._runs.iter_from(span.start):
            for writes in run.iter_writes():
                self._buffer_writes(writes)
        run = SortedRun(WriteBatch(*(buffer.values for buffer in self._buffers)))
        self._buffers = [MinWidthArray() for _ in WriteBatch._fields]
        return run.compute_values(self.retention)
