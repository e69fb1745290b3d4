"""The functional dependency law ("deciding value"): some wildcards determine the answer.

A *case* is the set of facts that have the same values in a chosen subset of the wildcards.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import (
    ABSTAIN,
    MIN_LAW_BITS,
    DerivationStep,
    FactFormatter,
    FitResult,
    Law,
)
from reverie.discovery.row_index import find_first_indices
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING

_MAX_WILDCARDS = 6
_MAX_CITED_FACTS = 4
# A case needs less evidence to count against a rule than to be part of it.
_NEAR_MISS_BITS = MIN_LAW_BITS / 2


class Rule(NamedTuple):
    """The values of `wildcards` that determine the answer."""

    wildcards: tuple[int, ...]
    cases: FactArrays
    """One fact for each case, restricted to `wildcards`."""
    is_total: bool
    """Whether every case determines the answer, so that the other wildcards are irrelevant."""

    def find_cases(self, values: Array) -> Array:
        """Return the index in `cases` of each row of `values`, or `MISSING`."""
        return self.cases.find_indices(values[:, self.wildcards])


@dataclass(frozen=True, eq=False)
class FunctionalDependency(Law):
    """Answers the questions that match one of `rules`, and abstains where two rules conflict."""

    name = "deciding value"
    is_partial = True
    rules: tuple[Rule, ...]

    def compute_answers(self, values: Array, steps: Array) -> Array:
        answers, has_conflict = np.full(len(values), ABSTAIN), np.zeros(len(values), bool)
        for rule in self.rules:
            indices = rule.find_cases(values)
            updated_answers = np.where(indices == MISSING, answers, rule.cases.answers[indices])
            has_conflict |= (answers != ABSTAIN) & (updated_answers != answers)
            answers = updated_answers
        return np.where(has_conflict, ABSTAIN, answers)

    def predict_taught(self, facts: FactArrays) -> Array:
        """Return the predictions for `facts`, including those that leave-one-out fits get wrong.

        A rule covers only the cases with no exception, so its answers alone never show an error.
        """
        predictions = super().predict_taught(facts)
        for rule in self.rules:
            indices, answers = _find_leave_one_out_errors(facts, rule.wildcards)
            predictions[indices] = answers
        return predictions

    def summarise(self, formatter: FactFormatter) -> str:
        return " ".join(self._describe_rule(rule, formatter) for rule in self.rules)

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        rule = next(rule for rule in self.rules if rule.find_cases(values[None])[0] != MISSING)
        case_values = values[list(rule.wildcards)]
        indices = np.flatnonzero((self.facts.values[:, rule.wildcards] == case_values).all(axis=1))
        premises = [
            formatter.build_trained_step(self.facts, index)
            for index in indices[:_MAX_CITED_FACTS].tolist()
        ]
        case_text = self._format_case(rule.wildcards, case_values, formatter)
        conclusion = f"All {len(indices):,} taught with {case_text} have this answer."
        return [*premises, DerivationStep(conclusion)]

    def _describe_rule(self, rule: Rule, formatter: FactFormatter) -> str:
        wildcards, cases, is_total = rule
        if is_total:
            unused = [str(index + 1) for index in range(self.facts.width) if index not in wildcards]
            return f"Wildcard {' and '.join(unused)} makes no difference."
        suffix = f", and {len(cases) - 1:,} more like it" if len(cases) > 1 else ""
        return (
            f"“{self._format_case(wildcards, cases.values[0], formatter)}” always gives "
            f"{formatter.format_token(cases.answers[0])}{suffix}."
        )

    def _format_case(
        self, wildcards: tuple[int, ...], case_values: Array, formatter: FactFormatter
    ) -> str:
        tokens = dict(zip(wildcards, map(formatter.format_token, case_values), strict=True))
        return " ".join(
            formatter.template.fill(tokens.get(index, "…") for index in range(self.facts.width))
        )


def fit_functional_dependency(facts: FactArrays) -> FitResult:
    """Return a law if one wildcard, or all but one, determines some answers in `facts`."""
    width = facts.width
    if not 2 <= width <= _MAX_WILDCARDS:
        return FitResult(None, f"It needs 2 to {_MAX_WILDCARDS} wildcards.")
    subsets = dict.fromkeys(
        [*combinations(range(width), 1), *combinations(range(width), width - 1)]
    )
    fits = [fit for wildcards in subsets if (fit := _fit_rule(facts, wildcards))]
    if not fits:
        return FitResult(None, "No value settles the answer more often than chance would.")
    predicted_count = sum(count for _, count in fits)
    return FitResult(
        FunctionalDependency(facts, tuple(rule for rule, _ in fits)),
        f"The first fact of each case predicts {predicted_count:,} others, with no exception.",
    )


def drop_determined_facts(facts: FactArrays) -> FactArrays:
    """Return `facts` without those that a single wildcard may determine, such as `0 * x`.

    Excluding a fact from another law's fit needs less evidence than answering does.
    """
    is_determined = np.zeros(len(facts), bool)
    for wildcard in range(facts.width):
        case_ids, sizes, is_constant = _group_cases(facts, (wildcard,))
        is_absorbing = facts.answers == facts.values[:, wildcard]
        is_large = (sizes[case_ids] > 3) | (is_absorbing & (sizes[case_ids] > 1))
        is_determined |= is_constant[case_ids] & is_large
    return facts[~is_determined]


def _group_cases(facts: FactArrays, wildcards: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Group `facts` by their values in `wildcards`. A case's id is the index of its first fact.

    Returns:
        The case id of each fact; and, by case id, the size and whether the answer is constant.
    """
    case_ids = facts.group_by_wildcards(wildcards)
    sizes = np.bincount(case_ids, minlength=len(facts))
    mismatch_counts = np.bincount(case_ids, facts.answers != facts.answers[case_ids], len(facts))
    return case_ids, sizes, (sizes > 0) & (mismatch_counts == 0)


def _compute_case_bits(facts: FactArrays, sizes: Array) -> Array:
    """Return the evidence, in bits, if `sizes[i]` of `facts` in one case share answer `i`."""
    # The null probability of the answer is its smoothed frequency outside the case.
    outside_counts = np.bincount(facts.answers)[facts.answers] - sizes
    probabilities = (outside_counts + 1).clip(1) / (len(facts) - sizes + 2)
    return np.asarray((sizes - 1) * -np.log2(probabilities))


def _find_leave_one_out_errors(
    facts: FactArrays, wildcards: tuple[int, ...]
) -> tuple[Array, Array]:
    """Find each of `facts` that is the only exception in an otherwise constant case of `wildcards`.

    Returns:
        The indices of those facts, and the answer that the rest of each one's case gives.
    """
    case_ids, case_sizes, _ = _group_cases(facts, wildcards)
    pairs = np.column_stack([facts.values[:, wildcards], facts.answers])
    group_ids = find_first_indices(pairs)
    group_sizes = np.bincount(group_ids, minlength=len(facts))
    bits = _compute_case_bits(facts, group_sizes)
    is_majority = (
        (group_sizes > 1) & (group_sizes == case_sizes[case_ids] - 1) & (bits >= _NEAR_MISS_BITS)
    )
    majority_answers = np.full(len(facts), ABSTAIN)
    majority_answers[case_ids[is_majority]] = facts.answers[is_majority]
    expected = majority_answers[case_ids]
    indices = np.flatnonzero((expected != ABSTAIN) & (expected != facts.answers))
    return indices, expected[indices]


def _fit_rule(facts: FactArrays, wildcards: tuple[int, ...]) -> tuple[Rule, int] | None:
    """Return the rule for `wildcards` and the number of `facts` that it predicts, or None."""
    _, sizes, is_constant = _group_cases(facts, wildcards)
    if not (is_constant & (sizes > 1)).any():
        return None
    case_count = int(np.count_nonzero(sizes))
    is_total = bool(
        is_constant.sum() == case_count
        and ((sizes - 1).clip(0) * facts.surprisal_bits).sum() >= 2 * MIN_LAW_BITS
    )
    is_significant = _compute_case_bits(facts, sizes) >= MIN_LAW_BITS + math.log2(case_count)
    is_accepted = is_constant & (is_total | is_significant)
    if not is_accepted.any():
        return None
    # A case that fails by one fact shows that the others may hold only because their exceptions
    # are untaught. Exceptions on equal wildcards are predictable, and the law abstains there.
    exceptions = np.sort(facts.values[_find_leave_one_out_errors(facts, wildcards)[0]], axis=1)
    if (np.diff(exceptions, axis=1) != 0).all(axis=1).any():
        return None
    examples = facts[is_accepted]
    cases = FactArrays(examples.values[:, wildcards], examples.answers, examples.steps)
    return Rule(wildcards, cases, is_total), int((sizes[is_accepted] - 1).sum())
