"""Applies a plug-in's match function to windows, and validates the patterns that it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import final

import numpy as np

from reverie.cells.matching import Matches, WindowMatches
from reverie.core.plugins import PluginError, guard_plugin
from reverie.core.tokens import Tokens
from reverie.core.windows import TokenIds, Window, Windows
from reverie.storage.arrays import expand_ranges
from reverie.storage.pattern_index import EMPTY, PatternIndex

type MatchFunction = Callable[[Tokens], Iterable[Sequence[str]] | None]
"""Maps a window's tokens, oldest first, to the patterns that are active."""

_KIND = "cell type"
# It ends the iteration of an infinite generator.
_MAX_RETURNED_PATTERNS = 4096


@final
@dataclass(frozen=True)
class FunctionSelector:
    """Up to `max_patterns` patterns of equal weight, from the `function` of the type `name`."""

    name: str
    function: MatchFunction
    max_patterns: int

    def match(self, windows: Windows) -> Matches:
        """Return the patterns of each of `windows`, with one call for each distinct window."""
        index = PatternIndex()
        window_ids = index.add(windows.tokens)
        patterns: list[TokenIds] = []
        bounds = [0]
        for padded in index.get_tokens(np.arange(len(index))).T.tolist():
            tokens = tuple([token for token in padded if token != EMPTY])
            patterns += self._call_function(tokens, [windows.vocabulary[i] for i in tokens])
            bounds.append(len(patterns))
        width = max(map(len, patterns), default=1)
        table = np.array(
            [pattern + (EMPTY,) * (width - len(pattern)) for pattern in patterns], np.int32
        ).reshape(-1, width)
        offsets = np.array(bounds, np.intp)
        window, entry = expand_ranges(offsets[window_ids], offsets[window_ids + 1])
        return Matches(window, table.T.take(entry, axis=1))

    def match_window(self, window: Window) -> WindowMatches:
        """Return `match` for one `window`."""
        tokens = list(map(window.get_token, range(len(window.tokens))))
        return self._call_function(window.tokens, tokens)

    def _call_function(self, token_ids: TokenIds, tokens: list[str]) -> WindowMatches:
        """Return the patterns of `tokens`, which are newest first and have `token_ids`.

        Raises:
            PluginError: If `function` raises an exception or returns an invalid pattern.
        """
        if not tokens:
            return {}
        window, ids = tuple(tokens[::-1]), dict(zip(tokens, token_ids, strict=True))
        with guard_plugin(_KIND, self.name, window):
            result = self.function(window)
            if not isinstance(result, Iterable | None):
                raise self._create_error(window, repr(result), "return a list of patterns")
            patterns = list(islice(result or (), _MAX_RETURNED_PATTERNS))
        # Distinct unknown tokens can share an id, so patterns are counted as text.
        distinct_patterns: dict[Tokens, None] = {}
        for pattern in patterns:
            if not isinstance(pattern, tuple | list):
                requirement = "return a list of patterns, each a tuple of tokens"
                raise self._create_error(window, f"the pattern {pattern!r}", requirement)
            if not all(isinstance(token, str) and token in ids for token in pattern):
                requirement = "build its patterns from the window's tokens"
                raise self._create_error(window, f"the pattern {pattern!r}", requirement)
            if pattern:
                distinct_patterns[tuple(pattern)] = None
        if len(distinct_patterns) > self.max_patterns:
            requirement = f"return at most max_patterns={self.max_patterns}"
            raise self._create_error(window, f"{len(distinct_patterns)} patterns", requirement)
        return {
            tuple([ids[token] for token in pattern[::-1]]): 1.0 for pattern in distinct_patterns
        }

    def _create_error(self, window: Tokens, result: str, requirement: str) -> PluginError:
        return PluginError(
            f'The {_KIND} "{self.name}" returned {result} for the window {window!r}. '
            f"It must {requirement}."
        )
