"""The bar that plays, steps and seeks. The player finds its controls by `data-control`."""

from markupsafe import Markup

from explorer.panels.breakpoint_hits import find_breakpoint_hits, find_compare_hits
from explorer.panels.breakpoints import render_markers
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_code, render_icon, render_region, render_tag, truncate
from explorer.ui.page import Regions
from explorer.ui.pagination import is_following_training
from explorer.ui.step_label import format_step_label

_SPEED_LABELS = {
    "0.5": "1 every 2 s",
    "1": "1 a second",
    "4": "4 a second",
    "15": "15 a second",
    "60": "60 a second",
    "fastest": "Fastest",
}
PLAYBACK_REGIONS = ("position", "marks", "stop")
_DEFAULT_SPEED = "4"
_ICON_PATHS = {
    "start": "M4 3v10M12 3.5 7.5 8l4.5 4.5",
    "back": "M10 3.5 5.5 8l4.5 4.5",
    "forward": "M6 3.5 10.5 8 6 12.5",
    "end": "M12 3v10M4 3.5 8.5 8 4 12.5",
}
_RECENT_TOKEN_COUNT = 12
_MAX_RECENT_TEXT_LENGTH = 14


def render_playback_layout() -> Markup:
    """Return the bar's static markup: its controls and three empty regions."""
    speed_options = [
        render_tag("option", label, value=speed, selected="" if speed == _DEFAULT_SPEED else None)
        for speed, label in _SPEED_LABELS.items()
    ]
    unit_options = [render_tag("option", f"by {unit}", value=unit) for unit in ("fact", "token")]
    return render_tag(
        "div",
        _render_icon_button("start", "Go to the start"),
        _render_icon_button("back", "Step back"),
        render_tag("button", "Play", cls="rv-play", type="button", data_control="play"),
        _render_icon_button("forward", "Step forward"),
        _render_icon_button("end", "Go to the end"),
        render_tag(
            "div",
            render_tag(
                "input", type="range", min=0, data_control="timeline", aria_label="Timeline"
            ),
            render_region("marks", "rv-markers"),
            cls="rv-timeline",
        ),
        render_tag(
            "div",
            render_region("position", "rv-position"),
            render_region("stop", "rv-event-notice", aria_live="polite"),
            cls="rv-playback-status",
        ),
        render_tag("select", unit_options, data_control="unit", aria_label="Step size"),
        render_tag("select", speed_options, data_control="speed", aria_label="Speed"),
        cls="rv-playback-bar",
    )


def render_playback_regions(context: RenderContext, compared: bool = False) -> Regions:
    """Return the bar's regions. With `compared`, breakpoints apply to both sides of Compare."""
    return {
        "position": _render_position(context),
        "marks": render_markers(context, compared),
        "stop": _render_event_notice(context, compared),
    }


def _render_event_notice(context: RenderContext, compared: bool) -> Markup:
    """Return the breakpoint at `context.step`, or a discovery if playback or a seek reached it."""
    find_hits = find_compare_hits if compared else find_breakpoint_hits
    reasons = find_hits(context, for_markers=True).reasons_by_step.get(context.step)
    is_breakpoint = context.step in find_hits(context).reasons_by_step
    if not reasons or not (is_breakpoint or is_following_training(context)):
        return join()
    label = format_step_label(context, context.step)
    heading = f"Breakpoint at {label}: " if is_breakpoint else f"At {label}: "
    suffix = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
    text = truncate(reasons[0], 100) + suffix
    return render_tag("p", render_tag("b", heading), text, title=text)


def _render_position(context: RenderContext) -> Markup:
    timeline, run = context.trained_run.timeline, context.trained_run.run
    example = context.current_example
    if example is None:
        return join("Nothing taught yet" if timeline.fact_count else "No facts to teach")
    if run.fact_set.is_prose:
        return join(_render_token_counter(context), ": ", _render_recent_text(context))
    facts_per_epoch = timeline.fact_count // run.epochs
    epoch_index, fact_index = divmod(example.number - 1, facts_per_epoch)
    if context.unit == "token":
        counter = join(_render_token_counter(context), f", fact {fact_index + 1:,}: ")
    else:
        counter = join(
            f"Epoch {epoch_index + 1}, fact " if run.epochs > 1 else "Fact ",
            render_tag("b", f"{fact_index + 1:,}"),
            f" of {facts_per_epoch:,}: ",
        )
    trained_count = len(example.tokens) - (example.stop - context.step)
    pending_tokens = render_code(example.tokens[trained_count:])
    return join(
        counter,
        render_tag("b", render_code(example.tokens[:trained_count])),
        render_tag("span", " ", pending_tokens, cls="rv-pending-tokens"),
    )


def _render_token_counter(context: RenderContext) -> Markup:
    step_count = context.trained_run.timeline.step_count
    return join("Token ", render_tag("b", f"{context.step:,}"), f" of {step_count:,}")


def _render_recent_text(context: RenderContext) -> Markup:
    start = max(context.step - _RECENT_TOKEN_COUNT, 0)
    tokens = context.trained_run.timeline.get_tokens(start, context.step)
    text = context.trained_run.format_window(tokens)
    if len(text) > _MAX_RECENT_TEXT_LENGTH:
        text = f"…{text[-(_MAX_RECENT_TEXT_LENGTH - 1) :]}"
    return render_code(text)


def _render_icon_button(control: str, label: str) -> Markup:
    return render_tag(
        "button",
        render_icon(_ICON_PATHS[control]),
        cls="rv-round",
        type="button",
        data_control=control,
        aria_label=label,
        title=label,
    )
