"""The structure that is active at a step: a lazily computed, pure function of the facts so far."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from reverie.core.history import History
from reverie.core.setting_specs import AUTO
from reverie.core.settings import MAX_TEMPLATES, Settings
from reverie.core.templates import Template
from reverie.discovery.caching import get_cached
from reverie.discovery.checkpoints import (
    LAW_GROWTH_FACTOR,
    TEMPLATE_GROWTH_FACTOR,
    locate_checkpoint,
)
from reverie.discovery.fact_arrays import NO_STEP, FactLog
from reverie.discovery.laws.composition import (
    Composition,
    Operation,
    fit_composition,
    is_function,
    select_operation_widths,
)
from reverie.discovery.relations import RelationGraph, Relations
from reverie.discovery.results import LawStatus, Structure, TemplateResult, build_status
from reverie.discovery.template_analysis import TemplateAnalyser
from reverie.discovery.template_induction import (
    MIN_TEMPLATE_FACTS,
    TemplateCandidate,
    TemplateInducer,
)


class _Selection(NamedTuple):
    """The active templates, their numbers of wildcards, and the rejected candidates."""

    templates: tuple[Template, ...]
    unary_templates: tuple[Template, ...]
    """Those of `templates` that have one wildcard."""
    widths: frozenset[int]
    rejected_candidates: tuple[TemplateCandidate, ...]


class _Interval(NamedTuple):
    """A `result` that holds from `start_step` up to, but not including, `end_step`."""

    result: TemplateResult
    start_step: int
    end_step: int


class DiscoveryEngine:
    """Computes and caches the `Structure` at any step of one history, under `settings`.

    Each private method that returns a result and a step returns, as that step, the first one at
    which the result may change.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._fact_log = FactLog()
        self._inducers: dict[int, TemplateInducer] = {}
        self._analysers: dict[Hashable, TemplateAnalyser] = {}
        # Entries that depend only on a prefix of the facts stay valid as the history grows.
        self._prefix_cache: dict[Hashable, Any] = {}
        self._last_results: dict[Hashable, _Interval] = {}
        self._last_interval: tuple[int, Structure] | None = None
        # Playback alternates between its step and the final step, so each has its own entry.
        self._final_interval: tuple[int, Structure] | None = None
        self._last_relations: Relations | None = None

    def update_from_history(self, history: History) -> None:
        """Read the facts added to `history` since the last call. Call it before any query."""
        self._vocabulary = history.vocabulary
        if self._fact_log.update_from_history(history):
            self._last_results = {}
            self._last_interval = self._final_interval = self._last_relations = None

    def get_structure(self, step: int) -> Structure:
        """Return the structure that is active at `step`."""
        for interval in (self._last_interval, self._final_interval):
            if interval and interval[0] <= step < interval[1].end_step:
                return interval[1]
        structure = self._compute_structure(step)
        if structure.end_step == NO_STEP:
            self._final_interval = (step, structure)
        else:
            self._last_interval = (step, structure)
        return structure

    def iter_intervals(self, stop: int) -> Iterator[tuple[int, Structure]]:
        """Yield the start step and the structure of each interval that starts by step `stop`."""
        step = 0
        while step <= stop:
            structure = self.get_structure(step)
            yield step, structure
            step = structure.end_step

    def get_relations(self, step: int) -> Relations:
        """Return the templates with one wildcard that are active at `step`, with their facts."""
        templates, relations = self._select_templates(step)[0].unary_templates, self._last_relations
        if relations is None or relations.templates != templates:
            facts = [self._get_analyser(template).facts for template in templates]
            relations = self._last_relations = Relations(templates, facts, self._prefix_cache)
        return relations

    def get_graph(self, step: int) -> RelationGraph:
        """Return the facts of `get_relations` taught by `step`, whether or not `rules` is on."""
        return self.get_relations(step).build_graph(step)

    def _compute_structure(self, step: int) -> Structure:
        selection, end_step = self._select_templates(step)
        has_composition = self._settings.composition and len(selection.templates) > 1
        checkpoint = self._locate_law_checkpoint(step) if has_composition else None
        results = []
        for template in selection.templates:
            key = (template.elements, has_composition)
            interval = self._last_results.get(key)
            if interval is None or not interval.start_step <= step < interval.end_step:
                result, change_step = self._get_analyser(template).analyse_step(step)
                if checkpoint and result.fitted_fact_count >= MIN_TEMPLATE_FACTS:
                    result, violation_step = self._add_composition(result, step, checkpoint[0])
                    change_step = min(change_step, violation_step, checkpoint[1])
                interval = self._last_results[key] = _Interval(result, step, change_step)
            results.append(interval.result)
            end_step = min(end_step, interval.end_step)
        return Structure(tuple(results), selection.rejected_candidates, end_step)

    def _get_analyser(self, template: Template) -> TemplateAnalyser:
        """Return the analyser of `template`, after it has read all facts."""
        analyser = get_cached(
            self._analysers,
            template.elements,
            TemplateAnalyser,
            template,
            self._settings,
            self._vocabulary.tokens,
        )
        if table := self._fact_log.tables.get(len(template)):
            analyser.read_facts(table, self._vocabulary.ids)
        return analyser

    def _select_templates(self, step: int) -> tuple[_Selection, int]:
        fact_counts, end_step = [], NO_STEP
        if self._settings.slot_template == AUTO:
            for length, table in self._fact_log.tables.items():
                fact_count, next_step = locate_checkpoint(table.facts, step, TEMPLATE_GROWTH_FACTOR)
                end_step = min(end_step, next_step)
                if fact_count:
                    fact_counts.append((length, fact_count))
        key = ("selection", *fact_counts)
        return get_cached(self._prefix_cache, key, self._build_selection, fact_counts), end_step

    def _build_selection(self, fact_counts: list[tuple[int, int]]) -> _Selection:
        """Return the templates for `fact_counts`, which pairs question lengths with counts."""
        candidates: list[TemplateCandidate] = []
        for key in fact_counts:
            candidates += get_cached(self._prefix_cache, key, self._induce_templates, *key)
        accepted = [template for template, rejection_reason in candidates if not rejection_reason]
        is_given = self._settings.slot_template != AUTO
        templates = tuple(self._settings.templates if is_given else accepted[:MAX_TEMPLATES])
        return _Selection(
            templates,
            tuple(template for template in templates if len(template.wildcards) == 1),
            frozenset(len(template.wildcards) for template in templates),
            tuple(candidate for candidate in candidates if candidate.rejection_reason),
        )

    def _induce_templates(self, length: int, fact_count: int) -> list[TemplateCandidate]:
        table, uses_laws = self._fact_log.tables[length], self._settings.operators
        inducer = get_cached(self._inducers, length, TemplateInducer, table, uses_laws)
        return inducer.induce_templates(fact_count, self._vocabulary.tokens)

    def _locate_law_checkpoint(self, step: int) -> tuple[int, int]:
        """Return the steps of the law checkpoints around `step`, over all question lengths."""
        last_step, end_step = 0, NO_STEP
        for table in self._fact_log.tables.values():
            fact_count, next_step = locate_checkpoint(table.facts, step, LAW_GROWTH_FACTOR)
            end_step = min(end_step, next_step)
            if fact_count:
                last_step = max(last_step, table.facts.get_step(fact_count - 1))
        return last_step, end_step

    def _add_composition(
        self, result: TemplateResult, step: int, checkpoint_step: int
    ) -> tuple[TemplateResult, int]:
        """Return `result` with the status of its composition law at `step`.

        The law is refitted at the template's checkpoints and at those of each question length,
        the last of which is at `checkpoint_step`, because it also depends on other templates.
        """
        template, facts, fitted_count = result.template, result.facts, result.fitted_fact_count
        fit_step = max(facts.get_step(fitted_count - 1), checkpoint_step)
        key = (template.elements, fit_step)
        status = get_cached(self._prefix_cache, key, self._fit_composition, result, fit_step)
        change_step = NO_STEP
        if isinstance(status.law, Composition):
            law = status.law.replace_facts(lambda other: self._get_analyser(other).facts)
            status, change_step = self._get_analyser(template).retest_law(
                status._replace(law=law), key, facts.count_taught(step)
            )
        # Composition takes precedence because its derivations are the easiest to verify.
        statuses = [status, *result.law_statuses]
        return TemplateResult(template, facts, fitted_count, result.swaps, statuses), change_step

    def _fit_composition(self, result: TemplateResult, step: int) -> LawStatus:
        operations = self._iter_operations(result, step)
        facts = self._get_analyser(result.template).get_fitted_facts(result.fitted_fact_count)
        return build_status(Composition.name, fit_composition(facts, operations, step), facts)

    def _iter_operations(self, result: TemplateResult, step: int) -> Iterator[Operation]:
        """Yield the other templates that a composition for `result` can use at `step`."""
        selection = self._select_templates(step)[0]
        widths = select_operation_widths(result.facts.width, selection.widths)
        for template in selection.templates if widths else ():
            if len(template.wildcards) in widths and template.elements != result.template.elements:
                analyser = self._get_analyser(template)
                if is_function(analyser.facts, step):
                    other, _ = analyser.analyse_step(step)
                    if other.fitted_fact_count:
                        yield Operation(other.template, other.facts, tuple(other.laws))
