"""Exact ids for token patterns of any length, in order of first appearance."""

from collections.abc import Sequence

import numpy as np

from reverie.storage.arrays import Array
from reverie.storage.hash_table import Int64HashTable

_TOKEN_BITS = 21
_TOKEN_MASK = (1 << _TOKEN_BITS) - 1
_TOKENS_PER_KEY = 3

EMPTY = -1
MAX_TOKEN_ID = _TOKEN_MASK - 1


class PatternIndex:
    """Assigns ids to token patterns.

    A batch has shape (positions, patterns), with the newest token first and `EMPTY` as padding.
    The oldest three tokens pack into one key. Each newer token is packed with the id of the prefix
    before it, so keys neither overflow nor collide, and the windows of a fact share prefixes.
    """

    def __init__(self) -> None:
        self._prefixes = Int64HashTable()
        self._patterns = Int64HashTable()

    def __len__(self) -> int:
        return len(self._patterns.keys)

    def find(self, patterns: Array) -> Array:
        """Return the id of each of `patterns`, or `MISSING`."""
        return self._patterns.find(self._compute_keys(patterns, add_prefixes=False))

    def find_one(self, pattern: Sequence[int]) -> int:
        """Return the id of one unpadded `pattern`, or `MISSING`."""
        key = 0
        for position, token in enumerate(reversed(pattern)):
            if position < _TOKENS_PER_KEY:
                key = key << _TOKEN_BITS | token + 1
            else:
                key = -2 - self._prefixes.find_one(key) << _TOKEN_BITS | token + 1
        return self._patterns.find_one(key)

    def add(self, patterns: Array) -> Array:
        """Return the id of each of `patterns`, assigning ids to the new ones."""
        return self._patterns.add(self._compute_keys(patterns, add_prefixes=True))

    def get_tokens(self, ids: Array) -> Array:
        """Return the batch of patterns that have the given `ids`."""
        keys = self._patterns.keys.values[ids]
        codes: list[Array] = []
        while len(codes) < _TOKENS_PER_KEY or keys.any():
            codes.append((keys & _TOKEN_MASK).astype(np.int32))
            keys >>= _TOKEN_BITS
            if len(long_indices := np.flatnonzero(keys < 0)):
                keys[long_indices] = self._prefixes.keys.values[-2 - keys[long_indices]]
        return np.array(codes) - 1

    def _compute_keys(self, patterns: Array, add_prefixes: bool) -> Array:
        get_prefix_ids = self._prefixes.add if add_prefixes else self._prefixes.find
        keys = np.zeros(patterns.shape[1], np.int64)
        for position in reversed(range(len(patterns))):
            if position + _TOKENS_PER_KEY < len(patterns):
                long_indices = np.flatnonzero(patterns[position + _TOKENS_PER_KEY] != EMPTY)
                # Negative keys are disjoint from packed ones. A MISSING prefix gives an unused key.
                if len(long_indices):
                    keys[long_indices] = -2 - get_prefix_ids(keys[long_indices])
            keys <<= _TOKEN_BITS
            keys |= patterns[position] + 1
        return keys
