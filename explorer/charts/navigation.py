"""Which page a paginated chart shows, and the links to its adjacent pages."""

from explorer.charts.base import PageLinks
from explorer.ui.context import RenderContext
from explorer.ui.pagination import PageSlice, is_following_training
from explorer.ui.state import Field, FieldValues
from reverie.core.tokens import Tokens


def get_training_question(context: RenderContext) -> Tokens | None:
    """Return the question being trained at `context.step` if charts follow it, otherwise None."""
    if context.current_example and is_following_training(context):
        return context.current_example.tokens[:-1]
    return None


def get_focused_question(context: RenderContext) -> Tokens:
    """Return the question to keep visible: the one being trained, or else the typed one."""
    question = get_training_question(context)
    return context.question if question is None else question


def build_page_links(
    page: PageSlice,
    field: Field[int],
    directions: tuple[str, str] = ("up", "down"),
    other_fields: FieldValues | None = None,
) -> PageLinks:
    """Return the links to the pages before and after `page`, or no links if it is the only one.

    Args:
        page: The visible part of an axis.
        field: Each link sets this field to an index on its page.
        directions: The keys of the previous link and the next link.
        other_fields: Values that each link also sets.
    """
    if not page.is_partial:
        return {}
    indices = page.get_adjacent_index(-1), page.get_adjacent_index(1)
    return {
        direction: None if index is None else {**(other_fields or {}), field: index}
        for direction, index in zip(directions, indices, strict=True)
    }
