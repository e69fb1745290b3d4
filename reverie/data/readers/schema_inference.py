"""Inference of a table's title rows, shape and header from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from reverie.core.tokens import is_numeral
from reverie.data.readers.cell_values import is_number
from reverie.data.readers.column_roles import (
    ANSWER_NAMES,
    COMMENT_NAMES,
    QUESTION_NAMES,
    RELATION_NAMES,
    Table,
    infer_roles,
    is_operator,
    is_year,
)
from reverie.data.readers.options import Recipe
from reverie.data.readers.result import ReadChoice, ReadResult, Row
from reverie.data.template_fitting import is_sign

_OTHER_NAMES = frozenset(
    {"subject", "object", "name", "head", "tail", "country", "capital", "city", "word", "item"}
    | {"id", "term", "definition", "meaning", "translation", "front", "back", "key", "value"}
    | {"code", "symbol", "category", "english"}
)
_COLUMN_NAMES = RELATION_NAMES | ANSWER_NAMES | QUESTION_NAMES | COMMENT_NAMES | _OTHER_NAMES
_TOTAL_LABELS = ("total", "totals", "grand total")
_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
_DIGIT = re.compile(r"\d")
_MAX_TITLE_ROWS = 10


def is_column_name(cell: str) -> bool:
    """Return whether `cell` is a common name for a column."""
    return cell.lower() in _COLUMN_NAMES


def count_title_rows(rows: Table) -> int:
    """Count the leading `rows` that are narrower than the table, or that group its columns."""
    filled_counts = [sum(map(bool, row)) for row in rows]
    usual_count = Counter(filled_counts[len(rows) // 2 :]).most_common(1)[0][0]
    # A grid's header lacks only its corner.
    min_count = max(2, usual_count - 1) if usual_count > 1 else 0
    candidates = enumerate(filled_counts[:_MAX_TITLE_ROWS])
    count = next((index for index, filled in candidates if filled >= min_count), 0)
    if len(rows) > count + 3:
        upper, lower, *body = rows[count:]
        body = [row for row in body if len(row) == len(lower)]
        names = list(filter(None, lower))
        if (
            len(set(upper) - {""}) < len(names) == len(set(names))
            and not any(map(is_number, [*upper, *lower]))
            and (_has_name_over_numbers(lower, body) or all(map(is_column_name, names)))
        ):
            return count + 1
    return count


def infer_schema(
    reading: ReadResult,
    rows: Table,
    default_header: bool | None,
    default_roles: Sequence[str] | None,
    is_strict: bool,
) -> None:
    """Complete `reading.recipe` from `rows`, which are clean and equally wide.

    `default_header` and `default_roles` come from the file's syntax. With `is_strict`, a single
    counterexample shows that columns are not a key.
    """
    recipe = reading.recipe
    shape = recipe.shape
    if shape is None:
        shape = "table" if recipe.columns or default_roles else _infer_shape(reading, rows)
    if shape == "grid":
        _infer_grid_options(reading, rows)
        return
    evidence = _find_header_evidence(rows) if default_header is None else default_header
    reading.header_evidence = evidence
    header = bool(evidence) if recipe.header is None else recipe.header
    names = list(rows[0]) if header else [""] * len(rows[0])
    if _has_positional_names(names):
        names = [""] * len(names)
    reading.headings = [name or f"Column {index}" for index, name in enumerate(names, 1)]
    reading.recipe = replace(recipe, shape=shape, header=header)
    is_header_unknown = recipe.header is None and evidence is None
    if is_header_unknown and len(rows) == 1:
        reading.record_ambiguity(
            f"The only row ({', '.join(rows[0])[:60]}) could be a header with no facts.",
            ReadChoice("Read it as a fact", {"header": False}),
        )
    elif is_header_unknown:
        reading.notices.append(
            f"The first row ({', '.join(rows[0])[:60]}) was read as a fact, not as a header."
        )
    elif recipe.header is None and default_header is None and _may_be_flashcard(recipe, rows):
        reading.record_ambiguity(
            f"The first row ({', '.join(rows[0])[:60]}) could be a header or a fact.",
            ReadChoice("A header", {"header": True}),
            ReadChoice("A fact", {"header": False}),
        )
    elif recipe.header is None and default_header is None and _has_one_ambiguous_name(rows):
        reading.notices.append(f"The first row ({', '.join(rows[0])[:60]}) was read as a header.")
    roles = recipe.columns or default_roles
    if roles is None:
        roles = infer_roles(reading, names, rows[header:], is_header_unknown, is_strict)
    reading.recipe = replace(reading.recipe, columns=roles)


def _may_be_flashcard(recipe: Recipe, rows: Table) -> bool:
    """Return whether the only sign of a header is capitalisation or one everyday word."""
    top = rows[0]
    if recipe.delimiter != "\t" or len(top) != 2 or not _find_header_evidence(rows):
        return False
    if not any(map(is_column_name, top)):
        lower_case_rows = [[cell.lower() for cell in row] for row in rows]
        return not _find_header_evidence(lower_case_rows)
    return _has_one_ambiguous_name(rows) and not _OTHER_NAMES.isdisjoint(top)


def _has_one_ambiguous_name(rows: Table) -> bool:
    """Return whether the only sign of a header is one column name that is also an everyday word."""
    names = [cell.lower() for cell in rows[0] if is_column_name(cell)]
    return (
        len(names) == 1
        and names[0] in _OTHER_NAMES
        and bool(_find_header_evidence(rows))
        and _find_header_evidence(rows, uses_names=False) is None
    )


def _infer_shape(reading: ReadResult, rows: Table) -> str:
    top, body = rows[0], rows[1:]
    if _is_headerless_grid(rows) and not reading.recipe.header:
        return "grid"
    if reading.recipe.header is False:
        return "table"
    if is_labelled_grid(rows):
        if _has_positional_names(top) and len(top) <= 5 and len(body) >= len(top):
            _record_shape_ambiguity(reading)
        return "grid"
    if _is_unlabelled_matrix(rows):
        reading.record_ambiguity(
            "The numbers have no header, so they could be a grid or a table of operands.",
            ReadChoice(
                "A grid, numbered from 0", {"shape": "grid", "header": False, "row_labels": False}
            ),
            ReadChoice(
                "A grid, labelled by its first row and column",
                {"shape": "grid", "header": True, "row_labels": True},
            ),
            ReadChoice("A table, one row for each fact", {"shape": "table"}),
        )
    if not _is_square_with_header(rows):
        return "table"
    labels = set(top)
    if all(set(row) == labels for row in body):
        return "grid"
    cells = {cell for row in body for cell in row}
    if cells <= labels or (len(top) > 4 and all(map(is_numeral, cells))):
        _record_shape_ambiguity(reading)
    return "table"


def _record_shape_ambiguity(reading: ReadResult) -> None:
    reading.record_ambiguity(
        "The rows could be a grid, with one fact per cell, or a table, with one fact per row.",
        ReadChoice("Read as a grid", {"shape": "grid"}),
        ReadChoice("Read as a table", {"shape": "table"}),
    )


def _infer_grid_options(reading: ReadResult, rows: Table) -> None:
    recipe, corner = reading.recipe, rows[0][0]
    header = not _is_headerless_grid(rows) if recipe.header is None else recipe.header
    row_labels = recipe.row_labels
    if row_labels is None:
        row_labels = not header or is_labelled_grid(rows) or not _is_square_with_header(rows)
    has_operator = header and row_labels and is_operator(corner)
    operator = recipe.operator or (corner if has_operator else "with")
    reading.recipe = replace(
        recipe, shape="grid", header=header, row_labels=row_labels, operator=operator
    )


def _are_labels(cells: Sequence[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _is_square_with_header(rows: Table) -> bool:
    return len(rows) - 1 == len(rows[0]) > 2 and _are_labels(rows[0])


def _is_unlabelled_matrix(rows: Table) -> bool:
    """Return whether `rows` are all numbers, and are symmetric or too wide for operands."""
    if len(rows) < 4 or not all(is_numeral(cell) for row in rows for cell in row):
        return False
    return len(rows[0]) > 6 or list(map(tuple, rows)) == list(zip(*rows, strict=True))


def _has_symmetric_labels(rows: Table) -> bool:
    top, left = list(rows[0]), [row[0] for row in rows]
    size = min(len(top), len(left))
    return size > 3 and _are_labels(top) and _are_labels(left) and top[:size] == left[:size]


def _is_headerless_grid(rows: Table) -> bool:
    """Return whether the first row and column belong to the identity, and so are also labels."""
    if not _has_symmetric_labels(rows) or rows[1][1:] == rows[0][1:]:
        return False
    if is_numeral(rows[0][0]):
        # An operation with an identity is nearly always commutative, which rules out a record.
        return rows[1][2] == rows[2][1] and all(map(is_numeral, rows[0]))
    return all(set(row) == set(rows[0]) for row in rows)


def is_labelled_grid(rows: Table) -> bool:
    """Return whether the first row and first column of `rows` label the other cells."""
    if len(rows) < 3 or len(rows[0]) < 3:
        return False
    corner, *column_labels = rows[0]
    row_labels = [row[0] for row in rows[1:]]
    if not (_are_labels(column_labels) and _are_labels(row_labels)):
        return False
    if column_labels == row_labels and (len(row_labels) > 2 or not is_numeral(corner)):
        return True
    if is_numeral(corner) or corner in row_labels:
        return False
    has_row_numbers = all(x.isdecimal() for x in row_labels) and not all(map(is_year, row_labels))
    if has_row_numbers and _has_positional_names(rows[0]) and not is_operator(corner):
        return all(is_number(cell) for row in rows[1:] for cell in row if cell)
    shared_count = len(set(column_labels) & set(row_labels))
    if shared_count >= 0.8 * min(len(column_labels), len(row_labels)):
        return True
    if all(map(is_numeral, column_labels + row_labels)):
        return True
    is_index = has_row_numbers and not any(map(is_numeral, column_labels))
    return (not corner or is_sign(corner)) and not is_index


def _has_positional_names(top: Sequence[str]) -> bool:
    """Return whether `top` numbers the columns from 0, as an unnamed data frame does."""
    names = list(top[1:] if top[0] == "" else top)
    return len(names) > 1 and names == list(map(str, range(len(names))))


def _has_name_over_numbers(top: Sequence[str], body: Table) -> bool:
    for name, column in zip(top, zip(*body, strict=True), strict=False):
        number_count = sum(map(is_number, column))
        text_count = sum(map(bool, column)) - number_count
        # A row of units or totals does not make a column textual.
        if name and not is_number(name) and number_count > 0 and 3 * text_count <= number_count:
            return True
    return False


def _find_header_evidence(rows: Table, uses_names: bool = True) -> bool | None:
    """Return whether the first row is a header, or None if the data does not show it."""
    top, body = rows[0], rows[1:]
    columns = list(zip(*body, strict=True))
    values = {cell for row in body for cell in row}
    known_name_count = sum(is_column_name(x) and x not in values for x in top)
    # A word such as "English" may be data, as cells that recur in their own columns suggest.
    recurring_count = sum(bool(x) and x in column for x, column in zip(top, columns, strict=False))
    has_known_name = uses_names and known_name_count > recurring_count
    numbers = list(filter(is_numeral, top))
    if _has_positional_names(top) and body:
        return top[0] == "" or not any(map(is_numeral, values))
    if numbers:
        is_increasing = all(float(a) < float(b) for a, b in pairwise(numbers))
        are_years = len(numbers) > 1 and all(map(is_year, numbers))
        year_share = sum(map(is_year, values)) / max(len(values), 1)
        is_series = (has_known_name and len(numbers) > 1) or (are_years and year_share < 0.2)
        return bool(body) and is_increasing and is_series and not is_numeral(top[0])
    if has_known_name or _has_name_over_numbers(top, body) or (not top[0] and any(top)):
        return True
    if any(name and name in values for name in top):
        return False
    if len(body) > 2 and 3 * len(values) <= len(body) * len(top):
        # The cells come from a small vocabulary, as in a truth table, and no name is in it.
        return True
    if any(
        _differs_in_format(name, [cell for cell in column if cell], top)
        for name, column in zip(top, columns, strict=False)
    ):
        return True
    return None


def _differs_in_format(name: str, cells: Sequence[str], top: Sequence[str]) -> bool:
    """Return whether all `cells` share a format that their column's `name` lacks."""
    if len(cells) < 3 or not name:
        return False
    if not _DIGIT.search(name) and sum(bool(_DIGIT.search(x)) for x in cells) >= 0.9 * len(cells):
        return True
    if all(cell[:1].isupper() for cell in top) and all(cell[0].islower() for cell in cells):
        return True
    if all(map(str.islower, top)) and all(cell[0].isupper() for cell in cells):
        return True
    lengths = set(map(len, cells))
    if len(cells) > 4 and len(lengths) == 1 and len(name) > min(lengths) + 1:
        return True
    # Every category repeats, so the name would be the only value that does not.
    return min(Counter(cells).values()) > 2


def find_text_among_numbers(rows: Sequence[Row], indices: Sequence[int]) -> list[tuple[int, str]]:
    """Return the line and text of a final total, and of rare words or dashes among numbers.

    Only the columns at `indices` are searched for words.
    """
    outliers = []
    if len(rows) > 2 and any(map(is_number, rows[-1].cells)):
        line, (label, *_) = rows[-1]
        if label.lower().rstrip(":") in _TOTAL_LABELS:
            outliers.append((line, label))
    for index in indices:
        cells = [(row.line, row.cells[index]) for row in rows if row.cells[index]]
        number_count = sum(is_number(cell) for _, cell in cells)
        if len(cells) > 3 and len(cells) - number_count <= max(1, len(cells) // 10):
            outliers += [
                (line, cell)
                for line, cell in cells
                if not is_number(cell) and (any(map(str.isalpha, cell)) or cell in _DASHES)
            ]
    return outliers
