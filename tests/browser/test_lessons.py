import json

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, submit_text
from tests.browser.helpers import (
    click_button,
    download_file,
    get_answer,
    get_region,
    locate_tile,
    upload,
    wait_until_stored,
)


@pytest.mark.journey
def test_lesson_prediction_is_graded_and_step_opens_in_playground(open_page):
    page = open_page("lessons")
    page.get_by_role("button", name="Symmetric binding and its ceiling").click()
    expect(get_answer(page)).to_contain_text("guessed")
    click_button(page, "some")
    expect(get_region(page, "task")).to_contain_text("You said some. It knows all of them.")
    expect(get_answer(page)).to_contain_text("3 mirrored")
    get_region(page, "text").get_by_role("button", name="Symmetric binding").click()
    expect(page.get_by_text("Sorting the bound tokens")).to_be_visible()
    click_button(page, "Open in the Playground")
    expect(page.get_by_role("switch", name="Symmetric binding")).to_be_checked()


def test_lesson_link_in_presenter_mode_advances_on_page_down(open_page):
    page = open_page("lessons?lesson=subtraction&n=1&present=1&embed=true")
    expect(get_region(page, "heading")).to_contain_text("step 1 of 2")
    expect(page.get_by_role("button", name="Share")).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(get_answer(page)).to_contain_text("-2 mirrored")
    page.wait_for_selector(IDLE_PLAYER)
    page.keyboard.press("PageDown")
    expect(get_region(page, "heading")).to_contain_text("step 2 of 2")


def test_challenge_repaired_in_debugger_is_solved(open_page):
    page = open_page("lessons?lesson=bug-vote")
    click_button(page, "Check my repair")
    expect(get_region(page, "task")).to_contain_text("Not yet")
    click_button(page, "Open the Debugger")
    page.get_by_role("button", name="Raise the slot fraction").click()
    expect(get_answer(page)).to_contain_text("mirrored")
    page.get_by_role("link", name="Lessons").click()
    click_button(page, "Check my repair")
    expect(get_region(page, "task")).to_contain_text("Solved")


def test_homework_after_reload_downloads_all_answers(open_page, tmp_path):
    page = open_page("lessons?lesson=homework")
    page.get_by_label("Your name").fill("Student <b>1")
    click_button(page, "Start")
    page.get_by_label("Your prediction").fill("4")
    click_button(page, "Check my prediction")
    expect(get_region(page, "task")).to_contain_text("The result is")
    page.get_by_role("textbox", name="Name a held-out sum").fill("A double.")
    wait_until_stored(page, "A double.")
    page.reload()
    page.wait_for_selector(IDLE_PLAYER)
    homework = json.loads(download_file(page, "Download my answers", tmp_path).read_text())
    assert (homework["student"], homework["steps"][0]["predicted"]) == ("Student <b>1", "4")
    assert homework["steps"][0]["written"] == "A double."


def test_starter_lesson_when_edited_and_uploaded_opens(open_page, tmp_path):
    page = open_page("lessons")
    path = download_file(page, "Start from this run", tmp_path)
    (tmp_path / "bad.toml").write_text(path.read_text().replace("{basis}", "{bases}"))
    upload(page, tmp_path / "bad.toml")
    expect(page.get_by_role("alert")).to_contain_text("no measure called bases")
    path.write_text(path.read_text().replace("The model was", "<img src=x> The model was"))
    upload(page, path)
    expect(get_region(page, "text")).to_contain_text(
        "<img src=x> The model was taught 21 questions"
    )


def test_sweep_after_reload_opens_clicked_trial(open_page):
    page = open_page("experiments", ready=".rv-tile")
    page.get_by_role("button", name="Run this").nth(7).click()
    expect(page.get_by_text("18 of 18 trials. Done.")).to_be_visible(timeout=60_000)
    page.wait_for_url("**/*results=*")
    page.reload()
    page.get_by_text("18 of 18 trials. Done.").wait_for()
    page.wait_for_selector(IDLE_PLAYER)
    page.mouse.click(*locate_tile(page, "results", 1, 5))
    expect(get_answer(page)).to_contain_text("3 mirrored")


def test_experiment_when_cancelled_keeps_results(open_page, tmp_path):
    page = open_page("experiments", ready=".rv-tile")
    page.get_by_role("button", name="Options").nth(1).click()
    submit_text(page, "Seeds", 200, "spinbutton")
    click_button(page, "Run")
    expect(get_region(page, "findings")).to_contain_text("context cells", timeout=60_000)
    click_button(page, "Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    assert "ceiling" in download_file(page, "Download CSV", tmp_path).read_text()
    click_button(page, "← All experiments")
    expect(page.get_by_role("button", name="Run this")).to_have_count(8)


def test_lessons_page_hides_empty_sidebar(page):
    page.get_by_role("link", name="Lessons", exact=True).click()
    page.get_by_text("Write your own").wait_for()
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(page.get_by_test_id("stHeaderLogo")).to_be_visible()


def test_homework_requires_digits_and_restores_answers_by_name(open_page, server):
    def start(name):
        page.goto(f"{server.url}/lessons?lesson=homework")
        page.get_by_label("Your name").fill(name)
        click_button(page, "Start")
        expect(get_region(page, "heading")).to_contain_text("step 1")

    page = open_page("lessons")
    start("Student 2")
    page.get_by_label("Your prediction").fill("four")
    click_button(page, "Check my prediction")
    expect(page.get_by_role("alert")).to_contain_text("in digits")
    page.get_by_label("Your prediction").fill("99")
    click_button(page, "Check my prediction")
    expect(get_region(page, "task")).to_contain_text("You said 99")
    page.get_by_role("textbox", name="Name a held-out sum").fill("A double.")
    wait_until_stored(page, "A double.")
    start("Student 3")
    expect(page.get_by_label("Your prediction")).to_be_visible()
    start("student  2")
    expect(get_region(page, "task")).to_contain_text("You said 99")
    expect(page.get_by_role("textbox", name="Name a held-out sum")).to_have_value("A double.")
