"""The buttons that move between the steps of a lesson, and the download of homework."""

from markupsafe import Markup

from explorer.lessons.progress import REVEAL_CHOICE, Progress
from explorer.lessons.registry import list_lessons
from explorer.panels.lesson_tasks import make_lesson_click
from explorer.ui.actions import ClientAction, GoToStep, OpenLesson, SubmitPrediction
from explorer.ui.html import join, make_fields_click, render_button, render_tag
from explorer.ui.state import UiState

HOMEWORK_DOWNLOAD = "homework"
"""The value of `UiState.download` that requests the homework file."""


def render_navigation(progress: Progress, is_predicting: bool) -> Markup:
    """Return the buttons under the current step. `is_predicting` if its prediction is open."""
    lesson, number = progress.lesson, progress.step_number
    next_label, next_action = _get_next_action(progress, is_predicting)
    ends_homework = lesson.homework and number == len(lesson.steps)
    download_button = None
    if lesson.homework:
        download_button = render_button(
            "Download my answers",
            make_fields_click({UiState.download: HOMEWORK_DOWNLOAD}),
            "rv-action rv-next" if ends_homework else "rv-action",
        )
    return join(
        _render_completion_notice(progress) if ends_homework else None,
        download_button,
        render_button(
            "← Back",
            make_lesson_click(GoToStep(number - 1)),
            "rv-action",
            disabled=None if number > 1 else "",
            data_keys="ArrowLeft PageUp",
        ),
        render_button(
            next_label,
            make_lesson_click(next_action),
            "rv-action" if ends_homework else "rv-action rv-next",
            data_keys="ArrowRight PageDown",
        ),
        render_button("Open in the Playground", {"page": "playground"}, "rv-link rv-aside"),
    )


def _render_completion_notice(progress: Progress) -> Markup:
    numbers = progress.with_fields(progress.collect_inputs()).list_incomplete_steps()
    match list(map(str, numbers)):
        case []:
            text = "Every step is answered. Download the file and hand it in."
        case [number]:
            text = f"Step {number} is not fully answered yet."
        case labels:
            text = f"Steps {', '.join(labels[:-1])} and {labels[-1]} are not fully answered yet."
    return render_tag("p", text, cls="rv-completion")


def _get_next_action(progress: Progress, is_predicting: bool) -> tuple[str, ClientAction]:
    """Return the label and the action of the button that advances the lesson."""
    lesson, number = progress.lesson, progress.step_number
    if is_predicting and not lesson.homework:
        return "Show me →", SubmitPrediction(REVEAL_CHOICE, from_step=number)
    if number < len(lesson.steps):
        return "Next →", GoToStep(number + 1)
    names = list(list_lessons(progress.runtime))
    if progress.lesson_name in names[:-1]:
        return "Next lesson →", OpenLesson(names[names.index(progress.lesson_name) + 1])
    return "All lessons", OpenLesson("")
