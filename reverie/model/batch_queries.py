"""Answers many windows at once, at one step or several. Each distinct window is scored once."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from reverie.core.history import History
from reverie.core.tokens import Text, Tokens
from reverie.core.vocabulary import QueryVocabulary, factorize
from reverie.model.scoring import BASES, EncodedPredictions, Scorer
from reverie.storage.arrays import Array, expand_ranges
from reverie.validation import validate_collection, validate_int

if TYPE_CHECKING:
    from reverie.model.reverie import Reverie


def predict_columns(
    model: Reverie, windows: Iterable[Text], steps: Iterable[int] | None
) -> tuple[Array, Array, Array]:
    """Return the lists of `model.predict_batch(windows, steps)` as arrays."""
    query_steps = [model.step]
    if steps is not None:
        steps = validate_collection("steps", steps, "[0, 5]")
        query_steps = [validate_int("step", step, 0, model.step) for step in steps]
    questions, question_indices = _parse_distinct_questions(model.history, windows)
    results, vocabulary = [], QueryVocabulary(model.history.vocabulary)
    known_count = len(vocabulary)
    for snapshot, snapshot_steps in _group_steps_by_model(model, query_steps):
        for scorer, scorer_steps in _group_steps_by_scorer(snapshot, snapshot_steps):
            batch = snapshot.build_windows(questions, scorer_steps)
            result = scorer.predict_batch(batch)
            # Each batch has temporary ids of its own.
            for index in np.flatnonzero(result.token >= known_count).tolist():
                result.token[index] = vocabulary.intern(batch.vocabulary[result.token[index]])
            results.append(result)
    result = EncodedPredictions(*map(np.concatenate, zip(*results, strict=True)))
    rows = (np.arange(len(query_steps))[:, None] * len(questions) + question_indices).ravel()
    ids, token_indices = np.unique(result.token, return_inverse=True)
    tokens = np.array([vocabulary[i] if i >= 0 else None for i in ids.tolist()], object)
    bases = np.array(BASES, object)[result.basis]
    return tokens[token_indices].take(rows), bases.take(rows), result.tied.take(rows)


def compute_score_columns(
    model: Reverie, windows: Iterable[Text]
) -> tuple[Array, list[str], Array]:
    """Return the columns of `model.score_many(windows)`: window index, token and score."""
    questions, question_indices = _parse_distinct_questions(model.history, windows)
    scorer, batch = model.create_scorer(), model.build_windows(questions)
    scores = scorer.compute_scores(scorer.collect_votes(batch), batch)
    bounds = scores.window.searchsorted(np.arange(len(questions) + 1))
    window, entry = expand_ranges(bounds[question_indices], bounds[question_indices + 1])
    tokens = [batch.vocabulary[token] for token in scores.token[entry].tolist()]
    return window, tokens, scores.value[entry]


def _parse_distinct_questions(
    history: History, windows: Iterable[Text]
) -> tuple[list[Tokens], Array]:
    """Return the distinct questions in `windows`, and each window's index in them."""
    window_list = list(validate_collection("windows", windows, '["2 + 1 ="]'))
    parse_window = history.create_window_parser()
    try:
        distinct, question_indices = factorize(window_list)
    except TypeError:  # Lists cannot be hashed.
        distinct, question_indices = factorize(map(parse_window, window_list))
    is_known = history.vocabulary.ids.__contains__
    # Known tokens are already valid, and validating them again would dominate a large batch.
    questions = [
        key if type(key) is tuple and all(map(is_known, key)) else parse_window(key)
        for key in distinct
    ]
    # A tuple with True or 1.0 is deduplicated into an earlier one with 1, so validate those.
    has_integers = [
        isinstance(key, tuple) and key is not question and key != question
        for key, question in zip(distinct, questions, strict=True)
    ]
    if any(has_integers):
        for index in np.flatnonzero(np.array(has_integers)[question_indices]).tolist():
            if isinstance(window := window_list[index], tuple):
                parse_window(window)
    return questions, question_indices


def _group_steps_by_model(model: Reverie, steps: list[int]) -> Iterator[tuple[Reverie, list[int]]]:
    """Yield runs of `steps` in order, each with a model whose pool is valid at those steps."""
    first = 0
    if any(step != model.step for step in steps):
        is_reinterpreted = model.history.is_tail_reinterpreted(np.array(steps))
        for index in np.flatnonzero(is_reinterpreted).tolist():
            if first < index:
                yield model, steps[first:index]
            yield model.at(steps[index]), [steps[index]]
            first = index + 1
    if first < len(steps) or not steps:
        yield model, steps[first:]


def _group_steps_by_scorer(model: Reverie, steps: list[int]) -> Iterator[tuple[Scorer, list[int]]]:
    """Yield runs of `steps` that have the same discovered structure, each with a scorer."""
    first = 0
    for index, step in enumerate(steps if model.settings.has_discovery else ()):
        structure = model.pool.discovery_engine.get_structure(steps[first])
        if not steps[first] <= step < structure.end_step:
            yield model.create_scorer(steps[first]), steps[first:index]
            first = index
    yield model.create_scorer(steps[first] if steps else None), steps[first:]
