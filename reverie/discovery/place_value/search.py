"""Breadth-first search for every base and digit assignment that satisfies a set of facts.

The last k characters of a fact give an equation modulo `base ** k`. The search always applies the
equation with the fewest unassigned characters, to all partial assignments at once.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reverie.discovery.place_value.numerals import MAX_BASE, Fact, Hypothesis, split_sign
from reverie.discovery.place_value.screening import Candidate

type _Integers = NDArray[np.int64]

# The extra base stands for all larger ones, so facts with no carry never determine the base.
_MAX_SEARCHED_BASE = MAX_BASE + 1
# The product of two suffixes must fit in int64.
_MAX_SUFFIX_LENGTH = 7
_MAX_ASSIGNMENTS = 200_000
_MAX_UNCONFIRMED_FAILURES = 1


class SearchLimitError(Exception):
    """The facts allow more partial assignments than the search holds."""


class _Assignments(NamedTuple):
    """Parallel arrays with one item per partial assignment."""

    bases: _Integers
    used_masks: _Integers
    """Bit d is set if a character has the value d."""
    values: dict[str, _Integers]

    def select(self, indices: NDArray[np.intp]) -> _Assignments:
        values = {character: column[indices] for character, column in self.values.items()}
        return _Assignments(self.bases[indices], self.used_masks[indices], values)

    def extend(self, character: str) -> _Assignments:
        """Return every extension that gives `character` an unused digit value."""
        free_masks = ((1 << self.bases) - 1) & ~self.used_masks
        if np.bitwise_count(free_masks).sum() > _MAX_ASSIGNMENTS:
            raise SearchLimitError
        indices, digits = np.nonzero(free_masks[:, None] & (1 << np.arange(_MAX_SEARCHED_BASE)))
        bases, used_masks, values = self.select(indices)
        return _Assignments(bases, used_masks | (1 << digits), {**values, character: digits})


class _Equation(NamedTuple):
    """The last `suffix_length` columns of `fact`."""

    fact: Fact
    suffix_length: int
    characters: str
    """The distinct characters, in an order that does not depend on their code points."""
    is_identity: bool
    """Whether the answer's suffix repeats an operand's, as in x + 0 = x, which leaves x free."""


class DigitSearch:
    """The assignments that satisfy the facts added so far, under one `candidate`."""

    def __init__(self, candidate: Candidate) -> None:
        self._operation, self._sign = candidate.operation, candidate.sign
        bases = np.arange(candidate.min_base, _MAX_SEARCHED_BASE + 1, dtype=np.int64)
        self._assignments = _Assignments(bases, np.zeros_like(bases), {})
        self._confirmation_count = 0
        self.fitted_indices: set[int] = set()
        """The facts that changed the assignments. No other fact affects the result."""

    def __len__(self) -> int:
        return len(self._assignments.bases)

    def add_facts(self, facts: Mapping[int, Fact]) -> bool:
        """Apply `facts`, keyed by index, skipping each one that no assignment satisfies.

        Returns False if so many are skipped that a fitted fact is probably wrong.
        Raises `SearchLimitError` if the assignments exceed the limit.
        """
        pending = {index: self._build_equation(fact, 1) for index, fact in facts.items()}
        unassigned = {
            index: set(equation.characters).difference(self._assignments.values)
            for index, equation in pending.items()
        }
        failure_count = 0
        while pending:
            index = self._select_equation(pending, unassigned)
            fact, suffix_length, _, _ = equation = pending.pop(index)
            new_characters = unassigned.pop(index)
            assignments = self._apply_equation(equation)
            if not len(assignments.bases):
                failure_count += 1
                if failure_count > _MAX_UNCONFIRMED_FAILURES + self._confirmation_count // 2:
                    return False
                continue
            if new_characters or len(assignments.bases) < len(self):
                self.fitted_indices.add(index)
                self._assignments = assignments
                for characters in unassigned.values():
                    characters -= new_characters
            else:
                self._confirmation_count += 1
            if suffix_length < min(max(map(len, fact)), _MAX_SUFFIX_LENGTH):
                pending[index] = self._build_equation(fact, suffix_length + 1)
                unassigned[index] = set(pending[index].characters).difference(assignments.values)
            if len(self) == 1 and len(assignments.values) == assignments.bases[0]:
                break
        return True

    def iter_hypotheses(self) -> Iterator[Hypothesis]:
        """Yield the hypothesis of each assignment, in ascending order of base."""
        bases, _, values = self._assignments
        for index, base in enumerate(bases.tolist()):
            digit_values = {character: int(column[index]) for character, column in values.items()}
            yield Hypothesis(self._operation, base, digit_values, self._sign)

    def _build_equation(self, fact: Fact, suffix_length: int) -> _Equation:
        suffixes = [split_sign(token, self._sign)[1][-suffix_length:] for token in fact]
        characters = "".join(dict.fromkeys("".join(suffixes)))
        return _Equation(fact, suffix_length, characters, suffixes[2] in suffixes[:2])

    def _select_equation(
        self, pending: Mapping[int, _Equation], unassigned: Mapping[int, set[str]]
    ) -> int:
        """Return the index of the equation that should leave the fewest assignments."""
        for index, characters in unassigned.items():
            if not characters:
                return index
        has_values = bool(self._assignments.values)
        costs = {
            index: len(characters) + (has_values and pending[index].is_identity)
            for index, characters in unassigned.items()
        }
        min_cost = min(costs.values())
        equation_counts = Counter(
            frozenset(characters)
            for index, characters in unassigned.items()
            if not pending[index].is_identity
        )

        def count_completed_equations(index: int) -> int:
            return sum(
                equation_counts[frozenset(subset)]
                for size in (1, 2, 3)
                for subset in combinations(unassigned[index], size)
            )

        cheapest = (index for index, cost in costs.items() if cost == min_cost)
        return max(cheapest, key=count_completed_equations)

    def _apply_equation(self, equation: _Equation) -> _Assignments:
        """Return the extensions of the current assignments that satisfy `equation`."""
        fact, suffix_length, characters, _ = equation
        assignments = self._assignments
        for character in characters:
            if character not in assignments.values:
                assignments = assignments.extend(character)
        bases, _, values = assignments
        terms, conditions = [], []
        for token in fact:
            factor, digits = split_sign(token, self._sign)
            first, *rest = list(digits[-suffix_length:])
            magnitudes = values[first]
            if len(digits) == suffix_length and len(token) > 1:
                conditions.append(magnitudes != 0)
            for character in rest:
                magnitudes = magnitudes * bases + values[character]
            terms.append(magnitudes if factor > 0 else -magnitudes)
        residuals = self._operation.compute_result(terms[0], terms[1]) - terms[2]
        if suffix_length < max(map(len, fact)):
            residuals %= bases**suffix_length
        is_satisfied = residuals == 0
        for condition in conditions:
            is_satisfied &= condition
        return assignments if is_satisfied.all() else assignments.select(is_satisfied.nonzero()[0])
