"""The hint that a typed prediction is case-sensitive."""

import pytest

from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from tests.lessons.browser_tab import open_lesson

LESSON = """
title = "Hint"
summary = "One typed prediction."

[[step]]
title = "Predict"
text = "Predict the result."

[step.predict]
question = "What is it?"
measure = "{measure}"
explain = "That is the result."
"""


@pytest.mark.parametrize(("measure", "has_hint"), [("answer", True), ("basis", False)])
def test_typed_prediction_mentions_letter_case_only_for_tokens(measure, has_hint):
    runtime = Runtime(ServerConfig(lessons={"own-hint": LESSON.format(measure=measure)}))
    task = open_lesson(runtime, "own-hint").regions["task"]
    assert "What is it?" in task
    assert ("Capital letters matter." in task) == has_hint
