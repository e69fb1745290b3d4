"""Encodes the keys of a binding rule, which need not be tokens of the vocabulary, as patterns."""

from collections.abc import Sequence
from threading import Lock

import numpy as np

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.core.windows import TokenIds
from reverie.storage.arrays import Array, find_first_occurrences
from reverie.storage.pattern_index import MAX_TOKEN_ID, PatternIndex


class KeyIndex:
    """Numbers the keys of `template` on first use. A key's pattern is its number in two digits.

    Queries also assign numbers. Rows do not depend on them, so no result does.
    """

    # Threads share a pool. A class attribute keeps instances picklable.
    _lock = Lock()

    def __init__(self, template: Template) -> None:
        self._template = template
        self._numbers: dict[Tokens, int] = {}

    def encode(self, values: Tokens) -> TokenIds:
        """Return the pattern of the key of the wildcard `values`."""
        key = self._template.to_binding(values)
        if (number := self._numbers.get(key)) is None:
            with self._lock:
                number = self._numbers.setdefault(key, len(self._numbers))
        return divmod(number, MAX_TOKEN_ID)

    def encode_batch(self, values: Array, vocabulary: Sequence[str]) -> Array:
        """Return the pattern of each column of `values`, whose ids `vocabulary` decodes."""
        distinct_indices, distinct = find_distinct_values(values, vocabulary)
        patterns = np.array(list(map(self.encode, distinct)), np.int32).reshape(-1, 2)
        return patterns.T.take(distinct_indices, 1)


def find_distinct_values(values: Array, vocabulary: Sequence[str]) -> tuple[Array, list[Tokens]]:
    """Return each column's index among the distinct columns of `values`, and those as tokens."""
    indices = PatternIndex().add(values)
    distinct = values.take(find_first_occurrences(indices, 0), 1)
    get_token = vocabulary.__getitem__
    return indices, list(zip(*(map(get_token, ids) for ids in distinct.tolist()), strict=True))
