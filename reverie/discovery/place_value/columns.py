"""The column method for one question, as data that a page can draw.

Digits are integer values, least significant first, so index i is column i from the right.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reverie.discovery.place_value.numerals import Hypothesis, Operation, split_digits

_UNKNOWN_DIGIT = "\N{WHITE SQUARE}"
_SYMBOLS = {Operation.SUM: " + ", Operation.DIFFERENCE: " − ", Operation.PRODUCT: " × "}


class Row(NamedTuple):
    """A magnitude whose last digit is in column `shift`."""

    digits: tuple[int, ...]
    shift: int = 0

    def get_digit(self, column: int) -> int | None:
        """Return the digit in `column`, or None if that column is blank."""
        index = column - self.shift
        return self.digits[index] if 0 <= index < len(self.digits) else None


class Calculation(NamedTuple):
    """One pass over the columns. In a product, the second of `rows` is a single digit."""

    operation: Operation
    rows: tuple[Row, ...]
    carries: tuple[int, ...]
    """For each column, the carry into it or, in a difference, the borrow from it."""
    result: Row


class ColumnWorking(NamedTuple):
    """The calculations on magnitudes that lead to an answer."""

    base: int
    characters: Mapping[int, str]
    """The character of each digit value that has one."""
    partial_products: tuple[Calculation, ...]
    """One per digit of the right operand of a product; otherwise empty."""
    total: Calculation
    """The sum or difference, larger magnitude first in a difference, or the sum of the partials."""
    is_negative: bool

    def format_row(self, row: Row) -> str:
        """Return `row` in the facts' characters, with a box for a digit that has none."""
        return "".join(self.characters.get(digit, _UNKNOWN_DIGIT) for digit in reversed(row.digits))

    def format_carry(self, carry: int) -> str:
        """Return `carry` as a numeral in the facts' characters, or "" if it is 0."""
        return self.format_row(Row(split_digits(carry, self.base))) if carry else ""

    def describe_steps(self) -> list[str]:
        """Return one sentence per partial product and per column, in decimal digit values."""
        lines = [
            f"Partial product {index}: {' × '.join(map(self.format_row, partial.rows))} = "
            f"{self.format_row(partial.result)}, starting in column {index}."
            for index, partial in enumerate(self.partial_products, 1)
        ]
        if len(self.total.rows) > 1:
            lines += map(self._describe_column, range(len(self.total.carries)))
        return [*lines, "The result is negative."] if self.is_negative else lines

    def _describe_column(self, column: int) -> str:
        operation, rows, carries, result = self.total
        noun = "borrow" if operation is Operation.DIFFERENCE else "carry"
        terms = [str(digit) for row in rows if (digit := row.get_digit(column)) is not None]
        if carries[column]:
            terms.append(f"{noun} {carries[column]}")
        digit = result.get_digit(column) or 0
        outcome = str(digit)
        if (character := self.format_row(Row((digit,)))) != outcome:
            outcome += f", written {character}"
        prefix = f"Column {column + 1}: {_SYMBOLS[operation].join(terms)}"
        carry_out = carries[column + 1] if column + 1 < len(carries) else 0
        if not carry_out:
            return f"{prefix} gives {outcome}."
        if operation is Operation.DIFFERENCE:
            return f"{prefix} gives {outcome}, after borrowing {carry_out * self.base}."
        return f"{prefix} = {carry_out * self.base + digit}. Keep {outcome}, carry {carry_out}."


def build_column_working(hypothesis: Hypothesis, left: int, right: int) -> ColumnWorking:
    """Return the working for the values `left` and `right` under `hypothesis`."""
    operation, base = hypothesis.operation, hypothesis.base
    rows = [Row(split_digits(abs(value), base)) for value in (left, right)]
    partials: tuple[Calculation, ...] = ()
    if operation is Operation.PRODUCT:
        partials = tuple(
            _calculate_columns(operation, [rows[0], Row((digit,))], base)
            for digit in rows[1].digits
        )
        rows = [Row(partial.result.digits, shift) for shift, partial in enumerate(partials)]
        total = _calculate_columns(Operation.SUM, rows, base)
    elif left * (right if operation is Operation.SUM else -right) < 0:
        ordered_rows = rows if abs(left) >= abs(right) else rows[::-1]
        total = _calculate_columns(Operation.DIFFERENCE, ordered_rows, base)
    else:
        total = _calculate_columns(Operation.SUM, rows, base)
    is_negative = operation.compute_result(left, right) < 0
    return ColumnWorking(base, hypothesis.characters, partials, total, is_negative)


def _calculate_columns(operation: Operation, rows: Sequence[Row], base: int) -> Calculation:
    width = max(row.shift + len(row.digits) for row in rows)
    digits: list[int] = []
    carries = []
    carry = 0
    while len(digits) < width or carry:
        first, *others = (row.get_digit(len(digits)) or 0 for row in rows)
        operand = rows[1].digits[0] if operation is Operation.PRODUCT else sum(others)
        carries.append(abs(carry))
        carry, digit = divmod(operation.compute_result(first, operand) + carry, base)
        digits.append(digit)
    while len(digits) > 1 and not digits[-1]:
        digits.pop()
    return Calculation(operation, tuple(rows), tuple(carries), Row(tuple(digits)))
