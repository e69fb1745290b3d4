"""examples/binding_rule.py, run as a user runs it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_example_without_browser_ranks_the_rules_and_saves_the_figure(tmp_path):
    process = subprocess.run(
        [sys.executable, ROOT / "examples" / "binding_rule.py", "--no-browser"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    first_line, _, *rows = process.stdout.splitlines()
    assert first_line.startswith("Watch it train at http://127.0.0.1:")
    accuracy = {name: float(value) for name, value in map(str.split, rows)}
    assert accuracy["bracelet"] > accuracy["cyclic"] > max(accuracy["sorted"], accuracy["ordered"])
    assert (tmp_path / "binding_rules.pdf").read_bytes().startswith(b"%PDF")
