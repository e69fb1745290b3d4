"""Times the static site in Chromium, from a loopback file server, against the installed app."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Browser, Page

from benchmarks.harness import IDLE_PLAYER, create_page, launch_chromium, serve_site
from benchmarks.page import KEYSTROKE, TOGGLE, lengthen_run, measure_playback, open_app, time_action
from benchmarks.results import ResultRow, build_ratio_row

_MIN_FRAME_RATE = 30
_STARTUP_TIMEOUT_MS = 120_000
# Each returns the milliseconds since navigation, once its condition holds.
_GET_PICTURE_TIME = """() =>
    document.querySelector('[data-region=preferences] canvas') && performance.now()"""
_GET_ANSWER_TIME = """() =>
    document.querySelector('[data-region=answer]').textContent.includes('recalled')
    && performance.now()"""


class _Responsiveness(NamedTuple):
    keystroke_ms: float
    toggle_ms: float
    frame_rate: float


def iter_results() -> Iterator[ResultRow]:
    """Yield the rows for the site's start-up, input and playback. The baseline is the app."""
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        subprocess.run([sys.executable, "-m", "explorer", "site", directory], check=True)
        with open_app(browser) as (page, app_startup_seconds):
            second_page, app_picture_seconds = _open_first_picture(browser, page.url)
            second_page.context.close()
            app = _measure_responsiveness(page)
        with serve_site(Path(directory)) as server:
            page, picture_seconds = _open_first_picture(browser, f"{server.url}/")
            # The prerendered answer is a guess. Only Python can recall this one.
            page.get_by_label("Token window", exact=True).fill("1 + 2 =")
            interactive_seconds = _wait_for_time(page, _GET_ANSWER_TIME)
            site = _measure_responsiveness(page)
    for description, measured, baseline, unit, max_ratio in (
        ("first picture, against a running app", picture_seconds, app_picture_seconds, "s", 1),
        ("first answer, against the app's start", interactive_seconds, app_startup_seconds, "s", 2),
        ("keystroke to paint", site.keystroke_ms, app.keystroke_ms, "ms", 1),
        ("toggle to paint", site.toggle_ms, app.toggle_ms, "ms", 1),
    ):
        yield build_ratio_row(f"site: {description}", measured, baseline, unit, max_ratio)
    yield ResultRow(
        "site: Play, new states a second",
        f"{site.frame_rate:.0f}",
        f"{app.frame_rate:.0f}",
        target=str(_MIN_FRAME_RATE),
        is_met=site.frame_rate >= _MIN_FRAME_RATE,
    )


def _open_first_picture(browser: Browser, url: str) -> tuple[Page, float]:
    """Return a page at `url` with an empty cache, and the seconds until it showed a chart."""
    page = create_page(browser)
    page.goto(url, wait_until="commit")
    return page, _wait_for_time(page, _GET_PICTURE_TIME)


def _wait_for_time(page: Page, script: str) -> float:
    return float(page.wait_for_function(script, timeout=_STARTUP_TIMEOUT_MS).json_value()) / 1000


def _measure_responsiveness(page: Page) -> _Responsiveness:
    page.wait_for_selector(IDLE_PLAYER)
    toggle_ms = time_action(page, "[data-region=binding]", TOGGLE)
    keystroke_ms = time_action(page, "[data-region=match]", KEYSTROKE)
    lengthen_run(page)
    return _Responsiveness(keystroke_ms, toggle_ms, measure_playback(page)[0])
