"""Converts the changes made in a table of facts to edits of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from reverie import Reverie, ReverieError
from reverie.core.tokens import Tokens, format_tokens
from reverie.data.dataset_split import Edit
from reverie.data.readers.lines import parse_fact


def convert_table_changes(
    model: Reverie, rows: Sequence[Tokens], changes: Mapping[str, Any]
) -> tuple[list[Edit], list[str]]:
    """Return the edits for every valid row, and a message for each row that was not applied.

    Args:
        model: Its known tokens need no quotes.
        rows: The facts that the table showed before any change.
        changes: `deleted_rows` (indices), `edited_rows` (index to changed cells) and `added_rows`
            (cells). The cells are `question` and `answer`.
    """
    deleted = changes["deleted_rows"]
    edits, messages = [Edit(rows[index], None) for index in deleted], []
    changed: list[tuple[Tokens | None, Mapping[str, Any]]] = [
        (
            old := rows[int(index)],
            {"question": format_tokens(old[:-1]), "answer": format_tokens(old[-1:]), **cells},
        )
        for index, cells in changes["edited_rows"].items()
        if int(index) not in deleted
    ]
    changed += [(None, cells) for cells in changes["added_rows"]]
    for original, cells in changed:
        question, answer = ((cells.get(name) or "").strip() for name in ("question", "answer"))
        if not (original or question or answer):
            continue
        try:
            if (fact := _parse_row(model, question, answer)) != original:
                edits.append(Edit(original, fact))
        except ReverieError as error:
            label = question or answer or format_tokens(original or ())
            messages.append(f"The row “{label[:40]}” is not applied yet. {error}")
    return edits, messages


def _parse_row(model: Reverie, question: str, answer: str) -> Tokens:
    if not question or not answer:
        raise ReverieError("A fact needs both a question and an answer.")
    # The answer cell is one token, with or without quotes.
    tokens = model.tokenise(answer)
    return parse_fact(
        f"{question} {format_tokens(tokens if len(tokens) == 1 else [answer])}",
        model.multiword_tokens,
    )
