"""The result of one query, with the votes that produced it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, filterfalse
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reverie.cells.labels import format_label, get_patterns
from reverie.cells.population import Population
from reverie.cells.types import LAW_TYPES, SLOT, CellType
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.core.windows import Windows
from reverie.discovery.law_cell import DiscoveredCell
from reverie.discovery.laws.base import DerivationStep
from reverie.model.html_repr import render_prediction_html
from reverie.model.occurrences import count_followers
from reverie.model.scores import (
    NO_TOKEN,
    Scores,
    ScoreTerm,
    find_top_tokens,
    find_winners,
    rank_tokens,
    sum_scores,
    to_score_term,
)
from reverie.model.scoring import BASES, Basis, Scorer, compute_basis
from reverie.model.vote_batch import VoteBatch
from reverie.model.window_scorer import WindowScorer
from reverie.storage.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


class Vote(NamedTuple):
    """One cell's vote for one token: vote = cells * activation * preference."""

    cell_type: CellType
    cell: int
    """The cell id. The slot cells of a template share one `Vote`, and this is the binding id."""
    tuned_to: str
    match: str
    cells: int
    activation: float
    token: str
    preference: float
    vote: float
    pattern: Tokens
    """The tokens that identify the cell: its pattern, or a question that has its binding."""
    template: Template | None


class FollowCount(NamedTuple):
    """How often the answer followed the window in the training tokens."""

    token_count: int
    """The occurrences of the window that the answer followed."""
    window_count: int
    """The occurrences of the window that any token followed."""


class Distribution(NamedTuple):
    """The tokens that can be sampled after a window, as parallel lists."""

    tokens: list[str]
    cumulative_weights: list[float]


class BatchPrediction(NamedTuple):
    """The predictions for a batch of windows, as parallel lists."""

    tokens: list[str | None]
    """The token with the top score, or None if no cell voted."""
    bases: list[Basis]
    tied: list[bool]
    """Whether several tokens share the top score."""


class Prediction:
    """The token that a model predicts after a question. Later training does not change it.

    Attributes:
        question: The tokens of the query.
        step: The number of tokens that the model had observed.
        token: The token with the top score, or None if no cell voted.
        basis: `recalled`, `mirrored`, `derived`, `guessed` or `none`.
        unknown: The tokens of `question` that the model has not observed.
    """

    def __init__(
        self, question: Tokens, scorer: Scorer, window_scorer: WindowScorer | None = None
    ) -> None:
        """Compute `token`, with `window_scorer` if given. Other fields are computed on first use.

        The history of `scorer` must be a snapshot.
        """
        self._scorer, self._history = scorer, scorer.history
        self.question, self.step = question, scorer.history.step
        self._window = scorer.history.get_query_window(question)
        # Laws are asked at once, because later training may refit them.
        self._law_batches = list(self._iter_law_batches())
        scores: dict[int, float] = {}
        terms: list[ScoreTerm] = []
        if window_scorer is None:
            batches = self.vote_batches
        else:
            scores, terms = window_scorer.compute_scores(scorer, self._window)
            batches = []
            for batch in self._law_batches:
                _, _, rows, votes, _ = batch.activations
                for token_id, vote in zip(rows.tolist(), votes.tolist(), strict=True):
                    scores[token_id] = scores.get(token_id, 0.0) + vote
        self._vocabulary: Sequence[str] = scorer.history.vocabulary.tokens
        if batches or self._law_batches:
            self._vocabulary = self._windows.vocabulary
        self._scores: dict[int, float] | Scores = scores
        if batches or terms:
            token_count = len(self._vocabulary)
            terms += [term for batch in batches for term in batch.iter_score_terms(token_count)]
            self._scores = sum_scores([to_score_term(scores), *terms], (1, token_count))
            self._token_id = int(find_winners(self._scores)[0][0])
        else:
            self._token_id = min(find_top_tokens(scores), default=NO_TOKEN)
        self.token = None if self._token_id == NO_TOKEN else self._vocabulary[self._token_id]

    def _iter_law_batches(self) -> Iterator[VoteBatch]:
        """Yield the votes of each matching template's first law that answers. The rest abstain."""
        answered_results = set()
        for law in self._scorer.laws:
            if law.template_result not in answered_results and law.match_question(self.question):
                for batch in self._scorer.collect_votes(self._windows, [law]):
                    answered_results.add(law.template_result)
                    yield batch

    def _get_scores_by_id(self) -> dict[int, float]:
        return self._scores.to_dict() if isinstance(self._scores, Scores) else self._scores

    @cached_property
    def _windows(self) -> Windows:
        return self._history.to_query_windows(self.question, self._window)

    @cached_property
    def vote_batches(self) -> list[VoteBatch]:
        """The votes of each group of cells, as arrays."""
        scorer = self._scorer.with_trained_pool()
        return [
            *scorer.collect_votes(self._windows, [*scorer.pool.exact_voters, *scorer.slots]),
            *self._law_batches,
            *scorer.collect_votes(self._windows, scorer.pool.partial_voters),
        ]

    @cached_property
    def basis(self) -> Basis:
        """How `token` won: `recalled`, `mirrored`, `derived`, `guessed` or `none`."""
        tokens = np.array([self._token_id])
        return BASES[int(compute_basis(tokens, self.vote_batches, self._windows, self._history)[0])]

    @property
    def window(self) -> Tokens:
        """The newest tokens of the question: those that the cells read."""
        return self.question[len(self.question) - len(self._window.tokens) :]

    @cached_property
    def unknown(self) -> Tokens:
        """The tokens of `question` that the model has not observed."""
        return tuple(filterfalse(self._history.contains_token, dict.fromkeys(self.question)))

    @cached_property
    def bindings(self) -> dict[Template, Tokens]:
        """The binding under each template that matches."""
        return {
            cells.template: binding
            for cells in self._scorer.slots
            if self._windows.can_match(cells.template)
            and len(cells.match(self._windows).window)
            and (binding := cells.template.bind(self.question[-len(cells.template) :])) is not None
        }

    def __repr__(self) -> str:
        question = format_tokens(self.question)
        return f"Prediction({question!r}, token={self.token!r}, basis={self.basis!r})"

    def _repr_html_(self) -> str:
        return render_prediction_html(
            self.question, self.token, self.basis, self.bindings, self.ranking, self.votes_by_type
        )

    @property
    def template(self) -> Template | None:
        """The first template that matches, or None."""
        return next(iter(self.bindings), None)

    @property
    def binding(self) -> Tokens | None:
        """The binding under `template`, or None if no template matches."""
        return next(iter(self.bindings.values()), None)

    @cached_property
    def follow_count(self) -> FollowCount:
        """How often `token` followed `window`, and how often any token did, up to `step`."""
        token_id = UNKNOWN if self.token is None else self._token_id
        counts = count_followers(self._history, self._windows, np.array([token_id]))
        return FollowCount(int(counts.token_count[0]), int(counts.window_count[0]))

    @cached_property
    def is_unfinished(self) -> bool:
        """Whether the question is a proper prefix of a trained question or of a template.

        A question that was itself trained is finished, and so is any window of plain prose.
        """
        question, history = self.question, self._history
        if not question or self.basis not in ("guessed", "none"):
            return False
        if lengths := history.find_question_lengths(question):
            return len(question) not in lengths
        if history.has_prose and not history.find_question_lengths(()):
            return False
        if any(template.match_values(question) for template in self._scorer.templates):
            return False
        # Leading wildcards match anything, so they count only if nothing else reads this length.
        needs_fixed_token = history.has_prose or bool(
            history.has_question_length(np.array(len(question)), np.array(self.step))
        )
        for template in self._scorer.templates:
            matches = [question[i] == token for i, token in template.fixed if i < len(question)]
            if (
                len(question) < len(template)
                and all(matches)
                and (matches or not needs_fixed_token)
            ):
                return True
        return False

    @cached_property
    def ranking(self) -> dict[str, float]:
        """The score of each token that got a vote, best first."""
        return self._rank_tokens(self._get_scores_by_id())

    @cached_property
    def scores(self) -> pd.Series[float]:
        """`ranking` as a Series indexed by token."""
        import pandas as pd

        index = pd.Index(list(self.ranking), dtype=str, name="token")
        return pd.Series(list(self.ranking.values()), index, dtype=float, name="score")

    @property
    def tied(self) -> Tokens:
        """The tokens that share the top score. Empty if there is no tie."""
        top_tokens = tuple(find_top_tokens(self.ranking))
        return top_tokens if len(top_tokens) > 1 else ()

    @property
    def slot_tokens(self) -> Tokens:
        """The top tokens by slot votes alone: several in a tie, and none without slot votes."""
        return tuple(find_top_tokens(self.votes_by_type.get(SLOT, {})))

    @cached_property
    def votes_by_type(self) -> dict[CellType, dict[str, float]]:
        """Each voting type's total for each token, best first. The types are in display order."""
        arrays_by_type: dict[CellType, list[tuple[Array, Array]]] = {}
        for batch in self.vote_batches:
            _, token, _, vote = batch.compute_votes()
            arrays_by_type.setdefault(batch.activations.population.cell_type, []).append(
                (token, vote)
            )
        totals = {}
        pooled_types = (cells.cell_type for cells in self._scorer.pool.pooled_populations)
        for cell_type in filter(arrays_by_type.__contains__, (*pooled_types, SLOT, *LAW_TYPES)):
            tokens, votes = map(np.concatenate, zip(*arrays_by_type[cell_type], strict=True))
            distinct, index = np.unique(tokens, return_inverse=True)
            scores = zip(distinct.tolist(), np.bincount(index, votes).tolist(), strict=True)
            totals[cell_type] = self._rank_tokens(dict(scores))
        return totals

    @cached_property
    def votes(self) -> pd.DataFrame:
        """A row for each cell and token, in descending order of vote."""
        return build_votes_table(self.list_votes())

    def compute_distribution(self, temperature: float) -> Distribution:
        """Return the tokens, best first, each with the weight `score ** (1 / temperature)`.

        At `temperature` 0 only `token` is listed. No token is listed if no cell voted.
        """
        if self.token is None:
            return Distribution([], [])
        if not temperature:
            return Distribution([self.token], [1.0])
        scores = self._get_scores_by_id()
        token_ids = rank_tokens(scores)
        top_score, exponent = scores[self._token_id], 1 / temperature
        weights = [(scores[token] / top_score) ** exponent for token in token_ids]
        tokens = list(map(self._vocabulary.__getitem__, token_ids))
        return Distribution(tokens, list(accumulate(weights)))

    def list_votes(self, token: str | None = None) -> list[Vote]:
        """Return the votes for `token`, or for all tokens, in descending order."""
        votes = [vote for batch in self.vote_batches for vote in self._iter_votes(batch, token)]
        return sorted(votes, key=lambda vote: -vote.vote)

    def _iter_votes(self, batch: VoteBatch, token: str | None) -> Iterator[Vote]:
        activations, cells = batch.activations, batch.activations.population
        indices, token_ids, preferences, amounts = batch.compute_votes()
        if token is not None:
            is_selected = token_ids == self._windows.ids.get(token)
            indices, token_ids = indices[is_selected], token_ids[is_selected]
            preferences, amounts = preferences[is_selected], amounts[is_selected]
        distinct_indices, cell_indices = np.unique(indices, return_inverse=True)
        rows = activations.row[distinct_indices]
        levels = activations.activation[distinct_indices].tolist()
        is_exact = [not activations.is_near_match] * len(rows)
        if isinstance(cells, DiscoveredCell):
            cell_ids, patterns = [0] * len(rows), [self.question] * len(rows)
            labels = [f"{cells.template} by {cells.name}"] * len(rows)
            is_exact = cells.get_derived_mask(np.array(levels)).tolist()
        else:
            assert isinstance(cells, Population)
            cell_ids = cells.allocator.get_cell_ids(rows).tolist()
            patterns = get_patterns(cells, rows, self._vocabulary)
            labels = [format_label(cells.template, pattern) for pattern in patterns]
        columns = (column.tolist() for column in (cell_indices, token_ids, preferences, amounts))
        for index, token_id, preference, amount in zip(*columns, strict=True):
            yield Vote(
                cells.cell_type,
                cell_ids[index],
                labels[index],
                "exact" if is_exact[index] else "near",
                cells.copies,
                levels[index],
                self._vocabulary[token_id],
                preference,
                amount,
                patterns[index],
                cells.template,
            )

    def get_derivation(
        self, token: str | None = None, summary_only: bool = False
    ) -> list[DerivationStep]:
        """Return the steps by which a law derives `token`, by default the predicted one.

        The first step summarises the law or rule and carries its `detail`. It is the only one if
        `summary_only`. The list is empty if nothing derives the token.
        """
        for batch in self._law_batches:
            cell, _, rows, activations, _ = batch.activations
            assert isinstance(cell, DiscoveredCell)
            for answer in rows[cell.get_derived_mask(activations)].tolist():
                if self._vocabulary[answer] == (token or self.token):
                    bound_tokens = cell.match_question(self.question)
                    values = np.array([self._windows.ids[value] for value in bound_tokens or ()])
                    return cell.derive(values, answer, self.step, self._vocabulary, summary_only)
        return []

    def _rank_tokens(self, scores: Mapping[int, float]) -> dict[str, float]:
        """Return `scores` by token in descending order, with ties in order of token id."""
        return {self._vocabulary[token]: scores[token] for token in rank_tokens(scores)}


def build_votes_table(votes: Sequence[Vote]) -> pd.DataFrame:
    """Return `votes` as a DataFrame, without the fields `pattern` and `template`."""
    import pandas as pd

    table = pd.DataFrame(votes, columns=list(Vote._fields)).drop(columns=["pattern", "template"])
    # As objects the types print by name and still equal SLOT and the other constants.
    table["cell_type"] = pd.Series([vote.cell_type for vote in votes], dtype=object)
    return table.astype({"vote": float})
