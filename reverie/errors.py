"""The exception for invalid input, and a factory for its usual message."""

import reprlib


class ReverieError(ValueError):
    """Invalid input. The message names the cause."""


class _ValueRepr(reprlib.Repr):
    """Abbreviates values, including integers that are too long for `repr` to convert."""

    def repr_int(self, x: int, level: int) -> str:
        if abs(x) < 10**self.maxlong:
            return repr(x)
        return f"{'a negative' if x < 0 else 'an'} integer of more than {self.maxlong} digits"


def make_value_error(subject: str, requirement: str, value: object) -> ReverieError:
    """Return an error stating that `subject` must be `requirement`, but got `value`."""
    return ReverieError(f"{subject} must be {requirement}, but got {_ValueRepr().repr(value)}.")
