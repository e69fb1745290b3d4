"""Locators and actions that the browser tests share."""

import time

from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER


def get_answer(page):
    return page.get_by_role("status", name="Answer", exact=True)


def get_window_input(page):
    return page.get_by_role("textbox", name="Token window")


def get_region(page, name):
    return page.locator(f"[data-region='{name}']")


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def click_open(page):
    """Every select box has a button named Open too."""
    click_button(page.locator(".st-key-header"), "Open")


def toggle_symmetry(page):
    page.get_by_role("switch", name="Symmetric binding").first.press("Space")


def expect_step(page, step):
    expect(page.locator(IDLE_PLAYER)).to_have_attribute("data-step", str(step))


def locate_tile(page, name, row, column):
    """Return the page coordinates of a chart's tile."""
    return page.evaluate(
        """([name, row, column]) => {
            const chart = document.querySelector('.rv-player').player.view.charts.get(name);
            const { margin: m, xaxis, yaxis } = chart.layout;
            const box = chart.box.getBoundingClientRect();
            const toFraction = (value, [low, high]) => (value - low) / (high - low);
            return [
                box.left + m.l + toFraction(column, xaxis.range) * (box.width - m.l - m.r),
                box.bottom - m.b - toFraction(row, yaxis.range) * (box.height - m.t - m.b),
            ];
        }""",
        [name, row, column],
    )


def upload(page, path):
    page.locator("input[type=file]").first.set_input_files(path)


def expect_first_column(page, name, label):
    page.wait_for_function(
        """([name, label]) => document.querySelector('.rv-player').player.view
            .charts.get(name).layout.xaxis.ticktext[0] === label""",
        arg=[name, label],
    )


def download_file(page, name, directory):
    with page.expect_download() as pending:
        click_button(page, name)
    path = directory / pending.value.suggested_filename
    pending.value.save_as(path)
    return path


def wait_until_stored(page, text):
    page.wait_for_function(
        "text => JSON.stringify([{ ...localStorage }, history.state]).includes(text)", arg=text
    )


def wait_until_idle(page):
    page.wait_for_selector(f"[data-test-script-state=notRunning] {IDLE_PLAYER}")


def wait_until(page, predicate, timeout_seconds=30):
    """Poll `predicate`, letting Playwright handle the events of `page` in between."""
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        assert time.monotonic() < deadline, "Timed out."
        page.evaluate("new Promise(requestAnimationFrame)")
