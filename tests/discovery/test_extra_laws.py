"""A registered law is accepted only on evidence, and then votes like a built-in one."""

import pickle
from itertools import product

import pytest

from reverie import OPERATOR, PluginError, Reverie, ReverieError, register_law
from reverie.discovery.laws.composition import Composition
from reverie.discovery.relations import RULES_MECHANISM
from reverie.inspect.discoveries import list_discoveries, list_discovery_events
from tests.model.helpers import assert_same_answers, train_model, train_token_by_token
from tests.model.plugins import MAXIMUM_FACTS, fit_maximum, register_examples

QUESTIONS = ["3 + 4 =", "70 + 800 =", "1 + 2 =", "x + 1 ="]


@pytest.fixture(autouse=True)
def example_plugins(plugin_scope):
    register_examples()


@pytest.fixture
def model(example_plugins):
    return train_model(MAXIMUM_FACTS, extra_laws=["maximum"])


def get_record(model, name):
    return next(record for record in list_discoveries(model) if record.mechanism == name)


def test_predict_with_extra_law_derives_only_untaught_questions(model):
    batch = model.predict_batch(QUESTIONS)
    assert batch.tokens[:3] == ["4", "800", "2"]
    assert batch.bases == ["derived", "derived", "recalled", "guessed"]
    assert [model.predict(question).token for question in QUESTIONS] == batch.tokens
    summary, *_, conclusion = model.predict("70 + 800 =").get_derivation()
    assert summary.text == "The answer is the largest operand."
    assert conclusion.fact == ("70", "+", "800", "=", "800")
    assert model.muting(OPERATOR).predict("3 + 4 =").basis == "guessed"


def test_retuned_extra_laws_enables_and_disables_the_law(model):
    plain_model = model.retuned(extra_laws=(), operators=True)
    assert plain_model.predict("70 + 800 =").basis != "derived"
    assert plain_model.retuned(extra_laws=["maximum"]).predict("70 + 800 =").token == "800"


def test_fit_with_parameter_answers_with_new_token_after_pickling():
    def fit_offset(facts):
        (left, right), answer = facts[0]
        offset = int(answer) - int(left) * int(right)
        return lambda values: int(values[0]) * int(values[1]) + offset

    register_law("offset", fit_offset, wildcard_count=2)
    facts = [f"{a} + {b} = {a * b + 5}" for a, b in product(range(6), repeat=2)]
    model = train_model([*facts, "1 = 1"], slot_template=["* + * =", "* ="], extra_laws=["offset"])
    assert model.predict("20 + 30 =").token == "605"
    assert pickle.loads(pickle.dumps(model)).predict("20 + 31 =").token == "625"


def test_rewinding_with_extra_law_equals_training_on_prefix(model):
    facts = [fact.split() for fact in MAXIMUM_FACTS]
    for step in range(0, model.step, 37):
        online_model = train_token_by_token(facts, step, extra_laws=["maximum"])
        assert_same_answers(model.at(step), online_model, QUESTIONS)


def test_extra_law_on_consistent_facts_is_found_once(model):
    assert [event.is_found for event in list_discovery_events(model)] == [True]


def test_extra_law_when_contradicted_is_dropped_at_that_step(model):
    model.train(["9 + 1 = 0"])
    event = list_discovery_events(model)[-1]
    assert event[:2] == (model.step, "Stopped answering * + * = with the law “maximum”")
    assert model.predict("9 + 1 =").token == "0"
    assert model.predict("3 + 4 =").basis == "guessed"


@pytest.mark.parametrize(
    ("fit", "evidence"),
    [
        (lambda facts: None, "does not fit"),
        (lambda facts: min, "taught facts wrong"),
        (lambda facts: dict(facts).get, "could be chance"),
        (lambda facts: lambda values: dict(facts).get(values, "x"), "and got"),
    ],
)
def test_fit_without_held_out_evidence_is_rejected(fit, evidence):
    register_law("weak", fit)
    record = get_record(train_model(MAXIMUM_FACTS, extra_laws=["weak"]), "weak")
    assert record.status == "rejected"
    assert evidence in record.evidence


def test_extra_law_beside_every_built_in_law_is_still_fitted():
    model = Reverie.discovering(extra_laws=["maximum"])
    model.train(MAXIMUM_FACTS)
    assert get_record(model, "maximum").status == "found"
    assert model.predict("70 + 800 =").token == "800"


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda facts: 1 / 0, "raised ZeroDivisionError"),
        (lambda facts: lambda values: values[5], "raised IndexError"),
        (lambda facts: 3, "must return a function"),
        (lambda facts: lambda values: 1.5, "answered 1.5"),
    ],
)
def test_failing_law_is_named_and_keeps_the_history(fit, message, tmp_path):
    register_law("broken", fit)
    with pytest.raises(PluginError, match='"broken"'):
        train_model(MAXIMUM_FACTS, extra_laws=["broken"])
    model = train_model(MAXIMUM_FACTS).retuned(extra_laws=["broken"])
    with pytest.raises(PluginError, match=f'"broken" .*{message}'):
        model.predict("3 + 4 =")
    assert model.retuned(extra_laws=["maximum"]).predict("3 + 4 =").token == "4"
    model.save(tmp_path / "run.reverie")


@pytest.mark.parametrize("name", ["copy", "symmetry", RULES_MECHANISM, Composition.name])
def test_register_law_with_built_in_name_is_refused(name):
    with pytest.raises(PluginError, match="built in"):
        register_law(name, fit_maximum)


@pytest.mark.parametrize(("name", "message"), [("absent", "is not loaded"), ("copy", "built in")])
def test_reverie_with_unusable_extra_law_is_refused(name, message):
    with pytest.raises(ReverieError, match=message):
        Reverie(extra_laws=[name])
