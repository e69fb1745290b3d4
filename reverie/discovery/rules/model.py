"""A fitted set of rules that ranks candidate tails and explains derived ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.graph import Graph
from reverie.discovery.rules.logistic import compute_sigmoid
from reverie.discovery.rules.relation_model import Explanation, RelationModel
from reverie.discovery.rules.rule import Rule
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING

MIN_DERIVED_WEIGHT = 0.7
"""Derived answers weigh more than this, which exceeds the built-in partial votes; guesses less."""
# Flattening the sigmoid keeps unlikely candidates further apart than partial-match noise.
_WEIGHT_TEMPERATURE = 4.0


class RuleVotes(NamedTuple):
    """One item for each untaught candidate answer, sorted by question."""

    question_indices: Array
    tails: Array
    weights: Array
    """In (0, 1]."""
    is_derived: Array


@dataclass(frozen=True, eq=False)
class RuleModel:
    """Fitted rules, and the facts that they fire on."""

    graph: Graph
    relation_models: Mapping[int, RelationModel]
    """By relation id, for the relations that have rules."""
    omissions: tuple[str, ...]
    """A sentence for each bound that limited the search."""

    def with_graph(self, graph: Graph) -> RuleModel:
        """Return the same rules firing on `graph`, whose facts must start with the fitted ones."""
        return replace(self, graph=graph)

    def list_rules(self, relation: int, step: int) -> list[Rule]:
        """Return the rules that predict the relation id `relation` at `step`, best first."""
        if (model := self.relation_models.get(relation)) is None:
            return []
        fact_count = int(self.graph.count_taught(np.array([step]))[0])
        return [indexed.rule for indexed in model.get_rules(self.graph, fact_count)]

    def predict(self, heads: Array, relations: Array, steps: Array) -> RuleVotes:
        """Return the untaught candidate tails for a batch of questions.

        Args:
            heads: The entity id of each question. An unknown id gets no candidates.
            relations: The relation id of each question.
            steps: The step at which each is asked. It sees only the facts taught by then.
        """
        graph, empty = self.graph, np.empty(0, np.int64)
        nodes, fact_counts = graph.entities.find_indices(heads), graph.count_taught(steps)
        parts = [(empty, empty, np.empty(0), np.empty(0, bool))]
        for relation in np.unique(relations).tolist():
            if (model := self.relation_models.get(relation)) is None:
                continue
            indices = np.flatnonzero((relations == relation) & (nodes != MISSING))
            for candidates, logits, is_derived in model.iter_scores(
                graph, nodes[indices], fact_counts[indices]
            ):
                strengths = compute_sigmoid(logits / _WEIGHT_TEMPERATURE)
                weights = np.where(
                    is_derived,
                    MIN_DERIVED_WEIGHT + (1 - MIN_DERIVED_WEIGHT) * strengths,
                    MIN_DERIVED_WEIGHT * strengths,
                )
                rows = np.flatnonzero(~candidates.is_taught)
                questions = indices[candidates.question_indices[rows]]
                tails = graph.entities.ids[candidates.tails[rows]]
                parts.append((questions, tails, weights[rows], is_derived[rows]))
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = columns[0].argsort(kind="stable")
        return RuleVotes(*(column[order] for column in columns))

    def explain(self, head: int, relation: int, tail: int, step: int) -> Explanation | None:
        """Return the best rule that gives `tail` for (`head`, `relation`) at `step`, or None.

        For a derived answer the rule is reliable.
        """
        model = self.relation_models.get(relation)
        head_node, tail_node = self.graph.entities.find_indices(np.array([head, tail])).tolist()
        if model is None or MISSING in (head_node, tail_node):
            return None
        fact_count = int(self.graph.count_taught(np.array([step]))[0])
        return model.find_explanation(self.graph, head_node, tail_node, fact_count)
