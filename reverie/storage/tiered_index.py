"""A size-tiered index over an append-only array, as in a log-structured merge tree."""

from collections.abc import Callable, Iterator
from copy import copy
from math import inf

_SIZE_RATIO = 3
_MIN_TIER_SIZE = 512


class TieredIndex[Index]:
    """Indexes that cover consecutive spans of an array, each much smaller than the previous.

    A bulk load creates one tier. A small append rebuilds only the newest tiers.
    """

    def __init__(self) -> None:
        self._tiers: list[tuple[int, Index]] = []
        self._indexed_count = 0

    def __iter__(self) -> Iterator[Index]:
        """Yield the indexes, newest first."""
        return (index for _, index in reversed(self._tiers))

    def iter_from(self, start: int) -> Iterator[Index]:
        """Yield the indexes whose span begins at or after `start`, oldest first."""
        return (index for tier_start, index in self._tiers if tier_start >= start)

    def map(self, transform: Callable[[Index], Index]) -> TieredIndex[Index]:
        """Return a copy with `transform` applied to each index."""
        result = copy(self)
        result._tiers = [(start, transform(index)) for start, index in self._tiers]
        return result

    def extend_to(self, stop: int, build: Callable[[slice], Index], max_size: float = inf) -> None:
        """Cover the array up to `stop`, calling `build` once on the span of the merged tiers.

        Tiers are not merged into one larger than `max_size`.
        """
        if stop == self._indexed_count:
            return
        start, tiers = self._indexed_count, list(self._tiers)
        while tiers and start - tiers[-1][0] < max((stop - start) * _SIZE_RATIO, _MIN_TIER_SIZE):
            if stop - tiers[-1][0] > max_size:
                break
            start = tiers.pop()[0]
        self._tiers = [*tiers, (start, build(slice(start, stop)))]
        self._indexed_count = stop
