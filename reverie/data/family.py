"""Generates a fictional family, whose relations follow from each other by rules."""

from itertools import product

from reverie.core.tokens import Tokens

_WOMEN = (
    "Ada Bea Cleo Dora Edith Fern Greta Hana Ines June Kira Lena Mina Nora Opal Pia Rosa Sana "
    "Tess Uma Vera Wren Yara Zoe"
)
_MEN = (
    "Abe Ben Carl Dev Emil Finn Gus Hugo Ivan Joel Kofi Leo Max Ned Omar Paul Raj Sam "
    "Theo Umar Vic Walt Yuri Zane"
)
_GENERATION_COUNT = 4
_COUPLES_PER_GENERATION = 6


def generate_family() -> list[Tokens]:
    """Return the facts of a family of 48, such as `Ada husband = Abe`. They never change.

    Every couple has a daughter and a son, who marry into two other couples' families. Saved runs
    refer to these facts by name, so neither they nor their order may be edited.
    """
    size = _COUPLES_PER_GENERATION
    women, men = _WOMEN.split(), _MEN.split()
    facts: list[Tokens] = []
    for generation, index in product(range(_GENERATION_COUNT), range(size)):
        first = generation * size
        wife, husband = women[first + index], men[first + index]
        facts += [(wife, "husband", "=", husband), (husband, "wife", "=", wife)]
        if not generation:
            continue
        # A different offset in each generation keeps cousins from marrying.
        son = men[first + (index + generation) % size]
        mother, father = women[first - size + index], men[first - size + index]
        for child, relation in ((wife, "daughter"), (son, "son")):
            facts += [(child, "mother", "=", mother), (child, "father", "=", father)]
            facts += [(mother, relation, "=", child), (father, relation, "=", child)]
        facts += [(wife, "brother", "=", son), (son, "sister", "=", wife)]
    return facts
