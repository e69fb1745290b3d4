"""Answers a list of questions in batches, as the rows of a table."""

from collections.abc import Callable, Sequence
from itertools import batched

from reverie.core.tokens import Tokens, format_tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.model.reverie import Reverie

_BATCH_SIZE = 20_000


def build_answer_rows(
    model: Reverie,
    split: DatasetSplit,
    questions: Sequence[Tokens],
    on_progress: Callable[[int], object] = lambda row_count: None,
) -> list[Sequence[str | None]]:
    """Return the headings question, answer and basis, then a row for each of `questions`.

    If `split` teaches several answers to one of them, the column taught_answers lists them all.
    `on_progress` is called after each batch with the number of questions in it.
    """
    answers: list[str | None] = []
    bases: list[str] = []
    for batch in batched(questions, _BATCH_SIZE, strict=False):
        predictions = model.predict_batch(batch)
        answers += predictions.tokens
        bases += predictions.bases
        on_progress(len(batch))
    columns: dict[str, Sequence[str | None]] = {
        "question": list(map(format_tokens, questions)),
        "answer": answers,
        "basis": bases,
    }
    taught_answers = list(map(split.get_taught_answers, questions))
    if any(len(tokens) > 1 for tokens in taught_answers):
        columns["taught_answers"] = list(map(format_tokens, taught_answers))
    return [tuple(columns), *zip(*columns.values(), strict=True)]
