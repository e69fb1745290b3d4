"""Shortens the labels of a chart, and keeps different labels distinguishable."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from explorer.ui.html import truncate

MAX_ROW_LABEL_LENGTH = 27

_MAX_SOURCE_LENGTH = 200
_MIN_PART_LENGTH = 3
_TAIL_FRACTION = 0.38


def shorten_labels[Key](labels: Mapping[Key, str], max_length: int) -> dict[Key, str]:
    """Return `labels` with visible whitespace, each in at most `max_length` characters.

    A long label loses its middle. Labels that would then be equal show where they differ instead.
    """
    return dict(zip(labels, _shorten_all(tuple(labels.values()), max_length), strict=True))


@lru_cache(maxsize=64)
def _shorten_all(labels: tuple[str, ...], max_length: int) -> list[str]:
    texts = [truncate(label, _MAX_SOURCE_LENGTH) for label in labels]
    long_texts = {text for text in texts if len(text) > max_length}
    tail_length = round(max_length * _TAIL_FRACTION)
    head_length = max_length - tail_length - 1
    shortened = {text: f"{text[:head_length]}…{text[-tail_length:]}" for text in long_texts}
    kept_indices = {text: {0} for text in long_texts}
    # Each pass adds a part to the labels that are still equal, and a part needs some characters.
    for _ in range(max_length // _MIN_PART_LENGTH - 1):
        for group in _find_collisions(shortened):
            index = _find_first_difference(group)
            for text in group:
                kept_indices[text].add(index)
                shortened[text] = _keep_parts(text, sorted(kept_indices[text]), max_length)
    return [shortened.get(text, text) for text in texts]


def _find_collisions(shortened: Mapping[str, str]) -> list[list[str]]:
    """Return the groups of keys of `shortened` that have the same value."""
    groups = defaultdict(list)
    for text, label in shortened.items():
        groups[label].append(text)
    return [texts for texts in groups.values() if len(texts) > 1]


def _find_first_difference(texts: Iterable[str]) -> int:
    columns = zip(*texts, strict=False)
    return sum(1 for _ in takewhile(lambda characters: len(set(characters)) == 1, columns))


def _keep_parts(text: str, indices: Sequence[int], max_length: int) -> str:
    """Return equal parts of `text` at the ascending `indices`, with an ellipsis for each gap."""
    part_length = max_length // len(indices) - 1
    label, stop = "", 0
    for index in indices:
        word_start = text.rfind(" ", 0, index) + 1
        start = max(word_start, index - part_length // 2, stop)
        label += ("…" if start > stop else "") + text[start : start + part_length]
        stop = start + part_length
    return f"{label}…" if stop < len(text) else label
