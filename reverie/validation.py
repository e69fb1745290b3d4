"""Validation of the arguments of public functions."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral, Real

from reverie.errors import make_value_error


def validate_int(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return `value` as an `int` from `minimum` to `maximum`, inclusive.

    Raises `ReverieError`, naming the parameter `name`, if `value` is out of range or is not an
    integer. A `bool` is not accepted.
    """
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= minimum and (maximum is None or number <= maximum):
            return number
    bounds = f"of at least {minimum:,}" if maximum is None else f"from {minimum:,} to {maximum:,}"
    raise make_value_error(name, f"a whole number {bounds}", value)


def validate_float(name: str, value: object, minimum: float, maximum: float) -> float:
    """Return `value` as a `float` from `minimum` to `maximum`, inclusive.

    Raises `ReverieError`, naming the parameter `name`, if `value` is out of range, NaN or not a
    real number. A `bool` is not accepted.
    """
    if isinstance(value, Real) and not isinstance(value, bool):
        # An integer or a fraction beyond the range of float is out of bounds too.
        with suppress(OverflowError):
            if minimum <= (number := float(value)) <= maximum:
                return number
    raise make_value_error(name, f"a number from {minimum:g} to {maximum:g}", value)


def validate_collection[Item](name: str, value: Iterable[Item], example: str) -> Iterable[Item]:
    """Return `value` if it is an iterable of items.

    Raises `ReverieError`, showing `name` and `example`, otherwise. A string or a DataFrame is
    rejected because iterating over it yields characters or column names.
    """
    # A DataFrame can exist only if pandas is already imported.
    is_data_frame = isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))
    if is_data_frame or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise make_value_error(name, f"a list of {name}, such as {example}", value)
    return value
