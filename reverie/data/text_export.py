"""A run's facts or prose as a text file that the reader parses back to the same tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from reverie.core.history import SegmentKind
from reverie.core.tokens import Tokens, normalise, split_words
from reverie.data.exports import format_facts
from reverie.data.fact_set import TextSegment
from reverie.data.limits import MAX_FILE_BYTES, check_bytes, check_facts, check_tokens
from reverie.data.readers.dispatch import read_bytes
from reverie.data.readers.options import Recipe
from reverie.data.run import Run
from reverie.errors import ReverieError

_FILE_NAME = "export.txt"
# The second adds a byte order mark, for content whose encoding would be misdetected.
_ENCODINGS = ("utf-8", "utf-8-sig")
# The reader rejects NUL and converts CR to LF, and UTF-8 has no surrogates.
_UNREADABLE_CHARACTER = re.compile(r"[\x00\r\ud800-\udfff]")


def check_text_export(run: Run) -> None:
    """Raise ReverieError if `export_text(run)` would, normally without building the file."""
    try:
        if segment := _get_text_segment(run):
            _check_segment(segment)
        else:
            _check_fact_list(_get_facts(run))
    except ReverieError as error:
        raise _create_export_error(error) from None


def export_text(run: Run) -> bytes:
    """Return the content of a .txt file with the prose of `run`, or its facts, held-out ones last.

    Facts are plain lines if those parse back to the same facts, and otherwise JSON Lines.
    Raises ReverieError if no text file can represent the run.
    """
    check_text_export(run)
    try:
        segment = _get_text_segment(run)
        return _encode_segment(segment) if segment else _encode_facts(_get_facts(run))
    except ReverieError as error:
        raise _create_export_error(error) from None


def _create_export_error(cause: ReverieError) -> ReverieError:
    return ReverieError(f"This run cannot be exported as .txt. {cause} Save it as .reverie.")


def _get_facts(run: Run) -> list[Tokens]:
    return [*run.syllabus.taught, *run.syllabus.held_out]


def _get_text_segment(run: Run) -> TextSegment | None:
    """Return the only segment of `run`, including its held-out end, or None if it has none."""
    segments = run.fact_set.text_segments
    if any(segment.kind is SegmentKind.FACT for segment in segments):
        raise ReverieError("It has a fact that is unfinished or has only one token.")
    if segments and (run.syllabus.taught or run.syllabus.held_out):
        raise ReverieError("It has both prose and facts, and a text file holds only one of them.")
    if len(segments) > 1:
        raise ReverieError(f"It has {len(segments):,} separate texts, and a text file holds one.")
    return segments[0] if segments else None


def _check_fact_list(facts: Sequence[Tokens]) -> None:
    if not facts:
        raise ReverieError("It has no facts.")
    check_facts(len(facts))
    vocabulary = set(chain.from_iterable(facts))
    check_tokens(len(vocabulary))
    max_token_bytes = max(map(len, map(json.dumps, vocabulary))) + len(",")
    if sum(map(len, facts)) * max_token_bytes + 2 * len(facts) > MAX_FILE_BYTES:
        # The upper bound is inconclusive, so only the actual content can decide.
        _encode_facts(facts)


def _encode_facts(facts: Sequence[Tokens]) -> bytes:
    sizes = []
    for content in _generate_fact_encodings(facts):
        sizes.append(len(content))
        with suppress(ReverieError):
            if read_bytes(content, _FILE_NAME).facts == facts:
                return content
    check_bytes(max(sizes))
    raise ReverieError("Its facts would be read back as different facts.")


def _generate_fact_encodings(facts: Sequence[Tokens]) -> Iterator[bytes]:
    """Yield candidate file contents for `facts`, the most legible first."""
    yield format_facts(facts).encode(errors="replace")
    for ensure_ascii, encoding in ((False, "utf-8"), (True, "utf-8"), (True, "utf-8-sig")):
        encoder = json.JSONEncoder(ensure_ascii=ensure_ascii, separators=(",", ":"))
        yield "".join(f"{encoder.encode(fact)}\n" for fact in facts).encode(encoding, "replace")


def _join_segment(segment: TextSegment) -> str:
    tokens = segment.tokens
    return "".join(tokens) if segment.kind is SegmentKind.CHARS else " ".join(tokens) + "\n"


def _check_segment(segment: TextSegment) -> None:
    vocabulary = dict.fromkeys(segment.tokens)
    check_tokens(len(vocabulary))
    for token in vocabulary:
        is_one_token = (
            len(token) == 1 if segment.kind is SegmentKind.CHARS else split_words(token) == [token]
        )
        if not is_one_token or _UNREADABLE_CHARACTER.search(token):
            raise ReverieError(f"The token {token[:40]!r} would not be read back from prose.")
    text = _join_segment(segment)
    check_bytes(len(text.encode(_ENCODINGS[-1])))
    if text.startswith("\ufeff") or normalise(text) != text:
        raise ReverieError("Its text starts with a byte order mark or is not in Unicode NFC.")


def _encode_segment(segment: TextSegment) -> bytes:
    text = _join_segment(segment)
    recipe = Recipe(shape="chars" if segment.kind is SegmentKind.CHARS else "words")
    for content in map(text.encode, _ENCODINGS):
        with suppress(ReverieError):
            parsed = read_bytes(content, _FILE_NAME, recipe).text_segment
            if parsed and _join_segment(parsed) == text:
                return content
    raise ReverieError("Its text would be read back as different tokens.")
