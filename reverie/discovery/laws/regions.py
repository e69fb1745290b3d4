"""Regions of a template's questions, and the test for those in which facts contradict a law."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reverie.discovery.laws.tail_probabilities import compute_binomial_tails, compute_poisson_tail
from reverie.storage.arrays import Array

# Excluding a region by mistake costs little; rejecting the whole law costs all of its answers.
_SIGNIFICANCE_LEVEL = 0.1
_CLUSTERING_LEVEL = 0.2
_REJECTION_LEVEL = 0.01
# Random errors in a large table are occasionally clustered significantly, but never strongly.
_MIN_EXCESS_RATIO = 1.5
_MIN_SHARED_KEY_RATIO = 2.5
# Fewer errors than this cannot be shown to be random, which matters unless they are rare.
_MIN_TESTABLE_ERRORS = 3
_NEGLIGIBLE_ERROR_RATE = 0.005


class RegionKind(Enum):
    """The property of a question by which a `Partition` groups it."""

    EQUAL_WILDCARDS = auto()
    WILDCARD_VALUE = auto()
    PREDICTED_ANSWER = auto()
    ALL_QUESTIONS = auto()


class Partition(NamedTuple):
    """A grouping of questions by a key that does not depend on the spelling of any token."""

    kind: RegionKind
    wildcards: tuple[int, ...] = ()

    def compute_keys(self, values: Array, predictions: Array) -> Array:
        """Return the key of each row of `values`, given the law's `predictions` for them."""
        if self.kind is RegionKind.PREDICTED_ANSWER:
            return predictions
        if self.kind is RegionKind.WILDCARD_VALUE:
            return values[:, self.wildcards[0]]
        if self.kind is RegionKind.ALL_QUESTIONS:
            return np.zeros(len(values), np.int64)
        first, second = self.wildcards
        return np.asarray(values[:, first] == values[:, second], np.int64)


class Region(NamedTuple):
    """The questions whose key in `partition` is one of `keys`."""

    partition: Partition
    keys: tuple[int, ...]

    def match_rows(self, values: Array, predictions: Array) -> Array:
        """Return a mask of the rows of `values` that are in the region."""
        return np.isin(self.partition.compute_keys(values, predictions), self.keys)


ALL_QUESTIONS = Region(Partition(RegionKind.ALL_QUESTIONS), (0,))


def find_contradicted_regions(
    values: Array, predictions: Array, answers: Array, latent_keys: Array | None = None
) -> tuple[Region, ...]:
    """Return the regions in which a law's errors are systematic rather than random.

    A region is contradicted if at least half of its facts are errors, or far more than the
    overall error rate explains. If the errors cluster, those outside such regions are not noise
    either, and every region that contains one is contradicted too. If they are clearly systematic
    but no region accounts for them, the result is `(ALL_QUESTIONS,)`.

    Args:
        values: The wildcard values of the taught facts that the law answers, one row per fact.
        predictions: The law's answer to each row.
        answers: The taught answer to each row.
        latent_keys: A further grouping of the rows, on which random errors should not cluster.
    """
    errors = predictions != answers
    if not errors.any():
        return ()
    keys = {
        partition: partition.compute_keys(values, predictions)
        for partition in _iter_partitions(values.shape[1])
    }
    contradicted: dict[Partition, set[int]] = {partition: set() for partition in keys}
    remaining = np.ones(len(errors), bool)
    # Removing each region's facts prevents one irregular row from counting against every column.
    while region := _find_most_contradicted_region(keys, errors, remaining):
        partition, key = region
        contradicted[partition].add(key)
        remaining &= keys[partition] != key
    residual = errors & remaining
    clustering_p_value = 1.0
    if residual.any():
        clustering_p_value = _test_clustering(values, predictions, errors)
        repetition_p_value = _test_repetition(values, answers, residual)
        if latent_keys is not None:
            repetition_p_value = min(repetition_p_value, _test_shared_keys(latent_keys, residual))
        if min(clustering_p_value, repetition_p_value) < _REJECTION_LEVEL:
            return (ALL_QUESTIONS,)
    is_untestable = errors.sum() < _MIN_TESTABLE_ERRORS and errors.mean() > _NEGLIGIBLE_ERROR_RATE
    if is_untestable or clustering_p_value < _CLUSTERING_LEVEL:
        for partition in keys:
            if partition.kind is RegionKind.WILDCARD_VALUE:
                contradicted[partition].update(values[residual].ravel().tolist())
            elif partition.kind is RegionKind.PREDICTED_ANSWER:
                contradicted[partition].update(predictions[residual].tolist())
    return tuple(
        Region(partition, tuple(sorted(region_keys)))
        for partition, region_keys in contradicted.items()
        if region_keys
    )


def _iter_partitions(wildcard_count: int) -> Iterator[Partition]:
    """Yield every partition of the questions of a template with `wildcard_count` wildcards."""
    for pair in combinations(range(wildcard_count), 2):
        yield Partition(RegionKind.EQUAL_WILDCARDS, pair)
    for wildcard in range(wildcard_count):
        yield Partition(RegionKind.WILDCARD_VALUE, (wildcard,))
    yield Partition(RegionKind.PREDICTED_ANSWER)


def _find_most_contradicted_region(
    keys: dict[Partition, Array], errors: Array, remaining: Array
) -> tuple[Partition, int] | None:
    """Return the partition and key most contradicted by the `remaining` facts, or None."""
    errors = errors[remaining]
    if not errors.any():
        return None
    candidates = []
    for partition, all_keys in keys.items():
        distinct, inverse, sizes = np.unique(
            all_keys[remaining], return_inverse=True, return_counts=True
        )
        error_counts = np.bincount(inverse[errors], minlength=len(distinct))
        is_diagonal = partition.kind is RegionKind.EQUAL_WILDCARDS
        # One-sided binomial test, with a Bonferroni correction for the regions of the partition.
        p_values = compute_binomial_tails(error_counts, sizes, errors.mean())
        p_values *= 1 if is_diagonal else len(distinct)
        is_contradicted = (p_values < _SIGNIFICANCE_LEVEL) | (2 * error_counts >= sizes)
        if is_diagonal:
            is_contradicted &= distinct == 1
        if is_contradicted.any():
            index = np.where(is_contradicted, p_values, np.inf).argmin()
            candidates.append((p_values[index], partition, int(distinct[index])))
    return min(candidates, key=lambda candidate: candidate[0])[1:] if candidates else None


def _test_clustering(values: Array, predictions: Array, errors: Array) -> float:
    """Return the p-value of `errors` sharing operands or predictions as often as they do."""
    error_count, fact_count = int(errors.sum()), len(errors)
    if error_count < 2:
        return 1.0
    pair_fraction = error_count * (error_count - 1) / (fact_count * (fact_count - 1))
    return _test_excess(
        _count_collisions(values[errors], predictions[errors]),
        pair_fraction * _count_collisions(values, predictions),
    )


def _test_repetition(values: Array, answers: Array, errors: Array) -> float:
    """Return the p-value of `errors` repeating a taught answer, overall or in mirrored facts."""
    operands = np.sort(values[errors], axis=1)
    mirrored_p_value = _test_excess(
        _count_equal_pairs(np.column_stack([operands, answers[errors]])),
        _compute_collision_rate(answers) * _count_equal_pairs(operands),
    )
    return min(_test_shared_keys(answers, errors), mirrored_p_value)


def _test_shared_keys(keys: Array, errors: Array) -> float:
    """Return the p-value of `errors` sharing `keys` as often as they do."""
    expected = _compute_collision_rate(keys) * math.comb(int(errors.sum()), 2)
    return _test_excess(_count_equal_pairs(keys[errors]), expected, _MIN_SHARED_KEY_RATIO)


def _compute_collision_rate(keys: Array) -> float:
    """Return the fraction of the pairs of `keys` that are equal."""
    return _count_equal_pairs(keys) / max(math.comb(len(keys), 2), 1)


def _test_excess(observed: int, expected: float, min_ratio: float = _MIN_EXCESS_RATIO) -> float:
    """Return the Poisson p-value of `observed`, or 1 if it is at most `min_ratio` * `expected`."""
    if observed <= min_ratio * expected:
        return 1.0
    return compute_poisson_tail(observed, expected)


def _count_equal_pairs(rows: Array) -> int:
    """Return the number of unordered pairs of equal elements along the first axis of `rows`."""
    counts = np.unique(rows, axis=0, return_counts=True)[1].astype(np.int64)
    return int((counts * (counts - 1) // 2).sum())


def _count_collisions(values: Array, predictions: Array) -> int:
    """Return how often two rows share an operand, in any wildcard, or a prediction."""
    operands = np.sort(values, axis=1)
    is_distinct = np.diff(operands, axis=1, prepend=-1) != 0
    return _count_equal_pairs(operands[is_distinct]) + _count_equal_pairs(predictions)
