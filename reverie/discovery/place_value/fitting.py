"""Fits a place value law, and validates it on the facts that did not determine it.

>>> from reverie.discovery.place_value.examples import generate_carrying_facts
>>> law = fit_place_value([fact[::2] for fact in generate_carrying_facts()]).law
>>> law.base, law.predict("999", "1")
(10, '1000')
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

from reverie.discovery.place_value.law import OperandGroup, PlaceValueLaw, list_operand_groups
from reverie.discovery.place_value.numerals import (
    MAX_ANSWER_LENGTH,
    MAX_BASE,
    Fact,
    Hypothesis,
)
from reverie.discovery.place_value.screening import Candidate, iter_candidates
from reverie.discovery.place_value.search import DigitSearch, SearchLimitError

MIN_PRECISION = 0.95
_MIN_FACTS = 10
_MIN_HELD_OUT_CORRECT = 6
_MIN_HELD_OUT_ANSWERS = 3
_SAMPLE_SIZE = 64
# Not a small integer: noise drawn with the same seed would fall on exactly the sampled facts.
_SAMPLE_SEED = 0x9E3779B9
_MIN_SAMPLE_PRECISION = 0.75
_MIN_FINAL_FRACTION = 0.85
_MIN_GROUP_VIOLATIONS = 3
_MAX_ATTEMPTS = 4
_MAX_HYPOTHESES = 256
_NO_SOLUTION = (
    f"No digit values in a base up to {MAX_BASE} make the facts sums, differences or products."
)
_UNDETERMINED = "The facts allow too many digit values."
_NO_COLUMNS = f"No sampled token is a numeral of 2 to {MAX_ANSWER_LENGTH} characters."


class PlaceValueFit(NamedTuple):
    """An accepted law, or None if the fit was rejected; and the evidence in either case."""

    law: PlaceValueLaw | None
    evidence: str


class _Evaluation(NamedTuple):
    """The indices of the facts with each outcome."""

    correct: list[int]
    violations: list[int]
    unresolved: list[int]
    """Facts that have an unassigned character, or on which the hypotheses disagree."""


class _Outcome(NamedTuple):
    fit: PlaceValueFit
    correct_count: int = 0
    is_final: bool = False
    """Whether the digit values are confirmed, so that another search would find them again."""


def fit_place_value(facts: Sequence[Fact], min_precision: float = MIN_PRECISION) -> PlaceValueFit:
    """Fit a place value law.

    Args:
        facts: Distinct `(left, right, answer)` tokens. Unless digit values are found, only a
            sample of constant size is read, so a lazy sequence keeps rejection cheap.
        min_precision: The fraction of the held-out facts that the law must answer correctly.

    Returns:
        The law and its evidence, or None and the reason for rejection.
    """
    if len(facts) < _MIN_FACTS:
        return PlaceValueFit(None, f"It needs {_MIN_FACTS} facts, and has {len(facts)}.")
    sample = _sample_facts(facts, range(len(facts)))
    if all(len(token) == 1 for fact in sample.values() for token in fact):
        return PlaceValueFit(None, _NO_COLUMNS)
    outcomes = [
        _fit_candidate(candidate, facts, min_precision) for candidate in iter_candidates(sample)
    ]
    if not outcomes:
        return PlaceValueFit(None, _NO_SOLUTION)
    best = max(outcomes, key=lambda outcome: (outcome.correct_count, bool(outcome.fit.law)))
    if best.fit.law is None:
        return best.fit
    # Operations or signs that explain equally many facts all remain possible.
    hypotheses = tuple(
        hypothesis
        for fit, correct_count, _ in outcomes
        if fit.law and correct_count == best.correct_count
        for hypothesis in fit.law.hypotheses
    )
    return PlaceValueFit(replace(best.fit.law, hypotheses=hypotheses), best.fit.evidence)


def _sample_facts(facts: Sequence[Fact], indices: Sequence[int]) -> dict[int, Fact]:
    if len(indices) > _SAMPLE_SIZE:
        indices = Random(_SAMPLE_SEED).sample(indices, _SAMPLE_SIZE)
    return {
        index: fact
        for index in indices
        if all(fact := facts[index]) and max(map(len, fact)) <= MAX_ANSWER_LENGTH
    }


def _fit_candidate(candidate: Candidate, facts: Sequence[Fact], min_precision: float) -> _Outcome:
    """Search repeatedly, each time without the facts that the failed searches were fitted to."""
    remaining = candidate.facts
    best = _Outcome(PlaceValueFit(None, _NO_SOLUTION))
    for _ in range(_MAX_ATTEMPTS):
        search = DigitSearch(candidate)
        try:
            if search.add_facts(remaining):
                outcome = _complete_search(search, candidate, facts, min_precision)
                if outcome.is_final:
                    return outcome
                best = max(outcome, best, key=lambda item: item.correct_count)
        except SearchLimitError:
            best = best if best.correct_count else _Outcome(PlaceValueFit(None, _UNDETERMINED))
        remaining = {i: fact for i, fact in remaining.items() if i not in search.fitted_indices}
        if len(remaining) < _MIN_FACTS:
            break
    return best


def _complete_search(
    search: DigitSearch, candidate: Candidate, facts: Sequence[Fact], min_precision: float
) -> _Outcome:
    """Add the `facts` that `search` leaves unresolved, and validate its hypotheses."""
    if len(search) > _MAX_HYPOTHESES:
        raise SearchLimitError
    hypotheses = tuple(search.iter_hypotheses())
    if len(facts) > _SAMPLE_SIZE:
        correct, violations, _ = _evaluate_facts(hypotheses, list(candidate.facts.values()))
        if len(correct) < _MIN_SAMPLE_PRECISION * (len(correct) + len(violations)):
            return _Outcome(PlaceValueFit(None, _NO_SOLUTION))
    facts = list(facts)
    correct, violations, unresolved = _evaluate_facts(hypotheses, facts)
    if unresolved:
        search.add_facts(_sample_facts(facts, unresolved))
        if len(search) > _MAX_HYPOTHESES:
            raise SearchLimitError
        if (refined := tuple(search.iter_hypotheses())) != hypotheses:
            hypotheses = refined
            correct, violations, _ = _evaluate_facts(hypotheses, facts)
    law = PlaceValueLaw(
        hypotheses,
        tuple(sorted(search.fitted_indices)),
        tuple(violations),
        _find_exceptional_groups(facts, violations),
    )
    held_out = [facts[index] for index in correct if index not in search.fitted_indices]
    tested_count = len(held_out) + len(violations)
    evidence = (
        f"Digit values fitted to {len(law.fitted_indices):,} facts "
        f"predict {len(held_out):,} of {tested_count:,} others"
    )
    answer_count = len({answer for _, _, answer in held_out})
    is_final = len(correct) > _MIN_FINAL_FRACTION * len(facts)
    if len(held_out) < min_precision * tested_count:
        objection = f"it needs {min_precision:.0%}"
    elif len(held_out) < _MIN_HELD_OUT_CORRECT or answer_count < _MIN_HELD_OUT_ANSWERS:
        objection = "they are too few or too alike to rule out chance"
    elif not search.fitted_indices.isdisjoint(violations):
        objection, is_final = "they contradict a fact that they were fitted to", False
    elif violations and _has_bounded_answers(hypotheses[0], facts, correct, violations):
        objection = "they fail on the most extreme results, as a cap or a modulus would cause"
    else:
        return _Outcome(PlaceValueFit(law, f"{evidence}."), len(correct), is_final=True)
    return _Outcome(PlaceValueFit(None, f"{evidence}, but {objection}."), len(correct), is_final)


def _evaluate_facts(hypotheses: Sequence[Hypothesis], facts: Sequence[Fact]) -> _Evaluation:
    match_counts = [0] * len(facts)
    for hypothesis in hypotheses:
        parse_operand, parse_answer = map(
            cache, (hypothesis.parse_operand, hypothesis.parse_numeral)
        )
        compute_result = hypothesis.operation.compute_result
        for index, (left, right, answer) in enumerate(facts):
            x, y = parse_operand(left), parse_operand(right)
            if x is not None and y is not None:
                match_counts[index] += compute_result(x, y) == parse_answer(answer)
    evaluation, first = _Evaluation([], [], []), hypotheses[0]
    for index, match_count in enumerate(match_counts):
        if match_count == len(hypotheses):
            evaluation.correct.append(index)
            continue
        left, right, answer = facts[index]
        has_value = first.compute_value(left, right) is not None
        if has_value and not match_count:
            evaluation.violations.append(index)
        if match_count or not has_value or first.parse_numeral(answer) is None:
            evaluation.unresolved.append(index)
    return evaluation


def _find_exceptional_groups(
    facts: Sequence[Fact], violations: list[int]
) -> frozenset[OperandGroup]:
    """Return the groups in which `violations` are several, and at least half of `facts`."""
    violation_counts = Counter(
        group for index in violations for group in list_operand_groups(*facts[index][:2])
    )
    suspects = [
        group for group, count in violation_counts.items() if count >= _MIN_GROUP_VIOLATIONS
    ]
    if not suspects:
        return frozenset()
    sizes = Counter(group for left, right, _ in facts for group in list_operand_groups(left, right))
    return frozenset(group for group in suspects if 2 * violation_counts[group] >= sizes[group])


def _has_bounded_answers(
    hypothesis: Hypothesis, facts: Sequence[Fact], correct: list[int], violations: list[int]
) -> bool:
    """Return whether the `violations` beyond the range of `correct` results are systematic.

    Two are. One is if a cap or a modulus explains it, or its answer is a unique non-numeral.
    """
    results = [hypothesis.compute_value(left, right) or 0 for left, right, _ in facts]
    correct_results = [results[index] for index in correct]
    minimum, maximum = min(correct_results), max(correct_results)
    for direction, bound in ((1, maximum), (-1, -minimum)):
        beyond = [index for index in violations if direction * results[index] > bound]
        if len(beyond) > 1:
            return True
        for index in beyond:
            answer = hypothesis.parse_numeral(facts[index][2])
            if answer is None:
                if sum(facts[other][2] == facts[index][2] for other in violations) == 1:
                    return True
                continue
            is_capped = bound <= direction * answer < direction * results[index]
            modulus = direction * (results[index] - answer)
            if is_capped or modulus > maximum - minimum:
                return True
    return False
