"""Sweeps: parsing their values, running them, and opening one of their trials."""

import numpy as np
import pandas as pd
import pytest

from explorer.charts.experiments import build_sweep_chart, get_trial_key
from explorer.pages.experiments import encode_opened_trial, render_opened_trial
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import create_context
from explorer.ui.state import UiState
from explorer.ui.theme import LIGHT
from reverie import Reverie, ReverieError
from reverie.core.setting_specs import SettingError
from reverie.data import HeldOut, Run, Saved, built_in
from reverie.experiments import build_trial_run, sweep
from reverie.experiments.sweeps import SWEEPABLE, parse_values


@pytest.mark.parametrize("name", SWEEPABLE)
def test_parse_values_suggested_values_are_valid(name):
    values = parse_values(name, SWEEPABLE[name])
    assert len(values) == SWEEPABLE[name].count(",") + 1
    runs = [build_trial_run(create_default_run(), {name: value, "seed": 0}) for value in values]
    assert len(set(runs)) == len(values)


def test_parse_values_blank_and_repeated_items_are_dropped():
    assert parse_values("max_cells", "512,, None, 512,") == [512, None]


def test_parse_values_wrong_kind_raises_setting_error():
    with pytest.raises(SettingError, match="a list such as 1, 2, 5, 10") as error:
        parse_values("epochs", "1, on")
    assert error.value.setting == "epochs"


def test_parse_values_unknown_setting_lists_the_choices():
    with pytest.raises(ReverieError, match=r"one of slot_cell_fraction, .*got 'speed'"):
        parse_values("speed", "1")


def test_sweep_two_settings_measures_each_combination():
    run = Run.of(built_in("addition"), HeldOut("mirrors"))
    values = {
        "slot_binding_symmetric": parse_values("slot_binding_symmetric", "off, on"),
        "slot_cell_fraction": [0, 0.1],
    }
    assert sweep(run, values).held_out.tolist() == [0, 0, 0, 1]
    with pytest.raises(ReverieError, match="forgetting must be"):
        sweep(run, {"forgetting": [0, 2]})


def test_build_trial_run_each_trial_reproduces_its_accuracy():
    run = Run.of(built_in("addition"), HeldOut("30 of 36", seed=4))
    values = {"slot_binding_symmetric": [False, True], "max_cells": [512, None]}
    trials = sweep(run, values, seeds=3).to_dict("records")
    assert len({trial["held_out"] for trial in trials}) > 2
    for trial in trials:
        rebuilt = build_trial_run(run, trial)
        model, facts = rebuilt.train(), rebuilt.syllabus.held_out
        correct_count = sum(model.predict(fact[:-1]).token == fact[-1] for fact in facts)
        assert correct_count / len(facts) == trial["held_out"]


def test_sweep_chart_with_held_out_facts_names_the_baselines():
    run, values = Run.of(built_in("addition"), HeldOut("mirrors")), {"epochs": [1, 2]}
    [entry] = build_sweep_chart(values, sweep(run, values), LIGHT).legend
    assert entry.label == (
        "Always giving the most common answer scores "
        "14.3% on taught questions and 13.3% on held-out questions"
    )


def test_build_trial_run_missing_seed_raises():
    with pytest.raises(ReverieError, match="seed"):
        build_trial_run(Run.of(built_in("addition")), {"epochs": 2})


def test_sweep_chart_mean_of_seeds_opens_and_names_the_nearest_trial():
    results = pd.DataFrame(
        {"epochs": 1, "forgetting": 0.5, "seed": [0, 1, 2], "held_out": [0.1, 0.5, 0.6]}
    )
    values = {"epochs": [1], "forgetting": [0.5]}
    figure = build_sweep_chart(values, results, LIGHT).figure
    [[action]], [[hover_text]] = (
        figure["layout"]["meta"]["click"]["tiles"],
        figure["data"][0]["hovertext"],
    )
    assert action["fields"] == {
        UiState.clicked_trial.key: get_trial_key(values, results.to_dict("records")[1])
    }
    assert "40.0%" in hover_text
    assert "Opens seed 1, which scored 50.0%" in hover_text


def test_sweep_chart_close_values_stay_separate():
    values = {"max_cells": [1_000_000, 1_000_001]}
    results = pd.DataFrame({**values, "seed": 0, "taught": [0.0, 1.0]})
    assert build_sweep_chart(values, results, LIGHT).figure["data"][0]["y"] == [0, 1]


def test_render_opened_trial_after_run_changes_is_empty(runtime):
    run = Run.of(built_in("addition"), HeldOut("30 of 36", seed=4))
    fields = {UiState.opened_trial.key: encode_opened_trial(run, {"taught": 1.0, "held_out": 0.5})}
    notice = render_opened_trial(create_context(Saved(run, 0, fields), runtime))
    assert notice.striptags() == "Sweep, seed 4: 100.0% taught, 50.0% held out"
    edited = Saved(run.with_settings(forgetting=0.5), 0, fields)
    assert render_opened_trial(create_context(edited, runtime)) == ""


def test_sweep_numpy_values_equal_list_values():
    run = Run.of(built_in("addition"), HeldOut("mirrors"))
    expected = sweep(run, {"slot_cell_fraction": [0.0, 0.1]})
    assert sweep(run, {"slot_cell_fraction": np.linspace(0, 0.1, 2)}).equals(expected)


@pytest.mark.parametrize("values", [{"epochs": 2}, {"slot_binding_rule": "cyclic"}, ["epochs"]])
def test_sweep_values_of_wrong_type_raise_error(values):
    with pytest.raises(ReverieError, match="must be"):
        sweep(Run.of(built_in("addition")), values)


def test_sweep_prose_split_by_position_ignores_seeds():
    model = Reverie()
    model.train_text("the cat sat on the mat. " * 4)
    run = Run.of(Run.from_model(model).fact_set, HeldOut("share"))
    assert len(sweep(run, {"epochs": [1]}, seeds=3)) == 1
