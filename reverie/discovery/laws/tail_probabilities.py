"""Upper tails of the binomial and Poisson distributions."""

import math

import numpy as np

from reverie.storage.arrays import Array, expand_ranges

# The terms of a Poisson tail decay geometrically beyond the mean.
_RELATIVE_TOLERANCE = 1e-17


def compute_binomial_tails(success_counts: Array, trial_counts: Array, probability: float) -> Array:
    """Return P(X >= `success_counts[i]`) for X ~ Binomial(`trial_counts[i]`, `probability`).

    `probability` must be positive. The cost is linear in the sum of `trial_counts`.
    """
    tails = np.ones(len(success_counts))
    indices = np.flatnonzero(success_counts)
    if probability < 1 and len(indices):
        log_factorials = np.log(np.maximum(np.arange(trial_counts.max() + 1), 1)).cumsum()
        rows, successes = expand_ranges(success_counts[indices], trial_counts[indices] + 1)
        trials = trial_counts[indices][rows]
        log_terms = (
            log_factorials[trials]
            - log_factorials[successes]
            - log_factorials[trials - successes]
            + successes * math.log(probability)
            + (trials - successes) * math.log1p(-probability)
        )
        tails[indices] = np.bincount(rows.astype(np.intp), np.exp(log_terms), len(indices))
    return tails


def compute_poisson_tail(count: int, mean: float) -> float:
    """Return P(X >= `count`) for X ~ Poisson(`mean`). `count` must exceed `mean`."""
    if not mean:
        return 0.0
    total, term = 0.0, math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    while term > _RELATIVE_TOLERANCE * total:
        total += term
        count += 1
        term *= mean / count
    return total
