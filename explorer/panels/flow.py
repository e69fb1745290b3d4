"""The flow diagram: window, template, binding, row, votes and answer, joined by lines."""

from markupsafe import Markup

from explorer.panels.answer import (
    render_answer,
    render_answer_region,
    render_why_button,
    render_window_input,
)
from explorer.panels.flow_path import FlowPath, trace_path
from explorer.panels.flow_row import render_row_stage
from explorer.panels.flow_tokens import (
    compute_stage_width,
    render_binding,
    render_window_and_template,
)
from explorer.panels.template_match import format_chip_text
from explorer.panels.votes import render_votes
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_button, render_code, render_region, render_tag
from explorer.ui.page import Regions

_MAX_SHORT_QUESTION_LENGTH = 11


def render_flow_layout() -> Markup:
    """Return the diagram's static markup: the token window and its empty regions."""
    stages = render_tag(
        "div",
        render_tag(
            "div",
            # During training the fact covers the text box, so focusing it returns to the question.
            render_window_input(data_send_on_focus=""),
            render_region("match"),
            render_region("binding", "rv-flow-binding"),
            cls="rv-flow-tokens",
        ),
        render_region("row", "rv-flow-row"),
        render_region("votes", "rv-flow-votes"),
        render_tag(
            "div",
            render_region("question", "rv-label"),
            render_answer_region("rv-flow-answer"),
            cls="rv-flow-result",
        ),
        cls="rv-flow-stages",
    )
    return render_tag("figure", stages, cls="rv-card rv-flow", aria_label="Flow")


def render_flow_regions(context: RenderContext) -> Regions:
    """Return the diagram's regions. The answer is always that of the typed question."""
    if context.keeps_text:
        return {}
    path = trace_path(context)
    width = compute_stage_width(context)
    return {
        "match": render_window_and_template(path.match, path.is_training, width),
        "binding": render_binding(path.match, width),
        "row": render_row_stage(context, path),
        "votes": _render_next_token(path) if path.is_training else render_votes(context),
        "question": _render_question(context) if path.is_training else "Answer",
        "answer": render_answer(context, render_why_button(context), states_law=path.is_training),
    }


def _render_next_token(path: FlowPath) -> Markup:
    if path.next_token is None:
        label, text, css_class = "The next token", "?", "rv-blank"
    else:
        label, css_class = "The next token arrives", "rv-flow-arrived"
        text = format_chip_text(path.next_token, 40)
    return render_tag(
        "div",
        render_tag("span", label, cls="rv-label"),
        render_tag("bdi", text, cls=f"rv-chip {css_class}"),
        cls="rv-flow-next",
    )


def _render_question(context: RenderContext) -> Markup:
    if not context.question:
        return join("Answer")
    text = context.trained_run.format_question_label(context.question)
    question = render_code(text)
    if context.interactive:
        click = context.make_ask_click(context.question)
        question = render_button(question, click, title="Trace your question in the diagram")
    label = "Your question:" if len(text) <= _MAX_SHORT_QUESTION_LENGTH else "Asked:"
    return join(render_tag("span", label), " ", question)
