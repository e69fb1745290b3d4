"""Computes scores, winners and their basis for a batch of windows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, cast

import numpy as np

from reverie.cells.context import ContextCells
from reverie.cells.population import Activations, Population, Voter
from reverie.cells.slot import SlotCells
from reverie.cells.types import CellType
from reverie.core.history import History
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.core.windows import Windows
from reverie.discovery.law_cell import DiscoveredCell
from reverie.model.occurrences import count_followers
from reverie.model.pool import Pool
from reverie.model.scores import NO_TOKEN, TIE_TOLERANCE, Scores, find_winners
from reverie.model.vote_batch import VoteBatch, compute_top_scores, sum_votes
from reverie.storage.arrays import LOW_BITS, Array, is_constant, pack_pair
from reverie.storage.hash_table import rank_integers
from reverie.storage.sorted_run import Entries

Basis = Literal["recalled", "mirrored", "derived", "guessed", "none"]
BASES: tuple[Basis, ...] = ("recalled", "mirrored", "derived", "guessed", "none")
_RECALLED, _MIRRORED, _DERIVED, _GUESSED, _NONE = range(len(BASES))

_SCORES_PER_BATCH = 1 << 21


class Muted(NamedTuple):
    """A cell type that is excluded from voting, or only its cell for the pattern `tuned_to`."""

    cell_type: CellType
    tuned_to: Tokens | None = None

    def __str__(self) -> str:
        if self.tuned_to is None:
            return f"all {self.cell_type} cells"
        if self.cell_type is CellType.SLOT:
            return f"the binding of {format_tokens(self.tuned_to)}"
        return f"the {self.cell_type} cell for {format_tokens(self.tuned_to)}"


class EncodedPredictions(NamedTuple):
    """For each window: the token id or `NO_TOKEN`, the index in `BASES`, and a tie flag."""

    token: Array
    basis: Array
    tied: Array


@dataclass(frozen=True)
class Scorer:
    """Turns the cells of a pool into predictions, under fixed templates, laws and muting."""

    pool: Pool
    slots: Sequence[SlotCells]
    laws: Sequence[DiscoveredCell]
    muted: frozenset[Muted]
    history: History
    templates: Sequence[Template]
    """The active templates, even if there are no slot cells."""
    discovered_symmetric: Sequence[SlotCells]
    """Those of `slots` whose symmetry was discovered, not given."""

    @property
    def exact_voters(self) -> list[Voter]:
        """The voters that match a whole window or a whole template."""
        return [*self.pool.exact_voters, *self.slots, *self.laws]

    def with_trained_pool(self) -> Scorer:
        """Return a scorer whose pool has learned `history`. `pool` itself may be behind it."""
        pool = self.pool.get_trained_pool(self.history)
        if pool is self.pool:
            return self
        slots = {cells: pool.get_slot_cells(cells.template) for cells in self.slots}
        symmetric = [slots[cells] for cells in self.discovered_symmetric]
        return replace(self, pool=pool, slots=[*slots.values()], discovered_symmetric=symmetric)

    def collect_votes(
        self, windows: Windows, voters: Iterable[Voter] | None = None
    ) -> list[VoteBatch]:
        """Return the unmuted votes of `voters`, by default all, for `windows`."""
        if voters is None:
            voters = [*self.exact_voters, *self.pool.partial_voters]
        all_activations = (
            self._remove_muted(voter.activate(windows), windows)
            for voter in voters
            if voter.template is None or windows.can_match(voter.template)
        )
        batches = (
            _read_preferences(activations, windows)
            for activations in all_activations
            if len(activations.row)
        )
        return [
            _restrict_to_trained_order(batch, windows)
            if batch.activations.population in self.discovered_symmetric
            else batch
            for batch in batches
        ]

    def compute_scores(self, batches: Sequence[VoteBatch], windows: Windows) -> Scores:
        """Return the sum of `batches` as a sparse matrix of shape (windows, vocabulary)."""
        return sum_votes(batches, windows)

    def predict_batch(self, windows: Windows, guess: bool = True) -> EncodedPredictions:
        """Return the prediction for each of `windows`.

        Partial voters are evaluated only where they could change the winner. If `guess` is false,
        a window with only partial votes gets `NO_TOKEN`.
        """
        stored_votes = self.collect_votes(windows, [*self.pool.exact_voters, *self.slots])
        law_votes = self.collect_votes(windows, self.laws)
        exact_votes = [*stored_votes, *law_votes]
        token, tied, margin = find_winners(self.compute_scores(exact_votes, windows))
        max_partial_total = sum(voter.max_total_activation for voter in self.pool.partial_voters)
        undecided = np.flatnonzero((margin <= max_partial_total) & (guess | (token != NO_TOKEN)))
        max_windows = _SCORES_PER_BATCH // max(len(windows.vocabulary), 1)
        # Near matches can outnumber scores several times, but very small batches are slow.
        batch_size = max(max_windows // 4, min(max_windows, 128), 1)
        if len(undecided) > batch_size:
            # Windows with the same newest tokens share cells, which a subset reads only once.
            undecided = undecided[
                np.lexsort([*windows.tokens[::-1, undecided], windows.steps[undecided]])
            ]
        for start in range(0, len(undecided), batch_size):
            indices = undecided[start : start + batch_size]
            subset = windows.take(indices)
            # A subset's terms scan all of a batch's preferences, so many subsets read their own.
            if len(undecided) <= batch_size:
                votes = [batch.take_windows(indices) for batch in stored_votes]
            else:
                votes = self.collect_votes(subset, [*self.pool.exact_voters, *self.slots])
            votes += self.collect_votes(subset, self.pool.partial_voters)
            # Laws are costly to ask again.
            votes += [batch.take_windows(indices) for batch in law_votes]
            scores = compute_top_scores(votes, subset)
            token[indices], tied[indices], _ = find_winners(scores)
        return EncodedPredictions(
            token, compute_basis(token, exact_votes, windows, self.history), tied
        )

    def _remove_muted(self, activations: Activations, windows: Windows) -> Activations:
        cells = activations.population
        muted_patterns = [
            muted.tuned_to for muted in self.muted if muted.cell_type == cells.cell_type
        ]
        if not muted_patterns:
            return activations
        is_unmuted = np.full(len(activations.row), None not in muted_patterns)
        if isinstance(cells, Population):
            for tuned_to in filter(None, muted_patterns):
                is_unmuted &= ~np.isin(activations.row, cells.find_rows(tuned_to, windows.ids))
        return activations._replace(
            window=activations.window[is_unmuted],
            row=activations.row[is_unmuted],
            activation=activations.activation[is_unmuted],
        )


def compute_basis(
    tokens: Array, batches: Iterable[VoteBatch], windows: Windows, history: History
) -> Array:
    """Return the index in BASES of each of the winning `tokens`.

    `batches` give the cells that vote for the token, and `history` gives how it was trained.
    """
    basis = np.where(tokens == NO_TOKEN, _NONE, _GUESSED)
    has_prose = history.has_prose_at(windows.steps)
    is_full_width = windows.length >= history.min_window_width
    # Per window: an exact cell stores the token; and that cell learned it as a fact's answer.
    is_stored, is_answer = np.zeros((2, len(tokens)), bool)
    # Where a context cell settles the number of followers, the history need not be scanned.
    has_one_follower, has_several_followers = np.zeros((2, len(tokens)), bool)
    for batch in batches:
        activations, cells = batch.activations, batch.activations.population
        if activations.is_near_match or not isinstance(
            cells, ContextCells | SlotCells | DiscoveredCell
        ):
            continue
        if isinstance(cells, DiscoveredCell):
            is_derived = cells.get_derived_mask(activations.activation)
            indices = activations.window[
                is_derived & (activations.row == tokens[activations.window])
            ]
            basis[indices] = np.minimum(basis[indices], _DERIVED)
            continue
        is_supported = _get_support_mask(batch, tokens)
        if isinstance(cells, ContextCells):
            row_sizes = np.bincount(batch.preferences.request, minlength=batch.request_count)
            has_several_followers[activations.window] = row_sizes[batch.request] > 1
            if cells.is_lossless and not history.has_facts:
                # The cell of a full-width window has learned all of its occurrences in streams.
                has_one_follower = is_supported & is_full_width & ~has_several_followers
        if isinstance(cells, SlotCells) and cells.ordered_table:
            ordered = _read_preferences(cells.ordered_table.activate(windows), windows)
            is_mirrored = is_supported & ~_get_support_mask(ordered, tokens)
            is_mirrored &= has_prose | _get_answer_mask(
                activations, is_mirrored, tokens, windows, history
            )
            basis[is_mirrored] = _MIRRORED
            activations = ordered.activations
            is_supported &= _get_support_mask(ordered, tokens)
        # In a stream, the context cell of a short window has seen only the start of the text.
        is_stored |= is_supported & (isinstance(cells, SlotCells) or is_full_width)
        is_answer |= _get_answer_mask(
            activations, is_supported & ~is_answer, tokens, windows, history
        )
    basis[is_answer] = _RECALLED
    is_stored &= ~has_several_followers & windows.is_whole & has_prose
    basis[is_stored & has_one_follower] = _RECALLED
    candidates = np.flatnonzero(is_stored & ~is_answer & ~has_one_follower)
    if len(candidates):
        counts = count_followers(history, windows.take(candidates), tokens[candidates])
        is_unique = (counts.token_count == counts.window_count) & (counts.stream_token_count > 0)
        basis[candidates[is_unique]] = _RECALLED
    return basis


def _get_support_mask(batch: VoteBatch, tokens: Array) -> Array:
    """Return, for each window i, whether `batch` has a vote for `tokens[i]`."""
    is_supported = np.zeros(len(tokens), bool)
    is_supported[batch.find_supported_windows(tokens)] = True
    return is_supported


def _get_answer_mask(
    activations: Activations, is_supported: Array, tokens: Array, windows: Windows, history: History
) -> Array:
    """Return, for each window i, whether its cell learned `tokens[i]` as the answer of a fact.

    Only whole windows in the mask `is_supported` qualify. Cells also learn the tokens inside a
    question, such as the `5` of `2 + 5 = 7`, and those are not answers.
    """
    is_answer = (
        is_supported & windows.is_whole & history.has_question_length(windows.length, windows.steps)
    )
    is_ambiguous = is_answer & ~history.precedes_only_answers(windows.length)
    selected = is_ambiguous[activations.window]
    if selected.any():
        window, table = activations.window[selected], cast(Population, activations.population).table
        is_answer[window] = table.has_write(
            activations.row[selected], tokens[window], windows.steps[window], history.is_answer_step
        )
    return is_answer


def _restrict_to_trained_order(batch: VoteBatch, windows: Windows) -> VoteBatch:
    """Return a symmetric slot's `batch` without the votes that could overrule a trained fact.

    For a question trained in the queried order, the shared row votes only for the tokens with the
    highest preference in that order. Other questions keep every vote.
    """
    activations, cells = batch.activations, cast(SlotCells, batch.activations.population)
    if cells.table.retention == 1 and len(batch.preferences.request) == batch.request_count:
        return batch  # Each row has only ever held one token, so no order disagrees.
    ordered = _read_preferences(cast(SlotCells, cells.ordered_table).activate(windows), windows)
    ordered_index, ordered_token, ordered_preference, _ = ordered.compute_votes()
    ordered_window = ordered.activations.window[ordered_index]
    highest = np.zeros(len(windows))
    np.maximum.at(highest, ordered_window, ordered_preference)
    is_highest = ordered_preference >= highest[ordered_window] * (1 - TIE_TOLERANCE)
    allowed = pack_pair(ordered_window, ordered_token)[is_highest]

    index, token, preference, _ = batch.compute_votes()
    window = activations.window[index]
    is_allowed = (highest[window] == 0) | np.isin(pack_pair(window, token), allowed)
    preferences = Entries(index[is_allowed], token[is_allowed], preference[is_allowed])
    return VoteBatch(
        activations, np.arange(len(activations.row)), len(activations.row), preferences
    )


def _read_preferences(activations: Activations, windows: Windows) -> VoteBatch:
    if len(activations.row) == 1:
        rows, steps = activations.row.astype(np.int64), windows.steps[activations.window]
        preferences = activations.population.read_voting_preferences(rows, steps.astype(np.int64))
        return VoteBatch(activations, np.zeros(1, np.intp), 1, preferences)
    # Sorted requests keep the searches of a large table within the CPU cache.
    if is_constant(windows.steps):
        rows, request = rank_integers(activations.row)
        steps = np.full(len(rows), windows.steps[0], np.int64)
    else:
        keys, request = rank_integers(pack_pair(activations.row, windows.steps[activations.window]))
        rows, steps = keys >> 32, keys & LOW_BITS
    preferences = activations.population.read_voting_preferences(rows, steps)
    return VoteBatch(activations, request, len(rows), preferences)
