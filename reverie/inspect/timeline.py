"""Conversion between steps, which count tokens, and positions, which count facts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reverie.core.history import SegmentKind
from reverie.core.tokens import Tokens
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array, expand_ranges


class TrainingExample(NamedTuple):
    """One presentation of a fact, or in a stream one token with the window before it."""

    number: int
    """Its 1-based ordinal over all epochs."""
    start: int
    """The step before it."""
    stop: int
    """The step at which it is complete."""
    tokens: Tokens


class Timeline:
    """The training examples of a model. A position is fractional inside an example."""

    def __init__(self, model: Reverie) -> None:
        """Index the history of `model` up to its current step."""
        self._history = history = model.at(model.step).history
        stops = np.concatenate([history.ends.values, [history.step]], dtype=np.int64)
        starts = np.concatenate([[0], stops[:-1]])
        is_fact = np.concatenate([history.kinds.values, [history.tail_kind]]) == SegmentKind.FACT
        # A fact has one boundary, at its end. A stream has one after each token.
        first_boundaries = np.where(is_fact & (stops > starts), stops, starts + 1)
        self.boundaries: Array = np.concatenate(
            [[0], expand_ranges(first_boundaries, stops + 1)[1]]
        )
        """Step 0, then the step at which each example is complete."""
        self.step_count = history.step
        self.fact_count = len(self.boundaries) - 1

    def to_position(self, step: int) -> float:
        """Return the position of `step`, which is at most `fact_count`."""
        completed_count = int(self.boundaries.searchsorted(step, "right")) - 1
        if completed_count >= self.fact_count:
            return self.fact_count
        start, stop = self.boundaries[completed_count : completed_count + 2].tolist()
        return float(completed_count + (step - start) / (stop - start))

    def to_step(self, position: float) -> int:
        """Return the step nearest to `position`, clamped to the timeline."""
        position = max(position, 0)
        completed_count = int(position)
        if completed_count >= self.fact_count:
            return self.step_count
        start, stop = self.boundaries[completed_count : completed_count + 2].tolist()
        return int(start + round((position - completed_count) * (stop - start)))

    def get_example(self, step: int) -> TrainingExample:
        """Return the example that contains the newest token at `step`, which must be positive."""
        return self.get_examples(np.array([step]))[0]

    def get_examples(self, steps: Array) -> list[TrainingExample]:
        """Return `get_example` of each of `steps`, which must be in ascending order."""
        if not len(steps):
            return []
        numbers = self.boundaries.searchsorted(steps)
        starts, stops = self.boundaries[numbers - 1], self.boundaries[numbers]
        window_starts = stops - 1 - self._history.compute_window_lengths(stops - 1)[0]
        return [
            TrainingExample(number, start, stop, self.get_tokens(window_start, stop))
            for number, start, stop, window_start in zip(
                numbers.tolist(),
                starts.tolist(),
                stops.tolist(),
                window_starts.tolist(),
                strict=True,
            )
        ]

    def iter_examples(self) -> Iterator[tuple[Tokens, int]]:
        """Yield each complete fact with the step of its answer. Streams are skipped."""
        step = 0
        for kind, tokens, is_closed in self._history.iter_segments():
            step += len(tokens)
            if kind is SegmentKind.FACT and is_closed and len(tokens) > 1:
                yield tokens, step

    def get_tokens(self, start: int, stop: int) -> Tokens:
        """Return the tokens taught after step `start`, up to step `stop`."""
        token_ids = self._history.tokens.values[start:stop].tolist()
        return tuple(map(self._history.vocabulary.tokens.__getitem__, token_ids))
