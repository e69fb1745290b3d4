"""Templates fitted to the structure of a list of facts."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from operator import itemgetter

from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.core.tokens import Tokens, is_numeral

MAX_TEMPLATES = 48


def fit_templates(facts: Iterable[Tokens], relations: Collection[str] = ()) -> list[Template]:
    """Return up to `MAX_TEMPLATES` templates, those that cover the most `facts` first.

    Symbols and relation names are fixed, and all other tokens are wildcards. `relations` lists the
    relation names if they are known, as from a table's columns.

    >>> [str(t) for t in fit_templates([("3", "*", "4", "=", "12")])]
    ['* "*" * =']
    """
    facts_by_length: dict[int, list[Tokens]] = defaultdict(list)
    for fact in facts:
        facts_by_length[len(fact)].append(fact)
    pattern_counts: Counter[tuple[str | int, ...]] = Counter()
    for length, group in facts_by_length.items():
        # zip(*group) would create an iterator for each of a million facts.
        columns = [list(map(itemgetter(index), group)) for index in range(length)]
        fixed_tokens = _find_fixed_tokens(list(map(set, columns)), len(group), relations)
        masked_columns = (
            map({token: token for token in tokens}.get, column, repeat(SLOT_WILDCARD))
            for column, tokens in zip(columns, fixed_tokens, strict=False)
        )
        pattern_counts.update(zip(*masked_columns, strict=True))
    patterns = [pattern for pattern, _ in pattern_counts.most_common() if SLOT_WILDCARD in pattern]
    return [Template(pattern) for pattern in patterns[:MAX_TEMPLATES]]


def _find_fixed_tokens(
    vocabularies: Sequence[set[str]], fact_count: int, relations: Collection[str]
) -> list[set[str]]:
    """Return the fixed tokens at each question position, given the tokens at each position."""
    *positions, answers = vocabularies
    if relations:
        return [tokens if tokens <= {*relations, "="} else set() for tokens in positions]
    max_relation_count = min(MAX_TEMPLATES, max(map(len, positions)) - 1, max(1, fact_count // 3))
    fixed_tokens = []
    for tokens in positions:
        other_tokens = answers.union(
            *(other for other in positions if len(other) > 1 and other is not tokens)
        )
        is_relation = (
            len(tokens) <= max_relation_count
            and not any(map(is_numeral, tokens))
            and tokens.isdisjoint(other_tokens)
        )
        fixed_tokens.append(tokens if is_relation else set(filter(is_sign, tokens)))
    return fixed_tokens


def is_sign(token: str) -> bool:
    """Return whether `token` is ASCII punctuation or a mathematical symbol."""
    return (
        bool(token)
        and not any(character.isalnum() for character in token)
        and (token.isascii() or unicodedata.category(token[0]) == "Sm")
    )
