"""Facts from the rows of a table or a grid."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, product, repeat
from operator import getitem
from typing import NamedTuple

from reverie.core.tokens import Tokens, clean_token, tokenise
from reverie.data.limits import MAX_COLUMNS, check_facts
from reverie.data.readers.cell_values import (
    CellCleaner,
    clean_text,
    create_cleaners,
    infer_decimal_comma,
    is_number,
    record_comma_ambiguity,
)
from reverie.data.readers.layout import resolve_title_count
from reverie.data.readers.lines import ASKING_SIGNS, TIMES_LETTER
from reverie.data.readers.options import OPERAND_ROLES
from reverie.data.readers.result import ReadChoice, ReadResult, Row
from reverie.data.readers.schema_inference import (
    count_title_rows,
    find_text_among_numbers,
    infer_schema,
)
from reverie.data.template_fitting import is_sign
from reverie.errors import ReverieError

_INFERENCE_ROWS = 2000
_INFERENCE_CELLS = 200_000
_PREVIEW_ROWS = 8

_Body = Iterable[tuple[int, list[str]]]


class TableSource(NamedTuple):
    """The rows of a table, and what the syntax of its file implies about them."""

    iter_rows: Callable[[], Iterator[Row]]
    header: bool | None = None
    roles: Sequence[str] | None = None
    may_have_comma_numbers: bool = False
    """Whether rows after the sample must be searched for decimal commas."""
    errors: frozenset[str] = frozenset()
    """The cell values that are spreadsheet errors."""


def read_table(reading: ReadResult, source: TableSource) -> None:
    """Add the facts of `source` to `reading`, and complete its recipe.

    Raises ReverieError for a bad row, an exceeded limit or roles that do not fit the table.
    """
    explicit = reading.recipe
    rows = filter(_has_values, source.iter_rows())
    head = [
        Row(line, list(map(clean_text, cells)))
        for line, cells in islice(rows, _INFERENCE_ROWS + (explicit.skip or 0))
    ]
    is_truncated = len(head) >= _INFERENCE_ROWS
    head = _skip_titles(reading, head, source)
    if not head:
        return
    _pad_header(reading, head)
    span = _find_column_span(head, include_all=reading.is_second_file)
    sample = [
        Row(line, _slice_cells(cells, span))
        for line, cells in head[: max(_INFERENCE_CELLS // len(span), 100)]
    ]
    is_truncated |= len(sample) < len(head)
    _resolve_decimal_comma(reading, source, sample, is_truncated)
    columns = zip(*(row.cells for row in sample), strict=True)
    cleaners = create_cleaners(columns, reading.recipe.decimal_comma)
    sample = [Row(line, list(map(getitem, cleaners, cells, strict=True))) for line, cells in sample]
    reading.sample = sample[:_PREVIEW_ROWS]
    extra_rows = []
    if is_truncated and not (explicit.columns or source.roles or reading.max_rows):
        extra_rows = _find_varying_rows(source, sample, span, cleaners)
    table = [row.cells for row in sample] + extra_rows
    if not any(map(is_number, table[0])) and any(map(is_number, table[-1])):
        # Concatenated files repeat their header.
        sample = sample[:1] + [row for row in sample if row.cells != table[0]]
        table = [row.cells for row in sample] + extra_rows
    if explicit.skip_bad_rows:
        # A total that will be skipped must not hide an index column or a key.
        bad_lines = dict(find_text_among_numbers(sample[1:], range(len(span))))
        table = [row.cells for row in sample if row.line not in bad_lines] + extra_rows
    infer_schema(reading, table, source.header, source.roles, is_strict=bool(extra_rows))

    header_count = int(bool(reading.recipe.header))
    is_confirmed = explicit.columns is not None or explicit.row_labels is not None
    bad_lines = _check_numeric_columns(reading, sample[header_count:], source, is_confirmed)
    body_rows: Iterable[Row] = islice(chain(head[header_count:], rows), reading.max_rows)
    if bad_lines or source.errors:
        body_rows = _reject_rows(reading, body_rows, span, bad_lines, source.errors)
    body = _clean_rows(reading, body_rows, span, cleaners)
    if reading.recipe.shape == "grid":
        _read_grid(reading, sample[0].cells, body)
    else:
        _read_records(reading, sample[0].cells, body)


def _has_values(row: Row) -> bool:
    cells = row.cells
    if len(cells) > MAX_COLUMNS:
        if any(cells[MAX_COLUMNS:]):
            raise ReverieError(
                f"Line {row.line:,} has more than the limit of {MAX_COLUMNS:,} columns."
            )
        del cells[MAX_COLUMNS:]
    return any(map(str.strip, cells))


def _skip_titles(reading: ReadResult, head: list[Row], source: TableSource) -> list[Row]:
    if not head:
        return head
    inferred = count_title_rows([row.cells for row in head]) if source.header is None else 0
    title_count = resolve_title_count(reading, [row.line for row in head], inferred)
    for line, cells in head[:title_count]:
        title = " ".join(cells).strip()[:60]
        reading.notices.append(f"{reading.row_unit} {line:,} was skipped as a title: {title}")
    return head[title_count:]


def _pad_header(reading: ReadResult, head: list[Row]) -> None:
    """Add the empty corner that a header omits above row labels."""
    top, *body = head
    if len(body) < 2 or any(len(row.cells) != len(top.cells) + 1 for row in body):
        return
    labels = {row.cells[0] for row in body}
    has_labels = reading.recipe.delimiter == " " or all(map(str.isdecimal, labels))
    if has_labels and len(labels) == len(body) and all(row.cells[-1] for row in body):
        top.cells.insert(0, "")


def _find_column_span(rows: Sequence[Row], include_all: bool) -> range:
    """Return the indices from the first filled column to the end of the header or median row."""
    start = min(next((i for i, cell in enumerate(row.cells) if cell), 0) for row in rows)
    ends = [max((i + 1 for i, cell in enumerate(row.cells) if cell), default=0) for row in rows]
    end = max(ends[0], sorted(ends)[len(ends) // 2])
    if include_all:
        # A sheet of questions may have its only answers in any row.
        end = max(end, min(max(ends), len(rows[0].cells), end + 1))
    return range(start, max(start + 1, end))


def _slice_cells(cells: list[str], span: range) -> list[str]:
    sliced = cells[span.start : span.stop]
    return sliced + [""] * (len(span) - len(sliced))


def _resolve_decimal_comma(
    reading: ReadResult, source: TableSource, sample: Sequence[Row], is_truncated: bool
) -> None:
    columns = zip(*(row.cells for row in sample), strict=True)
    decimal_comma, undetermined = infer_decimal_comma(reading, columns)
    if decimal_comma is None and is_truncated and source.may_have_comma_numbers:
        values: defaultdict[int, dict[str, None]] = defaultdict(dict)
        for row in source.iter_rows():
            for index, cell in enumerate(row.cells):
                values[index][cell] = None
        cleaned = (map(clean_text, column) for column in values.values())
        decimal_comma, undetermined = infer_decimal_comma(reading, cleaned)
    if reading.recipe.decimal_comma is None:
        reading.recipe = replace(reading.recipe, decimal_comma=decimal_comma)
        if undetermined:
            record_comma_ambiguity(reading, undetermined)


def _find_varying_rows(
    source: TableSource, sample: Sequence[Row], span: range, cleaners: Sequence[CellCleaner]
) -> list[list[str]]:
    """Return later rows that show a column to be constant only in `sample`, as in sorted files."""
    columns = enumerate(zip(*(row.cells for row in sample[1:]), strict=True))
    constants = {
        index: column[0]
        for index, column in columns
        if len(set(column)) == 1 and not is_sign(column[0])
    }
    varying_rows: list[list[str]] = []
    if not constants:
        return varying_rows
    last_line = sample[-1].line
    for line, cells in source.iter_rows():
        if line <= last_line or len(cells) < span.stop:
            continue
        for index, value in constants.items():
            if cleaners[index][cells[span.start + index]] not in (value, ""):
                row = list(map(getitem, cleaners, _slice_cells(cells, span), strict=True))
                varying_rows.append(row)
                constants = {i: cell for i, cell in constants.items() if row[i] == cell}
                break
        if not constants:
            break
    return varying_rows


def _check_numeric_columns(
    reading: ReadResult, sample: Sequence[Row], source: TableSource, is_confirmed: bool
) -> dict[int, str]:
    """Return the text, by line, of the totals and units among numbers that must be skipped."""
    recipe = reading.recipe
    width = len(reading.sample[0].cells)
    roles = recipe.columns or ()
    indices = [i for i in range(width) if i >= len(roles) or roles[i] != "ignore"]
    outliers = {
        line: text
        for line, text in find_text_among_numbers(sample, indices)
        if text not in source.errors
    }
    if not outliers or recipe.skip_bad_rows:
        return outliers
    line, text = min(outliers.items())
    cause = f"{reading.row_unit} {line:,} has {text[:30]} among numbers"
    if is_confirmed:
        reading.notices.append(f"{cause}, and it is kept as a token.")
    else:
        option = "columns" if recipe.shape == "table" else "row_labels"
        reading.record_ambiguity(
            f"{cause}, so it could be a total, a unit or a missing value.",
            ReadChoice("Leave out such rows", {"skip_bad_rows": True}),
            ReadChoice("Keep it as a token", {option: getattr(recipe, option)}),
        )
    return {}


def _reject_rows(
    reading: ReadResult,
    rows: Iterable[Row],
    span: range,
    bad_lines: dict[int, str],
    errors: frozenset[str],
) -> Iterator[Row]:
    roles = reading.recipe.columns or ()
    ignored = {span.start + index for index, role in enumerate(roles) if role == "ignore"}
    for row in rows:
        cells = (cell for index, cell in enumerate(row.cells) if index not in ignored)
        if error := next(filter(errors.__contains__, cells), None):
            reading.reject(row.line, ReverieError(f"A cell has the spreadsheet error {error}"))
        elif row.line in bad_lines:
            reading.reject(row.line, ReverieError(f"{bad_lines[row.line][:30]} is not a number."))
        else:
            yield row


def _clean_rows(
    reading: ReadResult, rows: Iterable[Row], span: range, cleaners: Sequence[CellCleaner]
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line and tokens of each row, and reject those with values outside `span`."""
    width, is_offset = len(span), span.start > 0
    check_interval = max(1, 1000 // width)
    for index, (line, cells) in enumerate(rows):
        if is_offset or len(cells) != width:
            outside = cells[: span.start] + cells[span.stop :]
            if value := next(filter(None, map(clean_text, outside)), None):
                message = f"The value {value[:40]} lies outside the table's {width} columns."
                reading.reject(line, ReverieError(message))
                continue
            cells = _slice_cells(cells, span)
        yield line, list(map(getitem, cleaners, cells))  # noqa: B912 (strict is slower)
        if index % check_interval == 0:
            reading.check_limits()


def _read_grid(reading: ReadResult, top: Sequence[str], body: _Body) -> None:
    recipe = reading.recipe
    operator = clean_token(recipe.operator)
    reading.relations = {operator}
    start = int(bool(recipe.row_labels and recipe.header))
    column_labels = list(top[start:])
    if "" in column_labels and (recipe.header or recipe.row_labels):
        raise ReverieError(
            f"Column {column_labels.index('') + 1 + start} of the grid has no header."
        )
    implied_labels: Iterable[str] = chain(column_labels, repeat(""))
    if not (recipe.header or recipe.row_labels):
        column_labels, implied_labels = list(map(str, range(len(top)))), map(str, count())
    for (line, cells), implied_label in zip(body, implied_labels, strict=False):
        label = cells[0] if recipe.row_labels else implied_label
        if not label:
            reading.reject(line, ReverieError("This row of the grid has no label."))
            continue
        for column_label, cell in zip(column_labels, cells[start:], strict=True):
            reading.add((label, operator, column_label, "="), cell or None)


def _read_records(reading: ReadResult, top: Sequence[str], body: _Body) -> None:
    recipe = reading.recipe
    roles = recipe.columns or ()
    operand_indices = [index for index, role in enumerate(roles) if role in OPERAND_ROLES]
    relation_indices = [index for index, role in enumerate(roles) if role == "relation"]
    answer_indices = [index for index, role in enumerate(roles) if role == "answer"]
    if len(roles) != len(top):
        raise ReverieError(f"The table has {len(top)} columns, but {len(roles)} roles were given.")
    if not operand_indices:
        raise ReverieError("No column is a question. Choose at least one.")
    if recipe.pairs and (len(operand_indices), len(answer_indices)) != (1, 1):
        raise ReverieError("Pairs need exactly one question column and one answer column.")
    # An expression or a string of characters is a whole question, and needs no operator.
    needs_operator = "question" in roles
    operator = recipe.operator
    if operator is None:
        operator = _get_default_operator(reading, answer_indices) if needs_operator else ""
    operator = operator.strip()
    if not relation_indices and len(answer_indices) < 2:
        reading.recipe = replace(recipe, operator=operator)
    default_relation = (clean_token(operator),) if operator else ()
    has_several_answers = len(answer_indices) > 1
    required_indices = operand_indices + relation_indices
    header = top if recipe.header else None
    repeated_header_count = 0
    for line, cells in body:
        if cells == header:
            repeated_header_count += 1
            continue
        try:
            if "" in cells:
                for index in required_indices:
                    if not cells[index]:
                        raise ReverieError(f"{reading.headings[index]} is empty.")
            operands = [_split_operand(cells[index], roles[index]) for index in operand_indices]
            row_relation = tuple([cells[index] for index in relation_indices])
            for index in answer_indices or [-1]:
                if has_several_answers:
                    relation = (*row_relation, reading.headings[index])
                else:
                    relation = row_relation or default_relation
                if needs_operator:
                    reading.relations.update(relation)
                answer = cells[index] if answer_indices else ""
                if recipe.pairs and answer:
                    reading.add(_build_question([*operands, (answer,)], relation), "yes")
                else:
                    reading.add(_build_question(operands, relation), answer or None)
        except ReverieError as error:
            reading.reject(line, error)
    if repeated_header_count:
        reading.notices.append(f"Repeats of the header skipped: {repeated_header_count:,}.")
    if recipe.complete:
        _add_unlisted_pairs(reading)


def _get_default_operator(reading: ReadResult, answer_indices: Sequence[int]) -> str:
    recipe = reading.recipe
    if len(answer_indices) == 1:
        heading = reading.headings[answer_indices[0]]
        if heading == reading.sample[0].cells[answer_indices[0]] and recipe.header:
            return heading
    operand_count = sum(role in OPERAND_ROLES for role in recipe.columns or ())
    return "with" if operand_count > 1 or recipe.pairs else ""


def _split_operand(cell: str, role: str) -> Tokens:
    if role == "question":
        return (cell,)
    if role == "characters":
        return tuple(cell.replace(" ", ""))
    return tokenise(TIMES_LETTER.sub(r" \g<0> ", cell))


def _build_question(operands: Sequence[Tokens], relation: Tokens) -> Tokens:
    """Return `a relation =`, `a relation b =`, `a + b + c =` or `a b c relation =`."""
    first = operands[0]
    if len(operands) == 1:
        if len(first) > 1 and first[-1] in ASKING_SIGNS:
            return (*first[:-1], *relation, first[-1])
        return (*first, *relation, "=")
    if len(operands) == 2:
        return (*first, *relation, *operands[1], "=")
    if all(map(is_sign, relation)):
        return (*first, *chain.from_iterable(relation + other for other in operands[1:]), "=")
    return (*chain.from_iterable(operands), *relation, "=")


def _add_unlisted_pairs(reading: ReadResult) -> None:
    if any(len(fact) != 5 for fact in reading.facts):
        raise ReverieError(
            "A complete list needs one token each for the two names and the relation."
        )
    pairs_by_relation: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for left, relation, right, *_ in reading.facts:
        pairs_by_relation[relation].add((left, right))
    lefts, rights = (dict.fromkeys(fact[index] for fact in reading.facts) for index in (0, 2))
    if not lefts.keys().isdisjoint(rights):
        lefts = rights = lefts | rights
    check_facts(len(pairs_by_relation) * len(lefts) * len(rights))
    for relation, pairs in pairs_by_relation.items():
        for left, right in product(lefts, rights):
            if (left, right) not in pairs:
                reading.add((left, relation, right, "="), "no")
