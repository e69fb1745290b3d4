"""Linked hover and the search box of the preferences, in Chromium."""

from playwright.sync_api import expect

from tests.browser.helpers import click_button, get_region, locate_tile, toggle_symmetry, upload


def get_outlines(page, name):
    return get_region(page, name).locator(".rv-highlighted")


def test_hover_binding_row_outlines_its_questions_and_slot_cells(page):
    toggle_symmetry(page)
    expect(get_region(page, "questions-foot")).to_contain_text("15 mirrored")
    page.mouse.move(*locate_tile(page, "preferences", 1, -1))
    expect(get_outlines(page, "questions")).to_have_count(2)
    expect(get_outlines(page, "pool")).to_have_count(1)
    page.mouse.move(0, 0)
    expect(page.locator(".rv-highlighted")).to_have_count(0)


def test_hover_token_column_outlines_its_vote(page):
    flow_outlines = page.get_by_role("figure", name="Flow").locator(".rv-highlighted")
    page.mouse.move(*locate_tile(page, "preferences", -1, 2))
    expect(flow_outlines.first).to_be_visible()
    expect(get_outlines(page, "questions")).to_have_count(0)


def test_keyboard_focus_on_question_outlines_its_binding_row(page):
    click_button(page, "Show Every question as a table")
    get_region(page, "questions").get_by_role("group").focus()
    page.mouse.move(0, 0)
    page.keyboard.press("Tab")
    expect(get_outlines(page, "preferences")).to_have_count(1)
    page.keyboard.press("Shift+Tab")
    expect(get_outlines(page, "preferences")).to_have_count(0)


def test_search_box_long_table_shows_it_while_it_holds_text(page, tmp_path):
    search_box = page.get_by_role("searchbox", name="Search bindings")
    expect(search_box).to_be_hidden()
    path = tmp_path / "sums.txt"
    path.write_text("\n".join(f"{a}+{b}={a + b}" for a in range(9) for b in range(9)))
    upload(page, path)
    search_box.fill("absent")
    search_box.blur()
    expect(get_region(page, "preferences")).to_contain_text("No binding holds")
    expect(search_box).to_be_visible()


def test_hover_context_cell_outlines_only_that_cell(page):
    outlines = get_outlines(page, "pool")
    page.mouse.move(*locate_tile(page, "pool", 12, 3))
    expect(outlines).to_have_count(1)
    assert outlines.bounding_box()["width"] < get_region(page, "pool").bounding_box()["width"] / 20
