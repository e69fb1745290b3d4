"""The leading tokens' votes, as stacked bars. Loose votes are one segment until it is opened."""

from functools import cache
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.highlight import encode_highlight_keys, make_cell_type_key, make_highlight_key
from explorer.ui.html import (
    format_bare_token,
    format_count,
    format_number,
    join,
    make_fields_click,
    render_button,
    render_swatch,
    render_tag,
    truncate,
)
from explorer.ui.selection import select_token
from explorer.ui.state import UiState
from explorer.ui.theme import get_css_colour
from reverie import CONTEXT, SLOT, CellType
from reverie.cells.types import LAW_TYPES
from reverie.inspect.answer_status import UNSURE_BASES

_MAX_BARS = 3
_SIMILAR_LABEL, _SIMILAR_COLOUR = "similar facts", "var(--rv-similar)"
_ROUNDING_TOLERANCE = 1e-12


class VoteGroup(NamedTuple):
    """The votes of the cells behind one segment of each bar."""

    label: str
    cell_types: tuple[CellType, ...]
    colour: str
    votes: dict[str, float]


def group_votes(
    context: RenderContext, tokens: list[str]
) -> tuple[list[VoteGroup], list[VoteGroup]]:
    """Return the votes for `tokens` by cell type: the direct ones, and those of similar facts.

    Slot cells, laws and the context cell of this very window vote directly.
    """
    direct: list[VoteGroup] = []
    similar: list[VoteGroup] = []
    for cell_type, all_votes in context.prediction.votes_by_type.items():
        votes = {token: all_votes[token] for token in tokens if token in all_votes}
        if cell_type is SLOT:
            direct.insert(0, _create_group("slot cells", cell_type, votes))
        elif cell_type in LAW_TYPES:
            direct.append(_create_group(f"{cell_type} law", cell_type, votes))
        else:
            if cell_type is CONTEXT and (exact := _get_exact_context_votes(context, tokens)):
                direct.append(_create_group(_format_context_label(context), cell_type, exact))
                votes = {
                    token: remainder
                    for token, vote in votes.items()
                    if (remainder := vote - exact.get(token, 0)) > _ROUNDING_TOLERANCE
                }
            similar.append(_create_group(str(cell_type), cell_type, votes))
    return [group for group in direct if group.votes], [group for group in similar if group.votes]


def render_votes(context: RenderContext) -> Markup:
    """Return a heading, a bar for each of the leading tokens, and a legend."""
    ranking = context.prediction.ranking
    tokens = list(islice(ranking, _MAX_BARS))
    scope = f" (top {_MAX_BARS} of {len(ranking):,})" if len(ranking) > _MAX_BARS else ""
    heading = render_tag("span", render_term("vote", "Votes"), scope, cls="rv-label")
    if not tokens:
        return join(heading, render_tag("div", "No cell votes.", cls="rv-no-bars"))
    direct, similar = group_votes(context, tokens)
    legend = [_render_legend_entry(*group[:3]) for group in direct]
    is_open = context.state.shows_vote_types
    if similar:
        legend.append(_render_similar_entry(is_open, context.interactive))
        if is_open:
            legend += [_render_legend_entry(*group[:3]) for group in similar]
        else:
            similar = [_merge_groups(similar, tokens)]
    # The minimum of 1 keeps the bars of a weakly supported guess short.
    scale = max(1.0, ranking[tokens[0]])
    bars = [_render_bar(context, token, direct + similar, scale) for token in tokens]
    return join(
        heading,
        render_tag("div", bars, cls="rv-bars"),
        render_tag("div", legend, cls="rv-vote-legend"),
    )


def _create_group(label: str, cell_type: CellType, votes: dict[str, float]) -> VoteGroup:
    return VoteGroup(label, (cell_type,), get_css_colour(cell_type), votes)


def _format_context_label(context: RenderContext) -> str:
    """Return the label of the window's own context cell, which may match only part of a fact."""
    prediction = context.prediction
    if len(prediction.window) < len(prediction.question):
        return f"last {format_count(len(prediction.window), 'token')}"
    return "partial match" if prediction.basis in UNSURE_BASES else "exact match"


def _merge_groups(groups: list[VoteGroup], tokens: list[str]) -> VoteGroup:
    cell_types = tuple(cell_type for group in groups for cell_type in group.cell_types)
    votes = {token: sum(group.votes.get(token, 0.0) for group in groups) for token in tokens}
    return VoteGroup(_SIMILAR_LABEL, cell_types, _SIMILAR_COLOUR, votes)


def _get_exact_context_votes(context: RenderContext, tokens: list[str]) -> dict[str, float]:
    for batch in context.prediction.vote_batches:
        activations = batch.activations
        if activations.population.cell_type is CONTEXT and not activations.is_near_match:
            _, token_ids, _, amounts = batch.compute_votes()
            vocabulary = context.model.history.vocabulary.tokens
            return {
                vocabulary[token_id]: amount
                for token_id, amount in zip(token_ids.tolist(), amounts.tolist(), strict=True)
                if vocabulary[token_id] in tokens
            }
    return {}


def _render_bar(
    context: RenderContext, token: str, groups: list[VoteGroup], scale: float
) -> Markup:
    segments = [
        render_tag(
            "i",
            style=f"width:{100 * vote / scale:.1f}%;background:{group.colour}",
            title=f"{group.label}: {format_number(vote)}",
        )
        for group in groups
        if (vote := group.votes.get(token))
    ]
    highlight_keys = encode_highlight_keys(make_highlight_key("token", token))
    label = render_tag("bdi", truncate(format_bare_token(token), 9))
    if context.is_preview:
        label = render_tag("span", label, data_highlight=highlight_keys)
    else:
        label = render_button(
            label,
            select_token(context, token),
            title=f"See which cells voted for {truncate(format_bare_token(token))}",
            data_highlight=highlight_keys,
        )
    return join(
        label,
        render_tag("div", segments, cls="rv-bar", data_highlight=highlight_keys),
        render_tag("span", format_number(context.prediction.ranking[token])),
    )


@cache
def _render_legend_entry(label: str, cell_types: tuple[CellType, ...], colour: str) -> Markup:
    term = "law" if cell_types[0] in LAW_TYPES else f"{cell_types[0]} cell"
    keys = map(make_cell_type_key, cell_types)
    return render_tag(
        "span",
        render_swatch(colour, render_term(term, label, "rv-term rv-plain")),
        data_highlight=encode_highlight_keys(*keys),
    )


@cache
def _render_similar_entry(is_open: bool, is_interactive: bool) -> Markup:
    if not is_interactive:
        return render_swatch(_SIMILAR_COLOUR, _SIMILAR_LABEL)
    button = render_button(
        _SIMILAR_LABEL,
        make_fields_click({UiState.shows_vote_types: not is_open}),
        "rv-link rv-expander",
        aria_expanded=str(is_open).lower(),
        title="Hide the cell types" if is_open else "Show the cell types",
    )
    return button if is_open else render_swatch(_SIMILAR_COLOUR, button)
