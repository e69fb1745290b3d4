"""Codebooks, which assign a variable to each token for the additive and vector laws.

A *role* is one wildcard or the answer. Roles that share a codebook share their variables.
"""

from typing import NamedTuple

import numpy as np

from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import ABSTAIN
from reverie.storage.arrays import Array


class Scheme(NamedTuple):
    """The form of the equation that each fact states."""

    signs: tuple[int, ...]
    """For each wildcard, 1 if it is added and -1 if it is subtracted."""
    codebooks: tuple[int, ...]
    """The codebook of each wildcard, and then that of the answer."""

    @property
    def has_single_codebook(self) -> bool:
        """Whether all roles share one codebook."""
        return len(set(self.codebooks)) == 1


def list_schemes(wildcard_count: int) -> list[Scheme]:
    """Return the schemes for `wildcard_count` wildcards, from fewest to most codebooks."""
    sum_signs = (1,) * wildcard_count
    difference_signs = [
        (*sum_signs[:index], -1, *sum_signs[index + 1 :])
        for index in reversed(range(wildcard_count))
    ]
    operand_codebooks = (0,) * wildcard_count
    return [
        *(Scheme(signs, (*operand_codebooks, 0)) for signs in (sum_signs, *difference_signs)),
        Scheme(sum_signs, (*operand_codebooks, 1)),
        Scheme(sum_signs, tuple(range(wildcard_count + 1))),
    ]


class Variables:
    """One variable for each token of `facts` in each codebook of `scheme`.

    Attributes:
        token_ids: The token of each variable.
        fact_rows: Shape (facts, roles): the variables of each fact.
        answer_variables: The variables in the answer's codebook.
    """

    def __init__(self, facts: FactArrays, scheme: Scheme) -> None:
        self.scheme = scheme
        token_rows = np.column_stack([facts.values, facts.answers])
        codebooks = np.array(scheme.codebooks)
        # One segment for each codebook. Its last entry serves larger ids, and the next one's -1.
        self._unknown_token = int(token_rows.max()) + 1
        self._lookup_table = np.full((codebooks.max() + 1, self._unknown_token + 1), ABSTAIN)
        self._role_offsets = codebooks * (self._unknown_token + 1)
        token_groups, offset = [], 0
        for codebook, table in enumerate(self._lookup_table):
            tokens = np.bincount(token_rows[:, codebooks == codebook].ravel()).nonzero()[0]
            table[tokens] = np.arange(offset, offset + len(tokens))
            token_groups.append(tokens)
            offset += len(tokens)
        self.token_ids = np.concatenate(token_groups)
        self.fact_rows = self.encode_rows(token_rows)
        self.answer_variables = self.get_codebook_variables(scheme.codebooks[-1])

    def __len__(self) -> int:
        return len(self.token_ids)

    def get_codebook_variables(self, codebook: int) -> Array:
        """Return the variables in `codebook`, in order of token id."""
        table = self._lookup_table[codebook]
        return np.extract(table != ABSTAIN, table)

    def encode_rows(self, token_rows: Array) -> Array:
        """Return the variable of each token in `token_rows`, or `ABSTAIN` if it is unknown.

        `token_rows` has a column for each role. The answer's column is optional.
        """
        offsets = self._role_offsets[: token_rows.shape[1]]
        tokens = np.minimum(token_rows, self._unknown_token, dtype=np.intp)
        return np.asarray(self._lookup_table.take(tokens + offsets))

    def encode_fact(self, values: Array, answer: int) -> Array:
        """Return the variables of the single fact with wildcard `values` and `answer`."""
        return np.asarray(self.encode_rows(np.append(values, answer)[None])[0])
