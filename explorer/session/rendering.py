"""Renders the frames that a request asks for."""

import time
from dataclasses import replace

from explorer.panels.playback_bar import PLAYBACK_REGIONS
from explorer.runtime.runtime import Runtime
from explorer.runtime.trained_run import TrainedRun
from explorer.session.plugin_errors import find_playback_stops, render_with_error_region
from explorer.session.protocol import Frame, FrameRequest, Unit
from explorer.ui.context import PredictionPrefetch, RenderContext
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState
from explorer.ui.theme import LIGHT, Theme

MAX_FRAMES = 48
_PREFETCH_STEPS = 12
# A response ends after this much rendering, so that a click never waits behind a long one.
_MAX_RENDER_SECONDS = 0.15
# On a busy server, the total time for which a playback response yields to other threads.
_PLAYBACK_TIMEOUT_SECONDS = 0.3


def convert_to_step(trained_run: TrainedRun, position: float, unit: Unit) -> int:
    """Return the step at `position`, which is counted in `unit`, clamped to the run."""
    timeline = trained_run.timeline
    if unit == "token":
        return int(max(0, min(position, timeline.step_count)))
    return timeline.to_step(min(position, timeline.fact_count))


def render_frames(
    runtime: Runtime, trained_run: TrainedRun, page: PageDefinition, request: FrameRequest
) -> list[Frame]:
    """Return at least one of the frames of `page` that `request` asks for.

    The frames end early at a breakpoint, at the end of the run, or when time runs out.
    """
    is_playing = request.first_position is not None
    deadline = time.perf_counter() + (_PLAYBACK_TIMEOUT_SECONDS if is_playing else 0)
    # A thread that holds the scheduler is in a script run, and has the rest of a page to draw.
    frame_count = 1 if runtime.scheduler.is_held() else min(request.frame_count, MAX_FRAMES)
    start = request.position if request.first_position is None else request.first_position
    steps = [
        convert_to_step(trained_run, start + index * request.stride, request.unit)
        for index in range(max(frame_count, 1))
    ]
    last_step = trained_run.timeline.step_count
    previous_step = -1 if is_playing else last_step
    if request.previous_position is not None:
        previous_step = convert_to_step(trained_run, request.previous_position, request.unit)
    context = RenderContext(
        trained_run,
        0,
        request.fields,
        request.last_changed_key,
        request.unit,
        Theme(request.dark),
        include_hover=request.include_hover,
        is_fast_playback=request.is_fast_playback,
        runtime=runtime,
    )
    hits = find_playback_stops(page, context)

    frames: list[Frame] = []
    render_seconds, text_interval = 0.0, max(request.text_interval, 1)
    for index, requested_step in enumerate(steps):
        prefetch = PredictionPrefetch(trained_run, steps[index : index + _PREFETCH_STEPS])
        hit = hits.find_first_between(previous_step, requested_step) if hits is not None else None
        step = previous_step = hit or requested_step
        with runtime.scheduler.acquire(deadline - time.perf_counter()):
            started = time.perf_counter()
            keeps_text = bool(index % text_interval) and not hit and step != last_step
            frame_context = replace(context, step=step, prefetch=prefetch, keeps_text=keeps_text)
            regions = render_with_error_region(page, frame_context, _render_page)
            if keeps_text:
                regions = _keep_text(frames[-1].regions, regions)
        render_seconds += (now := time.perf_counter()) - started
        frames.append(
            Frame(trained_run.to_position(step), request.include_hover, regions, bool(hit))
        )
        if hit or step == last_step or render_seconds > _MAX_RENDER_SECONDS or now > deadline:
            break
    return frames


def _keep_text(previous: Regions, current: Regions) -> Regions:
    """Return `previous` with the figures and the playback bar of `current`."""
    return {
        **previous,
        **{
            name: content
            for name, content in current.items()
            if name in PLAYBACK_REGIONS
            or not (isinstance(content, str) and isinstance(previous.get(name), str))
        },
    }


def _render_page(page: PageDefinition, context: RenderContext) -> Regions:
    """Return the regions of `page`. A download is in the light theme, whatever `context` has."""
    if not (context.theme.dark and context.state.download):
        return page.render(context)
    regions = page.render(replace(context, fields={**context.fields, UiState.download.key: ""}))
    download = page.render(replace(context, theme=LIGHT)).get("download")
    return {**regions, "download": download} if download else regions
