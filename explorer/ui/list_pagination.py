"""Pagination of long lists."""

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.html import make_fields_click, render_button, render_tag
from explorer.ui.pagination import PageSlice, get_page_containing
from explorer.ui.state import Field

LIST_PAGE_SIZE = 50


def get_list_page(context: RenderContext, field: Field[int], total: int) -> PageSlice:
    """Return the page of a list of `total` items that starts at the offset in `field`."""
    return get_page_containing(
        context.state.get(field), total, LIST_PAGE_SIZE, fills_last_page=False
    )


def render_pagination(page: PageSlice, field: Field[int], noun: str) -> Markup | None:
    """Return the range of `page` with buttons that set `field`, or None if it is the only page."""
    if not page.is_partial:
        return None
    arrows = [
        render_button(
            arrow,
            make_fields_click({field: start}),
            "rv-tool",
            aria_label=f"{name} {noun.lower()}",
            disabled=None if start else "",
        )
        for arrow, name, start in (
            ("↑", "Previous", page.get_adjacent_index(-1)),
            ("↓", "Next", page.get_adjacent_index(1)),
        )
    ]
    return render_tag("div", render_tag("span", page.describe(noun)), arrows, cls="rv-pagination")
