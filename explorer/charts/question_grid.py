"""The grid of questions: its axes, and the page of it that is visible."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import countOf

from explorer.charts.base import PageLinks
from explorer.charts.labels import MAX_ROW_LABEL_LENGTH
from explorer.charts.navigation import build_page_links, get_focused_question
from explorer.runtime.trained_run import get_tokens_sort_key
from explorer.ui.context import RenderContext
from explorer.ui.html import format_bare_token
from explorer.ui.pagination import PageSlice, get_page_containing
from explorer.ui.state import FieldValues, UiState
from reverie import Template
from reverie.core.tokens import Tokens, format_tokens

_PAGE_SIZE = 10
_MAX_UNPAGINATED_ROWS = 16
_MAX_UNPAGINATED_COLUMNS = 13
# With more wildcards, almost every tile would be a question that no fact has.
_MAX_WILDCARD_COUNT = 3


@dataclass(frozen=True)
class QuestionGrid:
    """One page of questions. Each is `template` filled with a row's and a column's tokens.

    Without a template, each row is a complete question and there is one empty column.
    """

    template: Template | None
    rows: list[Tokens]
    columns: list[Tokens]
    row_page: PageSlice
    column_page: PageSlice
    unmatched_count: int = 0
    """How many of the facts' questions do not match `template`, and so have no tile."""
    is_list_requested: bool = False
    """Whether `UiState.shows_question_list` replaced the template's grid with a list."""

    @cached_property
    def questions(self) -> list[list[Tokens]]:
        fill = self.template.fill if self.template else tuple
        return [[fill(row + column) for column in self.columns] for row in self.rows]

    @property
    def is_list(self) -> bool:
        return self.columns == [()]

    @property
    def is_partial(self) -> bool:
        return self.row_page.is_partial or self.column_page.is_partial

    @property
    def axis_titles(self) -> tuple[str, str]:
        """What the columns and the rows stand for."""
        if self.template is None or self.is_list:
            return "", "Question"
        pattern = str(self.template)
        row_title = "First wildcard" if len(self.rows[0]) == 1 else "Other wildcards"
        return f"Last wildcard of “{pattern}”", f"{row_title} of “{pattern}”"

    @property
    def page_note(self) -> str:
        """The size of this page and of the full grid, or "" if they are equal."""
        if not self.is_partial:
            return ""
        if self.is_list:
            return self.row_page.describe("Rows")
        tile_count = self.row_page.total * self.column_page.total
        return f"{len(self.rows) * len(self.columns)} of {tile_count:,} questions"

    @property
    def page_links(self) -> PageLinks:
        # Each link sets both fields, so that the other axis stays on its current page.
        position: FieldValues = {
            UiState.grid_row: self.row_page.indices[-1],
            UiState.grid_column: self.column_page.indices[-1],
        }
        return {
            **build_page_links(self.row_page, UiState.grid_row, ("up", "down"), position),
            **build_page_links(self.column_page, UiState.grid_column, ("left", "right"), position),
        }

    def format_labels(
        self, format_question: Callable[[Tokens], str]
    ) -> tuple[dict[int, str], dict[int, str]]:
        """Return the row and column labels by index.

        A list's rows use `format_question`. If those are too long, they omit the template's tokens.
        """
        if self.is_list:
            labels = [format_question(row[0]) for row in self.questions]
            if self.template and max(map(len, labels)) > MAX_ROW_LABEL_LENGTH:
                labels = [format_bare_token(token) for (token,) in self.rows]
            return dict(enumerate(labels)), {}
        return (
            dict(enumerate(map(format_tokens, self.rows))),
            dict(enumerate(map(format_tokens, self.columns))),
        )


def build_question_grid(context: RenderContext) -> QuestionGrid | None:
    """Return the page that `context` selects or focuses on, or None if there are no facts."""
    template = context.trained_run.get_cached_transient(
        ("grid_template", context.question), lambda: _select_template(context)
    )
    unmatched_count = _count_unmatched(context, template) if template else 0
    is_list_requested = unmatched_count > 0 and context.state.shows_question_list
    if is_list_requested:
        template, unmatched_count = None, 0
    rows, columns = context.trained_run.get_grid_axes(template)
    if not rows:
        return None
    row, column = _find_focused_tile(context, template, rows, columns)
    row_page = get_page_containing(row, len(rows), _PAGE_SIZE, _MAX_UNPAGINATED_ROWS)
    column_page = get_page_containing(column, len(columns), _PAGE_SIZE, _MAX_UNPAGINATED_COLUMNS)

    def create_grid() -> QuestionGrid:
        return QuestionGrid(
            template,
            [rows[index] for index in row_page.indices],
            [columns[index] for index in column_page.indices],
            row_page,
            column_page,
            unmatched_count,
            is_list_requested,
        )

    key = ("grid", template, row_page, column_page, is_list_requested)
    return context.trained_run.get_cached_transient(key, create_grid)


def _select_template(context: RenderContext) -> Template | None:
    """Return a template that matches some fact, preferring one that matches the typed question."""
    candidates = sorted(
        context.trained_run.model.templates,
        key=lambda template: template.match_values(context.question) is None,
    )
    for candidate in candidates:
        # Symmetry does not affect the axes, so it is dropped to share their cache entry.
        template = Template(candidate.elements)
        rows, _ = context.trained_run.get_grid_axes(template)
        if rows:
            return template if len(template.wildcards) <= _MAX_WILDCARD_COUNT else None
    return None


def _find_focused_tile(
    context: RenderContext,
    template: Template | None,
    rows: Sequence[Tokens],
    columns: Sequence[Tokens],
) -> tuple[int, int]:
    """Return the row index and column index that the page must contain."""
    if context.last_changed_key == UiState.grid_row.key:
        return context.state.grid_row, context.state.grid_column
    question = get_focused_question(context)
    if template is None:
        return _find_insertion_index(rows, question), 0
    values = template.match_values(question) or template.match_values(context.question) or ()
    row_length = len(rows[0])
    return (
        _find_insertion_index(rows, values[:row_length]),
        _find_insertion_index(columns, values[row_length:]),
    )


def _find_insertion_index(axis: Sequence[Tokens], tokens: Tokens) -> int:
    return bisect_left(axis, get_tokens_sort_key(tokens), key=get_tokens_sort_key)


def _count_unmatched(context: RenderContext, template: Template) -> int:
    """Return how many of the facts' questions do not match `template`."""
    questions = context.trained_run.syllabus.answers
    return context.trained_run.get_cached_for_dataset(
        ("unmatched_count", template), lambda: countOf(map(template.match_values, questions), None)
    )
