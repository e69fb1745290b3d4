"""Equality lookup for rows of token ids."""

from typing import Any

import numpy as np

from reverie.storage.arrays import Array, GrowableArray
from reverie.storage.hash_table import MISSING
from reverie.storage.pattern_index import MAX_TOKEN_ID

# Up to this many rows, a dictionary is faster than the fixed cost of the NumPy calls.
_MAX_SCALAR_ROWS = 24
# The ids from -1 to `MAX_TOKEN_ID` are the digits of a packed key.
_KEY_WEIGHTS = (MAX_TOKEN_ID + 2) ** np.arange(3, dtype=np.int64)
_MAX_TABLE_SIZE_PER_ROW = 64


class RowIndex:
    """Maps a row to the index of its first occurrence among the appended rows.

    Large batches are stored as sorted keys. Small ones are buffered in a dictionary.

    Attributes:
        first_indices: For each appended row, the index of the first row that equals it.
    """

    def __init__(self) -> None:
        self.first_indices = GrowableArray(np.intp)
        self._sorted_run: tuple[Array, Array] | None = None
        self._buffer: dict[Any, int] = {}

    def extend(self, rows: Array) -> Array:
        """Append `rows`, and return the index of the first occurrence of each."""
        keys, start = pack_rows(rows), len(self.first_indices)
        if len(keys) <= _MAX_SCALAR_ROWS:
            indices = []
            for row_index, key in enumerate(keys.tolist(), start):
                index = self._find_key(key)
                indices.append(self._buffer.setdefault(key, row_index) if index < 0 else index)
            self.first_indices.extend(indices)
        else:
            distinct_keys, first_indices, inverse = _group_keys(keys)
            stored_indices = self._find_keys(distinct_keys)
            is_new = stored_indices == MISSING
            first_indices = np.where(is_new, first_indices + start, stored_indices)
            self._merge_run(distinct_keys[is_new], first_indices[is_new])
            self.first_indices.extend(first_indices[inverse])
        return self.first_indices.values[start:]

    def find(self, rows: Array, row_count: int) -> Array:
        """Return the first index of each of `rows` in the first `row_count` rows, or `MISSING`."""
        keys = pack_rows(rows)
        if len(keys) <= _MAX_SCALAR_ROWS:
            indices = np.fromiter(map(self._find_key, keys.tolist()), np.intp, len(keys))
        else:
            indices = self._find_keys(keys)
        if row_count < len(self.first_indices):
            indices[indices >= row_count] = MISSING
        return indices

    def _find_key(self, key: Any) -> int:
        index = self._buffer.get(key, MISSING)
        if index == MISSING and self._sorted_run:
            keys, indices = self._sorted_run
            position = keys.searchsorted(key)
            if position < len(keys) and keys[position] == key:
                return int(indices[position])
        return index

    def _find_keys(self, keys: Array) -> Array:
        if buffer := self._buffer:
            buffered_keys = np.array(list(buffer), keys.dtype)
            order = buffered_keys.argsort()
            self._merge_run(buffered_keys[order], np.array(list(buffer.values()))[order])
            self._buffer = {}
        if not self._sorted_run:
            return np.full(len(keys), MISSING)
        stored_keys, indices = self._sorted_run
        positions = stored_keys.searchsorted(keys)
        is_found = stored_keys.take(positions, mode="clip") == keys
        return np.where(is_found, indices.take(positions, mode="clip"), MISSING)

    def _merge_run(self, keys: Array, indices: Array) -> None:
        """Store the sorted, new `keys` with their row `indices`."""
        if self._sorted_run:
            keys = np.concatenate([self._sorted_run[0], keys])
            # A stable sort merges two sorted runs in linear time.
            order = keys.argsort(kind="stable")
            keys, indices = keys[order], np.concatenate([self._sorted_run[1], indices])[order]
        self._sorted_run = keys, indices


def pack_rows(rows: Array) -> Array:
    """Return a sortable key for each of `rows` of token ids. Only equal rows have equal keys."""
    if rows.shape[1] <= len(_KEY_WEIGHTS):
        keys: Array = rows.dot(_KEY_WEIGHTS[: rows.shape[1]])
        return keys
    return np.ascontiguousarray(rows, np.int32).view(f"S{4 * rows.shape[1]}")[:, 0]


def find_first_indices(rows: Array) -> Array:
    """Return, for each of `rows` of token ids, the index of the first row that equals it."""
    if not len(rows):
        return np.empty(0, np.intp)
    if rows.shape[1] == 1 and (max_id := rows.max()) < _MAX_TABLE_SIZE_PER_ROW * len(rows):
        index_by_id = np.full(max_id + 1, len(rows))
        np.minimum.at(index_by_id, rows[:, 0], np.arange(len(rows)))
        return index_by_id.take(rows[:, 0])
    _, first_indices, inverse = _group_keys(pack_rows(rows))
    return first_indices.take(inverse)


def _group_keys(keys: Array) -> tuple[Array, Array, Array]:
    """Return the sorted distinct `keys`, the first index of each, and the rank of every key."""
    order = keys.argsort()
    sorted_keys = keys[order]
    is_start = np.concatenate([[True], sorted_keys[1:] != sorted_keys[:-1]])
    starts, inverse = is_start.nonzero()[0], np.empty(len(keys), np.intp)
    inverse[order] = is_start.cumsum() - 1
    return sorted_keys[starts], np.minimum.reduceat(order, starts), inverse
