"""The view of one entity: its taught, derived and suspect links to its neighbours."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from markupsafe import Markup

from explorer.panels.audit import get_audit
from explorer.panels.graph_parts import render_edge, render_name, render_step_link
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_count,
    join,
    make_fields_click,
    render_button,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.state import FieldValues, UiState
from reverie.core.tokens import Tokens, format_tokens
from reverie.discovery.relations import format_relation
from reverie.inspect.entities import EntityLink, LinkKind, RelationTable

_KIND_ORDER = (LinkKind.SUSPECT, LinkKind.DERIVED, LinkKind.TAUGHT)
_BADGES = {LinkKind.DERIVED: "derived", LinkKind.SUSPECT: "⚠ suspect"}


def get_relation_table(context: RenderContext) -> RelationTable:
    """Return the relations of the whole run of `context`. It has no templates if there are none."""
    trained_run = context.trained_run
    return trained_run.get_cached(
        "relation_table", lambda: RelationTable(trained_run.model), pinned=True
    )


def render_entity(context: RenderContext, view_fields: FieldValues) -> Markup:
    """Return the links of the entity in the question of `context`, as of its step.

    A click on a neighbour also sets `view_fields`, which keep this view open.
    """
    table = get_relation_table(context)
    if (subject := table.find_entity(context.question)) is None:
        return render_tag(
            "p", "Type a name into the token window to see its links.", cls="rv-empty"
        )
    entity, template = subject
    heading = render_tag("h2", render_name(entity))
    links = table.list_derived_links(entity, context.model)
    links += table.list_taught_links(entity, context.step)
    if not links:
        return join(heading, render_tag("p", "No fact so far mentions it.", cls="rv-empty"))
    evidence_by_suspect = _get_suspect_evidence(context)
    kinds = {link: _classify_link(link, evidence_by_suspect) for link in links}

    def get_sort_key(link: EntityLink) -> tuple[bool, bool, bool, int, int]:
        """Order the answers to the question first, then suspects, then the rest by relation."""
        is_incoming = link.head != entity
        return (
            is_incoming or link.template != template,
            kinds[link] is not LinkKind.SUSPECT,
            is_incoming,
            table.templates.index(link.template),
            _KIND_ORDER.index(kinds[link]),
        )

    links.sort(key=get_sort_key)

    def make_ask_fields(question: Tokens) -> FieldValues:
        window = context.trained_run.format_window(question)
        return {**view_fields, UiState.window: window, UiState.links_offset: None}

    def render_link(link: EntityLink) -> Markup:
        kind, is_outgoing = kinds[link], link.head == entity
        relation, neighbour = (
            format_relation(link.template),
            link.tail if is_outgoing else link.head,
        )
        if link.step is None:
            description = f"Ask {format_tokens(link.question)}"
            click = make_fields_click(make_ask_fields(link.question))
            label = render_button(
                render_name(relation), click, title=description, aria_label=description
            )
        else:
            label = render_step_link(context, render_name(relation), link.step)
        node = render_button(
            [render_name(neighbour), _render_badge(kind)],
            make_fields_click(make_ask_fields(template.fill([neighbour]))),
            "rv-node",
        )
        evidence = evidence_by_suspect[link.fact] if kind is LinkKind.SUSPECT else None
        entity_label = render_tag("b", render_name(entity))
        return render_tag(
            "li",
            entity_label if is_outgoing else node,
            render_edge(label, "right", kind),
            node if is_outgoing else entity_label,
            render_tag("p", evidence, cls="rv-hint") if evidence else None,
        )

    page = get_list_page(context, UiState.links_offset, len(links))
    items = [render_link(links[index]) for index in page.indices]
    return join(
        heading,
        render_tag("ul", items, cls="rv-entity-links", aria_label="Links", tabindex=0),
        render_pagination(page, UiState.links_offset, "Links"),
        render_tag("p", _describe_links(Counter(kinds.values())), cls="rv-hint"),
    )


def _get_suspect_evidence(context: RenderContext) -> Mapping[Tokens, str]:
    """Return the evidence against each suspect fact of the whole run.

    An audit for each step would be too slow for playback.
    """

    def collect_evidence() -> dict[Tokens, str]:
        audit = get_audit(replace(context, step=context.trained_run.timeline.step_count))
        return {suspect.fact: suspect.evidence for suspect in audit.suspects}

    return context.trained_run.get_cached("suspect_evidence", collect_evidence, pinned=True)


def _classify_link(link: EntityLink, evidence_by_suspect: Mapping[Tokens, str]) -> LinkKind:
    if link.step is None:
        return LinkKind.DERIVED
    return LinkKind.SUSPECT if link.fact in evidence_by_suspect else LinkKind.TAUGHT


def _render_badge(kind: LinkKind) -> Markup | None:
    if kind not in _BADGES:
        return None
    colour_class = "rv-derived" if kind is LinkKind.DERIVED else "rv-wrong"
    return join(
        " ", render_tag("span", _BADGES[kind], cls=f"rv-badge rv-answer-badge {colour_class}")
    )


def _describe_links(counts: Counter[LinkKind]) -> str:
    suspect_count = counts[LinkKind.SUSPECT]
    taught = format_count(counts[LinkKind.TAUGHT] + suspect_count, "taught link")
    sentences = [f"It has {taught} and {counts[LinkKind.DERIVED]:,} derived."]
    if suspect_count:
        sentences.append(f"Judging by all the facts, {suspect_count:,} may be wrong.")
    return " ".join([*sentences, "Each line is one fact. Click a name to move there."])
