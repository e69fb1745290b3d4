"""In presenter mode, each built-in step displays the panels and controls that its text names."""

import re

import pytest
from markupsafe import Markup

from explorer.lessons.registry import list_lessons
from explorer.runtime.runtime import Runtime
from explorer.ui.actions import CheckRepair, GoToStep, StartHomework, SubmitPrediction
from explorer.ui.state import UiState
from tests.lessons.browser_tab import open_lesson

# For each phrase, the panels or controls of which at least one must be displayed.
REFERENCES = {
    r"\bPlay\b|timeline": {"timeline"},
    r"into the window": {"window"},
    r"Switch it": {"symmetric"},
    r"diagram|its bar": {"flow"},
    r"\brows?\b": {"flow", "preferences"},
    r"outlined row": {"preferences"},
    r"outlined cells|box in the chart": {"pool"},
    r"(blue|grey) squares|grid|diagonal|ones vanish": {"questions"},
    r"accuracy": {"accuracy"},
    r"arrows": {"links"},
    r"The table asks": {"ngram"},
    r"only a clock": {"positions"},
}
SWITCH_REFERENCES = {"symmetric binding on": "Symmetric binding"} | {
    f"{label} on": label for label in ("Operators", "Rules", "Place value")
}


def iter_screens(runtime, name):
    """Yield a presenting tab at each step of the lesson `name`, before and after its task."""
    tab = open_lesson(runtime, name)
    tab.send_request({UiState.is_presenting.key: "1"})
    if tab.progress.lesson.homework:
        tab.click(StartHomework(), {UiState.typed_name.key: "Ada"})
    for number, step in enumerate(tab.progress.lesson.steps, 1):
        tab.click(GoToStep(number))
        yield tab
        tab.click(CheckRepair() if step.challenge else SubmitPrediction("1"))
        yield tab


def get_visible_text(tab):
    return Markup(" ".join(tab.regions[name] for name in ("text", "task", "prompt"))).striptags()


@pytest.mark.parametrize("name", list_lessons(Runtime()))
def test_presenter_mode_named_panels_and_controls_are_displayed(runtime, name):
    for tab in iter_screens(runtime, name):
        step, text = tab.progress.resolved_step.step, get_visible_text(tab)
        displayed = set(tab.regions["mode"].split())
        assert "present" in displayed
        for index, chart_name in enumerate(step.list_charts()):
            assert f"chart{index}" in displayed
            # A chart without data is a message instead of a figure.
            if "rv-empty" not in str(tab.regions[f"chart{index}"]):
                displayed.add(chart_name)
        for phrase, alternatives in REFERENCES.items():
            if re.search(phrase, text):
                assert alternatives & displayed, (step.title, phrase)
        if tab.progress.get_answer("predicted"):
            for phrase, label in SWITCH_REFERENCES.items():
                if phrase.lower() in text.lower():
                    assert label in tab.regions["switches"], (step.title, phrase)
