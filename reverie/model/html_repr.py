"""The HTML that a notebook displays for a model and for a prediction."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from reverie.cells.population import Population
from reverie.cells.types import CellType
from reverie.core.history import History
from reverie.core.settings import Settings
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens

_MAX_TOKEN_ROWS = 5


def render_model_html(
    settings: Settings, history: History, populations: Iterable[Population]
) -> str:
    """Return a summary of `settings` and `history`, with a table row for each of `populations`."""
    rows = [_summarise_population(cells, history.step) for cells in populations]
    names = ["cell type", "template", "cells in use", "writes"]
    table = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    summary = f"at step {history.step:,}, knowing {history.vocabulary_size:,} tokens"
    heading = Markup("<b>Reverie</b> {}<br>{}").format(summary, repr(settings))
    return _render_table(heading, table)


def render_prediction_html(
    question: Tokens,
    answer: str | None,
    basis: str,
    bindings: Mapping[Template, Tokens],
    ranking: Mapping[str, float],
    votes_by_type: Mapping[CellType, Mapping[str, float]],
) -> str:
    """Return the `answer` to `question`, with a table of the top tokens of `ranking`.

    The other parameters are the attributes of a `Prediction` that have the same names.
    """
    tokens = list(ranking)[:_MAX_TOKEN_ROWS]
    vote_columns = {
        str(cell_type): [votes.get(token, 0.0) for token in tokens]
        for cell_type, votes in votes_by_type.items()
    }
    scores = [ranking[token] for token in tokens]
    table: dict[str, Sequence[object]] = {"token": tokens, "score": scores, **vote_columns}
    details = basis
    if bindings:
        template, binding = next(iter(bindings.items()))
        details += f", binding {template.format_binding(binding)}"
    heading = Markup("{} <b>{}</b> ({})").format(
        format_tokens(question), answer or "nothing", details
    )
    return _render_table(heading, table)


def _summarise_population(cells: Population, step: int) -> tuple[str, str, int, int]:
    cell_count = cells.copies if cells.template else cells.allocator.count_allocated(step)
    rows = np.arange(len(cells.allocator.allocated_at))
    write_count = int(cells.table.count_writes(rows, step).sum())
    return str(cells.cell_type), str(cells.template or ""), cell_count, write_count


def _render_table(heading: Markup, table: Mapping[str, Sequence[object]]) -> str:
    import pandas as pd

    # The classes prevent a notebook from typesetting a `$` in a token as mathematics.
    body = f"<p>{heading}</p>{pd.DataFrame(table).to_html(index=False)}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
