"""Scores and explains the candidate tails of one relation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.candidates import (
    Candidates,
    FeatureSpec,
    build_node_features,
    compute_role_degrees,
    find_candidates,
    find_paths,
)
from reverie.discovery.rules.graph import Graph, Triple
from reverie.discovery.rules.rule import Rule
from reverie.discovery.rules.validation import (
    NO_CONDITION,
    IndexedRule,
    build_rules,
    count_outcomes,
)
from reverie.storage.arrays import Array

# Below this, the other evidence vetoes a reliable rule.
_MIN_DERIVED_LOGIT = -3.5
# While a question has only some of its answers, a true rule seems wrong. So precision is measured
# again whenever the facts have grown by this fraction, which must be well under 1 - MIN_PRECISION.
_REVALIDATION_GROWTH = 0.025
_GOLDEN_FRACTION = (5**0.5 - 1) / 2


class Explanation(NamedTuple):
    """A rule, and the taught facts that satisfy its body and then its condition."""

    rule: Rule
    chain: tuple[Triple, ...]


class ScoredCandidates(NamedTuple):
    """Candidates with the log odds that each is a taught fact, and whether each is derived."""

    candidates: Candidates
    logits: Array
    is_derived: Array


@dataclass(frozen=True, eq=False)
class RelationModel:
    """The rules of one relation, and a coefficient for each of the features of `spec`."""

    spec: FeatureSpec
    coefficients: Array
    validation_heads: Array
    fitted_count: int
    """The number of facts that the bodies and coefficients were fitted to."""
    fitted_rules: tuple[IndexedRule, ...]
    _rules_by_fact_count: dict[int, tuple[IndexedRule, ...]] = field(default_factory=dict)

    def get_rules(self, graph: Graph, fact_count: int) -> tuple[IndexedRule, ...]:
        """Return the rules, best first, as last validated within `fact_count` facts of `graph`."""
        fact_count = int(self._round_fact_counts(np.array([fact_count]))[0])
        if fact_count == self.fitted_count:
            return self.fitted_rules
        if fact_count not in self._rules_by_fact_count:
            self._rules_by_fact_count[fact_count] = self._validate_rules(graph, fact_count)
        return self._rules_by_fact_count[fact_count]

    def iter_scores(
        self, graph: Graph, heads: Array, fact_counts: Array, *, add_taught: bool = False
    ) -> Iterator[ScoredCandidates]:
        """Yield the result of `find_candidates` for the same arguments, scored, in batches."""
        spec, body_count = self.spec, len(self.spec.bodies)
        for batch in graph.iter_batches(heads, body_count):
            candidates = find_candidates(
                graph, spec, heads[batch], fact_counts[batch], add_taught=add_taught
            )
            rows, bodies = candidates.firing_rows, candidates.firing_bodies
            head_degrees = compute_role_degrees(graph, spec, candidates, of_tails=False)
            tail_degrees = compute_role_degrees(graph, spec, candidates, of_tails=True)
            features = build_node_features(head_degrees, tail_degrees, candidates.link_counts)
            # Unlike BLAS, einsum rounds a row in the same way in a batch of any size.
            logits = np.einsum("ij,j->i", features, self.coefficients[body_count:])
            path_votes = self.coefficients[bodies] * np.log1p(candidates.firing_path_counts)
            logits += np.bincount(rows, path_votes, len(logits))
            is_derived = self._match_reliable_rules(graph, candidates, tail_degrees)
            yield ScoredCandidates(
                candidates._replace(question_indices=candidates.question_indices + batch.start),
                logits,
                is_derived & (logits >= _MIN_DERIVED_LOGIT),
            )

    def find_explanation(
        self, graph: Graph, head: int, tail: int, fact_count: int
    ) -> Explanation | None:
        """Return the best rule from node `head` to node `tail` in the first `fact_count` facts."""
        _, bodies, first_edges, last_edges = find_paths(
            graph, self.spec.bodies, np.array([head], np.int64), np.array([fact_count], np.int64)
        )
        paths = np.flatnonzero(graph.edge_targets[last_edges] == tail)[::-1]
        path_by_body = dict(zip(bodies[paths].tolist(), paths.tolist(), strict=True))
        for rule, body_index, role_index in self.get_rules(graph, fact_count):
            if (path := path_by_body.get(body_index)) is None:
                continue
            edges = [first_edges[path], last_edges[path]][: len(rule.body)]
            if role_index != NO_CONDITION:
                label = int(self.spec.role_labels[role_index])
                _, witnesses = graph.follow_edges(np.array([tail], np.int64), label, fact_count)
                if label == self.spec.label + 1:
                    witnesses = witnesses[graph.edge_targets[witnesses] != head]
                if not len(witnesses):
                    continue
                edges.append(witnesses[0])
            return Explanation(rule, tuple(map(graph.get_triple, graph.edge_facts[edges])))
        return None

    def _round_fact_counts(self, fact_counts: Array) -> Array:
        """Return the fact count of the last validation at or before each of `fact_counts`."""
        stride = max(int(_REVALIDATION_GROWTH * self.fitted_count), 1)
        # Each relation has its own phase, so that no single step pays for validating them all.
        phase = int(self.spec.label // 2 * _GOLDEN_FRACTION % 1 * stride)
        growth: Array = (fact_counts - self.fitted_count + phase) // stride * stride - phase
        return np.asarray(self.fitted_count + growth.clip(0))

    def _validate_rules(self, graph: Graph, fact_count: int) -> tuple[IndexedRule, ...]:
        heads = self.validation_heads[self.validation_heads < graph.node_count]
        candidates = find_candidates(graph, self.spec, heads, np.full(len(heads), fact_count))
        tail_degrees = compute_role_degrees(graph, self.spec, candidates, of_tails=True)
        counts = count_outcomes(graph, self.spec, candidates, tail_degrees)
        return build_rules(graph, self.spec, counts)

    def _match_reliable_rules(
        self, graph: Graph, candidates: Candidates, tail_degrees: Array
    ) -> Array:
        """Return a mask of the `candidates` that a reliable rule implies."""
        fact_counts, versions = np.unique(
            self._round_fact_counts(candidates.fact_counts), return_inverse=True
        )
        # In a bitmask, bit 0 stands for no condition and bit 1 + i for role i.
        rule_bitmasks = np.zeros((len(fact_counts), len(self.spec.bodies)), np.int64)
        for version, fact_count in enumerate(fact_counts.tolist()):
            for rule, body_index, role_index in self.get_rules(graph, fact_count):
                if rule.is_reliable:
                    rule_bitmasks[version, body_index] |= 1 << (role_index - NO_CONDITION)
        role_bits = 2 << np.arange(len(self.spec.role_labels), dtype=np.int64)
        tail_bitmasks = (tail_degrees > 0) @ role_bits | 1
        rows, bodies = candidates.firing_rows, candidates.firing_bodies
        is_match = np.zeros(len(versions), bool)
        is_match[rows[(tail_bitmasks[rows] & rule_bitmasks[versions[rows], bodies]) > 0]] = True
        return is_match
