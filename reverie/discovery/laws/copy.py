"""The copy law: the answer is the value of one wildcard."""

from dataclasses import dataclass

import numpy as np

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import (
    MIN_LAW_BITS,
    DerivationStep,
    FactFormatter,
    FitResult,
    Law,
    MatchStep,
)
from reverie.storage.arrays import Array

_MAX_CITED_FACTS = 3


@dataclass(frozen=True, eq=False)
class Copy(Law):
    """Answers with the value at index `wildcard`, even if that token was never taught."""

    name = "copy"
    wildcard: int

    def compute_answers(self, values: Array, steps: Array) -> Array:
        return values[:, self.wildcard]

    def summarise(self, formatter: FactFormatter) -> str:
        return f"The answer repeats wildcard {self.wildcard + 1}, whatever it holds."

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        first_indices = np.sort(np.unique(self.facts.answers, return_index=True)[1])
        premises = [
            formatter.build_trained_step(self.facts, index, "fits this law")
            for index in first_indices[:_MAX_CITED_FACTS].tolist()
        ]
        token = formatter.format_token(values[self.wildcard])
        text = f"Here wildcard {self.wildcard + 1} holds {token}."
        return [*premises, MatchStep.create(text, (self.wildcard, len(values)))]


def fit_copy(facts: FactArrays) -> FitResult:
    """Return a `Copy` law if exactly one wildcard equals the answer in all of `facts`."""
    match_counts = (facts.values == facts.answers[:, None]).sum(axis=0)
    wildcard = int(match_counts.argmax())
    summary = f"{match_counts[wildcard]:,} of {len(facts):,} answers repeat wildcard {wildcard + 1}"
    if match_counts[wildcard] < len(facts):
        return FitResult(None, f"{summary}. This law needs all of them to.")
    # The row `0 + b` of a table is also a copy, so every wildcard must vary.
    has_constant_wildcard = (facts.values == facts.values[0]).all(axis=0).any()
    is_ambiguous = (match_counts == len(facts)).sum() > 1
    if has_constant_wildcard or is_ambiguous or facts.surprisal_bits.sum() < MIN_LAW_BITS:
        return FitResult(None, f"{summary}, but they are too few or too alike to rule out chance.")
    return FitResult(Copy(facts, wildcard), f"{summary}.")
