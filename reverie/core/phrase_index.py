"""Longest-match lookup of multiword tokens in a sequence of lexemes."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf

_KEY_LENGTH = 2
# A longer candidate is compared by rolling hash first, so that a mismatch takes constant time.
_MAX_UNHASHED_LENGTH = 256
_HASH_MODULUS = 2**64 - 59
_HASH_BASE = 1_000_000_007


class PhraseIndex:
    """A set of multiword tokens, indexed by their first characters and their length.

    It starts with the first `base_count` phrases of `base`, which it shares and never modifies.
    `base` may grow, but must not have a base of its own.
    """

    def __init__(self, base: PhraseIndex | None = None, base_count: int = 0) -> None:
        self.phrase_count = self._base_count = base_count
        self._base = base
        self._indices_by_phrase: dict[str, int] = {}
        self._lengths_by_key: dict[str, list[int]] = {}
        self._long_phrase_hashes: set[int] = set()
        # Item i is the largest lexeme count after i phrases were added.
        self._max_lexeme_counts: list[int] = [base._max_lexeme_counts[base_count] if base else 0]

    def __contains__(self, phrase: str) -> bool:
        if self._base and self._base._indices_by_phrase.get(phrase, inf) < self._base_count:
            return True
        return phrase in self._indices_by_phrase

    def add(self, phrase: str, lexeme_count: int) -> None:
        """Register `phrase`, which has `lexeme_count` lexemes (at least 2)."""
        if phrase in self:
            return
        self._indices_by_phrase[phrase] = self.phrase_count
        self._max_lexeme_counts.append(max(self._max_lexeme_counts[-1], lexeme_count))
        self.phrase_count += 1
        lengths = self._lengths_by_key.get(phrase[:_KEY_LENGTH], [])
        if len(phrase) not in lengths:
            # The list is replaced, because another thread may be iterating over it.
            self._lengths_by_key[phrase[:_KEY_LENGTH]] = sorted([*lengths, len(phrase)])
        if len(phrase) > _MAX_UNHASHED_LENGTH:
            self._long_phrase_hashes.add(_hash_prefixes(phrase)[-1])

    def iter_matches(
        self, text: str, spans: Sequence[tuple[int, int]]
    ) -> Iterator[tuple[int, str | None]]:
        """Yield the index in `spans` of each token's first lexeme, and its phrase or `None`.

        `spans` are the lexemes of `text`. A run of whitespace matches one space. Each lexeme
        costs one lookup per distinct length among the phrases that begin as it does.
        """
        text, offsets = _collapse_whitespace(text)
        stops = [offsets[stop] - (text[offsets[stop] - 1] == " ") for _, stop in spans]
        prefix_hashes: list[int] = []
        first = 0
        while first < len(spans):
            start = offsets[spans[first][0]]
            start += text.startswith(" ", start)
            limit = min(first + self._max_lexeme_counts[-1], len(spans))
            phrase, last = None, first
            for length in reversed(self._list_lengths(text[start : start + _KEY_LENGTH])):
                stop = start + length
                end = bisect_right(stops, stop, first, limit) - 1
                if end <= first or stops[end] != stop:
                    continue
                if length > _MAX_UNHASHED_LENGTH:
                    prefix_hashes = prefix_hashes or _hash_prefixes(text)
                    if not self._has_hash(_hash_slice(prefix_hashes, start, stop)):
                        continue
                if (candidate := text[start:stop]) in self:
                    phrase, last = candidate, end
                    break
            yield first, phrase
            first = last + 1

    def _list_lengths(self, key: str) -> Sequence[int]:
        """Return a sorted superset of the lengths of the phrases that start with `key`."""
        lengths = self._lengths_by_key.get(key, ())
        base_lengths = self._base._lengths_by_key.get(key) if self._base else None
        if lengths and base_lengths:
            return sorted({*lengths, *base_lengths})
        return base_lengths or lengths

    def _has_hash(self, value: int) -> bool:
        """Return False only if no long phrase has the hash `value`."""
        return value in self._long_phrase_hashes or bool(self._base and self._base._has_hash(value))


def _collapse_whitespace(text: str) -> tuple[str, Sequence[int]]:
    """Return `text` with one space per run of whitespace, and the new value of each index."""
    collapsed = re.sub(r"\s+", " ", text)
    if len(collapsed) == len(text):
        return collapsed, range(len(text) + 1)
    is_kept = (not (left and right) for left, right in pairwise([False, *map(str.isspace, text)]))
    return collapsed, list(accumulate(is_kept, initial=0))


def _hash_prefixes(text: str) -> list[int]:
    """Return the polynomial hash of every prefix of `text`, the empty one first."""
    return list(
        accumulate(
            map(ord, text),
            lambda value, code: (value * _HASH_BASE + code) % _HASH_MODULUS,
            initial=0,
        )
    )


def _hash_slice(prefix_hashes: Sequence[int], start: int, stop: int) -> int:
    shift = pow(_HASH_BASE, stop - start, _HASH_MODULUS)
    return (prefix_hashes[stop] - prefix_hashes[start] * shift) % _HASH_MODULUS
