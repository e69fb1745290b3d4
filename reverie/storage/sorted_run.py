"""An immutable run of table writes, sorted so that a row is found by binary search."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reverie.storage.arrays import Array, expand_ranges, iter_chunks, pack_pair


class Entries(NamedTuple):
    """Non-zero table values, sorted by request and then by column.

    A request is the index of one `(row, step)` pair in a batched read.
    """

    request: Array
    column: Array
    value: Array

    def contains(self, requests: Array, columns: Array) -> Array:
        """Return, for each i, whether there is an entry at `(requests[i], columns[i])`."""
        keys, query_keys = pack_pair(self.request, self.column), pack_pair(requests, columns)
        is_present: Array = keys.searchsorted(query_keys, "right") > keys.searchsorted(query_keys)
        return is_present


class WriteBatch(NamedTuple):
    """Parallel arrays of writes. A write adds `0.5 ** weight_exponent` to one table entry."""

    steps: Array
    rows: Array
    columns: Array
    weight_exponents: Array


class SortedRun:
    """The writes of a span of steps.

    The writes are sorted by entry (row and column), then by step. Each entry is stored once, and
    each write is one integer that packs its step and its weight exponent.
    """

    def __init__(self, writes: WriteBatch) -> None:
        """Sort `writes`, whose `weight_exponents` may be empty. Call `compute_values` next."""
        steps, rows, columns, exponents = writes
        self._write_count = len(rows)
        self._column_count = int(columns.max()) + 1
        self._first_step = int(steps.min())
        self._step_count = int(steps.max()) + 1 - self._first_step
        self._max_exponent = int(exponents.max(initial=0))
        self._exponent_bits = self._max_exponent.bit_length()
        entry_shift = self._step_count.bit_length() + self._exponent_bits
        packed = np.multiply(rows, self._column_count, dtype=np.int64)
        packed += columns
        # Entries that do not fit in 62 bits with the other fields are replaced by their ranks.
        entries_by_rank = None
        if int(packed.max()).bit_length() + entry_shift > 62:
            entries_by_rank, ranks = np.unique(packed, return_inverse=True)
            packed = ranks.astype(np.int64)
        for chunk in iter_chunks(0, self._write_count):
            packed_chunk = packed[chunk]
            packed_chunk <<= self._step_count.bit_length()
            packed_chunk |= steps[chunk] - self._first_step
            if self._exponent_bits:
                packed_chunk <<= self._exponent_bits
                packed_chunk |= exponents[chunk]
        packed.sort()
        self._entry_bounds = _compute_entry_bounds(packed, entry_shift)
        entries = packed[self._entry_bounds[:-1]]
        entries >>= entry_shift
        self._entries = _narrow_dtype(entries if entries_by_rank is None else entries_by_rank)
        packed &= (1 << entry_shift) - 1
        self._writes = packed.astype(np.int32) if entry_shift < 32 else packed
        # For each write, the number of earlier writes to its row. Only decay needs it.
        self._write_ordinals: Array | None = None

    def compute_values(self, retention: float) -> SortedRun:
        """Compute each entry's value after each write under `retention`, and return `self`."""
        self._retention = retention
        if retention == 1:
            self._write_ordinals = None
        elif self._write_ordinals is None:
            self._write_ordinals = self._compute_write_ordinals()
        for name in ("max_value", "_running_sums"):
            vars(self).pop(name, None)
        self._is_plain_count = retention == 1 and not self._exponent_bits
        # Without decay, only a read inside this run's span of steps needs `_running_sums`.
        self._totals = self._compute_totals() if retention == 1 and self._exponent_bits else None
        return self

    @property
    def entry_count(self) -> int:
        """The number of distinct `(row, column)` pairs that are written."""
        return len(self._entry_bounds) - 1

    @cached_property
    def max_value(self) -> float:
        """The largest value that any entry reaches from the writes of this run."""
        if self._is_plain_count:
            return float(np.diff(self._entry_bounds).max())
        if self._totals is not None:
            return float(self._totals.max())
        max_first_weight = 0.5 ** int(self._get_exponents(self._entry_bounds[:-1]).min())
        return float(max(self._running_sums.max(initial=0), max_first_weight))

    def read(self, rows: Array, steps: Array, decay: Array) -> Entries:
        """Return this run's contribution to each `rows[i]` before `steps[i]`.

        `decay` is the factor that newer runs apply to each request. It is updated in place to
        include this run.
        """
        request, entry, first, stop = self._find_write_ranges(rows, steps)
        write_counts, last = stop - first, stop - 1
        value = write_counts.astype(float)
        if not self._is_plain_count:
            is_partial = write_counts > 0
            if self._totals is not None:
                is_total = stop == self._entry_bounds[entry + 1]
                value[is_total] = self._totals[entry[is_total]]
                is_partial &= ~is_total
            if is_partial.any():
                is_first = is_partial & (write_counts == 1)
                value[is_first] = 0.5 ** self._get_exponents(first[is_first])
                if (is_later := is_partial & ~is_first).any():
                    value[is_later] = self._running_sums[(last - entry - 1)[is_later]]
        if self._write_ordinals is not None:
            row_write_counts = np.bincount(request, write_counts, len(rows))
            later_writes = (row_write_counts[request] - self._write_ordinals[last] - 1).clip(0)
            value *= self._retention**later_writes * decay[request]
            decay *= self._retention**row_write_counts
        is_nonzero = value > 0
        columns = self._get_columns(entry[is_nonzero])
        return Entries(request[is_nonzero], columns, value[is_nonzero])

    def count_writes(self, rows: Array, steps: Array) -> Array:
        """Return the number of writes to each `rows[i]` before `steps[i]`."""
        request, _, first, stop = self._find_write_ranges(rows, steps)
        return np.bincount(request, stop - first, len(rows)).astype(np.int64)

    def has_write(
        self, rows: Array, columns: Array, steps: Array, predicate: Callable[[Array], Array]
    ) -> Array:
        """See `VersionedSparseTable.has_write`."""
        request, entry, first, stop = self._find_write_ranges(rows, steps)
        selected = (first < stop) & (self._get_columns(entry) == columns[request])
        request, first, stop = request[selected], first[selected], stop[selected]
        has_match = np.zeros(len(rows), bool)
        # The first write usually decides, which keeps the cost independent of the epoch count.
        has_match[request] = predicate(self._get_steps(first))
        remaining = ~has_match[request]
        request, first, stop = request[remaining], first[remaining], stop[remaining]
        # Requests for one entry at many steps share one pass over its writes.
        starts, entry = np.unique(first, return_inverse=True)
        stops = starts.copy()
        np.maximum.at(stops, entry, stop)
        writes = expand_ranges(starts, stops)[1]
        accepted = writes[predicate(self._get_steps(writes))]
        has_match[request] = accepted.searchsorted(first) < accepted.searchsorted(stop)
        return has_match

    def list_columns(self) -> Array:
        """Return the distinct columns that are written, in ascending order."""
        return np.unique(self._get_columns(slice(None)))

    def get_row_writes(self, row: int) -> WriteBatch:
        """Return the writes to `row`, sorted by column and then by step."""
        start, stop = self._entry_bounds[self._count_entries_before(np.array([row, row + 1]))]
        return self._unpack_writes(slice(start, stop))

    def iter_writes(self) -> Iterator[WriteBatch]:
        """Yield all the writes, in chunks."""
        return map(self._unpack_writes, iter_chunks(0, self._write_count))

    def _find_write_ranges(self, rows: Array, steps: Array) -> tuple[Array, Array, Array, Array]:
        """Return `(request, entry, first, stop)` for each entry of each of `rows`.

        `first:stop` is the range of the entry's writes before the request's step.
        """
        # Interleaving the searches for a row's start and end keeps them in the CPU cache.
        row_bounds = self._count_entries_before(np.add.outer(rows.astype(np.int64), (0, 1)))
        request, entry = expand_ranges(*row_bounds.T)
        first, limits = self._entry_bounds[entry].astype(np.int64), steps - self._first_step
        stop = self._entry_bounds[entry + 1].astype(np.int64)
        if limits.min(initial=self._step_count) == self._step_count:
            return request, entry, first, stop
        limits = limits.astype(np.int64).clip(0, self._step_count) << self._exponent_bits
        return request, entry, first, _search_ranges(self._writes, first, stop, limits[request])

    def _get_columns(self, entries: Array | slice) -> Array:
        return self._entries[entries].astype(np.int64) % self._column_count

    def _get_exponents(self, writes: Array | slice) -> Array:
        return self._writes[writes] & ((1 << self._exponent_bits) - 1)

    def _get_steps(self, writes: Array | slice) -> Array:
        offsets: Array = self._writes[writes] >> self._exponent_bits
        return offsets.astype(np.int64) + self._first_step

    def _unpack_writes(self, chunk: slice) -> WriteBatch:
        steps = self._get_steps(chunk)
        limits = np.array([chunk.start, chunk.stop], np.int32)
        first, last = self._entry_bounds.searchsorted(limits, "right") - 1
        counts = np.diff(self._entry_bounds[first : last + 2].clip(*limits))
        entries = np.repeat(self._entries[first : last + 1].astype(np.int64), counts)
        rows = entries // self._column_count
        return WriteBatch(
            steps, rows, entries - rows * self._column_count, self._get_exponents(chunk)
        )

    def _count_entries_before(self, rows: Array) -> Array:
        """Return the number of entries in the rows below each of `rows`."""
        limits = np.multiply(rows, self._column_count, dtype=np.int64)
        limits = np.minimum(np.maximum(limits, 0), int(self._entries[-1]) + 1)
        return np.asarray(self._entries.searchsorted(limits.astype(self._entries.dtype)))

    def _iter_row_chunks(self) -> Iterator[tuple[slice, Array]]:
        """Yield chunks of writes that split no row, each with the offsets of its entries."""
        samples = np.array([chunk.start for chunk in iter_chunks(0, self._write_count)])
        sample_entries = self._entry_bounds.searchsorted(samples.astype(np.int32), "right") - 1
        sample_rows = self._entries[sample_entries].astype(np.int64) // self._column_count
        boundaries = self._count_entries_before(sample_rows).tolist()
        for first, stop in pairwise(dict.fromkeys([*boundaries, len(self._entry_bounds) - 1])):
            starts = self._entry_bounds[first:stop]
            yield slice(starts[0], self._entry_bounds[stop]), starts - starts[0]

    def _compute_totals(self) -> Array:
        """Return the sum of the weights of each entry."""
        weights = np.ldexp(1.0, -np.arange(self._max_exponent + 1, dtype=np.int32))
        return np.concatenate(
            [
                np.add.reduceat(weights[self._get_exponents(chunk)], starts)
                for chunk, starts in self._iter_row_chunks()
            ]
        )

    @cached_property
    def _running_sums(self) -> Array:
        """Each entry's value after each write but the first, whose value is its weight."""
        ordinals = self._write_ordinals
        # float32 represents integer multiples of the minimum weight exactly, up to 2**24.
        fits_float32 = (
            ordinals is None
            and int(np.diff(self._entry_bounds).max()) << self._max_exponent <= 2**24
        )
        values = np.empty(
            self._write_count + 1 - len(self._entry_bounds), np.float32 if fits_float32 else float
        )
        value_count = 0
        for chunk, starts in self._iter_row_chunks():
            sums = np.ldexp(1.0, -self._get_exponents(chunk).astype(np.int32))
            if ordinals is None:
                # Reset the sum at each entry. This is exact, because weights are powers of two.
                sums[starts[1:]] -= np.add.reduceat(sums, starts)[:-1]
                np.cumsum(sums, out=sums)
            else:
                factors = self._retention ** np.diff(ordinals[chunk], prepend=0).clip(0)
                factors[starts] = 0
                _accumulate_with_decay(sums, factors)
            later_sums = np.delete(sums, starts)
            values[value_count : value_count + len(later_sums)] = later_sums
            value_count += len(later_sums)
        return values

    def _compute_write_ordinals(self) -> Array:
        ordinals = np.empty(self._write_count, np.int32)
        for chunk, _ in self._iter_row_chunks():
            steps, rows, *_ = self._unpack_writes(chunk)
            indices = np.arange(len(rows))
            row_start = np.maximum.accumulate(indices * (np.diff(rows, prepend=0) > 0))
            ordinals[chunk][pack_pair(rows, steps).argsort()] = indices - row_start
        return ordinals


def _compute_entry_bounds(packed: Array, entry_shift: int) -> Array:
    """Return the index in `packed` of each entry's first write, followed by the write count."""
    chunks = [np.zeros(1, np.int32)]
    for chunk in iter_chunks(0, len(packed) - 1):
        changes = np.flatnonzero((packed[1:][chunk] ^ packed[chunk]) >= (1 << entry_shift))
        chunks.append((changes + (chunk.start + 1)).astype(np.int32))
    return np.concatenate([*chunks, np.array([len(packed)], np.int32)])


def _narrow_dtype(entries: Array) -> Array:
    """Return the sorted `entries` as int32, if that also holds the value after the last one."""
    return entries.astype(np.int32 if entries[-1] < 2**31 - 1 else np.int64, copy=False)


def _search_ranges(values: Array, starts: Array, stops: Array, limits: Array) -> Array:
    """Return the index of the first value from `limits[i]` up in `values[starts[i]:stops[i]]`.

    Each range must be sorted and not empty. The result is `stops[i]` if there is no such value.
    """
    below, last = starts - 1, stops - 1
    for bit in reversed(range(int((stops - starts).max(initial=0)).bit_length())):
        probes = np.minimum(below + (1 << bit), last)
        below = np.where(values[probes] < limits, probes, below)
    indices: Array = below + 1
    return indices


def _accumulate_with_decay(weights: Array, factors: Array) -> None:
    """Apply `weights[i] += factors[i] * weights[i - 1]` in order, as a parallel scan."""
    stride = 1
    while factors.any():
        weights[stride:] += factors[stride:] * weights[:-stride]
        factors[stride:] *= factors[:-stride].copy()
        stride *= 2
