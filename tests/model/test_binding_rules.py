"""Registered binding rules: their keys, their errors, and the promises that hold under them."""

import gc
import pickle
import weakref
from collections import Counter
from copy import deepcopy
from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import AUTO, SLOT, Reverie, ReverieError, Template
from reverie.core.binding_rules import BINDING_RULES, register_binding_rule
from reverie.core.plugins import PluginError, isolate_plugins
from reverie.inspect.bindings import SlotTable
from reverie.reference import ReferenceModel
from tests.model.helpers import (
    assert_same_answers,
    flatten_votes,
    train_model,
    train_token_by_token,
)
from tests.model.oracles import compute_expected_basis
from tests.strategies import fact_lists, model_settings, probes

KEY_FUNCTIONS = {
    "lower": lambda tokens: tuple(token.lower() for token in tokens),
    "first": lambda tokens: tokens[:1],
    "nonzero": lambda tokens: tuple(token for token in tokens if token != "0"),
    "lengths": lambda tokens: (len(set(tokens)), "distinct", *map(len, tokens)),
    "reversed": lambda tokens: tokens[::-1],
}
TRIPLE = "* * * ="


@pytest.fixture(autouse=True, scope="module")
def register_rules():
    with isolate_plugins():
        for name, key_function in KEY_FUNCTIONS.items():
            register_binding_rule(name, key_function)
        register_binding_rule("sum", lambda tokens: (sum(map(int, tokens)),))
        register_binding_rule("sorted copy", BINDING_RULES.get("sorted").key_function)
        register_binding_rule("ordered copy", tuple)
        yield


@st.composite
def rule_settings(draw):
    settings = {**draw(model_settings()), "slot_binding_symmetric": False}
    names = st.sampled_from(["cyclic", *KEY_FUNCTIONS])
    templates = st.sampled_from(Reverie(**settings).templates).map(str)
    mapping = st.dictionaries(templates, names | st.just("sorted"), min_size=1)
    return {**settings, "slot_binding_rule": draw(names | mapping)}


def list_questions(facts):
    """Return the usual probes, and variants that have unknown tokens."""
    return [*probes(facts), *(tuple(map(str.upper, fact[:-1])) for fact in facts[:4])]


def assert_same_preferences(model, expected_model):
    for template in model.templates:
        pd.testing.assert_frame_equal(
            model.slot_prefs(template), expected_model.slot_prefs(template)
        )


def test_cyclic_rule_shares_rows_between_rotations_only():
    model = train_model(["1 2 3 = x"], slot_template=TRIPLE, slot_binding_rule="cyclic")
    bases = {"".join(order): model.predict((*order, "=")).basis for order in permutations("123")}
    assert bases == {
        "123": "recalled",
        **dict.fromkeys(["231", "312"], "mirrored"),
        **dict.fromkeys(["132", "213", "321"], "guessed"),
    }
    assert model.predict("10 9 11 =").binding == ("9", "11", "10")


def test_rule_maps_unknown_tokens_to_key_outside_vocabulary():
    model = train_model(["Ann + Bo = x"], slot_binding_rule="lower")
    prediction = model.predict("ANN + BO =")
    assert (prediction.token, prediction.basis) == ("x", "mirrored")
    assert prediction.binding == ("ann", "bo")
    assert model.predict_batch(["ANN + BO ="]).bases == ["mirrored"]
    assert list(model.slot_prefs().index) == [("ann", "bo")]
    assert model.vocabulary == ("Ann", "+", "Bo", "=", "x")


def test_rule_with_empty_key_has_a_row():
    model = train_model(["0 + 0 = 0", "0 + 1 = 1"], slot_binding_rule="nonzero")
    assert model.predict("0 + 0 =").binding == ()
    assert list(SlotTable(model, model.templates[0])) == [(), ("1",)]


def test_rule_applies_to_newest_tokens_of_prose():
    model = Reverie(slot_template="* *", slot_binding_rule="lower")
    model.train_text("the cat sat on a mat", "word")
    prediction = model.predict("and THE Cat")
    assert (prediction.token, prediction.basis) == ("sat", "mirrored")


def test_rule_applies_to_discovered_template():
    facts = [f"{a} + {b} = {a + b}" for a in range(6) for b in range(6)]
    model = train_model(facts, slot_template=AUTO, slot_binding_rule="sum")
    assert model.predict("7 + 1 =").basis == "mirrored"
    with pytest.raises(PluginError, match='"sum"'):
        model.train(["a + 1 = 2"])
    assert model.predict("7 + 1 =").token == "8"


@pytest.mark.slow
@given(fact_lists, rule_settings())
def test_both_routes_under_any_rule_equal_reference_model(facts, settings):
    model, reference = train_model(facts, **settings), ReferenceModel(**settings)
    reference.train(facts)
    questions = list_questions(facts)
    predictions = list(map(model.predict, questions))
    tokens, bases, _ = model.predict_batch(questions)
    for question, prediction, token, basis in zip(
        questions, predictions, tokens, bases, strict=True
    ):
        votes = flatten_votes(prediction)
        assert votes == pytest.approx(reference.compute_votes(question), rel=1e-9)
        scores = Counter()
        for (_, voted_token), vote in votes.items():
            scores[voted_token] += vote
        assert prediction.ranking == pytest.approx(scores, rel=1e-9)
        assert (prediction.token, prediction.basis) == (token, basis)
        assert token == reference.predict(question)
        if model.settings.max_cells is None:
            assert basis == compute_expected_basis(reference, facts, question, token)
    for cell in reference.slot_cells[:: max(model.settings.slot_cell_count, 1)]:
        table = SlotTable(model, cell.template)
        indices = range(len(table))
        assert set(table) == set(cell.slot_prefs)
        assert list(map(cell.bind, table.get_questions(indices))) == table.get_bindings(indices)
        assert list(map(table.find_index, table)) == list(indices)


@pytest.mark.slow
@given(fact_lists, model_settings(), st.sampled_from(["ordered", "sorted"]))
def test_copy_of_built_in_rule_gives_same_answers(facts, settings, name):
    expected = train_model(facts, **{**settings, "slot_binding_symmetric": name == "sorted"})
    settings = {**settings, "slot_binding_symmetric": False, "slot_binding_rule": f"{name} copy"}
    model = train_model(facts, **settings)
    assert_same_answers(model, expected, list_questions(facts))
    assert_same_preferences(model, expected)


@pytest.mark.slow
@given(fact_lists, rule_settings(), st.data())
def test_rewinding_under_any_rule_equals_training_on_prefix(facts, settings, data):
    model = train_model(facts, **settings)
    step = data.draw(st.integers(0, model.step))
    expected = train_token_by_token(facts, step, data.draw(st.booleans()), **settings)
    assert_same_answers(model.at(step), expected, list_questions(facts))
    assert_same_preferences(model.at(step), expected)


@pytest.mark.slow
@given(fact_lists, rule_settings(), st.sampled_from([None, "first", "sorted"]))
def test_retuning_rule_and_forgetting_equals_fresh_training(facts, settings, previous_rule):
    expected = train_model(facts, **settings)
    previous_settings = {**settings, "slot_binding_rule": previous_rule, "forgetting": 0.25}
    model = train_model(facts, **previous_settings).retuned(expected.settings)
    assert_same_answers(model, expected, list_questions(facts))


@pytest.mark.slow
@given(fact_lists, fact_lists, rule_settings())
def test_pickled_model_under_any_rule_continues_training(first, second, settings):
    model = train_model(first, **settings)
    model.predict_batch(list_questions(second))
    restored = pickle.loads(pickle.dumps(model))
    restored.train(second)
    expected = train_model([*first, *second], **settings)
    assert_same_answers(restored, expected, list_questions(second))
    assert_same_preferences(restored, expected)


@pytest.mark.slow
@given(fact_lists, rule_settings())
def test_muting_binding_under_any_rule_silences_exactly_its_key(facts, settings):
    model, reference = train_model(facts, **settings), ReferenceModel(**settings)
    reference.train(facts)
    muted_question = facts[0][:-1]
    for cell in reference.slot_cells:
        cell.slot_prefs.pop(cell.bind(muted_question), None)
    muted = model.muting(SLOT, muted_question)
    for question in list_questions(facts):
        votes = reference.compute_votes(question).items()
        expected = {token: vote for (cell_type, token), vote in votes if cell_type == SLOT}
        assert muted.predict(question).votes_by_type.get(SLOT, {}) == pytest.approx(expected)


@pytest.mark.usefixtures("plugin_scope")
def test_key_function_is_called_once_per_distinct_binding():
    calls = Counter()

    def count_call(tokens):
        calls[tokens] += 1
        return tokens[:1]

    register_binding_rule("counted", count_call)
    model = Reverie(slot_template=["* + * =", "* - * ="], slot_binding_rule="counted")
    model.train(["1 + 2 = 3", "1 - 2 = 4", "2 + 1 = 3"], epochs=100)
    model.train(["1 + 2 = 3"])
    for each in (model, model.at(5), model.retuned(forgetting=0.5), deepcopy(model)):
        assert SLOT in each.predict("1 + new =").votes_by_type
        each.predict_batch(["1 + 2 =", "1 + new ="])
        each.slot_prefs("* + * =")
    assert calls == {("1", "2"): 1, ("2", "1"): 1, ("1", "new"): 1}


@pytest.mark.usefixtures("plugin_scope")
def test_key_cache_is_freed_with_last_model():
    register_binding_rule("temporary", tuple)
    model = train_model(["1 + 2 = 3"], slot_binding_rule="temporary")
    cache_reference = weakref.ref(BINDING_RULES.get("temporary").get_key_cache())
    assert cache_reference() == {("1", "2"): ("1", "2")}
    del model
    gc.collect()
    assert cache_reference() is None


@pytest.mark.usefixtures("plugin_scope")
@pytest.mark.parametrize("key", [None, "ab", ["a"], ("",), (1.5,), (("a",),)])
def test_invalid_key_raises_plugin_error_with_name(key):
    register_binding_rule("invalid", lambda _: key)
    with pytest.raises(PluginError, match=r""""invalid" must return a tuple.*\('1', '2'\)"""):
        train_model(["1 + 2 = 3"], slot_binding_rule="invalid")


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.train(["a + b = c"]),
        lambda model: model.train(["4 + 4 = 8"] * 200 + ["a + b = c"]),
        lambda model: model.train_text("a+b=c"),
        lambda model: model.predict("a + b ="),
        lambda model: model.predict_batch(["1 + 2 =", "a + b ="]),
    ],
)
def test_exception_in_rule_leaves_model_unchanged(call):
    model, expected = (train_model(["1 + 2 = 3"], slot_binding_rule="sum") for _ in range(2))
    with pytest.raises(PluginError, match='binding rule "sum" raised ValueError'):
        call(model)
    questions = ["2 + 1 =", "4 + 4 =", "5 + 3 =", "a"]
    assert_same_answers(model, expected, questions)
    for each in (model, expected):
        each.train(["7 + 1 = z"])
    assert_same_answers(model, expected, questions)


def test_exception_in_observe_rejects_only_that_token():
    model = train_model(["1 + 2 = 3"], slot_binding_rule="sum")
    for token in "a+b=":
        model.observe(token)
    with pytest.raises(PluginError):
        model.observe("c")
    model.end_fact()
    assert (model.step, model.predict("0 + 3 =").token) == (9, "3")


def test_retuning_to_failing_rule_leaves_original_usable():
    model = train_model(["a + b = c"])
    with pytest.raises(PluginError, match='"sum"'):
        model.retuned(slot_binding_rule="sum").predict("1 + 2 =")
    assert model.predict("a + b =").basis == "recalled"


@pytest.mark.usefixtures("plugin_scope")
def test_registering_name_again_affects_existing_and_later_models():
    register_binding_rule("edited", lambda tokens: tokens[:1])
    model = train_model(["1 + 2 = 3"], slot_binding_rule="edited")
    register_binding_rule("edited", lambda tokens: tokens[1:])
    questions = ["1 + 9 =", "9 + 2 ="]
    assert model.predict_batch(questions).bases == ["guessed", "mirrored"]
    assert model.retuned().predict_batch(questions).bases == ["guessed", "mirrored"]


def test_register_binding_rule_rejects_built_in_name_and_non_callable():
    with pytest.raises(ReverieError, match="built in"):
        register_binding_rule("sorted", tuple)
    with pytest.raises(ReverieError, match="must be callable"):
        register_binding_rule("constant", ("a",))


def test_template_subclass_is_refused_with_pointer_to_register_binding_rule():
    class CyclicTemplate(Template):
        pass

    with pytest.raises(ReverieError, match=r"CyclicTemplate.*register_binding_rule"):
        Reverie(slot_template=CyclicTemplate.parse(TRIPLE))
