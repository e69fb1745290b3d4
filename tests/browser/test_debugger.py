import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import select_option
from tests.browser.helpers import (
    click_button,
    expect_step,
    get_answer,
    get_region,
    get_window_input,
    locate_tile,
    toggle_symmetry,
)


def test_debugger_from_wrong_answer_reaches_its_fact_in_three_clicks(page):
    select_option(page, "Fact set", "Addition with a typo")
    toggle_symmetry(page)
    expect(get_region(page, "warning")).to_contain_text("now share a row")
    page.mouse.click(*locate_tile(page, "questions", 4, 2))
    expect(get_answer(page)).to_contain_text("should be 6")
    click_button(page, "Why?")
    get_region(page, "diagnosis").get_by_role("button", name="2 + 4 = 7", exact=True).click()
    expect_step(page, 70)
    expect(get_region(page, "provenance")).to_contain_text(
        re.compile(r"This step wrote 7.*before 0.*update 0.1.*after 0.1")
    )


@pytest.mark.journey
def test_what_if_edit_is_previewed_applied_and_undone(page):
    select_option(page, "Fact set", "Addition with a typo")
    toggle_symmetry(page)
    click_button(page, "Debug this")
    click_button(page, "What if I edit 2 + 4 = 7?")
    page.get_by_label("The edited fact").fill("2+4=6")
    expect(get_region(page, "flips")).to_contain_text("2 answers would change")
    expect(get_answer(page)).to_contain_text("7 mirrored")
    click_button(page, "Keep the change")
    expect(get_answer(page)).to_contain_text("6 mirrored")
    click_button(page, "Undo")
    expect(get_answer(page)).to_contain_text("7 mirrored")
    click_button(page, "Redo")
    expect(get_answer(page)).to_contain_text("6 mirrored")


def test_suggested_fix_updates_sidebar_setting(open_page):
    page = open_page("debugger")
    click_button(page, "Turn on symmetric binding")
    expect(get_answer(page)).to_contain_text("3 mirrored")
    expect(page.get_by_role("switch", name="Symmetric binding")).to_be_checked()
    expect(get_region(page, "problems")).to_contain_text("No problems")


def test_heatmap_click_lists_facts_that_wrote_the_cell(page):
    page.mouse.click(*locate_tile(page, "pool", 0, 1))
    expect(get_region(page, "provenance")).to_contain_text("sensory cell 1, tuned to +")
    expect(get_region(page, "provenance")).to_contain_text("21 writes")
    click_button(page, "Bindings")
    get_region(page, "preferences").locator("canvas").wait_for()
    page.mouse.click(*locate_tile(page, "preferences", 4, 4))
    expect(get_region(page, "provenance")).to_contain_text("0 + 4 = 4")
    expect(get_region(page, "provenance")).to_contain_text("from 1 write is")


def test_breakpoint_on_another_page_stops_play_at_its_step(open_page):
    page = open_page("debugger")
    get_window_input(page).fill("3 + 4 =")
    click_button(page, "Breakpoints")
    page.get_by_role("checkbox", name="The binding is written: 3 + 4 =").click()
    expect(get_region(page, "marks").get_by_role("button")).to_have_count(1)
    page.get_by_role("link", name="Playground").click()
    get_region(page, "accuracy").wait_for()
    page.get_by_label("Speed").select_option("fastest")
    click_button(page, "Play")
    expect_step(page, 85)
    expect(get_region(page, "stop")).to_contain_text("3 + 4 = 7 wrote to")
    click_button(page, "Play")
    expect_step(page, 105)


def test_compare_during_play_updates_both_sides(page):
    page.get_by_role("slider", name="Timeline").fill("8")
    page.get_by_role("link", name="Compare").click()
    expect(get_region(page, "left-answer")).to_contain_text("guessed")
    expect(get_region(page, "right-answer")).to_contain_text("3 mirrored")
    expect(get_region(page, "disagreements")).to_contain_text("disagree on 6 questions")
    page.get_by_label("Speed").select_option("60")
    click_button(page, "Play")
    expect(get_region(page, "disagreements")).to_contain_text("disagree on 15 questions")
    click_button(page, "Small pool / large pool")
    expect(get_region(page, "left-cells-head")).to_contain_text("Cell activations")
    expect(get_region(page, "right-questions-foot")).to_contain_text("21 recalled")
    expect(get_region(page, "left-questions-foot")).not_to_contain_text("21 recalled")
    page.get_by_text("Choose what differs").click()
    page.get_by_label("Right: Facts behind").fill("20")
    for label in ("Left: Extra cell types", "Left: Extra laws"):
        expect(page.get_by_label(label)).to_be_hidden()
    expect(get_region(page, "right-questions-foot")).to_contain_text(
        re.compile(r"(?<!\d)1 recalled")
    )
    page.get_by_label("Left: Forgetting").fill("7")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 1")
    page.get_by_role("button", name="Clear all").click()
    expect(page.get_by_label("Left: Forgetting")).to_have_value("")
    expect(get_region(page, "disagreements")).to_contain_text("disagree on 0 questions")
