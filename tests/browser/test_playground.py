import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, select_option, submit_text
from tests.browser.helpers import (
    click_button,
    expect_first_column,
    expect_step,
    get_answer,
    get_region,
    get_window_input,
    locate_tile,
    toggle_symmetry,
    upload,
)


@pytest.mark.journey
def test_symmetric_toggle_turns_guess_into_mirrored_answer(page):
    expect(get_window_input(page)).to_have_value("2 + 1 =")
    expect(get_answer(page)).to_contain_text("guessed")
    expect(get_region(page, "questions-foot")).to_contain_text("15 guessed")
    toggle_symmetry(page)
    expect(get_answer(page)).to_contain_text(re.compile(r"^3 mirrored.*1 \+ 2 = 3"))
    expect(get_region(page, "questions-foot")).to_contain_text("15 mirrored")
    get_answer(page).get_by_role("button", name="1 + 2 = 3").click()
    expect_step(page, 40)


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (1280, 720)])
def test_playground_fits_viewport_without_scrolling(open_page, width, height):
    page = open_page(width=width, height=height)
    for name in ("preferences-foot", "pool-foot", "accuracy-foot", "votes"):
        expect(get_region(page, name)).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_text("More settings")).to_be_in_viewport()


def test_token_window_on_each_keystroke_updates_match(page):
    get_window_input(page).fill("")
    expect(get_answer(page)).to_contain_text("Type a question")
    expected_texts = ["3 more", "2 more", "1 more", "written by 4 + 5 = 9", "1 token too long"]
    for key, expected_text in zip("4+5=1", expected_texts, strict=True):
        get_window_input(page).press_sequentially(key)
        expect(page.get_by_role("figure", name="Flow")).to_contain_text(expected_text)
    get_window_input(page).fill("")
    get_window_input(page).press_sequentially("4 + 5 =", delay=5)
    expect(get_answer(page)).to_contain_text("9 recalled")


def test_position_after_setting_change_is_kept(page):
    click_button(page, "Step back")
    click_button(page, "Step back")
    expect_step(page, 95)
    page.get_by_label("Step size").select_option("token")
    click_button(page, "Step forward")
    expect_step(page, 96)
    page.get_by_label("Step size").select_option("fact")
    click_button(page, "Step back")
    expect_step(page, 95)
    page.get_by_role("slider", name="Timeline").fill("7")
    expect_step(page, 35)
    toggle_symmetry(page)
    expect(get_region(page, "binding")).to_contain_text("sorted")
    expect(get_answer(page)).to_contain_text("guessed")
    click_button(page, "Step forward")
    expect(get_answer(page)).to_contain_text("3 mirrored")
    expect_step(page, 40)


@pytest.mark.journey
def test_play_from_end_shows_every_fact_once_and_stops(page):
    page.get_by_role("textbox", name="Teach a fact").fill("7 + ")
    page.get_by_label("Speed").select_option("15")
    page.wait_for_selector(IDLE_PLAYER)
    page.evaluate("""window.steps = [];
        addEventListener('reverie-paint', event => steps.push(+event.target.dataset.step))""")
    click_button(page, "Play")
    page.wait_for_function("steps.includes(20)")
    toggle_symmetry(page)
    expect_step(page, 105)
    steps = page.evaluate("steps")
    assert steps == sorted(steps)
    assert set(steps) == set(range(0, 106, 5))
    expect(get_answer(page)).to_contain_text("mirrored")
    expect(page.get_by_role("textbox", name="Teach a fact")).to_have_value("7 + ")


def test_pause_keeps_displayed_step(page):
    click_button(page, "Play")
    page.wait_for_function("document.querySelector('.rv-player').dataset.step === '10'")
    shown = page.evaluate("""() => {
        document.querySelector('[data-control=play]').click();
        return document.querySelector('.rv-player').dataset.step;
    }""")
    expect_step(page, shown)
    expect(page.get_by_role("button", name="Pause")).to_have_count(0)


def test_chart_click_asks_question_and_hover_shows_details(page):
    page.mouse.click(*locate_tile(page, "questions", 3, 4))
    expect(get_window_input(page)).to_have_value("3 + 4 =")
    expect(get_answer(page)).to_contain_text("7 recalled")
    page.mouse.click(*locate_tile(page, "preferences", 2, 7))
    expect(get_window_input(page)).to_have_value("0 + 2 =")
    page.mouse.move(*locate_tile(page, "pool", 0, 5))
    get_region(page, "pool").locator(".nsewdrag").wait_for()
    page.mouse.move(*locate_tile(page, "pool", 0, 1))
    expect(get_region(page, "pool").locator(".hovertext")).to_contain_text("Tuned to +")


def test_zoom_after_toggle_and_step_is_kept(page):
    page.mouse.move(*locate_tile(page, "questions", 1, 1))
    get_region(page, "questions").locator(".nsewdrag").wait_for()
    corner = locate_tile(page, "questions", 4, 4)
    page.mouse.down()
    page.mouse.move(*corner, steps=5)
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    zoomed = locate_tile(page, "questions", 2, 2)
    toggle_symmetry(page)
    expect(get_answer(page)).to_contain_text("mirrored")
    click_button(page, "Step back")
    expect_step(page, 100)
    assert locate_tile(page, "questions", 2, 2)[0] == pytest.approx(zoomed[0])
    click_button(page, "Reset zoom")
    assert locate_tile(page, "questions", 2, 2)[0] != pytest.approx(zoomed[0])
    expect(get_window_input(page)).to_have_value("2 + 1 =")


def test_teach_then_undo_restores_answer(page):
    submit_text(page, "Teach a fact", "7+1=")
    expect(page.get_by_role("alert")).to_contain_text("has no answer")
    submit_text(page, "Teach a fact", "7+1=8")
    expect(get_answer(page)).to_contain_text("8 recalled")
    expect_step(page, 110)
    click_button(page, "Undo")
    expect(get_answer(page)).to_contain_text("guessed")
    expect_step(page, 105)


def test_slot_fraction_slider_updates_answer(page):
    toggle_symmetry(page)
    expect(page.get_by_text("need a fraction of 0.008")).to_be_visible()
    slider = page.get_by_role("slider", name="Slot fraction")
    slider.press("Home")
    expect(page.get_by_text("no effect, because there are no slot cells")).to_be_visible()
    slider.press("ArrowRight")
    expect(get_answer(page)).to_contain_text("slot cells say 3 but are outvoted")


def test_invalid_template_shows_error_and_keeps_run(page):
    submit_text(page, "Template", "a + b =")
    expect(page.get_by_role("alert")).to_contain_text("wildcard")
    expect(page.get_by_role("img", name="The matching template is * + * =")).to_be_visible()
    submit_text(page, "Template", "* + 1 =")
    expect(page.get_by_text("a single wildcard has no order")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_uploaded_lines_get_fitted_template_and_are_searchable(page, tmp_path):
    path = tmp_path / "times.txt"
    path.write_text("\n".join(f"{a}*{b}={a * b}" for a in range(40) for b in range(40)))
    upload(page, path)
    expect(page.get_by_role("textbox", name="Template", exact=True)).to_have_value('* "*" * =')
    get_window_input(page).fill("30*7=")
    expect(get_answer(page)).to_contain_text("210 recalled")
    expect(get_region(page, "preferences-foot")).to_contain_text("Rows 1,189–1,210 of 1,600")
    page.get_by_role("searchbox", name="Search bindings").fill("17")
    expect(get_region(page, "preferences-foot")).to_contain_text("of 79")
    click_button(page, "Every question: page right")
    expect_first_column(page, "questions", "10")


def test_tokens_resembling_markup_are_shown_as_text(page):
    image = "![a](http://127.0.0.1:9/b)"
    submit_text(page, "Teach a fact", f'"<b>" + "{image}" = "<img src=x>"')
    expect(get_answer(page)).to_contain_text("<img src=x>")
    expect(page.get_by_text(f'You taught "<b>" + "{image}"')).to_be_visible()
    click_button(page, "Show Every question as a table")
    expect(get_region(page, "questions")).to_contain_text("<b>")
    expect(page.locator("img[src=x], img[alt=a]")).to_have_count(0)


def test_large_grid_shown_whole_zooms_on_click(page):
    select_option(page, "Fact set", "Clock addition")
    submit_text(page, "Clock size", 40, "spinbutton")
    click_button(page, "Every question: Show all")
    expect(get_region(page, "questions-foot")).to_contain_text("820 recalled780 guessed")
    toggle_symmetry(page)
    expect(get_region(page, "questions-foot")).to_contain_text("820 recalled780 mirrored")
    page.mouse.click(*locate_tile(page, "questions", 14, 25))
    expect(get_region(page, "questions-foot")).to_contain_text("100 of 1,600 questions")
    expect_first_column(page, "questions", "20")


def test_enlarged_chart_on_escape_shrinks(page):
    small = get_region(page, "questions").bounding_box()
    click_button(page, "Enlarge Every question")
    expect(page.get_by_role("button", name="Shrink Every question")).to_be_visible()
    assert get_region(page, "questions").bounding_box()["width"] > 3 * small["width"]
    page.mouse.click(*locate_tile(page, "questions", 3, 4))
    expect(get_window_input(page)).to_have_value("3 + 4 =")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Enlarge Every question")).to_be_visible()
    assert get_region(page, "questions").bounding_box() == small
