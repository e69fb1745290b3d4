"""Token ids, assigned in order of first appearance."""

from bisect import bisect_left
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from reverie.core.phrase_index import PhraseIndex
from reverie.core.tokens import Tokeniser, count_lexemes
from reverie.errors import ReverieError
from reverie.storage.arrays import Array
from reverie.storage.pattern_index import MAX_TOKEN_ID

MAX_VOCABULARY = 2_000_000
UNKNOWN = MAX_TOKEN_ID - 1


class EncodedFacts(NamedTuple):
    """Dictionary-encoded facts, independent of any model, in a quarter of the memory of tuples."""

    tokens: list[str]
    codes: Array
    """For each token of each fact, its index in `tokens`."""
    lengths: Array
    """The number of tokens in each fact."""


def factorize[Item](items: Iterable[Item]) -> tuple[list[Item], Array]:
    """Return the distinct `items` in order of first appearance, and each item's index in them."""
    codes_by_item: dict[Item, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(codes_by_item.__getitem__, items), np.int32)
    return list(codes_by_item), codes


def encode_facts(batches: Iterable[Sequence[Sequence[str]]]) -> EncodedFacts:
    """Return the facts of `batches` encoded. Only one batch is in memory at a time."""
    lengths = bytearray()

    def flatten_batch(batch: Sequence[Sequence[str]]) -> Iterable[str]:
        lengths.extend(map(len, batch))
        return chain.from_iterable(batch)

    tokens, codes = factorize(chain.from_iterable(map(flatten_batch, batches)))
    return EncodedFacts(tokens, codes, np.frombuffer(lengths, np.uint8).astype(np.int32))


class Vocabulary:
    """A two-way mapping between tokens and ids: `tokens[id]` and `ids[token]`."""

    def __init__(self, tokens: Sequence[str] = ()) -> None:
        self.tokens: list[str] = []
        self.ids: dict[str, int] = {}
        self._multiword_tokens: list[str] = []
        self._phrase_index = PhraseIndex()
        self.add(tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Sequence[str]) -> Array:
        """Return the id of each of `tokens`, adding new ones. A string stands for its characters.

        Raises `ReverieError` if the size would exceed `MAX_VOCABULARY`.
        """
        if isinstance(tokens, str):
            code_points = np.frombuffer(tokens.encode("utf-32-le", "surrogatepass"), np.int32)
            first_indices = np.full(code_points.max(initial=0) + 1, len(code_points))
            np.minimum.at(first_indices, code_points, np.arange(len(code_points)))
            distinct = code_points[np.sort(first_indices[first_indices < len(code_points)])]
            ids = np.empty(len(first_indices), np.int32)
            ids[distinct] = self.add(list(map(chr, distinct.tolist())))
            return ids[code_points]
        self.register(tokens)
        return np.fromiter(map(self.ids.__getitem__, tokens), np.int32, len(tokens))

    def register(self, tokens: Iterable[str]) -> None:
        """Add the new ones of `tokens`. Raises `ReverieError` above `MAX_VOCABULARY`."""
        new_tokens = [token for token in dict.fromkeys(tokens) if token not in self.ids]
        if not new_tokens:
            return
        if len(self) + len(new_tokens) > MAX_VOCABULARY:
            raise ReverieError(f"A model holds at most {MAX_VOCABULARY:,} distinct tokens.")
        self.ids.update(zip(new_tokens, range(len(self), len(self) + len(new_tokens)), strict=True))
        self.tokens += new_tokens
        for token in new_tokens:
            if (lexeme_count := count_lexemes(token)) > 1:
                self._phrase_index.add(token, lexeme_count)
                self._multiword_tokens.append(token)

    def create_tokeniser(self, size: int) -> Tokeniser:
        """Return a new tokeniser that knows the first `size` tokens, without copying them."""
        phrase_index = PhraseIndex(self._phrase_index, self._count_multiword_tokens(size))
        return Tokeniser(phrase_index=phrase_index)

    def list_multiword_tokens(self, size: int) -> list[str]:
        """Return those of the first `size` tokens that consist of several lexemes."""
        return self._multiword_tokens[: self._count_multiword_tokens(size)]

    def _count_multiword_tokens(self, size: int) -> int:
        return bisect_left(self._multiword_tokens, size, key=self.ids.__getitem__)


class QueryVocabulary(Sequence[str]):
    """A snapshot of `vocabulary`, extended with temporary ids for unknown `query_tokens`."""

    # Threads share evaluators. A class attribute keeps instances picklable.
    _lock = Lock()

    def __init__(self, vocabulary: Vocabulary, query_tokens: Iterable[str] = ()) -> None:
        self._known, self._size = vocabulary.tokens, len(vocabulary)
        self._unknown = [
            token for token in dict.fromkeys(query_tokens) if token not in vocabulary.ids
        ]
        if len(self) > UNKNOWN:
            raise ReverieError(f"One batch may name at most {UNKNOWN:,} distinct tokens.")
        unknown = dict(zip(self._unknown, range(self._size, len(self)), strict=True))
        self._known_ids, self._unknown_ids = vocabulary.ids, unknown
        self.ids: Mapping[str, int] = (
            ChainMap(unknown, vocabulary.ids) if unknown else vocabulary.ids
        )

    def intern(self, token: str) -> int:
        """Return the id of `token`, which gets a temporary one if it has none."""
        with self._lock:
            token_id = self.ids.get(token, UNKNOWN)
            # The shared mapping may have gained ids since the snapshot.
            if token_id >= len(self) or self[token_id] != token:
                if (token_id := len(self)) >= UNKNOWN:
                    raise ReverieError(f"One batch may name at most {UNKNOWN:,} distinct tokens.")
                self._unknown.append(token)
                self._unknown_ids[token] = token_id
                self.ids = ChainMap(self._unknown_ids, self._known_ids)
            return token_id

    def __len__(self) -> int:
        return self._size + len(self._unknown)

    def __getitem__(self, token_id: Any) -> Any:
        return (
            self._known[token_id] if token_id < self._size else self._unknown[token_id - self._size]
        )
