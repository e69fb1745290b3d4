"""`explorer.show` in a script of its own, with a binding rule defined in `__main__`."""

import os
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, ROOT, create_page
from tests.browser.helpers import (
    click_button,
    expect_step,
    get_answer,
    get_window_input,
)
from tests.browser.hosts import LOAD_TIMEOUT_MS

SCRIPT = """
import sys
import explorer, reverie

reverie.register_binding_rule("first", lambda tokens: tokens[:1])
model = reverie.Reverie(slot_binding_rule="first")
print(explorer.show(model, browser=False, live={live}), flush=True)
for line in sys.stdin:
    if line == "register\\n":
        reverie.register_binding_rule("first", lambda tokens: tokens[1:])
        continue
    fact, epochs = line.split(",")
    model.train([fact], int(epochs))
"""


@contextmanager
def run_script(directory, live):
    """Yield a script that trains each input line `fact,epochs`, its server, and the app's URL."""
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT.format(live=live)],
        cwd=ROOT,
        env={**os.environ, "REVERIE_STORE": str(directory)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as script:
        try:
            url = script.stdout.readline().strip()
            [server] = psutil.Process(script.pid).children()
            yield script, server, url
        finally:
            script.kill()


def test_show_live_follows_holds_and_outlasts_the_loop(browser, tmp_path):
    with run_script(tmp_path, live=True) as (script, server, url):
        page = create_page(browser)
        status = page.get_by_role("status", name="Live status")
        timeline = page.get_by_role("slider", name="Timeline")

        def train(fact, expected_count):
            print(f"{fact},1", file=script.stdin, flush=True)
            expect(timeline).to_have_attribute("max", str(expected_count))

        page.goto(url)
        page.wait_for_selector(IDLE_PLAYER, timeout=LOAD_TIMEOUT_MS)
        expect(status).to_have_text("Live")
        train("1 + 2 = 3", 1)
        expect(get_window_input(page)).to_have_value("1 + 2 =")
        get_window_input(page).fill("4 + 9 =")
        train("4 + 4 = 8", 2)
        expect_step(page, 10)
        expect(get_answer(page)).to_contain_text("8")

        click_button(page, "Stay here")
        train("5 + 1 = 6", 3)
        expect_step(page, 10)
        timeline.fill("1")
        train("6 + 1 = 7", 4)
        expect_step(page, 5)
        click_button(page, "Follow")
        train("7 + 1 = 8", 5)
        expect_step(page, 25)
        expect(get_window_input(page)).to_have_value("4 + 9 =")
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()
        expect(page.get_by_text("5 taught, 0 held out.")).to_be_visible()

        print("1 + 1 = 2,2000000", file=script.stdin, flush=True)
        expect(status).to_have_text("Updates stopped")
        expect(page.get_by_text("outgrown the limit of 10,000,000 tokens")).to_be_visible()

        script.stdin.close()
        expect(status).to_have_text("Script ended")
        timeline.fill("2")
        expect_step(page, 10)
        assert script.poll() is None
        page.context.close()
        assert script.wait(60) == 0
        assert not server.is_running()
    assert list(tmp_path.iterdir()) == []


def test_show_live_on_a_phone_follows_registrations_and_a_double_click(browser, tmp_path):
    with run_script(tmp_path, live=True) as (script, _, url):
        page = create_page(browser)
        page.set_viewport_size({"width": 390, "height": 800})
        status = page.get_by_role("status", name="Live status")
        print("1 + 2 = 3,1\n4 + 5 = 9,1", file=script.stdin, flush=True)
        page.goto(url)
        page.wait_for_selector(IDLE_PLAYER, timeout=LOAD_TIMEOUT_MS)
        get_window_input(page).fill("1 + 5 =")
        expect(get_answer(page)).to_contain_text("3")
        print("register", file=script.stdin, flush=True)
        expect(get_answer(page)).to_contain_text("9")

        click_button(page, "Stay here")
        follow, share = (page.get_by_role("button", name=name) for name in ("Follow", "Share"))
        expect(follow).to_be_visible()
        assert share.bounding_box()["y"] < status.bounding_box()["y"] + 10
        follow.dblclick()
        expect(status).to_have_text("Live")
        page.context.close()


@pytest.mark.parametrize("live", [False, True])
def test_show_listens_on_loopback_and_stops_when_the_script_is_killed(tmp_path, live):
    with run_script(tmp_path, live) as (script, server, _):
        listeners = [c for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
        assert [listener.laddr.ip for listener in listeners] == ["127.0.0.1"]
        script.kill()
        server.wait(60)


def test_show_live_without_a_tab_lets_the_script_exit(tmp_path):
    with run_script(tmp_path, live=True) as (script, server, _):
        script.stdin.close()
        assert script.wait(60) == 0
        assert not server.is_running()
