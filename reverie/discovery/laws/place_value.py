"""Adapts a place value law, which works on token strings, to the `Law` interface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import ABSTAIN, DerivationStep, FactFormatter, FitResult, Law
from reverie.discovery.laws.regions import ALL_QUESTIONS
from reverie.discovery.laws.token_law import TokenLaw
from reverie.discovery.place_value.columns import ColumnWorking
from reverie.discovery.place_value.fitting import MIN_PRECISION, fit_place_value
from reverie.discovery.place_value.law import PlaceValueLaw
from reverie.discovery.place_value.numerals import Fact
from reverie.discovery.results import LawStatus, build_status
from reverie.storage.arrays import Array


@dataclass(frozen=True)
class _DecodedFacts(Sequence[Fact]):
    facts: FactArrays
    token_names: Sequence[str]

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, index: Any) -> Any:
        token_ids = (*self.facts.values[index].tolist(), self.facts.answers[index])
        return tuple(map(self.token_names.__getitem__, token_ids))


@dataclass(frozen=True, eq=False)
class PlaceValue(TokenLaw):
    """Answers by column arithmetic."""

    name = "place value"
    is_exact = False
    is_partial = True
    numerals: PlaceValueLaw

    def exclude_contradicted_regions(self, facts: FactArrays, predictions: Array) -> Self:
        is_correct = (predictions == facts.answers)[predictions != ABSTAIN]
        is_precise = is_correct.sum() >= MIN_PRECISION * len(is_correct)
        return self if is_precise else replace(self, excluded_regions=(ALL_QUESTIONS,))

    def summarise(self, formatter: FactFormatter) -> str:
        return self.numerals.summarise()

    def build_detail(
        self, values: Array, step: int, formatter: FactFormatter
    ) -> ColumnWorking | None:
        return self.numerals.build_working(*(formatter.token_names[i] for i in values.tolist()))

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        working = self.build_detail(values, step, formatter)
        return list(map(DerivationStep, working.describe_steps())) if working else []

    def predict_tokens(self, values: Array) -> list[str | None]:
        names = self.token_names
        return [self.numerals.predict(names[left], names[right]) for left, right in values.tolist()]


def fit_place_value_law(
    facts: FactArrays, token_names: Sequence[str], min_precision: float = MIN_PRECISION
) -> FitResult:
    """Return a `PlaceValue` law if one predicts `min_precision` of the held-out `facts`."""
    if facts.width != 2:
        return FitResult(None, "It needs a template with two wildcards.")
    law, evidence = fit_place_value(_DecodedFacts(facts, token_names), min_precision)
    return FitResult(PlaceValue(facts, token_names, law) if law else None, evidence)


class PlaceValueFitter:
    """Fits place value to prefixes of one template's facts, whose ids index `token_names`.

    The search is costly, so the fit to the largest power of two within a prefix is kept if it
    predicts the rest of that prefix. The result does not depend on the order of calls.
    """

    def __init__(self, token_names: Sequence[str]) -> None:
        self._token_names = token_names
        self._statuses: dict[int, LawStatus] = {}
        # By the size of a fit, the length of a prefix that is known to confirm it.
        self._confirmed_counts: dict[int, int] = {}

    def fit_law(self, facts: FactArrays) -> LawStatus:
        """Return the status of place value on `facts`, a non-empty prefix."""
        base_count = 1 << len(facts).bit_length() - 1
        if base_count not in self._statuses:
            self._statuses[base_count] = self._search_digits(facts[:base_count])
        status = self._statuses[base_count]
        if base_count == len(facts):
            return status
        if status.law is None or not self._predicts_later_facts(status.law, facts):
            return self._search_digits(facts)
        later_count = len(facts) - base_count
        evidence = (
            f"{status.describe_evidence()} They also predict the {later_count:,} taught since."
        )
        return LawStatus(PlaceValue.name, replace(status.law, facts=facts), evidence)

    def _search_digits(self, facts: FactArrays) -> LawStatus:
        return build_status(PlaceValue.name, fit_place_value_law(facts, self._token_names), facts)

    def _predicts_later_facts(self, law: Law, facts: FactArrays) -> bool:
        base_count = len(law.facts)
        later_facts = facts[self._confirmed_counts.get(base_count, base_count) :]
        is_confirmed = bool((law.predict_taught(later_facts) == later_facts.answers).all())
        if is_confirmed and len(later_facts):
            self._confirmed_counts[base_count] = len(facts)
        return is_confirmed
