"""The runs with the user's own facts or edits that a session has switched away from."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from reverie import ReverieError
from reverie.data import Run
from reverie.data.serialization.content_store import ContentStore
from reverie.data.serialization.links import encode_run, read_query

_MAX_RUN_COUNT, _MAX_FACTS_IN_MEMORY = 50, 2_000_000


@dataclass
class OwnRun:
    """One listed run. Without `run`, it is decoded from `code` on demand."""

    key: str
    name: str
    origin: tuple[str | int, ...]
    code: str = ""
    run: Run | None = None


def has_own_facts(run: Run) -> bool:
    """Return whether `run` holds facts that choosing a built-in set would not bring back."""
    return bool(run.edits or not run.fact_set.origin)


def describe_run(run: Run) -> OwnRun:
    """Return the entry for `run`. Runs with the same facts and edits have the same key."""
    fact_set = run.fact_set
    identity = json.dumps([fact_set.name, fact_set.digest, len(run.edits), run.edits[-100:]])
    return OwnRun(
        hashlib.sha256(identity.encode()).hexdigest(), fact_set.name, fact_set.origin, run=run
    )


class OwnRuns:
    """A list of runs, copied to the store so that it survives a reload.

    Attributes:
        entries: The runs by key, oldest first.
        store_key: The key of the stored list, or an empty string.
    """

    def __init__(self, store: ContentStore, store_key: str = "") -> None:
        self._store, self.store_key = store, store_key
        self.entries: dict[str, OwnRun] = {}
        with suppress(ReverieError, KeyError, TypeError, ValueError):
            for key, name, origin, code in store.get(store_key)["own_runs"] if store_key else ():
                self.entries[key] = OwnRun(key, name, tuple(origin), code)

    def add(self, run: Run) -> None:
        """List `run`. If the store is full, it lasts only as long as the session."""
        entry = describe_run(run)
        with suppress(ReverieError):
            entry.code = encode_run(run, self._store).text
        self.entries[entry.key] = entry
        for key in list(self.entries)[:-_MAX_RUN_COUNT]:
            del self.entries[key]
        fact_count = 0
        for listed in reversed(self.entries.values()):
            fact_count += len(listed.run.fact_set.facts) if listed.run else 0
            if fact_count > _MAX_FACTS_IN_MEMORY and listed.code:
                listed.run = None
        self._save()

    def discard(self, run: Run) -> None:
        """Remove the entry with the facts and edits of `run`, if there is one."""
        if self.entries and (key := describe_run(run).key) in self.entries:
            del self.entries[key]
            self._save()

    def replace_runs(self, transform: Callable[[Run], Run]) -> None:
        """Apply `transform` to each run in memory. A changed run is not copied to the store."""
        entries = (
            describe_run(run) if entry.run and (run := transform(entry.run)) != entry.run else entry
            for entry in self.entries.values()
        )
        self.entries = {entry.key: entry for entry in entries}

    def load(self, key: str) -> Run:
        """Return the run listed under `key`.

        Raises:
            ReverieError: If its facts are no longer in the store.
        """
        entry = self.entries[key]
        return entry.run or read_query({"run": entry.code}, self._store).run

    def _save(self) -> None:
        rows = [[e.key, e.name, e.origin, e.code] for e in self.entries.values() if e.code]
        with suppress(ReverieError):
            self.store_key = self._store.put({"own_runs": rows}) if rows else ""
