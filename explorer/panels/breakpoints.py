"""The controls of the breakpoints, and their markers on the timeline."""

from bisect import bisect_left

from markupsafe import Markup

from explorer.panels.breakpoint_hits import (
    BREAKPOINTS,
    ENABLED,
    BreakpointHits,
    find_breakpoint_hits,
    find_compare_hits,
    get_enabled_breakpoints,
)
from explorer.panels.compare_overrides import get_comparison_key
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    join,
    make_fields_click,
    render_button,
    render_code,
    render_input,
    render_region,
    render_tag,
    truncate,
)
from explorer.ui.page import Regions
from explorer.ui.state import Field, UiState
from explorer.ui.step_label import format_step_label

_MAX_MARKERS = 80
_DEFAULT_ACCURACY_PERCENT = "80"


def render_markers(context: RenderContext, compared: bool = False) -> Markup:
    """Return a timeline marker for each hit, or for the first of several that would overlap.

    With `compared`, the hits are those of both sides of the comparison.
    """
    trained_run = context.trained_run
    find_hits = find_compare_hits if compared else find_breakpoint_hits

    def render_all() -> Markup:
        hits = find_hits(context, for_markers=True)
        first_step_by_bucket = {
            step * _MAX_MARKERS // trained_run.timeline.step_count: step
            for step in reversed(hits.steps)
        }
        steps = sorted(first_step_by_bucket.values())
        return join(
            [_render_marker(context, step, hits.reasons_by_step[step][0]) for step in steps]
        )

    comparison_key = get_comparison_key(context) if compared else ()
    enabled = get_enabled_breakpoints(context).items()
    return trained_run.get_cached(("markers", context.unit, comparison_key, *enabled), render_all)


def render_breakpoints_layout() -> Markup:
    """Return the panel's static markup: two regions and the input for the accuracy."""
    accuracy_input = render_input(
        UiState.accuracy_breakpoint,
        "Accuracy to stop at, in percent",
        "rv-number",
        inputmode="decimal",
    )
    return join(
        render_region("breakpoints"),
        render_tag("label", "Accuracy to stop at ", accuracy_input, " %", cls="rv-hint"),
        render_region("jumps"),
    )


def render_breakpoint_regions(context: RenderContext) -> Regions:
    """Return a checkbox for each breakpoint, and the buttons that move between hits."""
    hits = find_breakpoint_hits(context)
    earlier_count = bisect_left(hits.steps, context.step)
    previous_step = hits.steps[earlier_count - 1] if earlier_count else None
    next_step = hits.find_first_between(context.step, context.trained_run.timeline.step_count)
    hint = render_tag(
        "p", "Tick an event, and Play will pause when it happens, on every page.", cls="rv-hint"
    )
    play_button = render_button(
        "Run to the next stop", {"play": True}, "rv-action", disabled=None if hits.steps else ""
    )
    return {
        "breakpoints": join(
            hint, [_render_checkbox(context, field, hits) for field in BREAKPOINTS]
        ),
        "jumps": render_tag(
            "div",
            play_button,
            _render_seek_button(context, "← Previous stop", previous_step),
            _render_seek_button(context, "Next stop →", next_step),
            cls="rv-actions",
        ),
    }


def _render_marker(context: RenderContext, step: int, reason: str) -> Markup:
    trained_run = context.trained_run
    position = trained_run.to_position(step)
    end_position = trained_run.to_position(trained_run.timeline.step_count)
    label = f"At {format_step_label(context, step)}: {truncate(reason, 90)}"
    return render_button(
        "",
        {"position": position},
        "rv-marker",
        style=f"left:{position[context.unit] / end_position[context.unit]:.2%}",
        title=label,
        aria_label=label,
        tabindex=-1,
    )


def _render_seek_button(context: RenderContext, label: str, step: int | None) -> Markup:
    click = {"position": context.trained_run.to_position(step or 0)}
    return render_button(label, click, "rv-tool", disabled=None if step else "")


def _render_checkbox(context: RenderContext, field: Field[str], hits: BreakpointHits) -> Markup:
    label, argument = join(BREAKPOINTS[field].label), context.state.get(field)
    default_argument = ENABLED
    if field in (UiState.answer_breakpoint, UiState.binding_breakpoint):
        default_argument = context.state.window
        label = join(label, ": ", render_code(argument or default_argument))
    elif field == UiState.accuracy_breakpoint:
        default_argument = _DEFAULT_ACCURACY_PERCENT
        if argument:
            label = join(label, f": {truncate(argument, 8).removesuffix('%')}%")
    checkbox = render_button(
        label,
        make_fields_click({field: None if argument else default_argument}),
        "rv-check",
        role="checkbox",
        aria_checked="true" if argument else "false",
    )
    summary = render_tag("span", hits.summaries[field], cls="rv-hint") if argument else None
    return render_tag("div", checkbox, summary, cls="rv-breakpoint")
