"""The pages run where pandas, SciPy, regex, CleverCSV and Streamlit are not installed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_pages_with_optional_libraries_blocked_render_tables_and_downloads():
    process = subprocess.run(
        [sys.executable, "-m", "tests.explorer.render_without_optional_libraries"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    result = json.loads(process.stdout)
    assert set(result["regions"]) == {"playground", "debugger", "compare", "discover", "lessons"}
    assert {"problems", "breakpoints", "flips", "cells"} <= set(result["regions"]["debugger"])
    assert "chart0" in result["regions"]["lessons"]
    assert len(result["downloads"]) == 12
    assert all(text.count("\r\n") > 1 for text in result["downloads"].values())
    assert '"derived"' in result["downloads"]["questions"]
    assert result["downloads"]["positions"].endswith(",9\r\n")
