"""The list of a run's failing questions and conflicting facts."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from explorer.charts.base import NO_FACTS_CAPTION
from explorer.panels.answer import render_answer_badge
from explorer.runtime.trained_run import get_tokens_sort_key
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_count,
    join,
    make_fields_click,
    render_button,
    render_code,
    render_region,
    render_search_input,
    render_table,
    render_tabs,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.state import UiState
from reverie.core.tokens import Tokens, format_tokens
from reverie.inspect.debugger import Problem
from reverie.inspect.ground_truth import Conflict

# Values of `UiState.problem_group`. Any other value is the name of a diagnosis.
_ALL_GROUP, _CONFLICTS_GROUP = "", "conflicts"
_SORT_KEYS: dict[str, Callable[[Problem], Any]] = {
    "question": lambda problem: get_tokens_sort_key(problem.question),
    "expected": lambda problem: get_tokens_sort_key(problem.expected_answers),
    "answer": lambda problem: get_tokens_sort_key((problem.token or "",)),
    "diagnosis": lambda problem: problem.diagnosis,
}


def render_problems_layout() -> Markup:
    """Return the panel's static markup: the search input and one region."""
    return join(
        render_search_input(
            UiState.problem_search, "Search problems", "Find by token or diagnosis"
        ),
        render_region("problems", "rv-fill"),
    )


def render_problems(context: RenderContext) -> Markup:
    """Return a tab for each group of problems, and one page of the selected group."""
    trained_run = context.trained_run
    if trained_run.run.fact_set.is_prose:
        return _render_empty("This list checks facts, and this run has only prose.")
    if not trained_run.syllabus.answers:
        return _render_empty(NO_FACTS_CAPTION)
    debugger = trained_run.debugger
    problems = trained_run.get_cached_transient(
        ("problems", context.step), lambda: debugger.find_problems(context.step)
    )
    conflicts = debugger.all_conflicts
    checked_count, total_count = len(debugger.checked_questions), len(debugger.ground_truth.facts)
    sample_notice = ""
    if checked_count < total_count:
        sample_notice = f"Only {checked_count:,} of the {total_count:,} questions were checked."
    if not problems and not conflicts:
        return _render_empty(
            "No problems. Every answer so far is right, and no facts conflict. " + sample_notice
        )
    labels = _build_group_labels(problems, conflicts)
    group = context.state.problem_group
    if group not in labels:
        group = next(iter(labels))
    if group == _CONFLICTS_GROUP:
        table = _render_conflict_table(context, conflicts)
    else:
        table = _render_problem_table(context, problems, group)
    return join(
        render_tabs(UiState.problem_group, labels, group, UiState.problems_offset),
        table,
        render_tag("p", sample_notice, cls="rv-hint") if sample_notice else None,
    )


def render_conflict_warning(context: RenderContext) -> Markup:
    """Return a warning if a binding rule merges facts that disagree, or else empty markup."""
    trained_run = context.trained_run
    if (
        trained_run.run.fact_set.is_prose
        or not trained_run.run.settings.slot_cell_count
        or not any(template.shares_rows for template in context.model.templates)
    ):
        return join()
    debugger = trained_run.debugger
    conflicts = trained_run.get_cached(
        "merge_conflicts",
        lambda: [conflict for conflict in debugger.all_conflicts if conflict.template],
        pinned=True,
    )
    if not conflicts:
        return join()
    # The conflict of the current question takes precedence.
    conflict, template = conflicts[0], context.prediction.template
    if template and template.shares_rows:
        conflict = debugger.ground_truth.find_merge_conflict(template, context.question) or conflict
    other_count = len(conflicts) - 1
    suffix = f", as do {format_count(other_count, 'other pair')}" if other_count else ""
    click = make_fields_click(
        {
            UiState.window: format_tokens(conflict.second.fact[:-1]),
            UiState.debugger_tab: None,
            UiState.problem_group: _CONFLICTS_GROUP,
        }
    )
    return render_tag(
        "p",
        render_code(conflict.second.fact),
        " and ",
        render_code(conflict.first.fact),
        f" now share a row and disagree{suffix}. ",
        render_button("Debug this", {**click, "page": "debugger"}),
        cls="rv-error",
    )


def _build_group_labels(problems: list[Problem], conflicts: list[Conflict]) -> dict[str, str]:
    labels = {_ALL_GROUP: f"all {len(problems):,}"} if problems else {}
    for diagnosis, count in Counter(problem.diagnosis for problem in problems).most_common():
        labels[diagnosis] = f"{diagnosis} {count:,}"
    if conflicts:
        labels[_CONFLICTS_GROUP] = f"conflicting pairs {len(conflicts):,}"
    return labels


def _render_problem_table(context: RenderContext, problems: list[Problem], group: str) -> Markup:
    matches_search = _build_search_filter(context)
    matches = [
        problem
        for problem in problems
        if group in (_ALL_GROUP, problem.diagnosis)
        and matches_search(
            (*problem.question, *problem.expected_answers, problem.token), problem.diagnosis
        )
    ]
    sort_order = context.state.problem_sort
    sort_column, is_descending = sort_order.removeprefix("-"), sort_order.startswith("-")
    if sort_column not in _SORT_KEYS:
        sort_column = "diagnosis"
    matches.sort(key=_SORT_KEYS[sort_column], reverse=is_descending)
    page = get_list_page(context, UiState.problems_offset, len(matches))
    columns = list(_SORT_KEYS)
    # A single diagnosis is already named by its tab.
    if group != _ALL_GROUP or len({problem.diagnosis for problem in problems}) == 1:
        columns.remove("diagnosis")
    rows = [
        [
            _render_ask_button(problem.question, problem.question),
            render_code(problem.expected_answers),
            render_answer_badge(problem.token, problem.basis, problem.expected_answers, brief=True),
            problem.diagnosis,
        ][: len(columns)]
        for problem in matches[page.start : page.indices.stop]
    ]
    return _render_results(
        [_render_sort_button(column, sort_column, is_descending) for column in columns],
        rows,
        render_pagination(page, UiState.problems_offset, "Problems"),
    )


def _render_sort_button(column: str, sort_column: str, is_descending: bool) -> Markup:
    if column != sort_column:
        label, next_order = column, column
    elif is_descending:
        label, next_order = f"{column} ↓", column
    else:
        label, next_order = f"{column} ↑", f"-{column}"
    click = make_fields_click({UiState.problem_sort: next_order, UiState.problems_offset: None})
    return render_button(label, click, "rv-sort", aria_label=f"Sort by {column}")


def _render_conflict_table(context: RenderContext, conflicts: list[Conflict]) -> Markup:
    matches_search = _build_search_filter(context)
    matches = [
        conflict
        for conflict in conflicts
        if matches_search(conflict.first.fact + conflict.second.fact, "")
    ]
    page = get_list_page(context, UiState.problems_offset, len(matches))
    return _render_results(
        ["fact", "disagrees with", "they share"],
        list(map(_render_conflict_row, matches[page.start : page.indices.stop])),
        render_pagination(page, UiState.problems_offset, "Pairs"),
    )


def _render_conflict_row(conflict: Conflict) -> list[str]:
    first, second, template = conflict
    shared_key = "question"
    if template:
        shared_key = render_code(template.format_binding(template.bind(first.fact[:-1]) or ()))
    return [
        _render_ask_button(first.fact, first.fact[:-1]),
        _render_ask_button(second.fact, second.fact[:-1]),
        shared_key,
    ]


def _render_ask_button(label: Tokens, question: Tokens) -> Markup:
    click = make_fields_click({UiState.window: format_tokens(question)})
    return render_button(render_code(label), click)


def _build_search_filter(context: RenderContext) -> Callable[[Sequence[str | None], str], bool]:
    """Return a predicate on a row's tokens and its diagnosis.

    A row matches if it has every searched token, or if its diagnosis contains the searched text.
    """
    text = context.state.problem_search.strip()
    searched_tokens = set(context.trained_run.model.tokenise(text))
    return lambda tokens, diagnosis: searched_tokens.issubset(tokens) or text.lower() in diagnosis


def _render_results(
    headings: Sequence[str], rows: Sequence[Sequence[str]], pagination: Markup | None
) -> Markup:
    if not rows:
        return _render_empty("Nothing matches. Clear the search, or pick another group.")
    return join(render_table(headings, rows, "Problems"), pagination)


def _render_empty(text: str) -> Markup:
    return render_tag("p", text, cls="rv-empty")
