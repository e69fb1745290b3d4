"""Reads templates with one wildcard as relations, and refits their rules on a schedule."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reverie.core.templates import Template
from reverie.discovery.caching import get_cached
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.rules.fitting import RuleFitter
from reverie.discovery.rules.graph import Graph
from reverie.discovery.rules.model import RuleModel
from reverie.discovery.rules.schedule import list_refit_counts
from reverie.storage.arrays import Array

RULES_MECHANISM = "rules"
_RELATION_ROW, _STEP_ROW = 1, 3
# Playback is assumed if the step grows by at most this fraction from one query to the next.
_MAX_PLAYBACK_GROWTH = 0.01


class RelationGraph(NamedTuple):
    """A graph whose entity ids are token ids, and whose relation ids index `templates`."""

    graph: Graph
    templates: tuple[Template, ...]


class Relations:
    """The facts of some templates as triples, and the rules between them at any step.

    Everything is computed on first use.

    Args:
        templates: Templates with one wildcard. An index into them is a relation id.
        facts: For each of `templates`, all of its facts.
        fit_cache: Holds the fits, which stay valid as more facts are taught.
    """

    def __init__(
        self,
        templates: tuple[Template, ...],
        facts: Sequence[FactArrays],
        fit_cache: dict[Hashable, Any],
    ) -> None:
        self.templates = templates
        self._facts = facts
        self._fit_cache = fit_cache
        self._last_step = 0
        self._next_fit: tuple[int, RuleFitter] | None = None

    def get_name(self, relation: int) -> str:
        """Return the name of the relation id `relation`."""
        return format_relation(self.templates[relation])

    def build_graph(self, step: int) -> RelationGraph:
        """Return the facts taught at or before `step`."""
        fact_count = self._table[_STEP_ROW].searchsorted(step, "right")
        return RelationGraph(Graph(*self._table[:, :fact_count]), self.templates)

    def find_fitted_counts(self, steps: Array) -> Array:
        """Return the fact count of the last refit by each of `steps`, or 0 before the first."""
        counts, refit_steps = self._schedule
        return np.asarray(counts[refit_steps.searchsorted(steps, "right")])

    def get_rules(self, fitted_count: int) -> RuleModel:
        """Return the rules fitted to the first `fitted_count` facts. They fire on all facts."""
        key = self._get_fit_key(fitted_count)
        rules = get_cached(self._fit_cache, key, self._fit_prefix, fitted_count)
        return rules.with_graph(self._graph) if rules.relation_models else rules

    def get_rules_at(self, step: int) -> RuleModel | None:
        """Return the rules that are active at `step`, or None before the first fit."""
        fitted_count = int(self.find_fitted_counts(np.array([step]))[0])
        return self.get_rules(fitted_count) if fitted_count else None

    def prefetch_rules(self, step: int) -> None:
        """Do one part of the next refit, if the calls' `step` is advancing steadily towards it.

        This spreads a refit over the frames of playback before it. It changes no result.
        """
        stride, self._last_step = step - self._last_step, step
        if not 0 < stride <= _MAX_PLAYBACK_GROWTH * step:
            return
        counts, refit_steps = self._schedule
        index = int(refit_steps.searchsorted(step, "right"))
        part_count = 1 + len(self.templates)
        if index == len(refit_steps) or refit_steps[index] - step > 2 * part_count * stride:
            return
        fact_count, next_fit = int(counts[index + 1]), self._next_fit
        if next_fit and next_fit[0] == fact_count:
            next_fit[1].fit_next_relation()
        elif self._get_fit_key(fact_count) not in self._fit_cache:
            self._next_fit = fact_count, self._create_fitter(fact_count)

    def _get_fit_key(self, fact_count: int) -> Hashable:
        return RULES_MECHANISM, fact_count, *(template.elements for template in self.templates)

    def _create_fitter(self, fact_count: int) -> RuleFitter:
        return RuleFitter(Graph(*self._table[:, :fact_count]))

    def _fit_prefix(self, fact_count: int) -> RuleModel:
        if (next_fit := self._next_fit) and next_fit[0] == fact_count:
            rules, self._next_fit = next_fit[1].build_model(), None
        else:
            rules = self._create_fitter(fact_count).build_model()
        # The fitted graph takes 200 MB at a million facts, so the cache must not retain it.
        return rules.with_graph(Graph(*self._table[:, :0]))

    @cached_property
    def _table(self) -> Array:
        """The rows head, relation, tail and step, with the columns in step order."""
        blocks = [
            np.array([facts.values[:, 0], np.full(len(facts), index), facts.answers, facts.steps])
            for index, facts in enumerate(self._facts)
        ]
        table = np.concatenate([np.empty((4, 0), np.int32), *blocks], axis=1, dtype=np.int32)
        return np.asarray(table.take(table[_STEP_ROW].argsort(kind="stable"), axis=1))

    @cached_property
    def _graph(self) -> Graph:
        return Graph(*self._table)

    @cached_property
    def _schedule(self) -> tuple[Array, Array]:
        """0 followed by the fact count of each refit, and the step of each refit."""
        counts = np.array([0, *list_refit_counts(self._table[_RELATION_ROW])])
        return counts, self._table[_STEP_ROW, counts[1:] - 1]


def format_relation(template: Template) -> str:
    """Return the name of the relation of `template`: its fixed tokens, without `=`."""
    return " ".join(token for _, token in template.fixed if token != "=") or "="
