"""Downloading and caching, with scripts in place of npm and pip. No test here uses the network."""

import hashlib
import io
import os
import re
import sys
import tarfile

import pytest

from benchmarks.harness import ROOT
from explorer.hosts.site.build import dependencies, pins
from explorer.hosts.site.build.dependencies import RUNTIME_FILE_NAMES, fetch_dependencies
from reverie import ReverieError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The mock tools are shell scripts.")


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def mock_registry(tmp_path, monkeypatch):
    """Pins a small runtime and wheel, which the mock tools copy from `tmp_path`."""
    runtime, wheel = pins.RUNTIME, pins.WHEELS[0]
    with tarfile.open(tmp_path / runtime.file_name, "w:gz") as archive:
        for name in (*RUNTIME_FILE_NAMES, "console.html"):
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(name)
            archive.addfile(member, io.BytesIO(name.encode()))
    (tmp_path / wheel.file_name).write_bytes(b"wheel")
    pinned = []
    for tool, distribution in (("npm", runtime), ("python", wheel)):
        source = tmp_path / distribution.file_name
        write_script(tmp_path / tool, f"/bin/cp '{source}' .")
        pinned.append(distribution._replace(sha256=hashlib.sha256(source.read_bytes()).hexdigest()))
    monkeypatch.setattr(pins, "RUNTIME", pinned[0])
    monkeypatch.setattr(pins, "WHEELS", (pinned[1],))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))


def test_fetch_dependencies_with_full_cache_needs_no_tool(tmp_path):
    messages = []
    first = fetch_dependencies(tmp_path / "cache", messages.append)
    (tmp_path / "npm").unlink()
    (tmp_path / "python").unlink()
    assert fetch_dependencies(tmp_path / "cache", messages.append) == first
    assert len(messages) == 2
    assert sorted(os.listdir(first.runtime_directory)) == sorted(RUNTIME_FILE_NAMES)


def test_fetch_dependencies_with_corrupt_cache_restores_files(tmp_path):
    runtime_directory, (wheel,) = fetch_dependencies(tmp_path / "cache")
    wheel.write_bytes(b"corrupt")
    (runtime_directory / "pyodide.mjs").write_bytes(b"corrupt")
    fetch_dependencies(tmp_path / "cache")
    assert wheel.read_bytes() == b"wheel"
    assert (runtime_directory / "pyodide.mjs").read_bytes() == b"pyodide.mjs"


@pytest.mark.parametrize(
    ("script", "expected_message"),
    [
        ("echo 'connection refused' >&2; exit 1", "(?s)npm could not download.*connection refused"),
        ("exit 0", "wrote no file named pyodide"),
        (f"echo altered > {pins.RUNTIME.file_name}", "SHA-256 hash .* is expected"),
    ],
)
def test_fetch_dependencies_with_failed_download_caches_nothing(tmp_path, script, expected_message):
    write_script(tmp_path / "npm", script)
    with pytest.raises(ReverieError, match=expected_message):
        fetch_dependencies(tmp_path / "cache")
    assert os.listdir(tmp_path / "cache") == []


def test_fetch_dependencies_without_npm_names_node(tmp_path):
    (tmp_path / "npm").unlink()
    with pytest.raises(ReverieError, match=r"Install Node\.js"):
        fetch_dependencies(tmp_path / "cache")


def test_fetch_dependencies_without_pip_fails_before_any_download(tmp_path, monkeypatch):
    monkeypatch.setattr(dependencies, "find_spec", lambda name: None)
    with pytest.raises(ReverieError, match="ensurepip"):
        fetch_dependencies(tmp_path / "cache")
    assert os.listdir(tmp_path / "cache") == []


def test_fetch_dependencies_with_file_as_cache_names_the_directory(tmp_path):
    with pytest.raises(ReverieError, match="cache directory"):
        fetch_dependencies(tmp_path / "npm")


def test_pinned_wheels_have_the_versions_in_constraints(monkeypatch):
    monkeypatch.undo()
    versions = dict(re.findall(r"(.+)==(.+)", (ROOT / "constraints.txt").read_text().lower()))
    assert [wheel.name for wheel in pins.WHEELS if versions[wheel.name] != wheel.version] == []
