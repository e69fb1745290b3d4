"""What the pages report when they evaluate only a sample of the questions."""

import pytest
from markupsafe import Markup

from explorer.pages.compare import COMPARE
from explorer.panels.compare_overrides import DEFAULT_OVERRIDES
from explorer.panels.problems import render_problems
from explorer.panels.setting_notes import describe_slot_fraction
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import RenderContext
from reverie.core.tokens import format_tokens
from reverie.data import FactSet, Run


@pytest.fixture(scope="module")
def conflicting_run():
    sums = [f"{x} + {y} = {x + y}" for x in range(150) for y in range(150)]
    return Run.of(FactSet.of("Sums", [*sums, "12 + 30 = 43"]))


@pytest.fixture(scope="module")
def create_context(runtime):
    def create(run, step=None, **fields):
        step = run.steps if step is None else step
        return RenderContext(runtime.models.get_or_train(run), step, fields, runtime=runtime)

    return create


def test_compare_frame_typed_question_outside_sample_is_compared(create_context, conflicting_run):
    assert "12 + 30 =" not in map(format_tokens, conflicting_run.syllabus.sample_questions(2000)[0])
    run = conflicting_run.with_fact(("12", "+", "30", "=", "43")).with_fact(
        ("30", "+", "12", "=", "42")
    )
    regions = COMPARE.render(create_context(run, window="12 + 30 =", **DEFAULT_OVERRIDES))
    assert "12 + 30 =" in Markup(regions["disagreements"]).striptags()


def test_compare_frame_invalid_overrides_on_both_sides_are_reported_and_valid_one_applies(
    create_context,
):
    fields = {"_left_forgetting": "2", "_right_epochs": "x", "_right_max_cells": "50,000"}
    regions = COMPARE.render(create_context(create_default_run(), **fields))
    assert "Left: “Forgetting”" in regions["override-errors"]
    assert "Right: “Epochs”" in regions["override-errors"]
    assert "most cells 50,000" in regions["right-title"]


def test_render_problems_only_conflicts_lists_them(create_context, conflicting_run):
    before_conflict = create_context(conflicting_run, conflicting_run.steps - 5)
    assert "12 + 30 = 43" in render_problems(before_conflict).striptags()


def test_describe_slot_fraction_large_run_mentions_sample(runtime, conflicting_run):
    def describe_run(run):
        return describe_slot_fraction(runtime.models.get_or_train(run), runtime.models)

    assert "On a sample" in describe_run(conflicting_run)
    assert "On a sample" not in describe_run(create_default_run())
