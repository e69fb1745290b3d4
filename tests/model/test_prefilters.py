"""Shared indices and prefilters save work, and change no result."""

from itertools import chain, product
from random import Random

import numpy as np
import pytest

from reverie import Reverie, ReverieError, Template
from reverie.cells.context import ContextCells
from reverie.cells.slot import extract_bound_values
from reverie.core.tokens import Tokeniser
from reverie.core.vocabulary import Vocabulary
from reverie.model.scores import find_winners
from reverie.model.vote_batch import compute_top_scores, sum_votes
from reverie.storage.hash_table import rank_integers


def test_create_tokeniser_at_any_size_matches_new_tokeniser():
    tokens = ["New York", "in", "New York City", "York City", "of", "City of New York"]
    vocabulary = Vocabulary(tokens)
    text = "New York City in York City of New York in City of New York"
    for size in [3, 6, 0, 5, 1, 4, 2, 6]:
        assert vocabulary.create_tokeniser(size).read(text) == Tokeniser(tokens[:size]).read(text)


def test_can_match_for_one_question_equals_template_match():
    model = Reverie()
    model.train(["a likes = b", "b knows = a"])
    template = Template.parse("* likes =")
    for question in product(["a", "likes", "=", "unseen"], repeat=3):
        windows = model.build_windows([question])
        indices, _ = extract_bound_values(template, windows)
        assert windows.can_match(template) == (len(indices) == 1)


def test_create_tokeniser_after_new_phrases_leaves_vocabulary_unchanged():
    long_phrase = "very " * 60 + "long"
    vocabulary = Vocabulary(["New York", long_phrase, "New York City"])
    tokeniser = vocabulary.create_tokeniser(2)
    tokeniser.read_fact('"New Delhi" in India')
    vocabulary.add(["New Mexico"])
    text = f"New York City New Delhi {long_phrase} New Mexico"
    assert tokeniser.read(text) == ("New York", "City", "New Delhi", long_phrase, "New", "Mexico")
    assert vocabulary.create_tokeniser(4).read("New Delhi New Mexico") == (
        "New",
        "Delhi",
        "New Mexico",
    )


@pytest.mark.parametrize(
    "last_fact", ["1 + 2 = 3", "1+2 = 3", '"1 +" 2', "1\t+ x", "x\x1cy z", "e\u0301 − 1", (1, 2)]
)
def test_read_fact_batches_on_any_fact_equals_read_facts(last_fact):
    texts = [*(f"{i} + 1 = {i + 1}" for i in range(600)), last_fact, "1 + 5 = 6"]
    facts = chain.from_iterable(Tokeniser().read_fact_batches(texts))
    assert list(map(tuple, facts)) == list(Tokeniser().read_facts(texts))


@pytest.mark.parametrize("invalid_fact", ["1", "1 " * 33, None])
def test_train_on_invalid_fact_in_later_batch_reports_its_number(invalid_fact):
    with pytest.raises(ReverieError, match="Fact 601:"):
        Reverie().train([*["1 + 2 = 3"] * 600, invalid_fact])


@pytest.mark.parametrize("max_key", [50, 1 << 40])
def test_rank_integers_on_any_range_equals_unique(max_key):
    keys = np.random.default_rng(0).integers(max_key, size=100).repeat(2)
    np.testing.assert_equal(rank_integers(keys), np.unique(keys, return_inverse=True))


@pytest.mark.parametrize("settings", [{}, {"slot_binding_symmetric": True}, {"forgetting": 0.1}])
def test_compute_top_scores_on_dense_rows_has_winners_of_full_sum(settings):
    rng = Random(0)
    pairs = [(rng.randrange(90), rng.randrange(90)) for _ in range(1200)]
    model = Reverie(**settings)
    model.train([f"{a} + {b} = {a + b}" for a, b in pairs[:600]])
    questions = [(str(a), "+", str(b), "=") for a, b in pairs[500:]]
    windows = model.build_windows([*questions, ("unseen",), ("3", "+")])
    batches = model.create_scorer().collect_votes(windows)
    top_scores, all_scores = compute_top_scores(batches, windows), sum_votes(batches, windows)
    assert len(top_scores.value) < len(all_scores.value)
    np.testing.assert_equal(find_winners(top_scores)[:2], find_winners(all_scores)[:2])


@pytest.mark.parametrize(
    "settings", [{}, {"forgetting": 1}, {"initial_cells": 20, "max_cells": 40}, {"window_size": 6}]
)
def test_basis_from_context_row_equals_basis_from_history_scan(settings, monkeypatch):
    rng = Random(0)
    model = Reverie(**settings)
    texts = ["".join(rng.choices("abcd", k=150)) for _ in range(2)]
    for text in texts:
        model.train_text(text)
    windows = [texts[0][start : start + size] for start in range(100) for size in (3, 4, 6, 7)]
    actual = model.predict_batch(windows, [100, 300])
    monkeypatch.setattr(ContextCells, "is_lossless", False)
    assert actual == model.predict_batch(windows, [100, 300])
    assert {"recalled", "guessed"} <= set(actual.bases)


@pytest.mark.parametrize("temperature", [0, 0.7])
@pytest.mark.parametrize("create_model", [Reverie, Reverie.discovering])
def test_generate_on_repeated_windows_equals_sampling_each_prediction(create_model, temperature):
    model = create_model()
    model.train([f"{a} + {b} = {a + b}" for a in range(6) for b in range(6) if a != b])
    model.train(["1 + 1 + 1 = 3"])
    model.train_text("1 + 2 = 3 + 1 = 4 and 2 + 2 = 4 and 3 + 3", unit="word")
    tokens, rng = ["3", "+", "3"], Random(5)
    for _ in range(200):
        distribution = model.predict(tokens).compute_distribution(temperature)
        tokens += rng.choices(distribution.tokens, cum_weights=distribution.cumulative_weights)
    assert model.generate(tokens[:3], 200, temperature, seed=5) == tokens[3:]


@pytest.mark.parametrize("question", [(), ("x",), ("1", "+", "x", "="), ("y", "x") * 20])
def test_to_query_windows_on_any_question_equals_batch_of_one(question):
    model = Reverie()
    model.train(["1 + 2 = 3", "1 + 1 + 1 = 3"])
    model.train_text("1 and 2 and 3 and 4", unit="word")
    history = model.history
    actual = history.to_query_windows(question, history.get_query_window(question))
    expected = model.build_windows([question])
    for field in ("tokens", "length", "is_whole", "in_stream", "steps"):
        np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), strict=True)
