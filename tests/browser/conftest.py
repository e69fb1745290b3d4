import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.harness import (
    IDLE_PLAYER,
    create_page,
    find_chromium,
    launch_chromium,
    serve,
    serve_site,
)
from tests.browser.hosts import LOAD_TIMEOUT_MS

expect.set_options(timeout=20_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark every browser test as slow, except the main journeys."""
    for item in items:
        if item.path.parent == Path(__file__).parent and not item.get_closest_marker("journey"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium was not found. Put it on the PATH, or name it in $CHROMIUM.")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with serve() as server:
        yield server


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory, worker_id):
    """The built static site. The first xdist worker to need it builds it for all."""
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory if worker_id == "master" else base_directory.parent
    directory = shared_directory / "static-site"
    with (shared_directory / "static-site.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not (directory / "index.html").exists():
            subprocess.run([sys.executable, "-m", "explorer", "site", directory], check=True)
    return directory


@pytest.fixture(scope="session")
def site_server(site_directory):
    with serve_site(site_directory) as server:
        yield server
        # Nothing is served outside the site's sub-path, so this also finds absolute paths.
        assert [line for line in server.log.read_text().splitlines() if '" 404 ' in line] == []


@pytest.fixture
def open_page(browser, server):
    """Opens each page in a new session. None may raise an error or make an outside request."""
    pages, errors = [], []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")):
            errors.append(request.url)

    def open_page(path="", url=None, ready=IDLE_PLAYER, **options):
        page = create_page(browser, **options)
        pages.append(page)
        page.on("pageerror", errors.append)
        page.on("request", check_request)
        page.goto(f"{server.url}/{path}" if url is None else url)
        page.wait_for_selector(ready, timeout=LOAD_TIMEOUT_MS)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert errors == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def page(open_page):
    return open_page()
