"""Times clicks and playback in Chromium, against a Streamlit page that only echoes a toggle."""

import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.harness import (
    EXPLORER,
    IDLE_PLAYER,
    create_page,
    launch_chromium,
    select_option,
    serve,
    submit_text,
)
from benchmarks.results import ResultRow, build_ratio_row

_ECHO_COMMAND = (
    *(sys.executable, "-m", "streamlit", "run", "benchmarks/echo_page.py"),
    *("--server.port={port}", "--server.headless=true"),
)
_ECHO_TEXT = "[data-testid=stText]"
_EPOCHS, _PLAY_SECONDS, _MIN_FRAME_RATE = 35, 8, 55
# Clicks are spaced as a user's would be, so that work deferred until idle has run.
_CLICK_INTERVAL_MS = 600

# JavaScript statements that perform an action. `index` counts the repetitions.
TOGGLE = """[...document.querySelectorAll('input[type=checkbox]')].find(input =>
    (input.ariaLabel ?? input.labels[0]?.textContent) === 'Symmetric binding').click()"""
# The slider ignores synthetic key events, so this waits for a real one. Each value is a new model.
_SLIDER = """start = await new Promise(resolve =>
    addEventListener('keydown', e => resolve(e.timeStamp), { capture: true, once: true }))"""
_HEATMAP_CLICK = """(canvas => {
    const { left, top, height } = canvas.getBoundingClientRect();
    const clientY = top + height * (0.15 + index % 7 / 10);
    const options = { clientX: left + 150, clientY, bubbles: true };
    canvas.dispatchEvent(new PointerEvent('pointerdown', options));
    canvas.dispatchEvent(new PointerEvent('pointerup', options));
})(document.querySelector('[data-region=preferences] canvas'))"""
_VOTE_CLICK = """(buttons => buttons[(index + 1) % buttons.length].click())
    (document.querySelectorAll('[data-region=why] td button'))"""

_COUNT_FRAMES = """async (seconds) => {
    const nextFrame = () => new Promise(requestAnimationFrame);
    const player = document.querySelector('.rv-player'), steps = new Set();
    let blankCount = 0, start = await nextFrame();
    while (await nextFrame() - start < seconds * 1000) steps.add(player.dataset.step);
    // Reading pixels is slow, so blank frames are counted after the rate is measured. The whole
    // canvas is read, because any part of a sparse heatmap may be empty.
    for (start = await nextFrame(); await nextFrame() - start < 1000; ) {
        const canvas = document.querySelector('[data-region=preferences] canvas');
        blankCount += !canvas?.getContext('2d')
            .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    }
    return [(steps.size - 1) / seconds, blankCount];
}"""
_PAUSE_AND_COUNT_FRAMES = """async () => {
    const player = document.querySelector('.rv-player'), pausedStep = player.dataset.step;
    document.querySelector('[data-control=play]').click();
    let lastChange = 0;
    for (let frame = 1; frame <= 30; frame++) {
        await new Promise(requestAnimationFrame);
        if (player.dataset.step !== pausedStep) lastChange = frame;
    }
    return lastChange;
}"""


def iter_results() -> Iterator[ResultRow]:
    """Yield the rows for start-up, clicks and playback, on small and large runs."""
    with launch_chromium() as browser:
        with open_app(browser, _ECHO_COMMAND, _ECHO_TEXT) as (page, echo_startup):
            echo = time_action(page, _ECHO_TEXT, TOGGLE)
        with open_app(browser) as (page, startup):
            yield build_ratio_row("start command to first chart", startup, echo_startup, "s")
            yield from _time_clicks(page, "default run", echo)
            lengthen_run(page)
            yield from _time_playback(page, "default run")
        with open_app(browser) as (page, _):
            _select_clock(page, 97)
            yield from _time_playback(page, "97 by 97")
            page.get_by_role("button", name="Every question: Show all").click()
            page.get_by_text("All 97 rows").wait_for()
            yield from _time_playback(page, "97 by 97, every tile shown")
            page.get_by_text("Discover everything").click()
            page.get_by_text("Templates found").wait_for()
            page.get_by_role("button", name="Go to the start").click()
            yield from _time_playback(page, "the same, discovering")
        with open_app(browser) as (page, _):
            _select_clock(page, 100)
            yield from _time_clicks(page, "10,000 facts", echo)
            yield from _time_debugger(page, echo)


@contextmanager
def open_app(
    browser: Browser, command: Sequence[str] = EXPLORER, ready_selector: str = IDLE_PLAYER
) -> Generator[tuple[Page, float]]:
    """Yield a page of a new server, and the seconds until it showed `ready_selector`."""
    page, start = create_page(browser), time.perf_counter()
    with serve(command) as server:
        page.goto(server.url)
        page.wait_for_selector(ready_selector)
        startup_seconds = time.perf_counter() - start
        # Streamlit loads the code of each kind of widget on demand.
        page.get_by_role("switch", name="Symmetric binding").wait_for(state="attached")
        yield page, startup_seconds
        page.context.close()


def time_action(page: Page, selector: str, action: str, repeat_count: int = 11) -> float:
    """Return the median milliseconds from `action` until a change in `selector` is painted."""
    script = f"""async (index) => {{
        const readState = () => document.querySelector({selector!r}).innerHTML;
        const previous = readState();
        let start = performance.now();
        {action};
        do {{
            await new Promise(requestAnimationFrame);
            if (performance.now() - start > 1e4) throw new Error('Nothing was painted.');
        }} while (readState() === previous);
        await new Promise(resolve => setTimeout(resolve));
        return performance.now() - start;
    }}"""
    durations = []
    for index in range(repeat_count):
        page.wait_for_timeout(_CLICK_INTERVAL_MS)
        page.evaluate(f"index => void (window.duration = ({script})(index))", index)
        if action is _SLIDER:
            page.get_by_role("slider", name="Slot fraction").press("ArrowLeft")
        durations.append(float(page.evaluate("window.duration")))
    return median(durations)


def _build_input_action(selector: str, value_expression: str) -> str:
    return f"""(input => {{
        input.value = {value_expression};
        input.dispatchEvent(new Event('input', {{ bubbles: true }}));
    }})(document.querySelector({selector!r}))"""


KEYSTROKE = _build_input_action("[data-field=window]", "`${index % 5} + ${index % 6} =`")


def _time_clicks(page: Page, run_name: str, echo: float) -> Iterator[ResultRow]:
    for name, region, action, repeat_count in (
        ("toggle", "binding", TOGGLE, 11),
        ("slider", "votes", _SLIDER, 9),
        ("keystroke", "match", KEYSTROKE, 11),
        ("heatmap click", "match", _HEATMAP_CLICK, 11),
    ):
        milliseconds = time_action(page, f"[data-region={region}]", action, repeat_count)
        yield build_ratio_row(f"{name} to paint, {run_name}", milliseconds, echo, "ms", 2)


def _time_debugger(page: Page, echo: float) -> Iterator[ResultRow]:
    page.get_by_role("link", name="Debugger").click()
    page.get_by_text("Why this answer?").wait_for()
    for name, region, action in (
        (
            "a question",
            "why",
            _build_input_action("[data-field=window]", "`${index * 4} + ${index + 3} =`"),
        ),
        ("a cell's writes", "provenance", _VOTE_CLICK),
        (
            "a jump",
            "position",
            _build_input_action("[data-control=timeline]", "(index * 3571 + 977) % 10000"),
        ),
    ):
        milliseconds = time_action(page, f"[data-region={region}]", action)
        yield build_ratio_row(f"Debugger, 10,000 facts: {name}", milliseconds, echo, "ms", 2)


def lengthen_run(page: Page) -> None:
    """Add enough epochs to the default run for `measure_playback`."""
    page.get_by_text("More settings", exact=True).click()
    submit_text(page, "Epochs", _EPOCHS, "spinbutton")
    page.get_by_text(f"Epoch {_EPOCHS}").wait_for()
    page.get_by_text("More settings", exact=True).click()


def measure_playback(page: Page) -> tuple[float, int, int]:
    """Return Play's new states a second, its blank frames, and its frames after Pause."""
    page.get_by_label("Speed").select_option("60")
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_timeout(500)
    rate, blank_count = page.evaluate(_COUNT_FRAMES, _PLAY_SECONDS)
    return rate, blank_count, page.evaluate(_PAUSE_AND_COUNT_FRAMES)


def _time_playback(page: Page, run_name: str) -> Iterator[ResultRow]:
    rate, blank_count, late_count = measure_playback(page)
    yield ResultRow(
        f"Play, {run_name}: new states a second; blank frames; frames after Pause",
        f"{rate:.0f}; {blank_count}; {late_count}",
        target=f"{_MIN_FRAME_RATE}; 0; at most 2",
        is_met=rate >= _MIN_FRAME_RATE and not blank_count and late_count <= 2,
    )


def _select_clock(page: Page, size: int) -> None:
    select_option(page, "Fact set", "Clock addition")
    select_option(page, "Held out", "None")
    submit_text(page, "Clock size", size, "spinbutton")
    page.get_by_text(f"{size * size:,} taught").wait_for()
