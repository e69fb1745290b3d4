"""Runs a task's trials, and summarises their results."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING

from reverie.errors import ReverieError, make_value_error
from reverie.experiments.job_runner import Job, JobRunner, Row
from reverie.experiments.learners import LEARNERS, GuardedLearner, list_available_learners
from reverie.experiments.tasks import TASKS, Task
from reverie.validation import validate_collection, validate_int

if TYPE_CHECKING:
    import pandas as pd

MAX_SEEDS = 1000
_MIN_TEXT_LENGTH = 1000


def experiment(
    task: str,
    learners: Sequence[str] | None = None,
    seeds: int = 5,
    executor: Executor | None = None,
    text: str | None = None,
) -> pd.DataFrame:
    """Train and evaluate learners on a built-in task.

    Args:
        task: The task's name, such as "sums".
        learners: The learners' names. None selects every available learner that the task allows.
        seeds: The number of seeds, from 1 to 1,000.
        executor: Runs the trials. By default they run on one thread.
        text: For the "prose" task, at least 1,000 characters to use instead of the default text.

    Returns:
        One row for each `learner`, `condition`, `x` and `seed`, with its `accuracy` and any other
        metrics of the task.

    Raises:
        ReverieError: If an argument is invalid, `learners` is empty, or a trial fails.
    """
    return JobRunner(build_experiment_jobs(task, learners, seeds, text), executor).wait()


def build_experiment_jobs(
    task: str, learners: Sequence[str] | None = None, seeds: int = 5, text: str | None = None
) -> list[Job]:
    """Return the jobs of `experiment`. The fast learners come first, so that a chart fills early.

    Raises:
        ReverieError: If `task`, `learners`, `seeds` or `text` is invalid.
    """
    if task not in TASKS:
        raise make_value_error("task", f"one of {', '.join(TASKS)}", task)
    learner_names = _select_learners(TASKS[task], learners)
    if not isinstance(text, str | None):
        raise make_value_error("text", "a string", text)
    if text is not None and len(text) < _MIN_TEXT_LENGTH:
        raise ReverieError(
            f"The text needs at least {_MIN_TEXT_LENGTH:,} characters, but has {len(text):,}."
        )
    seed_count = validate_int("seeds", seeds, 1, MAX_SEEDS)
    return [
        partial(_run_trial, task, learner_name, condition, x_values, seed, text)
        for learner_name in learner_names
        for seed in range(seed_count)
        for condition, x_values in _list_configurations(TASKS[task], learner_name)
    ]


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Aggregate an experiment's results over their seeds.

    Args:
        results: A table that `experiment` returned.

    Returns:
        One row for each `learner`, `condition` and `x`, with the number of `seeds`, the mean
        `accuracy`, its standard deviation `spread`, and the mean of any other numeric metric.

    Raises:
        KeyError: If `results` lacks a column that `experiment` returns.
    """
    groups = results.groupby(["learner", "condition", "x"], sort=False)
    other_means = {name: (name, "mean") for name in ("ceiling", "unchanged") if name in results}
    summary = groups.agg(
        seeds=("seed", "size"),
        accuracy=("accuracy", "mean"),
        spread=("accuracy", "std"),
        **other_means,
    )
    return summary.fillna({"spread": 0.0}).reset_index()


def compute_symmetry_effect(results: pd.DataFrame) -> float | None:
    """Return the largest change that symmetric binding made to a trial's accuracy in `results`.

    The result is None if no trial was run both with and without it.
    """
    ordered, symmetric = (
        results[results["learner"] == name].set_index(["condition", "x", "seed"])["accuracy"]
        for name in ("slots", "symmetric slots")
    )
    differences = (symmetric - ordered).dropna().abs()
    return float(differences.max()) if len(differences) else None


def _select_learners(task: Task, requested: Sequence[str] | None) -> list[str]:
    """Return the `requested` names, or else all available ones, in the order of `task`."""
    available, choices = list_available_learners(), ", ".join(task.learners)
    if requested is None:
        return [name for name in task.learners if name in available]
    requested = list(validate_collection("learners", requested, '["slots"]'))
    if not requested:
        raise ReverieError(f"No learner is selected. Choose at least one of: {choices}.")
    for name in requested:
        LEARNERS.get(name)
        if name not in task.learners:
            raise make_value_error("A learner for this task", f"one of {choices}", name)
        if name not in available:
            raise ReverieError('The transformer needs PyTorch: pip install ".[transformer]".')
    return [name for name in task.learners if name in requested]


def _list_configurations(task: Task, learner_name: str) -> list[tuple[str, Sequence[float]]]:
    """Return the condition of each trial of one seed, and the x values that it reports."""
    if LEARNERS.get(learner_name).is_reverie:
        return [(condition, [x]) for condition in task.conditions for x in task.x_values]
    if task.x_is_pool_size:
        # A baseline has no pool, so one trial gives the result for every x.
        return [("", task.x_values)]
    return [("", [x]) for x in task.x_values]


def _run_trial(
    task_name: str,
    learner_name: str,
    condition: str,
    x_values: Sequence[float],
    seed: int,
    text: str | None,
) -> list[Row]:
    task, spec = TASKS[task_name], LEARNERS.get(learner_name)
    settings = task.conditions[condition](x_values[0]) if spec.is_reverie else {}
    text_arguments = [text or _load_default_text()] if task.reads_text else []
    learner = GuardedLearner(learner_name, seed, **settings)
    metrics = task.run_trial(learner, x_values[0], seed, *text_arguments)
    labels = {"task": task_name, "learner": learner_name, "condition": condition}
    return [{**labels, "x": x, "seed": seed, **metrics} for x in x_values]


def _load_default_text() -> str:
    from pydoc_data.topics import topics

    # Several topics repeat whole paragraphs, which would leak into the test set.
    paragraphs = dict.fromkeys(
        " ".join(paragraph.split())
        for topic in topics.values()
        for paragraph in topic.split("\n\n")
    )
    return " ".join(paragraphs)
