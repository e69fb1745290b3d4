"""A lesson's derivation panel, which lists taught facts until a law derives the answer."""

from markupsafe import Markup

from explorer.panels.derivation import render_derivation
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_code, render_tag

_MAX_LISTED_FACTS = 6
_MAX_FACT_LENGTH = 80


def render_lesson_derivation(context: RenderContext) -> Markup:
    """Return the derivation of the answer at `context`, or else the first facts taught by then."""
    if derivation := render_derivation(context):
        return derivation
    trained_run = context.trained_run
    fact_count = min(int(trained_run.timeline.to_position(context.step)), _MAX_LISTED_FACTS)
    items = [
        render_tag("li", render_code(fact, _MAX_FACT_LENGTH))
        for fact in trained_run.syllabus.taught[:fact_count]
    ]
    body = [render_tag("p", "When a law gives the answer, each step of its working appears here.")]
    if items:
        body += [
            render_tag("p", "A law has to be found in the taught facts. They begin like this:"),
            render_tag("ul", items, cls="rv-steps"),
        ]
    return join(
        render_tag("h2", "How it follows"),
        render_tag("div", body, cls="rv-derivation", tabindex=0),
    )
