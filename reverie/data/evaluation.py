"""Measures a model on a run's taught and held-out questions, beside a majority-answer baseline."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import batched
from typing import NamedTuple

from reverie.core.tokens import Tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.data.ranking import RankingResult, predict_filtered, rank_held_out_answers
from reverie.data.run import Run
from reverie.errors import ReverieError
from reverie.model.reverie import Reverie
from reverie.model.scoring import Basis

_BATCH_SIZE = 20_000


class SubsetResult(NamedTuple):
    """The answers to the distinct questions of one subset, `taught` or `held_out`."""

    question_count: int
    correct_count: int
    baseline_count: int
    """The number that the most frequent taught answer gets right."""
    basis_counts: dict[Basis, int]

    @property
    def accuracy(self) -> float:
        return self.correct_count / self.question_count

    @property
    def baseline_accuracy(self) -> float:
        return self.baseline_count / self.question_count


class Evaluation(NamedTuple):
    """The results of a model on a run."""

    subsets: dict[str, SubsetResult]
    """The result of `taught` and of `held_out`, if it has questions."""
    ranking: RankingResult | None
    """The ranks of held-out facts in relations with several answers, if there are any."""


def check_evaluable(run: Run) -> None:
    """Raise ReverieError if `run` teaches nothing, or its split leaves nothing to test."""
    split = run.syllabus
    if not split.token_count:
        cause = "every fact is held out" if split.held_out else "the run has no facts"
        raise ReverieError(f"Nothing is left to teach: {cause}.")
    if run.split.kind != "none" and not split.held_out_questions:
        raise ReverieError(
            "Nothing is left to test: the split holds out no questions. "
            "Choose another split, or none to measure the taught accuracy."
        )
    if not split.answers:
        raise ReverieError("Nothing is left to test: the run has no questions.")


def evaluate_model(
    model: Reverie,
    run: Run,
    sample_size: int | None = None,
    on_progress: Callable[[int], object] = lambda question_count: None,
) -> Evaluation:
    """Return the accuracy and the filtered ranks of `model`, which was trained on `run`.

    `sample_size` limits the questions of each subset. `on_progress` is called with the size of
    each batch that has been answered. Raises the errors of `check_evaluable`.
    """
    check_evaluable(run)
    split = run.syllabus
    subsets = evaluate_subsets(model, split, sample_size, on_progress)
    ranked = _select_multi_answer_relations(run, select_questions(split, sample_size)["held_out"])
    return Evaluation(subsets, rank_held_out_answers(model, split, ranked) if ranked else None)


def evaluate_subsets(
    model: Reverie,
    split: DatasetSplit,
    sample_size: int | None = None,
    on_progress: Callable[[int], object] = lambda question_count: None,
) -> dict[str, SubsetResult]:
    """Return the `subsets` of `evaluate_model`, for any `split`."""
    results = {}
    for subset, questions in select_questions(split, sample_size).items():
        correct_count, basis_counts = 0, Counter[Basis]()
        for batch in batched(questions, _BATCH_SIZE, strict=False):
            tokens, bases = predict_subset(model, split, subset, batch)
            correct_count += _count_correct(split, batch, tokens)
            basis_counts.update(bases)
            on_progress(len(batch))
        if questions:
            results[subset] = SubsetResult(
                len(questions),
                correct_count,
                count_baseline_correct(split, subset, questions),
                dict(basis_counts.most_common()),
            )
    return results


def select_questions(split: DatasetSplit, sample_size: int | None) -> dict[str, list[Tokens]]:
    """Return the questions of `split` by subset: all, or a fixed sample of `sample_size` each."""
    taught, held_out = split.sample_questions(sample_size or len(split.answers))
    return {"taught": taught, "held_out": held_out}


def predict_subset(
    model: Reverie,
    split: DatasetSplit,
    subset: str,
    questions: Sequence[Tokens],
    steps: Sequence[int] | None = None,
) -> tuple[list[str | None], list[Basis]]:
    """Return the tokens and bases to judge for `questions`, ordered as by `model.predict_batch`.

    If `subset` is "held_out", a question's taught answers are filtered out, so that a token in
    `split.answers` is always a held-out success. Raises ReverieError for invalid `steps`.
    """
    tokens, bases, _ = model.predict_batch(questions, steps)
    filtered_answers = split.filtered_answers if subset == "held_out" else {}
    indices = [index for index, question in enumerate(questions) if question in filtered_answers]
    if indices:
        shared_questions = [questions[index] for index in indices]
        for step_index, snapshot in enumerate([model] if steps is None else map(model.at, steps)):
            offset = step_index * len(questions)
            predictions = predict_filtered(snapshot, shared_questions, filtered_answers)
            for index, prediction in zip(indices, predictions, strict=True):
                tokens[offset + index], bases[offset + index] = prediction
    return tokens, bases


def count_baseline_correct(split: DatasetSplit, subset: str, questions: Sequence[Tokens]) -> int:
    """Return how many `questions` of `subset` the most frequent taught answer gets right.

    As in `predict_subset`, a held-out question's own taught answers are filtered out first.
    """
    majority_answer = next(iter(split.answer_frequencies), None)
    filtered_answers = split.filtered_answers if subset == "held_out" else {}

    def predict_token(question: Tokens) -> str | None:
        if question not in filtered_answers:
            return majority_answer
        filtered = set(filtered_answers[question])
        return next((token for token in split.answer_frequencies if token not in filtered), None)

    return _count_correct(split, questions, list(map(predict_token, questions)))


def _count_correct(
    split: DatasetSplit, questions: Sequence[Tokens], tokens: Sequence[str | None]
) -> int:
    return sum(
        token in split.answers[question] for question, token in zip(questions, tokens, strict=True)
    )


def _select_multi_answer_relations(run: Run, questions: Sequence[Tokens]) -> list[Tokens]:
    """Return the `questions` whose template also matches a question with several answers."""
    if not questions or run.syllabus.held_out_text:
        return []

    def get_relation(question: Tokens) -> Hashable:
        matches = (t for t in run.fact_set.templates if t.match_values(question) is not None)
        return next(matches, len(question))

    relations = set(map(get_relation, run.syllabus.multi_answer_questions))
    return [question for question in questions if relations and get_relation(question) in relations]
