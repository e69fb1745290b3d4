import json
from urllib.parse import parse_qsl

import pytest

from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.protocol import decode_request, encode_response
from explorer.session.session import Session
from explorer.session.startup import create_session
from explorer.session.table_edits import convert_table_changes
from explorer.ui.actions import ChangeSettings, SelectBuiltIn, SetEdits, TeachFact
from explorer.ui.state import Field, UiState
from reverie import Reverie, ReverieError
from reverie.data import Run, Saved

TEACH = {"type": "ApplyChange", "change": {"teach": "7 + 1 = 8"}}


@pytest.fixture
def session(runtime):
    return Session(runtime, Saved(create_default_run()))


def send_request(session, **changes):
    """Return the response to a JSON request from a browser that is up to date."""
    message = {"state_update_id": session.state_update.id, "fields": session.request.fields}
    response = session.handle_request(decode_request(message | changes))
    return json.loads(encode_response(response))


def test_change_settings_keeps_position_and_end_stays_end(session):
    session.dispatch(ChangeSettings({"epochs": 2}))
    assert session.step == 210
    send_request(session, position=3)
    session.dispatch(ChangeSettings({"epochs": 3}))
    assert session.step == 15


def test_receive_with_request_older_than_state_update_ignores_it(session):
    send_request(session, position=3)
    stale_request = session.request
    session.dispatch(TeachFact("7 + 1 = 8"))
    session.receive(stale_request)
    assert (session.step, session.state.window) == (110, "7 + 1 =")


def test_dispatch_over_token_limit_changes_nothing():
    session = Session(Runtime(ServerConfig(max_tokens=1000)), Saved(create_default_run()))
    with pytest.raises(ReverieError, match="at most 1,000 tokens"):
        session.dispatch(SelectBuiltIn("clock_addition", (30,)))
    assert (session.run, list(session.history.undo_stack)) == (create_default_run(), [])


def test_change_settings_on_prose_shows_new_window(runtime):
    (model := Reverie()).train_text("the cat sat")
    session = Session(runtime, Saved(Run.from_model(model)))
    session.dispatch(ChangeSettings({"window_size": 6}))
    assert "".join(session.trained_run.timeline.get_example(11).tokens) == "cat sat"


def test_set_edits_with_repeated_table_changes_applies_them_once(session):
    rows, added = session.run.syllabus.taught, [{"question": "9 + 9 =", "answer": "18"}]
    for deleted in ([], [], [0]):
        changes = {"deleted_rows": deleted, "edited_rows": {}, "added_rows": added}
        edits, _ = convert_table_changes(session.trained_run.model, rows, changes)
        session.dispatch(SetEdits(tuple(edits)))
    assert session.run.syllabus.taught == (*rows[1:], ("9", "+", "9", "=", "18"))


@pytest.mark.parametrize(
    ("second_click", "expected_count"),
    [
        ({"id": "a", "revision": 0}, 1),
        ({"id": "b", "revision": 0}, 1),
        ({"id": "b", "revision": 1}, 2),
    ],
)
def test_handle_request_with_second_click_applies_it_only_on_new_revision(
    session, second_click, expected_count
):
    send_request(session, action=TEACH | {"id": "a", "revision": 0})
    response = send_request(session, action=TEACH | second_click)
    assert len(session.run.edits) == response["revision"] == expected_count
    assert (response["acknowledged_action_id"], response["error"]) == (second_click["id"], "")


def test_handle_request_with_invalid_action_returns_error_and_frame(session):
    response = send_request(
        session, action={"type": "ChangeSettings", "settings": {"forgetting": 7}}
    )
    assert response["error"].startswith("“Forgetting” must be a number from 0 to 1")
    assert "guessed" in response["frames"][0]["regions"]["answer"]


def test_handle_request_with_navigate_renders_that_page(session):
    response = send_request(session, action={"type": "Navigate", "page": "debugger"})
    assert response["page"] == "debugger"
    assert "diagnosis" in response["frames"][0]["regions"]


def test_create_session_from_query_string_restores_run_step_and_fields(session):
    session.dispatch(TeachFact("7 + 1 = 8"))
    response = send_request(session, position=4, fields={"window": "1 + 2 =", "_tab": "cells"})
    restored = create_session(session.runtime, dict(parse_qsl(response["query_string"])))
    assert (restored.run, restored.step) == (session.run, 20)
    assert (restored.state.window, restored.state.debugger_tab) == ("1 + 2 =", "cells")


def test_create_session_with_damaged_link_keeps_url_and_reports_error(runtime):
    session = create_session(runtime, {"run": "H4sIAAAA"})
    assert "cut short" in session.link_error
    assert session.render_response().query_string == ""


def test_ui_state_declares_each_key_once_and_reads_malformed_value_as_default():
    keys = [value.key for value in vars(UiState).values() if isinstance(value, Field)]
    assert len(keys) == len(set(keys)) > 40
    state = UiState({"rows": "9" * 40, "grid": "7", "_whole": "1"})
    assert (state.binding_row, state.grid_row, state.shows_whole_grid) == (0, 7, True)
