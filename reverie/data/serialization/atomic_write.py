"""Replaces a file atomically, so that a failed write leaves the old content intact."""

import errno
import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from reverie.errors import ReverieError


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path` in one atomic replacement, leaving no temporary file.

    A symbolic link is followed, and an existing file keeps its mode and, where permitted, its
    owner and group. Raises ReverieError if `path` cannot be written or is not a regular file.
    """
    try:
        _replace_file(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise ReverieError(f"Cannot write {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ReverieError(f"Cannot write {str(path)!r}: {error}.") from None


def _replace_file(target: Path, content: bytes) -> None:
    try:
        existing = target.stat()
    except FileNotFoundError:
        existing = None
    if existing and not stat.S_ISREG(existing.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    temporary_path = target.parent / f".{uuid4().hex}.partial"
    # The content of a private file must not be readable through the temporary file either.
    opener = partial(os.open, mode=0o600 if existing else 0o666)
    try:
        with open(temporary_path, "xb", opener=opener) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if existing:
            _copy_permissions(existing, temporary_path)
        temporary_path.replace(target)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _copy_permissions(source: os.stat_result, target: Path) -> None:
    """Apply the ownership and mode of `source` to `target`, as far as the file system allows."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, source.st_gid), (source.st_uid, -1)):
            with suppress(OSError):
                os.chown(target, owner, group)
    with suppress(OSError):
        target.chmod(stat.S_IMODE(source.st_mode))
