"""Why a token is not a numeral of a fitted place value law."""

from typing import NamedTuple

from reverie.core.tokens import format_token
from reverie.discovery.place_value.law import PlaceValueLaw
from reverie.discovery.place_value.numerals import MAX_OPERAND_LENGTH, split_sign


class OperandError(NamedTuple):
    """The cause as display text, and the numeral that was probably meant, if there is one."""

    sentence: str
    correction: str | None = None


def find_operand_error(law: PlaceValueLaw, token: str) -> OperandError | None:
    """Return why no hypothesis of `law` parses the operand `token`, or None if one does."""
    if any(hypothesis.parse_operand(token) is not None for hypothesis in law.hypotheses):
        return None
    if len(token) > MAX_OPERAND_LENGTH:
        return OperandError(f"Place value reads numerals of up to {MAX_OPERAND_LENGTH} characters.")
    hypothesis = law.hypotheses[0]
    digit_values, characters = hypothesis.digit_values, split_sign(token, hypothesis.sign)[1]
    digits = "".join(
        character if character in digit_values else character.swapcase() for character in characters
    )
    name = format_token(token)
    for character in characters:
        if character not in digit_values and character.swapcase() not in digit_values:
            base = f" The facts are in base {law.base}." if law.base else ""
            return OperandError(
                f"In {name}, {format_token(character)} is not a digit that was taught.{base}"
            )
    zero = hypothesis.characters.get(0, "")
    magnitude = digits.lstrip(zero)
    correction = token.removesuffix(characters) + magnitude if magnitude else zero
    if digits != characters:
        cause = (
            f"Letter case matters: the taught digits spell {name} as {format_token(correction)}."
        )
    elif magnitude != digits and len(digits) > 1:
        cause = f"{name} has a leading zero, and place value reads only numerals without one."
    else:
        cause = f"{name} is zero with a sign, and place value reads zero only without one."
    return OperandError(cause, correction)
