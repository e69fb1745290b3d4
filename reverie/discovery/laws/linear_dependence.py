"""Finds the linear equations that follow from the others."""

import numpy as np

from reverie.storage.arrays import Array

_PROBE_COUNT = 3
_MIN_RELATIVE_PIVOT, _MIN_RESIDUAL = 1e-9, 1e-5


def find_implied_equations(rows: Array, signs: Array, variable_count: int) -> Array:
    """Return a mask of the equations that are linear combinations of the others.

    Equation i is the sum over j of `signs[j]` times the variable `rows[i, j]`. A least-squares fit
    to random right-hand sides leaves a residual only in the implied equations.
    """
    probes = np.random.default_rng(0).standard_normal((len(rows), _PROBE_COUNT))
    system = np.zeros((variable_count, variable_count + _PROBE_COUNT))
    weights = np.broadcast_to(np.outer(signs, signs), (*rows.shape, len(signs)))
    np.add.at(system, (rows[:, :, None], rows[:, None, :]), weights)
    np.add.at(system[:, variable_count:], rows, signs[:, None] * probes[:, None, :])
    fitted = (_solve_semidefinite(system)[rows] * signs[:, None]).sum(axis=1)
    return np.asarray(np.abs(probes - fitted).max(axis=1) > _MIN_RESIDUAL)


def _solve_semidefinite(system: Array) -> Array:
    """Return a solution of the augmented matrix `system`, which is overwritten.

    LAPACK would start BLAS threads, whose spinning slows an online loop by half.
    """
    size = len(system)
    pivot_indices = []
    for index, min_pivot in enumerate((system.diagonal() * _MIN_RELATIVE_PIVOT).tolist()):
        row = system[index, index:]
        if row[0] > min_pivot:
            row /= row[0]
            system[index + 1 :, index + 1 :] -= system[index + 1 :, index, None] * row[1:]
            pivot_indices.append(index)
    solution = np.zeros_like(system[:, size:])
    for index in reversed(pivot_indices):
        solution[index] = system[index, size:] - system[index, :size] @ solution
    return solution
