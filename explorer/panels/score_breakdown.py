"""The votes that sum to a token's score, and the answer's margin over its rival."""

from itertools import islice

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_count,
    join,
    join_with,
    render_button,
    render_code,
    render_swatch,
    render_tab_button,
    render_table,
    render_tag,
)
from explorer.ui.selection import get_selected_token, select_cell, select_token
from explorer.ui.theme import get_css_colour
from reverie import OPERATOR, SLOT, CellType, Prediction
from reverie.cells.types import LAW_TYPES
from reverie.inspect.answer_status import is_incorrect
from reverie.inspect.discoveries import get_mechanism_label
from reverie.inspect.score_breakdown import compute_margins, format_vote_product, get_law_name
from reverie.model.prediction import Vote

_MAX_LISTED_VOTES = 12
_TOP_TOKEN_COUNT = 3
_PREFERENCE_NOTE = "Each cell's preferences are scaled to add up to 1, except in slot cells."


def render_score_breakdown(context: RenderContext) -> Markup:
    """Return the table of votes for the selected token, with tabs that select another."""
    prediction, token = context.prediction, get_selected_token(context)
    title = render_tag("h2", "Why this answer?")
    if token is None:
        return join(title, render_tag("p", "No cell votes on this window.", cls="rv-hint"))
    votes = prediction.list_votes(token)
    rows = [_render_vote_row(context, vote) for vote in votes[:_MAX_LISTED_VOTES]]
    if omitted_votes := votes[_MAX_LISTED_VOTES:]:
        total = _format_score(sum(vote.vote for vote in omitted_votes))
        rows.append([format_count(len(omitted_votes), "weaker vote"), "", total])
    rows.append(_render_total_row(prediction, token))
    return join(
        render_tag("div", title, _render_token_tabs(context, token), cls="rv-line"),
        _render_margin(context),
        render_table(["cell", "cells × activation × preference", "vote"], rows, "Votes"),
        render_tag("p", _PREFERENCE_NOTE, cls="rv-hint"),
    )


def render_cell_swatch(cell_type: CellType) -> Markup:
    """Return the name of `cell_type` beside its colour."""
    return render_swatch(get_css_colour(cell_type), str(cell_type))


def _render_token_tabs(context: RenderContext, selected_token: str) -> Markup:
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    top_tokens = islice(context.prediction.ranking, _TOP_TOKEN_COUNT)
    tabs = [
        render_tab_button(
            render_code((token,), 11), select_token(context, token), token == selected_token
        )
        for token in dict.fromkeys([*top_tokens, *expected_answers[:1], selected_token])
    ]
    return render_tag("div", render_tag("span", "Votes for", cls="rv-hint"), tabs, cls="rv-tabs")


def _render_vote_row(context: RenderContext, vote: Vote) -> list[str]:
    label = join(
        render_cell_swatch(vote.cell_type),
        " ",
        _render_voter_name(context.prediction, vote),
        " (near)" if vote.match == "near" else "",
    )
    click = select_cell(context, vote.cell_type, vote.pattern, vote.template, vote.token)
    product = format_vote_product(vote)
    if vote.cells == 1 and vote.cell_type is not SLOT:
        product = f"1 × {product}"
    return [
        render_button(label, click, title=f"{vote.tuned_to} ({vote.match} match)"),
        product,
        _format_score(vote.vote),
    ]


def _render_voter_name(prediction: Prediction, vote: Vote) -> Markup:
    if vote.cell_type is SLOT and vote.template:
        return render_code(vote.template.format_binding(vote.template.bind(vote.pattern) or ()))
    if vote.cell_type not in LAW_TYPES:
        return render_code(vote.pattern)
    # The other types have one law each, so the type's name already identifies it.
    law_name = get_law_name(prediction, vote) if vote.cell_type is OPERATOR else None
    return join(law_name and get_mechanism_label(law_name))


def _render_total_row(prediction: Prediction, token: str) -> list[str]:
    subtotals = [
        render_swatch(get_css_colour(cell_type), _format_score(votes[token]))
        for cell_type, votes in prediction.votes_by_type.items()
        if token in votes
    ]
    score = _format_score(prediction.ranking.get(token, 0.0))
    return [render_tag("b", "Score"), join_with(" + ", subtotals), render_tag("b", score)]


def _render_margin(context: RenderContext) -> Markup | None:
    """Compare the answer with the expected token if it is incorrect, or else the runner-up."""
    prediction = context.prediction
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    if prediction.token is None:
        return None
    if is_incorrect(prediction.token, expected_answers):
        rival, role = expected_answers[0], "expected"
    elif len(prediction.ranking) > 1:
        rival, role = next(islice(prediction.ranking, 1, None)), "runner-up"
    else:
        return None
    answer_code, rival_code = render_code((prediction.token,)), render_code((rival,))
    if rival in prediction.tied:
        return render_tag("p", answer_code, f" ties with the {role} ", rival_code, ".")
    margins = compute_margins(prediction, rival)
    total = _format_score(sum(margin.lead for margin in margins))
    details = ", ".join(
        f"{margin.cell_type} {'+' if margin.lead > 0 else ''}{_format_score(margin.lead)}"
        for margin in margins
        if margin.lead
    )
    return render_tag(
        "p",
        answer_code,
        f" beat the {role} ",
        rival_code,
        f" by {total}. By cell type, that is {details}.",
    )


def _format_score(value: float) -> str:
    return f"{value:.7f}" if 0 < abs(value) < 0.0001 else f"{value:,.4f}"
