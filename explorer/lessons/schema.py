"""The structure of a lesson file. The attribute names are the file's keys."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, Literal

import msgspec

from explorer.lessons.document_validation import parse_toml, validate_document
from explorer.lessons.metrics import METRICS
from reverie import ReverieError
from reverie.core.setting_specs import SETTING_SPECS

MAX_LESSON_BYTES = 500_000
MAX_STEPS = 50
MAX_CHARTS = 3
PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
"""Matches the name of a metric in braces."""

PanelName = Literal[
    "answer",
    "flow",
    "preferences",
    "pool",
    "recent",
    "questions",
    "accuracy",
    "positions",
    "derivation",
    "links",
    "ngram",
]
ControlName = Literal[
    "window", "timeline", "symmetric", "fraction", "forgetting", "discover", "rules", "place_value"
]
ANSWER_PANELS = ("answer", "flow")
"""The panels that lie above the charts. "flow" includes "answer"."""


class Setup(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Changes to the run. An omitted key keeps its previous value."""

    facts: str | list[str] | None = None
    link: str | None = None
    held_out: str | float | None = None
    seed: int | None = None
    settings: dict[str, Any] = {}
    teach: list[str] = []
    window: str | None = None
    at: int | None = None


class PredictionTask(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Asks for the value that the metric `measure` has after `then` is applied."""

    question: str
    measure: str
    choices: list[str] = []
    then: Setup = Setup()
    expect: str | None = None
    explain: str = ""
    claims: dict[str, str | int] = {}


class Challenge(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Asks for a run whose metrics equal `goal`, and that differs only in `may_change`."""

    goal: dict[str, str | int]
    may_change: list[str]
    hint: str = ""
    explain: str = ""
    solution: dict[str, Any] = {}


class Step(Setup, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """One screen of a lesson: a setup, text, panels, and at most one graded task."""

    title: str
    text: str
    show: list[PanelName] = msgspec.field(
        default_factory=lambda: ["answer", "preferences", "questions"]
    )
    controls: list[ControlName] = []
    watch: PanelName | None = None
    claims: dict[str, str | int] = {}
    predict: PredictionTask | None = None
    challenge: Challenge | None = None
    write: str | None = None

    def list_charts(self) -> list[PanelName]:
        """Return the distinct items of `show` that each occupy a card."""
        return [name for name in dict.fromkeys(self.show) if name not in ANSWER_PANELS]

    def list_texts(self) -> list[str]:
        """Return every text of this step that may contain placeholders."""
        texts = [self.text, self.write or ""]
        if self.predict:
            texts += [self.predict.question, self.predict.explain, *self.predict.choices]
        if self.challenge:
            texts += [self.challenge.hint, self.challenge.explain]
        return texts


class Lesson(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A whole lesson file."""

    title: str
    steps: list[Step] = msgspec.field(name="step")
    summary: str = ""
    homework: bool = False


def check_lesson_size(byte_count: int) -> None:
    """Raise ReverieError if `byte_count` exceeds `MAX_LESSON_BYTES`."""
    if byte_count > MAX_LESSON_BYTES:
        raise ReverieError(f"A lesson may have at most {MAX_LESSON_BYTES // 1000} kB.")


def parse_lesson(source: str) -> Lesson:
    """Return the lesson in the TOML text `source`, without training any model.

    Raises:
        ReverieError: If `source` is too large, is not TOML, or does not match the schema.
    """
    check_lesson_size(len(source))
    document = parse_toml(source)
    validate_document(document, Lesson)
    lesson = msgspec.convert(document, Lesson)
    if not 1 <= len(lesson.steps) <= MAX_STEPS:
        raise ReverieError(f"A lesson needs 1 to {MAX_STEPS} steps, each under [[step]].")
    for number, step in enumerate(lesson.steps, 1):
        with prefix_errors(f"Step {number}"):
            _validate_step(step)
    return lesson


@contextmanager
def prefix_errors(location: str) -> Generator[None]:
    """Put `location` before the message of any ReverieError that the block raises."""
    try:
        yield
    except ReverieError as error:
        raise ReverieError(f"{location}: {error}") from None


def _validate_step(step: Step) -> None:
    _validate_metric_names(step)
    _validate_setting_names(step)
    if step.predict and step.challenge:
        raise ReverieError("A step has either a prediction or a challenge.")
    if (chart_count := len(step.list_charts())) > MAX_CHARTS:
        raise ReverieError(f"show may list at most {MAX_CHARTS} charts, but lists {chart_count}.")
    if step.watch not in (None, *step.show):
        raise ReverieError(f"watch must be an item of show, but got {step.watch!r}.")


def _validate_metric_names(step: Step) -> None:
    names = list(step.claims)
    for text in step.list_texts():
        names += PLACEHOLDER.findall(text)
    if step.predict:
        names += [step.predict.measure, *step.predict.claims]
    if step.challenge:
        names += step.challenge.goal
    for name in names:
        if name not in METRICS:
            raise ReverieError(
                f"There is no measure called {name}. The measures are {', '.join(METRICS)}."
            )


def _validate_setting_names(step: Step) -> None:
    tables = {"settings": step.settings}
    if step.predict:
        tables["predict.then.settings"] = step.predict.then.settings
    if step.challenge:
        tables["challenge.solution.settings"] = step.challenge.solution.get("settings", {})
    for path, table in tables.items():
        if not isinstance(table, dict):
            raise ReverieError(f"{path} must be a table.")
        for key in table:
            if key not in SETTING_SPECS:
                raise ReverieError(
                    f"{path}.{key[:40]} is not a key. The keys are {', '.join(SETTING_SPECS)}."
                )
