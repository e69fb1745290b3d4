"""The static site when its address changes in an open tab."""

from playwright.sync_api import expect

from benchmarks.harness import create_page
from tests.browser.hosts import LOAD_TIMEOUT_MS, SiteHost


def test_site_after_opening_link_in_same_tab_shows_invitation(browser, site_server):
    with create_page(browser) as page:
        page.goto(f"{site_server.url}/#/compare")
        page.wait_for_selector(SiteHost.ready, timeout=LOAD_TIMEOUT_MS)
        page.goto(f"{site_server.url}/#/")
        expect(page.get_by_text("Reverie is a small model")).to_be_visible()
