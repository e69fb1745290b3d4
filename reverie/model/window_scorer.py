"""Scores one window at a time from row caches, with the same result as `Scorer`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import cast

import numpy as np

from reverie.cells.context import ContextCells
from reverie.cells.population import Population
from reverie.cells.row_cache import ContextRowCache, Row, RowCache
from reverie.cells.slot import SlotCells
from reverie.core.history import History, SegmentKind
from reverie.core.windows import Window
from reverie.model.pool import Pool
from reverie.model.scores import ScoreTerm, find_top_tokens, to_score_term
from reverie.model.scoring import Scorer

# Above this many new steps, training the pool in one batch is faster.
_MAX_STEPS_PER_UPDATE = 512
# In the unit of `RowCache.size`. It is roughly 100 MB.
_MAX_CACHE_SIZE = 1 << 21
# NumPy adds a row faster than a loop above this many entries.
_MAX_LOOP_ROW_SIZE = 256
# A list is a faster accumulator than a dictionary up to this many tokens.
_MAX_DENSE_VOCABULARY_SIZE = 256


class WindowScorer:
    """The row caches of one model. They may be ahead of `pool`, and are not thread-safe."""

    def __init__(self, pool: Pool, history: History) -> None:
        """Start at the step of `pool` or of `history`, whichever is earlier."""
        self._pool = pool
        self._step = min(pool.step, history.step)
        self._last_kind: SegmentKind | None = None
        self._caches: dict[Population, RowCache] = {}
        self._size = 0
        # Long rows as of `_step`, by `id`. Each is retained so that its `id` stays unique.
        self._long_rows: dict[int, tuple[Row, ScoreTerm, float]] = {}

    def can_follow(self, pool: Pool, history: History) -> bool:
        """Return whether the caches can be brought up to `history` without training `pool`."""
        max_step_count = 0 if pool.can_evict else _MAX_STEPS_PER_UPDATE
        return (
            pool is self._pool
            and history.step - self._step <= max_step_count
            and self._size <= _MAX_CACHE_SIZE
            and (self._last_kind is None or history.get_kind_at(self._step - 1) is self._last_kind)
        )

    def compute_scores(
        self, scorer: Scorer, window: Window
    ) -> tuple[dict[int, float], list[ScoreTerm]]:
        """Return the scores by token id after `window`, and array terms to be added to them.

        Only the populations of `scorer` vote. Its laws and muting are not applied.
        """
        ids, terms = scorer.history.vocabulary.ids, list[ScoreTerm]()
        is_dense = len(ids) <= _MAX_DENSE_VOCABULARY_SIZE
        totals: list[float] | dict[int, float] = (
            [0.0] * len(ids) if is_dense else defaultdict(float)
        )
        for cache in self._update_caches(scorer):
            cells, rows = cache.cells, cache.find_rows(window, ids)
            if isinstance(cache, ContextRowCache):
                near_rows, stored = cache.find_near_rows(window.tokens)
                rows += near_rows
                if stored is not None:
                    terms.append((stored.column, stored.value))
            elif rows and cells in scorer.discovered_symmetric:
                rows = self._restrict_to_trained_order(cast(SlotCells, cells), rows, window, ids)
            normalises = cells.normalises_votes
            raw_scale = 0.0 if normalises else cells.write_size * cells.copies
            for row, activation in rows:
                if len(row) > _MAX_LOOP_ROW_SIZE:
                    (tokens, values), total = self._get_long_row(row)
                    scale = activation / total if normalises else activation * raw_scale
                    terms.append((tokens, values * scale))
                    continue
                scale = activation / sum(row.values()) if normalises else activation * raw_scale
                for token, value in row.items():
                    totals[token] += scale * value
        items = totals.items() if isinstance(totals, dict) else enumerate(totals)
        return {token: score for token, score in items if score}, terms

    def _get_long_row(self, row: Row) -> tuple[ScoreTerm, float]:
        """Return `row` as arrays, with its sum."""
        if id(row) not in self._long_rows:
            term = to_score_term(row)
            self._long_rows[id(row)] = row, term, float(np.sum(term[1]))
        return self._long_rows[id(row)][1:]

    def _restrict_to_trained_order(
        self,
        cells: SlotCells,
        rows: list[tuple[Row, float]],
        window: Window,
        ids: Mapping[str, int],
    ) -> list[tuple[Row, float]]:
        """Return `rows` with only the tokens that lead in the order of `window`, if trained."""
        ordered_rows = self._caches[cast(SlotCells, cells.ordered_table)].find_rows(window, ids)
        if not ordered_rows:
            return rows
        allowed = find_top_tokens(ordered_rows[0][0])
        return [
            ({token: row[token] for token in allowed if token in row}, activation)
            for row, activation in rows
        ]

    def _update_caches(self, scorer: Scorer) -> list[RowCache]:
        """Return the cache of each population of `scorer`, at the step of its history."""
        history, step = scorer.history, scorer.history.step
        voters = [*self._pool.pooled_populations, *scorer.slots]
        ordered = [cast(SlotCells, cells.ordered_table) for cells in scorer.discovered_symmetric]
        caches: list[RowCache] = []
        examples: list[tuple[Window, int]] = []
        for cells in (*voters, *ordered):
            if (cache := self._caches.get(cells)) is None:
                cache = self._caches[cells] = _create_cache(cells, min(self._pool.step, step))
            if cache.step < step:
                if len(examples) != step - cache.step:
                    examples = history.list_training_examples(cache.step)
                cache.learn(examples, history.vocabulary.ids)
            caches.append(cache)
        if self._step < step:
            self._long_rows.clear()
            self._step, self._last_kind = step, history.get_kind_at(step - 1)
        self._size = sum([cache.size for cache in self._caches.values()])
        return caches[: len(voters)]


def _create_cache(cells: Population, step: int) -> RowCache:
    return (
        ContextRowCache(cells, step) if isinstance(cells, ContextCells) else RowCache(cells, step)
    )
