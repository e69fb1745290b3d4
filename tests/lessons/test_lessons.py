"""The built-in lessons, the lesson registry, lesson actions and grading."""

import csv
import io
import json
import re

import pytest
from markupsafe import Markup

from explorer.cli.main import main
from explorer.lessons.evaluation import LessonInstance, compute_student_seed
from explorer.lessons.grading import grade_directory
from explorer.lessons.homework import serialize_homework
from explorer.lessons.metrics import count_answers
from explorer.lessons.progress import Progress
from explorer.lessons.registry import build_starter_lesson, list_lessons, store_lesson
from explorer.lessons.verification import check_lesson
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.ui.actions import (
    CheckRepair,
    GoToStep,
    OpenLesson,
    RestoreOwnRun,
    StartHomework,
    SubmitPrediction,
)
from explorer.ui.context import create_context
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.data import Change, Saved
from tests.lessons.browser_tab import BrowserTab, open_lesson, start_homework

BUILT_IN_LESSONS = list_lessons(Runtime())
CITATION = re.compile(r'\[[\w ]+ \(\d{4}\)\]\(https://\S+ "[^"]+"\)')
HEADER = 'title = "T"\n[[step]]\ntitle = "S"\n'


@pytest.mark.parametrize("name", BUILT_IN_LESSONS)
def test_built_in_lesson_claims_hold_and_every_step_renders(runtime, name):
    lesson = check_lesson(BUILT_IN_LESSONS[name], runtime)
    tab = open_lesson(runtime, name)
    if lesson.homework:
        tab.click(StartHomework(), {"@name": "A student"})
    for number, step in enumerate(lesson.steps, 1):
        for action in (
            GoToStep(number),
            CheckRepair() if step.challenge else SubmitPrediction("1"),
        ):
            tab.click(action)
            assert step.title in tab.regions["heading"]
            text = Markup(tab.regions["text"] + tab.regions["task"]).striptags()
            assert not re.search(r"\{[a-z_]+\}", text)


@pytest.mark.parametrize("name", BUILT_IN_LESSONS)
def test_built_in_lesson_prose_has_no_literal_number(runtime, name):
    for step in LessonInstance(runtime, BUILT_IN_LESSONS[name]).lesson.steps:
        texts = [step.text]
        if step.predict:
            texts += [step.predict.question, step.predict.explain]
        prose = re.sub("`[^`]*`", "", CITATION.sub("", " ".join(texts)))
        assert not re.search(r"\d", prose)


@pytest.mark.parametrize("name", ["roles", "infants", "family", "carrying"])
def test_built_in_lesson_on_published_task_cites_source_and_predicts(runtime, name):
    steps = LessonInstance(runtime, BUILT_IN_LESSONS[name]).lesson.steps
    assert CITATION.search(steps[0].text)
    assert '<a href="https://' in open_lesson(runtime, name).regions["text"]
    assert all(step.predict.expect for step in steps)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("text = x", "not valid TOML.*line 4"),
        ('txet = "x"', "Step 1: txet is not a key"),
        ('text = "x"\nshow = ["pie"]', "Step 1: each item of show must be one of .*pie"),
        ('text = "{anser}"', "Step 1: There is no measure called anser"),
        ('text = "x"\nfacts = "sums"', "Step 1: A built-in fact set must be"),
        ('text = "x"\nsettings = { forgetting = 3 }', "Step 1: forgetting must be"),
        ('text = "x"\nclaims = { taught = 5 }', "claims that taught is 5, but the model gives 36"),
        (
            'text = "x"\n[step.predict]\nquestion = "q"\nmeasure = "basis"\nchoices = ["a"]',
            "not among",
        ),
    ],
)
def test_check_lesson_invalid_step_names_the_error(runtime, body, message):
    with pytest.raises(ReverieError, match=message):
        check_lesson(HEADER + body, runtime)


def test_build_starter_lesson_edited_run_is_first_step(runtime):
    run = Change(teach='"a b" + 1 = 9').apply(create_default_run())
    source = build_starter_lesson(Saved(run, fields={"window": "1 + 1 ="}))
    assert LessonInstance(runtime, source).resolved_steps[0].before.run == run
    assert check_lesson(source, runtime).title == "My lesson"


def test_store_lesson_returned_name_opens_the_lesson(runtime):
    tab = open_lesson(runtime, store_lesson(HEADER + 'text = "Stored."', runtime))
    assert "Stored." in tab.regions["text"]


def test_open_lesson_unknown_name_reports_error(runtime):
    tab = BrowserTab(runtime)
    tab.send_request(action=OpenLesson("missing"))
    assert "no lesson called missing" in tab.response.error
    assert tab.regions["mode"] == "listing"


def test_restore_own_run_after_two_lessons_opens_original_run(runtime):
    run = Change(teach="7 + 7 = 14").apply(create_default_run())
    tab = BrowserTab(runtime, saved=Saved(run))
    for name in ("symmetry", "bug-vote", ""):
        tab.click(OpenLesson(name))
    assert tab.session.run != run
    tab.click(RestoreOwnRun())
    assert tab.session.run == run
    assert "Bring back" not in tab.regions["listing"]


def test_get_failure_reason_disallowed_change_is_rejected(runtime):
    [resolved] = LessonInstance(runtime, BUILT_IN_LESSONS["bug-fact"]).resolved_steps
    run = resolved.before.run
    assert "held-out" in resolved.get_failure_reason(Change(teach="4+2=6").apply(run))
    assert "elsewhere" in resolved.get_failure_reason(run.with_settings(operators=True))


def test_compute_student_seed_equivalent_names_are_equal():
    assert compute_student_seed(" ada  l") == compute_student_seed("Ada L")
    assert compute_student_seed("Ada L") != compute_student_seed("Bo")
    assert compute_student_seed("Zo\u00eb") == compute_student_seed("Zoe\u0308")


def test_check_command_grade_in_file_is_recomputed(runtime, tmp_path, capsys):
    for student, is_correct in (("=Ada", True), ("Bo", False)):
        fields = {
            "@lesson": "homework",
            "@homework.student": student,
            "@homework.written1": "Because, é",
        }
        progress = Progress(runtime, fields)
        prediction = progress.resolved_step.expected_answer if is_correct else "99"
        homework = serialize_homework(progress.with_fields({"@homework.predicted1": prediction}))
        (tmp_path / f"{student}.json").write_text(json.dumps(json.loads(homework) | {"right": 3}))
    (tmp_path / "truncated.json").write_text(homework[:200])
    assert main(["check", str(tmp_path)]) == 1
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["student"], row["right"], row["1 written"]) for row in rows[:2]] == [
        ("'=Ada", "1", "Because, é"),
        ("Bo", "0", "Because, é"),
    ]
    assert "not a whole homework file" in rows[2]["problem"]


@pytest.mark.parametrize(
    ("original", "replacement", "is_graded"),
    [
        ("Study them", "Look at them", True),
        ('["answer", "questions"]', '["flow", "questions"]', True),
        ('"held_out_wrong"', '"held_out_known"', False),
        ('"subtraction"', '"multiplication"', False),
        ("What did you change", "What else could you change", False),
    ],
)
def test_grade_directory_edited_lesson_is_graded_only_if_tasks_are_equal(
    runtime, tmp_path, original, replacement, is_graded
):
    progress = Progress(runtime, {"@lesson": "homework", "@homework.student": "Ada"})
    (tmp_path / "ada.json").write_text(serialize_homework(progress))
    assert original in BUILT_IN_LESSONS["homework"]
    source = BUILT_IN_LESSONS["homework"].replace(original, replacement)
    [row] = grade_directory(tmp_path, runtime, source).to_dict("records")
    assert (row["out of"] == 3) == is_graded
    assert ("another version" in str(row["problem"])) != is_graded


def test_homework_last_step_highlights_download_and_lists_incomplete_steps(runtime):
    tab = start_homework(runtime, step=3)
    assert re.findall('rv-next"[^>]*>([^<]*)', tab.regions["moves"]) == ["Download my answers"]
    assert "Steps 1, 2 and 3 are not fully answered" in tab.regions["moves"]
    for number in (1, 2):
        tab.click(GoToStep(number))
        tab.click(SubmitPrediction("4"), {UiState.written_answer.key: "Because."})
    tab.click(GoToStep(3))
    tab.solve_challenge()
    assert "Step 3 is not fully answered" in tab.regions["moves"]
    tab.send_request({UiState.written_answer.key: "One template."})
    assert "Every step is answered" in tab.regions["moves"]


def test_ngram_panel_after_operators_are_enabled_keeps_baseline_answers(runtime):
    tab = open_lesson(runtime, "infants")
    tab.click(GoToStep(3))
    assert re.findall(r"(\d+) of 12", tab.regions["chart0"]) == ["4", "4"]
    assert "<figure" not in tab.regions["chart1"]
    tab.click(SubmitPrediction("all"))
    assert re.findall(r"(\d+) of 12", tab.regions["chart0"]) == ["4", "12"]
    assert tab.regions["chart0"].count("ABA? guessed") == 12
    assert 'aria-label="Matching wildcards"' in tab.regions["chart1"]


def test_roles_lesson_without_operators_answers_no_held_out_question_correctly(runtime):
    step = LessonInstance(runtime, BUILT_IN_LESSONS["roles"]).resolved_steps[0]
    counts = count_answers(create_context(step.after, runtime), held_out=True)
    assert (counts.total, counts.correct_with_guesses) == (12, 0)


def test_derivation_panel_before_prediction_lists_only_taught_facts(runtime):
    tab = open_lesson(runtime, "carrying")
    tab.click(GoToStep(2))
    items = re.findall("<li>(.*?)</li>", tab.regions["chart0"])
    expected = [" ".join(fact) for fact in tab.session.run.syllabus.taught[:6]]
    assert [Markup(item).striptags() for item in items] == expected
    tab.click(GoToStep(3))
    assert "<li>" not in tab.regions["chart0"]


@pytest.mark.parametrize("facts", ['"no_facts"', '"addition"', '"sisters"\nheld_out = 0.5'])
def test_lesson_panels_on_unrelated_facts_render(runtime, facts):
    body = f'text = "x"\nshow = ["flow", "ngram", "links", "derivation"]\nfacts = {facts}'
    regions = open_lesson(runtime, store_lesson(HEADER + body, runtime)).regions
    assert "n-gram" in regions["chart0"]
    assert "When a law gives the answer" in regions["chart2"]
