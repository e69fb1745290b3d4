"""The Discover page: the templates, symmetry and laws that the model found, with the evidence."""

from markupsafe import Markup

from explorer.charts.discovery import (
    build_phase_chart,
    build_position_chart,
    build_similarity_chart,
    build_symmetry_chart,
)
from explorer.charts.questions import build_question_chart
from explorer.panels.answer import render_answer_layout, render_answer_regions
from explorer.panels.answer_text import render_fact_link
from explorer.panels.audit import QUESTIONS_TAB, render_audit, select_audit_tab
from explorer.panels.chart_card import (
    render_card_columns,
    render_chart_layout,
    render_chart_regions,
    render_tab_bar,
    render_tab_panel,
)
from explorer.panels.derivation import render_derivation
from explorer.panels.discovery_preview import create_preview_context, render_preview_banner
from explorer.panels.entity import get_relation_table, render_entity
from explorer.panels.playback_bar import render_playback_layout, render_playback_regions
from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.html import (
    join,
    render_code,
    render_region,
    render_tab_button,
    render_table,
    render_tag,
)
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState
from reverie import Template
from reverie.core.templates import find_nearest_template
from reverie.core.tokens import Tokens, format_tokens
from reverie.discovery.laws.additive import Additive
from reverie.discovery.laws.associativity import Associative
from reverie.discovery.laws.composition import Composition
from reverie.discovery.laws.copy import Copy
from reverie.discovery.laws.equality import Equality
from reverie.discovery.laws.place_value import PlaceValue
from reverie.discovery.laws.vectors import Vectors
from reverie.discovery.relations import RULES_MECHANISM
from reverie.discovery.results import TEMPLATE_MECHANISM, TemplateResult
from reverie.inspect.discoveries import (
    Discovery,
    DiscoveryStatus,
    MirroredPair,
    compute_token_vectors,
    get_mechanism_label,
    list_discoveries,
    list_discovery_events,
    list_mirrored_pairs,
    list_token_positions,
)

_TAB_LABELS = {
    "steps": "Steps",
    "links": "Links",
    "positions": "Positions",
    "symmetry": "Symmetry",
    "vectors": "Vectors",
    "events": "Events",
}
# The first of these laws that is active selects the default tab.
_DEFAULT_TAB_BY_LAW = {
    Composition.name: "steps",
    Additive.name: "positions",
    Vectors.name: "vectors",
    PlaceValue.name: "steps",
    Equality.name: "steps",
    Copy.name: "steps",
    Associative.name: "steps",
}
_TERM_BY_MECHANISM = {RULES_MECHANISM: "rule", PlaceValue.name: "place value"}
_INACTIVE_STATUSES = (DiscoveryStatus.REJECTED, DiscoveryStatus.UNNEEDED)
_MAX_TABLE_ROWS = 100
_MAX_REJECTED_TEMPLATES = 10


def _render_frame(shared_context: RenderContext) -> Regions:
    context = create_preview_context(shared_context)
    template = context.prediction.template or find_nearest_template(
        context.model.templates, context.question
    )
    tab, tab_labels = context.state.evidence_tab, dict(_TAB_LABELS)
    if not get_relation_table(context).templates:
        del tab_labels["links"]
    if tab not in tab_labels:
        tab = _select_default_tab(context, template)
    regions = {
        "preview": render_preview_banner(shared_context),
        **render_playback_regions(shared_context),
        # The Debugger explains the shared run, whose answer may differ from the preview's.
        **render_answer_regions(context, offer_why=context is shared_context),
        "findings": _render_discoveries(context, template),
        "tabs": render_tab_bar(UiState.evidence_tab, tab_labels, tab),
        **_render_tab_regions(context, template, tab),
        # The audit checks the facts under the user's own templates, with or without discovery.
        "outliers": render_audit(shared_context),
    }
    if select_audit_tab(shared_context) == QUESTIONS_TAB:
        regions |= render_chart_regions("questions", build_question_chart(context), context)
    return regions


def _find_template_result(
    context: RenderContext, template: Template | None
) -> TemplateResult | None:
    results = context.model.structure.template_results
    return next((result for result in results if result.template == template), None)


def _select_default_tab(context: RenderContext, template: Template | None) -> str:
    if template in get_relation_table(context).templates:
        return "steps" if context.prediction.basis == "derived" else "links"
    if any(step.detail for step in context.prediction.get_derivation(summary_only=True)):
        return "steps"
    result = _find_template_result(context, template)
    law_names = {law.name for law in result.laws} if result else set()
    if not law_names.isdisjoint(context.model.settings.extra_laws):
        return "steps"
    tab = next((tab for name, tab in _DEFAULT_TAB_BY_LAW.items() if name in law_names), "symmetry")
    if tab == "positions" and not list_token_positions(context.model, template):
        return "steps"
    return tab


def _render_hint(text: str) -> Markup:
    return render_tag("p", text, cls="rv-hint")


def _render_placeholder(text: str) -> Markup:
    return render_tag("p", text, cls="rv-empty")


def _render_discoveries(context: RenderContext, template: Template | None) -> Markup:
    """Return the discoveries for `template`, followed by the rejected template candidates."""
    records = list_discoveries(context.model)
    selected = _select_discoveries(records, template) if template else []
    rejected = [
        record
        for record in records
        if record.mechanism == TEMPLATE_MECHANISM and record.status is DiscoveryStatus.REJECTED
    ]
    items = list(map(_render_discovery, selected + rejected[:_MAX_REJECTED_TEMPLATES]))
    if items:
        body = render_tag("ul", items, cls="rv-findings", tabindex=0)
    else:
        body = _render_placeholder("The model has found nothing so far.")
    return join(
        render_tag("h2", "What it was given, and what it found"),
        _render_checkpoint_notice(context, template),
        _render_template_tabs(context, template),
        body,
    )


def _select_discoveries(records: list[Discovery], template: Template) -> list[Discovery]:
    """Return the `records` of `template`. Rules come first, and laws that do not vote last."""
    selected = [record for record in records if record.template.elements == template.elements]
    selected.sort(key=lambda record: record.status in _INACTIVE_STATUSES)
    rules = [record for record in selected if record.mechanism == RULES_MECHANISM]
    if not rules:
        return selected
    # All relations share one record of the given form.
    given = [
        record
        for record in records
        if record.mechanism == RULES_MECHANISM and record.status is DiscoveryStatus.GIVEN
    ]
    return list(dict.fromkeys([*given, *rules, *selected]))


def _render_discovery(record: Discovery) -> Markup:
    status = record.status.value
    is_template = record.mechanism == TEMPLATE_MECHANISM
    term = _TERM_BY_MECHANISM.get(record.mechanism)
    return render_tag(
        "li",
        render_tag("span", status, cls=f"rv-badge rv-answer-badge rv-{status}"),
        " ",
        render_tag("b", render_term(term) if term else get_mechanism_label(record.mechanism)),
        join(" ", render_code(str(record.template))) if is_template else None,
        render_tag("p", record.summary, " ", render_tag("span", record.evidence, cls="rv-hint")),
    )


def _render_checkpoint_notice(context: RenderContext, template: Template | None) -> Markup | None:
    """Return a notice if `template` has facts that are newer than its last fit."""
    result = _find_template_result(context, template)
    if result is None:
        return None
    taught_count = result.facts.count_taught(context.step)
    if result.fitted_fact_count >= taught_count:
        return None
    return _render_hint(
        f"The model last looked for laws after {result.fitted_fact_count:,} of these "
        f"{taught_count:,} facts. It can still drop a law that a later fact contradicts."
    )


def _render_template_tabs(context: RenderContext, selected: Template | None) -> Markup | None:
    templates = context.model.templates
    if len(templates) < 2:
        return None
    buttons = [
        render_tab_button(
            render_code(str(template)),
            context.make_ask_click(_get_example_question(context, template)),
            template == selected,
        )
        for template in templates
    ]
    return render_tag("div", buttons, cls="rv-tabs rv-scrollable-tabs")


def _get_example_question(context: RenderContext, template: Template) -> Tokens:
    """Return a question that matches `template`, preferring a held-out one."""

    def find_question() -> Tokens:
        syllabus = context.trained_run.syllabus
        matches = (
            question
            for questions in (syllabus.held_out_questions, syllabus.taught_questions)
            for question in questions
            if template.match_values(question)
        )
        return next(matches, template.fill("?" * len(template)))

    key = ("example", template.elements)
    return context.trained_run.get_cached(key, find_question, pinned=True)


def _render_tab_regions(context: RenderContext, template: Template | None, tab: str) -> Regions:
    if tab == "events":
        return {"events": _render_events(context)}
    if tab == "links":
        return {"entity": render_entity(context, {UiState.evidence_tab: "links"})}
    if tab == "steps" or template is None:
        placeholder = _render_placeholder(
            "No law gave this answer. Once the model has found a law, ask a question that it was "
            "never taught, and its steps appear here."
            if template
            else "No template has been found yet."
        )
        return {
            "steps": render_derivation(context) or placeholder,
            **dict.fromkeys(("positions", "symmetry", "phases"), placeholder),
        }
    if tab == "positions":
        return render_chart_regions("positions", build_position_chart(context, template), context)
    if tab == "vectors":
        return _render_vector_regions(context, template)
    pairs = list_mirrored_pairs(context.model, template)
    return {
        **render_chart_regions("symmetry", build_symmetry_chart(context, template, pairs), context),
        "pairs": _render_pair_table(context, pairs) if pairs else "",
    }


def _render_vector_regions(context: RenderContext, template: Template) -> Regions:
    result = _find_template_result(context, template)
    vectors = context.trained_run.get_cached_transient(
        ("vectors", template, result.fitted_fact_count if result else 0),
        lambda: compute_token_vectors(context.model, template),
    )
    return {
        **render_chart_regions("phases", build_phase_chart(context, vectors), context),
        **render_chart_regions("similarity", build_similarity_chart(context, vectors), context),
    }


def _render_pair_table(context: RenderContext, pairs: list[MirroredPair]) -> Markup:
    rows = [
        [
            render_code(format_tokens(pair.fact)),
            render_fact_link(context, pair.step),
            "agree" if pair.agrees else render_tag("span", "✕ disagree", cls="rv-remark"),
        ]
        for pair in sorted(pairs, key=lambda pair: pair.agrees)[:_MAX_TABLE_ROWS]
    ]
    table = render_table(["fact", "its mirror", ""], rows, "Mirrored pairs")
    if len(rows) == len(pairs):
        return table
    return join(
        table,
        _render_hint(
            f"These are {len(rows)} of the {len(pairs):,} pairs. Those that disagree come first."
        ),
    )


def _render_events(context: RenderContext) -> Markup:
    trained_run = context.trained_run
    events = trained_run.get_cached(
        "discovery_event_records", lambda: list_discovery_events(trained_run.model), pinned=True
    )
    if not events:
        return _render_placeholder("The model makes no discovery in this run.")
    rows = [
        [
            f"{trained_run.timeline.get_example(event.step).number:,}",
            render_fact_link(context, event.step),
            event.reason,
        ]
        for event in events[:_MAX_TABLE_ROWS]
    ]
    table = render_table(["after fact", "", "event"], rows, "Discoveries")
    if len(rows) == len(events):
        return table
    return join(table, _render_hint(f"These are the first {len(rows)} of {len(events):,} events."))


def _render_layout() -> Markup:
    evidence_card = [
        render_region("tabs", "rv-main-tabs"),
        render_tab_panel("steps", render_region("steps", "rv-fill")),
        render_tab_panel("links", render_region("entity", "rv-fill rv-entity")),
        render_tab_panel("positions", render_chart_layout("positions")),
        render_tab_panel(
            "symmetry", render_chart_layout("symmetry"), render_region("pairs", "rv-fill")
        ),
        render_tab_panel(
            "vectors", render_chart_layout("phases"), render_chart_layout("similarity")
        ),
        render_tab_panel("events", render_region("events", "rv-fill")),
    ]
    cards = [
        [render_region("findings", "rv-fill")],
        evidence_card,
        [render_region("outliers", "rv-fill rv-audit"), render_chart_layout("questions")],
    ]
    return join(
        render_region("preview"),
        render_playback_layout(),
        render_answer_layout(),
        render_card_columns(cards),
    )


DISCOVER = PageDefinition("discover", _render_layout(), _render_frame)
