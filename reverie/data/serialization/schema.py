"""Converts a run to and from the JSON document that files and links carry."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import cached

from reverie.cells.types import CellType
from reverie.core.history import SegmentKind
from reverie.core.plugins import PluginError
from reverie.core.setting_specs import SETTING_SPECS
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.tokens import MAX_FACT_TOKENS, Tokens, check_fact_length, clean_token
from reverie.data.catalogue import built_in
from reverie.data.dataset_split import Edit
from reverie.data.fact_set import FactSet, TextSegment
from reverie.data.limits import MAX_DISTINCT_TOKENS, MAX_FACTS, check_facts, check_tokens
from reverie.data.run import Run
from reverie.data.serialization.documents import (
    BuiltInReference,
    FactSetDocument,
    RunDocument,
    SequencesDocument,
    StoredReference,
    TextSegmentsDocument,
    TokenList,
    convert_document,
    make_damage_error,
)
from reverie.data.splits import HeldOut
from reverie.errors import ReverieError, make_value_error
from reverie.model.scoring import Muted
from reverie.validation import validate_int

Document = dict[str, Any]
DocumentFetcher = Callable[[str], Any]

FORMAT = "reverie-run"
VERSION = 1
_MAX_VERSION = 1_000_000
_MIN_FACT_TOKENS = 2
_MAX_SEGMENT_TOKENS = 2**31
# Omitted when off or empty, so that releases without these settings can open the run.
_OPTIONAL_SETTINGS = ("rules", "place_value", "slot_binding_rule", "extra_cell_types", "extra_laws")
# These names are in users' files, so they stay the same if an enum member is renamed.
_SEGMENT_KIND_NAMES = {
    SegmentKind.FACT: "fact",
    SegmentKind.STREAM: "stream",
    SegmentKind.CHARS: "chars",
    SegmentKind.WORDS: "words",
}


def prefix_error(error: ReverieError, prefix: str) -> ReverieError:
    """Return an error whose message is `prefix` and then `error`. A PluginError stays one."""
    return (PluginError if isinstance(error, PluginError) else ReverieError)(f"{prefix}{error}")


def check_saveable(run: Run) -> None:
    """Raise ReverieError if `deserialize_run` would reject the document of `run`."""
    try:
        _check_run(run)
    except ReverieError as error:
        raise ReverieError(f"The run cannot be saved. {error}") from None


def serialize_run(run: Run, facts: Document) -> Document:
    """Return the document of `run`. `facts` is its fact set's document, or a reference to it."""
    muted = ([str(cell_type), pattern] for cell_type, pattern in run.muted)
    return {
        "format": FORMAT,
        "version": VERSION,
        "facts": facts,
        "settings": {
            name: value
            for name, value in serialize_settings(run.settings).items()
            if value or name not in _OPTIONAL_SETTINGS
        },
        "held_out": {"kind": run.split.kind, "share": run.split.share, "seed": run.split.seed},
        "epochs": run.epochs,
        "edits": run.edits,
        "muted": sorted(muted, key=str),
        "accepted": sorted(run.accepted),
    }


def serialize_settings(settings: Settings) -> Document:
    """Return the values of `settings`, keyed by the names declared in `SETTING_SPECS`."""
    values = {name: getattr(settings, name) for name in SETTING_SPECS if name != "epochs"}
    return values | {"slot_binding_rule": settings.essential_binding_rule}


def serialize_facts(fact_set: FactSet) -> Document:
    """Return the document of `fact_set`, which lists each token once and refers to it by index."""
    token_ids: dict[str, int] = {}

    def encode_sequences(sequences: Sequence[Sequence[str]]) -> Document:
        tokens = [
            token_ids.setdefault(token, len(token_ids)) for token in chain.from_iterable(sequences)
        ]
        return {"tokens": tokens, "lengths": list(map(len, sequences))}

    segments = fact_set.text_segments
    segment_metadata = [
        [segment.fact_offset, _SEGMENT_KIND_NAMES[segment.kind], segment.closed]
        for segment in segments
    ]
    return {
        "name": fact_set.name,
        "templates": list(map(str, fact_set.templates)),
        "example": fact_set.example,
        "origin": fact_set.origin,
        "facts": encode_sequences(fact_set.facts),
        "tests": encode_sequences(fact_set.tests),
        "passages": encode_sequences([segment.tokens for segment in segments])
        | {"about": segment_metadata},
        "vocabulary": list(token_ids),
    }


def deserialize_run(document: Any, fetch: DocumentFetcher | None = None) -> Run:
    """Return the run in the JSON value `document`.

    `fetch` returns a stored document by its key. Raises ReverieError if `document` is invalid.
    """
    return build_run(parse_run_document(document, fetch), fetch)


def parse_run_document(document: Any, fetch: DocumentFetcher | None = None) -> RunDocument:
    """Return the JSON value `document`, or the one that `fetch` finds for it, as a struct.

    Raises ReverieError if it has another format, a newer version or an invalid structure.
    """
    if fetch and isinstance(document, dict) and "stored" in document:
        document = fetch(convert_document(document, StoredReference).stored)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ReverieError(f"The data is not a saved Reverie run: its format is not {FORMAT!r}.")
    # Checked before the structure, which a newer version may have changed.
    version = validate_int("version", document.get("version"), 1, _MAX_VERSION)
    if version > VERSION:
        raise ReverieError(
            f"The run was saved by a newer Reverie (format {version}; this one reads "
            f"up to {VERSION}). Upgrade to open it."
        )
    return convert_document(document, RunDocument)


def build_run(document: RunDocument, fetch: DocumentFetcher | None = None) -> Run:
    """Return the run that `document` describes, calling `fetch` if its fact set is stored.

    Raises ReverieError if a value is out of range or the run exceeds a file limit.
    """
    held_out = document.held_out
    run = Run(
        _build_fact_set(document.facts, fetch),
        _build_settings(document.settings),
        HeldOut(held_out.kind, held_out.share, held_out.seed),
        document.epochs,
        tuple(Edit(_parse_edit_fact(old), _parse_edit_fact(new)) for old, new in document.edits),
        frozenset(_build_muted(name, pattern) for name, pattern in document.muted),
        frozenset(map(_parse_tokens, document.accepted)),
    )
    _check_run(run)
    return run


def _check_run(run: Run) -> None:
    """Validate the split of `run` and apply the file limits.

    The facts, the tests and the edits can each come from a file, so each has its own limits.
    """
    run.split.check_applicable(run.fact_set)
    _check_fact_set(run.fact_set)
    _check_limits([edit.new for edit in run.edits if edit.new])


# Cached because every change of a setting makes a new run of the same facts.
@cached(WeakKeyDictionary(), key=lambda fact_set: fact_set, lock=Lock())
def _check_fact_set(fact_set: FactSet) -> None:
    _check_limits(fact_set.facts, [segment.tokens for segment in fact_set.text_segments])
    _check_limits(fact_set.tests)


def _check_limits(facts: Sequence[Tokens], segments: Sequence[Sequence[str]] = ()) -> None:
    if len(facts) > MAX_FACTS:
        # A model's history repeats its facts in every epoch, so repeats are not counted.
        check_facts(len(set(facts)))
    if sum(map(len, chain(facts, segments))) > MAX_DISTINCT_TOKENS:
        check_tokens(len(set(chain.from_iterable(chain(facts, segments)))))


def _build_settings(values: Document) -> Settings:
    try:
        return Settings().with_changes(**values)
    except TypeError as error:
        raise make_damage_error(str(error), "$.settings") from None


def _build_muted(cell_type_name: str, pattern: TokenList | None) -> Muted:
    cell_type = CellType.parse(cell_type_name)
    return Muted(cell_type, None if pattern is None else _parse_tokens(pattern))


def _build_fact_set(value: Document, fetch: DocumentFetcher | None) -> FactSet:
    if "built_in" in value:
        reference = convert_document(value, BuiltInReference, "$.facts")
        try:
            return built_in(*reference.built_in)
        except TypeError:
            raise make_damage_error("Wrong number or type of arguments", "$.facts") from None
    if fetch and "stored" in value:
        value = fetch(convert_document(value, StoredReference, "$.facts").stored)
    document = convert_document(value, FactSetDocument, "$.facts")
    vocabulary = _parse_tokens(document.vocabulary)
    facts = _decode_sequences(document.facts, vocabulary, "$.facts.facts")
    return FactSet(
        clean_token(document.name or "Facts"),
        facts,
        tuple(map(Template.parse, document.templates)),
        _parse_tokens(document.example),
        _decode_text_segments(document.passages, vocabulary, len(facts)),
        _decode_sequences(document.tests, vocabulary, "$.facts.tests"),
        tuple(item if isinstance(item, int) else clean_token(item) for item in document.origin),
    )


def _decode_sequences(
    document: SequencesDocument,
    vocabulary: Tokens,
    path: str,
    min_length: int = _MIN_FACT_TOKENS,
    max_length: int = MAX_FACT_TOKENS,
) -> tuple[Tokens, ...]:
    if not all(min_length <= length <= max_length for length in set(document.lengths)):
        raise make_damage_error(f"`lengths` must be from {min_length} to {max_length:,}", path)
    if sum(document.lengths) != len(document.tokens):
        raise make_damage_error("The sum of `lengths` must equal the number of `tokens`", path)
    try:
        tokens = tuple(map(vocabulary.__getitem__, document.tokens))
    except IndexError:
        problem = f"`tokens` must be below the vocabulary size, {len(vocabulary):,}"
        raise make_damage_error(problem, path) from None
    offsets = accumulate(document.lengths, initial=0)
    return tuple(tokens[start:stop] for start, stop in pairwise(offsets))


def _decode_text_segments(
    document: TextSegmentsDocument, vocabulary: Tokens, fact_count: int
) -> tuple[TextSegment, ...]:
    path = "$.facts.passages"
    sequences = _decode_sequences(document, vocabulary, path, 1, _MAX_SEGMENT_TOKENS)
    if len(document.about) != len(sequences):
        raise make_damage_error("`about` and `lengths` must have the same number of items", path)
    segments = []
    for (offset, kind_name, closed), tokens in zip(document.about, sequences, strict=True):
        kind = _find_member(_SEGMENT_KIND_NAMES, kind_name, "A text segment's kind")
        if kind is SegmentKind.FACT and len(tokens) > MAX_FACT_TOKENS:
            raise make_damage_error(f"A fact has more than {MAX_FACT_TOKENS} tokens", path)
        fact_offset = validate_int("A text segment's fact offset", offset, 0, fact_count)
        segments.append(TextSegment(fact_offset, kind, tokens, closed))
    return tuple(segments)


def _find_member[Member](names: Mapping[Member, str], name: str, field: str) -> Member:
    for member, member_name in names.items():
        if member_name == name:
            return member
    raise make_value_error(field, f"one of {', '.join(names.values())}", name)


def _parse_tokens(tokens: TokenList) -> Tokens:
    return tuple(map(clean_token, tokens))


def _parse_edit_fact(tokens: TokenList | None) -> Tokens | None:
    if tokens is None:
        return None
    fact = _parse_tokens(tokens)
    check_fact_length(fact)
    return fact
