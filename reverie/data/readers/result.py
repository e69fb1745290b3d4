"""The result of reading a file, and the errors that reading raises."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from reverie.core.tokens import MAX_FACT_TOKENS, Tokens, check_fact_length, format_tokens
from reverie.data.fact_set import FactSet, TextSegment
from reverie.data.limits import check_facts, check_tokens
from reverie.data.readers.options import Recipe
from reverie.errors import ReverieError

_MAX_LISTED_BAD_ROWS = 1000


class Row(NamedTuple):
    """The cells of a table row, with its 1-based line number in the file."""

    line: int
    cells: list[str]


class ReadChoice(NamedTuple):
    """One answer to an `AmbiguousFileError`. `options` are the `Recipe` fields that select it."""

    label: str
    options: dict[str, Any]


class AmbiguousFileError(ReverieError):
    """The file does not determine a choice that changes its facts.

    Attributes:
        question: A sentence that names the cause.
        choices: The possible readings. Add one's `options` to the recipe and read again.
        file_name: The prefix of the message, if any.
    """

    def __init__(self, question: str, choices: Iterable[ReadChoice], file_name: str = "") -> None:
        self.question = question
        self.choices = tuple(choices)
        self.file_name = file_name
        super().__init__(question, self.choices, file_name)

    def __str__(self) -> str:
        prefix = f"{self.file_name}: " if self.file_name else ""
        lines = [prefix + self.question]
        for label, options in self.choices:
            arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
            lines.append(f"  {label}: pass {arguments}")
        return "\n".join(lines)


class BadRowError(ReverieError):
    """A row cannot be parsed. `skip_bad_rows` omits such rows."""


class NoAnswersError(ReverieError):
    """The file has questions but no facts."""


def add_file_name(error: ReverieError, name: str) -> ReverieError:
    """Return a copy of `error`, of the same type, whose message starts with the file's `name`."""
    if isinstance(error, AmbiguousFileError):
        return AmbiguousFileError(error.question, error.choices, name)
    return type(error)(f"{name}: {error}")


@dataclass
class ReadResult:
    """The facts, questions or prose of a file, with a report of everything that was omitted."""

    name: str
    recipe: Recipe
    """The options used, including the inferred ones."""
    facts: list[Tokens] = field(default_factory=list)
    questions: list[Tokens] = field(default_factory=list)
    """The rows that have no answer."""
    text_segment: TextSegment | None = None
    notices: list[str] = field(default_factory=list)
    """What was omitted or inferred."""
    warnings: list[str] = field(default_factory=list)
    """What to check: a detected legacy encoding, or a second file that does not match the run."""
    bad_rows: list[str] = field(default_factory=list)
    bad_row_count: int = 0
    headings: list[str] = field(default_factory=list)
    sample: list[Row] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    relations: set[str] = field(default_factory=set)
    """The tokens that a table puts between the operands."""
    has_comma_numbers: bool = False
    """Whether a number contains a comma, so that `Recipe.decimal_comma` has an effect."""
    allows_single_token: bool = False
    """Whether a line of one token is a question rather than a bad row."""
    is_second_file: bool = False
    """Whether the file holds tests or questions for a run, and so may be mostly unanswered."""
    checks_plausibility: bool = True
    """Whether equal answers or split brackets count as an ambiguity."""
    max_rows: int | None = None
    """The number of rows after which a trial read stops."""
    header_evidence: bool | None = None
    """Whether the data shows a table's first row to be a header, or None if it is inconclusive."""
    ambiguity: AmbiguousFileError | None = field(default=None, repr=False)
    """The first undetermined choice."""
    layout_lines: list[int] = field(default_factory=list, repr=False)
    """The numbers of the comment and rule lines."""
    row_unit: str = "Line"
    """What row numbers count in messages."""
    _tokens: dict[str, str] = field(default_factory=dict, repr=False)

    def add(self, question: Tokens, answer: str | None) -> None:
        """Append a fact, or a question if `answer` is None. Raises ReverieError if too long."""
        if not 0 < len(question) < MAX_FACT_TOKENS:
            check_fact_length((*question, answer or "?"))
        tokens = question if answer is None else (*question, answer)
        # Interning the tokens keeps a million facts small.
        (self.questions if answer is None else self.facts).append(
            tuple(map(self._tokens.setdefault, tokens, tokens))  # noqa: B912 (strict doubles the cost)
        )

    def check_limits(self) -> None:
        """Raise ReverieError if there are too many facts or distinct tokens."""
        check_facts(len(self.facts) + len(self.questions))
        check_tokens(len(self._tokens))

    def reject(self, line: int, error: ReverieError) -> None:
        """Record `line` as a bad row, or raise BadRowError unless `skip_bad_rows` is set."""
        message = f"{self.row_unit} {line:,}: {error}"
        if not self.recipe.skip_bad_rows:
            raise BadRowError(message) from None
        self.bad_row_count += 1
        if self.bad_row_count <= _MAX_LISTED_BAD_ROWS:
            self.bad_rows.append(message)

    def record_ambiguity(self, question: str, *choices: ReadChoice) -> None:
        """Store the first ambiguity, which `read_into` raises once the recipe is complete."""
        if self.ambiguity is None:
            self.ambiguity = AmbiguousFileError(question, choices)

    @cached_property
    def duplicates(self) -> int:
        """The number of facts that repeat an earlier one."""
        return len(self.facts) - len(set(self.facts))

    @cached_property
    def contradictions(self) -> int:
        """The number of questions that have more than one answer."""
        answer_counts = Counter(fact[:-1] for fact in set(self.facts))
        return sum(count > 1 for count in answer_counts.values())

    @property
    def omissions(self) -> list[str]:
        """Messages about the data rows that gave no fact."""
        messages = []
        if self.questions:
            messages.append(
                f"Left out {len(self.questions):,} with no answer, "
                f"starting with {format_tokens(self.questions[0])}"
            )
        if self.bad_row_count:
            examples = " ".join(self.bad_rows[:3])
            messages.append(f"Bad rows skipped: {self.bad_row_count:,}. {examples}")
        return messages

    @property
    def remarks(self) -> list[str]:
        """All warnings, notices and omissions."""
        return [*self.warnings, *self.notices, *self.omissions]

    def precompute_summary(self) -> None:
        """Evaluate the cached properties, so that a worker process does it and not its caller."""
        _ = self.duplicates, self.contradictions
        if self.facts or self.text_segment:
            self.fact_set()

    def fact_set(self) -> FactSet:
        """Return the facts or prose with fitted templates. Raises NoAnswersError if empty."""
        return self._fact_set

    @cached_property
    def _fact_set(self) -> FactSet:
        if not self.facts and not self.text_segment:
            raise NoAnswersError(
                f"{self.name} has {len(self.questions):,} questions and no answers, so it teaches "
                "nothing. Have a model answer them with reverie ask --questions."
            )
        return FactSet.from_tokens(
            self.name,
            self.facts,
            [self.text_segment] if self.text_segment else (),
            relations=self.relations,
        )
