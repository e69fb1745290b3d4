"""The chart of a table that `experiment` or `sweep` returned."""

import pandas as pd

from explorer.charts.base import Chart
from explorer.charts.experiments import build_sweep_chart, build_task_chart
from explorer.ui.theme import LIGHT
from reverie import ReverieError
from reverie.experiments.learners import LEARNERS
from reverie.experiments.sweeps import SWEEPABLE
from reverie.experiments.tasks import TASKS

_EXPERIMENT_COLUMNS = ("task", "learner", "condition", "x", "seed", "accuracy")


def build_results_chart(results: pd.DataFrame) -> Chart:
    """Return the chart of `results`, which may be filtered or read back from CSV.

    Raises:
        ReverieError: If `results` is empty, or is not the table of one experiment or sweep.
    """
    if results.empty:
        raise ReverieError("There is nothing to draw. The table of results has no rows.")
    if set(_EXPERIMENT_COLUMNS) <= set(results.columns):
        return _build_experiment_chart(results)
    setting_names = [name for name in results.columns if name in SWEEPABLE]
    accuracy_names = [name for name in ("taught", "held_out") if name in results]
    if not ("seed" in results and accuracy_names and 1 <= len(setting_names) <= 2):
        raise ReverieError(
            "The table must have the columns that experiment or sweep returns, but has "
            f"{', '.join(map(str, results.columns))}."
        )
    _check_numeric(results, accuracy_names)
    values = {name: list(dict.fromkeys(results[name].tolist())) for name in setting_names}
    return build_sweep_chart(values, results, LIGHT)


def _build_experiment_chart(results: pd.DataFrame) -> Chart:
    _check_values(results, "task", list(TASKS))
    task_name, *other_names = dict.fromkeys(results["task"])
    if other_names:
        raise ReverieError(
            f"The table must hold one task, but holds {', '.join([task_name, *other_names])}."
        )
    task = TASKS[task_name]
    _check_values(results, "learner", list(LEARNERS.get_names()))
    _check_values(results, "x", list(task.x_values))
    _check_numeric(results, ["accuracy"])
    # `read_csv` turns the empty condition into NaN, which `groupby` would drop.
    return build_task_chart(task, results.assign(condition=results["condition"].fillna("")), LIGHT)


def _check_values(results: pd.DataFrame, column: str, allowed_values: list[object]) -> None:
    for value in results[column].tolist():
        if value not in allowed_values:
            raise ReverieError(
                f"Each value in the column {column} must be one of "
                f"{', '.join(map(str, allowed_values))}, but got {value!r}."
            )


def _check_numeric(results: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        if not pd.api.types.is_numeric_dtype(results[column]):
            raise ReverieError(
                f"The column {column} must be numeric, but has the type {results[column].dtype}."
            )
