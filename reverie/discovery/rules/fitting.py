"""Fits a `RuleModel`: selects bodies, validates rules and weighs them by logistic regression."""

import numpy as np

from reverie.discovery.rules.candidates import (
    Candidates,
    FeatureSpec,
    build_node_features,
    compute_role_degrees,
    find_candidates,
)
from reverie.discovery.rules.graph import MAX_FAN_OUT, MAX_RELATIONS, Graph
from reverie.discovery.rules.logistic import fit_logistic
from reverie.discovery.rules.mining import (
    MAX_PATHS_PER_HEAD,
    get_held_back_mask,
    hash_to_unit_interval,
    sample_heads,
    select_bodies,
)
from reverie.discovery.rules.model import RuleModel
from reverie.discovery.rules.relation_model import RelationModel
from reverie.discovery.rules.validation import build_rules, count_outcomes, exceeds_chance
from reverie.storage.arrays import Array

_MAX_ROLES = 24
_RIDGE_PENALTY = 3.0
_ROWS_PER_CLASS = 2000


class RuleFitter:
    """Fits the rules of `graph` in parts, so that a caller can spread the work over time."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._heads = sample_heads(graph)
        self._bodies = select_bodies(graph, self._heads[~get_held_back_mask(self._heads)])
        self._models: dict[int, RelationModel | None] = {}

    def fit_next_relation(self) -> bool:
        """Fit one more relation. Return False if none was left."""
        label = next((label for label in self._bodies if label not in self._models), None)
        if label is None:
            return False
        frequent_labels = np.argsort(-self._graph.label_node_counts, kind="stable")[:_MAX_ROLES]
        other_labels = frequent_labels[frequent_labels // 2 != label // 2]
        role_labels = np.concatenate([[label, label + 1], other_labels])
        spec = FeatureSpec(label, self._bodies[label], role_labels)
        self._models[label] = _fit_relation(self._graph, spec, self._heads)
        return True

    def build_model(self) -> RuleModel:
        """Fit the remaining relations, and return the rules."""
        while self.fit_next_relation():
            pass
        relation_models = {
            int(self._graph.relations.ids[label // 2]): model
            for label in self._bodies
            if (model := self._models[label])
        }
        omissions = _describe_omissions(self._graph, len(self._heads))
        return RuleModel(self._graph, relation_models, omissions)


def fit_rules(graph: Graph) -> RuleModel:
    """Return the rules that hold in `graph`, with their weights. The search is bounded."""
    return RuleFitter(graph).build_model()


def _fit_relation(graph: Graph, spec: FeatureSpec, heads: Array) -> RelationModel | None:
    candidates = find_candidates(graph, spec, heads, np.full(len(heads), graph.fact_count))
    tail_degrees = compute_role_degrees(graph, spec, candidates, of_tails=True)
    counts = count_outcomes(graph, spec, candidates, tail_degrees)
    rules = build_rules(graph, spec, counts)
    if not (rules[0].rule.is_reliable or exceeds_chance(graph, spec, counts)):
        return None
    rows, row_weights = _sample_rows(candidates, len(spec.bodies))
    positions = np.full(len(candidates.tails), -1)
    positions[rows] = np.arange(len(rows))
    positions = positions[candidates.firing_rows]
    is_sampled = positions >= 0
    path_features = np.zeros((len(rows), len(spec.bodies)), np.float32)
    path_features[positions[is_sampled], candidates.firing_bodies[is_sampled]] = np.log1p(
        candidates.firing_path_counts[is_sampled]
    )
    head_degrees = compute_role_degrees(graph, spec, candidates, of_tails=False)
    node_features = build_node_features(
        head_degrees[rows], tail_degrees[rows], candidates.link_counts[rows]
    )
    coefficients = fit_logistic(
        np.hstack([path_features, node_features]),
        candidates.is_taught[rows],
        row_weights,
        _RIDGE_PENALTY,
    )
    # Nodes that appear after the fit also validate, unless the search was already bounded.
    later_count = len(heads) if len(heads) == graph.node_count else 0
    validation_heads = np.concatenate([heads, graph.node_count + np.arange(later_count)])
    return RelationModel(spec, coefficients, validation_heads, graph.fact_count, rules)


def _sample_rows(candidates: Candidates, body_count: int) -> tuple[Array, Array]:
    """Return an importance sample of `candidates`, and the inverse of each one's probability."""
    rows, bodies, is_taught = candidates.firing_rows, candidates.firing_bodies, candidates.is_taught
    confidences = np.bincount(bodies, is_taught[rows], body_count) / (
        np.bincount(bodies, minlength=body_count) + 1
    )
    # The negatives that many good rules reach are those that decide the boundary.
    difficulties = np.where(is_taught, 0, np.bincount(rows, confidences[bodies], len(is_taught)))
    shares = 0.75 * difficulties / max(difficulties.sum(), 1e-9)
    shares += 0.25 / max(int(np.count_nonzero(~is_taught)), 1)
    shares[is_taught] = 0.5 / max(int(np.count_nonzero(is_taught)), 1)
    probabilities = np.minimum(_ROWS_PER_CLASS * shares, 1)
    sample = np.flatnonzero(hash_to_unit_interval(np.arange(len(shares)), 1) < probabilities)
    return sample, 1 / probabilities[sample]


def _describe_omissions(graph: Graph, head_count: int) -> tuple[str, ...]:
    omissions = []
    if (relation_count := len(graph.relations.ids)) > MAX_RELATIONS:
        omissions.append(
            f"Only the first {MAX_RELATIONS} of {relation_count:,} relations were used."
        )
    if head_count < graph.node_count:
        omissions.append(
            f"Rules were mined from a sample of {head_count:,} of {graph.node_count:,} entities, "
            "so rare rules may be missing."
        )
    if hub_count := np.count_nonzero(graph.path_counts > MAX_PATHS_PER_HEAD):
        omissions.append(
            f"The sample excludes {hub_count:,} entities that start more than "
            f"{MAX_PATHS_PER_HEAD:,} paths each."
        )
    if skipped_count := np.count_nonzero(graph.edge_ranks >= MAX_FAN_OUT):
        omissions.append(
            f"Rules follow the first {MAX_FAN_OUT} links of an entity under one relation; "
            f"{skipped_count:,} later links were not followed."
        )
    return tuple(omissions)
