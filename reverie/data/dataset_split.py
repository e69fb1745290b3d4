"""The training and test data of a run, after its split and its edits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from reverie.core.history import SegmentKind
from reverie.core.tokens import MAX_FACT_TOKENS, Tokens
from reverie.data.fact_set import TextSegment

_MAX_EXCERPTS = 2000


class Edit(NamedTuple):
    """Replaces every copy of `old` with `new`. If `old` is None it adds, and if `new`, removes."""

    old: Tokens | None
    new: Tokens | None


@dataclass(frozen=True, eq=False)
class DatasetSplit:
    """The facts and text that a run trains on, and those that it is tested on.

    Attributes:
        taught: The facts of one epoch, in training order.
        held_out: The test facts.
        text_segments: The text segments of one epoch.
        held_out_text: The held-out end of the last text segment.
        removed_count: The number of facts that a held-out file removed from training.
    """

    taught: tuple[Tokens, ...]
    held_out: tuple[Tokens, ...]
    text_segments: tuple[TextSegment, ...] = ()
    held_out_text: Sequence[str] = ()
    removed_count: int = 0
    _samples: dict[int, tuple[list[Tokens], list[Tokens]]] = field(default_factory=dict, init=False)

    def with_edits(self, edits: Sequence[Edit], separates_questions: bool = True) -> DatasetSplit:
        """Return this split after `edits`. A fact that they teach is no longer held out.

        With `separates_questions`, neither are the other answers to its question.
        """
        if not edits:
            return self
        replacements, added = _compose_edits(edits)

        def replace_facts(facts: Sequence[Tokens]) -> Iterable[Tokens]:
            return filter(None, map(replacements.get, facts, facts, strict=True))

        taught = (*replace_facts(self.taught), *added)
        edited_facts = {*added, *replacements.values()}
        key = slice(-1 if separates_questions else None)
        released = {fact[key] for fact in taught if fact in edited_facts}
        held_out = tuple(fact for fact in replace_facts(self.held_out) if fact[key] not in released)
        return replace(self, taught=taught, held_out=held_out)

    @cached_property
    def token_count(self) -> int:
        """The number of tokens in one epoch."""
        return sum(map(len, self.taught)) + sum(
            len(segment.tokens) for segment in self.text_segments
        )

    @cached_property
    def answers(self) -> dict[Tokens, Tokens]:
        """The expected answers of each question. Any of them counts as correct."""
        # Keys and one-token answers are shared objects, to save memory on a million facts.
        answers: dict[Tokens, Tokens] = dict.fromkeys(
            chain(self.taught_questions, self.held_out_questions), ()
        )
        interned_answers: dict[str, Tokens] = {}
        multiple_answers: dict[Tokens, dict[str, None]] = {}
        for fact in chain(self._taught_examples, self._held_out_examples):
            question, answer = fact[:-1], interned_answers.setdefault(fact[-1], fact[-1:])
            if not (first_answer := answers[question]):
                answers[question] = answer
            elif first_answer != answer:
                multiple_answers.setdefault(question, dict.fromkeys(first_answer))[fact[-1]] = None
        answers.update((question, tuple(tokens)) for question, tokens in multiple_answers.items())
        return answers

    @cached_property
    def taught_questions(self) -> tuple[Tokens, ...]:
        """The distinct training questions, in order."""
        return tuple(dict.fromkeys(fact[:-1] for fact in self._taught_examples))

    @cached_property
    def held_out_questions(self) -> dict[Tokens, None]:
        """The distinct test questions, as an ordered set."""
        return dict.fromkeys(fact[:-1] for fact in self._held_out_examples)

    @cached_property
    def filtered_answers(self) -> dict[Tokens, Tokens]:
        """The taught answers of each question that also has a held-out fact."""
        questions = {fact[:-1] for fact in self.held_out}
        answers: dict[Tokens, dict[str, None]] = {}
        for fact in self.taught if questions else ():
            if fact[:-1] in questions:
                answers.setdefault(fact[:-1], {})[fact[-1]] = None
        return {question: tuple(tokens) for question, tokens in answers.items()}

    @cached_property
    def answer_frequencies(self) -> dict[str, int]:
        """The number of distinct taught examples that have each answer, most frequent first."""
        return dict(
            Counter(fact[-1] for fact in dict.fromkeys(self._taught_examples)).most_common()
        )

    @cached_property
    def duplicate_count(self) -> int:
        """The number of taught or held-out facts that repeat an earlier one."""
        return len(self.taught) + len(self.held_out) - sum(map(len, self._fact_answers.values()))

    @cached_property
    def multi_answer_questions(self) -> list[Tokens]:
        """The questions whose taught and held-out facts give several answers."""
        return [question for question, tokens in self._fact_answers.items() if len(tokens) > 1]

    def get_taught_answers(self, question: Tokens) -> Tokens:
        """Return the answers that the taught facts give to `question`, in training order."""
        if question in self.held_out_questions:
            return self.filtered_answers.get(question, ())
        return self._fact_answers.get(question, ())

    def sample_questions(self, max_count: int) -> tuple[list[Tokens], list[Tokens]]:
        """Return up to `max_count` taught and `max_count` held-out questions, deterministically."""
        if max_count not in self._samples:
            self._samples[max_count] = (
                _sample_questions(list(self.taught_questions), max_count),
                _sample_questions(list(self.held_out_questions), max_count),
            )
        return self._samples[max_count]

    @cached_property
    def _fact_answers(self) -> dict[Tokens, Tokens]:
        """`answers` without the excerpts of prose."""
        return (DatasetSplit(self.taught, self.held_out) if self.text_segments else self).answers

    @cached_property
    def _taught_examples(self) -> tuple[Tokens, ...]:
        """The taught facts, and excerpts of the last prose segment."""
        texts = [
            segment.tokens for segment in self.text_segments if segment.kind is not SegmentKind.FACT
        ]
        return self.taught + _extract_excerpts(texts[-1] if texts else ())

    @cached_property
    def _held_out_examples(self) -> tuple[Tokens, ...]:
        return self.held_out + _extract_excerpts(self.held_out_text)


def _compose_edits(edits: Sequence[Edit]) -> tuple[dict[Tokens, Tokens | None], list[Tokens]]:
    """Return the final value of each fact that `edits` replace, and the facts that they add."""
    replacements: dict[Tokens, Tokens | None] = {}
    added = []
    # In reverse, `replacements` already holds the combined effect of all later edits.
    for old, new in reversed(edits):
        final = None if new is None else replacements.get(new, new)
        if old is not None:
            replacements[old] = final
        elif final:
            added.append(final)
    return replacements, added[::-1]


def _extract_excerpts(tokens: Sequence[str]) -> tuple[Tokens, ...]:
    """Return evenly spaced slices of `tokens`, each a full window plus the next token."""
    length = min(MAX_FACT_TOKENS, len(tokens) // 2 + 1)
    if length == 1:
        return ()
    start_count = len(tokens) - length + 1
    starts = range(0, start_count, start_count // _MAX_EXCERPTS + 1)
    return tuple(tuple(tokens[start : start + length]) for start in starts)


def _sample_questions(questions: list[Tokens], max_count: int) -> list[Tokens]:
    if len(questions) <= max_count:
        return questions
    indices = np.random.default_rng(0).choice(len(questions), max_count, replace=False)
    return [questions[index] for index in np.sort(indices)]
