"""The keys that link the parts of a heatmap to the same things elsewhere on the page."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from explorer.ui.context import RenderContext
from explorer.ui.highlight import make_binding_key, make_highlight_key
from reverie.core.tokens import Tokens, format_tokens


class HighlightBlock(TypedDict):
    """A rectangle of tiles that is outlined for any of `keys`, or any key with `prefix`."""

    row: int
    column: int
    row_count: int
    column_count: int
    keys: list[str]
    prefix: NotRequired[str]


class HighlightMap(TypedDict, total=False):
    """The keys of each row, column, tile and block. A hovered tile has those of all four."""

    rows: list[list[str]]
    columns: list[list[str]]
    tiles: list[list[list[str]]]
    blocks: list[HighlightBlock]


def list_token_keys(tokens: Iterable[str]) -> list[list[str]]:
    """Return the keys of each of `tokens`, for `HighlightMap.columns`."""
    return [[make_highlight_key("token", token)] for token in tokens]


def list_question_keys(context: RenderContext, questions: Sequence[Tokens]) -> list[list[str]]:
    """Return the keys of the bindings that each of `questions` has at `context.step`."""
    templates, is_prose = context.model.templates, context.trained_run.run.fact_set.is_prose

    def list_keys(question: Tokens) -> list[str]:
        keys = []
        for template in templates:
            values = template.match_values(question[-len(template) :] if is_prose else question)
            if values is not None:
                bindings = [template.to_binding(values)]
                # The unsorted values link the question to a compared model that has no symmetry.
                if template.symmetric and values not in bindings:
                    bindings.append(values)
                keys += [make_binding_key(template, binding) for binding in bindings]
        return keys or [make_highlight_key("binding", format_tokens(question))]

    return list(map(list_keys, questions))
