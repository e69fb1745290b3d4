"""Measures accuracy on a run's facts as one or two settings vary."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import product
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from reverie.core.setting_specs import SETTING_SPECS, SettingError, format_rule, make_setting_error
from reverie.data.change import Change
from reverie.data.choices import list_choices
from reverie.data.evaluation import check_evaluable, evaluate_subsets
from reverie.data.run import Run
from reverie.data.splits import MAX_SEED
from reverie.errors import ReverieError, make_value_error
from reverie.experiments.job_runner import Job, JobRunner, Row
from reverie.validation import validate_int

if TYPE_CHECKING:
    import pandas as pd

MAX_TRIALS = 2000
_MAX_SAMPLED_QUESTIONS = 2000

SWEEPABLE: Mapping[str, str] = MappingProxyType(
    {
        spec.name: spec.sweep_values
        # The first setting is the default x axis, so it must be a numeric one.
        for spec in sorted(
            SETTING_SPECS.values(), key=lambda spec: spec.name != "slot_cell_fraction"
        )
        if spec.sweep_values
    }
)
"""The suggested values of each setting that can be swept, as text for `parse_values`."""


def sweep(
    run: Run, values: Mapping[str, Sequence[Any]], seeds: int = 1, executor: Executor | None = None
) -> pd.DataFrame:
    """Train and evaluate `run` with every combination of `values`.

    Args:
        run: The facts, the split and the settings that do not vary.
        values: The values to try for one or two settings, by name. `epochs` counts as a setting.
            A value of `extra_cell_types` or `extra_laws` is a name, a list of names or "none".
        seeds: The number of split seeds for each combination. It is ignored unless the split is
            random.
        executor: Runs the trials. By default they run on one thread.

    Returns:
        One row for each combination and seed, with the settings, `seed`, and the accuracies
        `taught` and `held_out`. Each accuracy is measured on at most 2,000 questions, and is
        omitted if there is none. `taught_baseline` and `held_out_baseline` are the accuracies of
        the most frequent taught answer. `attrs["fact_set"]` is the name of the fact set.

    Raises:
        ReverieError: If `values` or `seeds` is invalid, they give more than 2,000 trials, or
            `run` has nothing to teach or to test.
    """
    results = JobRunner(build_sweep_jobs(run, values, seeds), executor).wait()
    results.attrs["fact_set"] = run.fact_set.name
    return results


def build_sweep_jobs(run: Run, values: Mapping[str, Sequence[Any]], seeds: int = 1) -> list[Job]:
    """Return one job for each trial of `sweep(run, values, seeds)`, and raise the same errors."""
    values = _validate_values(values)
    check_evaluable(run)
    seed_count = 1
    if run.split.uses_seed(run.fact_set):
        seed_count = validate_int("seeds", seeds, 1, MAX_TRIALS)
    combinations = [dict(zip(values, items, strict=True)) for items in product(*values.values())]
    if (trial_count := len(combinations) * seed_count) > MAX_TRIALS:
        raise ReverieError(f"A sweep may have at most {MAX_TRIALS:,} trials, not {trial_count:,}.")
    split_seeds = [(run.split.seed + offset) % (MAX_SEED + 1) for offset in range(seed_count)]
    return [
        partial(_run_trial, build_trial_run(run, {**settings, "seed": seed}), settings)
        for seed in split_seeds
        for settings in combinations
    ]


def build_trial_run(run: Run, trial: Mapping[str, Any]) -> Run:
    """Rebuild the run that one trial of a sweep measured.

    Args:
        run: The run that was swept.
        trial: An item of `sweep(...).to_dict("records")`.

    Returns:
        `run` with the settings and the split seed of `trial`.

    Raises:
        ReverieError: If `trial` has no valid `seed`, or has an invalid setting.
    """
    settings = {
        name: _decode_value(name, value) for name, value in trial.items() if name in SWEEPABLE
    }
    seed = validate_int("seed", trial.get("seed"), 0, MAX_SEED)
    return replace(Change(settings=settings).apply(run), split=replace(run.split, seed=seed))


def suggest_values(name: str) -> str:
    """Return `SWEEPABLE[name]`, followed by the registered plug-ins that the setting can name."""
    return ", ".join(dict.fromkeys([*SWEEPABLE[name].split(", "), *list_choices(name)]))


def parse_values(name: str, text: str) -> list[Any]:
    """Return the distinct values of the setting `name` in `text`, such as `0, 0.1` or `off, on`.

    Raises:
        ReverieError: If `name` is not in `SWEEPABLE`.
        SettingError: If an item is not a value of the setting's kind. The range is not checked.
    """
    if name not in SWEEPABLE:
        raise make_value_error("A swept setting", f"one of {', '.join(SWEEPABLE)}", name)
    try:
        values = [SETTING_SPECS[name].parse(item) for item in text.split(",") if item.strip()]
    except SettingError:
        raise make_setting_error(name, f"a list such as {SWEEPABLE[name]}", text) from None
    if SETTING_SPECS[name].names_plugins:
        values = [_encode_value(name, value) for value in values]
    return list(dict.fromkeys(values))


def _validate_values(values: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Return `values` with each collection, such as a range or a NumPy array, as a list."""
    if isinstance(values, Mapping) and 1 <= len(values) <= 2 and values.keys() <= SWEEPABLE.keys():
        for name, items in values.items():
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise make_value_error(f"The values of {name}", "a list", items)
        lists = {name: list(items) for name, items in values.items()}
        if all(lists.values()):
            return lists
    raise make_value_error("A sweep", f"values for one or two of {', '.join(SWEEPABLE)}", values)


def _encode_value(name: str, value: Any) -> Any:
    """Return `value` of the setting `name` as a scalar, for a column of the results."""
    kind = SETTING_SPECS[name].kind
    if value is None:
        return "none"
    if kind == "names" and not isinstance(value, str):
        return "; ".join(value) or "none"
    return format_rule(value) if kind == "rule" else value


def _decode_value(name: str, value: Any) -> Any:
    """Return the value of the setting `name` that `_encode_value` converted to `value`."""
    spec = SETTING_SPECS[name]
    if spec.kind != "names" and value == "none":
        return None
    return spec.parse(value) if spec.names_plugins and isinstance(value, str) else value


def _run_trial(run: Run, settings: Mapping[str, Any]) -> list[Row]:
    results = evaluate_subsets(run.train(), run.syllabus, _MAX_SAMPLED_QUESTIONS)
    row: Row = {name: _encode_value(name, value) for name, value in settings.items()}
    row["seed"] = run.split.seed
    row |= {subset: result.accuracy for subset, result in results.items()}
    row |= {f"{subset}_baseline": result.baseline_accuracy for subset, result in results.items()}
    return [row]
