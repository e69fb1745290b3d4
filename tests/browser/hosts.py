"""What differs between the app and the static site, so that a journey is written once."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Page, expect

from benchmarks.harness import IDLE_PLAYER
from tests.browser.helpers import click_button

LOAD_TIMEOUT_MS = 120_000


@dataclass(frozen=True)
class Host:
    """One host of the explorer, in a viewport of one size."""

    open_page: Callable[..., Page]
    base_url: str
    """The URL to which a page's path and query are appended."""
    viewport: dict[str, int]

    # Each subclass gives these selectors.
    ready = header = expand_sidebar = collapse_sidebar = ""

    @property
    def is_phone(self):
        return self.viewport["width"] < 600

    def open_path(self, path=""):
        return self.open_url(self.base_url + path)

    def open_url(self, url):
        """Return a page at `url` in a new browser context, once Python has answered."""
        page = self.open_page(url=url, ready=self.ready, **self.viewport)
        page.set_default_timeout(60_000)
        return page

    def wait_until_ready(self, page):
        page.wait_for_selector(self.ready, timeout=LOAD_TIMEOUT_MS)

    def reload_page(self, page):
        page.reload()
        self.wait_until_ready(page)

    def open_dialog(self, page, name):
        click_button(page.locator(self.header), name)
        dialog = page.get_by_role("dialog")
        expect(dialog).to_be_visible()
        return dialog

    @contextmanager
    def open_sidebar(self, page):
        """Let the block use the sidebar, which on a phone covers the page until it is closed."""
        self.wait_until_ready(page)
        if self.is_phone:
            page.locator(self.expand_sidebar).click()
        yield
        if self.is_phone:
            page.locator(self.collapse_sidebar).click()


class AppHost(Host):
    ready = f"[data-test-script-state=notRunning] {IDLE_PLAYER}"
    header = ".st-key-header"
    expand_sidebar = "[data-testid=stExpandSidebarButton]"
    collapse_sidebar = "[data-testid=stSidebarCollapseButton] button"


class SiteHost(Host):
    # The prerendered player is idle too, but the status bar is visible until Python has answered.
    ready = f"body:has(#rv-shell-status[data-state=loading][hidden]) {IDLE_PLAYER}"
    header = "[data-shell-region=header]"
    expand_sidebar = ".rv-shell-menu"
    collapse_sidebar = ".rv-shell-close-menu"
