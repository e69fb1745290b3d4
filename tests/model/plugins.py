"""Cell types and laws that the tests register, written with public names only."""

from itertools import product

import reverie

MAXIMUM_FACTS = [f"{a} + {b} = {max(a, b)}" for a, b in product(range(8), repeat=2) if a + b != 7]


def match_first_token(window):
    return [window[:1]]


def match_numbers(window):
    """Yield the sorted numbers of `window`, and then its newest number alone."""
    numbers = [token for token in window if token.isdigit()]
    yield sorted(numbers)
    yield numbers[-1:]


def fit_maximum(facts):
    def compute_maximum(values):
        return max(values, key=int) if all(map(str.isdigit, values)) else None

    return compute_maximum


def register_examples():
    reverie.register_cell_type("first", match_first_token, activation=0.1)
    reverie.register_cell_type("numbers", match_numbers, max_patterns=2, pool_weight=2)
    reverie.register_law("maximum", fit_maximum, summary="The answer is the largest operand.")
