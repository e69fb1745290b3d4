"""Classification of an answer by its basis and its correctness."""

from reverie.core.tokens import Tokens

UNSURE_BASES = ("guessed", "none")
"""The bases of answers that no fact or law supports."""


def is_incorrect(token: str | None, expected_answers: Tokens) -> bool:
    """Return whether `token` contradicts `expected_answers`; False if either is missing."""
    return bool(expected_answers) and token is not None and token not in expected_answers


def get_answer_status(token: str | None, basis: str, expected_answers: Tokens) -> str:
    """Return "wrong" if `token` is incorrect although `basis` is sure, and otherwise `basis`."""
    if basis not in UNSURE_BASES and is_incorrect(token, expected_answers):
        return "wrong"
    return basis
