"""An adapter that lets the rules of one relation vote like any other cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reverie.cells.population import Activations
from reverie.cells.types import CellType
from reverie.core.windows import Windows
from reverie.discovery.law_cell import DiscoveredCell
from reverie.discovery.laws.base import ChainLink, DerivationStep, FactChain, FactFormatter
from reverie.discovery.relations import RULES_MECHANISM, Relations
from reverie.discovery.rules.model import MIN_DERIVED_WEIGHT
from reverie.storage.arrays import Array


@dataclass(frozen=True, eq=False)
class RuleCell(DiscoveredCell):
    """Votes for every untaught answer that a rule reaches, with that answer's weight."""

    relations: Relations
    relation: int
    """The id of the template in `relations`."""
    taught_scale: float
    """The factor on votes for further answers to a taught question, so that they cannot win."""

    @property
    def name(self) -> str:
        return RULES_MECHANISM

    @property
    def cell_type(self) -> CellType:
        return CellType.COMPOSED

    @property
    def max_total_activation(self) -> float:
        return np.inf

    def get_derived_mask(self, activations: Array) -> Array:
        return np.asarray(activations >= MIN_DERIVED_WEIGHT)

    def activate(self, windows: Windows) -> Activations:
        """Return an activation for each candidate answer to each question that no law answers."""
        indices, values = self._match_windows(windows)
        parts = [(indices[:0], indices[:0], np.empty(0))]
        if len(indices):
            steps = windows.steps[indices]
            is_taught = self._get_taught_mask(values, steps)
            is_open = ~is_taught
            self._exclude_answered(is_open, self.template_result.laws, values, steps, windows)
            scales = np.where(is_taught, self.taught_scale, is_open)
            fitted_counts = np.where(scales > 0, self.relations.find_fitted_counts(steps), 0)
            for fitted_count in np.unique(fitted_counts[fitted_counts > 0]).tolist():
                rules = self.relations.get_rules(fitted_count)
                if self.relation in rules.relation_models:
                    rows = np.flatnonzero(fitted_counts == fitted_count)
                    relations = np.full(len(rows), self.relation)
                    votes = rules.predict(values[rows, 0], relations, steps[rows])
                    rows = rows[votes.question_indices]
                    parts.append((indices[rows], votes.tails, votes.weights * scales[rows]))
        window, token, weight = map(np.concatenate, zip(*parts, strict=True))
        order = window.argsort(kind="stable")
        return Activations(self, window[order], token[order], weight[order])

    def derive(
        self, values: Array, answer: int, step: int, token_names: Sequence[str], summary_only: bool
    ) -> list[DerivationStep]:
        relations = self.relations
        rules = relations.get_rules_at(step)
        explanation = rules.explain(int(values[0]), self.relation, answer, step) if rules else None
        if explanation is None:
            return []
        rule, chain = explanation
        links = tuple(
            ChainLink(token_names[head], relations.get_name(relation), token_names[tail], fact_step)
            for head, relation, tail, fact_step in chain
        )
        summary = DerivationStep.create_summary(rule.describe(relations.get_name), FactChain(links))
        if summary_only:
            return [summary]
        premises = [
            DerivationStep(
                "",
                FactFormatter(relations.templates[relation], token_names).build_fact([head], tail),
                fact_step,
            )
            for head, relation, tail, fact_step in chain
        ]
        fact = FactFormatter(self.template, token_names).build_fact(values, answer)
        return [summary, *premises, DerivationStep(f"follows. {rule.describe_evidence()}", fact)]
