"""The activations of a model's cells, and their recent writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from reverie.cells.labels import get_patterns
from reverie.cells.population import Population
from reverie.cells.slot import SlotCells
from reverie.cells.types import CellType
from reverie.core.templates import Template
from reverie.core.tokens import format_tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.model.prediction import Prediction
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array

_MAX_CACHED_PATTERNS = 4096


@dataclass(frozen=True)
class CellGroup:
    """The cells of one type, or the slot cells of one template, as one window activates them."""

    cell_type: CellType
    template: Template | None
    size: int
    allocated_count: int
    """Cells are allocated in id order, so the ids from this one on are free."""
    activations: dict[int, float]
    """The activation of each active cell, by id."""
    population: Population
    step: int


class PatternFormatter:
    """Formats the patterns of a trained model's cells, and caches the most recent."""

    def __init__(self, model: Reverie) -> None:
        self._vocabulary = model.history.vocabulary.tokens
        self._texts: WeakKeyDictionary[Population, dict[int, str]] = WeakKeyDictionary()

    def format_patterns(self, group: CellGroup, cell_ids: Sequence[int]) -> list[str]:
        """Return the pattern, or the template, of each of the allocated `cell_ids` in `group`."""
        if group.template:
            return [str(group.template)] * len(cell_ids)
        population = group.population
        # A cell can be reused, but a row keeps its pattern.
        rows = population.allocator.get_resident_rows(group.step)[list(cell_ids)].tolist()
        texts = self._texts.get(population, {})
        if missing_rows := [row for row in rows if row not in texts]:
            patterns = get_patterns(population, np.array(missing_rows), self._vocabulary)
            # Threads share the dictionary, so it is replaced and never modified.
            texts = texts | dict(zip(missing_rows, map(format_tokens, patterns), strict=True))
            self._texts[population] = texts if len(texts) <= _MAX_CACHED_PATTERNS else {}
        return [texts[row] for row in rows]


def build_cell_groups(model: Reverie, prediction: Prediction) -> list[CellGroup]:
    """Return a group for each population of `model`, with the activations of its `prediction`."""
    groups = []
    for population in model.populations:
        template, allocator = population.template, population.allocator
        activations: dict[int, float] = {}
        if template:
            size = allocated_count = population.copies
            if template in prediction.bindings:
                activations = dict.fromkeys(range(size), population.activation)
        else:
            allocated_count = allocator.count_allocated(model.step)
            size = max(allocated_count, allocator.initial_capacity)
            for batch in prediction.vote_batches:
                if batch.activations.population is population:
                    cell_ids = allocator.get_cell_ids(batch.activations.row).tolist()
                    values = batch.activations.activation.tolist()
                    activations.update(zip(cell_ids, values, strict=True))
        groups.append(
            CellGroup(
                population.cell_type,
                template,
                size,
                allocated_count,
                activations,
                population,
                model.step,
            )
        )
    return groups


def find_slot_write_steps(model: Reverie, prediction: Prediction) -> Array:
    """Return the sorted steps at which the bindings of `prediction` were taught its token."""
    token_id = model.history.vocabulary.ids.get(prediction.token or "", UNKNOWN)
    step_arrays: list[Array] = [np.empty(0, int)]
    for batch in prediction.vote_batches:
        if isinstance(population := batch.activations.population, SlotCells):
            writes = population.table.get_row_writes(int(batch.activations.row[0]), model.step)
            step_arrays.append(writes.steps[writes.columns == token_id])
    steps: Array = np.sort(np.concatenate(step_arrays)) + 1
    return steps
