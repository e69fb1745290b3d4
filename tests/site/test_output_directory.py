"""A build replaces only its own files, and does so completely or not at all."""

import json
from itertools import count
from pathlib import Path

import pytest

from explorer.hosts.site.build.output_directory import MANIFEST_NAME, write_site
from reverie import ReverieError

OLD_FILES = {"index.html": b"old", "src-1/main.js": b"1"}
NEW_FILES = {"index.html": b"new", "src-2/main.js": b"2"}


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


def test_write_site_over_earlier_build_keeps_only_added_entries(tmp_path):
    write_site(tmp_path / "expected", NEW_FILES)
    write_site(directory := tmp_path / "course" / "site", OLD_FILES)
    (directory / ".git").mkdir()
    (directory / "CNAME").write_bytes(b"name")
    write_site(directory, NEW_FILES)
    added_entries = {".git": None, "CNAME": b"name"}
    assert read_tree(directory) == read_tree(tmp_path / "expected") | added_entries


@pytest.mark.parametrize(
    ("name", "content"),
    [("index.html", "mine"), (".hidden", ""), (MANIFEST_NAME, "[]"), (MANIFEST_NAME, "{")],
)
def test_write_site_into_other_directory_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(ReverieError, match="is not empty"):
        write_site(tmp_path, NEW_FILES)
    assert read_tree(tmp_path) == {name: content.encode()}


def test_write_site_onto_file_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(ReverieError, match="Cannot write the site"):
        write_site(tmp_path / "file", NEW_FILES)


def test_write_site_onto_added_entry_is_refused(tmp_path):
    write_site(tmp_path, OLD_FILES)
    (tmp_path / "src-2").write_text("mine")
    with pytest.raises(ReverieError, match="src-2 is not part of the earlier build"):
        write_site(tmp_path, NEW_FILES)


def test_write_site_ignores_manifest_entries_outside_the_directory(tmp_path):
    write_site(tmp_path / "site", OLD_FILES)
    (tmp_path / "notes.txt").write_text("mine")
    entries = ["../notes.txt", "index.html"]
    (tmp_path / "site" / MANIFEST_NAME).write_text(json.dumps({"entries": entries}))
    write_site(tmp_path / "site", NEW_FILES)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("has_earlier_build", [False, True])
@pytest.mark.parametrize("method_name", ["write_bytes", "rename"])
@pytest.mark.parametrize("failing_index", range(3))
@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_write_site_on_failure_changes_nothing(
    tmp_path, monkeypatch, has_earlier_build, method_name, failing_index, error
):
    directory = tmp_path / "course" / "site"
    if has_earlier_build:
        write_site(directory, OLD_FILES)
    expected, method, call_indices = read_tree(tmp_path), getattr(Path, method_name), count()
    # A rebuild first moves three old entries away. This fails while it moves the new ones in.
    skipped_count = 3 if has_earlier_build and method_name == "rename" else 0

    def call_or_fail(*arguments):
        if next(call_indices) == skipped_count + failing_index:
            raise error
        return method(*arguments)

    monkeypatch.setattr(Path, method_name, call_or_fail)
    with pytest.raises(ReverieError if isinstance(error, OSError) else KeyboardInterrupt):
        write_site(directory, NEW_FILES)
    assert read_tree(tmp_path) == expected
