"""Frames during playback: prefetching and caching save work, and change nothing that is shown."""

import copy
from dataclasses import replace

import pytest

from explorer.pages.registry import PAGES
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.protocol import FrameRequest
from explorer.session.rendering import render_frames
from explorer.ui.context import PredictionPrefetch, RenderContext
from reverie.data import Run, built_in
from reverie.inspect import Debugger

FIELDS = {"window": "2 + 1 =", "_right_slot_binding_symmetric": "on"}


def create_context(run, step):
    runtime = Runtime()
    return RenderContext(runtime.models.get_or_train(run), step, FIELDS, "time", runtime=runtime)


@pytest.mark.parametrize("page", ["playground", "compare"])
def test_prefetch_on_scrolling_grid_leaves_frames_unchanged(page):
    run, steps = Run.of(built_in("clock_addition", 20)), [140, 145, 150, 155, 160]
    context, plain_context = create_context(run, 0), create_context(run, 0)
    prefetch = PredictionPrefetch(context.trained_run, steps)
    for step in steps:
        expected = PAGES[page].render(replace(plain_context, step=step))
        assert PAGES[page].render(replace(context, step=step, prefetch=prefetch)) == expected


@pytest.mark.parametrize("page", ["playground", "compare", "discover"])
def test_frame_without_hover_omits_only_hover_text(page):
    context = create_context(create_default_run(), 60)

    def render_without_hover_text(include_hover):
        regions = copy.deepcopy(PAGES[page].render(replace(context, include_hover=include_hover)))
        for content in regions.values():
            for trace in content["data"] if isinstance(content, dict) else ():
                trace.update(hovertext=None, hoverinfo=None)
        if page == "playground":
            regions["pool"]["layout"]["meta"]["highlight"].pop("tiles", None)
        return regions

    assert render_without_hover_text(False) == render_without_hover_text(True)


def test_breakpoint_search_during_debugger_playback_runs_once(monkeypatch):
    calls, find_conflict_events = [], Debugger.find_conflict_events

    def record_call(debugger):
        calls.append(debugger)
        return find_conflict_events(debugger)

    monkeypatch.setattr(Debugger, "find_conflict_events", record_call)
    context = create_context(create_default_run(), 0)
    context = replace(context, fields=FIELDS | {"_break_conflict": "on"})
    request = FrameRequest(fields=context.fields)
    render_frames(context.runtime, context.trained_run, PAGES["debugger"], request)
    for step in range(5, 35):
        PAGES["debugger"].render(replace(context, step=step))
    render_frames(context.runtime, context.trained_run, PAGES["debugger"], request)
    assert len(calls) == 1
