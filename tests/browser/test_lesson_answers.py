"""Lesson answers in real browser storage."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER
from tests.browser.helpers import (
    click_button,
    download_file,
    get_answer,
    get_region,
    upload,
    wait_until_stored,
)

FIXTURES = Path(__file__).parent.parent / "data" / "homework"
BLOCK_STORAGE = """{
    const setItem = Storage.prototype.setItem;
    Storage.prototype.setItem = function (key, value) {
        if (key.startsWith("@")) throw new DOMException("Full", "QuotaExceededError");
        setItem.call(this, key, value);
    };
}"""


def get_writing_box(page):
    return page.locator("textarea[data-field]")


def submit_name(page, student):
    page.get_by_label("Your name").fill(student)
    click_button(page, "Start")
    expect(get_region(page, "session")).to_contain_text(student)
    page.wait_for_selector(IDLE_PLAYER)


def open_tab(page, server, step, student="Ada"):
    tab = page.context.new_page()
    tab.goto(f"{server.url}/lessons?lesson=homework&n={step}")
    submit_name(tab, student)
    return tab


def test_answers_from_closed_tab_are_merged_into_older_tab(open_page, server, tmp_path):
    page = open_page("lessons?lesson=homework")
    submit_name(page, "Ada")
    get_writing_box(page).press_sequentially("Typed in the first tab.")
    page.get_by_label("Your prediction").fill("5")
    tab = open_tab(page, server, 2)
    get_writing_box(tab).fill("From B.")
    wait_until_stored(tab, "From B.")
    tab.close()
    click_button(page, "Next →")
    expect(get_writing_box(page)).to_have_value("From B.")
    steps = json.loads(download_file(page, "Download my answers", tmp_path).read_text())["steps"]
    assert [step["written"] for step in steps] == ["Typed in the first tab.", "From B.", ""]
    assert steps[0]["predicted"] == "5"


def test_unchecked_repair_after_closing_tab_is_restored(open_page, server):
    page = open_page("lessons?lesson=bug-vote")
    click_button(page, "Open the Debugger")
    page.get_by_role("button", name="Raise the slot fraction").click()
    wait_until_stored(page, "repaired1")
    page.goto(f"{server.url}/lessons?lesson=bug-vote")
    expect(get_answer(page)).to_contain_text("mirrored")
    click_button(page, "Check my repair")
    expect(get_region(page, "task")).to_contain_text("Solved")
    click_button(page, "Start again")
    expect(get_answer(page)).to_contain_text("guessed")
    expect(get_region(page, "task")).not_to_contain_text("Solved")


@pytest.mark.parametrize("is_storage_blocked", [False, True])
def test_written_answer_stays_out_of_url_and_survives_reload(open_page, is_storage_blocked):
    page, text = open_page("lessons?lesson=homework"), "Ж" * 1190 + " end"
    if is_storage_blocked:
        page.evaluate(f"() => {BLOCK_STORAGE}")
    submit_name(page, "Ada")
    get_writing_box(page).fill(text)
    wait_until_stored(page, " end")
    assert len(page.url) < 2000
    page.reload()
    expect(get_writing_box(page)).to_have_value(text)


def test_change_student_switches_between_legacy_and_new_answers(open_page):
    page = open_page("lessons?lesson=homework")
    entries = json.loads((FIXTURES / "v0.3.0.storage").read_text())
    page.evaluate("entries => void Object.assign(localStorage, entries)", entries)
    for student, text in [("Zoë Example", "Дубль: 2 + 2."), ("Bo", "")] * 2:
        submit_name(page, student)
        expect(get_writing_box(page)).to_have_value(text)
        click_button(page, "Change student")
        expect(page.get_by_label("Your name")).to_have_value("")


def test_clear_answers_after_confirmation_removes_verdict(open_page):
    page = open_page("lessons?lesson=symmetry")
    click_button(page, "some")
    click_button(page, "Clear my answers")
    click_button(page, "Delete")
    expect(page.get_by_role("button", name="some", exact=True)).to_be_visible()
    expect(get_region(page, "session")).to_be_hidden()


def test_upload_unknown_setting_lists_file_keys(open_page, tmp_path):
    path = tmp_path / "lesson.toml"
    path.write_text('title="T"\n[[step]]\ntitle="S"\ntext="x"\nsettings={slot_fraction=0}')
    page = open_page("lessons")
    upload(page, path)
    expect(page.get_by_role("alert")).to_contain_text("slot_cell_fraction, initial_cells")
