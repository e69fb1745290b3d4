"""Windows, singly and in batches: the input of every cell type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.core.vocabulary import UNKNOWN, QueryVocabulary
from reverie.storage.arrays import Array
from reverie.storage.pattern_index import EMPTY

TokenIds = tuple[int, ...]

# Above this batch size, building sets of token ids costs more than matching each template.
_MAX_PREFILTERED_WINDOWS = 2048


class Window(NamedTuple):
    """One window. Its fields mean the same as those of `Windows`."""

    tokens: TokenIds
    is_whole: bool
    in_stream: bool
    vocabulary: Sequence[str]
    question: Tokens = ()
    """The text of a queried window, whose unknown tokens all have the id `UNKNOWN`."""

    def get_token(self, age: int) -> str:
        """Return the text of `tokens[age]`."""
        return self.question[-1 - age] if self.question else self.vocabulary[self.tokens[age]]


@dataclass(frozen=True)
class Windows:
    """Parallel arrays that describe a batch of windows."""

    tokens: Array
    """Shape (ages, windows): token ids, newest first, then EMPTY."""
    length: Array
    """The number of tokens in each window."""
    is_whole: Array
    """Whether each window contains its whole question, untruncated."""
    in_stream: Array
    """Whether each window is read as part of a stream rather than as a question."""
    steps: Array
    """The step as of which each window is read."""
    vocabulary: QueryVocabulary
    """The token for each id."""

    @property
    def ids(self) -> Mapping[str, int]:
        """The id of each token."""
        return self.vocabulary.ids

    def __len__(self) -> int:
        return len(self.steps)

    def can_match(self, template: Template) -> bool:
        """Return False only if no window has the fixed tokens of `template`. It is a prefilter."""
        if (size := len(template)) > len(self.tokens):
            return False
        if len(self) > _MAX_PREFILTERED_WINDOWS:
            return True
        ids, ids_by_age = self.ids, self._ids_by_age
        for position, token in template.fixed:
            if ids.get(token, UNKNOWN) not in ids_by_age[size - 1 - position]:
                return False
        return True

    @cached_property
    def _ids_by_age(self) -> list[set[int]]:
        return list(map(set, self.tokens.tolist()))

    def take(self, indices: Array) -> Windows:
        """Return the windows at `indices`."""
        return replace(
            self,
            tokens=self.tokens[:, indices],
            length=self.length[indices],
            is_whole=self.is_whole[indices],
            in_stream=self.in_stream[indices],
            steps=self.steps[indices],
        )


def slice_windows(stream: Array, ends: Array, lengths: Array) -> Array:
    """Return the `lengths[i]` tokens of `stream` before `ends[i]`, as `Windows.tokens`."""
    tokens = np.full((lengths.max(initial=0), len(ends)), EMPTY, np.int32)
    last_indices = (ends - 1).astype(np.intp, copy=False)
    for age, row in enumerate(tokens):
        np.copyto(row, stream.take(last_indices - age, mode="clip"), where=age < lengths)
    return tokens
