"""Writes a build into its directory completely or not at all, and keeps the user's own files."""

import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from reverie import ReverieError

MANIFEST_NAME = "reverie-site.json"
"""Marks a directory as a build, and lists the top-level entries that the next build replaces."""


def find_replaceable_entries(directory: Path) -> set[str]:
    """Return the names of the entries in `directory` that an earlier build wrote.

    Raises:
        ReverieError: If `directory` exists, and is neither empty nor a build.
    """
    try:
        names = set(os.listdir(directory))
    except FileNotFoundError:
        return set()
    except OSError as error:
        raise ReverieError(f"Cannot write the site to {directory}: {error.strerror}.") from None
    if not names:
        return set()
    try:
        manifest = json.loads((directory / MANIFEST_NAME).read_bytes())
        return names & {MANIFEST_NAME, *manifest["entries"]}
    except OSError, ValueError, LookupError, TypeError:
        raise ReverieError(
            f"{directory} is not empty, and was not built by reverie site. "
            "Choose a new or empty directory."
        ) from None


def write_site(directory: Path, files: Mapping[str, bytes]) -> None:
    """Replace the build in `directory` with `files`, whose keys are relative POSIX paths.

    Entries that were added to an earlier build, such as `.git` or `CNAME`, are kept.

    Raises:
        ReverieError: If `directory` is not a build or cannot be written. It is then unchanged.
    """
    old_entries = find_replaceable_entries(directory)
    new_entries = sorted({name.partition("/")[0] for name in files})
    for name in new_entries:
        if name not in old_entries and os.path.lexists(directory / name):
            raise ReverieError(f"{directory / name} is not part of the earlier build. Move it.")
    manifest = json.dumps({"entries": new_entries}, indent=2).encode()
    try:
        with ExitStack() as rollback:
            for path in reversed((directory, *directory.parents)):
                if not path.exists():
                    path.mkdir()
                    rollback.callback(path.rmdir)
            _replace_entries(directory, old_entries, {**files, MANIFEST_NAME: manifest})
            rollback.pop_all()
    except OSError as error:
        raise ReverieError(f"Cannot write the site to {directory}: {error.strerror}.") from None


def _replace_entries(directory: Path, old_entries: set[str], files: Mapping[str, bytes]) -> None:
    # Staging inside `directory` keeps every rename on one file system.
    with TemporaryDirectory(prefix=".partial-", dir=directory) as staging, ExitStack() as rollback:
        old_directory, new_directory = Path(staging, "old"), Path(staging, "new")
        old_directory.mkdir()
        for name, content in files.items():
            (new_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (new_directory / name).write_bytes(content)
        moves = [(directory / name, old_directory / name) for name in old_entries]
        moves += [(path, directory / path.name) for path in new_directory.iterdir()]
        for source, target in moves:
            source.rename(target)
            rollback.callback(target.rename, source)
        rollback.pop_all()
