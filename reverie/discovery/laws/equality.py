"""The equality law: the answer depends only on which wildcards hold the same token.

A question's *pattern* is the set of its pairs of equal wildcards, encoded as a bit mask.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from string import ascii_uppercase

import numpy as np

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import (
    ABSTAIN,
    MIN_LAW_BITS,
    DerivationStep,
    FactFormatter,
    FitResult,
    Law,
    MatchStep,
    look_up_ids,
)
from reverie.storage.arrays import Array

_MAX_WILDCARDS = 6
_MIN_PATTERN_FACTS = 4
_MAX_CITED_FACTS = 3


@dataclass(frozen=True, eq=False)
class Equality(Law):
    """Answers by the pattern of equal wildcards, even for tokens that were never taught."""

    name = "equality"
    answer_by_pattern: Array
    """The answer for each pattern, or `ABSTAIN`."""
    is_total: bool
    """Whether every taught pattern has a single answer."""

    @property
    def explains_all_facts(self) -> bool:
        return self.is_total

    def compute_answers(self, values: Array, steps: Array) -> Array:
        return look_up_ids(self.answer_by_pattern, _compute_patterns(values))

    def covers_pattern(self, tokens: Sequence[str]) -> bool:
        """Return whether the law has an answer for the pattern of the wildcard `tokens`."""
        return bool(look_up_ids(self.answer_by_pattern, _compute_pattern(tokens))[0] != ABSTAIN)

    def summarise(self, formatter: FactFormatter) -> str:
        patterns, clauses = _compute_patterns(self.facts.values), []
        for index in np.sort(np.unique(patterns, return_index=True)[1]).tolist():
            if (answer := self.answer_by_pattern[patterns[index]]) != ABSTAIN:
                question = _format_pattern(self.facts.values[index], formatter)
                clauses.append(f"“{question}” gives {formatter.format_token(answer)}")
        return f"Whatever the tokens, {'; '.join(clauses)}."

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        is_example = _compute_patterns(self.facts.values) == _compute_patterns(values[None])
        indices = np.flatnonzero(is_example).tolist()
        pattern_text = f"has the pattern “{_format_pattern(values, formatter)}”"
        premises = [
            formatter.build_trained_step(self.facts, index, pattern_text)
            for index in indices[:_MAX_CITED_FACTS]
        ]
        matches: list[DerivationStep] = [
            MatchStep.create(
                f"Here wildcards {first + 1} and {second + 1} both hold "
                f"{formatter.format_token(values[first])}.",
                (first, second),
            )
            for first, second in combinations(range(len(values)), 2)
            if values[first] == values[second]
        ]
        conclusion = DerivationStep(
            f"follows: all {len(indices):,} taught with this pattern have this answer",
            formatter.build_fact(values, self.predict_one(values, step)),
        )
        matches = matches or [DerivationStep("Here no two wildcards hold the same token.")]
        return [*premises, *matches, conclusion]


def fit_equality(facts: FactArrays) -> FitResult:
    """Return an `Equality` law if some patterns of equal wildcards determine their answers.

    The first fact of a pattern fixes its answer. The evidence is the surprisal of the others.
    """
    if not 2 <= facts.width <= _MAX_WILDCARDS:
        return FitResult(None, f"It needs 2 to {_MAX_WILDCARDS} wildcards.")
    rejection = FitResult(
        None, "No pattern of equal wildcards settles the answer more often than chance would."
    )
    patterns = _compute_patterns(facts.values)
    sizes = np.bincount(patterns)
    pattern_count = int(np.count_nonzero(sizes))
    if pattern_count < 2 or sizes.max() < _MIN_PATTERN_FACTS:
        return rejection
    answers, is_constant = _find_pattern_answers(patterns, facts.answers)
    is_total = int(is_constant.sum()) == pattern_count
    is_accepted = is_constant & (sizes >= _MIN_PATTERN_FACTS)
    if not is_accepted.any():
        return rejection
    for pattern in np.flatnonzero(is_accepted).tolist():
        # If a wildcard never varies, its value explains the answer as well as the pattern does.
        values = facts.values[patterns == pattern]
        is_accepted[pattern] = (values != values[0]).any(axis=0).all()
    bits = np.bincount(patterns, facts.surprisal_bits) * (1 - 1 / np.maximum(sizes, 1))
    if not is_total or is_accepted.sum() < 2 or bits[is_accepted].sum() < MIN_LAW_BITS:
        is_total = False
        is_accepted &= bits >= MIN_LAW_BITS + math.log2(pattern_count)
    if not is_accepted.any():
        return rejection
    return FitResult(
        Equality(facts, np.where(is_accepted, answers, ABSTAIN), is_total),
        f"The first fact of each pattern predicts {(sizes[is_accepted] - 1).sum():,} others, "
        "with no exception.",
    )


def is_determined_by_pattern(facts: FactArrays) -> bool:
    """Return whether all `facts` with the same pattern of equal wildcards share their answer."""
    if not 2 <= facts.width <= _MAX_WILDCARDS:
        return False
    patterns = _compute_patterns(facts.values)
    return bool(_find_pattern_answers(patterns, facts.answers)[1][patterns].all())


def count_pattern_facts(facts: FactArrays, tokens: Sequence[str]) -> int:
    """Return the number of `facts` that have the pattern of the wildcard `tokens`."""
    return int((_compute_patterns(facts.values) == _compute_pattern(tokens)).sum())


def format_pattern_name(tokens: Sequence[str]) -> str:
    """Return the pattern of the wildcard `tokens` in the form `A-B-A`."""
    return "-".join(_assign_letters(tokens))


def _find_pattern_answers(patterns: Array, answers: Array) -> tuple[Array, Array]:
    """Return one of the `answers` for each pattern, and whether it is the pattern's only one."""
    answer_by_pattern = np.full(patterns.max() + 1, ABSTAIN)
    answer_by_pattern[patterns] = answers
    is_constant = answer_by_pattern != ABSTAIN
    is_constant[patterns[answer_by_pattern[patterns] != answers]] = False
    return answer_by_pattern, is_constant


def _compute_pattern(tokens: Sequence[str]) -> Array:
    return _compute_patterns(np.array([[tokens.index(token) for token in tokens]]))


def _compute_patterns(values: Array) -> Array:
    first, second, weights = _list_pairs(values.shape[1])
    patterns: Array = (values.take(first, 1) == values.take(second, 1)).dot(weights)
    return patterns


@cache
def _list_pairs(width: int) -> tuple[Array, Array, Array]:
    """Return the two indices and the bit of each pair of `width` wildcards."""
    first, second = np.triu_indices(width, 1)
    return first, second, 1 << np.arange(len(first))


def _format_pattern(values: Array, formatter: FactFormatter) -> str:
    """Return the question for `values`, with a letter for each distinct token."""
    return " ".join(formatter.template.fill(_assign_letters(values.tolist())))


def _assign_letters(values: Sequence[object]) -> list[str]:
    letters = dict(zip(dict.fromkeys(values), ascii_uppercase, strict=False))
    return [letters[value] for value in values]
