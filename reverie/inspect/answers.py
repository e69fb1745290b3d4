"""The answers to any number of questions, in bounded memory."""

from collections.abc import Iterator, Sequence

from reverie.core.tokens import Tokens
from reverie.model.reverie import Reverie

_BATCH_SIZE = 20_000


def iter_answers(model: Reverie, questions: Sequence[Tokens]) -> Iterator[tuple[str | None, str]]:
    """Yield the token and the basis with which `model` answers each of `questions`."""
    for start in range(0, len(questions), _BATCH_SIZE):
        batch = model.predict_batch(questions[start : start + _BATCH_SIZE])
        yield from zip(batch.tokens, batch.bases, strict=True)
