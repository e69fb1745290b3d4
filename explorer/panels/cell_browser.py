"""A searchable list of all the cells."""

from markupsafe import Markup

from explorer.panels.score_breakdown import render_cell_swatch
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_number,
    join,
    render_button,
    render_code,
    render_table,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.selection import select_cell
from explorer.ui.state import UiState
from reverie.cells.registry import list_pool_types
from reverie.cells.types import LAW_TYPES
from reverie.inspect.cell_list import CellList


def render_cell_list(context: RenderContext) -> Markup:
    """Return one page of the cells that match the searched types and tokens, most active first."""
    all_types = [*list_pool_types(context.model.settings), *LAW_TYPES]
    types_by_name = {str(cell_type): cell_type for cell_type in all_types}
    words = context.state.cell_search.split()
    cell_types = [types_by_name[word] for word in words if word in types_by_name]
    token_text = " ".join(word for word in words if word not in types_by_name)
    tokens = context.trained_run.model.tokenise(token_text)
    cells = CellList(context.model, context.question, tokens, cell_types)
    if not cells:
        return render_tag("p", "No cell matches your search at this step.", cls="rv-empty")
    page = get_list_page(context, UiState.cells_offset, len(cells))
    rows = [
        [
            join(render_cell_swatch(cell.cell_type), f" {cell.cell_id}"),
            render_button(
                render_code(cell.pattern), select_cell(context, cell.cell_type, cell.pattern)
            ),
            format_number(cell.activation),
            f"{cell.write_count:,}",
        ]
        for cell in cells.get_summaries(cells.sort_by_activation(page.start, page.indices.stop))
    ]
    return join(
        render_table(["cell", "tuned to", "activation", "writes"], rows, "Cells"),
        render_pagination(page, UiState.cells_offset, "Cells and bindings"),
    )
