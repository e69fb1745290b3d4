"""`recalled` is reported only for a whole question that was trained with that answer."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import SLOT, Reverie
from reverie.reference import ReferenceModel
from tests.model.helpers import assert_same_answers, train_model, train_token_by_token
from tests.model.oracles import compute_expected_basis, count_followers
from tests.strategies import fact_lists, model_settings, probes

SUMS = [f"{a} + {b} = {a + b}" for a, b in product(range(10), repeat=2)]
TEXT = "the cat sat on the mat. the cat ran."


@given(fact_lists, model_settings(), st.lists(st.integers(2, 4), max_size=3))
def test_basis_on_random_facts_equals_oracle(facts, settings, prefix_lengths):
    facts = [*facts, *((*facts[0][: length - 1], "0") for length in prefix_lengths)]
    settings |= {"max_cells": None, "forgetting": min(settings["forgetting"], 0.3)}
    model, reference = train_model(facts, **settings), ReferenceModel(**settings)
    reference.train(facts)
    questions = [*probes(facts), *(facts[0][:length] for length in range(1, 6))]
    for question, row in zip(questions, model.predict_many(questions).itertuples(), strict=True):
        expected = compute_expected_basis(reference, facts, question, row.token)
        assert row.basis == model.predict(question).basis == expected


@pytest.mark.parametrize("settings", [{}, {"slot_template": "* *", "slot_binding_symmetric": True}])
@pytest.mark.parametrize("question", ["2", "2 +", "2 + 5"])
def test_predict_on_question_prefix_is_guessed_and_unfinished(question, settings):
    model = train_model([*SUMS, "cat says meow", "dog barks"], **settings)
    prediction = model.predict(question)
    assert (prediction.basis, prediction.is_unfinished) == ("guessed", True)
    assert model.predict_many([question]).basis.tolist() == ["guessed"]


def test_predict_many_on_question_prefix_is_recalled_at_no_step():
    model = train_model(SUMS[:12])
    assert set(model.predict_many(["0 +"], range(model.step + 1)).basis) == {"none", "guessed"}
    assert "recalled" not in {model.at(step).predict("0 +").basis for step in range(12)}


def test_predict_many_at_every_step_equals_rewound_model():
    model = train_model(["0 + 1 + 2 = 3"], slot_template="* +")
    for index in range(34):
        model.observe(index % 5)
    questions = ["0 +", "0 + 1 +", "1 +", "0 1 2 3", "0 1 2 3 4"]
    steps = [*range(15), 39, 40, 41]
    predictions = [rewound.predict(q) for rewound in map(model.at, steps) for q in questions]
    expected = [[p.token, p.basis, bool(p.tied)] for p in predictions]
    assert model.predict_many(questions, steps).values.tolist() == expected


def test_predict_inside_long_first_fact_does_not_recall_prefix():
    model = train_model(["0 + 1 + 2 = 3"])
    assert set(model.predict_many(["0", "0 +"], range(8)).basis) == {"none", "guessed"}


def test_predict_many_on_prefix_later_taught_as_fact_is_recalled_from_that_step():
    model = train_model(["x y", "a b c", "a b c", "a b"])
    bases = model.predict_many(["a"], [5, 8, 9, 10]).basis.tolist()
    assert bases == ["guessed", "guessed", "guessed", "recalled"]


@pytest.mark.parametrize(
    ("facts", "question", "expected"),
    [
        (SUMS, "77 +", True),
        ([], "2 + 1", True),
        (["the capital of France is Paris"], "the capital of France", True),
        (["cat says meow", "1 + 2 = 3"], "9 +", True),
        (SUMS, "", False),
        (SUMS, "2 + 1 =", False),
        (SUMS, "77 + 1 =", False),
        (SUMS, "2 -", False),
        (SUMS, "1 + 2 + 3 =", False),
        (["cat meow"], "dog", False),
        (["0 0", "0 + 0 = 0", "0 + 1 = 1"], "0", False),
    ],
)
def test_is_unfinished_holds_only_for_proper_prefix(facts, question, expected):
    assert train_model(facts).predict(question).is_unfinished is expected


def test_prediction_after_more_training_is_unchanged():
    model = train_model(["a b c d"])
    prediction = model.predict("a b")
    model.train(["a b c"])
    assert (prediction.is_unfinished, prediction.follow_count) == (True, (1, 1))


@pytest.mark.parametrize("settings", [{}, {"slot_template": "* * * *"}, {"forgetting": 0.01}])
@pytest.mark.parametrize(
    ("window", "token", "basis", "follow_count"),
    [
        ("he c", "a", "recalled", (2, 2)),
        ("the c", "a", "guessed", (2, 2)),
        ("the ", "c", "guessed", (2, 3)),
        ("th", "e", "guessed", (3, 3)),
        ("t", "h", "guessed", (3, 7)),
        ("zzth", "e", "guessed", (0, 0)),
    ],
)
def test_predict_on_prose_recalls_only_uncut_window_with_one_follower(
    settings, window, token, basis, follow_count
):
    model = Reverie(**settings)
    model.train_text(TEXT)
    prediction = model.predict(window)
    assert (prediction.token, prediction.basis) == (token, basis)
    assert (prediction.follow_count, prediction.is_unfinished) == (follow_count, False)


@given(st.text("012+=", min_size=9, max_size=40), model_settings(), st.data())
def test_basis_on_random_prose_agrees_with_text(text, settings, data):
    model = Reverie(**settings)
    model.train_text(text)
    step = data.draw(st.integers(8, len(text)))
    windows = [tuple(text[start : start + size]) for start in (0, 2) for size in range(1, 8)]
    table = model.predict_many(windows, [step])
    for window, basis in zip(windows, table.basis, strict=True):
        prediction = model.at(step).predict(window)
        followers = count_followers(text[:step], prediction.window)
        assert prediction.follow_count == (followers[prediction.token], followers.total())
        assert prediction.basis == basis
        if basis == "recalled":
            assert (prediction.window, set(followers)) == (window, {prediction.token})


def test_follow_count_across_segment_boundary_is_not_counted():
    model = Reverie()
    model.train_text("abcdef")
    model.train_text("ghcdef!")
    assert model.predict("cdef").follow_count == (1, 1)
    assert model.predict("efgh").follow_count == (0, 0)


def test_predict_on_facts_and_prose_applies_each_rule():
    model = train_model(SUMS)
    model.train_text(TEXT)
    bases = model.predict_many(["2 + 5 =", tuple("he c"), tuple("the "), ("2", "+")]).basis
    assert bases.tolist() == ["recalled", "recalled", "guessed", "guessed"]


EXCEPTION_FACTS = [*(f for f in SUMS if f[:5] not in ("2 + 7", "3 + 1")), "7 + 2 = 9", "2 + 7 = X"]


@pytest.mark.parametrize(
    "settings", [{}, {"forgetting": 0.5}, {"forgetting": 1}, {"slot_cell_fraction": 1}]
)
@pytest.mark.parametrize("order", [1, -1])
def test_discovered_symmetry_on_disagreeing_mirror_keeps_taught_answers(settings, order):
    model = train_model(EXCEPTION_FACTS[::order], slot_binding_symmetric="auto", **settings)
    assert model.templates[0].symmetric
    questions = ["2 + 7 =", "7 + 2 =", "3 + 1 ="]
    expected = [["X", "recalled", False], ["9", "recalled", False], ["4", "mirrored", False]]
    assert model.predict_many(questions).values.tolist() == expected
    for question, (token, basis, _) in zip(questions, expected, strict=True):
        prediction = model.predict(question)
        assert (prediction.token, prediction.basis) == (token, basis)
        totals = prediction.votes.groupby("token").vote.sum().to_dict()
        assert totals == pytest.approx(prediction.ranking)


def test_discovered_symmetry_with_exception_rewinds_like_fresh_model():
    facts = [fact.split() for fact in EXCEPTION_FACTS]
    model = train_model(facts, slot_binding_symmetric="auto")
    for step in (model.step - 5, model.step - 1, model.step):
        fresh = train_token_by_token(facts, step, slot_binding_symmetric="auto")
        assert_same_answers(model.at(step), fresh, ["2 + 7 =", "7 + 2 =", "3 + 1 ="])


def test_given_symmetry_on_disagreeing_mirror_merges_both_orders():
    prediction = train_model(EXCEPTION_FACTS, slot_binding_symmetric=True).predict("2 + 7 =")
    assert (prediction.token, prediction.basis) == ("9", "mirrored")
    assert prediction.votes_by_type[SLOT] == pytest.approx({"9": 10.2, "X": 5.1})


@pytest.mark.parametrize("facts", [[], ["1 + 2 = 3"]])
@pytest.mark.parametrize("token_count", [3, 10, 32, 33])
def test_end_fact_on_rewound_stream_equals_fresh_model(facts, token_count):
    tokens = [str(index % 7) for index in range(40)]
    model, fresh = train_model(facts), train_model(facts)
    for token in tokens:
        model.observe(token)
    model.end_fact()
    for token in tokens[:token_count]:
        fresh.observe(token)
    rewound = model.at(fresh.step)
    questions = [tokens[:length] for length in range(1, 12)]
    assert_same_answers(rewound, fresh, questions)
    rewound.end_fact()
    fresh.end_fact()
    assert_same_answers(rewound, fresh, questions)
