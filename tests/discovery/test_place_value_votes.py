"""Place value, as the model answers with it."""

from random import Random

import pytest

from reverie import OPERATOR, Reverie
from reverie.data import Run, built_in
from reverie.data.serialization.schema import deserialize_run, serialize_facts, serialize_run
from reverie.discovery.place_value.columns import ColumnWorking
from reverie.inspect import Debugger
from reverie.inspect.batch_evaluator import ANSWER_STATUSES, BatchEvaluator
from tests.discovery.helpers import train_discovering_model
from tests.model.helpers import assert_same_answers

UNSEEN_ANSWERS = {"99 + 99 =": "198", "123456 + 999 =": "124455", "500 + 500 =": "1000"}


def generate_sums(count, seed=0):
    pairs = (divmod(index, 100) for index in Random(seed).sample(range(9999), count))
    return [(str(x), "+", str(y), "=", str(x + y)) for x, y in pairs]


@pytest.mark.parametrize("fact_count", [40, 2000])
def test_every_query_method_on_unseen_answers_derives_them(fact_count):
    model = train_discovering_model(generate_sums(fact_count))
    vocabulary, expected = model.vocabulary, list(UNSEEN_ANSWERS.values())
    assert [model.predict(question).token for question in UNSEEN_ANSWERS] == expected
    assert model.predict_batch(UNSEEN_ANSWERS)[:2] == (expected, ["derived"] * 3)
    scores = model.score_many(UNSEEN_ANSWERS)
    assert scores.token[scores.groupby("window").score.idxmax()].tolist() == expected
    assert model.generate("99 + 99 =") == ["198"]
    assert model.vocabulary == vocabulary


@pytest.mark.parametrize("seed", range(3))
def test_promise_3_with_place_value_rewinding_equals_training_on_prefix(seed):
    facts = generate_sums(130, seed)
    facts[110] = (*facts[110][:-1], "7")
    facts.append(("100", "+", "98", "=", "198"))
    model, online_model = train_discovering_model(facts), Reverie.discovering()
    questions = [*UNSEEN_ANSWERS, facts[110][:-1], "x + 1 ="]
    counts, expected = [9, 20, 60, 110, 111, 125, 131], []
    for count in counts:
        online_model.train(facts[online_model.step // 5 : count])
        assert_same_answers(model.at(5 * count), online_model, questions)
        expected += [online_model.predict(question).token for question in questions]
    assert model.predict_batch(questions, [5 * count for count in counts]).tokens == expected
    assert expected[-len(questions) :][:4] == [*UNSEEN_ANSWERS.values(), "7"]


def test_derivation_of_unseen_answer_carries_column_working():
    model = train_discovering_model(generate_sums(40))
    prediction = model.predict("999 + 1 =")
    working = prediction.get_derivation(summary_only=True)[0].detail
    assert isinstance(working, ColumnWorking)
    assert working.format_row(working.total.result) == prediction.token == "1000"
    assert [vote.vote for vote in prediction.list_votes("1000")] == [1]
    assert model.muting(OPERATOR).predict("999 + 1 =").basis == "guessed"


def test_batch_evaluator_on_unseen_answers_compares_them_as_strings():
    model = train_discovering_model(generate_sums(40))
    answers = {("999", "+", "1", "="): ("1000",), ("999", "+", "2", "="): ("1002",)}
    statuses = BatchEvaluator(model, list(answers), answers).evaluate(model.step)
    assert [ANSWER_STATUSES[index] for index in statuses] == ["derived", "wrong"]


def test_debugger_on_unseen_wrong_answer_reports_that_law_does_not_hold():
    debugger = Debugger(train_discovering_model(generate_sums(40)), ["999 + 1 = 0"])
    assert "law does not hold" in debugger.find_explanations("999 + 1 =")


@pytest.mark.parametrize("name", ["rules", "place_value"])
@pytest.mark.parametrize("is_on", [False, True])
def test_serialize_run_writes_new_switch_only_when_on(name, is_on):
    run = Run.of(built_in("shuffled_clock"), operators=True, **{name: is_on})
    document = serialize_run(run, serialize_facts(run.fact_set))
    assert (name in document["settings"]) == is_on
    assert deserialize_run(document).settings == run.settings
