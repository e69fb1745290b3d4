"""Ranks answers with a question's other true answers filtered out, as link prediction does."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np

from reverie.core.tokens import Tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.model.reverie import Reverie
from reverie.model.scores import NO_TOKEN, TIE_TOLERANCE, Scores, find_winners
from reverie.model.scoring import BASES, Basis, compute_basis

_SCORES_PER_BATCH = 1 << 18


class RankMetrics(NamedTuple):
    """The mean reciprocal rank, and the fractions of ranks that are at most 1 and at most 10."""

    mrr: float
    hits_at_1: float
    hits_at_10: float


class RankingResult(NamedTuple):
    """The filtered ranks of `fact_count` held-out facts."""

    fact_count: int
    model: RankMetrics
    baseline: RankMetrics
    """The result of ranking every answer by how many taught facts have it."""


def predict_filtered(
    model: Reverie, questions: Sequence[Tokens], filtered_answers: Mapping[Tokens, Tokens]
) -> Iterator[tuple[str | None, Basis]]:
    """Yield the top token outside its `filtered_answers`, and its basis, for each question."""
    scorer = model.create_scorer()
    for batch in _split_into_batches(model, questions):
        windows = model.build_windows(batch)
        votes = scorer.collect_votes(windows)
        scores = scorer.compute_scores(votes, windows)
        filtered_indices = [
            index * scores.shape[1] + token_id
            for index, question in enumerate(batch)
            for token in filtered_answers[question]
            if (token_id := windows.ids.get(token)) is not None
        ]
        flat_indices = np.multiply(scores.window, scores.shape[1], dtype=np.int64) + scores.token
        is_kept = ~np.isin(flat_indices, filtered_indices)
        winners, _, _ = find_winners(
            Scores(
                scores.window[is_kept], scores.token[is_kept], scores.value[is_kept], scores.shape
            )
        )
        bases = compute_basis(winners, votes, windows, model.history)
        for winner, basis in zip(winners.tolist(), bases.tolist(), strict=True):
            yield None if winner == NO_TOKEN else windows.vocabulary[winner], BASES[basis]


def rank_held_out_answers(
    model: Reverie, split: DatasetSplit, questions: Sequence[Tokens]
) -> RankingResult:
    """Rank each held-out answer to `questions`, of which there must be at least one.

    The candidates are every answer in `split` and any other token that gets a vote, except the
    question's other true answers. Tied candidates take the mean of their ranks.
    """
    candidates = {fact[-1] for fact in split.held_out} | split.answer_frequencies.keys()
    baseline = _Ranker(split.answer_frequencies, candidates)
    model_ranks, baseline_ranks = [], []
    for question, scores in zip(questions, _iter_scores(model, questions), strict=True):
        ranker, true_answers = _Ranker(scores, candidates), split.answers[question]
        taught_answers = set(split.get_taught_answers(question))
        targets = [answer for answer in true_answers if answer not in taught_answers]
        model_ranks += ranker.compute_ranks(targets, true_answers)
        baseline_ranks += baseline.compute_ranks(targets, true_answers)
    return RankingResult(
        len(model_ranks), _summarize_ranks(model_ranks), _summarize_ranks(baseline_ranks)
    )


class _Ranker:
    """Ranks tokens by their positive `scores`. The other `candidates` tie at a score of 0."""

    def __init__(self, scores: Mapping[str, float], candidates: set[str]) -> None:
        self._scores, self._sorted_scores = scores, sorted(scores.values())
        self._unscored_count = len(candidates) - len(candidates.intersection(scores))

    def compute_ranks(self, targets: Sequence[str], true_answers: Tokens) -> list[float]:
        """Return the rank of each of `targets`, ignoring the rest of `true_answers`."""
        true_scores = sorted(self._scores.get(answer, 0) for answer in true_answers)
        ranks = []
        for target in targets:
            score = self._scores.get(target, 0)
            rival_count = _count_rivals(self._sorted_scores, score)
            rival_count -= _count_rivals(true_scores, score)
            ranks.append(1 + rival_count + (0 if score else self._unscored_count / 2))
        return ranks


def _count_rivals(sorted_scores: Sequence[float], score: float) -> float:
    """Return the number of `sorted_scores` above `score`, plus half of those that tie with it."""
    tie_start = bisect_left(sorted_scores, score * (1 - TIE_TOLERANCE))
    tie_stop = bisect_right(sorted_scores, score * (1 + TIE_TOLERANCE))
    return len(sorted_scores) - (tie_start + tie_stop) / 2


def _summarize_ranks(ranks: Sequence[float]) -> RankMetrics:
    values = np.array(ranks)
    return RankMetrics(
        float((1 / values).mean()), float((values <= 1).mean()), float((values <= 10).mean())
    )


def _iter_scores(model: Reverie, questions: Sequence[Tokens]) -> Iterator[dict[str, float]]:
    scorer = model.create_scorer()
    for batch in _split_into_batches(model, questions):
        windows = model.build_windows(batch)
        scores = scorer.compute_scores(scorer.collect_votes(windows), windows)
        tokens = list(map(windows.vocabulary.__getitem__, scores.token.tolist()))
        values = scores.value.tolist()
        for start, stop in pairwise(scores.window.searchsorted(np.arange(len(batch) + 1)).tolist()):
            yield dict(zip(tokens[start:stop], values[start:stop], strict=True))


def _split_into_batches(model: Reverie, questions: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    batch_size = max(_SCORES_PER_BATCH // max(len(model.history.vocabulary), 1), 16)
    return batched(questions, batch_size, strict=False)
