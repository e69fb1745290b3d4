"""A content-addressed store on disk for documents that are too large for a link."""

import hashlib
import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from reverie.data.serialization.atomic_write import write_atomically
from reverie.data.serialization.compression import compress_document, decompress_document
from reverie.errors import ReverieError, make_value_error

DEFAULT_QUOTA_MB = 500
# The minimum size of a file on disk, so that many small files also fill the quota.
_DISK_BLOCK_BYTES = 4096
_MAX_QUOTA_DIGITS = 12
_KEY_PATTERN = re.compile("[0-9a-f]{32}")
# Process-wide, because several instances can share one directory and its quota.
_WRITE_LOCK = threading.Lock()


class PackedDocument(NamedTuple):
    """The bytes of a document and the key under which they are stored."""

    key: str
    content: bytes


def pack_document(document: Any) -> PackedDocument:
    """Return `document` packed for a store. Raises ReverieError if it is too large."""
    content = compress_document(document)
    return PackedDocument(hashlib.sha256(content).hexdigest()[:32], content)


class ContentStore:
    """Stores documents by hash. Keys cannot be listed, so a document is reachable only by link."""

    def __init__(self, directory: Path | None = None, quota_mb: float | None = None) -> None:
        """`directory` and `quota_mb` default to $REVERIE_STORE and $REVERIE_STORE_MB, if set.

        Raises ReverieError if $REVERIE_STORE_MB is not a whole number.
        """
        default = platformdirs.user_data_path("reverie-explorer", appauthor=False) / "facts"
        self.directory = directory or Path(os.environ.get("REVERIE_STORE") or default)
        quota = os.environ.get("REVERIE_STORE_MB", str(DEFAULT_QUOTA_MB))
        if not quota.isdecimal() or len(quota) > _MAX_QUOTA_DIGITS:
            rule = f"a whole number of at most {_MAX_QUOTA_DIGITS} digits"
            raise make_value_error("REVERIE_STORE_MB", rule, quota)
        self.quota_mb = int(quota) if quota_mb is None else quota_mb

    def put(self, document: Any) -> str:
        """Store `document` and return its key. Raises ReverieError if it cannot be stored."""
        packed = pack_document(document)
        self.put_packed(packed)
        return packed.key

    def put_packed(self, packed: PackedDocument) -> None:
        """Write `packed` unless it is already stored, which costs one `stat` call to find out.

        Raises ReverieError if the store is full or cannot be written.
        """
        if self._contains(packed):
            return
        try:
            with _WRITE_LOCK:
                self.directory.mkdir(0o700, parents=True, exist_ok=True)
                if self._measure_used_bytes() + len(packed.content) > self.quota_mb * 10**6:
                    raise ReverieError(f"The store of facts is full ({self.quota_mb:g} MB).")
                write_atomically(self.directory / packed.key, packed.content)
        except OSError as error:
            raise ReverieError(f"The store of facts cannot be written: {error.strerror}.") from None
        except ReverieError:
            # Another thread or process may have stored the same document in the meantime.
            if not self._contains(packed):
                raise

    def _contains(self, packed: PackedDocument) -> bool:
        try:
            return (self.directory / packed.key).stat().st_size == len(packed.content)
        except OSError:
            return False

    def _measure_used_bytes(self) -> int:
        used_bytes = 0
        with os.scandir(self.directory) as entries:
            for entry in entries:
                # Another process may rename its temporary file after it is listed.
                with suppress(FileNotFoundError):
                    used_bytes += max(entry.stat().st_size, _DISK_BLOCK_BYTES)
        return used_bytes

    def get(self, key: str) -> Any:
        """Return the document stored under `key`. Raises ReverieError if absent or damaged."""
        if _KEY_PATTERN.fullmatch(key):
            with suppress(OSError):
                return decompress_document((self.directory / key).read_bytes())
        raise ReverieError(
            "Its facts are kept on the computer that made it, and are not on this one. "
            "Ask for the saved file instead."
        )
