"""NumPy helpers and dynamic arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

LOW_BITS = (1 << 32) - 1
_SIGN_BIT, _UINT64_MASK = 1 << 63, (1 << 64) - 1
_FIRST_MULTIPLIER, _SECOND_MULTIPLIER = 0x2545F4914F6CDD1D, 0x369DEA0F31A53F85
_CHUNK_SIZE = 1 << 16
# glibc retains freed blocks of up to 32 MB, so a large buffer skips the sizes in this range.
_MAX_HEAP_BYTES = 1 << 20
_MIN_MMAP_BYTES = 33 << 20


def pack_pair(high: ArrayLike, low: ArrayLike) -> Array:
    """Return int64 keys that sort by `high`, then `low`. Both must be non-negative 32-bit."""
    packed: Array = (np.asarray(high, np.int64) << 32) | np.asarray(low, np.int64)
    return packed


def expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Return `(i, index)` arrays that list every index of every range `starts[i]:stops[i]`."""
    counts = (stops - starts).astype(np.intp, copy=False)
    range_indices = np.arange(len(counts)).repeat(counts)
    indices = np.arange(len(range_indices))
    indices += (stops - counts.cumsum()).take(range_indices)
    return range_indices, indices


def is_constant(values: Array) -> bool:
    """Return whether `values` is not empty and all of its items are equal."""
    return len(values) > 0 and bool((values == values[0]).all())


def find_first_occurrences(ids: Array, first_new_id: int) -> Array:
    """Return the index in `ids` of the first occurrence of each id from `first_new_id` up.

    New ids must first appear in ascending order.
    """
    running_max = np.concatenate([[first_new_id - 1], ids], dtype=np.int32)
    np.maximum.accumulate(running_max, out=running_max)
    return np.flatnonzero(running_max[1:] > running_max[:-1])


def iter_chunks(start: int, stop: int) -> Iterator[slice]:
    """Yield slices that cover `start:stop`, to bound the size of temporary arrays."""
    return (
        slice(first, min(first + _CHUNK_SIZE, stop)) for first in range(start, stop, _CHUNK_SIZE)
    )


def hash_int64(values: Array) -> Array:
    """Hash the int64 array `values` in place and return it. The high bits are mixed best."""
    values *= _FIRST_MULTIPLIER
    values ^= values >> 31
    values *= _SECOND_MULTIPLIER
    return values


def hash_int(value: int) -> int:
    """Return `hash_int64` of one `value`, which is taken modulo 2**64."""
    value = (value * _FIRST_MULTIPLIER + _SIGN_BIT & _UINT64_MASK) - _SIGN_BIT
    return ((value ^ value >> 31) * _SECOND_MULTIPLIER + _SIGN_BIT & _UINT64_MASK) - _SIGN_BIT


class GrowableArray:
    """A one-dimensional array with amortised constant-time append.

    `values` is a view of the current contents.
    """

    def __init__(self, dtype: DTypeLike = np.int32) -> None:
        self._buffer = np.empty(0, dtype)
        self.values: Array = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def __getstate__(self) -> dict[str, Array]:
        """Return the state to pickle or deep-copy, without the uninitialised spare capacity."""
        return {"values": self.values}

    def __setstate__(self, state: dict[str, Array]) -> None:
        """Restore `state`. `values` must alias the buffer, or `extend` drops in-place updates."""
        self._buffer = self.values = state["values"]

    def extend(self, values: ArrayLike) -> None:
        """Append `values`."""
        new_values = values if isinstance(values, list) else np.asarray(values)
        start = len(self.values)
        stop = start + len(new_values)
        if stop > len(self._buffer):
            # Grow fourfold: untouched pages use no physical memory, but every copy does.
            self._resize_buffer(max(stop, 4 * start), self._buffer.dtype)
        self._buffer[start:stop] = new_values
        self.values = self._buffer[:stop]

    def _resize_buffer(self, capacity: int, dtype: DTypeLike) -> None:
        item_bytes = np.dtype(dtype).itemsize
        if capacity * item_bytes > _MAX_HEAP_BYTES:
            capacity = max(capacity, _MIN_MMAP_BYTES // item_bytes)
        self._buffer = np.empty(capacity, dtype)
        self._buffer[: len(self)] = self.values

    def get_prefix(self, count: int | None) -> GrowableArray:
        """Return an array that shares `values[:count]`, and copies them when extended."""
        prefix = GrowableArray.__new__(GrowableArray)
        prefix._buffer = prefix.values = self.values[:count]
        return prefix

    def sort(self, span: slice) -> slice:
        """Sort `values[span]` in place and return `span`, which can then be binary searched."""
        self.values[span].sort()
        return span

    def count_below(self, limits: ArrayLike) -> Array:
        """Return the number of values below each of `limits`. The array must be sorted."""
        # With different dtypes NumPy would convert the whole array on every search.
        return np.asarray(self.values.searchsorted(np.asarray(limits, self.values.dtype)))


class MinWidthArray(GrowableArray):
    """Non-negative integers in the narrowest signed dtype. Widen them before arithmetic."""

    def __init__(self) -> None:
        super().__init__(np.int8)

    def extend(self, values: ArrayLike) -> None:
        """Append `values`, widening the dtype if necessary."""
        max_value = int(np.asarray(values).max(initial=0))
        if max_value >> (8 * self._buffer.itemsize - 1):
            self._resize_buffer(len(self._buffer), np.min_scalar_type(-max_value - 1))
        super().extend(values)
