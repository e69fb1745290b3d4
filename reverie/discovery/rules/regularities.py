"""Regularities that a fact can break: one answer to a question, and roles that exclude others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.graph import Graph, Triple
from reverie.discovery.rules.rule import Atom
from reverie.storage.arrays import Array

_MAX_EXCEPTION_RATE = 0.02
_MIN_NODE_COUNT = 20
# Two roles are disjoint only if this many nodes would have both were they independent.
_MIN_EXPECTED_OVERLAP = 8
_MAX_RELATIVE_OVERLAP = 0.15
_MAX_COMPARED_ROLES = 24
_MAX_SAMPLED_NODES = 2000


class Conflict(NamedTuple):
    """A taught fact, `other_fact`, that rarely occurs together with a suspect one."""

    role: Atom
    """The suspect fact's edge from the entity that the two facts share."""
    other_role: Atom
    """The edge of `other_fact` from it. If it equals `role`, the question has two answers."""
    other_fact: Triple
    exception_count: int
    entity_count: int
    """Of this many entities with `role`, `exception_count` also have `other_role`."""

    def describe(self, format_relation: Callable[[int], str]) -> str:
        """Return the regularity as a sentence, with relation ids named by `format_relation`."""
        role = self.role.describe("X", "Y", format_relation)
        other_role = self.other_role.describe("X", "Z", format_relation)
        return (
            f"Of {self.entity_count:,} X with {role}, only {self.exception_count:,} also have "
            f"{other_role}."
        )


class RoleOverlap(NamedTuple):
    """Of `entity_count` entities with one role, `exception_count` also have a second role."""

    exception_count: int
    entity_count: int
    is_exclusive: bool
    """Whether the overlap is so small that the first role excludes the second."""


def find_extra_answers(graph: Graph) -> Array:
    """Return the edges of `graph` that add an answer to a nearly functional relation."""
    second_counts = np.bincount(
        graph.edge_labels[graph.edge_ranks == 1].astype(np.intp), minlength=graph.label_count
    )
    is_functional = _get_functional_mask(second_counts, graph.label_node_counts)
    is_functional[1::2] = False
    return np.flatnonzero(is_functional[graph.edge_labels] & (graph.edge_ranks > 0))


def find_conflict(graph: Graph, edge: int) -> Conflict | None:
    """Return a regularity that the fact with the forward edge `edge` of `graph` breaks, or None."""
    label = int(graph.edge_labels[edge])
    for node, role in ((graph.edge_sources[edge], label), (graph.edge_targets[edge], label + 1)):
        starts, stops = graph.find_edge_ranges(node, np.arange(graph.label_count), graph.fact_count)
        degrees = stops - starts
        other_roles = np.argsort(-degrees, kind="stable")[:_MAX_COMPARED_ROLES]
        # A role with more facts at this node is the more credible of the two.
        other_roles = other_roles[(degrees[other_roles] >= degrees[role]) & (other_roles != role)]
        if role == label and degrees[role] > 1:
            other_roles = np.concatenate([[role], other_roles])
        for other_role in other_roles.tolist():
            overlap = measure_role_overlap(graph, role, other_role)
            facts = graph.edge_facts[starts[other_role] : stops[other_role]]
            facts = facts[facts != graph.edge_facts[edge]]
            if overlap.is_exclusive and len(facts):
                atoms = Atom.from_label(graph, role), Atom.from_label(graph, other_role)
                other_fact = graph.get_triple(facts[0])
                return Conflict(*atoms, other_fact, overlap.exception_count, overlap.entity_count)
    return None


def measure_role_overlap(graph: Graph, role: int, other_role: int) -> RoleOverlap:
    """Count the nodes of `graph` that have edges with both labels, or two if they are equal."""
    peers = graph.get_label_nodes(role)[:_MAX_SAMPLED_NODES]
    peer_degrees = graph.count_edges(peers, other_role, graph.fact_count)
    overlap = int(np.count_nonzero(peer_degrees > (other_role == role)))
    if other_role == role:
        is_exclusive = bool(_get_functional_mask(np.array(overlap), np.array(len(peers))))
    else:
        expected = len(peers) * float(graph.label_node_counts[other_role] / graph.node_count)
        is_exclusive = (
            expected >= _MIN_EXPECTED_OVERLAP and overlap <= _MAX_RELATIVE_OVERLAP * expected
        )
    return RoleOverlap(overlap, len(peers), is_exclusive)


def _get_functional_mask(exception_counts: Array, node_counts: Array) -> Array:
    is_rare = exception_counts <= np.maximum(_MAX_EXCEPTION_RATE * node_counts, 1)
    return np.asarray(is_rare & (node_counts >= _MIN_NODE_COUNT))
