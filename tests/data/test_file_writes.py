"""Atomic writes, and the store under deletion, concurrency and a full quota."""

import os
import stat
import sys
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from explorer.runtime.trained_run import TrainedRun
from reverie import ReverieError
from reverie.data import FactSet, Run, Saved, make_link, read_link
from reverie.data.serialization import links
from reverie.data.serialization.atomic_write import write_atomically
from reverie.data.serialization.content_store import ContentStore
from reverie.data.serialization.links import encode_run, read_query

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX modes and symlinks.")


def create_large_run(name):
    return Run.of(FactSet.of(name, [f"a{n} = b{n * n % 1009}" for n in range(3000)]))


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_write_atomically_through_symlink_keeps_link_and_mode(tmp_path, mode):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(mode)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", mode)


def test_write_atomically_to_new_file_uses_default_mode(tmp_path):
    (tmp_path / "expected").touch()
    write_atomically(tmp_path / "actual", b"new")
    assert (tmp_path / "actual").stat().st_mode == (tmp_path / "expected").stat().st_mode


@posix_only
def test_write_atomically_to_fifo_is_refused(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    with pytest.raises(ReverieError, match="Not a regular file"):
        write_atomically(path, b"new")
    assert path.is_fifo()


def test_write_atomically_on_keyboard_interrupt_leaves_only_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "run").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_link_after_store_files_are_deleted_is_stored_again(tmp_path):
    store, run = ContentStore(tmp_path), create_large_run("deleted")
    trained_run = TrainedRun(run)
    for _ in range(2):
        assert read_link(make_link(Saved(run), store=store), store).run == run
        (stored_file,) = tmp_path.iterdir()
        stored_file.unlink()
        assert read_query({"run": trained_run.encode(store).text}, store).run == run
        stored_file.unlink()


def test_encode_run_with_full_store_packs_once_and_recovers(tmp_path, monkeypatch):
    monkeypatch.setattr(links, "serialize_facts", spy := Mock(wraps=links.serialize_facts))
    store, run = ContentStore(tmp_path, quota_mb=0.1), create_large_run("full")
    (filler := tmp_path / "filler").write_bytes(bytes(100_000))
    for forgetting in (0, 0, 0.5):
        with pytest.raises(ReverieError, match="is full"):
            encode_run(run.with_settings(forgetting=forgetting), store)
    filler.unlink()
    assert read_query({"run": encode_run(run, store).text}, store).run == run
    assert spy.call_count == 1


def test_store_put_when_other_process_renames_listed_file_succeeds(tmp_path, monkeypatch):
    (temporary := tmp_path / ".other.partial").touch()
    entries = list(os.scandir(tmp_path))
    temporary.rename(tmp_path / "other")
    store = ContentStore(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("os.scandir", lambda _: nullcontext(entries))
        key = store.put({"number": 1})
    assert store.get(key) == {"number": 1}
