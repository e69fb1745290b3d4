"""The static site's shell in a browser. Python runs natively, so a test can delay its replies."""

import io
import mimetypes
from urllib.parse import urlsplit

import numpy as np
import pytest
import segno
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import create_page
from explorer.frontend.assets import SOURCE_DIRECTORY, build_styles
from explorer.hosts.shell import Shell, render_shell_layout
from explorer.session.startup import create_session
from tests.browser.helpers import click_button

# Every request to this origin is answered by `serve_file`, with no socket.
ORIGIN = "http://127.0.0.1:8000"
SCRIPT = """
import { mountShell } from "/shell/shell.js";
const queue = [];
const shell = mountShell(document.body, (key, value) => new Promise((resolve) => {
    queue.push({ reply: handleInput(key, value), resolve });
    if (!window.isDelayed) deliverReply();
}));
window.deliverReply = async () => {
    const { reply, resolve } = queue.shift();
    shell.paint(await reply);
    resolve();
    await new Promise(requestAnimationFrame);
};
window.getQueueLength = () => queue.length;
shell.paint(await handleInput("", null));
"""


@pytest.fixture
def session(runtime):
    return create_session(runtime, {})


@pytest.fixture
def open_shell(browser, session):
    shell, pages, errors = Shell(session), [], []

    def handle_input(key, value):
        shell.handle_input(key, value)
        return {name: str(markup) for name, markup in shell.render_regions().items()}

    def serve_file(route):
        if (path := urlsplit(route.request.url).path) != "/":
            route.fulfill(path=SOURCE_DIRECTORY / path[1:], content_type=mimetypes.types_map[".js"])
            return
        layout = render_shell_layout('<div class="rv-player"></div>')
        route.fulfill(
            content_type="text/html; charset=utf-8",
            body='<!doctype html><html lang="en"><title>Shell</title>'
            f"<style>{build_styles('controls', 'shell')}"
            f'</style><body>{layout}<script type="module">{SCRIPT}</script>',
        )

    def open_shell(fragment="", **options):
        page = create_page(browser, **options)
        pages.append(page)
        page.on("pageerror", errors.append)
        page.route("**/*", serve_file)
        page.expose_function("handleInput", handle_input)
        page.goto(f"{ORIGIN}/{fragment}")
        page.wait_for_selector("[role=switch]", state="attached")
        return page

    yield open_shell
    for page in pages:
        page.context.close()
    assert errors == []


def delay_replies(page):
    page.evaluate("window.isDelayed = true")


def deliver_reply(page):
    page.evaluate("deliverReply()")


def get_textbox(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def list_violations(page):
    violations = Axe().run(page).response["violations"]
    return [
        (violation["id"], node["html"]) for violation in violations for node in violation["nodes"]
    ]


@pytest.mark.parametrize(("width", "scheme"), [(1366, "light"), (390, "dark")])
def test_shell_with_error_and_dialogs_passes_axe_and_fits(open_shell, width, scheme):
    page = open_shell(width=width, color_scheme=scheme)
    if width < 600:
        click_button(page, "Menu")
    page.get_by_text("More settings", exact=True).click()
    click_button(page, "Symmetry")
    get_textbox(page, "Teach a fact").fill("lonely")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    assert list_violations(page) == []
    page.keyboard.press("Escape")
    for title in ("Glossary", "Save", "Open", "Share"):
        button = page.get_by_role("button", name=title, exact=True)
        button.press("Enter")
        dialog = page.get_by_role("dialog", name=title)
        assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
        assert list_violations(page) == []
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(0)
        expect(button).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_repaint_keeps_focus_caret_open_section_and_uncommitted_text(open_shell, session):
    page = open_shell()
    page.get_by_text("More settings", exact=True).click()
    get_textbox(page, "Teach a fact").fill("9 +")
    delay_replies(page)
    page.get_by_role("combobox", name="Fact set").select_option("Clock addition")
    template = get_textbox(page, "Add a template")
    template.press_sequentially("* * =")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    deliver_reply(page)
    expect(page.get_by_role("spinbutton", name="Clock size")).to_have_value("12")
    page.keyboard.type("- ")
    expect(template).to_have_value("* - * =")
    expect(get_textbox(page, "Teach a fact")).to_have_value("9 +")
    page.keyboard.press("Tab")
    deliver_reply(page)
    expect(get_textbox(page, "Template 2")).to_have_value("* - * =")
    expect(template).to_have_value("")
    assert not session.run.edits


@pytest.mark.parametrize("is_by_keyboard", [True, False])
def test_teach_submitted_twice_teaches_once(open_shell, session, is_by_keyboard):
    page = open_shell()
    delay_replies(page)
    get_textbox(page, "Teach a fact").fill("7 + 1 = 8")
    if is_by_keyboard:
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    else:
        page.get_by_role("button", name="Teach", exact=True).dblclick()
    assert page.evaluate("getQueueLength()") == 1
    deliver_reply(page)
    expect(page.get_by_text("You taught 7 + 1 = 8.")).to_be_visible()
    assert len(session.run.edits) == 1


def test_late_reply_does_not_undo_newer_input(open_shell, session):
    page = open_shell()
    delay_replies(page)
    switch = page.get_by_role("switch", name="Symmetric binding")
    slider = page.get_by_role("slider", name="Slot fraction")
    switch.press("Space")
    switch.press("Space")
    slider.press("ArrowRight")
    slider.press("ArrowRight")
    for _ in range(4):
        deliver_reply(page)
        assert not switch.is_checked()
        assert slider.get_attribute("aria-valuetext") == "0.3"
    assert session.run.settings.slot_cell_fraction == 0.3
    page.get_by_role("button", name="Undo").click()
    deliver_reply(page)
    expect(slider).to_have_attribute("aria-valuetext", "0.2")


def test_number_rejected_twice_reverts_and_describes_error(open_shell, session):
    page = open_shell()
    page.get_by_text("More settings", exact=True).click()
    epochs = page.get_by_role("spinbutton", name="Epochs")
    for _ in range(2):
        epochs.fill("500")
        epochs.press("Enter")
        expect(epochs).to_have_value("1")
        expect(epochs).to_have_accessible_description(page.get_by_role("alert").inner_text())
    epochs.fill("2")
    epochs.blur()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert session.run.epochs == 2


def test_open_file_closes_dialog_and_same_file_opens_again(open_shell, session):
    page = open_shell()
    file = {"name": "a.reverie", "mimeType": "", "buffer": session.to_saved().to_bytes()}
    switch = page.get_by_role("switch", name="Symmetric binding")
    switch.check()
    click_button(page, "Open")
    page.get_by_label("A saved run").set_input_files(file)
    expect(page.locator("dialog")).to_have_count(0)
    expect(switch).not_to_be_checked()
    upload = page.get_by_label("Or open a file of facts")
    for _ in range(2):
        switch.check()
        upload.set_input_files(file)
        expect(switch).not_to_be_checked()
        expect(upload).to_have_value("")


def assert_code_matches_link(dialog):
    link = dialog.locator("code").first.inner_text()
    expected = np.array(list(segno.make_qr(link, error="L").matrix_iter(border=4)), dtype=bool)
    encoded_image = dialog.get_by_role("img", name="QR code of the link").screenshot()
    pixels = np.asarray(Image.open(io.BytesIO(encoded_image)).convert("L"))
    centres = np.arange(len(expected)) * 3 + 1
    assert np.array_equal(pixels[np.ix_(centres, centres)] < 128, expected)


def test_share_code_in_dark_theme_has_modules_of_link(open_shell):
    page = open_shell(color_scheme="dark")
    click_button(page, "Share")
    assert_code_matches_link(page.get_by_role("dialog"))


def test_share_code_in_app_has_modules_of_link(open_page):
    page = open_page(color_scheme="dark")
    click_button(page, "Share")
    expect(page.get_by_role("dialog").locator("code").last).to_contain_text("embed=true")
    assert_code_matches_link(page.get_by_role("dialog"))


def test_header_when_embedded_or_presenting_is_hidden(open_shell):
    embedded = open_shell("#/?embed=true")
    expect(embedded.get_by_role("button", name="Share")).to_be_hidden()
    expect(embedded.get_by_role("switch", name="Symmetric binding")).to_be_visible()
    page = open_shell()
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_role("switch")).to_have_count(0)
    expect(page.get_by_role("button", name="Share")).to_be_visible()
    page.locator(".rv-player").evaluate("player => { player.dataset.mode = 'present' }")
    expect(page.get_by_role("banner")).to_be_hidden()
