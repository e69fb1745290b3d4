"""The base of the laws that compute on token strings, and so can answer with a new token."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reverie.core.vocabulary import UNKNOWN, QueryVocabulary
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import ABSTAIN, Law
from reverie.storage.arrays import Array


@dataclass(frozen=True, eq=False)
class TokenLaw(Law):
    """A law whose ids index `token_names`. `predict` needs `bind_vocabulary` first."""

    token_names: Sequence[str]

    @abstractmethod
    def predict_tokens(self, values: Array) -> list[str | None]:
        """Return the answer to each row of `values` as a token, or None to abstain."""

    def bind_vocabulary(self, vocabulary: QueryVocabulary) -> Self:
        return replace(self, token_names=vocabulary)

    def compute_answers(self, values: Array, steps: Array) -> Array:
        vocabulary = self.token_names
        if not isinstance(vocabulary, QueryVocabulary):
            return np.full(len(values), ABSTAIN)
        answers = self.predict_tokens(values)
        return np.array([vocabulary.intern(token) if token else ABSTAIN for token in answers], int)

    def predict_taught(self, facts: FactArrays) -> Array:
        # A wrong answer has no id of its own, which would depend on tokens taught later.
        pairs = zip(self.predict_tokens(facts.values), facts.answers.tolist(), strict=True)
        return np.array(
            [
                ABSTAIN
                if token is None
                else taught
                if token == self.token_names[taught]
                else UNKNOWN
                for token, taught in pairs
            ],
            int,
        )

    def find_violations(self, facts: FactArrays) -> Array:
        answers = self.predict_taught(facts)
        return np.flatnonzero((answers != ABSTAIN) & (answers != facts.answers))
