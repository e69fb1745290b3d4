"""The built-in tasks and the baseline learners."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from reverie import Reverie, ReverieError
from reverie.data.generators import generate_arithmetic
from reverie.experiments import experiment, summarise
from reverie.experiments.learners import LEARNERS, NgramBaseline
from reverie.experiments.tasks import TASKS, compute_accuracy, generate_arbitrary_facts
from reverie.experiments.trials import compute_symmetry_effect

SLOT_LEARNERS = ["slots", "symmetric slots"]


def compute_mean_accuracies(results):
    return summarise(results).set_index(["learner", "condition", "x"]).accuracy


def test_capacity_task_many_facts_need_a_growing_pool():
    accuracies = compute_mean_accuracies(experiment("capacity", ["slots"], 1))["slots"]
    assert accuracies["growing pool", 50_000] == 1
    assert accuracies["fixed pool", 50_000] < 0.1


def test_continual_task_growing_pool_retains_first_set():
    results = experiment("continual", SLOT_LEARNERS, 1)
    assert compute_mean_accuracies(results)["slots", "growing pool", 10] == 1
    assert compute_mean_accuracies(results)["slots", "fixed pool", 10] < 0.3
    assert compute_symmetry_effect(results) == 0


def test_adaptation_task_with_forgetting_updates_only_changed_facts():
    results = experiment("adaptation", SLOT_LEARNERS, 3)
    for name in SLOT_LEARNERS:
        assert compute_mean_accuracies(results)[name, "forgetting 0.7", 2] == 1
        assert compute_mean_accuracies(results)[name, "no forgetting", 10] == 0
    assert set(results.unchanged) == {1}


def test_generate_arbitrary_facts_with_discovery_match_no_template():
    model = Reverie.discovering()
    model.train(generate_arbitrary_facts(200, 0))
    assert model.templates == ()


def test_sums_task_symmetric_slots_miss_only_unreachable_sums():
    results = experiment("sums", SLOT_LEARNERS, 20)
    symmetric = results[results.learner == "symmetric slots"]
    assert (symmetric.accuracy >= symmetric.ceiling - 1e-9).all()
    assert not symmetric.misses.str.contains("mirror was taught").any()
    assert compute_symmetry_effect(results) > 0.5


@pytest.mark.parametrize("task", ["memorisation", "prose", "share"])
def test_experiment_given_executor_runs_every_fast_learner(task):
    learners = [name for name in LEARNERS.get_built_in_names() if name != "transformer"]
    with ThreadPoolExecutor(2) as executor:
        results = experiment(task, learners, 1, executor, text="the cat sat on the mat. " * 60)
    assert set(results.learner) == set(learners)
    assert set(results.x) == set(TASKS[task].x_values)


def test_ngram_pruned_candidates_include_highest_scoring_token():
    text, learner = "the cat sat on the mat, and a rat ran at that hat. " * 2, NgramBaseline()
    learner.train_text(text)
    windows = [tuple(text[start : start + 4]) for start in range(40)] + [
        tuple("zq t"),
        tuple("at,z"),
    ]
    for window, token in zip(windows, learner.predict_answers(windows), strict=True):
        assert learner.model.score(token, window) == max(
            learner.model.score(candidate, window) for candidate in set(text)
        )


@pytest.mark.slow
def test_transformer_small_table_is_memorised():
    if not os.environ.get("REQUIRE_TORCH"):
        pytest.importorskip("torch", reason='The transformer needs pip install ".[transformer]".')
    from reverie.experiments.transformer import Hyperparameters, Transformer

    learner, facts = Transformer(0, Hyperparameters(step_count=250)), generate_arithmetic("+", 4)
    learner.train(facts)
    assert compute_accuracy(learner, facts) == 1


def test_experiment_no_learners_raises():
    with pytest.raises(ReverieError, match="No learner is selected"):
        experiment("sums", [])


def test_generate_with_temperature_is_determined_by_seed():
    model = Reverie()
    model.train_text("abab acab abab adab " * 9)
    samples = ["".join(model.generate("abab", 40, temperature=1, seed=seed)) for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]
    assert model.generate("abab", 1, temperature=0.01, seed=3) == model.generate("abab", 1)


@pytest.mark.parametrize(("name", "value"), [("learners", "slots"), ("text", 5)])
def test_experiment_argument_of_wrong_type_raises_error(name, value):
    with pytest.raises(ReverieError, match=f"{name} must be"):
        experiment("prose", **{name: value})
