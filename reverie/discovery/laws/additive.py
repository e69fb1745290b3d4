"""The additive code: each token has a position, and the operands' positions sum to the answer's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reverie.core.tokens import get_sort_key
from reverie.discovery.laws.base import ABSTAIN, DerivationStep, FactFormatter, Law, format_sign
from reverie.discovery.laws.codebooks import Variables
from reverie.discovery.laws.lattice import Lattice
from reverie.storage.arrays import Array

# Bounds on the search for a linear embedding.
_MAX_EMBEDDED_PARAMETERS = 3
_MAX_GENERATOR_CANDIDATES = 200
_MAX_MULTIPLE = 4000


class LinearEmbedding(NamedTuple):
    """The positions as integer multiples of one generator."""

    positions: dict[int, int]
    """The multiple for each variable."""
    modulus: int | None
    """The order of the generator, or None if the positions are not cyclic."""


@dataclass(frozen=True, eq=False)
class Additive(Law):
    """Answers with the token at the signed sum of the operands' positions, modulo `lattice`."""

    name = "additive code"
    variables: Variables
    positions: Array
    """Shape (variables, parameters): the last columns of `lattice`, reduced modulo it."""
    lattice: Lattice
    implied_count: int
    """The number of distinct equations that follow from the others."""
    _embedding_cache: list[LinearEmbedding | None] = field(default_factory=list)

    def compute_answers(self, values: Array, steps: Array) -> Array:
        operands = self.variables.encode_rows(values)
        positions, answer_keys, answer_tokens = self._answer_index
        sums = sum_positions(positions, operands, self.variables.scheme.signs)
        keys = _pack_rows(self.lattice.reduce_vectors(sums))
        indices = answer_keys.searchsorted(keys)
        is_answered = answer_keys.take(indices, mode="clip") == keys
        is_answered &= np.minimum.reduce(operands, axis=1) != ABSTAIN
        return np.where(is_answered, answer_tokens.take(indices, mode="clip"), ABSTAIN)

    def summarise(self, formatter: FactFormatter) -> str:
        embedding = self.compute_linear_embedding(formatter.token_names)
        if embedding is None:
            geometry = "at points in several dimensions"
        elif embedding.modulus:
            geometry = f"on a clock of {embedding.modulus:,}"
        else:
            geometry = "on a number line"
        scheme = self.variables.scheme
        roles = (
            ""
            if scheme.has_single_codebook
            else ", with separate positions for operands and answers"
        )
        verb = "adding" if min(scheme.signs) > 0 else "subtracting"
        return f"The tokens sit {geometry}{roles}, and the answer comes from {verb} positions."

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        answer = self.predict_one(values, step)
        target = self.variables.encode_fact(values, answer)
        if derivation := self._derive_by_regrouping(target, formatter):
            return derivation
        fact_rows = self.variables.fact_rows
        embedding = self.compute_linear_embedding(formatter.token_names)
        # Cite one fact for each token, preferring facts that contain several of the tokens.
        masks = [(fact_rows == variable).any(axis=1) for variable in target]
        overlap_counts = np.sum(masks, axis=0)
        cited_indices = dict.fromkeys(int((mask * overlap_counts).argmax()) for mask in masks)
        premises = [
            formatter.build_trained_step(
                self.facts,
                index,
                f"was taught; in positions, {self._format_equation(fact_rows[index], embedding)}",
            )
            for index in cited_indices
        ]
        assignments = ", ".join(
            f"{formatter.format_token(self.variables.token_ids[variable])} at "
            f"{self._format_position(variable, embedding)}"
            for variable in dict.fromkeys(target.tolist())
        )
        unit_note = "" if embedding else " Each u is a step along one scale."
        introduction = DerivationStep(
            f"Solving {len(self.facts):,} taught facts as equations in "
            f"positions puts {assignments}.{unit_note} Among them:"
        )
        conclusion = DerivationStep(
            f"follows, as {self._format_equation(target, embedding)}",
            formatter.build_fact(values, answer),
        )
        return [introduction, *premises, conclusion]

    def compute_linear_embedding(self, token_names: Sequence[str]) -> LinearEmbedding | None:
        """Return the positions as multiples of one generator, or None if none is found.

        A cyclic group has many generators. For readability, the one whose token sorts first in
        `token_names` is used.
        """
        if not self._embedding_cache:
            token_ids = self.variables.token_ids.tolist()
            names = [token_names[token].lstrip("-") or "-" for token in token_ids]
            order = sorted(range(len(names)), key=lambda variable: get_sort_key(names[variable]))
            self._embedding_cache.append(self._search_generators(self.positions[order]))
        return self._embedding_cache[0]

    def _derive_by_regrouping(
        self, target: Array, formatter: FactFormatter
    ) -> list[DerivationStep]:
        """Return a proof of `target` from three facts by (p + q) + b = p + (q + b), or []."""
        scheme, token_ids = self.variables.scheme, self.variables.token_ids
        if not scheme.has_single_codebook or scheme.signs != (1, 1):
            return []
        # Maps two operands, in either order, to their sum and the index of the fact.
        sums = {
            operands: (total, index)
            for index, (p, q, total) in enumerate(self.variables.fact_rows.tolist())
            for operands in ((q, p), (p, q))
        }
        left, right, _ = target.tolist()
        for (p, q), (total, split_index) in sums.items():
            other = right if total == left else left
            if (
                total in (left, right)
                and (inner := sums.get((q, other)))
                and (outer := sums.get((p, inner[0])))
            ):
                total_text, p_text, q_text, other_text = map(
                    formatter.format_token, token_ids[[total, p, q, other]]
                )
                text = (
                    f"follows: {total_text} splits into {p_text} and {q_text}, "
                    f"and the second part joins {other_text} first"
                )
                premises = [
                    formatter.build_trained_step(self.facts, index)
                    for index in dict.fromkeys((split_index, inner[1], outer[1]))
                ]
                fact = formatter.build_fact(token_ids[target[:2]], token_ids[target[2]])
                return [*premises, DerivationStep(text, fact)]
        return []

    def _search_generators(self, candidates: Array) -> LinearEmbedding | None:
        """Return the embedding for the first row of `candidates` that generates every position."""
        if np.count_nonzero(self.positions.any(axis=0)) > _MAX_EMBEDDED_PARAMETERS:
            return None
        variables_by_position: dict[bytes, list[int]] = {}
        for variable, position in enumerate(self.positions):
            variables_by_position.setdefault(position.tobytes(), []).append(variable)
        max_multiple = min(4 * len(variables_by_position), _MAX_MULTIPLE)
        multiples = np.array([*range(max_multiple + 1), *range(-1, -max_multiple, -1)])
        for generator in candidates[candidates.any(axis=1)][:_MAX_GENERATOR_CANDIDATES]:
            orbit = self.lattice.reduce_vectors(multiples[:, None] * generator)
            multiple_by_variable: dict[int, int] = {}
            for multiple, position in zip(multiples.tolist(), orbit, strict=True):
                for variable in variables_by_position.get(position.tobytes(), ()):
                    multiple_by_variable.setdefault(variable, multiple)
            if len(multiple_by_variable) == len(self.positions):
                periods = np.flatnonzero(~orbit[1 : max_multiple + 1].any(axis=1)) + 1
                modulus = int(periods[0]) if len(periods) else None
                return LinearEmbedding(multiple_by_variable, modulus)
        return None

    @cached_property
    def _answer_index(self) -> tuple[Array, Array, Array]:
        """The positions without leading zero columns; the answers' sorted keys and tokens."""
        positions = self.positions[:, self.positions.any(axis=0).argmax() :]
        answers = self.variables.answer_variables
        keys = _pack_rows(positions[answers])
        order = keys.argsort()
        return positions, keys[order], self.variables.token_ids[answers[order]]

    def _format_position(self, variable: int, embedding: LinearEmbedding | None) -> str:
        if embedding:
            return str(embedding.positions[variable])
        coefficients = self.positions[variable, self.positions.any(axis=0)].tolist()
        terms = []
        for number, coefficient in enumerate(coefficients, 1):
            if coefficient:
                magnitude = abs(coefficient) if abs(coefficient) > 1 else ""
                terms.append(f"{format_sign(coefficient)} {magnitude}u{number}")
        return f"({' '.join(terms).removeprefix('+ ')})" if terms else "0"

    def _format_equation(self, fact_row: Array, embedding: LinearEmbedding | None) -> str:
        *operands, answer = (
            self._format_position(variable, embedding) for variable in fact_row.tolist()
        )
        left_side = " ".join(
            f"{format_sign(sign)} {operand}"
            for sign, operand in zip(self.variables.scheme.signs, operands, strict=True)
        )
        suffix = f" (mod {embedding.modulus})" if embedding and embedding.modulus else ""
        return f"{left_side.removeprefix('+ ')} = {answer}{suffix}"


def sum_positions(positions: Array, variable_rows: Array, signs: tuple[int, ...] | Array) -> Array:
    """Return, for each of `variable_rows`, the sum of its `positions` weighted by `signs`."""
    sums: Array = np.matmul(signs, positions.take(variable_rows, 0))
    return sums


def _pack_rows(rows: Array) -> Array:
    """Return each of `rows` as one byte string, so that rows can be sorted and searched."""
    return np.ascontiguousarray(rows).view(f"S{rows.itemsize * rows.shape[1]}")[:, 0]
