"""Which fields are kept when a session is saved, opens a run, or changes its facts."""

from collections.abc import Mapping
from urllib.parse import quote

from explorer.lessons.progress import INPUT_FIELDS, parse_answer_field
from explorer.panels.compare_overrides import DEFAULT_OVERRIDES, SIDES
from explorer.runtime.trained_run import TrainedRun
from explorer.ui.state import Scope, UiState, get_override_field, get_scope

_MAX_URL_ANSWER_BYTES = 4000
_TEMPLATE_OVERRIDE_KEYS = tuple(get_override_field(side, "slot_template").key for side in SIDES)


def select_saved_fields(fields: Mapping[str, str], include_private: bool) -> dict[str, str]:
    """Return the `fields` that differ from their defaults, and so belong in a link or a file."""
    omitted = (Scope.TRANSIENT,) if include_private else (Scope.TRANSIENT, Scope.PRIVATE)
    return {
        key: text
        for key, text in fields.items()
        if get_scope(key) not in omitted
        and (key == UiState.window.key or text != DEFAULT_OVERRIDES.get(key, ""))
    }


def filter_url_fields(fields: Mapping[str, str]) -> dict[str, str]:
    """Return the `fields` that belong in the URL.

    Free text is omitted. Other answers are kept up to `_MAX_URL_ANSWER_BYTES`, those of the open
    lesson first. Browser storage holds all of them.
    """
    url_fields, answers = {}, []
    open_lesson = UiState(fields).lesson_name
    for name, text in fields.items():
        parsed = parse_answer_field(name)
        if parsed is None or parsed[1] == "student":
            if name not in (*INPUT_FIELDS, UiState.typed_name.key):
                url_fields[name] = text
        elif not parsed[1].startswith(tuple(INPUT_FIELDS.values())):
            size = len(quote(f"f.{name}={text}&", errors="replace"))
            answers.append((parsed[0] != open_lesson, size, name))
    total_size = 0
    for _, size, name in sorted(answers):
        if total_size + size <= _MAX_URL_ANSWER_BYTES:
            total_size += size
            url_fields[name] = fields[name]
    return url_fields


def select_view_fields(fields: Mapping[str, str], has_same_templates: bool) -> dict[str, str]:
    """Return the `fields` that still apply after a change of facts."""
    return {
        key: text
        for key, text in fields.items()
        if get_scope(key) is Scope.VIEW
        and (has_same_templates or key not in _TEMPLATE_OVERRIDE_KEYS)
    }


def build_initial_fields(trained_run: TrainedRun, previous: Mapping[str, str]) -> dict[str, str]:
    """Return the default fields for `trained_run`, with the private fields of `previous`."""
    private = {key: text for key, text in previous.items() if get_scope(key) is Scope.PRIVATE}
    window = trained_run.format_window(trained_run.run.fact_set.example)
    return {**private, UiState.window.key: window, **DEFAULT_OVERRIDES}
