"""The engine under the site's Pyodide, in Node.js, where indices have 32 bits."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from explorer.hosts.site.build import pins
from explorer.hosts.site.build.dependencies import fetch_dependencies
from reverie.data.catalogue import BUILT_IN
from tests.site.built_in_results import compute_results

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

ROOT = Path(__file__).parents[2]
PYTEST_ARGUMENTS = (
    *("-p", "tests.site.pyodide_plugin", "-p", "no:cacheprovider", "-p", "no:faulthandler"),
    *("--capture=sys", "--tb=short", "--quiet", "-m", "not slow"),
)


@pytest.fixture(scope="module")
def run_in_pyodide(tmp_path_factory):
    """Returns a function that runs a module with the site's packages, pytest and Hypothesis."""
    dependencies = fetch_dependencies()
    package_directory = tmp_path_factory.mktemp("packages")
    subprocess.run(
        [
            *(sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"),
            f"--target={package_directory}",
            f"--constraint={ROOT / 'constraints.txt'}",
            f"--platform={pins.RUNTIME.platform}",
            f"--python-version={pins.PYTHON_VERSION}",
            *("pytest", "hypothesis"),
        ],
        check=True,
    )
    for wheel in dependencies.wheels:
        with ZipFile(wheel) as archive:
            archive.extractall(package_directory)
    config = {
        "runtimeDirectory": str(dependencies.runtime_directory),
        "mounts": [str(ROOT), str(tmp_path_factory.getbasetemp())],
        "importPaths": [str(ROOT), str(package_directory)],
    }
    command = ["node", Path(__file__).with_name("run_python.mjs"), json.dumps(config)]

    def run_module(*arguments):
        return subprocess.run([*command, *arguments], cwd=ROOT, capture_output=True, text=True)

    return run_module


def get_outcome(test_case):
    for element in test_case:
        if element.tag in ("skipped", "failure", "error"):
            return element.tag
    return "passed"


def read_outcomes(report_path):
    """Return the name and outcome of each test in a JUnit report."""
    test_cases = ElementTree.parse(report_path).iter("testcase")
    return [(test_case.get("name"), get_outcome(test_case)) for test_case in test_cases]


@pytest.mark.parametrize("directory", ["model", "discovery", "inspect"])
def test_quick_tests_under_pyodide_pass(run_in_pyodide, directory, tmp_path):
    report_path = tmp_path / "report.xml"
    result = run_in_pyodide(
        "pytest", *PYTEST_ARGUMENTS, f"--junit-xml={report_path}", f"tests/{directory}"
    )
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    counts = Counter(outcome for _, outcome in read_outcomes(report_path))
    assert counts["passed"] > counts["skipped"]


def test_plugin_skips_only_when_the_test_itself_needs_the_feature(run_in_pyodide, tmp_path):
    report_path = tmp_path / "report.xml"
    run_in_pyodide(
        "pytest", *PYTEST_ARGUMENTS, f"--junit-xml={report_path}", "tests/site/plugin_cases.py"
    )
    assert dict(read_outcomes(report_path)) == {
        "test_index_has_32_bits": "passed",
        "test_uses_pandas": "skipped",
        "test_requests_data_frame": "skipped",
        "test_starts_thread": "skipped",
        "test_starts_subprocess": "skipped",
        "test_engine_uses_pandas": "failure",
        "test_engine_starts_thread": "failure",
        "test_property_fails_before_skip": "failure",
    }


def test_built_in_sets_under_pyodide_give_native_results(run_in_pyodide, tmp_path):
    output_path = tmp_path / "results.json"
    result = run_in_pyodide("tests.site.built_in_results", output_path)
    assert result.returncode == 0, result.stderr
    actual = json.loads(output_path.read_text(encoding="utf-8"))
    expected = json.loads(json.dumps(compute_results()))
    assert list(actual) == list(BUILT_IN)
    for name in BUILT_IN:
        assert actual[name] == expected[name], name
