import numpy as np
import pytest

from reverie.discovery.laws.linear_dependence import find_implied_equations


@pytest.mark.parametrize("seed", range(30))
def test_find_implied_equations_on_random_system_agrees_with_rank(seed):
    rng = np.random.default_rng(seed)
    variable_count = int(rng.integers(3, 25))
    signs = np.array([1, rng.choice([1, -1]), -1])
    rows = rng.integers(variable_count, size=(rng.integers(2, variable_count + 6), 3))
    matrix = (np.eye(variable_count)[rows] * signs[:, None]).sum(axis=1)
    rank = np.linalg.matrix_rank(matrix)
    expected = [np.linalg.matrix_rank(np.delete(matrix, i, 0)) == rank for i in range(len(rows))]
    assert find_implied_equations(rows, signs, variable_count).tolist() == expected
