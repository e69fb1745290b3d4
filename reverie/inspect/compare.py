"""The answers that differ between two models, or before and after a change."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from reverie.core.tokens import Text, Tokens, format_tokens
from reverie.data.change import Change
from reverie.data.dataset_split import DatasetSplit
from reverie.data.run import Run
from reverie.inspect.answers import iter_answers
from reverie.model.reverie import Reverie

if TYPE_CHECKING:
    import pandas as pd


class Disagreement(NamedTuple):
    """A question to which two models give a different token or a different basis."""

    question: Tokens
    expected_answers: Tokens
    left_token: str | None
    left_basis: str
    right_token: str | None
    right_basis: str


def disagreements(
    left: Reverie,
    right: Reverie,
    windows: Iterable[Text],
    expected_answers: Mapping[Tokens, Tokens] | None = None,
) -> pd.DataFrame:
    """List the questions to which two models give a different answer or basis.

    Args:
        left: The first model. Its tokeniser reads `windows`.
        right: The second model.
        windows: The questions to ask.
        expected_answers: The correct answers by question, for the `expected` column.

    Returns:
        One row per such question: `question`, `expected`, `left`, `left_basis`, `right` and
        `right_basis`.

    Raises:
        ReverieError: A window cannot be tokenised.
    """
    records = find_disagreements(left, right, windows, expected_answers)
    return _build_table(records, "left", "right")


def what_if(run: Run, change: Change) -> pd.DataFrame:
    """List the answers that a change would alter, once all the facts are taught.

    Args:
        run: The run before the change.
        change: The change to try.

    Returns:
        One row per altered answer: `question`, `expected`, `before`, `before_basis`, `after` and
        `after_basis`.

    Raises:
        ReverieError: `change` cannot be applied to `run`.
    """
    model = run.train()
    changed_run = change.apply(run, model.multiword_tokens)
    records = find_changed_answers(run, model, changed_run, changed_run.train())
    return _build_table(records, "before", "after")


def find_disagreements(
    left: Reverie,
    right: Reverie,
    windows: Iterable[Text],
    expected_answers: Mapping[Tokens, Tokens] | None = None,
) -> list[Disagreement]:
    """Return the rows of `disagreements` as records. It has the same parameters and errors."""
    questions = [
        window if isinstance(window, tuple) else left.tokenise(window) for window in windows
    ]
    return list_disagreements(
        questions,
        iter_answers(left, questions),
        iter_answers(right, questions),
        expected_answers or {},
    )


def list_disagreements(
    questions: Iterable[Tokens],
    left_answers: Iterable[tuple[str | None, str]],
    right_answers: Iterable[tuple[str | None, str]],
    expected_answers: Mapping[Tokens, Tokens],
) -> list[Disagreement]:
    """Return the `questions` whose token and basis differ in `left_answers` and `right_answers`."""
    return [
        Disagreement(question, expected_answers.get(question, ()), *left, *right)
        for question, left, right in zip(questions, left_answers, right_answers, strict=True)
        if left != right
    ]


def find_changed_answers(
    run: Run, model: Reverie, changed_run: Run, changed_model: Reverie
) -> list[Disagreement]:
    """Return where `model` (left) and `changed_model` (right) disagree.

    They are the trained models of `run` and `changed_run`, whose questions are all asked.
    """
    # Only an edit changes an expected answer, and indexing all of a huge run again is slow.
    edited_questions = {fact[:-1] for edit in changed_run.edits for fact in edit if fact}
    facts = chain(changed_run.syllabus.taught, changed_run.syllabus.held_out)
    edited_facts = tuple(fact for fact in facts if fact[:-1] in edited_questions)
    new_answers, old_answers = DatasetSplit(edited_facts, ()).answers, run.syllabus.answers
    added_questions = (question for question in new_answers if question not in old_answers)
    return find_disagreements(
        model,
        changed_model,
        chain(old_answers, added_questions),
        ChainMap(new_answers, old_answers),
    )


def _build_table(records: Iterable[Disagreement], left_name: str, right_name: str) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (format_tokens(question), format_tokens(expected), *answers)
        for question, expected, *answers in records
    ]
    answer_columns = [left_name, f"{left_name}_basis", right_name, f"{right_name}_basis"]
    return pd.DataFrame(rows, columns=["question", "expected", *answer_columns], dtype=object)
