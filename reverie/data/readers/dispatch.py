"""The entry points, which select a reader for a file and return a `ReadResult`."""

import warnings
from dataclasses import fields, replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from reverie.core.tokens import Tokens
from reverie.data.limits import MAX_FILE_BYTES, check_bytes, check_facts
from reverie.data.readers import json_input
from reverie.data.readers.decoding import decode_text, estimate_row_count, sample_lines
from reverie.data.readers.layout import Layout, remove_layout_lines, remove_line_affixes
from reverie.data.readers.lines import (
    find_term_separator,
    has_asking_signs,
    read_records,
    read_text_lines,
    replace_term_separator,
)
from reverie.data.readers.options import PROSE_SHAPES, TABLE_SHAPES, Recipe
from reverie.data.readers.plausibility import check_plausibility
from reverie.data.readers.prose import has_running_sentences, is_prose, read_prose
from reverie.data.readers.result import ReadChoice, ReadResult, Row, add_file_name
from reverie.data.readers.schema_inference import is_column_name
from reverie.data.readers.tables import TableSource, read_table
from reverie.data.readers.text_tables import (
    QUOTED_COMMA_NUMBER,
    TABLE_SUFFIXES,
    find_term_table,
    find_text_table,
)
from reverie.data.readers.workbooks import is_workbook, read_sheet
from reverie.errors import ReverieError, make_value_error

FilePath = str | PathLike[str]

_MAX_HEADING_LINES = 20


def read_facts(path: FilePath, **recipe: Any) -> list[Tokens]:
    """Read the facts of a file.

    Rows that give no fact, and a detected encoding other than Unicode, are reported as warnings.

    Args:
        path: A text file or a workbook.
        **recipe: Fields of `Recipe`. The others are inferred.

    Returns:
        The facts, each a tuple of tokens that ends with the answer.

    Raises:
        AmbiguousFileError: The file does not determine a choice that changes the facts.
        ReverieError: The file is unreadable, exceeds a limit, is prose or has no facts.
    """
    option_names = [field.name for field in fields(Recipe)]
    for name in recipe:
        if name not in option_names:
            raise make_value_error("An option", f"one of {', '.join(option_names)}", name)
    reading = read_file(path, Recipe(**recipe))
    if reading.text_segment:
        raise ReverieError(
            f"{reading.name} is prose, not a list of facts. Teach it with train_text, "
            "or pass shape='lines' to read each line as a fact."
        )
    if not reading.facts:
        reading.fact_set()  # Raises NoAnswersError.
    for message in reading.warnings + reading.omissions:
        warnings.warn(f"{reading.name}: {message}", stacklevel=2)
    return reading.facts


def read_file(path: FilePath, recipe: Recipe | None = None) -> ReadResult:
    """Read a file of facts, questions or prose.

    Args:
        path: A text file or a workbook.
        recipe: How to read it. Fields that are None are inferred.

    Returns:
        The content, with the completed recipe and a report of what was omitted.

    Raises:
        AmbiguousFileError: The file does not determine a choice that changes the facts.
        ReverieError: The file is unreadable or empty, or exceeds a limit.
    """
    return read_bytes(read_file_bytes(path), Path(path).name, recipe)


def read_file_bytes(path: FilePath) -> bytes:
    """Return the content of `path`, up to one byte over the limit, or raise ReverieError."""
    if not isinstance(path, str | PathLike):
        raise make_value_error("path", "the path of a file", path)
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ReverieError(f"Cannot read {path}: {error.strerror}.") from None


def read_bytes(content: bytes, name: str, recipe: Recipe | None = None) -> ReadResult:
    """Read `content` as `read_file` reads a file called `name`."""
    reading = ReadResult(name, recipe or Recipe())
    try:
        read_into(reading, content)
    except ReverieError as error:
        raise add_file_name(error, name) from None
    return reading


def read_into(reading: ReadResult, content: bytes) -> None:
    """Fill `reading` from `content`, starting from its recipe.

    Raises the errors of `read_file`, without the file name. After an error, `reading` still has
    the proposed recipe, the headings and the sample.
    """
    explicit = reading.recipe
    try:
        _read_content(reading, content)
        reading.check_limits()
    except ReverieError:
        # A bad row may be only the consequence of an undetermined choice.
        if reading.ambiguity is None:
            raise
    if reading.checks_plausibility and not reading.allows_single_token:
        check_plausibility(reading, explicit)
    if reading.ambiguity:
        error, reading.ambiguity = reading.ambiguity, None
        raise error
    if not (reading.facts or reading.questions or reading.text_segment):
        raise ReverieError("The file has no facts. Write one on each line, such as 1 + 2 = 3.")


def _read_content(reading: ReadResult, content: bytes) -> None:
    check_bytes(len(content))
    if is_workbook(content):
        _read_workbook(reading, content)
        return
    text, encoding = decode_text(content, reading.recipe.encoding)
    if not (reading.recipe.encoding or encoding.lower().startswith(("utf", "ascii"))):
        reading.warnings.append(
            f"The file is not Unicode, and was read as {encoding}. Check the accents."
        )
    reading.recipe = replace(reading.recipe, encoding=encoding)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    suffix = Path(reading.name).suffix.lower()
    if reading.recipe.shape in PROSE_SHAPES:
        read_prose(reading, text)
    elif json_input.is_json(text, suffix):
        _read_json(reading, text)
    else:
        _read_text(reading, text, suffix)


def _read_workbook(reading: ReadResult, content: bytes) -> None:
    source = read_sheet(reading, content)
    recipe = reading.recipe
    is_table = recipe.shape in TABLE_SHAPES
    if recipe.shape is None:
        has_columns = any(sum(map(bool, row.cells)) > 1 for row in source.iter_rows())
        is_table = has_columns or bool(recipe.columns)
    if is_table:
        read_table(reading, source)
        return
    text = "\n".join(" ".join(" ".join(row.cells).split()) for row in source.iter_rows())
    if recipe.shape in PROSE_SHAPES:
        read_prose(reading, text)
    else:
        _read_text(reading, text, suffix="")


def _read_json(reading: ReadResult, text: str) -> None:
    records = json_input.parse_records(reading, text)
    _, first = next(records(), (0, None))
    is_document = reading.row_unit == "Item"
    if not is_document:
        check_facts(estimate_row_count(text) - _MAX_HEADING_LINES)
    reading.recipe = replace(reading.recipe, skip=0)
    if isinstance(first, dict):
        _read_json_objects(reading, records, first, text)
    elif isinstance(first, list) and is_document and reading.recipe.shape != "lines":
        read_table(reading, TableSource(partial(json_input.iter_array_rows, records)))
    else:
        reading.recipe = replace(reading.recipe, shape="lines")
        read_records(reading, records())
        # Token lists are explicit, so they need no plausibility check.
        reading.checks_plausibility &= not isinstance(first, list)


def _read_json_objects(
    reading: ReadResult, records: json_input.Records, first: dict[str, object], text: str
) -> None:
    keys = json_input.collect_keys(records, reading.row_unit)
    first_cells = json_input.format_cells(first.values())
    iter_rows = partial(json_input.iter_object_rows, records, keys)
    is_single_object = reading.row_unit == "Line" and len(list(islice(records(), 2))) == 1
    if len(keys) == 1 and has_asking_signs(first_cells):
        reading.recipe = replace(reading.recipe, shape="lines")
        read_records(reading, ((row.line, row.cells[0]) for row in islice(iter_rows(), 1, None)))
    elif is_single_object and len(keys) > 3 and not all(map(is_column_name, keys)):
        # One object with many keys maps questions to answers.
        items = enumerate(zip(keys, first_cells, strict=True), 1)
        rows = [Row(number, list(item)) for number, item in items]
        reading.row_unit = "Item"
        read_table(reading, TableSource(rows.__iter__, header=False))
    else:
        reading.recipe = replace(reading.recipe, shape="table", header=True)
        has_commas = QUOTED_COMMA_NUMBER.search(text) is not None
        read_table(reading, TableSource(iter_rows, True, may_have_comma_numbers=has_commas))


def _find_table(reading: ReadResult, layout: Layout, suffix: str) -> TableSource | None:
    """Return the table in `layout`, or else None, leaving its text ready to be read as lines."""
    recipe = reading.recipe
    is_table = bool(recipe.shape in TABLE_SHAPES or recipe.delimiter or recipe.columns)
    may_be_table = recipe.shape != "lines"
    # In a file that is declared to be a table, what lines share belongs to their cells.
    is_declared = layout.has_borders or suffix in TABLE_SUFFIXES
    if may_be_table and is_declared and (source := find_text_table(reading, layout, suffix)):
        return source
    if recipe.shape is None and not is_table and has_running_sentences(sample_lines(layout.text)):
        return None
    remove_line_affixes(layout)
    separator = find_term_separator(sample_lines(layout.text))
    if separator and not (is_table and may_be_table):
        layout.text = replace_term_separator(layout.text, separator)
        return None
    if not may_be_table:
        return None
    return find_term_table(reading, layout.text) or find_text_table(reading, layout, suffix)


def _read_text(reading: ReadResult, text: str, suffix: str) -> None:
    recipe = reading.recipe
    layout = remove_layout_lines(text)
    original_sample = sample_lines(layout.text)
    if not is_prose(original_sample):
        # Counting lines is far quicker than parsing a million of them.
        check_facts(estimate_row_count(layout.text) - _MAX_HEADING_LINES)
    source = _find_table(reading, layout, suffix)
    reading.layout_lines = layout.removed_lines
    reading.notices += layout.notices
    if source:
        read_table(reading, source)
        return
    sample = sample_lines(layout.text)
    if recipe.shape is None and is_prose(sample):
        reading.recipe = replace(recipe, shape="chars")
        reading.notices.clear()
        read_prose(reading, text)
        return
    # Sentences of irregular length may pass for facts only because their full stops are gone.
    if recipe.shape is None and is_prose(original_sample) and not has_asking_signs(sample):
        reading.record_ambiguity(
            "Each line is one short sentence, so the file could be facts or prose.",
            ReadChoice("Read each line as a fact", {"shape": "lines"}),
            ReadChoice("Read as prose", {"shape": "chars"}),
        )
    reading.recipe = replace(recipe, shape="lines")
    read_text_lines(reading, layout.text)
