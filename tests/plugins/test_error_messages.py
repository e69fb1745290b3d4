"""Messages that name a plug-in, its input, or an invalid argument."""

import re

import pytest

from explorer.cli.main import main
from explorer.session.experiment import describe_progress
from reverie import (
    PluginError,
    Reverie,
    ReverieError,
    register_binding_rule,
    register_cell_type,
    register_law,
)
from reverie.core.plugins import isolate_plugins
from reverie.data import Run, built_in
from reverie.experiments.job_runner import JobRunner

pytestmark = pytest.mark.usefixtures("plugin_scope")

PLUGIN_SETTINGS = {"slot_binding_rule": "a", "extra_cell_types": ["b"], "extra_laws": ["c", "d"]}


def save_plugin_model(path):
    with isolate_plugins():
        register_binding_rule("a", tuple)
        register_cell_type("b", lambda window: [])
        for name in "cd":
            register_law(name, lambda facts: None)
        model = Reverie(**PLUGIN_SETTINGS)
        model.train(["1 + 2 = 3"])
        model.save(path)


def test_missing_plugins_are_all_named(tmp_path):
    save_plugin_model(path := tmp_path / "model.reverie")
    for create_model in (lambda: Reverie(**PLUGIN_SETTINGS), lambda: Reverie.load(path)):
        with pytest.raises(PluginError, match=r'"a".*type "b".*law "c".*law "d"'):
            create_model()
    register_binding_rule("a", tuple)
    with pytest.raises(PluginError, match=r'type "b".*law "c".*law "d"'):
        Reverie.load(path)


def test_site_with_missing_plugin_asks_for_its_file(tmp_path, capsys):
    save_plugin_model(path := tmp_path / "model.reverie")
    assert main(["site", str(tmp_path / "site"), str(path)]) == 1
    message = capsys.readouterr().err
    assert "A site cannot use an installed plug-in" in message
    assert "Install" not in message


def test_subcommand_after_a_flag_gives_the_reordered_command(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--plugin", "plug.py", "ask", "facts.txt"])
    assert "must come first: reverie ask --plugin plug.py facts.txt" in capsys.readouterr().err


def test_rule_exception_names_the_binding():
    register_binding_rule("numbers", lambda tokens: tuple(map(int, tokens)))
    with pytest.raises(PluginError, match=re.escape("Its input was ('x', '2').")):
        Reverie(slot_binding_rule="numbers").train(["1 + 2 = 3", "x + 2 = 3"])


def test_run_of_with_wrong_type_names_the_argument():
    with pytest.raises(ReverieError, match=r"split must be .*HeldOut, but got 'mirrors'"):
        Run.of(built_in("addition"), "mirrors")
    with pytest.raises(ReverieError, match="fact_set must be"):
        Run.of(["1 + 2 = 3"])


def test_experiment_page_after_a_failing_job_does_not_say_cancelled():
    def raise_error():
        raise PluginError("faulty")

    runner = JobRunner([raise_error])
    with pytest.raises(PluginError):
        runner.wait()
    assert describe_progress(runner) == "0 of 1 trials. Stopped by an error."
