"""The breakpoints, and the steps at which each one stops playback."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.panels.compare_overrides import (
    SIDES,
    drop_invalid_overrides,
    evict_models_for_sides,
    get_comparison_key,
    get_step_mapping,
)
from explorer.runtime.trained_run import TrainedRun
from explorer.ui.context import RenderContext
from explorer.ui.html import format_count
from explorer.ui.state import Field, UiState
from reverie import ReverieError
from reverie.inspect import Debugger
from reverie.inspect.breakpoints import AnswerChange, Event, find_binding_writes, find_cell_reuses
from reverie.inspect.discoveries import list_discovery_events

# Finding discoveries fits laws over the whole run, so longer runs do it only on request.
_MAX_FACTS_WITH_DISCOVERY_MARKERS = 400
ENABLED = "on"
"""The field value that enables a breakpoint that takes no argument."""


class BreakpointHits(NamedTuple):
    """The steps, in ascending order, at which the enabled breakpoints are hit."""

    steps: list[int]
    reasons_by_step: dict[int, list[str]]
    summaries: dict[Field[str], str]
    """For each enabled breakpoint, its number of hits or its error, as display text."""

    def find_first_between(self, after: int, up_to: int) -> int | None:
        """Return the first step with `after` < step <= `up_to`, or None."""
        index = bisect_right(self.steps, after)
        if index < len(self.steps) and self.steps[index] <= up_to:
            return self.steps[index]
        return None


class _Breakpoint(NamedTuple):
    label: str
    find_events: Callable[[Debugger, str], Sequence[Event | AnswerChange]]
    """Takes the value of the breakpoint's field as its second argument."""


def _find_accuracy_events(debugger: Debugger, percent: str) -> list[Event]:
    number = percent.strip().removesuffix("%")
    if not number.replace(".", "", 1).isdecimal() or float(number) > 100:
        raise ReverieError("Give the accuracy as a percentage from 0 to 100.")
    return debugger.find_accuracy_crossings(float(number) / 100)


def _find_discovery_events(debugger: Debugger, _argument: str) -> list[Event]:
    return [Event(event.step, event.reason) for event in list_discovery_events(debugger.model)]


BREAKPOINTS = {
    UiState.answer_breakpoint: _Breakpoint("The answer changes", Debugger.find_answer_changes),
    UiState.binding_breakpoint: _Breakpoint(
        "The binding is written",
        lambda debugger, window: find_binding_writes(debugger.model, window),
    ),
    UiState.conflict_breakpoint: _Breakpoint(
        "A conflict appears", lambda debugger, _: debugger.find_conflict_events()
    ),
    UiState.reuse_breakpoint: _Breakpoint(
        "A cell is reused", lambda debugger, _: find_cell_reuses(debugger.model)
    ),
    UiState.discovery_breakpoint: _Breakpoint(
        "A discovery is made or withdrawn", _find_discovery_events
    ),
    UiState.accuracy_breakpoint: _Breakpoint("Accuracy passes a value", _find_accuracy_events),
}


def find_breakpoint_hits(context: RenderContext, for_markers: bool = False) -> BreakpointHits:
    """Return the steps at which playback stops.

    `for_markers` adds the discoveries of a short run, which are marked but do not stop playback.
    """
    trained_run, arguments = context.trained_run, get_enabled_breakpoints(context)
    if (
        for_markers
        and trained_run.run.settings.has_discovery
        and trained_run.timeline.fact_count <= _MAX_FACTS_WITH_DISCOVERY_MARKERS
    ):
        arguments[UiState.discovery_breakpoint] = ENABLED

    def find_hits() -> BreakpointHits:
        reasons_by_step: dict[int, list[str]] = {}
        summaries = {}
        for field, argument in arguments.items():
            try:
                events = _find_events(trained_run, field, argument)
            except ReverieError as error:
                summaries[field] = str(error)
                continue
            summaries[field] = format_count(len(events), "time") if events else "never in this run"
            for event in events:
                reasons_by_step.setdefault(event.step, []).append(event.reason)
        return BreakpointHits(sorted(reasons_by_step), reasons_by_step, summaries)

    return trained_run.get_cached(("breakpoint_hits", *arguments.items()), find_hits)


def find_compare_hits(context: RenderContext, for_markers: bool = False) -> BreakpointHits:
    """Return the hits of both sides of a comparison, as steps of the shared timeline.

    Each reason names its side. Events that a delayed or stopped side never reaches are omitted.
    `for_markers` is as in `find_breakpoint_hits`.
    """

    def find_hits() -> BreakpointHits:
        evict_models_for_sides(context)
        sides_by_event: dict[Event, list[str]] = {}
        for side in SIDES:
            for event in _find_side_events(context, side, for_markers):
                sides_by_event.setdefault(event, []).append(side)
        reasons_by_step: dict[int, list[str]] = {}
        for (step, reason), sides in sides_by_event.items():
            label = "both sides" if len(set(sides)) > 1 else f"the {sides[0]}"
            reasons_by_step.setdefault(step, []).append(f"on {label}, {reason}")
        return BreakpointHits(sorted(reasons_by_step), reasons_by_step, {})

    enabled = get_enabled_breakpoints(context).items()
    key = ("compare_hits", for_markers, get_comparison_key(context), *enabled)
    return context.trained_run.get_cached(key, find_hits)


def get_enabled_breakpoints(context: RenderContext) -> dict[Field[str], str]:
    """Return the argument of each enabled breakpoint."""
    return {field: argument for field in BREAKPOINTS if (argument := context.state.get(field))}


def _find_events(
    trained_run: TrainedRun, field: Field[str], argument: str
) -> Sequence[Event | AnswerChange]:
    """Return the events of one breakpoint. They are cached, so enabling another reuses them."""
    return trained_run.get_cached(
        ("breakpoint_events", field, argument),
        lambda: BREAKPOINTS[field].find_events(trained_run.debugger, argument),
    )


def _find_side_events(context: RenderContext, side: str, for_markers: bool) -> list[Event]:
    """Return the hits of `side` that it reaches, with steps of the shared timeline."""
    mapping = get_step_mapping(drop_invalid_overrides(context, side)[0], side)
    side_context = replace(context, trained_run=mapping.side_run, step=0)
    hits = find_breakpoint_hits(side_context, for_markers)
    shared_steps = mapping.to_shared_steps(np.array(hits.steps, np.int64)).tolist()
    return [
        Event(shared_step, reason)
        for side_step, shared_step in zip(hits.steps, shared_steps, strict=True)
        if shared_step <= context.trained_run.timeline.step_count
        for reason in hits.reasons_by_step[side_step]
    ]
