"""How a window lines up with a template. The answer strip and the flow diagram both draw it."""

from typing import Literal, NamedTuple

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.html import join, render_tag, truncate
from reverie import Template
from reverie.core.templates import find_nearest_template
from reverie.core.tokens import Tokens

_MAX_SURPLUS_CHIPS = 3
_MAX_RULE_NAME_LENGTH = 6

type ChipStyle = Literal["blank", "bound", "fixed", "mismatch"]


class Chip(NamedTuple):
    """One position of a match. Either side is None where the other is longer."""

    token: str | None
    element: str | None
    """The template's fixed token, or `*`."""
    style: ChipStyle


class TemplateMatch(NamedTuple):
    """A window, and the template that matches it or else comes nearest."""

    window: Tokens
    template: Template | None
    tokens: Tokens
    """The part of `window` that is compared with `template`: in prose, its newest tokens."""
    binding: Tokens | None
    """None if `template` does not match, or there are no slot cells."""
    has_slot_cells: bool = True

    def list_chips(self) -> list[Chip]:
        """Return a chip for each position of the template, then a few for any surplus tokens."""
        template, tokens = self.template, self.tokens
        if template is None:
            return []
        chips = []
        for index, element in enumerate(template.elements):
            label = element if isinstance(element, str) else "*"
            if index >= len(tokens):
                chips.append(Chip(None, label, "blank"))
            elif index in template.wildcards:
                chips.append(Chip(tokens[index], label, "bound"))
            else:
                style: ChipStyle = "fixed" if tokens[index] == element else "mismatch"
                chips.append(Chip(tokens[index], label, style))
        surplus_tokens = tokens[len(template) :]
        if len(surplus_tokens) > _MAX_SURPLUS_CHIPS:
            surplus_tokens = (*surplus_tokens[: _MAX_SURPLUS_CHIPS - 1], "…")
        return chips + [Chip(token, None, "mismatch") for token in surplus_tokens]

    def describe_mismatch(self) -> str:
        """Return a sentence on why there is no binding, or "" if there is one."""
        template, tokens = self.template, self.tokens
        if template is None:
            return "There is no template yet."
        if not self.has_slot_cells:
            return "No slot cells use the template."
        if self.binding is not None:
            return ""
        for index, fixed_token in template.fixed:
            if index < len(tokens) and tokens[index] != fixed_token:
                position = len(self.window) - len(tokens) + index + 1
                return (
                    f"The {_format_ordinal(position)} token must be “{truncate(fixed_token, 10)}”."
                )
        count = abs(len(tokens) - len(template))
        noun = "token" if count == 1 else "tokens"
        if len(tokens) > len(template):
            return f"The window is {count:,} {noun} too long."
        if count:
            return f"The template needs {count} more {noun}."
        return "The template does not apply here."


def match_question(context: RenderContext) -> TemplateMatch:
    """Return the match of the typed question, as its prediction made it."""
    prediction, question = context.prediction, context.question
    if prediction.template:
        return TemplateMatch(
            question, prediction.template, context.matched_tokens, prediction.binding
        )
    return _match_nearest(context, question, context.trained_run.run.fact_set.is_prose)


def match_training_window(context: RenderContext, window: Tokens, in_stream: bool) -> TemplateMatch:
    """Return the match of `window`. If `in_stream`, a template may match just its newest tokens."""
    for template in context.model.templates if context.model.settings.slot_cell_count else ():
        tokens = window[-len(template) :] if in_stream else window
        if (binding := template.bind(tokens)) is not None:
            return TemplateMatch(window, template, tokens, binding)
    return _match_nearest(context, window, in_stream)


def render_binding_label(match: TemplateMatch) -> Markup:
    """Return the label of the binding of `match`, which names any rule but the ordered one."""
    label, template = render_term("binding", "Binding"), match.template
    if match.binding is None or template is None or not template.shares_rows:
        return label
    if len(name := template.binding_rule) <= _MAX_RULE_NAME_LENGTH:
        return join(label, f", {name}")
    return join(label, ", ", render_tag("span", "custom", title=name))


def format_chip_text(token: str, max_length: int) -> str:
    """Return `token` with visible whitespace, in at most `max_length` characters."""
    return truncate(token.replace(" ", "␣") if token.isspace() else token, max_length)


def _format_ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if 11 <= number % 100 <= 13 else suffix}"


def _match_nearest(context: RenderContext, window: Tokens, in_stream: bool) -> TemplateMatch:
    template = find_nearest_template(context.model.templates, window)
    tokens = window[-len(template) :] if template and in_stream else window
    return TemplateMatch(window, template, tokens, None, context.model.settings.slot_cell_count > 0)
