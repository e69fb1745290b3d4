"""The Playground's invitation is true of the live run, leads through its steps, and closes."""

import html
import json
import re
from dataclasses import replace
from random import Random

import pytest
from markupsafe import Markup

from explorer.pages.playground import PLAYGROUND
from explorer.runtime.workspace import create_default_run
from explorer.session.protocol import decode_request
from explorer.session.session import Session
from explorer.ui.actions import (
    ChangeSettings,
    OpenLesson,
    SelectBuiltIn,
    SetSplit,
    SetSymmetry,
    TeachFact,
    UseFacts,
)
from explorer.ui.context import create_context
from reverie.data import FactSet, HeldOut, Run, Saved, built_in

FIRST_LABEL = "Turn on symmetric binding"


class PlaygroundTab:
    """A session with its client state. Tabs of one browser share the `storage` dictionary."""

    def __init__(self, runtime, run=None, storage=None):
        self.session = Session(runtime, Saved(run or create_default_run()))
        self.storage, self.storage_keys = {} if storage is None else storage, []
        self.send_request()

    @property
    def markup(self):
        return self.session.render_response().frames[0].regions["invitation"]

    @property
    def text(self):
        return Markup(self.markup).striptags()

    def send_request(self, fields=None, **message):
        message |= {
            "state_update_id": self.session.state_update.id,
            "fields": {**self.session.request.fields, **(fields or {})},
            "storage": {key: self.storage.get(key) for key in self.storage_keys},
        }
        storage_request = self.session.handle_request(decode_request(message)).storage
        self.storage |= {write["key"]: write["value"] for write in storage_request["writes"]}
        self.storage_keys = storage_request["keys"]

    def get_click(self, label):
        match = re.search(f'data-click="([^"]*)"[^>]*>{label}', self.markup)
        return json.loads(html.unescape(match[1]))

    def click_button(self, label):
        click = self.get_click(label)
        self.send_request(click.get("fields"), action=click.get("action"))


def test_invitation_on_each_click_offers_the_next_step(runtime):
    tab = PlaygroundTab(runtime)
    assert "taught 1 + 2 = 3, yet it gives the wrong answer to 2 + 1 =," in tab.text
    tab.click_button(FIRST_LABEL)
    assert "enough to answer 2 + 1 = 3" in tab.text
    assert tab.get_click("Watch it learn")["play"]
    tab.click_button("Watch it learn")
    tab.click_button("Try subtraction")
    assert (
        "3 - 1 =, the model repeats the answer of 1 - 3 = -2, but the right answer is 2" in tab.text
    )
    tab.click_button("Turn on discovery")
    assert "work out 3 - 1 = 2" in tab.text
    regions = tab.session.render_response().frames[0].regions
    assert regions["stop"] == ""
    assert "their usual values.</p>" in regions["row"]
    tab.send_request(position=21, last_changed_key="time")
    notice = Markup(tab.session.render_response().frames[0].regions["stop"]).striptags()
    assert notice.startswith("At fact 21: ")
    assert tab.get_click("Choose a lesson") == {"page": "lessons"}


@pytest.mark.parametrize("seed", range(4))
def test_invitation_on_random_run_offers_symmetry_only_if_it_corrects_the_answer(runtime, seed):
    rng, offered_count = Random(seed), 0
    for _ in range(30):
        run = Run.of(
            built_in(rng.choice(["addition", "addition", "subtraction"])),
            rng.choice([HeldOut("mirrors"), HeldOut("mirrors"), HeldOut("share", 0.5, seed)]),
            slot_cell_fraction=rng.choice([0, 0.002, 0.1, 0.1, 0.5]),
        )
        tab = PlaygroundTab(runtime, run)
        *question, answer = rng.choice(run.syllabus.held_out)
        tab.send_request({"window": " ".join(question)}, position=rng.choice([3, 99, 99, 99]))
        if FIRST_LABEL in tab.text:
            offered_count += 1
            taught_fact = re.search("taught (.*), yet", tab.text)[1]
            assert tuple(taught_fact.split()) in run.syllabus.taught
            assert tab.session.step == run.steps
            assert run.train().predict(question).token != answer
            tab.click_button(FIRST_LABEL)
            assert tab.session.run.train().predict(question).token == answer
    assert offered_count


@pytest.mark.parametrize(
    ("request_values", "label"),
    [({"fields": {"window": "1 + 2 ="}}, "Go back to"), ({"position": 3}, "Skip the rest")],
)
def test_invitation_at_other_question_or_step_stays_without_its_claim(
    runtime, request_values, label
):
    tab = PlaygroundTab(runtime)
    tab.send_request(**request_values)
    assert "wrong" not in tab.text
    tab.click_button(label)
    assert FIRST_LABEL in tab.text


@pytest.mark.parametrize(
    "action",
    [
        TeachFact("7 + 1 = 8"),
        UseFacts(FactSet.of("Mine", ["1 + 2 = 3", "2 + 1 = 3"], example="2 + 1 =")),
        SelectBuiltIn("sisters"),
        SetSplit({"kind": "none"}),
        ChangeSettings({"slot_cell_fraction": 0}),
        OpenLesson("symmetry"),
    ],
    ids=lambda action: type(action).__name__,
)
def test_invitation_on_other_run_is_absent(runtime, action):
    tab = PlaygroundTab(runtime)
    tab.session.dispatch(action)
    assert tab.markup == ""


def test_invitation_in_offline_page_is_absent(runtime):
    context = create_context(Saved(create_default_run()), runtime)
    assert FIRST_LABEL in PLAYGROUND.render(context)["invitation"]
    assert PLAYGROUND.render(replace(context, interactive=False))["invitation"] == ""


def test_invitation_once_dismissed_is_never_visible_in_that_browser(runtime):
    tab = PlaygroundTab(runtime)
    tab.send_request()
    assert "rv-invisible" not in tab.markup
    tab.click_button("✕")
    assert tab.markup == ""
    assert "invitation" not in tab.session.render_response().query_string
    tab.session.dispatch(SetSymmetry(True))
    tab.session.dispatch(SelectBuiltIn("subtraction"))
    tab.send_request()
    assert tab.markup == ""

    new_tab = PlaygroundTab(runtime, storage=tab.storage)
    assert "rv-invisible" in new_tab.markup
    new_tab.send_request()
    assert new_tab.markup == ""
