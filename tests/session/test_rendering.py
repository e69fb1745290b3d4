import threading
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.pages.registry import PAGES
from explorer.panels.compare_overrides import DEFAULT_OVERRIDES
from explorer.runtime import scheduler
from explorer.runtime.workspace import create_default_run
from explorer.session import rendering
from explorer.session.protocol import FrameRequest
from explorer.session.rendering import render_frames
from explorer.ui.context import RenderContext
from explorer.ui.page import BLANK_PAGE, PLUGIN_ERROR_REGION
from reverie import Settings
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, HeldOut, Run
from tests.strategies import fact_lists, model_settings

PLAY = FrameRequest(first_position=0)


def start_rendering(runtime, request, on_render):
    page = replace(BLANK_PAGE, render=lambda context: on_render() or {})
    trained_run = runtime.models.get_or_train(create_default_run())
    thread = threading.Thread(target=render_frames, args=(runtime, trained_run, page, request))
    thread.start()
    return thread


@settings(max_examples=25)
@given(
    fact_lists,
    model_settings() | st.just(DISCOVERY_SETTINGS),
    st.sampled_from(["playground", "compare", "discover"]),
    st.sampled_from(["fact", "token"]),
    st.integers(1, 3),
)
def test_render_frames_during_playback_equals_each_step_alone(
    runtime, facts, options, page_name, unit, stride
):
    run = Run(FactSet.of("random", facts), Settings(**options), HeldOut("share"), epochs=2)
    trained_run, page = runtime.models.get_or_train(run), PAGES[page_name]
    request = replace(
        PLAY, frame_count=14, stride=stride, unit=unit, fields=dict(DEFAULT_OVERRIDES)
    )
    for frame in render_frames(runtime, trained_run, page, request):
        step = frame.position["token"]
        expected = page.render(
            RenderContext(
                trained_run, step, request.fields, unit=unit, include_hover=False, runtime=runtime
            )
        )
        assert frame.regions == expected | {PLUGIN_ERROR_REGION: ""}


def test_render_frames_while_scheduler_is_held_delays_playback_but_not_click(runtime, monkeypatch):
    monkeypatch.setattr(rendering, "_PLAYBACK_TIMEOUT_SECONDS", 60)
    monkeypatch.setattr(scheduler, "_MAX_HOLD_SECONDS", 60)
    rendered = []
    with runtime.scheduler.acquire():
        playback = start_rendering(runtime, PLAY, lambda: rendered.append("play"))
        start_rendering(runtime, FrameRequest(), lambda: rendered.append("click")).join()
        playback.join(0.2)
        assert rendered == ["click"]
    playback.join()
    assert rendered == ["click", "play"]


def test_render_frames_when_scheduler_is_never_released_plays_after_timeout(runtime, monkeypatch):
    monkeypatch.setattr(rendering, "_PLAYBACK_TIMEOUT_SECONDS", 0.01)
    monkeypatch.setattr(scheduler, "_MAX_HOLD_SECONDS", 60)
    rendered = []
    with runtime.scheduler.acquire():
        start_rendering(runtime, PLAY, lambda: rendered.append("play")).join(30)
        assert rendered == ["play"]


def test_render_frames_inside_a_click_renders_one_frame(runtime):
    trained_run = runtime.models.get_or_train(create_default_run())
    with runtime.scheduler.acquire():
        assert (
            len(render_frames(runtime, trained_run, BLANK_PAGE, replace(PLAY, frame_count=12))) == 1
        )


def test_render_frames_with_text_interval_repeats_only_markup_outside_playback_bar(runtime):
    trained_run, page = runtime.models.get_or_train(create_default_run()), PAGES["playground"]
    request = replace(PLAY, frame_count=6, last_changed_key="time", fields={"window": "2 + 1 ="})
    full_frames = render_frames(runtime, trained_run, page, request)
    frames = render_frames(runtime, trained_run, page, replace(request, text_interval=2))
    for index, (frame, full_frame) in enumerate(zip(frames, full_frames, strict=False)):
        for name in ("position", "preferences", "pool", "questions"):
            assert frame.regions[name] == full_frame.regions[name]
        assert frame.regions["match"] == full_frames[index - index % 2].regions["match"]
