"""The statuses of many answers, computed fast enough to repeat at every step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from reverie.cells.population import Activations, Population
from reverie.core.tokens import Tokens
from reverie.core.windows import Windows
from reverie.inspect.answer_status import UNSURE_BASES, is_incorrect
from reverie.inspect.answer_steps import depends_only_on_writes
from reverie.model.reverie import Reverie
from reverie.model.scores import NO_TOKEN, find_winners
from reverie.model.scoring import BASES, Scorer
from reverie.storage.arrays import Array

ANSWER_STATUSES = ("recalled", "mirrored", "derived", "guessed", "wrong")
"""The results of `get_answer_status`, except that no answer counts as "guessed"."""
_GUESSED, _WRONG = ANSWER_STATUSES.index("guessed"), ANSWER_STATUSES.index("wrong")
_STATUS_BY_BASIS = np.array(
    [_GUESSED if basis in UNSURE_BASES else ANSWER_STATUSES.index(basis) for basis in BASES]
)
_MAX_INCREMENTAL_STEPS = 500


@dataclass(frozen=True)
class _Baseline:
    """A full evaluation of `windows` at `step`."""

    step: int
    statuses: Array
    scorer: Scorer
    windows: Windows

    @cached_property
    def is_close(self) -> Array:
        """For each window, whether partial voters can decide between its exact votes."""
        scorer, windows = self.scorer, self.windows
        votes = scorer.collect_votes(windows, scorer.exact_voters)
        tokens, _, margins = find_winners(scorer.compute_scores(votes, windows))
        max_total = sum(voter.max_total_activation for voter in scorer.pool.partial_voters)
        return np.asarray((tokens != NO_TOKEN) & (margins <= max_total))


class BatchEvaluator:
    """A vectorised `get_answer_status` over fixed questions. It skips computing guesses."""

    def __init__(
        self, model: Reverie, questions: Sequence[Tokens], expected_answers: Mapping[Tokens, Tokens]
    ) -> None:
        """`model` must have been taught only facts. `expected_answers` may omit `questions`."""
        self._model = model
        self._questions = questions
        self._windows = model.build_windows(questions)
        self._expected_answers = [expected_answers.get(question, ()) for question in questions]
        token_ids = self._windows.ids
        self._first_answer_ids = np.array(
            [
                token_ids.get(answers[0], NO_TOKEN) if answers else NO_TOKEN
                for answers in self._expected_answers
            ]
        )
        self._answer_counts = np.array(list(map(len, self._expected_answers)))
        self._is_incremental = depends_only_on_writes(model)
        # Threads share the evaluator, so the baseline is replaced and never modified.
        self._baseline: _Baseline | None = None

    def evaluate(self, step: int) -> Array:
        """Return, for each question, the index in `ANSWER_STATUSES` of its status at `step`.

        Soon after the last full evaluation, only the answers that can have changed are predicted.
        """
        model, baseline = self._model, self._baseline
        if baseline and baseline.step == step:
            return baseline.statuses.copy()
        if baseline and 0 < step - baseline.step <= _MAX_INCREMENTAL_STEPS and self._is_incremental:
            indices = np.flatnonzero(
                baseline.is_close | self._get_written_mask(baseline.step, step)
            )
            statuses = baseline.statuses.copy()
            if len(indices):
                windows = _set_step(self._windows.take(indices), step)
                statuses[indices] = self._grade(model.create_scorer(step), windows, indices)
            return statuses
        indices = np.arange(len(self._questions))
        if model.history.is_tail_reinterpreted(np.array([step]))[0]:
            model = model.at(step)
            return self._grade(model.create_scorer(), model.build_windows(self._questions), indices)
        scorer, windows = model.create_scorer(step), _set_step(self._windows, step)
        statuses = self._grade(scorer, windows, indices)
        # Step 0 is followed by the reinterpreted steps of the first fact.
        if step:
            self._baseline = _Baseline(step, statuses.copy(), scorer, windows)
        return statuses

    def _grade(self, scorer: Scorer, windows: Windows, indices: Array) -> Array:
        """Return the status of each of `windows`, which are those of the questions at `indices`."""
        token_ids, bases, _ = scorer.predict_batch(windows, guess=False)
        statuses: Array = _STATUS_BY_BASIS[bases]
        answer_counts = self._answer_counts[indices]
        is_checked = (statuses != _GUESSED) & (answer_counts > 0)
        is_wrong = is_checked & (token_ids != self._first_answer_ids[indices])
        for index in np.flatnonzero(
            is_wrong & ((answer_counts > 1) | (self._first_answer_ids[indices] == NO_TOKEN))
        ).tolist():
            token = windows.vocabulary[token_ids[index]]
            is_wrong[index] = is_incorrect(token, self._expected_answers[indices[index]])
        statuses[is_wrong] = _WRONG
        return statuses

    @cached_property
    def _exact_activations(self) -> list[Activations]:
        """The context and slot cells that match each question at the last step."""
        return [voter.activate(self._windows) for voter in self._model.create_scorer().exact_voters]

    def _get_written_mask(self, start: int, stop: int) -> Array:
        """Return, for each question, whether the steps `start:stop` wrote to a cell matching it."""
        training_windows = self._model.history.get_training_windows(start, stop)
        mask = np.zeros(len(self._questions), bool)
        for activations in self._exact_activations:
            written = cast(Population, activations.population).find_written_cells(training_windows)
            mask[activations.window[np.isin(activations.row, written.row, kind="table")]] = True
        return mask


def _set_step(windows: Windows, step: int) -> Windows:
    return replace(windows, steps=np.full(len(windows), step))
