"""Counts how often each rule is right, and decides which rules may derive answers."""

from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.candidates import Candidates, FeatureSpec
from reverie.discovery.rules.graph import Graph
from reverie.discovery.rules.mining import get_held_back_mask
from reverie.discovery.rules.rule import Atom, Rule, build_body
from reverie.storage.arrays import Array

MIN_PRECISION = 0.95
NO_CONDITION = -1
_MIN_SUPPORT = 12
_MIN_HELD_BACK_SUPPORT = 4
# Each body is tried with many conditions, so a few firings could agree by chance.
_MIN_CONDITIONAL_SUPPORT = 20
_MIN_PRECISION_BEFORE_CONDITION = 0.25
_MIN_RELATIVE_CONFIDENCE = 0.75
_MIN_Z_SCORE = 4.0
_NULL_PRECISION = 0.9
_MIN_NEAR_MISS_PRECISION = 0.75
_UNANSWERED, _WRONG, _RIGHT = range(3)


class IndexedRule(NamedTuple):
    """A rule with its indices in a `FeatureSpec`."""

    rule: Rule
    body_index: int
    role_index: int
    """The index of its condition in `role_labels`, or `NO_CONDITION`."""


def exceeds_chance(graph: Graph, spec: FeatureSpec, counts: Array) -> bool:
    """Return whether, by the `counts` of `count_outcomes`, a body of `spec` beats chance.

    Chance is a tail drawn uniformly from those of the relation in `graph`.
    """
    head_count, tail_count = graph.label_node_counts[spec.label : spec.label + 2].tolist()
    density = np.count_nonzero(graph.edge_labels == spec.label) / head_count / tail_count
    totals = counts[:, 0].sum(axis=1)
    expected = density * (totals[:, _RIGHT] + totals[:, _WRONG])
    return bool(((totals[:, _RIGHT] - expected) / np.sqrt(expected + 1)).max() >= _MIN_Z_SCORE)


def build_rules(graph: Graph, spec: FeatureSpec, counts: Array) -> tuple[IndexedRule, ...]:
    """Return the rules of `spec` in `graph`, best first, from the `counts` of `count_outcomes`."""
    split_supports = counts[..., _RIGHT]
    split_firings = split_supports + counts[..., _WRONG]
    supports, firings = split_supports.sum(axis=2), split_firings.sum(axis=2)
    is_reliable = (split_supports >= MIN_PRECISION * split_firings).all(axis=2)
    is_reliable &= split_supports.min(axis=2) >= _MIN_HELD_BACK_SUPPORT
    is_reliable[:, 0] &= supports[:, 0] >= _MIN_SUPPORT
    is_reliable[:, 1:] &= supports[:, 1:] >= _MIN_CONDITIONAL_SUPPORT
    is_reliable &= _get_significance_mask(supports, firings)
    # "X wife Y if they share a son" is always right about men, but it also fires for women.
    # Such a rule fires on unanswered questions far more often than the relation's best rule.
    confidences = supports / (counts.sum(axis=(2, 3)) + 1)
    is_reliable &= confidences >= _MIN_RELATIVE_CONFIDENCE * confidences[is_reliable].max(initial=0)
    is_reliable[:, 1:] &= ~is_reliable[:, :1]

    is_listed = is_reliable.copy()
    is_listed[:, 0] = True
    rules = []
    for body, column in np.argwhere(is_listed).tolist():
        rule = Rule(
            Atom.from_label(graph, spec.label).relation,
            build_body(graph, spec.bodies[body].tolist()),
            Atom.from_label(graph, spec.role_labels[column - 1]) if column else None,
            int(supports[body, column]),
            int(firings[body, column]),
            int(split_supports[body, column, 1]),
            int(split_firings[body, column, 1]),
            bool(is_reliable[body, column]),
        )
        rules.append(IndexedRule(rule, body, column + NO_CONDITION))
    return tuple(sorted(rules, key=lambda indexed: _get_sort_key(indexed.rule)))


def _get_significance_mask(supports: Array, firings: Array) -> Array:
    """Return a mask of the rules that are too precise to be the luckiest of the near misses.

    This is a Chernoff bound against `_NULL_PRECISION`, with a Bonferroni correction.
    """
    precisions = (supports / np.maximum(firings, 1)).clip(1e-9, 1 - 1e-9)
    is_near_miss = (precisions >= _MIN_NEAR_MISS_PRECISION) & (precisions < MIN_PRECISION)
    divergences = precisions * np.log(precisions / _NULL_PRECISION)
    divergences += (1 - precisions) * np.log((1 - precisions) / (1 - _NULL_PRECISION))
    return np.asarray(firings * divergences >= 1 + 2 * np.log1p(np.count_nonzero(is_near_miss)))


def _get_sort_key(rule: Rule) -> tuple[bool, int, float]:
    """Order reliable rules first and by length, since a short chain is the easiest to verify."""
    length = len(rule.body) + (rule.condition is not None) if rule.is_reliable else 0
    return not rule.is_reliable, length, -rule.support / (rule.firing_count + 5)


def count_outcomes(
    graph: Graph, spec: FeatureSpec, candidates: Candidates, tail_degrees: Array
) -> Array:
    """Return firing counts of shape (body, no condition or 1 + role, is held back, outcome).

    Args:
        graph: The facts.
        spec: The relation and its bodies.
        candidates: The firings of the bodies.
        tail_degrees: The result of `compute_role_degrees` for their tails.
    """
    is_answered = graph.count_edges(candidates.heads, spec.label, candidates.fact_counts) > 0
    outcomes = 3 * get_held_back_mask(candidates.heads) + is_answered + candidates.is_taught
    rows, bodies = candidates.firing_rows, candidates.firing_bodies
    keys = (6 * bodies + outcomes[rows]).astype(np.intp)
    body_count = len(spec.bodies)
    counts = np.zeros((body_count, 1 + len(spec.role_labels), 2, 3), np.int64)
    counts[:, 0] = np.bincount(keys, minlength=6 * body_count).reshape(-1, 2, 3)
    totals = counts[:, 0].sum(axis=1)
    precisions = totals[:, _RIGHT] / np.maximum(totals[:, _RIGHT] + totals[:, _WRONG], 1)
    is_promising = (precisions >= _MIN_PRECISION_BEFORE_CONDITION)[bodies]
    rows, keys = rows[is_promising], keys[is_promising]
    for column, has_role in enumerate(np.ascontiguousarray(tail_degrees.T > 0), 1):
        counts[:, column] = np.bincount(keys, has_role[rows], 6 * body_count).reshape(-1, 2, 3)
    return counts
