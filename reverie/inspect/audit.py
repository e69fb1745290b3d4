"""Ranks the taught facts that are probably wrong, and the untaught ones that are probably true.

The audit fits its own laws and rules to every fact so far, so no setting of the model limits it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from reverie.core.setting_specs import AUTO
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.discovery.engine import DiscoveryEngine
from reverie.discovery.laws.base import FactFormatter
from reverie.discovery.outliers import Outlier, find_gaps, find_outliers
from reverie.discovery.relations import RelationGraph, format_relation
from reverie.discovery.rules import audit as rule_audit
from reverie.discovery.rules.fitting import fit_rules
from reverie.discovery.rules.graph import Triple
from reverie.inspect.fact_index import IndexedFact
from reverie.model.reverie import Reverie

if TYPE_CHECKING:
    import pandas as pd

MAX_SEARCHED_FACTS = 30_000
MAX_RULE_ROWS = 200


class SuspectFact(NamedTuple):
    """A taught fact that is probably wrong."""

    step: int
    fact: Tokens
    evidence: str
    suggestion: Tokens | None
    """The fact that the others imply, if any."""
    is_replacement: bool
    """Whether `suggestion` replaces `fact`. If not, adding it would also restore the pattern."""
    conflicting_facts: tuple[IndexedFact, ...] = ()
    supporting_facts: tuple[IndexedFact, ...] = ()
    """The taught facts from which `suggestion` follows."""


class MissingFact(NamedTuple):
    """An untaught fact that is probably true."""

    fact: Tokens
    evidence: str
    supporting_facts: tuple[IndexedFact, ...] = ()


class Audit(NamedTuple):
    """Both lists, most probable first, and a sentence for each bound that limited the search."""

    suspects: list[SuspectFact]
    missing: list[MissingFact]
    omissions: list[str]


@dataclass(frozen=True)
class _TripleDecoder:
    """Converts the results of rules to tokens. A relation id is an index into `templates`."""

    templates: Sequence[Template]
    token_names: Sequence[str]

    def format_relation(self, relation: int) -> str:
        return format_relation(self.templates[relation])

    def decode_fact(self, triple: Triple | rule_audit.MissingFact) -> Tokens:
        formatter = FactFormatter(self.templates[triple.relation], self.token_names)
        return formatter.build_fact([triple.head], triple.tail)

    def decode_taught(self, triples: Iterable[Triple]) -> tuple[IndexedFact, ...]:
        entries = (IndexedFact(triple.step, self.decode_fact(triple)) for triple in triples)
        return tuple(dict.fromkeys(entries))

    def decode_suspect(self, suspect: rule_audit.SuspectFact) -> SuspectFact:
        return SuspectFact(
            suspect.fact.step,
            self.decode_fact(suspect.fact),
            suspect.describe_evidence(self.format_relation),
            self.decode_fact(suspect.fix) if suspect.fix else None,
            suspect.fix is not None,
            self.decode_taught([suspect.conflict.other_fact] if suspect.conflict else []),
            self.decode_taught(suspect.fix.explanation.chain if suspect.fix else []),
        )

    def decode_missing(self, missing: rule_audit.MissingFact) -> MissingFact:
        rule, chain = missing.explanation
        evidence = f"{rule.describe(self.format_relation)} {rule.describe_evidence()}"
        if not rule.is_reliable:
            evidence += " The rule is unproven, so this is only a guess."
        if missing.rests_on_suspect:
            evidence += " But one of the facts behind it is probably wrong."
        return MissingFact(self.decode_fact(missing), evidence, self.decode_taught(chain))


def audit_model(model: Reverie) -> Audit:
    """Return the audit of the facts that `model` has been taught by its current step.

    The findings of laws rank first, then those of rules. A fact that only lacks its reverse is
    not suspect, and the reverse is missing. A replacement is listed only with its suspect fact.
    """
    return _run_audit(model)[0]


def _run_audit(model: Reverie) -> tuple[Audit, list[Outlier]]:
    """Return the audit of `model`, and the one-way entries of its mostly symmetric relations."""
    engine, token_names = _select_engine(model), model.history.vocabulary.tokens
    outliers: list[Outlier] = []
    gaps: list[MissingFact] = []
    is_truncated = False
    for result in engine.get_structure(model.step).template_results:
        facts = result.facts[: result.facts.count_taught(model.step)]
        formatter = FactFormatter(result.template, token_names)
        outliers += find_outliers(facts[:MAX_SEARCHED_FACTS], formatter)
        if len(facts) > MAX_SEARCHED_FACTS:
            is_truncated = True
        else:
            gaps += [MissingFact(*gap) for gap in find_gaps(facts, formatter)]
    outliers.sort(key=lambda outlier: (outlier.step, format_tokens(outlier.suggestion), outlier))
    by_rules = _audit_relations(engine.get_graph(model.step), token_names)
    unreciprocated = [outlier for outlier in outliers if not outlier.is_replacement]
    one_way_facts = {outlier.fact for outlier in unreciprocated}
    suspects = [_convert_outlier(outlier) for outlier in outliers if outlier.is_replacement]
    suspects += [
        row
        for row in by_rules.suspects
        if row.suggestion or row.conflicting_facts or row.fact not in one_way_facts
    ]
    suspect_facts = {row.fact for row in suspects}
    reverses = [
        MissingFact(suggestion, pattern, (IndexedFact(step, fact),))
        for step, fact, suggestion, pattern in unreciprocated
        if fact not in suspect_facts
    ]
    replacements = {row.suggestion for row in suspects}
    missing = [row for row in gaps + by_rules.missing + reverses if row.fact not in replacements]
    omissions = by_rules.omissions
    if is_truncated:
        omissions.append(f"Laws were tested on each template's first {MAX_SEARCHED_FACTS:,} facts.")
    audit = Audit(_drop_repeated_facts(suspects), _drop_repeated_facts(missing), omissions)
    return audit, unreciprocated


def list_suspect_facts(model: Reverie) -> list[SuspectFact]:
    """Return the suspect facts of `model`, then the one-way entries of its symmetric relations."""
    audit, unreciprocated = _run_audit(model)
    one_way_rows = {outlier.fact: _convert_outlier(outlier) for outlier in unreciprocated}
    # Where both searches list a fact, it keeps the rank of rules and gains a suggestion.
    rows = [row if row.suggestion else one_way_rows.get(row.fact, row) for row in audit.suspects]
    return _drop_repeated_facts([*rows, *one_way_rows.values()])


def odd_ones_out(model: Reverie) -> pd.DataFrame:
    """List the taught facts that violate a pattern that the others follow.

    Args:
        model: Any model, with or without discovery, at its current step. Laws are tested on the
            first 30,000 facts of each template, and rules contribute at most 200 rows.

    Returns:
        One row per suspect fact, most suspect first: `step`, `fact`, `suggestion` (missing if
        there is none), `replaces` (False if `suggestion` is an additional fact, or is missing)
        and `pattern`, the evidence. The one-way entries of a mutual list come last.
    """
    import pandas as pd

    rows = [
        (
            suspect.step,
            format_tokens(suspect.fact),
            suspect.suggestion and format_tokens(suspect.suggestion),
            suspect.is_replacement,
            suspect.evidence
            + _format_citation("It conflicts with", suspect.conflicting_facts)
            + _format_citation("The fix follows from", suspect.supporting_facts),
        )
        for suspect in list_suspect_facts(model)
    ]
    return pd.DataFrame(rows, columns=["step", "fact", "suggestion", "replaces", "pattern"])


def find_missing_facts(model: Reverie) -> pd.DataFrame:
    """List the untaught facts that the taught ones imply.

    Args:
        model: Any model, with or without discovery, at its current step. The bounds are those of
            `odd_ones_out`.

    Returns:
        One row per fact, most probable first: `fact`, `evidence` and `supporting_facts`, a list
        of the taught facts from which it follows.
    """
    import pandas as pd

    rows = [
        (format_tokens(fact), evidence, [format_tokens(entry.fact) for entry in supporting_facts])
        for fact, evidence, supporting_facts in audit_model(model).missing
    ]
    return pd.DataFrame(rows, columns=["fact", "evidence", "supporting_facts"])


def _select_engine(model: Reverie) -> DiscoveryEngine:
    """Return the model's engine, unless templates induced from the facts match more of them."""
    own_engine = model.pool.get_discovery_engine(model.history)
    if model.settings.slot_template == AUTO:
        return own_engine
    inducing_engine = DiscoveryEngine(Settings(slot_template=AUTO))
    inducing_engine.update_from_history(model.history)

    def count_matched_facts(engine: DiscoveryEngine) -> int:
        results = engine.get_structure(model.step).template_results
        return sum(result.facts.count_taught(model.step) for result in results)

    return max(own_engine, inducing_engine, key=count_matched_facts)


def _audit_relations(relations: RelationGraph, token_names: Sequence[str]) -> Audit:
    """Return the findings of rules that are fitted to all of `relations`."""
    if not relations.graph.fact_count:
        return Audit([], [], [])
    audit = rule_audit.audit_facts(fit_rules(relations.graph), MAX_RULE_ROWS)
    decoder = _TripleDecoder(relations.templates, token_names)
    return Audit(
        list(map(decoder.decode_suspect, audit.suspects)),
        list(map(decoder.decode_missing, audit.missing)),
        list(audit.omissions),
    )


def _format_citation(prefix: str, entries: Sequence[IndexedFact]) -> str:
    facts = " and ".join(format_tokens(entry.fact) for entry in entries)
    return f" {prefix} {facts}." if entries else ""


def _convert_outlier(outlier: Outlier) -> SuspectFact:
    step, fact, suggestion, pattern = outlier
    return SuspectFact(step, fact, pattern, suggestion, outlier.is_replacement)


def _drop_repeated_facts[Row: (SuspectFact, MissingFact)](rows: list[Row]) -> list[Row]:
    first_rows: dict[Tokens, Row] = {}
    for row in rows:
        first_rows.setdefault(row.fact, row)
    return list(first_rows.values())
