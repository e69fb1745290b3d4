"""A lazy list of a model's cells, which decodes only the entries that are requested."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reverie.cells.labels import get_patterns
from reverie.cells.population import Population
from reverie.cells.types import CellType
from reverie.core.tokens import Text, Tokens, format_tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

_SEARCH_BATCH_SIZE = 1 << 16


class CellSummary(NamedTuple):
    """One allocated cell, or one binding of a template's slot cells."""

    cell_type: CellType
    cell_id: int
    pattern: Tokens
    activation: float
    write_count: int


class CellList:
    """The allocated cells and the bindings of a model that match a filter."""

    def __init__(
        self,
        model: Reverie,
        window: Text = (),
        required_tokens: Tokens = (),
        cell_types: Collection[CellType] = (),
    ) -> None:
        """List the cells of `model` whose patterns contain all of `required_tokens`.

        `window` determines the activations. If `cell_types` is empty, every type is listed.
        """
        self._model = model
        self._populations = [
            population
            for population in model.populations
            if not cell_types or population.cell_type in cell_types
        ]
        self._cell_ids = [
            _find_matching_cells(model, population, required_tokens)
            for population in self._populations
        ]
        self._offsets = np.cumsum([0, *map(len, self._cell_ids)])
        self._activations = self._compute_activations(window)

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def sort_by_activation(self, start: int, stop: int) -> Array:
        """Return the slice from `start` to `stop` of the indices, most active first."""
        activations = self._activations
        active = np.array(
            sorted(activations, key=lambda index: (-activations[index], index)), np.int64
        )
        inactive = np.setdiff1d(np.arange(min(stop, len(self))), active)
        return np.concatenate([active, inactive])[start:stop]

    def get_summaries(self, indices: Array) -> list[CellSummary]:
        """Return the entry at each of `indices`."""
        model, summaries = self._model, {}
        for population, cell_ids, offset in self._iter_sections():
            section_indices = indices[(indices >= offset) & (indices < offset + len(cell_ids))]
            if not len(section_indices):
                continue
            selected_ids = cell_ids[section_indices - offset]
            rows = population.allocator.get_resident_rows(model.step)[selected_ids]
            for index, cell_id, pattern, write_count in zip(
                section_indices.tolist(),
                selected_ids.tolist(),
                get_patterns(population, rows, model.history.vocabulary.tokens),
                population.table.count_writes(rows, model.step).tolist(),
                strict=True,
            ):
                activation = self._activations.get(index, 0.0)
                summaries[index] = CellSummary(
                    population.cell_type, cell_id, pattern, activation, write_count
                )
        return [summaries[index] for index in indices.tolist()]

    def _iter_sections(self) -> Iterator[tuple[Population, Array, int]]:
        """Yield each population with its listed cell ids and the list index of the first."""
        return zip(self._populations, self._cell_ids, self._offsets[:-1].tolist(), strict=True)

    def _compute_activations(self, window: Text) -> dict[int, float]:
        """Return the activation of each active entry, by list index."""
        activations: dict[int, float] = {}
        for batch in self._model.predict(window).vote_batches:
            for population, cell_ids, offset in self._iter_sections():
                if batch.activations.population is population and len(cell_ids):
                    active_ids = population.allocator.get_cell_ids(batch.activations.row)
                    positions = cell_ids.searchsorted(active_ids).clip(max=len(cell_ids) - 1)
                    is_listed = cell_ids[positions] == active_ids
                    indices = (offset + positions[is_listed]).tolist()
                    values = batch.activations.activation[is_listed].tolist()
                    activations.update(zip(indices, values, strict=True))
        return activations


def list_cells(model: Reverie, window: Text = ()) -> pd.DataFrame:
    """List every allocated cell and every binding.

    Args:
        model: The model, at its current step.
        window: The question that determines the activations.

    Returns:
        One row per cell or binding: `cell_type`, `cell` (its id), `tuned_to`, `activation` and
        `writes` (their number).

    Raises:
        ReverieError: `window` cannot be tokenised.
    """
    import pandas as pd

    cells = CellList(model, window)
    summaries = cells.get_summaries(np.arange(len(cells)))
    rows = [
        (str(cell_type), cell_id, format_tokens(pattern), activation, write_count)
        for cell_type, cell_id, pattern, activation, write_count in summaries
    ]
    return pd.DataFrame(rows, columns=["cell_type", "cell", "tuned_to", "activation", "writes"])


def _find_matching_cells(model: Reverie, population: Population, tokens: Tokens) -> Array:
    """Return the ids of the cells whose patterns contain `tokens`, counting repeats."""
    allocator, token_ids = population.allocator, model.history.vocabulary.ids
    rows = allocator.get_resident_rows(model.step)
    # A template's fixed tokens belong to all its bindings, and are not stored with them.
    fixed_tokens = population.template.elements if population.template else ()
    required_counts = Counter(
        token_ids.get(token, UNKNOWN) for token in tokens if token not in fixed_tokens
    )
    if not required_counts:
        return np.arange(len(rows), dtype=np.int32)
    is_match = np.ones(len(rows), bool)
    for start in range(0, len(rows), _SEARCH_BATCH_SIZE):
        batch = slice(start, start + _SEARCH_BATCH_SIZE)
        if population.template and population.template.has_opaque_keys:
            # The stored pattern is the number of a key, and holds no token ids.
            patterns = np.array(population.get_pattern_token_ids(rows[batch])).T
        else:
            patterns = population.patterns.get_tokens(allocator.get_pattern_ids(rows[batch]))
        for token_id, count in required_counts.items():
            is_match[batch] &= (patterns == token_id).sum(axis=0) >= count
    return np.flatnonzero(is_match).astype(np.int32)
