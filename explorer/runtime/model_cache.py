"""The trained runs that sessions share. Each is cached while in use, and for a short time after."""

import threading
from weakref import WeakValueDictionary

from cachetools import TTLCache, cachedmethod

from explorer.runtime.malloc import release_memory
from explorer.runtime.plugin_probe import probe_plugins
from explorer.runtime.trained_run import TrainedRun
from reverie import PluginError, Reverie, ReverieError
from reverie.core.plugins import get_plugin_revision
from reverie.data import FactSet, Run

SMALL_RUN_TOKENS = 40_000
"""A smaller run counts as this many tokens in the cache, which bounds the number of entries."""
_CACHE_TOKENS, _HUGE_RUN_TOKENS = 4_000_000, 1_300_000
_TTL_SECONDS = 120


def can_reuse_tables(trained: Run, run: Run) -> bool:
    """Return whether a model of `trained` holds every write that a model of `run` needs."""
    return (
        _has_same_training(trained, run)
        and run.settings.has_same_windows(trained.settings, bool(run.syllabus.text_segments))
        and trained.settings.capacity_key == run.settings.capacity_key
        and trained.settings.extra_cell_types == run.settings.extra_cell_types
    )


class ModelCache:
    """Trains runs on demand, reusing the tables of similar runs. It is thread-safe."""

    def __init__(self, max_tokens: int) -> None:
        """`max_tokens` is the length of the longest run that may be trained."""
        self._max_tokens = max_tokens
        self._referenced: WeakValueDictionary[Run, TrainedRun] = WeakValueDictionary()
        self._recent: TTLCache[Run, TrainedRun] = TTLCache(
            _CACHE_TOKENS,
            _TTL_SECONDS,
            getsizeof=lambda entry: min(max(entry.run.steps, SMALL_RUN_TOKENS), _HUGE_RUN_TOKENS),
        )
        self._condition = threading.Condition()
        self._plugin_revision = get_plugin_revision()

    def get_or_train(self, run: Run) -> TrainedRun:
        """Return `run` with its trained model.

        Raises:
            ReverieError: If `run` is longer than `max_tokens`, or one of its plug-ins fails.
        """
        self._evict_replaced_plugins()
        trained_run = self._train(run)
        with self._condition:
            self._recent[run] = trained_run
        return trained_run

    def get_or_build(self, run: Run) -> TrainedRun:
        """Return `get_or_train(run)`, or if a plug-in fails, a model whose queries raise its error.

        Raises:
            ReverieError: If `run` is longer than `max_tokens`, or one of its plug-ins is missing.
        """
        try:
            return self.get_or_train(run)
        except PluginError:
            return TrainedRun(run)

    def train_uncached(self, run: Run, base: TrainedRun) -> Reverie:
        """Return a model of `run`, a variant of `base` that is needed only once.

        Raises:
            ReverieError: If `run` is longer than `max_tokens`.
        """
        self._evict_replaced_plugins()
        if can_reuse_tables(base.run, run):
            return self._train(run).model
        self.check_length(run)
        self.evict_for(run)
        return run.train()

    def evict_for(self, *runs: Run, keep_count: int = 0) -> None:
        """If one of `runs` is huge and untrained, evict the entries that no session has open.

        The `keep_count` most recent entries stay, and so do those whose tables `runs` can reuse.
        """
        if not any(run.steps > _HUGE_RUN_TOKENS and run not in self._referenced for run in runs):
            return
        with self._condition:
            needed = [run if run in self._referenced else self._find_reusable(run) for run in runs]
            retained = {run: self._recent.pop(run) for run in needed if run and run in self._recent}
            while len(self._recent) > keep_count:
                self._recent.popitem()
            self._recent.update(retained)
        release_memory()

    def check_length(self, run: Run) -> None:
        """Raise ReverieError if `run` is longer than `max_tokens`."""
        if run.steps > self._max_tokens:
            raise ReverieError(
                f"A run here may have at most {self._max_tokens:,} tokens over all "
                f"epochs, but this run has {run.steps:,}."
            )

    def evict_expired(self) -> None:
        """Evict the entries that have not been requested for two minutes."""
        with self._condition:
            self._recent.expire()

    def evict_fact_set(self, fact_set: FactSet) -> None:
        """Evict the recent entries for `fact_set`. Those that a session has open stay in memory."""
        with self._condition:
            for run in [run for run in self._recent if run.fact_set == fact_set]:
                self._recent.pop(run, None)

    def _evict_replaced_plugins(self) -> None:
        """Evict the entries that name a plug-in, if any name has been registered again."""
        with self._condition:
            if (revision := get_plugin_revision()) == self._plugin_revision:
                return
            self._plugin_revision = revision
            for run in [run for run in self._referenced if run.settings.plugin_names]:
                self._referenced.pop(run, None)
                self._recent.pop(run, None)

    @cachedmethod(
        lambda self: self._referenced,
        key=lambda self, run: run,
        condition=lambda self: self._condition,
    )
    def _train(self, run: Run) -> TrainedRun:
        self.check_length(run)
        # The most recent entry may be the other side of a comparison.
        self.evict_for(run, keep_count=1)
        trained_run = TrainedRun(run, self._find_base(run))
        probe_plugins(trained_run)
        return trained_run

    def _find_base(self, run: Run) -> TrainedRun | None:
        """Return the best entry to reuse: one with the same writes, then with the same sums."""
        with self._condition:
            candidates = [e for e in self._referenced.values() if _has_same_training(e.run, run)]
        return max(
            reversed(candidates),
            key=lambda entry: (
                can_reuse_tables(entry.run, run),
                entry.run.settings.forgetting == run.settings.forgetting,
            ),
            default=None,
        )

    def _find_reusable(self, run: Run) -> Run | None:
        base = self._find_base(run)
        return base.run if base and can_reuse_tables(base.run, run) else None


def _has_same_training(first: Run, second: Run) -> bool:
    return first.syllabus is second.syllabus and first.epochs == second.epochs
