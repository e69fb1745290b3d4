"""The composition law: a template's answer is two or three other templates applied in sequence."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, permutations, product
from typing import NamedTuple

import numpy as np

from reverie.cells.types import CellType
from reverie.core.templates import Template
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import (
    ABSTAIN,
    MIN_LAW_BITS,
    ChainLink,
    DerivationStep,
    FactChain,
    FactFormatter,
    FitResult,
    Law,
)
from reverie.discovery.relations import format_relation
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING

_MAX_UNARY_OPERATIONS = 24
_MAX_BINARY_OPERATIONS = 6
_SCREENING_SAMPLE_SIZE = 64
_MIN_CORRECT_PREDICTIONS = 4
_MAX_CONFLICT_FRACTION = 0.1
_REQUIRED_WIDTHS = {1: frozenset([1]), 2: frozenset([1, 2]), 3: frozenset([2]), 4: frozenset([2])}
_WILDCARD_NAMES = "abcd"
_INTERMEDIATE_NAMES = "xyz"


@dataclass(frozen=True, eq=False)
class Operation:
    """A template used as a function. Its taught `facts` take precedence over its `laws`."""

    template: Template
    facts: FactArrays
    laws: tuple[Law, ...]

    def compute_answers(self, values: Array, steps: Array) -> Array:
        """Return the answer to each row of `values` at `steps`, or `ABSTAIN`."""
        indices = self._find_taught_indices(values, steps)
        # The function is undefined on a question with several taught answers.
        has_one_answer = (indices != MISSING) & (self.facts.conflict_steps.take(indices) > steps)
        answers = np.where(has_one_answer, self.facts.answers.take(indices), np.intp(ABSTAIN))
        for law in self.laws:
            is_defined = (values != ABSTAIN).all(axis=1)
            rows = np.flatnonzero(is_defined & (indices == MISSING) & (answers == ABSTAIN))
            answers[rows] = law.predict(values[rows], steps[rows])
        return answers

    def build_derivation_step(
        self, values: Array, step: int, token_names: Sequence[str]
    ) -> DerivationStep:
        """Return the taught or derived fact for the single row `values` at `step`."""
        steps, formatter = np.array([step]), FactFormatter(self.template, token_names)
        index = int(self._find_taught_indices(values[None], steps)[0])
        if index != MISSING:
            return formatter.build_trained_step(self.facts, index)
        answer = self.compute_answers(values[None], steps)[0]
        return DerivationStep("is itself derived", formatter.build_fact(values, answer))

    def _find_taught_indices(self, values: Array, steps: Array) -> Array:
        indices = self.facts.find_indices(values)
        return np.where(self.facts.steps.take(indices) <= steps, indices, MISSING)


class Formula(NamedTuple):
    """An expression tree. Each argument is a wildcard index or another formula."""

    operation: Operation
    arguments: tuple[int | Formula, ...]

    def evaluate_arguments(self, values: Array, steps: Array) -> Array:
        """Return a column for each argument, evaluated on the rows of `values` at `steps`."""
        columns = [
            values[:, argument] if isinstance(argument, int) else argument.evaluate(values, steps)
            for argument in self.arguments
        ]
        return np.array(columns).T

    def evaluate(self, values: Array, steps: Array) -> Array:
        """Return the result for each row of `values` at `steps`, or `ABSTAIN`."""
        return self.operation.compute_answers(self.evaluate_arguments(values, steps), steps)

    def replace_facts(self, get_facts: Callable[[Template], FactArrays]) -> Formula:
        """Return a copy in which each operation has the facts that `get_facts` returns for it."""
        return Formula(
            replace(self.operation, facts=get_facts(self.operation.template)),
            tuple(
                argument if isinstance(argument, int) else argument.replace_facts(get_facts)
                for argument in self.arguments
            ),
        )

    def iter_postorder(self) -> Iterator[Formula]:
        """Yield the subformulas in evaluation order, ending with this one."""
        for argument in self.arguments:
            if not isinstance(argument, int):
                yield from argument.iter_postorder()
        yield self


@dataclass(frozen=True, eq=False)
class Composition(Law):
    """Answers by evaluating `formula`."""

    name = "composition"
    cell_type = CellType.COMPOSED
    formula: Formula

    def compute_answers(self, values: Array, steps: Array) -> Array:
        answers = self.formula.evaluate(values, steps)
        if self.facts.width > 1 or (self.facts.values[:, 0] == self.facts.answers).any():
            return answers
        # A mother's daughter is a sister only if she is not the operand herself.
        return np.where(answers == values[:, 0], ABSTAIN, answers)

    def replace_facts(self, get_facts: Callable[[Template], FactArrays]) -> Composition:
        """Return a copy whose operations read their templates' facts from `get_facts`."""
        return replace(self, formula=self.formula.replace_facts(get_facts))

    def summarise(self, formatter: FactFormatter) -> str:
        nodes = list(self.formula.iter_postorder())
        result_names = dict(zip(map(id, nodes), _INTERMEDIATE_NAMES, strict=False))
        result_names[id(self.formula)] = "answer"

        def format_node(node: Formula) -> str:
            operands = (
                _WILDCARD_NAMES[argument]
                if isinstance(argument, int)
                else result_names[id(argument)]
                for argument in node.arguments
            )
            return (
                f"“{' '.join([*node.operation.template.fill(operands), result_names[id(node)]])}”"
            )

        question = " ".join(formatter.template.fill(_WILDCARD_NAMES))
        return f"For “{question}”, first {', then '.join(map(format_node, nodes))}."

    def build_detail(self, values: Array, step: int, formatter: FactFormatter) -> FactChain | None:
        """Return the premises as a chain, if each is a taught fact with one wildcard."""
        if self.facts.width != 1:
            return None
        premises, links = self.derive(values, step, formatter)[:-1], []
        for node, (_, fact, fact_step) in zip(self.formula.iter_postorder(), premises, strict=True):
            if fact_step is None:
                return None
            template = node.operation.template
            head = fact[template.wildcards[0]]
            links.append(ChainLink(head, format_relation(template), fact[-1], fact_step))
        return FactChain(tuple(links))

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        rows, steps = values[None], np.array([step])
        premises = [
            node.operation.build_derivation_step(
                node.evaluate_arguments(rows, steps)[0], step, formatter.token_names
            )
            for node in self.formula.iter_postorder()
        ]
        fact = formatter.build_fact(values, self.predict_one(values, step))
        return [*premises, DerivationStep("follows", fact)]


def select_operation_widths(wildcard_count: int, available_widths: Set[int]) -> Set[int]:
    """Return the `available_widths` of operations that formulas of `wildcard_count` can use."""
    required_widths = _REQUIRED_WIDTHS.get(wildcard_count, frozenset())
    return required_widths if required_widths <= available_widths else frozenset()


def fit_composition(facts: FactArrays, operations: Iterable[Operation], step: int) -> FitResult:
    """Return the composition of `operations` that predicts most `facts` at `step` with no error.

    Each operation's facts must satisfy `is_function`. None is read unless `facts` satisfy it too.
    """
    if not is_function(facts, step):
        return FitResult(None, "Its questions often have several answers, so it is no function.")
    formulas = list(_iter_formulas(facts.width, list(operations)))
    if not formulas:
        return FitResult(None, "There are no shorter or simpler templates to build it from.")
    min_bits = MIN_LAW_BITS + math.log2(len(formulas))
    sample = facts[:: len(facts) // _SCREENING_SAMPLE_SIZE + 1]
    best_formula, best_count = None, _MIN_CORRECT_PREDICTIONS - 1
    for formula in _screen_formulas(formulas, sample, step):
        answers = formula.evaluate(facts.values, np.full(len(facts), step))
        is_correct = _match_without_errors(answers, facts)
        if is_correct.sum() > best_count and facts.surprisal_bits[is_correct].sum() >= min_bits:
            best_formula, best_count = formula, int(is_correct.sum())
    if best_formula is None:
        return FitResult(
            None,
            f"No chain of other templates ({len(formulas):,} tried) predicts enough of its facts.",
        )
    return FitResult(
        Composition(facts, best_formula),
        f"It predicts {best_count:,} of {len(facts):,} facts from other templates, "
        "and none wrongly.",
    )


def is_function(facts: FactArrays, step: int) -> bool:
    """Return whether almost all questions of `facts` have a single answer at `step`.

    In a one-to-many relation a question can also have no answer, which no fact records. So
    `daughter` can equal `niece` of `brother` on every taught question and on no untaught one.
    """
    taught_count = facts.count_taught(step)
    return facts.count_conflicts(step) <= _MAX_CONFLICT_FRACTION * taught_count


def _screen_formulas(formulas: list[Formula], sample: FactArrays, step: int) -> list[Formula]:
    """Return the `formulas` that predict some of `sample` at `step`, and make no error on it."""
    steps = np.full(len(sample), step)

    @cache
    def evaluate_argument(argument: int | Formula) -> Array:
        if isinstance(argument, int):
            return sample.values[:, argument]
        return argument.evaluate(sample.values, steps)

    groups = defaultdict(list)
    for formula in formulas:
        groups[formula.operation].append(formula)
    accepted: set[Formula] = set()
    # The cost is per call, so each outermost operation is evaluated once for all of its formulas.
    for operation, group in groups.items():
        columns = np.array([list(map(evaluate_argument, formula.arguments)) for formula in group])
        values = columns.transpose(0, 2, 1).reshape(-1, operation.facts.width)
        answers = operation.compute_answers(values, np.full(len(values), step))
        is_correct = _match_without_errors(answers.reshape(len(group), -1), sample)
        accepted.update(compress(group, is_correct.any(axis=1)))
    return [formula for formula in formulas if formula in accepted]


def _match_without_errors(answers: Array, facts: FactArrays) -> Array:
    """Return a mask of the `answers` that match `facts`; all False in a row that has an error."""
    is_correct = answers == facts.answers
    return np.asarray(is_correct & (is_correct | (answers == ABSTAIN)).all(-1, keepdims=True))


def _iter_formulas(wildcard_count: int, operations: Sequence[Operation]) -> Iterator[Formula]:
    unary = [item for item in operations if item.facts.width == 1][:_MAX_UNARY_OPERATIONS]
    binary = [item for item in operations if item.facts.width == 2][:_MAX_BINARY_OPERATIONS]
    match wildcard_count:
        case 1:
            for f, g in product(unary, unary):
                yield Formula(g, (Formula(f, (0,)),))
        case 2:
            for f, g in product(unary, binary):
                yield Formula(f, (Formula(g, (0, 1)),))
                yield Formula(g, (Formula(f, (0,)), 1))
                yield Formula(g, (0, Formula(f, (1,))))
        case 3:
            for (a, b, c), f, g in product(permutations(range(3)), binary, binary):
                yield Formula(g, (Formula(f, (a, b)), c))
                yield Formula(g, (a, Formula(f, (b, c))))
        case 4:
            for f, g, h in product(binary, repeat=3):
                yield Formula(h, (Formula(g, (Formula(f, (0, 1)), 2)), 3))
                yield Formula(h, (Formula(f, (0, 1)), Formula(g, (2, 3))))
