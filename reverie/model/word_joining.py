"""Recognises a new multiword token that was typed without quotes."""

from itertools import combinations

from reverie.core.tokens import MAX_FACT_TOKENS, Tokens
from reverie.discovery.laws.place_value import PlaceValue
from reverie.model.reverie import Reverie


def join_unknown_words(model: Reverie, question: Tokens) -> Tokens | None:
    """Return `question` with adjacent unknown words joined, so that it matches a template.

    Return None if `question` already matches, or unless exactly one join does. Numerals are never
    joined: neither tokens with a digit, nor the operands of place value, which may be letters.
    """
    templates = model.templates
    if model.history.has_prose or any(template.match_values(question) for template in templates):
        return None
    if model.settings.place_value:
        templates = tuple(
            result.template
            for result in model.structure.template_results
            if not any(isinstance(law, PlaceValue) for law in result.laws)
        )
    if not templates or len(question) > MAX_FACT_TOKENS:
        return None
    is_joinable = [
        _is_word(token) and not model.history.contains_token(token) for token in question
    ]
    candidates = (
        (*question[:first], " ".join(question[first : last + 1]), *question[last + 1 :])
        for first, last in combinations(range(len(question)), 2)
        if all(is_joinable[first : last + 1])
    )
    matches = [
        candidate
        for candidate in candidates
        if any(template.match_values(candidate) for template in templates)
    ]
    return matches[0] if len(matches) == 1 else None


def _is_word(token: str) -> bool:
    return token[0].isalpha() and not any(map(str.isdigit, token))
