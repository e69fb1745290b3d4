"""Positional numerals over arbitrary characters, and arithmetic on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

type Fact = tuple[str, str, str]
"""The left operand, the right operand and the answer."""

MAX_BASE = 16
MAX_OPERAND_LENGTH = 256
MAX_ANSWER_LENGTH = 2 * MAX_OPERAND_LENGTH


class Operation(StrEnum):
    """An operation, named by its result."""

    SUM = "sum"
    DIFFERENCE = "difference"
    PRODUCT = "product"

    def compute_result(self, left: Any, right: Any) -> Any:
        """Return the result for `left` and `right`, which are integers or integer arrays."""
        if self is Operation.SUM:
            return left + right
        return left - right if self is Operation.DIFFERENCE else left * right


def split_sign(token: str, sign: str | None) -> tuple[int, str]:
    """Return -1 if `token` starts with `sign` and 1 otherwise, and the remaining characters."""
    return (-1, token[1:]) if len(token) > 1 and token[0] == sign else (1, token)


def split_digits(magnitude: int, base: int) -> tuple[int, ...]:
    """Return the digits of the non-negative `magnitude` in `base`, least significant first."""
    digits = []
    while magnitude:
        magnitude, digit = divmod(magnitude, base)
        digits.append(digit)
    return tuple(digits) or (0,)


@dataclass(frozen=True)
class Hypothesis:
    """One interpretation of a template's facts."""

    operation: Operation
    base: int
    digit_values: Mapping[str, int]
    sign: str | None
    """The prefix of negative numerals, or None if the facts have none."""

    @cached_property
    def characters(self) -> dict[int, str]:
        """The character of each digit value that has one."""
        return {value: character for character, value in self.digit_values.items()}

    def parse_numeral(self, token: str) -> int | None:
        """Return the value of `token`, or None if it is not a canonical numeral or is too long."""
        factor, characters = split_sign(token, self.sign)
        if not 0 < len(characters) <= MAX_ANSWER_LENGTH:
            return None
        magnitude = 0
        for character in characters:
            digit = self.digit_values.get(character)
            if digit is None or not (magnitude or digit or len(token) == 1):
                return None
            magnitude = magnitude * self.base + digit
        return factor * magnitude

    def parse_operand(self, token: str) -> int | None:
        """Return `parse_numeral(token)`, or None above `MAX_OPERAND_LENGTH` characters."""
        return self.parse_numeral(token) if len(token) <= MAX_OPERAND_LENGTH else None

    def format_numeral(self, value: int) -> str | None:
        """Return the token for `value`, or None if it needs a character that is unknown."""
        prefix = self.sign if value < 0 else ""
        digits = split_digits(abs(value), self.base)
        if prefix is None or not self.characters.keys() >= set(digits):
            return None
        return prefix + "".join(map(self.characters.__getitem__, reversed(digits)))

    def compute_value(self, left: str, right: str) -> int | None:
        """Return the result for the tokens `left` and `right`, or None unless both parse."""
        left_value, right_value = self.parse_operand(left), self.parse_operand(right)
        if left_value is None or right_value is None:
            return None
        return int(self.operation.compute_result(left_value, right_value))

    def predict(self, left: str, right: str) -> str | None:
        """Return the answer token for the tokens `left` and `right`, or None if there is none."""
        value = self.compute_value(left, right)
        return None if value is None else self.format_numeral(value)
