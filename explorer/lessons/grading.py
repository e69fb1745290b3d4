"""Grades homework files. Every grade is computed from the lesson, and none is read from a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from explorer.lessons.evaluation import LessonInstance, ResolvedStep, compute_student_seed
from explorer.lessons.homework import HOMEWORK_FORMAT, HOMEWORK_VERSION
from explorer.lessons.progress import decode_run
from explorer.lessons.registry import list_lessons
from explorer.lessons.schema import Lesson, parse_lesson
from explorer.runtime.runtime import Runtime
from reverie import ReverieError
from reverie.data.readers.dispatch import read_file_bytes

if TYPE_CHECKING:
    import pandas as pd

_LEADING_COLUMNS = ("file", "student", "lesson", "right", "out of", "problem")


class StepGrade(NamedTuple):
    """The result of one prediction or challenge."""

    submitted: str
    """The student's prediction, or the verdict on the repair."""
    expected: str
    """The correct prediction. It is empty for a challenge."""
    is_correct: bool


def grade_directory(directory: Path, runtime: Runtime, source: str | None = None) -> pd.DataFrame:
    """Return a table with one row for each homework file under `directory`.

    Args:
        directory: Searched recursively. An invalid file gets a row with a `problem`.
        runtime: Trains the models, and lists the lessons that a file can name.
        source: The lesson to grade against, instead of the one that each file names.

    Raises:
        ReverieError: If `directory` contains no file.
    """
    import pandas as pd

    paths = sorted(
        path for path in directory.rglob("*") if path.is_file() and not path.name.startswith(".")
    )
    if not paths:
        raise ReverieError(f"{directory} is not a folder with files in it.")
    rows = []
    for path in paths:
        try:
            row = _grade_homework(json.loads(read_file_bytes(path)), runtime, source)
        except ReverieError as error:
            row = {"problem": str(error)}
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            row = {"problem": "It is not a whole homework file."}
        rows.append({"file": str(path.relative_to(directory)), **row})
    table = pd.DataFrame(rows, dtype=object)
    return table.reindex(columns=list(dict.fromkeys([*_LEADING_COLUMNS, *table.columns])))


def grade_step(resolved: ResolvedStep, answers: Mapping[str, Any]) -> StepGrade | None:
    """Return the grade of a homework file's `answers` to `resolved`, or None if it has no task."""
    if resolved.step.predict:
        prediction = str(answers.get("predicted", ""))
        return StepGrade(prediction, resolved.expected_answer, resolved.is_correct(prediction))
    if not resolved.step.challenge:
        return None
    if not answers.get("repaired"):
        return StepGrade("Not attempted.", "", is_correct=False)
    try:
        reason = resolved.get_failure_reason(decode_run(answers["repaired"], resolved.runtime))
    except ReverieError as error:
        reason = str(error)
    return StepGrade(reason or "Solved.", "", is_correct=reason is None)


def _strip_presentation(lesson: Lesson) -> Lesson:
    """Return `lesson` with only its runs and tasks, so that rewording keeps older files valid."""
    steps = [
        replace(
            step,
            title="",
            text="",
            show=[],
            controls=[],
            watch=None,
            claims={},
            predict=step.predict and replace(step.predict, explain="", claims={}),
            challenge=step.challenge and replace(step.challenge, hint="", explain=""),
        )
        for step in lesson.steps
    ]
    return replace(lesson, summary="", steps=steps)


def _grade_homework(
    homework: dict[str, Any], runtime: Runtime, source: str | None
) -> dict[str, object]:
    if homework["format"] != HOMEWORK_FORMAT or homework["version"] != HOMEWORK_VERSION:
        raise ReverieError("It is not a homework file that this Reverie can read.")
    trusted_source = source or list_lessons(runtime).get(homework["lesson"])
    student = str(homework["student"])
    seed = compute_student_seed(student) if student else None
    instance = LessonInstance(runtime, trusted_source or homework["source"], seed)
    row: dict[str, object] = {"student": student, "lesson": instance.lesson.title}
    if trusted_source is None:
        row["problem"] = (
            "Marked against the file's own copy of the lesson. Pass --lesson to be sure."
        )
    elif _strip_presentation(parse_lesson(homework["source"])) != _strip_presentation(
        instance.lesson
    ):
        raise ReverieError(f"{student} did another lesson, or another version of this one.")
    correct_count = graded_count = 0
    steps = zip(instance.resolved_steps, homework["steps"], strict=True)
    for number, (resolved, answers) in enumerate(steps, 1):
        if grade := grade_step(resolved, answers):
            graded_count += 1
            correct_count += grade.is_correct
            row[f"{number} given"] = grade.submitted
            row[f"{number} model"] = grade.expected
            row[f"{number} right"] = int(grade.is_correct)
        if resolved.step.write:
            row[f"{number} written"] = str(answers["written"])
    return row | {"right": correct_count, "out of": graded_count}
