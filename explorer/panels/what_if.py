"""The preview of a change: the answers that it would alter, and a button that applies it."""

from markupsafe import Markup

from explorer.panels.answer import render_answer_pairs
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    ClickSpec,
    format_count,
    join,
    make_change_click,
    make_fields_click,
    render_button,
    render_code,
    render_input,
    render_region,
    render_table,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.page import Regions
from explorer.ui.state import FieldValues, UiState
from reverie import CellType, ReverieError, tokenise
from reverie.cells.registry import list_pool_types
from reverie.cells.types import LAW_TYPES
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.tokens import Tokens, format_tokens
from reverie.data import Change
from reverie.data.readers.lines import parse_fact
from reverie.inspect.compare import Disagreement, find_changed_answers
from reverie.inspect.provenance import Cell
from reverie.model.scoring import Muted

# Values of `UiState.what_if_kind`, if a fact is given. Otherwise the value is `_RULE_PREFIX` and
# the name of a binding rule, or the name of a cell type to mute.
_REMOVE, _EDIT = "remove", "edit"
_RULE_PREFIX = "rule:"
_CLEARED_FIELDS: FieldValues = {
    UiState.what_if_kind: None,
    UiState.what_if_fact: None,
    UiState.what_if_replacement: None,
    UiState.what_if_cell: None,
    UiState.what_if_offset: None,
}


def render_fact_tools(fact: Tokens) -> Markup:
    """Return the buttons that preview removing and editing `fact`."""
    text = format_tokens(fact)
    remove_click = _make_preview_click(_REMOVE, fact=text)
    edit_click = {
        **_make_preview_click(_EDIT, fact=text, replacement=text),
        "focus": UiState.what_if_replacement.key,
    }
    return render_tag(
        "span",
        render_button("Remove", remove_click, "rv-tool", aria_label=f"What if I remove {text}?"),
        render_button("Edit", edit_click, "rv-tool", aria_label=f"What if I edit {text}?"),
        cls="rv-tools",
    )


def render_mute_tools(cell: Cell) -> Markup:
    """Return the buttons that preview muting `cell`, and muting all cells of its type."""
    type_name = str(cell.cell_type)
    cell_click = _make_preview_click(type_name, pattern=format_tokens(cell.pattern))
    return render_tag(
        "div",
        render_tag("span", "What if I mute", cls="rv-hint"),
        render_button("this binding" if cell.template else "this cell", cell_click, "rv-tool"),
        render_button(f"all {type_name} cells", _make_preview_click(type_name), "rv-tool"),
        cls="rv-line",
    )


def render_what_if_layout() -> Markup:
    """Return the panel's static markup: two regions and the input for an edited fact."""
    return join(
        render_region("trying"),
        render_input(UiState.what_if_replacement, "The edited fact", "rv-edited"),
        render_region("flips", "rv-fill"),
    )


def render_what_if_regions(context: RenderContext) -> Regions:
    """Return the description of the previewed change, and its effect or its error."""
    state = context.state
    if not state.what_if_kind:
        return _render_idle_regions(context)
    # An invalid change is described by the text as typed.
    description = (
        join("Replace ", render_code(state.what_if_fact), " with:")
        if state.what_if_fact
        else join()
    )
    try:
        change, description = _parse_change(context)
        result = _render_preview(context, change)
    except ReverieError as error:
        result = join(
            render_tag("p", str(error), cls="rv-error"),
            render_tag("div", _render_cancel_button(), cls="rv-actions"),
        )
    css_class = "rv-editing" if state.what_if_kind == _EDIT and state.what_if_fact else ""
    return {"trying": render_tag("p", description, cls=css_class), "flips": result}


def _make_preview_click(
    kind: str, *, fact: str = "", replacement: str = "", pattern: str = ""
) -> ClickSpec:
    return make_fields_click(
        {
            UiState.debugger_tab: "what-if",
            UiState.what_if_kind: kind,
            UiState.what_if_fact: fact,
            UiState.what_if_replacement: replacement,
            UiState.what_if_cell: pattern,
            UiState.what_if_offset: None,
        }
    )


def _render_idle_regions(context: RenderContext) -> Regions:
    settings = context.model.settings
    cell_types = [*list_pool_types(settings), *(LAW_TYPES if settings.has_discovery else ())]
    buttons = [
        render_button(name, _make_preview_click(name), "rv-tool") for name in map(str, cell_types)
    ]
    hint = (
        "Try a change before you keep it. Press Remove or Edit beside a fact, mute a type of "
        "cell or pick a binding rule, and this tab lists the answers that would change."
    )
    current_rules = {template.binding_rule for template in context.trained_run.model.templates}
    rule_buttons = [
        render_button(name, _make_preview_click(_RULE_PREFIX + name), "rv-tool")
        for name in BINDING_RULES.get_names()
        if {name} != current_rules
    ]
    rows = [
        render_tag("div", render_tag("span", label, cls="rv-hint"), items, cls="rv-actions")
        for label, items in (("Mute", buttons), ("Binding rule", rule_buttons))
    ]
    return {"trying": render_tag("p", hint, cls="rv-hint"), "flips": join(rows)}


def _render_cancel_button() -> Markup:
    return render_button("Cancel", make_fields_click(_CLEARED_FIELDS), "rv-tool")


def _parse_change(context: RenderContext) -> tuple[Change, Markup]:
    """Return the previewed change and its description. Raises ReverieError if it is invalid."""
    state = context.state
    fact = tokenise(state.what_if_fact)
    if state.what_if_kind.startswith(_RULE_PREFIX):
        name = state.what_if_kind.removeprefix(_RULE_PREFIX)
        description = join("With the binding rule ", render_code(name), ":")
        return Change(settings={"slot_binding_rule": name}), description
    if state.what_if_kind == _REMOVE and fact:
        return Change(remove=fact), join("Without ", render_code(fact), ":")
    if state.what_if_kind == _EDIT and fact:
        multiword_tokens = context.trained_run.model.multiword_tokens
        replacement = parse_fact(state.what_if_replacement, multiword_tokens)
        return Change(remove=fact, teach=replacement), join("Replace ", render_code(fact), " with:")
    muted = Muted(CellType.parse(state.what_if_kind), tokenise(state.what_if_cell) or None)
    return Change(mute=muted.cell_type, tuned_to=muted.tuned_to), join(f"With {muted} muted:")


def _render_preview(context: RenderContext, change: Change) -> Markup:
    trained_run = context.trained_run
    changed_run = change.apply(trained_run.run)

    def compare_models() -> list[Disagreement]:
        changed_model = context.runtime.models.train_uncached(changed_run, trained_run)
        return find_changed_answers(trained_run.run, trained_run.model, changed_run, changed_model)

    changed_answers = trained_run.get_cached(("changed_answers", changed_run), compare_models)
    page = get_list_page(context, UiState.what_if_offset, len(changed_answers))
    apply_button = render_button(
        "Keep the change",
        {**make_change_click(change), **make_fields_click(_CLEARED_FIELDS)},
        "rv-action",
        disabled="" if changed_run == trained_run.run else None,
    )
    summary, table = "No answer would change", None
    if changed_answers:
        summary = f"{format_count(len(changed_answers), 'answer')} would change"
        rows = render_answer_pairs(context, changed_answers[page.start : page.indices.stop])
        table = render_table(
            ["question", "now", "after the change"], rows, "Answers that would change"
        )
    return join(
        render_tag("p", render_tag("b", summary), ", once all facts are taught."),
        render_tag("div", apply_button, _render_cancel_button(), cls="rv-actions"),
        table,
        render_pagination(page, UiState.what_if_offset, "Answers"),
    )
