"""Reads and recognises the questions of a run, supplying an omitted final `=`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.data.readers.dispatch import read_into
from reverie.data.readers.lines import ASKING_SIGNS
from reverie.data.readers.options import TABLE_SHAPES, Recipe
from reverie.data.readers.result import ReadResult, add_file_name
from reverie.data.readers.schema_alignment import read_to_match
from reverie.data.run import Run
from reverie.errors import ReverieError


class QuestionMatcher:
    """Recognises the questions of `run`: those of its facts, and those that match a template.

    `templates` are additional templates, such as those that the model has discovered.

    >>> from reverie.data import built_in
    >>> QuestionMatcher(Run.of(built_in("addition"))).complete_question(("7", "+", "8"))
    ('7', '+', '8', '=')
    """

    def __init__(self, run: Run, templates: Iterable[Template] = ()) -> None:
        self._questions = run.syllabus.answers
        self._is_prose = run.fact_set.is_prose
        self._templates = {*templates, *run.settings.templates, *run.fact_set.templates}

    def is_question(self, tokens: Tokens) -> bool:
        """Return whether `tokens` is a whole question. For prose, every window is one."""
        return (
            self._is_prose
            or tokens in self._questions
            or any(template.match_values(tokens) is not None for template in self._templates)
        )

    def complete_question(self, tokens: Tokens) -> Tokens:
        """Return `tokens` plus `=`, `->` or `=>` if only that is missing, or else unchanged."""
        if not tokens or tokens[-1] in ASKING_SIGNS or self.is_question(tokens):
            return tokens
        return next(filter(self.is_question, ((*tokens, sign) for sign in ASKING_SIGNS)), tokens)


@dataclass
class _QuestionReadResult(ReadResult):
    """A result in which the last token of a line is an answer only if a question precedes it."""

    matcher: QuestionMatcher = field(kw_only=True)
    starts_with_question: bool = False

    def add(self, question: Tokens, answer: str | None) -> None:
        matcher = self.matcher
        if self.recipe.shape == "lines" and answer is not None and question[-1] not in ASKING_SIGNS:
            line = (*question, answer)
            is_line_a_question = matcher.is_question(matcher.complete_question(line))
            if is_line_a_question or not matcher.is_question(question):
                question, answer = line, None
        question = matcher.complete_question(question)
        if not (self.questions or self.facts):
            self.starts_with_question = matcher.is_question(question)
        super().add(question, answer)


def read_questions(
    content: bytes, name: str, run: Run, matcher: QuestionMatcher, recipe: Recipe | None = None
) -> ReadResult:
    """Read the file `name` as questions for `run`, completing each with `matcher`.

    `recipe` has the user's options, and the run's own file supplies the others. Rows that have an
    answer are returned as facts. Raises ReverieError for an unreadable file.
    """
    recipe, first_recipe = recipe or Recipe(), run.fact_set.recipe
    templates = run.settings.templates or run.fact_set.templates
    read_aligned = partial(read_to_match, content, name, templates, recipe, True, first_recipe)
    if run.fact_set.is_prose:
        return read_aligned()
    if first_recipe and recipe.decimal_comma is None:
        recipe = replace(recipe, decimal_comma=first_recipe.decimal_comma)
    result = _read_with_matcher(content, name, recipe, matcher)
    if result.text_segment:
        result = _read_with_matcher(content, name, replace(recipe, shape="lines"), matcher)
    if result.recipe.shape != "lines":
        return read_aligned()
    # A leading line without `=` is inferred to be a title, but may be a question.
    for skip in range(result.recipe.skip or 0):
        candidate = _read_with_matcher(content, name, replace(result.recipe, skip=skip), matcher)
        if candidate.starts_with_question:
            return candidate
    return result


def _read_with_matcher(
    content: bytes, name: str, recipe: Recipe, matcher: QuestionMatcher
) -> _QuestionReadResult:
    """Read `content`. The errors of a table are left to `read_to_match`, which may avoid them."""
    result = _QuestionReadResult(
        name, recipe, allows_single_token=True, is_second_file=True, matcher=matcher
    )
    try:
        read_into(result, content)
    except ReverieError as error:
        if result.recipe.shape not in TABLE_SHAPES:
            raise add_file_name(error, name) from None
    return result
