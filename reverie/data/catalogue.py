"""The built-in fact sets. To add one, write a function and list it in BUILT_IN."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations, product
from threading import Lock

from cachetools import LRUCache, cached

from reverie.core.tokens import Tokens, tokenise
from reverie.data import generators
from reverie.data.fact_set import FactSet
from reverie.data.family import generate_family
from reverie.discovery.place_value.examples import generate_carrying_facts
from reverie.errors import make_value_error
from reverie.validation import validate_int

MAX_CLOCK_SIZE = 500
_MAX_CACHED_FACTS = 600_000

_PAINT_MIXES = {
    ("red", "yellow"): "orange",
    ("red", "blue"): "purple",
    ("red", "white"): "pink",
    ("red", "black"): "maroon",
    ("yellow", "blue"): "green",
    ("yellow", "white"): "cream",
    ("yellow", "black"): "olive",
    ("blue", "white"): "sky",
    ("blue", "black"): "navy",
    ("white", "black"): "grey",
}


def addition() -> FactSet:
    """Return the sums of 0 to 5."""
    return FactSet.of("Addition, 0 to 5", generators.generate_arithmetic("+", 6), "2 + 1 =")


def addition_with_a_typo() -> FactSet:
    """Return the sums of 0 to 5, with the incorrect fact `2 + 4 = 7`."""
    facts = _replace_answer(generators.generate_arithmetic("+", 6), "2 + 4 = 7")
    return FactSet.of("Addition with a typo", facts, "2 + 1 =")


def sisters() -> FactSet:
    """Return a relation whose questions have several answers."""
    families = [("Ada", "Bea", "Cleo"), ("Dina", "Eve"), ("Fay", "Gia", "Hana", "Ivy")]
    facts = [f"{a} sister = {b}" for family in families for a, b in permutations(family, 2)]
    return FactSet.of("Sisters: several answers", facts, "Ada sister =")


def subtraction() -> FactSet:
    """Return the differences of 0 to 5."""
    return FactSet.of("Subtraction, 0 to 5", generators.generate_arithmetic("-", 6), "3 - 1 =")


def build_multiplication() -> FactSet:
    """Return the products of 0 to 5."""
    return FactSet.of("Multiplication, 0 to 5", generators.generate_arithmetic("*", 6), "4 * 3 =")


def clock_addition(size: int = 12) -> FactSet:
    """Return addition modulo `size`. Raises ReverieError if `size` is out of range."""
    size = validate_int("The clock size", size, 2, MAX_CLOCK_SIZE)
    facts = generators.generate_modular("x+y", size)
    return FactSet.of("Clock addition", facts, f"{size - 1} + {(size - 1) // 2} =")


def build_three_operands() -> FactSet:
    """Return the sums of three operands from 0 to 3."""
    facts = [f"{a} + {b} + {c} = {a + b + c}" for a, b, c in product(range(4), repeat=3)]
    return FactSet.of("Three operands, 0 to 3", facts, "3 + 1 + 2 =")


def build_mixed_operators() -> FactSet:
    """Return the sums, differences and products of 0 to 3, interleaved."""
    rows = zip(*(generators.generate_arithmetic(symbol, 4) for symbol in "+-*"), strict=True)
    return FactSet.of("Mixed operators, 0 to 3", [fact for row in rows for fact in row], "3 - 1 =")


def build_colour_mixing() -> FactSet:
    """Return the mixes of five paints, a symmetric relation on words."""
    mixes = {order: mix for paints, mix in _PAINT_MIXES.items() for order in permutations(paints)}
    paints = sorted({paint for paints in mixes for paint in paints})
    facts = [f"{a} and {b} make {mixes.get((a, b), a)}" for a, b in product(paints, repeat=2)]
    return FactSet.of("Colour mixing", facts, "yellow and blue make")


def build_shuffled_clock() -> FactSet:
    """Return addition modulo 13, in shuffled order."""
    return FactSet.of(
        "Discover: a clock of 13",
        _shuffle_by_hash(generators.generate_modular("x+y", 13)),
        "9 + 8 =",
    )


def build_shuffles() -> FactSet:
    """Return the compositions of the permutations of four letters, in shuffled order."""
    return FactSet.of(
        "Discover: card shuffles",
        _shuffle_by_hash(generators.generate_permutation_group(4)),
        "badc then cabd =",
    )


def build_sentences() -> FactSet:
    """Return sentences of the patterns A-B-A and A-B-B."""
    facts = generators.generate_sentences(["ga", "li", "ni", "ta"], ["ti", "na", "gi", "la"])
    return FactSet.of("Discover: A-B-A sentences", facts, "echo wo fe")


def build_noisy_clock() -> FactSet:
    """Return addition modulo 13, with four incorrect answers."""
    facts = _shuffle_by_hash(generators.generate_modular("x+y", 13))
    for incorrect_fact in ("1 + 4 = 9", "8 + 8 = 1", "11 + 2 = 5", "10 + 7 = 0"):
        facts = _replace_answer(facts, incorrect_fact)
    return FactSet.of("Discover: a clock with errors", facts, "3 + 4 =")


def build_two_steps() -> FactSet:
    """Return sums and products modulo 5, with 24 expressions that compose them."""
    sums, products = (
        _shuffle_by_hash(table)[:12] for table in generators.generate_three_operand_tables(5)
    )
    facts = [
        *generators.generate_modular("x+y", 5),
        *generators.generate_modular("x*y", 5),
        *sums,
        *products,
    ]
    return FactSet.of("Discover: two steps, mod 5", facts, "( 2 + 4 ) * 3 =")


def build_family() -> FactSet:
    """Return the eight relations of a fictional family, which follow from each other by rules."""
    return FactSet.of("Discover: a family", generate_family(), "Tess father =")


def build_carrying() -> FactSet:
    """Return sums of operands below 100, with test sums whose operands are longer."""
    operands = [(478, 256), (999, 1), (305, 97), (4787, 2956), (86, 1234), (5555, 4445)]
    tests = [(str(left), "+", str(right), "=", str(left + right)) for left, right in operands]
    fact_set = FactSet.of("Discover: sums with carries", generate_carrying_facts(), "478 + 256 =")
    return fact_set.with_tests(tests)


def build_word_patterns() -> FactSet:
    """Return triples of words labelled ABA, ABB or AAB, with test triples of untaught words."""
    facts = _label_triples(["ga", "li", "ni", "ta"], ["ti", "na", "gi", "la"])
    fact_set = FactSet.of("Discover: word patterns", _shuffle_by_hash(facts), "wo fe wo is")
    return fact_set.with_tests(_label_triples(["wo", "de"], ["fe", "ko"]))


def build_times_table_with_a_typo() -> FactSet:
    """Return the products of 0 to 9, with the incorrect fact `7 * 8 = 54`."""
    facts = _replace_answer(generators.generate_arithmetic("*", 10), "7 * 8 = 54")
    return FactSet.of("Times table with a typo", facts, "7 * 8 =")


def build_no_facts() -> FactSet:
    """Return an empty fact set."""
    return FactSet.of("Empty: teach your own", [])


def _label_triples(a_words: Sequence[str], b_words: Sequence[str]) -> list[Tokens]:
    """Return facts such as `ga ti ga is ABA`, for each A in `a_words` and B in `b_words`."""
    return [
        (*(a if letter == "A" else b for letter in pattern), "is", pattern)
        for a, b, pattern in product(a_words, b_words, ("ABA", "ABB", "AAB"))
    ]


def _replace_answer(facts: Sequence[Tokens], replacement_text: str) -> list[Tokens]:
    """Return `facts` with `replacement_text` substituted for the fact with the same question."""
    replacement = tokenise(replacement_text)
    return [replacement if fact[:-1] == replacement[:-1] else fact for fact in facts]


def _shuffle_by_hash(facts: Sequence[Tokens]) -> list[Tokens]:
    """Return `facts` in a pseudorandom order that no release of Python or NumPy can change."""
    return sorted(facts, key=lambda fact: hashlib.sha256(" ".join(fact).encode()).digest())


# Links and lessons contain these keys, so a key and its facts never change.
BUILT_IN: dict[str, Callable[..., FactSet]] = {
    "addition": addition,
    "subtraction": subtraction,
    "multiplication": build_multiplication,
    "clock_addition": clock_addition,
    "three_operands": build_three_operands,
    "mixed_operators": build_mixed_operators,
    "colour_mixing": build_colour_mixing,
    "sisters": sisters,
    "addition_with_a_typo": addition_with_a_typo,
    "times_table_with_a_typo": build_times_table_with_a_typo,
    "shuffled_clock": build_shuffled_clock,
    "shuffles": build_shuffles,
    "sentences": build_sentences,
    "noisy_clock": build_noisy_clock,
    "two_steps": build_two_steps,
    "family": build_family,
    "carrying": build_carrying,
    "word_patterns": build_word_patterns,
    "no_facts": build_no_facts,
}


@cached(LRUCache(_MAX_CACHED_FACTS, lambda fact_set: len(fact_set.facts) + 1), lock=Lock())
def built_in(name: str, *arguments: int) -> FactSet:
    """Return a built-in fact set, which a link can name instead of listing its facts.

    Args:
        name: A key of `BUILT_IN`.
        *arguments: The set's parameters. Only clock_addition has one, its modulus.

    Returns:
        The fact set, with `origin` set to `name` and `arguments`.

    Raises:
        ReverieError: If `name` is unknown or an argument is out of range.

    >>> len(built_in("clock_addition", 5).facts)
    25
    """
    if name not in BUILT_IN:
        raise make_value_error("A built-in fact set", f"one of {', '.join(BUILT_IN)}", name)
    return replace(BUILT_IN[name](*arguments), origin=(name, *arguments))
