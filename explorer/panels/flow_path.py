"""What the flow diagram traces: the typed question, or the fact being learned."""

from itertools import permutations
from typing import NamedTuple

from explorer.panels.template_match import TemplateMatch, match_question, match_training_window
from explorer.ui.context import RenderContext
from explorer.ui.pagination import is_following_training
from reverie import Template
from reverie.core.binding_rules import sort_tokens
from reverie.core.history import SegmentKind
from reverie.core.tokens import Tokens

# The other orders of a longer binding are too many to look up for each frame.
_MAX_PERMUTED_WILDCARDS = 3


class PreferenceRow(NamedTuple):
    """A binding, and its non-zero preferences by token."""

    template: Template
    binding: Tokens
    preferences: dict[str, float]


class SlotWrite(NamedTuple):
    """One write to a preference: `before * retention + update` is `after`."""

    before: float
    retention: float
    update: float
    after: float


class FlowPath(NamedTuple):
    """The stages from a window to its row."""

    match: TemplateMatch
    row: PreferenceRow | None
    """None if nothing is bound."""
    is_training: bool = False
    next_token: str | None = None
    """In training, the token that has just followed the window."""
    write: SlotWrite | None = None
    """The write of `next_token` to `row`."""


def trace_path(context: RenderContext) -> FlowPath:
    """Return the path of the fact being learned if time changed last, or else of the question."""
    if context.current_example and is_following_training(context):
        example = context.current_example
        pending_count = example.stop - context.step
        arrived_tokens = example.tokens[: len(example.tokens) - pending_count]
        return _trace_training(context, arrived_tokens, is_complete=not pending_count)
    return _trace_question(context)


def find_reordered_row(context: RenderContext, match: TemplateMatch) -> PreferenceRow | None:
    """Return another row for the tokens of `match` in another order, preferring a non-empty one.

    Return None if the template is symmetric, or no other order has another key.
    """
    template = match.template
    if template is None or template.symmetric:
        return None
    values = template.match_values(match.tokens) or ()
    orders = [values[::-1], sort_tokens(values)]
    if len(values) <= _MAX_PERMUTED_WILDCARDS:
        orders += permutations(values)
    if template.has_opaque_keys:
        # A rule may reject tokens in positions that they have in no fact.
        questions = context.trained_run.syllabus.answers
        orders = [order for order in orders if template.fill(order) in questions]
    rows = [
        _read_row(context, template, binding, context.step)
        for binding in dict.fromkeys(map(template.to_binding, orders))
        if binding != match.binding
    ]
    return max(rows, key=lambda other: bool(other.preferences), default=None)


def _trace_question(context: RenderContext) -> FlowPath:
    prediction, match = context.prediction, match_question(context)
    if not prediction.bindings:
        return FlowPath(match, None)
    rows = [
        _read_row(context, template, binding, context.step)
        for template, binding in prediction.bindings.items()
    ]
    # Of several matching templates, the one that gives the answer most support is drawn.
    row = max(rows, key=lambda row: row.preferences.get(prediction.token or "", 0))
    tokens = match.window[-len(row.template) :]
    return FlowPath(TemplateMatch(match.window, row.template, tokens, row.binding), row)


def _trace_training(context: RenderContext, tokens: Tokens, is_complete: bool) -> FlowPath:
    """Return the write of the last of `tokens`, or inside a fact the window that they fill."""
    history = context.trained_run.model.history
    in_stream = not tokens or history.get_kind_at(context.step - 1) is not SegmentKind.FACT
    match = match_training_window(context, tokens[:-1], in_stream)
    next_token = tokens[-1] if tokens and (is_complete or match.binding is not None) else None
    if next_token is None:
        match = match_training_window(context, tokens, in_stream)
    template, binding = match.template, match.binding
    if template is None or binding is None:
        return FlowPath(match, None, True, next_token)
    row = _read_row(context, template, binding, context.step)
    if next_token is None or next_token not in row.preferences:
        return FlowPath(match, row, True, next_token)
    previous_row = _read_row(context, template, binding, context.step - 1)
    slot_cells = context.trained_run.model.pool.get_slot_cells(template)
    write = SlotWrite(
        previous_row.preferences.get(next_token, 0.0),
        slot_cells.table.retention,
        slot_cells.write_size,
        row.preferences[next_token],
    )
    return FlowPath(match, row, True, next_token, write)


def _read_row(
    context: RenderContext, template: Template, binding: Tokens, step: int
) -> PreferenceRow:
    table = context.trained_run.get_slot_table(template)
    index = table.find_index(binding)
    is_listed = index < len(table) and table[index] == binding
    preferences = table.get_preferences([index], step)[0] if is_listed else {}
    return PreferenceRow(template, binding, preferences)
