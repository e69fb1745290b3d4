"""A table of the held-out questions, answered by the n-gram baseline and by the model."""

from markupsafe import Markup

from explorer.lessons.metrics import count_answers
from explorer.lessons.ngram import create_ngram_context
from explorer.panels.answer import render_answer_badge
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_button, render_code, render_table, render_tag
from reverie.core.tokens import Tokens
from reverie.data.evaluation import predict_subset

_MAX_ROWS = 12
_TITLE = "Beside an n-gram model"


def render_ngram_comparison(context: RenderContext) -> Markup:
    """Return both models' answers to the first held-out questions, and their totals over all."""
    heading = render_tag("h2", _TITLE)
    questions = list(context.trained_run.syllabus.held_out_questions)
    if not questions:
        return join(heading, render_tag("p", "No question is held out.", cls="rv-empty"))
    contexts, listed = (create_ngram_context(context), context), questions[:_MAX_ROWS]
    labels = [
        render_button(
            render_code(context.trained_run.format_question_label(question)),
            context.make_ask_click(question),
        )
        for question in listed
    ]
    columns = [_render_answers(model_context, listed) for model_context in contexts]
    totals = [
        f"{count_answers(model_context, held_out=True).correct_with_guesses:,} "
        f"of {len(questions):,}"
        for model_context in contexts
    ]
    rows = [["Total right", *totals], *zip(labels, *columns, strict=True)]
    caption = "The n-gram model is this model with its slot cells and laws off."
    if len(listed) < len(questions):
        caption += f" The first {len(listed)} held-out questions are listed."
    return join(
        heading,
        render_tag("p", caption, cls="rv-hint"),
        render_table(["held-out question", "n-gram model", "this model"], rows, _TITLE),
    )


def _render_answers(context: RenderContext, questions: list[Tokens]) -> list[Markup]:
    split = context.trained_run.syllabus
    tokens, bases = predict_subset(context.model, split, "held_out", questions)
    return [
        render_answer_badge(token, basis, split.answers[question])
        for question, token, basis in zip(questions, tokens, bases, strict=True)
    ]
