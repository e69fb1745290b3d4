"""Exact counts of the tokens that followed a window in the history.

Cells cannot supply these counts: preferences decay, cells are evicted, and a window shorter than
the stream's width has a context cell only at the start of a segment.
"""

from typing import NamedTuple

import numpy as np

from reverie.core.history import History, SegmentKind
from reverie.core.windows import Windows, slice_windows
from reverie.storage.arrays import Array, iter_chunks, pack_pair
from reverie.storage.hash_table import MISSING
from reverie.storage.pattern_index import PatternIndex


class FollowCounts(NamedTuple):
    """For each window, the number of its occurrences before the step at which it is read."""

    window_count: Array
    """Occurrences that any token followed within the same segment."""
    token_count: Array
    """Occurrences that the given token followed."""
    stream_token_count: Array
    """The part of `token_count` that lies in streams, not in facts."""


def count_followers(history: History, windows: Windows, token_ids: Array) -> FollowCounts:
    """Return how often each of `windows` occurs in `history`, and before `token_ids[i]`.

    An empty window has no occurrences. The history is scanned once per distinct window length.
    """
    counts = np.zeros((len(FollowCounts._fields), len(windows)), np.int64)
    for length in np.unique(windows.length[windows.length > 0]).tolist():
        selected = np.flatnonzero(windows.length == length)
        patterns, limits = windows.tokens[:length, selected], windows.steps[selected]
        index = PatternIndex()
        pattern_ids = index.add(patterns)
        steps, in_stream = _find_candidate_steps(history, patterns, int(limits.max()))
        match_ids = np.full(len(steps), MISSING)
        for chunk in iter_chunks(0, len(steps)):
            lengths = np.full(len(steps[chunk]), length)
            match_ids[chunk] = index.find(
                slice_windows(history.tokens.values, steps[chunk], lengths)
            )
        is_match = match_ids != MISSING
        steps, in_stream, match_ids = steps[is_match], in_stream[is_match], match_ids[is_match]

        # Each (pattern, next token) gets a 32-bit id, so that it can be packed with a step.
        keys = [
            pack_pair(match_ids, history.tokens.values[steps]),
            pack_pair(pattern_ids, token_ids[selected]),
        ]
        key_ids = np.unique(np.concatenate(keys), return_inverse=True)[1]
        match_keys, query_keys = np.split(key_ids, [len(steps)])
        counts[:, selected] = (
            _count_before(match_ids, steps, pattern_ids, limits),
            _count_before(match_keys, steps, query_keys, limits),
            _count_before(match_keys[in_stream], steps[in_stream], query_keys, limits),
        )
    return FollowCounts(*counts)


def _find_candidate_steps(history: History, patterns: Array, stop: int) -> tuple[Array, Array]:
    """Return the steps below `stop` that may follow one of `patterns`, and which are in streams.

    Each position is filtered independently, so the result is a superset of the exact matches.
    """
    tokens, length = history.tokens.values[:stop], len(patterns)
    steps = np.flatnonzero(np.isin(tokens[length - 1 : -1], np.unique(patterns[0]))) + length
    for age in range(1, length):
        steps = steps[np.isin(tokens[steps - 1 - age], np.unique(patterns[age]))]
    segments = history.ends.count_below(steps + 1)
    in_one_segment = segments == history.ends.count_below(steps - length + 1)
    kinds = np.append(history.kinds.values, np.int8(history.tail_kind))
    return steps[in_one_segment], kinds[segments[in_one_segment]] != SegmentKind.FACT


def _count_before(keys: Array, steps: Array, query_keys: Array, limits: Array) -> Array:
    """Return, for each query i, the number of `keys` equal to it with a step below `limits[i]`."""
    events = np.sort(pack_pair(keys, steps))
    counts: Array = events.searchsorted(pack_pair(query_keys, limits))
    return counts - events.searchsorted(pack_pair(query_keys, 0))
