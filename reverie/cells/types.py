"""The enumeration of cell types, and the registry of those that match patterns in a window."""

from enum import IntEnum
from functools import cache
from hashlib import blake2b
from typing import Any, NamedTuple

from reverie.cells.function_selector import FunctionSelector
from reverie.cells.matching import EachToken, NewestTokens
from reverie.core.plugins import Registry
from reverie.errors import make_value_error

CONTEXT_MATCH_ACTIVATION_BOOST = 1.0


class CellTypeSpec(NamedTuple):
    """The arguments of `register_cell_type`."""

    selector: NewestTokens | EachToken | FunctionSelector
    activation: float
    max_total_activation: float
    """An upper bound on the sum of the activations for one window."""
    pool_weight: int
    colours: tuple[str, str] | None


CELL_TYPES = Registry[CellTypeSpec]("cell type")


class CellType(IntEnum):
    """A type of cell. Its `str` is its name in lower case.

    Run files, links, lessons and CSS variables use that string, so renaming a member changes
    those formats. A plug-in's type is also an instance, but iterating over the class omits it.
    """

    SENSORY = 0
    PAIR = 1
    TRACE = 2
    CONTEXT = 3
    SLOT = 4
    OPERATOR = 5
    VECTOR = 6
    COMPOSED = 7

    def __str__(self) -> str:
        return self.name.lower()

    __repr__ = __str__

    def __reduce_ex__(self, proto: object) -> tuple[Any, ...]:
        return get_cell_type, (str(self),)

    @classmethod
    def parse(cls, value: object) -> CellType:
        """Return the type whose number or name is `value`. Raises `ReverieError` if none is."""
        if isinstance(value, cls):
            return value
        for cell_type in cls:
            if value in (cell_type, str(cell_type)):
                return cell_type
        if not isinstance(value, str):
            raise make_value_error("A cell type", f"one of {', '.join(map(str, cls))}", value)
        CELL_TYPES.get(value)
        return get_cell_type(value)


@cache
def get_cell_type(name: str) -> CellType:
    """Return the one `CellType` of the lower-case `name`, whether or not it is registered."""
    if name.upper() in CellType.__members__:
        return CellType[name.upper()]
    # A digest gives the same number in every process, whatever the order of registration.
    number = len(CellType) + int.from_bytes(blake2b(name.encode(), digest_size=6).digest())
    cell_type = int.__new__(CellType, number)
    cell_type._name_, cell_type._value_ = name.upper(), number
    return cell_type


SENSORY, PAIR, TRACE, CONTEXT, SLOT, OPERATOR, VECTOR, COMPOSED = CellType
LAW_TYPES = (OPERATOR, VECTOR, COMPOSED)
"""The types of the laws that discovery finds. The others learn by writing preferences."""
