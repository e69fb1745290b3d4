"""The strip that leads from the token window to the answer: match, binding, basis and votes."""

from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup

from explorer.charts.questions import grade_answer
from explorer.panels.answer_text import render_explanation
from explorer.panels.template_match import (
    ChipStyle,
    TemplateMatch,
    format_chip_text,
    match_question,
    render_binding_label,
)
from explorer.panels.votes import render_votes
from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.html import (
    format_bare_token,
    join,
    render_button,
    render_code,
    render_input,
    render_region,
    render_tag,
    truncate,
)
from explorer.ui.page import Regions
from explorer.ui.selection import select_token
from explorer.ui.state import UiState
from reverie.core.tokens import Tokens, format_tokens
from reverie.inspect.answer_status import UNSURE_BASES, get_answer_status
from reverie.inspect.compare import Disagreement

WINDOW_LABEL = join("Token ", render_term("window"))
_MAX_FULL_SIZE_CHIP_CHARACTERS = 17


def render_answer_layout() -> Markup:
    """Return the strip's static markup: the token window and four empty regions."""
    return render_tag(
        "section",
        render_tag(
            "div",
            render_tag("span", WINDOW_LABEL, cls="rv-label"),
            render_window_input(),
            cls="rv-strip-column",
        ),
        render_tag(
            "div",
            render_region("match", "rv-strip-column rv-has-arrow"),
            render_region("binding", "rv-strip-column rv-has-arrow"),
            cls="rv-strip-columns",
        ),
        render_answer_region("rv-answer rv-has-arrow"),
        render_region("votes", "rv-votes"),
        cls="rv-card rv-strip",
    )


def render_window_input(**attributes: object) -> Markup:
    """Return the text box of the token window, with any further `attributes`."""
    return render_input(
        UiState.window, "Token window", "rv-window", placeholder="2 + 1 =", **attributes
    )


def render_answer_region(css_class: str) -> Markup:
    """Return the empty live region that `render_answer` fills."""
    return render_region("answer", css_class, role="status", aria_label="Answer")


def render_answer_regions(context: RenderContext, offer_why: bool = True) -> Regions:
    """Return the strip's regions. `offer_why` adds a button that opens the Debugger."""
    match = match_question(context)
    return {
        "match": _render_match(match),
        "binding": _render_binding(match),
        "answer": render_answer(context, render_why_button(context) if offer_why else None),
        "votes": render_votes(context),
    }


def render_why_button(context: RenderContext) -> Markup | None:
    """Return a button that opens the question in the Debugger, or None if there is no question."""
    return render_button("Why?", select_token(context, ""), "rv-tool") if context.question else None


def render_answer(
    context: RenderContext, why_button: Markup | None = None, states_law: bool = True
) -> Markup:
    """Return the predicted token with its basis, `why_button` and a short explanation.

    `states_law` is false where the law behind a derived answer is already on screen.
    """
    token, basis = context.prediction.token, context.prediction.basis
    label = "–" if token is None else truncate(format_bare_token(token), 44)
    css_class = "rv-token"
    if len(label) > 4:
        css_class += " rv-long"
    if len(label) > 11:
        css_class += " rv-longer"
    if basis in UNSURE_BASES:
        css_class += " rv-unsure" if token is None else " rv-unsure rv-guess"
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    correction = None
    if get_answer_status(token, basis, expected_answers) == "wrong":
        text = f"✕ should be {truncate(format_tokens(expected_answers[:1]), 18)}"
        correction = render_tag("span", text, cls="rv-badge rv-wrong")
    basis_badge = render_term(basis, cls=f"rv-badge rv-{basis}")
    explanation = render_tag("p", render_explanation(context, states_law))
    return join(
        render_tag("bdi", label, cls=css_class, title=label if len(label) > 11 else None),
        " ",
        render_tag("div", basis_badge, " ", correction, " ", why_button, explanation),
    )


def render_answer_badge(
    token: str | None, basis: str, expected_answers: Tokens = (), brief: bool = False
) -> Markup:
    """Return `token` for a list, styled as in the question grid. `brief` omits the `basis`."""
    answer = grade_answer(token, basis, expected_answers)
    if brief:
        is_lucky = basis == "guessed" and token in expected_answers
        text = f"{answer.label} lucky" if is_lucky else answer.label
    else:
        # The label of a "wrong" answer already has the cross.
        cross = "✕" if answer.is_incorrect and answer.status != "wrong" else ""
        text = f"{cross}{answer.label} {basis}"
    return render_tag(
        "bdi", text or "–", cls=f"rv-badge rv-answer-badge rv-{answer.status}", title=basis
    )


def render_answer_pairs(
    context: RenderContext, disagreements: Iterable[Disagreement]
) -> list[list[Markup]]:
    """Return a table row for each of `disagreements`: a button that asks it, and both answers."""
    return [
        [
            render_button(
                render_code(context.trained_run.format_question_label(record.question)),
                context.make_ask_click(record.question),
            ),
            render_answer_badge(record.left_token, record.left_basis, record.expected_answers),
            render_answer_badge(record.right_token, record.right_basis, record.expected_answers),
        ]
        for record in disagreements
    ]


def _render_match(match: TemplateMatch) -> Markup:
    label = match.describe_mismatch() or join(render_term("template", "Template"), " matches")
    chips = [
        _render_chip(chip.token or chip.element or "", chip.style) for chip in match.list_chips()
    ]
    is_crowded = sum(len(token) + 2 for token in match.tokens) > _MAX_FULL_SIZE_CHIP_CHARACTERS
    return _render_column(
        label, chips or _render_chip("–", "blank"), "rv-many-tokens" if chips and is_crowded else ""
    )


def _render_binding(match: TemplateMatch) -> Markup:
    if match.template is None or match.binding is None:
        chip = _render_chip("none", "blank")
    else:
        chip = _render_chip(match.template.format_binding(match.binding), "bound", 200)
    return _render_column(render_binding_label(match), chip)


def _render_column(label: str, chips: Markup | list[Markup], css_class: str = "") -> Markup:
    return join(
        render_tag("span", label, cls="rv-label"),
        render_tag("div", chips, cls=f"rv-chips {css_class}"),
    )


@lru_cache(maxsize=256)
def _render_chip(text: str, style: ChipStyle, max_length: int = 14) -> Markup:
    return render_tag(
        "bdi", format_chip_text(text, max_length), cls=f"rv-chip rv-{style}", title=text[:200]
    )
