from playwright.sync_api import expect

from benchmarks.harness import select_option
from tests.browser.helpers import click_button, get_answer, get_region


def test_question_grid_at_discovery_step_shows_derived_answers(page):
    select_option(page, "Fact set", "Discover: a clock of 13")
    expect(get_answer(page)).to_contain_text("4 derived")
    page.get_by_role("button", name="by adding positions").click()
    expect(get_region(page, "stop")).to_contain_text("by adding positions")
    expect(get_region(page, "questions-foot")).to_contain_text("derived")
    click_button(page, "Step back")
    expect(get_region(page, "questions-foot")).not_to_contain_text("derived")


def test_discover_page_shows_evidence_and_links_to_facts(open_page):
    page = open_page("discover")
    expect(get_region(page, "preview")).to_contain_text("This is a preview")
    expect(page.get_by_role("switch", name="Discover everything")).not_to_be_checked()
    click_button(page, "Turn on discovery")
    expect(get_region(page, "preview")).to_be_hidden()
    expect(get_region(page, "findings")).to_contain_text("found adding positions")
    expect(get_region(page, "positions-head")).to_contain_text("A number line")
    # 9 and 10 each occur in one fact, so no other fact confirms their positions.
    expect(get_region(page, "positions").locator(".textpoint")).to_have_count(9)
    expect(page.get_by_role("switch", name="Discover everything")).to_be_checked()
    click_button(page, "Steps")
    get_region(page, "steps").get_by_role("button").first.click()
    expect(get_region(page, "position")).not_to_contain_text("Fact 21 of")
