"""The tail probabilities, against SciPy's."""

import numpy as np
import pytest
from scipy.special import bdtrc, pdtrc

from reverie.discovery.laws.tail_probabilities import compute_binomial_tails, compute_poisson_tail


@pytest.mark.parametrize("probability", [1e-4, 0.1, 0.5, 0.99, 1.0])
def test_binomial_tails_on_random_counts_match_scipy(probability):
    rng = np.random.default_rng(0)
    trial_counts = rng.integers(1, 300, 200)
    success_counts = rng.integers(0, trial_counts + 1)
    expected = bdtrc(success_counts - 1, trial_counts, probability)
    actual = compute_binomial_tails(success_counts, trial_counts, probability)
    assert actual == pytest.approx(expected, rel=1e-8, abs=1e-300)


@pytest.mark.parametrize(("count", "mean"), [(1, 0), (1, 0.01), (4, 2.5), (900, 500), (10**6, 3)])
def test_poisson_tail_above_mean_matches_scipy(count, mean):
    assert compute_poisson_tail(count, mean) == pytest.approx(pdtrc(count - 1, mean), rel=1e-8)
