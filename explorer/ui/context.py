"""The input of every render function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from explorer.runtime.runtime import Runtime
from explorer.runtime.trained_run import TrainedRun
from explorer.ui.state import UiState
from explorer.ui.theme import LIGHT, Theme
from reverie import Prediction, Reverie
from reverie.core.tokens import Tokens
from reverie.data import Saved
from reverie.inspect.bindings import SlotTable
from reverie.inspect.timeline import TrainingExample
from reverie.model.prediction import BatchPrediction

Answers = list[tuple[str | None, str]]
"""The token and the basis for each question."""


@dataclass(frozen=True)
class PredictionPrefetch:
    """Predicts at all the steps of a playback response, which costs little more than at one."""

    trained_run: TrainedRun
    steps: Sequence[int]

    def covers(self, trained_run: TrainedRun, step: int) -> bool:
        """Return whether `step` is one of `steps`, and `trained_run` has all of those."""
        step_count = self.trained_run.timeline.step_count
        return step in self.steps and trained_run.timeline.step_count == step_count

    def get_answers(
        self,
        trained_run: TrainedRun,
        questions: tuple[Tokens, ...],
        step: int,
        is_asked_at: Callable[[int], bool],
    ) -> Answers:
        """Return the answers of `trained_run` to `questions` at `step`, which this covers.

        The following `steps` are predicted in the same batch, for as long as `is_asked_at` holds.
        """
        # The run holds the last batch, because a response may end before its last prefetched step.
        answers_by_step = trained_run.get_cached_transient(
            ("prefetched_answers", questions), dict[int, Answers]
        )
        if (cached := answers_by_step.get(step)) is not None:
            return cached
        steps = [step, *takewhile(is_asked_at, self.steps[self.steps.index(step) + 1 :])]
        answers = _to_answers(trained_run.model.predict_batch(questions, steps))
        answers_by_step.clear()
        for index, batch_step in enumerate(steps):
            start = index * len(questions)
            answers_by_step[batch_step] = answers[start : start + len(questions)]
        return answers[: len(questions)]


@dataclass(frozen=True)
class RenderContext:
    """A run at one step, with the page's state. A frame depends on nothing else."""

    trained_run: TrainedRun
    step: int
    fields: Mapping[str, str] = field(default_factory=dict)
    last_changed_key: str = "window"
    """The field that changed last, or "time". Large charts follow it."""
    unit: str = "fact"
    theme: Theme = LIGHT
    include_hover: bool = True
    """Whether figures have hover text, and highlight keys for single cells."""
    prefetch: PredictionPrefetch | None = None
    """Saves work, and never changes the frame."""
    interactive: bool = True
    """False in the offline page, where charts and fields accept no input."""
    is_fast_playback: bool = False
    """Whether to skip the content that is too slow to compute for each frame."""
    keeps_text: bool = field(default=False, kw_only=True)
    """Whether the frame reuses the markup of the previous one, so a page may omit it."""
    is_preview: bool = field(default=False, kw_only=True)
    """Whether `trained_run` is Discover's preview, which the Debugger cannot open."""
    runtime: Runtime = field(kw_only=True)
    """Trains the other runs that a page compares with this one."""
    scale_runs: Sequence[TrainedRun] = field(default=(), kw_only=True)
    """Other runs that the colour scales also cover, such as a lesson step's before and after."""

    @cached_property
    def state(self) -> UiState:
        return UiState(self.fields)

    @cached_property
    def model(self) -> Reverie:
        """The model as it was at `step`."""
        return self.trained_run.model.at(self.step)

    @cached_property
    def question(self) -> Tokens:
        """The tokens in the token window."""
        text = self.state.window
        return self.trained_run.model.tokenise(
            text.replace("↵", "\n") if self.trained_run.run.fact_set.is_prose else text
        )

    def make_ask_click(self, question: Tokens) -> dict[str, dict[str, str]]:
        """Return a click that puts `question` in the token window."""
        return {"fields": {UiState.window.key: self.trained_run.format_window(question)}}

    @cached_property
    def prediction(self) -> Prediction:
        return self.model.predict(self.question)

    def predict_answers(
        self, questions: tuple[Tokens, ...], is_asked_at: Callable[[int], bool] = lambda step: True
    ) -> Answers:
        """Return the answers to `questions`.

        `is_asked_at` tells whether the frame of a later step will ask the same. It only saves work.
        """
        if self.prefetch and self.prefetch.covers(self.trained_run, self.step):
            return self.prefetch.get_answers(self.trained_run, questions, self.step, is_asked_at)
        # Typing in the token window changes neither the step nor, usually, the questions.
        return self.trained_run.get_cached_transient(
            ("answers", self.step, questions),
            lambda: _to_answers(self.model.predict_batch(questions)),
        )

    @property
    def slot_tables(self) -> list[SlotTable]:
        return list(map(self.trained_run.get_slot_table, self.model.templates))

    @property
    def matched_tokens(self) -> Tokens:
        """The part of the question that a template matched: in prose, its newest tokens."""
        template = self.prediction.template
        return self.question[-len(template) :] if template else self.question

    @cached_property
    def current_example(self) -> TrainingExample | None:
        """The fact being taught, or just taught."""
        return self.trained_run.timeline.get_example(self.step) if self.step else None

    @property
    def completed_fact(self) -> Tokens | None:
        """The fact whose answer arrived at this very step."""
        example = self.current_example
        return example.tokens if example and example.stop == self.step else None

    @property
    def write_start_step(self) -> int:
        """The step after which writes count as this step's own."""
        if self.current_example and self.unit == "fact":
            return self.current_example.start
        return max(self.step - 1, 0)


def _to_answers(batch: BatchPrediction) -> Answers:
    return list(zip(batch.tokens, batch.bases, strict=True))


def create_context(saved: Saved, runtime: Runtime) -> RenderContext:
    """Return the context at the step and with the fields of `saved`, training it if necessary."""
    trained_run = runtime.models.get_or_train(saved.run)
    window = trained_run.model.format_window(saved.run.fact_set.example)
    step = trained_run.timeline.step_count if saved.step is None else saved.step
    return RenderContext(
        trained_run, step, {UiState.window.key: window, **saved.fields}, runtime=runtime
    )
