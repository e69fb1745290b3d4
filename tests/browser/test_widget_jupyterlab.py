"""The widget in a real JupyterLab."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, create_page, submit_text
from reverie.data import Saved
from tests.browser.notebooks import serve_jupyterlab, write_jupyter_notebook

pytest.importorskip("anywidget")
pytest.importorskip("jupyterlab")

START_TIMEOUT_MS = 120_000
SETUP = """
import explorer, reverie
model = reverie.Reverie()
model.train([f"{a} + {b} = {a + b}" for a in range(5) for b in range(a, 5)])
widget = explorer.create_widget(model, "2 + 1 =")
""".strip()
TRAINING_LOOP = """
import os, time
while not os.path.exists("stop"):
    model.train(["5 + 5 = 10"])
    time.sleep(0.05)
os.remove("stop")
"""
EXECUTE = """async (code) => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const future = kernel.requestExecute({ code });
    let output = "";
    future.onIOPub = ({ content }) => { output += content.text ?? content.evalue ?? ""; };
    await future.done;
    return output.trim();
}"""


class Notebook:
    """A notebook that is open in `page`."""

    def __init__(self, page):
        self.page = page

    def run_command(self, name, **arguments):
        script = "async ([name, options]) => { await jupyterapp.commands.execute(name, options); }"
        self.page.evaluate(script, [name, arguments])

    def execute(self, code):
        """Run `code` in the notebook's kernel, and return what it prints."""
        return self.page.evaluate(EXECUTE, code)

    def start_execution(self, code):
        """Send `code` to the notebook's kernel, and return without waiting for it."""
        self.page.evaluate(f"code => {{ ({EXECUTE})(code); }}", code)

    def get_view(self, index=0):
        """Return the frame of the view at `index`, once it has painted."""
        view = self.page.get_by_title("Reverie Explorer", exact=True).nth(index).content_frame
        expect(view.locator(IDLE_PLAYER)).to_be_attached(timeout=START_TIMEOUT_MS)
        return view


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyterlab")


@pytest.fixture(scope="module")
def jupyterlab(directory):
    with serve_jupyterlab(directory) as server:
        yield server


@pytest.fixture
def open_notebook(browser, jupyterlab, directory, request):
    """Opens a notebook with the given cells, and runs them. It may make no outside request."""
    page, errors = create_page(browser, 1600, 1000), []
    name = request.node.name

    def check_request(request):
        if not request.url.startswith((jupyterlab.url, "blob:", "data:")):
            errors.append(request.url)

    def open_notebook(*sources):
        write_jupyter_notebook(directory / f"{name}.ipynb", sources)
        page.goto(f"{jupyterlab.url}/lab/workspaces/{name}/tree/{name}.ipynb?token=test")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'",
            timeout=START_TIMEOUT_MS,
        )
        page.on("pageerror", lambda error: errors.append(error))
        # The command's promise is not awaited, because a cell may run until the test stops it.
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        return Notebook(page)

    page.on("request", check_request)
    yield open_notebook
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.context.close()
    assert errors == []


def get_answer(view):
    return view.get_by_role("status", name="Answer")


def get_switch(view):
    return view.get_by_role("switch", name="Symmetric binding")


def test_widget_controls_work_and_python_reads_their_state(open_notebook):
    notebook = open_notebook(f"{SETUP}\nwidget")
    page, view = notebook.page, notebook.get_view()
    expect(get_answer(view)).not_to_contain_text("mirrored")
    get_switch(view).click()
    expect(get_answer(view)).to_contain_text("mirrored")

    # JupyterLab's command mode would insert and delete cells for these keys.
    window = view.get_by_role("textbox", name="Token window")
    window.fill("")
    window.press_sequentially("a b dd 1 =")
    view.get_by_role("button", name="Play", exact=True).focus()
    page.keyboard.type("abdd")
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(1)
    view.get_by_role("slider", name="Timeline").fill("4")
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "20")
    state = "widget.step, widget.window, widget.run.settings == model.settings, model.step"
    assert notebook.execute(f"print({state})") == "20 a b dd 1 = False 75"

    view.get_by_role("button", name="Play", exact=True).click()
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "75")
    for name in ("Debugger", "Compare", "Discover", "Lessons"):
        view.get_by_role("link", name=name).click()
        expect(view.get_by_role("link", name=name)).to_have_attribute("aria-current", "page")
    assert page.locator("[class^=rv-]:not(.rv-widget)").count() == 0


def test_widget_loads_plotly_only_for_hover_and_saves_files(open_notebook):
    notebook = open_notebook(f"{SETUP}\nwidget")
    page, view = notebook.page, notebook.get_view()
    assert view.locator("body").evaluate("() => 'Plotly' in window") is False
    view.locator(".rv-canvas-figure").first.hover()
    expect(view.locator(".hovertext")).to_be_visible(timeout=START_TIMEOUT_MS)
    assert page.evaluate("'Plotly' in window") is False

    view.locator(".rv-menu summary").first.click()
    with page.expect_download() as download:
        view.get_by_role("button", name="PNG").first.click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    view.get_by_role("button", name="Save", exact=True).click()
    with page.expect_download() as download:
        view.get_by_role("button", name="Run file").click()
    assert Saved.from_bytes(download.value.path().read_bytes(), "run").run.steps == 75


def test_widget_follows_training_from_empty_and_survives_reload(open_notebook):
    notebook = open_notebook(
        "import explorer, reverie\nmodel = reverie.Reverie()\nexplorer.create_widget(model)"
    )
    page, view = notebook.page, notebook.get_view()
    notebook.execute("model.train(['1 + 2 = 3', '2 + 2 = 4'])")
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "10")
    expect(get_answer(view)).to_contain_text("recalled")

    timeline = view.get_by_role("slider", name="Timeline")
    timeline.fill("1")
    get_switch(view).click()
    expect(view.get_by_role("button", name="Undo")).to_be_enabled()
    notebook.execute("model.train(['3 + 2 = 5'])")
    expect(timeline).to_have_attribute("max", "3")
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "5")

    notebook.run_command("docmanager:save")
    page.reload()
    view = notebook.get_view()
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "5")
    expect(get_switch(view)).to_be_checked()
    view.get_by_role("button", name="Undo").click()
    expect(get_switch(view)).not_to_be_checked()
    notebook.execute("model.train(['4 + 2 = 6'])")
    expect(timeline).to_have_attribute("max", "4")


def test_widget_updates_while_cell_is_still_training(open_notebook, directory):
    notebook = open_notebook(f"{SETUP}\nwidget")
    player = notebook.get_view().locator(".rv-player")
    notebook.start_execution(TRAINING_LOOP)
    for _ in range(3):
        expect(player).not_to_have_attribute("data-step", player.get_attribute("data-step"))
    (directory / "stop").touch()
    expect(player).to_have_attribute("data-step", notebook.execute("print(model.step)"))


def test_widget_under_run_all_shows_live_preview_until_kernel_is_idle(open_notebook, directory):
    notebook = open_notebook(f"{SETUP}\nwidget", TRAINING_LOOP)
    preview = notebook.page.get_by_title("Preview of Reverie Explorer")
    player = preview.content_frame.locator(".rv-player")
    expect(player).to_contain_text("guessed", timeout=START_TIMEOUT_MS)
    expect(player).not_to_have_attribute("data-step", player.get_attribute("data-step"))
    notebook.run_command("apputils:change-theme", theme="JupyterLab Dark")
    expect(preview.content_frame.locator("html")).to_have_css("color-scheme", "dark")
    notebook.run_command("apputils:change-theme", theme="JupyterLab Light")

    (directory / "stop").touch()
    view = notebook.get_view()
    expect(preview).to_have_count(0)
    step = notebook.execute("print(model.step)")
    expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", step)
    get_switch(view).click()
    expect(get_answer(view)).to_contain_text("mirrored")


def test_widget_beside_file_browser_shows_switch_answer_and_charts(open_notebook):
    notebook = open_notebook(f"{SETUP}\nwidget")
    view = notebook.get_view()
    notebook.page.set_viewport_size({"width": 1366, "height": 768})
    notebook.page.locator(".rv-widget").evaluate("element => element.scrollIntoView()")
    for element in (get_switch(view), get_answer(view), view.locator(".rv-canvas-figure").first):
        expect(element).to_be_in_viewport(ratio=0.25)

    # On a smaller screen only the settings move behind Menu.
    notebook.page.set_viewport_size({"width": 1280, "height": 768})
    expect(get_switch(view)).to_be_hidden()
    expect(view.get_by_role("link", name="Compare")).to_be_visible()
    view.get_by_role("button", name="Menu", exact=True).click()
    expect(get_switch(view)).to_be_visible()


def test_widgets_and_views_on_one_page_are_independent(open_notebook):
    notebook = open_notebook(
        f"{SETUP}\nother = explorer.create_widget(model, '2 + 1 =', height=400)\n"
        "display(widget, widget, other)"
    )
    first, second, other = (notebook.get_view(index) for index in range(3))
    second.owner.scroll_into_view_if_needed()
    get_switch(second).click()
    submit_text(second, "Token window", "3 + 1 =")
    expect(get_answer(second)).to_contain_text("mirrored")
    second.get_by_role("button", name="Help for Symmetric binding").click()
    expect(second.locator(":popover-open")).to_be_visible()

    notebook.execute("model.train(['5 + 5 = 10'])")
    for view in (first, second, other):
        expect(view.locator(IDLE_PLAYER)).to_have_attribute("data-step", "80")
    for view in (first, other):
        expect(get_switch(view)).not_to_be_checked()
        expect(view.get_by_role("textbox", name="Token window")).to_have_value("2 + 1 =")
        expect(view.locator(":popover-open")).to_have_count(0)
    assert notebook.execute("print(widget.window, other.window)") == "3 + 1 = 2 + 1 ="


def test_widget_follows_theme_and_cell_width_and_survives_cell_move(open_notebook):
    notebook = open_notebook("pass", f"{SETUP}\nwidget")
    page, view = notebook.page, notebook.get_view()
    expect(view.locator("html")).to_have_css("color-scheme", "light")
    notebook.run_command("apputils:change-theme", theme="JupyterLab Dark")
    expect(view.locator("html")).to_have_css("color-scheme", "dark")
    notebook.run_command("apputils:change-theme", theme="JupyterLab Light")
    expect(view.locator("html")).to_have_css("color-scheme", "light")

    get_switch(view).click()
    expect(get_answer(view)).to_contain_text("mirrored")
    notebook.run_command("notebook:move-cell-up")
    expect(page.locator(".jp-Cell").first.locator("iframe")).to_be_attached()
    expect(get_answer(notebook.get_view())).to_contain_text("mirrored")

    expect(view.get_by_role("button", name="Menu", exact=True)).to_be_hidden()
    page.locator(".rv-widget").evaluate("element => element.style.width = '600px'")
    expect(view.get_by_role("button", name="Menu", exact=True)).to_be_visible()
