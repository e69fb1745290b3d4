"""The clicks and the search of the Debugger's panels."""

import json
import re
from html import unescape

import pytest

from explorer.panels.problems import render_problems
from explorer.panels.what_if import render_what_if_regions
from explorer.ui.context import create_context
from explorer.ui.html import make_change_click
from explorer.ui.state import UiState, encode_fields
from reverie import tokenise
from reverie.data import Change, HeldOut, Run, Saved, built_in

RUN = Run.of(built_in("addition"), HeldOut("mirrors"))


def build_context(values, runtime):
    return create_context(Saved(RUN, fields=encode_fields(values)), runtime)


def get_clicks(markup):
    return [json.loads(unescape(text)) for text in re.findall(r'data-click="([^"]*)"', markup)]


def test_what_if_keep_button_sends_change_and_clears_preview(runtime):
    values = {UiState.what_if_kind: "remove", UiState.what_if_fact: "1 + 2 = 3"}
    clicks = get_clicks(render_what_if_regions(build_context(values, runtime))["flips"])
    [click] = [click for click in clicks if "action" in click]
    expected_action = make_change_click(Change(remove=tokenise("1 + 2 = 3")))["action"]
    assert click["action"] == json.loads(json.dumps(expected_action))
    assert click["fields"][UiState.what_if_kind.key] == ""


@pytest.mark.parametrize(
    ("search", "expected_count"), [("", 15), ("Never taught", 15), ("5 4 9", 1), ("zebra", 0)]
)
def test_render_problems_with_search_matches_tokens_or_diagnosis(runtime, search, expected_count):
    clicks = get_clicks(render_problems(build_context({UiState.problem_search: search}, runtime)))
    assert sum(UiState.window.key in click["fields"] for click in clicks) == expected_count
