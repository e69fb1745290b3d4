"""A compact index of facts by question, and of questions by their tokens in any order."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from reverie.core.tokens import Tokens
from reverie.storage.arrays import Array

HELD_OUT_STEP = 2**62
"""The step of a held-out fact, which is later than every real step."""
_UNSEEN = -1


class IndexedFact(NamedTuple):
    """A fact and the step at which it was first taught, or `HELD_OUT_STEP`."""

    step: int
    fact: Tokens


class FactIndex(Mapping[Tokens, tuple[IndexedFact, ...]]):
    """Maps each question to its distinct facts, in training order."""

    def __init__(self, examples: Iterable[tuple[Tokens, int]], questions: Iterable[Tokens]) -> None:
        """Index `examples`, which are pairs of a fact and its step.

        `questions` is empty, or lists the questions of `examples` in order of first occurrence.
        Its tuples are then reused as keys, which saves memory.
        """
        self._question_ids: dict[Tokens, int] = dict.fromkeys(questions, _UNSEEN)
        self._first_steps = array("q")
        self.first_facts: list[Tokens] = []
        """The first fact of each question, by question id."""
        self.additional_facts: dict[Tokens, dict[Tokens, int]] = {}
        """For each question with several answers, the step of each fact after the first."""
        for fact, step in examples:
            question = fact[:-1]
            question_id = self._question_ids.get(question, _UNSEEN)
            if question_id == _UNSEEN:
                self._question_ids[question] = len(self.first_facts)
                self.first_facts.append(fact)
                self._first_steps.append(step)
            elif fact != self.first_facts[question_id]:
                self.additional_facts.setdefault(question, {}).setdefault(fact, step)

    def __getitem__(self, question: Tokens) -> tuple[IndexedFact, ...]:
        question_id = self._question_ids[question]
        first = IndexedFact(self._first_steps[question_id], self.first_facts[question_id])
        if question not in self.additional_facts:
            return (first,)
        steps_by_fact = self.additional_facts[question]
        return first, *(IndexedFact(step, fact) for fact, step in steps_by_fact.items())

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, without the cached string hashes, which are per process."""
        return {name: value for name, value in vars(self).items() if name != "_hash_index"}

    def __iter__(self) -> Iterator[Tokens]:
        return iter(self._question_ids)

    def __len__(self) -> int:
        return len(self._question_ids)

    def find_permutations(self, question: Tokens) -> list[Tokens]:
        """Return the indexed permutations of `question`, itself included, in training order."""
        hashes, question_ids = self._hash_index
        key = _hash_unordered([question])[0]
        candidate_ids = question_ids[hashes.searchsorted(key) : hashes.searchsorted(key, "right")]
        candidates = self._get_questions(candidate_ids)
        return [candidate for candidate in candidates if sorted(candidate) == sorted(question)]

    def iter_disputed_groups(self) -> Iterator[list[Tokens]]:
        """Iterate over each group of permuted questions whose answers differ, in training order.

        Hash collisions and questions with several answers can add false positives.
        """
        return map(self._get_questions, self._disputed_groups)

    @cached_property
    def _disputed_groups(self) -> list[Array]:
        """The question ids of each group. Every symmetric template searches the same groups."""
        hashes, question_ids = self._hash_index
        answer_keys = np.fromiter(
            (hash(fact[-1]) for fact in self.first_facts), np.int64, len(self)
        )
        # A question with several answers gets a unique key, so that its group is always yielded.
        multivalued_ids = [self._question_ids[question] for question in self.additional_facts]
        answer_keys[multivalued_ids] = multivalued_ids
        answer_keys = answer_keys[question_ids]
        is_disputed = (hashes[1:] == hashes[:-1]) & (answer_keys[1:] != answer_keys[:-1])
        disputed_hashes = np.unique(hashes[1:][is_disputed])
        starts = hashes.searchsorted(disputed_hashes)
        stops = hashes.searchsorted(disputed_hashes, "right")
        order = question_ids[starts].argsort().tolist()
        return [question_ids[starts[index] : stops[index]] for index in order]

    def _get_questions(self, question_ids: Array) -> list[Tokens]:
        return [self.first_facts[question_id][:-1] for question_id in question_ids.tolist()]

    @cached_property
    def _hash_index(self) -> tuple[Array, Array]:
        """The sorted order-independent hashes of the questions, and the question id of each."""
        hashes = _hash_unordered(list(self))
        question_ids = hashes.argsort(kind="stable")
        return hashes[question_ids], question_ids


def _hash_unordered(questions: list[Tokens]) -> Array:
    """Return the sum of the token hashes of each of `questions`."""
    lengths = np.fromiter(map(len, questions), np.intp, len(questions))
    hashes = np.fromiter(map(hash, chain.from_iterable(questions)), np.int64, lengths.sum())
    return np.add.reduceat(hashes, lengths.cumsum() - lengths)
