"""Laws and symmetry abstain where the taught facts do not support them."""

from random import Random
from statistics import mean

import pytest

from benchmarks.discovery import (
    MAX_ERROR_RATE,
    build_unfamiliar_cases,
    main,
    measure_case,
    split_facts,
)
from benchmarks.discovery_tables import TABLES, build_table
from reverie import OPERATOR
from reverie.data import built_in, generators
from reverie.inspect import discoveries, discovery_events
from tests.discovery.helpers import predict_facts, train_discovering_model


@pytest.fixture(scope="module")
def unfamiliar_cases():
    return {case.name: case for case in build_unfamiliar_cases()}


def split_table(name, taught_fraction, seed=0):
    return split_facts(build_table(*TABLES[name]), taught_fraction, Random(seed))


def get_discovery(model, mechanism):
    return discoveries(model).set_index("mechanism").loc[mechanism]


@pytest.mark.parametrize(
    ("name", "is_exception", "expected_text"),
    [
        ("x+y mod 23, doubles 0", lambda fact: fact[0] == fact[2], "wildcards 1 and 2 are equal"),
        ("x+y mod 23, column 7 is x*x", lambda fact: fact[2] == "7", "wildcard 2 is 7"),
    ],
)
def test_law_with_contradicted_region_abstains_only_there(name, is_exception, expected_text):
    taught, held_out = split_table(name, 0.5)
    model = train_discovering_model(taught)
    exceptions = [fact for fact in held_out if is_exception(fact)]
    regular_facts = [fact for fact in held_out if not is_exception(fact)]
    assert set(predict_facts(model.muting(OPERATOR), exceptions).basis) == {"guessed"}
    predictions = predict_facts(model, regular_facts)
    assert set(predictions.basis) <= {"derived", "mirrored"}
    assert predictions.token.tolist() == [fact[-1] for fact in regular_facts]
    assert expected_text in get_discovery(model, "vectors").evidence


def test_deciding_value_with_exceptions_on_equal_wildcards_abstains_there():
    taught, held_out = split_table("x unless equal, else 0, 0 to 19", 0.5)
    model = train_discovering_model(taught)
    assert get_discovery(model, "deciding value").status == "found"
    doubles = [fact for fact in held_out if fact[0] == fact[2]]
    assert "wildcards 1 and 2 are equal" in get_discovery(model, "deciding value").evidence
    # The equality law answers the diagonal instead.
    predictions = predict_facts(model, doubles)
    assert set(zip(predictions.token, predictions.basis, strict=True)) == {("0", "derived")}


def test_vectors_with_patterned_errors_in_no_region_are_rejected():
    facts = build_table(range(23), lambda x, y: 0 if x == y + 1 else (x + y) % 23)
    discovery = get_discovery(
        train_discovering_model(split_facts(facts, 0.5, Random(0))[0]), "vectors"
    )
    assert discovery.status == "rejected"
    assert "not noise" in discovery.evidence


def test_vectors_with_two_merged_answers_abstain_on_both():
    # Digit sums are sums modulo 9, except that 1 differs from 10, and 2 from 11.
    taught, held_out = split_table("digit sum of x+y, 0 to 19", 0.3, seed=19)
    model = train_discovering_model(taught)
    assert get_discovery(model, "vectors").status == "found"
    derived_tokens = set(predict_facts(model, held_out).query("basis == 'derived'").token)
    assert derived_tokens == set("3456789")


def test_vectors_contradicted_between_checkpoints_abstain_and_match_prefix_when_rewound():
    facts = [fact for fact in generators.generate_modular("x+y", 23) if fact[0] != fact[2]]
    taught = generators.add_label_noise(split_facts(facts, 0.6, Random(0))[0], 0.03, Random(0))
    doubles = [(str(x), "+", str(x), "=", "0") for x in range(1, 5)]
    model, questions = (
        train_discovering_model(taught + doubles),
        generators.generate_modular("x+y", 23),
    )
    assert model.structure.template_results[0].fitted_fact_count <= len(taught)
    assert model.at(5 * len(taught)).predict("9 + 9 =").basis == "derived"
    assert model.predict("9 + 9 =").basis == "guessed"
    for count in range(len(doubles)):
        prefix_model = train_discovering_model(taught + doubles[:count])
        rewound = predict_facts(model.at(prefix_model.step), questions)
        assert rewound.equals(predict_facts(prefix_model, questions))


@pytest.mark.parametrize("exception", ["11 o 9 = 2", "7 o 11 = -4"])
def test_additive_code_with_one_unconfirmed_fact_derives_nothing_from_it(exception):
    facts = build_table(range(12), lambda x, y: x + y)
    low_sums = [fact for fact in facts if int(fact[-1]) < 18]
    model = train_discovering_model([*split_facts(low_sums, 0.5, Random(0))[0], exception])
    assert get_discovery(model, "additive code").status == "found"
    high_sums = [fact for fact in facts if int(fact[-1]) >= 18]
    assert "derived" not in set(predict_facts(model, high_sums).basis)


def test_symmetry_with_one_asymmetric_row_is_rejected():
    model = train_discovering_model(split_table("x+y mod 23, row 5 is 0", 0.8)[0])
    discovery = get_discovery(model, "symmetry")
    assert discovery.status == "rejected"
    assert "too many exceptions" in discovery.evidence


def test_symmetry_contradicted_between_checkpoints_is_withdrawn_at_once():
    taught, held_out = split_table("distance on a clock of 24", 0.3)
    questions = {fact[:-1] for fact in taught}
    x, _, y, _, _ = next(fact for fact in held_out if (fact[2], "o", fact[0], "=") in questions)
    model = train_discovering_model([*taught, (x, "o", y, "=", "99")])
    assert model.structure.template_results[0].fitted_fact_count <= len(taught)
    assert model.at(5 * len(taught)).templates[0].symmetric
    assert not model.templates[0].symmetric


@pytest.mark.parametrize(
    "name",
    [
        "x+y below 30, else x-y, 0 to 19, 50%",
        "x+y below 30, else x-y, 0 to 19, 80%",
        "floor of the mean, 0 to 19, 50%",
        "floor of the mean, 0 to 29, 30%",
        "x+y if x < 17, else x*y, mod 19, 50%",
        "x*y mod 17, doubles 1, 50%",
        "x+y mod 19, plus 1 where x = y+2, 50%",
        "min, 0 to 19, 30%",
    ],
)
def test_discovery_on_unfamiliar_table_is_under_one_percent_wrong(name, unfamiliar_cases):
    error_rates = [measure_case(unfamiliar_cases[name], seed).error_rate for seed in range(5)]
    assert mean(error_rates) < MAX_ERROR_RATE


def test_discovery_events_with_for_in_template_names_no_law():
    facts = [
        (x, "for", y, "=", z) for x, _, y, _, z in generators.generate_random_table(8, Random(0))
    ]
    events = discovery_events(train_discovering_model(facts))
    assert events.columns[-1] == "mechanism"
    assert set(events.mechanism) == {"template"}


def test_discoveries_after_a_law_is_found_marks_later_laws_unneeded():
    model = train_discovering_model(built_in("shuffled_clock").facts[:40])
    assert get_discovery(model, "vectors").status == "unneeded"


def test_benchmark_with_pattern_and_seeds_prints_only_that_row(capsys):
    main(["gcd, 1 to 12, 50%", "--seeds", "2"])
    rows = capsys.readouterr().out.splitlines()[2:]
    assert [row.split(" | ")[:2] for row in rows] == [["| gcd, 1 to 12, 50%", "2"]]
