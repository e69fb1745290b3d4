"""Builds the `Scorer` for the templates and laws that are active at a step."""

from reverie.cells.types import SLOT
from reverie.core.history import History
from reverie.core.setting_specs import AUTO
from reverie.core.settings import Settings
from reverie.discovery.engine import DiscoveryEngine
from reverie.discovery.law_cell import DiscoveredCell, LawCell
from reverie.discovery.rule_cell import RuleCell
from reverie.model.pool import Pool
from reverie.model.scoring import Muted, Scorer


def build_scorer(
    settings: Settings,
    muted: frozenset[Muted],
    pool: Pool,
    history: History,
    step: int | None = None,
) -> Scorer:
    """Return the scorer of `pool` at `step`, by default the last step of `history`."""
    templates, laws = settings.templates, list[DiscoveredCell]()
    if settings.has_discovery:
        step = history.step if step is None else step
        structure = pool.discovery_engine.get_structure(step)
        templates = structure.templates
        laws += [
            LawCell(result, law) for result in structure.template_results for law in result.laws
        ]
        if settings.rules:
            laws += _create_rule_cells(settings, muted, pool.discovery_engine, step)
    slots = pool.list_slot_cells(templates)
    discovered = [
        cells
        for cells in slots
        if cells.template.symmetric and settings.get_symmetry(cells.template) == AUTO
    ]
    return Scorer(pool, slots, laws, muted, history, templates, discovered)


def _create_rule_cells(
    settings: Settings, muted: frozenset[Muted], engine: DiscoveryEngine, step: int
) -> list[RuleCell]:
    all_results = engine.get_structure(step).template_results
    if not (results := [result for result in all_results if result.facts.width == 1]):
        return []
    relations = engine.get_relations(step)
    relations.prefetch_rules(step)
    # A rule's vote is at most 1, and must stay below half of one taught answer's slot vote.
    slot_vote = settings.slot_cell_count * settings.learning_rate
    taught_scale = 0.0 if Muted(SLOT) in muted else min(1.0, slot_vote / 2)
    return [
        RuleCell(result, relations, relation, taught_scale)
        for relation, result in enumerate(results)
    ]
