"""The answer panel states what supports an answer."""

import pytest

from explorer.panels.answer import render_answer
from explorer.panels.answer_text import truncate_sentences
from explorer.panels.diagnosis import render_diagnosis
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import create_context
from explorer.ui.state import UiState, encode_fields
from reverie import Reverie
from reverie.data import Run, Saved


def build_context(run, window, runtime):
    return create_context(Saved(run, fields=encode_fields({UiState.window: window})), runtime)


def test_render_answer_on_question_prefix_says_unfinished(runtime):
    context = build_context(create_default_run(), "2 +", runtime)
    text = render_answer(context).striptags()
    assert "guessed" in text
    assert "The question is unfinished" in text
    assert "It does not know." in text
    assert "rv-guess" in render_answer(context).partition("</bdi>")[0]
    assert "recalled" not in text
    assert "Diagnosis: unfinished question" in render_diagnosis(context)


@pytest.mark.parametrize(
    ("window", "expected_text"),
    [
        ("2+1", "The question is unfinished. Add = at the end."),
        ("1 + 2 = ?", "Leave out the question mark. Ask 1 + 2 = instead."),
        ("1+2=?", "Leave out the question mark. Ask 1 + 2 = instead."),
    ],
)
def test_render_answer_on_malformed_question_gives_correction(runtime, window, expected_text):
    context = build_context(create_default_run(), window, runtime)
    assert expected_text in render_answer(context).striptags()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One is. Two is. Three is longer.", "One is. Two is."),
        ('It is. See "St. Louis" again.', "It is."),
        ("One sentence exceeds the limit.", "One sentence …"),
    ],
)
def test_truncate_sentences_over_limit_splits_no_word(text, expected):
    assert truncate_sentences(text, 20) == expected


@pytest.mark.parametrize(
    ("window", "basis", "expected_text"),
    [
        ("he_c", "recalled", "this token always followed h e _ c (2 times)."),
        (
            "the_c",
            "guessed",
            "last 4 tokens. In the text, this token followed h e _ c 2 of 2 times.",
        ),
        ("the_", "guessed", "this token followed t h e _ 2 of 3 times."),
        ("mmth", "guessed", "this token never followed m m t h."),
    ],
)
def test_render_answer_on_prose_gives_follow_count(runtime, window, basis, expected_text):
    model = Reverie(slot_template="* * * *")
    model.train_text("the_cat_sat_on_the_mat._the_cat_ran.")
    text = render_answer(build_context(Run.from_model(model), window, runtime)).striptags()
    assert basis in text
    assert expected_text in text
