"""A fitted place value law, which answers only where all of its hypotheses agree."""

from collections.abc import Iterable
from dataclasses import dataclass

from reverie.core.tokens import format_token
from reverie.discovery.place_value.columns import ColumnWorking, build_column_working
from reverie.discovery.place_value.numerals import Hypothesis, Operation

type OperandGroup = tuple[str, str]
"""A set of questions: `("left", token)`, `("right", token)` or `("equal", "")`."""


def list_operand_groups(left: str, right: str) -> list[OperandGroup]:
    """Return the groups that contain the question with the tokens `left` and `right`."""
    groups = [("left", left), ("right", right)]
    return [*groups, ("equal", "")] if left == right else groups


@dataclass(frozen=True, eq=False)
class PlaceValueLaw:
    """Every hypothesis that the facts allow. A property is None where the hypotheses disagree."""

    hypotheses: tuple[Hypothesis, ...]
    fitted_indices: tuple[int, ...]
    """The indices of the facts that determined the hypotheses."""
    violation_indices: tuple[int, ...]
    """The indices of the facts whose answers contradict the law."""
    excluded_groups: frozenset[OperandGroup]
    """The groups in which the law abstains, because its violations there are systematic."""

    @property
    def operation(self) -> Operation | None:
        """The operation."""
        return _get_unanimous(hypothesis.operation for hypothesis in self.hypotheses)

    @property
    def base(self) -> int | None:
        """The base."""
        return _get_unanimous(hypothesis.base for hypothesis in self.hypotheses)

    @property
    def sign(self) -> str | None:
        """The prefix of negative numerals."""
        return _get_unanimous(hypothesis.sign for hypothesis in self.hypotheses)

    @property
    def digit_values(self) -> dict[str, int]:
        """The value of each character that the facts determine, in ascending order of value."""
        first, *others = (hypothesis.digit_values for hypothesis in self.hypotheses)
        return {
            character: value
            for character, value in sorted(first.items(), key=lambda item: item[1])
            if all(other.get(character) == value for other in others)
        }

    def predict(self, left: str, right: str) -> str | None:
        """Return the answer for the tokens `left` and `right`, or None to abstain."""
        if not self.excluded_groups.isdisjoint(list_operand_groups(left, right)):
            return None
        return _get_unanimous(hypothesis.predict(left, right) for hypothesis in self.hypotheses)

    def build_working(self, left: str, right: str) -> ColumnWorking | None:
        """Return the columns for the tokens `left` and `right`, or None if the law abstains.

        If several hypotheses remain, the working follows the first; all give the same answer.
        """
        hypothesis = self.hypotheses[0]
        left_value, right_value = hypothesis.parse_operand(left), hypothesis.parse_operand(right)
        if left_value is None or right_value is None or self.predict(left, right) is None:
            return None
        return build_column_working(hypothesis, left_value, right_value)

    def summarise(self) -> str:
        """Return a description of what was fitted and what was given."""
        base = f"base {self.base}" if self.base else "a base that the facts do not determine"
        sentences = [f"The answer is the {self.operation or 'result'} of two numerals in {base}."]
        digit_values = self.digit_values
        if digit_values and all(digit == str(value) for digit, value in digit_values.items()):
            sentences.append("The digits were found to have their usual values.")
        elif digit_values:
            pairs = (f"{format_token(digit)} = {value}" for digit, value in digit_values.items())
            sentences.append(f"Digit values: {', '.join(pairs)}.")
        if self.sign:
            sentences.append(f"The prefix {format_token(self.sign)} marks a negative number.")
        if len(digit_values) != self.base:
            sentences.append("It gives no answer that needs a digit or base it is unsure of.")
        if self.excluded_groups:
            sentences.append("It abstains on operands for which most taught facts contradict it.")
        sentences.append(
            "Positional notation and the three operations (sum, difference, product) are given, "
            "not discovered."
        )
        return " ".join(sentences)


def _get_unanimous[Value](values: Iterable[Value | None]) -> Value | None:
    iterator = iter(values)
    first = next(iterator)
    return first if first is not None and all(value == first for value in iterator) else None
