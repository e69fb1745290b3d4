"""Measure `Reverie.discovering()` on disguised numerals, noisy facts and tables with no law."""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_letters
from typing import NamedTuple

from reverie import Reverie
from reverie.core.tokens import Tokens, format_tokens, tokenise
from reverie.discovery.place_value.numerals import MAX_BASE, Fact, Operation
from reverie.inspect import odd_ones_out

TAUGHT_COUNT = 40
MAX_ERROR_RATE = 0.01
_LONG_OPERAND_DIGITS = 30
_NOISE_FRACTION = 0.02


class Disguise(NamedTuple):
    """The characters of the digits in order of value, and the sign character."""

    digits: str
    sign: str

    def format_number(self, number: int) -> str:
        """Return `number` as a token."""
        if number < 0:
            return self.sign + self.format_number(-number)
        quotient, digit = divmod(number, len(self.digits))
        return (self.format_number(quotient) if quotient else "") + self.digits[digit]

    def format_fact(self, left: int, right: int, answer: int) -> Fact:
        """Return `left`, `right` and `answer` as tokens."""
        return self.format_number(left), self.format_number(right), self.format_number(answer)


class Result(NamedTuple):
    """A row of the report."""

    text: str
    is_target_met: bool


def create_disguise(base: int, rng: Random) -> Disguise:
    """Return letters from `rng` for the digits of `base` and for the sign."""
    sign, *digits = rng.sample(ascii_letters, base + 1)
    return Disguise("".join(digits), sign)


def generate_facts(
    operation: Operation, disguise: Disguise, digit_count: int, fact_count: int, rng: Random
) -> list[Fact]:
    """Return `fact_count` distinct facts, or all there are, with up to `digit_count` digits."""
    limit = len(disguise.digits) ** digit_count
    pairs: dict[tuple[int, int], None] = {}
    while len(pairs) < min(fact_count, limit**2):
        pairs[rng.randrange(limit), rng.randrange(limit)] = None
    return [disguise.format_fact(x, y, operation.compute_result(x, y)) for x, y in pairs]


def build_tokens(fact: Fact) -> Tokens:
    """Return `fact` as the tokens to teach. The operator is the same for every operation."""
    left, right, answer = fact
    return left, "#", right, "=", answer


def train_model(facts: Sequence[Fact]) -> Reverie:
    """Return a discovering model that has learned `facts` and fitted its laws."""
    model = Reverie.discovering()
    model.train(map(build_tokens, facts))
    model.create_scorer()
    return model


def count_outcomes(model: Reverie, facts: Sequence[Fact]) -> Counter[str]:
    """Return how many of `facts` are "correct" and "wrong" in `model`. A guess is "abstained"."""
    tokens, bases, _ = model.predict_batch([build_tokens(fact)[:-1] for fact in facts])
    return Counter(
        "abstained" if basis in ("guessed", "none") else "correct" if token == fact[2] else "wrong"
        for fact, token, basis in zip(facts, tokens, bases, strict=True)
    )


def build_lawless_tables(rng: Random) -> dict[str, Callable[[int, int], int]]:
    """Return functions of operands below 97 that have no place value law, seeded by `rng`."""
    cap = rng.randrange(60, 190)
    return {
        "random answers": lambda x, y: rng.randrange(97),
        "random answers of a sum's length": lambda x, y: rng.randrange(10, 200),
        "x+y mod 97": lambda x, y: (x + y) % 97,
        "x+y mod 100": lambda x, y: (x + y) % 100,
        "x-y mod 97": lambda x, y: (x - y) % 97,
        "x*y mod 97": lambda x, y: x * y % 97,
        "x+y capped at 60 to 190": lambda x, y: min(x + y, cap),
        "x-y floored at 0": lambda x, y: max(x - y, 0),
    }


def measure_long_operands(seed_count: int) -> Iterator[Result]:
    """Yield a row per operation, over every base and `seed_count` seeds."""
    for operation in Operation:
        counts: Counter[str] = Counter()
        seconds = []
        for base, seed in product(range(2, MAX_BASE + 1), range(seed_count)):
            rng = Random(f"{operation} {base} {seed}")
            disguise = create_disguise(base, rng)
            taught = generate_facts(operation, disguise, 2, TAUGHT_COUNT, rng)
            start = time.process_time()
            model = train_model(taught)
            seconds.append(time.process_time() - start)
            held_out = generate_facts(operation, disguise, _LONG_OPERAND_DIGITS, 20, rng)
            outcomes = count_outcomes(model, held_out)
            # A digit that no taught fact contains cannot be read or written.
            is_complete = set("".join(map("".join, taught))) >= set(disguise.digits)
            if not is_complete:
                outcomes["undetermined"] = outcomes.pop("abstained", 0)
            counts += outcomes
        text = f"{operation}, 30 digits: {dict(counts)}; median fit {median(seconds) * 1e3:.1f} ms"
        yield Result(text, not counts["wrong"] and not counts["abstained"])


def measure_lawless_tables(seed_count: int) -> Iterator[Result]:
    """Yield a row per table with no law, over three sizes and `seed_count` seeds."""
    for name in build_lawless_tables(Random(0)):
        counts: Counter[str] = Counter()
        seconds = []
        for fact_count, seed in product((20, TAUGHT_COUNT, 1000), range(seed_count)):
            rng = Random(f"{name} {fact_count} {seed}")
            compute_answer, disguise = build_lawless_tables(rng)[name], create_disguise(10, rng)
            pairs = (divmod(index, 97) for index in rng.sample(range(97**2), fact_count + 200))
            facts = [disguise.format_fact(x, y, compute_answer(x, y)) for x, y in pairs]
            start = time.process_time()
            model = train_model(facts[:fact_count])
            seconds.append(time.process_time() - start)
            counts += count_outcomes(model, facts[fact_count:])
        error_rate = counts["wrong"] / counts.total()
        text = (
            f"{name}: {error_rate:.2%} confidently wrong; "
            f"median fit {median(seconds) * 1e3:.1f} ms, maximum {max(seconds) * 1e3:.1f} ms"
        )
        yield Result(text, error_rate < MAX_ERROR_RATE)


def measure_lee_files(data_directory: Path, seed_count: int) -> Iterator[Result]:
    """Yield rows for the multiplication files of Lee et al. in `data_directory`."""

    def read_operands(name: str) -> list[tuple[str, ...]]:
        lines = (data_directory / name).read_text(encoding="utf-8").split()
        return [tokenise(line)[::2] for line in dict.fromkeys(lines)]

    taught = [(x, y, z) for x, y, z in read_operands("lee_train_multiplication_3000.txt")]
    questions = read_operands("lee_test_multiplication_7000.txt")
    held_out = [(x, y, str(int(x) * int(y))) for x, y in questions]
    for fraction, run_count in ((0, 1), (_NOISE_FRACTION, seed_count)):
        counts: Counter[str] = Counter()
        exact_audit_count = 0
        for seed in range(run_count):
            rng, facts = Random(seed), list(taught)
            wrong_indices = sorted(rng.sample(range(len(facts)), round(fraction * len(facts))))
            for index in wrong_indices:
                while facts[index] == taught[index]:
                    facts[index] = (*taught[index][:2], rng.choice(taught)[2])
            model = train_model(facts)
            counts += count_outcomes(model, held_out)
            wrong_facts = {format_tokens(build_tokens(facts[index])) for index in wrong_indices}
            exact_audit_count += set(odd_ones_out(model)["fact"]) == wrong_facts
        text = (
            f"Lee's products, {fraction:.0%} wrong: {dict(counts)}; "
            f"exactly the wrong facts listed in {exact_audit_count} of {run_count} runs"
        )
        yield Result(text, counts["correct"] == counts.total() and exact_audit_count == run_count)


def main() -> int:
    """Print each row, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIRECTORY", help="holds the lee_*.txt files")
    parser.add_argument("--seeds", type=int, default=20, help="the number of seeds per case")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error(f"--seeds must be at least 1, but got {arguments.seeds}")
    results = [*measure_long_operands(arguments.seeds), *measure_lawless_tables(arguments.seeds)]
    if arguments.data:
        results += measure_lee_files(arguments.data, arguments.seeds)
    for text, is_target_met in results:
        print("met   " if is_target_met else "MISSED", text)
    return int(not all(result.is_target_met for result in results))


if __name__ == "__main__":
    raise SystemExit(main())
