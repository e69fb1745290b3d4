"""The votes of a group of cells for a batch of windows, and their sum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reverie.cells.population import Activations
from reverie.core.windows import Windows
from reverie.model.scores import Scores, ScoreTerm, select_top_scores, sum_scores
from reverie.storage.arrays import Array, expand_ranges
from reverie.storage.sorted_run import Entries

# Up to this many matrix elements per vote, a matrix product is faster than adding each vote.
_MAX_ELEMENTS_PER_VOTE = 24
# Below this many matrix elements, the fixed cost of finding dense rows exceeds the saving.
_MIN_PRODUCT_SIZE = 1 << 15
# Small enough for the temporary arrays to fit in the CPU cache.
_ACTIVATIONS_PER_TERM = 1 << 12


class VoteBatch(NamedTuple):
    """Activations with the preferences of their cells.

    Each distinct `(row, step)` is read once, as one request. `request` maps each activation to it.
    """

    activations: Activations
    request: Array
    request_count: int
    preferences: Entries

    def find_supported_windows(self, tokens: Array) -> Array:
        """Return the indices i of the windows in which some cell votes for `tokens[i]`."""
        window = self.activations.window
        return window[self.preferences.contains(self.request, tokens[window])]

    def take_windows(self, indices: Array) -> VoteBatch:
        """Return the votes for `Windows.take(indices)`. Activations must be sorted by window."""
        window = self.activations.window
        window, selected = expand_ranges(
            window.searchsorted(indices), window.searchsorted(indices, "right")
        )
        return self._take_activations(selected, window)

    def split_dense_rows(self, shape: tuple[int, int]) -> tuple[Array, Array, VoteBatch]:
        """Return `(weights, preferences, rest)` for a score matrix of `shape`.

        `weights @ preferences` sums the requests whose votes fill much of the matrix, such as the
        sensory cell of `=`. `rest` has the other votes.
        """
        request, token, preference = self.preferences
        _, window, _, activation, _ = self.activations
        vote_counts = np.bincount(request, minlength=self.request_count)
        vote_counts *= np.bincount(self.request, minlength=self.request_count)
        is_dense = vote_counts * _MAX_ELEMENTS_PER_VOTE >= shape[0] * shape[1]
        count = np.count_nonzero(is_dense)
        weights, preferences = np.zeros((shape[0], count)), np.zeros((count, shape[1]))
        if not count:
            return weights, preferences, self
        ranks, entries, is_moved = is_dense.cumsum() - 1, is_dense[request], is_dense[self.request]
        preferences[ranks[request[entries]], token[entries]] = preference[entries]
        indices = window[is_moved] * count + ranks[self.request[is_moved]]
        np.add.at(
            weights.ravel(), indices, activation[is_moved] * self.activations.population.copies
        )
        return weights, preferences, self._take_activations(~is_moved, window[~is_moved])

    def _take_activations(self, selected: Array, window: Array) -> VoteBatch:
        """Return the `selected` activations, with `window` as their window indices."""
        _, _, row, activation, _ = self.activations
        activations = self.activations._replace(
            window=window, row=row[selected], activation=activation[selected]
        )
        return self._replace(activations=activations, request=self.request[selected])

    def compute_votes(self) -> tuple[Array, Array, Array, Array]:
        """Return `(activation index, token, preference, vote)` arrays, one item per vote."""
        request, token, preference = self.preferences
        activation_indices, entry = expand_ranges(
            request.searchsorted(self.request), request.searchsorted(self.request, "right")
        )
        weights = (
            self.activations.activation[activation_indices] * self.activations.population.copies
        )
        return activation_indices, token[entry], preference[entry], weights * preference[entry]

    def iter_score_terms(self, token_count: int) -> Iterator[ScoreTerm]:
        """Yield each vote's flat index in a matrix of `token_count` columns, and its value."""
        request, token, preference = self.preferences
        row_sizes = np.bincount(request, minlength=self.request_count)
        row_stops = row_sizes.cumsum()
        cells, window, _, activation, _ = self.activations
        for start in range(0, len(window), _ACTIVATIONS_PER_TERM):
            chunk = slice(start, start + _ACTIVATIONS_PER_TERM)
            counts = row_sizes.take(self.request[chunk])
            entry = (row_stops.take(self.request[chunk]) - counts.cumsum()).repeat(counts)
            entry += np.arange(len(entry))
            indices = np.multiply(window[chunk], token_count, dtype=np.int64).repeat(counts)
            indices += token.take(entry)
            votes = (activation[chunk] * cells.copies).repeat(counts)
            votes *= preference.take(entry)
            yield indices, votes


def sum_votes(batches: Sequence[VoteBatch], windows: Windows) -> Scores:
    """Return the sum of `batches` as a sparse matrix of shape (windows, vocabulary)."""
    token_count = max(len(windows.vocabulary), 1)
    terms = (term for batch in batches for term in batch.iter_score_terms(token_count))
    return sum_scores(terms, (len(windows), token_count))


def compute_top_scores(batches: Sequence[VoteBatch], windows: Windows) -> Scores:
    """Return `sum_votes`, possibly without the scores that neither win nor tie."""
    shape = len(windows), len(windows.vocabulary)
    if not batches or shape[0] * shape[1] < _MIN_PRODUCT_SIZE:
        return sum_votes(batches, windows)
    weights, preferences, rest = zip(*(b.split_dense_rows(shape) for b in batches), strict=True)
    if not any(map(len, preferences)):
        return sum_votes(batches, windows)
    # `matmul` would start BLAS threads, which cost more than they save at this size.
    totals: Array = np.vecmat(np.hstack(weights), np.vstack(preferences))
    for batch in rest:
        for term in batch.iter_score_terms(shape[1]):
            np.add.at(totals.ravel(), *term)
    return select_top_scores(totals)
