"""The settings, step mapping and breakpoints of the two sides of a comparison."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.pages.compare import COMPARE
from explorer.panels.breakpoint_hits import find_breakpoint_hits, find_compare_hits
from explorer.panels.compare_overrides import (
    DEFAULT_OVERRIDES,
    SIDES,
    build_presets,
    create_side_context,
    get_step_mapping,
)
from explorer.runtime.workspace import create_default_run
from explorer.session.session import Session
from explorer.ui.actions import SetDiscovery
from explorer.ui.context import RenderContext
from explorer.ui.state import encode_fields
from reverie import AUTO
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, Run, Saved

TEMPLATES = ["* + * =", "* - * ="]


@pytest.fixture(scope="module")
def create_context(runtime):
    def create(run, step=None, **fields):
        step = run.steps if step is None else step
        return RenderContext(runtime.models.get_or_train(run), step, fields, runtime=runtime)

    return create


def create_mixed_run(**settings):
    run = Run.of(FactSet.of("mixed", ["2 + 1 = 3", "2 - 1 = 1"]))
    templates = {"slot_template": [*TEMPLATES, "* says"]}
    flags = {"slot_binding_symmetric": {"* + * =": True}}
    return run.with_settings(**templates | flags | settings)


def get_symmetry_flags(context, side):
    templates = create_side_context(context, side).trained_run.run.settings.templates
    return {str(template): template.symmetric for template in templates}


def test_side_context_typed_templates_keep_their_symmetry_flags(create_context):
    context = create_context(create_mixed_run(), _left_slot_template="* - * =; * + * =; * / * =")
    assert get_symmetry_flags(context, "left") == {
        "* - * =": False,
        "* + * =": True,
        "* / * =": False,
    }
    model = create_side_context(context, "left").model
    assert model.predict("1 + 2 =").basis == "mirrored"
    assert model.predict("1 - 2 =").basis == "guessed"


@pytest.mark.parametrize(
    "settings",
    [{}, {"operators": True}, {"slot_binding_symmetric": {"* + * =": True, "* - * =": AUTO}}],
)
def test_side_context_discovery_off_keeps_explicit_templates_and_flags(create_context, settings):
    context = create_context(create_mixed_run(**settings))
    context = replace(context, fields=encode_fields(build_presets(context)["Discovery off / on"]))
    assert create_side_context(context, "left").trained_run.run == create_mixed_run()
    assert create_side_context(context, "right").trained_run.run.settings.slot_template == AUTO


def test_side_context_discovery_off_restores_suspended_templates_and_flags(create_context, runtime):
    session = Session(runtime, Saved(create_mixed_run()))
    session.dispatch(SetDiscovery(list(DISCOVERY_SETTINGS)))
    context = create_context(session.run, **session.to_saved().fields, _left_discover="off")
    assert create_side_context(context, "left").trained_run.run == create_mixed_run()


def test_side_context_discovery_off_without_explicit_templates_uses_defaults(create_context):
    context = create_context(
        create_default_run().with_settings(**DISCOVERY_SETTINGS), _left_discover="off"
    )
    assert (
        create_side_context(context, "left").trained_run.run.settings
        == create_default_run().settings
    )


@pytest.mark.parametrize(
    ("fields", "shared_steps", "expected"),
    [
        ({}, [0, 3, 40, 105], [0, 3, 40, 105]),
        ({"_left_behind": "2"}, [0, 10, 43, 105], [0, 0, 33, 95]),
        ({"_left_stop": "4"}, [0, 13, 20, 105], [0, 13, 20, 20]),
        ({"_left_epochs": "3"}, [0, 1, 40, 105], [0, 3, 120, 315]),
    ],
)
def test_step_mapping_side_fields_shift_limit_or_scale_steps(
    create_context, fields, shared_steps, expected
):
    mapping = get_step_mapping(create_context(create_default_run(), **fields), "left")
    assert mapping.to_side_steps(np.array(shared_steps)).tolist() == expected


@pytest.mark.parametrize("fields", [{}, {"_right_behind": "3"}, {"_left_stop": "2"}])
def test_find_compare_hits_answer_breakpoint_matches_changes_on_either_side(create_context, fields):
    context = create_context(
        create_default_run(), **DEFAULT_OVERRIDES, **fields, _break_answer="2 + 1 ="
    )

    def get_answers(step):
        models = (create_side_context(replace(context, step=step), side).model for side in SIDES)
        predictions = (model.predict("2 + 1 =") for model in models)
        return [(prediction.token, prediction.basis) for prediction in predictions]

    answers = list(map(get_answers, range(106)))
    expected = [step for step in range(1, 106) if answers[step] != answers[step - 1]]
    assert find_compare_hits(context).steps == expected
    assert expected != find_breakpoint_hits(context).steps


def test_compare_frame_at_breakpoint_names_the_side(create_context):
    context = create_context(create_default_run(), **DEFAULT_OVERRIDES, _break_binding="2 + 1 =")
    assert find_breakpoint_hits(context).steps == []
    assert COMPARE.find_breakpoint_hits(context).steps == [40]
    regions = COMPARE.render(replace(context, step=40))
    assert "Breakpoint at fact 8: </b>on the right" in regions["stop"]
    assert "At fact 8" in regions["marks"]


def test_find_compare_hits_cell_reuse_on_one_side_is_found(create_context):
    context = create_context(create_default_run(), _break_reuse="on")
    assert find_compare_hits(context).steps == []
    state = context.state.with_values(build_presets(context)["Small pool / large pool"])
    context = replace(context, fields=state.fields)
    expected = find_breakpoint_hits(create_side_context(context, "left")).steps
    assert expected
    assert find_compare_hits(context).steps == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("behind", "-1", "“Facts behind” must be a whole number"),
        ("stop", "x", "“Stop at fact” must be a whole number"),
        ("discover", "maybe", "“Discovery” must be on or off"),
        ("forgetting", "nan", "“Forgetting” must be a number from 0 to 1"),
        ("epochs", "9" * 2000, "“Epochs” must be a whole number"),
    ],
    ids=["negative", "not_a_number", "not_a_boolean", "nan", "huge"],
)
def test_compare_frame_invalid_override_is_reported_and_ignored(
    create_context, name, text, expected
):
    fields = {f"_left_{name}": text, "_left_window_size": "6"}
    regions = COMPARE.render(create_context(create_default_run(), **fields))
    assert f"Left: {expected}" in regions["override-errors"]
    assert regions["left-title"].striptags() == "Left: window size 6"
