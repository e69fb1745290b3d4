"""Enumerates the paths from a sample of heads, and selects rule bodies for each relation."""

import numpy as np

from reverie.discovery.rules.graph import MAX_FAN_OUT, NO_LABEL, Graph, find_run_starts
from reverie.storage.arrays import Array, expand_ranges, hash_int64

MAX_PATHS_PER_HEAD = 200_000
MAX_BODIES = 64
MIN_BODY_SUPPORT = 3
_MIN_CONFIDENCE = 0.01
_CONFIDENCE_PSEUDOCOUNT = 5
_HELD_BACK_FRACTION = 1 / 3
_MAX_PATHS = 4_000_000
# Every relation fires its bodies from every sampled head.
_MAX_QUESTIONS = 400_000


def hash_to_unit_interval(values: Array, seed: int) -> Array:
    """Return a pseudo-random number in [0, 1) for each of the integer `values`, given `seed`."""
    hashes = hash_int64(hash_int64(values.astype(np.int64) + 1) + seed)
    return np.asarray((hashes >> 11 & (1 << 52) - 1) / (1 << 52))


def get_held_back_mask(heads: Array) -> Array:
    """Return a mask of the nodes `heads` whose questions validate rules and never select them."""
    # A low-discrepancy sequence splits even a small graph evenly, at any period of its rows.
    return np.asarray(heads * ((5**0.5 - 1) / 2) % 1 < _HELD_BACK_FRACTION)


def sample_heads(graph: Graph) -> Array:
    """Return the sorted nodes of `graph` to search from: all of them if the budgets allow."""
    rarest_label_sizes = np.full(graph.node_count, graph.node_count)
    np.minimum.at(
        rarest_label_sizes, graph.edge_sources, graph.label_node_counts[graph.edge_labels]
    )
    # Stratified, so that a rare relation gets about as many heads as a frequent one.
    priorities = hash_to_unit_interval(np.arange(graph.node_count), 0) * rarest_label_sizes
    order = priorities.argsort(kind="stable").astype(np.int64)
    order = order[graph.path_counts[order] <= MAX_PATHS_PER_HEAD]
    order = order[np.cumsum(graph.path_counts[order]) <= _MAX_PATHS]
    return np.asarray(np.sort(order[: 2 * _MAX_QUESTIONS // max(graph.label_count, 1)]))


def select_bodies(graph: Graph, heads: Array) -> dict[int, Array]:
    """Return the best bodies, as rows of two labels, for each forward label that has any.

    Only the questions of `graph` about the sorted nodes `heads` are used.
    """
    label_stride = graph.label_count + 1
    body_stride = graph.label_count * label_stride
    keys = _enumerate_firings(graph, heads)
    firing_bodies = (keys % body_stride).astype(np.intp)
    firing_counts = np.bincount(firing_bodies)
    fact_edges = np.flatnonzero(np.isin(graph.edge_sources, heads) & (graph.edge_labels % 2 == 0))
    fact_labels = graph.edge_labels[fact_edges]
    pair_keys = heads.searchsorted(graph.edge_sources[fact_edges]).astype(np.int64)
    pair_keys = (pair_keys * graph.node_count + graph.edge_targets[fact_edges]) * body_stride
    starts, stops = keys.searchsorted(pair_keys), keys.searchsorted(pair_keys + body_stride)
    bodies_by_label = {}
    for label in np.unique(fact_labels).tolist():
        is_selected = fact_labels == label
        _, firings = expand_ranges(starts[is_selected], stops[is_selected])
        bodies, supports = np.unique(firing_bodies[firings], return_counts=True)
        confidences = supports / (firing_counts[bodies] + _CONFIDENCE_PSEUDOCOUNT)
        is_eligible = (supports >= MIN_BODY_SUPPORT) & (confidences >= _MIN_CONFIDENCE)
        is_eligible &= bodies != label * label_stride
        scores = (confidences * np.sqrt(supports))[is_eligible]
        best = bodies[is_eligible][np.argsort(-scores, kind="stable")[:MAX_BODIES]]
        if len(best):
            first_labels, second_codes = np.divmod(best.astype(np.int64), label_stride)
            bodies_by_label[label] = np.column_stack([first_labels, second_codes + NO_LABEL])
    return bodies_by_label


def _enumerate_firings(graph: Graph, heads: Array) -> Array:
    """Return the sorted distinct keys (index in `heads`, tail, first label, second label + 1)."""
    is_followed = (graph.edge_ranks < MAX_FAN_OUT) & (graph.edge_sources != graph.edge_targets)
    targets, labels = graph.edge_targets[is_followed], graph.edge_labels[is_followed]
    offsets = graph.edge_sources[is_followed].searchsorted(np.arange(graph.node_count + 1))
    label_stride = graph.label_count + 1
    body_stride = graph.label_count * label_stride
    rows, first_edges = expand_ranges(offsets[heads], offsets[heads + 1])
    middles = targets[first_edges]
    prefixes = rows.astype(np.int64) * graph.node_count * body_stride
    prefixes += labels[first_edges] * label_stride
    parents, second_edges = expand_ranges(offsets[middles], offsets[middles + 1])
    tails = targets[second_edges]
    long_keys = prefixes[parents] + tails * body_stride + labels[second_edges] - NO_LABEL
    keys = np.concatenate(
        [prefixes + middles * body_stride, long_keys[tails != heads[rows][parents]]]
    )
    keys.sort()
    return np.asarray(keys[find_run_starts(keys)])
