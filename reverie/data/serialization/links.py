"""Converts a run and its view state to and from a URL. Reading a link never contacts its host."""

import base64
from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from weakref import WeakKeyDictionary

from cachetools import cached

from reverie.data.fact_set import FactSet
from reverie.data.run import Run
from reverie.data.serialization.compression import compress_document, decompress_document
from reverie.data.serialization.content_store import ContentStore, PackedDocument, pack_document
from reverie.data.serialization.run_file import Saved
from reverie.data.serialization.schema import (
    Document,
    check_saveable,
    deserialize_run,
    prefix_error,
    serialize_facts,
    serialize_run,
)
from reverie.errors import ReverieError, make_value_error

# Well under the URL length that servers and mail clients accept.
_MAX_INLINE_FACTS_LENGTH = 4000
_MAX_INLINE_RUN_LENGTH = 5000
# A fact set with more tokens goes to the store without an attempt to fit it in the link.
_MAX_INLINE_TOKENS = 100_000
_MAX_UNPACKED_BYTES = 5_000_000
_MAX_STEP_DIGITS = 11
_FIELD_PREFIX = "f."
# A link to a static site has the app's path and query in its fragment, which no server receives.
_SITE_MARKER = "#/"


class EncodedRun(NamedTuple):
    """The value of a link's `run` parameter."""

    text: str
    is_portable: bool
    """Whether it opens on any installation, and not only where its facts are stored."""


class _RunEncoding(NamedTuple):
    encoded_run: EncodedRun
    dependencies: tuple[PackedDocument, ...]
    """The documents that must be in the store for `encoded_run` to open."""


def encode_run(run: Run, store: ContentStore) -> EncodedRun:
    """Return `run` encoded for a link, writing any part that does not fit to `store`.

    The encoding is cached and the write is not, so every call restores a deleted document.
    Raises ReverieError if `run` exceeds a limit, or `store` cannot take its documents.
    """
    encoding = _compute_run_encoding(run)
    if isinstance(encoding, str):
        raise ReverieError(encoding)
    for packed in encoding.dependencies:
        store.put_packed(packed)
    return encoding.encoded_run


def build_query_string(encoded_run: EncodedRun, step: int | None, fields: Mapping[str, str]) -> str:
    """Return the query string of a link to `encoded_run` at `step`, with page state `fields`."""
    parameters = {
        key if key == "window" else _FIELD_PREFIX + key: value for key, value in fields.items()
    }
    if step is not None:
        parameters["step"] = str(step)
    parameters["run"] = encoded_run.text
    return urlencode(parameters, quote_via=quote, errors="replace")


def make_link(
    saved: Saved, address: str = "http://localhost:8501", store: ContentStore | None = None
) -> str:
    """Return a link that opens a run in the app.

    Args:
        saved: The run and its view state.
        address: The base URL of the app, or the result of `make_site_address`.
        store: Receives any part that is too large for a URL. The default is the user's store.

    Returns:
        The URL.

    Raises:
        ReverieError: If the run exceeds a file limit, or `store` is full or cannot be written.
    """
    encoded_run = encode_run(saved.run, store or ContentStore())
    query = build_query_string(encoded_run, saved.step, saved.fields)
    return f"{address.rstrip('/')}/{quote(saved.page, safe='', errors='replace')}?{query}"


def make_site_address(url: str) -> str:
    """Return the `address` for `make_link` that gives links to the static site shown at `url`.

    >>> make_site_address("https://example.org/course/?embed=true#/compare?step=3")
    'https://example.org/course/#'
    """
    return urlsplit(url)._replace(query="", fragment="").geturl() + "#"


def split_link(link: str) -> tuple[str, dict[str, str]]:
    """Return the page and the parsed query of a `link` to the app or to a static site.

    Raises:
        ReverieError: If `link` is not a URL.
    """
    address, marker, fragment = "".join(link.split()).partition(_SITE_MARKER)
    try:
        url = urlsplit(f"/{fragment.lstrip('/')}" if marker else address)
    except ValueError:
        raise ReverieError("The link is not a valid URL.") from None
    page = unquote(url.path.rpartition("/")[2]).removesuffix("index.html")
    return page, dict(parse_qsl(url.query, keep_blank_values=True))


def read_link(link: str, store: ContentStore | None = None) -> Saved:
    """Parse a link from `make_link` or from Share in the app or on a static site.

    Args:
        link: The URL. Whitespace in it is ignored.
        store: Holds any part that was too large for a URL. The default is the user's store.

    Returns:
        The run and its view state.

    Raises:
        ReverieError: If `link` is invalid, or needs a document that is not in `store`.
    """
    page, query = split_link(link)
    return read_query(query, store, page)


def read_query(
    query: Mapping[str, str], store: ContentStore | None = None, page: str = ""
) -> Saved:
    """Return the run and view state in the parsed `query` of a link to `page`, as `read_link`."""
    try:
        if "run" not in query and "lesson" in query:
            raise ReverieError("It is a link to a lesson. Paste it into the address bar instead.")
        if "run" not in query:
            raise ReverieError("It holds no run. Copy the whole link from Share.")
        run = deserialize_run(_decode_document(query["run"]), (store or ContentStore()).get)
        step = query.get("step")
        if step is not None and not (step.isdecimal() and len(step) <= _MAX_STEP_DIGITS):
            raise make_value_error("step", "a whole number", step)
        fields = {
            name.removeprefix(_FIELD_PREFIX): text
            for name, text in query.items()
            if name == "window" or name.startswith(_FIELD_PREFIX)
        }
        return Saved(run, None if step is None else int(step), fields, page)
    except ReverieError as error:
        raise prefix_error(error, "This link cannot be opened. ") from None


@cached(WeakKeyDictionary(), key=lambda run: run, lock=Lock())
def _compute_run_encoding(run: Run) -> _RunEncoding | str:
    """Return the encoding of `run`, or an error message, so that a failure is cached too."""
    try:
        check_saveable(run)
        facts, dependencies = _build_facts_reference(run.fact_set)
        document = serialize_run(run, facts)
        if len(text := _encode_document(document)) <= _MAX_INLINE_RUN_LENGTH:
            return _RunEncoding(EncodedRun(text, is_portable=not dependencies), dependencies)
        packed = pack_document(document)
    except ReverieError as error:
        return str(error)
    reference = EncodedRun(_encode_document({"stored": packed.key}), is_portable=False)
    return _RunEncoding(reference, (*dependencies, packed))


@cached(WeakKeyDictionary(), key=lambda fact_set: fact_set, lock=Lock())
def _build_facts_reference(fact_set: FactSet) -> tuple[Document, tuple[PackedDocument, ...]]:
    """Return the `facts` value of a link, and the stored documents that it refers to."""
    if fact_set.origin:
        return {"built_in": fact_set.origin}, ()
    document = serialize_facts(fact_set)
    token_count = sum(len(document[key]["tokens"]) for key in ("facts", "tests", "passages"))
    if (
        token_count < _MAX_INLINE_TOKENS
        and len(_encode_document(document)) <= _MAX_INLINE_FACTS_LENGTH
    ):
        return document, ()
    packed = pack_document(document)
    return {"stored": packed.key}, (packed,)


def _encode_document(document: Document) -> str:
    return base64.urlsafe_b64encode(compress_document(document)).decode().rstrip("=")


def _decode_document(text: str) -> object:
    try:
        content = base64.urlsafe_b64decode(text + "==")
    except ValueError:
        raise ReverieError("Its `run` parameter is cut short or damaged.") from None
    return decompress_document(content, _MAX_UNPACKED_BYTES)
