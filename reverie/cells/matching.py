"""Declares which tokens of a window a cell type matches, and applies that to windows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reverie.core.windows import TokenIds, Windows
from reverie.storage.arrays import Array
from reverie.storage.pattern_index import EMPTY

WindowMatches = dict[TokenIds, float]
"""The patterns found in one window, each with the factor that scales its activation."""


class Matches(NamedTuple):
    """The patterns that a cell type finds in a batch of windows, in window order."""

    window: Array
    patterns: Array
    """Shape (positions, matches), newest token first."""
    weight_exponents: Array | None = None
    """The activation is scaled by `0.5 ** exponent`. A type provides these always or never."""


@dataclass(frozen=True)
class NewestTokens:
    """One pattern: the newest `count` tokens, or the whole window if `count` is None."""

    count: int | None

    def match(self, windows: Windows) -> Matches:
        """Return the pattern of each of `windows` that is long enough."""
        window = np.flatnonzero(windows.length >= (self.count or 1))
        return Matches(window, windows.tokens[: self.count].take(window, axis=1))

    def match_window(self, tokens: TokenIds) -> WindowMatches:
        """Return `match` for the one window `tokens`."""
        return {tokens[: self.count]: 1.0} if len(tokens) >= (self.count or 1) else {}


@dataclass(frozen=True)
class EachToken:
    """One pattern per distinct token from `first_age` on. Its weight halves with each step of age.

    A token that occurs twice matches at its newer occurrence.
    """

    first_age: int

    def match(self, windows: Windows) -> Matches:
        """Return the patterns of each of `windows`."""
        tokens = windows.tokens[self.first_age :]
        is_active = tokens != EMPTY
        for age in range(1, len(tokens)):
            is_active[age] &= (tokens[:age] != tokens[age]).all(axis=0)
        indices = np.flatnonzero(is_active.T)
        window = indices // max(len(tokens), 1)
        return Matches(window, tokens.T.ravel()[indices][None], indices - window * len(tokens))

    def match_window(self, tokens: TokenIds) -> WindowMatches:
        """Return `match` for the one window `tokens`."""
        matches: WindowMatches = {}
        for age, token in enumerate(tokens[self.first_age :]):
            matches.setdefault((token,), 0.5**age)
        return matches
