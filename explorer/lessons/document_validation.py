"""Parse TOML and validate it against a msgspec type, with errors in terms of the file's keys."""

import reprlib
import tomllib
from typing import Any

from msgspec import inspect

from reverie import ReverieError

_TOML_INTEGERS = range(-(2**63), 2**63)
_MAX_DEPTH = 16
_PYTHON_TYPES: dict[type[inspect.Type], tuple[tuple[type, ...], str]] = {
    inspect.StrType: ((str,), "text in quotes"),
    inspect.LiteralType: ((str,), "text in quotes"),
    inspect.IntType: ((int,), "a whole number"),
    inspect.FloatType: ((int, float), "a number"),
    inspect.BoolType: ((bool,), "true or false"),
    inspect.ListType: ((list,), "a list"),
    inspect.DictType: ((dict,), "a table"),
    inspect.StructType: ((dict,), "a table"),
}

type KeyPath = tuple[str | int, ...]


def parse_toml(text: str) -> dict[str, Any]:
    """Return the document in `text`.

    Raises:
        ReverieError: `text` is not TOML. The message gives the line, where it is known.
    """
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        location = f"line {error.lineno}, column {error.colno}"
        raise ReverieError(
            f"The file is not valid TOML at {location}{f': {line[:60]}' if line else ''}. "
            "Check that text is in quotes, that quotes and brackets are closed, "
            "and that no key is repeated."
        ) from None
    except RecursionError:
        raise ReverieError(
            "The file is not valid TOML: its lists or tables nest too deeply."
        ) from None
    except ValueError:
        raise ReverieError("The file is not valid TOML: a number has too many digits.") from None


def validate_document(document: dict[str, Any], struct_type: type) -> None:
    """Check that `document` converts to `struct_type`.

    Raises:
        ReverieError: A key is unknown or missing, or its value has the wrong type.
    """
    _validate_value(document, inspect.type_info(struct_type), ())


def _validate_value(value: object, expected: inspect.Type, path: KeyPath) -> None:
    if len(path) > _MAX_DEPTH:
        raise _create_error(path[:3], "nests too deeply")
    if type(value) is int and value not in _TOML_INTEGERS:
        raise _create_error(path, "is out of range: a whole number may have at most 18 digits")
    expected = _select_type(value, expected, path)
    if isinstance(expected, inspect.LiteralType) and value not in expected.values:
        choices = ", ".join(map(str, expected.values))
        raise _create_error(path, f"must be one of {choices}, but got {_format_value(value)}")
    if isinstance(value, list):
        item_type = getattr(expected, "item_type", inspect.AnyType())
        for index, item in enumerate(value):
            _validate_value(item, item_type, (*path, index))
    elif isinstance(value, dict) and isinstance(expected, inspect.StructType):
        _validate_struct(value, expected, path)
    elif isinstance(value, dict):
        value_type = getattr(expected, "value_type", inspect.AnyType())
        for key, item in value.items():
            _validate_value(item, value_type, (*path, key))


def _select_type(value: object, expected: inspect.Type, path: KeyPath) -> inspect.Type:
    """Return the member of `expected`, which may be a union, that accepts the type of `value`."""
    if isinstance(expected, inspect.AnyType):
        return expected
    members = expected.types if isinstance(expected, inspect.UnionType) else (expected,)
    descriptions = []
    for member in members:
        if isinstance(member, inspect.NoneType):
            continue
        python_types, description = _PYTHON_TYPES[type(member)]
        if type(value) in python_types:
            return member
        descriptions.append(description)
    if path == ("step",):
        raise ReverieError("Each step must be under [[step]], with double brackets.")
    raise _create_error(
        path, f"must be {' or '.join(descriptions)}, but got {_format_value(value)}"
    )


def _validate_struct(table: dict[str, Any], expected: inspect.StructType, path: KeyPath) -> None:
    fields = {field.encode_name: field for field in expected.fields}
    for key, value in table.items():
        if key not in fields:
            raise _create_error((*path, key), f"is not a key. The keys are {', '.join(fields)}")
        _validate_value(value, fields[key].type, (*path, key))
    for key, field in fields.items():
        if field.required and key not in table:
            raise _create_error((*path, key), "is missing")


def _format_value(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a table"
    return reprlib.repr(value) if isinstance(value, str) else str(value).lower()


def _create_error(path: KeyPath, problem: str) -> ReverieError:
    prefix = ""
    if len(path) > 2 and path[0] == "step" and isinstance(path[1], int):
        prefix, path = f"Step {path[1] + 1}: ", path[2:]
    key = ".".join(part[:40] for part in path if isinstance(part, str))
    subject = f"each item of {key}" if isinstance(path[-1], int) else key
    return ReverieError(f"{prefix}{subject} {problem}.")
