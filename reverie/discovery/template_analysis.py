"""The symmetry and laws of one template at any step, computed incrementally as facts arrive."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reverie.core.setting_specs import AUTO
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.discovery.caching import get_cached
from reverie.discovery.checkpoints import LAW_GROWTH_FACTOR, find_checkpoints
from reverie.discovery.fact_arrays import NO_STEP, FactArrays, FactTable
from reverie.discovery.laws.base import ABSTAIN, Law
from reverie.discovery.laws.regions import ALL_QUESTIONS
from reverie.discovery.laws.registry import TemplateFitter
from reverie.discovery.results import LawStatus, TemplateResult
from reverie.discovery.symmetry import (
    SwapEvidence,
    evaluate_swaps,
    find_later_exceptions,
    find_symmetric_groups,
)
from reverie.discovery.template_induction import MIN_TEMPLATE_FACTS
from reverie.storage.arrays import Array, GrowableArray


class _Symmetry(NamedTuple):
    swaps: list[SwapEvidence]
    template: Template
    """The template with the symmetry that is given, or that `swaps` support."""


class _Scan:
    """The indices of the facts from `stop` onwards that fail a test, found incrementally."""

    def __init__(self, stop: int) -> None:
        self.stop = stop
        self.indices: list[int] = []


class TemplateAnalyser:
    """Selects the facts of `template`, and fits and retests its laws under `settings`.

    `token_names` gives the token for each id, and grows with the history.
    A method that returns a result and a step returns, as that step, the first one at which the
    result may change.
    """

    def __init__(self, template: Template, settings: Settings, token_names: Sequence[str]) -> None:
        self._fitter = TemplateFitter(settings, len(template.wildcards), token_names)
        self._template = template
        self._settings = settings
        self._symmetry_setting = settings.get_symmetry(template)
        self._table = FactTable(len(template.wildcards))
        self._columns = np.array([*template.wildcards, len(template)])
        self._fixed_positions = np.array([position for position, _ in template.fixed], np.intp)
        self._read_count = 0
        # Each entry depends only on a prefix of the facts, so it stays valid as they grow.
        self._cache: dict[Hashable, Any] = {}
        self._results_by_count: dict[int, tuple[TemplateResult, int]] = {}

    @property
    def facts(self) -> FactArrays:
        """All facts of the template that have been read."""
        return self._table.facts

    def read_facts(self, source: FactTable, token_ids: Mapping[str, int]) -> None:
        """Select the template's facts from the unread ones in `source`, given the `token_ids`."""
        start, self._read_count = self._read_count, len(source.facts)
        if start == self._read_count:
            return
        rows = source.get_rows()[start:]
        fixed_ids = [token_ids.get(token, ABSTAIN) for _, token in self._template.fixed]
        indices = (rows.take(self._fixed_positions, 1) == fixed_ids).all(axis=1).nonzero()[0]
        if len(indices):
            steps = source.facts.steps[start:].take(indices)
            self._table.extend(rows.take(indices, 0).take(self._columns, 1), steps)
            self._results_by_count = {}

    def get_fitted_facts(self, fitted_count: int) -> FactArrays:
        """Return the first `fitted_count` facts, as one object shared by all fits to them."""
        key = ("facts", fitted_count)
        return get_cached(self._cache, key, self._table.get_prefix, fitted_count)

    def analyse_step(self, step: int) -> tuple[TemplateResult, int]:
        """Return the fit at the last checkpoint, updated with the facts from there to `step`."""
        taught_count = self.facts.count_taught(step)
        return get_cached(self._results_by_count, taught_count, self._analyse_prefix, taught_count)

    def retest_law(
        self, status: LawStatus, key: Hashable, taught_count: int
    ) -> tuple[LawStatus, int]:
        """Return `status` after testing its law on the facts taught since the last checkpoint.

        Args:
            status: The outcome of a fit at the last checkpoint up to `taught_count`.
            key: Identifies the fit, so that each fact is tested only once.
            taught_count: The number of facts taught so far.
        """
        law = status.law
        if law is None:
            return status, NO_STEP
        if not law.is_exact:
            return self._retest_regions(status, law, key, taught_count)
        failures, change_step = self._scan_facts(
            key, taught_count, lambda start, stop: law.find_violations(self.facts[start:stop])
        )
        if failures:
            return status._replace(violation_index=failures[0]), NO_STEP
        return status, change_step

    def _analyse_prefix(self, taught_count: int) -> tuple[TemplateResult, int]:
        fitted_count, next_count = find_checkpoints(taught_count, LAW_GROWTH_FACTOR)
        end_step = self.facts.get_step(next_count - 1)
        symmetry, fitted_statuses = get_cached(
            self._cache, fitted_count, self._fit_prefix, fitted_count
        )
        statuses = list(fitted_statuses)
        for index, status in enumerate(statuses):
            if status.law:
                statuses[index], change_step = self.retest_law(status, status.law, taught_count)
                end_step = min(end_step, change_step)
        if symmetry.swaps and symmetry.template.symmetric:
            symmetry, change_step = self._retest_symmetry(symmetry, fitted_count, taught_count)
            end_step = min(end_step, change_step)
        result = TemplateResult(
            symmetry.template, self.facts, fitted_count, symmetry.swaps, statuses
        )
        return result, end_step

    def _fit_prefix(self, count: int) -> tuple[_Symmetry, list[LawStatus]]:
        facts = self.get_fitted_facts(count)
        statuses = []
        if count >= MIN_TEMPLATE_FACTS:
            statuses = self._fitter.fit_laws(facts)
        return self._evaluate_symmetry(facts), statuses

    def _evaluate_symmetry(self, facts: FactArrays) -> _Symmetry:
        if self._symmetry_setting != AUTO:
            return _Symmetry([], self._settings.resolve_template(self._template))
        swaps = evaluate_swaps(facts) if len(facts) >= MIN_TEMPLATE_FACTS else []
        groups = find_symmetric_groups(swaps)
        template = get_cached(self._cache, ("groups", groups), self._template.with_groups, groups)
        return _Symmetry(swaps, template)

    def _retest_symmetry(
        self, symmetry: _Symmetry, fitted_count: int, taught_count: int
    ) -> tuple[_Symmetry, int]:
        """Re-evaluate `symmetry` at each asymmetric fact after the first `fitted_count`."""
        failures, change_step = self._scan_facts(
            ("asymmetric", fitted_count),
            taught_count,
            partial(find_later_exceptions, self.facts, symmetry.swaps),
        )
        if failures:
            facts = self._table.get_prefix(failures[-1] + 1)
            key = ("symmetry", len(facts))
            symmetry = get_cached(self._cache, key, self._evaluate_symmetry, facts)
        return symmetry, change_step

    def _retest_regions(
        self, status: LawStatus, law: Law, key: Hashable, taught_count: int
    ) -> tuple[LawStatus, int]:
        """Retest the regions of the inexact `law` at each error since the last checkpoint."""
        known_predictions = get_cached(self._cache, ("predictions", key), GrowableArray)

        def predict_prefix(stop: int) -> Array:
            if (start := len(known_predictions)) < stop:
                known_predictions.extend(law.predict_taught(self.facts[start:stop]))
            return known_predictions.values[:stop]

        def find_errors(start: int, stop: int) -> Array:
            facts = self.facts[start:stop]
            predictions = law.predict_taught(facts)
            return np.flatnonzero((predictions != ABSTAIN) & (predictions != facts.answers))

        failures, change_step = self._scan_facts(key, taught_count, find_errors)
        if not failures:
            return status, change_step
        stop = failures[-1] + 1
        retested_law = get_cached(
            self._cache,
            ("regions", key, stop),
            lambda: law.exclude_contradicted_regions(self.facts[:stop], predict_prefix(stop)),
        )
        if ALL_QUESTIONS in retested_law.excluded_regions:
            return status._replace(violation_index=stop - 1), change_step
        return status._replace(law=retested_law), change_step

    def _scan_facts(
        self, key: Hashable, taught_count: int, find_failures: Callable[[int, int], Array]
    ) -> tuple[list[int], int]:
        """Test each fact between the checkpoints around `taught_count`, once for each `key`.

        `find_failures(start, stop)` returns the offsets from `start` of the facts that fail.

        Returns:
            The indices of the failures below `taught_count`, and the step of the next failure or
            `NO_STEP`.
        """
        fitted_count, next_count = find_checkpoints(taught_count, LAW_GROWTH_FACTOR)
        scan = get_cached(self._cache, ("scan", key), _Scan, fitted_count)
        start, stop = scan.stop, min(next_count - 1, len(self.facts))
        if start < stop:
            scan.indices += [start + offset for offset in find_failures(start, stop).tolist()]
            scan.stop = stop
        count = bisect_left(scan.indices, taught_count)
        has_later_failure = count < len(scan.indices)
        change_step = self.facts.get_step(scan.indices[count]) if has_later_failure else NO_STEP
        return scan.indices[:count], change_step
