"""What the pages show after a user's actions, through `Session` alone."""

import html
import json
import re

import pytest

from explorer.hosts.controls.facts import declare_teach_form
from explorer.runtime.workspace import create_default_run
from explorer.session.protocol import decode_request
from explorer.session.session import Session
from explorer.ui.actions import (
    ChangeSettings,
    Navigate,
    SelectBuiltIn,
    SetSplit,
    SetSymmetry,
    TeachFact,
)
from reverie.data import FactSet, Run, Saved


@pytest.fixture
def session(runtime):
    return Session(runtime, Saved(create_default_run()))


def get_markup(session, region):
    return session.render_response().frames[0].regions[region]


def get_text(session, region):
    return html.unescape(re.sub("<[^>]*>", "", get_markup(session, region)))


def send_click(session, click):
    fields = {**session.request.fields, **click.get("fields", {})}
    message = {"state_update_id": session.state_update.id, "fields": fields}
    session.handle_request(decode_request(message | {"action": click.get("action")}))


def click_button(session, region, label):
    pattern = f'data-click="([^"]*)"[^>]*aria-label="{re.escape(label)}"'
    send_click(
        session, json.loads(html.unescape(re.search(pattern, get_markup(session, region))[1]))
    )


def list_problem_rows(session):
    return re.findall("<tr>.*?</tr>", get_markup(session, "problems"))[1:]


def test_symmetric_subtraction_is_wrong_on_held_out_half(session):
    session.dispatch(SelectBuiltIn("subtraction"))
    assert list(map(str, session.run.settings.templates)) == ["* - * ="]
    session.dispatch(SetSymmetry(True))
    assert "15 sure but wrong" in get_text(session, "questions-foot")
    session.dispatch(SetSplit({"kind": "none"}))
    assert "a context cell breaks the tie" in get_text(session, "answer")


def test_sessions_of_one_runtime_do_not_share_edits(session):
    other = Session(session.runtime, Saved(create_default_run()), dark=True)
    session.dispatch(TeachFact("2 + 1 = 7"))
    assert "7 recalled" in get_text(session, "answer")
    assert (other.step, "guessed" in get_text(other, "answer")) == (105, True)


def test_problems_list_is_filtered_by_search_and_sorted_by_column(session):
    session.dispatch(Navigate("debugger"))
    assert len(list_problem_rows(session)) == 15
    send_click(session, {"fields": {"_find": "9"}})
    assert len(list_problem_rows(session)) == 1
    send_click(session, {"fields": {"_find": ""}})
    click_button(session, "problems", "Sort by question")
    assert "question ↑" in get_text(session, "problems")
    click_button(session, "problems", "Sort by question")
    assert "5 + 4 =" in list_problem_rows(session)[0]


def test_outlier_fix_button_replaces_the_wrong_fact(session):
    session.dispatch(Navigate("discover"))
    session.dispatch(SelectBuiltIn("times_table_with_a_typo"))
    assert session.state.window == "7 * 8 ="
    click_button(session, "outliers", "Fix: teach 7 * 8 = 56")
    assert "56 recalled" in get_text(session, "answer")
    assert "Probably wrong 0" in get_text(session, "outliers")


def test_activation_tab_when_selected_replaces_the_other_chart(session):
    assert get_markup(session, "recent") == "" != get_markup(session, "pool")
    send_click(session, {"fields": {"_activation_view": "recent"}})
    assert get_markup(session, "pool") == "" != get_markup(session, "recent")


def test_discover_page_with_discovery_off_previews_what_its_button_gives(session):
    session.dispatch(Navigate("discover"))
    assert "This is a preview" in get_text(session, "preview")
    findings = get_text(session, "findings")
    assert "found adding positions" in findings
    assert (session.run, session.revision) == (create_default_run(), 0)
    click = re.search('data-click="([^"]*)"', get_markup(session, "preview"))[1]
    send_click(session, json.loads(html.unescape(click)))
    assert session.run.settings.has_discovery
    assert (get_text(session, "preview"), get_text(session, "findings")) == ("", findings)


def test_discover_page_on_large_run_has_no_preview(session):
    session.dispatch(ChangeSettings({"epochs": 100}))
    session.dispatch(Navigate("discover"))
    assert "too large for a preview" in get_text(session, "preview")
    assert "found adding positions" not in get_text(session, "findings")


def test_discover_page_links_votes_to_debugger_only_outside_preview(session):
    session.dispatch(Navigate("discover"))
    assert "1.01" in get_text(session, "votes")
    assert "debugger" not in get_markup(session, "votes")
    session.dispatch(ChangeSettings({"operators": True}))
    assert "debugger" in get_markup(session, "votes")


@pytest.mark.parametrize(
    ("facts", "expected"), [(["Peru capital = Lima"], "Peru capital = Lima"), ([], "cat says meow")]
)
def test_teach_form_placeholder_follows_fact_set(runtime, facts, expected):
    session = Session(runtime, Saved(Run.of(FactSet.of("Capitals", facts))))
    assert declare_teach_form(session).placeholder == expected


@pytest.mark.parametrize(("token", "mentions_case"), [("peru", True), ("Per", False)])
def test_answer_mentions_letter_case_only_if_suggestion_differs_in_case(
    runtime, token, mentions_case
):
    session = Session(runtime, Saved(Run.of(FactSet.of("Capitals", ["Peru capital = Lima"]))))
    send_click(session, {"fields": {"window": f"{token} capital ="}})
    assert "Did you mean Peru?" in get_text(session, "answer")
    assert ("Capital letters matter." in get_text(session, "answer")) == mentions_case
