"""The log of observed tokens, from which all cell state is derived."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import chain

import numpy as np

from reverie.core.tokens import MAX_FACT_TOKENS, Text, Tokens, format_tokens, normalise, split_words
from reverie.core.vocabulary import UNKNOWN, EncodedFacts, QueryVocabulary, Vocabulary
from reverie.core.windows import Window, Windows, slice_windows
from reverie.storage.arrays import Array, GrowableArray, find_first_occurrences

_NEVER = (1 << 31) - 1


class SegmentKind(IntEnum):
    """How the tokens between two boundaries are interpreted."""

    FACT = 0
    STREAM = 1
    CHARS = 2
    WORDS = 3


_KINDS = tuple(SegmentKind)
_TEXT_KINDS = (SegmentKind.CHARS, SegmentKind.WORDS)


class History:
    """The observed tokens, divided into closed segments and an open tail.

    A step is an index into `tokens`. `ends` and `kinds` hold the exclusive end step and the
    `SegmentKind` of each closed segment. Windows in a stream have at most `min_window_width`
    tokens.
    """

    def __init__(self, min_window_width: int) -> None:
        self.min_window_width = min_window_width
        self.vocabulary = Vocabulary()
        self.tokens = GrowableArray()
        self.ends = GrowableArray()
        self.kinds = GrowableArray(np.int8)
        self._first_token_steps = GrowableArray()
        self._text_kind: SegmentKind | None = None
        self._shares_vocabulary = False
        # The first step at which each question length, and each kind of stream, counts as trained.
        # Snapshots share these dictionaries, so they are replaced and never modified.
        self._length_since: dict[int, int] = {}
        self._kind_since: dict[SegmentKind, int] = {}
        self._max_question_length = 0
        self.tail_start = 0
        """The step at which the open segment starts."""
        self.is_closing = False
        """Whether a write is between appending its tokens and closing them, for other threads."""

    @property
    def step(self) -> int:
        """The number of tokens observed."""
        return len(self.tokens.values)

    @property
    def vocabulary_size(self) -> int:
        """The number of distinct tokens observed. A shared `vocabulary` may contain more."""
        return len(self._first_token_steps.values)

    @property
    def max_window_width(self) -> int:
        """The number of a question's newest tokens that can affect its prediction."""
        return max(self.min_window_width, self._max_question_length)

    def contains_token(self, token: str) -> bool:
        """Return whether `token` has been observed."""
        return self.vocabulary.ids.get(token, UNKNOWN) < self.vocabulary_size

    @property
    def tail_kind(self) -> SegmentKind:
        """The kind of the open segment: a stream, unless it is short and follows a fact."""
        if self._text_kind is not None:
            return self._text_kind
        if self.has_facts and self._tail_fits_fact:
            return SegmentKind.FACT
        return SegmentKind.STREAM

    @property
    def has_facts(self) -> bool:
        """Whether a segment has been closed as a fact."""
        return bool(self._length_since)

    @property
    def _tail_fits_fact(self) -> bool:
        return self.step - self.tail_start <= MAX_FACT_TOKENS

    def get_kind_at(self, step: int) -> SegmentKind:
        """Return the kind of the segment that contains the token at `step`."""
        if step >= self.tail_start:
            return self.tail_kind
        return _KINDS[int(self.kinds.values[self._find_segment(step)])]

    def _find_segment(self, step: int) -> int:
        """Return the number of closed segments that end at or before `step`."""
        return int(self.ends.values.searchsorted(np.int32(step), "right"))

    def observe(self, tokens: Sequence[str]) -> None:
        """Append `tokens` to the open segment."""
        self._append_tokens(self._get_writable_vocabulary().add(tokens))

    def end_fact(self) -> None:
        """Close the open segment, as a fact unless it is text or exceeds `MAX_FACT_TOKENS`."""
        is_fact = self._text_kind is None and self._tail_fits_fact
        self._close_tail(SegmentKind.FACT if is_fact else self.tail_kind)

    def add_facts(self, facts: EncodedFacts, epochs: int) -> None:
        """Close the open segment, then append `facts` `epochs` times, one segment per fact."""
        if not (len(facts.lengths) and epochs):
            return
        ids = self._get_writable_vocabulary().add(facts.tokens)[facts.codes]
        self._close_tail(self.tail_kind)
        self.is_closing = True
        self._append_tokens(np.tile(ids, epochs) if epochs > 1 else ids)
        lengths = np.tile(facts.lengths, epochs)
        ends = self.tail_start + np.cumsum(lengths)
        first_ends = np.full(MAX_FACT_TOKENS + 1, _NEVER)
        np.minimum.at(first_ends, lengths, ends)
        for length in np.flatnonzero(first_ends != _NEVER).tolist():
            self._record_question(length - 1, int(first_ends[length]))
        self.ends.extend(ends)
        self.kinds.extend(np.full(len(ends), SegmentKind.FACT))
        self.tail_start = self.step
        self.is_closing = False

    def add_segment(self, tokens: Sequence[str], kind: SegmentKind, closed: bool = False) -> None:
        """Start a segment of `kind` with `tokens`. Unless it is `closed`, `observe` extends it."""
        ids = self._get_writable_vocabulary().add(tokens)
        self._close_tail(self.tail_kind)
        self._text_kind = kind if kind in _TEXT_KINDS else None
        self.is_closing = closed
        self._append_tokens(ids)
        if closed:
            self._close_tail(kind)
            self.is_closing = False

    def iter_segments(self) -> Iterator[tuple[SegmentKind, Tokens, bool]]:
        """Yield `(kind, tokens, is_closed)` for each segment, in order."""
        tokens = tuple(map(self.vocabulary.tokens.__getitem__, self.tokens.values.tolist()))
        ends = self.ends.values.tolist()
        for start, stop, kind in zip([0, *ends], ends, self.kinds.values.tolist(), strict=False):
            yield _KINDS[kind], tokens[start:stop], True
        if self.step > self.tail_start:
            yield self.tail_kind, tokens[self.tail_start :], False

    def get_snapshot(self) -> History:
        """Return a copy that later writes to this history do not change. It shares its arrays."""
        snapshot = History.__new__(History)
        snapshot.__dict__ = self.__dict__.copy()
        snapshot.tokens = self.tokens.get_prefix(None)
        snapshot.ends = self.ends.get_prefix(None)
        snapshot.kinds = self.kinds.get_prefix(None)
        snapshot._first_token_steps = self._first_token_steps.get_prefix(None)
        snapshot._shares_vocabulary = True
        return snapshot

    def get_prefix(self, step: int) -> History:
        """Return the history as of `step`. It shares its arrays with this one."""
        prefix, closed_count = self.get_snapshot(), self._find_segment(step)
        prefix.tokens = self.tokens.get_prefix(step)
        prefix.ends = self.ends.get_prefix(closed_count)
        prefix.kinds = self.kinds.get_prefix(closed_count)
        prefix.tail_start = int(prefix.ends.values[-1]) if closed_count else 0
        prefix._first_token_steps = self._first_token_steps.get_prefix(
            int(self._first_token_steps.count_below(step))
        )
        prefix._length_since = {
            length: since for length, since in self._length_since.items() if since <= step
        }
        prefix._max_question_length = max(prefix._length_since, default=0)
        # Only closed segments count: the prefix's open tail may still be closed as a fact.
        prefix._kind_since = {
            kind: since for kind, since in self._kind_since.items() if since <= prefix.tail_start
        }
        kind = self.get_kind_at(step - 1) if step > prefix.tail_start else None
        prefix._text_kind = kind if kind in _TEXT_KINDS else None
        return prefix

    def is_tail_reinterpreted(self, steps: Array) -> Array:
        """Return, for each of `steps`, whether the tail of `get_prefix(step)` has another kind.

        The start of the first fact is read as a stream, and the start of a later stream as a fact.
        """
        segments = self.ends.count_below(steps + 1)
        offsets = steps - np.concatenate([[0], self.ends.values], dtype=np.int32)[segments]
        kinds = np.append(self.kinds.values, np.int8(self.tail_kind))[segments]
        first_fact_end = min(self._length_since.values(), default=_NEVER)
        is_fact = (first_fact_end <= steps) & (offsets <= MAX_FACT_TOKENS)
        return np.asarray(
            (offsets > 0) & (kinds == np.where(is_fact, SegmentKind.STREAM, SegmentKind.FACT))
        )

    def with_min_width(self, min_window_width: int) -> History:
        """Return this history with another `min_window_width`. It shares its arrays."""
        history = self.get_prefix(self.step)
        history.min_window_width = min_window_width
        history._kind_since = {}
        stream_segments = np.flatnonzero(self.kinds.values != SegmentKind.FACT)
        for segment in stream_segments[
            np.unique(self.kinds.values[stream_segments], return_index=True)[1]
        ]:
            start = int(self.ends.values[segment - 1]) if segment else 0
            history._record_stream(start, int(self.ends.values[segment]), self.get_kind_at(start))
        return history

    def create_window_parser(self) -> Callable[[Text], Tokens]:
        """Return a function that tokenises a window in the same way as the training input."""
        parse_question = self.vocabulary.create_tokeniser(self.vocabulary_size).read
        if not (
            self._has_stream_kind(SegmentKind.CHARS) or self._has_stream_kind(SegmentKind.WORDS)
        ):
            return parse_question
        parse_prose = normalise if self._has_stream_kind(SegmentKind.CHARS) else split_words
        has_facts = self.has_facts

        def parse_window(window: Text) -> Tokens:
            if not isinstance(window, str):
                return parse_question(window)
            if has_facts and self._is_possible_question(tokens := parse_question(window)):
                return tokens
            return tuple(parse_prose(window))

        return parse_window

    def format_window(self, tokens: Tokens) -> str:
        """Return text that `create_window_parser` parses as `tokens`."""
        if not self._is_possible_question(tokens):
            for kind, separator in ((SegmentKind.CHARS, ""), (SegmentKind.WORDS, " ")):
                if self._has_stream_kind(kind):
                    return separator.join(tokens)
        return format_tokens(tokens)

    @property
    def has_prose(self) -> bool:
        """Whether a stream has been trained."""
        return self._get_first_stream_step() <= self.step

    def has_prose_at(self, steps: Array) -> Array:
        """Return, for each of `steps`, whether a stream had been trained by then."""
        return steps >= self._get_first_stream_step()

    def has_question_length(self, lengths: Array, steps: Array) -> Array:
        """Return, for each i, whether a question of length `lengths[i]` came by `steps[i]`."""
        return np.asarray(self._get_length_steps()[np.minimum(lengths, MAX_FACT_TOKENS)] <= steps)

    def _get_length_steps(self) -> Array:
        """Return `_length_since` as an array indexed by length."""
        steps = np.full(MAX_FACT_TOKENS + 1, _NEVER)
        steps[list(self._length_since)] = list(self._length_since.values())
        return steps

    def is_answer_step(self, steps: Array) -> Array:
        """Return, for each of `steps`, whether its token is the last of a closed fact."""
        segments = self.ends.count_below(steps + 1)
        is_answer = segments < self.ends.count_below(steps + 2)
        is_answer[is_answer] = self.kinds.values[segments[is_answer]] == SegmentKind.FACT
        return is_answer

    def precedes_only_answers(self, lengths: Array) -> Array:
        """Return, for each of `lengths`, whether every training window of it is a question."""
        if self._kind_since:
            return np.zeros(len(lengths), bool)
        return lengths >= max(self._max_question_length, self.step - self.tail_start)

    def find_question_lengths(self, prefix: Tokens) -> set[int]:
        """Return the lengths of the trained questions that start with or equal `prefix`."""
        if len(prefix) > self._max_question_length or not all(map(self.contains_token, prefix)):
            return set()
        ends = self.ends.values
        lengths = np.diff(ends, prepend=0) - 1
        selected = np.flatnonzero(
            (self.kinds.values == SegmentKind.FACT) & (lengths >= len(prefix))
        )
        for offset, token in enumerate(prefix):
            steps = ends[selected] - 1 - lengths[selected] + offset
            selected = selected[self.tokens.values[steps] == self.vocabulary.ids[token]]
        return set(np.unique(lengths[selected]).tolist())

    def list_training_examples(self, start: int) -> list[tuple[Window, int]]:
        """Return the window and the token id at each step from `start` on."""
        first = self._find_segment(start)
        segment_start = int(self.ends.values[first - 1]) if first else 0
        ends, kinds = self.ends.values[first:].tolist(), self.kinds.values[first:].tolist()
        if self.tail_start < self.step:
            ends, kinds = [*ends, self.step], [*kinds, self.tail_kind]
        examples, names = [], self.vocabulary.tokens
        for end, kind in zip(ends, kinds, strict=True):
            in_stream = kind != SegmentKind.FACT
            width = self.min_window_width if in_stream else MAX_FACT_TOKENS
            tokens = tuple(
                self.tokens.values[max(segment_start, start - width) : end].tolist()[::-1]
            )
            examples += [
                (Window(tokens[age + 1 : age + 1 + width], True, in_stream, names), tokens[age])
                for age in reversed(range(end - start))
            ]
            segment_start = start = end
        return examples

    def get_training_windows(self, start: int, stop: int) -> Windows:
        """Return the window that preceded each token in the steps `start:stop`."""
        steps = np.arange(start, stop)
        length, in_stream = self.compute_window_lengths(steps)
        tokens = slice_windows(self.tokens.values, steps, length)
        is_whole = np.ones(len(steps), bool)
        return Windows(tokens, length, is_whole, in_stream, steps, QueryVocabulary(self.vocabulary))

    def compute_window_lengths(self, steps: Array) -> tuple[Array, Array]:
        """Return `(window length, in_stream)` for the token at each of the ascending `steps`."""
        first, last = self.ends.count_below(steps[[0, -1]] + 1).tolist()
        ends = self.ends.values[first:last]
        starts = np.concatenate([self.ends.values[first - 1 : first] if first else [0], ends])
        kinds = np.concatenate([self.kinds.values[first:last], [self.get_kind_at(steps[-1])]])
        segment = np.bincount(steps.searchsorted(ends), minlength=len(steps)).cumsum()
        offsets, in_stream = steps - starts[segment], kinds[segment] != SegmentKind.FACT
        return np.where(in_stream, np.minimum(offsets, self.min_window_width), offsets), in_stream

    def get_query_windows(self, questions: Sequence[Tokens], steps: Array) -> Windows:
        """Return the windows of all `questions` at `steps[0]`, then at `steps[1]`, and so on."""
        query_tokens = list(chain.from_iterable(questions))
        vocabulary = QueryVocabulary(self.vocabulary, query_tokens)
        token_ids = np.fromiter(
            map(vocabulary.ids.__getitem__, query_tokens), np.int32, len(query_tokens)
        )
        sizes = np.fromiter(map(len, questions), np.int64, len(questions))
        ends, sizes = np.tile(np.cumsum(sizes), len(steps)), np.tile(sizes, len(steps))
        is_length_trained = self._get_length_steps() <= steps[:, None]
        widths = (is_length_trained * np.arange(MAX_FACT_TOKENS + 1)).max(
            axis=1, initial=self.min_window_width
        )
        widths, steps = np.repeat(widths, len(questions)), np.repeat(steps, len(questions))
        in_stream = self.has_prose_at(steps) & ~self.has_question_length(sizes, steps)
        length = np.minimum(sizes, np.where(in_stream, self.min_window_width, widths))
        tokens = slice_windows(token_ids, ends, length)
        return Windows(tokens, length, length == sizes, in_stream, steps, vocabulary)

    def get_query_window(self, question: Tokens) -> Window:
        """Return the window of one `question` at `step`. Tokens without an id are `UNKNOWN`."""
        in_stream = len(question) not in self._length_since and self.has_prose
        width = self.min_window_width if in_stream else self.max_window_width
        ids = self.vocabulary.ids
        tokens = tuple([ids.get(token, UNKNOWN) for token in question[: -width - 1 : -1]])
        return Window(tokens, len(question) <= width, in_stream, self.vocabulary.tokens, question)

    def to_query_windows(self, question: Tokens, window: Window) -> Windows:
        """Return `window`, the `get_query_window` of `question`, as a batch of one."""
        vocabulary, length = QueryVocabulary(self.vocabulary, question), len(window.tokens)
        token_ids = [vocabulary.ids[token] for token in question[: -length - 1 : -1]]
        return Windows(
            np.array(token_ids, np.int32)[:, None],
            np.array([length], np.int64),
            np.array([window.is_whole]),
            np.array([window.in_stream]),
            np.array([self.step], np.int64),
            vocabulary,
        )

    def _has_stream_kind(self, kind: SegmentKind) -> bool:
        return kind in self._kind_since or self._text_kind is kind

    def _is_possible_question(self, tokens: Tokens) -> bool:
        return len(tokens) in self._length_since and all(map(self.contains_token, tokens))

    def _get_first_stream_step(self) -> int:
        """Return the first step at which a stream is closed or longer than the window."""
        closed_since = min(self._kind_since.values(), default=_NEVER)
        if self.tail_kind is SegmentKind.FACT:
            return closed_since
        return min(closed_since, self.tail_start + self.min_window_width + 1)

    def _get_writable_vocabulary(self) -> Vocabulary:
        """Return `vocabulary`, copying it first if it is shared with another history."""
        if self._shares_vocabulary:
            self.vocabulary = Vocabulary(self.vocabulary.tokens[: self.vocabulary_size])
            self._shares_vocabulary = False
        return self.vocabulary

    def _append_tokens(self, ids: Array) -> None:
        if len(self.vocabulary) > self.vocabulary_size:
            self._first_token_steps.extend(
                self.step + find_first_occurrences(ids, self.vocabulary_size)
            )
        self.tokens.extend(ids)

    def _close_tail(self, kind: SegmentKind) -> None:
        start, end = self.tail_start, self.step
        if start < end:
            if kind is SegmentKind.FACT:
                self._record_question(end - start - 1, end)
            else:
                self._record_stream(start, end, kind)
            self.ends.extend([end])
            self.kinds.extend([int(kind)])
            self.tail_start = end
        self._text_kind = None

    def _record_question(self, length: int, end: int) -> None:
        if length not in self._length_since:
            self._length_since = {**self._length_since, length: end}
            self._max_question_length = max(self._length_since)

    def _record_stream(self, start: int, end: int, kind: SegmentKind) -> None:
        since = min(self._kind_since.get(kind, end), start + self.min_window_width + 1)
        self._kind_since = {**self._kind_since, kind: since}
