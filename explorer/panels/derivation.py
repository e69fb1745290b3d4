"""The steps by which a law derives an answer from taught facts."""

from markupsafe import Markup

from explorer.panels.chain_picture import render_chain_picture
from explorer.panels.column_picture import render_column_picture
from explorer.panels.graph_parts import render_step_link
from explorer.panels.match_picture import render_match_picture
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_code, render_tag
from reverie.discovery.law_cell import DiscoveredCell
from reverie.discovery.laws.base import ChainLink, DerivationStep, FactChain, MatchStep
from reverie.discovery.laws.composition import Composition
from reverie.discovery.laws.copy import Copy
from reverie.discovery.laws.equality import Equality
from reverie.discovery.place_value.columns import ColumnWorking
from reverie.discovery.relations import format_relation
from reverie.inspect.entities import is_relation

_MAX_LISTED_STEPS = 200
_MAX_FACT_LENGTH = 240


def render_derivation(context: RenderContext, token: str | None = None) -> Markup | None:
    """Return the derivation of `token` (by default the answer), or None if no law derives it."""
    token = token or context.prediction.token
    derivation = context.prediction.get_derivation(token)
    if not (token and derivation):
        return None
    summary, *steps = derivation
    items = [_render_step(context, step) for step in steps[-_MAX_LISTED_STEPS:]]
    truncation_notice = None
    if len(steps) > _MAX_LISTED_STEPS:
        notice = f"These are the last {_MAX_LISTED_STEPS} of {len(steps):,} steps."
        truncation_notice = render_tag("p", notice, cls="rv-hint")
    hint = "Underlined facts were taught. Click one to go to its step."
    body = [
        _render_picture(context, derivation, token),
        render_tag("p", summary.text),
        truncation_notice,
        render_tag("ol", items, cls="rv-steps"),
    ]
    return join(
        render_tag("h2", "How it follows"),
        render_tag("div", body, cls="rv-derivation", tabindex=0),
        render_tag("p", hint, cls="rv-hint") if any(step.step for step in steps) else None,
    )


def _render_picture(
    context: RenderContext, derivation: list[DerivationStep], token: str
) -> Markup | None:
    """Return the picture of the `derivation` of `token`, or None if its law has none."""
    detail = derivation[0].detail
    if isinstance(detail, ColumnWorking):
        return render_column_picture(detail)
    if (cell := _find_deriving_cell(context, token)) is None:
        return None
    template = cell.template
    fact = (*context.question[-len(template) :], token)
    if cell.name in (Copy.name, Equality.name):
        matches = [step.wildcards for step in derivation if isinstance(step, MatchStep)]
        return render_match_picture(template, fact, matches)
    if isinstance(detail, FactChain):
        return render_chain_picture(context, detail, template, fact, has_variables=True)
    if cell.name == Composition.name and (chain := _build_chain(context, derivation[1:-1])):
        return render_chain_picture(context, chain, template, fact, has_variables=False)
    return None


def _build_chain(context: RenderContext, premises: list[DerivationStep]) -> FactChain | None:
    """Return `premises` as a chain, or None unless each is a taught fact of a relation."""
    links = []
    for _, fact, step in premises:
        for template in filter(is_relation, context.model.templates):
            if step and (values := template.match_values(fact[:-1])):
                links.append(ChainLink(values[0], format_relation(template), fact[-1], step))
                break
        else:
            return None
    return FactChain(tuple(links))


def _find_deriving_cell(context: RenderContext, token: str) -> DiscoveredCell | None:
    """Return the first cell that derives `token`, which is the source of its derivation."""
    token_id = context.model.history.vocabulary.ids.get(token)
    for batch in context.prediction.vote_batches:
        cell, _, rows, activations, _ = batch.activations
        # A copied token may have no id, and then only the copy law votes for it.
        if isinstance(cell, DiscoveredCell) and (
            token_id is None or token_id in rows[cell.get_derived_mask(activations)]
        ):
            return cell
    return None


def _render_step(context: RenderContext, derivation_step: DerivationStep) -> Markup:
    text, fact, training_step = derivation_step
    code = render_code(fact, _MAX_FACT_LENGTH)
    if training_step:
        link = render_step_link(context, code, training_step)
        return render_tag("li", link, " ", text or "was taught")
    return render_tag("li", render_tag("b", code) if fact else None, " ", text)
