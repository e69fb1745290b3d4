import pytest
from playwright.sync_api import expect

from tests.browser.helpers import (
    click_button,
    expect_step,
    get_answer,
    get_region,
    get_window_input,
    toggle_symmetry,
)


def get_flow(page):
    return page.get_by_role("figure", name="Flow")


def record_animations(page):
    """Record the names of the diagram's animations at each paint, in `window.animationNames`."""
    get_flow(page).evaluate("""flow => {
        window.animationNames = [];
        addEventListener('reverie-paint', () => animationNames.push(
            ...flow.getAnimations({ subtree: true }).map(({ animationName }) => animationName)));
    }""")


@pytest.mark.parametrize(
    ("reduced_motion", "expected_names"),
    [
        (
            "no-preference",
            {"rv-cross-wire", "rv-move-token", "rv-merge-preference", "rv-merge-row"},
        ),
        ("reduce", set()),
    ],
)
def test_symmetry_switch_animates_unless_motion_is_reduced(
    open_page, reduced_motion, expected_names
):
    page = open_page(reduced_motion=reduced_motion)
    record_animations(page)
    toggle_symmetry(page)
    expect(get_answer(page)).to_contain_text("3 mirrored")
    assert set(page.evaluate("animationNames")) == expected_names
    get_window_input(page).fill("3 + 1 =")
    expect(get_answer(page)).to_contain_text("4 mirrored")
    assert get_flow(page).evaluate("flow => flow.getAnimations({ subtree: true }).length") == 0


def test_flow_after_step_follows_fact_until_question_is_chosen(page):
    click_button(page, "Step back")
    expect(get_region(page, "row")).to_contain_text("for 9 grows from 0 to 0.1.")
    get_region(page, "question").get_by_role("button", name="2 + 1 =").click()
    expect(get_region(page, "row")).to_contain_text("Its row is empty")
    click_button(page, "Step back")
    expect(get_region(page, "match")).to_contain_text("Now learning")
    get_window_input(page).click()
    expect(get_region(page, "match")).to_contain_text("Token window")
    expect_step(page, 95)


def test_token_window_during_play_keeps_focus_and_caret(page):
    click_button(page, "Play")
    expect(get_region(page, "match")).to_contain_text("Now learning")
    window = get_window_input(page)
    window.press("Home")
    window.press_sequentially("1")
    expect_step(page, 105)
    page.keyboard.type("0")
    expect(window).to_have_value("102 + 1 =")
    expect(get_region(page, "binding")).to_contain_text("102")


def test_similar_facts_by_keyboard_opens_and_keeps_focus(page):
    button = get_flow(page).get_by_role("button", name="similar facts")
    button.press("Enter")
    expect(get_region(page, "votes")).to_contain_text("sensory")
    expect(button).to_be_focused()
    expect(button).to_have_attribute("aria-expanded", "true")


def test_flow_on_phone_stacks_stages_within_viewport(open_page):
    page = open_page(width=390, height=844)
    names = ("answer", "match", "binding", "row", "votes")
    boxes = [get_region(page, name).bounding_box() for name in names]
    assert [box["y"] for box in boxes] == sorted({box["y"] for box in boxes})
    assert max(box["x"] + box["width"] for box in boxes) <= 390
    assert boxes[1]["y"] + boxes[1]["height"] <= 844


def test_flow_after_go_to_end_traces_question(page):
    click_button(page, "Step back")
    expect(get_region(page, "match")).to_contain_text("Now learning")
    click_button(page, "Go to the end")
    expect_step(page, 105)
    expect(get_region(page, "match")).to_contain_text("Token window")


@pytest.mark.parametrize("path", ["", "lessons?lesson=roles", "lessons?lesson=roles&present=1"])
@pytest.mark.parametrize("width", [1170, 1366])
def test_flow_row_shows_values_headings_and_fact_unclipped(open_page, path, width):
    row = get_region(open_page(path, width=width), "row")
    expect(row).to_contain_text("0.1")
    clipped_texts = row.locator("b, bdi, button").evaluate_all("""elements => elements
        .filter(element => element.scrollWidth > element.clientWidth
            || element.scrollHeight > element.clientHeight + 2)
        .map(element => element.textContent)""")
    assert clipped_texts == []
