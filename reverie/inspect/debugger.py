"""Diagnoses, problems and breakpoints for a trained model, at any of its steps."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from reverie.cells.registry import list_pool_types
from reverie.cells.types import LAW_TYPES, SLOT
from reverie.core.plugins import resolve_plugins
from reverie.core.tokens import Text, Tokeniser, Tokens, format_tokens
from reverie.data.dataset_split import DatasetSplit
from reverie.data.run import Run
from reverie.discovery.engine import DiscoveryEngine
from reverie.inspect import breakpoints
from reverie.inspect.answer_status import UNSURE_BASES
from reverie.inspect.breakpoints import AnswerChange, Event
from reverie.inspect.diagnoses import DIAGNOSES, SEVERAL_ANSWERS, build_explanations
from reverie.inspect.diagnosis_context import DiagnosisContext
from reverie.inspect.explanations import Explanation
from reverie.inspect.fact_index import HELD_OUT_STEP, IndexedFact
from reverie.inspect.ground_truth import Conflict, GroundTruth
from reverie.inspect.mechanism_probe import MechanismProbe, create_probe_engine
from reverie.inspect.timeline import Timeline
from reverie.model.reverie import Reverie
from reverie.validation import validate_float

if TYPE_CHECKING:
    import pandas as pd

MAX_CHECKED_QUESTIONS = 30_000


class Problem(NamedTuple):
    """A question whose answer is incorrect, unsure or disputed, with its main diagnosis."""

    diagnosis: str
    question: Tokens
    expected_answers: Tokens
    token: str | None
    basis: str
    is_correct: bool


type _Answer = tuple[Tokens, str | None, str, bool]
"""A question, the predicted token, its basis, and whether it is tied."""


class Debugger:
    """A model, with the facts that it should answer correctly.

    The `find_*` methods return records, and the other searches return DataFrames. Every method
    raises ReverieError if its `window` cannot be tokenised or its `step` is out of range.

    Args:
        model: The model. Later training does not affect the debugger.
        held_out: Facts that the model was not taught, and is tested on.
        accepted: Questions whose different answers are all true.
        ground_truth: A prebuilt index of the facts, which replaces `held_out` and `accepted`.

    Raises:
        ReverieError: A fact in `held_out` is invalid.
    """

    def __init__(
        self,
        model: Reverie,
        held_out: Iterable[Text] = (),
        accepted: Collection[Tokens] = (),
        ground_truth: GroundTruth | None = None,
    ) -> None:
        self.model = model.at(model.step)
        held_out_facts = list(Tokeniser(model.multiword_tokens).read_facts(held_out))
        self.ground_truth = ground_truth or GroundTruth(
            Timeline(self.model).iter_examples(), held_out_facts, accepted
        )
        self._results: dict[Hashable, Any] = {}
        self._plugin_ids: list[bytes] = []

    @classmethod
    def of(cls, run: Run) -> Debugger:
        """Train a run and debug it.

        Args:
            run: The run to train.

        Returns:
            A debugger with the run's held-out facts and accepted questions.
        """
        return cls(run.train(), run.syllabus.held_out, run.accepted)

    def diagnose(self, window: Text, step: int | None = None) -> pd.DataFrame:
        """Explain why an answer is incorrect or unsure.

        Args:
            window: The question.
            step: The step at which to ask. The default is the last.

        Returns:
            One row per diagnosis, the main cause first: `diagnosis`, `sentence`, `facts` (the
            suspect ones) and `remedies`. It is empty if no diagnosis applies.
        """
        import pandas as pd

        rows = [
            (name, sentence, [format_tokens(entry.fact) for entry in suspect_facts], list(fixes))
            for name, (sentence, suspect_facts, fixes) in self.find_explanations(
                window, step
            ).items()
        ]
        return pd.DataFrame(rows, columns=["diagnosis", "sentence", "facts", "remedies"])

    def problems(self, step: int | None = None) -> pd.DataFrame:
        """List the questions whose answers are incorrect, unsure or disputed.

        Args:
            step: The step at which to ask; facts taught later are skipped. The default is the last.

        Returns:
            One row per such question among `checked_questions`: its main `diagnosis`, `question`,
            `expected`, `answer`, `basis` and `right`.
        """
        import pandas as pd

        rows = [
            (diagnosis, format_tokens(question), format_tokens(expected), *answer)
            for diagnosis, question, expected, *answer in self.find_problems(step)
        ]
        columns = ["diagnosis", "question", "expected", "answer", "basis", "right"]
        return pd.DataFrame(rows, columns=columns, dtype=object).astype({"right": bool})

    def conflicts(self) -> pd.DataFrame:
        """List the pairs of facts that disagree and share a question or a binding.

        Returns:
            One row per pair: `diagnosis`, `fact`, `other` and the `step` at which the second was
            taught, which is missing if it is held out.
        """
        import pandas as pd

        rows = [
            (
                "merged facts disagree" if template else "facts contradict",
                format_tokens(first.fact),
                format_tokens(second.fact),
                None if second.step == HELD_OUT_STEP else second.step,
            )
            for first, second, template in self.all_conflicts
        ]
        table = pd.DataFrame(rows, columns=["diagnosis", "fact", "other", "step"])
        return table.astype({"step": "Int64"})

    def answer_changes(self, window: Text) -> pd.DataFrame:
        """List the steps that change an answer or its basis.

        Args:
            window: The question.

        Returns:
            One row per change: `step`, `reason`, `goes_wrong` (the answer became incorrect, or an
            incorrect guess became sure) and `right`.

        Raises:
            ReverieError: The model has more than 500,000 steps.
        """
        changes = self.find_answer_changes(window)
        return _build_event_table(changes).assign(
            goes_wrong=np.array([change.is_failure for change in changes], bool),
            right=np.array([change.is_correct for change in changes], bool),
        )

    def last_went_wrong(self, window: Text, step: int | None = None) -> int | None:
        """Find the latest step at which an answer went wrong.

        Args:
            window: The question.
            step: The latest step to consider. The default is the last.

        Returns:
            The step, or None if the answer has not gone wrong.

        Raises:
            ReverieError: The model has more than 500,000 steps.
        """
        changes = self.find_answer_changes(window)
        failure = breakpoints.find_last_failure(changes, self._get_model_at(step).step)
        return None if failure is None else failure.step

    def binding_writes(self, window: Text) -> pd.DataFrame:
        """List the writes to a binding.

        Args:
            window: A question that has the binding.

        Returns:
            One row per write: `step` and `reason`.
        """
        return _build_event_table(breakpoints.find_binding_writes(self.model, window))

    def conflicts_appear(self) -> pd.DataFrame:
        """List the steps at which a taught fact first conflicts with another fact.

        Returns:
            One row per conflict: `step` and `reason`.
        """
        return _build_event_table(self.find_conflict_events())

    def cell_reuses(self) -> pd.DataFrame:
        """List the steps at which a full pool gives a cell to another pattern.

        Returns:
            One row per reuse: `step` and `reason`.
        """
        return _build_event_table(breakpoints.find_cell_reuses(self.model))

    def accuracy_passes(self, value: float) -> pd.DataFrame:
        """List the steps at which the taught or the held-out accuracy crosses a threshold.

        Accuracy is measured at up to 100 checkpoints on up to 150 questions of each kind, and
        each crossing between checkpoints is then narrowed to its step.

        Args:
            value: The threshold, from 0 to 1.

        Returns:
            One row per crossing, upward or downward: `step` and `reason`.

        Raises:
            ReverieError: `value` is out of range.
        """
        return _build_event_table(self.find_accuracy_crossings(value))

    @cached_property
    def checked_questions(self) -> list[Tokens]:
        """All the questions, or an evenly spaced sample of at most `MAX_CHECKED_QUESTIONS`."""
        questions = list(self.ground_truth.facts)
        return questions[:: max(1, ceil(len(questions) / MAX_CHECKED_QUESTIONS))]

    @property
    def all_conflicts(self) -> list[Conflict]:
        """The conflicts among all the facts, including the held-out ones."""
        templates = self.model.templates if self.model.settings.slot_cell_count else ()
        return self._get_cached("conflicts", lambda: self.ground_truth.find_conflicts(templates))

    def find_explanations(self, window: Text, step: int | None = None) -> dict[str, Explanation]:
        """Return the explanations of `window` at `step` by diagnosis, the main cause first."""
        question = self.model.tokenise(window)
        if not question:
            return {}
        model = self._get_model_at(step)
        [context] = self._build_contexts(_predict_answers(model, [question]), model)
        return build_explanations(context)

    def find_problems(self, step: int | None = None) -> list[Problem]:
        """Return the rows of `problems` at `step` as records."""
        model, problems = self._get_model_at(step), []
        for context in self._build_contexts(self._find_suspect_answers(model), model):
            names = (diagnosis.name for diagnosis in DIAGNOSES if diagnosis.applies(context))
            name = next(names, None)
            if name is not None and name != SEVERAL_ANSWERS:
                problems.append(
                    Problem(
                        name,
                        context.question,
                        context.expected_answers,
                        context.token,
                        context.basis,
                        is_correct=not context.is_failing,
                    )
                )
        return problems

    def find_answer_changes(self, window: Text) -> list[AnswerChange]:
        """Return the rows of `answer_changes` for `window` as records. It has the same errors."""
        expected_answers = self.ground_truth.get_expected_answers(self.model.tokenise(window))
        return breakpoints.find_answer_changes(self.model, window, expected_answers)

    def find_conflict_events(self) -> list[Event]:
        """Return the rows of `conflicts_appear` as records."""
        return breakpoints.find_conflict_events(self.all_conflicts, self.model.step)

    def find_accuracy_crossings(self, threshold: float) -> list[Event]:
        """Return the rows of `accuracy_passes(threshold)` as records. It has the same errors."""
        threshold = validate_float("The accuracy", threshold, 0, 1)
        return breakpoints.find_accuracy_crossings(
            self.model, self._split, self._accuracy_checkpoints, threshold
        )

    @cached_property
    def _split(self) -> DatasetSplit:
        entries = [entry for entries in self.ground_truth.facts.values() for entry in entries]
        return DatasetSplit(
            tuple(fact for step, fact in entries if step != HELD_OUT_STEP),
            tuple(fact for step, fact in entries if step == HELD_OUT_STEP),
        )

    @property
    def _accuracy_checkpoints(self) -> list[dict[str, int]]:
        """Cached, because each keystroke in the threshold's text box starts a search."""
        return self._get_cached(
            "checkpoints", lambda: breakpoints.measure_checkpoints(self.model, self._split)
        )

    def _get_probe_engine(self, setting_name: str) -> DiscoveryEngine:
        return self._get_cached(
            ("probe", setting_name), lambda: create_probe_engine(self.model, setting_name)
        )

    def _get_cached[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return `compute()`, cached under `key` until one of the model's plug-ins is replaced."""
        plugin_ids = resolve_plugins(self.model.settings.plugin_references)
        if plugin_ids != self._plugin_ids:
            self._results, self._plugin_ids = {}, plugin_ids
        if key not in (results := self._results):
            results[key] = compute()
        result: Result = results[key]
        return result

    def _get_model_at(self, step: int | None) -> Reverie:
        return self.model if step is None else self.model.at(step)

    def _find_suspect_answers(self, model: Reverie) -> list[_Answer]:
        """Return the answers worth diagnosing, which is far slower than predicting them."""
        disputed_questions = {
            entry.fact[:-1] for first, second, _ in self.all_conflicts for entry in (first, second)
        }
        first_answers = {
            question: fact[-1]
            for question, (step, fact) in zip(
                self.checked_questions, self._first_facts, strict=True
            )
            if not model.step < step < HELD_OUT_STEP
        }
        return [
            (question, token, basis, is_tied)
            for question, token, basis, is_tied in _predict_answers(model, list(first_answers))
            if basis in UNSURE_BASES
            or question in disputed_questions
            # The first comparison is a fast path for the second.
            or (
                token != first_answers[question]
                and token not in self.ground_truth.get_expected_answers(question)
            )
        ]

    @cached_property
    def _first_facts(self) -> list[IndexedFact]:
        """The earliest fact of each of `checked_questions`."""
        return [self.ground_truth.facts[question][0] for question in self.checked_questions]

    def _build_contexts(self, answers: Sequence[_Answer], model: Reverie) -> list[DiagnosisContext]:
        slot_only_model = model
        for cell_type in {*list_pool_types(model.settings), *LAW_TYPES} - {SLOT}:
            slot_only_model = slot_only_model.muting(cell_type)
        questions = [question for question, *_ in answers]
        slot_answers = slot_only_model.predict_batch(questions)
        probe = MechanismProbe(model, self._get_probe_engine, questions)
        return [
            DiagnosisContext(
                model, self.ground_truth, probe, *answer, slot_token=None if is_tied else slot_token
            )
            for answer, slot_token, is_tied in zip(
                answers, slot_answers.tokens, slot_answers.tied, strict=True
            )
        ]


def _predict_answers(model: Reverie, questions: Sequence[Tokens]) -> list[_Answer]:
    batch = model.predict_batch(questions)
    return list(zip(questions, batch.tokens, batch.bases, batch.tied, strict=True))


def _build_event_table(events: Sequence[Event | AnswerChange]) -> pd.DataFrame:
    import pandas as pd

    steps = np.array([event.step for event in events], np.int64)
    reasons = pd.Series([event.reason for event in events], dtype=object)
    return pd.DataFrame({"step": steps, "reason": reasons})
