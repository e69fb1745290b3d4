"""The rows of an xlsx or ods workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import NamedTuple
from xml.etree import ElementTree

from reverie.data.limits import MAX_SHEET_CELLS, check_bytes
from reverie.data.readers.result import ReadChoice, ReadResult, Row
from reverie.data.readers.tables import TableSource
from reverie.errors import ReverieError, make_value_error

_XLSX_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_MIN_TABLE_CELLS = 4
_MAX_EXACT_INTEGER = 2**53


class _SheetSize(NamedTuple):
    area: int
    """The number of cells from A1 to the last filled row and column."""
    filled_count: int


def is_workbook(content: bytes) -> bool:
    """Return whether `content` is a zip archive, as xlsx and ods files are."""
    return content.startswith(b"PK\x03\x04")


def read_sheet(reading: ReadResult, content: bytes) -> TableSource:
    """Return the rows of `recipe.sheet`, or of the only visible sheet that has a table.

    Sets `reading.sheets` and `recipe.sheet`. Raises ReverieError if the workbook is damaged, or
    the sheet is missing, empty or too large.
    """
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

    try:
        sizes = _measure_sheets(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        reading.sheets = workbook.sheet_names

        def load_values(name: str) -> Sequence[Sequence[object]]:
            _check_area(sizes[name].area if name in sizes else 0)
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return sheet.to_python(skip_empty_area=False, preserve_errors=True)

        def count_values(name: str) -> int:
            if name in sizes and sizes[name].filled_count:
                return sizes[name].filled_count
            return sum(value != "" for row in load_values(name) for value in row)

        name = reading.recipe.sheet
        if name is None:
            visible = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
            counts = {name: count_values(name) if visible[1:] else 1 for name in visible}
            name = _select_sheet(reading, counts)
        elif name not in reading.sheets:
            raise make_value_error("sheet", f"one of {', '.join(reading.sheets)}", name)
        reading.recipe = replace(reading.recipe, sheet=name)
        values = load_values(name)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        RuntimeError,
        OSError,
    ):
        raise ReverieError("The file is damaged, or is not an xlsx or ods workbook.") from None
    except BaseException as error:
        # A Rust panic has no importable class, and does not derive from Exception.
        if isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            raise ReverieError("A cell has a value, such as a duration, out of range.") from None
        raise
    if not values:
        raise ReverieError(f"The sheet {name} is empty.")
    errors = set()

    def format_error(error: CellError) -> str:
        errors.add(error.value)
        return error.value

    rows = [
        Row(line, [format_error(x) if type(x) is CellError else _format_value(x) for x in row])
        for line, row in enumerate(values, 1)
    ]
    return TableSource(rows.__iter__, may_have_comma_numbers=True, errors=frozenset(errors))


def _select_sheet(reading: ReadResult, filled_counts: dict[str, int]) -> str:
    """Return the fullest sheet, and record an ambiguity if another could also hold a table."""
    if not filled_counts:
        raise ReverieError("The workbook has no visible sheet. Name one with the sheet option.")
    fullest = max(filled_counts, key=filled_counts.__getitem__)
    tables = [name for name, count in filled_counts.items() if count >= _MIN_TABLE_CELLS]
    if len(tables) > 1:
        reading.record_ambiguity(
            f"The workbook has {len(tables)} sheets with data, and only one can be read.",
            *(ReadChoice(f"Read {name}", {"sheet": name}) for name in tables),
        )
    elif len(reading.sheets) > 1:
        reading.notices.append(f"Only {fullest} was read: other sheets are hidden or nearly empty.")
    return fullest


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        if value.is_integer() and abs(value) <= _MAX_EXACT_INTEGER:
            return str(int(value))
        # Fifteen digits hide the rounding errors of formulas, but would merge large identifiers.
        return f"{value:.0f}" if 1e15 <= abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _check_area(area: int) -> None:
    if area > MAX_SHEET_CELLS:
        raise ReverieError(
            f"A sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
            "Look for a stray value far from the table."
        )


def _measure_sheets(content: bytes) -> dict[str, _SheetSize]:
    """Return the size of each xlsx sheet, and check the size of everything else.

    Calamine allocates every cell up to the last filled one, so a tiny file could exhaust memory.
    It loads xlsx sheets one at a time, but all ods sheets at once.
    """
    sizes = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(entry.file_size for entry in archive.infolist()), " when unpacked")
        names_by_path = _get_xlsx_sheet_names(archive)
        for path in archive.namelist():
            if not path.endswith(".xml"):
                continue
            xml = archive.read(path)
            size = _measure_xlsx_sheet(xml)
            if path in names_by_path:
                sizes[names_by_path[path]] = size
            _check_area(max(0 if path in names_by_path else size.area, _measure_ods_area(xml)))
    return sizes


def _get_xlsx_sheet_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the sheet names by archive path, or nothing unless they correspond one to one."""
    try:
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except KeyError:
        return {}
    paths = {
        element.get("Id"): "xl/" + element.get("Target", "").removeprefix("/xl/")
        for element in relationships
    }
    sheets = [
        (paths.get(value, ""), sheet.get("name", ""))
        for sheet in workbook.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    ]
    names = dict(sheets)
    return names if len(set(names.values())) == len(sheets) else {}


def _measure_xlsx_sheet(xml: bytes) -> _SheetSize:
    row_count, last_column, filled_count = 0, b"@@@", 0
    for match in _XLSX_FILLED_CELL.finditer(xml):
        # `@` precedes `A`, so padded column names sort and convert like base-26 numbers.
        last_column = max(last_column, match[1].rjust(3, b"@"))
        row_count = max(row_count, int(match[2]))
        filled_count += 1
    digits = enumerate(reversed(last_column))
    column_count = sum((letter - ord("@")) * 26**power for power, letter in digits)
    return _SheetSize(row_count * column_count, filled_count)


def _measure_ods_area(xml: bytes) -> int:
    row = column = row_count = column_count = previous_area = 0
    for match in _ODS_TAG.finditer(xml):
        tag, attributes = match.groups()
        repeats_match = _ODS_REPEATS.search(attributes)
        repeats = int(repeats_match[1]) if repeats_match else 1
        if tag == b"table":
            previous_area += row_count * column_count
            row = row_count = column_count = 0
        elif tag == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"office:value" in attributes or not attributes.endswith(b"/"):
                row_count, column_count = row, max(column_count, column)
    return previous_area + row_count * column_count
