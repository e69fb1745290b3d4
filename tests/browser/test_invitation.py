"""The Playground's first screen, in Chromium."""

import pytest
from playwright.sync_api import expect

from explorer.runtime.workspace import create_default_run
from reverie.data import Saved, make_link
from tests.browser.helpers import (
    click_button,
    get_answer,
    get_window_input,
    wait_until_idle,
    wait_until_stored,
)


def get_invitation(page):
    return page.get_by_role("complementary", name="What to try")


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (390, 844)])
def test_invitation_on_double_click_applies_once(open_page, width, height):
    page = open_page(width=width, height=height)
    button = page.get_by_role("button", name="Turn on symmetric binding")
    expect(button).to_be_in_viewport(ratio=1)
    button.click()
    next_button = page.get_by_role("button", name="Watch it learn")
    expect(next_button).to_be_visible()
    # The second click of a double click, which arrives after the button has been replaced.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    wait_until_idle(page)
    expect(get_answer(page)).to_contain_text("mirrored")
    expect(next_button).to_be_visible()


def test_invitation_dismissed_by_keyboard_is_absent_on_next_visit(page, server):
    page.get_by_role("button", name="Turn on symmetric binding").press("Enter")
    expect(page.get_by_role("button", name="Watch it learn")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(get_invitation(page)).to_have_count(0)
    wait_until_stored(page, "dismissed")
    page.goto(server.url)
    wait_until_idle(page)
    expect(get_answer(page)).to_contain_text("guessed")
    expect(page.locator(".rv-banner")).to_have_count(0)


def test_link_that_names_playground_opens_without_dialog(open_page, server):
    saved = Saved(create_default_run(), fields={"window": "4 + 1 ="}, page="playground")
    page = open_page(url=make_link(saved, server.url))
    expect(get_window_input(page)).to_have_value("4 + 1 =")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_discovery_chip_under_more_settings_turns_on_one_part(page):
    expect(page.get_by_role("button", name="Operators")).to_have_count(0)
    page.get_by_text("More settings", exact=True).click()
    click_button(page, "Operators")
    expect(get_answer(page)).to_contain_text("derived")
    expect(page.get_by_text("It discovers only these: operators.")).to_be_visible()


@pytest.mark.parametrize("path", ["", "debugger", "compare", "discover"])
def test_page_at_laptop_size_does_not_scroll(open_page, path):
    page = open_page(path, width=1366, height=768)
    wait_until_idle(page)
    overflows = page.locator("[data-testid=stMain], [data-testid=stSidebarContent], .rv-card")
    assert set(overflows.evaluate_all("all => all.map(e => e.scrollHeight - e.clientHeight)")) == {
        0
    }
