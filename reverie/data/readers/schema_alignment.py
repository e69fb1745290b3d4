"""Reading of a second file, of held-out facts or questions, so that it matches a run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reverie.core.templates import Template
from reverie.data.readers.column_roles import ANSWER_NAMES
from reverie.data.readers.dispatch import read_into
from reverie.data.readers.lines import ASKING_SIGNS
from reverie.data.readers.options import PROSE_SHAPES, TABLE_SHAPES, Recipe
from reverie.data.readers.result import ReadResult, add_file_name
from reverie.errors import ReverieError

_SAMPLE_SIZE = 200


def read_to_match(
    content: bytes,
    name: str,
    templates: Sequence[Template],
    recipe: Recipe | None = None,
    asking: bool = False,
    first_recipe: Recipe | None = None,
) -> ReadResult:
    """Read the file `name` so that its questions match a run's `templates`.

    `recipe` has the user's options for this file. `first_recipe`, the resolved recipe of the run's
    own file, supplies the shape, column roles, operator, header and number format where they fit.
    With `asking`, a table may consist of question columns only.

    If no reading matches, the last of the result's `warnings` says so. Raises the errors of
    `read_file`.
    """
    recipe = recipe or Recipe()
    probe = _read_sample(content, name, recipe)
    if first_recipe:
        recipe = _inherit_options(recipe, probe, first_recipe)
    candidates = dict.fromkeys(_generate_recipes(recipe, probe, templates, first_recipe, asking))
    for candidate in candidates:
        trial = _read_sample(content, name, replace(candidate, encoding=probe.recipe.encoding))
        if (trial.facts or trial.questions) and matches_templates(trial, templates):
            reading = _read_all(content, name, candidate)
            if reading.recipe.operator not in (probe.recipe.operator, None, ""):
                reading.notices.append(
                    f"It was read with the operator {reading.recipe.operator}, as the run was."
                )
            return reading
    reading = _read_all(content, name, recipe)
    if not matches_templates(reading, templates):
        reading.warnings.append(
            "Its questions do not look like the run's, so the answers will be guesses."
        )
    return reading


def matches_templates(reading: ReadResult, templates: Sequence[Template]) -> bool:
    """Return whether at least half of the first questions of `reading` match `templates`."""
    questions = reading.questions[:_SAMPLE_SIZE]
    questions += [fact[:-1] for fact in reading.facts[:_SAMPLE_SIZE]]
    match_count = sum(
        any(template.match_values(question) for template in templates) for question in questions
    )
    return 2 * match_count >= len(questions)


def _read_sample(content: bytes, name: str, recipe: Recipe) -> ReadResult:
    """Read the first rows. Errors are ignored here, because the full read raises them."""
    reading = ReadResult(
        name, recipe, is_second_file=True, checks_plausibility=False, max_rows=_SAMPLE_SIZE
    )
    with suppress(ReverieError):
        read_into(reading, content)
    return reading


def _read_all(content: bytes, name: str, recipe: Recipe) -> ReadResult:
    reading = ReadResult(name, recipe, is_second_file=True, checks_plausibility=False)
    try:
        read_into(reading, content)
    except ReverieError as error:
        raise add_file_name(error, name) from None
    return reading


def _inherit_options(recipe: Recipe, probe: ReadResult, first: Recipe) -> Recipe:
    """Return `recipe` with the options of `first` that do not depend on the table's columns."""
    if probe.recipe.decimal_comma is None:
        recipe = replace(recipe, decimal_comma=first.decimal_comma)
    if probe.recipe.shape in PROSE_SHAPES and first.shape in ("lines", *PROSE_SHAPES):
        recipe = replace(recipe, shape=recipe.shape or first.shape)
    return replace(recipe, skip_bad_rows=recipe.skip_bad_rows or first.skip_bad_rows)


def _generate_recipes(
    recipe: Recipe,
    probe: ReadResult,
    templates: Sequence[Template],
    first: Recipe | None,
    asking: bool,
) -> Iterator[Recipe]:
    """Yield the recipes that could make the file match, the most likely first."""
    inferred = probe.recipe
    operators = [recipe.operator, first.operator if first else None]
    fixed_tokens = {token for template in templates for _, token in template.fixed}
    fixed_tokens -= set(ASKING_SIGNS)
    if len(fixed_tokens) <= 1:
        operators.append(next(iter(fixed_tokens), ""))
    operator_choices = [*dict.fromkeys(x for x in operators if x is not None), None]
    if inferred.shape not in TABLE_SHAPES:
        yield recipe
        # One row or one column is too little to detect a delimiter in.
        if first and first.shape == "table" and first.columns and recipe.shape is None:
            table = replace(recipe, shape="table", delimiter=recipe.delimiter or first.delimiter)
            for roles in _adapt_roles(first.columns, asking):
                yield replace(table, columns=roles, operator=first.operator, pairs=first.pairs)
        return
    is_grid = inferred.shape == "grid" or (first is not None and first.shape == "grid")
    grid = replace(recipe, shape="grid")
    if inferred.shape == "grid" and not (first and first.shape == "table" and first.columns):
        yield from (replace(grid, operator=operator) for operator in operator_choices)
    if recipe.shape != "grid":
        header = recipe.header
        if header is None and inferred.shape == "table":
            header = probe.header_evidence
            if header is None:
                header = bool(first and first.header and len(probe.sample) > 1)
        table = replace(recipe, shape="table", header=header)
        has_corner = inferred.shape == "grid" and not probe.sample[0].cells[0].isalpha()
        for roles in () if has_corner else _generate_roles(recipe, probe, first, asking):
            if _treats_relation_as_value(roles, probe, fixed_tokens):
                continue
            for pairs in dict.fromkeys([recipe.pairs or bool(first and first.pairs), not asking]):
                if recipe.complete and not pairs:
                    continue
                for operator in operator_choices:
                    yield replace(table, columns=roles, operator=operator, pairs=pairs)
    if is_grid and inferred.shape == "grid":
        yield from (replace(grid, operator=operator) for operator in operator_choices)


def _treats_relation_as_value(roles: Sequence[str], probe: ReadResult, relations: set[str]) -> bool:
    """Return whether `roles` make an operand or answer of a column of the run's `relations`."""
    return any(
        role in ("question", "answer") and {row.cells[index] for row in probe.sample} <= relations
        for index, role in enumerate(roles)
    )


def _adapt_roles(roles: Sequence[str], asking: bool) -> Iterator[tuple[str, ...]]:
    """Yield `roles`, then the variants for a file without the ignored or answer columns."""
    omitted_roles: list[tuple[str, ...]] = [(), ("ignore",)]
    if asking:
        omitted_roles += [("answer",), ("answer", "ignore")]
    for omitted in omitted_roles:
        yield tuple(role for role in roles if role not in omitted)


def _generate_roles(
    recipe: Recipe, probe: ReadResult, first: Recipe | None, asking: bool
) -> Iterator[tuple[str, ...]]:
    """Yield the column roles to try for the table in `probe`."""
    width = len(probe.sample[0].cells) if probe.sample else 0
    inferred = tuple(probe.recipe.columns or ())
    candidates = list(_adapt_roles(recipe.columns or (), asking))
    # A column that is named as the answer outranks its position in the first file.
    named_roles = zip(probe.headings, inferred, strict=False)
    if any(role == "answer" and name.lower() in ANSWER_NAMES for name, role in named_roles):
        candidates.append(inferred)
    if first and first.columns:
        candidates += _adapt_roles(first.columns, asking)
    candidates.append(inferred)
    for tail in [("answer",), ()] if asking else [("answer",)]:
        operand_count = width - len(tail)
        if not tail:
            candidates.append(tuple("question" if x == "answer" else x for x in inferred))
        if operand_count == 2:
            candidates += [("question", "relation", *tail), ("relation", "question", *tail)]
        if operand_count == 1:
            candidates += [("expression", *tail), ("characters", *tail)]
        candidates.append(("question",) * operand_count + tail)
    return (roles for roles in candidates if roles and len(roles) == width)
