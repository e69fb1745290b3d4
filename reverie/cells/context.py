"""Context cells, which match a whole window exactly or with one differing token."""

from typing import cast

import numpy as np

from reverie.cells.allocator import CellAllocator
from reverie.cells.population import Activations, PooledPopulation, Population
from reverie.cells.types import CellType, CellTypeSpec
from reverie.core.settings import Settings
from reverie.core.windows import TokenIds, Windows
from reverie.storage.arrays import Array
from reverie.storage.hamming_index import HammingIndex
from reverie.storage.hash_table import MISSING

NEAR_MATCH_TOTAL = 0.25


class ContextCells(PooledPopulation):
    """One cell for each distinct window."""

    def __init__(
        self, settings: Settings, allocator: CellAllocator, cell_type: CellType, spec: CellTypeSpec
    ) -> None:
        super().__init__(settings, allocator, cell_type, spec)
        self._hamming_index = HammingIndex(self.patterns)

    @property
    def is_lossless(self) -> bool:
        """Whether a row retains every token written to it: nothing decays or is evicted."""
        return self.settings.max_cells is None and not self.settings.forgetting

    def reuse_patterns(self, other: Population) -> None:
        super().reuse_patterns(other)
        self._hamming_index = cast(ContextCells, other)._hamming_index

    def flush(self) -> None:
        super().flush()
        self._hamming_index.index_new_patterns()

    def find_neighbours(self, windows: Windows) -> tuple[Array, Array]:
        """Return `(window index, row)` for each cell at Hamming distance 1 from `windows`."""
        window, patterns = self._hamming_index.find(windows.tokens)
        rows = self.allocator.find(patterns, windows.steps[window])
        is_allocated = rows != MISSING
        return (window, rows) if is_allocated.all() else (window[is_allocated], rows[is_allocated])

    def find_window_neighbours(self, tokens: TokenIds, step: int) -> Array:
        """Return the rows of `find_neighbours` for the one window `tokens` as of `step`."""
        patterns = self._hamming_index.find_one(tokens)
        rows = self.allocator.find(patterns, np.full(len(patterns), step))
        neighbours: Array = rows[rows != MISSING]
        return neighbours

    def compute_near_activation(self, length: Array | int, match_count: Array | int) -> Array:
        """Return the activation of each of `match_count` near matches of a window of `length`."""
        uncapped = self.activation * (1 - 1 / length) ** self.settings.match_sharpness
        activation: Array = np.minimum(uncapped, NEAR_MATCH_TOTAL / match_count)
        return activation


class NearMatches:
    """A voter for the context cells that differ from the window in one position.

    Near matches vote but do not learn. Their activations sum to at most `NEAR_MATCH_TOTAL`.
    """

    max_total_activation = NEAR_MATCH_TOTAL
    template = None

    def __init__(self, cells: ContextCells) -> None:
        self._cells = cells

    def activate(self, windows: Windows) -> Activations:
        """Return the activations of the near matches of `windows`."""
        window, rows = self._cells.find_neighbours(windows)
        match_counts = np.bincount(window, minlength=len(windows))
        activation = self._cells.compute_near_activation(
            windows.length.clip(1), match_counts.clip(1)
        )
        return Activations(self._cells, window, rows, activation[window], is_near_match=True)
