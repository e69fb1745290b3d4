"""The behaviour that all cell types share: allocation, learning and voting."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from reverie.cells.allocator import CellAllocator
from reverie.cells.function_selector import FunctionSelector
from reverie.cells.matching import Matches, WindowMatches
from reverie.cells.types import CELL_TYPES, CellType, CellTypeSpec
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.core.windows import Window, Windows
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING
from reverie.storage.pattern_index import EMPTY, PatternIndex
from reverie.storage.sorted_run import Entries
from reverie.storage.versioned_table import VersionedSparseTable


class Writes(NamedTuple):
    """Parallel arrays of pending updates: at a step, a pattern id was followed by a token id."""

    steps: Array
    patterns: Array
    tokens: Array
    weight_exponents: Array | None


class VoteSource(Protocol):
    """Cells that can vote: a population or a law."""

    @property
    def cell_type(self) -> CellType: ...

    @property
    def template(self) -> Template | None: ...

    @property
    def copies(self) -> int: ...

    def read_voting_preferences(self, rows: Array, steps: Array) -> Entries: ...


class Activations(NamedTuple):
    """The allocated cells that a batch of windows activates, as parallel arrays."""

    population: VoteSource
    window: Array
    row: Array
    activation: Array
    is_near_match: bool = False


class Voter(Protocol):
    """Computes the activations of one group of cells."""

    @property
    def template(self) -> Template | None:
        """The template that a window must match to activate any cell, if there is one."""

    @property
    def max_total_activation(self) -> float:
        """An upper bound on the sum of the activations for one window."""

    def activate(self, windows: Windows) -> Activations: ...


class Population(ABC):
    """All the cells of one type.

    A subclass sets `cell_type` and `activation`, and matches windows. `copies` is the number of
    identical cells that each table row represents.
    """

    cell_type: CellType
    activation: float
    normalises_votes: ClassVar[bool] = True
    """Whether a cell votes with its preferences scaled to sum to 1, so write counts cancel."""
    template: Template | None = None

    def __init__(self, settings: Settings, allocator: CellAllocator) -> None:
        self.settings = settings
        self.allocator = allocator
        self.patterns = PatternIndex()
        self.table = VersionedSparseTable(retention=1 - settings.forgetting)
        self.copies = 1

    @abstractmethod
    def match(self, windows: Windows) -> Matches:
        """Return the patterns that this cell type extracts from `windows`."""

    @abstractmethod
    def match_window(self, window: Window, ids: Mapping[str, int]) -> WindowMatches:
        """Return `match` for one `window`, whose tokens are encoded by `ids`."""

    @property
    def max_total_activation(self) -> float:
        """An upper bound on the sum of the activations for one window."""
        return self.activation

    @property
    def write_size(self) -> float:
        """The amount that a write at full activation adds to a preference."""
        return self.settings.learning_rate * self.activation

    def reuse_tables(self, other: Population) -> None:
        """Share, read-only, the state of `other`, whose settings must cause the same writes."""
        allocator = copy(other.allocator)
        allocator.initial_capacity = self.allocator.initial_capacity
        overrides = {
            "settings": self.settings,
            "copies": self.copies,
            "allocator": allocator,
            "table": other.table.with_retention(self.table.retention),
        }
        vars(self).update(vars(other) | overrides)

    def reuse_patterns(self, other: Population) -> None:
        """Share the pattern index of `other`, which must contain every pattern to be learned."""
        self.patterns = other.patterns

    def compute_writes(self, windows: Windows, next_tokens: Array) -> Writes:
        """Return the writes for `windows` followed by `next_tokens`, without applying them."""
        window, patterns, exponents = self.match(windows)
        ids = self.patterns.add(patterns)
        return Writes(windows.steps[window], ids, next_tokens[window], exponents)

    def learn(self, writes: Writes) -> None:
        """Allocate cells for `writes` and apply them. They are readable after `flush`."""
        rows = self.allocator.assign(writes.patterns, writes.steps)
        self.table.write(writes.steps, rows, writes.tokens, writes.weight_exponents)

    def flush(self) -> None:
        """Make the learned writes readable."""
        self.table.flush()

    def activate(self, windows: Windows) -> Activations:
        """Return the cells that match `windows` exactly."""
        return self._compute_activations(windows, self.allocator.find)

    def find_written_cells(self, windows: Windows) -> Activations:
        """Return the cells that the training `windows` wrote to."""
        return self._compute_activations(windows, self.allocator.find_written_rows)

    def _compute_activations(
        self, windows: Windows, find_allocations: Callable[[Array, Array], Array]
    ) -> Activations:
        window, patterns, exponents = self.match(windows)
        rows = find_allocations(self.patterns.find(patterns), windows.steps[window])
        is_allocated = rows != MISSING
        weights = np.ones(len(rows)) if exponents is None else 0.5**exponents
        activation = self.activation * weights
        return Activations(self, window[is_allocated], rows[is_allocated], activation[is_allocated])

    def read_preferences(self, rows: Array, steps: Array) -> Entries:
        """Return the raw preferences of each `rows[i]` as of `steps[i]`."""
        request, token, weight = self.table.read(rows, steps)
        return Entries(request, token, weight * self.write_size)

    def read_voting_preferences(self, rows: Array, steps: Array) -> Entries:
        """Return `read_preferences`, scaled to sum to 1 if `normalises_votes`."""
        if not self.normalises_votes:
            return self.read_preferences(rows, steps)
        request, token, weight = self.table.read(rows, steps)
        return Entries(request, token, weight / np.bincount(request, weight)[request])

    def encode_pattern(self, tokens: Tokens, ids: Mapping[str, int]) -> list[int] | None:
        """Return the `ids` of `tokens`, newest first, or None if this type cannot match them."""
        return [ids.get(token, UNKNOWN) for token in reversed(tokens)]

    def find_rows(self, tokens: Tokens, ids: Mapping[str, int]) -> Array:
        """Return every row ever allocated to `tokens`, oldest first. `ids` encodes the tokens."""
        pattern = self.encode_pattern(tokens, ids)
        pattern_id = self.patterns.find(np.array([pattern]).T)[0] if pattern else MISSING
        return self.allocator.get_pattern_rows(int(pattern_id))

    def get_pattern_token_ids(self, rows: Array) -> list[list[int]]:
        """Return the token ids of the pattern of each of `rows`, oldest first."""
        padded = self.patterns.get_tokens(self.allocator.get_pattern_ids(rows))[::-1].T.tolist()
        return [[token for token in pattern if token != EMPTY] for pattern in padded]


class PooledPopulation(Population):
    """The cells of the registered `cell_type`, which `spec` declares."""

    def __init__(
        self, settings: Settings, allocator: CellAllocator, cell_type: CellType, spec: CellTypeSpec
    ) -> None:
        super().__init__(settings, allocator)
        self.cell_type, self.activation, self._selector = cell_type, spec.activation, spec.selector
        self._max_total_activation = spec.max_total_activation

    def __getstate__(self) -> dict[str, Any]:
        # A lambda cannot be pickled, so the selector is found again by the type's name.
        return {**vars(self), "_selector": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _selector=CELL_TYPES.get(str(state["cell_type"])).selector)

    @property
    def max_total_activation(self) -> float:
        return self._max_total_activation

    def match(self, windows: Windows) -> Matches:
        return self._selector.match(windows)

    def match_window(self, window: Window, ids: Mapping[str, int]) -> WindowMatches:
        selector = self._selector
        if type(selector) is FunctionSelector:  # Faster than `isinstance`, once for each token.
            return selector.match_window(window)
        return selector.match_window(window.tokens)
