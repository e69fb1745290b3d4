"""The heatmap of every question, coloured by the status of its answer."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from explorer.charts.base import (
    MAX_EXPORTED_TILES,
    NO_FACTS_CAPTION,
    Chart,
    IndexedColours,
    LegendEntry,
    Table,
    ViewSwitch,
    build_heatmap,
    build_outline,
    format_hover,
)
from explorer.charts.figure_spec import DetailedChart
from explorer.charts.highlights import HighlightMap, list_question_keys
from explorer.charts.question_grid import QuestionGrid, build_question_grid
from explorer.ui.context import RenderContext
from explorer.ui.html import format_bare_token, format_count, truncate
from explorer.ui.page import Figure
from explorer.ui.state import UiState, encode_fields
from explorer.ui.theme import Theme
from reverie.core.tokens import Tokens, format_tokens
from reverie.inspect.answer_status import get_answer_status, is_incorrect
from reverie.inspect.answers import iter_answers
from reverie.inspect.batch_evaluator import ANSWER_STATUSES, BatchEvaluator

_TITLE = "Every question"
_MAX_OVERVIEW_TILES = 30_000
_MAX_OVERVIEW_AXIS_LENGTH = 200
_MAX_OVERVIEW_LABELS = 5
_MAX_HOVER_ANSWERS = 6
_LABEL_FORMATS = {"guessed": "{}?", "wrong": "✕{}"}


class Answer(NamedTuple):
    """The model's answer to a question. `expected` is empty if no fact has that question."""

    token: str | None
    basis: str
    expected: Tokens

    status: str
    """`basis`, or "wrong" if the answer is incorrect and is not a guess."""
    label: str
    """`token`, marked so that guesses and errors are distinguishable without colour."""
    is_incorrect: bool


@lru_cache(maxsize=1024)
def grade_answer(token: str | None, basis: str, expected: Tokens) -> Answer:
    """Return the answer `token` with its `basis`, graded against the `expected` tokens."""
    status = get_answer_status(token, basis, expected)
    text = "" if token is None else truncate(format_bare_token(token))
    label = _LABEL_FORMATS.get(status, "{}").format(text)
    return Answer(token, basis, expected, status, label, is_incorrect(token, expected))


def build_question_chart(context: RenderContext, grid: QuestionGrid | None = None) -> Chart:
    """Return the model's answers to `grid`, which defaults to `build_question_grid(context)`."""
    grid = grid or build_question_grid(context)
    if grid is None:
        return Chart(_TITLE, NO_FACTS_CAPTION, None)
    view_switches = _list_layout_switches(grid)
    if _has_overview(context, grid):
        if context.state.shows_whole_grid:
            return _build_overview_chart(context, grid)
        view_switches.insert(0, ViewSwitch("Show all", {UiState.shows_whole_grid: True}))
    questions = tuple(chain.from_iterable(grid.questions))
    answers = _predict_answers(context, grid, questions)
    status_counts = Counter([answer.status for answer in answers])
    exports_all = _can_export_all_tiles(grid)
    return DetailedChart(
        _TITLE,
        _format_caption(context, grid),
        _build_page_figure(context, grid, questions, answers),
        build_table=lambda: _build_table(questions, answers),
        legend=_build_legend(context.theme, status_counts, _format_incorrect_guesses(answers)),
        note=_format_note(grid.page_note, grid),
        page_links=grid.page_links,
        view_switches=view_switches,
        input_hint="Click one to ask.",
        list_row_questions=lambda: questions,
        build_full_table=lambda: _build_full_table(context, grid),
        csv_scope="" if exports_all else "the tiles shown and every fact's question",
        axis_titles=grid.axis_titles,
        figure_caption=_format_figure_caption(grid),
    )


def _predict_answers(
    context: RenderContext, grid: QuestionGrid, questions: tuple[Tokens, ...]
) -> list[Answer]:
    def is_shown_at(step: int) -> bool:
        # A partial grid scrolls during playback.
        return not grid.is_partial or build_question_grid(replace(context, step=step)) == grid

    get_expected = context.trained_run.syllabus.answers.get
    predictions = context.predict_answers(questions, is_shown_at)
    return [
        grade_answer(token, basis, get_expected(question, ()))
        for question, (token, basis) in zip(questions, predictions, strict=True)
    ]


def _build_page_figure(
    context: RenderContext,
    grid: QuestionGrid,
    questions: Sequence[Tokens],
    answers: Sequence[Answer],
) -> Figure:
    """Return the heatmap of `answers` to `questions`, which are in row-major order."""
    trained_run, theme, width = context.trained_run, context.theme, len(grid.columns)

    def split_rows(values: list[str]) -> list[list[str]]:
        return [values[start : start + width] for start in range(0, len(values), width)]

    outline_colours = {context.question: theme["foreground"]}
    if context.completed_fact:
        outline_colours.setdefault(context.completed_fact[:-1], theme["written"])
    hovers = None
    if context.include_hover:
        format_tile = partial(_format_tile_hover, context)
        hovers = split_rows(list(map(format_tile, questions, answers, strict=True)))
    row_labels, column_labels = grid.format_labels(trained_run.format_question_label)
    statuses = [answer.status for answer in answers]
    colours = {status: theme[status] for status in set(statuses)}
    windows = split_rows(list(map(trained_run.format_window, questions)))
    return build_heatmap(
        split_rows([colours[status] for status in statuses]),
        theme,
        rows=row_labels,
        columns=column_labels,
        text=split_rows([answer.label for answer in answers]),
        hovers=hovers,
        shapes=[
            build_outline(index % width, index // width, outline_colours[question])
            for index, question in enumerate(questions)
            if question in outline_colours
        ],
        click={"field": UiState.window.key, "tiles": windows},
        highlight=_build_highlight_map(context, grid),
        min_row_count=4,
    )


def _build_highlight_map(context: RenderContext, grid: QuestionGrid) -> HighlightMap | None:
    # In fast playback, a partial grid would send new keys with almost every frame.
    if grid.is_partial and context.is_fast_playback:
        return None
    templates = context.model.templates
    key = ("question_keys", grid.template, grid.row_page, grid.column_page, templates)
    tiles = context.trained_run.get_cached_transient(
        key, lambda: [list_question_keys(context, row) for row in grid.questions]
    )
    return {"rows": [row[0] for row in tiles]} if grid.is_list else {"tiles": tiles}


def _has_overview(context: RenderContext, grid: QuestionGrid) -> bool:
    """Return whether `grid` has several pages, and is small enough to draw in full."""
    row_count, column_count = grid.row_page.total, grid.column_page.total
    return (
        grid.is_partial
        and not grid.is_list
        and not context.trained_run.syllabus.text_segments
        and row_count * column_count <= _MAX_OVERVIEW_TILES
        and max(row_count, column_count) <= _MAX_OVERVIEW_AXIS_LENGTH
    )


def _build_overview_chart(context: RenderContext, grid: QuestionGrid) -> Chart:
    """Return all pages of `grid` as tiles without text, with the current page outlined."""
    trained_run, theme = context.trained_run, context.theme
    rows, columns = trained_run.get_grid_axes(grid.template)

    def create_evaluator() -> BatchEvaluator:
        questions = chain.from_iterable(replace(grid, rows=rows, columns=columns).questions)
        return BatchEvaluator(trained_run.model, list(questions), trained_run.syllabus.answers)

    evaluator = trained_run.get_cached(("overview", grid.template), create_evaluator, pinned=True)
    status_indices = evaluator.evaluate(context.step)
    status_counts = Counter(
        dict(zip(ANSWER_STATUSES, np.bincount(status_indices).tolist(), strict=False))
    )
    palette = [theme[status] for status in ANSWER_STATUSES]
    page_outline = build_outline(
        grid.column_page.start,
        grid.row_page.start,
        theme["foreground"],
        len(grid.columns),
        len(grid.rows),
    )
    zoom_in = ViewSwitch("Zoom in", {UiState.shows_whole_grid: False})
    figure = build_heatmap(
        IndexedColours(palette, status_indices.reshape(len(rows), len(columns)).tolist()),
        theme,
        rows=_format_sparse_labels(rows),
        columns=_format_sparse_labels(columns),
        shapes=[page_outline],
        click={
            "position_keys": [UiState.grid_row.key, UiState.grid_column.key],
            "fields": encode_fields(zoom_in.fields),
        },
        gap=0,
    )
    return DetailedChart(
        _TITLE,
        "Colour shows how it answers.",
        figure,
        build_table=lambda: Table(["basis", "questions"], list(status_counts.items())),
        legend=_build_legend(theme, status_counts),
        note=_format_note(f"All {len(rows):,} rows and {len(columns):,} columns", grid),
        view_switches=[zoom_in, *_list_layout_switches(grid)],
        input_hint="Click to zoom in.",
        build_full_table=lambda: _build_full_table(context, grid),
        axis_titles=grid.axis_titles,
        figure_caption="Each tile is a question. Colour shows what the model’s answer rests on.",
    )


def _format_sparse_labels(axis: Sequence[Tokens]) -> dict[int, str]:
    stride = math.ceil(len(axis) / _MAX_OVERVIEW_LABELS)
    return {index: format_tokens(axis[index]) for index in range(0, len(axis), stride)}


def _list_layout_switches(grid: QuestionGrid) -> list[ViewSwitch]:
    """Return the switch between the grid and the list, if the grid omits any question."""
    if grid.is_list_requested:
        return [ViewSwitch("Show grid", {UiState.shows_question_list: False})]
    if grid.unmatched_count:
        return [ViewSwitch("List all", {UiState.shows_question_list: True})]
    return []


def _format_caption(context: RenderContext, grid: QuestionGrid) -> str:
    if context.trained_run.run.fact_set.is_prose:
        return "The model continues sample passages."
    if grid.template is None:
        return "These are the model’s answers."
    if grid.is_list:
        return f"The model answers “{truncate(str(grid.template), 28)}”."
    axis_names = ["row"] * (len(grid.template.wildcards) - 1) + ["column"]
    return f"The model answers “{truncate(' '.join(grid.template.fill(axis_names)), 28)}”."


def _format_figure_caption(grid: QuestionGrid) -> str:
    question = f"“{grid.template}”" if grid.template else "a question"
    return f"Each tile holds the model’s answer to {question}. Colour shows what it rests on."


def _format_note(page_note: str, grid: QuestionGrid) -> str:
    """Return `page_note`, followed by the number of questions that `grid` omits."""
    if grid.is_list_requested:
        return page_note or f"All {format_count(grid.row_page.total, 'question')}"
    if not grid.unmatched_count:
        return page_note
    omitted = f"{format_count(grid.unmatched_count, 'other question')} not shown"
    return f"{page_note}, with {omitted}" if page_note else omitted


def _format_incorrect_guesses(answers: Sequence[Answer]) -> str:
    """Return a legend suffix that counts the incorrect guesses, or "" if there are none."""
    guesses = [answer for answer in answers if answer.status == "guessed"]
    incorrect_count = sum(guess.is_incorrect for guess in guesses)
    checked_count = sum(bool(guess.expected) for guess in guesses)
    if not incorrect_count:
        return ""
    if checked_count < len(guesses):
        return f", at least {incorrect_count} wrong"
    return ", all wrong" if incorrect_count == len(guesses) > 1 else f", {incorrect_count} wrong"


def _build_legend(
    theme: Theme, status_counts: Counter[str], guess_suffix: str = ""
) -> list[LegendEntry]:
    labels = {status: f"{status_counts[status]:,} {status}" for status in ANSWER_STATUSES}
    labels["guessed"] += f" (?){guess_suffix}"
    labels["wrong"] = f"{status_counts['wrong']:,} sure but wrong (✕)"
    statuses = [status for status in ANSWER_STATUSES if status_counts[status]] or ["recalled"]
    return [LegendEntry(theme[status], labels[status]) for status in statuses]


def _format_tile_hover(context: RenderContext, question: Tokens, answer: Answer) -> str:
    prediction = "no answer"
    if answer.token is not None:
        prediction = f"{format_tokens([answer.token])} ({answer.basis})"
    expectation = "No fact has this question."
    if answer.expected:
        split = context.trained_run.syllabus
        subset = "held out" if question in split.held_out_questions else "taught"
        if question in split.filtered_answers:
            subset = "some taught, some held out"
        tokens = (format_tokens([token]) for token in answer.expected[:_MAX_HOVER_ANSWERS])
        expectation = f"The right answer is {' or '.join(tokens)} ({subset})."
    return format_hover(format_tokens(question), f"The model gives {prediction}.", expectation)


def _build_table(questions: Sequence[Tokens], answers: Sequence[Answer]) -> Table:
    rows = [
        (format_tokens(question), answer.token or "", answer.basis, format_tokens(answer.expected))
        for question, answer in zip(questions, answers, strict=True)
    ]
    return Table(["question", "answer", "basis", "true answer"], rows)


def _can_export_all_tiles(grid: QuestionGrid) -> bool:
    return grid.is_list or grid.row_page.total * grid.column_page.total <= MAX_EXPORTED_TILES


def _build_full_table(context: RenderContext, grid: QuestionGrid) -> Table:
    """Return a row for each tile on any page of `grid`, then for the facts' other questions.

    `expected` and `right` are empty for a question that is not among the facts. Above
    `MAX_EXPORTED_TILES`, only the current page supplies tiles.
    """
    if _can_export_all_tiles(grid):
        rows, columns = context.trained_run.get_grid_axes(grid.template)
        grid = replace(grid, rows=rows, columns=columns)
    expected: dict[Tokens, Tokens] = dict.fromkeys(chain.from_iterable(grid.questions), ())
    expected.update(context.trained_run.syllabus.answers)
    answers = iter_answers(context.model, list(expected))
    records = [
        (
            format_tokens(question),
            token,
            basis,
            format_tokens(tokens),
            token in tokens if tokens else None,
        )
        for (question, tokens), (token, basis) in zip(expected.items(), answers, strict=True)
    ]
    return Table(["question", "answer", "basis", "expected", "right"], records)
