"""Reports of what discovery has found, rejected and withdrawn.

The `list_*` functions return records, for use inside the project. The documented calls at the end
of the module convert those records to DataFrames.
"""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from reverie.core.setting_specs import AUTO
from reverie.core.templates import Template, select_template
from reverie.core.tokens import Tokens, format_tokens, get_sort_key
from reverie.discovery.laws.additive import Additive
from reverie.discovery.laws.base import FactFormatter
from reverie.discovery.laws.vectors import Vectors, fit_vectors
from reverie.discovery.relations import RULES_MECHANISM
from reverie.discovery.results import (
    SYMMETRY_MECHANISM,
    TEMPLATE_MECHANISM,
    LawStatus,
    TemplateResult,
)
from reverie.discovery.rules.schedule import MIN_FACT_COUNT
from reverie.model.prediction import Prediction
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

ANY_ROLE = "any"
MAX_LISTED_RULES = 8
"""The number of rules that `discoveries` lists for each relation."""
_GIVEN_RULE_FORM = (
    "The form of a rule is given, not discovered: a chain of one or two relations, each followed "
    "in either direction, with at most one condition on the answer."
)
# Each completes "answer the template ...". A plug-in's law is named instead.
_METHOD_BY_LAW = {
    "copy": "by copying a token",
    "equality": "by comparing tokens",
    "deciding value": "from a deciding value",
    Additive.name: "by adding positions",
    "associativity": "by regrouping",
    "place value": "by place value",
    Vectors.name: "with vectors",
    "composition": "by chaining facts",
}

type _Elements = tuple[str | int, ...]


class DiscoveryStatus(StrEnum):
    """The values of the `status` column of `discoveries`."""

    GIVEN = "given"
    FOUND = "found"
    REJECTED = "rejected"
    UNPROVEN = "unproven"
    WITHDRAWN = "withdrawn"
    UNNEEDED = "unneeded"


class Discovery(NamedTuple):
    """The status of one mechanism on one template."""

    template: Template
    mechanism: str
    """`TEMPLATE_MECHANISM`, `SYMMETRY_MECHANISM` or the name of a law."""
    status: DiscoveryStatus
    summary: str = ""
    evidence: str = ""


class DiscoveryEvent(NamedTuple):
    """A step at which a mechanism was found or withdrawn."""

    step: int
    reason: str
    """The text to display."""
    is_found: bool
    mechanism: str


class MirroredPair(NamedTuple):
    """Two facts whose questions differ by swapping two wildcards."""

    wildcards: tuple[int, int]
    step: int
    """The step at which `mirror`, the later fact, was taught."""
    fact: Tokens
    mirror: Tokens
    agrees: bool
    cumulative_bits: float
    """The evidence from this pair and the earlier pairs with the same `wildcards`."""


class TokenPosition(NamedTuple):
    """A token's position in an additive code."""

    token: str
    role: str
    """The roles that use this position, or `ANY_ROLE` if all do."""
    position: int
    modulus: int | None


class TokenVectors(NamedTuple):
    """Tokens in sorted order, and their phasors, with shape (tokens, dimensions)."""

    tokens: list[str]
    phasors: Array


def list_discoveries(model: Reverie) -> list[Discovery]:
    """Return the status of each template, symmetry and law of `model` at its current step."""
    structure = model.structure
    records = [
        record
        for result in structure.template_results
        for record in _iter_template_discoveries(model, result)
    ]
    records += [
        Discovery(template, TEMPLATE_MECHANISM, DiscoveryStatus.REJECTED, evidence=reason)
        for template, reason in structure.rejected_candidates
    ]
    return records


def list_discovery_events(model: Reverie) -> list[DiscoveryEvent]:
    """Return the events of `model` up to its current step, in order."""
    if not model.settings.has_discovery:
        return []
    events = []
    mechanisms_by_result: dict[TemplateResult, list[tuple[_Elements, str]]] = {}
    # Dictionaries serve as ordered sets.
    previous: dict[tuple[_Elements, str], None] = {}
    for step, structure in model.pool.discovery_engine.iter_intervals(model.step):
        # Most results are unchanged from the previous interval.
        mechanisms_by_result = {
            result: mechanisms_by_result.get(result) or _list_active_mechanisms(model, result)
            for result in structure.template_results
        }
        current = dict.fromkeys(chain.from_iterable(mechanisms_by_result.values()))
        events += [_build_event(step, *key, False) for key in previous if key not in current]
        events += [_build_event(step, *key, True) for key in current if key not in previous]
        previous = current
    return events


def list_mirrored_pairs(model: Reverie, template: str | Template | None) -> list[MirroredPair]:
    """Return the mirrored pairs of `template` in `model`, ordered by wildcards and then by step.

    Raises `ReverieError` if `template` does not select one of `model.templates`.
    """
    result = _get_template_result(model, template)
    facts, formatter = result.facts, _create_formatter(model, result)
    return [
        MirroredPair(
            swap.wildcards,
            int(facts.steps[later]),
            formatter.build_fact(facts.values[earlier], facts.answers[earlier]),
            formatter.build_fact(facts.values[later], facts.answers[later]),
            agrees,
            cumulative_bits,
        )
        for swap in result.swaps
        for earlier, later, agrees, cumulative_bits in zip(
            swap.earlier_indices.tolist(),
            swap.later_indices.tolist(),
            swap.agrees.tolist(),
            swap.pair_bits.cumsum().tolist(),
            strict=True,
        )
    ]


def list_token_positions(model: Reverie, template: str | Template | None) -> list[TokenPosition]:
    """Return the positions for `template` in `model`, with the answer's codebook last.

    The list is empty unless an additive code with a linear embedding is active. Raises
    `ReverieError` if `template` does not select one of `model.templates`.
    """
    token_names = model.history.vocabulary.tokens
    laws = _get_template_result(model, template).laws
    law = next((law for law in laws if isinstance(law, Additive)), None)
    if law is None or (embedding := law.compute_linear_embedding(token_names)) is None:
        return []
    variables, codebooks = law.variables, law.variables.scheme.codebooks
    records = []
    for codebook in sorted(set(codebooks)):
        role = _format_roles(codebooks, codebook)
        for variable in variables.get_codebook_variables(codebook).tolist():
            token, position = variables.token_ids[variable], embedding.positions[variable]
            records.append(TokenPosition(token_names[token], role, position, embedding.modulus))
    return records


def compute_token_vectors(model: Reverie, template: str | Template | None) -> TokenVectors | None:
    """Return the vectors of the first wildcard of `template` in `model`, or None if none fit.

    If no vector law is active, one is fitted here. Raises `ReverieError` if `template` does not
    select one of `model.templates`.
    """
    result = _get_template_result(model, template)
    law = next((law for law in result.laws if law.name == Vectors.name), None)
    if law is None and result.fitted_fact_count:
        law = fit_vectors(result.facts[: result.fitted_fact_count]).law
    if not isinstance(law, Vectors):
        return None
    token_names = model.history.vocabulary.tokens
    variable_by_token = {
        token_names[law.variables.token_ids[variable]]: variable
        for variable in law.variables.get_codebook_variables(0).tolist()
    }
    tokens = sorted(variable_by_token, key=get_sort_key)
    return TokenVectors(tokens, law.vectors[[variable_by_token[token] for token in tokens]])


def get_mechanism_label(mechanism: str) -> str:
    """Return the display text of `mechanism`, whose name in tables and lessons is fixed."""
    return "adding positions" if mechanism == Additive.name else mechanism


def format_wildcard_pair(wildcards: tuple[int, int]) -> str:
    """Return the zero-based indices `wildcards` as one-based text, such as "1 and 2"."""
    return f"{wildcards[0] + 1} and {wildcards[1] + 1}"


def discoveries(model: Reverie) -> pd.DataFrame:
    """List each template, symmetry and law, with its status and evidence.

    Args:
        model: The model to inspect, at its current step.

    Returns:
        A table with the columns `template`, `mechanism`, `status`, `summary` and `evidence`.
        `status` is "given", "found", "rejected", "unproven", "withdrawn" or "unneeded".
    """
    import pandas as pd

    rows = [
        (str(template), mechanism, status.value, summary, evidence)
        for template, mechanism, status, summary, evidence in list_discoveries(model)
    ]
    columns = ["template", "mechanism", "status", "summary", "evidence"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


def discovery_events(model: Reverie) -> pd.DataFrame:
    """List the steps at which a template, symmetry or law was found or withdrawn.

    Args:
        model: The model whose history is scanned, up to its current step.

    Returns:
        One row per event: `step`, `reason` (display text), `found` (False for a withdrawal) and
        `mechanism` (named as in `discoveries`).
    """
    import pandas as pd

    columns = ["step", "reason", "found", "mechanism"]
    table = pd.DataFrame(list_discovery_events(model), columns=columns)
    return table.astype({"step": int, "found": bool})


def derivation(prediction: Prediction) -> pd.DataFrame:
    """List the lines that lead from taught facts to a derived answer.

    Args:
        prediction: A result of `Reverie.predict`.

    Returns:
        One row per line: `fact`, `remark` and `step`, which is missing unless `fact` was taught.
    """
    import pandas as pd

    rows = [(format_tokens(fact), text, step) for text, fact, step in prediction.get_derivation()]
    return pd.DataFrame(rows, columns=["fact", "remark", "step"]).astype({"step": "Int64"})


def mirrored_pairs(model: Reverie, template: str | Template | None = None) -> pd.DataFrame:
    """List the pairs of facts that are evidence for or against symmetry.

    Args:
        model: The model to inspect, at its current step.
        template: One of `model.templates`, or None if there is only one.

    Returns:
        One row per pair: `wildcards`, `step`, `fact`, `mirror`, `agrees` and `bits`, the
        cumulative evidence for those wildcards.

    Raises:
        ReverieError: `template` does not select one of `model.templates`.
    """
    import pandas as pd

    rows = [
        (
            format_wildcard_pair(pair.wildcards),
            pair.step,
            format_tokens(pair.fact),
            format_tokens(pair.mirror),
            pair.agrees,
            pair.cumulative_bits,
        )
        for pair in list_mirrored_pairs(model, template)
    ]
    return pd.DataFrame(rows, columns=["wildcards", "step", "fact", "mirror", "agrees", "bits"])


def positions(model: Reverie, template: str | Template | None = None) -> pd.DataFrame:
    """List each token's position on the number line or clock of an additive code.

    Args:
        model: The model to inspect, at its current step.
        template: One of `model.templates`, or None if there is only one.

    Returns:
        One row per token and role: `token`, `role`, `position` and `hours`, the modulus, which is
        missing on a number line. The table is empty if no line or clock was found.

    Raises:
        ReverieError: `template` does not select one of `model.templates`.
    """
    import pandas as pd

    columns = ["token", "role", "position", "hours"]
    table = pd.DataFrame(list_token_positions(model, template), columns=columns)
    return table.astype({"hours": "Int64"})


def token_vectors(model: Reverie, template: str | Template | None = None) -> pd.DataFrame:
    """Tabulate the phasors of the first wildcard's tokens, fitting them if necessary.

    Args:
        model: The model to inspect, at its current step.
        template: One of `model.templates`, or None if there is only one.

    Returns:
        One row per token and one complex column per dimension. It is empty if no vectors fit.

    Raises:
        ReverieError: `template` does not select one of `model.templates`.
    """
    import pandas as pd

    vectors = compute_token_vectors(model, template)
    return pd.DataFrame() if vectors is None else pd.DataFrame(vectors.phasors, vectors.tokens)


def _get_template_result(model: Reverie, template: str | Template | None) -> TemplateResult:
    elements = select_template(model.templates, template).elements
    results = model.structure.template_results
    return next(result for result in results if result.template.elements == elements)


def _create_formatter(model: Reverie, result: TemplateResult) -> FactFormatter:
    return FactFormatter(result.template, model.history.vocabulary.tokens)


def _format_roles(codebooks: tuple[int, ...], codebook: int) -> str:
    """Return the names of the roles whose entry in `codebooks` is `codebook`."""
    names = [*map(str, range(1, len(codebooks))), "answer"]
    roles = [name for index, name in enumerate(names) if codebooks[index] == codebook]
    return ANY_ROLE if roles == names else " and ".join(roles)


def _list_active_mechanisms(model: Reverie, result: TemplateResult) -> list[tuple[_Elements, str]]:
    """Return the template's elements and the mechanism for each discovered part of `result`."""
    template, settings = result.template, model.settings
    mechanisms = [TEMPLATE_MECHANISM] if settings.slot_template == AUTO else []
    if template.symmetric and settings.get_symmetry(template) == AUTO:
        mechanisms.append(SYMMETRY_MECHANISM)
    mechanisms += [law.name for law in result.laws]
    return [(template.elements, mechanism) for mechanism in mechanisms]


def _build_event(step: int, elements: _Elements, mechanism: str, is_found: bool) -> DiscoveryEvent:
    subjects = {TEMPLATE_MECHANISM: "the template", SYMMETRY_MECHANISM: "symmetry in"}
    if subject := subjects.get(mechanism):
        reason = f"{'Found' if is_found else 'Stopped using'} {subject} {Template(elements)}"
    else:
        verb = "Found how to answer" if is_found else "Stopped answering"
        method = _METHOD_BY_LAW.get(mechanism, f"with the law “{mechanism}”")
        reason = f"{verb} {Template(elements)} {method}"
    return DiscoveryEvent(step, reason, is_found, mechanism)


def _iter_template_discoveries(model: Reverie, result: TemplateResult) -> Iterator[Discovery]:
    template = result.template
    if model.settings.slot_template == AUTO:
        reason = (
            "share its fixed tokens" if template.fixed else "have its length, and follow one law"
        )
        evidence = f"{result.facts.count_taught(model.step):,} facts {reason}."
        yield Discovery(template, TEMPLATE_MECHANISM, DiscoveryStatus.FOUND, evidence=evidence)
    else:
        yield Discovery(template, TEMPLATE_MECHANISM, DiscoveryStatus.GIVEN)
    if (symmetry := model.settings.get_symmetry(template)) != AUTO:
        summary = "Order is ignored." if symmetry else "Order matters."
        if template.has_opaque_keys:
            summary = f"The binding rule “{template.binding_rule}” is used instead."
        yield Discovery(template, SYMMETRY_MECHANISM, DiscoveryStatus.GIVEN, summary)
    for swap in result.swaps:
        subject = f"wildcards {format_wildcard_pair(swap.wildcards)}"
        if swap.is_accepted:
            status, summary = DiscoveryStatus.FOUND, f"The order of {subject} does not matter."
        else:
            status = DiscoveryStatus.REJECTED
            summary = f"For {subject}." if len(result.swaps) > 1 else ""
        yield Discovery(template, SYMMETRY_MECHANISM, status, summary, swap.describe_evidence())
    formatter = _create_formatter(model, result)
    for law_status in result.law_statuses:
        yield _build_law_discovery(result, law_status, formatter)
    if model.settings.rules and result.facts.width == 1:
        yield from _iter_rule_discoveries(model, template)


def _iter_rule_discoveries(model: Reverie, template: Template) -> Iterator[Discovery]:
    """Yield the best rules of `template`. The first relation also states the search's limits."""
    relations = model.pool.discovery_engine.get_relations(model.step)
    relation = [other.elements for other in relations.templates].index(template.elements)
    rule_model = relations.get_rules_at(model.step)
    create_record = partial(Discovery, template, RULES_MECHANISM)
    if relation == 0:
        omissions = " ".join(rule_model.omissions) if rule_model else ""
        yield create_record(DiscoveryStatus.GIVEN, _GIVEN_RULE_FORM, omissions)
    if rule_model is None:
        evidence = f"It needs {MIN_FACT_COUNT} facts in templates with one wildcard."
        yield create_record(DiscoveryStatus.REJECTED, "", evidence)
        return
    rules = rule_model.list_rules(relation, model.step)
    if not rules:
        evidence = "No chain of relations predicts its facts better than chance."
        yield create_record(DiscoveryStatus.REJECTED, "", evidence)
    for index, rule in enumerate(rules[:MAX_LISTED_RULES]):
        sentences = [rule.describe_evidence()]
        if not rule.is_reliable:
            sentences.append("It only ranks guesses.")
        if index == MAX_LISTED_RULES - 1 and len(rules) > MAX_LISTED_RULES:
            sentences.append(f"These are the best {MAX_LISTED_RULES} of {len(rules):,} rules.")
        status = DiscoveryStatus.FOUND if rule.is_reliable else DiscoveryStatus.UNPROVEN
        yield create_record(status, rule.describe(relations.get_name), " ".join(sentences))


def _build_law_discovery(
    result: TemplateResult, law_status: LawStatus, formatter: FactFormatter
) -> Discovery:
    mechanism, law, _, index, is_skipped = law_status
    evidence = law_status.describe_evidence()
    if law is None:
        status = DiscoveryStatus.UNNEEDED if is_skipped else DiscoveryStatus.REJECTED
        return Discovery(result.template, mechanism, status, evidence=evidence)
    if index is None:
        status = DiscoveryStatus.FOUND
        evidence = f"{evidence} {law.describe_exclusions(formatter)}".rstrip()
    else:
        status = DiscoveryStatus.WITHDRAWN
        violation = formatter.build_fact(result.facts.values[index], result.facts.answers[index])
        evidence = f"{format_tokens(violation)} contradicts it."
    return Discovery(result.template, mechanism, status, law.summarise(formatter), evidence)
