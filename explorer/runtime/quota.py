"""Bounds the total length of the large runs that a shared server has open."""

from typing import Protocol
from weakref import WeakValueDictionary

from explorer.runtime.model_cache import SMALL_RUN_TOKENS
from reverie import ReverieError
from reverie.data import Run


class RunOwner(Protocol):
    """A session, as far as the quota is concerned."""

    id: str

    @property
    def run(self) -> Run: ...


class TokenQuota:
    """Counts each registered owner's run for as long as the owner is referenced elsewhere."""

    def __init__(self, max_tokens: int | None) -> None:
        """With `max_tokens` None, every run is allowed."""
        self._max_tokens = max_tokens
        self._owners: WeakValueDictionary[str, RunOwner] = WeakValueDictionary()

    def register(self, owner: RunOwner) -> None:
        """Start counting the run of `owner`."""
        self._owners[owner.id] = owner

    def check(self, run: Run, owner_id: str) -> None:
        """Raise ReverieError if the owner `owner_id` cannot switch to `run`.

        A small run is always allowed, and so is one whose facts another owner already has open.
        """
        if self._max_tokens is None or run.steps <= SMALL_RUN_TOKENS:
            return
        owners = (reference() for reference in self._owners.valuerefs())
        others = [owner.run for owner in owners if owner and owner.id != owner_id]
        lengths = {(r.syllabus, r.epochs): r.steps for r in others if r.steps > SMALL_RUN_TOKENS}
        total = sum(lengths.values()) + run.steps
        if (run.syllabus, run.epochs) not in lengths and total > self._max_tokens:
            raise ReverieError(
                f"This room has no space for another run of {run.steps:,} tokens just now. "
                "Try fewer facts or epochs, or wait until someone leaves."
            )
