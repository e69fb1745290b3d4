import re

import pytest
from playwright.sync_api import expect

import explorer
from benchmarks.harness import IDLE_PLAYER, serve, submit_text
from reverie import Reverie
from tests.browser.helpers import (
    click_button,
    click_open,
    download_file,
    expect_step,
    get_answer,
    get_region,
    get_window_input,
    toggle_symmetry,
    upload,
)

TOWNS = "Towns\nname;river\nKöln;Rhein\nNew York;Hudson\n" + "".join(
    f"t{n};r{n * n % 1013}\n" for n in range(2500)
)


def get_share_link(page):
    click_button(page, "Share")
    return page.get_by_role("dialog").locator("code").first.inner_text()


def test_upload_after_reload_back_and_restart_keeps_facts_and_step(open_page, tmp_path):
    (tmp_path / "towns.csv").write_text(TOWNS, encoding="utf-16")
    environment = {"REVERIE_STORE": str(tmp_path / "store")}
    with serve(environment=environment) as first:
        page = open_page(url=first.url)
        upload(page, tmp_path / "towns.csv")
        expect(page.get_by_text("towns.csv: 2,502 facts")).to_be_visible()
        expect(page.get_by_text("21 taught")).to_be_visible()
        click_button(page, "Use these facts")
        get_window_input(page).fill("New Y")
        click_button(page, '"New York"')
        get_window_input(page).fill("Köln river =")
        expect(get_answer(page)).to_contain_text("Rhein recalled")
        click_button(page, "Step back")
        expect_step(page, 10_004)
        page.reload()
        expect_step(page, 10_004)
        page.get_by_role("link", name="Debugger").click()
        get_region(page, "why").wait_for()
        page.go_back()
        expect(get_region(page, "accuracy")).to_be_visible()
        expect(get_answer(page)).to_contain_text("Rhein recalled")
        expect(page).to_have_url(re.compile("step=10004"))
        expect(open_page(url=first.url).get_by_text("21 taught")).to_be_visible()
        first.process.kill()
    with serve(port=first.port, environment=environment):
        with page.expect_event("load"):
            click_button(page, "Step forward")
        expect_step(page, 10_004)
        click_button(page, "Step back")
        expect_step(page, 10_000)
        expect(get_answer(page)).to_contain_text("Rhein recalled")
        get_share_link(page)
        expect(page.get_by_text("do not fit in a link")).to_be_visible()


@pytest.mark.journey
def test_share_link_opened_or_pasted_restores_run_step_and_page(page, open_page):
    submit_text(page, "Teach a fact", "7 + 1 = 8")
    expect(get_answer(page)).to_contain_text("8 recalled")
    toggle_symmetry(page)
    page.get_by_role("link", name="Debugger").click()
    get_region(page, "why").wait_for()
    get_window_input(page).fill("3 + 1 =")
    click_button(page, "Step back")
    expect_step(page, 105)
    link = get_share_link(page)
    expect(page.get_by_text("works only on this computer")).to_be_visible()
    pasted = open_page()
    click_open(pasted)
    submit_text(pasted, "Or a link from Share", re.sub("//[^/]+", "//elsewhere.invalid", link))
    for other in (open_page(url=link), pasted):
        expect(get_region(other, "why")).to_be_visible()
        expect(get_answer(other)).to_contain_text("4 mirrored")
        expect(get_region(other, "position")).to_contain_text("Fact 21 of 22")


def test_link_when_damaged_shows_error_and_stays_in_url(open_page):
    page = open_page("?run=H4sIAAAA")
    expect(page.get_by_role("alert")).to_contain_text("cut short")
    expect(page).to_have_url(re.compile("run=H4sIAAAA$"))


def test_store_when_full_offers_run_file(open_page, tmp_path):
    (tmp_path / "towns.csv").write_text(TOWNS)
    with serve(environment={"REVERIE_STORE_MB": "0"}) as server:
        page = open_page(url=server.url)
        upload(page, tmp_path / "towns.csv")
        click_button(page, "Use these facts")
        expect(page.get_by_role("alert")).to_contain_text("is full")
        expect(get_answer(page)).to_be_visible()
        assert Reverie.load(download_file(page, "Save the run file", tmp_path)).generate(
            "Köln river ="
        ) == ["Rhein"]


def test_pasted_cells_after_correction_give_facts_and_answers(open_page, tmp_path):
    page = open_page("data", ready="textarea")
    page.get_by_label("Or type or paste").fill("\t1\t2\n1\t2\t3\n2\t\t4")
    click_button(page, "Preview the text")
    expect(page.get_by_text("3 facts and 1 question with no answer")).to_be_visible()
    submit_text(page, "Operator", "+")
    # The old box stays beside the new one until the rerun ends.
    templates = page.get_by_label("Templates, one on each line")
    expect(templates.first).to_have_value("* + * =")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    expect(templates).to_have_value("* + * =")
    assert '"2 + 1 =",' in download_file(page, "Answer the questions, as CSV", tmp_path).read_text()
    click_button(page, "Use these facts")
    expect(get_region(page, "position")).to_contain_text("Fact 3 of 3")


def test_fact_editor_on_cell_edit_changes_fact(open_page):
    page = open_page("data", ready="textarea")
    page.get_by_role("tab", name="Edit this run's facts").click()
    grid = page.get_by_test_id("stDataFrame")
    grid.locator("canvas").first.wait_for()
    expect(grid.locator("td").first).to_be_attached()
    grid.dblclick(position={"x": 550, "y": 48})
    page.locator(".gdg-input").fill("New York")
    page.keyboard.press("Enter")
    expect(page.get_by_text('changed a fact to 0 + 0 = "New York"')).to_be_visible()


def test_save_dialog_exports_playable_page_and_reopenable_run(page, open_page, tmp_path):
    submit_text(page, "Teach a fact", '2 + 1 = "</script><b>"')
    expect(get_answer(page)).to_contain_text("</script>")
    click_button(page, "Save")
    html, run = (download_file(page, name, tmp_path) for name in ("Offline page", "Run file"))
    offline = open_page(url=html.as_uri())
    expect(get_answer(offline)).to_contain_text("</script><b> recalled")
    offline.get_by_role("slider", name="Timeline").fill("4")
    expect_step(offline, 20)
    offline.get_by_label("Speed").select_option("60")
    click_button(offline, "Play")
    expect_step(offline, 110)
    other = open_page()
    upload(other, run)
    expect(get_answer(other)).to_contain_text("</script><b> recalled")


def test_chart_menu_downloads_every_format(page, tmp_path):
    files = {}
    for kind in ("SVG", "PNG", "PDF", "CSV"):
        page.wait_for_selector(IDLE_PLAYER)
        page.get_by_label("Save Every question").click()
        files[kind] = download_file(page, kind, tmp_path).read_bytes()
    assert b"21 recalled" in files["SVG"]
    assert b"<image" not in files["SVG"]
    assert files["PDF"].startswith(b"%PDF")
    assert files["PNG"].startswith(b"\x89PNG")
    assert b'"2 + 1 =","2","guessed","3"' in files["CSV"]


def test_show_with_prose_model_opens_app(open_page):
    model = Reverie()
    model.train_text("the cat sat on the mat. the cat ran.")
    expect(get_answer(open_page(url=explorer.show(model, "he c", browser=False)))).to_contain_text(
        "a recalled"
    )


def test_data_page_examples_are_read_and_only_questions_offer_answers(open_page):
    for index, found in enumerate(["3 facts", "3 facts", "9 facts", "3 questions"]):
        page = open_page("data", ready=".rv-tile")
        page.get_by_role("button", name="Try this").nth(index).click()
        expect(page.get_by_text(f"Typed facts: {found}")).to_be_visible()
        page.get_by_text("Undo brings back" if index < 3 else "would be answered").wait_for()
        expect(page.get_by_text("Answer the questions")).to_have_count(int(index == 3))
