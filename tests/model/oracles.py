"""Brute-force oracles for what `reverie.reference` omits: the basis and the follow counts."""

from collections import Counter
from itertools import product

from reverie import CONTEXT


def compute_expected_basis(reference, facts, question, token):
    """Return the basis of `token` as the answer to `question`.

    `reference` must have been trained on `facts`, with no cell evicted.
    """
    if token is None:
        return "none"
    slot_cells = [
        cell
        for cell in reference.slot_cells
        if cell.slot_prefs.get(cell.bind(question), {}).get(token)
    ]
    is_stored = slot_cells or reference.cells[CONTEXT].get(question, {}).get(token)
    if is_stored and (*question, token) in facts:
        return "recalled"
    if any(fact[: len(question) + 1] == (*question, token) for fact in facts):
        return "guessed"
    for cell, fact in product(slot_cells, facts):
        if fact[-1] == token and cell.bind(fact[:-1]) == cell.bind(question):
            return "mirrored"
    return "guessed"


def count_followers(text, window):
    """Return how often each token follows the tuple `window` in the token sequence `text`."""
    size = len(window)
    return Counter(text[i] for i in range(size, len(text)) if tuple(text[i - size : i]) == window)
