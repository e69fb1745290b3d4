"""A server with several sessions isolates them, exposes no files, and frees their memory."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

from playwright.sync_api import expect

from benchmarks.harness import EXPLORER, IDLE_PLAYER, serve, submit_text
from benchmarks.shared_server import run_load_test
from tests.browser.helpers import click_button, get_answer, toggle_symmetry, wait_until

SHARED_SERVER = (*EXPLORER, "--host", "--address=127.0.0.1")
SERVER_PREAMBLE = """
import sys, threading, time
from explorer.hosts.streamlit import server
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime

flags = [f"--server.port={sys.argv[1]}", "--server.headless=true"]
"""
REPORT_SESSION_COUNT = """
def report_session_count():
    while not time.sleep(0.2):
        print("sessions", len(runtime.quota._owners), flush=True)

runtime, server._CLEANUP_INTERVAL_SECONDS = Runtime(), 0.3
threading.Thread(target=report_session_count, daemon=True).start()
server.serve(runtime, flags)
"""


def test_shared_server_warns_and_isolates_sessions():
    with serve(SHARED_SERVER) as server, ThreadPoolExecutor() as executor:
        result = executor.submit(
            asyncio.run, run_load_test(server, 8, clients=4, players=1)
        ).result()
        assert "no password" in server.log.read_text()
    assert result.frames > 0
    assert result.errors == []


def test_disconnected_session_is_freed_without_new_connections(open_page):
    def is_count(count):
        return server.log.read_text().endswith(f"sessions {count}\n")

    command = (sys.executable, "-c", SERVER_PREAMBLE + REPORT_SESSION_COUNT, "{port}")
    with serve(command, environment={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}) as server:
        page = open_page(url=server.url)
        # Thirteen reports outlast the timeout, which must not apply to a connected session.
        wait_until(page, lambda: server.log.read_text().endswith("sessions 1\n" * 13))
        page.goto("about:blank")
        wait_until(page, lambda: is_count(0))


def test_share_link_at_localhost_uses_public_url(open_page):
    code = (
        SERVER_PREAMBLE
        + "server.serve(Runtime(ServerConfig(public_url='http://room.invalid:1')), flags)"
    )
    with serve((sys.executable, "-c", code, "{port}")) as server:
        page = open_page(url=server.url)
        click_button(page, "Share")
        expect(page.get_by_test_id("stCode").first).to_contain_text(
            "http://room.invalid:1/?window="
        )


def test_serve_with_model_flag_applies_it_to_default_run(open_page):
    with serve((*EXPLORER, "--symmetric")) as server:
        expect(get_answer(open_page(url=server.url))).to_contain_text("3 mirrored")


def test_session_after_dropped_connection_keeps_edits(open_page, server):
    page, sockets = open_page(url="about:blank", ready="body:empty, html"), []
    page.route_web_socket(
        "**/stream", lambda route: sockets.append(route) or route.connect_to_server()
    )
    page.goto(server.url)
    submit_text(page, "Teach a fact", "7 + 1 = 8")
    expect(get_answer(page)).to_contain_text("8 recalled")
    page.wait_for_selector(IDLE_PLAYER)
    sockets[0].close()
    wait_until(page, lambda: len(sockets) == 2)
    page.get_by_role("textbox", name="Token window").fill("1 + 7 =")
    expect(page.get_by_role("switch", name="Symmetric binding")).to_be_enabled()
    toggle_symmetry(page)
    expect(get_answer(page)).to_contain_text("8 mirrored")


def test_server_does_not_serve_files_named_by_client(page, open_page, server, tmp_path):
    private = tmp_path / "private.toml"
    private.write_text('title = "Marks"\n[[step]]\ntitle = "Marks"\ntext = "Marks"')
    lesson_page = open_page(f"lessons?lesson={quote(str(private))}")
    expect(lesson_page.get_by_role("alert").first).to_contain_text("no lesson called")

    page.locator("[data-region=preferences]").hover()
    plotly = page.locator("script[src*='plotly.min.js']").get_attribute("src")
    plotly = urlsplit(plotly).path.lstrip("/")
    directory, up = f"/{plotly.rpartition('/')[0]}", "/.." * 20
    responses = []
    for path in (
        f"/{plotly}",
        f"{directory}{up}{private}",
        f"{directory}/{private}",
        f"{up}{private}",
    ):
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", path)
        responses.append(connection.getresponse().read())
        connection.close()
    assert b"plotly.js" in responses[0]
    assert not any(b'title = "Marks"' in response for response in responses)
