"""Facts that are written out in full, one per line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from reverie.core.tokens import (
    Tokeniser,
    Tokens,
    check_fact_length,
    format_tokens,
    is_numeral,
    normalise,
    split_lexemes,
    split_words,
    unquote,
)
from reverie.data.readers.cell_values import record_comma_ambiguity
from reverie.data.readers.decoding import iter_lines, sample_lines
from reverie.data.readers.json_input import format_cells
from reverie.data.readers.layout import MAX_TITLE_LINES, resolve_title_count
from reverie.data.readers.result import ReadResult
from reverie.errors import ReverieError

ASKING_SIGNS = ("=", "->", "=>", "→", "⇒", "↦", "⟶")
ASKING_SIGN_PATTERN = re.compile("|".join(ASKING_SIGNS))
TIMES_LETTER = re.compile(r"(?<=\d)[xX](?=\d)")

_SIGN_SET = frozenset(ASKING_SIGNS)
_MAX_LINE_LENGTH = 10_000
_UNCLOSED_QUOTE = re.compile(r'(?<!\S)"[^"]*$')
_TRAILING_COMMENT = re.compile(r"\s(?:#|//)\s.*")
_BLANK_ANSWER = re.compile(r"\?+|_{2,}|\.{3,}|…")
_TERM_SEPARATORS = (" - ", " – ", " — ", " -- ", "::", ": ")
_MAX_TERM_WORDS = 6
_COLUMN_GAP = re.compile(r"\t| {2}|; |, | \| ")
_EQUATION = re.compile(r"[^=\s][^=]{0,80}=\s*[^\s=]+")
_NON_HEX_PRODUCT = re.compile(r"(?:[1-9]|\d0)[xX]\d")
_COMMA_ANSWER = re.compile(r"= *-?(\d+(?:,\d+)+) *$", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"(?<![\d,(\[{])(\d+),(\d+)(?![\d,)\]}])")
_GROUPED_NUMBER = re.compile(r"(?<![\d,.(\[{])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")


def parse_fact(line: str, known: Iterable[str] = ()) -> Tokens:
    """Return the tokens of the typed fact `line`. Multiword tokens in `known` need no quotes.

    Raises ReverieError if `line` has no answer or is too long.
    """
    question, answer = _split_fact(Tokeniser(known), line)
    if answer is None:
        raise ReverieError(
            f"{format_tokens(question)} has no answer. Write it after the {question[-1]}."
        )
    check_fact_length((*question, answer))
    return (*question, answer)


def _split_fact(tokeniser: Tokeniser, line: str) -> tuple[Tokens, str | None]:
    """Return the question of `line`, and its answer or None."""
    if len(line) > _MAX_LINE_LENGTH and len(line.removesuffix("\n")) > _MAX_LINE_LENGTH:
        raise ReverieError(f"A fact may have at most {_MAX_LINE_LENGTH:,} characters.")
    try:
        tokens = tokeniser.read_fact(line)
    except ReverieError:
        # A long answer is within the limit once it is a single token.
        tokens = tokeniser.read(line)
        if len(tokens) < 2 or _SIGN_SET.isdisjoint(tokens):
            raise
    if '"' in line and '"' in tokens and _UNCLOSED_QUOTE.search(line):
        raise ReverieError(f"A quotation mark is not closed in {line.strip()[:60]}")
    last = tokens[-1]
    if tokens[-2] in _SIGN_SET and (last[-1].isalnum() or line.rstrip().endswith('"')):
        return tokens[:-1], last
    if last in _SIGN_SET and line.rstrip().endswith(last):
        return tokens, None
    if _SIGN_SET.isdisjoint(tokens):
        return tokens[:-1], last
    # Lexemes keep their quotes, so a quoted sign is not mistaken for a separator.
    text = normalise(line)
    lexemes = split_lexemes(text)
    sign_index = max((i for i, lexeme in enumerate(lexemes) if lexeme in _SIGN_SET), default=None)
    if sign_index is None:
        return tokens[:-1], tokens[-1]
    end = 0
    for lexeme in lexemes[: sign_index + 1]:
        end = text.index(lexeme, end) + len(lexeme)
    question, answer = tokeniser.read(text[:end]), text[end:].strip()
    if len(lexemes) > sign_index + 2:
        answer = " ".join(_TRAILING_COMMENT.sub("", answer).split())
    if not answer or _BLANK_ANSWER.fullmatch(answer):
        return question, None
    answer_lexemes = split_lexemes(answer)
    return question, unquote(answer_lexemes[0]) if len(answer_lexemes) == 1 else answer


def has_asking_signs(sample: Sequence[str]) -> bool:
    """Return whether most lines of `sample` contain `=` or an arrow."""
    return 2 * sum(bool(ASKING_SIGN_PATTERN.search(line)) for line in sample) > len(sample)


def find_term_separator(sample: Sequence[str]) -> str | None:
    """Return the dash or colon that separates a term from its definition on every line."""
    if any(map(ASKING_SIGN_PATTERN.search, sample[len(sample) // 2 :])):
        return None
    for separator in _TERM_SEPARATORS:
        title_count = next((i for i, line in enumerate(sample) if separator in line), len(sample))
        lines = sample[title_count:]
        if title_count > min(MAX_TITLE_LINES, len(lines) - 2):
            continue
        terms = [line.partition(separator)[0] for line in lines]
        if (
            all(separator in line and "\t" not in line.strip() for line in lines)
            and 2 * sum(line.count(separator) == 1 for line in lines) > len(lines)
            and all(0 < len(term.split()) <= _MAX_TERM_WORDS for term in terms)
            and not is_infix_operator(lines, separator)
            and 2 * len(set(terms)) > len(terms)
        ):
            return separator
    return None


def is_infix_operator(lines: Sequence[str], symbol: str) -> bool:
    """Return whether `symbol` joins like operands and an answer follows, as in `0 | 1 is 1`."""
    left_words, right_words = set(), set()
    for line in lines:
        left, _, right = line.partition(symbol)
        if not left.strip() or len(right.split()) < 2:
            return False
        left_words.add(left.split()[-1])
        right_words.add(right.split()[0])
    is_numeric = all(map(is_numeral, left_words | right_words))
    return is_numeric or 2 * len(left_words & right_words) >= len(right_words)


def replace_term_separator(text: str, separator: str) -> str:
    """Return `text` with the first `separator` of each line replaced by `=`."""
    return "\n".join(line.replace(separator, " = ", 1) for line in text.split("\n"))


def read_text_lines(reading: ReadResult, text: str) -> None:
    """Add the facts and questions of `text` to `reading`, and complete its recipe."""
    sample = sample_lines(text)
    text = _normalise_commas(reading, text)
    if _uses_times_letter(sample) and _NON_HEX_PRODUCT.search(text):
        text = TIMES_LETTER.sub(r" \g<0> ", text)
    lines = iter_lines(text)
    head = list(islice(lines, max(reading.recipe.skip or 0, MAX_TITLE_LINES)))
    title_count = resolve_title_count(reading, [n for n, _ in head], _count_title_lines(sample))
    for number, title in head[:title_count]:
        reading.notices.append(f"Line {number:,} was skipped as a title: {title.strip()[:60]}")
    lines = chain(head[title_count:], lines)
    if 2 * sum(len(_split_columns(line)) > 1 for line in sample[title_count:]) >= len(sample):
        lines = ((number, part) for number, line in lines for part in _split_columns(line))
    read_records(reading, lines)


def read_records(reading: ReadResult, records: Iterable[tuple[int, object]]) -> None:
    """Add numbered `records`, each a line of text or a JSON list of tokens, to `reading`."""
    tokeniser, add = Tokeniser(), reading.add
    for index, (number, record) in enumerate(islice(records, reading.max_rows)):
        try:
            if isinstance(record, str):
                if reading.allows_single_token and len(tokens := tokeniser.read(record)) == 1:
                    add(tokens, None)
                else:
                    question, answer = _split_fact(tokeniser, record)
                    add(question, answer)
            elif isinstance(record, list):
                if not {list, dict}.isdisjoint(map(type, record)):
                    raise ReverieError("The list has lists or objects in place of tokens.")
                tokens = tokeniser.read_fact(tuple(format_cells(record)))
                add(tokens[:-1], tokens[-1])
            else:
                raise ReverieError("The JSON value is neither a list nor a string.")
        except ReverieError as error:
            reading.reject(number, error)
        if index % 1000 == 0:
            reading.check_limits()


def _count_title_lines(sample: Sequence[str]) -> int:
    """Count the lines without a sign that precede a list in which every line has one."""
    has_sign = [bool(ASKING_SIGN_PATTERN.search(line)) for line in sample]
    count = has_sign.index(True) if True in has_sign else 0
    return count if count <= MAX_TITLE_LINES <= len(sample) - count and all(has_sign[count:]) else 0


def _split_columns(line: str) -> list[str]:
    """Return the equations that `line` holds side by side, or else only `line`."""
    if line.count("=") < 2 or len(line) > _MAX_LINE_LENGTH:
        return [line]
    parts = [part for part in _COLUMN_GAP.split(line) if part.strip()]
    if all(part.count("=") == 1 for part in parts):
        # `x = 1, y = 2` is one record, whereas tabs and wide gaps always separate facts.
        has_wide_gap = "\t" in line or "  " in line
        if has_wide_gap or all(len(split_words(part)) > 3 for part in parts):
            return parts
    parts = [part.rstrip(",;") for part in _EQUATION.findall(line)]
    lengths = {len(split_words(part)) for part in parts}
    is_regular = len(lengths) == 1 and min(lengths) > 4
    return parts if is_regular and not _EQUATION.sub("", line).strip() else [line]


def _uses_times_letter(sample: Sequence[str]) -> bool:
    """Return whether most lines are products such as `2x3=6`."""
    parts = [line.partition("=") for line in sample]
    product_count = sum(
        bool(TIMES_LETTER.search(question)) and not answer.strip()[:1].isalpha()
        for question, _, answer in parts
    )
    return 2 * product_count > len(sample)


def _normalise_commas(reading: ReadResult, text: str) -> str:
    """Rewrite the numbers of `text`. An answer such as `0,5` implies decimal commas."""
    if "," not in text:
        return text
    answers = _COMMA_ANSWER.findall(text)
    reading.has_comma_numbers = bool(answers)
    decimal_comma = reading.recipe.decimal_comma
    if decimal_comma is None and answers:
        if all(map(_GROUPED_NUMBER.fullmatch, answers)):
            if any(answer.count(",") > 1 for answer in answers):
                decimal_comma = False
            else:
                record_comma_ambiguity(reading, answers[0])
        elif all(answer.count(",") == 1 for answer in answers):
            decimal_comma = True
        reading.recipe = replace(reading.recipe, decimal_comma=decimal_comma)
    if decimal_comma is None:
        return text
    if decimal_comma:
        return _DECIMAL_COMMA.sub(r"\1.\2", text)
    return _GROUPED_NUMBER.sub(lambda match: match[0].replace(",", ""), text)
