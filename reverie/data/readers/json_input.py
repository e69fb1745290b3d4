"""JSON documents and JSON Lines as numbered records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from reverie.data.readers.decoding import iter_lines
from reverie.data.readers.result import ReadResult, Row
from reverie.errors import ReverieError

Records = Callable[[], Iterator[tuple[int, object]]]
"""Returns a new iterator over JSON values, each with its line or item number."""

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(?:\{"|\["|\{\s*\n\s*"|\[\s*\{\s*"|\[\s*\n\s*["\[])')
_MAX_KEYS = 1000
_SUPPORTED_FORMS = "JSON must be an array of objects or of rows, or JSON Lines with one fact each."
# Numbers are tokens, so they keep their spelling.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def is_json(text: str, suffix: str) -> bool:
    """Return whether the file name's `suffix` or the start of `text` indicates JSON."""
    return suffix in _SUFFIXES or _JSON_START.match(text) is not None


def parse_records(reading: ReadResult, text: str) -> Records:
    """Return the items of the JSON document `text`, or else its JSON Lines.

    Sets `reading.row_unit` for a document. Raises ReverieError for an unsupported structure.
    """
    try:
        document = _DECODER.decode(text)
    except ValueError, RecursionError:
        return partial(_iter_json_lines, text)
    is_one_line = "\n" not in text.strip() and not reading.name.lower().endswith(".json")
    # In JSON Lines, an array is always the tokens of one fact.
    items = None if is_one_line and _is_string_list(document) else _get_items(document)
    if items is None:
        return lambda: iter([(1, document)])
    reading.row_unit = "Item"
    return lambda: enumerate(items, 1)


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _get_items(document: object) -> list[object] | None:
    """Return the records in `document`, or None if it is a single record."""
    if isinstance(document, list):
        if _is_string_list(document) and all("=" in item[1:-1] for item in document):
            return document
        return document if any(isinstance(item, list | dict) for item in document) else None
    if not isinstance(document, dict):
        return None
    nested = [value for value in document.values() if isinstance(value, list | dict)]
    if not nested:
        return None
    if len(nested) == 1 and isinstance(nested[0], list) and (items := _get_items(nested[0])):
        return items
    columns = [value for value in nested if isinstance(value, dict)]
    if len(columns) == len(document) and all(
        column.keys() == columns[0].keys() and all(map(str.isdecimal, column)) for column in columns
    ):
        # Each value is a column, keyed by row number.
        return [{name: document[name][key] for name in document} for key in columns[0]]
    raise ReverieError(f"The object has lists or objects as values. {_SUPPORTED_FORMS}")


def _iter_json_lines(text: str) -> Iterator[tuple[int, object]]:
    for number, line in iter_lines(text):
        try:
            value = _DECODER.decode(line)
        except ValueError, RecursionError:
            raise ReverieError(
                f"Line {number:,} is not one complete JSON value. {_SUPPORTED_FORMS}"
            ) from None
        yield number, value


def collect_keys(records: Records, row_unit: str) -> list[str]:
    """Return the keys of all `records`. Raises ReverieError if one is not an object."""
    keys: dict[str, object] = {}
    for number, record in records():
        if not isinstance(record, dict):
            raise ReverieError(f"{row_unit} {number:,} is not a JSON object, unlike the first.")
        keys.update(record)
        if len(keys) > _MAX_KEYS:
            raise ReverieError(
                f"{row_unit} {number:,}: The objects have more than {_MAX_KEYS:,} distinct keys."
            )
    return list(keys)


def iter_object_rows(records: Records, keys: list[str]) -> Iterator[Row]:
    """Yield `keys` as a header, then the values of each object in `records`."""
    yield Row(0, list(keys))
    for number, record in records():
        assert isinstance(record, dict)
        yield Row(number, format_cells(map(record.get, keys)))


def iter_array_rows(records: Records) -> Iterator[Row]:
    """Yield each array in `records` as a row."""
    for number, record in records():
        yield Row(number, format_cells(record if isinstance(record, list) else [record]))


def format_cells(values: Iterable[object]) -> list[str]:
    """Return JSON `values` as cell text. Null is empty, and a nested value stays JSON."""
    return [value if isinstance(value, str) else _format_value(value) for value in values]


def _format_value(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)
