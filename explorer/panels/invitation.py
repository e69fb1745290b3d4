"""The invitation above the Playground: what the model does now, and one thing to try next.

Each suggestion is chosen from the live prediction, so its sentence is true whenever it is shown.
"""

from dataclasses import dataclass, replace
from enum import StrEnum

from markupsafe import Markup

from explorer.panels.answer_text import render_inline_chip
from explorer.ui.actions import SelectBuiltIn, SetDiscovery, SetSymmetry
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    ClickSpec,
    join,
    make_action_click,
    make_fields_click,
    render_button,
    render_tag,
)
from explorer.ui.state import UiState
from reverie import AUTO
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.core.tokens import Tokens

_ADDITION, _SUBTRACTION = ("addition",), ("subtraction",)


class InvitationStatus(StrEnum):
    """The values of `UiState.invitation_status`. The invitation is visible while it is empty."""

    UNKNOWN = "unknown"
    """Browser storage has not been read yet, so the invitation only reserves its space."""
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class _Suggestion:
    sentence: Markup
    button: Markup | None = None


def render_invitation(context: RenderContext) -> Markup:
    """Return the invitation for `context`, or "" if it is dismissed or does not apply to the run.

    Its presence depends on neither the step nor the question, so typing never moves the page.
    """
    if not _is_eligible(context):
        return join()
    trained_run = context.trained_run
    example_suggestion = trained_run.get_cached(
        ("suggestion", context.state.has_watched_training),
        lambda: _find_suggestion(_create_example_context(context)),
        pinned=True,
    )
    if example_suggestion is None:
        return join()
    if context.step < trained_run.timeline.step_count:
        suggestion = _describe_progress(context)
    elif _is_example_asked(context):
        suggestion = example_suggestion
    else:
        suggestion = _find_suggestion(context) or _suggest_example(context)
    dismiss_click = make_fields_click({UiState.invitation_status: InvitationStatus.DISMISSED})
    dismiss_button = render_button(
        "✕",
        {**dismiss_click, "focus": UiState.window.key},
        "rv-dismiss",
        aria_label="Dismiss these suggestions",
        title="Do not show these suggestions again",
    )
    is_unknown = context.state.invitation_status == InvitationStatus.UNKNOWN
    return render_tag(
        "aside",
        render_tag("p", suggestion.sentence),
        suggestion.button,
        dismiss_button,
        cls="rv-banner rv-invisible" if is_unknown else "rv-banner",
        aria_label="What to try",
    )


def _is_eligible(context: RenderContext) -> bool:
    run, state = context.trained_run.run, context.state
    return (
        context.interactive
        and state.invitation_status != InvitationStatus.DISMISSED
        and not state.lesson_name
        and run.fact_set.origin in (_ADDITION, _SUBTRACTION)
        and not run.edits
    )


def _is_example_asked(context: RenderContext) -> bool:
    trained_run = context.trained_run
    is_at_end = context.step == trained_run.timeline.step_count
    return is_at_end and context.question == trained_run.run.fact_set.example


def _create_example_context(context: RenderContext) -> RenderContext:
    """Return `context` at the end of the run, asking the fact set's example question."""
    trained_run = context.trained_run
    window = trained_run.format_window(trained_run.run.fact_set.example)
    if _is_example_asked(context):
        return context  # Its prediction is needed by the flow diagram too.
    fields = context.state.with_values({UiState.window: window}).fields
    return replace(context, step=trained_run.timeline.step_count, fields=fields)


def _find_suggestion(context: RenderContext) -> _Suggestion | None:
    """Return the suggestion for a held-out question at the end of the run, if one is true of it."""
    syllabus, prediction = context.trained_run.syllabus, context.prediction
    if context.question not in syllabus.held_out_questions or prediction.template is None:
        return None
    (expected,) = syllabus.answers[context.question]
    is_correct = prediction.token == expected
    if prediction.basis == "derived":
        return _suggest_lessons(context, expected) if is_correct else None
    if prediction.template.has_opaque_keys:
        return None  # The remaining suggestions describe ordered and sorted keys.
    operands = prediction.template.match_values(context.question) or ()
    mirror = prediction.template.fill(operands[::-1])
    if mirror not in syllabus.taught_questions:
        return None
    mirror_fact = (*mirror, *syllabus.answers[mirror])
    if prediction.basis != "mirrored":
        return None if is_correct else _suggest_symmetry(context, mirror_fact, expected)
    if is_correct:
        return _suggest_playback_or_subtraction(context, mirror_fact)
    return _suggest_discovery(context, mirror_fact, expected)


def _suggest_symmetry(
    context: RenderContext, mirror_fact: Tokens, expected: str
) -> _Suggestion | None:
    """Return None unless symmetric binding would correct the answer."""
    run = context.trained_run.run
    if run.settings.slot_binding_symmetric == AUTO:
        return None
    symmetric = context.runtime.models.get_or_train(run.with_settings(slot_binding_symmetric=True))
    prediction = symmetric.model.predict(context.question)
    if (prediction.basis, prediction.token) != ("mirrored", expected):
        return None
    sentence = join(
        "Reverie is a small model that learns from examples: it was taught ",
        render_inline_chip(mirror_fact),
        ", yet it gives the wrong answer to ",
        render_inline_chip(context.question),
        ", because it stores each order of the two numbers in a separate row of its memory.",
    )
    click = make_action_click(SetSymmetry(True))
    return _Suggestion(sentence, _render_main_button("Turn on symmetric binding", click))


def _suggest_playback_or_subtraction(context: RenderContext, mirror_fact: Tokens) -> _Suggestion:
    if context.state.has_watched_training:
        sentence = join(
            "It answers ",
            render_inline_chip((*context.question, mirror_fact[-1])),
            " by ignoring the order of the two numbers. That suits addition. "
            "What will it do with subtraction?",
        )
        click = make_action_click(SelectBuiltIn(*_SUBTRACTION))
        return _Suggestion(sentence, _render_main_button("Try subtraction", click))
    sentence = join(
        "Now the model sorts the two numbers first, so both orders share one row. It was taught ",
        render_inline_chip(mirror_fact),
        ", and that is enough to answer ",
        render_inline_chip((*context.question, mirror_fact[-1])),
        ".",
    )
    click = {**make_fields_click({UiState.has_watched_training: True}), "play": True}
    return _Suggestion(sentence, _render_main_button("Watch it learn", click))


def _suggest_discovery(context: RenderContext, mirror_fact: Tokens, expected: str) -> _Suggestion:
    sentence = join(
        "Here order matters, so sorting is a mistake. Asked ",
        render_inline_chip(context.question),
        ", the model repeats the answer of ",
        render_inline_chip(mirror_fact),
        ", but the right answer is ",
        render_inline_chip((expected,)),
        ". It can look for the pattern in the facts instead.",
    )
    click = make_action_click(SetDiscovery(list(DISCOVERY_SETTINGS)))
    return _Suggestion(sentence, _render_main_button("Turn on discovery", click))


def _suggest_lessons(context: RenderContext, answer: str) -> _Suggestion:
    sentence = join(
        "The model found a law in its facts, and used it to work out ",
        render_inline_chip((*context.question, answer)),
        ", which it was never taught. The lessons explain how.",
    )
    return _Suggestion(sentence, _render_main_button("Choose a lesson", {"page": "lessons"}))


def _suggest_example(context: RenderContext) -> _Suggestion:
    # A link, because the second click of a double click would land on the next main button.
    example = context.trained_run.run.fact_set.example
    return _Suggestion(
        join(
            "Reverie is a small model that learns from examples. Type a question into the token "
            "window, and the diagram shows where its answer comes from. ",
            render_button(
                ["Go back to ", render_inline_chip(example)], context.make_ask_click(example)
            ),
        )
    )


def _describe_progress(context: RenderContext) -> _Suggestion:
    # No main button: the second click of a double click on "Watch it learn" would land on it.
    trained_run = context.trained_run
    click = {"position": trained_run.to_position(trained_run.timeline.step_count)}
    return _Suggestion(
        join(
            "The model learns one fact at a time, and its training is not finished. "
            "As each fact arrives, pink outlines mark what the model stores. ",
            render_button("Skip the rest", click),
        )
    )


def _render_main_button(label: str, click: ClickSpec) -> Markup:
    return render_button(label, click, "rv-primary")
