"""Table cells as tokens: trimmed, with spreadsheet number formats undone in numeric columns."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache

from reverie.core.tokens import normalise
from reverie.data.readers.result import ReadChoice, ReadResult

_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)?")
_TRAILING_ZEROS = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]+)?[eE][+-][0-9]{2}")
_COMMA_DECIMAL = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:[. ][0-9]{3})+),[0-9]+(?:E[+-]\d\d)?")
_POINT_DECIMAL = re.compile(r"-?[0-9]*\.[0-9]+")
_COMMA_GROUPS = re.compile(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_POINT_GROUPS = re.compile(r"-?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_SPACE_GROUPS = re.compile(r"-?[1-9][0-9]{0,2}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?")
_ASCII_DIGITS = str.maketrans("０１２３４５６７８９．－", "0123456789.-")
_DIGIT_TRIPLES = re.compile(r"[0-9]{3}(?: [0-9]{3})+")


def clean_text(cell: str) -> str:
    """Return `cell` in NFC, with collapsed whitespace and no zero-width characters."""
    text = " ".join(normalise(cell).replace("\u200b", "").replace("\ufeff", "").split())
    if not text.isascii() and is_number(number := text.translate(_ASCII_DIGITS)):
        return number
    return text


def is_number(cell: str) -> bool:
    """Return whether the trimmed `cell` is a number in any spreadsheet format."""
    return _NUMBER.fullmatch(cell) is not None


class CellCleaner(dict[str, str]):
    """A cache that maps a cell to its token, or to "" if the cell is empty."""

    def __init__(self, decimal_comma: bool | None, group_marks: str, trims_zeros: bool) -> None:
        super().__init__()
        self._decimal_comma = decimal_comma
        self._group_marks = group_marks
        self._trims_zeros = trims_zeros

    def __missing__(self, cell: str) -> str:
        token = cell
        if not (cell.isascii() and cell.isalnum()):
            token = clean_text(cell)
            if is_number(token):
                token = self._format_number(token)
        self[cell] = token
        return token

    def _format_number(self, token: str) -> str:
        if " " in self._group_marks and _SPACE_GROUPS.fullmatch(token):
            token = token.replace(" ", "").replace("'", "")
        if "." in self._group_marks and _POINT_GROUPS.fullmatch(token):
            token = token.replace(".", "")
        if self._decimal_comma and _COMMA_DECIMAL.fullmatch(token):
            token = token.replace(".", "").replace(",", ".")
        elif self._decimal_comma is False and _COMMA_GROUPS.fullmatch(token):
            token = token.replace(",", "")
        if self._trims_zeros and _SCIENTIFIC.fullmatch(token):
            token = f"{Decimal(token).normalize():f}"
        if self._trims_zeros and (match := _TRAILING_ZEROS.fullmatch(token)):
            token = match[1]
        return token


def create_cleaners(
    columns: Iterable[Sequence[str]], decimal_comma: bool | None
) -> list[CellCleaner]:
    """Return a cleaner for each of `columns`, which hold trimmed sample cells.

    A format is undone only in a numeric column, and only if no two of its values would merge.
    """
    get_cleaner = cache(CellCleaner)
    cleaners = []
    for column in columns:
        values = set(column) - {""}
        numbers = set(filter(is_number, values))
        # One text value is allowed for the header.
        if len(values) - len(numbers) > max(1, len(numbers) / 2):
            cleaners.append(get_cleaner(decimal_comma, "", False))
            continue
        group_marks = ""
        # `100 200` could be two numbers, unless another value shows that spaces group digits.
        if any(_SPACE_GROUPS.fullmatch(x) and not _DIGIT_TRIPLES.fullmatch(x) for x in numbers):
            group_marks += " "
        has_point_decimals = any(
            _POINT_DECIMAL.fullmatch(x) and not _POINT_GROUPS.fullmatch(x) for x in numbers
        )
        if decimal_comma and not has_point_decimals:
            group_marks += "."
        exact, trimming = (
            get_cleaner(decimal_comma, group_marks, trims) for trims in (False, True)
        )
        merges = len({trimming[x] for x in numbers}) < len({exact[x] for x in numbers})
        cleaners.append(exact if merges else trimming)
    return cleaners


def infer_decimal_comma(
    reading: ReadResult, columns: Iterable[Iterable[str]]
) -> tuple[bool | None, str | None]:
    """Return whether commas in `columns` mark decimals, and a number that leaves it undetermined.

    Sets `reading.has_comma_numbers`.
    """
    undetermined = None
    has_points = False
    for column in columns:
        numbers = [cell for cell in dict.fromkeys(column) if is_number(cell)]
        has_points |= any(
            _POINT_DECIMAL.fullmatch(x) and not _POINT_GROUPS.fullmatch(x) for x in numbers
        )
        with_comma = [cell for cell in numbers if "," in cell]
        grouped = list(filter(_COMMA_GROUPS.fullmatch, with_comma))
        decimals = list(filter(_COMMA_DECIMAL.fullmatch, with_comma))
        if not (grouped or decimals) or len({*grouped, *decimals}) < len(with_comma):
            continue
        reading.has_comma_numbers = True
        if set(grouped) - set(decimals):
            return False, None
        if set(decimals) - set(grouped):
            # In a comma-separated file, `1,2` among no plain numbers could be a coordinate.
            if reading.recipe.delimiter != "," or len(with_comma) < len(numbers):
                return True, None
            has_points = False
        undetermined = undetermined or decimals[0]
    if undetermined and has_points and _COMMA_GROUPS.fullmatch(undetermined):
        return False, None
    return None, undetermined


def record_comma_ambiguity(reading: ReadResult, number: str) -> None:
    """Record in `reading` that the comma in `number` has two meanings."""
    if _COMMA_GROUPS.fullmatch(number):
        meaning, label = "thousands", f"Thousands: {number.replace(',', '')}"
    else:
        meaning, label = "a pair of numbers", f"Keep as written: {number}"
    reading.record_ambiguity(
        f"The comma in {number} could mark decimals or {meaning}.",
        ReadChoice(f"Decimals: {number.replace(',', '.')}", {"decimal_comma": True}),
        ReadChoice(label, {"decimal_comma": False}),
    )
