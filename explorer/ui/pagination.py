"""Which part of a long axis to show."""

from typing import NamedTuple

from explorer.ui.context import RenderContext


class PageSlice(NamedTuple):
    start: int
    size: int
    total: int

    @property
    def indices(self) -> range:
        return range(self.start, min(self.start + self.size, self.total))

    @property
    def is_partial(self) -> bool:
        return self.total > self.size

    def get_adjacent_index(self, direction: int) -> str | None:
        """Return the nearest index on the previous (-1) or next (1) page, or None at the edge."""
        index = self.start - 1 if direction < 0 else self.indices.stop
        return str(index) if 0 <= index < self.total else None

    def describe(self, noun: str) -> str:
        """Return a label such as “Rows 1–50 of 120”, where `noun` is “Rows”."""
        return f"{noun} {self.start + 1:,}–{self.indices.stop:,} of {self.total:,}"


def get_page_containing(
    index: int, total: int, size: int, max_unpaged: int = 0, fills_last_page: bool = True
) -> PageSlice:
    """Return the page of `size` items that contains `index`, on an axis of `total` items.

    An axis of up to `max_unpaged` items is one page. With `fills_last_page`, the last page
    overlaps the previous one instead of being short.
    """
    if total <= max(size, max_unpaged):
        return PageSlice(0, max(total, 1), total)
    start = min(index, total - 1) // size * size
    return PageSlice(min(start, total - size) if fills_last_page else start, size, total)


def is_following_training(context: RenderContext) -> bool:
    """Return whether large charts show the fact being trained, and not the typed question."""
    return context.last_changed_key == "time" and context.current_example is not None
