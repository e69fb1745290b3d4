"""What a session does with an ambiguous file, a second file and a file of questions."""

import pytest

from explorer.panels.setting_notes import describe_split
from explorer.runtime.workspace import create_default_run
from explorer.session.pending_upload import PendingUpload
from explorer.session.session import Session
from explorer.session.upload_actions import (
    answer_as_csv,
    build_hold_out_action,
    build_use_action,
    find_questions,
    is_question_list,
)
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.readers.result import AmbiguousFileError


@pytest.fixture
def session(runtime):
    return Session(runtime, Saved(create_default_run()))


def create_upload(session, text):
    return PendingUpload("file.csv", text.encode(), session.runtime.executor)


def test_upload_with_each_choice_resolves_ambiguity(session):
    upload = create_upload(session, 'name,position\na,"1,2"\nb,"10,0"\nc,"3,4"\n')
    assert isinstance(upload.error, AmbiguousFileError)
    answers = set()
    for choice in upload.error.choices:
        upload.correct(choice.options)
        answers.add(upload.result.facts[0][-1])
    assert answers == {"1.2", "1,2"}


def test_hold_out_with_one_row_uses_first_file_options(session):
    first = create_upload(session, "3,1,2\n4,2,2\n5,1,4\n")
    first.correct({"columns": ["answer", "question", "question"], "operator": "+"})
    session.dispatch(build_use_action(first, ""))
    session.dispatch(build_hold_out_action(session, create_upload(session, "5,1,4\n")))
    assert session.run.syllabus.held_out == (("1", "+", "4", "=", "5"),)
    assert "1 fact removed from training" in describe_split(session.run)


def test_hold_out_with_every_taught_fact_is_rejected(session):
    upload = create_upload(session, "a,b,sum\n1,2,3\n2,2,4\n")
    session.dispatch(build_use_action(upload, ""))
    with pytest.raises(ReverieError, match="Nothing is left to teach"):
        session.dispatch(build_hold_out_action(session, upload))
    assert session.run.split.kind == "none"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,2\n0,4\n3,5\n", True), ("a,b\n1,2\n0,4\n", True), ("cat,meow\ndog,woof\n", False)],
)
def test_is_question_list_with_two_columns_depends_on_known_tokens(session, text, expected):
    assert is_question_list(session, create_upload(session, text)) == expected


def test_find_questions_with_one_answered_row_asks_open_run(session):
    upload = create_upload(session, "a,b,sum\n1,2,3\n2,3,\n0,4,\n3,5,\n")
    source = find_questions(session, upload)[0]
    assert not source.uses_own_facts
    assert b'"2 + 3 =","5","recalled"' in answer_as_csv(session, upload, source)
