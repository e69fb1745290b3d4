"""Detection of tables in text: delimited, aligned with spaces, or written as terms."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from reverie.core.tokens import is_numeral, unquote
from reverie.data.readers.decoding import (
    detect_delimiter,
    iter_delimited_rows,
    iter_lines,
    sample_lines,
)
from reverie.data.readers.layout import MAX_TITLE_LINES, Layout
from reverie.data.readers.lines import ASKING_SIGN_PATTERN, has_asking_signs, is_infix_operator
from reverie.data.readers.options import TABLE_SHAPES
from reverie.data.readers.prose import has_running_sentences
from reverie.data.readers.result import ReadResult, Row
from reverie.data.readers.schema_inference import is_column_name, is_labelled_grid
from reverie.data.readers.tables import TableSource
from reverie.errors import ReverieError

TABLE_SUFFIXES = (".csv", ".tsv")

_WORD = re.compile(r'"[^"]*"(?!\S)|[^\s|]+')
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_TERM = re.compile(r"\s*+([\w-]*+)[(\[]([^()\[\],]*+,[^()\[\]]*+|(?<=\w\()[^()]++)[)\]]\s*")
_RDF_NODE = r'(<[^<>\s]+>|_:\w+|"(?:[^"\\]|\\.)*")(?:@[\w-]+|\^\^\S+)?'
_RDF_TRIPLE = re.compile(rf"\s*{_RDF_NODE}\s+(<[^<>\s]+>)\s+{_RDF_NODE}\s*\.?\s*")
QUOTED_COMMA_NUMBER = re.compile(r'"[-−\d.\s]{1,30},\d')
_COMMA_NUMBER = re.compile(r",(?<=\d,)\d")


def find_term_table(reading: ReadResult, text: str) -> TableSource | None:
    """Return the rows of `text` if its lines are `name(a, b)`, `(a, b, c)` or RDF triples."""
    sample = sample_lines(text)
    if 2 * sum(bool(_RDF_TRIPLE.fullmatch(line)) for line in sample) > len(sample):
        rows = list(_iter_rdf_rows(reading, text))
        return TableSource(rows.__iter__, False, ("question", "relation", "answer"))
    terms = list(filter(None, map(_TERM.fullmatch, sample)))
    if 2 * len(terms) <= len(sample) or not any("," in term[2] for term in terms):
        return None
    rows = list(_iter_term_rows(reading, text))
    if not terms[0][1]:
        return TableSource(rows.__iter__)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    return TableSource(rows.__iter__, False, ("relation", *["question"] * (width - 2), "answer"))


def _iter_term_rows(reading: ReadResult, text: str) -> Iterator[Row]:
    for number, line in iter_lines(text):
        term = _TERM.fullmatch(line)
        if term is None or len(line) > csv.field_size_limit():
            reading.reject(number, ReverieError("The line is not a term such as name(a, b)."))
            continue
        name, arguments = term.groups()
        quote = '"' if '"' in arguments else "'"
        cells = next(csv.reader([arguments], quotechar=quote, skipinitialspace=True))
        if name and len(cells) == 1:
            cells.append("yes")
        yield Row(number, [name, *cells] if name else cells)


def _iter_rdf_rows(reading: ReadResult, text: str) -> Iterator[Row]:
    iris_by_name: dict[str, str] = {}

    def shorten_node(node: str) -> str:
        if not node.startswith("<"):
            return unquote(node).replace('\\"', '"')
        iri = node[1:-1]
        name = iri.rstrip("/").rpartition("/")[2].rpartition("#")[2]
        return name if name and iris_by_name.setdefault(name, iri) == iri else iri

    for number, line in iter_lines(text):
        if triple := _RDF_TRIPLE.fullmatch(line):
            yield Row(number, list(map(shorten_node, triple.groups())))
        else:
            reading.reject(number, ReverieError("The line is not a subject, predicate and object."))


def find_text_table(reading: ReadResult, layout: Layout, suffix: str) -> TableSource | None:
    """Return the rows of `layout.text` and set `recipe.delimiter`, or None if it is no table.

    `suffix` is the lower-case extension of the file name.
    """
    recipe, text = reading.recipe, layout.text
    sample = sample_lines(text)
    if not sample:
        return None
    is_required = bool(recipe.shape in TABLE_SHAPES or recipe.delimiter or recipe.columns)
    delimiter = recipe.delimiter or ("|" if layout.has_borders else detect_delimiter(sample))
    may_be_aligned = delimiter in (None, "|") and not (recipe.delimiter or layout.has_borders)
    if may_be_aligned and _is_aligned_table(sample, layout.has_header_rule):
        delimiter = " "
    elif not (is_required or layout.has_borders or _is_delimited(sample, delimiter, suffix)):
        return None
    elif delimiter is None:
        word_counts = {len(_split_words(line)) for line in sample[1:]}
        is_one_column = len(recipe.columns or ()) == 1 or word_counts == {1}
        delimiter = "," if is_one_column or suffix in TABLE_SUFFIXES else " "
    reading.recipe = replace(recipe, delimiter=delimiter)
    header = True if layout.has_header_rule else None
    comma_pattern = QUOTED_COMMA_NUMBER if delimiter == "," else _COMMA_NUMBER
    has_commas = comma_pattern.search(text) is not None
    if delimiter != " ":
        return TableSource(partial(iter_delimited_rows, text, delimiter), header, None, has_commas)
    split = _split_at_gaps if _has_multiword_columns(sample) else _split_words

    def iter_rows() -> Iterator[Row]:
        return (Row(number, split(line)) for number, line in iter_lines(text))

    return TableSource(iter_rows, header, _get_bar_roles(sample), has_commas)


def _is_delimited(sample: Sequence[str], delimiter: str | None, suffix: str) -> bool:
    """Return whether the file is named as a table, or nearly all lines have equal columns."""
    if delimiter is None:
        return False
    has_inner_delimiter = any(delimiter in line.strip().strip(delimiter) for line in sample)
    if suffix in TABLE_SUFFIXES or not has_inner_delimiter:
        return has_inner_delimiter
    counts = [line.strip(" ").count(delimiter) for line in sample]
    usual_count = max(counts, key=counts.count)
    min_matches = min(0.8 * len(counts), max(len(counts) - 2, 2))
    if usual_count == 0 or counts.count(usual_count) < min_matches:
        return False
    if delimiter == "|" and usual_count == 1 and is_infix_operator(sample, delimiter):
        return False
    equation_count = 0
    for line in sample:
        _, *after_sign = ASKING_SIGN_PATTERN.split(line, maxsplit=1)
        equation_count += bool(after_sign) and not after_sign[0].lstrip(" >").startswith(delimiter)
    return 2 * equation_count <= len(sample) and not has_running_sentences(sample)


def _split_words(line: str) -> list[str]:
    return list(map(unquote, _WORD.findall(line)))


def _split_at_gaps(line: str) -> list[str]:
    return _WIDE_GAP.split(line.strip())


def _has_multiword_columns(sample: Sequence[str]) -> bool:
    """Return whether wide gaps align equally many cells in each line, some of several words."""
    lines = sample[min(MAX_TITLE_LINES, len(sample) // 3) :]
    rows = list(map(_split_at_gaps, lines))
    cells = [cell for row in rows for cell in row]
    return (
        len(rows) > 1
        and len(set(map(len, rows))) == 1
        and len(rows[0]) > 1
        and any(" " in cell and not all(map(is_numeral, cell.split())) for cell in cells)
        and not any("|" in line for line in lines)
        and (
            len({line.rindex(row[-1]) for line, row in zip(lines, rows, strict=True)}) == 1
            or len({len(line.rstrip()) for line in lines}) == 1
        )
    )


def _is_aligned_table(sample: Sequence[str], has_header_rule: bool) -> bool:
    """Return whether spaces separate columns. Lines such as `cat says meow` are not a table."""
    if len(sample) < 3 or has_asking_signs(sample):
        return False
    if _has_multiword_columns(sample):
        return True
    rows = list(map(_split_words, sample))
    width = len(rows[-1])
    if width < 2 or sample[-1].count("|") == width - 1:
        return False
    start = next((i for i, row in enumerate(rows) if len(row) in (width, width - 1)), 0)
    top, *body = rows[start:]
    if start > MAX_TITLE_LINES or len(body) < 2 or any(len(row) != width for row in body):
        return False
    is_numeric = [all(map(is_numeral, column)) for column in zip(*body, strict=True)]
    if "|" in sample[-1] and (all(is_numeric) or (has_header_rule and len(top) == width)):
        return True
    if len(top) < width:
        # The header lacks its corner, and a title would not be indented.
        is_indented = sample[start][0].isspace()
        return is_indented or (len(top) > 2 and not set(top).isdisjoint(row[0] for row in body))
    has_name_over_numbers = any(
        numeric and not is_numeral(name) for name, numeric in zip(top, is_numeric, strict=True)
    )
    return (
        has_header_rule
        or (has_name_over_numbers and not any(map(is_numeral, top)))
        or all(map(is_column_name, top))
        or is_labelled_grid([top, *body])
        or (width > 3 and top == [top[0], *(row[0] for row in body)])
    )


def _get_bar_roles(sample: Sequence[str]) -> tuple[str, ...] | None:
    """Return the roles of a truth table, in which one bar separates inputs from outputs."""
    if sample[-1].count("|") != 1:
        return None
    inputs, outputs = map(_split_words, sample[-1].split("|"))
    if len(inputs) < 2 or not outputs:
        return None
    return ("question",) * len(inputs) + ("answer",) * len(outputs)
