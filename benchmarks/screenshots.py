"""Captures the pictures in the docs from the running app."""

import io
from collections.abc import Iterable

from PIL import Image
from playwright.sync_api import Page

from benchmarks.harness import IDLE_PLAYER, ROOT, create_page, launch_chromium, select_option, serve

OUTPUT_DIRECTORY = ROOT / "docs" / "pictures"


def save_screenshot(page: Page, name: str) -> None:
    page.mouse.move(700, 5)
    page.wait_for_timeout(800)
    page.screenshot(path=OUTPUT_DIRECTORY / f"{name}.png")


def capture_playground(page: Page) -> None:
    """Record the README's animation: the toggle, Play, and then a clock being discovered."""
    frames: list[tuple[Image.Image, int]] = []

    def capture_frame(milliseconds: int) -> None:
        page.wait_for_timeout(350)
        page.wait_for_selector(IDLE_PLAYER)
        frames.append((Image.open(io.BytesIO(page.screenshot())).convert("RGB"), milliseconds))

    def play(positions: Iterable[int], milliseconds: int) -> None:
        for position in positions:
            page.get_by_role("slider", name="Timeline").fill(str(position))
            capture_frame(milliseconds)

    capture_frame(4000)
    page.get_by_role("button", name="Turn on symmetric binding").click()
    page.mouse.move(700, 5)
    page.wait_for_timeout(1000)
    capture_frame(2600)
    play(range(1, 22, 2), 260)
    capture_frame(900)
    select_option(page, "Fact set", "Discover: a clock of 13")
    page.get_by_text("Templates found").wait_for()
    play(range(4, 32, 3), 330)
    capture_frame(2600)
    images, durations = zip(*frames, strict=True)
    images[0].save(
        OUTPUT_DIRECTORY / "playground.gif",
        save_all=True,
        append_images=images[1:],
        duration=durations,
        loop=0,
    )


def capture_discover(page: Page) -> None:
    select_option(page, "Fact set", "Discover: a clock of 13")
    page.get_by_text("Templates found").wait_for()
    page.get_by_role("link", name="Discover").click()
    page.get_by_text("A clock of 13", exact=True).wait_for()
    save_screenshot(page, "discover")


def capture_debugger(page: Page) -> None:
    select_option(page, "Fact set", "Addition with a typo")
    page.get_by_text("Symmetric binding", exact=True).first.click()
    page.get_by_role("button", name="Debug this").wait_for()
    save_screenshot(page, "typo-flagged")
    page.get_by_role("button", name="Debug this").click()
    page.get_by_role("button", name="What if I edit").first.click()
    page.get_by_label("The edited fact").fill("2 + 4 = 6")
    save_screenshot(page, "typo-found")


def capture_compare(page: Page) -> None:
    page.get_by_role("link", name="Compare").click()
    page.get_by_text("They disagree on").wait_for()
    save_screenshot(page, "compare")


def main() -> None:
    with serve() as server, launch_chromium() as browser:
        for capture in (capture_playground, capture_debugger, capture_compare, capture_discover):
            page = create_page(browser)
            page.goto(server.url)
            page.wait_for_selector(IDLE_PLAYER)
            capture(page)


if __name__ == "__main__":
    main()
