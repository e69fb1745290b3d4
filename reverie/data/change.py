"""A patch to a run, as plain data. Suggested fixes, what-ifs and lesson solutions use it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reverie.cells.types import CellType
from reverie.core.tokens import Text, Tokeniser, format_tokens
from reverie.data.dataset_split import Edit
from reverie.data.run import Run
from reverie.errors import ReverieError, make_value_error
from reverie.model.scoring import Muted

# The keys of a change in lesson files and clicks, and the field that each one sets.
_FIELDS_BY_KEY = {
    "remove": "remove",
    "teach": "teach",
    "settings": "settings",
    "mute": "mute",
    "tuned_to": "tuned_to",
    "unmute": "unmute",
    "accept": "accept",
}


@dataclass(frozen=True)
class Change:
    """Any combination of edits to a run.

    Args:
        remove: A fact to remove.
        teach: A fact to add. With `remove`, it replaces that fact at the same position.
        settings: New values of the model's settings, or of `epochs`.
        mute: The name or number of a cell type to mute.
        tuned_to: Limits `mute` to the cell tuned to these tokens.
        unmute: Whether to unmute all cells first.
        accept: A question whose several answers are all correct.
    """

    remove: Text | None = None
    teach: Text | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    mute: int | str | None = None
    tuned_to: Text | None = None
    unmute: bool = False
    accept: Text | None = None

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Change:
        """Return the change serialized as `values`. Raises ReverieError for an unknown key."""
        for key in values:
            if key not in _FIELDS_BY_KEY:
                raise make_value_error("A change's key", f"one of {', '.join(_FIELDS_BY_KEY)}", key)
        return cls(**{_FIELDS_BY_KEY[key]: value for key, value in values.items()})

    def apply(self, run: Run, multiword_tokens: Sequence[str] = ()) -> Run:
        """Return `run` with this change applied. `multiword_tokens` are parsed without quotes.

        Raises ReverieError if `remove` is not a fact of `run`, or another field is invalid.
        """
        tokeniser = Tokeniser(multiword_tokens)
        old = None if self.remove is None else tokeniser.read_fact(self.remove)
        new = None if self.teach is None else tokeniser.read_fact(self.teach)
        if old and old[-1] not in run.syllabus.answers.get(old[:-1], ()):
            raise ReverieError(f"{format_tokens(old)} is not one of this run's facts.")
        if old != new:
            run = run.with_edit(Edit(old, new))
        if self.unmute:
            run = replace(run, muted=frozenset())
        if self.mute is not None:
            cell_type = CellType.parse(self.mute)
            pattern = None if self.tuned_to is None else tokeniser.read(self.tuned_to)
            run = replace(run, muted=run.muted | {Muted(cell_type, pattern)})
        if self.accept is not None:
            run = replace(run, accepted=run.accepted | {tokeniser.read(self.accept)})
        settings = dict(self.settings)
        epochs = settings.pop("epochs", run.epochs)
        return replace(run, epochs=epochs).with_settings(**settings)
