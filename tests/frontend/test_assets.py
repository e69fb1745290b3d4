"""The bundler and the stylesheets. The player's own tests run under `npm test`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from explorer.frontend.assets import build_script, build_styles
from explorer.frontend.bundler import bundle_modules


@pytest.mark.parametrize("entry", ["static", "widget_frame"])
def test_build_script_for_inline_page_is_self_contained(entry):
    script = build_script(entry)
    assert "</script" not in script
    assert not re.search(r"^import\b", script, re.MULTILINE)
    assert script.count("function mountPlayer(") == 1


@pytest.mark.parametrize(
    ("entry", "dependency", "message"),
    [
        ('import value from "./other.js";', "", "Unsupported import in entry.js"),
        ('import { a as b } from "./other.js";', "", "Unsupported import in entry.js"),
        ('import { a } from "./other.js";', "export let a;", "Unsupported export in other.js"),
        ('import { a } from "./other.js";', 'import { b } from "./entry.js";', "cycle"),
    ],
)
def test_bundle_modules_unsupported_module_raises(tmp_path, entry, dependency, message):
    (tmp_path / "entry.js").write_text(entry)
    (tmp_path / "other.js").write_text(dependency)
    with pytest.raises(ValueError, match=message):
        bundle_modules(tmp_path / "entry.js")


def test_build_styles_shared_selectors_are_scoped_to_player():
    _variables, styles = build_styles().split("\n", 1)
    styles = re.sub(r"@keyframes[^{]*\{(?:[^{}]*\{[^{}]*\})*\s*\}", "", styles)
    styles = re.sub(r"/\*.*?\*/|@[^{]*\{", "", styles, flags=re.DOTALL)
    # Removes the arguments of pseudo-classes, whose commas do not separate selectors.
    styles = re.sub(r":(?:is|not|has)\((?:[^()]|\([^()]*\))*\)", "", styles)
    selectors = [
        selector.strip()
        for selector_list in re.findall(r"([^{}]+)\{", styles)
        for selector in selector_list.split(",")
    ]
    assert selectors
    scopes = (".rv-player", ":where(.rv-player) ")
    assert [selector for selector in selectors if not selector.startswith(scopes)] == []


def test_import_of_assets_skips_plotly():
    script = "import sys, explorer.frontend.assets; print('plotly' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2])
    assert output.strip() == b"False"
