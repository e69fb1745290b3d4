"""Evaluates a lesson: the run at each step, and whether a prediction or a repair is correct."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from explorer.lessons.metrics import (
    CASE_SENSITIVE_METRICS,
    TOKEN_METRICS,
    compute_metric,
    count_answers,
)
from explorer.lessons.run_diff import find_forbidden_changes
from explorer.lessons.schema import PLACEHOLDER, Lesson, Step, parse_lesson, prefix_errors
from explorer.lessons.step_setup import apply_setup
from explorer.runtime.runtime import Runtime
from explorer.ui.context import RenderContext, create_context
from reverie import ReverieError, tokenise
from reverie.data import Run, Saved, built_in
from reverie.data.splits import MAX_SEED

_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+|\d*\.\d+)\s*(%?)")
_MAX_NUMBER_LENGTH = 12


@dataclass(frozen=True)
class ResolvedStep:
    """A step with its runs: `before` the student's prediction is submitted, and `after`."""

    runtime: Runtime
    step: Step
    before: Saved
    after: Saved

    @property
    def expected_answer(self) -> str:
        """The correct prediction. The step must have a `predict` table."""
        assert self.step.predict is not None
        return compute_metric(self.step.predict.measure, create_context(self.after, self.runtime))

    def validate_prediction(self, text: str) -> str:
        """Return the typed prediction `text`, normalized.

        Raises:
            ReverieError: If `text` is blank, or is not an integer although the metric is one.
                A prediction is final, so it must not be lost to a typing error.
        """
        if not (text := text.strip()):
            raise ReverieError("Type your prediction first.")
        # For a token, an error that asks for digits would reveal part of the answer.
        may_be_count = self.step.predict and self.step.predict.measure not in TOKEN_METRICS
        if may_be_count and self.expected_answer.replace(",", "").isdecimal():
            value = _parse_number(text, allow_percent=False)
            if value is None or len(text) > _MAX_NUMBER_LENGTH or value != int(value):
                raise ReverieError("Type your prediction as a whole number, in digits.")
            return str(int(value))
        return text

    def is_correct(self, prediction: str) -> bool:
        """Return whether `prediction` equals `expected_answer`.

        Tokens compare exactly. Numbers compare by value, and words such as `all` in any case.
        """
        assert self.step.predict is not None
        expected = self.expected_answer
        if not (prediction := unicodedata.normalize("NFC", prediction.strip())):
            return False
        if self.step.predict.measure in CASE_SENSITIVE_METRICS:
            # A single token that contains spaces needs no quotes.
            return tokenise(expected) in (tokenise(prediction), (prediction,))
        if (value := _parse_number(expected, allow_percent=True)) is not None:
            return _parse_number(prediction, allow_percent=expected.endswith("%")) == value
        return tokenise(prediction.casefold()) == tokenise(expected.casefold())

    def get_failure_reason(self, run: Run) -> str | None:
        """Return why `run` does not solve the step's challenge, or None if it does."""
        challenge, initial_run = self.step.challenge, self.before.run
        assert challenge is not None
        if (run.fact_set, run.split) != (initial_run.fact_set, initial_run.split):
            return "Use the challenge's own facts, and leave the same ones held out."
        if run.syllabus.held_out != initial_run.syllabus.held_out:
            return "Teaching or changing a held-out fact only hides the fault. It does not fix it."
        if keys := find_forbidden_changes(initial_run, run, challenge.may_change):
            return f"The cause is elsewhere. Undo your change to {keys[0].replace('_', ' ')}."
        context = create_context(replace(self.before, run=run, step=None), self.runtime)
        if all(compute_metric(name, context) == str(goal) for name, goal in challenge.goal.items()):
            return None
        training = count_answers(context, held_out=False)
        held_out = count_answers(context, held_out=True)
        return (
            f"Not yet: the model knows {training.correct + held_out.correct} "
            f"of the {training.total + held_out.total} questions."
        )


@dataclass(frozen=True)
class LessonInstance:
    """The lesson in the TOML text `source`, with a student's split `seed` if there is one.

    Both properties raise ReverieError if `source` is invalid.
    """

    runtime: Runtime
    source: str
    seed: int | None = None

    @property
    def lesson(self) -> Lesson:
        return _parse_lesson_cached(self.source)

    @property
    def resolved_steps(self) -> list[ResolvedStep]:
        key = ("resolved steps", self.source, self.seed)
        return self.runtime.get_cached(key, self._resolve_steps)

    def _resolve_steps(self) -> list[ResolvedStep]:
        resolved_steps, after = [], Saved(Run.of(built_in("addition")))
        for number, step in enumerate(self.lesson.steps, 1):
            with prefix_errors(f"Step {number}"):
                before = after = apply_setup(step, after, self.runtime, self.seed)
                if step.predict:
                    after = apply_setup(
                        step.predict.then, before, self.runtime, self.seed, keep_step=True
                    )
            resolved_steps.append(ResolvedStep(self.runtime, step, before, after))
        return resolved_steps


def compute_student_seed(student: str) -> int:
    """Return the split seed for the name `student`, ignoring its case and spacing."""
    name = " ".join(unicodedata.normalize("NFC", student).casefold().split())
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) % MAX_SEED


def fill_placeholders(text: str, context: RenderContext) -> str:
    """Return `text` with each `{metric}` replaced by its value at `context`."""
    return PLACEHOLDER.sub(lambda match: compute_metric(match[1], context), text)


@lru_cache(maxsize=32)
def _parse_lesson_cached(source: str) -> Lesson:
    return parse_lesson(source)


def _parse_number(text: str, *, allow_percent: bool) -> Decimal | None:
    """Return the number in `text`, without any percent sign, or None if it is not a number."""
    match = _NUMBER.fullmatch(text)
    if match is None or (match[2] and not allow_percent):
        return None
    return Decimal(match[1].replace(",", ""))
