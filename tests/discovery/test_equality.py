"""The equality law, and templates with no fixed token."""

import pickle
from itertools import permutations, product
from random import Random

import pytest

from benchmarks.discovery import build_equality_cases, measure_case
from reverie.data import generators
from reverie.discovery.laws.base import MatchStep
from reverie.inspect import discoveries, discovery_events
from tests.discovery.helpers import train_discovering_model
from tests.model.helpers import train_model

WORDS = [f"w{index}" for index in range(8)]
PAIRS = Random(0).sample(list(permutations(WORDS, 2)), 8)
COMPARISONS = [
    fact
    for word, (first, second) in zip(WORDS, PAIRS, strict=True)
    for fact in (f"{word} {word} = same", f"{first} {second} = different")
]
TRIPLES = [(a, b, a) for a, b in product(WORDS[:4], WORDS[4:])]


def list_matches(prediction):
    return [line.wildcards for line in prediction.get_derivation() if isinstance(line, MatchStep)]


@pytest.mark.parametrize("case", build_equality_cases(), ids=lambda case: case.name)
def test_equality_case_on_several_seeds_derives_every_answer(case):
    assert [measure_case(case, seed).accuracy for seed in range(4)] == [1.0] * 4


@pytest.mark.parametrize(
    ("question", "expected"), [("x y x =", [(0, 2)]), ("x y y =", [(1, 2)]), ("x y z =", [])]
)
def test_equality_derivation_on_new_words_names_matching_wildcards(question, expected):
    forms = ["{0} {1} {0} = aba", "{0} {1} {1} = abb", "{0} {1} {0}{1} = abc"]
    model = train_discovering_model([form.format(*pair) for pair in PAIRS for form in forms])
    prediction = model.predict(question)
    assert prediction.basis == "derived"
    assert list_matches(prediction) == expected


def test_copy_derivation_on_bare_triples_matches_wildcard_with_answer():
    prediction = train_discovering_model(TRIPLES).predict("x y")
    assert (prediction.token, list_matches(prediction)) == ("x", [(0, 2)])
    assert pickle.loads(pickle.dumps(prediction.get_derivation()))[-1].wildcards == (0, 2)


def test_equality_with_few_examples_derives_nothing():
    assert train_discovering_model(COMPARISONS[:8]).predict("x x =").basis != "derived"


def test_equality_on_untaught_pattern_derives_nothing():
    forms = ["{0} {1} {0} = aba", "{0} {1} {1} = abb"]
    model = train_discovering_model([form.format(*pair) for pair in PAIRS for form in forms])
    assert [model.predict(text).basis for text in ("x y x =", "x x y =")] == ["derived", "guessed"]


def test_equality_with_shuffled_labels_derives_nothing():
    for seed in range(10):
        rng = Random(seed)
        facts = [(*fact.split()[:-1], rng.choice(["same", "different"])) for fact in COMPARISONS]
        assert train_discovering_model(facts).predict("x x =").basis != "derived"


def test_equality_when_contradicted_is_withdrawn_at_that_step():
    model = train_discovering_model([*COMPARISONS, "q q = different"])
    assert model.at(model.step - 1).predict("x x =").basis == "derived"
    assert model.predict("x x =").basis == "guessed"
    expected_event = [model.step, "Stopped answering * * = by comparing tokens", False, "equality"]
    assert expected_event in discovery_events(model).values.tolist()


def test_equality_on_subtraction_diagonal_yields_to_additive_code():
    model = train_discovering_model(generators.generate_modular("x-y", 9))
    statuses = discoveries(model).set_index("mechanism").status
    assert (statuses["equality"], statuses["additive code"]) == ("unneeded", "found")


def test_bare_triples_without_operators_get_no_all_wildcard_template():
    assert all(template.fixed for template in train_model(TRIPLES, slot_template="auto").templates)


def test_law_with_no_fixed_token_on_prose_derives_nothing():
    model = train_discovering_model(TRIPLES)
    model.train_text("the cat sat on the mat " * 4)
    assert model.predict("on the m").token == "a"
    assert model.predict("on the x").basis != "derived"
