"""Deterministic tables that discovery was not designed for, to measure its error rate."""

import math
import operator
from collections.abc import Callable
from itertools import product

from reverie.core.tokens import Tokens

type Operation = Callable[[int, int], object]

# Each entry maps a name to the operand range and the operation.
TABLES: dict[str, tuple[range, Operation]] = {
    "x < y, 0 to 19": (range(20), operator.lt),
    "x >= y, 0 to 11": (range(12), operator.ge),
    "x == y, 0 to 19": (range(20), operator.eq),
    "sign of x-y, 0 to 19": (range(20), lambda x, y: (x > y) - (x < y)),
    "x divides y, 1 to 24": (range(1, 25), lambda x, y: y % x == 0),
    "x+y > 20, 0 to 19": (range(20), lambda x, y: x + y > 20),
    "coprime, 1 to 20": (range(1, 21), lambda x, y: math.gcd(x, y) == 1),
    "min, 0 to 19": (range(20), min),
    "min, 0 to 9": (range(10), min),
    "max, 0 to 29": (range(30), max),
    "gcd, 1 to 24": (range(1, 25), math.gcd),
    "gcd, 1 to 12": (range(1, 13), math.gcd),
    "lcm, 1 to 15": (range(1, 16), math.lcm),
    "x mod y, 1 to 20": (range(1, 21), operator.mod),
    "x // y, 1 to 20": (range(1, 21), operator.floordiv),
    "x and y, 0 to 15": (range(16), operator.and_),
    "x or y, 0 to 31": (range(32), operator.or_),
    "x+y capped at 20, 0 to 19": (range(20), lambda x, y: min(x + y, 20)),
    "x+y capped at 30, 0 to 19": (range(20), lambda x, y: min(x + y, 30)),
    "x+y capped at 12, 0 to 9": (range(10), lambda x, y: min(x + y, 12)),
    "x*y capped at 50, 0 to 14": (range(15), lambda x, y: min(x * y, 50)),
    "x-y floored at 0, 0 to 19": (range(20), lambda x, y: max(x - y, 0)),
    "x-y clamped to 5, 0 to 19": (range(20), lambda x, y: max(-5, min(x - y, 5))),
    "floor of the mean, 0 to 19": (range(20), lambda x, y: (x + y) // 2),
    "floor of the mean, 0 to 29": (range(30), lambda x, y: (x + y) // 2),
    "tens of x+y, 0 to 29": (range(30), lambda x, y: (x + y) // 10),
    "x+y below 30, else x-y, 0 to 19": (range(20), lambda x, y: x + y if x + y < 30 else x - y),
    "x+y below 30, else x-y, 0 to 22": (range(23), lambda x, y: x + y if x + y < 30 else x - y),
    "x+y below 30, else x-y, 0 to 29": (range(30), lambda x, y: x + y if x + y < 30 else x - y),
    "x+y if x < y, else x-y, 0 to 19": (range(20), lambda x, y: x + y if x < y else x - y),
    "x+y if x is even, else x-y, mod 23": (
        range(23),
        lambda x, y: (x - y if x % 2 else x + y) % 23,
    ),
    "x+y if x < 17, else x*y, mod 19": (range(19), lambda x, y: (x + y if x < 17 else x * y) % 19),
    "x+y, plus 1 if both exceed 14, 0 to 19": (range(20), lambda x, y: x + y + (min(x, y) > 14)),
    "x+y mod 23, doubles 0": (range(23), lambda x, y: 0 if x == y else (x + y) % 23),
    "x+y mod 23, doubles x": (range(23), lambda x, y: x if x == y else (x + y) % 23),
    "x+y, doubles 4x, 0 to 14": (range(15), lambda x, y: 4 * x if x == y else x + y),
    "x*y mod 17, doubles 1": (range(17), lambda x, y: 1 if x == y else x * y % 17),
    "x+y mod 23, row 5 is 0": (range(23), lambda x, y: 0 if x == 5 else (x + y) % 23),
    "x+y mod 23, column 7 is x*x": (range(23), lambda x, y: (x * x if y == 7 else x + y) % 23),
    "x+y mod 23, 0 where x = y+1": (range(23), lambda x, y: 0 if x == y + 1 else (x + y) % 23),
    "x+y mod 19, plus 1 where x = y+2": (range(19), lambda x, y: (x + y + (x == y + 2)) % 19),
    "x+y below 18, else x-y, 0 to 11": (range(12), lambda x, y: x + y if x + y < 18 else x - y),
    "digit sum of x+y, 0 to 19": (range(20), lambda x, y: sum(map(int, str(x + y)))),
    "x unless equal, else 0, 0 to 19": (range(20), lambda x, y: 0 if x == y else x),
    "distance on a clock of 24": (range(24), lambda x, y: min((x - y) % 24, (y - x) % 24)),
    "x to the y, mod 13": (range(13), lambda x, y: pow(x, y, 13)),
    "binomial coefficient, 0 to 14": (range(15), math.comb),
}


def build_table(operands: range, operation: Operation) -> list[Tokens]:
    """Return the fact `x o y = operation(x, y)` for every pair from `operands`."""
    return [
        (str(x), "o", str(y), "=", str(operation(x, y))) for x, y in product(operands, repeat=2)
    ]
