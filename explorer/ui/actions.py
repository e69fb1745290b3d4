"""Every edit that a user can make, as data. Hosts build actions, and a session applies them."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import msgspec

from reverie.core.tokens import Tokens
from reverie.data import FactSet, Run, Saved
from reverie.data.dataset_split import Edit


class BaseAction(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    """An action applies at most once for each `id`, however often a host repeats it."""

    id: str = msgspec.field(default_factory=lambda: uuid4().hex)
    revision: int | None = None
    """For a click in the browser, the revision of the run that was on screen."""


class ChangeSettings(BaseAction, frozen=True):
    """Set model settings, or `epochs`, by name."""

    settings: dict[str, Any]


class SetSymmetry(BaseAction, frozen=True):
    """Make all templates symmetric, none, or only the listed ones."""

    templates: bool | Sequence[str]


class SetBindingRule(BaseAction, frozen=True):
    """Give all templates the binding rule `name`."""

    name: str


class SetTemplate(BaseAction, frozen=True):
    """Replace or append the template at `index`. Blank `text` removes it."""

    index: int
    text: str


class SetDiscovery(BaseAction, frozen=True):
    """Leave exactly the settings in `names` to discovery."""

    names: Sequence[str]


class SetSplit(BaseAction, frozen=True):
    """Change the named fields of the run's `HeldOut`."""

    changes: dict[str, Any]


class SelectBuiltIn(BaseAction, frozen=True):
    """Switch to a built-in fact set."""

    name: str
    arguments: tuple[int, ...] = ()


class SelectOwnRun(BaseAction, frozen=True):
    """Switch back to one of the user's own fact sets, by its key in `OwnRuns`."""

    key: str


class UseFacts(BaseAction, frozen=True):
    """Switch to facts that the user has supplied."""

    fact_set: FactSet


class AddFacts(BaseAction, frozen=True):
    """Train the facts of the file `name` after the run's own."""

    name: str
    facts: Sequence[Tokens]


class HoldOutFacts(BaseAction, frozen=True):
    """Make `facts` the run's held-out set."""

    facts: Sequence[Tokens]


class TeachFact(BaseAction, frozen=True):
    """Train one typed fact and ask its question. Blank `text` does nothing."""

    text: str


class SetEdits(BaseAction, frozen=True):
    """Replace the list of edits to the fact set."""

    edits: tuple[Edit, ...]


class Unmute(BaseAction, frozen=True):
    """Let every muted cell vote again."""


class OpenRun(BaseAction, frozen=True):
    """Replace the run, the position and the page's fields."""

    saved: Saved


class Undo(BaseAction, frozen=True):
    """Revert the latest edit."""


class Redo(BaseAction, frozen=True):
    """Apply the latest reverted edit again."""


class ApplyChange(BaseAction, frozen=True):
    """Apply the fields of a `Change`, such as a remedy or a what-if, to the run."""

    change: dict[str, Any]


class ReplaceRun(BaseAction, frozen=True):
    """Switch to `run`, go to its end, and set `fields`. Other fields stay where they apply."""

    run: Run
    fields: dict[str, str]


class SetFields(BaseAction, frozen=True):
    """Set fields of the page's state, by key."""

    fields: dict[str, str]


class Navigate(BaseAction, frozen=True):
    """Show the page named `page`."""

    page: str


class LessonAction(BaseAction, frozen=True, kw_only=True):
    """A button of a lesson. If `from_step` is given, the action is ignored at any other step."""

    from_step: int | None = None


class OpenLesson(LessonAction, frozen=True):
    """Open the lesson `name` at step `number`. An empty `name` shows the list of lessons."""

    name: str
    number: int = 1


class GoToStep(LessonAction, frozen=True):
    """Set up step `number` of the open lesson."""

    number: int


class StartHomework(LessonAction, frozen=True):
    """Start the homework under the typed name."""


class SubmitPrediction(LessonAction, frozen=True):
    """Make `choice` the final prediction. "?" reveals the answer, and "" submits the typed text."""

    choice: str


class CheckRepair(LessonAction, frozen=True):
    """Grade the current run as the solution to the step's challenge."""


class RestartStep(LessonAction, frozen=True):
    """Discard the step's repair and set the step up again."""


class ClearAnswers(LessonAction, frozen=True):
    """Delete the student's answers to the open lesson."""


class SignOut(LessonAction, frozen=True):
    """Ask for a name again. The answers stay in browser storage under the old name."""


class RestoreOwnRun(LessonAction, frozen=True):
    """Open the run that the user had before the first lesson."""


ClientAction = (
    ChangeSettings
    | SetSymmetry
    | SetBindingRule
    | SetTemplate
    | SetDiscovery
    | SetSplit
    | SelectBuiltIn
    | SelectOwnRun
    | TeachFact
    | Unmute
    | Undo
    | Redo
    | ApplyChange
    | Navigate
    | OpenLesson
    | GoToStep
    | StartHomework
    | SubmitPrediction
    | CheckRepair
    | RestartStep
    | ClearAnswers
    | SignOut
    | RestoreOwnRun
)
"""The actions that a browser can send as JSON."""
Action = (
    ClientAction | UseFacts | AddFacts | HoldOutFacts | SetEdits | OpenRun | ReplaceRun | SetFields
)


def encode_action(action: ClientAction) -> dict[str, Any]:
    """Return `action` as a JSON object without `id` and `revision`, which the browser adds."""
    encoded: dict[str, Any] = msgspec.to_builtins(action)
    return {key: value for key, value in encoded.items() if key not in ("id", "revision")}
