"""Reads a model that another thread is training, without a lock and without changing it."""

import threading
from typing import NamedTuple

from reverie import Reverie, Settings
from reverie.core.history import SegmentKind
from reverie.core.tokens import Tokens
from reverie.data import FactSet, Run
from reverie.model.scoring import Muted
from reverie.storage.arrays import Array


class ModelUpdate(NamedTuple):
    """What a model has gained since the previous update. The arrays extend those of `History`."""

    vocabulary: list[str]
    tokens: Array
    ends: Array
    kinds: Array
    tail_kind: SegmentKind
    settings: Settings | None
    """Only in the first update, since unpickling them fails while a plug-in is missing."""
    muted: frozenset[Muted]


class ModelReader:
    """Yields a model's updates, at a cost that does not depend on the length of its history.

    Attributes:
        step: The number of tokens in all updates so far.
    """

    def __init__(self, model: Reverie) -> None:
        self._model = model
        self.step = self._segment_count = self._vocabulary_size = 0
        self._muted: frozenset[Muted] | None = None

    def read_update(self) -> ModelUpdate | None:
        """Return the next update, or None if the model is unchanged. The first is never None."""
        history, muted = self._model.history, self._model.muted
        # The history only grows. It is read in the reverse of the order in which it is written,
        # so each array covers everything that those before it refer to.
        kinds = history.kinds.values
        ends = history.ends.values[: len(kinds)]
        tokens, tail_kind = history.tokens.values, history.tail_kind
        closed_step = int(ends[-1]) if len(ends) else 0
        if history.is_closing or history.tail_start != closed_step:
            # A write is in progress, so the tokens after `closed_step` may not be an open segment.
            if len(kinds) == self._segment_count and self._muted is not None:
                return None
            tokens = tokens[:closed_step]
        if (len(tokens), len(kinds), muted) == (self.step, self._segment_count, self._muted):
            return None
        vocabulary_size = history.vocabulary_size
        update = ModelUpdate(
            history.vocabulary.tokens[self._vocabulary_size : vocabulary_size],
            tokens[self.step :],
            ends[self._segment_count :],
            kinds[self._segment_count :],
            tail_kind,
            self._model.settings if self._muted is None else None,
            muted,
        )
        self.step, self._segment_count = len(tokens), len(kinds)
        self._vocabulary_size, self._muted = vocabulary_size, muted
        return update


class RunBuilder:
    """Rebuilds `Run.from_model` from a model's updates."""

    def __init__(self) -> None:
        self._vocabulary: list[str] = []
        self._segments: list[tuple[SegmentKind, Tokens, bool]] = []
        self._tail: Tokens = ()
        self._tail_start = 0
        self._settings = Settings()

    def build_run(self, updates: list[ModelUpdate]) -> Run:
        """Return the run after `updates`, which are the next one or more of a `ModelReader`."""
        for update in updates:
            self._append(update)
        latest = updates[-1]
        tail = [(latest.tail_kind, self._tail, False)] if self._tail else []
        fact_set = FactSet.from_segments("Python model", self._segments + tail)
        return Run(fact_set, self._settings, muted=latest.muted)

    def _append(self, update: ModelUpdate) -> None:
        self._settings = update.settings or self._settings
        self._vocabulary += update.vocabulary
        tokens = self._tail + tuple([self._vocabulary[id_] for id_ in update.tokens.tolist()])
        kinds, start = tuple(SegmentKind), 0
        ends = (update.ends - self._tail_start).tolist()
        for stop, kind in zip(ends, update.kinds.tolist(), strict=True):
            self._segments.append((kinds[kind], tokens[start:stop], True))
            start = stop
        self._tail = tokens[start:]
        self._tail_start += start


class ModelWatcher:
    """Gives the current run of a model in this process. It is thread-safe."""

    def __init__(self, model: Reverie) -> None:
        self._reader, self._builder = ModelReader(model), RunBuilder()
        self._lock = threading.Lock()
        self._run: Run

    def read_run(self) -> Run:
        """Return the model's run. It is the same object for as long as the model is unchanged."""
        with self._lock:
            if update := self._reader.read_update():
                self._run = self._builder.build_run([update])
            return self._run
