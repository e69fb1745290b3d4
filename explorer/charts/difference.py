"""The heatmap of the difference between two models' scores."""

import math
from bisect import bisect_left
from collections.abc import Container, Sequence
from itertools import chain

from explorer.charts.base import (
    MAX_EXPORTED_TILES,
    NO_FACTS_CAPTION,
    Chart,
    LegendEntry,
    Table,
    build_heatmap,
    build_outline,
    format_hover,
)
from explorer.charts.figure_spec import ColourScale, DetailedChart, sample_ramp
from explorer.charts.highlights import list_question_keys, list_token_keys
from explorer.charts.navigation import build_page_links, get_focused_question
from explorer.charts.preferences import get_peak_preference
from explorer.charts.standalone import describe_run
from explorer.runtime.trained_run import get_tokens_sort_key
from explorer.ui.context import RenderContext
from explorer.ui.html import format_count, format_number
from explorer.ui.page import Figure
from explorer.ui.pagination import PageSlice, get_page_containing
from explorer.ui.state import UiState
from explorer.ui.theme import Theme
from reverie.core.tokens import Tokens, format_tokens, get_sort_key

_TITLE = "Difference in score"
_PAGE_SIZE = 18
_MAX_COLUMN_COUNT = 16
_SAMPLE_SIZE = 15_000
_ZERO_TOLERANCE = 1e-9

type _ScoreKey = tuple[int, str]
"""The index of a question, and a token."""


class _ScoreComparison:
    """The non-zero scores of two models for the same `questions`."""

    def __init__(
        self, left: RenderContext, right: RenderContext, questions: Sequence[Tokens]
    ) -> None:
        self.questions = questions
        self._left_scores = _compute_scores(left, questions)
        self._right_scores = _compute_scores(right, questions)

    def get_scores(self, key: _ScoreKey) -> tuple[float, float]:
        return self._left_scores.get(key, 0.0), self._right_scores.get(key, 0.0)

    def get_difference(self, key: _ScoreKey) -> float:
        return self._right_scores.get(key, 0.0) - self._left_scores.get(key, 0.0)

    def rank_tokens(self) -> list[str]:
        """Return the scored tokens by largest absolute difference, then by left score."""
        left, right = self._left_scores, self._right_scores
        ranks = {
            key: -abs(right.get(key, 0.0) - score) - score * 1e-6 for key, score in left.items()
        }
        ranks |= {key: -score for key, score in right.items() if key not in left}
        keys = sorted(ranks, key=ranks.__getitem__)
        return list(dict.fromkeys(token for _, token in keys))

    def list_keys(self, tokens: Container[str] | None = None) -> list[_ScoreKey]:
        """Return the sorted keys that either model scores, restricted to `tokens` if given."""
        keys = sorted(self._left_scores | self._right_scores)
        return keys if tokens is None else [key for key in keys if key[1] in tokens]

    def build_table(self, tokens: Container[str] | None = None) -> Table:
        """Return a row for each of `list_keys(tokens)`."""
        labels = list(map(format_tokens, self.questions))
        rows = []
        for key in self.list_keys(tokens):
            left, right = self.get_scores(key)
            rows.append((labels[key[0]], key[1], left, right, right - left))
        return Table(["question", "token", "left", "right", "difference"], rows)


def build_difference_chart(left: RenderContext, right: RenderContext) -> Chart:
    """Return the scores of `right` minus those of `left`, for one page of questions."""
    theme, syllabus = left.theme, left.trained_run.syllabus
    questions = left.trained_run.get_cached_for_dataset(
        "compared",
        lambda: sorted(chain(*syllabus.sample_questions(_SAMPLE_SIZE)), key=get_tokens_sort_key),
    )
    if not questions:
        return Chart(_TITLE, NO_FACTS_CAPTION, None)
    page = _get_page(left, right, questions)
    comparison = _ScoreComparison(left, right, [questions[index] for index in page.indices])
    tokens = comparison.rank_tokens()
    columns = sorted(tokens[:_MAX_COLUMN_COUNT], key=get_sort_key) or [""]
    scale = max(1.0, _get_max_slot_score(left), _get_max_slot_score(right))

    is_sampled = len(questions) < len(syllabus.answers)
    exports_all = not is_sampled and len(questions) * len(tokens) <= MAX_EXPORTED_TILES
    notes = [page.describe("Sampled rows" if is_sampled else "Rows")] if page.is_partial else []
    if len(tokens) > len(columns):
        notes.append(f"{format_count(len(tokens) - len(columns), 'token')} left out")

    def build_full_table() -> Table:
        return _ScoreComparison(left, right, questions).build_table()

    return DetailedChart(
        _TITLE,
        "Colour shows which model gives a token the higher score.",
        _build_figure(left, comparison, columns, scale),
        build_table=lambda: comparison.build_table(columns),
        legend=[
            LegendEntry(theme["less"], f"left is higher, by up to {format_number(scale)}"),
            LegendEntry(theme["more"], f"right is higher, by up to {format_number(scale)}"),
        ],
        note=", ".join(notes),
        page_links=build_page_links(page, UiState.binding_row),
        list_row_questions=lambda: [
            comparison.questions[row] for row, _ in comparison.list_keys(columns)
        ],
        build_full_table=build_full_table if exports_all else None,
        csv_scope="" if exports_all else "only the rows and columns shown",
        axis_titles=("Next token", "Question"),
        figure_caption="Colour shows the right model’s score minus the left model’s score.",
        build_scale=lambda: _build_scale(scale, theme),
        source=f"Left side. {describe_run(left)}. Right side. {describe_run(right)}",
    )


def _get_page(left: RenderContext, right: RenderContext, questions: Sequence[Tokens]) -> PageSlice:
    if left.last_changed_key == UiState.binding_row.key:
        index = left.state.binding_row
    else:
        focus_key = get_tokens_sort_key(get_focused_question(right))
        index = bisect_left(questions, focus_key, key=get_tokens_sort_key)
    return get_page_containing(index, len(questions), _PAGE_SIZE)


def _compute_scores(context: RenderContext, questions: Sequence[Tokens]) -> dict[_ScoreKey, float]:
    scorer, windows = context.model.create_scorer(), context.model.build_windows(questions)
    scores = scorer.compute_scores(scorer.collect_votes(windows), windows)
    tokens = map(windows.vocabulary.__getitem__, scores.token.tolist())
    keys = zip(scores.window.tolist(), tokens, strict=True)
    return dict(zip(keys, scores.value.tolist(), strict=True))


def _get_max_slot_score(context: RenderContext) -> float:
    return get_peak_preference(context) * context.model.settings.slot_cell_count


def _build_figure(
    context: RenderContext, comparison: _ScoreComparison, columns: Sequence[str], scale: float
) -> Figure:
    trained_run, theme, questions = context.trained_run, context.theme, comparison.questions
    keys = [[(row, token) for token in columns] for row in range(len(questions))]
    hovers = None
    if context.include_hover:
        hovers = [[_format_tile_hover(comparison, key) for key in row] for row in keys]
    return build_heatmap(
        [
            [_get_tile_colour(comparison.get_difference(key), scale, theme) for key in row]
            for row in keys
        ],
        theme,
        rows=dict(enumerate(map(trained_run.format_question_label, questions))),
        columns={index: format_tokens([token]) for index, token in enumerate(columns) if token},
        hovers=hovers,
        shapes=[
            build_outline(0, row, theme["foreground"], len(columns))
            for row, question in enumerate(questions)
            if question == context.question
        ],
        click={
            "field": UiState.window.key,
            "rows": list(map(trained_run.format_window, questions)),
        },
        highlight={
            "rows": list_question_keys(context, questions),
            "columns": list_token_keys(columns),
        },
        min_row_count=8,
        min_column_count=6,
    )


def _get_tile_colour(difference: float, scale: float, theme: Theme) -> str:
    if abs(difference) <= _ZERO_TOLERANCE:
        return theme["free"]
    strength = round(math.sqrt(min(abs(difference) / scale, 1)), 2)
    return theme.get_tint("more" if difference > 0 else "less", max(strength, 0.15))


def _build_scale(scale: float, theme: Theme) -> ColourScale:
    ramp = sample_ramp(lambda position: _get_tile_colour((2 * position - 1) * scale, scale, theme))
    half, full = format_number(scale / 2), format_number(scale)
    ticks = {0: f"−{full}", 0.25: f"−{half}", 0.5: "0", 0.75: half, 1: full}
    return ColourScale(
        "Right minus left", [ramp], ticks, [LegendEntry(theme["free"], "equal scores")]
    )


def _format_tile_hover(comparison: _ScoreComparison, key: _ScoreKey) -> str:
    (row, token), (left, right) = key, comparison.get_scores(key)
    return format_hover(
        format_tokens([*comparison.questions[row], token]),
        f"Left {format_number(left)}, right {format_number(right)}",
    )
