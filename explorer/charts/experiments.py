"""The charts of an experiment's results and of a sweep's results."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean as compute_mean
from statistics import stdev
from typing import TYPE_CHECKING, Any, NamedTuple

from explorer.charts.accuracy import SUBSET_STYLES
from explorer.charts.base import (
    Chart,
    LegendEntry,
    Table,
    build_heatmap,
    escape_plotly_text,
    format_hover,
)
from explorer.charts.figure_spec import ColourScale, DetailedChart, sample_ramp
from explorer.ui.actions import Navigate
from explorer.ui.html import (
    ClickSpec,
    format_count,
    get_setting_label,
    make_action_click,
    make_fields_click,
)
from explorer.ui.page import Figure
from explorer.ui.state import UiState
from explorer.ui.theme import Theme
from reverie.core.percentages import format_percent
from reverie.core.setting_specs import SETTING_SPECS
from reverie.data.exports import list_rows
from reverie.experiments import summarise
from reverie.experiments.learners import LEARNERS
from reverie.experiments.tasks import Task

if TYPE_CHECKING:
    import pandas as pd

type Trial = Mapping[Any, Any]
"""One row of a sweep's results: its settings, its seed and its accuracies."""

# Learners often tie exactly, so each is shifted along the x axis by a multiple of this.
_LEARNER_X_OFFSET = 0.03
_X_PADDING = 0.4
_Y_PADDING = 0.04


class _LearnerStyle(NamedTuple):
    colour_name: str
    symbol: str


_LEARNER_STYLES = dict(
    zip(
        LEARNERS.get_built_in_names(),
        [
            _LearnerStyle("context", "circle-open"),
            _LearnerStyle("sensory", "square-open"),
            _LearnerStyle("slot", "diamond-open"),
            _LearnerStyle("operator", "star"),
            _LearnerStyle("trace", "x-thin-open"),
            _LearnerStyle("pair", "triangle-up"),
            _LearnerStyle("vector", "triangle-down"),
        ],
        strict=True,
    )
)


# No built-in learner has these symbols. The lengths are coprime, so 12 plug-ins all differ.
_PLUGIN_SYMBOLS = ("circle", "diamond", "triangle-up-open")
_PLUGIN_COLOUR_NAMES = ("composed", "trace", "vector", "pair")


def _get_learner_style(name: str) -> _LearnerStyle:
    if name in _LEARNER_STYLES:
        return _LEARNER_STYLES[name]
    index = LEARNERS.get_names().index(name) - len(_LEARNER_STYLES)
    return _LearnerStyle(
        _PLUGIN_COLOUR_NAMES[index % len(_PLUGIN_COLOUR_NAMES)],
        _PLUGIN_SYMBOLS[index % len(_PLUGIN_SYMBOLS)],
    )


class _DataPoint(NamedTuple):
    """The accuracy over all seeds at one x value or on one tile."""

    mean: float
    standard_deviation: float
    hover_text: str
    click: ClickSpec | None = None


def build_task_chart(task: Task, results: pd.DataFrame, theme: Theme) -> Chart:
    """Return each learner's mean accuracy in `results`, which are the trials of `task`."""
    summary = summarise(results)
    learners = list(dict.fromkeys(summary["learner"]))
    # The first condition is the baseline. It is "" if the task has only one.
    baseline, *other_conditions = task.conditions
    # With one x value, the x axis lists the learners instead.
    has_single_x = len(task.x_values) == 1

    traces = []
    for (learner, condition), rows in summary.groupby(["learner", "condition"], sort=False):
        name = str(learner)
        learner_index = learners.index(name)
        offset = _LEARNER_X_OFFSET * (learner_index - len(learners) / 2)
        points: dict[float, _DataPoint] = {}
        for row in rows.to_dict("records"):
            x = learner_index if has_single_x else task.x_values.index(row["x"]) + offset
            mean, deviation = row["accuracy"], row["spread"]
            hover_text = format_hover(
                f"{name} {condition}",
                f"{format_percent(mean)} ± {format_percent(deviation)} over {row['seeds']} seeds",
            )
            points[x] = _DataPoint(mean, deviation, hover_text)
        is_baseline = bool(baseline) and condition == baseline
        colour_name, symbol = _get_learner_style(name)
        trace = _build_error_bar_trace(
            name, points, theme[colour_name], "dot" if is_baseline else "solid", symbol
        )
        traces.append(
            trace | {"showlegend": not (is_baseline or has_single_x), "legendgroup": name}
        )

    if baseline and any(summary["condition"]):
        traces += [
            _build_reference_trace(baseline, [None], None, theme["muted"], "dot"),
            _build_reference_trace(other_conditions[0], [None], None, theme["muted"], "solid"),
        ]
    if "ceiling" in summary:
        ceiling = float(summary["ceiling"].iloc[0])
        label = f"the best that mirroring can do on these seeds: {format_percent(ceiling)}"
        x_range = _get_x_range(len(learners))
        traces.append(_build_reference_trace(label, x_range, ceiling, theme["muted"], "dot"))
    if has_single_x:
        layout = _build_layout(traces, theme, learners, "")
    else:
        layout = _build_layout(traces, theme, [f"{x:,}" for x in task.x_values], task.x_label)
    return DetailedChart(
        task.title,
        _describe_points(results),
        {"data": traces, "layout": layout},
        build_table=lambda: _convert_table(summary),
        build_full_table=lambda: _convert_table(results),
        axis_titles=(
            "Learner" if has_single_x else task.x_label[:1].upper() + task.x_label[1:],
            "Accuracy",
        ),
        source=task.definition,
    )


def build_sweep_chart(
    values: Mapping[str, Sequence[Any]], results: pd.DataFrame, theme: Theme
) -> Chart:
    """Return the mean accuracy in `results`: lines for one swept setting, a heatmap for two.

    `values` has the swept values by setting name. A click sets `UiState.clicked_trial`.
    """
    if not any(subset in results for subset in SUBSET_STYLES):
        return Chart(_format_sweep_title(values), "This run has no facts to measure.", None)
    if len(values) == 1:
        return _build_sweep_line_chart(values, results, theme)
    return _build_sweep_heatmap_chart(values, results, theme)


def get_trial_key(names: Iterable[str], trial: Trial) -> str:
    """Return the identifier of the result row `trial` in a sweep of the settings `names`."""
    return ",".join(_format_value(trial[name]) for name in (*names, "seed"))


def _build_sweep_line_chart(
    values: Mapping[str, Sequence[Any]], results: pd.DataFrame, theme: Theme
) -> Chart:
    [name] = values
    labels = list(map(_format_value, values[name]))
    traces = []
    for subset, style in SUBSET_STYLES.items():
        if subset not in results:
            continue
        points_by_labels = _summarise_sweep([name], results, subset)
        points: dict[float, _DataPoint] = {
            index: point
            for index, label in enumerate(labels)
            if (point := points_by_labels.get((label,)))
        }
        trace = _build_error_bar_trace(
            style.label, points, theme[style.colour_name], style.dash, "circle"
        )
        if SETTING_SPECS[name].names_plugins:
            # Names have no order, so no line joins them. The symbol then tells the subsets apart.
            trace["mode"] = "markers"
            trace["marker"]["symbol"] = "circle" if subset == "held_out" else "square-open"
        traces.append(trace | {"customdata": [{"click": point.click} for point in points.values()]})
    return DetailedChart(
        _format_sweep_title(values),
        _describe_points(results),
        {"data": traces, "layout": _build_layout(traces, theme, labels, get_setting_label(name))},
        build_table=lambda: _convert_table(results),
        legend=_build_baseline_legend(results, SUBSET_STYLES, theme),
        input_hint="Click a point to open its run in the Playground.",
        axis_titles=(get_setting_label(name), "Accuracy"),
        source=_describe_sweep_source(results),
    )


def _build_sweep_heatmap_chart(
    values: Mapping[str, Sequence[Any]], results: pd.DataFrame, theme: Theme
) -> Chart:
    x_name, y_name = values
    x_labels, y_labels = (list(map(_format_value, values[name])) for name in values)
    subset = "held_out" if "held_out" in results else "taught"
    points = _summarise_sweep([x_name, y_name], results, subset)
    rows = [[points.get((x, y)) for x in x_labels] for y in y_labels]

    def get_colour(accuracy: float) -> str:
        return theme.get_tint("recalled", round(0.1 + 0.9 * accuracy, 2))

    figure = build_heatmap(
        [[point and get_colour(point.mean) for point in row] for row in rows],
        theme,
        rows=dict(enumerate(y_labels)),
        columns=dict(enumerate(x_labels)),
        text=[[format_percent(point.mean, 0) if point else "" for point in row] for row in rows],
        hovers=[[point and point.hover_text for point in row] for row in rows],
        click={"tiles": [[point and point.click for point in row] for row in rows]},
    )
    x_title, y_title = get_setting_label(x_name), get_setting_label(y_name)
    caption = (
        f"Each tile shows the accuracy on {subset.replace('_', '-')} questions. "
        f"The columns vary “{x_title}” and the rows vary “{y_title}”."
    )
    ticks = {index / 4: format_percent(index / 4, 0) for index in range(5)}
    seed_count = results["seed"].nunique()
    scale_title = f"Mean of {seed_count:,} seeds" if seed_count > 1 else "Accuracy"
    return DetailedChart(
        _format_sweep_title(values),
        caption,
        figure,
        build_table=lambda: _convert_table(results),
        legend=_build_baseline_legend(results, [subset], theme),
        input_hint="Click a tile to open its run.",
        axis_titles=(x_title, y_title),
        build_scale=lambda: ColourScale(scale_title, [sample_ramp(get_colour)], ticks),
        source=_describe_sweep_source(results),
    )


def _format_sweep_title(names: Iterable[str]) -> str:
    return f"Accuracy by {' and '.join(get_setting_label(name).lower() for name in names)}"


def _describe_sweep_source(results: pd.DataFrame) -> str:
    """Return the name of the swept fact set, or "" if `results` has lost it, as in a CSV file."""
    return f"Fact set: {results.attrs['fact_set']}" if "fact_set" in results.attrs else ""


def _describe_points(results: pd.DataFrame) -> str:
    seed_count = results["seed"].nunique()
    if seed_count == 1:
        return "Each point shows the accuracy of one run."
    return (
        f"Each point shows the mean accuracy over {format_count(seed_count, 'seed')}. "
        "Its bar reaches one standard deviation each way."
    )


def _convert_table(results: pd.DataFrame) -> Table:
    return Table(list(results.columns), list_rows(results))


def _build_baseline_legend(
    results: pd.DataFrame, subsets: Iterable[str], theme: Theme
) -> list[LegendEntry]:
    """Return the mean majority-answer baseline of each of `subsets` that `results` has."""
    baselines = [
        f"{format_percent(results[column].mean())} on {subset.replace('_', '-')} questions"
        for subset in subsets
        if (column := f"{subset}_baseline") in results
    ]
    label = f"Always giving the most common answer scores {' and '.join(baselines)}"
    return [LegendEntry(theme["muted"], label, outline=True)] if baselines else []


def _summarise_sweep(
    names: Sequence[str], results: pd.DataFrame, subset: str
) -> dict[tuple[str, ...], _DataPoint]:
    """Return a summary of the column `subset`, by the formatted values of the settings `names`."""
    groups: dict[tuple[str, ...], list[Trial]] = {}
    for trial in results.to_dict("records"):
        if not math.isnan(trial[subset]):
            groups.setdefault(tuple(_format_value(trial[name]) for name in names), []).append(trial)
    return {labels: _summarise_trials(names, trials, subset) for labels, trials in groups.items()}


def _summarise_trials(names: Sequence[str], trials: Sequence[Trial], subset: str) -> _DataPoint:
    """Return the mean over `trials`, with a click that opens the trial nearest to it."""
    accuracies = [float(trial[subset]) for trial in trials]
    mean, deviation = compute_mean(accuracies), 0.0
    summary = f"{SUBSET_STYLES[subset].label.capitalize()}: {format_percent(mean)}"
    if len(trials) > 1:
        deviation = stdev(accuracies)
        summary += f" ± {format_percent(deviation)} over {len(trials):,} seeds"
    nearest = min(trials, key=lambda trial: abs(trial[subset] - mean))
    hover_text = format_hover(
        summary, f"Opens seed {nearest['seed']}, which scored {format_percent(nearest[subset])}"
    )
    # The host reads `clicked_trial` only when it redraws the page, which it does after an action.
    click = {
        **make_fields_click({UiState.clicked_trial: get_trial_key(names, nearest)}),
        **make_action_click(Navigate("experiments")),
    }
    return _DataPoint(mean, deviation, hover_text, click)


def _format_value(value: object) -> str:
    """Return the value of a setting as a label. Distinct values get distinct labels."""
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)


def _build_error_bar_trace(
    name: str, points: Mapping[float, _DataPoint], colour: str, dash: str, symbol: str
) -> Figure:
    deviations = [point.standard_deviation for point in points.values()]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": list(points),
        "y": [point.mean for point in points.values()],
        "name": name,
        "error_y": {"array": deviations, "thickness": 1, "width": 3, "color": colour},
        "line": {"color": colour, "dash": dash, "width": 2},
        "marker": {"symbol": symbol, "size": 10, "line": {"width": 2, "color": colour}},
        "hoverinfo": "text",
        "hovertext": [point.hover_text for point in points.values()],
    }


def _build_reference_trace(
    name: str, x: Sequence[float | None], y: float | None, colour: str, dash: str
) -> Figure:
    """Return a horizontal line at `y`. If that is None, it appears only in the legend."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": list(x),
        "y": [y] * len(x),
        "name": name,
        "line": {"color": colour, "dash": dash},
        "hoverinfo": "skip",
    }


def _get_x_range(tick_count: int) -> list[float]:
    return [-_X_PADDING, tick_count - 1 + _X_PADDING]


def _get_y_range(traces: Sequence[Figure]) -> list[float]:
    """Return a range that has 0%, 100% and both ends of every error bar in `traces`."""
    ends = [
        mean + sign * deviation
        for trace in traces
        if "error_y" in trace
        for mean, deviation in zip(trace["y"], trace["error_y"]["array"], strict=True)
        for sign in (-1, 1)
    ]
    return [min([0, *ends]) - _Y_PADDING, max([1, *ends]) + _Y_PADDING]


def _build_layout(
    traces: Sequence[Figure], theme: Theme, tick_labels: Sequence[str], x_title: str
) -> Figure:
    axis = {"gridcolor": theme["line"], "zeroline": False, "automargin": True}
    return {
        "margin": {"l": 46, "r": 10, "t": 28, "b": 40},
        "font": {"color": theme["foreground"], "size": 13},
        "paper_bgcolor": theme["background"],
        "plot_bgcolor": theme["background"],
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom"},
        "xaxis": {
            **axis,
            "tickvals": list(range(len(tick_labels))),
            "ticktext": list(map(escape_plotly_text, tick_labels)),
            "title": {"text": x_title},
            "showgrid": False,
            "range": _get_x_range(len(tick_labels)),
        },
        "yaxis": {**axis, "range": _get_y_range(traces), "tickformat": ".0%"},
    }
