"""Fitting an additive code, by solving the facts as linear equations in the tokens' positions."""

from enum import Enum, auto

import numpy as np

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.additive import Additive, sum_positions
from reverie.discovery.laws.base import ABSTAIN, MIN_LAW_BITS, FitResult
from reverie.discovery.laws.codebooks import Scheme, Variables, list_schemes
from reverie.discovery.laws.functional_dependency import drop_determined_facts
from reverie.discovery.laws.lattice import MAX_COEFFICIENT, Lattice
from reverie.discovery.laws.linear_dependence import find_implied_equations
from reverie.discovery.row_index import find_first_indices, pack_rows
from reverie.storage.arrays import Array

_MAX_PARAMETERS = 48
_MAX_WILDCARDS = 4
_MAX_VARIABLES = 20_000
_MIN_IMPLIED_FACTS = 5
_EQUATION_BATCH_SIZE = 256
_MAX_PEELING_ROUNDS = 20
# With this fraction of a table taught, an exception is unlikely to appear in only one fact.
_DENSE_FRACTION = 2 / 3
# `find_implied_equations` is cubic in the number of variables.
_MAX_ELIMINATED_VARIABLES = 400


class SolveFailure(Enum):
    """Why `solve_positions` returned no law."""

    INCONSISTENT = auto()
    """The facts force two different answers onto one position."""
    UNDERDETERMINED = auto()
    """There are too few facts for the number of tokens."""


def fit_additive(facts: FactArrays) -> FitResult:
    """Return the significant `Additive` law with the simplest scheme that fits `facts`, if any."""
    if not 2 <= facts.width <= _MAX_WILDCARDS:
        return FitResult(None, f"It needs 2 to {_MAX_WILDCARDS} wildcards.")
    fitted_facts = drop_determined_facts(facts)
    taught_count, untaught_count = facts.count_questions()
    is_dense = taught_count >= _DENSE_FRACTION * (taught_count + untaught_count)
    rejection_reasons = []
    for scheme in list_schemes(facts.width):
        law = solve_positions(fitted_facts, scheme)
        if law is SolveFailure.INCONSISTENT:
            continue
        if law is SolveFailure.UNDERDETERMINED:
            rejection_reasons.append("There are too few facts for so many tokens.")
        elif is_significant(law):
            return FitResult(
                law if is_dense else _drop_unconfirmed_facts(law),
                f"{len(fitted_facts):,} facts fit, "
                f"and {law.implied_count:,} of them follow from the rest.",
            )
        else:
            rejection_reasons.append(
                f"Positions fit, but too few facts ({law.implied_count}) follow from the rest."
            )
    # Report the simplest scheme that more facts could still confirm.
    if rejection_reasons:
        return FitResult(None, rejection_reasons[0])
    return FitResult(None, "No positions fit every fact: two different answers would share one.")


def can_be_significant(facts: FactArrays) -> bool:
    """Return False if too few of `facts` can follow from the others, whatever the scheme.

    A fact with a token that occurs nowhere else is linearly independent of the others. So is a
    fact with a token that occurs once in it and in no earlier fact.
    """
    if not 2 <= facts.width <= _MAX_WILDCARDS or len(facts) <= _MIN_IMPLIED_FACTS:
        return False
    rows = np.column_stack([facts.values, facts.answers])
    for _ in range(_MAX_PEELING_ROUNDS):
        is_retained = np.bincount(rows.ravel())[rows].min(axis=1) > 1
        retained_count = np.count_nonzero(is_retained)
        if retained_count <= _MIN_IMPLIED_FACTS:
            return False
        if retained_count == len(rows):
            break
        rows = rows[is_retained]
    seen_tokens: set[int] = set()
    dependent_count = 0
    for row in map(np.ndarray.tolist, rows):
        dependent_count += all(token in seen_tokens or row.count(token) > 1 for token in row)
        if dependent_count >= _MIN_IMPLIED_FACTS:
            return True
        seen_tokens.update(row)
    return False


def is_significant(law: Additive) -> bool:
    """Return whether enough of the facts of `law` follow from the others to accept it."""
    bits = law.implied_count * float(law.facts.surprisal_bits.min())
    return law.implied_count >= _MIN_IMPLIED_FACTS and bits >= MIN_LAW_BITS


def solve_positions(facts: FactArrays, scheme: Scheme) -> Additive | SolveFailure:
    """Return the law that fits all of `facts` under `scheme`, or the reason that there is none."""
    if len(facts) <= _MIN_IMPLIED_FACTS:
        return SolveFailure.UNDERDETERMINED
    variables = Variables(facts, scheme)
    if len(variables) > min(len(facts) + _MAX_PARAMETERS // 4, _MAX_VARIABLES):
        return SolveFailure.UNDERDETERMINED
    try:
        return _Solver(facts, variables).solve_equations()
    except OverflowError:
        return SolveFailure.UNDERDETERMINED


def _drop_unconfirmed_facts(law: Additive) -> Additive:
    """Return `law` refitted without the facts whose equations the other facts do not imply.

    Such a fact would fit whatever its answer was, so it may be an exception. Alone, it could
    position a new answer token, or introduce a modulus.
    """
    rows, variable_count = law.variables.fact_rows, len(law.variables)
    if variable_count > _MAX_ELIMINATED_VARIABLES:
        is_confirmed = (np.bincount(rows.ravel())[rows] > 1).all(axis=1)
    else:
        signs = np.array([*law.variables.scheme.signs, -1])
        is_confirmed = find_implied_equations(rows, signs, variable_count)
    if is_confirmed.all():
        return law
    refitted_law = solve_positions(law.facts[is_confirmed], law.variables.scheme)
    return refitted_law if isinstance(refitted_law, Additive) else law


class _Solver:
    """Expresses each position in a few free parameters, by propagation through the facts.

    A fact whose variables are all assigned is a constraint on the parameters.
    """

    def __init__(self, facts: FactArrays, variables: Variables) -> None:
        self._facts = facts
        self._variables = variables
        self._signs = np.array([*variables.scheme.signs, -1])
        # The last columns of the lattice: one for each parameter, and at least one.
        self._positions = np.zeros((len(variables), 1), np.int64)
        self._is_assigned = np.zeros(len(variables), bool)
        self._lattice = Lattice(_MAX_PARAMETERS)
        self._parameter_count = 0
        self._constraint_count = 0
        # A codebook that only operands use has an arbitrary origin, so fix one variable at 0.
        codebooks = variables.scheme.codebooks
        pinned_roles = [codebooks.index(codebook) for codebook in set(codebooks) - {codebooks[-1]}]
        self._is_assigned[variables.fact_rows[0, pinned_roles]] = True
        self._pinned_count = len(pinned_roles)

    def solve_equations(self) -> Additive | SolveFailure:
        """Return the law or `INCONSISTENT`. Raise `OverflowError` if a size limit is exceeded."""
        pending_rows = self._variables.fact_rows
        while len(pending_rows):
            is_unknown = ~self._is_assigned[pending_rows]
            unknown_counts = is_unknown.sum(axis=1)
            if not self._add_constraints(pending_rows[unknown_counts == 0]):
                return SolveFailure.INCONSISTENT
            is_solvable = unknown_counts == 1
            if is_solvable.any():
                unknown_roles = is_unknown[is_solvable].argmax(axis=1)
                self._propagate_positions(pending_rows[is_solvable], unknown_roles)
            elif unknown_counts.any():
                is_closest = unknown_counts == unknown_counts[unknown_counts > 0].min()
                self._add_parameter(pending_rows[is_closest][is_unknown[is_closest]])
            pending_rows = pending_rows[unknown_counts > 0]
        if self._has_answer_collision():
            return SolveFailure.INCONSISTENT
        propagated_count = len(self._variables) - self._parameter_count - self._pinned_count
        equation_count = _count_distinct_equations(self._variables.fact_rows, self._signs)
        implied_count = max(equation_count - propagated_count - self._constraint_count, 0)
        return Additive(self._facts, self._variables, self._positions, self._lattice, implied_count)

    def _propagate_positions(self, rows: Array, unknown_roles: Array) -> None:
        """Solve each of `rows` for its one unassigned variable, which is at `unknown_roles`."""
        targets = rows[np.arange(len(rows)), unknown_roles]
        if len(rows) > 1:
            indices = np.flatnonzero(find_first_indices(targets[:, None]) == np.arange(len(rows)))
            rows, targets, unknown_roles = rows[indices], targets[indices], unknown_roles[indices]
        # An unassigned position is 0, so the sum contains only the assigned terms.
        sums = sum_positions(self._positions, rows, self._signs)
        positions = self._lattice.reduce_vectors(-sums * self._signs[unknown_roles, None])
        self._positions[targets], self._is_assigned[targets] = positions, True
        if np.abs(positions).max() > MAX_COEFFICIENT:
            raise OverflowError(f"A position coefficient exceeds {MAX_COEFFICIENT}.")

    def _add_parameter(self, candidates: Array) -> None:
        """Make the most frequent variable in `candidates` a free parameter."""
        if self._parameter_count == _MAX_PARAMETERS:
            raise OverflowError(f"The positions need more than {_MAX_PARAMETERS} parameters.")
        variable = np.bincount(candidates).argmax()
        # Later parameters take earlier columns, which the Hermite form eliminates first.
        if self._parameter_count:
            self._positions = np.hstack([np.zeros_like(self._positions[:, :1]), self._positions])
        self._parameter_count += 1
        self._positions[variable, 0] = 1
        self._is_assigned[variable] = True

    def _add_constraints(self, rows: Array) -> bool:
        """Add the equations `rows` to the lattice. Return False if two answers then collide."""
        for start in range(0, len(rows), _EQUATION_BATCH_SIZE):
            batch = rows[start : start + _EQUATION_BATCH_SIZE]
            residuals = sum_positions(self._positions, batch, self._signs)
            previous_count = self._constraint_count
            while (residuals := self._lattice.reduce_vectors(residuals)).any():
                residuals = residuals[residuals.any(axis=1)]
                self._lattice.add_generator(residuals[np.abs(residuals).sum(axis=1).argmin()])
                self._constraint_count += 1
            if self._constraint_count > previous_count:
                self._positions = self._lattice.reduce_vectors(self._positions)
                if self._has_answer_collision():
                    return False
        return True

    def _has_answer_collision(self) -> bool:
        answers = self._variables.answer_variables
        positions = self._positions[answers[self._is_assigned[answers]]]
        return len(set(map(tuple, positions.tolist()))) < len(positions)


def _count_distinct_equations(rows: Array, signs: Array) -> int:
    """Count the equations `rows` up to reordering and cancellation of terms.

    A mirrored fact, or a second `0 + b = b`, restates an equation and so adds no evidence.
    """
    added, subtracted = np.sort(rows[:, signs > 0], axis=1), np.sort(rows[:, signs < 0], axis=1)
    for added_column in added.T:
        for subtracted_column in subtracted.T:
            cancels = (added_column == subtracted_column) & (added_column != ABSTAIN)
            added_column[cancels] = subtracted_column[cancels] = ABSTAIN
    terms = np.column_stack([np.sort(added, axis=1), np.sort(subtracted, axis=1)])
    return len(set(pack_rows(terms).tolist()))
