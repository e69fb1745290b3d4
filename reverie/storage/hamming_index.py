"""An index of the patterns at Hamming distance 1 from a query."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from reverie.storage.arrays import (
    Array,
    GrowableArray,
    expand_ranges,
    hash_int,
    hash_int64,
    iter_chunks,
)
from reverie.storage.hash_table import rank_integers
from reverie.storage.pattern_index import EMPTY, PatternIndex
from reverie.storage.tiered_index import TieredIndex

_ID_BITS = 28
_ID_MASK = (1 << _ID_BITS) - 1
_MAX_POSITIONS = 64
# A key per position is quadratic in the length of a fact, so later patterns get a key per block.
_MAX_EXACT_KEY_COUNT = 1 << 24
_BLOCK_COUNT = 5


class HammingIndex:
    """Finds the entries of a `PatternIndex` that differ from a query in exactly one position.

    Two such patterns have equal hashes when that position, or a block of positions that contains
    it, is omitted. Candidates are verified token by token.
    """

    def __init__(self, patterns: PatternIndex) -> None:
        self._patterns = patterns
        self._indexed_count = 0
        self._exact_keys, self._block_keys = _KeyIndex(_MAX_POSITIONS), _KeyIndex(_BLOCK_COUNT)

    def index_new_patterns(self) -> None:
        """Index the patterns that were added since the last call."""
        for chunk in iter_chunks(self._indexed_count, len(self._patterns)):
            ids = np.arange(chunk.start, chunk.stop)
            is_full = len(self._exact_keys) >= _MAX_EXACT_KEY_COUNT
            index = self._block_keys if is_full else self._exact_keys
            index.add(self._patterns.get_tokens(ids), ids)
        self._indexed_count = len(self._patterns)
        self._exact_keys.flush()
        self._block_keys.flush()

    def find(self, patterns: Array) -> tuple[Array, Array]:
        """Return `(query index, pattern id)` for the neighbours of `patterns`."""
        query_indices, ids = self._find_in_index(self._exact_keys, patterns)
        if not len(self._block_keys):
            return query_indices, ids
        block_indices, block_ids = self._find_in_index(self._block_keys, patterns)
        return np.concatenate([query_indices, block_indices]), np.concatenate([ids, block_ids])

    def find_one(self, pattern: Sequence[int]) -> Array:
        """Return the ids of the neighbours of one unpadded `pattern` of at least two tokens."""
        candidates = {*self._exact_keys.find_one(pattern), *self._block_keys.find_one(pattern)}
        ids = np.array(sorted(candidates), np.intp)
        if not candidates or len(tokens := self._patterns.get_tokens(ids)) < len(pattern):
            return ids[:0]
        distances = (tokens[: len(pattern)] != np.array(pattern)[:, None]).sum(axis=0)
        neighbours: Array = ids[(distances == 1) & ((tokens != EMPTY).sum(axis=0) == len(pattern))]
        return neighbours

    def _find_in_index(self, index: _KeyIndex, patterns: Array) -> tuple[Array, Array]:
        query_indices, omitted, ids = index.find(patterns)
        is_neighbour, distances = np.ones(len(ids), bool), np.zeros(len(ids), np.int8)
        # Many queries share a candidate, which is decoded only once.
        distinct_ids, ranks = rank_integers(ids)
        query_rows = (tokens.take(query_indices) for tokens in patterns)
        candidate_rows = (tokens.take(ranks) for tokens in self._patterns.get_tokens(distinct_ids))
        pairs = zip_longest(query_rows, candidate_rows, fillvalue=EMPTY)
        for position, (query_tokens, candidate_tokens) in enumerate(pairs):
            differs = query_tokens != candidate_tokens
            distances += differs
            has_tokens = (query_tokens != EMPTY) & (candidate_tokens != EMPTY)
            is_neighbour &= ~differs | (has_tokens & (omitted == position % index.block_count))
        is_neighbour &= distances == 1
        return query_indices.compress(is_neighbour), ids.compress(is_neighbour)


class _KeyIndex:
    """Sorted keys, one for each block of each pattern. Position p is in block `p % block_count`.

    A key holds the pattern's hash without the block in its high bits, and its id in the low bits.
    """

    def __init__(self, block_count: int) -> None:
        self.block_count = block_count
        self._keys = GrowableArray(np.int64)
        self._tiers: TieredIndex[slice] = TieredIndex()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, patterns: Array, ids: Array) -> None:
        keys, is_valid = _compute_keys(patterns, self.block_count)
        self._keys.extend((keys | ids)[is_valid])

    def flush(self) -> None:
        self._tiers.extend_to(len(self._keys), self._keys.sort)

    def find(self, patterns: Array) -> tuple[Array, Array, Array]:
        """Return `(query index, omitted block, pattern id)` for the hashes that match."""
        keys, is_valid = _compute_keys(patterns, self.block_count)
        queries, blocks = np.nonzero(is_valid.T)
        key_indices, ids = self._find_candidates(keys[blocks, queries])
        return queries.take(key_indices), blocks.astype(np.int8).take(key_indices), ids

    def find_one(self, pattern: Sequence[int]) -> list[int]:
        """Return the pattern ids of `find` for one unpadded `pattern`."""
        if not len(self):
            return []
        terms = [hash_int(token + 1 << 6 | position) for position, token in enumerate(pattern)]
        total = sum(terms) + (len(pattern) << 6)
        keys = [
            hash_int(total - sum(terms[block :: self.block_count]) + block) & ~_ID_MASK
            for block in range(min(len(pattern), self.block_count))
        ]
        limits = np.array([keys, [key | _ID_MASK for key in keys]], np.int64)
        ids: list[int] = []
        for span in self._tiers:
            sorted_keys = self._keys.values[span]
            for start, stop in zip(*sorted_keys.searchsorted(limits).tolist(), strict=True):
                if start < stop:
                    ids += (sorted_keys[start:stop] & _ID_MASK).tolist()
        return ids

    def _find_candidates(self, keys: Array) -> tuple[Array, Array]:
        """Return the distinct `(index into keys, pattern id)` pairs whose hashes match."""
        key_index_chunks, id_chunks = [np.empty(0, np.intp)], [np.empty(0, np.int64)]
        for span in reversed(list(self._tiers)):
            sorted_keys = self._keys.values[span]
            key_indices, positions = expand_ranges(
                sorted_keys.searchsorted(keys), sorted_keys.searchsorted(keys | _ID_MASK)
            )
            key_index_chunks.append(key_indices)
            id_chunks.append(sorted_keys.take(positions) & _ID_MASK)
        key_indices, ids = np.concatenate(key_index_chunks), np.concatenate(id_chunks)
        if len(key_index_chunks) > 2:
            order = key_indices.argsort(kind="stable")
            key_indices, ids = key_indices[order], ids[order]
        # A pattern is listed twice for one key if two of its hashes collide.
        is_distinct = np.ones(len(key_indices), bool)
        is_distinct[1:] = (key_indices[1:] != key_indices[:-1]) | (ids[1:] != ids[:-1])
        if is_distinct.all():
            return key_indices, ids
        return key_indices[is_distinct], ids[is_distinct]


def _compute_keys(patterns: Array, block_count: int) -> tuple[Array, Array]:
    """Return, for each block of each pattern, the hash without it and whether it is valid."""
    positions, has_token = np.arange(len(patterns))[:, None], patterns != EMPTY
    terms = hash_int64((patterns.astype(np.int64) + 1) << 6 | positions)
    terms *= has_token
    lengths = has_token.sum(axis=0)
    totals, block_terms = terms.sum(axis=0) + (lengths << 6), terms[:block_count]
    for position in range(block_count, len(patterns)):
        block_terms[position % block_count] += terms[position]
    keys = hash_int64(totals - block_terms + positions[:block_count]) & ~_ID_MASK
    # Omitting the only token of a pattern would leave nothing to match.
    return keys, has_token[:block_count] & (lengths > 1)
