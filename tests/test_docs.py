"""Every console example in the docs runs and prints what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from explorer.lessons.metrics import METRICS
from explorer.lessons.verification import check_lesson

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONSOLE_EXAMPLES = [
    block
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.skipif(os.name == "nt", reason="The examples are for a POSIX shell.")
@pytest.mark.parametrize("example", CONSOLE_EXAMPLES, ids=range(len(CONSOLE_EXAMPLES)))
def test_console_example_prints_what_the_docs_show(example, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", example, re.MULTILINE):
        output = subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
        )
        assert not expected or output == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_and_named_tests_exist(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!https://)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    tests = "".join(file.read_text("utf-8") for file in (ROOT / "tests").rglob("*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []


def test_teaching_guide_has_valid_lesson_and_lists_every_metric(runtime):
    guide = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    assert check_lesson(re.search(r"```toml\n(.*?)```\n", guide, re.DOTALL)[1], runtime).steps
    assert [name for name in METRICS if f"`{name}`" not in guide] == []
