"""An integer lattice in Hermite normal form, for solving linear equations over the integers."""

import numpy as np

from reverie.storage.arrays import Array

# A sum of a few products of two such numbers fits in 64 bits.
MAX_COEFFICIENT = 1 << 29


class Lattice:
    """A lattice of vectors of length `width`. Congruent vectors reduce to the same vector."""

    def __init__(self, width: int) -> None:
        self._width = width
        # In ascending order of pivot column.
        self._basis_by_pivot: dict[int, Array] = {}

    def reduce_vectors(self, vectors: Array) -> Array:
        """Return the rows of `vectors` modulo the lattice. Short rows imply leading zeros."""
        reduced, offset = vectors.copy(), self._width - vectors.shape[1]
        for column, row in self._basis_by_pivot.items():
            if column >= offset:
                quotients = reduced[:, column - offset] // row[column]
                reduced -= quotients[:, None] * row[offset:]
        return reduced

    def add_generator(self, vector: Array) -> None:
        """Extend the lattice to contain `vector`. A short one implies leading zeros.

        Raises:
            OverflowError: A coefficient would exceed `MAX_COEFFICIENT`. The lattice is unchanged.
        """
        basis = {column: row.astype(object) for column, row in self._basis_by_pivot.items()}
        remainder, offset = np.zeros(self._width, object), self._width - len(vector)
        remainder[offset:] = vector.tolist()
        for column in range(offset, self._width):
            if remainder[column]:
                # Euclid's algorithm leaves the greatest common divisor in the pivot.
                pivot = basis.get(column, remainder * 0)
                while remainder[column]:
                    quotient = pivot[column] // remainder[column]
                    pivot, remainder = remainder, pivot - quotient * remainder
                basis[column] = pivot if pivot[column] > 0 else -pivot
        for column in sorted(basis):
            for earlier in basis:
                if earlier < column and basis[earlier][column]:
                    quotient = basis[earlier][column] // basis[column][column]
                    basis[earlier] = basis[earlier] - quotient * basis[column]
        if any(np.abs(row).max() > MAX_COEFFICIENT for row in basis.values()):
            raise OverflowError(f"A lattice coefficient exceeds {MAX_COEFFICIENT}.")
        self._basis_by_pivot = {column: basis[column].astype(np.int64) for column in sorted(basis)}
