"""One cell's preferences, and the writes that produced them."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reverie.cells.allocator import NOT_EVICTED
from reverie.cells.labels import describe_rows, get_patterns
from reverie.cells.types import CellType
from reverie.core.templates import Template, select_template
from reverie.core.tokens import Text, Tokens, clean_token, format_tokens
from reverie.core.vocabulary import UNKNOWN
from reverie.errors import ReverieError
from reverie.inspect.timeline import Timeline
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array
from reverie.storage.sorted_run import WriteBatch

if TYPE_CHECKING:
    import pandas as pd


class Contribution(NamedTuple):
    """One write, which changed the preference for `token` from `before` to `after`."""

    # The field names are also the columns of `provenance`.
    step: int
    fact: Tokens
    token: str
    before: float
    update: float
    after: float
    amount: float
    """What remains of `update` after forgetting. A token's amounts sum to its preference."""


class Allocation(NamedTuple):
    """The interval of steps for which a cell holds one pattern."""

    pattern: Tokens
    allocated_at: int
    evicted_at: int | None


class Cell:
    """A read-only view of one cell, or of one binding of slot cells, at a model's step."""

    def __init__(
        self, model: Reverie, cell_type: int | str, tuned_to: Text, template: Template | None = None
    ) -> None:
        """Find the latest cell of `cell_type` that was allocated to the pattern `tuned_to`.

        For slot cells, `tuned_to` is a question with the binding, and `template` chooses among
        several that match it. Raises ReverieError if `model` has had no such cell.
        """
        self.cell_type = CellType.parse(cell_type)
        self.pattern = model.tokenise(tuned_to)
        self._model, self._vocabulary = model, model.history.vocabulary
        for population in model.populations:
            if population.cell_type is self.cell_type and template in (None, population.template):
                rows = population.find_rows(self.pattern, self._vocabulary.ids)
                rows = rows[population.allocator.allocated_at.values[rows] < model.step]
                if len(rows):
                    # The row stays in an array, which is what the tables take.
                    self._population, self._row = population, rows[-1:]
                    return
        raise ReverieError(
            f"No {self.cell_type} cell has learned from {format_tokens(self.pattern)} yet."
        )

    @property
    def cell_id(self) -> int:
        """The id of the cell, or of the binding, within its population."""
        return int(self._population.allocator.get_cell_ids(self._row)[0])

    @property
    def template(self) -> Template | None:
        """The template of slot cells, and None for the other types."""
        return self._population.template

    @property
    def tuned_to(self) -> str:
        """The pattern or the binding, as display text."""
        return describe_rows(self._population, self._row, self._vocabulary.tokens)[0]

    @property
    def evicted_at(self) -> int | None:
        """The step at which another pattern took the cell, or None if none has."""
        return self._get_allocation(self._row).evicted_at

    @cached_property
    def preferences(self) -> dict[str, float]:
        """The raw preferences, largest first. After an eviction they are the final ones."""
        steps = np.array([self._model.step])
        _, token_ids, values = self._population.read_preferences(self._row, steps)
        order = np.argsort(-values, kind="stable")
        return dict(zip(self._decode_tokens(token_ids[order]), values[order].tolist(), strict=True))

    def list_allocations(self) -> list[Allocation]:
        """Return the cell's allocations so far, in order. A binding has exactly one."""
        allocator = self._population.allocator
        rows = self._row if self.template else allocator.get_cell_rows(self.cell_id)
        rows = rows[allocator.allocated_at.values[rows] < self._model.step]
        return [self._get_allocation(rows[index : index + 1]) for index in range(len(rows))]

    def list_write_steps(self, token: str | None = None) -> Array:
        """Return the step of each write of `token`, or of every write if it is None."""
        return self._writes.steps[self._find_write_ordinals(token)] + 1

    def list_contributions(
        self, timeline: Timeline, token: str | None = None, selection: slice = slice(None)
    ) -> list[Contribution]:
        """Return the `selection` of the writes of `token`, or of all writes if it is None.

        The writes are in step order, and `timeline` supplies their facts.
        """
        all_ordinals = self._find_write_ordinals(token)
        indices = range(len(all_ordinals))[selection]
        if not indices:
            return []
        # Each value depends on the previous write, so the whole enclosing range is computed.
        first_index, last_index = sorted((indices[0], indices[-1]))
        ordinals = all_ordinals[first_index : last_index + 1]
        retention, write_size = self._population.table.retention, self._population.write_size
        steps = self._writes.steps[ordinals] + 1
        weights = 0.5 ** self._writes.weight_exponents[ordinals]
        updates = weights * write_size
        values_before = self._compute_weights_before(ordinals, weights) * write_size
        values_after = values_before * retention + updates
        amounts = updates * retention ** (len(self._writes.steps) - 1 - ordinals)
        contributions = list(
            map(
                Contribution,
                steps.tolist(),
                (example.tokens for example in timeline.get_examples(steps)),
                self._decode_tokens(self._writes.columns[ordinals]),
                *(column.tolist() for column in (values_before, updates, values_after, amounts)),
                strict=True,
            )
        )
        return [contributions[index - first_index] for index in indices]

    @cached_property
    def _writes(self) -> WriteBatch:
        return self._population.table.get_row_writes(int(self._row[0]), self._model.step)

    def _decode_tokens(self, token_ids: Array) -> list[str]:
        tokens = self._vocabulary.tokens
        return [tokens[token_id] for token_id in token_ids.tolist()]

    def _find_write_ordinals(self, token: str | None) -> Array:
        """Return the indices in `_writes` of the writes of `token`, or of all if it is None."""
        if token is None:
            return np.arange(len(self._writes.steps))
        token_id = self._vocabulary.ids.get(clean_token(token), UNKNOWN)
        return np.flatnonzero(self._writes.columns == token_id)

    def _compute_weights_before(self, ordinals: Array, weights: Array) -> Array:
        """Return the written token's total weight just before each write in `ordinals`.

        Within their range, `ordinals` must include every write of each token that they include.
        """
        table = self._population.table
        _, initial_ids, initial_totals = table.read(self._row, self._writes.steps[ordinals[:1]])
        # Decay is applied lazily, so each total is stored with the ordinal at which it is valid.
        totals = {
            token_id: (total, int(ordinals[0]))
            for token_id, total in zip(initial_ids.tolist(), initial_totals.tolist(), strict=True)
        }
        token_ids, results = self._writes.columns[ordinals].tolist(), []
        for ordinal, token_id, weight in zip(
            ordinals.tolist(), token_ids, weights.tolist(), strict=True
        ):
            total, valid_at = totals.get(token_id, (0.0, ordinal))
            total *= table.retention ** (ordinal - valid_at)
            results.append(total)
            totals[token_id] = (total * table.retention + weight, ordinal + 1)
        return np.array(results)

    def _get_allocation(self, row: Array) -> Allocation:
        allocator = self._population.allocator
        eviction_step = int(allocator.get_eviction_steps(row)[0])
        is_evicted = eviction_step != NOT_EVICTED and eviction_step < self._model.step
        return Allocation(
            pattern=get_patterns(self._population, row, self._vocabulary.tokens)[0],
            allocated_at=int(allocator.allocated_at.values[row[0]]) + 1,
            evicted_at=eviction_step + 1 if is_evicted else None,
        )


def provenance(
    model: Reverie,
    cell_type: int | str,
    tuned_to: Text,
    token: str | None = None,
    template: str | Template | None = None,
) -> pd.DataFrame:
    """List the writes to one cell.

    Args:
        model: The model, at its current step.
        cell_type: The cell's type, as a constant such as `SLOT` or a name such as "slot".
        tuned_to: The cell's pattern. For slot cells, a question that has the binding.
        token: The token whose writes to list. The default is every token.
        template: The template of the slot cells, if several match `tuned_to`.

    Returns:
        One row per write: `step`, `fact`, `token`, the preference `before` it, the `update`, the
        preference `after` it, and the `amount` of the update that forgetting has left. A token's
        amounts sum to its preference.

    Raises:
        ReverieError: `cell_type`, `token` or `template` is invalid, or no such cell is written.
    """
    import pandas as pd

    if template is not None:
        template = select_template(model.templates, template)
    writes = Cell(model, cell_type, tuned_to, template).list_contributions(Timeline(model), token)
    table = pd.DataFrame(writes, columns=list(Contribution._fields))
    return table.assign(fact=[format_tokens(write.fact) for write in writes])
