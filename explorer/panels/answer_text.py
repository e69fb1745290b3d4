"""Sentences that explain an answer's basis, and remarks on anything unusual about it."""

import re
from collections.abc import Iterator, Mapping
from textwrap import shorten

from markupsafe import Markup

from explorer.panels.template_match import match_question
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_count,
    join,
    join_with,
    render_button,
    render_code,
    render_tag,
    truncate,
)
from reverie import CONTEXT, Prediction
from reverie.core.tokens import Tokens
from reverie.inspect.abstentions import find_abstention
from reverie.inspect.activations import find_slot_write_steps
from reverie.inspect.answer_status import UNSURE_BASES
from reverie.inspect.mechanism_probe import is_rule_guess

_MAX_LISTED_TOKENS = 3
_MAX_LISTED_CHARACTERS = 22
_MAX_SUGGESTIONS = 3
_MAX_EXPANDED_TOKENS = 1000
_ANSWER_LIST_ID = "rv-taught-answers"
# The last lookahead requires an even number of quotes to follow, which excludes quoted tokens.
_SENTENCE_BOUNDARY = re.compile(r'(?<=\.) (?=[A-Z])(?=(?:[^"]*"[^"]*")*[^"]*$)')


def render_explanation(context: RenderContext, states_law: bool = True) -> Markup:
    """Return a few sentences on what supports the answer, and on anything unusual about it.

    With `states_law`, the explanation of a derived answer includes its law.
    """
    if not context.question:
        return join("Type a question into the token window.")
    if not context.step:
        can_play = context.trained_run.timeline.fact_count and not context.state.lesson_name
        return join("Nothing has been taught yet.", " Press Play." if can_play else "")
    if hint := _render_question_mark_hint(context):
        return hint
    if context.prediction.basis in UNSURE_BASES:
        sentences = [
            join("It does not know."),
            _render_guess_reason(context),
            *_iter_remarks(context),
            _render_expected_answer(context),
        ]
    else:
        sentences = [_render_support(context, states_law), *_iter_remarks(context)]
    return join_with(" ", filter(None, sentences))


def render_fact_link(
    context: RenderContext, step: int, fields: Mapping[str, str] | None = None, max_length: int = 60
) -> Markup:
    """Return the fact taught at `step`, as a button that seeks there and sets any `fields`."""
    example = context.trained_run.timeline.get_example(step)
    click: dict[str, object] = {"position": context.trained_run.to_position(step)}
    if fields:
        click["fields"] = fields
    return render_button(
        render_code(example.tokens, max_length), click, title=f"Go to fact {example.number:,}"
    )


def render_inline_chip(tokens: Tokens) -> Markup:
    """Return `tokens` as a chip, which delimits them inside a sentence."""
    return render_tag("b", render_code(tokens), cls="rv-inline-chip")


def truncate_sentences(text: str, max_length: int) -> str:
    """Return the leading sentences of `text` that fit in `max_length` characters.

    A first sentence longer than `max_length` is truncated at a word boundary.
    """
    summary, *sentences = _SENTENCE_BOUNDARY.split(truncate(text, 4 * max_length))
    for sentence in sentences:
        if len(summary) + 1 + len(sentence) > max_length:
            break
        summary += f" {sentence}"
    return shorten(summary, max_length, placeholder=" …")


def _render_question_mark_hint(context: RenderContext) -> Markup | None:
    """Return a hint if the question ends in a `?` that no fact contains, or else None."""
    question, trained_run = context.question, context.trained_run
    if (
        len(question) < 2
        or question[-1] != "?"
        or context.prediction.basis not in UNSURE_BASES
        or trained_run.run.fact_set.is_prose
        or question in trained_run.syllabus.answers
        or trained_run.model.history.contains_token("?")
    ):
        return None
    button = render_button(render_inline_chip(question[:-1]), context.make_ask_click(question[:-1]))
    return join(_render_remark("Leave out the question mark."), " Ask ", button, " instead.")


def _render_completion_hint(context: RenderContext) -> Markup | None:
    """Return a hint if the question lacks only its template's last fixed tokens, or else None."""
    template, question = match_question(context).template, context.question
    if template is None:
        return None
    suffix = tuple(token for index, token in template.fixed if index >= len(question))
    completed = (*question, *suffix)
    if not suffix or len(completed) != len(template) or template.match_values(completed) is None:
        return None
    button = render_button(["Add ", render_inline_chip(suffix)], context.make_ask_click(completed))
    return join("The question is unfinished. ", button, " at the end.")


def _render_support(context: RenderContext, states_law: bool) -> Markup | None:
    """Return what supports an answer that is not a guess, or None if a remark explains it."""
    prediction = context.prediction
    if prediction.basis == "derived":
        opening = _render_taught_clause(context)
        if not states_law:
            return join(opening, ". It worked the answer out from a law.")
        law_summary = prediction.get_derivation(summary_only=True)[0].text
        return join(opening, ". ", truncate_sentences(law_summary, 110))
    if _has_unresolved_token(prediction):
        return None
    if prediction.basis == "mirrored":
        link = render_fact_link(context, int(find_slot_write_steps(context.model, prediction)[0]))
        return join(_render_taught_clause(context), ", but it shares a row with ", link, ".")
    if context.trained_run.run.fact_set.is_prose:
        return _render_prose_sentence(prediction)
    if _get_competing_answers(context):
        return None
    return join("It was taught this, and remembers it.")


def _render_taught_clause(context: RenderContext) -> Markup:
    """Return which other answers, if any, the question has been taught so far."""
    trained_run, question, token = context.trained_run, context.question, context.prediction.token
    # This test avoids building the ground truth index for a correct answer.
    if any(answer != token for answer in trained_run.syllabus.answers.get(question, ())):
        entries = trained_run.debugger.ground_truth.get_trained_facts(question, context.step)
        if answers := tuple(entry.fact[-1] for entry in entries if entry.fact[-1] != token):
            return join("It was taught ", _render_token_list(answers), " for this question")
    return join("It was never taught this")


def _render_guess_reason(context: RenderContext) -> Markup | None:
    """Return why the answer is only a guess, or None if a remark explains it."""
    prediction = context.prediction
    if prediction.unknown:
        return None
    if _is_unfinished(context) and (hint := _render_completion_hint(context)):
        return hint
    if prediction.basis == "none":
        suffix = " The question is unfinished." if _is_unfinished(context) else ""
        return join("No cell responds to this window.", suffix)
    if _is_unfinished(context):
        return join("The question is unfinished, so it only guesses the next token.")
    if context.trained_run.run.fact_set.is_prose or (
        context.model.history.has_prose and prediction.follow_count.token_count
    ):
        return _render_prose_sentence(prediction)
    if len(prediction.window) < len(context.question):
        window = render_inline_chip(prediction.window)
        return join("The question is too long, so the cells read only ", window, ".")
    if is_rule_guess(prediction):
        return join("This guess comes from a rule that has not proved reliable.")
    if context.model.muted:
        return join("Some cells are muted, and the rest guess from similar facts.")
    if prediction.slot_tokens:
        return None
    return join("It guesses from similar facts.")


def _render_expected_answer(context: RenderContext) -> Markup | None:
    expected_answers = context.trained_run.syllabus.answers.get(context.question, ())
    if not expected_answers:
        return None
    if context.prediction.token in expected_answers:
        return join("The guess happens to be right.")
    article = "The" if len(expected_answers) == 1 else "One"
    answer = render_code(expected_answers[:1], _MAX_LISTED_CHARACTERS)
    return join(f"{article} right answer is ", render_tag("b", answer), ".")


def _render_prose_sentence(prediction: Prediction) -> Markup:
    token_count, window_count = prediction.follow_count
    window = render_code(prediction.window)
    if prediction.basis == "recalled":
        times = format_count(token_count, "time")
        return join("In the text, this token always followed ", window, f" ({times}).")
    if not token_count:
        return join("In the text, this token never followed ", window, ".")
    times = f"{token_count:,} of {format_count(window_count, 'time')}"
    sentence = join("In the text, this token followed ", window, f" {times}.")
    if len(prediction.window) < len(prediction.question):
        read_count = format_count(len(prediction.window), "token")
        return join(f"It reads only the last {read_count}. ", sentence)
    return sentence


def _iter_remarks(context: RenderContext) -> Iterator[Markup]:
    """Yield remarks on unknown tokens, contradictions, ties and outvoted slot cells."""
    prediction = context.prediction
    slot_tokens = prediction.slot_tokens
    if _has_unresolved_token(prediction):
        yield _render_unknown_token_remark(context)
    if competing_answers := _get_competing_answers(context):
        answers = _render_token_list(competing_answers, can_expand=True)
        if context.trained_run.debugger.ground_truth.has_several_answers(context.question):
            yield join("This question has several true answers: ", answers, ".")
        else:
            yield _render_remark("The facts contradict each other: it was taught ", answers, ".")
    elif context.trained_run.run.fact_set.is_prose or _is_unfinished(context):
        return
    elif prediction.tied and not _has_unresolved_token(prediction):
        answers = _render_token_list(prediction.tied)
        yield _render_remark("The vote is tied between ", answers, ", so the first one seen wins.")
    elif slot_tokens and prediction.token not in slot_tokens:
        answers = _render_token_list(slot_tokens, "or")
        yield _render_remark("The slot cells say ", answers, " but are outvoted.")
    elif len(slot_tokens) > 1:
        answers = _render_token_list(slot_tokens)
        if _is_decided_by_context_cell(prediction):
            resolution = ", so a context cell breaks the tie."
        else:
            resolution = ", so the other cells break the tie."
        yield _render_remark("The slot cells are split between ", answers, resolution)


def _has_unresolved_token(prediction: Prediction) -> bool:
    """Return whether the question has an unknown token, and no law or binding rule answers it."""
    has_opaque_key = any(template.has_opaque_keys for template in prediction.bindings)
    is_answered = prediction.basis == "derived" or (
        prediction.basis == "mirrored" and has_opaque_key
    )
    return bool(prediction.unknown) and not is_answered


def _is_unfinished(context: RenderContext) -> bool:
    """Return whether the question is only a prefix of one. A held-out question is finished."""
    return (
        context.question not in context.trained_run.syllabus.answers
        and context.prediction.is_unfinished
    )


def _render_token_list(
    tokens: Tokens, conjunction: str = "and", can_expand: bool = False
) -> Markup:
    """Return `tokens` as "a, b and c", with a count in place of those that do not fit.

    With `can_expand`, the count is a button that opens a list of all `tokens`.
    """
    listed_count = _MAX_LISTED_TOKENS
    while listed_count > 1 and len("".join(tokens[:listed_count])) > _MAX_LISTED_CHARACTERS:
        listed_count -= 1
    items = [render_code((token,), _MAX_LISTED_CHARACTERS) for token in tokens[:listed_count]]
    if len(tokens) > listed_count:
        label = f"{len(tokens) - listed_count:,} more"
        items.append(_render_expandable_list(label, tokens) if can_expand else join(label))
    if len(items) == 1:
        return items[0]
    return join(join_with(", ", items[:-1]), f" {conjunction} ", items[-1])


def _render_expandable_list(label: str, tokens: Tokens) -> Markup:
    listed = join_with(", ", [render_code((token,)) for token in tokens[:_MAX_EXPANDED_TOKENS]])
    heading = f"{len(tokens):,} taught answers"
    if len(tokens) > _MAX_EXPANDED_TOKENS:
        heading = f"The first {_MAX_EXPANDED_TOKENS:,} of {heading}"
    return join(
        render_tag("button", label, cls="rv-term", type="button", popovertarget=_ANSWER_LIST_ID),
        render_tag(
            "span",
            render_tag("b", heading, ": "),
            listed,
            id=_ANSWER_LIST_ID,
            cls="rv-definition",
            popover="",
        ),
    )


def _get_competing_answers(context: RenderContext) -> Tokens:
    """Return the answers taught so far for the question if there are several, or else ()."""
    trained_run = context.trained_run
    # This test avoids building the ground truth index for most questions.
    if len(trained_run.syllabus.answers.get(context.question, ())) < 2:
        return ()
    entries = trained_run.debugger.ground_truth.get_trained_facts(context.question, context.step)
    return tuple(entry.fact[-1] for entry in entries) if len(entries) > 1 else ()


def _is_decided_by_context_cell(prediction: Prediction) -> bool:
    votes = prediction.votes_by_type.get(CONTEXT, {})
    leading_token = max(prediction.slot_tokens, key=lambda token: votes.get(token, 0))
    return prediction.basis == "recalled" and leading_token == prediction.token


def _render_unknown_token_remark(context: RenderContext) -> Markup:
    """Name the first unknown token, and suggest replacements for it and its unknown successors."""
    question, unknown_tokens = context.question, context.prediction.unknown
    start = stop = next(index for index, token in enumerate(question) if token in unknown_tokens)
    while stop < len(question) and question[stop] in unknown_tokens:
        stop += 1
    first_unknown = render_code((question[start],))
    if context.trained_run.model.history.contains_token(question[start]):
        return _render_remark("The token ", first_unknown, " first appears later in training.")
    if abstention := find_abstention(context.model, question):
        return _render_remark(truncate(abstention.sentence, 140))
    # A partly typed name may start with words that are tokens themselves, or with a quote.
    for span_start, span_stop in ((0, stop), (start, stop), (start, start + 1)):
        text = " ".join(token for token in question[span_start:span_stop] if token != '"')
        if text and (suggestions := context.model.suggest_tokens(text, _MAX_SUGGESTIONS)):
            buttons = [
                render_button(
                    render_code((token,)),
                    context.make_ask_click((*question[:span_start], token, *question[span_stop:])),
                )
                for token in suggestions
            ]
            differs_in_case = text.casefold() in map(str.casefold, suggestions)
            return _render_remark(
                "It has never seen ",
                render_code(text),
                ". Did you mean ",
                join_with(" or ", buttons),
                "? Capital letters matter." if differs_in_case else "?",
            )
    return _render_remark("It has never seen the token ", first_unknown, ".")


def _render_remark(*children: object) -> Markup:
    return render_tag("span", *children, cls="rv-remark")
