"""The widget in a real marimo editor."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, create_page, submit_text
from tests.browser.notebooks import serve_marimo

pytest.importorskip("anywidget")
pytest.importorskip("marimo")

START_TIMEOUT_MS = 120_000
NOTEBOOK = """
import marimo

app = marimo.App(width="medium")


@app.cell
def _():
    import marimo as mo
    import explorer, reverie

    model = reverie.Reverie()
    model.train([f"{a} + {b} = {a + b}" for a in range(5) for b in range(a, 5)])
    widget = explorer.create_widget(model, "2 + 1 =")
    widget
    return explorer, mo, model, widget


@app.cell
def _(mo):
    button = mo.ui.run_button(label="Train more")
    button
    return (button,)


@app.cell
def _(button, mo, model, widget):
    import os, time

    mo.stop(not button.value)
    model.train(["5 + 5 = 10"])
    while not os.path.exists("stop"):
        time.sleep(0.05)
    mo.plain_text(f"Python reads {widget.step} and {widget.window}")
    return


@app.cell
def _(explorer, mo, model):
    mo.ui.anywidget(explorer.create_widget(model, "2 + 1 =", height=400))
    return
"""


def test_widgets_in_marimo_work_follow_model_and_survive_reload(browser, tmp_path):
    with serve_marimo(tmp_path, NOTEBOOK) as server:
        page, errors, outside_urls = create_page(browser, 1366, 1000), [], []

        def block_request(route):
            outside_urls.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith((server.url, "blob:", "data:")), block_request)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        view, other = (page.locator(".rv-widget iframe").nth(i).content_frame for i in range(2))
        for frame in (view, other):
            expect(frame.locator(IDLE_PLAYER)).to_be_attached(timeout=START_TIMEOUT_MS)
        output = page.locator(".output-area").first
        assert output.evaluate("element => element.scrollHeight - element.clientHeight") == 0
        view.get_by_role("switch", name="Symmetric binding").click()
        submit_text(view, "Token window", "3 + 1 =")
        expect(view.get_by_role("status", name="Answer")).to_contain_text("mirrored")
        expect(other.get_by_role("switch", name="Symmetric binding")).not_to_be_checked()
        view.locator(".rv-canvas-figure").first.hover()
        expect(view.locator(".hovertext")).to_be_visible(timeout=START_TIMEOUT_MS)

        page.get_by_role("button", name="Train more").click()
        for frame in (view, other):
            expect(frame.locator(".rv-player")).to_have_attribute("data-step", "80")
        (tmp_path / "stop").touch()
        expect(page.get_by_text("Python reads 80 and 3 + 1 =")).to_be_visible()

        page.emulate_media(color_scheme="dark")
        expect(view.locator("html")).to_have_css("color-scheme", "dark")
        page.reload()
        expect(view.locator(IDLE_PLAYER)).to_be_attached(timeout=START_TIMEOUT_MS)
        expect(view.get_by_role("status", name="Answer")).to_contain_text("mirrored")
        expect(view.locator("html")).to_have_css("color-scheme", "dark")
        view.get_by_role("button", name="Play", exact=True).click()
        expect(view.locator(".rv-player")).not_to_have_attribute("data-step", "80")
        page.context.close()
    assert (errors, outside_urls) == ([], [])
