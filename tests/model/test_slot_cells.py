"""Slot cells and symmetric binding behave as the original design specifies."""

from itertools import permutations, product
from statistics import mean

import pytest

from reverie import CONTEXT_MATCH_ACTIVATION_BOOST, SLOT, SLOT_WILDCARD, Reverie
from reverie.data import HeldOut
from reverie.data.catalogue import addition
from reverie.data.splits import compute_expected_ceiling, compute_mirror_ceiling
from tests.model.helpers import train_model

EIGHT_FACTS = [(a, "+", b, "=", a + b) for a, b in
               [(1, 1), (1, 2), (2, 2), (2, 3), (3, 4), (4, 1), (0, 5), (5, 3)]]  # fmt: skip
ONE_ORDER = [(a, "+", b, "=", a + b) for a, b in product(range(6), repeat=2) if a <= b]
MIRRORS = [(b, "+", a, "=", total) for a, _, b, _, total in ONE_ORDER if a != b]


def compute_accuracy(model, facts):
    answers = model.predict_many([fact[:-1] for fact in facts]).token
    return mean(answer == str(fact[-1]) for answer, fact in zip(answers, facts, strict=True))


def test_slot_constants_by_default_match_original_design():
    assert (SLOT, SLOT_WILDCARD, CONTEXT_MATCH_ACTIVATION_BOOST) == (4, -1, 1.0)
    assert Reverie().slot_cell_fraction == 0.1
    assert Reverie().templates[0].elements == (SLOT_WILDCARD, "+", SLOT_WILDCARD, "=")


@pytest.mark.parametrize("fraction", [0.1, 1.0])
def test_slot_cells_on_eight_facts_recall_every_answer(fraction):
    model = train_model(EIGHT_FACTS, slot_cell_fraction=fraction)
    for *question, answer in EIGHT_FACTS:
        assert model.generate(question, 1) == [str(answer)]
        assert model.predict(question).slot_tokens == (str(answer),)


def test_asymmetric_binding_on_mirrored_question_casts_no_slot_vote():
    model = train_model(ONE_ORDER)
    for *question, _ in MIRRORS:
        prediction = model.predict(question)
        assert (prediction.basis, prediction.slot_tokens) == ("guessed", ())


def test_symmetric_binding_on_mirrored_question_is_correct():
    model = train_model(ONE_ORDER, slot_binding_symmetric=True)
    assert compute_accuracy(model, MIRRORS) == 1
    assert set(model.predict_many([fact[:-1] for fact in MIRRORS]).basis) == {"mirrored"}
    assert set(model.predict_many([fact[:-1] for fact in ONE_ORDER]).basis) == {"recalled"}


def test_symmetric_binding_off_by_default():
    assert Reverie().slot_binding_symmetric is False


def test_symmetric_binding_collapses_permutations():
    model = Reverie(slot_binding_symmetric=True)
    assert model.predict("1 + 2 =").binding == model.predict("2 + 1 =").binding == ("1", "2")
    model.train(["2 + 1 = 3", "1 + 2 = 3"])
    assert model.slot_prefs().to_dict() == {"3": {("1", "2"): 0.2}}


def test_asymmetric_binding_keeps_permutations_distinct():
    model = train_model(["2 + 1 = 3", "1 + 2 = 3"])
    assert model.predict("1 + 2 =").binding == ("1", "2")
    assert model.predict("2 + 1 =").binding == ("2", "1")
    assert model.slot_prefs().to_dict() == {"3": {("1", "2"): 0.1, ("2", "1"): 0.1}}


def test_symmetric_binding_shares_learned_preferences():
    prediction = train_model(["1 + 2 = 3"], slot_binding_symmetric=True).predict("2 + 1 =")
    assert (prediction.token, prediction.basis) == ("3", "mirrored")
    assert prediction.votes[prediction.votes.cell_type == SLOT].vote.sum() == pytest.approx(5.1)


def test_symmetric_binding_with_five_wildcards_covers_all_permutations():
    model = train_model(
        ["a b c d e -> x"], slot_template="* * * * * ->", slot_binding_symmetric=True
    )
    answers = model.predict_many([(*order, "->") for order in permutations("abcde")])
    assert set(answers.token) == {"x"}
    assert answers.basis.value_counts().to_dict() == {"mirrored": 119, "recalled": 1}


def test_symmetry_mapping_applies_flag_per_template():
    model = train_model(
        ["1 + 3 = 4", "3 - 1 = 2"],
        slot_template=["* + * =", "* - * ="],
        slot_binding_symmetric={"*+*=": True},
    )
    assert [template.symmetric for template in model.templates] == [True, False]
    assert list(model.predict_many(["3 + 1 =", "1 - 3 ="]).basis) == ["mirrored", "guessed"]


def test_symmetric_binding_on_subtraction_ties_and_context_cell_decides():
    model = train_model(["3-1=2", "1-3=-2"], slot_template="* - * =", slot_binding_symmetric=True)
    assert model.slot_prefs().to_dict("index") == {("1", "3"): {"-2": 0.1, "2": 0.1}}
    prediction = model.predict("1 - 3 =")
    assert (prediction.slot_tokens, prediction.token) == (("2", "-2"), "-2")


def test_slot_cell_fraction_zero_disables_slot_cells():
    model = train_model(EIGHT_FACTS, slot_cell_fraction=0, slot_binding_symmetric=True)
    assert SLOT not in model.predict("1 + 2 =").votes_by_type
    assert model.slot_prefs().empty
    assert compute_accuracy(model, EIGHT_FACTS) == 1


def test_slot_cell_fraction_when_larger_increases_slot_vote_weight():
    one_cell, five_cells = (
        train_model(ONE_ORDER, slot_binding_symmetric=True, slot_cell_fraction=fraction)
        for fraction in (0.0001, 0.01)
    )
    assert (one_cell.settings.slot_cell_count, five_cells.settings.slot_cell_count) == (1, 5)
    assert compute_accuracy(one_cell, MIRRORS) < compute_accuracy(five_cells, MIRRORS) == 1


def test_held_out_accuracy_reaches_ceiling_only_with_symmetric_binding():
    sums = addition()
    splits = [HeldOut("30 of 36", seed=seed).split(sums) for seed in range(200)]
    asymmetric_accuracy, symmetric_accuracy = (
        mean(
            compute_accuracy(train_model(train_facts, slot_binding_symmetric=flag), test_facts)
            for train_facts, test_facts in splits
        )
        for flag in (False, True)
    )
    assert asymmetric_accuracy <= 0.17
    assert 0.68 <= symmetric_accuracy <= 0.78
    assert compute_expected_ceiling(sums, 30) == pytest.approx(5 / 7)
    assert symmetric_accuracy >= mean(
        compute_mirror_ceiling(*split, sums.templates) for split in splits
    )
