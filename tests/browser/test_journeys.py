"""The main journeys, in the app and on the static site, on a laptop and on a phone."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import submit_text
from explorer.cli.main import main
from explorer.lessons.progress import Progress
from reverie import Reverie
from reverie.data import read_link
from tests.browser.helpers import (
    click_button,
    download_file,
    expect_step,
    get_answer,
    get_region,
    get_window_input,
    wait_until,
)
from tests.browser.hosts import AppHost, SiteHost

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(params=[(1366, 768), (390, 844)], ids=["laptop", "phone"])
def viewport(request):
    return dict(zip(("width", "height"), request.param, strict=True))


@pytest.fixture
def app(open_page, server, viewport):
    return AppHost(open_page, f"{server.url}/", viewport)


@pytest.fixture
def site(open_page, site_server, viewport):
    return SiteHost(open_page, f"{site_server.url}/#/", viewport)


@pytest.fixture(params=["app", "site"])
def host(request, viewport):
    return request.getfixturevalue(request.param)


def set_symmetry(host, page, *, is_on):
    with host.open_sidebar(page):
        switch = page.get_by_role("switch", name="Symmetric binding").first
        expect(switch).to_be_checked(checked=not is_on)
        switch.press("Space")
        expect(get_region(page, "questions-foot")).to_contain_text(
            "mirrored" if is_on else "15 guessed"
        )


def teach_fact(host, page):
    with host.open_sidebar(page):
        submit_text(page, "Teach a fact", "7 + 1 = 8")
        expect_step(page, 110)
    expect(get_answer(page)).to_contain_text("8 recalled")


def edit_run(host, page):
    """Change the facts, a setting, the question and the step."""
    set_symmetry(host, page, is_on=True)
    teach_fact(host, page)
    get_window_input(page).fill("3 + 1 =")
    expect(get_answer(page)).to_contain_text("4 mirrored")
    click_button(page, "Step back")
    expect_edited_run(page)


def expect_edited_run(page):
    expect(get_window_input(page)).to_have_value("3 + 1 =")
    expect(get_answer(page)).to_contain_text("4 mirrored")
    expect(get_region(page, "position")).to_contain_text("Fact 21 of 22")


def get_share_link(host, page):
    link = host.open_dialog(page, "Share").locator("code").first
    expect(link).to_contain_text("run=")
    return link.inner_text()


def test_playground_invitation_toggle_typing_teaching_undo_and_play(host):
    page = host.open_path()
    expect(get_answer(page)).to_contain_text("guessed")
    invitation_button = page.get_by_role("button", name="Turn on symmetric binding")
    expect(invitation_button).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= host.viewport["width"]
    invitation_button.click()
    expect(get_answer(page)).to_contain_text(re.compile(r"^3 mirrored.*1 \+ 2 = 3"))
    set_symmetry(host, page, is_on=False)
    expect(get_answer(page)).to_contain_text("guessed")

    get_window_input(page).fill("")
    expect(get_answer(page)).to_contain_text("Type a question")
    get_window_input(page).press_sequentially("4 + 5 =")
    expect(get_answer(page)).to_contain_text("9 recalled")

    teach_fact(host, page)
    with host.open_sidebar(page):
        click_button(page, "Undo")
        expect_step(page, 105)
    get_window_input(page).fill("7 + 1 =")
    expect(get_answer(page)).to_contain_text("guessed")

    page.get_by_label("Speed").select_option("15")
    host.wait_until_ready(page)
    page.evaluate("""window.steps = [];
        addEventListener('reverie-paint', event => steps.push(+event.target.dataset.step))""")
    click_button(page, "Play")
    page.wait_for_function("steps.includes(100)")
    expect_step(page, 105)
    assert set(page.evaluate("steps")) == set(range(0, 106, 5))


def test_edited_run_survives_reload_and_opens_from_saved_file(host, tmp_path):
    page = host.open_path()
    edit_run(host, page)
    # The run had 105 steps before the edit too.
    wait_until(page, lambda: (saved := read_link(page.url)).run.edits and saved.step == 105)
    host.reload_page(page)
    expect_edited_run(page)

    host.open_dialog(page, "Save")
    path = download_file(page, "Run file", tmp_path)
    assert Reverie.load(path).predict("3 + 1 =").basis == "mirrored"
    other_page = host.open_path()
    expect(get_answer(other_page)).to_contain_text("guessed")
    host.open_dialog(other_page, "Open").locator("input[type=file]").set_input_files(path)
    expect_edited_run(other_page)


@pytest.mark.parametrize("direction", ["app to site", "site to app"])
def test_share_link_pasted_into_other_host_restores_run(app, site, direction):
    sender, recipient = (app, site) if direction == "app to site" else (site, app)
    page = sender.open_path()
    edit_run(sender, page)
    link = get_share_link(sender, page)
    assert link.startswith(sender.base_url)
    other_page = recipient.open_path()
    recipient.open_dialog(other_page, "Open")
    submit_text(other_page, "Or a link from Share", link)
    expect_edited_run(other_page)


def test_lesson_prediction_is_graded(host):
    page = host.open_path("lessons")
    page.get_by_role("button", name="Symmetric binding and its ceiling").click()
    expect(get_answer(page)).to_contain_text("guessed")
    click_button(page, "some")
    expect(get_region(page, "task")).to_contain_text("You said some. It knows all of them.")
    expect(get_answer(page)).to_contain_text("3 mirrored")
    click_button(page, "Open in the Playground")
    expect(page.get_by_role("slider", name="Timeline")).to_be_visible()
    expect(get_region(page, "task")).to_have_count(0)
    expect(get_answer(page)).to_contain_text("3 mirrored")


def test_homework_file_gets_displayed_mark_from_check_command(host, runtime, tmp_path, capsys):
    student = "Zoë Example"
    # The name seeds the split, so native Python gives this student's questions and answer.
    step = Progress(runtime, {"@lesson": "homework", "@homework.student": student}).resolved_step
    page = host.open_path("lessons?lesson=homework")
    page.get_by_label("Your name").fill(student)
    click_button(page, "Start")
    expect(get_window_input(page)).to_have_value(
        " ".join(step.before.run.syllabus.held_out[0][:-1])
    )
    host.wait_until_ready(page)
    page.get_by_role("textbox", name="Name a held-out sum").fill("A double.")
    page.get_by_label("Your prediction").fill(step.expected_answer)
    click_button(page, "Check my prediction")
    expect(get_region(page, "task")).to_contain_text(f"The result is {step.expected_answer}")
    host.wait_until_ready(page)
    download_file(page, "Download my answers", tmp_path)

    assert main(["check", str(tmp_path)]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (row["student"], row["right"], row["1 written"]) == (student, "1", "A double.")
