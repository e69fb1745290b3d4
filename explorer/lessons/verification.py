"""Verifies a lesson's claims, choices and solutions against the trained model."""

from collections.abc import Mapping
from dataclasses import replace

from explorer.lessons.evaluation import LessonInstance, ResolvedStep, fill_placeholders
from explorer.lessons.goals import validate_challenge
from explorer.lessons.metrics import compute_metric
from explorer.lessons.schema import Challenge, Lesson, prefix_errors
from explorer.lessons.step_setup import decode_settings
from explorer.runtime.runtime import Runtime
from explorer.ui.context import RenderContext, create_context
from reverie import ReverieError
from reverie.data import Change


def check_lesson(source: str, runtime: Runtime) -> Lesson:
    """Return the lesson in `source`, after evaluating every step with the models of `runtime`.

    Raises:
        ReverieError: If `source` is invalid, or the model contradicts it. The message names the
            first step that fails.
    """
    instance = LessonInstance(runtime, source)
    for number, resolved in enumerate(instance.resolved_steps, 1):
        with prefix_errors(f"Step {number}"):
            _check_step(resolved)
    return instance.lesson


def _check_step(resolved: ResolvedStep) -> None:
    step, predict = resolved.step, resolved.step.predict
    before = create_context(resolved.before, resolved.runtime)
    for text in step.list_texts():
        fill_placeholders(text, before)
    if predict and predict.choices:
        choices = (fill_placeholders(choice, before) for choice in predict.choices)
        if not any(map(resolved.is_correct, choices)):
            raise ReverieError(
                f"The model's {predict.measure} is {resolved.expected_answer}, "
                "which is not among the choices."
            )
    _check_claims(step.claims, before)
    if predict:
        expected = {predict.measure: predict.expect} if predict.expect else {}
        after = create_context(resolved.after, resolved.runtime)
        _check_claims({**predict.claims, **expected}, after)
    if step.challenge:
        _check_challenge(resolved, step.challenge)


def _check_claims(claims: Mapping[str, str | int], context: RenderContext) -> None:
    for name, expected in claims.items():
        if (actual := compute_metric(name, context)) != str(expected):
            raise ReverieError(
                f"The lesson claims that {name} is {expected}, but the model gives {actual}."
            )


def _check_challenge(resolved: ResolvedStep, challenge: Challenge) -> None:
    initial = replace(resolved.before, step=None)
    validate_challenge(challenge, create_context(initial, resolved.runtime))
    if resolved.get_failure_reason(initial.run) is None:
        raise ReverieError("challenge.goal is met before the student changes anything.")
    try:
        settings = decode_settings(challenge.solution.get("settings", {}))
        solved_run = replace(Change(**challenge.solution), settings=settings).apply(initial.run)
    except TypeError:
        raise ReverieError(
            "challenge.solution may have only remove and teach, as text, and settings."
        ) from None
    if challenge.solution and (reason := resolved.get_failure_reason(solved_run)):
        raise ReverieError(f"challenge.solution does not solve the challenge. {reason}")
