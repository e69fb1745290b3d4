"""The status of an answer, computed singly and in batches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie.data.dataset_split import DatasetSplit
from reverie.inspect.answer_status import get_answer_status
from reverie.inspect.batch_evaluator import ANSWER_STATUSES, BatchEvaluator
from tests.model.helpers import train_model
from tests.strategies import fact_lists, model_settings, probes


@pytest.mark.parametrize(
    ("token", "basis", "expected_answers", "expected_status"),
    [
        ("3", "recalled", ("2", "3"), "recalled"),
        ("4", "recalled", ("2", "3"), "wrong"),
        ("4", "mirrored", ("3",), "wrong"),
        ("4", "derived", ("3",), "wrong"),
        ("4", "derived", (), "derived"),
        ("4", "guessed", ("3",), "guessed"),
        (None, "none", ("3",), "none"),
    ],
)
def test_get_answer_status_is_wrong_only_if_sure_and_incorrect(
    token, basis, expected_answers, expected_status
):
    assert get_answer_status(token, basis, expected_answers) == expected_status


@given(fact_lists, model_settings(), st.data())
def test_batch_evaluator_at_any_step_equals_single_statuses(facts, settings, data):
    model = train_model(facts[: data.draw(st.integers(1, len(facts)))], **settings)
    step = data.draw(st.integers(0, model.step))
    expected_answers = DatasetSplit(tuple(facts), ()).answers
    questions = [*expected_answers, *filter(None, probes(facts))]
    answers = model.at(step).predict_many(questions)
    expected = []
    for question, token, basis in zip(questions, answers.token, answers.basis, strict=True):
        status = get_answer_status(token, basis, expected_answers.get(question, ()))
        expected.append("guessed" if status == "none" else status)
    indices = BatchEvaluator(model, questions, expected_answers).evaluate(step)
    assert [ANSWER_STATUSES[index] for index in indices] == expected


@pytest.mark.slow
@given(fact_lists, model_settings(), st.integers(1, 7))
def test_batch_evaluator_during_playback_equals_full_evaluations(facts, settings, stride):
    model = train_model(facts, **settings | {"max_cells": None})
    expected_answers = DatasetSplit(tuple(facts), ()).answers
    questions = [*expected_answers, *filter(None, probes(facts))]
    evaluator = BatchEvaluator(model, questions, expected_answers)
    for step in range(0, model.step + 1, stride)[:12]:
        expected = BatchEvaluator(model, questions, expected_answers).evaluate(step)
        assert evaluator.evaluate(step).tolist() == expected.tolist()
