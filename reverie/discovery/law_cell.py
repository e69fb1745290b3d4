"""Adapters that let what discovery finds vote like any other cell."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reverie.cells.population import Activations
from reverie.cells.slot import extract_bound_values
from reverie.cells.types import CONTEXT_MATCH_ACTIVATION_BOOST, CellType
from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.core.windows import Windows
from reverie.discovery.laws.base import ABSTAIN, DerivationStep, FactFormatter, Law
from reverie.discovery.results import TemplateResult
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING
from reverie.storage.sorted_run import Entries


@dataclass(frozen=True, eq=False)
class DiscoveredCell(ABC):
    """One cell that answers the questions of a template. Its row ids are token ids."""

    template_result: TemplateResult

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the mechanism."""

    @property
    @abstractmethod
    def cell_type(self) -> CellType:
        """The type under which the votes are reported and muted."""

    @property
    @abstractmethod
    def max_total_activation(self) -> float:
        """An upper bound on the sum of the activations for one window."""

    @property
    def copies(self) -> int:
        """The number of identical cells."""
        return 1

    @property
    def template(self) -> Template:
        """The template whose questions the cell answers."""
        return self.template_result.template

    @abstractmethod
    def activate(self, windows: Windows) -> Activations:
        """Return an activation for each answer that the cell gives in `windows`, in their order."""

    @abstractmethod
    def derive(
        self, values: Array, answer: int, step: int, token_names: Sequence[str], summary_only: bool
    ) -> list[DerivationStep]:
        """Return a summary and, unless `summary_only`, the steps that lead to `answer`.

        Args:
            values: The wildcard token ids of a question for which the cell derives `answer`.
            answer: A token id.
            step: The step at which the question is asked.
            token_names: The token for each id.
            summary_only: Whether to omit the steps.
        """

    def match_question(self, question: Tokens) -> Tokens | None:
        """Return the wildcard tokens of the end of `question`, or None if it does not match."""
        return self.template.match_values(question[-len(self.template) :])

    def get_derived_mask(self, activations: Array) -> Array:
        """Return a mask of the cell's `activations` that derive an answer. The others guess."""
        return np.ones(len(activations), bool)

    def read_voting_preferences(self, rows: Array, steps: Array) -> Entries:
        """Return a preference of 1 for each token id in `rows`, whatever the `steps`."""
        return Entries(np.arange(len(rows)), rows, np.ones(len(rows)))

    def _match_windows(self, windows: Windows) -> tuple[Array, Array]:
        """Return the indices of the `windows` that match, and a row of wildcard values for each."""
        indices, columns = extract_bound_values(self.template, windows)
        if not self.template.fixed:
            # With no fixed token to match, every window of prose would count as a question.
            is_question = ~windows.in_stream[indices]
            indices, columns = indices[is_question], columns[:, is_question]
        return indices, columns.T

    def _get_taught_mask(self, values: Array, steps: Array) -> Array:
        facts = self.template_result.facts
        if not len(facts):
            return np.zeros(len(values), bool)
        indices = facts.find_indices(values)
        return np.asarray((indices != MISSING) & (facts.steps[indices] <= steps))

    @staticmethod
    def _exclude_answered(
        mask: Array, laws: Sequence[Law], values: Array, steps: Array, windows: Windows
    ) -> None:
        """Clear `mask` at each row of `values` that one of `laws` answers."""
        for law in laws:
            if mask.any():
                answers = law.bind_vocabulary(windows.vocabulary).predict(values[mask], steps[mask])
                mask[mask.nonzero()] = answers == ABSTAIN


@dataclass(frozen=True, eq=False)
class LawCell(DiscoveredCell):
    """Votes with a preference of 1 for the answer of `law`."""

    law: Law

    @property
    def name(self) -> str:
        return self.law.name

    @property
    def cell_type(self) -> CellType:
        return self.law.cell_type

    @property
    def max_total_activation(self) -> float:
        return CONTEXT_MATCH_ACTIVATION_BOOST

    def activate(self, windows: Windows) -> Activations:
        """Return an activation for each untaught question in `windows` that the law answers.

        Questions that a law of higher precedence answers are skipped.
        """
        indices, values = self._match_windows(windows)
        if len(indices):
            steps, laws = windows.steps[indices], self.template_result.laws
            is_open = ~self._get_taught_mask(values, steps)
            self._exclude_answered(is_open, laws[: laws.index(self.law)], values, steps, windows)
            indices, values = indices[is_open], values[is_open]
        if not len(indices):
            return Activations(self, indices, indices, np.empty(0))
        law = self.law.bind_vocabulary(windows.vocabulary)
        answers = law.predict(values, windows.steps[indices])
        rows = (answers != ABSTAIN).nonzero()[0]
        activation = np.full(len(rows), self.max_total_activation)
        return Activations(self, indices[rows], answers[rows], activation)

    def derive(
        self, values: Array, answer: int, step: int, token_names: Sequence[str], summary_only: bool
    ) -> list[DerivationStep]:
        formatter = FactFormatter(self.template, token_names)
        summary = DerivationStep.create_summary(
            self.law.summarise(formatter), self.law.build_detail(values, step, formatter)
        )
        return [summary] if summary_only else [summary, *self.law.derive(values, step, formatter)]
