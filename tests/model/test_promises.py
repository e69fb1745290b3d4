"""The model's six promises, as properties. Each test name has the number of its promise."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import SLOT, Reverie, Settings
from reverie.inspect import write_log
from reverie.model import pool
from tests.model.helpers import assert_same_answers, train_model, train_token_by_token
from tests.strategies import TEMPLATES, fact_lists, model_settings, probes


@given(fact_lists)
def test_promise_1_uncontradicted_fact_is_recalled(facts):
    model = train_model(facts)
    for *question, answer in facts:
        size = len(question)
        followers = {f[size] for f in facts if len(f) > size and list(f[:size]) == question}
        if followers == {answer}:
            prediction = model.predict(question)
            assert (prediction.token, prediction.basis) == (answer, "recalled")


@pytest.mark.parametrize("question_format", ["{} likes {} ?", "{} + {} =", "a b c d e f g {} {} ?"])
def test_promise_1_fact_with_many_disagreeing_neighbours_keeps_its_answer(question_format):
    neighbours = [question_format.format(*pair) for n in range(1, 200) for pair in ((0, n), (n, 0))]
    model = train_model([f"{question_format.format(0, 0)} yes"])
    model.train([f"{question} no" for question in neighbours], epochs=5)
    assert model.predict(question_format.format(0, 0)).token == "yes"


@given(fact_lists, model_settings())
def test_promise_2_queries_leave_model_unchanged(facts, settings):
    model = train_model(facts, **settings)
    untouched = pickle.loads(pickle.dumps(model))
    for question in probes(facts):
        model.predict(question)
        model.generate(question, 2)
    model.predict_many(probes(facts))
    assert "new" not in model.vocabulary
    for copy in (model, untouched):
        copy.train(["z + new = 1"])
    assert_same_answers(model, untouched, probes(facts))
    for template in model.templates:
        pd.testing.assert_frame_equal(model.slot_prefs(template), untouched.slot_prefs(template))


@given(fact_lists, model_settings(), st.booleans())
def test_promise_3_bulk_training_equals_token_by_token(facts, settings, interleave_queries):
    incremental = train_token_by_token(facts[:10], None, interleave_queries, **settings)
    assert_same_answers(train_model(facts[:10], **settings), incremental, probes(facts))


@given(fact_lists, model_settings(), st.data())
def test_promise_3_rewinding_equals_training_on_prefix(facts, settings, data):
    model = train_model(facts, **settings)
    step = data.draw(st.integers(0, model.step))
    assert_same_answers(
        model.at(step), train_token_by_token(facts, step, **settings), probes(facts)
    )


@given(fact_lists, fact_lists, model_settings())
def test_promise_3_rewound_model_trains_independently_of_original(first, second, settings):
    model = train_model(first + second, **settings)
    branch = model.at(sum(map(len, first)))
    snapshot = model.at(model.step)
    branch.train(["x + 1 = y"])
    model.train(["p + 1 = q"])
    questions = [*probes(second), "x + 1 =", "p + 1 ="]
    assert_same_answers(branch, train_model([*first, "x + 1 = y"], **settings), questions)
    assert_same_answers(model, train_model([*first, *second, "p + 1 = q"], **settings), questions)
    assert_same_answers(snapshot, train_model(first + second, **settings), questions)


@given(fact_lists, model_settings())
def test_promise_3_predict_many_at_several_steps_equals_predict(facts, settings):
    model = train_model(facts, **settings)
    steps = [0, len(facts[0]), model.step]
    predictions = [model.at(step).predict(q) for step in steps for q in probes(facts)]
    table = model.predict_many(probes(facts), steps)
    assert table.values.tolist() == [[p.token, p.basis, bool(p.tied)] for p in predictions]


@pytest.mark.parametrize("forgetting", [0, 0.2])
def test_promise_3_long_incremental_training_equals_bulk(forgetting):
    facts = [f"{n % 7} + {n % 11} = {n % 13}" for n in range(6000)]
    incremental = Reverie(forgetting=forgetting)
    for start, stop in [(0, 5400), (5400, 5970), (5970, 5999), (5999, 6000)]:
        incremental.train(facts[start:stop])
        incremental.predict("1 +")
    bulk = train_model(facts, forgetting=forgetting)
    for step in (incremental.step, 5 * 5500, 50):
        assert_same_answers(incremental.at(step), bulk.at(step), ["1 + 2 =", "3 +", "9 + 9 ="])


@given(fact_lists, model_settings())
def test_promise_3_threaded_batches_equal_one_batch(facts, settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "_STEPS_PER_BATCH", 7)
        batched = train_model(facts, **settings)
        assert batched.pool.step == batched.step
    assert_same_answers(batched, train_model(facts, **settings), probes(facts))


@given(fact_lists, model_settings(), st.data())
def test_promise_3_recomputed_writes_equal_stored_writes(facts, settings, data):
    model = train_model(facts, **settings)
    model.train_text("".join(facts[0]))
    log = write_log.WriteLog(model)
    model = model.at(data.draw(st.integers(0, model.step)))
    start = data.draw(st.integers(0, model.step))
    stored = [
        (step, group, cell, cells.activation * 0.5**exponent)
        for group, cells in enumerate(model.populations)
        for row, cell in enumerate(
            cells.allocator.get_cell_ids(np.arange(len(cells.allocator.allocated_at)))
        )
        for step, _, _, exponent in zip(*cells.table.get_row_writes(row, model.step), strict=True)
        if step >= start
    ]
    expected = {}
    for step, group, cell, activation in sorted(stored):
        cells, max_activation = expected.get((step, group), ([], 0))
        expected[step, group] = [*cells, cell], max(activation, max_activation)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(write_log, "_BLOCK_SIZE", 7)
        writes = log.list_writes(model, start)
    assert expected == {
        (step, group): (sorted(cell_ids), max_activation)
        for group, (_, step_writes) in enumerate(writes)
        for step, (cell_ids, max_activation) in enumerate(step_writes, start)
        if cell_ids
    }


def test_promise_3_tie_is_reported_and_first_observed_token_wins():
    prediction = train_model(["1 + 1 = z", "1 + 1 = a"]).predict("1 + 1 =")
    assert (prediction.token, prediction.tied) == ("z", ("z", "a"))
    assert list(prediction.scores.index[:2]) == ["z", "a"]


@given(fact_lists, model_settings())
def test_promise_4_votes_sum_to_score(facts, settings):
    model = train_model(facts, **settings)
    for question in probes(facts):
        prediction = model.predict(question)
        votes = prediction.votes
        assert votes.groupby("token").vote.sum().to_dict() == pytest.approx(prediction.ranking)
        assert list(votes.cells * votes.activation * votes.preference) == pytest.approx(
            list(votes.vote)
        )


@given(fact_lists, st.randoms(use_true_random=False))
def test_promise_5_shuffled_facts_give_same_scores(facts, random):
    model, shuffled = train_model(facts), train_model(random.sample(facts, len(facts)))
    for question in probes(facts):
        assert model.predict(question).ranking == pytest.approx(shuffled.predict(question).ranking)


def test_promise_5_empty_window_neither_learns_nor_votes():
    model = train_model(["a b", "c d"])
    assert (model.predict("").token, model.predict("").basis) == (None, "none")
    assert model.predict("b").token is None
    assert list(model.predict("a").scores.index) == ["b"]


def test_promise_5_template_rejects_question_of_other_length():
    model = train_model(["1 + 2 + 3 = 6", "4 + 2 + 3 = 9"])
    assert model.slot_prefs().empty
    assert model.predict("2 + 3 =").basis == "guessed"
    assert model.predict("4 + 2 + 3 =").binding is None
    assert list(model.predict_many(["1 + 2 + 3 =", "4 + 2 + 3 ="]).token) == ["6", "9"]


def test_promise_5_truncated_question_is_guessed():
    prediction = train_model(["1 + 2 = 3"]).predict("9 + 1 + 2 =")
    assert (prediction.token, prediction.basis, prediction.binding) == ("3", "guessed", None)
    assert prediction.window == ("1", "+", "2", "=")


def test_promise_5_template_in_stream_matches_newest_tokens():
    text = "so 1 + 2 = 3 and 4 + 4 = 8"
    observed, bulk = Reverie(), Reverie()
    bulk.train_text(text, unit="word")
    for token in text.split():
        observed.observe(token)
    assert_same_answers(observed, bulk, ["4 + 4 =", "and so 1 + 2 =", "3 and"])
    assert bulk.predict("and so 1 + 2 =").binding == ("1", "2")
    assert list(bulk.slot_prefs().index) == [("1", "2"), ("4", "4")]


def get_slot_votes(model, question):
    votes = model.predict(question).list_votes()
    return {(vote.tuned_to, vote.token): vote.vote for vote in votes if vote.cell_type == SLOT}


@given(fact_lists, model_settings(), st.sampled_from(TEMPLATES))
def test_promise_6_added_template_leaves_other_slot_votes_unchanged(
    facts, settings, extra_template
):
    before = train_model(facts, **settings)
    templates = list(dict.fromkeys([*settings["slot_template"], extra_template]))
    after = train_model(facts, **{**settings, "slot_template": templates})
    for question in probes(facts):
        old_votes, new_votes = get_slot_votes(before, question), get_slot_votes(after, question)
        assert all(new_votes[key] == vote for key, vote in old_votes.items())


SHARED_CAPACITIES = [
    {"max_cells": None, "initial_cells": 512},
    {"max_cells": 19, "initial_cells": 12, "slot_cell_fraction": 0.1},
    {"max_cells": 19, "initial_cells": 12},
]


@given(fact_lists, model_settings(), model_settings(), st.sampled_from([{}, *SHARED_CAPACITIES]))
def test_promise_3_retuned_model_equals_fresh_model(facts, first, second, shared_settings):
    first, second = first | shared_settings, second | shared_settings
    retuned, fresh = (
        train_model(facts, **first).retuned(Settings(**second)),
        train_model(facts, **second),
    )
    assert_same_answers(retuned.at(len(facts[0])), fresh.at(len(facts[0])), probes(facts))
    assert_same_answers(retuned, fresh, probes(facts))
    for model in (retuned, fresh):
        model.train(facts[:1])
    assert_same_answers(retuned, fresh, probes(facts))


TEXTS = st.text("012+= ", min_size=1, max_size=9)


@given(
    st.lists(
        st.tuples(st.sampled_from(["fact", "char", "word", "observe"]), TEXTS),
        min_size=1,
        max_size=4,
    ),
    st.data(),
)
def test_promise_3_retuned_window_on_prose_equals_fresh_model(segments, data):
    original, fresh = (
        Reverie(slot_template="* =", window_size=data.draw(st.integers(1, 7))) for _ in "ab"
    )
    for model, (method, text) in product((original, fresh), segments):
        if method == "fact":
            model.train([[*text, "="]])
        elif method == "observe":
            model.observe(text[0])
        else:
            model.train_text(text, method)
    questions = [(*text,)[:size] for _, text in segments for size in (1, 3, 8)]
    step = data.draw(st.integers(0, original.step))
    assert_same_answers(original.retuned(fresh.settings), fresh, questions)
    assert_same_answers(original.retuned(fresh.settings).at(step), fresh.at(step), questions)
    assert_same_answers(original.at(step).retuned(fresh.settings), fresh.at(step), questions)
