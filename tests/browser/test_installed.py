"""The ways to start the app, other than from a checkout with `make run`."""

import socket
import subprocess
import sys
from importlib.metadata import PathDistribution

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT, serve
from tests.browser.helpers import get_answer


def test_installed_wheel_in_any_directory_opens_file(open_page, tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    [wheel] = tmp_path.glob("reverie_explorer-*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, wheel],
        check=True,
    )
    required = PathDistribution(next(site.glob("*.dist-info"))).requires
    assert len([r for r in required if "extra" not in r]) == len(
        (ROOT / "requirements.txt").read_text().split()
    )

    (tmp_path / "animals.txt").write_text("cat says meow\ndog says woof\n")
    command = [str(site / "bin" / "reverie"), "animals.txt", "--no-browser", "--port={port}"]
    with serve(command, tmp_path, environment={"PYTHONPATH": str(site)}) as server:
        page = open_page(url=server.url)
        expect(get_answer(page)).to_contain_text("meow recalled")
        expect(page.get_by_test_id("stSidebar")).to_have_css(
            "background-color", "rgb(246, 246, 249)"
        )
        assert "Network URL" not in server.log.read_text()


def test_streamlit_run_in_checkout_serves_app(open_page):
    command = [sys.executable, "-m", "streamlit", "run", "streamlit_app.py", "--server.port={port}"]
    with serve([*command, "--server.headless=true"]) as server:
        expect(get_answer(open_page(url=server.url))).to_contain_text("guessed")


def test_server_by_default_listens_on_one_loopback_address(server):
    with pytest.raises(OSError, match=r"refused|timed out"):
        socket.create_connection(("127.0.0.2", server.port), timeout=2)
