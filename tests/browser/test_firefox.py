"""One journey on the static site, in Firefox."""

import os

import pytest

from tests.browser.firefox import ENTER_KEY, find_firefox, launch_firefox
from tests.browser.hosts import SiteHost

ANSWER = "[role=status][aria-label=Answer]"


@pytest.fixture
def tab(tmp_path):
    if find_firefox() is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Firefox was not found. Put firefox-esr or firefox on the PATH.")
    with launch_firefox(tmp_path) as tab:
        yield tab
        assert tab.errors == []


@pytest.mark.timeout(600)
def test_site_in_firefox_answers_teaches_plays_and_keeps_run_on_reload(tab, site_server):
    tab.open_url(f"{site_server.url}/")
    tab.wait_for_element(SiteHost.ready)
    tab.wait_for_element(ANSWER, "guessed")
    tab.click_element("button", "Turn on symmetric binding")
    tab.wait_for_element(ANSWER, "3 mirrored")

    tab.replace_text("input[placeholder='7 + 1 = 8']", f"7 + 1 = 8{ENTER_KEY}")
    tab.wait_for_element(ANSWER, "8 recalled")
    tab.wait_for_element(SiteHost.ready)
    tab.evaluate("""window.steps = [];
        addEventListener('reverie-paint', event => steps.push(+event.target.dataset.step))""")
    tab.click_element("[data-control=play]")
    tab.wait_until("steps.includes(5)")
    tab.wait_for_element(f"{SiteHost.ready}[data-step='110']")

    tab.replace_text("[data-field=window]", "1 + 7 =")
    tab.wait_for_element(ANSWER, "8 mirrored")
    tab.wait_until("new URLSearchParams(location.hash.split('?')[1]).get('window') === '1 + 7 ='")
    tab.reload_page()
    tab.wait_for_element(SiteHost.ready)
    tab.wait_for_element(ANSWER, "8 mirrored")
