"""A run with its trained model, and what the pages derive from the two."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from typing import Any

import numpy as np
from cachetools import LRUCache

from explorer.runtime.caching import get_or_compute
from reverie import Reverie, Template
from reverie.core.tokens import Tokens, get_sort_key
from reverie.data import Run
from reverie.data.dataset_split import DatasetSplit
from reverie.data.serialization.content_store import ContentStore
from reverie.data.serialization.links import EncodedRun, encode_run
from reverie.inspect import Debugger
from reverie.inspect.accuracy import count_correct_answers, find_min_slot_cells
from reverie.inspect.activations import PatternFormatter
from reverie.inspect.bindings import SlotTable
from reverie.inspect.ground_truth import GroundTruth
from reverie.inspect.timeline import Timeline
from reverie.inspect.write_log import WriteLog

CURVE_SAMPLE = 150
_MAX_CACHED_RESULTS, _MAX_CACHED_WINDOWS = 24, 512
_MAX_PROSE_LABEL_LENGTH = 18
_CHECKPOINT_COUNT = 100
_SAMPLED_CHECKPOINT_COUNT = 16


class TrainedRun:
    """A run with its trained model and cached results. Sessions share it, and never change it."""

    def __init__(self, run: Run, base: TrainedRun | None = None) -> None:
        """Train `run`, reusing the work of `base`, which must have the same facts and epochs."""
        self.run = run
        self.syllabus = run.syllabus
        trained = base.model.retuned(run.settings) if base else run.train()
        trained.muted = run.muted
        # A snapshot never writes to its cells, so threads can share it.
        self.model: Reverie = trained.at(trained.step)
        self.timeline = Timeline(self.model)
        self.write_log = WriteLog(self.model)
        self.pattern_formatter = PatternFormatter(self.model)
        self._dataset_cache: dict[Hashable, Any] = base._dataset_cache if base else {}
        self._pinned_cache: dict[Hashable, Any] = {}
        self._recent_cache: LRUCache[Hashable, Any] = LRUCache(_MAX_CACHED_RESULTS)
        self._transient_cache: LRUCache[Hashable, Any] = LRUCache(_MAX_CACHED_RESULTS)
        self._format_window = lru_cache(_MAX_CACHED_WINDOWS)(
            partial(_format_window, self.model, run.fact_set.is_prose)
        )
        self._lock = threading.Lock()

    def get_cached_for_dataset[Result](
        self, key: Hashable, compute: Callable[[], Result]
    ) -> Result:
        """Return `compute()`, cached under `key` for every run with these facts."""
        return get_or_compute(self._dataset_cache, self._lock, key, compute)

    def get_grid_axes(self, template: Template | None) -> tuple[list[Tokens], list[Tokens]]:
        """Return the row and column values of the question grid for `template`."""
        return self.get_cached_for_dataset(
            ("axes", template), lambda: _compute_grid_axes(self.syllabus, template)
        )

    def get_cached[Result](
        self, key: Hashable, compute: Callable[[], Result], pinned: bool = False
    ) -> Result:
        """Return `compute()`, cached under `key`, which must name every input but the run.

        The least recently used results are evicted, except those that are `pinned`.
        """
        cache = self._pinned_cache if pinned else self._recent_cache
        return get_or_compute(cache, self._lock, key, compute)

    def get_cached_transient[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return `compute()`, cached under a `key` that may change with each frame of playback.

        These results have their own cache, so that they never evict those of `get_cached`.
        """
        return get_or_compute(self._transient_cache, self._lock, key, compute)

    def get_slot_table(self, template: Template) -> SlotTable:
        """Return the table of every binding that `template` learns."""
        return self.get_cached(template, lambda: SlotTable(self.model, template), pinned=True)

    @cached_property
    def debugger(self) -> Debugger:
        syllabus, accepted = self.syllabus, self.run.accepted

        def build_ground_truth() -> GroundTruth:
            if syllabus.text_segments:
                return GroundTruth(self.timeline.iter_examples(), syllabus.held_out, accepted)
            examples = zip(syllabus.taught, accumulate(map(len, syllabus.taught)), strict=True)
            return GroundTruth(examples, syllabus.held_out, accepted, syllabus.answers)

        return Debugger(
            self.model,
            ground_truth=self.get_cached_for_dataset(
                ("ground truth", accepted), build_ground_truth
            ),
        )

    @property
    def is_sampled(self) -> bool:
        """Whether accuracy is measured on a sample of the questions."""
        sides = self.syllabus.taught_questions, self.syllabus.held_out_questions
        return max(map(len, sides)) > CURVE_SAMPLE

    @cached_property
    def accuracy_curve(self) -> list[dict[str, int]]:
        """The rows of `count_correct_answers` at evenly spaced facts."""
        facts = self.timeline.fact_count
        points = min(facts, _SAMPLED_CHECKPOINT_COUNT if self.is_sampled else _CHECKPOINT_COUNT)
        taught = np.linspace(0, facts, points + 1).round().astype(int)
        steps = self.timeline.boundaries[taught].tolist()
        rows = count_correct_answers(self.model, self.syllabus, steps, CURVE_SAMPLE)
        return [row | {"facts": count} for row, count in zip(rows, taught.tolist(), strict=True)]

    @cached_property
    def min_slot_cells(self) -> int | None:
        """The smallest number of slot cells that outvotes the other cells, if slots vote."""
        taught, held_out = self.syllabus.sample_questions(CURVE_SAMPLE)
        # Mirrors that are not among the facts can be asked too, and only slots answer them.
        mirrors = [
            template.fill(values[::-1])
            for template in self.model.templates
            # Another rule may reject tokens that are in the wrong positions.
            if not template.has_opaque_keys
            for question in taught
            if (values := template.match_values(question))
        ]
        return find_min_slot_cells(self.model, taught + held_out + mirrors)

    def encode(self, store: ContentStore) -> EncodedRun:
        """Return the run for a link. Raises ReverieError if `store` cannot hold its large part."""
        return encode_run(self.run, store)

    def format_window(self, tokens: Tokens) -> str:
        """Return `tokens` as text for the token window, which cannot hold a line break."""
        return self._format_window(tokens)

    def format_question_label(self, question: Tokens) -> str:
        """Return `question` for a list. Of prose it keeps the end, which the answer follows."""
        text = self.format_window(question)
        text = text[:-1] + "␣" if text.endswith(" ") else text
        is_truncated = self.run.fact_set.is_prose and len(text) > _MAX_PROSE_LABEL_LENGTH
        return f"…{text[-_MAX_PROSE_LABEL_LENGTH:]}" if is_truncated else text

    def to_position(self, step: int) -> dict[str, float]:
        """Return `step` in each unit of the player."""
        return {"fact": self.timeline.to_position(step), "token": step}


def _format_window(model: Reverie, is_prose: bool, tokens: Tokens) -> str:
    text = model.format_window(tokens)
    return text.replace("\n", "↵") if is_prose else text


def _compute_grid_axes(
    syllabus: DatasetSplit, template: Template | None
) -> tuple[list[Tokens], list[Tokens]]:
    """The rows and columns of the table of questions. The last wildcard runs along the columns.

    With one wildcard, or no template, there is one column and each row is a question.
    """
    if template is None:
        return sorted(syllabus.answers, key=get_tokens_sort_key), [()]
    bound = [values for q in syllabus.answers if (values := template.match_values(q)) is not None]
    row_width = max(len(template.wildcards) - 1, 1)
    rows, columns = {v[:row_width] for v in bound}, {v[row_width:] for v in bound}
    return sorted(rows, key=get_tokens_sort_key), sorted(columns, key=get_tokens_sort_key)


def get_tokens_sort_key(tokens: Tokens) -> list[tuple[bool, float, str]]:
    """Return a key that sorts `tokens` for display: numerals by value, then text."""
    return list(map(get_sort_key, tokens))
