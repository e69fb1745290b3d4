"""Fires the rule bodies of one relation, and computes the features of each candidate tail."""

from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.graph import NO_LABEL, Graph, find_run_starts
from reverie.storage.arrays import Array


class FeatureSpec(NamedTuple):
    """The features that predict the relation with the forward label `label`."""

    label: int
    bodies: Array
    """Shape (bodies, 2): the labels of each path. The second may be `NO_LABEL`."""
    role_labels: Array
    """The labels whose presence at a node is a feature: `label`, its inverse, then others."""


class Candidates(NamedTuple):
    """(question, tail) pairs in sorted order, and the firings of bodies that reach them.

    No feature of a taught candidate uses its own fact, so it is scored as if it were untaught.
    """

    question_indices: Array
    heads: Array
    tails: Array
    fact_counts: Array
    is_taught: Array
    link_counts: Array
    """Shape (candidates, 2): other facts from the head to the tail, and from tail to head."""
    firing_rows: Array
    """The candidate of each firing, in sorted order."""
    firing_bodies: Array
    firing_path_counts: Array


def find_candidates(
    graph: Graph, spec: FeatureSpec, heads: Array, fact_counts: Array, *, add_taught: bool = False
) -> Candidates:
    """Return the tails that the bodies of `spec` reach in `graph`.

    Args:
        graph: The facts.
        spec: The relation and its bodies.
        heads: The node of each question.
        fact_counts: The number of facts that each question sees.
        add_taught: Whether to include taught answers that no body reaches.
    """
    body_count = len(spec.bodies)
    questions, bodies, _, last_edges = find_paths(graph, spec.bodies, heads, fact_counts)
    if add_taught:
        taught_questions, taught_edges = graph.follow_edges(heads, spec.label, fact_counts)
        questions = np.concatenate([questions, taught_questions])
        bodies = np.concatenate([bodies, np.full(len(taught_edges), body_count)])
        last_edges = np.concatenate([last_edges, taught_edges])
    keys = questions.astype(np.int64) * graph.node_count + graph.edge_targets[last_edges]
    keys = keys * (body_count + 1) + bodies
    keys.sort()
    starts = find_run_starts(keys)
    path_counts = np.diff(starts, append=len(keys))
    pair_keys, bodies = np.divmod(keys[starts], body_count + 1)
    is_new_pair = np.diff(pair_keys, prepend=-1) > 0
    questions, tails = np.divmod(pair_keys[is_new_pair], graph.node_count)
    heads, fact_counts = heads[questions], fact_counts[questions]

    rows, edges = graph.find_links(heads, tails, fact_counts)
    labels = graph.edge_labels[edges]
    is_own = labels == spec.label
    is_taught = np.zeros(len(tails), bool)
    is_taught[rows[is_own]] = True
    link_keys = (2 * rows + labels % 2)[~is_own].astype(np.intp)
    link_counts = np.bincount(link_keys, minlength=2 * len(tails)).reshape(-1, 2)
    is_firing = bodies < body_count
    return Candidates(
        questions,
        heads,
        tails,
        fact_counts,
        is_taught,
        link_counts,
        (np.cumsum(is_new_pair) - 1)[is_firing],
        bodies[is_firing].astype(np.intp),
        path_counts[is_firing],
    )


def find_paths(
    graph: Graph, bodies: Array, heads: Array, fact_counts: Array
) -> tuple[Array, Array, Array, Array]:
    """Return the paths without a repeated node that match `bodies` from `heads`.

    `fact_counts` is the number of facts of `graph` that each head sees.

    Returns:
        For each path: its index in `heads`, its index in `bodies`, its first and its last edge.
    """
    indices, first_edges = graph.follow_edges(heads[:, None], bodies[:, 0], fact_counts[:, None])
    questions, body_indices = np.divmod(indices, len(bodies))
    middles, second_labels = graph.edge_targets[first_edges], bodies[body_indices, 1]
    is_simple = middles != heads[questions]
    complete = np.flatnonzero(is_simple & (second_labels == NO_LABEL))
    partial = np.flatnonzero(is_simple & (second_labels != NO_LABEL))
    indices, second_edges = graph.follow_edges(
        middles[partial], second_labels[partial], fact_counts[questions[partial]]
    )
    extended, tails = partial[indices], graph.edge_targets[second_edges]
    is_simple = (tails != middles[extended]) & (tails != heads[questions[extended]])
    paths = np.concatenate([complete, extended[is_simple]])
    last_edges = np.concatenate([first_edges[complete], second_edges[is_simple]])
    return questions[paths], body_indices[paths], first_edges[paths], last_edges


def compute_role_degrees(
    graph: Graph, spec: FeatureSpec, candidates: Candidates, *, of_tails: bool
) -> Array:
    """Return the degree of each candidate's head, or its tail, under each of `spec.role_labels`.

    The fact of a taught candidate is not counted.
    """
    nodes = candidates.tails if of_tails else candidates.heads
    stride = graph.fact_count + 1
    keys, inverse = np.unique(nodes * stride + candidates.fact_counts, return_inverse=True)
    nodes, fact_counts = np.divmod(keys[:, None], stride)
    degrees = graph.count_edges(nodes, spec.role_labels, fact_counts).astype(np.int32)[inverse]
    degrees[:, int(of_tails)] -= candidates.is_taught
    return degrees


def build_node_features(head_degrees: Array, tail_degrees: Array, link_counts: Array) -> Array:
    """Return the features other than path counts, ending with an intercept.

    The degrees come from `compute_role_degrees`, and `link_counts` from `Candidates`.
    """
    columns = [
        head_degrees > 0,
        tail_degrees > 0,
        link_counts > 0,
        np.log1p(head_degrees[:, :1]),
        np.log1p(tail_degrees[:, 1:2]),
        np.ones((len(link_counts), 1), bool),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)
