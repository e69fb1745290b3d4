"""A seeded permutation that is part of the saved format, and so must never change.

NumPy guarantees the raw output of `PCG64` for a seed, but not what `Generator` derives from it.
This module fixes that derivation as the one that format version 1 was released with.
"""

from collections.abc import Iterator

import numpy as np

_BATCH_SIZE = 1024


def generate_permutation(length: int, seed: int) -> list[int]:
    """Return the Fisher-Yates shuffle of `range(length)` for `seed`.

    >>> generate_permutation(5, seed=0)
    [2, 4, 3, 0, 1]
    """
    indices, random_values = list(range(length)), _generate_uint32(seed)
    for index in range(length - 1, 0, -1):
        # Rejection sampling: `other` is uniform on 0..index.
        mask = (1 << index.bit_length()) - 1
        while (other := next(random_values) & mask) > index:
            pass
        indices[index], indices[other] = indices[other], indices[index]
    return indices


def _generate_uint32(seed: int) -> Iterator[int]:
    """Yield the low and then the high 32 bits of each output of `PCG64(seed)`."""
    bit_generator = np.random.PCG64(seed)
    while True:
        yield from bit_generator.random_raw(_BATCH_SIZE).astype("<u8").view("<u4").tolist()
