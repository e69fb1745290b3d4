"""The options for reading a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from reverie.data.limits import MAX_FILE_BYTES
from reverie.errors import make_value_error
from reverie.validation import validate_int

SHAPES = {
    "lines": "One fact on each line",
    "table": "A table, one row for each fact",
    "grid": "A grid with headers",
    "chars": "Prose, by character",
    "words": "Prose, by word",
}
ROLES = {
    "question": "Question",
    "expression": "Question: an expression, such as 5*5",
    "characters": "Question: split into characters",
    "relation": "Relation",
    "answer": "Answer",
    "ignore": "Ignore",
}
DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}

PROSE_SHAPES = ("chars", "words")
TABLE_SHAPES = ("table", "grid")
OPERAND_ROLES = ("question", "expression", "characters")


@dataclass(frozen=True)
class Recipe:
    """How to read a file. A field that is None is inferred from the file.

    Args:
        shape: One of `SHAPES`.
        encoding: A Python codec name.
        delimiter: One of `DELIMITERS`. A space means any run of whitespace.
        sheet: The name of a workbook's sheet.
        skip: The number of non-empty lines to omit at the top.
        header: Whether the first row holds only names. In a grid without a header, the first row
            and the first column are both labels and cells; without `row_labels` too, the labels
            count from 0.
        columns: One of `ROLES` for each column of a table.
        operator: The token between the operands, if no column provides it.
        row_labels: Whether a grid's first column labels its rows. If not, the header does.
        decimal_comma: True reads `0,5` as `0.5`. False reads `1,000` as `1000`.
        pairs: Read a triple as `a relation b = yes` rather than `a relation = b`.
        complete: Add every unlisted pair with the answer `no`.
        skip_bad_rows: Omit and list the rows that cannot be parsed.

    Raises:
        ReverieError: A value is invalid, or `complete` is set without `pairs`.
    """

    shape: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    skip: int | None = None
    header: bool | None = None
    columns: Sequence[str] | None = None
    operator: str | None = None
    row_labels: bool | None = None
    decimal_comma: bool | None = None
    pairs: bool = False
    complete: bool = False
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("shape", SHAPES), ("delimiter", DELIMITERS)):
            value = getattr(self, name)
            if value not in (None, *choices):
                raise make_value_error(name, f"one of {', '.join(map(repr, choices))}", value)
        if self.columns is not None:
            object.__setattr__(self, "columns", tuple(self.columns))
            for role in self.columns:
                if role not in ROLES:
                    raise make_value_error(
                        "Each of the columns", f"one of {', '.join(ROLES)}", role
                    )
        if self.skip is not None:
            validate_int("skip", self.skip, 0, MAX_FILE_BYTES)
        if self.complete and not self.pairs:
            raise make_value_error("pairs", "True when complete is True", self.pairs)
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError, TypeError, ValueError:
            raise make_value_error(
                "encoding", "a name such as utf-8 or cp1252", self.encoding
            ) from None
