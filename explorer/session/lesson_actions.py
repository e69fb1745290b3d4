"""What each button of a lesson does to a session."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from explorer.lessons.progress import REVEAL_CHOICE, Progress, decode_run
from explorer.ui import actions
from explorer.ui.state import UiState, encode_fields
from reverie import ReverieError
from reverie.data import Saved

if TYPE_CHECKING:
    from explorer.session.session import Session


def dispatch_lesson_action(session: Session, action: actions.LessonAction) -> None:
    """Apply `action` to `session`, after recording the current step's unsaved answers.

    Raises:
        ReverieError: If the typed name or prediction is invalid, or the lesson is unknown.
    """
    progress = Progress(session.runtime, session.request.fields)
    changes: dict[str, str] = {}
    if progress.is_loadable:
        if action.from_step not in (None, progress.step_number):
            return
        changes |= progress.collect_unsaved_answers(session.run)
    match action:
        case actions.RestoreOwnRun():
            if code := progress.state.run_before_lesson:
                session.open(Saved(decode_run(code, session.runtime)))
                session.push_state(None, changes | {UiState.run_before_lesson.key: ""})
            return
        case actions.CheckRepair():
            session.push_state(None, changes | progress.collect_repair(session.run, checked=True))
            return
        case actions.OpenLesson(name, number):
            changes |= encode_fields({UiState.lesson_name: name, UiState.lesson_step: number})
            if name and not progress.state.run_before_lesson:
                with suppress(ReverieError):
                    encoded = session.trained_run.encode(session.runtime.store)
                    changes[UiState.run_before_lesson.key] = encoded.text
        case actions.GoToStep(number):
            changes |= encode_fields({UiState.lesson_step: number})
        case actions.StartHomework() if not progress.student:
            changes |= _submit_name(progress)
        case actions.SubmitPrediction(choice) if not progress.get_answer("predicted"):
            changes |= _submit_prediction(progress, choice)
        case actions.RestartStep():
            for kind in ("repaired", "unchecked"):
                changes[progress.get_field_key(kind, progress.step_number)] = ""
        case actions.ClearAnswers() if progress.can_clear:
            changes |= _clear_answers(progress.with_fields(changes))
        case actions.SignOut():
            changes |= _clear_answers(progress.with_fields(changes))
            changes[progress.get_field_key("student")] = ""
    _open_step(session, progress.with_fields(changes), changes)


def _open_step(session: Session, progress: Progress, changes: dict[str, str]) -> None:
    """Push the field `changes`, and open the run of the step in `progress` if there is one."""
    if progress.lesson_name:
        view = progress.expected_view
        fields = {**view.fields, **changes, **progress.get_input_values()}
        session.open(replace(view, fields=fields))
    else:
        session.push_state(None, changes)


def _submit_name(progress: Progress) -> dict[str, str]:
    """Return the field changes that make the typed name the student's."""
    if not (student := " ".join(progress.state.typed_name.split())):
        raise ReverieError("Type your name first. It chooses your held-out facts.")
    return {progress.get_field_key("student"): student, UiState.typed_name.key: ""}


def _submit_prediction(progress: Progress, choice: str) -> dict[str, str]:
    """Return the field changes that make `choice`, or else the typed text, the final prediction."""
    resolved, typed_text = progress.resolved_step, progress.state.typed_prediction
    if (predict := resolved.step.predict) is None:
        return {}
    uses_typed_text = not choice or (
        choice == REVEAL_CHOICE and not predict.choices and typed_text.strip()
    )
    prediction = resolved.validate_prediction(typed_text) if uses_typed_text else choice
    return {
        progress.get_field_key("predicted", progress.step_number): prediction,
        progress.get_field_key("typed", progress.step_number): "",
    }


def _clear_answers(progress: Progress) -> dict[str, str]:
    """Return the field changes that delete the lesson's answers and go to its first step."""
    first_step = encode_fields({UiState.lesson_step: 1})
    return dict.fromkeys(progress.list_answer_fields(), "") | first_step
