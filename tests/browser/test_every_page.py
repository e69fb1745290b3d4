"""Every page is accessible, fits a phone, and is correct after any sequence of clicks."""

from random import Random

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, select_option, submit_text
from reverie.data import read_link
from tests.browser.helpers import (
    click_button,
    get_answer,
    get_region,
    get_window_input,
    toggle_symmetry,
    wait_until_idle,
)

PAGES = {
    **dict.fromkeys(
        ["", "debugger", "compare", "discover", "lessons", "lessons?lesson=symmetry"], IDLE_PLAYER
    ),
    **dict.fromkeys(["experiments", "data"], ".rv-tile"),
}


def find_serious_violations(page):
    results = Axe().run(page, context=".rv-player, .rv-note, .rv-section, .rv-tile")
    return [
        (violation["id"], node["html"])
        for violation in results.response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("path", PAGES)
def test_page_has_no_serious_accessibility_violation(open_page, path, scheme):
    assert find_serious_violations(open_page(path, ready=PAGES[path], color_scheme=scheme)) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("path", ["debugger", "discover"])
def test_every_tab_has_no_serious_accessibility_violation(open_page, path, scheme):
    page = open_page(path, color_scheme=scheme, reduced_motion="reduce")
    select_option(page, "Fact set", "Times table with a typo")
    expect(get_window_input(page)).to_have_value("7 * 8 =")
    select_option(page, "Held out", "None")
    page.wait_for_selector(f"[data-test-script-state=notRunning] {IDLE_PLAYER}")
    tabs = page.locator(".rv-tabs button:visible").all()
    assert len(tabs) > 1
    for tab in tabs:
        tab.click()
        expect(tab).to_have_attribute("aria-pressed", "true")
        assert find_serious_violations(page) == []


@pytest.mark.parametrize("path", PAGES)
def test_page_at_phone_width_does_not_scroll_horizontally(open_page, path):
    page = open_page(path, ready=PAGES[path], width=390, height=800)
    assert (
        page.get_by_test_id("stMain").evaluate("main => main.scrollWidth - main.clientWidth") == 0
    )


def test_playground_with_keyboard_only_toggles_and_asks(page):
    def press_tab_until_focused(target):
        for _ in range(120):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail("It cannot be reached with Tab.")

    press_tab_until_focused(page.get_by_role("switch", name="Symmetric binding"))
    page.keyboard.press("Space")
    expect(get_answer(page)).to_contain_text("mirrored")
    press_tab_until_focused(page.get_by_role("button", name="Show Every question as a table"))
    page.keyboard.press("Enter")
    press_tab_until_focused(get_region(page, "questions").get_by_role("button", name="0 + 2 ="))
    page.keyboard.press("Enter")
    expect(get_answer(page)).to_contain_text("2 recalled")


@pytest.mark.parametrize("seed", [1, 2])
def test_answer_after_random_actions_equals_fresh_model(page, seed):
    rng = Random(seed)

    def click_random_button():
        buttons = page.locator(".rv-player [data-click]:enabled:visible").all()
        if buttons:
            rng.choice(buttons).dispatch_event("click")

    actions = [
        lambda: select_option(
            page,
            "Fact set",
            rng.choice(["Subtraction", "Colour mixing", "Mixed operators", "Sisters"]),
        ),
        lambda: select_option(page, "Held out", rng.choice(["None", "A random share"])),
        lambda: page.get_by_role("slider", name="Slot fraction").press(
            rng.choice(["ArrowLeft", "ArrowRight", "Home"])
        ),
        lambda: page.get_by_role("switch", name="Discover everything").press("Space"),
        lambda: (
            page.get_by_role("switch", name="Symmetric binding").is_enabled()
            and toggle_symmetry(page)
        ),
        lambda: submit_text(
            page, "Teach a fact", f'{rng.randrange(4)} - "<i>" = {rng.randrange(4)}'
        ),
        lambda: get_window_input(page).fill(
            rng.choice(["3 - 1 =", "blue and red make", '1 - "<i>" =', "2 +"])
        ),
        lambda: click_button(page, rng.choice(["Step back", "Step forward", "Go to the end"])),
        lambda: page.get_by_role(
            "link", name=rng.choice(["Playground", "Debugger", "Compare", "Discover"])
        ).click(),
        *[click_random_button] * 5,
    ]
    for _ in range(40):
        rng.choice(actions)()
        # A request of the player's is answered after any script run that the action started.
        wait_until_idle(page)
        page.evaluate("document.querySelector('.rv-player')?.player.refresh()")
        wait_until_idle(page)
    page.get_by_role("link", name="Playground").click()
    get_region(page, "accuracy").wait_for()
    page.wait_for_url("**run=*")
    saved = read_link(page.url)
    model = saved.run.train()
    expected = model.at(model.step if saved.step is None else saved.step).predict(
        model.tokenise(get_window_input(page).input_value())
    )
    expect(get_answer(page)).to_contain_text(f"{expected.token or '–'} {expected.basis}")
    expect(page.get_by_test_id("stException")).to_have_count(0)
    expect(page.locator(".rv-player i:not([class], [style])")).to_have_count(0)


@pytest.mark.parametrize("path", ["lessons", "experiments"])
def test_navigation_on_phone_leaves_page_without_sidebar(open_page, path):
    page = open_page(path, ready=PAGES[path], width=390, height=800)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Debugger").click()
    expect(page.get_by_text("Why this answer?")).to_be_attached()


@pytest.mark.parametrize("path", ["", "lessons?lesson=symmetry"])
def test_binding_at_1280_pixels_is_not_truncated(open_page, path):
    page = open_page(path, width=1280, height=720)
    if not path:
        get_window_input(page).fill("399 + 199 =")
        expect(get_region(page, "binding")).to_contain_text("399")
    chip = get_region(page, "binding").locator(".rv-bound").first
    assert chip.evaluate("chip => chip.scrollWidth - chip.clientWidth") == 0
