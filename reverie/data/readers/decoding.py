"""Bytes to text, and text to lines or delimited rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from reverie.data.limits import MAX_FACTS
from reverie.data.readers.result import Row
from reverie.errors import ReverieError

_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000
_CSV_DELIMITERS = (",", ";", "\t", "|")


def decode_text(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text of `content` and its encoding, which is detected if `encoding` is None.

    Raises ReverieError if `content` is not text in that encoding.
    """
    codec = encoding or _detect_encoding(content)
    try:
        text = content.decode(codec).removeprefix("\ufeff")
    except LookupError, UnicodeError:
        expected = f"{encoding} text" if encoding else "a text file, an xlsx or an ods workbook"
        raise ReverieError(f"The content is not {expected}.") from None
    if (index := text.find("\0")) >= 0:
        line = text.count("\n", 0, index) + 1
        raise ReverieError(f"Line {line:,} contains a NUL character. Check the encoding.")
    return text, codec


def _detect_encoding(content: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(content, encoding_era=era, max_bytes=len(content) + 1)["encoding"] or ""


def _open_stream(text: str) -> io.TextIOWrapper:
    # StringIO would copy the text at four bytes per character.
    content = io.BytesIO(text.encode("utf-8", "surrogatepass"))
    return io.TextIOWrapper(content, "utf-8", "surrogatepass")


def iter_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and content of each non-blank line of `text`."""
    lines = enumerate(_open_stream(text), 1)
    return ((number, line) for number, line in lines if not line.isspace())


def estimate_row_count(text: str) -> int:
    """Count the lines of `text` that hold a value, or return 0 if they are within the limit."""
    if len(text) <= MAX_FACTS or text.count("\n") <= MAX_FACTS:
        return 0
    return sum(1 for _ in islice(re.finditer(r"[^\s,;|].*", text), MAX_FACTS + 100))


def sample_lines(text: str) -> list[str]:
    """Return the first non-blank lines of `text`, without line terminators."""
    start = len(text) - len(text.lstrip("\n"))
    lines = text[start : start + _SAMPLE_CHARACTERS].split("\n")
    if len(text) > start + _SAMPLE_CHARACTERS and len(lines) > 2:
        lines.pop()
    return list(islice(filter(str.strip, lines), _SAMPLE_LINES))


def detect_delimiter(sample: Sequence[str]) -> str | None:
    """Return the CSV delimiter of the lines in `sample`, or None if there is none."""
    text = "\n".join(sample)
    if not any(delimiter in text for delimiter in _CSV_DELIMITERS):
        return None
    # Cells often contain commas and semicolons, but never a tab.
    if all("\t" in line.strip(" ").rstrip("\t") for line in sample):
        return "\t"
    import clevercsv

    dialect = clevercsv.Detector().detect(f"{text}\n", delimiters=list(_CSV_DELIMITERS))
    return dialect.delimiter if dialect and dialect.delimiter in _CSV_DELIMITERS else None


def iter_delimited_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the CSV rows of `text`. Raises ReverieError for an unclosed quotation mark."""
    is_exhausted = False

    def mark_exhausted() -> Iterator[str]:
        nonlocal is_exhausted
        is_exhausted = True
        yield from ()

    lines = chain(_open_stream(text), mark_exhausted())
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # The parser reads past the last line only while it is inside a quoted cell.
            if is_exhausted or (reader.line_num > line and _contains_rows(cells, delimiter)):
                raise ReverieError(
                    f"Line {line:,}: A quotation mark opens here and is not closed in this row."
                )
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ReverieError(f"Line {line:,}: The row is not valid CSV ({error}).") from None


def _contains_rows(cells: Sequence[str], delimiter: str) -> bool:
    """Return whether a multi-line cell has delimiters that, unlike punctuation, lack a space."""
    return any(
        cell.count(delimiter) - cell.count(f"{delimiter} ") - cell.count(f"{delimiter}\n")
        >= cell.count("\n")
        for cell in cells
        if "\n" in cell
    )
