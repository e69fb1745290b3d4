"""The line chart of accuracy during training."""

from typing import NamedTuple

from explorer.charts.base import (
    Chart,
    LegendEntry,
    Table,
    build_line_figure,
    build_line_trace,
    format_hover,
)
from explorer.charts.figure_spec import DetailedChart
from explorer.runtime.trained_run import CURVE_SAMPLE, TrainedRun
from explorer.ui.context import RenderContext
from explorer.ui.html import format_count
from reverie.core.percentages import format_percent
from reverie.data.evaluation import count_baseline_correct, select_questions
from reverie.data.splits import compute_mirror_ceiling

_TITLE = "Accuracy"


class SubsetStyle(NamedTuple):
    """How charts draw the accuracy on one subset of the questions."""

    label: str
    colour_name: str
    dash: str


SUBSET_STYLES = {
    "taught": SubsetStyle("taught", "taught", "solid"),
    "held_out": SubsetStyle("held out", "held-out", "dash"),
}
"""The style of each subset, by its name in the columns of result tables."""


def build_accuracy_chart(context: RenderContext) -> Chart:
    """Return the accuracy on taught and held-out questions, up to `context.step`."""
    trained_run, theme = context.trained_run, context.theme
    syllabus, fact_set = trained_run.syllabus, trained_run.run.fact_set
    if not syllabus.answers:
        return Chart(_TITLE, "It is measured once there are facts.", None)
    checkpoints = [row for row in trained_run.accuracy_curve if row["step"] <= context.step]
    latest = checkpoints[-1]
    max_x = max(trained_run.timeline.fact_count, 1)
    unit = "token" if fact_set.is_prose else "fact"

    baseline_counts = trained_run.get_cached_for_dataset(
        "baseline counts",
        lambda: {
            subset: count_baseline_correct(syllabus, subset, questions)
            for subset, questions in select_questions(syllabus, CURVE_SAMPLE).items()
        },
    )

    traces, legend = [], []
    for subset, style in SUBSET_STYLES.items():
        question_count = latest[f"{subset}_asked"]
        if not question_count:
            continue
        hovers = None
        if context.include_hover:
            hovers = [
                format_hover(
                    f"After {format_count(row['facts'], unit)}", _format_score(row, subset)
                )
                for row in checkpoints
            ]
        fact_counts = [row["facts"] for row in checkpoints]
        accuracies = [round(row[f"{subset}_right"] / question_count, 4) for row in checkpoints]
        colour = theme[style.colour_name]
        traces.append(build_line_trace(fact_counts, accuracies, colour, hovers, style.dash))
        baseline = format_percent(baseline_counts[subset] / question_count, 0)
        label = f"{_format_score(latest, subset)} A fixed guess gets {baseline}."
        legend.append(LegendEntry(colour, label, style.dash != "solid"))

    if trained_run.run.split.kind == "30 of 36" and syllabus.held_out:
        ceiling = compute_mirror_ceiling(syllabus.taught, syllabus.held_out, fact_set.templates)
        traces.append(build_line_trace([0, max_x], [ceiling, ceiling], theme["muted"], dash="dot"))
        legend.append(
            LegendEntry(
                theme["muted"],
                f"Symmetric binding can reach {format_percent(ceiling, 0)} "
                "of these held-out facts.",
            )
        )
    return DetailedChart(
        _TITLE,
        f"This is how often the model is right after each {unit}.",
        build_line_figure(
            traces, theme, x={0: "0", max_x: f"{max_x:,}"}, y={0: "0", 0.5: "50%", 1: "100%"}
        ),
        build_table=lambda: _build_table(checkpoints, baseline_counts),
        legend=legend,
        note=_format_sampling_note(trained_run, unit, latest["facts"]),
        axis_titles=(f"{unit.capitalize()}s taught", "Questions answered correctly"),
        figure_caption="Each line shows the share of questions that the model answers correctly.",
    )


def _build_table(checkpoints: list[dict[str, int]], baseline_counts: dict[str, int]) -> Table:
    baselines = {f"{subset}_baseline_right": count for subset, count in baseline_counts.items()}
    records = [{"facts": row["facts"]} | row | baselines for row in checkpoints]
    return Table(list(records[0]), [list(record.values()) for record in records])


def _format_score(checkpoint: dict[str, int], subset: str) -> str:
    label = SUBSET_STYLES[subset].label.capitalize()
    score = f"{label}: {checkpoint[f'{subset}_right']} of {checkpoint[f'{subset}_asked']} right"
    correct_guess_count = checkpoint[f"{subset}_lucky"]
    if subset == "held_out" and correct_guess_count:
        return f"{score}, {correct_guess_count} by luck."
    return f"{score}."


def _format_sampling_note(trained_run: TrainedRun, unit: str, fact_count: int) -> str:
    """Return how the curve samples questions and steps, or "" if it covers all of both."""
    subject = "A sample was" if trained_run.is_sampled else "It was"
    if len(trained_run.accuracy_curve) - 1 < trained_run.timeline.fact_count:
        return f"{subject} last tested after {format_count(fact_count, unit)}."
    return "A sample of the questions is tested." if trained_run.is_sampled else ""
