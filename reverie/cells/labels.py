"""The patterns of a population's rows, as tokens and as text."""

from collections.abc import Sequence

from reverie.cells.population import Population
from reverie.cells.slot import SlotCells
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.storage.arrays import Array


def get_patterns(cells: Population, rows: Array, vocabulary: Sequence[str]) -> list[Tokens]:
    """Return the pattern of each of `rows` of `cells`, with ids decoded by `vocabulary`.

    The pattern of a slot row is a question that has its binding.
    """
    patterns = [
        tuple(vocabulary[token] for token in ids) for ids in cells.get_pattern_token_ids(rows)
    ]
    if isinstance(cells, SlotCells):
        if cells.template.symmetric:
            # The table sorts by token id, which is not the display order.
            patterns = list(map(cells.template.to_binding, patterns))
        return list(map(cells.template.fill, patterns))
    return patterns


def describe_rows(cells: Population, rows: Array, vocabulary: Sequence[str]) -> list[str]:
    """Return the label of each of `rows` of `cells`, with ids decoded by `vocabulary`."""
    return [
        format_label(cells.template, pattern) for pattern in get_patterns(cells, rows, vocabulary)
    ]


def format_label(template: Template | None, pattern: Tokens) -> str:
    """Return `pattern` as text, or as its binding under `template` if there is one."""
    if template is None:
        return format_tokens(pattern)
    return f"{template} with {template.format_binding(template.bind(pattern) or ())}"
