"""A student's current step and answers, read from the page's private fields.

Each answer is a field named `@<lesson>.<kind><step number>`, such as `@wall.predicted2`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType

from explorer.lessons.evaluation import LessonInstance, ResolvedStep, compute_student_seed
from explorer.lessons.registry import get_lesson_source
from explorer.lessons.schema import Lesson
from explorer.runtime.runtime import Runtime
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.core.plugins import PluginError
from reverie.data import Run, Saved
from reverie.data.serialization.links import encode_run, read_query

INPUT_FIELDS: Mapping[str, str] = MappingProxyType(
    {UiState.written_answer.key: "written", UiState.typed_prediction.key: "typed"}
)
"""The keys of the text boxes that all steps share, and the kind of answer that each one edits."""
REVEAL_CHOICE = "?"
"""The prediction that is recorded if the student asks to see the answer."""
_ANSWER_FIELD = re.compile(
    r"@(.+)\.(student|imported|(?:predicted|typed|written|repaired|unchecked)\d+)"
)


def parse_answer_field(field_name: str) -> tuple[str, str] | None:
    """Split a `field_name` such as `@wall.predicted2` into lesson and answer, or return None."""
    match = _ANSWER_FIELD.fullmatch(field_name)
    return (match[1], match[2]) if match else None


def decode_run(code: str, runtime: Runtime) -> Run:
    """Return the run that `code` encodes, reading any large part from the store of `runtime`.

    Raises:
        ReverieError: If `code` is invalid, or the store lacks a document that it refers to.
    """
    return read_query({"run": code}, runtime.store).run


@dataclass(frozen=True)
class Progress:
    """A view of the open lesson in `fields`.

    Members that need the lesson itself raise ReverieError unless `is_loadable` is true.
    """

    runtime: Runtime
    fields: Mapping[str, str]

    @property
    def state(self) -> UiState:
        return UiState(self.fields)

    @property
    def lesson_name(self) -> str:
        return self.state.lesson_name

    @property
    def student(self) -> str:
        return self.fields.get(self.get_field_key("student"), "")

    @property
    def lesson_instance(self) -> LessonInstance:
        source = get_lesson_source(self.lesson_name, self.runtime)
        seed = compute_student_seed(self.student) if self.student else None
        return LessonInstance(self.runtime, source, seed)

    @property
    def lesson(self) -> Lesson:
        return self.lesson_instance.lesson

    @property
    def step_number(self) -> int:
        """The current step, counted from 1. It is 0 while homework asks for the student's name."""
        lesson = self.lesson
        if lesson.homework and not self.student:
            return 0
        return min(max(self.state.lesson_step, 1), len(lesson.steps))

    @property
    def resolved_step(self) -> ResolvedStep:
        return self.lesson_instance.resolved_steps[max(self.step_number, 1) - 1]

    @property
    def is_loadable(self) -> bool:
        """Whether a lesson is open and this server has it."""
        try:
            return bool(self.lesson_name and self.lesson)
        except ReverieError:
            return False

    @property
    def can_clear(self) -> bool:
        """Whether the answers may be deleted.

        Homework predictions are final, unless they were imported from a 0.3.0 storage entry that
        may belong to another lesson.
        """
        return not self.lesson.homework or bool(self.fields.get(self.get_field_key("imported")))

    @property
    def saved_repair(self) -> Run | None:
        """The run recorded for this step's challenge, or None if there is no readable one."""
        if self.resolved_step.step.challenge and (code := self.get_answer("repaired")):
            with suppress(ReverieError):
                return decode_run(code, self.runtime)
        return None

    @property
    def repair_plugin_error(self) -> str:
        """Why this step's recorded repair cannot be opened, if it needs a missing plug-in."""
        with suppress(ReverieError):
            try:
                if code := self.get_answer("repaired"):
                    decode_run(code, self.runtime)
            except PluginError as error:
                return str(error)
        return ""

    @property
    def expected_view(self) -> Saved:
        """The run, position and fields that the current step and its answers imply."""
        resolved, repair = self.resolved_step, self.saved_repair
        if repair and repair != resolved.before.run:
            return replace(resolved.before, run=repair, step=None)
        return resolved.after if self.get_answer("predicted") else resolved.before

    def with_fields(self, changes: Mapping[str, str]) -> Progress:
        """Return a copy in which the fields in `changes` are replaced."""
        return Progress(self.runtime, {**self.fields, **changes})

    def get_field_key(self, kind: str, step_number: int | None = None) -> str:
        """Return the key of this lesson's field `kind`, at `step_number` if it has one per step."""
        return f"@{self.lesson_name}.{kind}{step_number or ''}"

    def get_answer(self, kind: str, step_number: int | None = None) -> str:
        """Return the answer of `kind`, such as "written", at `step_number` or the current step."""
        return self.fields.get(self.get_field_key(kind, step_number or self.step_number), "")

    def get_prediction(self, step_number: int) -> str:
        """Return the prediction at `step_number`: the submitted one, or else the typed text."""
        submitted = self.get_answer("predicted", step_number)
        return submitted or self.get_answer("typed", step_number).strip()

    def list_incomplete_steps(self) -> list[int]:
        """Return the numbers of the steps that lack a prediction, a repair or a written answer."""
        return [
            number
            for number, step in enumerate(self.lesson.steps, 1)
            if (step.predict and not self.get_prediction(number))
            or (step.challenge and not self.get_answer("repaired", number))
            or (step.write and not self.get_answer("written", number).strip())
        ]

    def get_input_values(self) -> dict[str, str]:
        """Return the field changes that fill the text boxes with this step's answers."""
        return {key: self.get_answer(kind) for key, kind in INPUT_FIELDS.items()}

    def list_answer_fields(self) -> list[str]:
        """Return the keys of this lesson's non-empty answer fields, without the student's name."""
        return [
            key
            for key, text in self.fields.items()
            if text
            and (parsed := parse_answer_field(key))
            and parsed[0] == self.lesson_name
            and parsed[1] != "student"
        ]

    def collect_inputs(self) -> dict[str, str]:
        """Return the field changes that record the text boxes as this step's answers."""
        step_number = self.step_number
        return {
            self.get_field_key(kind, step_number): self.fields[key]
            for key, kind in INPUT_FIELDS.items()
            if step_number and key in self.fields
        }

    def collect_repair(self, run: Run, *, checked: bool = False) -> dict[str, str]:
        """Return the field changes that record `run` as the repair for this step's challenge.

        A repair that solves the challenge is never replaced by one that does not.

        Args:
            run: The session's current run.
            checked: Whether the student asked for a verdict. If not, `run` is recorded only if it
                is a modification of the challenge's run.

        Raises:
            ReverieError: If `checked` is true and the store cannot hold the run.
        """
        resolved, previous, step_number = self.resolved_step, self.saved_repair, self.step_number
        if not step_number or not resolved.step.challenge:
            return {}
        initial_run = resolved.before.run
        has_same_data = (run.fact_set, run.split) == (initial_run.fact_set, initial_run.split)
        if not checked and (run == initial_run or not has_same_data):
            return {}
        unchecked_key = self.get_field_key("unchecked", step_number)
        if previous and (
            run == previous
            or (not resolved.get_failure_reason(previous) and resolved.get_failure_reason(run))
        ):
            return {unchecked_key: ""} if checked else {}
        # The recorded repair may be a solution, which cannot be checked without its plug-in.
        if not previous and self.repair_plugin_error and resolved.get_failure_reason(run):
            return {}
        try:
            code = encode_run(run, self.runtime.store).text
        except ReverieError:
            if checked:
                raise
            return {}
        return {
            self.get_field_key("repaired", step_number): code,
            unchecked_key: "" if checked else "1",
        }

    def collect_unsaved_answers(self, run: Run) -> dict[str, str]:
        """Return the field changes that record the text boxes, and `run` as an unchecked repair."""
        return self.collect_inputs() | self.collect_repair(run)
