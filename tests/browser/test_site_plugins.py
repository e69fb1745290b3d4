"""A site built with `--plugin` runs that plug-in in the visitor's tab."""

import subprocess
import sys

from playwright.sync_api import expect

from benchmarks.harness import IDLE_PLAYER, ROOT, create_page, serve_site
from tests.browser.helpers import get_answer, get_window_input

LOAD_TIMEOUT_MS = 120_000
PLUGIN_SOURCE = """import reverie
reverie.register_binding_rule("total", lambda tokens: (sum(map(int, tokens)),))
"""


def test_site_with_plugin_answers_through_its_rule_and_names_its_exception(browser, tmp_path):
    (plugin_path := tmp_path / "total.py").write_text(PLUGIN_SOURCE)
    (facts_path := tmp_path / "sums.txt").write_text("1 + 3 = 4\n2 + 5 = 7\n")
    arguments = [tmp_path / "site", facts_path, "--plugin", plugin_path, "--binding-rule=total"]
    subprocess.run([sys.executable, "-m", "explorer", "site", *arguments], cwd=ROOT, check=True)
    with serve_site(tmp_path / "site") as server, create_page(browser) as page:
        page.goto(server.url)
        page.wait_for_selector(IDLE_PLAYER, timeout=LOAD_TIMEOUT_MS)
        get_window_input(page).fill("2 + 2 =")
        expect(get_answer(page)).to_contain_text("mirrored", timeout=LOAD_TIMEOUT_MS)
        expect(get_answer(page)).to_contain_text("4")
        get_window_input(page).fill("two + 2 =")
        expect(page.locator("body")).to_contain_text("raised ValueError")
        get_window_input(page).fill("3 + 4 =")
        expect(get_answer(page)).to_contain_text("7")
