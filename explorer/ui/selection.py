"""The cell and the token that are selected in the Debugger.

A selection applies only to the window that it was made for.
"""

from collections.abc import Sequence

from explorer.ui.context import RenderContext
from explorer.ui.html import ClickSpec, make_fields_click
from explorer.ui.state import FieldValues, UiState
from reverie import CellType, Template, tokenise
from reverie.cells.registry import list_pool_types
from reverie.core.tokens import Tokens, format_tokens
from reverie.inspect.provenance import Cell


def select_cell(
    context: RenderContext,
    cell_type: CellType,
    pattern: Tokens,
    template: Template | None = None,
    token: str = "",
) -> ClickSpec:
    """Return a click that opens a cell in the Debugger, listing its writes of `token`, or all."""
    key = format_cell_key_prefix(context, cell_type, template) + format_tokens(pattern)
    return _make_cell_click(context, key, token)


def format_cell_key_prefix(
    context: RenderContext, cell_type: CellType, template: Template | None
) -> str:
    """Return the text before the formatted pattern in a value of `UiState.selected_cell`."""
    return f"{cell_type} {context.model.templates.index(template) if template else ''}|"


def make_cell_click_map(context: RenderContext, keys: Sequence[Sequence[str | None]]) -> ClickSpec:
    """Return the `click` of a heatmap whose tiles open the cells `keys` in the Debugger."""
    shared = _make_cell_click(context, "", "")
    return {"field": UiState.selected_cell.key, "shared": shared, "tiles": keys}


def select_token(context: RenderContext, token: str) -> ClickSpec:
    """Return a click that opens the votes for `token` in the Debugger."""
    values: FieldValues = {
        UiState.selected_cell: "",
        UiState.written_token: "",
        UiState.selected_token: token,
    }
    return _make_selection_click(context, values)


def get_selected_token(context: RenderContext) -> str | None:
    """Return the selected token, or else the answer."""
    return (_has_selection(context) and context.state.selected_token) or context.prediction.token


def is_pool_cell_selected(context: RenderContext) -> bool:
    """Return whether a cell is selected, and is not a law, which has no writes to list."""
    type_name = context.state.selected_cell.partition(" ")[0]
    pool_types = list_pool_types(context.model.settings)
    return _has_selection(context) and type_name in map(str, pool_types)


def get_selected_cell(context: RenderContext) -> tuple[Cell | None, str | None]:
    """Return the selected cell, or else that of the largest vote, and the token to list.

    Raises:
        ReverieError: If the cell does not exist at this step.
    """
    if not is_pool_cell_selected(context):
        votes = context.prediction.list_votes(get_selected_token(context))
        if not votes:
            return None, None
        return Cell(context.model, votes[0].cell_type, votes[0].pattern, votes[0].template), None
    name, _, pattern = context.state.selected_cell.partition("|")
    type_name, _, template_index = name.partition(" ")
    templates = {str(index): template for index, template in enumerate(context.model.templates)}
    cell = Cell(context.model, type_name, tokenise(pattern), templates.get(template_index))
    return cell, context.state.written_token or None


def _make_cell_click(context: RenderContext, key: str, token: str) -> ClickSpec:
    values: FieldValues = {
        UiState.selected_cell: key,
        UiState.written_token: token,
        UiState.selected_token: context.state.selected_token if _has_selection(context) else "",
    }
    return _make_selection_click(context, values)


def _has_selection(context: RenderContext) -> bool:
    return context.state.selection_window == context.state.window


def _make_selection_click(context: RenderContext, values: FieldValues) -> ClickSpec:
    values = {**values, UiState.selection_window: context.state.window, UiState.writes_offset: None}
    return {**make_fields_click(values), "page": "debugger"}
