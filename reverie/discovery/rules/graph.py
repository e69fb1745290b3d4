"""An adjacency index over triples that can be queried as of any step."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reverie.errors import ReverieError
from reverie.storage.arrays import Array, expand_ranges
from reverie.storage.hash_table import MISSING

MAX_RELATIONS = 512
MAX_FAN_OUT = 128
"""A path follows only this many edges, the earliest, from one node under one label."""
NO_LABEL = -1
_PATHS_PER_BATCH = 1 << 20


class Triple(NamedTuple):
    """A taught fact in the caller's ids."""

    head: int
    relation: int
    tail: int
    step: int


class IdMap:
    """Numbers the distinct values of `ids` by first occurrence, so their values never matter."""

    def __init__(self, ids: Array) -> None:
        self._sorted_ids, first_indices, inverse = np.unique(
            ids, return_index=True, return_inverse=True
        )
        order = first_indices.argsort()
        self._indices = order.argsort().astype(np.int64)
        self.ids: Array = self._sorted_ids[order]
        self.input_indices: Array = self._indices[inverse]

    def find_indices(self, ids: Array) -> Array:
        """Return the number of each of `ids`, or `MISSING`."""
        if not len(self.ids):
            return np.full(len(ids), MISSING, np.int64)
        positions = self._sorted_ids.searchsorted(ids).clip(max=len(self.ids) - 1)
        return np.where(self._sorted_ids[positions] == ids, self._indices[positions], MISSING)


class Graph:
    """Distinct triples, each stored as a forward edge and an inverse edge.

    Nodes and relations are numbered by first occurrence, so a longer history keeps the numbers.
    Relation number `r` has the forward label `2 * r` and the inverse label `2 * r + 1`. A query
    with a fact count of `n` sees only the first `n` facts in step order.

    Args:
        heads: The id of each triple's head.
        relations: The id of its relation. Those after the first `MAX_RELATIONS` are dropped.
        tails: The id of its tail, in the same id space as `heads`.
        steps: The step at which it was first taught.

    Raises:
        ReverieError: If the arguments are not one-dimensional arrays of equal length.
    """

    def __init__(self, heads: Array, relations: Array, tails: Array, steps: Array) -> None:
        shapes = [np.shape(column) for column in (heads, relations, tails, steps)]
        if len(set(shapes)) != 1 or len(shapes[0]) != 1:
            raise ReverieError(
                "heads, relations, tails and steps must be one-dimensional and of equal length, "
                f"but their shapes are {shapes}."
            )
        table = np.array([heads, relations, tails, steps], np.int64)
        table = table[:, table[3].argsort(kind="stable")]
        self.relations = IdMap(table[1])
        is_indexed = self.relations.input_indices < MAX_RELATIONS
        self._table = table[:, is_indexed]
        self.entities = IdMap(self._table[[0, 2]].T.ravel())
        self.fact_count = self._table.shape[1]
        self.node_count = len(self.entities.ids)
        self.label_count = 2 * min(len(self.relations.ids), MAX_RELATIONS)

        sources = self.entities.input_indices
        labels = (2 * self.relations.input_indices[is_indexed, None] + np.arange(2)).ravel()
        edge_indices = np.arange(len(sources))
        keys = self._pack_keys(sources, labels, edge_indices // 2)
        order = keys.argsort()
        self._keys = keys[order]
        self.edge_sources: Array = sources[order]
        self.edge_labels: Array = labels[order]
        self.edge_targets: Array = sources[order ^ 1]
        self.edge_facts: Array = order // 2

    def count_taught(self, steps: Array) -> Array:
        """Return the number of facts taught at or before each of `steps`."""
        return np.asarray(self._steps.searchsorted(steps, "right"), np.int64)

    def get_triple(self, fact_index: int) -> Triple:
        """Return the fact at `fact_index` in step order."""
        return Triple(*self._table[:, fact_index].tolist())

    def get_label_nodes(self, label: int) -> Array:
        """Return the sorted nodes that have an edge with `label`."""
        return self._nodes_by_label[label]

    def find_edge_ranges(
        self, nodes: Array, labels: Array | int, fact_counts: Array | int
    ) -> tuple[Array, Array]:
        """Return the start and stop of the edges of `nodes` under `labels`, as of `fact_counts`.

        The arguments are broadcast together.
        """
        first_keys = self._pack_keys(nodes, labels, 0)
        return self._keys.searchsorted(first_keys), self._keys.searchsorted(
            first_keys + fact_counts
        )

    def count_edges(self, nodes: Array, labels: Array | int, fact_counts: Array | int) -> Array:
        """Return the length of each range of `find_edge_ranges`, which has the same arguments."""
        starts, stops = self.find_edge_ranges(nodes, labels, fact_counts)
        return np.asarray(stops - starts)

    def follow_edges(
        self, nodes: Array, labels: Array | int, fact_counts: Array | int
    ) -> tuple[Array, Array]:
        """Return `(flat argument index, edge index)` for `find_edge_ranges`, to `MAX_FAN_OUT`."""
        starts, stops = self.find_edge_ranges(nodes, labels, fact_counts)
        return expand_ranges(starts.ravel(), np.minimum(stops, starts + MAX_FAN_OUT).ravel())

    def find_links(self, sources: Array, targets: Array, fact_counts: Array) -> tuple[Array, Array]:
        """Return `(i, edge)` for the edges `sources[i]` to `targets[i]`, as of `fact_counts`."""
        pair_keys, order = self._pair_index
        keys = sources * self.node_count + targets
        rows, positions = expand_ranges(
            pair_keys.searchsorted(keys), pair_keys.searchsorted(keys, "right")
        )
        edges = order[positions]
        is_taught = self.edge_facts[edges] < fact_counts[rows]
        return rows[is_taught], edges[is_taught]

    def iter_batches(self, heads: Array, overhead: int) -> Iterator[slice]:
        """Yield slices of `heads` of bounded cost, at `path_counts` plus `overhead` for each."""
        batch_ids = np.cumsum(self.path_counts[heads] + overhead) // _PATHS_PER_BATCH
        starts = np.flatnonzero(np.diff(batch_ids, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(heads)], strict=False):
            yield slice(start, stop)

    @cached_property
    def edge_ranks(self) -> Array:
        """For each edge, the number of earlier edges with its source and label."""
        starts = self._keys.searchsorted(self._keys - self.edge_facts)
        return np.asarray(np.arange(len(starts)) - starts)

    @cached_property
    def label_node_counts(self) -> Array:
        """For each label, the number of nodes that have an edge with it."""
        return np.bincount(self.edge_labels[self.edge_ranks == 0], minlength=self.label_count)

    @cached_property
    def path_counts(self) -> Array:
        """For each node, the number of paths of one or two edges that start at it."""
        is_followed = self.edge_ranks < MAX_FAN_OUT
        sources, targets = self.edge_sources[is_followed], self.edge_targets[is_followed]
        degrees = np.bincount(sources, minlength=self.node_count)
        return np.bincount(sources, 1 + degrees[targets], self.node_count).astype(np.int64)

    @cached_property
    def _nodes_by_label(self) -> list[Array]:
        edges = np.flatnonzero(self.edge_ranks == 0)
        nodes = self.edge_sources[edges[self.edge_labels[edges].argsort(kind="stable")]]
        return np.split(nodes, np.cumsum(self.label_node_counts)[:-1])

    @cached_property
    def _steps(self) -> Array:
        return np.ascontiguousarray(self._table[3])

    @cached_property
    def _pair_index(self) -> tuple[Array, Array]:
        keys = self.edge_sources * self.node_count + self.edge_targets
        order = keys.argsort(kind="stable")
        return keys[order], order

    def _pack_keys(self, nodes: Array, labels: Array | int, fact_indices: Array | int) -> Array:
        return np.asarray((nodes * self.label_count + labels) * self.fact_count + fact_indices)


def find_run_starts(sorted_values: Array) -> Array:
    """Return the index of the first item of each run of equal, non-negative `sorted_values`."""
    return np.flatnonzero(np.diff(sorted_values, prepend=-1))
