"""The results of an experiment or a sweep, which may still be running."""

import math
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from explorer.charts.accuracy import SUBSET_STYLES
from explorer.charts.experiments import Trial, build_sweep_chart, build_task_chart
from explorer.panels.chart_card import render_chart_layout, render_chart_regions
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_region, render_table, render_tag
from explorer.ui.page import PageDefinition, Regions
from reverie.core.percentages import format_percent
from reverie.data import Run
from reverie.experiments import summarise
from reverie.experiments.tasks import Task
from reverie.experiments.trials import compute_symmetry_effect

if TYPE_CHECKING:
    import pandas as pd

_LAYOUT = render_tag(
    "section",
    render_chart_layout("results"),
    render_region("findings", "rv-fill"),
    cls="rv-card rv-results",
)
_MAX_TABLE_ROWS = 200
_OPENED_TRIAL_PATTERN = re.compile(r"([0-9a-f]{8}),([<>]?[0-9.]{1,5}%)?,([<>]?[0-9.]{1,5}%)?")


def create_results_page(
    subject: Task | Mapping[str, Sequence[Any]], results: pd.DataFrame
) -> PageDefinition:
    """Return a page that shows `results`.

    Args:
        subject: The task of an experiment, or the values of a sweep by setting name.
        results: One row for each trial that has finished.
    """

    def render_regions(context: RenderContext) -> Regions:
        regions: Regions = {"mode": "results", "findings": ""}
        if results.empty:
            placeholder = render_tag("p", "No result has arrived yet.", cls="rv-empty")
            return regions | {"results-head": "", "results": placeholder, "results-foot": ""}
        if isinstance(subject, Task):
            chart = build_task_chart(subject, results, context.theme)
            regions["findings"] = _render_findings(results)
        else:
            chart = build_sweep_chart(subject, results, context.theme)
        return regions | render_chart_regions("results", chart, context)

    return PageDefinition("experiments", _LAYOUT, render_regions)


def encode_opened_trial(run: Run, trial: Trial) -> str:
    """Return a value for `UiState.opened_trial`: a checksum of `run`, and `trial`'s accuracies."""
    accuracies = (trial.get(subset, math.nan) for subset in SUBSET_STYLES)
    percentages = [
        "" if math.isnan(accuracy) else format_percent(accuracy) for accuracy in accuracies
    ]
    return ",".join([_compute_checksum(run), *percentages])


def render_opened_trial(context: RenderContext) -> Markup:
    """Return the seed and accuracy of the opened sweep trial, or "" once its run has changed."""
    match = _OPENED_TRIAL_PATTERN.fullmatch(context.state.opened_trial)
    if not match:
        return join()
    run = context.trained_run.run
    checksum, *percentages = match.groups()
    if checksum != context.trained_run.get_cached("checksum", lambda: _compute_checksum(run)):
        return join()
    scores = [
        f"{percentage} {style.label}"
        for percentage, style in zip(percentages, SUBSET_STYLES.values(), strict=True)
        if percentage
    ]
    text = f"Sweep, seed {run.split.seed}: {', '.join(scores)}"
    return render_tag("p", text, cls="rv-hint", role="note")


def _compute_checksum(run: Run) -> str:
    """Return a CRC-32 of everything in `run` that can change its accuracy."""
    muted = sorted(map(repr, run.muted))
    values = (run.fact_set.digest, run.settings, run.split, run.epochs, run.edits, muted)
    return f"{zlib.crc32(repr(values).encode()):08x}"


def _render_findings(results: pd.DataFrame) -> Markup:
    table = _render_misses_table(results) if "misses" in results else _render_summary_table(results)
    return join(_render_symmetry_effect(results), table)


def _render_symmetry_effect(results: pd.DataFrame) -> Markup | None:
    effect = compute_symmetry_effect(results)
    if effect is None:
        return None
    if not effect:
        return render_tag("p", "Symmetric binding makes no difference here, on any seed.")
    return render_tag(
        "p",
        "Symmetric binding matters here: it changes the accuracy of a trial "
        f"by up to {100 * effect:.1f} percentage points.",
    )


def _render_misses_table(results: pd.DataFrame) -> Markup:
    """Return the questions that each trial answered incorrectly, with symmetric slots first."""
    trials = results[["learner", "seed", "accuracy", "ceiling", "misses"]].to_numpy().tolist()
    rows = [
        [learner, seed, format_percent(accuracy, 0), format_percent(ceiling, 0), misses]
        for learner, seed, accuracy, ceiling, misses in trials
    ]
    rows.sort(key=lambda row: row[0] != "symmetric slots")
    headings = ["learner", "seed", "right", "mirror was taught", "what it missed"]
    return render_table(headings, rows[:_MAX_TABLE_ROWS], "Misses")


def _render_summary_table(results: pd.DataFrame) -> Markup:
    """Return the accuracy with a row for each learner and condition, and a column for each x."""
    summary = summarise(results)
    summary["result"] = [
        f"{format_percent(mean)} ± {format_percent(deviation)}"
        for mean, deviation in zip(summary["accuracy"], summary["spread"], strict=True)
    ]
    if "unchanged" in summary:
        summary["result"] += [
            f"; unchanged facts {format_percent(accuracy, 0)}" for accuracy in summary["unchanged"]
        ]
    table = (
        summary.pivot_table("result", ["learner", "condition"], "x", aggfunc="first", sort=False)
        .fillna("")
        .reset_index()
    )
    return render_table(list(table.columns), table.to_numpy().tolist(), "Results")
