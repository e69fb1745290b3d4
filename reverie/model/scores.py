"""The scores of a batch of windows, as a sparse matrix, and their winners."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from reverie.storage.arrays import Array

NO_TOKEN = -1
# Scores this close, relatively, differ only by the order of a floating-point sum.
TIE_TOLERANCE = 1e-12
# Up to this many matrix elements per term, a dense sum is faster than sorting the terms.
_MAX_ELEMENTS_PER_TERM = 8

ScoreTerm = tuple[Array, Array]
"""Flat indices into a score matrix, and the value to add at each."""


@dataclass(frozen=True)
class Scores:
    """The non-zero elements of a matrix of `shape` (windows, tokens), in row-major order."""

    window: Array
    token: Array
    value: Array
    shape: tuple[int, int]

    def __add__(self, other: Scores) -> Scores:
        terms = [
            (np.multiply(scores.window, self.shape[1], dtype=np.int64) + scores.token, scores.value)
            for scores in (self, other)
        ]
        return sum_scores(terms, self.shape)

    def to_dict(self) -> dict[int, float]:
        """Return the score of each token id. The matrix must have one row."""
        return dict(zip(self.token.tolist(), self.value.tolist(), strict=True))

    def __mul__(self, factor: float) -> Scores:
        return replace(self, value=self.value * factor)


def to_score_term(scores: Mapping[int, float]) -> ScoreTerm:
    """Return one window's `scores` by token id as arrays."""
    count = len(scores)
    return np.fromiter(scores, np.intp, count), np.fromiter(scores.values(), float, count)


def sum_scores(terms: Iterable[ScoreTerm], shape: tuple[int, int]) -> Scores:
    """Return the matrix of `shape` that sums `terms`."""
    terms = [(np.empty(0, np.int64), np.empty(0)), *terms]
    size = shape[0] * shape[1]
    if size <= _MAX_ELEMENTS_PER_TERM * sum(len(values) for _, values in terms):
        totals = np.zeros(size)
        for indices, values in terms:
            np.add.at(totals, indices, values)
        indices = np.flatnonzero(totals > 0)
        totals = totals[indices]
    else:
        indices, values = map(np.concatenate, zip(*terms, strict=True))
        # Each term is already nearly sorted, which the stable sort exploits.
        order = indices.argsort(kind="stable")
        indices = indices[order]
        starts = np.flatnonzero(np.diff(indices, prepend=-1))
        totals = np.add.reduceat(values[order], starts)
        indices, totals = indices[starts[totals > 0]], totals[totals > 0]
    window = indices // shape[1]
    return Scores(window.astype(np.intp, copy=False), indices - window * shape[1], totals, shape)


def select_top_scores(totals: Array) -> Scores:
    """Return the positive elements of the matrix `totals` that tie with their row's maximum."""
    best = totals.max(axis=1, keepdims=True)
    indices = np.flatnonzero(totals >= np.where(best > 0, best * (1 - TIE_TOLERANCE), np.inf))
    window, token = np.divmod(indices, totals.shape[1])
    return Scores(window, token, totals.take(indices), (len(totals), totals.shape[1]))


def find_top_tokens[Token](scores: Mapping[Token, float]) -> list[Token]:
    """Return the keys of `scores` whose value ties with the maximum."""
    threshold = max(scores.values(), default=0.0) * (1 - TIE_TOLERANCE)
    return [token for token, score in scores.items() if score >= threshold]


def rank_tokens(scores: Mapping[int, float]) -> list[int]:
    """Return the token ids of `scores` by descending score, with ties in order of id."""
    tokens = sorted(scores, key=scores.__getitem__, reverse=True)
    pairs = pairwise(map(scores.__getitem__, tokens))
    is_lower = [score < previous * (1 - TIE_TOLERANCE) for previous, score in pairs]
    if all(is_lower):
        return tokens
    return [token for _, token in sorted(zip(accumulate(is_lower, initial=0), tokens, strict=True))]


def find_winners(scores: Scores) -> tuple[Array, Array, Array]:
    """Return `(top token, is tied, margin over the runner-up)` for each row of `scores`.

    A tie goes to the token that was observed first, so it does not depend on token spelling.
    """
    window_count = scores.shape[0]
    best, runner_up = np.zeros((2, window_count))
    bounds = scores.window.searchsorted(np.arange(window_count + 1))
    has_votes = bounds[1:] > bounds[:-1]
    starts = bounds[:-1][has_votes]
    best[has_votes] = np.maximum.reduceat(scores.value, starts)
    is_top = scores.value >= np.repeat(best * (1 - TIE_TOLERANCE), np.diff(bounds))
    top_indices = np.flatnonzero(is_top)
    token = np.full(window_count, NO_TOKEN)
    token[has_votes] = scores.token[top_indices[top_indices.searchsorted(starts)]]
    tied = np.bincount(scores.window[top_indices], minlength=window_count) > 1
    runner_up[has_votes] = np.maximum.reduceat(np.where(is_top, 0, scores.value), starts)
    return token, tied, np.where(tied, 0, best - runner_up)
