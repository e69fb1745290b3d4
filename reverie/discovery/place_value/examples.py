"""The built-in facts that demonstrate carrying."""

from reverie.core.tokens import Tokens

_FACT_COUNT = 60


def generate_carrying_facts() -> list[Tokens]:
    """Return 60 distinct sums of operands below 100, most of which need a carry.

    Saved runs refer to these facts, so they come from a fixed formula and must not change.
    """
    pairs = (((37 * i + 27) % 100, (11 * i * i + 23 * i + 15) % 97) for i in range(_FACT_COUNT))
    return [(str(left), "+", str(right), "=", str(left + right)) for left, right in pairs]
