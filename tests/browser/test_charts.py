"""Chart downloads, sweep clicks, the offline page and text overlap, in Chromium."""

import re

from playwright.sync_api import expect

import explorer
from benchmarks.harness import IDLE_PLAYER, select_option
from explorer.runtime.workspace import create_default_run
from tests.browser.helpers import (
    click_button,
    expect_step,
    get_answer,
    get_region,
    locate_tile,
    toggle_symmetry,
)


def download_chart(page, title, file_format):
    page.wait_for_selector(IDLE_PLAYER)
    page.get_by_label(f"Save {title}").click()
    with page.expect_download() as download:
        click_button(page, file_format)
    return download.value.path().read_bytes()


def get_x_tick_labels(svg):
    return re.findall(r'class="xtick"><text[^>]*>([^<]*)<', svg.decode())


def test_download_zoomed_chart_keeps_the_zoom(page):
    unzoomed_png = download_chart(page, "Every question", "PNG")
    unzoomed_pdf = download_chart(page, "Every question", "PDF")
    page.mouse.move(*locate_tile(page, "questions", 0.6, 0.6))
    get_region(page, "questions").locator(".nsewdrag").wait_for()
    page.mouse.down()
    page.mouse.move(*locate_tile(page, "questions", 3.4, 3.4), steps=5)
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    assert get_x_tick_labels(download_chart(page, "Every question", "SVG")) == list("123")
    assert download_chart(page, "Every question", "PNG") != unzoomed_png
    assert download_chart(page, "Every question", "PDF") != unzoomed_pdf
    click_button(page, "Reset zoom")
    assert get_x_tick_labels(download_chart(page, "Every question", "SVG")) == list("012345")
    assert download_chart(page, "Every question", "PDF") == unzoomed_pdf


def test_sweep_click_after_fact_set_change_opens_the_measured_trial(page):
    select_option(page, "Held out", "30 of 36")
    expect(page.get_by_text("30 taught, 6 held out")).to_be_visible()
    page.get_by_role("link", name="Experiments").click()
    page.get_by_role("button", name="Run this").nth(7).click()
    expect(page.get_by_text("90 of 90 trials. Done.")).to_be_visible(timeout=90_000)
    page.get_by_role("link", name="Playground").click()
    select_option(page, "Fact set", "Empty")
    expect(get_region(page, "position")).to_have_text("No facts to teach")
    page.get_by_role("link", name="Experiments").click()
    expect(page.get_by_text("not the facts now open")).to_be_visible()
    get_region(page, "results").locator("canvas").wait_for()
    page.wait_for_selector(IDLE_PLAYER)
    hover_text = page.evaluate(
        "document.querySelector('.rv-player').player.view"
        ".charts.get('results').figure.data[0].hovertext[1][5]"
    )
    seed, percent = re.search(r"seed (\d+), which scored ([\d.]+)%", hover_text).groups()
    page.mouse.click(*locate_tile(page, "results", 1, 5))
    expect(get_region(page, "accuracy-foot")).to_contain_text(
        f"Held out: {round(float(percent) * 6 / 100)} of 6"
    )
    notice = get_region(page, "opened-trial")
    expect(notice).to_contain_text(re.compile(f"seed {seed}: .* {percent}% held out"))
    toggle_symmetry(page)
    expect(notice).to_be_empty()


def test_offline_page_saved_mid_run_opens_at_that_step(open_page, tmp_path):
    explorer.save(create_default_run(), tmp_path / "run.html", window="1 + 2 =", step=40)
    page = open_page(url=(tmp_path / "run.html").as_uri())
    expect_step(page, 40)
    expect(get_answer(page)).to_contain_text("3 recalled")
    expect(get_region(page, "questions-head")).not_to_contain_text("Click")


def test_sidebar_hints_do_not_overlap_text(page):
    page.get_by_role("textbox", name="Teach a fact").fill("12 + 13 = 25")
    hint = page.get_by_test_id("InputInstructions").first
    expect(hint).to_be_attached()
    expect(hint).to_be_hidden()


def test_phone_sidebar_when_open_covers_the_header_buttons(open_page):
    page = open_page(width=390, height=844)
    box = page.get_by_role("button", name="Glossary").bounding_box()
    page.get_by_test_id("stExpandSidebarButton").click()
    page.wait_for_function(
        "({x, y}) => document.elementFromPoint(x + 4, y + 8).closest('[data-testid=stSidebar]')",
        arg=box,
    )
