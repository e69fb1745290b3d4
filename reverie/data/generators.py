"""Generates tables of facts for the built-in sets, the experiments and the benchmarks."""

import operator
from collections.abc import Callable, Sequence
from itertools import permutations, product
from random import Random

from reverie.core.tokens import Tokens

_ARITHMETIC_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# The operator token of each formula, and its value before reduction by the modulus.
_MODULAR_FORMULAS: dict[str, tuple[str, Callable[[int, int, int], int]]] = {
    "x+y": ("+", lambda x, y, _: x + y),
    "x-y": ("-", lambda x, y, _: x - y),
    "x*y": ("*", lambda x, y, _: x * y),
    "x/y": ("/", lambda x, y, modulus: x * pow(y, -1, modulus)),
    "x^2+y^2": ("o", lambda x, y, _: x * x + y * y),
    "x^3+xy": ("o", lambda x, y, _: x**3 + x * y),
}
_RELATION_DENSITY = 0.12


def generate_arithmetic(symbol: str, size: int) -> list[Tokens]:
    """Return the table of `symbol`, which is +, - or *, for operands in `range(size)`."""
    evaluate = _ARITHMETIC_OPERATORS[symbol]
    pairs = product(range(size), repeat=2)
    return [(str(a), symbol, str(b), "=", str(evaluate(a, b))) for a, b in pairs]


def generate_modular(formula: str, modulus: int) -> list[Tokens]:
    """Return the table of `formula`, such as `x+y`, modulo `modulus`.

    `x/y` needs a prime `modulus`, and omits division by 0.
    """
    symbol, evaluate = _MODULAR_FORMULAS[formula]
    tokens = [str(number) for number in range(modulus)]
    min_y = 1 if symbol == "/" else 0
    return [
        (tokens[x], symbol, tokens[y], "=", tokens[evaluate(x, y, modulus) % modulus])
        for x, y in product(range(modulus), range(min_y, modulus))
    ]


def generate_permutation_group(size: int) -> list[Tokens]:
    """Return the composition table of the permutations of `size` letters, at most 7."""
    names = {order: "".join("abcdefg"[i] for i in order) for order in permutations(range(size))}
    return [
        (names[first], "then", names[second], "=", names[tuple(first[i] for i in second)])
        for first, second in product(names, repeat=2)
    ]


def generate_quaternions() -> list[Tokens]:
    """Return the multiplication table of the group Q8, in which 16 of the 28 pairs commute."""

    def format_element(unit: int, is_negative: bool) -> str:
        return f"m{'eijk'[unit]}" if is_negative else "eijk"[unit]

    facts: list[Tokens] = []
    signs = (False, True)
    for a, b, is_a_negative, is_b_negative in product(range(4), range(4), signs, signs):
        # A product of imaginary units is positive only in the cyclic order i, j, k.
        is_product_negative = a > 0 and b > 0 and (b - a) % 3 != 1
        result = format_element(a ^ b, is_a_negative ^ is_b_negative ^ is_product_negative)
        left, right = format_element(a, is_a_negative), format_element(b, is_b_negative)
        facts.append((left, "*", right, "=", result))
    return facts


def generate_three_operand_tables(modulus: int) -> tuple[list[Tokens], list[Tokens]]:
    """Return the tables of `a + b + c` and of `( a + b ) * c`, modulo `modulus`."""
    triples = list(product(range(modulus), repeat=3))
    return (
        [tuple(f"{a} + {b} + {c} = {(a + b + c) % modulus}".split()) for a, b, c in triples],
        [tuple(f"( {a} + {b} ) * {c} = {(a + b) * c % modulus}".split()) for a, b, c in triples],
    )


def generate_sentences(a_words: Sequence[str], b_words: Sequence[str]) -> list[Tokens]:
    """Return `echo A B A` and `stutter A B B` for each A in `a_words` and B in `b_words`."""
    return [
        fact
        for a, b in product(a_words, b_words)
        for fact in (("echo", a, b, a), ("stutter", a, b, b))
    ]


def generate_relations(relation_count: int, entity_count: int, rng: Random) -> list[Tokens]:
    """Return `relation_count` sparse yes-or-no relations on `entity_count` entities, from `rng`.

    Every third relation is symmetric, and its name starts with `mutual`.
    """
    facts: list[Tokens] = []
    pairs = list(product(range(entity_count), repeat=2))
    for index in range(relation_count):
        is_symmetric = index % 3 == 0
        candidates = [(a, b) for a, b in pairs if (a < b if is_symmetric else a != b)]
        related = {pair for pair in candidates if rng.random() < _RELATION_DENSITY}
        if is_symmetric:
            related |= {(b, a) for a, b in related}
        name = f"mutual{index}" if is_symmetric else f"oneway{index}"
        facts += [
            (f"p{a}", name, f"p{b}", "=", "yes" if (a, b) in related else "no") for a, b in pairs
        ]
    return facts


def generate_random_table(size: int, rng: Random) -> list[Tokens]:
    """Return a binary operation on `range(size)` whose results are drawn from `rng`."""
    return [
        (str(a), "o", str(b), "=", str(rng.randrange(size)))
        for a, b in product(range(size), repeat=2)
    ]


def add_label_noise(facts: Sequence[Tokens], fraction: float, rng: Random) -> list[Tokens]:
    """Return `facts` with `fraction` of the answers replaced by other answers, using `rng`."""
    answers = list(dict.fromkeys(fact[-1] for fact in facts))
    noisy_facts = list(facts)
    for index in rng.sample(range(len(facts)), round(fraction * len(facts))):
        *question, answer = facts[index]
        alternatives = [other for other in answers if other != answer]
        noisy_facts[index] = (*question, rng.choice(alternatives))
    return noisy_facts
