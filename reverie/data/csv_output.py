"""Formats rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable

from reverie.core.tokens import is_numeral

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def format_csv_rows(rows: Iterable[Iterable[object]], line_terminator: str = "\r\n") -> str:
    """Return `rows` as CSV, with an apostrophe before text that a spreadsheet would evaluate.

    None is written as empty text. Each row ends with `line_terminator`.
    """
    buffer = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons cannot start a new cell inside text.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator=line_terminator)
    writer.writerows(map(_escape_formula, row) for row in rows)
    return buffer.getvalue()


def _escape_formula(cell: object) -> object:
    if (
        isinstance(cell, str)
        and (cell.startswith(_FORMULA_PREFIXES) or cell.lstrip().startswith(_FORMULA_PREFIXES))
        and not is_numeral(cell)
    ):
        return f"'{cell}"
    return cell
