"""Measure `Reverie.discovering()` on held-out questions, with all tokens renamed at random."""

import argparse
import operator
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import permutations, product
from random import Random
from statistics import mean
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from benchmarks.discovery_tables import TABLES, Operation, build_table
from reverie import Reverie
from reverie.core.tokens import Tokens, format_tokens
from reverie.data import generators
from reverie.inspect import odd_ones_out

type Split = tuple[list[Tokens], list[Tokens]]
"""The taught facts and the held-out facts."""

MAX_ERROR_RATE = 0.01
_TAUGHT_FRACTIONS = (0.3, 0.5, 0.8)
_NOISY_SUMS_NAME = "x+y mod 97, 30%, a tenth wrong"


class BenchmarkCase(NamedTuple):
    """A row of the results table, with its targets."""

    name: str
    create_split: Callable[[Random], Split]
    min_accuracy: float = 0.0
    max_error_rate: float = 1.0


class Measurement(NamedTuple):
    """The result for one seed. Both rates count only mirrored and derived answers."""

    accuracy: float
    error_rate: float
    seconds: float
    baseline_seconds: float


def split_facts(facts: Sequence[Tokens], taught_fraction: float, rng: Random) -> Split:
    """Shuffle `facts` with `rng`, and return the first `taught_fraction` and the remainder."""
    shuffled = rng.sample(list(facts), len(facts))
    taught_count = round(taught_fraction * len(facts))
    return shuffled[:taught_count], shuffled[taught_count:]


def generate_mixed_operations() -> list[Tokens]:
    """Return the addition, subtraction and multiplication tables modulo 23."""
    formulas = ("x+y", "x-y", "x*y")
    return [fact for formula in formulas for fact in generators.generate_modular(formula, 23)]


def build_target_cases() -> list[BenchmarkCase]:
    """Return the cases that discovery was designed for, and those in which it must abstain."""

    def build_modular_case(formula: str, fraction: float) -> BenchmarkCase:
        facts = generators.generate_modular(formula, 97)
        return _build_case(f"{formula} mod 97", facts, fraction, min_accuracy=0.99)

    small_sums = generators.generate_arithmetic("+", 6)
    modular_sums = generators.generate_modular("x+y", 97)
    group = generators.generate_permutation_group(5)
    return [
        BenchmarkCase("sums of 0 to 5, 30 of 36", partial(split_facts, small_sums, 30 / 36), 0.95),
        *(build_modular_case(formula, 0.05) for formula in ("x+y", "x-y")),
        *(build_modular_case(formula, 0.1) for formula in ("x*y", "x/y", "x^2+y^2")),
        _build_case("composition in S5", group, 0.1, min_accuracy=0.99),
        BenchmarkCase(_NOISY_SUMS_NAME, partial(_split_with_noise, modular_sums, 0.1), 0.99),
        _build_case(
            "+, - and * mod 23 in one stream", generate_mixed_operations(), 0.5, min_accuracy=0.98
        ),
        BenchmarkCase(
            "40 relations over 12 names, 80%",
            partial(_split_generated, partial(generators.generate_relations, 40, 12), 0.8),
            max_error_rate=MAX_ERROR_RATE,
        ),
        BenchmarkCase("A-B-A and A-B-B, new words", _split_sentences, 1.0),
        *build_equality_cases(),
        BenchmarkCase("a+b+c and (a+b)*c mod 11, 30 each", _split_compositions, 0.99),
        *_build_abstention_cases(
            "a random table of 23", partial(generators.generate_random_table, 23)
        ),
        *_build_abstention_cases(
            "x^3+xy mod 97", lambda _: generators.generate_modular("x^3+xy", 97)
        ),
        *_build_abstention_cases("a quasigroup of 10", partial(_generate_latin_square, 10)),
        *_build_abstention_cases("an uneven 18 by 18 chart", _generate_skewed_table),
        *_build_abstention_cases("Q8", lambda _: generators.generate_quaternions()),
    ]


def build_equality_cases() -> list[BenchmarkCase]:
    """Return the cases in which only the pattern of equal tokens reaches the held-out facts."""
    labelled = ["A B A = aba", "A B B = abb", "A A B = aab"]
    forms_by_name = {
        "same or different": ["A A = same", "A B = different"],
        "same or different, no cue word": ["A A same", "A B different"],
        "A-B-A, A-B-B and A-A-B, labelled": labelled,
        "A-B-A, A-B-B and A-A-B, no cue word": [form.replace("= ", "") for form in labelled],
        "bare A-B-A": ["A B A"],
        "bare A-B-B": ["A B B"],
    }
    cases = [
        BenchmarkCase(f"{name}, 16 each, new words", partial(_split_forms, forms), 1.0)
        for name, forms in forms_by_name.items()
    ]
    name = "a random table's special diagonal, 16 of it, new words"
    return [*cases, BenchmarkCase(name, _split_special_diagonal, 1.0)]


def build_limit_cases() -> list[BenchmarkCase]:
    """Return cases with no target, which show where discovery stops working."""
    tables: dict[str, tuple[range, Operation]] = {
        "xor of 0 to 31": (range(32), operator.xor),
        "2x+3y+1 mod 31": (range(31), lambda x, y: (2 * x + 3 * y + 1) % 31),
        "x*y mod 24": (range(24), lambda x, y: x * y % 24),
        "the larger of two, 0 to 19": (range(20), max),
        "times table to 12": (range(13), operator.mul),
        "distance, 0 to 19": (range(20), lambda x, y: abs(x - y)),
        "x^2+xy+y^2 mod 31": (range(31), lambda x, y: (x * x + x * y + y * y) % 31),
        "(x+y) mod 7, 0 to 29": (range(30), lambda x, y: (x + y) % 7),
    }
    sums = generators.generate_modular("x+y", 97)
    group = generators.generate_permutation_group(5)
    noisy_tables = [
        *(("x+y mod 97", sums, noise_rate) for noise_rate in (0.02, 0.2, 0.3)),
        ("composition in S5", group, 0.02),
    ]
    return [
        *(_build_case(name, build_table(*table), 0.3) for name, table in tables.items()),
        *(_build_case("x+y mod 97", sums, fraction) for fraction in (0.01, 0.02, 0.03)),
        *(
            BenchmarkCase(f"{name}, 30%, {rate:.0%} wrong", partial(_split_with_noise, facts, rate))
            for name, facts, rate in noisy_tables
        ),
    ]


def build_unfamiliar_cases() -> list[BenchmarkCase]:
    """Return a case for each of `TABLES` at 30, 50 and 80% taught."""
    return [
        _build_case(name, build_table(*table), fraction, max_error_rate=MAX_ERROR_RATE)
        for name, table in TABLES.items()
        for fraction in _TAUGHT_FRACTIONS
    ]


def measure_case(case: BenchmarkCase, seed: int) -> Measurement:
    """Run `case` with `seed` on a discovering model, and time a default model as the baseline."""
    rng = Random(seed)
    taught, held_out = _rename_tokens(case.create_split(rng), rng)
    questions = [fact[:-1] for fact in held_out + taught]
    durations = []
    for model in (Reverie(), Reverie.discovering()):
        start = time.perf_counter()
        model.train(taught)
        answers = model.predict_many(questions)[: len(held_out)]
        durations.append(time.perf_counter() - start)
    baseline_seconds, seconds = durations
    is_confident = answers["basis"].isin(["mirrored", "derived"])
    is_correct = answers["token"] == [fact[-1] for fact in held_out]
    accuracy, error_rate = (is_confident & is_correct).mean(), (is_confident & ~is_correct).mean()
    return Measurement(accuracy, error_rate, seconds, baseline_seconds)


def measure_outlier_recall(seed: int) -> float:
    """Return the fraction of the noisy sums for `seed` that `odd_ones_out` lists."""
    sums = generators.generate_modular("x+y", 97)
    taught, _ = _split_with_noise(sums, 0.1, Random(seed))
    model = Reverie.discovering()
    model.train(taught)
    noisy_facts = set(map(format_tokens, set(taught) - set(sums)))
    return len(noisy_facts & set(odd_ones_out(model)["fact"])) / len(noisy_facts)


def _build_case(
    name: str, facts: Sequence[Tokens], taught_fraction: float, **targets: float
) -> BenchmarkCase:
    create_split = partial(split_facts, facts, taught_fraction)
    return BenchmarkCase(f"{name}, {taught_fraction:.0%}", create_split, **targets)


def _build_abstention_cases(
    name: str, generate_facts: Callable[[Random], Sequence[Tokens]]
) -> list[BenchmarkCase]:
    return [
        BenchmarkCase(
            f"{name}, {fraction:.0%}",
            partial(_split_generated, generate_facts, fraction),
            max_error_rate=MAX_ERROR_RATE,
        )
        for fraction in _TAUGHT_FRACTIONS
    ]


def _split_generated(
    generate_facts: Callable[[Random], Sequence[Tokens]], taught_fraction: float, rng: Random
) -> Split:
    return split_facts(generate_facts(rng), taught_fraction, rng)


def _split_with_noise(facts: Sequence[Tokens], noise_rate: float, rng: Random) -> Split:
    taught, held_out = split_facts(facts, 0.3, rng)
    return generators.add_label_noise(taught, noise_rate, rng), held_out


def _split_sentences(rng: Random) -> Split:
    taught = generators.generate_sentences(["ga", "li", "ni", "ta"], ["ti", "na", "gi", "la"])
    unseen_words = [f"new{index}" for index in range(6)]
    held_out = generators.generate_sentences(unseen_words[:3], unseen_words[3:])
    return rng.sample(taught, len(taught)), held_out


def _split_forms(forms: Sequence[str], rng: Random) -> Split:
    """Return 16 instances of each of `forms`, in which A and B are variables, and new instances.

    Half of the seeds draw A and B from one vocabulary, and the others from two of 4 words each.
    A form with only one variable always has 16 words.
    """

    def fill_form(form: str, pairs: Iterable[tuple[str, ...]]) -> list[Tokens]:
        return [tuple({"A": a, "B": b}.get(item, item) for item in form.split()) for a, b in pairs]

    words = [f"old{index}" for index in range(16)]
    is_disjoint = rng.random() < 0.5
    pairs = list(product(words[:4], words[4:8]) if is_disjoint else permutations(words, 2))
    new_pairs = list(permutations([f"new{index}" for index in range(4)], 2))
    taught: list[Tokens] = []
    for form in forms:
        has_two_variables = "B" in form.split()
        taught += fill_form(
            form, rng.sample(pairs, 16) if has_two_variables else product(words, "-")
        )
    held_out = [fact for form in forms for fact in dict.fromkeys(fill_form(form, new_pairs))]
    return rng.sample(taught, len(taught)), held_out


def _split_special_diagonal(rng: Random) -> Split:
    words = [f"old{index}" for index in range(16)]
    pairs = rng.sample(list(permutations(words, 2)), 48)
    taught: list[Tokens] = [(a, "vs", b, "=", rng.choice(words)) for a, b in pairs]
    taught += [(word, "vs", word, "=", "draw") for word in words]
    held_out: list[Tokens] = [
        (f"new{index}", "vs", f"new{index}", "=", "draw") for index in range(4)
    ]
    return rng.sample(taught, len(taught)), held_out


def _split_compositions(rng: Random) -> Split:
    taught = generators.generate_modular("x+y", 11) + generators.generate_modular("x*y", 11)
    held_out: list[Tokens] = []
    for table in generators.generate_three_operand_tables(11):
        table_taught, table_held_out = split_facts(table, 30 / len(table), rng)
        taught += table_taught
        held_out += table_held_out
    return taught, held_out


def _generate_skewed_table(rng: Random) -> list[Tokens]:
    """Return a random 18 by 18 table in which one answer fills nearly two thirds of the entries."""
    answers = rng.choices(["1", "0.5", "2", "0"], [63, 19, 16, 2], k=18 * 18)
    return [
        (f"t{x}", "vs", f"t{y}", "=", answer)
        for (x, y), answer in zip(product(range(18), repeat=2), answers, strict=True)
    ]


def _generate_latin_square(size: int, rng: Random) -> list[Tokens]:
    """Return a quasigroup of order `size`, built row by row from random matchings."""
    rows: list[list[int]] = []
    for _ in range(size):
        # A value that a column already has is too costly to be assigned again.
        costs = [
            [
                rng.random() + (1e3 if any(row[column] == value for row in rows) else 0)
                for value in range(size)
            ]
            for column in range(size)
        ]
        rows.append(linear_sum_assignment(costs)[1].tolist())
    return build_table(range(size), lambda x, y: rows[x][y])


def _rename_tokens(split: Split, rng: Random) -> Split:
    tokens = sorted({token for facts in split for fact in facts for token in fact})
    numbers = rng.sample(range(len(tokens)), len(tokens))
    names = {token: f"w{number}" for token, number in zip(tokens, numbers, strict=True)}
    taught, held_out = ([tuple(map(names.__getitem__, fact)) for fact in facts] for facts in split)
    return taught, held_out


def _select_seed_count(case: BenchmarkCase) -> int:
    # A small table holds out so few facts that the mean of 20 splits has a high variance.
    fact_count = sum(map(len, case.create_split(Random(0))))
    return 200 if fact_count <= 100 else 20


def _format_result_row(case: BenchmarkCase, seeds: range, has_target: bool) -> str:
    measurements = [measure_case(case, seed) for seed in seeds]
    accuracy, error_rate, seconds, baseline_seconds = map(mean, zip(*measurements, strict=True))
    status = ""
    if has_target:
        is_accurate = accuracy >= case.min_accuracy and error_rate < case.max_error_rate
        status = "met" if is_accurate and seconds < max(2, 10 * baseline_seconds) else "MISSED"
    return (
        f"| {case.name} | {len(seeds)} | {accuracy:.1%} | {error_rate:.2%} | {seconds:.2f} | "
        f"{baseline_seconds:.2f} | {status} |"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    """Print a Markdown table of the cases that the command-line `arguments` select."""
    groups = {
        "targets": build_target_cases,
        "limits": build_limit_cases,
        "unfamiliar": build_unfamiliar_cases,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="run the rows whose names contain any of these")
    parser.add_argument("--group", choices=groups, help="run one group of rows")
    parser.add_argument("--seeds", type=int, help="seeds per row (default: 20; 200 if small)")
    parser.add_argument("--first-seed", type=int, default=0, help="first seed (default: 0)")
    options = parser.parse_args(arguments)
    if options.seeds is not None and options.seeds < 1:
        parser.error(f"--seeds must be at least 1, got {options.seeds}")
    selected = [
        (group, case)
        for group, build_cases in groups.items()
        if options.group in (None, group)
        for case in build_cases()
        if not options.patterns or any(pattern in case.name for pattern in options.patterns)
    ]
    if not selected:
        parser.error(f"no row name contains any of {options.patterns}")
    print(
        "| facts, and how many are taught | seeds | right | wrong "
        "| seconds | plain model | target |"
    )
    print("|---|---|---|---|---|---|---|")
    for group, case in selected:
        seed_count = options.seeds or _select_seed_count(case)
        seeds = range(options.first_seed, options.first_seed + seed_count)
        print(_format_result_row(case, seeds, has_target=group != "limits"), flush=True)
    if any(case.name == _NOISY_SUMS_NAME for _, case in selected):
        print(f"\nWrong facts pointed out: {mean(map(measure_outlier_recall, range(10))):.1%}")


if __name__ == "__main__":
    main()
