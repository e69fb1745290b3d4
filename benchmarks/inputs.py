"""Seeded, generated inputs for the benchmarks."""

from random import Random


def generate_prose(word_count: int, vocabulary_size: int = 20_000) -> str:
    """Return pronounceable words with Zipf's frequencies. Every word occurs at least once."""
    rng, vocabulary = Random(0), dict[str, None]()
    while len(vocabulary) < vocabulary_size:
        syllables = (
            rng.choice("btdklmnprs") + rng.choice("aeiou") for _ in range(rng.randint(1, 4))
        )
        vocabulary["".join(syllables)] = None
    weights = [1 / rank for rank in range(1, vocabulary_size + 1)]
    words = rng.choices(list(vocabulary), weights, k=max(word_count - vocabulary_size, 0))
    return " ".join(rng.sample([*words, *vocabulary], len(words) + vocabulary_size))


def generate_sums(count: int, max_operand: int = 1000) -> list[str]:
    """Return `count` distinct facts such as `12 + 7 = 19`, with operands below `max_operand`."""
    pairs = (divmod(index, max_operand) for index in Random(0).sample(range(max_operand**2), count))
    return [f"{left} + {right} = {left + right}" for left, right in pairs]


def generate_long_facts(count: int) -> list[str]:
    """Return `count` random facts of 32 one-letter tokens, the longest that a fact may be."""
    rng = Random(0)
    return [" ".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=32)) for _ in range(count)]


def generate_random_facts(count: int, vocabulary_size: int, relation_count: int = 1) -> list[str]:
    """Return `count` facts with two operands and an answer that follows no law."""
    rng = Random(0)
    relations = [f"r{index}" for index in range(relation_count)] if relation_count > 1 else ["+"]
    words = [f"w{index}" for index in range(vocabulary_size)]
    return [
        f"{rng.choice(words)} {rng.choice(relations)} {rng.choice(words)} = {rng.choice(words)}"
        for _ in range(count)
    ]
