"""The app on a million facts: how long each page takes, and the server's memory."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.harness import (
    EXPLORER,
    IDLE_PLAYER,
    create_page,
    launch_chromium,
    serve,
    submit_text,
)
from benchmarks.inputs import generate_sums
from benchmarks.results import PeakMemoryMonitor, ResultRow, build_memory_row

# Under a limit of cells, a side shares nothing with the run in the sidebar.
_THREE_MODELS = (
    ("Right", "Most cells", "100000"),
    ("Right", "Forgetting", "0.7"),
    ("Left", "Forgetting", "0.5"),
)


def _list_actions(page: Page) -> dict[str, tuple[str, Callable[[], object]]]:
    """Return each action by name, with the region that it changes."""

    def make_navigation(name: str) -> Callable[[], object]:
        return page.get_by_role("link", name=name).click

    fraction = page.get_by_role("slider", name="Slot fraction")
    return {
        "a keystroke": ("match", lambda: page.get_by_label("Token window").fill("77 + 5 =")),
        "the first toggle": ("binding", page.get_by_text("Symmetric binding").first.click),
        "the slider": ("votes", lambda: fraction.press("ArrowLeft")),
        "Debugger": ("why", make_navigation("Debugger")),
        "its Cells tab": ("cells", page.get_by_role("button", name="Cells", exact=True).click),
        "Compare": ("disagreements", make_navigation("Compare")),
        "Discover": ("outliers", make_navigation("Discover")),
        "teaching one more": ("position", lambda: submit_text(page, "Teach a fact", "a + b = c")),
    }


def iter_results() -> Iterator[ResultRow]:
    """Yield the time of each action, in order, and the peak memory after some of them."""
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        (path := Path(directory) / "facts.txt").write_text("\n".join(generate_sums(1_000_000)))
        page, start = create_page(browser), time.perf_counter()
        page.set_default_timeout(120_000)
        with serve((*EXPLORER, str(path))) as server, PeakMemoryMonitor(server.process.pid) as peak:
            page.goto(server.url)
            page.wait_for_selector(IDLE_PLAYER)
            yield _build_time_row("start command to first chart", start)
            yield from (
                _time_action(page, name, *action) for name, action in _list_actions(page).items()
            )
            yield _build_memory_row("the server's peak memory so far", peak)
            page.get_by_role("link", name="Debugger").click()
            page.get_by_role("button", name="What if I remove").first.wait_for()
            remove_fact = page.get_by_role("button", name="What if I remove").first.click
            yield _time_action(page, "what if a fact is removed", "flips", remove_fact)
            yield _build_memory_row("the peak with that second model", peak)
            page.get_by_role("link", name="Playground").click()
            page.get_by_text("More settings").click()
            for forgetting in (0.5, 0):
                set_forgetting = partial(submit_text, page, "Forgetting", forgetting, "spinbutton")
                yield _time_action(page, f"forgetting {forgetting}", "votes", set_forgetting)
            page.get_by_role("link", name="Compare").click()
            page.get_by_text("Choose what differs").click()
            for name, value in (("Forgetting", "0.7"), ("Window size", "6")):
                set_override = partial(page.get_by_label(f"Right: {name}").fill, value)
                yield _time_action(page, f"comparing {name.lower()}", "right-title", set_override)
            yield _build_memory_row("the peak after those", peak)
            compare_pools = page.get_by_role("button", name="Small pool / large pool").click
            yield _time_action(page, "comparing two pools", "right-title", compare_pools)
            yield _build_memory_row("the peak with that second model", peak)
            for side, name, value in _THREE_MODELS:
                set_override = partial(page.get_by_label(f"{side}: {name}").fill, value)
                region = f"{side.lower()}-title"
                yield _time_action(
                    page, f"{side.lower()} {name.lower()} {value}", region, set_override
                )
            yield _build_memory_row("the peak with three models, two of them forgetting", peak)


def _time_action(page: Page, name: str, region: str, perform: Callable[[], object]) -> ResultRow:
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(1500)
    content = f"document.querySelector('[data-region={region}]')?.innerHTML"
    previous, start = page.evaluate(content), time.perf_counter()
    perform()
    page.wait_for_function(f"previous => {content} && {content} !== previous", arg=previous)
    return _build_time_row(name, start)


def _build_memory_row(name: str, peak: PeakMemoryMonitor) -> ResultRow:
    return build_memory_row(f"a million facts: {name}", peak.megabytes, 2000)


def _build_time_row(name: str, start: float) -> ResultRow:
    return ResultRow(f"a million facts: {name}", f"{time.perf_counter() - start:.2f} s")
