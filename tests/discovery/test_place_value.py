"""Fitting place value laws to token strings, and their column working."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import product
from random import Random

import pytest

from benchmarks.numerals import (
    Disguise,
    build_lawless_tables,
    create_disguise,
    generate_facts,
)
from reverie.core.tokens import format_tokens, tokenise
from reverie.discovery.place_value.examples import generate_carrying_facts
from reverie.discovery.place_value.fitting import fit_place_value
from reverie.discovery.place_value.numerals import MAX_OPERAND_LENGTH, Operation

DECIMAL = Disguise("0123456789", "-")


def count_outcomes(law, facts):
    """Return how many of `facts` are "correct", "wrong" and "abstained" under `law`."""
    answers = [law.predict(left, right) if law else None for left, right, _ in facts]
    return Counter(
        "abstained" if answer is None else "correct" if answer == fact[2] else "wrong"
        for answer, fact in zip(answers, facts, strict=True)
    )


def fit_decimal_law(operation):
    return fit_place_value(generate_facts(operation, DECIMAL, 2, 40, Random(0))).law


def decode_row(row, base):
    return sum(digit * base**column for column, digit in enumerate(row.digits, row.shift))


@pytest.mark.parametrize("operation", Operation)
def test_fit_on_40_disguised_facts_answers_30_digit_operands_in_every_base(operation):
    rng = Random(0)
    for base in range(2, 17):
        disguise = create_disguise(base, rng)
        law = fit_place_value(generate_facts(operation, disguise, 2, 40, rng)).law
        assert (law.operation, law.base) == (operation, base)
        assert "".join(law.digit_values) == disguise.digits
        assert law.sign == (disguise.sign if operation is Operation.DIFFERENCE else None)
        held_out = generate_facts(operation, disguise, 30, 10, rng)
        assert count_outcomes(law, held_out) == {"correct": 10}


@pytest.mark.parametrize("operation", Operation)
def test_fit_on_renamed_characters_uses_the_same_facts(operation):
    law = fit_decimal_law(operation)
    facts = generate_facts(operation, Disguise("z-€7 aक🚀0_", "9"), 2, 40, Random(0))
    renamed_law = fit_place_value(facts).law
    assert renamed_law.fitted_indices == law.fitted_indices
    assert renamed_law.base == 10


@pytest.mark.parametrize("operation", Operation)
def test_fit_on_few_facts_or_restricted_digits_is_never_wrong(operation):
    rng, correct_count = Random(1), 0
    for _ in range(25):
        disguise = create_disguise(rng.randint(2, 16), rng)
        facts = generate_facts(operation, disguise, 2, 300, rng)
        missing_digit = rng.choice(disguise.digits + "?")
        taught = [fact for fact in facts if missing_digit not in "".join(fact)]
        law = fit_place_value(taught[: rng.randint(12, 40)]).law
        outcomes = count_outcomes(law, facts)
        assert not outcomes["wrong"]
        correct_count += outcomes["correct"]
    assert correct_count > 1000


def test_fit_on_sums_without_carries_leaves_base_undetermined():
    pairs = product((1, 10, 12, 23, 34, 40, 44), (0, 11, 25, 32, 43, 55))
    law = fit_place_value([DECIMAL.format_fact(x, y, x + y) for x, y in pairs]).law
    assert (law.base, law.predict("1234", "4321"), law.predict("9", "1")) == (None, "5555", None)
    assert "do not determine" in law.summarise()


def test_predict_without_taught_sign_abstains_on_negative_answer():
    facts = generate_facts(Operation.DIFFERENCE, DECIMAL, 2, 90, Random(0))
    law = fit_place_value([fact for fact in facts if fact[2][0] != "-"]).law
    assert (law.predict("500", "1"), law.predict("1", "500")) == ("499", None)


@pytest.mark.parametrize("operation", Operation)
def test_build_working_on_signed_operands_reaches_the_answer(operation):
    rng = Random(0)
    pairs = [(rng.randint(-99, 99), rng.randint(-99, 99)) for _ in range(40)]
    facts = [DECIMAL.format_fact(x, y, operation.compute_result(x, y)) for x, y in pairs]
    law = fit_place_value(facts).law
    for x, y in product((0, 1, -7, 999, -1000, 90_817), repeat=2):
        expected, working = operation.compute_result(x, y), law.build_working(str(x), str(y))
        assert law.predict(str(x), str(y)) == str(expected)
        assert working.format_row(working.total.result) == str(abs(expected))
        assert working.is_negative == (expected < 0)
        for partial in working.partial_products:
            multiplicand, digit = (decode_row(row, 10) for row in partial.rows)
            assert decode_row(partial.result, 10) == multiplicand * digit


@pytest.mark.parametrize(
    ("operation", "left", "right", "carries", "first_line"),
    [
        (Operation.SUM, "99", "7", (0, 1, 1), "Column 1: 9 + 7 = 16. Keep 6, carry 1."),
        (
            Operation.DIFFERENCE,
            "7",
            "103",
            (0, 1, 1),
            "Column 1: 3 − 7 gives 6, after borrowing 10.",
        ),
        (
            Operation.PRODUCT,
            "47",
            "26",
            (0, 0, 1, 1),
            "Partial product 1: 47 × 6 = 282, starting in column 1.",
        ),
    ],
)
def test_build_working_on_carrying_question_gives_carries(
    operation, left, right, carries, first_line
):
    working = fit_decimal_law(operation).build_working(left, right)
    assert working.total.carries == carries
    assert working.describe_steps()[0] == first_line


@pytest.mark.parametrize("operation", Operation)
@pytest.mark.parametrize(("fact_count", "wrong_count"), [(40, 1), (500, 10)])
def test_fit_on_wrong_answers_lists_and_corrects_them(operation, fact_count, wrong_count):
    rng = Random(0)
    for _ in range(10):
        expected = generate_facts(operation, create_disguise(10, rng), 2, fact_count, rng)
        facts, indices = list(expected), sorted(rng.sample(range(fact_count), wrong_count))
        for index in indices:
            while facts[index] == expected[index]:
                facts[index] = (*facts[index][:2], rng.choice([*expected[index], "??"]))
        law = fit_place_value(facts).law
        assert list(law.violation_indices) == indices
        assert count_outcomes(law, expected) == {"correct": fact_count}


@pytest.mark.parametrize("name", build_lawless_tables(Random(0)))
def test_fit_on_lawless_table_is_rejected(name):
    rng = Random(0)
    compute_answer = build_lawless_tables(rng)[name]
    pairs = [divmod(index, 97) for index in rng.sample(range(97**2), 1000)]
    facts = [DECIMAL.format_fact(x, y, compute_answer(x, y)) for x, y in pairs]
    for fact_count in (40, 1000):
        assert fit_place_value(facts[:fact_count]).law is None


def test_fit_on_rarely_capped_sums_is_rejected():
    pairs = product(range(30), repeat=2)
    law, evidence = fit_place_value([DECIMAL.format_fact(x, y, min(x + y, 57)) for x, y in pairs])
    assert law is None
    assert "cap" in evidence


def test_predict_on_exceptional_diagonal_abstains_only_there():
    pairs = product(range(20, 60), repeat=2)
    facts = [DECIMAL.format_fact(x, y, x + y if x != y or x in (20, 59) else 0) for x, y in pairs]
    law = fit_place_value(facts).law
    assert (law.predict("700", "700"), law.predict("700", "701")) == (None, "1401")


def test_fit_on_huge_lawless_table_reads_only_a_sample():
    read_indices = []

    class ModularSums(Sequence):
        def __len__(self):
            return 10**8

        def __getitem__(self, index):
            read_indices.append(index)
            x, y = divmod(index, 10**4)
            return DECIMAL.format_fact(x, y, (x + y) % 10**4)

    assert fit_place_value(ModularSums()).law is None
    assert len(read_indices) <= 64


@pytest.mark.parametrize("fact_count", [0, 9])
def test_fit_on_too_few_facts_is_rejected(fact_count):
    facts = [fact[::2] for fact in generate_carrying_facts()[:fact_count]]
    assert fit_place_value(facts) == (None, f"It needs 10 facts, and has {fact_count}.")


def test_fit_on_long_tokens_uses_them_up_to_the_limit():
    facts = generate_facts(Operation.PRODUCT, DECIMAL, 100, 40, Random(0))
    law = fit_place_value([*facts, ("1" * 10**6, "1", "1" * 10**6)]).law
    longest = "9" * MAX_OPERAND_LENGTH
    assert law.predict(longest, longest) == str(int(longest) ** 2)
    assert law.predict(longest + "9", "1") is None


@pytest.mark.parametrize("token", ["", "007", "-", "-0", "--1", "1.5", "x"])
def test_predict_on_malformed_operand_abstains(token):
    law = fit_decimal_law(Operation.DIFFERENCE)
    assert law.predict(token, "1") is None
    assert law.build_working("1", token) is None


def test_summarise_on_determined_law_states_the_prior():
    summary = fit_decimal_law(Operation.SUM).summarise()
    assert "sum of two numerals in base 10" in summary
    assert "are given" in summary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3-5=-2", ("3", "5", "-2")),
        ("ab-cd=nb", ("ab", "cd", "nb")),
        ('c-e="-b"', ("c", "e", "-b")),
    ],
)
def test_tokenise_on_signed_numerals_keeps_each_whole(text, expected):
    assert tokenise(text)[::2] == expected


def test_generate_carrying_facts_never_changes():
    facts = generate_carrying_facts()
    assert len(set(facts)) == 60
    text = "\n".join(map(format_tokens, facts))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "e1b191335f689430"
    law = fit_place_value([fact[::2] for fact in facts]).law
    assert sum(any(law.build_working(x, y).total.carries) for x, _, y, _, _ in facts) > 30
