"""Checks for results that indicate a wrong reading."""

from reverie.core.tokens import Tokens, format_tokens
from reverie.data.readers.lines import ASKING_SIGNS
from reverie.data.readers.options import Recipe
from reverie.data.readers.result import ReadChoice, ReadResult

_MIN_FACTS = 3
_SAMPLE_SIZE = 200
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))


def check_plausibility(reading: ReadResult, explicit: Recipe) -> None:
    """Record an ambiguity if the answers are all equal or punctuation, or brackets are split.

    A reading is accepted as it is if the caller's `explicit` recipe already prescribes it.
    """
    recipe, facts = reading.recipe, reading.facts
    option = {"lines": "shape", "table": "columns", "grid": "row_labels"}.get(recipe.shape or "")
    if not facts or option is None or getattr(explicit, option) is not None:
        return
    accept = {option: getattr(recipe, option)}
    example = format_tokens(facts[0])[:80]
    if recipe.pairs and recipe.shape == "table" and not recipe.complete:
        reading.record_ambiguity(
            "Every pair has the answer yes, so a model that always says yes would score 100%.",
            ReadChoice("Teach the unlisted pairs as no", {"complete": True}),
            ReadChoice("Read triples, not pairs", {"pairs": False}),
            ReadChoice("Teach only the listed pairs", accept),
        )
        return
    answer = facts[0][-1]
    sample = facts[:_SAMPLE_SIZE]
    if all(fact[-1] == answer for fact in facts) and len(set(facts)) >= _MIN_FACTS:
        cause = f"Every answer is the same token, as in {example}"
    elif recipe.shape == "lines" and 2 * sum(map(_ends_with_punctuation, sample)) > len(sample):
        cause = f"Most answers are punctuation, as in {example}"
    elif 2 * sum(map(_has_split_brackets, sample)) > len(sample):
        cause = f"Brackets are split between tokens, as in {example}"
    else:
        return
    choices = [ReadChoice("Keep these facts", accept)]
    if recipe.shape == "lines":
        choices.append(ReadChoice("Read as prose", {"shape": "words"}))
    elif recipe.delimiter:
        choices.append(ReadChoice("Read each line as one fact", {"shape": "lines"}))
    reading.record_ambiguity(f"{cause}, so the file may be misread.", *choices)


def _ends_with_punctuation(fact: Tokens) -> bool:
    return fact[-1] in (",", ".", ";", "!", "?") and fact[-2] not in ASKING_SIGNS


def _has_split_brackets(fact: Tokens) -> bool:
    """Return whether the answer, or a longer token of the question, has an unmatched bracket."""
    tokens = [token for token in fact[:-1] if len(token) > 1] + [fact[-1]]
    return any(
        token.count(opening) != token.count(closing)
        for token in tokens
        for opening, closing in _BRACKETS
    )
