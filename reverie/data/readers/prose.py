"""Detection and reading of prose."""

import re
from collections import Counter
from collections.abc import Sequence

from reverie.core.history import SegmentKind
from reverie.core.tokens import MAX_FACT_TOKENS, normalise, split_words
from reverie.data.fact_set import TextSegment
from reverie.data.limits import check_tokens
from reverie.data.readers.lines import has_asking_signs
from reverie.data.readers.result import ReadResult

_SENTENCE_BREAK = re.compile(r'\b([^\W\d_]{2,})[.!]["”]? +["“]?(\w)')
_COLUMN_SYNTAX = re.compile(r"[\t|=]|->|[,;][^\W\d_]")
_PUNCTUATION = re.compile(r"[,.;:!?](?!\w)|[，。！？]")
_MAX_SHORT_LINE_TOKENS = 14


def has_running_sentences(sample: Sequence[str]) -> bool:
    """Return whether sentences follow one another within the lines of `sample`."""
    text = "\n".join(sample).strip()
    break_count = sum(
        word.islower() and initial.isupper() for word, initial in _SENTENCE_BREAK.findall(text)
    )
    return (
        text.rstrip('"”’').endswith((".", "!", "?"))
        and break_count >= max(2, len(sample) / 2)
        and not _COLUMN_SYNTAX.search(text)
    )


def is_prose(sample: Sequence[str]) -> bool:
    """Return whether the lines of `sample` are too long or too irregular to be facts."""
    if not sample or has_asking_signs(sample):
        return False
    if has_running_sentences(sample):
        return True
    lengths = Counter(len(split_words(line)) for line in sample)
    if lengths.most_common(1)[0][0] > MAX_FACT_TOKENS:
        return True
    if sum(count for _, count in lengths.most_common(3)) >= 0.7 * len(sample):
        return False
    punctuated_count = sum(bool(_PUNCTUATION.search(line)) for line in sample)
    return not _has_short_lines(sample) or punctuated_count > 0.2 * len(sample)


def _has_short_lines(sample: Sequence[str]) -> bool:
    """Return whether every line of `sample` has the length of a typical fact."""
    return all(2 <= len(split_words(line)) <= _MAX_SHORT_LINE_TOKENS for line in sample)


def read_prose(reading: ReadResult, text: str) -> None:
    """Store `text` in `reading` as characters or words, according to its recipe's shape."""
    tokens: Sequence[str]
    if reading.recipe.shape == "chars":
        kind, tokens = SegmentKind.CHARS, normalise(text)
    else:
        kind, tokens = SegmentKind.WORDS, tuple(split_words(text))
    check_tokens(len(set(tokens)))
    if tokens:
        reading.text_segment = TextSegment(0, kind, tokens)
