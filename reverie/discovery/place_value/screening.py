"""Necessary conditions that reject most tables before any search for digit values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from reverie.discovery.place_value.numerals import MAX_BASE, Fact, Operation, split_sign

_MAX_SIGN_CANDIDATES = 2
_MAX_INCONSISTENT_FRACTION = 0.15
# A rarer character may come from a wrong fact, so it does not raise the minimum base.
_MIN_DIGIT_FREQUENCY = 0.08


class Candidate(NamedTuple):
    """An operation and a sign character that passed screening."""

    operation: Operation
    sign: str | None
    min_base: int
    facts: dict[int, Fact]
    """The facts whose token lengths suit `operation`, by index."""


def iter_candidates(facts: Mapping[int, Fact]) -> Iterator[Candidate]:
    """Yield each operation and sign that the lengths and outer characters of `facts` allow."""
    fact_counts = Counter(chain.from_iterable(set("".join(fact)) for fact in facts.values()))
    min_count = _MIN_DIGIT_FREQUENCY * len(facts)
    frequent = {character for character, count in fact_counts.items() if count > min_count}
    if len(frequent) > MAX_BASE + 1:
        return
    max_error_count = _MAX_INCONSISTENT_FRACTION * len(facts)
    for sign in (None, *_find_sign_candidates(list(chain.from_iterable(facts.values())))):
        min_base = max(len(frequent - {sign}), 2)
        if min_base > MAX_BASE:
            continue
        for operation in Operation:
            equations = {
                index: equation
                for index, fact in facts.items()
                if (equation := _to_unsigned_equation(fact, operation, sign))
            }
            error_budget = max_error_count - (len(facts) - len(equations))
            unsigned = list(equations.values())
            if error_budget < 0 or _count_last_digit_conflicts(unsigned) > error_budget:
                continue
            if operation is Operation.PRODUCT or _count_order_conflicts(unsigned) <= error_budget:
                yield Candidate(operation, sign, min_base, {i: facts[i] for i in equations})


def _find_sign_candidates(tokens: Sequence[str]) -> list[str]:
    """Return the commonest characters that occur almost only as a prefix of `tokens`."""
    text = "".join(tokens)
    prefix_counts = Counter(token[0] for token in tokens if len(token) > 1)
    signs = [sign for sign, count in prefix_counts.most_common() if count > 0.8 * text.count(sign)]
    return signs[:_MAX_SIGN_CANDIDATES]


def _to_unsigned_equation(fact: Fact, operation: Operation, sign: str | None) -> Fact | None:
    """Return `fact` as magnitudes `x + y = z` or `x * y = z`, or None if no digits can fit it."""
    x, y, z = fact
    x_sign = y_sign = z_sign = 1
    if sign is not None:
        (x_sign, x), (y_sign, y), (z_sign, z) = (split_sign(token, sign) for token in fact)
    if operation is Operation.PRODUCT:
        may_be_zero = len(z) == 1 and z in (x, y)
        return (x, y, z) if may_be_zero or 0 <= len(x) + len(y) - len(z) <= 1 else None
    if operation is Operation.DIFFERENCE:
        y_sign = -y_sign
    if x_sign != y_sign:
        x, y, z = (z, y, x) if z_sign == x_sign else (z, x, y)
    return (x, y, z) if 0 <= len(z) - max(len(x), len(y)) <= 1 else None


def _count_last_digit_conflicts(equations: Sequence[Fact]) -> int:
    """Return a lower bound on the wrong `equations`: last digits determine the last digit."""
    counts = Counter(
        (x[-1] + y[-1] if x[-1] < y[-1] else y[-1] + x[-1], z[-1]) for x, y, z in equations
    )
    majority_counts = {key: count for (key, _), count in reversed(counts.most_common())}
    return len(equations) - sum(majority_counts.values())


def _count_order_conflicts(equations: Sequence[Fact]) -> float:
    """Return a lower bound on the wrong sums: a sum's first digit exceeds that of each addend."""
    pairs = Counter(
        (addend[0], z[0])
        for x, y, z in equations
        if len(x) == len(y) == len(z) > 1
        for addend in (x, y)
    )
    # Each wrong sum contributes two pairs, and each conflict is visited from both sides.
    conflict_count = sum(
        2 * count if lower == upper else min(count, pairs[upper, lower])
        for (lower, upper), count in pairs.items()
    )
    return conflict_count / 4
