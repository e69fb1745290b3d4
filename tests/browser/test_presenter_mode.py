"""In presenter mode at 1366x768, every built-in step fits the screen."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER
from explorer.lessons.registry import list_lessons
from explorer.lessons.schema import parse_lesson
from explorer.runtime.runtime import Runtime
from tests.browser.helpers import click_button, get_answer, get_region, get_window_input
from tests.browser.test_every_page import find_serious_violations

LESSONS = {name: parse_lesson(source) for name, source in list_lessons(Runtime()).items()}
FIND_OVERFLOWS = """() => [...document.querySelectorAll(
        '.rv-lesson-body, .rv-flow, .rv-flow-answer, .rv-lesson-charts .rv-header :is(h2, p)')]
    .filter(element => element.scrollHeight > element.clientHeight + 2
        || element.scrollWidth > element.clientWidth + 2)
    .map(element => element.innerText.slice(0, 60))"""


def check_screen(page, step, shows_controls):
    """Assert that the text is not clipped, and that the step's panels and controls are in view."""
    page.wait_for_selector(IDLE_PLAYER)
    locators = [get_answer(page), get_window_input(page), get_region(page, "moves")]
    locators += [get_region(page, f"chart{index}") for index in range(len(step.list_charts()))]
    locators += page.locator(".rv-lesson-panel .rv-picture:visible").all()
    if "flow" in step.show:
        locators += page.locator(".rv-flow [data-region]:not(:empty)").all()
    if shows_controls and "timeline" in step.controls:
        locators.append(page.get_by_role("button", name="Play", exact=True))
    if shows_controls and set(step.controls) - {"timeline", "window"}:
        locators.append(get_region(page, "switches"))
    for locator in locators:
        expect(locator).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(FIND_OVERFLOWS) == [], step.title


@pytest.mark.parametrize("name", LESSONS)
def test_presenter_mode_every_step_fits_the_screen(open_page, name):
    lesson = LESSONS[name]
    page = open_page(f"lessons?lesson={name}&present=1")
    if lesson.homework:
        page.get_by_label("Your name").fill("Ada")
        click_button(page, "Start")
    for number, step in enumerate(lesson.steps, 1):
        if number > 1:
            click_button(page, "Next →")
        expect(get_region(page, "heading")).to_contain_text(f"step {number} of")
        check_screen(page, step, shows_controls=not step.predict)
        if step.challenge:
            click_button(page, "Check my repair")
        elif step.predict and step.predict.choices:
            click_button(page, "Show me →")
        elif step.predict:
            page.get_by_label("Your prediction").fill("1")
            click_button(page, "Check my prediction")
        else:
            continue
        expect(page.locator(".rv-verdict")).to_be_visible()
        check_screen(page, step, shows_controls=True)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("query", ["roles&n=1", "infants&n=3", "family&n=2", "carrying&n=2"])
def test_presenter_mode_has_no_serious_accessibility_violation(open_page, query, scheme):
    page = open_page(f"lessons?lesson={query}&present=1", color_scheme=scheme)
    click_button(page, "Show me →")
    expect(page.locator(".rv-verdict")).to_be_visible()
    assert find_serious_violations(page) == []


def test_presenter_mode_enlarges_clock_labels(open_page):
    page = open_page("lessons?lesson=operations&present=1")
    click_button(page, "Show me →")
    expect(page.locator(".textpoint text").first).to_have_css("font-size", "21px")
