"""The selected cell: its preferences, its allocations, and the facts that wrote to it."""

from itertools import islice

from markupsafe import Markup

from explorer.panels.answer_text import render_fact_link
from explorer.panels.derivation import render_derivation
from explorer.panels.score_breakdown import render_cell_swatch
from explorer.panels.what_if import render_fact_tools, render_mute_tools
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    ClickSpec,
    format_count,
    format_number,
    join,
    join_with,
    render_code,
    render_tab_button,
    render_table,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.selection import (
    get_selected_cell,
    get_selected_token,
    is_pool_cell_selected,
    select_cell,
)
from explorer.ui.state import UiState
from reverie import SLOT, ReverieError
from reverie.inspect.provenance import Cell, Contribution

_MAX_LISTED_PREFERENCES = 5
_MAX_LISTED_ALLOCATIONS = 3


def render_provenance(context: RenderContext) -> Markup:
    """Return the selected cell and its writes, or the derivation if a law gives the token."""
    is_prose = context.trained_run.run.fact_set.is_prose
    title = render_tag("h2", "Which text wrote this?" if is_prose else "Which facts wrote this?")
    if not is_pool_cell_selected(context) and (
        derivation := render_derivation(context, get_selected_token(context))
    ):
        return derivation
    try:
        cell, token = get_selected_cell(context)
    except ReverieError as error:
        return join(title, render_tag("p", str(error), cls="rv-empty"))
    if cell is None:
        return join(
            title,
            render_tag(
                "p",
                "Click a vote, a cell or a preference to see which facts wrote it.",
                cls="rv-empty",
            ),
        )
    return join(
        title,
        _render_cell_summary(context, cell),
        _render_allocations(cell),
        render_mute_tools(cell),
        _render_preference_tabs(context, cell, token),
        _render_writes(context, cell, token),
    )


def _render_cell_summary(context: RenderContext, cell: Cell) -> Markup:
    # An active cell votes for every token that it prefers, so one token's votes are enough.
    votes = context.prediction.list_votes(next(iter(cell.preferences), ""))
    cell_key = cell.cell_type, cell.tuned_to
    activation = next(
        (vote.activation for vote in votes if (vote.cell_type, vote.tuned_to) == cell_key), 0
    )
    name, verb = ("cells", "have") if cell.cell_type is SLOT else (f"cell {cell.cell_id}", "has")
    summary = render_tag(
        "p",
        render_cell_swatch(cell.cell_type),
        f" {name}, tuned to ",
        render_code(cell.tuned_to),
        f", {verb} an activation of {format_number(activation)}.",
    )
    if cell.evicted_at is None:
        return summary
    remark = f"This cell was reused at step {cell.evicted_at:,}, so it has lost the writes below."
    return join(summary, render_tag("p", remark, cls="rv-remark"))


def _render_allocations(cell: Cell) -> Markup | None:
    allocations = cell.list_allocations()
    if len(allocations) < 2:
        return None
    items = [
        join(render_code(allocation.pattern), f" from step {allocation.allocated_at:,}")
        for allocation in allocations[-_MAX_LISTED_ALLOCATIONS:]
    ]
    if omitted_count := len(allocations) - len(items):
        items.insert(0, join(format_count(omitted_count, "earlier pattern")))
    return render_tag("p", "This cell has held ", join_with(", then ", items), ".", cls="rv-hint")


def _render_preference_tabs(
    context: RenderContext, cell: Cell, selected_token: str | None
) -> Markup:
    tokens = list(islice(cell.preferences, _MAX_LISTED_PREFERENCES))
    if selected_token and selected_token not in tokens:
        tokens.append(selected_token)
    total = sum(cell.preferences.values())
    tabs = [render_tab_button("all", _make_select_click(context, cell, None), not selected_token)]
    for token in tokens:
        preference = cell.preferences.get(token, 0)
        # Slot cells vote with raw preferences, and the others with normalised ones.
        fraction = "" if cell.template else f" (share {format_number(preference / total)})"
        label = join(render_code((token,), 14), f": {format_number(preference)}", fraction)
        click = _make_select_click(context, cell, token)
        tabs.append(render_tab_button(label, click, token == selected_token))
    if (omitted_count := len(cell.preferences) - len(tokens)) > 0:
        tabs.append(render_tag("span", f"+{omitted_count:,} weaker", cls="rv-hint"))
    return render_tag("div", render_tag("span", "Preferences", cls="rv-hint"), tabs, cls="rv-tabs")


def _render_writes(context: RenderContext, cell: Cell, token: str | None) -> Markup:
    trained_run = context.trained_run
    write_count = len(cell.list_write_steps(token))
    page = get_list_page(context, UiState.writes_offset, write_count)
    # Newest first, so that the write of the current step is on top.
    selection = slice(write_count - page.indices.stop, write_count - page.start)
    writes = cell.list_contributions(trained_run.timeline, token, selection)[::-1]
    # A link that seeks to a write also selects this cell, or another could replace it.
    selection_fields = _make_select_click(context, cell, token)["fields"]
    rows = [
        [
            f"{write.step:,}",
            render_fact_link(context, write.step, selection_fields),
            f"{write.amount:.4g}",
            _render_write_tools(context, write),
        ]
        for write in writes
    ]
    source_heading = "text" if trained_run.run.fact_set.is_prose else "fact"
    total = cell.preferences.get(token, 0.0) if token else sum(cell.preferences.values())
    summary = f"The total from {format_count(write_count, 'write')} is {total:.6g}."
    return join(
        _render_update_equation(context, writes[0]) if writes and not page.start else None,
        render_table(["step", source_heading, "amount", ""], rows, "Writes"),
        render_tag("p", summary, cls="rv-hint"),
        render_pagination(page, UiState.writes_offset, "Writes"),
    )


def _render_write_tools(context: RenderContext, write: Contribution) -> Markup | None:
    """Return the Remove and Edit buttons, unless `write` came from prose or a partial fact."""
    expected_answers = context.trained_run.syllabus.answers.get(write.fact[:-1], ())
    return render_fact_tools(write.fact) if write.fact[-1] in expected_answers else None


def _render_update_equation(context: RenderContext, write: Contribution) -> Markup:
    terms = [("before", f"{write.before:.4g}")]
    if (retention := 1 - context.model.settings.forgetting) < 1:
        terms += [("", "×"), ("kept", f"{retention:.4g}")]
    terms += [("", "+"), ("update", f"{write.update:.4g}")]
    terms += [("", "="), ("after", f"{write.after:.4g}")]
    is_current = write.step == context.step
    step_label = "This step" if is_current else f"Step {write.step:,}"
    return render_tag(
        "div",
        render_tag("p", f"{step_label} wrote ", render_code((write.token,))),
        [
            render_tag("span", render_tag("small", name), " ", render_tag("b", value), " ")
            for name, value in terms
        ],
        cls="rv-update rv-current-step" if is_current else "rv-update",
    )


def _make_select_click(context: RenderContext, cell: Cell, token: str | None) -> ClickSpec:
    return select_cell(context, cell.cell_type, cell.pattern, cell.template, token or "")
