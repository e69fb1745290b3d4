"""The fact counts at which rules are refitted."""

import numpy as np

from reverie.discovery.rules.graph import IdMap
from reverie.storage.arrays import Array

MIN_FACT_COUNT = 24
_TOTAL_GROWTH_FACTOR = 1.4
_RELATION_GROWTH_FACTOR = 3
_MIN_GROWTH_FACTOR = 1.02


def list_refit_counts(relations: Array) -> list[int]:
    """Return the ascending fact counts at which to refit, given each fact's relation id in order.

    A refit is due when the facts have grown by 40%, or one relation's facts have tripled, which
    matters in a file sorted by relation. Appending facts never changes an earlier count.
    """
    relation_indices = IdMap(relations).input_indices.astype(np.intp)
    sizes = np.zeros(int(relation_indices.max(initial=-1)) + 1, np.int64)
    size_limits = np.zeros_like(sizes)
    counts: list[int] = []
    start, stop = 0, MIN_FACT_COUNT
    while stop <= len(relations):
        sizes += np.bincount(relation_indices[start:stop], minlength=len(sizes))
        if not counts or stop >= _TOTAL_GROWTH_FACTOR * counts[-1] or (sizes >= size_limits).any():
            counts.append(stop)
            size_limits = np.maximum(_RELATION_GROWTH_FACTOR * sizes, MIN_FACT_COUNT)
        start, stop = stop, int(stop * _MIN_GROWTH_FACTOR) + 1
    return counts
