"""In-page buttons that edit the run apply once, and in order."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER
from explorer.runtime.workspace import create_default_run
from reverie.data import Saved, make_link, read_link
from tests.browser.helpers import get_answer

# Each redraw changes what this button teaches, as when another remedy actions into its position.
ADD_BUTTON = """() => {
    const button = Object.assign(document.createElement("button"), { textContent: "Test edit" });
    button.style = "position: fixed; top: 300px; left: 600px; z-index: 9";
    const root = document.querySelector(".rv-player");
    const update = () => {
        const change = { teach: `9 + ${root.player.version.revision} = 0` };
        button.dataset.click = JSON.stringify({ action: { type: "ApplyChange", change } });
    };
    update();
    addEventListener("reverie-paint", update);
    root.append(button);
}"""


def get_edits(page):
    page.wait_for_selector(IDLE_PLAYER)
    return read_link(page.url).run.edits


def test_keep_change_double_click_applies_once(open_page):
    fields = {"_tab": "what-if", "_try": "remove", "_try_fact": "1 + 2 = 3", "window": "1 + 2 ="}
    page = open_page(
        f"debugger?{urlsplit(make_link(Saved(create_default_run(), fields=fields))).query}"
    )
    page.get_by_role("button", name="Keep the change").dblclick()
    expect(get_answer(page)).to_contain_text("guessed")
    assert len(get_edits(page)) == 1
    expect(page.get_by_text("is not one of this run's facts")).to_have_count(0)


@pytest.mark.parametrize("device", ["mouse", "keyboard"])
def test_second_activation_after_redraw_is_ignored(page, device):
    page.evaluate(ADD_BUTTON)
    button = page.get_by_role("button", name="Test edit")
    if device == "mouse":
        button.click()
        assert len(get_edits(page)) == 1
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        # A constant timestamp keeps both presses within the interval on a slow machine.
        page.evaluate("() => void Object.defineProperty(Event.prototype, 'timeStamp', {value: 1})")
        button.press("Enter")
        assert len(get_edits(page)) == 1
        page.keyboard.press("Enter")
    assert len(get_edits(page)) == 1
    page.keyboard.press("Shift")
    button.press("Enter")
    assert len(get_edits(page)) == 2


def test_actions_queued_while_one_is_pending_apply_in_order(page):
    facts = ["7 + 1 = 8", "7 + 2 = 9", "7 + 3 = 10"]
    page.evaluate(
        """facts => facts.forEach(teach => document.querySelector(".rv-player").player
            .handleClick({ action: { type: "ApplyChange", change: { teach } } }))""",
        facts,
    )
    assert [" ".join(edit[1]) for edit in get_edits(page)] == facts


def test_escape_in_text_box_closes_disclosure(open_page):
    page = open_page("compare")
    summary = page.get_by_text("Choose what differs")
    summary.click()
    page.locator(".rv-disclosure input").first.press("Escape")
    expect(page.locator(".rv-disclosure[open]")).to_have_count(0)
    expect(summary).to_be_focused()


def test_escape_closes_menu(page):
    page.locator(".rv-menu summary").first.click()
    expect(page.locator(".rv-menu[open]")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".rv-menu[open]")).to_have_count(0)
