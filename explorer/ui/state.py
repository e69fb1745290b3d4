"""What a user has typed or selected on a page.

The browser, links and run files all hold it as *fields*: strings under fixed keys. `UiState`
declares each field once, and reads it as its type.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Self, overload

_MAX_INT_DIGITS = 11


class Scope(Enum):
    """How long a field's value lasts."""

    DATASET = auto()
    """It refers to the facts, and is cleared when they are replaced."""
    VIEW = auto()
    """It applies to any facts, and is cleared only when a saved run is opened."""
    PRIVATE = auto()
    """It is never cleared. The user's own URL keeps it, but shared links and files do not."""
    TRANSIENT = auto()
    """It is a one-time request, and is never saved."""


@dataclass(frozen=True)
class Field[Value: (str, int, bool)]:
    """A field's serialized key, its default value, and its scope. The default sets its type."""

    key: str
    default: Value
    scope: Scope = Scope.DATASET

    def __hash__(self) -> int:
        # The generated method also hashes `scope`, in Python, for each field of each click.
        return hash(self.key)

    @overload
    def __get__(self, state: None, owner: type) -> Self: ...
    @overload
    def __get__(self, state: UiState, owner: type) -> Value: ...
    def __get__(self, state: UiState | None, owner: type) -> Any:
        return self if state is None else state.get(self)


@dataclass(frozen=True)
class UiState:
    """A typed view of `fields`. `state.window` is a value, and `UiState.window` is its `Field`."""

    fields: Mapping[str, str] = field(default_factory=dict)

    # Large charts scroll to whichever of these five changed last.
    window = Field("window", "")
    binding_search = Field("search", "")
    binding_row = Field("rows", 0)
    grid_row = Field("grid", 0)
    grid_column = Field("grid_column", 0)

    shows_whole_grid = Field("_whole", False)
    shows_question_list = Field("_question_list", False)
    shows_vote_types = Field("_vote_types", False, Scope.VIEW)
    enlarged_chart = Field("_large", "", Scope.VIEW)
    download = Field("_download", "", Scope.TRANSIENT)
    generation_seed = Field("_continue", 0)
    temperature = Field("_temperature", "", Scope.VIEW)
    evidence_tab = Field("_evidence", "", Scope.VIEW)
    audit_tab = Field("_audit", "", Scope.VIEW)
    audit_offset = Field("_audit_page", 0)
    binding_view = Field("_binding_view", "", Scope.VIEW)
    activation_view = Field("_activation_view", "", Scope.VIEW)
    links_offset = Field("_links_page", 0)
    disagreements_offset = Field("_disagreements_page", 0)

    # The Playground's invitation. Browser storage, not the URL, keeps its dismissal.
    invitation_status = Field("_invitation", "", Scope.TRANSIENT)
    has_watched_training = Field("_watched", False, Scope.TRANSIENT)

    # The Debugger. A selection applies only while `window` equals `selection_window`.
    debugger_tab = Field("_tab", "", Scope.VIEW)
    selection_window = Field("_picked_for", "")
    selected_cell = Field("_cell", "")
    selected_token = Field("_token", "")
    written_token = Field("_written", "")
    writes_offset = Field("_writes_page", 0)
    last_failure_window = Field("_rewind_for", "")
    problem_group = Field("_group", "")
    problem_sort = Field("_sort", "", Scope.VIEW)
    problem_search = Field("_find", "")
    problems_offset = Field("_problems_page", 0)
    cell_search = Field("_find_cell", "")
    cells_offset = Field("_cells_page", 0)
    what_if_kind = Field("_try", "")
    what_if_fact = Field("_try_fact", "")
    what_if_replacement = Field("_try_as", "")
    what_if_cell = Field("_try_cell", "")
    what_if_offset = Field("_flips_page", 0)

    # A breakpoint is enabled while its field is not empty. The field holds its argument.
    answer_breakpoint = Field("_break_answer", "")
    binding_breakpoint = Field("_break_binding", "")
    conflict_breakpoint = Field("_break_conflict", "", Scope.VIEW)
    reuse_breakpoint = Field("_break_reuse", "", Scope.VIEW)
    discovery_breakpoint = Field("_break_discovery", "", Scope.VIEW)
    accuracy_breakpoint = Field("_break_accuracy", "", Scope.VIEW)

    experiment_id = Field("@results", "", Scope.PRIVATE)
    clicked_trial = Field("_trial", "", Scope.TRANSIENT)
    opened_trial = Field("_opened_trial", "")

    suspended_settings = Field("_suspended", "", Scope.VIEW)
    own_runs_key = Field("@own_runs", "", Scope.PRIVATE)

    # Lessons. Each answer has a private field of its own, named in `lessons/progress.py`.
    lesson_name = Field("@lesson", "", Scope.PRIVATE)
    lesson_step = Field("@n", 1, Scope.PRIVATE)
    is_presenting = Field("@present", False, Scope.PRIVATE)
    run_before_lesson = Field("@mine", "", Scope.PRIVATE)
    typed_name = Field("@name", "", Scope.PRIVATE)
    typed_prediction = Field("@typed", "", Scope.PRIVATE)
    written_answer = Field("@writing", "", Scope.PRIVATE)
    is_confirming_clear = Field("_confirm_clear", False, Scope.TRANSIENT)

    def get[Value: (str, int, bool)](self, declared: Field[Value]) -> Value:
        """Return the value of `declared`, or its default if it is empty or malformed."""
        text = self.fields.get(declared.key, "")
        value: Any = text or declared.default
        if isinstance(declared.default, bool):
            value = bool(value)
        elif isinstance(declared.default, int):
            is_valid = text.isascii() and text.isdigit() and len(text) <= _MAX_INT_DIGITS
            value = int(text) if is_valid else declared.default
        result: Value = value
        return result

    def with_values(self, values: FieldValues) -> UiState:
        """Return a copy in which the fields in `values` are replaced."""
        return UiState({**self.fields, **encode_fields(values)})


type FieldValues = Mapping[Field[Any], str | int | bool | None]
_DECLARED = {value.key: value for value in vars(UiState).values() if isinstance(value, Field)}


def get_chart_view_field(chart_name: str) -> Field[str]:
    """Return the field that is "table" while the chart `chart_name` is shown as a table."""
    return Field(f"_{chart_name}", "", Scope.VIEW)


def get_override_field(side: str, name: str) -> Field[str]:
    """Return the field that overrides the setting `name` on the "left" or "right" of Compare."""
    return Field(f"_{side}_{name}", "", Scope.VIEW)


def get_scope(key: str) -> Scope:
    """Return the scope of the field `key`, including those that `UiState` does not list."""
    if key in _DECLARED:
        return _DECLARED[key].scope
    return Scope.PRIVATE if key.startswith("@") else Scope.VIEW


def encode_fields(values: FieldValues) -> dict[str, str]:
    """Return `values` as strings by key. None and False clear a field."""
    return {
        declared.key: ""
        if value is None or value is False
        else "1"
        if value is True
        else str(value)
        for declared, value in values.items()
    }
