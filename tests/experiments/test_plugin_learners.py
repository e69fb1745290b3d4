"""Registered learners, and plug-ins in the worker processes of experiments and sweeps."""

import json
import threading

import pytest

import explorer
from explorer.cli.main import main
from explorer.runtime.process_pool import create_process_pool
from reverie import PluginError, ReverieError, load_plugin, register_binding_rule, register_learner
from reverie.data import HeldOut, Run, built_in
from reverie.experiments import experiment, sweep
from reverie.experiments.learners import RandomBaseline

pytestmark = pytest.mark.usefixtures("plugin_scope")

ADDER_SOURCE = """
from dataclasses import dataclass
from functools import cache
import reverie

@cache
def add(left, right):
    return str(int(left) + int(right))

@dataclass
class Adder:
    seed: int
    def train(self, facts): pass
    def predict_answers(self, questions):
        return [add(left, right) for left, _, right, _ in questions]

reverie.register_learner("adder", Adder)
"""


@pytest.fixture(scope="module")
def executor():
    with create_process_pool(1) as pool:
        yield pool


@pytest.fixture
def adder_path(tmp_path):
    (path := tmp_path / "adder.py").write_text(ADDER_SOURCE)
    return path


def register_answering_learner(compute_answers):
    class Learner(RandomBaseline):
        def predict_answers(self, questions):
            return compute_answers(questions)

    register_learner("mine", Learner)


def test_experiment_with_registered_settings_matches_the_equivalent_built_in():
    register_learner("sorted slots", {"slot_binding_rule": "sorted"})
    results = experiment("sums", ["symmetric slots", "sorted slots"], 3)
    accuracies = results.groupby("learner")["accuracy"].apply(list)
    assert accuracies["sorted slots"] == accuracies["symmetric slots"]
    assert sum(accuracies["sorted slots"]) > 0


def test_experiment_with_setting_that_the_task_varies_uses_the_task_value():
    register_learner("forgetful", {"forgetting": 0.1})
    results = experiment("adaptation", ["slots", "forgetful"], 1)
    rows = results[results["condition"] == "forgetting 0.7"]
    accuracies = rows.groupby("learner")["accuracy"].apply(list)
    assert accuracies["forgetful"] == accuracies["slots"]


@pytest.mark.parametrize("extension", ["csv", "pdf"])
def test_save_figure_with_registered_learners_writes_the_file(extension, tmp_path):
    names = [f"learner {index}" for index in range(4)]
    for name in names:
        register_learner(name, RandomBaseline)
    explorer.save(experiment("sums", names, 1), path := tmp_path / f"sums.{extension}")
    assert (b"learner 3" if extension == "csv" else b"%PDF") in path.read_bytes()


@pytest.mark.parametrize(
    ("name", "learner", "expected_text"),
    [
        ("slots", {}, "is built in"),
        ("mine", 3, "must be a mapping of settings or a function"),
        ("mine", {"no_such_setting": 1}, "no_such_setting"),
    ],
)
def test_register_learner_with_invalid_argument_is_refused(name, learner, expected_text):
    with pytest.raises(ReverieError, match=expected_text):
        register_learner(name, learner)


@pytest.mark.parametrize(
    ("compute_answers", "expected_text"),
    [
        (lambda questions: 1 / 0, "raised ZeroDivisionError"),
        (lambda questions: [], "must return one answer for each question"),
        (lambda questions: [3] * len(questions), "must answer with a string or None"),
    ],
)
def test_experiment_with_failing_learner_names_it(compute_answers, expected_text):
    register_answering_learner(compute_answers)
    with pytest.raises(PluginError, match=f'The learner "mine" {expected_text}'):
        experiment("sums", ["mine"], 1)


def test_worker_after_reregistration_uses_the_new_local_class(executor):
    register_answering_learner(lambda questions: [None] * len(questions))
    assert experiment("sums", ["mine"], 1, executor)["accuracy"].tolist() == [0]
    register_answering_learner(lambda questions: [str(int(q[0]) + int(q[2])) for q in questions])
    assert experiment("sums", ["mine"], 1, executor)["accuracy"].tolist() == [1]


def test_worker_after_plugin_file_changes_uses_the_loaded_source(executor, adder_path):
    load_plugin(adder_path)
    adder_path.unlink()
    assert experiment("sums", ["adder"], 1, executor)["accuracy"].tolist() == [1]


def test_worker_with_unpicklable_plugin_fails_only_the_jobs_that_use_it(executor):
    lock = threading.Lock()
    register_answering_learner(lambda questions: [str(lock)] * len(questions))
    with pytest.raises(PluginError, match='"mine" could not be copied'):
        experiment("sums", ["mine"], 1, executor)
    assert len(experiment("sums", ["chance"], 1, executor)) == 1


def test_sweep_in_worker_with_local_binding_rule_matches_one_thread(executor):
    register_binding_rule("mine", lambda tokens: tuple(sorted(tokens)))
    run = Run.of(built_in("addition"), HeldOut("mirrors"))
    values = {"slot_binding_rule": ["ordered", "mine"]}
    results = sweep(run, values, executor=executor)
    assert results.equals(sweep(run, values))
    assert results["held_out"].iloc[0] < results["held_out"].iloc[1] == 1


@pytest.mark.slow
def test_experiment_command_with_plugin_runs_its_learner(adder_path, capsys):
    flags = [f"--plugin={adder_path}", "--learner=adder", "--seeds=1", "--workers=1", "--json"]
    assert main(["experiment", "sums", *flags]) == 0
    row = json.loads(capsys.readouterr().out)
    assert (row["learner"], row["accuracy"]) == ("adder", 1)
