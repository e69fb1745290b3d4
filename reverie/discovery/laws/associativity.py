"""The associative law, (a b) c = a (b c), which also covers non-commutative groups."""

from dataclasses import dataclass

import numpy as np

from reverie.core.tokens import format_tokens
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import (
    ABSTAIN,
    MIN_LAW_BITS,
    DerivationStep,
    FactFormatter,
    FitResult,
    Law,
    index_tokens,
    look_up_ids,
    split_validation,
)
from reverie.storage.arrays import Array

_MAX_TOKENS = 256
_MIN_INFORMATIVE_PREDICTIONS = 4
_MIN_VALIDATION_BITS = MIN_LAW_BITS - 2
_VALIDATION_FRACTION = 0.2
_MAX_VALIDATION_FACTS = 20


class AssociativeClosure:
    """A partial operation table over `size` elements that is closed under associativity.

    Attributes:
        table: The product of each pair of elements, or `ABSTAIN`.
        sources: The triple (a, b, c) that implied each entry, or `ABSTAIN` if it was taught.
    """

    def __init__(self, size: int) -> None:
        self.table = np.full((size, size), ABSTAIN)
        self.sources = np.full((size, size, 3), ABSTAIN)

    def add_entries(self, pairs: Array, products: Array) -> bool:
        """Add the `products` of `pairs` and all that they imply. Return False on a conflict."""
        table, (left, right) = self.table, pairs.T
        previous = table[left, right]
        table[left, right], self.sources[left, right] = products, ABSTAIN
        conflicts_with_table = ((previous != ABSTAIN) & (previous != products)).any()
        if conflicts_with_table or (table[left, right] != products).any():
            return False
        previous_count = 0
        while (entry_count := self.count_entries()) > previous_count:
            previous_count = entry_count
            # Reading from a snapshot makes the search breadth-first, so derivations are short.
            snapshot = table.copy()
            if not all(self._infer_entries(middle, snapshot) for middle in range(len(table))):
                return False
        return True

    def count_entries(self) -> int:
        """Return the number of known products."""
        return int((self.table != ABSTAIN).sum())

    def _infer_entries(self, b: int, snapshot: Array) -> bool:
        """Apply (a b) c = a (b c) for all a and c in `snapshot`. Return False on a conflict."""
        a, c = np.flatnonzero(snapshot[:, b] != ABSTAIN), np.flatnonzero(snapshot[b] != ABSTAIN)
        ab, bc = snapshot[a, b], snapshot[b, c]
        left_side, right_side = snapshot[ab][:, c], snapshot[a][:, bc]
        i, j = np.nonzero(left_side != right_side)
        if not len(i):
            return True
        left_side, right_side = left_side[i, j], right_side[i, j]
        if ((left_side != ABSTAIN) & (right_side != ABSTAIN)).any():
            return False
        rows, columns = np.where(left_side == ABSTAIN, [ab[i], c[j]], [a[i], bc[j]])
        is_new = self.table[rows, columns] == ABSTAIN
        entries = rows[is_new], columns[is_new]
        self.table[entries] = np.maximum(left_side, right_side)[is_new]
        self.sources[entries] = np.column_stack([a[i], np.full(len(i), b), c[j]])[is_new]
        return True


@dataclass(frozen=True, eq=False)
class Associative(Law):
    """Answers from the associative closure of the taught table."""

    name = "associativity"
    token_ids: Array
    """The token of each element of `closure`."""
    element_by_token: Array
    closure: AssociativeClosure

    def compute_answers(self, values: Array, steps: Array) -> Array:
        left, right = look_up_ids(self.element_by_token, values.T)
        answers = look_up_ids(self.token_ids, self.closure.table[left, right])
        return np.where((left == ABSTAIN) | (right == ABSTAIN), ABSTAIN, answers)

    def summarise(self, formatter: FactFormatter) -> str:
        return (
            f"Brackets do not matter, which fills {self.closure.count_entries():,} "
            f"of the {self.closure.table.size:,} entries."
        )

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        table, template = self.closure.table, formatter.template
        operator = format_tokens(template.fill("ab")[slice(*template.wildcards)][1:])
        derivation: dict[tuple[int, int], DerivationStep] = {}

        def derive_entry(left: int, right: int) -> None:
            if (left, right) in derivation:
                return
            operands = self.token_ids[[left, right]]
            a, b, c = self.closure.sources[left, right].tolist()
            if a == ABSTAIN:
                index = int(self.facts.find_indices(operands[None])[0])
                derivation[left, right] = formatter.build_trained_step(self.facts, index)
                return
            left_side, right_side = (int(table[a, b]), c), (a, int(table[b, c]))
            known_side = right_side if left_side == (left, right) else left_side
            for premise in ((a, b), (b, c), known_side):
                derive_entry(*premise)
            p, q, r = map(formatter.format_token, self.token_ids[[a, b, c]])
            derivation[left, right] = DerivationStep(
                f"follows: ({p} {operator} {q}) {operator} {r} "
                f"is {p} {operator} ({q} {operator} {r})",
                formatter.build_fact(operands, self.token_ids[table[left, right]]),
            )

        derive_entry(*self.element_by_token[values].tolist())
        return list(derivation.values())


def fit_associative(facts: FactArrays) -> FitResult:
    """Return an `Associative` law if the closure of `facts` is consistent and passes validation."""
    if facts.width != 2:
        return FitResult(None, "It needs two wildcards.")
    operand_counts = np.bincount(facts.values.ravel(), minlength=facts.answers.max() + 1)
    if 2 * np.count_nonzero(operand_counts[facts.answers]) < len(facts):
        return FitResult(
            None, "Most answers never occur as operands, so operations cannot be chained."
        )
    token_ids, elements = index_tokens(np.column_stack([facts.values, facts.answers]))
    if len(token_ids) > _MAX_TOKENS:
        return FitResult(None, f"It is tried on at most {_MAX_TOKENS} tokens.")
    if len(facts) < 2 * len(token_ids):
        return FitResult(None, "There are too few facts for so many tokens.")
    law = Associative(facts, token_ids, elements, AssociativeClosure(len(token_ids)))
    conflict = FitResult(None, "The facts break it: some (a b) c differs from a (b c).")
    training, validation = split_validation(facts, _VALIDATION_FRACTION, _MAX_VALIDATION_FACTS)
    if not law.closure.add_entries(elements[training.values], elements[training.answers]):
        return conflict
    is_correct = law.match_facts(validation)
    if not law.closure.add_entries(elements[validation.values], elements[validation.answers]):
        return conflict
    # An answer that repeats an operand follows from an identity element alone.
    is_informative = (validation.values != validation.answers[:, None]).all(axis=1)
    correct_count = int(is_correct.sum())
    summary = f"It predicted {correct_count} of {len(validation)} facts that were held back from it"
    if (
        (is_correct & is_informative).sum() < _MIN_INFORMATIVE_PREDICTIONS
        or correct_count * facts.surprisal_bits.min() < _MIN_VALIDATION_BITS
    ):
        return FitResult(None, f"{summary}, which is too few to trust.")
    return FitResult(law, f"{summary}, and none wrongly.")
