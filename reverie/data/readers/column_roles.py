"""Inference of each column's role from its name and values."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import prod

from reverie.core.tokens import MAX_FACT_TOKENS, split_words
from reverie.data.readers.cell_values import is_number
from reverie.data.readers.lines import ASKING_SIGNS
from reverie.data.readers.result import ReadChoice, ReadResult
from reverie.data.template_fitting import is_sign

Table = Sequence[Sequence[str]]

RELATION_NAMES = frozenset(
    {"relation", "relationship", "predicate", "operator", "operation", "op", "rel"}
)
ANSWER_NAMES = frozenset(
    {"answer", "result", "output", "target", "completion", "response", "label", "sum", "product"}
)
QUESTION_NAMES = frozenset({"question", "prompt", "input", "problem", "expression", "context"})

_INDEX_NAMES = frozenset({"#", "id", "idx", "index", "no", "no.", "nr", "row", "unnamed: 0"})
COMMENT_NAMES = frozenset({"note", "notes", "comment", "comments", "remark", "remarks"})
_WORD_OPERATORS = ("x", "and", "or", "xor", "mod")
_PREDICATE = re.compile(r"[a-z]+(?:_[a-z]+)+|[a-z]+(?:[A-Z][a-z]+)+|[_/][a-z][\w/.]+")
_DATE_OR_CODE = re.compile(
    r"""\d{4}([-/.])\d\d?\1\d\d?.* | \d\d?([-/.])\d\d?\2\d{4}.* | \d\d?:\d\d.*
      | \d{4}-\d\d | (?:\d{3}-)+\d{4} | [(\[]?-?[\d.]+(?:,\ ?-?[\d.]+)+[)\]]?""",
    re.VERBOSE,
)
_PRODUCT_OR_CALL = re.compile(r"\d+ ?[xX] ?\d+|\w+\([\w, .-]+\)|\w+ ?[+*×÷^] ?\w+")
_MIN_KEY_RATIO = 0.9
_MAX_KEY_COLUMNS = 16
_EXPRESSION_SAMPLE_SIZE = 200


def is_operator(text: str) -> bool:
    """Return whether `text` is a symbol or a word such as `xor`."""
    return is_sign(text) or text.lower() in _WORD_OPERATORS


def is_year(text: str) -> bool:
    """Return whether `text` is a plausible year."""
    return len(text) == 4 and text.isdecimal() and 1800 <= int(text) <= 2100


def infer_roles(
    reading: ReadResult, names: Sequence[str], body: Table, is_header_unknown: bool, is_strict: bool
) -> list[str]:
    """Return a role for each column of `body`, and record any ambiguity in `reading`.

    `names` are empty if there is no header. With `is_strict`, a key may have no exception.
    """
    inference = _RoleInference(reading, names, body, is_header_unknown, is_strict)
    return inference.infer_roles()


class _RoleInference:
    def __init__(
        self,
        reading: ReadResult,
        names: Sequence[str],
        body: Table,
        is_header_unknown: bool,
        is_strict: bool,
    ) -> None:
        self._reading = reading
        self._names = [name.lower() for name in names]
        self._row_count = len(body)
        self._columns: Table = list(zip(*body, strict=True)) or [()] * len(names)
        self._values = [set(column) - {""} for column in self._columns]
        self._is_header_unknown = is_header_unknown
        self._is_strict = is_strict
        self._used = [index for index in range(len(names)) if not self._is_metadata(index)] or [0]
        self._has_names = any(self._names[index] for index in self._used)

    def infer_roles(self) -> list[str]:
        self._drop_constant_answers()
        relation = self._find_explicit_relation()
        if relation is None and len(self._used) == 3:
            relation = self._find_triple_relation()
        if relation is not None:
            self._used.remove(relation)
        answers = self._used[1:][-1:]
        if len(self._used) > 2 or self._has_names:
            answers = self._find_answers(has_relation=relation is not None)
        operands = [index for index in self._used if index not in answers]
        if relation is None and len(operands) > 1:
            relation = next((i for i in operands if self._is_category(i, self._used)), None)
        return self._assign_roles(answers, relation)

    def _assign_roles(self, answers: Sequence[int], relation: int | None = None) -> list[str]:
        roles = ["ignore"] * len(self._names)
        operands = [index for index in self._used if index not in (*answers, relation)]
        for index in operands:
            is_split = _contains_expressions(
                self._columns[index], self._names[index], is_only_operand=len(operands) == 1
            )
            roles[index] = "expression" if is_split else "question"
        for index in answers:
            roles[index] = "answer"
        if relation is not None:
            roles[relation] = "relation"
        return roles

    def _is_numeric(self, index: int) -> bool:
        values = self._values[index]
        return bool(values) and sum(map(is_number, values)) >= 0.7 * len(values)

    def _is_unique(self, index: int) -> bool:
        return len(self._values[index]) == self._row_count

    def _is_constant(self, index: int) -> bool:
        column = self._columns[index]
        return len(self._values[index]) == 1 and len(column) > 2 and all(column)

    def _is_sequence(self, index: int) -> bool:
        """Return whether the column counts upwards in equal steps."""
        column = self._columns[index]
        if len(column) < 2 or not all(cell.isdecimal() and len(cell) < 19 for cell in column):
            return False
        steps = {int(second) - int(first) for first, second in pairwise(column)}
        return len(steps) == 1 and min(steps) > 0

    def _is_metadata(self, index: int) -> bool:
        """Return whether the column is empty, or holds comments, separators or row numbers."""
        name, values = self._names[index], self._values[index]
        if name in COMMENT_NAMES and len(self._names) > 2:
            return True
        if not (name or values) or (values and values <= set(ASKING_SIGNS)):
            return True
        if index > 0 or len(self._names) < 3:
            return False
        if name:
            return (
                name in _INDEX_NAMES
                and len(values) == sum(map(bool, self._columns[0])) > 0
                and (self._is_numeric(0) or not QUESTION_NAMES.isdisjoint(self._names))
            )
        if self._reading.recipe.header:
            return not self._reading.sample[0].cells[0] and all(map(str.isdecimal, values))
        is_arithmetic = len(self._names) == 3 and self._is_numeric(1)
        has_operator = all(map(is_operator, self._values[1]))
        return (
            self._row_count > 3
            and self._is_sequence(0)
            and self._columns[0][:2] in (("0", "1"), ("1", "2"))
            and not (is_arithmetic or has_operator)
        )

    def _drop_constant_answers(self) -> None:
        for index in reversed(self._used.copy()):
            if len(self._used) < 3:
                return
            if not self._is_constant(index) or self._names[index] in ANSWER_NAMES | RELATION_NAMES:
                continue
            value = self._columns[index][0]
            if index == self._used[-1]:
                # Without it, the second of two operands would become the answer.
                is_result = len(self._used) == 3 and all(map(self._is_numeric, self._used))
                if is_result or (not self._has_names and _PREDICATE.fullmatch(value)):
                    continue
            elif not self._has_names or is_number(value) or is_operator(value):
                continue
            self._used.remove(index)

    def _find_explicit_relation(self) -> int | None:
        if len(self._used) < 3:
            return None
        for index in self._used:
            values = self._values[index]
            is_inner = index != self._used[-1]
            if self._names[index] in RELATION_NAMES or (
                is_inner and values and all(map(is_operator, values))
            ):
                return index
        return None

    def _find_triple_relation(self) -> int | None:
        """Return the column of three that names the relation between the other two."""
        first, middle, last = self._used
        if self._has_names and (self._is_unique(first) or self._names[last] in ANSWER_NAMES):
            return None
        if not self._has_names:
            predicates = [index for index in self._used if self._contains_predicates(index)]
            if len(predicates) == 1:
                return predicates[0]
        for index in (middle, first):
            if self._is_category(index, self._used):
                # In a few rows, the subjects may be fewer than the relations.
                is_name = self._is_capitalised(index) and all(
                    map(str.islower, self._values[middle])
                )
                return middle if is_name and not self._has_names else index
        if self._has_names or self._row_count < 4:
            return None
        # A result table lists most pairs, whereas a graph lists few.
        pair_count = len(self._values[first] | self._values[middle]) ** 2
        if (
            self._is_category(last, self._used)
            and self._values[first] & self._values[middle]
            and not self._is_numeric(first)
            and self._row_count < 0.3 * pair_count
        ):
            self._reading.record_ambiguity(
                f"The last column ({self._columns[last][0][:30]}) could be a relation "
                "or an answer.",
                ReadChoice("A relation", {"columns": self._assign_roles([middle], last)}),
                ReadChoice("The answer", {"columns": self._assign_roles([last])}),
            )
        return None

    def _is_capitalised(self, index: int) -> bool:
        return all(map(str.istitle, self._values[index]))

    def _contains_predicates(self, index: int) -> bool:
        values = self._values[index]
        return 2 * sum(bool(_PREDICATE.fullmatch(value)) for value in values) >= max(len(values), 1)

    def _is_category(self, index: int, indices: Sequence[int]) -> bool:
        """Return whether the column repeats a few words that no other column has."""
        values = self._values[index]
        if not 0 < len(values) < self._row_count or any(map(is_number, values)):
            return False
        others = [self._values[other] for other in indices if other != index]
        links_entities = len(others) == 2 and not others[0].isdisjoint(others[1])
        is_smallest = len(values) == 1 or len(values) < min(map(len, others))
        return (is_smallest or links_entities) and all(map(values.isdisjoint, others))

    def _share_values(self, first: int, second: int) -> bool:
        """Return whether at least half of the values of `second` are in other rows of `first`."""
        pairs = zip(self._columns[first], self._columns[second], strict=True)
        values = {right for left, right in pairs if left != right}
        return 2 * len(values & self._values[first]) >= max(len(values), 1)

    def _count_key_columns(self) -> int:
        """Return the size of the smallest leading set of columns that determines the others."""
        columns = [self._columns[index] for index in self._used]
        row_count = len(set(zip(*columns, strict=True)))
        for size in range(1, min(len(columns) - 1, _MAX_KEY_COLUMNS)):
            key_count = len(set(zip(*columns[:size], strict=True)))
            if key_count == row_count:
                return size
            is_near = key_count >= min(_MIN_KEY_RATIO * row_count, max(row_count - 1, 4))
            if is_near and not self._is_strict and not self._is_numeric(self._used[size]):
                return size
        return len(columns) - 1

    def _is_formula(self, index: int) -> bool:
        """Return whether the column's name is an expression over earlier names, such as `a+b`."""
        tokens = split_words(self._names[index])
        return any(map(is_operator, tokens)) and any(x in self._names[:index] for x in tokens)

    def _find_answers(self, has_relation: bool) -> list[int]:
        used, names = self._used, self._names
        named = [index for index in used if names[index] in ANSWER_NAMES]
        named = named or [index for index in used[2:] if self._is_formula(index)]
        if named == used[:1] and names[used[0]] == "product":
            named = []
        if named and not QUESTION_NAMES.isdisjoint(names):
            # The other columns describe the example, such as its source or difficulty.
            self._used = [i for i in used if i in named or names[i] in QUESTION_NAMES]
            return named
        if len(used) < 3 or used[0] in named:
            return named if named and named != used else used[1:]
        if not has_relation and not named and self._is_answer_first():
            return used[:1]
        if not has_relation and not named and self._has_measurement_first():
            self._reading.record_ambiguity(
                f"The first column ({self._columns[used[0]][0][:30]}) holds measurements, "
                "so it could be an answer rather than the question.",
                ReadChoice("The answer", {"columns": self._assign_roles(used[:1])}),
                ReadChoice(
                    "The last column is the question", {"columns": self._assign_roles(used[:-1])}
                ),
                ReadChoice("The question", {"columns": self._assign_roles(used[1:])}),
            )
        key_size = self._count_key_columns()
        if not has_relation and key_size < len(used) - 1 and self._is_reliable_key(key_size, named):
            if not self._has_names and self._is_header_unknown:
                self._record_key_ambiguity(key_size)
            return used[key_size:]
        return used[used.index(named[0]) :] if named else used[-1:]

    def _is_reliable_key(self, key_size: int, named: Sequence[int]) -> bool:
        """Return whether the key is more than an accident of sparse operands."""
        key, (following, *rest) = self._used[:key_size], self._used[key_size:]
        if self._row_count < 2:
            return self._has_names and not self._is_numeric(key[0]) and not named
        if self._has_names and _are_sibling_names(self._names[key[-1]], self._names[following]):
            return False
        if key_size > 1:
            combination_count = prod(len(self._values[index]) for index in key)
            is_exhaustive = self._row_count >= max(4, 0.6 * combination_count)
            return is_exhaustive or not any(map(self._is_numeric, key))
        if self._is_numeric(key[0]):
            if not self._is_numeric(following):
                return self._has_names
            is_series = self._row_count > 3 and self._is_sequence(key[0])
            return self._has_names and is_series and not named
        if self._share_values(key[0], following) and not self._share_values(key[0], rest[0]):
            return False
        return self._has_names or self._row_count > 3

    def _is_answer_first(self) -> bool:
        """Return whether a numeric first column measures the pair of entities that follows."""
        if len(self._used) != 3:
            return False
        first, second, third = self._used
        if not self._is_numeric(first) or self._is_numeric(second):
            return False
        if not self._share_values(second, third):
            return False
        pair_count = len(set(zip(self._columns[second], self._columns[third], strict=True)))
        if pair_count < self._row_count or self._is_sequence(first):
            return False
        if self._is_unique(first):
            self._reading.record_ambiguity(
                f"The first column ({self._columns[first][0][:30]}) could be a key or an answer.",
                ReadChoice("The answer", {"columns": self._assign_roles([first])}),
                ReadChoice("The question", {"columns": self._assign_roles([second, third])}),
            )
        return True

    def _has_measurement_first(self) -> bool:
        """Return whether the first column has fractional numbers and the last has names."""
        first, last = self._used[0], self._used[-1]
        return (
            self._has_names
            and self._is_numeric(first)
            and any("." in value for value in self._values[first])
            and not any(map(self._is_numeric, self._used[1:]))
            and self._is_unique(last)
        )

    def _record_key_ambiguity(self, key_size: int) -> None:
        first_row = ", ".join(column[0] for column in self._columns)[:60]
        choices = [
            ReadChoice("The first row is a header", {"header": True}),
            ReadChoice(
                "No header, and one fact for each answer column",
                {"header": False, "columns": self._assign_roles(self._used[key_size:])},
            ),
            ReadChoice(
                "No header, and the last column is the answer",
                {"header": False, "columns": self._assign_roles(self._used[-1:])},
            ),
        ]
        if len(self._used) == 3:
            roles = self._assign_roles(self._used[-1:], self._used[1])
            choices.append(
                ReadChoice(
                    "No header, and the middle column is a relation",
                    {"header": False, "columns": roles},
                )
            )
        self._reading.record_ambiguity(
            f"The first row ({first_row}) could be a fact or the names of several answers.",
            *choices,
        )


def _are_sibling_names(first: str, second: str) -> bool:
    """Return whether the names are like `a` and `b`, or `x1` and `x2`."""
    if len(first) == len(second) == 1:
        return ord(second) == ord(first) + 1
    is_numbered = len(first) > 1 and first[:-1] == second[:-1] and not is_number(first)
    return is_numbered or (first, second) in (("from", "to"), ("left", "right"), ("lhs", "rhs"))


def _contains_expressions(column: Sequence[str], name: str, is_only_operand: bool) -> bool:
    """Return whether most cells are arithmetic or worded questions, which split into tokens."""
    cells = column[:_EXPRESSION_SAMPLE_SIZE]
    token_lists = [split_words(cell[:1000]) for cell in cells]
    if any(len(tokens) > MAX_FACT_TOKENS - 3 for tokens in token_lists):
        return False

    def is_expression(cell: str, tokens: list[str]) -> bool:
        if len(tokens) > 2 and tokens[-1] in (*ASKING_SIGNS, "?"):
            return True
        if not is_only_operand or _DATE_OR_CODE.fullmatch(cell):
            return False
        if _PRODUCT_OR_CALL.fullmatch(cell):
            return True
        if len(tokens) < 3:
            return False
        if all(is_number(token) or is_operator(token) for token in tokens):
            return True
        # A sentence with one number, or a phrase with two, has operands. A name has neither.
        operand_score = sum(map(is_number, tokens)) + (tokens[-1] in (".", ":"))
        return cell.count(" ") > 1 and (name in QUESTION_NAMES or operand_score > 1)

    return 2 * sum(map(is_expression, cells, token_lists, strict=True)) > len(cells)
