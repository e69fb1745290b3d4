"""Files, links, lessons, scripts, flags and sweeps hold a plug-in's name, and never its code."""

import gzip
import json
from pathlib import Path

import pytest

import explorer
from explorer.cli.main import main
from explorer.lessons.evaluation import LessonInstance
from explorer.lessons.run_diff import find_forbidden_changes
from explorer.lessons.verification import check_lesson
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.startup import create_session
from explorer.ui.actions import CheckRepair, Navigate, OpenLesson, SetBindingRule, SetFields
from reverie import ReverieError, register_binding_rule
from reverie.core.plugins import PluginError, isolate_plugins
from reverie.data import Change, HeldOut, Run, Saved, built_in, make_link, read_link
from reverie.data.exports import build_python_script
from reverie.data.serialization.links import split_link
from reverie.experiments import sweep
from reverie.experiments.sweeps import build_trial_run, parse_values, suggest_values
from tests.plugins.sample_plugins import PLUGIN_SETTINGS, register_samples

FIXTURES = Path(__file__).parents[1] / "data" / "saved"
LESSON = """title = "Keys"
summary = "One rule."
[[step]]
title = "First"
facts = "addition"
text = "It says {answer}."
settings = { slot_binding_rule = "first" }
"""

pytestmark = pytest.mark.usefixtures("plugin_scope")


@pytest.mark.parametrize(("setting", "value", "name"), PLUGIN_SETTINGS)
def test_saved_run_without_its_plugin_is_refused_by_name(setting, value, name, tmp_path, capsys):
    path = tmp_path / "run.reverie"
    with isolate_plugins():
        register_samples()
        saved = Saved(create_default_run().with_settings(**{setting: value}))
        saved.save(path)
        link, script = make_link(saved), build_python_script(saved.run, ("2", "+", "1", "="))
        assert Saved.load(path) == read_link(link) == saved
        exec(script, {})
    expected_message = f'"{name}" is not loaded'
    for load in (lambda: Saved.load(path), lambda: read_link(link), lambda: exec(script, {})):
        with pytest.raises(PluginError, match=expected_message):
            load()
    assert main(["ask", str(path), "2 + 1 ="]) != 0
    assert expected_message in capsys.readouterr().err
    session = create_session(Runtime(), split_link(link)[1])
    assert expected_message in session.link_error
    # An empty query string leaves the rejected link in the address bar.
    assert session.render_response().query_string == ""


def test_saved_run_with_muted_extra_cell_type_opens_again():
    register_samples()
    run = Change(settings={"extra_cell_types": ["ends"]}, mute="ends").apply(create_default_run())
    assert Saved.from_bytes(Saved(run).to_bytes(), "run").run == run


def test_fixtures_with_binding_rules_open_only_with_the_plugin():
    link = (FIXTURES / "v1-binding-rule.link").read_text("utf-8")
    content = (FIXTURES / "v1-binding-rule.reverie").read_bytes()
    for load in (lambda: read_link(link), lambda: Saved.from_bytes(content, "run")):
        with pytest.raises(PluginError, match='binding rule "first"'):
            load()
    register_samples()
    expected_run = create_default_run().with_settings(slot_binding_rule="first")
    assert read_link(link) == Saved(expected_run, 40, {"window": "2 + 1 ="})
    saved = Saved.from_bytes(content, "run")
    assert saved.run.settings.slot_binding_rule == {"* + * =": "cyclic", "* - * =": "first"}
    assert gzip.decompress(saved.to_bytes()) == gzip.decompress(content)


@pytest.mark.parametrize(("rule", "flag"), [("ordered", False), ("sorted", True)])
def test_to_bytes_with_ordered_or_sorted_rule_writes_no_new_key(rule, flag):
    register_samples()
    content = Saved(Run.of(built_in("addition"), slot_binding_rule=rule)).to_bytes()
    assert content == Saved(Run.of(built_in("addition"), slot_binding_symmetric=flag)).to_bytes()
    keys = json.loads(gzip.decompress(content))["settings"].keys()
    assert keys.isdisjoint(setting for setting, _, _ in PLUGIN_SETTINGS)


def test_lesson_with_binding_rule_needs_the_plugin():
    with pytest.raises(ReverieError, match='"first" is not loaded'):
        check_lesson(LESSON, Runtime())
    register_samples()
    [step] = LessonInstance(Runtime(), LESSON, None).resolved_steps
    assert step.before.run.settings.slot_binding_rule == "first"


@pytest.mark.parametrize(
    ("old_rule", "new_rule", "may_change", "expected_keys"),
    [
        ("ordered", "sorted", "slot_binding_symmetric", []),
        ("ordered", "sorted", "slot_binding_rule", []),
        ("cyclic", "sorted", "slot_binding_symmetric", []),
        ("ordered", "cyclic", "slot_binding_symmetric", ["slot_binding_rule"]),
        ("cyclic", "ordered", "epochs", ["slot_binding_rule"]),
        ("cyclic", "sorted", "epochs", ["slot_binding_symmetric"]),
    ],
)
def test_challenge_with_changed_rule_obeys_may_change(
    old_rule, new_rule, may_change, expected_keys
):
    before = create_default_run().with_settings(slot_binding_rule=old_rule)
    after = before.with_settings(slot_binding_rule=new_rule)
    assert find_forbidden_changes(before, after, [may_change]) == expected_keys


@pytest.mark.parametrize(
    ("flags", "expected_output"),
    [
        (["--binding-rule", "cyclic"], "3 (mirrored)"),
        (["--binding-rule", "* + * =: cyclic"], "3 (mirrored)"),
        (["--extra-laws", "sum", "--extra-cell-types", "ends"], "3 (derived)"),
        (["--binding-rule", "cyclic", "--symmetric"], "contradicts slot_binding_rule"),
    ],
)
def test_ask_with_plugin_flags_applies_them(flags, expected_output, capsys):
    register_samples()
    main(["ask", make_link(Saved(create_default_run())), "2 + 1 =", *flags])
    assert expected_output in "".join(capsys.readouterr())


def test_sweep_over_rules_and_seeds_draws_and_rebuilds_each_trial():
    register_binding_rule("total", lambda tokens: (sum(map(int, tokens)),))
    run = Run.of(built_in("addition"), HeldOut("share", 0.5), slot_binding_symmetric=True)
    results = sweep(run, {"slot_binding_rule": ["ordered", "total", {"* + * =": "cyclic"}]}, 3)
    means = results.groupby("slot_binding_rule")["held_out"].mean()
    assert means["total"] > means["* + * =: cyclic"] > means["ordered"]
    trials = [build_trial_run(run, trial) for trial in results.to_dict("records")]
    assert [(trial.settings.templates[0].binding_rule, trial.split.seed) for trial in trials] == [
        (rule, seed) for seed in range(3) for rule in ("ordered", "total", "cyclic")
    ]
    tick_labels = explorer.figure(results).layout.xaxis.ticktext
    assert tick_labels == ("ordered", "total", "* + * =: cyclic")


def test_sweep_with_suggested_values_covers_every_plugin():
    register_samples()
    assert suggest_values("slot_binding_rule") == "ordered, sorted, cyclic, first"
    values = parse_values("extra_laws", suggest_values("extra_laws"))
    results = sweep(create_default_run(), {"extra_laws": values})
    assert results["extra_laws"].tolist() == ["none", "sum"]
    assert results["held_out"][0] < results["held_out"][1] == 1


def test_saved_repair_without_its_plugin_is_named_and_kept():
    with isolate_plugins():
        register_samples()
        session = create_session(Runtime(), {})
        session.dispatch(OpenLesson("bug-vote", 1))
        initial_run = session.run
        session.dispatch(SetBindingRule("first"))
        session.dispatch(CheckRepair())
    fields = session.request.fields
    session = create_session(Runtime(), {})
    session.dispatch(SetFields(fields))
    session.set_run(initial_run.with_settings(forgetting=0.5))
    session.dispatch(CheckRepair())
    session.dispatch(Navigate("lessons"))
    assert session.request.fields["@bug-vote.repaired1"] == fields["@bug-vote.repaired1"]
    assert "Your saved repair is kept" in str(session.render_response().frames[0].regions)
