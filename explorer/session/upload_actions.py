"""What a session can do with a pending upload: use it, add it, hold it out, or answer it."""

from dataclasses import replace
from typing import NamedTuple

from explorer.runtime.workspace import select_facts
from explorer.session.pending_upload import PendingUpload
from explorer.session.session import Session
from explorer.ui.actions import AddFacts, HoldOutFacts, UseFacts
from reverie import ReverieError, Template
from reverie.core.tokens import Tokens
from reverie.data.answering import build_answer_rows
from reverie.data.csv_output import format_csv_rows
from reverie.data.readers.result import ReadResult
from reverie.data.readers.schema_alignment import matches_templates

_MAX_REREAD_BYTES, _SAMPLE_SIZE = 1_000_000, 200
_MISMATCH_WARNING = "Its questions match no template of the run, so the answers will be guesses."


class UploadQuestions(NamedTuple):
    """The unanswered questions of an upload."""

    questions: list[Tokens]
    uses_own_facts: bool
    """Whether the file's own facts answer them, and not the session's run."""
    warning: str = ""


def build_use_action(upload: PendingUpload, templates_text: str) -> UseFacts:
    """Return the action that switches to `upload`, with a template on each line of the text.

    Raises:
        ReverieError: If a line of `templates_text` is not a template.
    """
    fact_set = upload.result.fact_set()
    templates = tuple(Template.parse(line) for line in templates_text.splitlines() if line.strip())
    if templates and templates != fact_set.templates:
        fact_set = replace(fact_set, templates=templates)
    return UseFacts(fact_set.with_recipe(upload.result.recipe))


def build_add_action(session: Session, upload: PendingUpload) -> AddFacts:
    """Return the action that adds the facts of `upload` to the run of `session`.

    Raises:
        ReverieError: If the file cannot be read.
    """
    result = _find_matching_result(session, upload, as_questions=False)
    if result and result.facts:
        return AddFacts(upload.name, result.facts)
    if upload.error:
        raise upload.error
    return AddFacts(upload.name, upload.result.facts)


def build_hold_out_action(session: Session, upload: PendingUpload) -> HoldOutFacts:
    """Return the action that tests the run of `session` on the facts of `upload`.

    Raises:
        ReverieError: If the file is read as a complete list, or does not match the run.
    """
    if upload.result.recipe.complete:
        raise ReverieError("A held-out list cannot be complete: it would deny the taught pairs.")
    result = _read_for_run(session, upload, as_questions=False)
    if not matches_templates(result, _get_templates(session)):
        raise ReverieError(f"Nothing was held out. {result.warnings[-1]} Correct how it is read.")
    return HoldOutFacts(result.facts)


def has_facts_for_run(session: Session, upload: PendingUpload) -> bool:
    """Return whether `upload` has facts, alone or when read as a second file for `session`."""
    if not upload.error:
        return bool(upload.result.facts)
    result = _find_known_result(session, upload, as_questions=False)
    return bool(result and result.facts)


def is_question_list(session: Session, upload: PendingUpload) -> bool:
    """Return whether the uncorrected `upload` is a table with only questions for `session`.

    Read alone, such a table would have its last column taken for the answers.
    """
    if upload.corrections or not (upload.error or upload.result.facts):
        return False
    result = _find_known_result(session, upload, as_questions=True)
    return bool(result and result.questions and not result.facts)


def find_questions(session: Session, upload: PendingUpload) -> list[UploadQuestions]:
    """Return the questions of `upload` for the run of `session`, then those for its own facts."""
    own_result, found = upload.result, []
    result = _find_known_result(session, upload, as_questions=True)
    if result is None and not own_result.facts:
        result = _find_matching_result(session, upload, as_questions=True)
    if result and result.questions:
        found.append(UploadQuestions(result.questions, uses_own_facts=False))
    elif own_result.questions:
        is_match = matches_templates(own_result, _get_templates(session))
        if is_match or not own_result.facts:
            warning = "" if is_match else _MISMATCH_WARNING
            found.append(UploadQuestions(own_result.questions, False, warning))
    if own_result.questions and own_result.facts:
        found.append(UploadQuestions(own_result.questions, uses_own_facts=True))
    return found


def answer_as_csv(session: Session, upload: PendingUpload, source: UploadQuestions) -> bytes:
    """Return a CSV file with the answers to `source`, an item of `find_questions`."""
    run = session.run
    if source.uses_own_facts:
        run = select_facts(session.workspace, upload.result.fact_set()).run
    model = session.runtime.models.get_or_train(run).model
    rows = build_answer_rows(model, run.syllabus, source.questions)
    return format_csv_rows(rows).encode("utf-8-sig")


def _get_templates(session: Session) -> tuple[Template, ...]:
    return session.trained_run.model.templates or session.run.fact_set.templates


def _read_for_run(session: Session, upload: PendingUpload, as_questions: bool) -> ReadResult:
    first_recipe = session.run.fact_set.recipe
    return upload.read_as_second_file(_get_templates(session), first_recipe, as_questions)


def _find_matching_result(
    session: Session, upload: PendingUpload, as_questions: bool
) -> ReadResult | None:
    """Return `upload` read as a second file, if it then matches the templates of `session`."""
    try:
        result = _read_for_run(session, upload, as_questions)
    except ReverieError:
        return None
    return result if matches_templates(result, _get_templates(session)) else None


def _find_known_result(
    session: Session, upload: PendingUpload, as_questions: bool
) -> ReadResult | None:
    """Return `_find_matching_result` for a small file whose questions mostly use known tokens."""
    if len(upload.content) >= _MAX_REREAD_BYTES:
        return None
    result = _find_matching_result(session, upload, as_questions)
    if result is None:
        return None
    is_known = session.trained_run.model.history.contains_token
    sample = result.questions[:_SAMPLE_SIZE] + [fact[:-1] for fact in result.facts[:_SAMPLE_SIZE]]
    known_count = sum(all(map(is_known, question)) for question in sample)
    return result if 2 * known_count >= len(sample) else None
