"""The structure of version 1 of the run format. Each field name is a JSON key in users' files.

These structs check types and shapes. Ranges are checked by the objects that are built from them.
"""

import textwrap
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reverie.errors import ReverieError

TokenList = list[str | int]
_MAX_ERROR_LENGTH = 140


class SequencesDocument(Struct):
    """Token sequences, concatenated. Each token is an index into the vocabulary."""

    tokens: list[Annotated[int, Meta(ge=0)]]
    lengths: list[int]


class TextSegmentsDocument(SequencesDocument):
    """`about` holds the fact offset, the kind and the closed flag of each sequence."""

    about: list[tuple[int, str, bool]]


class FactSetDocument(Struct):
    """A fact set, listed in full."""

    name: str | int | None
    templates: list[str]
    example: TokenList
    origin: list[str | int]
    facts: SequencesDocument
    tests: SequencesDocument
    passages: TextSegmentsDocument
    vocabulary: TokenList


class BuiltInReference(Struct):
    """The name of a built-in fact set, followed by its arguments."""

    built_in: Annotated[list[Any], Meta(min_length=1)]


class StoredReference(Struct):
    """The key of a document in a `ContentStore`."""

    stored: str


class HeldOutDocument(Struct, forbid_unknown_fields=True):
    """The specification of a split."""

    kind: str = "none"
    share: int | float = 0.25
    seed: int = 0


class ViewDocument(Struct, forbid_unknown_fields=True):
    """The step, page state and page of a run file. A link has them in its URL instead."""

    step: int | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)
    page: str = ""


class RunDocument(Struct, forbid_unknown_fields=True):
    """The root document of a run file or a link."""

    format: str
    version: int
    facts: dict[str, Any]
    """A `FactSetDocument`, `BuiltInReference` or `StoredReference`, told apart by their keys."""
    settings: dict[str, Any]
    held_out: HeldOutDocument
    epochs: int
    edits: list[tuple[TokenList | None, TokenList | None]]
    muted: list[tuple[str, TokenList | None]]
    accepted: list[TokenList]
    view: ViewDocument = msgspec.field(default_factory=ViewDocument)


def convert_document[Result](value: object, struct_type: type[Result], path: str = "$") -> Result:
    """Return the JSON `value` as a `struct_type`.

    Raises ReverieError, naming the invalid field, if it has another structure. `path` is the
    location of `value` in the root document.
    """
    try:
        return msgspec.convert(value, struct_type)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise make_damage_error(str(error), path) from None


def make_damage_error(problem: str, path: str = "$") -> ReverieError:
    """Return the error for a document whose value at `path` has `problem`."""
    part = "The saved run" if path == "$" else f"`{path}` of the saved run"
    # A problem can quote a key of any length from the file.
    summary = textwrap.shorten(problem, _MAX_ERROR_LENGTH, placeholder="..")
    return ReverieError(f"{part} is damaged: {summary}.")
