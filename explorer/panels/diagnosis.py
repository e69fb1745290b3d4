"""The diagnoses of an answer, with their suspect facts and suggested fixes."""

from markupsafe import Markup

from explorer.panels.answer_text import render_fact_link
from explorer.panels.what_if import render_fact_tools
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    join,
    make_change_click,
    make_fields_click,
    render_button,
    render_code,
    render_tag,
    truncate,
)
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.inspect.breakpoints import find_last_failure
from reverie.inspect.explanations import Explanation, SuggestedFix
from reverie.inspect.fact_index import HELD_OUT_STEP, IndexedFact


def render_diagnosis(context: RenderContext) -> Markup:
    """Return every diagnosis of the current question, the main cause first."""
    explanations = context.trained_run.debugger.find_explanations(context.question, context.step)
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    if not explanations:
        if not context.question:
            text = "Type a question, or click one in the list of problems."
        elif expected_answers:
            text = (
                "This answer agrees with the facts. "
                "If you doubt a fact, see Probably wrong on the Discover page."
            )
        else:
            text = "This question is not among the facts, so its answer cannot be checked."
        return join(render_tag("h2", "Diagnosis"), render_tag("p", text))
    sections = [
        _render_explanation(context, name, explanation, is_main_cause=index == 0)
        for index, (name, explanation) in enumerate(explanations.items())
    ]
    if expected_answers and context.prediction.token not in expected_answers:
        sections.append(render_tag("div", _render_last_failure(context), cls="rv-actions"))
    return join(sections)


def _render_explanation(
    context: RenderContext, name: str, explanation: Explanation, is_main_cause: bool
) -> Markup:
    if is_main_cause:
        heading = render_tag("h2", f"Diagnosis: {name}")
    else:
        heading = render_tag("b", f"Also: {name}")
    suspect_facts = [
        render_tag("div", _render_suspect_fact(context, entry), cls="rv-suspect-fact")
        for entry in explanation.suspect_facts
    ]
    fix_buttons = list(map(_render_fix_button, explanation.suggested_fixes))
    return render_tag(
        "div",
        heading,
        render_tag("p", truncate(explanation.sentence, 400)),
        suspect_facts,
        render_tag("div", fix_buttons, cls="rv-actions"),
        cls="rv-finding",
    )


def _render_fix_button(fix: SuggestedFix) -> Markup:
    if fix.change:
        click = make_change_click(fix.change)
    else:
        click = make_fields_click({UiState.window: fix.window})
    return render_button(truncate(fix.label, 44), click, "rv-action")


def _render_suspect_fact(context: RenderContext, entry: IndexedFact) -> Markup:
    if entry.step == HELD_OUT_STEP:
        return render_tag("span", "Held out: ", render_code(entry.fact))
    if entry.step > context.step:
        click = {"position": context.trained_run.to_position(entry.step)}
        return render_button(join("Go to ", render_code(entry.fact)), click, "rv-action")
    fact_number = context.trained_run.timeline.get_example(entry.step).number
    return join(
        render_tag("span", f"Fact {fact_number:,}: ", render_fact_link(context, entry.step)),
        render_fact_tools(entry.fact),
    )


def _render_last_failure(context: RenderContext) -> Markup:
    state, trained_run, question = context.state, context.trained_run, context.question
    # The search asks the question at every step, so it runs only on request.
    if state.last_failure_window != state.window:
        click = make_fields_click({UiState.last_failure_window: state.window})
        return render_button("When did this last go wrong?", click, "rv-tool")
    try:
        changes = trained_run.get_cached(
            ("answer_changes", question), lambda: trained_run.debugger.find_answer_changes(question)
        )
    except ReverieError as error:
        return render_tag("p", str(error), cls="rv-hint")
    failure = find_last_failure(changes, context.step)
    if failure is None:
        return render_tag("p", "It has not gone wrong up to this step.", cls="rv-hint")
    was_correct = any(change.is_correct and change.step <= context.step for change in changes)
    if not was_correct and context.prediction.basis == "guessed":
        text = "The model has never known this answer. It has only guessed."
        return render_tag("p", text, cls="rv-hint")
    return render_tag(
        "p",
        f"It last went wrong at step {failure.step:,}, in ",
        render_fact_link(context, failure.step),
        f": {failure.reason}.",
    )
