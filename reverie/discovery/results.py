"""The records in which discovery reports its results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from reverie.core.templates import Template
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import FitResult, Law
from reverie.discovery.laws.regions import ALL_QUESTIONS
from reverie.discovery.symmetry import SwapEvidence
from reverie.discovery.template_induction import TemplateCandidate

TEMPLATE_MECHANISM = "template"
SYMMETRY_MECHANISM = "symmetry"


class LawStatus(NamedTuple):
    """The outcome of fitting one kind of law to one template."""

    mechanism: str
    law: Law | None
    """None if the fit was rejected or skipped."""
    evidence: str | Callable[[], str]
    """The reason for the outcome, or a function that computes it if that is costly."""
    violation_index: int | None = None
    """The index of the fact that has deactivated the law since it was fitted."""
    is_skipped: bool = False
    """Whether the fit was skipped because an earlier law explains the facts."""

    @property
    def is_active(self) -> bool:
        """Whether the law answers questions."""
        return self.law is not None and self.violation_index is None

    def describe_evidence(self) -> str:
        """Return the reason for which the fit was accepted, rejected or skipped."""
        return self.evidence if isinstance(self.evidence, str) else self.evidence()


@dataclass(frozen=True, eq=False)
class TemplateResult:
    """An active template, with its symmetry evidence and its laws."""

    template: Template
    facts: FactArrays
    """All of the template's facts, including those taught after the current step."""
    fitted_fact_count: int
    """The number of leading `facts` that the laws were fitted to."""
    swaps: list[SwapEvidence]
    law_statuses: list[LawStatus]

    @property
    def laws(self) -> list[Law]:
        """The active laws, in order of precedence."""
        return [status.law for status in self.law_statuses if status.law and status.is_active]


class Structure(NamedTuple):
    """The results of discovery over an interval of steps."""

    template_results: tuple[TemplateResult, ...]
    rejected_candidates: tuple[TemplateCandidate, ...]
    end_step: int
    """The first step at which the structure may differ, or `NO_STEP`."""

    @property
    def templates(self) -> tuple[Template, ...]:
        """The active templates."""
        return tuple(result.template for result in self.template_results)


def build_status(mechanism: str, fit_result: FitResult, facts: FactArrays) -> LawStatus:
    """Return `fit_result` as a status of `mechanism` that abstains where `facts` contradict it."""
    law = fit_result.law
    if law is not None:
        law = law.exclude_contradicted_regions(facts, law.predict_taught(facts))
        if ALL_QUESTIONS in law.excluded_regions:
            reason = "But the facts that contradict it follow a pattern, so they are not noise."
            return LawStatus(mechanism, None, f"{fit_result.evidence} {reason}")
    return LawStatus(mechanism, law, fit_result.evidence)
