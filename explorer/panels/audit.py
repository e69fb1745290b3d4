"""The facts that are probably wrong and probably missing, with buttons that correct them."""

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.html import (
    join,
    join_with,
    make_change_click,
    render_button,
    render_code,
    render_tabs,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.state import UiState
from reverie.core.tokens import Tokens, format_tokens
from reverie.data import Change
from reverie.inspect.audit import Audit, MissingFact, SuspectFact, audit_model
from reverie.inspect.fact_index import IndexedFact

# Values of `UiState.audit_tab`.
QUESTIONS_TAB, _WRONG_TAB, _MISSING_TAB = "questions", "wrong", "missing"
_TAB_LABELS = {
    QUESTIONS_TAB: "Every question",
    _WRONG_TAB: "Probably wrong",
    _MISSING_TAB: "Probably missing",
}
# Two names of a hundred characters fit, and the list wraps them.
_MAX_FACT_LENGTH = 240


def get_audit(context: RenderContext) -> Audit:
    """Return the audit of the run at the step of `context`, which is cached."""
    return context.trained_run.get_cached_transient(
        ("audit", context.step), lambda: audit_model(context.model)
    )


def select_audit_tab(context: RenderContext) -> str:
    """Return the selected tab of `context`. The default lists the suspects of a finished run."""
    if context.state.audit_tab in _TAB_LABELS:
        return context.state.audit_tab
    is_finished = context.step == context.trained_run.timeline.step_count
    if is_finished and not context.is_fast_playback and get_audit(context).suspects:
        return _WRONG_TAB
    return QUESTIONS_TAB


def render_audit(context: RenderContext) -> Markup:
    """Return the tabs at the step of `context`, and one page of the selected list, if any."""
    tab, labels = select_audit_tab(context), dict(_TAB_LABELS)
    # The search is too slow to run for every frame of playback.
    audit = None if context.is_fast_playback else get_audit(context)
    if audit is not None:
        labels[_WRONG_TAB] += f" {len(audit.suspects):,}"
        labels[_MISSING_TAB] += f" {len(audit.missing):,}"
    tabs = render_tabs(UiState.audit_tab, labels, tab, UiState.audit_offset)
    tab_bar = render_tag("div", tabs, cls="rv-main-tabs")
    if tab == QUESTIONS_TAB:
        return tab_bar
    if audit is None:
        body = _render_hint("Press Pause to see this list.")
    else:
        body = _render_list(context, audit, tab)
    return join(tab_bar, render_tag("div", body, cls="rv-fill rv-audit-list"))


def _render_list(context: RenderContext, audit: Audit, tab: str) -> Markup:
    row_count = len(audit.missing if tab == _MISSING_TAB else audit.suspects)
    page = get_list_page(context, UiState.audit_offset, row_count)
    rows = slice(page.start, page.indices.stop)
    if tab == _MISSING_TAB:
        items = [_render_missing_fact(context, missing) for missing in audit.missing[rows]]
        placeholder = "The patterns in the facts point to no missing fact."
    else:
        items = [_render_suspect_fact(context, suspect) for suspect in audit.suspects[rows]]
        placeholder = "No taught fact breaks a pattern that the other facts follow."
    notes = [_render_hint(" ".join(audit.omissions))] if audit.omissions else []
    if items:
        items += [render_tag("li", note) for note in notes]
        body = render_tag("ul", items, cls="rv-findings", tabindex=0, aria_label=_TAB_LABELS[tab])
    else:
        body = join(_render_hint(placeholder), notes)
    return join(body, render_pagination(page, UiState.audit_offset, "Facts"))


def _render_suspect_fact(context: RenderContext, suspect: SuspectFact) -> Markup:
    fact, suggestion = suspect.fact, suspect.suggestion
    remove_button = _render_change_button(
        "Remove", Change(remove=fact), f"Remove {format_tokens(fact)}"
    )
    if suggestion is None:
        remedy = join(remove_button)
    else:
        aria_label = f"Fix: teach {format_tokens(suggestion)}"
        fix_button = _render_change_button("Fix", Change(fact, suggestion), aria_label)
        # Repeating an unchanged question would double the height of a row with long names.
        replacement = suggestion[-1:] if suggestion[:-1] == fact[:-1] else suggestion
        remedy = join("→ ", _render_fact(replacement), " ", fix_button, " ", remove_button)
    return render_tag(
        "li",
        render_tag("p", _render_taught_fact(context, IndexedFact(suspect.step, fact)), " ", remedy),
        _render_hint(
            join(
                suspect.evidence,
                _render_citation(context, "It conflicts with", suspect.conflicting_facts),
                _render_citation(context, "The fix follows from", suspect.supporting_facts),
            )
        ),
    )


def _render_missing_fact(context: RenderContext, missing: MissingFact) -> Markup:
    citation = _render_citation(context, "It follows from", missing.supporting_facts)
    return render_tag(
        "li",
        render_tag("p", _render_fact(missing.fact), " ", _render_add_button(missing.fact)),
        _render_hint(join(missing.evidence, citation)),
    )


def _render_citation(
    context: RenderContext, prefix: str, cited_facts: tuple[IndexedFact, ...]
) -> Markup | None:
    links = [_render_taught_fact(context, entry) for entry in cited_facts]
    return join(f" {prefix} ", join_with(" and ", links), ".") if links else None


def _render_fact(fact: Tokens) -> Markup:
    return render_code(fact, _MAX_FACT_LENGTH)


def _render_taught_fact(context: RenderContext, entry: IndexedFact) -> Markup:
    """Return `entry` as a button that seeks to its step."""
    trained_run = context.trained_run
    title = f"Go to fact {trained_run.timeline.get_example(entry.step).number:,}"
    click = {"position": trained_run.to_position(entry.step)}
    return render_button(_render_fact(entry.fact), click, title=title)


def _render_add_button(fact: Tokens) -> Markup:
    return _render_change_button("Add", Change(teach=fact), f"Add: teach {format_tokens(fact)}")


def _render_change_button(label: str, change: Change, aria_label: str) -> Markup:
    return render_button(label, make_change_click(change), "rv-tool", aria_label=aria_label)


def _render_hint(text: str) -> Markup:
    return render_tag("p", text, cls="rv-hint")
