"""The distinct taught facts, as arrays of token ids."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reverie.core.history import History, SegmentKind
from reverie.discovery.row_index import RowIndex, find_first_indices
from reverie.storage.arrays import Array, GrowableArray

NO_STEP = np.iinfo(np.int32).max
"""The step of an event that does not occur. It is greater than every real step."""
_MIN_FACT_LENGTH = 3


@dataclass(frozen=True)
class FactArrays:
    """Distinct facts in training order."""

    values: Array
    """Shape (facts, positions): whole questions, or only their wildcard values."""
    answers: Array
    steps: Array
    """The step at which each fact was first taught."""

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, index: slice | Array) -> FactArrays:
        return FactArrays(self.values[index], self.answers[index], self.steps[index])

    @property
    def width(self) -> int:
        """The number of columns in `values`."""
        return int(self.values.shape[1])

    def get_step(self, index: int) -> int:
        """Return the step of the fact at `index`, or `NO_STEP` if there is no such fact yet."""
        return int(self.steps[index]) if index < len(self.steps) else NO_STEP

    def count_taught(self, step: int) -> int:
        """Return the number of facts taught at or before `step`."""
        if not len(self.steps) or step >= self.steps.item(-1):
            return len(self.steps)
        return int(self.steps.searchsorted(np.int32(step), "right"))

    def count_conflicts(self, step: int) -> int:
        """Return the number of facts taught by `step` whose question has several answers then."""
        return int(self._sorted_conflict_steps.searchsorted(step, "right"))

    def count_questions(self) -> tuple[int, int]:
        """Return the numbers of taught and untaught questions over each position's values."""
        taught_count = len(self) - int(np.count_nonzero(self._is_repeated_question))
        total_count = math.prod(count_distinct(column) for column in self.values.T)
        return taught_count, total_count - taught_count

    def find_indices(self, values: Array) -> Array:
        """Return the index of the first fact with each row of `values`, or `MISSING`."""
        return self._question_index.find(values, len(self))

    def group_by_wildcards(self, wildcards: tuple[int, ...]) -> Array:
        """Return, for each fact, the index of the first fact with its values in `wildcards`."""
        if wildcards not in self._groups:
            self._groups[wildcards] = find_first_indices(self.values[:, wildcards])
        return self._groups[wildcards]

    @cached_property
    def conflict_steps(self) -> Array:
        """For each fact, the step at which its question got a second answer, or `NO_STEP`."""
        first_indices = self._question_index.first_indices.values[: len(self)]
        steps, is_repeat = np.full(len(self), NO_STEP), self._is_repeated_question
        np.minimum.at(steps, first_indices[is_repeat], self.steps[is_repeat].astype(steps.dtype))
        return np.asarray(steps.take(first_indices))

    @cached_property
    def surprisal_bits(self) -> Array:
        """For each fact, the surprisal of its answer under the empirical answer distribution."""
        return np.asarray(-np.log2(np.bincount(self.answers)[self.answers] / max(len(self), 1)))

    @cached_property
    def _groups(self) -> dict[tuple[int, ...], Array]:
        return {}

    @cached_property
    def _is_repeated_question(self) -> Array:
        first_indices = self._question_index.first_indices.values[: len(self)]
        return np.asarray(first_indices != np.arange(len(self)))

    @cached_property
    def _sorted_conflict_steps(self) -> Array:
        return np.sort(np.maximum(self.conflict_steps, self.steps))

    @cached_property
    def _question_index(self) -> RowIndex:
        return self._build_question_index()

    def _build_question_index(self) -> RowIndex:
        index = RowIndex()
        index.extend(self.values)
        return index


@dataclass(frozen=True)
class _TablePrefix(FactArrays):
    """The leading facts of a `FactTable`. All prefixes of a table extend one `shared_index`."""

    shared_index: RowIndex

    def _build_question_index(self) -> RowIndex:
        if (indexed_count := len(self.shared_index.first_indices)) < len(self):
            self.shared_index.extend(self.values[indexed_count:])
        return self.shared_index


class FactTable:
    """An append-only list of facts with `width` values each.

    Attributes:
        facts: An immutable view of the current contents.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._tokens, self._steps = GrowableArray(), GrowableArray()
        self._question_index = RowIndex()
        self.facts = self.get_prefix(0)

    def extend(self, rows: Array, steps: Array) -> None:
        """Append `rows`, each of which is values and then an answer, taught at `steps`."""
        self._tokens.extend(rows.ravel())
        self._steps.extend(steps)
        self.facts = self.get_prefix(len(self._steps))

    def get_rows(self) -> Array:
        """Return a row for each fact: its values and then its answer."""
        return self._tokens.values.reshape(-1, self._width + 1)

    def get_prefix(self, count: int) -> FactArrays:
        """Return the first `count` facts."""
        rows, steps = self.get_rows(), self._steps.values[:count]
        return _TablePrefix(rows[:count, :-1], rows[:count, -1], steps, self._question_index)


class FactLog:
    """The facts of a history, deduplicated because a repeat adds no evidence.

    Attributes:
        tables: The facts for each question length, in ascending order of length.
    """

    def __init__(self) -> None:
        self.tables: dict[int, FactTable] = {}
        self._segment_count = 0
        self._indices: dict[int, RowIndex] = {}

    def update_from_history(self, history: History) -> bool:
        """Read the unread segments of `history`, and return whether they had a new fact."""
        start, self._segment_count = self._segment_count, len(history.ends)
        ends, tokens = history.ends.values[start:], history.tokens.values
        if not len(ends):
            return False
        first_step = history.ends.values.item(start - 1) if start else 0
        if len(ends) == 1:
            is_fact = history.kinds.values.item(start) == SegmentKind.FACT
            return is_fact and self._add_facts(tokens[None, first_step : ends.item()], ends)
        lengths = np.diff(ends, prepend=first_step)
        lengths[history.kinds.values[start:] != SegmentKind.FACT] = 0
        has_new_facts = False
        for length in np.bincount(lengths).nonzero()[0].tolist():
            fact_ends = ends[lengths == length]
            rows = tokens[fact_ends[:, None] + np.arange(-length, 0, dtype=ends.dtype)]
            has_new_facts |= self._add_facts(rows, fact_ends)
        return has_new_facts

    def _add_facts(self, rows: Array, steps: Array) -> bool:
        """Store the new facts among `rows`, taught at `steps`. Return whether there were any."""
        if rows.shape[1] < _MIN_FACT_LENGTH:
            return False
        length = rows.shape[1] - 1
        if length not in self.tables:
            self._indices[length] = RowIndex()
            self.tables = dict(sorted({**self.tables, length: FactTable(length)}.items()))
        index = self._indices[length]
        start = len(index.first_indices)
        new_indices = (index.extend(rows) == np.arange(start, start + len(rows))).nonzero()[0]
        if len(new_indices):
            self.tables[length].extend(rows.take(new_indices, 0), steps.take(new_indices))
        return len(new_indices) > 0


def count_distinct(token_ids: Array) -> int:
    """Return the number of different ids in the one-dimensional array `token_ids`."""
    return int(np.count_nonzero(np.bincount(token_ids)))
