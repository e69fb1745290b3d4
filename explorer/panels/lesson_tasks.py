"""Renders the task of a lesson step, a prediction or a challenge, and its verdict."""

from markupsafe import Markup

from explorer.lessons.evaluation import fill_placeholders
from explorer.lessons.metrics import CASE_SENSITIVE_METRICS
from explorer.lessons.progress import REVEAL_CHOICE, Progress
from explorer.lessons.schema import Challenge, PredictionTask
from explorer.panels.lesson_text import render_lesson_text
from explorer.ui.actions import (
    CheckRepair,
    ClientAction,
    GoToStep,
    RestartStep,
    SubmitPrediction,
)
from explorer.ui.context import RenderContext, create_context
from explorer.ui.html import ClickSpec, join, make_action_click, render_button, render_tag


def make_lesson_click(action: ClientAction) -> ClickSpec:
    """Return a click that sends `action`, then focuses the region that shows its result."""
    region = "task" if isinstance(action, SubmitPrediction | CheckRepair) else "heading"
    return {**make_action_click(action), "focus": region}


def render_task(context: RenderContext, progress: Progress) -> Markup:
    """Return the task of the current step of `progress`. It is empty if the step has none."""
    step = progress.resolved_step.step
    if step.predict:
        return _render_prediction(progress, step.predict)
    if step.challenge:
        return _render_challenge(context, progress, step.challenge)
    return join()


def _render_prediction(progress: Progress, predict: PredictionTask) -> Markup:
    resolved, prediction = progress.resolved_step, progress.get_answer("predicted")
    before = create_context(resolved.before, progress.runtime)
    question = render_tag(
        "div",
        render_tag("b", "Predict"),
        render_lesson_text(predict.question, before),
        cls="rv-question",
    )
    if not prediction:
        if not predict.choices and predict.measure in CASE_SENSITIVE_METRICS:
            return join(question, render_tag("p", "Capital letters matter.", cls="rv-hint"))
        choices = [fill_placeholders(choice, before) for choice in predict.choices]
        return join(question, _render_choices(choices, progress.step_number))
    if resolved.is_correct(prediction):
        verdict, css_class = "✓ Right. ", "rv-verdict-right"
    elif prediction == REVEAL_CHOICE:
        verdict, css_class = "", "rv-verdict-shown"
    else:
        verdict, css_class = f"✕ You said {prediction[:40]}. ", "rv-verdict-other"
    explanation = render_lesson_text(
        predict.explain, create_context(resolved.after, progress.runtime)
    )
    headline = verdict + _describe_result(predict.measure, resolved.expected_answer)
    return join(question, _render_verdict(headline, explanation, css_class))


def _describe_result(metric_name: str, value: str) -> str:
    """Return a sentence that states `value`, the value of the metric `metric_name`."""
    match metric_name:
        case "answer":
            return f"The model answers {value}."
        case "slot_answer":
            return f"The slot cells give {value}."
        case "basis":
            return "It has no answer." if value == "none" else f"Its answer is {value}."
        case "binding":
            return f"The binding is {value}."
        case "taught_amount" | "held_out_amount":
            return f"It knows {value} of them."
        case _:
            return f"The result is {value}."


def _render_choices(choices: list[str], step_number: int) -> Markup:
    # If any choice is a number, a digit key selects by value, since an index would be ambiguous.
    selects_by_value = any(map(str.isdecimal, choices))
    buttons = []
    for number, choice in enumerate(choices, 1):
        shortcut = choice if selects_by_value else str(number)
        buttons.append(
            render_button(
                choice,
                make_lesson_click(SubmitPrediction(choice, from_step=step_number)),
                "rv-action",
                data_keys=shortcut if shortcut.isdecimal() else None,
            )
        )
    return render_tag("div", buttons, cls="rv-actions")


def _render_challenge(context: RenderContext, progress: Progress, challenge: Challenge) -> Markup:
    resolved, repair = progress.resolved_step, progress.saved_repair
    step_number = progress.step_number
    buttons = [
        render_button("Open the Debugger", {"page": "debugger"}, "rv-action"),
        render_button(
            "Check my repair", make_lesson_click(CheckRepair(from_step=step_number)), "rv-action"
        ),
        render_button(
            "Start again", make_lesson_click(RestartStep(from_step=step_number)), "rv-tool"
        ),
    ]
    if repair is None and (error := progress.repair_plugin_error):
        status = render_tag("p", f"Your saved repair is kept. {error}", cls="rv-error")
    elif repair is None:
        instruction = "Fix the fault in the Debugger, then come back to Lessons to check it."
        status = render_tag("p", instruction, cls="rv-hint")
    elif progress.get_answer("unchecked"):
        status = render_tag("p", "Your changes are saved, and count as your answer.", cls="rv-hint")
    else:
        before = create_context(resolved.before, progress.runtime)
        if reason := resolved.get_failure_reason(repair):
            hint = render_lesson_text(challenge.hint, before)
            status = _render_verdict(f"✕ {reason}", hint, "rv-verdict-other")
        else:
            explanation = render_lesson_text(challenge.explain, before)
            status = _render_verdict("✓ Solved.", explanation, "rv-verdict-right")
    notice = None
    if repair and repair != context.trained_run.run:
        restore_button = render_button(
            "Bring back my repair", make_lesson_click(GoToStep(step_number)), "rv-tool"
        )
        notice = render_tag(
            "p", "The run on screen is not your saved repair. ", restore_button, cls="rv-remark"
        )
    return join(render_tag("div", buttons, cls="rv-actions"), status, notice)


def _render_verdict(headline: str, explanation: Markup, css_class: str) -> Markup:
    return render_tag("div", render_tag("b", headline), explanation, cls=f"rv-verdict {css_class}")
