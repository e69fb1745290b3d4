"""Vector-symbolic binding: tokens are vectors of unit phasors, and binding multiplies them.

This law needs more facts than the exact laws, but tolerates label noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reverie.cells.types import CellType
from reverie.core.percentages import format_percent
from reverie.discovery.fact_arrays import FactArrays, count_distinct
from reverie.discovery.laws.base import (
    ABSTAIN,
    DerivationStep,
    FactFormatter,
    FitResult,
    Law,
    format_sign,
    split_validation,
)
from reverie.discovery.laws.codebooks import Variables, list_schemes
from reverie.discovery.laws.functional_dependency import drop_determined_facts
from reverie.storage.arrays import Array

# Fitting.
_DIMENSION_COUNT = 32
_MAX_TOKENS = 300
_MIN_FACTS = 40
_MIN_FACTS_PER_TOKEN = 4
_SEARCH_FACTS_PER_TOKEN = 30
_SEARCH_ITERATIONS = 30
_REFINEMENT_ITERATIONS = 3
_MIN_COHERENCE = 0.6
_MIN_RELATIVE_COHERENCE = 0.9
_VALIDATION_FRACTION = 0.2
_MAX_VALIDATION_FACTS = 200
_MIN_ACCURACY = 0.75

# Prediction.
_MIN_SIMILARITY = 0.8
_MIN_SIMILARITY_MARGIN = 0.02
_MAX_DISTANCE_RATIO = 0.25
# The fit tolerates noise, so a vector that only one or two facts support may be wrong.
_MIN_CONFIRMING_FACTS = 3
_MAX_CENTROIDS = 512
_MIN_CLUSTER_SIMILARITY = 0.9
_BATCH_SIZE = 4096


@dataclass(frozen=True, eq=False)
class Vectors(Law):
    """Answers with the token whose vector is nearest to the bound operands."""

    name = "vectors"
    cell_type = CellType.VECTOR
    is_exact = False
    variables: Variables
    vectors: Array
    """Shape (variables, coherent dimensions)."""
    bias: Array
    """A constant phasor for each dimension, which multiplies the bound operands."""

    def compute_answers(self, values: Array, steps: Array) -> Array:
        operands, answers = self.variables.encode_rows(values), np.full(len(values), ABSTAIN)
        answer_tokens = self.variables.token_ids[self.variables.answer_variables]
        known_rows = np.flatnonzero((operands != ABSTAIN).all(axis=1))
        for start in range(0, len(known_rows), _BATCH_SIZE):
            rows = known_rows[start : start + _BATCH_SIZE]
            scores = self._compute_similarities(operands[rows])
            second_best, best = np.partition(scores, -2, axis=1)[:, -2:].T
            is_confident = (
                (best > _MIN_SIMILARITY)
                & (best - second_best > _MIN_SIMILARITY_MARGIN)
                # Ratio test: an approximate fit leaves the query between two adjacent answers.
                & (1 - best <= _MAX_DISTANCE_RATIO * (1 - second_best))
            )
            answers[rows] = np.where(is_confident, answer_tokens[scores.argmax(axis=1)], ABSTAIN)
        return answers

    def predict(self, values: Array, steps: Array) -> Array:
        """Return the answer to each row of `values`, or `ABSTAIN` if it is not reliable."""
        answers = super().predict(values, steps)
        return np.where(np.isin(answers, self._reliable_answers), answers, ABSTAIN)

    def compute_latent_keys(self, values: Array) -> Array | None:
        """Group the rows of `values` by diagonal: operand difference for a sum, and vice versa."""
        if not len(values):
            return None
        first_sign, second_sign = self.variables.scheme.signs
        operands = self.variables.encode_rows(values)
        offsets = _bind_vectors(self.vectors, operands, (first_sign, -second_sign))
        centroids = offsets[:_MAX_CENTROIDS]
        min_dot_product = _MIN_CLUSTER_SIMILARITY * len(self.bias)
        is_similar = (centroids @ centroids.conj().T).real > min_dot_product
        centroids = centroids[~np.tril(is_similar, -1).any(axis=1)].conj().T
        batches = np.split(offsets, range(_BATCH_SIZE, len(offsets), _BATCH_SIZE))
        return np.concatenate([(batch @ centroids).real.argmax(axis=1) for batch in batches])

    def summarise(self, formatter: FactFormatter) -> str:
        verb = "subtracting" if min(self.variables.scheme.signs) < 0 else "adding"
        return (
            f"Each token has {len(self.bias)} angles, and {verb} the "
            "operands' angles gives the answer's angles."
        )

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        answer = self.predict_one(values, step)
        is_inlier = self.match_facts(self.facts)
        token_rows = np.column_stack([self.facts.values, self.facts.answers])
        premises = []
        for role, token in enumerate([*values.tolist(), answer]):
            has_token = token_rows[:, role] == token
            indices = np.flatnonzero(has_token & is_inlier).tolist()
            if indices:
                text = (
                    f"is one of {len(indices)} facts, out of {has_token.sum()}, that "
                    f"agree on {formatter.format_token(token)}'s vector"
                )
                premises.append(formatter.build_trained_step(self.facts, indices[0], text))
        scores = np.sort(self._compute_similarities(self.variables.encode_rows(values[None]))[0])
        conclusion = f"follows: its vector is nearest, at {scores[-1]:.2f} against {scores[-2]:.2f}"
        return [
            *premises,
            DerivationStep(f"In the first dimension, {self._format_angle_sum(values, answer)}."),
            DerivationStep(conclusion, formatter.build_fact(values, answer)),
        ]

    @cached_property
    def _reliable_answers(self) -> Array:
        """The answer tokens that `_MIN_CONFIRMING_FACTS` facts confirm and that are unambiguous."""
        agrees = self.predict_taught(self.facts) == self.facts.answers
        confirmed = np.flatnonzero(np.bincount(self.facts.answers[agrees]) >= _MIN_CONFIRMING_FACTS)
        return np.setdiff1d(confirmed, self._find_ambiguous_answers())

    def _find_ambiguous_answers(self) -> Array:
        """Return the answer tokens whose vector exceeds `_MIN_SIMILARITY` to another answer's.

        The fit has merged such answers, so only its residual error would choose between them.
        """
        variables = self.variables.answer_variables
        vectors = self.vectors[variables]
        similarities = (vectors @ vectors.conj().T).real / len(self.bias)
        np.fill_diagonal(similarities, 0)
        is_ambiguous = similarities.max(axis=1) > _MIN_SIMILARITY
        return np.asarray(self.variables.token_ids[variables[is_ambiguous]])

    def _compute_similarities(self, operands: Array) -> Array:
        """Return the cosine between each bound row of `operands` and each answer's vector."""
        queries = _bind_vectors(self.vectors, operands, self.variables.scheme.signs) * self.bias
        answer_vectors = self.vectors[self.variables.answer_variables]
        return np.asarray((queries @ answer_vectors.conj().T).real / len(self.bias))

    def _format_angle_sum(self, values: Array, answer: int) -> str:
        """Return the binding of `values` in the first dimension, as a sum of angles."""
        phasors = (*self.vectors[self.variables.encode_fact(values, answer), 0], self.bias[0])
        left, right, answer_angle, bias = (
            round(float(np.degrees(np.angle(phasor)))) % 360 for phasor in phasors
        )
        sign = self.variables.scheme.signs[1]
        total = (left + sign * right + bias) % 360
        return (
            f"{left}° {format_sign(sign)} {right}° + {bias}° for the roles comes to "
            f"{total}° round the circle, and the answer has {answer_angle}°"
        )


def has_enough_facts(facts: FactArrays) -> bool:
    """Return False if `fit_vectors` is certain to reject `facts` for their shape or number."""
    return facts.width == 2 and len(facts) >= _MIN_FACTS


def fit_vectors(facts: FactArrays) -> FitResult:
    """Return a `Vectors` law if one is accurate enough on a validation split of `facts`."""
    if facts.width != 2:
        return FitResult(None, "It needs two wildcards.")
    facts = drop_determined_facts(facts)
    token_count = count_distinct(np.append(facts.values, facts.answers))
    if token_count > _MAX_TOKENS:
        return FitResult(None, f"It is tried on at most {_MAX_TOKENS} tokens.")
    min_fact_count = max(_MIN_FACTS, _MIN_FACTS_PER_TOKEN * token_count)
    if len(facts) < min_fact_count or count_distinct(facts.answers) < 3:
        return FitResult(
            None,
            f"It needs {min_fact_count:,} facts for {token_count} tokens, and 3 different answers.",
        )
    training, validation = split_validation(facts, _VALIDATION_FRACTION, _MAX_VALIDATION_FACTS)
    _, search_facts = split_validation(training, 1, _SEARCH_FACTS_PER_TOKEN * token_count)
    # The error rate must be at most a quarter of that of always giving the majority answer.
    baseline_error_rate = 1 - 2 ** -float(facts.surprisal_bits.min())
    min_accuracy = max(_MIN_ACCURACY, 1 - baseline_error_rate / 4)
    best_accuracy = 0.0
    sum_scheme, difference_scheme, *_, separate_scheme = list_schemes(2)
    for scheme in (sum_scheme, difference_scheme, separate_scheme):
        variables = Variables(facts, scheme)
        turns = np.random.default_rng(0).random((len(variables), _DIMENSION_COUNT))
        initial_vectors = np.exp(2j * np.pi * turns).astype(np.complex64)
        candidate = _train_vectors(search_facts, variables, initial_vectors, _SEARCH_ITERATIONS)
        if candidate is None:
            continue
        accuracy = float((candidate.predict_taught(validation) == validation.answers).mean())
        best_accuracy = max(best_accuracy, accuracy)
        if accuracy >= min_accuracy and (
            law := _train_vectors(facts, variables, candidate.vectors, _REFINEMENT_ITERATIONS)
        ):
            return FitResult(
                law,
                f"It predicted {format_percent(accuracy, 0)} of {len(validation)} facts "
                "that were held back from it.",
            )
    return FitResult(
        None,
        f"It predicted {format_percent(best_accuracy, 0)} of {len(validation)} facts "
        f"held back from it, and needs {min_accuracy:.0%}.",
    )


class _RowGrouping:
    """Sums the rows of an array by `group_ids`, each of which is below `group_count`."""

    def __init__(self, group_ids: Array, group_count: int) -> None:
        self._order = group_ids.argsort(kind="stable")
        self._used_ids, self._starts = np.unique(group_ids[self._order], return_index=True)
        self._group_count = group_count

    def sum_rows(self, rows: Array) -> Array:
        """Return the sum of `rows` for each group, which is 0 for an empty group."""
        sums = np.zeros((self._group_count, rows.shape[1]), rows.dtype)
        sums[self._used_ids] = np.add.reduceat(rows.take(self._order, axis=0), self._starts)
        return sums


def _train_vectors(
    facts: FactArrays, variables: Variables, initial_vectors: Array, iteration_count: int
) -> Vectors | None:
    """Fit vectors to `facts` by alternating updates. Return None if no dimension is coherent.

    The dimensions are independent, so each one acts as a random restart.
    """
    fact_rows = variables.encode_rows(np.column_stack([facts.values, facts.answers]))
    signs, codebooks = (*variables.scheme.signs, -1), variables.scheme.codebooks
    groupings = [_RowGrouping(column, len(variables)) for column in fact_rows.T]
    vectors = initial_vectors.copy()
    for _ in range(iteration_count):
        for codebook in set(codebooks):
            residuals = _bind_vectors(vectors, fact_rows, signs)
            residuals *= _normalise_phasors(residuals.mean(axis=0)).conj()
            role_sums = [
                (groupings[role].sum_rows(residuals), signs[role])
                for role in range(len(codebooks))
                if codebooks[role] == codebook
            ]
            correction = sum(total.conj() if sign > 0 else total for total, sign in role_sums)
            rows = variables.get_codebook_variables(codebook)
            targets = (vectors * correction)[rows]
            # Without centring, each dimension would converge to one value for all tokens.
            vectors[rows] = _normalise_phasors(targets - targets.mean(axis=0))
    mean_residual = _bind_vectors(vectors, fact_rows, signs).mean(axis=0)
    coherence = np.abs(mean_residual)
    is_coherent = coherence >= max(_MIN_COHERENCE, _MIN_RELATIVE_COHERENCE * coherence.max())
    if not is_coherent.any():
        return None
    bias = _normalise_phasors(mean_residual[is_coherent]).conj()
    return Vectors(facts, variables, vectors[:, is_coherent], bias)


def _bind_vectors(vectors: Array, variable_rows: Array, signs: tuple[int, ...]) -> Array:
    """Return the product of the `vectors` in each row, conjugated where `signs` is -1."""
    vectors_by_sign = {1: vectors, -1: vectors.conj()}
    products: Array = vectors_by_sign[signs[0]][variable_rows[:, 0]]
    for sign, column in zip(signs[1:], variable_rows.T[1:], strict=True):
        products *= vectors_by_sign[sign][column]
    return products


def _normalise_phasors(values: Array) -> Array:
    return np.asarray(values / np.abs(values).clip(1e-9))
