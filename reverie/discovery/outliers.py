"""The taught facts that violate a pattern that the others follow, and the gaps in a table."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from reverie.core.tokens import Tokens
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.additive import Additive
from reverie.discovery.laws.additive_solver import SolveFailure, is_significant, solve_positions
from reverie.discovery.laws.base import ABSTAIN, FactFormatter, Law
from reverie.discovery.laws.codebooks import Scheme, list_schemes
from reverie.discovery.laws.copy import Copy
from reverie.discovery.laws.functional_dependency import drop_determined_facts
from reverie.discovery.laws.place_value import PlaceValue, fit_place_value_law
from reverie.discovery.laws.vectors import fit_vectors
from reverie.discovery.place_value.law import PlaceValueLaw
from reverie.discovery.symmetry import evaluate_swaps
from reverie.storage.arrays import Array
from reverie.storage.hash_table import MISSING

_MIN_INLIER_FRACTION = 0.85
_MIN_FACTS = 10
_MIN_TAUGHT_FRACTION = 0.85
_SUBSAMPLE_COUNT = 12
_MAX_EXTENSION_BATCHES = 60
_MAX_EXCHANGED_FACTS = 6
_MAX_BISECTED_FACTS = 100


class Outlier(NamedTuple):
    """A suspect fact, the step at which it was taught, and a correction."""

    step: int
    fact: Tokens
    suggestion: Tokens
    """The fact that the pattern predicts."""
    pattern: str
    """A description of the pattern that `fact` violates."""

    @property
    def is_replacement(self) -> bool:
        """Whether `suggestion` has the question of `fact`. If not, it is an additional fact."""
        return self.fact[:-1] == self.suggestion[:-1]


class Gap(NamedTuple):
    """An untaught fact of a nearly complete table, and a description of the law that gives it."""

    fact: Tokens
    pattern: str


class _Correction(NamedTuple):
    """An `Outlier` in token ids."""

    fact_index: int
    values: Array
    answer: int
    pattern: str


def find_outliers(facts: FactArrays, formatter: FactFormatter) -> list[Outlier]:
    """Return the `facts` that violate a law or, if none fits, symmetry.

    `formatter` converts token ids to tokens.
    """
    if len(facts) < _MIN_FACTS:
        return []
    if numeral_law := _fit_robust_place_value(facts, formatter):
        return list(_iter_arithmetic_errors(numeral_law, facts, formatter))
    if law := _fit_robust_law(facts):
        corrections = _find_law_violations(law, facts, formatter)
    else:
        corrections = [*_iter_asymmetric_facts(facts), *_iter_unreciprocated_facts(facts)]
    return [
        Outlier(
            int(facts.steps[index]),
            formatter.build_fact(facts.values[index], facts.answers[index]),
            formatter.build_fact(values, answer),
            pattern,
        )
        for index, values, answer, pattern in corrections
    ]


def find_gaps(facts: FactArrays, formatter: FactFormatter) -> list[Gap]:
    """Return the facts that a law gives for the few questions that the table `facts` lacks.

    The list is empty if many are lacking, because such a table was not meant to be complete.
    `formatter` converts token ids to tokens.
    """
    if len(facts) < _MIN_FACTS:
        return []
    taught_count, untaught_count = facts.count_questions()
    total_count = taught_count + untaught_count
    if not untaught_count or taught_count < _MIN_TAUGHT_FRACTION * total_count:
        return []
    values = np.array(list(product(*map(np.unique, facts.values.T))), facts.values.dtype)
    values, names = values[facts.find_indices(values) == MISSING], formatter.token_names
    if numeral_law := _fit_robust_place_value(facts, formatter):
        summary = _summarise_place_value(numeral_law)
        answers = [numeral_law.predict(names[left], names[right]) for left, right in values]
    elif law := _fit_robust_law(facts):
        summary = law.summarise(formatter)
        answer_ids = law.predict(values, np.full(len(values), facts.steps[-1]))
        answers = [None if answer == ABSTAIN else names[answer] for answer in answer_ids]
    else:
        return []
    pattern = (
        f"The table has {taught_count:,} of its {total_count:,} questions, "
        f"and fits one law. {summary}"
    )
    return [
        Gap((*formatter.template.fill(names[value] for value in row), answer), pattern)
        for row, answer in zip(values.tolist(), answers, strict=True)
        if answer is not None
    ]


def _fit_robust_place_value(facts: FactArrays, formatter: FactFormatter) -> PlaceValueLaw | None:
    law = fit_place_value_law(facts, formatter.token_names, _MIN_INLIER_FRACTION).law
    return law.numerals if isinstance(law, PlaceValue) else None


def _summarise_place_value(law: PlaceValueLaw) -> str:
    """Return a summary of `law`, which omits the digit values if they are the usual ones."""
    has_usual_digits = all(digit == str(value) for digit, value in law.digit_values.items())
    if law.operation and law.base and has_usual_digits:
        return f"The answer is the {law.operation} of two numerals in base {law.base}."
    return law.summarise()


def _iter_arithmetic_errors(
    law: PlaceValueLaw, facts: FactArrays, formatter: FactFormatter
) -> Iterator[Outlier]:
    pattern = f"The other facts fit one law. {_summarise_place_value(law)}"
    for index in law.violation_indices:
        fact = formatter.build_fact(facts.values[index], facts.answers[index])
        if answer := law.predict(*(formatter.token_names[value] for value in facts.values[index])):
            yield Outlier(int(facts.steps[index]), fact, (*fact[:-1], answer), pattern)


def _find_law_violations(
    law: Law, facts: FactArrays, formatter: FactFormatter
) -> list[_Correction]:
    laws = _find_best_alternatives(law, facts) if isinstance(law, Additive) else [law]
    corrections = {}
    for candidate in laws:
        indices = candidate.find_violations(facts)
        answers = candidate.predict(facts.values[indices], facts.steps[indices])
        pattern = f"The other facts fit one law. {candidate.summarise(formatter)}"
        if len(laws) > 1:
            pattern += " The facts do not tell which of these is wrong."
        for index, answer in zip(indices.tolist(), answers.tolist(), strict=True):
            corrections[index] = _Correction(index, facts.values[index], answer, pattern)
    return list(corrections.values())


def _fit_robust_law(facts: FactArrays) -> Law | None:
    """Return a law that fits most of `facts`, or None."""
    copy_fractions = (facts.values == facts.answers[:, None]).mean(axis=0)
    if copy_fractions.max() >= _MIN_INLIER_FRACTION and facts.surprisal_bits.min() > 1:
        return Copy(facts, int(copy_fractions.argmax()))
    if 2 <= facts.width <= 4:
        undetermined_facts = drop_determined_facts(facts)
        for scheme in list_schemes(facts.width):
            if law := _fit_robust_additive(undetermined_facts, scheme):
                return law
    return fit_vectors(facts).law


def _fit_robust_additive(facts: FactArrays, scheme: Scheme) -> Additive | None:
    """Run RANSAC: fit subsamples of `facts` until one has no outlier, then add its inliers."""
    rng = np.random.default_rng(0)
    is_sampled = np.ones(len(facts), bool)
    best_law, best_fraction = None, _MIN_INLIER_FRACTION
    for attempt in range(_SUBSAMPLE_COUNT + 1):
        law = solve_positions(facts[is_sampled], scheme)
        if isinstance(law, Additive) and is_significant(law):
            law = _extend_law(law, facts, is_sampled)
            inlier_fraction = law.match_facts(facts).mean()
            if inlier_fraction > best_fraction:
                best_law, best_fraction = law, inlier_fraction
            # At most one outlier remains.
            if (1 - best_fraction) * len(facts) < 1.5:
                break
        # Each half is followed by its complement, so one of the two omits a single outlier.
        is_sampled = ~is_sampled if attempt % 2 else rng.random(len(facts)) < 0.5
    if best_law is None and len(facts) <= _MAX_BISECTED_FACTS:
        # Half of a small table is too little evidence for a law, so omit only one fact.
        for law in _fit_leaving_one_out(facts, scheme, np.arange(len(facts))):
            inlier_fraction = law.match_facts(facts).mean()
            if is_significant(law) and inlier_fraction > best_fraction:
                best_law, best_fraction = law, inlier_fraction
    return best_law


def _fit_leaving_one_out(facts: FactArrays, scheme: Scheme, suspects: Array) -> Iterator[Additive]:
    """Yield each law of `scheme` that fits all of `facts` except one index in `suspects`.

    Bisects `suspects`: if the facts are inconsistent without a whole half, then removing one fact
    of that half cannot help.
    """
    for half in np.array_split(suspects, 2):
        law = solve_positions(facts[np.delete(np.arange(len(facts)), half)], scheme)
        if len(half) > 1 and law is not SolveFailure.INCONSISTENT:
            yield from _fit_leaving_one_out(facts, scheme, half)
        elif len(half) == 1 and isinstance(law, Additive):
            yield law


def _extend_law(law: Additive, facts: FactArrays, is_sampled: Array) -> Additive:
    """Return `law` refitted with the consistent `facts` on which it abstains."""
    predictions = law.predict(facts.values, facts.steps)
    is_included = is_sampled | (predictions == facts.answers)
    unanswered = np.flatnonzero(~is_included & (predictions == ABSTAIN))
    for batch in np.array_split(unanswered, min(len(unanswered), _MAX_EXTENSION_BATCHES) or 1):
        trial_mask = is_included.copy()
        trial_mask[batch] = True
        extended_law = solve_positions(facts[trial_mask], law.variables.scheme)
        if isinstance(extended_law, Additive):
            law, is_included = extended_law, trial_mask
    return law


def _find_best_alternatives(law: Additive, all_facts: FactArrays) -> list[Additive]:
    """Return the best-scoring laws among `law` and refits that omit an inlier instead.

    The omitted inliers are those whose answer `law` predicts for one of its violations.
    """
    facts = drop_determined_facts(all_facts)
    sorted_operands = np.sort(facts.values, axis=1)

    def score_law(candidate: Additive) -> tuple[int, int]:
        # On a tie, the law that separates more tokens assumes fewer coincidences.
        return int(candidate.match_facts(facts).sum()), len(candidate.variables)

    def match_permutations(index: int) -> Array:
        has_same_operands = (sorted_operands == sorted_operands[index]).all(axis=1)
        return np.asarray(has_same_operands & (facts.answers == facts.answers[index]))

    predictions = law.predict(facts.values, facts.steps)
    is_inlier = predictions == facts.answers
    laws_by_inliers = {is_inlier.tobytes(): law}
    for violation in law.find_violations(facts)[:_MAX_EXCHANGED_FACTS]:
        suspects = np.flatnonzero(is_inlier & (facts.answers == predictions[violation]))
        for suspect in suspects[:_MAX_EXCHANGED_FACTS].tolist():
            is_retained = ~match_permutations(suspect)
            for mask in (is_retained, (is_inlier | match_permutations(violation)) & is_retained):
                alternative = solve_positions(facts[mask], law.variables.scheme)
                if isinstance(alternative, Additive):
                    key = alternative.match_facts(facts).tobytes()
                    laws_by_inliers.setdefault(key, alternative)
    candidates = laws_by_inliers.values()
    best_score = max(map(score_law, candidates))
    return [candidate for candidate in candidates if score_law(candidate) == best_score]


def _iter_asymmetric_facts(facts: FactArrays) -> Iterator[_Correction]:
    """Yield the fact with the rarer answer from each pair that violates a significant symmetry."""
    for swap in evaluate_swaps(facts):
        if not swap.is_significant:
            continue
        pattern = (
            f"{int(swap.agrees.sum()):,} of {len(swap.agrees):,} mirrored pairs "
            "agree. Either this or its mirror is wrong."
        )
        disagrees = ~swap.agrees
        pairs = zip(swap.earlier_indices[disagrees], swap.later_indices[disagrees], strict=True)
        for pair in pairs:
            inlier, outlier = sorted(pair, key=facts.surprisal_bits.__getitem__)
            yield _Correction(outlier, facts.values[outlier], facts.answers[inlier], pattern)


def _iter_unreciprocated_facts(facts: FactArrays) -> Iterator[_Correction]:
    """Yield the edges with no reverse edge, if `facts` list a mostly symmetric relation."""
    if facts.width > 2 or (facts.width == 2 and (facts.answers != facts.answers[0]).any()):
        return
    rows = np.column_stack([facts.values, facts.answers])
    reversed_rows = rows[:, [1, 0, 2][: facts.width + 1]]
    reverse_indices = FactArrays(rows, facts.answers, facts.steps).find_indices(reversed_rows)
    outliers = np.flatnonzero(reverse_indices == MISSING)
    is_mostly_symmetric = len(outliers) <= (1 - _MIN_INLIER_FRACTION) * len(facts)
    if is_mostly_symmetric and (rows[:, 0] != rows[:, 1]).mean() > 0.5:
        pattern = (
            f"{len(facts) - len(outliers):,} of {len(facts):,} entries are "
            "listed both ways, and this one is not."
        )
        for index in outliers.tolist():
            yield _Correction(index, reversed_rows[index, :-1], reversed_rows[index, -1], pattern)
