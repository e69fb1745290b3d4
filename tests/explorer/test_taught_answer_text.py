"""The explanation of a mirrored answer to a question that was taught another answer."""

import pytest

from explorer.panels.answer_text import render_explanation
from explorer.ui.context import create_context
from reverie import Reverie
from reverie.data import Run, Saved


@pytest.mark.parametrize("rule", ["sorted", "cyclic"])
@pytest.mark.parametrize(
    ("step", "expected"),
    [(10, "It was never taught this, but"), (15, "It was taught X for this question, but")],
)
def test_mirrored_answer_states_what_the_question_was_taught(runtime, rule, step, expected):
    model = Reverie(slot_binding_rule=rule)
    model.train(["1 + 2 = Z", "1 + 2 = Z", "2 + 1 = X"])
    context = create_context(Saved(Run.from_model(model), step, {"window": "2 + 1 ="}), runtime)
    assert context.prediction.basis == "mirrored"
    assert render_explanation(context).striptags().startswith(expected)
