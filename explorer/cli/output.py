"""Writes messages and tables to the standard streams."""

import io
import sys
from collections.abc import Iterable, Sequence

from reverie.data.csv_output import format_csv_rows


def print_error(message: str) -> None:
    """Write `message` to standard error, with control characters escaped."""
    print(escape_control_characters(message), file=sys.stderr)


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    """Write `rows` to standard output as CSV.

    A file or a pipe gets UTF-8 whatever the locale, with the byte order mark that Excel needs.
    """
    text = format_csv_rows(rows, line_terminator="\n")
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8-sig", "backslashreplace"))
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(text)


def escape_control_characters(text: str) -> str:
    """Return `text` with unprintable characters escaped, so that it cannot control a terminal."""
    return "".join(
        character if character.isprintable() or character == "\n" else repr(character)[1:-1]
        for character in text
    )
