"""Starts servers and Chromium on this computer, for the benchmarks and the browser tests."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Browser, Page, sync_playwright

from explorer.hosts.live.server_process import find_free_port, wait_until_listening

ROOT = Path(__file__).parent.parent
EXPLORER = (sys.executable, "-m", "explorer", "--no-browser", "--port={port}")
IDLE_PLAYER = ".rv-player[data-busy=false]"
_FILE_SERVER = (sys.executable, "-m", "http.server", "--bind=127.0.0.1", "{port}")
_SITE_PATH = "course/reverie"
_OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Server(NamedTuple):
    """A running server, and the file that holds its output."""

    url: str
    port: int
    process: subprocess.Popen[bytes]
    log: Path


def find_chromium() -> str | None:
    """Return the program named by $CHROMIUM, or else the first one found on the PATH."""
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch_chromium() -> Generator[Browser]:
    """Yield a headless browser that makes no background requests."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE_FLAGS)
        yield browser
        browser.close()


@contextmanager
def serve(
    command: Sequence[str] = EXPLORER,
    working_directory: Path = ROOT,
    port: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Generator[Server]:
    """Run a server until the block ends. `{port}` in the command stands for a free port."""
    port = port or find_free_port()
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        (Path(temporary_directory) / "log").open("wb") as log,
    ):
        process = subprocess.Popen(
            [argument.replace("{port}", str(port)) for argument in command],
            cwd=working_directory,
            env={
                **os.environ,
                "REVERIE_STORE": f"{temporary_directory}/store",
                **(environment or {}),
            },
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        server = Server(f"http://127.0.0.1:{port}", port, process, Path(log.name))
        try:
            if not wait_until_listening(process, port):
                raise RuntimeError(f"The server did not start:\n{server.log.read_text()}")
            yield server
        finally:
            process.terminate()
            process.wait()


@contextmanager
def serve_site(directory: Path) -> Generator[Server]:
    """Serve the built site in `directory` under a sub-path, with no special headers.

    The server's `url` is that of the site, without a trailing slash.
    """
    with tempfile.TemporaryDirectory() as root:
        (Path(root) / _SITE_PATH).parent.mkdir()
        (Path(root) / _SITE_PATH).symlink_to(directory.resolve(), target_is_directory=True)
        with serve(_FILE_SERVER, Path(root)) as server:
            yield server._replace(url=f"{server.url}/{_SITE_PATH}")


def create_page(browser: Browser, width: int = 1366, height: int = 768, **options: Any) -> Page:
    return browser.new_context(viewport={"width": width, "height": height}, **options).new_page()


def select_option(page: Page, label: str, option: str) -> None:
    control = page.get_by_role("combobox", name=label).first
    control.click()
    control.fill(option)
    page.get_by_role("option", name=option).first.click()


def submit_text(page: Page, label: str, text: object, role: Any = "textbox") -> None:
    control = page.get_by_role(role, name=label, exact=True)
    control.fill(str(text))
    control.press("Enter")
