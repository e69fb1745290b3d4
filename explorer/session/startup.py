"""Creates a session from the query of a URL."""

from collections.abc import Mapping

from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.session import Session
from explorer.ui.actions import OpenLesson, SetFields
from explorer.ui.state import UiState, encode_fields
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.serialization.links import read_query

_RUN_PARAMETERS = ("run", "step", "window")


def create_session(
    runtime: Runtime, query: Mapping[str, str], dark: bool = False, initial: Saved | None = None
) -> Session:
    """Return a session on the run or lesson that `query` names, or else on the initial run.

    An invalid query gives the initial run, with the reason in `Session.link_error`. `initial`
    replaces the initial run of `runtime`.
    """
    link_error = ""
    has_run = any(name in _RUN_PARAMETERS or name.startswith("f.") for name in query)
    if has_run:
        try:
            return Session(runtime, read_query(query, runtime.store), dark)
        except ReverieError as error:
            link_error = str(error)
    initial = initial or runtime.config.initial_run or Saved(create_default_run())
    session = Session(runtime, initial, dark)
    session.link_error = link_error
    if lesson_name := query.get("lesson"):
        number = UiState({UiState.lesson_step.key: query.get("n", "")}).lesson_step
        try:
            session.dispatch(
                SetFields(encode_fields({UiState.is_presenting: query.get("present")}))
            )
            session.dispatch(OpenLesson(lesson_name, number))
        except ReverieError as error:
            session.link_error = str(error)
    return session
