from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, select_option, submit_text
from reverie import Reverie
from tests.browser.helpers import click_button, click_open, get_answer, get_region, upload

IDLE = "[data-test-script-state=notRunning]"


def test_teach_on_double_click_or_two_enters_trains_once(page):
    box = page.get_by_role("textbox", name="Teach a fact")
    box.fill("7 + 1 = 8")
    page.get_by_role("button", name="Teach", exact=True).dblclick()
    expect(get_answer(page)).to_contain_text("8 recalled")
    expect(box).to_have_value("")
    page.wait_for_selector(IDLE)
    box.fill("7 + 2 = 9")
    box.press("Enter")
    box.press("Enter")
    expect(get_answer(page)).to_contain_text("9 recalled")
    expect(box).to_have_value("")
    click_button(page, "Step back")
    expect(get_region(page, "position")).to_contain_text("Fact 22 of 23")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_fact_set_list_after_leaving_and_reloading_restores_taught_facts(page):
    select_option(page, "Fact set", "Empty")
    expect(get_region(page, "position")).to_contain_text("No facts")
    submit_text(page, "Teach a fact", "cat says meow")
    expect(get_answer(page)).to_contain_text("meow recalled")
    select_option(page, "Fact set", "Subtraction")
    expect(get_region(page, "position")).to_contain_text("Fact 21 of 21")
    page.reload()
    page.wait_for_selector(IDLE_PLAYER)
    select_option(page, "Fact set", "Empty: teach your own (yours)")
    expect(get_region(page, "position")).to_contain_text("Fact 1 of 1: cat says meow")


def test_use_facts_after_typing_operator_without_enter_uses_typed_operator(open_page):
    page = open_page("data", ready="textarea")
    page.get_by_label("Or type or paste").fill("a,b,sum\n1,2,3\n2,2,4")
    click_button(page, "Preview the text")
    page.get_by_role("textbox", name="Operator").fill("plus")
    click_button(page, "Use these facts")
    expect(get_region(page, "position")).to_contain_text("2 plus 2 = 4")


def test_data_page_upload_when_removed_clears_preview_and_run_file_opens(open_page, tmp_path):
    (tmp_path / "sums.csv").write_text("a,b,sum\n1,2,3\n2,2,4")
    (model := Reverie()).train(["8 + 1 = 9"])
    model.save(tmp_path / "one.reverie")
    page = open_page("data", ready="textarea")
    main = page.get_by_test_id("stMain")
    upload(main, tmp_path / "sums.csv")
    expect(page.get_by_text("sums.csv: 2 facts")).to_be_visible()
    click_button(page, "Remove sums.csv")
    expect(page.get_by_text("What it can read")).to_be_visible()
    upload(main, tmp_path / "one.reverie")
    expect(get_answer(page)).to_contain_text("9 recalled")


def test_open_dialog_with_bad_link_still_opens_good_file(page, tmp_path):
    (model := Reverie()).train(["8 + 1 = 9"])
    model.save(tmp_path / "one.reverie")
    click_open(page)
    submit_text(page, "Or a link from Share", "nonsense")
    expect(page.get_by_role("alert")).to_contain_text("cannot be opened")
    upload(page.get_by_role("dialog"), tmp_path / "one.reverie")
    expect(get_answer(page)).to_contain_text("9 recalled")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_fact_editor_after_an_edit_keeps_scroll_position(open_page):
    page = open_page("data", ready="textarea")
    page.get_by_role("tab", name="Edit this run's facts").click()
    grid = page.get_by_test_id("stDataFrame")
    scroller = grid.locator(".dvn-scroller")
    expect(grid.locator("td").first).to_be_attached()
    scroller.evaluate("element => element.scrollTo(0, 280)")
    expect(grid.locator("td", has_text="0 + 0 =")).to_have_count(0)
    grid.dblclick(position={"x": 550, "y": 104})
    page.locator(".gdg-input").fill("99")
    page.keyboard.press("Enter")
    expect(page.get_by_text("changed a fact to")).to_contain_text("= 99")
    page.wait_for_selector(IDLE)
    expect(scroller).to_have_js_property("scrollTop", 280)


def test_teach_on_repeated_enter_is_blocked_until_text_is_retyped(page):
    box = page.get_by_role("textbox", name="Teach a fact")
    box.fill("7 + 1 = 8")
    box.evaluate("""input => {
        window.enterCount = 0;
        input.addEventListener("keydown", () => window.enterCount++);
    }""")
    box.press("Enter")
    expect(get_answer(page)).to_contain_text("8 recalled")
    page.keyboard.press("Enter")
    assert page.evaluate("window.enterCount") == 1
    box.fill("7 + 1 = 8")
    page.keyboard.press("Enter")
    expect(get_region(page, "position")).to_contain_text("Fact 23 of 23")


def test_player_with_outdated_module_reloads_page(open_page):
    page = open_page("lessons")
    # The sidebar's loader has not been evaluated yet, like any loader of an upgraded server.
    page.evaluate("window.reveriePlayerUrl = 'component/outdated/transports/streamlit.js'")
    with page.expect_event("load"):
        page.get_by_role("link", name="Playground").click()
    expect(get_answer(page)).to_contain_text("guessed")
    expect(page.get_by_role("switch", name="Symmetric binding")).to_have_count(1)
