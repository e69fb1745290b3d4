"""Searches for the steps at which something happens. Each returns its events in step order."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from reverie.cells.labels import describe_rows
from reverie.cells.types import SLOT
from reverie.core.tokens import Text, Tokens, format_tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.errors import ReverieError
from reverie.inspect.accuracy import count_correct_answers
from reverie.inspect.answer_status import get_answer_status, is_incorrect
from reverie.inspect.answer_steps import find_candidate_steps
from reverie.inspect.fact_index import HELD_OUT_STEP
from reverie.inspect.ground_truth import Conflict
from reverie.inspect.provenance import Cell
from reverie.inspect.timeline import Timeline
from reverie.model.reverie import Reverie

MAX_WATCHED_STEPS = 500_000
_ACCURACY_SAMPLE_SIZE = 150
_ACCURACY_CHECKPOINT_COUNT = 100


class Event(NamedTuple):
    """A step, and display text that says what happened at it."""

    step: int
    reason: str


class AnswerChange(NamedTuple):
    """A step at which the answer to a question, or its basis, changes."""

    step: int
    reason: str
    is_failure: bool
    """Whether the answer became incorrect, or an incorrect guess became a sure answer."""
    is_correct: bool


def find_answer_changes(
    model: Reverie, window: Text, expected_answers: Tokens = ()
) -> list[AnswerChange]:
    """Return each change of the answer to `window`, graded against `expected_answers`.

    Raises ReverieError if `model` has more than `MAX_WATCHED_STEPS` steps.
    """
    if model.step > MAX_WATCHED_STEPS:
        raise ReverieError(
            f"An answer can be watched over at most {MAX_WATCHED_STEPS:,} steps, "
            f"but this run has {model.step:,}."
        )
    question = model.tokenise(window)
    steps = find_candidate_steps(model, question).tolist()
    tokens, bases, _ = model.predict_batch([question], steps)

    def format_answer(index: int) -> str:
        token = tokens[index]
        return "nothing" if token is None else f"{format_tokens([token])} ({bases[index]})"

    def get_severity(index: int) -> int:
        if get_answer_status(tokens[index], bases[index], expected_answers) == "wrong":
            return 2
        return 1 if is_incorrect(tokens[index], expected_answers) else 0

    question_text = format_tokens(question)
    return [
        AnswerChange(
            steps[index],
            f"{question_text} changed from {format_answer(index - 1)} to {format_answer(index)}",
            is_failure=get_severity(index) > get_severity(index - 1),
            is_correct=tokens[index] in expected_answers,
        )
        for index in range(1, len(steps))
        if tokens[index] != tokens[index - 1] or bases[index] != bases[index - 1]
    ]


def find_last_failure(changes: Sequence[AnswerChange], step: int) -> AnswerChange | None:
    """Return the latest of `changes`, up to `step`, at which the answer went wrong, or None."""
    return next(
        (change for change in reversed(changes) if change.is_failure and change.step <= step), None
    )


def find_binding_writes(model: Reverie, window: Text) -> list[Event]:
    """Return each write to the binding of `window`; none if no template has bound it."""
    try:
        cell = Cell(model, SLOT, window)
    except ReverieError:
        return []
    steps, suffix = cell.list_write_steps(), f" wrote to {cell.tuned_to}"
    return [
        Event(step, format_tokens(example.tokens) + suffix)
        for step, example in zip(steps.tolist(), Timeline(model).get_examples(steps), strict=True)
    ]


def find_conflict_events(conflicts: Sequence[Conflict], step: int) -> list[Event]:
    """Return the appearance of each of `conflicts` up to `step`.

    A conflict appears when its second fact is taught, or its first if the second is held out.
    """
    events = []
    for other, trigger, template in conflicts:
        if trigger.step == HELD_OUT_STEP:
            other, trigger = trigger, other
        if trigger.step <= step:
            verb = "shares a row with" if template else "contradicts"
            reason = f"{format_tokens(trigger.fact)} {verb} {format_tokens(other.fact)}"
            events.append(Event(trigger.step, reason))
    return _sort_by_step(events)


def find_cell_reuses(model: Reverie) -> list[Event]:
    """Return each eviction of a pattern from a full pool of `model`."""
    events = []
    for population in model.pool.pooled_populations:
        allocator = population.allocator
        eviction_steps = allocator.get_eviction_steps(np.arange(len(allocator.allocated_at)))
        rows = np.flatnonzero(eviction_steps < model.step)
        labels = describe_rows(population, rows, model.history.vocabulary.tokens)
        prefix = f"The {population.cell_type} cell for"
        events += [
            Event(step + 1, f"{prefix} {label} was reused")
            for step, label in zip(eviction_steps[rows].tolist(), labels, strict=True)
        ]
    return _sort_by_step(events)


def measure_checkpoints(model: Reverie, split: DatasetSplit) -> list[dict[str, int]]:
    """Return `count_correct_answers` on a sample of `split`, at evenly spaced steps of `model`."""
    boundaries = Timeline(model).boundaries
    indices = np.linspace(0, len(boundaries) - 1, _ACCURACY_CHECKPOINT_COUNT + 1)
    steps = np.unique(boundaries[indices.round().astype(int)]).tolist()
    return count_correct_answers(model, split, steps, _ACCURACY_SAMPLE_SIZE)


def find_accuracy_crossings(
    model: Reverie, split: DatasetSplit, checkpoints: Sequence[dict[str, int]], threshold: float
) -> list[Event]:
    """Return where the accuracy on either subset of `split` reaches or falls below `threshold`.

    Each crossing between two `checkpoints`, from `measure_checkpoints`, is located by bisection.
    """

    def is_reached(counts: dict[str, int], subset: str) -> bool:
        return counts[f"{subset}_right"] / max(counts[f"{subset}_asked"], 1) >= threshold

    def bisect_crossing(subset: str, start: int, stop: int, is_rising: bool) -> int:
        def has_crossed(step: int) -> bool:
            [counts] = count_correct_answers(model, split, [step], _ACCURACY_SAMPLE_SIZE)
            return is_reached(counts, subset) == is_rising

        return bisect_left(range(stop), True, start + 1, key=has_crossed)

    events = []
    for subset, label in (("taught", "Taught"), ("held_out", "Held-out")):
        for before, after in pairwise(checkpoints):
            if (is_rising := is_reached(after, subset)) != is_reached(before, subset):
                step = bisect_crossing(subset, before["step"], after["step"], is_rising)
                verb = "reached" if is_rising else "fell below"
                events.append(Event(step, f"{label} accuracy {verb} {threshold * 100:g}%"))
    return _sort_by_step(events)


def _sort_by_step(events: list[Event]) -> list[Event]:
    return sorted(events, key=attrgetter("step"))
