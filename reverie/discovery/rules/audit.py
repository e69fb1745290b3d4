"""Ranks the taught facts that are probably wrong, and the untaught ones that are probably true."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from reverie.discovery.rules.candidates import find_paths
from reverie.discovery.rules.graph import MAX_FAN_OUT, Graph, Triple
from reverie.discovery.rules.logistic import compute_sigmoid
from reverie.discovery.rules.model import RuleModel
from reverie.discovery.rules.regularities import (
    Conflict,
    find_conflict,
    find_extra_answers,
    measure_role_overlap,
)
from reverie.discovery.rules.relation_model import Explanation, RelationModel
from reverie.discovery.rules.rule import Rule
from reverie.storage.arrays import Array

_MAX_AUDITED_PATHS = 150_000_000
# A low score is evidence only in a relation whose facts usually score well.
_MIN_MEDIAN_LOGIT = -1.0
_MAX_SUSPECT_LOGIT = -1.0
_MIN_SUSPECT_MARGIN = 3.0
_MIN_FIRING_FRACTION = 0.9
_MIN_MISSING_LOGIT = 0.0
_MIN_DERIVED_MISSING_LOGIT = -2.5
_CONFLICT_PENALTY = 3.0
_MIN_REFLEXIVE_FRACTION = 0.05


class MissingFact(NamedTuple):
    """An untaught fact that rules imply."""

    head: int
    relation: int
    tail: int
    probability: float
    """The fitted probability that a fact with this evidence is taught."""
    explanation: Explanation
    rests_on_suspect: bool = False
    """Whether `explanation` cites a suspect fact that has a conflict or a fix."""


class SuspectFact(NamedTuple):
    """A taught fact that is probably wrong."""

    fact: Triple
    score: float
    """Its log odds given the other facts, less a penalty for `conflict`. Lower is more suspect."""
    conflict: Conflict | None
    """The regularity that it breaks, if any."""
    fix: MissingFact | None
    """A replacement that differs in the tail or in the relation."""
    unsatisfied_rule: Rule | None
    """The rule with the most support among those of its relation that do not imply it."""

    def describe_evidence(self, format_relation: Callable[[int], str]) -> str:
        """Return why the fact is suspect. `format_relation` gives the name of a relation id."""
        sentences = [self.conflict.describe(format_relation)] if self.conflict else []
        if self.fix:
            rule = self.fix.explanation.rule
            difference = "answer" if self.fix.relation == self.fact.relation else "relation"
            sentences += [
                f"A rule gives another {difference}: {rule.describe(format_relation)}",
                rule.describe_evidence(),
            ]
        elif self.unsatisfied_rule:
            rule = self.unsatisfied_rule
            sentences.append(
                f"A rule gives {rule.support:,} of the other {format_relation(rule.relation)} "
                f"facts, but not this one: {rule.describe(format_relation)}"
            )
        return " ".join(sentences)


class Audit(NamedTuple):
    """Both lists, most probable first, and a sentence for each bound that limited them."""

    suspects: list[SuspectFact]
    missing: list[MissingFact]
    omissions: tuple[str, ...]


class _Rows(NamedTuple):
    """Scored triples, with heads and tails as nodes and relations as ids."""

    heads: Array
    relations: Array
    tails: Array
    logits: Array
    is_taught: Array
    is_derived: Array
    has_firing: Array


def audit_facts(model: RuleModel, max_rows: int = 200) -> Audit:
    """Return at most `max_rows` suspect and `max_rows` missing facts of the graph of `model`."""
    graph = model.graph
    body_count = sum(len(relation.spec.bodies) for relation in model.relation_models.values())
    costs = np.cumsum(graph.path_counts * len(model.relation_models) + body_count)
    heads = np.flatnonzero(costs <= _MAX_AUDITED_PATHS).astype(np.int64)
    omissions = model.omissions
    if len(heads) < graph.node_count:
        omissions += (
            f"Rules audited the first {len(heads):,} of {graph.node_count:,} entities only.",
        )
    empty, no_flags = np.empty(0, np.int64), np.empty(0, bool)
    parts = [_Rows(empty, empty, empty, np.empty(0), no_flags, no_flags, no_flags)]
    for relation, relation_model in model.relation_models.items():
        parts += _iter_scored_rows(graph, relation, relation_model, heads)
    rows = _Rows(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(-rows.logits, kind="stable")
    untaught = _Rows(*(column[order[~rows.is_taught[order]]] for column in rows))

    suspects = []
    ranked_suspects = _rank_suspects(graph, rows, max_rows)
    for score, edge, conflict in ranked_suspects:
        fact = graph.get_triple(graph.edge_facts[edge])
        fix = _find_fix(model, untaught, fact)
        rule = _find_unsatisfied_rule(model, fact)
        if conflict or fix or (rule and not _has_missing_reverse(model, untaught, fact)):
            suspects.append(SuspectFact(fact, score, conflict, fix, rule))
    if len(ranked_suspects) == max_rows:
        omissions += (f"Rules list only their {max_rows:,} most suspect facts.",)

    fixes = {suspect.fix[:3] for suspect in suspects if suspect.fix}
    indices = np.argsort(~untaught.is_derived, kind="stable")[: max_rows + len(fixes)]
    candidates = (_build_missing_fact(model, untaught, index) for index in indices.tolist())
    ranked = _drop_excluded_facts(graph, _rank_missing_facts(filter(None, candidates), suspects))
    missing = [row for row in ranked if row[:3] not in fixes]
    if len(indices) < len(untaught.heads) or len(missing) > max_rows:
        omissions += (f"Rules list at most {max_rows:,} of {len(untaught.heads):,} missing facts.",)
    return Audit(suspects, missing[:max_rows], omissions)


def _rank_missing_facts(
    missing: Iterable[MissingFact], suspects: list[SuspectFact]
) -> list[MissingFact]:
    """Return `missing` with reliable rules first, by precision, and rows citing `suspects` last."""
    # A fact can lack support merely because a neighbour is missing, so that alone does not count.
    suspect_facts = {suspect.fact for suspect in suspects if suspect.conflict or suspect.fix}

    def get_sort_key(row: MissingFact) -> tuple[bool, float, float]:
        rule = row.explanation.rule
        return row.rests_on_suspect, -rule.precision if rule.is_reliable else 0, -row.probability

    flagged = (
        row._replace(rests_on_suspect=not suspect_facts.isdisjoint(row.explanation.chain))
        for row in missing
    )
    return sorted(flagged, key=get_sort_key)


def _drop_excluded_facts(graph: Graph, ranked: list[MissingFact]) -> list[MissingFact]:
    """Return `ranked` without the rows that are alternatives to an earlier row."""

    @cache
    def is_exclusive(role: int, other_role: int) -> bool:
        return measure_role_overlap(graph, role, other_role).is_exclusive

    retained = []
    linked_pairs: set[tuple[int, int]] = set()
    roles_by_entity: defaultdict[int, set[int]] = defaultdict(set)
    for row in ranked:
        # A small graph cannot prove that roles are disjoint, so a pair gets at most one guess.
        if not row.explanation.rule.is_reliable and (row.head, row.tail) in linked_pairs:
            continue
        label = 2 * int(graph.relations.find_indices(np.array([row.relation]))[0])
        endpoints = (row.head, label), (row.tail, label + 1)
        if any(
            is_exclusive(role, other_role)
            for entity, role in endpoints
            for other_role in roles_by_entity[entity]
        ):
            continue
        retained.append(row)
        linked_pairs.add((row.head, row.tail))
        for entity, role in endpoints:
            roles_by_entity[entity].add(role)
    return retained


def _iter_scored_rows(
    graph: Graph, relation: int, model: RelationModel, heads: Array
) -> Iterator[_Rows]:
    fact_counts = np.full(len(heads), graph.fact_count)
    for candidates, logits, is_derived in model.iter_scores(
        graph, heads, fact_counts, add_taught=True
    ):
        relations = np.full(len(logits), relation)
        columns = candidates.heads, relations, candidates.tails, logits, candidates.is_taught
        has_firing = np.zeros(len(logits), bool)
        has_firing[candidates.firing_rows] = True
        min_logits = np.where(is_derived, _MIN_DERIVED_MISSING_LOGIT, _MIN_MISSING_LOGIT)
        is_relevant = candidates.is_taught | (logits >= min_logits)
        yield _Rows(*(column[is_relevant] for column in (*columns, is_derived, has_firing)))


def _rank_suspects(
    graph: Graph, rows: _Rows, max_rows: int
) -> list[tuple[float, int, Conflict | None]]:
    """Return the score, the forward edge and the conflict of the most suspect facts."""
    taught = _Rows(*(column[rows.is_taught] for column in rows))
    labels = 2 * graph.relations.find_indices(taught.relations)
    indices, edges = graph.find_links(
        taught.heads, taught.tails, np.full(len(labels), graph.fact_count)
    )
    edges = edges[graph.edge_labels[edges] == labels[indices]]
    # No path follows an edge beyond the fan-out bound, so a hub's facts can only seem unsupported.
    is_hub = np.zeros(graph.node_count, bool)
    is_hub[graph.edge_sources[graph.edge_ranks == MAX_FAN_OUT]] = True
    scores = np.full(len(graph.edge_labels), np.inf)
    scores[find_extra_answers(graph)] = _MAX_SUSPECT_LOGIT
    for label in np.unique(labels).tolist():
        selected = np.flatnonzero(labels == label)
        logits, heads = taught.logits[selected], taught.heads[selected]
        if (median := float(np.median(logits))) < _MIN_MEDIAN_LOGIT:
            continue
        is_suspect = logits <= min(_MAX_SUSPECT_LOGIT, median - _MIN_SUSPECT_MARGIN)
        has_firing = taught.has_firing[selected]
        if has_firing.mean() >= _MIN_FIRING_FRACTION:
            # The regression sees only candidates that a rule reaches, so it overrates the others.
            is_suspect |= ~has_firing
        is_suspect &= ~taught.is_derived[selected] & ~is_hub[heads]
        is_loop = heads == taught.tails[selected]
        if is_loop.mean() >= _MIN_REFLEXIVE_FRACTION:
            is_suspect &= ~is_loop
        scores[edges[selected]] = np.where(is_suspect, logits, np.inf)
    suspect_edges = np.flatnonzero(np.isfinite(scores))
    suspect_edges = suspect_edges[scores[suspect_edges].argsort(kind="stable")[: 2 * max_rows]]
    conflicts = [find_conflict(graph, edge) for edge in suspect_edges.tolist()]
    ranked = [
        (float(scores[edge]) - (_CONFLICT_PENALTY if conflict else 0), edge, conflict)
        for edge, conflict in zip(suspect_edges.tolist(), conflicts, strict=True)
    ]
    return sorted(ranked, key=lambda row: row[:2])[:max_rows]


def _find_fix(model: RuleModel, untaught: _Rows, fact: Triple) -> MissingFact | None:
    """Return the most probable of `untaught` that differs from `fact` in its relation or tail."""
    head, tail = model.graph.entities.find_indices(np.array([fact.head, fact.tail]))
    indices = np.flatnonzero(untaught.heads == head)
    is_near = (untaught.relations[indices] == fact.relation) | (untaught.tails[indices] == tail)
    for index in indices[is_near].tolist():
        fix = _build_missing_fact(model, untaught, index)
        if fix and fact not in fix.explanation.chain:
            return fix
    return None


def _has_missing_reverse(model: RuleModel, untaught: _Rows, fact: Triple) -> bool:
    """Return whether a reliable rule derives one of `untaught` by reversing `fact`."""
    head, tail = model.graph.entities.find_indices(np.array([fact.head, fact.tail]))
    indices = np.flatnonzero((untaught.heads == tail) & (untaught.tails == head))
    reverses = filter(None, (_build_missing_fact(model, untaught, i) for i in indices.tolist()))
    return any(
        row.explanation.rule.is_reliable and row.explanation.chain[0] == fact for row in reverses
    )


def _find_unsatisfied_rule(model: RuleModel, fact: Triple) -> Rule | None:
    """Return the rule with the most support whose body does not connect the ends of `fact`."""
    if (relation_model := model.relation_models.get(fact.relation)) is None:
        return None
    graph = model.graph
    nodes = graph.entities.find_indices(np.array([fact.head, fact.tail])).astype(np.int64)
    _, bodies, _, last_edges = find_paths(
        graph, relation_model.spec.bodies, nodes[:1], np.array([graph.fact_count], np.int64)
    )
    satisfied_bodies = set(bodies[graph.edge_targets[last_edges] == nodes[1]].tolist())
    rules = (
        rule
        for rule, body_index, _ in relation_model.get_rules(graph, graph.fact_count)
        if rule.support and body_index not in satisfied_bodies
    )
    return max(rules, key=lambda rule: rule.support, default=None)


def _build_missing_fact(model: RuleModel, rows: _Rows, index: int) -> MissingFact | None:
    graph, relation = model.graph, int(rows.relations[index])
    head, tail = int(rows.heads[index]), int(rows.tails[index])
    explanation = model.relation_models[relation].find_explanation(
        graph, head, tail, graph.fact_count
    )
    if explanation is None:
        return None
    head_id, tail_id = graph.entities.ids[[head, tail]].tolist()
    probability = float(compute_sigmoid(rows.logits[index]))
    return MissingFact(head_id, relation, tail_id, probability, explanation)
