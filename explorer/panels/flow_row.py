"""The middle of the flow diagram: the binding's row of preferences, or the law that answers."""

from bisect import bisect_left
from functools import lru_cache
from heapq import nlargest
from unicodedata import east_asian_width

from markupsafe import Markup

from explorer.panels.answer_text import render_fact_link, truncate_sentences
from explorer.panels.flow_path import FlowPath, PreferenceRow, SlotWrite, find_reordered_row
from explorer.panels.flow_tokens import compute_stage_width, make_transition_attributes
from explorer.panels.template_match import format_chip_text
from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.highlight import encode_highlight_keys, make_binding_key
from explorer.ui.html import format_number, join, render_code, render_tag, truncate
from reverie import SLOT
from reverie.cells.types import LAW_TYPES
from reverie.core.tokens import Tokens, get_sort_key
from reverie.inspect.mechanism_probe import is_rule_guess
from reverie.inspect.provenance import Cell

# Widths are in pixels. The token stage and the row share `_SHARED_WIDTH` in a lesson at 1366 px,
# which is narrower than the Playground.
_SHARED_WIDTH, _MIN_COLUMN_WIDTH, _COLUMN_PADDING = 412, 16, 6
_LABEL_CHARACTER_WIDTH = 7
_MAX_COLUMN_COUNT = 13
_MAX_LABEL_LENGTH, _MAX_FACT_LENGTH, _MAX_LINK_LENGTH = 10, 32, 40
_MAX_DESCRIBED_PREFERENCES = 3
_EMPTY_CELL = render_tag("span")

type _Columns = dict[str, int]
"""The width of each token's column, in display order."""


def render_row_stage(context: RenderContext, path: FlowPath) -> Markup:
    """Return the row of `path`, or the law that answers instead, between its two wires."""
    if not path.is_training and (law := _render_law(context)):
        return _render_stage(path, law, is_voting=True)
    heading = join("Its row of ", render_term("preference", "preferences"))
    if path.row is None:
        note = render_tag("p", _explain_missing_row(path), cls="rv-flow-placeholder")
        return _render_stage(
            path, join(render_tag("span", heading, cls="rv-label"), note), is_voting=False
        )
    row = path.row
    other_row = None if path.is_training else _select_other_row(context, path, row)
    columns, column_count = _select_columns(context, path, row, other_row)
    if len(columns) < column_count:
        heading = join(heading, f" ({len(columns)} of {column_count:,} columns)")
    content = join(
        render_tag("span", heading, cls="rv-label"),
        _render_table(context, path, row, other_row, columns),
        _render_caption(context, path, row, other_row),
    )
    is_voting = not path.is_training and SLOT in context.prediction.votes_by_type
    return _render_stage(path, content, is_voting)


def _render_write(token: str, write: SlotWrite) -> Markup:
    """Return a sentence on how `write` changes the preference for `token`."""
    before, retention, update, after = map(format_number, write)
    if write.before and write.retention < 1:
        change = join(f" fades from {before} (× {retention}), then gains {update} to reach ")
    else:
        change = join(f" grows from {before} to ")
    return render_tag(
        "p",
        "The preference for ",
        render_code((token,), _MAX_LABEL_LENGTH),
        change,
        render_tag("b", after),
        ".",
        cls="rv-flow-equation",
    )


def _render_stage(path: FlowPath, content: Markup, is_voting: bool) -> Markup:
    """Return `content` between two wires, which are dashed unless they carry something."""
    has_input = is_voting or path.match.binding is not None
    return render_tag(
        "div",
        _render_curve("M0 100C70 100 20 0 100 0", "rv-flow-input", is_active=has_input),
        content,
        cls="rv-flow-training" if path.is_training else "rv-flow-voting" if is_voting else "",
        **make_transition_attributes(path.match),
    )


def _render_curve(path: str, css_class: str, is_active: bool = True, style: str = "") -> Markup:
    svg = render_tag(
        "svg", render_tag("path", d=path), viewBox="0 0 100 100", preserveAspectRatio="none"
    )
    css_class += "" if is_active else " rv-flow-inactive"
    return render_tag("span", svg, cls=css_class, style=style or None, aria_hidden="true")


def _render_law(context: RenderContext) -> Markup | None:
    prediction = context.prediction
    if prediction.basis == "derived":
        heading = join("The ", render_term("law"), " that answers")
        text = prediction.get_derivation(summary_only=True)[0].text
    elif is_rule_guess(prediction):
        heading = join("The ", render_term("rule", "rules"), " that guess")
        text = "Rules suggest this answer, but none of them has proved reliable."
    else:
        return None
    cell_type = next(
        cell_type
        for cell_type, votes in prediction.votes_by_type.items()
        if cell_type in LAW_TYPES and prediction.token in votes
    )
    style = f"--rv-law:var(--rv-{cell_type})"
    return join(
        render_tag("span", heading, cls="rv-label"),
        render_tag("p", truncate_sentences(text, 170), cls="rv-flow-law", style=style),
    )


def _explain_missing_row(path: FlowPath) -> str:
    if not path.match.has_slot_cells:
        return "There are no slot cells, so there are no rows."
    if path.is_training and path.next_token is None:
        return "No row is chosen until the template matches."
    if path.is_training:
        return "Nothing is bound, so only the other cells learn this token."
    return "Nothing is bound, so there is no row to read."


def _select_columns(
    context: RenderContext, path: FlowPath, row: PreferenceRow, other_row: PreferenceRow | None
) -> tuple[_Columns, int]:
    """Return the columns that fit, and the number of all columns.

    The written token and the strongest preferences come first. Their neighbours fill the rest.
    """
    table = context.trained_run.get_slot_table(row.template)
    all_tokens = context.trained_run.get_cached(
        ("sorted_written_tokens", row.template),
        lambda: sorted(table.written_tokens, key=get_sort_key),
        pinned=True,
    )
    tokens = [path.next_token] if path.write and path.next_token else []
    for preferences in (row.preferences, other_row.preferences if other_row else {}):
        tokens += nlargest(_MAX_COLUMN_COUNT, preferences, key=preferences.__getitem__)
    index = bisect_left(all_tokens, get_sort_key(tokens[0]), key=get_sort_key) if tokens else 0
    start = min(index - index % _MAX_COLUMN_COUNT, max(len(all_tokens) - _MAX_COLUMN_COUNT, 0))
    label_width = len(_format_label(row)) * _LABEL_CHARACTER_WIDTH
    free_width = _SHARED_WIDTH - compute_stage_width(context) - label_width
    widths: _Columns = {}
    for token in dict.fromkeys(tokens + all_tokens[start : start + _MAX_COLUMN_COUNT]):
        width = _estimate_column_width(token)
        if (free_width := free_width - width) < 0 and widths:
            break
        widths[token] = width
    columns = {token: widths[token] for token in sorted(widths, key=get_sort_key)}
    return columns or {"": _MIN_COLUMN_WIDTH}, len(all_tokens)


@lru_cache(maxsize=256)
def _estimate_column_width(token: str) -> int:
    """Return the width in pixels of the heading for `token`, in the proportional 11.5 px font."""
    text_width = sum(
        12 if east_asian_width(character) in "WF" else 10 if character in "mwMW" else 6
        for character in token[:_MAX_FACT_LENGTH]
    )
    return max(text_width + _COLUMN_PADDING, _MIN_COLUMN_WIDTH)


def _render_table(
    context: RenderContext,
    path: FlowPath,
    row: PreferenceRow,
    other_row: PreferenceRow | None,
    columns: _Columns,
) -> Markup:
    lines = [_render_headings(tuple(columns))]
    prediction = context.prediction
    # Switching to a rule that shares rows slides in the preferences that other questions wrote.
    own_token = prediction.token if prediction.basis == "recalled" else None
    is_merged = not path.is_training and (
        prediction.basis == "mirrored"
        if row.template.has_opaque_keys
        else row.template.symmetric and len(set(row.binding)) > 1
    )
    classes = {token: "rv-flow-merged" for token in columns if is_merged and token != own_token}
    if path.write and path.next_token:
        classes[path.next_token] = "rv-flow-written"
        lines.append(_render_write_arrow(columns, path.next_token))
    lines.append(_render_row(row, columns, "rv-flow-own", classes))
    if other_row:
        lines.append(_render_row(other_row, columns, "rv-flow-other", {}))
    elif is_merged:
        lines.append(render_tag("div", cls="rv-flow-other rv-flow-merging"))
    return render_tag(
        "div",
        lines,
        cls="rv-flow-table",
        style=f"--rv-columns:{' '.join(f'{width}fr' for width in columns.values())}",
        role="img",
        aria_label=" ".join(_describe_row(each) for each in (row, other_row) if each),
    )


@lru_cache(maxsize=64)
def _render_headings(tokens: Tokens) -> Markup:
    headings = [render_tag("bdi", format_chip_text(token, _MAX_FACT_LENGTH)) for token in tokens]
    return render_tag("div", headings, cls="rv-flow-headings")


def _render_row(
    row: PreferenceRow, columns: _Columns, css_class: str, cell_classes: dict[str, str]
) -> Markup:
    peak = max(row.preferences.values(), default=0)
    cells = [
        render_tag(
            "b",
            _format_cell_value(value),
            cls=f"{cell_classes.get(token, '')}{' rv-flow-weaker' if value < peak else ''}",
            title=format_number(value),
        )
        if (value := row.preferences.get(token))
        else _EMPTY_CELL
        for token in columns
    ]
    label = _format_label(row)
    return join(
        label and render_tag("bdi", label, cls=f"rv-code {css_class}"),
        render_tag(
            "div",
            cells,
            cls=css_class,
            data_highlight=encode_highlight_keys(make_binding_key(row.template, row.binding)),
        ),
    )


def _format_cell_value(value: float) -> str:
    """Return `value` in the four characters that fit a cell, or "" if it rounds to zero."""
    rounded = round(value, 2)
    return f"{value:.0f}" if rounded >= 10 else f"{rounded:.2g}" if rounded else ""


def _render_write_arrow(columns: _Columns, token: str) -> Markup:
    widths = list(columns.values())
    index = list(columns).index(token)
    centre = (sum(widths[:index]) + widths[index] / 2) / sum(widths)
    return _render_curve("M100 0C100 125 0 125 0 0", "rv-flow-write", style=f"left:{centre:.1%}")


def _describe_row(row: PreferenceRow) -> str:
    label, preferences = truncate(row.template.format_binding(row.binding)), row.preferences
    if not preferences:
        return f"The row for {label} is empty."
    tokens = nlargest(_MAX_DESCRIBED_PREFERENCES, preferences, key=preferences.__getitem__)
    items = (f"{format_number(preferences[token])} for {truncate(token)}" for token in tokens)
    suffix = ", and more" if len(preferences) > len(tokens) else ""
    return f"The row for {label} holds {', '.join(items)}{suffix}."


def _render_caption(
    context: RenderContext, path: FlowPath, row: PreferenceRow, other_row: PreferenceRow | None
) -> Markup:
    if path.write and path.next_token:
        return _render_write(path.next_token, path.write)
    if path.is_training:
        return render_tag("p", "The next token will be written to this row.")
    if row.preferences:
        cell = Cell(context.model, SLOT, path.match.tokens, row.template)
        steps = cell.list_write_steps()
        link = render_fact_link(context, int(steps[-1]), max_length=_MAX_LINK_LENGTH)
        verb = "written" if len(steps) == 1 else "last written"
        return render_tag("p", f"This row was {verb} by ", link, ".")
    if other_row and _is_answer_in_other_row(context, row, other_row):
        label = render_code(other_row.template.format_binding(other_row.binding), _MAX_FACT_LENGTH)
        return render_tag("p", "Its row is empty. The answer is in the row for ", label, ".")
    if other_row is None:
        return render_tag("p", "Its row is empty.")
    if row.template.shares_rows:
        return render_tag("p", "Its row is empty. The other row is for another order.")
    return render_tag("p", "Its row is empty. Each order of the tokens has its own row.")


def _select_other_row(
    context: RenderContext, path: FlowPath, row: PreferenceRow
) -> PreferenceRow | None:
    """Return the row of another order of the binding, if a label or the caption can name it."""
    other_row = find_reordered_row(context, path.match)
    if other_row and (_format_label(other_row) or _is_answer_in_other_row(context, row, other_row)):
        return other_row
    return None


def _is_answer_in_other_row(
    context: RenderContext, row: PreferenceRow, other_row: PreferenceRow
) -> bool:
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    return not (row.preferences or other_row.preferences.keys().isdisjoint(expected_answers))


def _format_label(row: PreferenceRow) -> str:
    """Return the binding of `row`, or "" if it is too long to fit beside the row."""
    label = row.template.format_binding(row.binding)
    return label if len(label) <= _MAX_LABEL_LENGTH else ""
