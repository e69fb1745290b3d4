"""The undo and redo stacks."""

from collections import deque
from collections.abc import Callable

from explorer.runtime.workspace import Workspace
from reverie.data import Run

_MAX_DEPTH, _MAX_FACTS = 200, 2_000_000


class UndoHistory:
    """Earlier workspaces, bounded in number and in the total size of their fact sets.

    Attributes:
        undo_stack: The workspaces before each edit, newest last.
        redo_stack: The workspaces that were undone, most recently undone last.
    """

    def __init__(self) -> None:
        self.undo_stack: deque[Workspace] = deque(maxlen=_MAX_DEPTH)
        self.redo_stack: deque[Workspace] = deque()

    def record(self, previous: Workspace) -> None:
        """Record `previous`, the workspace before a new edit, and clear the redo stack."""
        self.undo_stack.append(previous)
        self.redo_stack.clear()
        while len(self.undo_stack) > 1 and self._count_facts() > _MAX_FACTS:
            self.undo_stack.popleft()

    def map_runs(self, transform: Callable[[Run], Run]) -> UndoHistory:
        """Return a history with `transform` applied to the run of each workspace."""
        history = UndoHistory()
        history.undo_stack.extend(entry.with_run(transform(entry.run)) for entry in self.undo_stack)
        history.redo_stack.extend(entry.with_run(transform(entry.run)) for entry in self.redo_stack)
        return history

    def _count_facts(self) -> int:
        fact_lists = (workspace.run.fact_set.facts for workspace in self.undo_stack)
        return sum({id(facts): len(facts) for facts in fact_lists}.values())
