"""The public interface of `Reverie`: voting, capacity, settings and input validation."""

import pandas as pd
import pytest

from reverie import CONTEXT, PAIR, SLOT, SLOT_WILDCARD, Reverie, ReverieError, Settings
from reverie.cells.registry import list_pool_types
from reverie.inspect.activations import build_cell_groups
from tests.model.helpers import assert_same_answers, train_model

UNRELATED_FACTS = [(f"k{n}", "is", f"v{n % 97}") for n in range(1500)]


def get_recalled_flags(model, facts):
    return (model.predict_many([fact[:-1] for fact in facts]).basis == "recalled").tolist()


def get_pool_size(model):
    return sum(group.size for group in build_cell_groups(model, model.predict("")))


def test_predict_on_trained_fact_gets_votes_from_all_five_types():
    votes = train_model(["1 + 2 = 3"]).predict("1 + 2 =").votes_by_type
    assert {cell_type: totals["3"] > 0 for cell_type, totals in votes.items()} == dict.fromkeys(
        list_pool_types(Settings()), True
    )


def test_near_match_votes_by_match_fraction_and_does_not_learn():
    model = train_model(["1 + 2 = 3", "7 + 7 = 14", "1 + 5 = 6"], match_sharpness=10)
    assert model.predict("4 + 2 =").votes_by_type[CONTEXT] == {"3": pytest.approx(0.75**10)}


def test_pool_without_limit_grows_and_recalls_every_fact():
    assert get_pool_size(Reverie()) == 512
    model = train_model(UNRELATED_FACTS)
    assert all(get_recalled_flags(model, UNRELATED_FACTS))
    assert get_pool_size(model) > 3000


@pytest.mark.parametrize("max_cells", [512, 900])
def test_pool_at_max_cells_evicts_least_recently_written_cell(max_cells):
    model = train_model(
        [f for fact in UNRELATED_FACTS for f in (fact, UNRELATED_FACTS[0])], max_cells=max_cells
    )
    is_recalled = get_recalled_flags(model, UNRELATED_FACTS)
    assert get_pool_size(model) == max_cells
    assert is_recalled[0]
    assert is_recalled[1:] == sorted(is_recalled[1:])
    assert 100 < sum(is_recalled) < max_cells / 2


def test_slot_table_at_max_cells_evicts_nothing():
    assert all(
        get_recalled_flags(
            train_model(UNRELATED_FACTS, max_cells=512, slot_template="* is"), UNRELATED_FACTS
        )
    )


def test_forgetting_on_write_decays_only_that_row():
    model = train_model(["2 + 2 = 4", "1 + 1 = 2", "1 + 1 = 3"], forgetting=0.7)
    assert model.slot_prefs().values.ravel().tolist() == pytest.approx([0.03, 0.1, 0, 0, 0, 0.1])


def test_generate_after_character_training_splits_prompt_by_character():
    text = "the cat sat on the mat. " * 3
    model, incremental = Reverie(), Reverie()
    model.train_text(text)
    for character in text:
        incremental.observe(character)
    assert "".join(model.generate("a cat s", 6)) == "at on "
    assert_same_answers(model, incremental, [tuple("the "), tuple("at")])


def test_predict_many_with_large_vocabulary_has_no_collisions():
    facts = [tuple(f"{prefix}{n}" for prefix in "abcdefg") for n in range(12_000)]
    answers = train_model(facts).predict_many([fact[:-1] for fact in facts])
    assert list(answers.token) == [fact[-1] for fact in facts]


def test_muting_type_or_cell_removes_its_votes():
    model = train_model(["1 + 2 = 3"])
    muted_model = model.muting(SLOT).muting(PAIR, "2 =").muting(CONTEXT, "1 + 2")
    assert set(muted_model.predict("1 + 2 =").votes_by_type) == set(
        list_pool_types(model.settings)
    ) - {SLOT, PAIR}
    assert len(model.predict("1 + 2 =").votes_by_type) == 5


def test_settings_in_equivalent_forms_are_equal_and_read_only():
    from_elements = Settings(slot_template=(SLOT_WILDCARD, "+", SLOT_WILDCARD, "="))
    assert {from_elements, Settings(slot_template=["*+*="])} == {Settings()}
    with pytest.raises(AttributeError):
        Reverie().slot_binding_symmetric = True


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"slot_cell_fraction": 1.5},
            "slot_cell_fraction must be a number from 0 to 1, but got 1.5",
        ),
        ({"forgetting": float("nan")}, "forgetting must be"),
        ({"window_size": 2.5}, "window_size must be a whole number"),
        ({"max_cells": 10}, r"at least initial_cells \(512\)"),
        ({"slot_template": "1 + 2 ="}, "with a wildcard"),
        ({"slot_template": ["* =", "*="]}, "given twice"),
        ({"slot_binding_symmetric": "yes"}, "True, False"),
        ({"slot_binding_symmetric": {"* - * =": True}}, "not in slot_template"),
        ({"slot_fraction": 0.1}, "but got 'slot_fraction'"),
    ],
)
def test_constructor_with_invalid_setting_raises_specific_error(settings, message):
    with pytest.raises(ReverieError, match=message):
        Reverie(**settings)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.train("1 + 2 = 3"), "a list of facts"),
        (lambda model: model.train(["5 + 5 = 10", "7"]), "Fact 2: A fact needs a question"),
        (lambda model: model.train([["a", None]]), "Fact 1: A token must be"),
        (lambda model: model.train([["a", ["b"]]]), "Fact 1: A token must be"),
        (lambda model: model.train(["a " * 33]), "at most 32 tokens"),
        (lambda model: model.train(["a b"], epochs=10**9), "at most 100,000,000 tokens"),
        (lambda model: model.train_text("a", unit="line"), "'char' or 'word'"),
        (lambda model: model.observe(""), "non-empty"),
        (lambda model: model.predict(None), "a string or a sequence"),
        (lambda model: model.predict_many("1 + 2 ="), "a list of windows"),
        (lambda model: model.score_many("1 + 2 ="), "a list of windows"),
        (lambda model: model.predict_many(pd.DataFrame({"q": ["1 + 2 ="]})), "a list of windows"),
        (lambda model: model.train(pd.DataFrame({"my facts": ["1 + 2 = 4"]})), "a list of facts"),
        (lambda model: model.predict_many([{"a": 1}]), "a string or a sequence"),
        (lambda model: model.retuned({"forgetting": 0.2}), "by keyword"),
        (lambda model: model.at(6), "from 0 to 5"),
        (lambda model: model.slot_prefs("* - * ="), "one of this model's templates"),
    ],
)
def test_method_with_invalid_argument_raises_and_leaves_model_unchanged(call, message):
    model = train_model(["1 + 2 = 3"])
    with pytest.raises(ReverieError, match=message):
        call(model)
    assert (model.step, len(model.vocabulary)) == (5, 5)


def test_retuned_with_keyword_keeps_other_settings():
    model = train_model(["1 + 2 = 3"], learning_rate=0.5)
    assert model.retuned(forgetting=0.2).settings == model.settings.with_changes(forgetting=0.2)


def test_retuned_with_shared_tables_reports_new_pool_size():
    model = train_model(["1 + 2 = 3"])
    assert get_pool_size(model.retuned(initial_cells=1024)) == 1024
    assert get_pool_size(model) == 512


def test_repr_html_before_training_counts_no_pooled_cells():
    assert "<td>1</td>" not in Reverie()._repr_html_()


def test_predict_many_scalar_steps_raises_error():
    with pytest.raises(ReverieError, match="steps must be a list"):
        Reverie().predict_many(["1 + 2 ="], steps=0)
