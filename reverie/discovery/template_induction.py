"""Template induction: which positions of the taught questions are wildcards."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reverie.core.settings import MAX_TEMPLATES
from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.discovery.fact_arrays import NO_STEP, FactArrays, FactTable
from reverie.discovery.laws.copy import fit_copy
from reverie.discovery.laws.equality import fit_equality, is_determined_by_pattern
from reverie.discovery.row_index import find_first_indices
from reverie.storage.arrays import Array

MIN_TEMPLATE_FACTS = 3
# Two positions share a vocabulary if this fraction of each one's tokens occurs in the other.
_MIN_OVERLAP_FRACTION = 0.05
_MAX_TOKENS_PER_ANSWER = 1.1
_MAX_CACHED_GROUPINGS = 8


class TemplateCandidate(NamedTuple):
    """An induced template, which is active unless it has a `rejection_reason`."""

    template: Template
    rejection_reason: str = ""


class _Grouping(NamedTuple):
    group_starts: Array
    """The index of the first fact of each group, in ascending order."""
    first_indices: Array
    """For each fact, the index of the first fact of its group."""


class _ComponentRank(NamedTuple):
    """How likely a set of positions that share a vocabulary is to hold the operands."""

    is_variable: bool
    includes_answer: bool
    has_multiple_positions: bool
    max_distinct_count: int


class TemplateInducer:
    """Induces templates from any prefix of `table`, whose values are questions of one length.

    If `uses_laws`, a copy or equality law that holds for all facts makes them one family.
    """

    def __init__(self, table: FactTable, uses_laws: bool) -> None:
        self._table = table
        self._uses_laws = uses_laws
        self._templates: dict[tuple[int, ...], Template] = {}
        # By set of wildcards, a fact count at which no copy or equality law can hold any more.
        self._refuted_counts: dict[bytes, int] = {}
        self._groupings: dict[tuple[int, ...], _Grouping] = {}

    def induce_templates(
        self, fact_count: int, token_names: Sequence[str]
    ) -> list[TemplateCandidate]:
        """Return the candidate templates, in order of first occurrence.

        Args:
            fact_count: The number of leading facts to use, at least 1.
            token_names: The token for each token id.
        """
        rows = self._table.get_rows()[:fact_count]
        token_count = int(rows.max()) + 1
        counts = np.array([np.bincount(column, minlength=token_count) for column in rows.T])
        distinct_counts = (counts > 0).sum(axis=1).tolist()
        is_constant = np.array(distinct_counts[:-1]) == 1
        if self._uses_laws and self._has_identity_law(fact_count, ~is_constant):
            pattern = np.where(is_constant, rows[0, :-1], SLOT_WILDCARD).tolist()
            return [TemplateCandidate(self._get_template(pattern, token_names))]
        components = _label_components(counts, fact_count)
        positions = self._find_fixed_positions(fact_count, components, distinct_counts)
        if not positions:
            template = self._get_template([SLOT_WILDCARD] * len(is_constant), token_names)
            reason = "No token stays fixed, so nothing marks these facts as one family."
            return [TemplateCandidate(template, reason)]
        variable_positions = [position for position in positions if not is_constant[position]]
        group_starts, first_indices = self._group_facts(variable_positions, fact_count)
        patterns = np.full((len(group_starts), len(is_constant)), SLOT_WILDCARD)
        patterns[:, positions] = rows[group_starts][:, positions]
        sizes = np.bincount(first_indices)[group_starts].tolist()
        reason = f"It has fewer than {MIN_TEMPLATE_FACTS} facts."
        return [
            TemplateCandidate(
                self._get_template(pattern, token_names),
                reason if size < MIN_TEMPLATE_FACTS else "",
            )
            for pattern, size in zip(patterns.tolist(), sizes, strict=True)
        ]

    def _get_template(self, pattern: list[int], token_names: Sequence[str]) -> Template:
        key = tuple(pattern)
        if key not in self._templates:
            self._templates[key] = Template(
                tuple(item if item == SLOT_WILDCARD else token_names[item] for item in pattern)
            )
        return self._templates[key]

    def _has_identity_law(self, fact_count: int, is_wildcard: Array) -> bool:
        """Return whether a copy or equality law explains the first `fact_count` facts."""
        key = is_wildcard.tobytes()
        if self._refuted_counts.get(key, NO_STEP) <= fact_count or is_wildcard.sum() < 2:
            return False
        prefix = self._table.get_prefix(fact_count)
        facts = FactArrays(prefix.values[:, is_wildcard], prefix.answers, prefix.steps)
        if (facts.values == facts.answers[:, None]).all(axis=0).any():
            law = fit_copy(facts).law
        elif is_determined_by_pattern(facts):
            law = fit_equality(facts).law
        else:
            law, self._refuted_counts[key] = None, fact_count
        return law is not None and law.explains_all_facts

    def _group_facts(self, positions: list[int], fact_count: int) -> _Grouping:
        """Group the first `fact_count` facts by their tokens at `positions`."""
        key = tuple(positions)
        grouping = self._groupings.get(key)
        if grouping is None or len(grouping.first_indices) < fact_count:
            rows = self._table.get_rows()
            indices = find_first_indices(rows[:, key]) if key else np.zeros(len(rows), np.intp)
            if len(self._groupings) >= _MAX_CACHED_GROUPINGS:
                self._groupings.clear()
            starts = np.flatnonzero(indices == np.arange(len(rows)))
            grouping = self._groupings[key] = _Grouping(starts, indices)
        starts, indices = grouping
        return _Grouping(starts[: starts.searchsorted(fact_count)], indices[:fact_count])

    def _find_fixed_positions(
        self, fact_count: int, components: list[int], distinct_counts: list[int]
    ) -> list[int]:
        """Return the sorted question positions that are not wildcards.

        `components` and `distinct_counts` have an item for each position, then for the answer.
        """
        answer_position = len(components) - 1
        members: dict[int, list[int]] = {}
        for position in range(answer_position):
            members.setdefault(components[position], []).append(position)

        def rank_component(component: int) -> _ComponentRank:
            max_count = max(distinct_counts[position] for position in members[component])
            return _ComponentRank(
                max_count > 1, component == components[-1], len(members[component]) > 1, max_count
            )

        def count_groups(positions: Iterable[int]) -> int:
            variable = sorted(position for position in positions if distinct_counts[position] > 1)
            if len(variable) == 1:
                return distinct_counts[variable[0]]
            return len(self._group_facts(variable, fact_count).group_starts)

        def has_disjoint_answers(position: int) -> bool:
            # Tokens such as `capital` and `coin` share few answers.
            pair_count = count_groups([position, answer_position])
            return pair_count <= _MAX_TOKENS_PER_ANSWER * distinct_counts[-1]

        operand_component = max(members, key=rank_component)
        rank = rank_component(operand_component)
        has_clear_operands = rank.includes_answer or rank.has_multiple_positions
        candidates = [i for i in range(answer_position) if components[i] != operand_component]
        fixed = {position for position in candidates if distinct_counts[position] == 1}
        max_templates = min(MAX_TEMPLATES, fact_count // 2)
        for position in sorted(candidates, key=distinct_counts.__getitem__):
            trial = fixed.union(members[components[position]])
            if (
                position not in fixed
                and distinct_counts[position] <= max_templates
                and count_groups(trial) <= max_templates
                and (has_clear_operands or has_disjoint_answers(position))
            ):
                fixed = trial
        return sorted(fixed)


def _label_components(counts: Array, fact_count: int) -> list[int]:
    """Return a label for each position, equal for positions connected by shared vocabulary.

    `counts` has shape (positions, tokens), and each of its rows sums to `fact_count`.
    """
    overlaps = (counts.astype(float) @ (counts > 0).T.astype(float)).tolist()
    labels = list(range(len(counts)))
    for first, second in combinations(range(len(counts)), 2):
        overlap = min(overlaps[first][second], overlaps[second][first])
        if overlap >= _MIN_OVERLAP_FRACTION * fact_count and labels[first] != labels[second]:
            labels = [labels[first] if label == labels[second] else label for label in labels]
    return labels
