"""Converts documents to and from gzipped JSON."""

import gzip
import io
import json
import zlib
from typing import Any

from reverie.data.limits import MAX_FILE_BYTES
from reverie.errors import ReverieError

MAX_UNPACKED_BYTES = 2 * MAX_FILE_BYTES
_GZIP_MAGIC = b"\x1f\x8b"
# Smaller documents may go into a link, so they get the best compression instead of the fastest.
_LARGE_DOCUMENT_BYTES = 100_000


def is_compressed(content: bytes) -> bool:
    """Return whether `content` starts with the gzip signature."""
    return content.startswith(_GZIP_MAGIC)


def compress_document(document: Any) -> bytes:
    """Return `document` as gzipped JSON, deterministically. Raises ReverieError if too large."""
    encoded = json.dumps(document, separators=(",", ":")).encode()
    level = 9 if len(encoded) < _LARGE_DOCUMENT_BYTES else 1
    compressed = gzip.compress(encoded, level, mtime=0)
    if len(encoded) > MAX_UNPACKED_BYTES or len(compressed) > MAX_FILE_BYTES:
        raise ReverieError(
            f"The run is too large to save: {len(encoded) / 10**6:,.0f} MB uncompressed and "
            f"{len(compressed) / 10**6:,.0f} MB compressed. The limits are "
            f"{MAX_UNPACKED_BYTES // 10**6} MB and {MAX_FILE_BYTES // 10**6} MB."
        )
    return compressed


def decompress_document(content: bytes, max_bytes: int = MAX_UNPACKED_BYTES) -> Any:
    """Return the JSON value in the gzipped `content`.

    Raises ReverieError if `content` is invalid or decompresses to more than `max_bytes`.
    """
    if not is_compressed(content):
        raise ReverieError("The data is not a saved Reverie run: it has no gzip header.")
    try:
        encoded = gzip.GzipFile(fileobj=io.BytesIO(content)).read(max_bytes + 1)
    except OSError, EOFError, zlib.error:
        raise ReverieError("The compressed data is cut short or damaged.") from None
    if len(encoded) > max_bytes:
        raise ReverieError(
            f"The decompressed data is larger than the limit of {max_bytes // 10**6} MB."
        )
    try:
        return json.loads(encoded)
    except ValueError, RecursionError:
        raise ReverieError("The data is not a saved Reverie run: it is not valid JSON.") from None
