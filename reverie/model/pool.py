"""The pool of cells: state derived from the history, readable as of any step."""

import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from threading import RLock
from typing import Any

import numpy as np

from reverie.cells.allocator import CellAllocator, LruCellAllocator
from reverie.cells.context import ContextCells, NearMatches
from reverie.cells.population import PooledPopulation, Population, Voter, Writes
from reverie.cells.registry import compute_initial_sizes, select_cell_types
from reverie.cells.slot import SlotCells
from reverie.cells.types import CONTEXT
from reverie.core.history import History, SegmentKind
from reverie.core.plugins import get_plugin_revision
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.windows import Windows
from reverie.discovery.engine import DiscoveryEngine
from reverie.discovery.laws.registry import select_laws
from reverie.storage.arrays import Array

# Small enough for a batch to fit in the CPU cache.
_STEPS_PER_BATCH = 1 << 17
# More threads would only add memory: the context cells alone are nearly half the work.
_THREAD_COUNT = 2


class Pool:
    """All the populations of a model, trained up to `step`.

    `exact_voters` are the context cells. `partial_voters` match only part of the window, and
    their total activation is bounded.
    """

    def __init__(self, settings: Settings) -> None:
        self.step = 0
        self.lock = RLock()
        """Held while the pool, or a cache in front of it, catches up with a history."""
        self.can_evict = settings.max_cells is not None
        self._last_kind: SegmentKind | None = None
        self._spare_capacity = (settings.max_cells or 0) - settings.initial_cells
        allocator_class = CellAllocator if settings.max_cells is None else LruCellAllocator
        specs = select_cell_types(settings)
        sizes = compute_initial_sizes(settings, specs)
        self.pooled_populations: list[Population] = [
            (ContextCells if cell_type is CONTEXT else PooledPopulation)(
                settings, allocator_class(sizes[cell_type]), cell_type, spec
            )
            for cell_type, spec in specs.items()
            if sizes[cell_type]
        ]
        if settings.extra_laws:
            # Laws are fitted lazily, but a missing one is refused now.
            select_laws(settings)
        self._plugin_revision = get_plugin_revision()
        # True during training, and after an exception has left the tables between two steps.
        self._is_partly_trained = False
        self._slots = {
            template: SlotCells(settings, template)
            for template in settings.templates
            if settings.slot_cell_count
        }
        self._settings = settings
        self._history = History(settings.min_window_width)
        self.discovery_engine = DiscoveryEngine(settings)
        context = [cells for cells in self.pooled_populations if isinstance(cells, ContextCells)]
        self.exact_voters: list[Voter] = [*context]
        self.partial_voters: list[Voter] = [
            *(cells for cells in self.pooled_populations if cells not in context),
            *map(NearMatches, context),
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=RLock())

    def reuse_tables(self, other: Pool, history: History) -> bool:
        """Share the compatible state of `other`, which was trained on the windows of `history`.

        Return False, with nothing shared, if the cell types differ or a plug-in has been replaced.
        Otherwise this pool becomes read-only.
        """
        settings, other_settings = self._settings, other._settings
        if self._get_reuse_key() != other._get_reuse_key():
            return False
        has_same_capacity = settings.capacity_key == other_settings.capacity_key
        for cells, source in zip(self.pooled_populations, other.pooled_populations, strict=True):
            if has_same_capacity:
                cells.reuse_tables(source)
            else:
                cells.reuse_patterns(source)
        if not has_same_capacity:
            self._train_populations(self.pooled_populations, history, 0)
        self.step, self._last_kind, self._history = other.step, other._last_kind, other._history
        self._slots = {}
        if settings.slot_cell_count:
            # Iterate over a copy, because another thread may add a template to `other`.
            for template, source in other._slots.copy().items():
                self._slots[template] = SlotCells(settings, template)
                self._slots[template].reuse_tables(source)
        if settings.has_discovery and settings.discovery_key == other_settings.discovery_key:
            self.discovery_engine = other.discovery_engine
        elif settings.has_discovery:
            self.discovery_engine.update_from_history(history)
        return True

    def _get_reuse_key(self) -> tuple[object, ...]:
        # An extra type without cells still changes the initial sizes of the others.
        cell_types = [cells.cell_type for cells in self.pooled_populations]
        return cell_types, self._settings.extra_cell_types, self._plugin_revision

    def get_slot_cells(self, template: Template) -> SlotCells:
        """Return the slot cells of `template`, training them on the history on first use."""
        if (cells := self._slots.get(template)) is not None:
            return cells
        cells = SlotCells(self._settings, template)
        if not cells.copies:
            return cells
        with self.lock:
            if cells.ordered_table and (ordered := self._slots.get(cells.ordered_table.template)):
                cells.ordered_table = ordered
            trained = self._slots.values()
            untrained = [table for table in _list_slot_tables([cells]) if table not in trained]
            self._train_populations(untrained, self._history, 0)
            return self._slots.setdefault(template, cells)

    def list_slot_cells(self, templates: Iterable[Template]) -> list[SlotCells]:
        """Return the slot cells of each of `templates`, or none if `slot_cell_count` is 0."""
        return list(map(self.get_slot_cells, templates)) if self._settings.slot_cell_count else []

    def get_discovery_engine(self, history: History) -> DiscoveryEngine:
        """Return the discovery engine, or a temporary one for `history` if discovery is off."""
        if self._settings.has_discovery:
            return self.discovery_engine
        engine = DiscoveryEngine(self._settings)
        engine.update_from_history(history)
        return engine

    def is_consistent_with(self, history: History) -> bool:
        """Return False if `history` now reads a learned stream as a fact, or the reverse.

        It is also False once training has raised an exception.
        """
        with self.lock:
            if self._is_partly_trained:
                return False
            return self._last_kind is None or history.get_kind_at(self.step - 1) is self._last_kind

    def update_discovery(self, history: History) -> None:
        """Pass the new facts of `history` to the discovery engine, if discovery is on."""
        if self._settings.has_discovery:
            with self.lock:
                self.discovery_engine.update_from_history(history)

    def update_from_history(self, history: History) -> None:
        """Learn the tokens of `history` from `step` onwards."""
        self.update_discovery(history)
        self._update_populations(history)

    def get_trained_pool(self, snapshot: History) -> Pool:
        """Return a pool whose cells have learned `snapshot`, an earlier state of the history.

        It is this one, unless this one has learned the tail of `snapshot` as another kind.
        """
        with self.lock:
            last = min(self.step, snapshot.step) - 1
            is_valid = last < 0 or self._history.get_kind_at(last) is snapshot.get_kind_at(last)
            pool = self if is_valid and not self._is_partly_trained else Pool(self._settings)
            pool._update_populations(snapshot)
        return pool

    def _update_populations(self, history: History) -> None:
        with self.lock:
            if self.step < history.step:
                populations = [*self.pooled_populations, *_list_slot_tables(self._slots.values())]
                self._is_partly_trained = True
                self._train_populations(populations, history, self.step)
                self._is_partly_trained = False
                self._history = history.get_snapshot()
                self.step, self._last_kind = history.step, history.get_kind_at(history.step - 1)

    def _train_populations(
        self, populations: list[Population], history: History, first_step: int
    ) -> None:
        starts = range(first_step, history.step, _STEPS_PER_BATCH)
        with ThreadPoolExecutor(_THREAD_COUNT) as executor:
            # Populations share no mutable state, and NumPy releases the GIL.
            use_threads = len(starts) > 1 and sys.platform != "emscripten"
            map_function = executor.map if use_threads else map
            for start in starts:
                stop = min(start + _STEPS_PER_BATCH, history.step)
                windows, tokens = history.get_training_windows(start, stop), history.tokens.values
                arguments = repeat(windows), repeat(tokens[start:stop])
                writes = list(map_function(_compute_writes, populations, *arguments))
                self._grow_capacity(dict(zip(populations, writes, strict=True)))
                list(map_function(lambda cells, batch: cells.learn(batch), populations, writes))
            list(map_function(lambda cells: cells.flush(), populations))

    def _grow_capacity(self, writes: dict[Population, Writes]) -> None:
        """Distribute the remaining capacity below `max_cells` in order of demand."""
        if self._spare_capacity <= 0:
            return
        writes_by_allocator = {
            cells.allocator: batch
            for cells, batch in writes.items()
            if isinstance(cells.allocator, LruCellAllocator)
        }
        if not writes_by_allocator:
            return
        growth_steps = [
            allocator.find_growth_steps(batch.patterns, batch.steps)
            for allocator, batch in writes_by_allocator.items()
        ]
        requesters = np.repeat(np.arange(len(growth_steps)), [len(steps) for steps in growth_steps])
        request_order = np.concatenate(growth_steps).argsort(kind="stable")
        granted = requesters[request_order[: self._spare_capacity]]
        for index, allocator in enumerate(writes_by_allocator):
            allocator.capacity += int((granted == index).sum())
        self._spare_capacity -= len(granted)


def _list_slot_tables(slots: Iterable[SlotCells]) -> list[Population]:
    """Return the distinct `slots` and their ordered tables."""
    return list(
        dict.fromkeys(cells for slot in slots for cells in (slot, slot.ordered_table) if cells)
    )


def _compute_writes(cells: Population, windows: Windows, tokens: Array) -> Writes:
    # Not `operator.methodcaller`: Pyodide crashes when it collects one that is in a reference
    # cycle, as one is after a plug-in raises an exception.
    return cells.compute_writes(windows, tokens)
