"""Discovery of templates, symmetry and laws, and its consistency under rewinding."""

from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.discovery import (
    MAX_ERROR_RATE,
    build_target_cases,
    generate_mixed_operations,
    measure_case,
    split_facts,
)
from reverie import COMPOSED, OPERATOR, VECTOR, Reverie
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.core.tokens import format_tokens
from reverie.data import HeldOut, Run, built_in, generators
from reverie.inspect import Debugger, derivation, discoveries, discovery_events, positions
from tests.discovery.helpers import predict_facts, train_discovering_model
from tests.model.helpers import assert_same_answers, train_model, train_token_by_token
from tests.strategies import fact_lists, probes

CLOCK_FACTS = built_in("shuffled_clock").facts
SMALL_SUMS_CASE, *SINGLE_SEED_CASES = build_target_cases()


@pytest.mark.parametrize("case", SINGLE_SEED_CASES, ids=lambda case: case.name)
def test_benchmark_case_on_one_seed_meets_target(case):
    measurement = measure_case(case, seed=1)
    assert measurement.accuracy >= case.min_accuracy
    assert measurement.error_rate < min(case.max_error_rate, MAX_ERROR_RATE)


@pytest.mark.slow
def test_small_sums_over_200_seeds_reach_95_percent_accuracy():
    assert sum(measure_case(SMALL_SUMS_CASE, seed).accuracy for seed in range(200)) >= 190


def test_symmetry_with_three_operators_is_detected_per_template():
    taught, _ = split_facts(generate_mixed_operations(), 0.5, Random(0))
    model = train_discovering_model(taught)
    assert {str(template): template.symmetric for template in model.templates} == {
        "* + * =": True,
        "* - * =": False,
        '* "*" * =': True,
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("keeps_order", [False, True])
def test_discovery_with_forty_relations_finds_all_templates_and_no_false_symmetry(
    seed, keeps_order
):
    facts = generators.generate_relations(40, 12, Random(seed))
    taught = set(split_facts(facts, 0.8, Random(seed))[0])
    if keeps_order:
        model = train_discovering_model([fact for fact in facts if fact in taught])
    else:
        model = train_discovering_model(sorted(taught, key=lambda fact: fact[::2]))
    symmetric_names = [str(template) for template in model.templates if template.symmetric]
    assert len(model.templates) == 40
    assert len(symmetric_names) > 7
    assert all("mutual" in name for name in symmetric_names)


def test_symmetry_with_three_wildcards_is_detected_per_pair():
    facts = [
        f"{a} + {b} - {c} = {a + b - c}"
        for a, b, c in product(range(5), repeat=3)
        if (a, b, c) != (3, 1, 0)
    ]
    model = train_model(facts, slot_template="auto", slot_binding_symmetric="auto")
    assert model.templates[0].groups == ((0, 1),)
    prediction = model.predict("3 + 1 - 0 =")
    assert (prediction.token, prediction.basis) == ("4", "mirrored")
    assert prediction.binding == ("1", "3", "0")


def test_functional_dependency_with_irrelevant_wildcard_derives_held_out_facts():
    rng = Random(0)
    answers = {pair: f"x{rng.randrange(12)}" for pair in product("UCAG", repeat=2)}
    facts = [(a, b, c, "=", answers[a, b]) for a, b, c in product("UCAG", repeat=3)]
    taught, held_out = split_facts(facts, 0.8, rng)
    predictions = predict_facts(train_discovering_model(taught), held_out)
    assert predictions.values.tolist() == [[fact[-1], "derived", False] for fact in held_out]


def test_composition_for_grandfather_applies_father_twice():
    fathers = [f"p{n} father = p{n // 2}" for n in range(2, 64)]
    grandfathers = [f"p{n} grandfather = p{n // 4}" for n in range(4, 64, 5)]
    prediction = train_discovering_model(fathers + grandfathers).predict("p50 grandfather =")
    expected = ["p50 father = p25", "p25 father = p12", "p50 grandfather = p12"]
    assert derivation(prediction).fact.tolist()[1:] == expected


def test_composition_without_reflexive_facts_never_derives_its_operand():
    facts = built_in("family").facts
    model = train_discovering_model(facts)
    questions = product({fact[0] for fact in facts}, {fact[1] for fact in facts}, "=")
    derived = [p for p in map(model.predict, questions) if p.basis == "derived"]
    assert [p.question for p in derived if p.token == p.question[0]] == []


def test_composition_with_one_to_many_relation_derives_nothing():
    facts = []
    for n in range(40):
        facts += [f"a{n} brother = b{n}", f"b{n} niece = d{n}"]
        # In the first 20 families, the only niece of a's brother is a's daughter.
        if n < 20:
            facts.append(f"a{n} daughter = d{n}")
        for relation, child in product(("daughter", "niece"), "ef"):
            facts.append(f"c{n} {relation} = {child}{n}")
    templates = ["* brother =", "* niece =", "* daughter ="]
    model = train_model(facts, slot_template=templates, composition=True)
    assert model.predict("a30 daughter =").basis == "guessed"


def test_model_with_default_settings_derives_nothing():
    assert set(predict_facts(train_model(CLOCK_FACTS[:80]), CLOCK_FACTS[80:]).basis) == {"guessed"}


def test_template_induction_on_prose_and_random_facts_finds_nothing():
    model = Reverie.discovering()
    model.train_text("the cat sat on the mat " * 40)
    model.train([[f"w{Random(n * 4 + i).randrange(300)}" for i in range(4)] for n in range(2000)])
    assert model.templates == ()


@pytest.mark.parametrize("fact_count", [20, 26, 60])
def test_discovery_with_renamed_tokens_gives_same_answers(fact_count):
    def rename_token(token):
        return f"x{token[::-1]}"

    renamed_facts = [tuple(map(rename_token, fact)) for fact in CLOCK_FACTS]
    original, renamed = (
        predict_facts(train_discovering_model(facts[:fact_count]), facts)
        for facts in (CLOCK_FACTS, renamed_facts)
    )
    assert list(map(rename_token, original.token)) == list(renamed.token)
    assert list(original.basis) == list(renamed.basis)


def test_exact_law_when_contradicted_is_withdrawn_at_that_step():
    model = train_model([*CLOCK_FACTS[:104], (*CLOCK_FACTS[104][:-1], "99")], operators=True)
    question = CLOCK_FACTS[-1][:-1]
    bases = [model.at(step).predict(question).basis for step in (520, 524, 525)]
    assert bases == ["derived", "derived", "guessed"]
    reason = "Stopped answering * + * = by adding positions"
    expected_event = [525, reason, False, "additive code"]
    assert discovery_events(model).iloc[-1].tolist() == expected_event
    evidence = discoveries(model).set_index("mechanism").evidence["additive code"]
    assert "= 99 contradicts it" in evidence


def test_taught_fact_without_slot_cells_overrides_law():
    model = train_model(built_in("noisy_clock").facts, vectors=True, slot_cell_fraction=0)
    assert model.structure.template_results[0].laws
    prediction = model.predict("1 + 4 =")
    assert (prediction.token, prediction.basis) == ("9", "recalled")


@given(fact_lists, st.integers(0, 130), st.data())
def test_discovery_in_bulk_stepwise_rewound_or_reloaded_gives_same_answers(
    extra_facts, clock_count, data
):
    facts = [*CLOCK_FACTS[:clock_count], *extra_facts[:6]]
    model = train_discovering_model(facts)
    step = data.draw(st.integers(0, model.step))
    questions = [*probes(extra_facts), *(fact[:-1] for fact in CLOCK_FACTS[-3:])]
    stepwise_model = train_token_by_token(facts[:-3], step, **DISCOVERY_SETTINGS)
    # Fill the engine's caches, which later training must invalidate.
    stepwise_model.predict("1 + 2 =")
    if step >= stepwise_model.step and step == model.step:
        stepwise_model.train(facts[-3:])
    assert_same_answers(model.at(stepwise_model.step), stepwise_model, questions)
    assert_same_answers(Run.from_model(model).train(), model, questions)
    steps = [sum(map(len, facts[:count])) for count in (1, len(facts) // 2 + 1, len(facts))]
    expected = [model.at(step).predict(question).token for step in steps for question in questions]
    assert model.predict_many(questions, steps).token.tolist() == expected


@pytest.mark.parametrize(
    ("name", "held_out_fraction", "cell_type"),
    [
        ("shuffled_clock", 0.6, OPERATOR),
        ("shuffles", 0.7, OPERATOR),
        ("noisy_clock", 0.2, VECTOR),
        ("two_steps", 0, COMPOSED),
        ("sentences", 0, OPERATOR),
        ("multiplication", 0.15, OPERATOR),
    ],
)
def test_derived_answer_on_built_in_facts_sums_votes_and_cites_taught_facts(
    name, held_out_fraction, cell_type
):
    run = Run.of(built_in(name), HeldOut("share", held_out_fraction), **DISCOVERY_SETTINGS)
    model, taught = run.train(), set(map(format_tokens, run.syllabus.taught))
    questions = [run.fact_set.example, *list(run.syllabus.held_out_questions)[:30]]
    predictions = map(model.predict, questions)
    derived = [prediction for prediction in predictions if cell_type in prediction.votes_by_type]
    assert derived
    for prediction in derived:
        vote_totals = prediction.votes.groupby("token").vote.sum().to_dict()
        assert vote_totals == pytest.approx(prediction.ranking)
        cited_facts = derivation(prediction).dropna().fact
        assert set(cited_facts) <= taught
        assert len(cited_facts) or prediction.basis == "mirrored"
    assert model.muting(cell_type).predict(derived[0].question).basis != "derived"


def test_positions_on_clock_satisfy_every_fact():
    table = positions(train_discovering_model(CLOCK_FACTS[:60]))
    position = dict(zip(table.token, table.position, strict=True))
    assert set(table.hours) == {13}
    assert all((position[a] + position[b] - position[c]) % 13 == 0 for a, _, b, _, c in CLOCK_FACTS)


def test_debugger_on_untaught_exception_reports_that_law_does_not_hold():
    taught = [fact for fact in CLOCK_FACTS if {fact[0], fact[2]} != {"3", "4"}]
    debugger = Debugger(train_discovering_model(taught), ["3 + 4 = 0"])
    assert list(debugger.find_explanations("3 + 4 =")) == ["law does not hold"]
