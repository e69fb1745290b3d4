"""Symmetry detection: whether swapping two wildcards preserves the answer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from reverie.discovery.fact_arrays import NO_STEP, FactArrays, count_distinct
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING

MIN_SYMMETRY_BITS = 7.0
_MAX_EXCEPTION_FRACTION = 0.1
_MIN_INFORMATIVE_PAIR_BITS = 0.5
# Exceptions predict wrong mirrored answers. These bound the expected number: as a fraction of the
# untaught questions, and as a count for a table that is nearly complete.
_MAX_ERROR_RATE = 0.004
_NEGLIGIBLE_ERROR_COUNT = 0.4
_NOISE_RATE = 0.02
_MAX_WILDCARDS = 6
# Lower bounds on the probability that a pair agrees without symmetry. Many operations commute on
# about half of their pairs; a boolean relation has no such structure, and few true pairs.
_MIN_NULL_PROBABILITY = 0.45
_MIN_BOOLEAN_NULL_PROBABILITY = 0.2


@dataclass(frozen=True, eq=False)
class SwapEvidence:
    """The pairs of facts that differ by swapping two wildcards, ordered by their later fact."""

    wildcards: tuple[int, int]
    earlier_indices: Array
    later_indices: Array
    agrees: Array
    """Whether the facts of each pair have the same answer."""
    pair_bits: Array
    """Each pair's log-likelihood ratio for symmetry against independent answers."""
    unpaired_count: int
    """The number of facts whose mirror is untaught, and would be answered by symmetry."""
    untaught_count: int
    """The number of untaught questions over the values seen in each wildcard."""

    @property
    def total_bits(self) -> float:
        """The sum of `pair_bits`."""
        return float(self.pair_bits.sum())

    @property
    def exception_count(self) -> int:
        """The number of pairs that disagree."""
        return int((~self.agrees).sum())

    @property
    def is_significant(self) -> bool:
        """Whether the pairs give `MIN_SYMMETRY_BITS` of evidence, with few exceptions."""
        # Pairs that agree on the majority answer do not test symmetry.
        informative_count = (
            int((self.pair_bits > _MIN_INFORMATIVE_PAIR_BITS).sum()) + self.exception_count
        )
        return (
            self.total_bits >= MIN_SYMMETRY_BITS
            and self.exception_count <= _MAX_EXCEPTION_FRACTION * informative_count
        )

    @cached_property
    def is_accepted(self) -> bool:
        """Whether symmetry is significant, and is expected to give almost no wrong answers."""
        max_errors = max(_NEGLIGIBLE_ERROR_COUNT, _MAX_ERROR_RATE * self.untaught_count)
        pair_count = len(self.agrees)
        return (
            self.is_significant
            and self.exception_count * self.unpaired_count <= max_errors * pair_count
        )

    def describe_evidence(self) -> str:
        """Return a sentence that says why symmetry is accepted or rejected."""
        if not len(self.agrees):
            return "No question has been taught in both orders."
        summary = f"{int(self.agrees.sum()):,} of {len(self.agrees):,} mirrored pairs agree"
        if self.total_bits >= MIN_SYMMETRY_BITS and not self.is_accepted:
            return f"{summary}, which leaves too many exceptions."
        return (
            f"{summary}: {self.total_bits:,.1f} bits of evidence, "
            f"where {MIN_SYMMETRY_BITS:g} are needed."
        )


def evaluate_swaps(facts: FactArrays) -> list[SwapEvidence]:
    """Return the evidence in `facts` for each pair of wildcards; none above `_MAX_WILDCARDS`."""
    if facts.width > _MAX_WILDCARDS:
        return []
    return [_evaluate_swap(facts, pair) for pair in combinations(range(facts.width), 2)]


def find_later_exceptions(
    facts: FactArrays, swaps: list[SwapEvidence], start: int, stop: int
) -> Array:
    """Return the offsets in `facts[start:stop]` of those that disagree with an earlier mirror.

    Only the accepted members of `swaps` are checked.
    """
    values, disagrees = facts.values[start:stop], np.zeros(stop - start, bool)
    for swap in swaps:
        if swap.is_accepted:
            mirrors = facts.find_indices(_swap_columns(values, swap.wildcards))
            is_paired = (mirrors != MISSING) & (mirrors < np.arange(start, stop))
            disagrees |= is_paired & (facts.answers[mirrors] != facts.answers[start:stop])
    return np.asarray(disagrees.nonzero()[0])


def find_symmetric_groups(swaps: list[SwapEvidence]) -> tuple[tuple[int, ...], ...]:
    """Return the sets of interchangeable wildcards that the accepted `swaps` generate."""
    groups: list[set[int]] = []
    for swap in swaps:
        if swap.is_accepted:
            pair = set(swap.wildcards)
            merged = pair.union(*(group for group in groups if group & pair))
            groups = [*(group for group in groups if not group & merged), merged]
    return tuple(sorted(tuple(sorted(group)) for group in groups))


def _swap_columns(values: Array, columns: tuple[int, int]) -> Array:
    order, (first, second) = list(range(values.shape[1])), columns
    order[first], order[second] = second, first
    return values.take(order, 1)


def _evaluate_swap(facts: FactArrays, wildcards: tuple[int, int]) -> SwapEvidence:
    mirrors = facts.find_indices(_swap_columns(facts.values, wildcards))
    has_one_answer = facts.conflict_steps == NO_STEP
    has_earlier_mirror = (mirrors != MISSING) & (mirrors < np.arange(len(facts)))
    later = np.flatnonzero(has_earlier_mirror & has_one_answer & has_one_answer[mirrors])
    earlier = mirrors[later]
    agrees = facts.answers[earlier] == facts.answers[later]
    is_boolean = count_distinct(facts.answers) <= 2
    min_probability = _MIN_BOOLEAN_NULL_PROBABILITY if is_boolean else _MIN_NULL_PROBABILITY
    # A pair that disagrees is scored as a failure to repeat its rarer answer.
    surprisal_bits = np.maximum(facts.surprisal_bits[earlier], facts.surprisal_bits[later])
    null_probability = (2.0**-surprisal_bits).clip(min_probability, 1 - _NOISE_RATE)
    pair_bits = np.log2(
        np.where(agrees, (1 - _NOISE_RATE) / null_probability, _NOISE_RATE / (1 - null_probability))
    )
    _, untaught_count = facts.count_questions()
    unpaired_count = int((mirrors == MISSING).sum())
    return SwapEvidence(
        wildcards, earlier, later, agrees, pair_bits, unpaired_count, untaught_count
    )
