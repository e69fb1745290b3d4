"""A registered cell type keeps the model's promises, and its errors name it."""

import pickle

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from reverie import SLOT, CellType, PluginError, Reverie, ReverieError, register_cell_type
from reverie.core.plugins import isolate_plugins
from reverie.model import pool
from reverie.reference import ReferenceModel
from tests.model.helpers import (
    assert_same_answers,
    flatten_votes,
    train_model,
    train_token_by_token,
)
from tests.model.plugins import match_first_token, register_examples
from tests.strategies import fact_lists, model_settings, probes

EXTRAS = {"extra_cell_types": ("first", "numbers")}
FACTS = ["1 + 2 = 3", "2 + 2 = 4", "3 + 1 = 4"]
limit_examples = hypothesis_settings(max_examples=20)


@pytest.fixture(autouse=True, scope="module")
def example_plugins():
    with isolate_plugins():
        register_examples()
        yield


def match_without_boom(window):
    if "boom" in window:
        raise ValueError("unexpected token")
    return [window[:1]]


@limit_examples
@given(fact_lists, model_settings())
def test_predict_with_extra_types_equals_reference_model(facts, settings):
    model = train_model(facts, **settings, **EXTRAS)
    reference = ReferenceModel(**settings, **EXTRAS)
    reference.train(facts)
    questions = [*probes(facts), ("77", "+", "1", "="), ("x", "y", "1")]
    for question in questions:
        prediction = model.predict(question)
        votes = flatten_votes(prediction)
        assert votes == pytest.approx(reference.compute_votes(question), rel=1e-9)
        assert sum(votes.values()) == pytest.approx(sum(prediction.ranking.values()))
        assert prediction.token == reference.predict(question)
    assert model.predict_batch(questions).tokens == list(map(reference.predict, questions))


@pytest.mark.slow
@limit_examples
@given(fact_lists, model_settings(), st.data())
def test_rewinding_with_extra_types_equals_online_training_on_prefix(facts, settings, data):
    model = train_model(facts, **settings, **EXTRAS)
    step = data.draw(st.integers(0, model.step))
    online_model = train_token_by_token(facts, step, True, **settings, **EXTRAS)
    assert_same_answers(model.at(step), online_model, probes(facts))


@limit_examples
@given(fact_lists, model_settings(), st.sampled_from([(), ("first",), ("first", "numbers")]))
def test_retuned_with_extra_types_equals_retraining(facts, settings, initial_types):
    model = train_model(facts, extra_cell_types=initial_types).retuned(**settings, **EXTRAS)
    assert_same_answers(model, train_model(facts, **settings, **EXTRAS), probes(facts))


def test_predict_at_largest_allowed_activation_recalls_outnumbered_fact(plugin_scope):
    register_cell_type("newest", lambda window: [window[-1:]], activation=0.3099)
    facts = [f"{a} + {b} = x" for a in range(20) for b in range(20) if (a, b) != (1, 2)]
    model = train_model([*facts, "1 + 2 = y"], slot_cell_fraction=0, extra_cell_types=["newest"])
    prediction = model.predict("1 + 2 =")
    assert (prediction.token, prediction.basis) == ("y", "recalled")
    assert prediction.ranking["x"] > 0.95


def test_activation_total_that_could_outvote_a_fact_is_refused(plugin_scope):
    with pytest.raises(PluginError, match=r'"loud" could outvote.*0\.31'):
        register_cell_type("loud", match_first_token, activation=0.155, max_patterns=2)
    register_cell_type("third", match_first_token, activation=0.01)
    with pytest.raises(PluginError, match='"numbers" and "third" could outvote'):
        Reverie(extra_cell_types=["first", "numbers", "third"])


def test_default_model_after_registration_has_only_built_in_types():
    assert len(list(CellType)) == 8
    names = [str(cells.cell_type) for cells in train_model(FACTS).populations]
    assert names == ["sensory", "pair", "trace", "context", "slot"]


def test_basis_with_only_an_extra_vote_for_the_answer_is_guessed():
    model = train_model(FACTS, **EXTRAS).muting(SLOT).muting("context")
    assert model.predict("1 + 2 =").basis == "guessed"


def test_muting_extra_type_survives_saving(tmp_path):
    model = train_model(FACTS, **EXTRAS).muting("numbers").muting("first", "1")
    model.save(tmp_path / "run.reverie")
    loaded = Reverie.load(tmp_path / "run.reverie")
    assert loaded.muted == model.muted
    for question, expected in [("1 + 2 =", set()), ("2 + 2 =", {"first"})]:
        names = set(map(str, loaded.predict(question).votes_by_type))
        assert names & {"first", "numbers"} == expected


def test_pickle_with_lambda_restores_the_type_by_name():
    with isolate_plugins():
        register_cell_type("ends", lambda window: [(window[0], window[-1])])
        model = train_model(FACTS, extra_cell_types=["ends"])
        data = pickle.dumps(model)
        restored = pickle.loads(data)
        assert restored.populations[4].cell_type is CellType.parse("ends")
        assert_same_answers(restored, model, ["1 + 3 ="])
    with pytest.raises(PluginError, match='"ends" is not loaded'):
        pickle.loads(data)


def test_predict_on_prose_with_extra_types_agrees_between_routes():
    model = Reverie(**EXTRAS)
    model.train_text("a1b2 a1b3 c12 21c a1b2")
    for text in ["a1b", "9a1b2", "z", "21"]:
        scores = model.score_many([text])
        expected = dict(zip(scores.token, scores.score, strict=True))
        assert model.predict(text).ranking == pytest.approx(expected)


def test_retuned_after_replacing_the_function_uses_the_new_one(plugin_scope):
    model = train_model(FACTS, extra_cell_types=["first"])
    assert "first" in model.predict("1 + 2 =")._repr_html_()
    register_cell_type("first", lambda window: [])
    assert "first" not in model.retuned().predict("1 + 2 =")._repr_html_()


def test_train_with_match_exception_names_the_type_and_keeps_the_model(plugin_scope):
    register_cell_type("fragile", match_without_boom)
    model = train_model(FACTS, extra_cell_types=["fragile"])
    with pytest.raises(PluginError, match='"fragile" raised ValueError: unexpected token'):
        model.train(["5 + 1 = 6", "boom + 1 = 5"])
    with pytest.raises(PluginError, match="fragile"):
        model.predict("boom + 1 =")
    assert_same_answers(model, train_model(FACTS, extra_cell_types=["fragile"]), ["5 + 1 ="])


def test_retuned_to_failing_type_keeps_the_history(plugin_scope, tmp_path):
    register_cell_type("fragile", match_without_boom)
    model = train_model([*FACTS, "boom + 1 = 5"]).retuned(extra_cell_types=["fragile"])
    for predict in (model.predict, lambda question: model.predict_batch([question])):
        with pytest.raises(PluginError, match='"fragile" raised ValueError: unexpected token'):
            predict("1 + 2 =")
    assert model.at(15).predict("1 + 2 =").token == "3"
    assert model.retuned(extra_cell_types=()).predict("boom + 1 =").token == "5"
    model.save(tmp_path / "run.reverie")


def test_training_after_exception_in_later_batch_learns_each_token_once(plugin_scope, monkeypatch):
    monkeypatch.setattr(pool, "_STEPS_PER_BATCH", 5)
    errors = [KeyError("transient")]

    def match_with_one_failure(window):
        if "3" in window and errors:
            raise errors.pop()
        return [window[:1]]

    register_cell_type("flaky", match_with_one_failure)
    model = train_model(FACTS).retuned(extra_cell_types=["flaky"])
    with pytest.raises(PluginError, match="flaky"):
        model.predict_batch(["1 + 2 ="])
    assert_same_answers(model, train_model(FACTS, extra_cell_types=["flaky"]), ["1 + 2 ="])


@pytest.mark.parametrize(
    ("match", "message"),
    [
        (lambda window: window[:1], "each a tuple of tokens"),
        (lambda window: 3, "a list of patterns"),
        (lambda window: [("odd",)], "from the window's tokens"),
        (lambda window: [[[]]], "from the window's tokens"),
        (lambda window: [window[:1], window[:2]], "max_patterns=1"),
    ],
)
def test_match_with_invalid_result_names_the_type(plugin_scope, match, message):
    register_cell_type("invalid", match)
    with pytest.raises(PluginError, match=f'"invalid" returned .*{message}'):
        train_model(FACTS, extra_cell_types=["invalid"]).predict("1 + 2 =")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "pair"}, "built in"),
        ({"name": "slot"}, "built in"),
        ({"name": "Two Words"}, "lower-case"),
        ({"match": 3}, "match"),
        ({"activation": 0}, "activation"),
        ({"colours": ("red", "blue")}, "colours"),
    ],
)
def test_register_cell_type_with_invalid_argument_is_refused(plugin_scope, changes, message):
    with pytest.raises(ReverieError, match=message):
        register_cell_type(**{"name": "valid", "match": match_first_token, **changes})


@pytest.mark.parametrize(("name", "message"), [("absent", "is not loaded"), ("pair", "built in")])
def test_reverie_with_unusable_extra_type_is_refused(name, message):
    with pytest.raises(ReverieError, match=message):
        Reverie(extra_cell_types=[name])


@pytest.mark.parametrize("names", [("first", "numbers"), ("numbers", "first")])
def test_votes_by_type_with_extra_types_follows_setting_order(names):
    prediction = train_model(FACTS, extra_cell_types=names).predict("1 + 2 =")
    expected = ["sensory", "pair", "trace", "context", *names, "slot"]
    assert list(map(str, prediction.votes_by_type)) == expected
