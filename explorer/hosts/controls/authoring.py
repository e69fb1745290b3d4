"""The tools for writing a lesson, which are shown under the list of lessons."""

from dataclasses import replace

from explorer.lessons.registry import read_lesson, store_lesson
from explorer.session.session import Session
from explorer.ui.actions import OpenLesson
from explorer.ui.state import UiState
from reverie.data import Saved

AUTHORING_TITLE = "Write your own"
AUTHORING_NOTE = (
    "A lesson is one text file. Start from the run that you have open, edit the file, "
    "and load it here."
)
STARTER_LABEL, STARTER_FILENAME = "Start from this run", "lesson.toml"
LOAD_LESSON_LABEL = "Load a lesson"


def save_for_starter_lesson(session: Session) -> Saved:
    """Return the run and the window of `session`, for `build_starter_lesson`."""
    return replace(session.to_saved(), fields={UiState.window.key: session.state.window})


def open_lesson_file(session: Session, name: str, content: bytes) -> None:
    """Open the lesson in the file `name`. Raises ReverieError if `content` is invalid."""
    source = read_lesson(content, name, session.runtime)
    session.dispatch(OpenLesson(store_lesson(source, session.runtime)))
