"""Named values of a model, which fill a lesson's placeholders and grade its tasks.

Lesson files refer to a metric by its key in `METRICS`, and call it a measure.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import compress
from types import MappingProxyType
from typing import NamedTuple

from explorer.lessons.ngram import create_ngram_context
from explorer.ui.context import RenderContext
from explorer.ui.html import format_number
from reverie import SLOT
from reverie.core.percentages import format_percent
from reverie.core.tokens import format_tokens
from reverie.data.evaluation import predict_subset
from reverie.data.splits import compute_expected_ceiling, compute_mirror_ceiling
from reverie.inspect.activations import build_cell_groups
from reverie.inspect.answer_status import UNSURE_BASES
from reverie.inspect.discoveries import DiscoveryStatus, list_discoveries, list_discovery_events

TOKEN_METRICS = ("window", "answer", "truth", "slot_answer")
CASE_SENSITIVE_METRICS = (*TOKEN_METRICS, "binding", "templates")
AMOUNTS = ("none", "some", "most", "all")
_NON_LAW_MECHANISMS = ("template", "symmetry")


class AnswerCounts(NamedTuple):
    """How many questions were asked, and how many were answered without guessing."""

    total: int
    correct: int
    incorrect: int
    correct_with_guesses: int

    @property
    def amount(self) -> str:
        """The item of `AMOUNTS` that describes `correct` as a fraction of `total`."""
        if not self.correct:
            return "none"
        if self.correct == self.total:
            return "all"
        return "most" if 2 * self.correct > self.total else "some"


def count_answers(context: RenderContext, *, held_out: bool) -> AnswerCounts:
    """Return the counts at `context` for the held-out questions, or else the training ones."""

    def compute_counts() -> AnswerCounts:
        split = context.trained_run.syllabus
        questions = list(split.held_out_questions if held_out else split.taught_questions)
        tokens, bases = predict_subset(
            context.model, split, "held_out" if held_out else "taught", questions
        )
        outcomes = [
            token in split.answers[question]
            for question, token in zip(questions, tokens, strict=True)
        ]
        sure = list(compress(outcomes, (basis not in UNSURE_BASES for basis in bases)))
        return AnswerCounts(len(questions), sure.count(True), sure.count(False), sum(outcomes))

    key = ("answer counts", context.step, held_out)
    return context.trained_run.get_cached_transient(key, compute_counts)


def _format_alternatives(tokens: Iterable[str | None]) -> str:
    return " or ".join(format_tokens([token]) for token in tokens if token is not None) or "nothing"


def _format_binding(context: RenderContext) -> str:
    template = context.prediction.template
    return template.format_binding(context.prediction.binding or ()) if template else "none"


def _format_laws(context: RenderContext) -> str:
    laws = [
        record.mechanism
        for record in list_discoveries(context.model)
        if record.status is DiscoveryStatus.FOUND and record.mechanism not in _NON_LAW_MECHANISMS
    ]
    return ", ".join(dict.fromkeys(laws)) or "none"


def _format_discovery_time(context: RenderContext, *, is_law: bool) -> str:
    """Return the number of the fact after which the latest law, or else symmetry, was found."""
    steps = [
        step
        for step, _, is_found, mechanism in list_discovery_events(context.model)
        if is_found
        and (mechanism not in _NON_LAW_MECHANISMS if is_law else mechanism == "symmetry")
    ]
    return f"{context.trained_run.timeline.get_example(steps[-1]).number:,}" if steps else "never"


def _format_ceiling(context: RenderContext) -> str:
    split = context.trained_run.syllabus
    templates = context.trained_run.run.fact_set.templates
    return format_percent(compute_mirror_ceiling(split.taught, split.held_out, templates), 0)


def _format_expected_ceiling(context: RenderContext) -> str:
    fact_set = context.trained_run.run.fact_set
    if len(fact_set.facts) <= 1:
        return "0%"
    return f"{compute_expected_ceiling(fact_set, len(context.trained_run.syllabus.taught)):.0%}"


METRICS: Mapping[str, Callable[[RenderContext], object]] = MappingProxyType(
    {
        "window": lambda context: format_tokens(context.question),
        "window_tokens": lambda context: len(context.question),
        "answer": lambda context: _format_alternatives([context.prediction.token]),
        "basis": lambda context: context.prediction.basis,
        "truth": lambda context: _format_alternatives(
            context.trained_run.syllabus.answers.get(context.question, ())
        ),
        "binding": _format_binding,
        "slot_answer": lambda context: _format_alternatives(context.prediction.slot_tokens),
        "score": lambda context: format_number(max(context.prediction.ranking.values(), default=0)),
        "slot_vote": lambda context: format_number(
            max(context.prediction.votes_by_type.get(SLOT, {}).values(), default=0)
        ),
        "slot_cells": lambda context: context.model.settings.slot_cell_count,
        "learning_rate": lambda context: format_number(context.model.settings.learning_rate),
        "forgetting": lambda context: f"{context.model.settings.forgetting:.0%}",
        "epochs": lambda context: context.trained_run.run.epochs,
        "pool": lambda context: sum(
            group.size for group in build_cell_groups(context.model, context.prediction)
        ),
        "rows": lambda context: sum(
            int(table.get_trained_mask(context.step).sum()) for table in context.slot_tables
        ),
        "facts_so_far": lambda context: int(context.trained_run.timeline.to_position(context.step)),
        "taught": lambda context: count_answers(context, held_out=False).total,
        "taught_known": lambda context: count_answers(context, held_out=False).correct,
        "taught_amount": lambda context: count_answers(context, held_out=False).amount,
        "held_out": lambda context: count_answers(context, held_out=True).total,
        "held_out_known": lambda context: count_answers(context, held_out=True).correct,
        "held_out_wrong": lambda context: count_answers(context, held_out=True).incorrect,
        "held_out_amount": lambda context: count_answers(context, held_out=True).amount,
        "ngram_right": lambda context: (
            count_answers(create_ngram_context(context), held_out=True).correct_with_guesses
        ),
        "problems": lambda context: len(context.trained_run.debugger.find_problems(context.step)),
        "ceiling": _format_ceiling,
        "expected_ceiling": _format_expected_ceiling,
        "templates": lambda context: ", ".join(sorted(map(str, context.model.templates))) or "none",
        "template_count": lambda context: len(context.model.templates),
        "symmetric": lambda context: (
            "yes" if context.prediction.template and context.prediction.template.symmetric else "no"
        ),
        "laws": _format_laws,
        "law_found_at": partial(_format_discovery_time, is_law=True),
        "symmetry_found_at": partial(_format_discovery_time, is_law=False),
    }
)


def compute_metric(name: str, context: RenderContext) -> str:
    """Return the value of the metric `name` at `context`, as text. `name` must be in `METRICS`."""
    return str(METRICS[name](context))
