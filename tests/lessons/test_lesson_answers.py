"""Lesson answers across steps, reloads, tabs, students and releases."""

import json
from pathlib import Path
from urllib.parse import urlencode

import pytest

from explorer.lessons.evaluation import compute_student_seed
from explorer.lessons.grading import grade_directory
from explorer.lessons.registry import list_lessons
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.session.saved_fields import filter_url_fields
from explorer.ui.actions import (
    ApplyChange,
    CheckRepair,
    ClearAnswers,
    GoToStep,
    OpenLesson,
    RestartStep,
    SignOut,
    StartHomework,
    SubmitPrediction,
)
from reverie.data import read_link
from tests.lessons.browser_tab import BrowserTab, open_lesson, start_homework

FIXTURES = Path(__file__).parent.parent / "data" / "homework"
# These names are equal in their first 16 characters, which is all that release 0.3.0 stored.
WEEK_1, WEEK_2 = "own-homework-week1", "own-homework-week2"


@pytest.fixture(scope="module")
def runtime(runtime):
    """A runtime that also serves three copies of the built-in homework."""
    source = list_lessons(runtime)["homework"]
    anonymous = source.replace("homework = true", "")
    lessons = {WEEK_1: source, WEEK_2: source, "custom-anonymous": anonymous}
    return Runtime(ServerConfig(lessons=lessons))


def test_answers_lessons_with_common_prefix_are_separate(runtime):
    tab = start_homework(runtime, lesson=WEEK_1)
    tab.click(SubmitPrediction(""), {"@typed": "3", "@writing": "First."})
    tab.click(OpenLesson(WEEK_2))
    assert tab.progress.student == ""
    assert start_homework(runtime, tab.storage, lesson=WEEK_2).progress.list_answer_fields() == []
    assert (
        start_homework(runtime, tab.storage, lesson=WEEK_1).progress.get_answer("written")
        == "First."
    )


def test_repair_after_closing_tab_is_restored(runtime):
    tab = start_homework(runtime, step=3)
    tab.solve_challenge()
    tab.click(CheckRepair())
    reopened = start_homework(runtime, tab.storage, step=3)
    assert reopened.session.run == tab.session.run
    reopened.click(CheckRepair())
    assert "Solved" in reopened.regions["task"]


def test_repair_step_link_restores_run(runtime):
    tab = open_lesson(runtime, "bug-vote")
    tab.solve_challenge()
    reopened = open_lesson(runtime, "bug-vote", tab.storage)
    assert reopened.session.run == tab.session.run


def test_unchecked_work_on_download_counts(runtime):
    tab = start_homework(runtime)
    tab.send_request({"@typed": tab.progress.resolved_step.expected_answer})
    assert tab.grade_answers() == [True, False, False]
    tab.click(GoToStep(3))
    tab.solve_challenge()
    assert "Solved" not in tab.regions["task"]
    assert tab.grade_answers() == [True, False, True]
    tab.click(GoToStep(1))
    assert (
        tab.grade_answers()
        == start_homework(runtime, tab.storage).grade_answers()
        == [True, False, True]
    )
    assert tab.request.fields["@typed"] == tab.progress.resolved_step.expected_answer


def test_solved_repair_after_breaking_run_is_kept(runtime):
    tab = start_homework(runtime, step=3)
    tab.solve_challenge()
    tab.edit_run(settings={"slot_cell_fraction": 0.0})
    tab.click(CheckRepair())
    assert tab.grade_answers()[2]
    assert "not your saved repair" in tab.regions["task"]


def test_restart_challenge_deletes_verdict_and_repair(runtime):
    tab = start_homework(runtime, step=3)
    tab.solve_challenge()
    tab.click(CheckRepair())
    tab.click(RestartStep())
    for open_tab in (tab, tab.reload(), start_homework(runtime, tab.storage, step=3)):
        assert open_tab.session.run == open_tab.progress.resolved_step.before.run
        assert "rv-verdict" not in open_tab.regions["task"]


def test_older_tab_navigation_merges_answers(runtime):
    older = start_homework(runtime)
    older.send_request({"@writing": "From A."})
    newer = start_homework(runtime, older.storage, step=2)
    newer.click(SubmitPrediction(""), {"@typed": "7", "@writing": "From B."})
    older.click(GoToStep(2))
    for tab in (older, start_homework(runtime, older.storage)):
        first, second, _ = tab.download_answers()
        assert (first["written"], second["written"]) == ("From A.", "From B.")
        assert second["predicted"] == "7"


def test_older_tab_stale_snapshot_does_not_overwrite_storage(runtime):
    older = start_homework(runtime)
    older.send_request({"@writing": "Draft."})
    start_homework(runtime, older.storage).send_request({"@writing": "Final."})
    older.resend_request()
    assert start_homework(runtime, older.storage).progress.get_answer("written") == "Final."


def test_older_tab_cannot_replace_prediction_or_solved_repair(runtime):
    older, newer = start_homework(runtime, storage := {}), start_homework(runtime, storage)
    newer.click(SubmitPrediction(""), {"@typed": "1"})
    older.click(SubmitPrediction(""), {"@typed": "2"})
    assert older.progress.get_answer("predicted") == "1"
    older.click(GoToStep(3))
    newer.click(GoToStep(3))
    newer.solve_challenge()
    older.edit_run(settings={"slot_binding_symmetric": False})
    older.send_request()
    assert start_homework(runtime, storage).grade_answers()[2]


def test_written_answer_concurrent_edits_keep_both_texts(runtime):
    first, second = start_homework(runtime, storage := {}), start_homework(runtime, storage)
    first.send_request({"@writing": "One."})
    second.send_request({"@writing": "Two."})
    assert start_homework(runtime, storage).progress.get_answer("written") == "One.\n\nTwo."


def test_typing_pushes_no_state_update_and_deletion_persists(runtime):
    tab = start_homework(runtime)
    state_update = tab.session.state_update
    for text in ("a", "ab", ""):
        tab.send_request({"@writing": text})
    assert tab.session.state_update is state_update
    assert tab.reload().progress.get_answer("written") == ""


@pytest.mark.parametrize("lesson", ["homework", "custom-anonymous"])
def test_written_answers_stay_out_of_url_and_survive_reload(runtime, lesson):
    tab, text = open_lesson(runtime, lesson), "Ж" * 1200
    if lesson == "homework":
        tab.click(StartHomework(), {"@name": "Ada"})
    for step in (1, 2, 3):
        tab.click(GoToStep(step))
        tab.send_request({"@writing": text})
    assert (
        len(urlencode(filter_url_fields(tab.session.to_saved(include_private=True).fields))) < 600
    )
    reloaded = tab.reload()
    assert reloaded.request.fields["@writing"] == text
    assert [reloaded.progress.get_answer("written", step) for step in (1, 2, 3)] == [text] * 3


def test_filter_url_fields_many_answers_stays_within_limit():
    fields = {f"@other.repaired{step}": "x" * 500 for step in range(50)}
    filtered = filter_url_fields(fields | {"@lesson": "wall", "@wall.repaired1": "y" * 900})
    assert "@wall.repaired1" in filtered
    assert len(urlencode(filtered)) < 4100


def test_sign_out_keeps_each_students_answers_separate(runtime):
    tab = start_homework(runtime)
    assert "Ada" in tab.regions["session"]
    tab.click(SignOut(), {"@writing": "By Ada."})
    assert "Who is answering" in tab.regions["heading"]
    tab.click(StartHomework(), {"@name": "Bo"})
    assert (tab.progress.student, tab.progress.list_answer_fields()) == ("Bo", [])
    assert start_homework(runtime, tab.storage).progress.get_answer("written") == "By Ada."
    tab.click(SignOut())
    tab.click(StartHomework(), {"@name": "ada"})
    assert tab.request.fields["@writing"] == "By Ada."


def test_clear_deletes_lesson_answers_but_not_homework(runtime):
    tab = open_lesson(runtime, "symmetry")
    tab.click(SubmitPrediction("some"))
    stale_view = tab.session.to_saved(include_private=True)
    assert "Clear my answers" in tab.regions["session"]
    tab.click(ClearAnswers())
    for open_tab in (tab, BrowserTab(runtime, tab.storage, stale_view)):
        assert open_tab.progress.list_answer_fields() == []
        assert open_tab.session.run == open_tab.progress.resolved_step.before.run
    homework = start_homework(runtime)
    homework.click(SubmitPrediction(""), {"@typed": "1"})
    homework.click(ClearAnswers())
    assert homework.progress.get_answer("predicted") == "1"


def test_reveal_with_typed_prediction_submits_it(runtime):
    tab = open_lesson(runtime, "custom-anonymous")
    tab.click(SubmitPrediction("?"), {"@typed": "4"})
    assert tab.progress.get_answer("predicted") == "4"


def test_prediction_queued_at_another_step_is_ignored(runtime):
    tab = start_homework(runtime, step=2)
    tab.click(SubmitPrediction("3", from_step=1))
    assert tab.progress.list_answer_fields() == []


@pytest.mark.parametrize("value", ["", "{", "[]", '{"written1": 3}', '{"x": [1, "y"]}'])
def test_corrupt_storage_entry_is_ignored(runtime, value):
    storage = {f"@homework.{compute_student_seed('Ada')}{suffix}": value for suffix in ("", ".v2")}
    assert start_homework(runtime, storage).progress.list_answer_fields() == []


def test_legacy_homework_file_is_graded(runtime, tmp_path):
    (tmp_path / "zoe.json").write_bytes((FIXTURES / "v0.3.0.json").read_bytes())
    [row] = grade_directory(tmp_path, runtime).to_dict("records")
    assert (row["student"], row["right"], row["out of"]) == ("Zoë Example", 2, 3)
    assert (row["1 written"], row["3 given"]) == ("Дубль: 2 + 2.", "Solved.")


@pytest.mark.parametrize("lesson", ["homework", WEEK_1])
@pytest.mark.parametrize("source", ["link", "storage"])
def test_legacy_answers_are_restored(runtime, source, lesson):
    text = (FIXTURES / f"v0.3.0.{source}").read_text().replace("homework.", f"{lesson[:16]}.")
    if source == "link":
        saved = read_link(text.replace("lesson=homework", f"lesson={lesson}"))
        tab = BrowserTab(runtime, saved=saved).reload()
    else:
        tab = start_homework(runtime, json.loads(text), "Zoë Example", lesson, step=3)
    assert tab.grade_answers() == [True, False, True]
    assert [step["written"] for step in tab.download_answers()] == [
        "Дубль: 2 + 2.",
        "",
        "One flag.",
    ]
    assert "Solved" in tab.regions["task"]


def test_legacy_shared_entry_belongs_to_one_lesson_until_cleared(runtime):
    answers = json.dumps({"@own-homework-wee.predicted1": "4"})
    storage = {f"@own-homework-wee.{compute_student_seed('Ada')}": answers}
    tab = start_homework(runtime, storage, lesson=WEEK_2)
    assert tab.progress.get_answer("predicted") == "4"
    assert start_homework(runtime, storage, lesson=WEEK_1).progress.get_answer("predicted") == ""
    tab.click(ClearAnswers())
    assert start_homework(runtime, storage, lesson=WEEK_1).progress.get_answer("predicted") == "4"
    assert start_homework(runtime, storage, lesson=WEEK_2).progress.get_answer("predicted") == ""


def test_repair_click_repeated_on_same_revision_applies_once(runtime):
    tab = open_lesson(runtime, "bug-fact")
    change, revision = {"teach": "1 + 1 = 2"}, tab.response.revision
    tab.click(ApplyChange(change, revision=revision))
    assert tab.response.revision == revision + 1
    tab.click(ApplyChange(change, revision=revision))
    assert tab.response.revision == revision + 1
    tab.click(ApplyChange({"teach": "1 + 2 = 3"}, revision=revision))
    assert tab.response.revision == revision + 2
    tab.click(ApplyChange({"teach": "1 + 2 = 3"}, revision=revision + 2))
    assert tab.response.revision == revision + 3
