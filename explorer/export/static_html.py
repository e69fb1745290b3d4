"""A run as one HTML file that plays and seeks without a server."""

import base64
import gzip
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from explorer.frontend.assets import build_script, build_styles, find_plotly_directory
from explorer.pages.playground import PLAYGROUND
from explorer.session.protocol import (
    Frame,
    FrameResponse,
    RequestSummary,
    StateUpdate,
    encode_response,
)
from explorer.ui.context import PredictionPrefetch, RenderContext
from explorer.ui.html import render_content_security_policy, render_tag
from explorer.ui.state import UiState
from reverie.core.binding_rules import SORTED

MAX_STATIC_FRAMES = 300
# In a longer recording, only the opening frame and the last frame have hover data.
_MAX_HOVER_FRAMES = 100
_RECORDING_NOTE = "This is a recording: you can play and rewind it, but not change the question."
# Forbids all network access.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def render_static_html(context: RenderContext) -> str:
    """Return a self-contained HTML page of the Playground that opens at `context.step`."""
    steps = _select_steps(context)
    recording = encode_response(
        _build_response(context, steps), start_index=steps.index(context.step)
    )
    encoded_recording = base64.b64encode(gzip.compress(recording.encode(), 6)).decode()
    title = f"Reverie: {context.trained_run.run.fact_set.name}"
    head = render_tag(
        "head",
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        render_content_security_policy(_CONTENT_SECURITY_POLICY),
        render_tag("title", title),
        render_tag("style", Markup(build_styles("static"))),
    )
    plotly_script = (find_plotly_directory() / "plotly.min.js").read_text(encoding="utf-8")
    summary = _format_summary(context, len(steps))
    paragraphs = [render_tag("p", text) for text in (summary, _RECORDING_NOTE)]
    body = render_tag(
        "body",
        render_tag("header", render_tag("h1", title), paragraphs),
        render_tag("main", cls="rv-player", data_recording=encoded_recording),
        render_tag("script", Markup(plotly_script)),
        render_tag("script", Markup(build_script("static")), type="module"),
    )
    style = f"color-scheme:{'dark' if context.theme.dark else 'light'}"
    return f"<!doctype html>{render_tag('html', head, body, lang='en', style=style)}"


def _select_steps(context: RenderContext) -> list[int]:
    """Return at most `MAX_STATIC_FRAMES` sorted steps: evenly spaced facts and `context.step`."""
    timeline = context.trained_run.timeline
    frame_count = min(timeline.fact_count + 1, MAX_STATIC_FRAMES)
    fact_positions = np.linspace(0, timeline.fact_count, frame_count).round().astype(int)
    steps: list[int] = timeline.boundaries[fact_positions].tolist()
    if context.step not in steps and len(steps) == MAX_STATIC_FRAMES:
        steps.remove(min(steps[1:-1], key=lambda step: abs(step - context.step)))
    return sorted({*steps, context.step})


def _build_response(context: RenderContext, steps: list[int]) -> FrameResponse:
    """Return a response with a complete frame for each of `steps`, positioned by its index."""
    last_step = context.trained_run.timeline.step_count
    fields = {UiState.window.key: context.state.window}
    prefetch = PredictionPrefetch(context.trained_run, steps)
    frames = []
    for index, step in enumerate(steps):
        include_hover = len(steps) <= _MAX_HOVER_FRAMES or step in (context.step, last_step)
        frame_context = replace(
            context,
            step=step,
            fields=fields,
            last_changed_key="time" if step < last_step else UiState.window.key,
            unit="fact",
            include_hover=include_hover,
            is_fast_playback=not include_hover,
            prefetch=prefetch,
            interactive=False,
        )
        regions = PLAYGROUND.render(frame_context)
        frames.append(Frame({"fact": index, "token": step}, include_hover, regions))
    return FrameResponse(
        page=PLAYGROUND.name,
        revision=0,
        layout=PLAYGROUND.markup,
        end_position=frames[-1].position,
        frames=frames,
        request=RequestSummary(id=0, fields=fields, dark=context.theme.dark, is_playing=False),
        state_update=StateUpdate(fields, id="initial"),
    )


def _format_summary(context: RenderContext, frame_count: int) -> str:
    run, fact_count = context.trained_run.run, context.trained_run.timeline.fact_count
    templates = context.model.templates
    rule_names = {template.binding_rule for template in templates}
    if any(template.has_opaque_keys for template in templates):
        binding = f"binding rule {' and '.join(sorted(rule_names))}"
    else:
        binding = f"symmetric binding {'on' if SORTED in rule_names else 'off'}"
    summary = (
        f"{len(run.syllabus.held_out):,} held out; "
        f"{binding}; "
        f"slot fraction {run.settings.slot_cell_fraction:g}."
    )
    if frame_count <= fact_count:
        summary += f" Thinned to {frame_count} frames from {fact_count:,} steps."
    return summary
