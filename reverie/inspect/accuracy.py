"""Accuracy over training, and the number of slot cells that their answers need."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from reverie.cells.types import SLOT
from reverie.core.tokens import Tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.data.evaluation import predict_subset, select_questions
from reverie.model.reverie import Reverie
from reverie.model.scores import NO_TOKEN, find_winners


def count_correct_answers(
    model: Reverie, split: DatasetSplit, steps: Sequence[int], sample_size: int | None = None
) -> list[dict[str, int]]:
    """Return one row of answer counts for each of `steps`.

    Beside `step`, each subset of `split` (`taught` and `held_out`) has the keys
    `<subset>_asked`, `<subset>_right` and `<subset>_lucky`, which counts the correct guesses.
    `sample_size` limits the questions per subset. Raises ReverieError if a step is out of range.
    """
    columns = {"step": list(steps)}
    for subset, questions in select_questions(split, sample_size).items():
        tokens, bases = predict_subset(model, split, subset, questions, steps)
        expected_answers = [split.answers[question] for question in questions] * len(steps)
        is_correct = np.fromiter(
            map(tuple.__contains__, expected_answers, tokens, strict=True), bool
        )
        is_correct_guess = is_correct & (np.array(bases, object) == "guessed")
        columns[f"{subset}_asked"] = [len(questions)] * len(steps)
        for metric, mask in (("right", is_correct), ("lucky", is_correct_guess)):
            mask_by_step = mask.reshape(len(steps), len(questions))
            columns[f"{subset}_{metric}"] = mask_by_step.sum(axis=1).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def find_min_slot_cells(model: Reverie, questions: Sequence[Tokens]) -> int | None:
    """Return the fewest slot cells with which their answer wins each of `questions`.

    The result is 0 if the other cells already agree, and None if the slot cells have an untied
    answer to none of the questions.
    """
    scorer, windows = model.create_scorer(), model.build_windows(questions)
    slot_batches, other_batches = [], []
    for batch in scorer.collect_votes(windows):
        if batch.activations.population.cell_type is SLOT:
            slot_batches.append(batch)
        else:
            other_batches.append(batch)
    slot_scores = scorer.compute_scores(slot_batches, windows)
    other_scores = scorer.compute_scores(other_batches, windows)
    slot_winners, are_slots_tied, _ = find_winners(slot_scores)
    has_slot_answer = (slot_winners != NO_TOKEN) & ~are_slots_tied
    if not has_slot_answer.any():
        return None

    def is_sufficient(cell_count: int) -> bool:
        scale = cell_count / model.settings.slot_cell_count
        winners, is_tied, _ = find_winners(other_scores + slot_scores * scale)
        return bool(((winners == slot_winners) & ~is_tied)[has_slot_answer].all())

    upper_bound = next(2**exponent for exponent in range(63) if is_sufficient(2**exponent))
    return bisect_left(range(upper_bound), True, key=is_sufficient)
