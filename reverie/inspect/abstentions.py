"""Why a law that answers questions with unknown tokens abstains on one question."""

from collections.abc import Iterator
from typing import NamedTuple

from reverie.core.tokens import Tokens
from reverie.discovery.laws.base import Law
from reverie.discovery.laws.equality import Equality, count_pattern_facts, format_pattern_name
from reverie.discovery.laws.place_value import PlaceValue
from reverie.discovery.place_value.operand_errors import find_operand_error
from reverie.discovery.results import TemplateResult
from reverie.model.reverie import Reverie


class Abstention(NamedTuple):
    """The cause of an abstention as display text, and a corrected question if there is one."""

    law_type: type[Law]
    sentence: str
    corrected_question: Tokens | None = None


def find_abstention(model: Reverie, question: Tokens) -> Abstention | None:
    """Return why an active place value or equality law abstains on `question`, or None."""
    return next(_iter_abstentions(model, question), None)


def _iter_abstentions(model: Reverie, question: Tokens) -> Iterator[Abstention]:
    if not (model.settings.place_value or model.settings.operators):
        return
    for result in model.structure.template_results:
        if (values := result.template.match_values(question)) is None:
            continue
        for law in result.laws:
            if isinstance(law, PlaceValue):
                yield from _iter_operand_abstentions(law, result, values)
            elif isinstance(law, Equality) and law.is_total and not law.covers_pattern(values):
                yield Abstention(Equality, _describe_pattern(result, values, model.step))


def _iter_operand_abstentions(
    law: PlaceValue, result: TemplateResult, operands: Tokens
) -> Iterator[Abstention]:
    errors = [find_operand_error(law.numerals, operand) for operand in operands]
    corrections = [
        error.correction if error else operand
        for error, operand in zip(errors, operands, strict=True)
    ]
    question = None if None in corrections else result.template.fill(filter(None, corrections))
    for error in filter(None, errors):
        yield Abstention(PlaceValue, error.sentence, question)


def _describe_pattern(result: TemplateResult, values: Tokens, step: int) -> str:
    fact_count = count_pattern_facts(result.facts[: result.facts.count_taught(step)], values)
    cause = "has too few taught facts to settle its answer" if fact_count else "was never taught"
    name = format_pattern_name(values)
    return f"The answer depends on which tokens are equal, and the pattern {name} {cause}."
