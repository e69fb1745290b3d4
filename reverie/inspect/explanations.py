"""The explanation of each diagnosis: a sentence, the suspect facts and the suggested fixes."""

from typing import NamedTuple

from reverie.cells.types import CONTEXT
from reverie.core.binding_rules import ORDERED
from reverie.core.binding_settings import get_template_value
from reverie.core.setting_specs import AUTO
from reverie.core.templates import find_nearest_template
from reverie.core.tokens import Tokens, format_tokens
from reverie.data.change import Change
from reverie.data.template_fitting import fit_templates
from reverie.errors import ReverieError
from reverie.inspect.accuracy import find_min_slot_cells
from reverie.inspect.diagnosis_context import DiagnosisContext
from reverie.inspect.fact_index import HELD_OUT_STEP, IndexedFact
from reverie.inspect.mechanism_probe import is_rule_guess
from reverie.inspect.provenance import Cell

_MAX_LISTED_ANSWERS = 6
_MAX_REMOVAL_FIXES = 4
_MIN_SUGGESTED_SLOT_FRACTION = 0.1


class SuggestedFix(NamedTuple):
    """Either a `change` to the run or another `window` to ask, with a `label` for its button."""

    label: str
    change: Change | None = None
    window: str | None = None


class Explanation(NamedTuple):
    """A diagnosis as display text, with the facts to examine and the fixes to try."""

    sentence: str
    suspect_facts: tuple[IndexedFact, ...] = ()
    suggested_fixes: tuple[SuggestedFix, ...] = ()


def explain_muted_cells(context: DiagnosisContext) -> Explanation:
    """Name the muted cells, and suggest unmuting them."""
    names = " and ".join(sorted(map(str, context.model.muted)))
    fix = SuggestedFix("Unmute", Change(unmute=True))
    return Explanation(f"You muted {names}.", suggested_fixes=(fix,))


def explain_prose(context: DiagnosisContext) -> Explanation:
    """State that prose has no expected answer, and how often the answer followed the window."""
    sentence = "Prose has no one true next token. The answer is the one that scores best."
    token_count, window_count = context.model.predict(context.question).follow_count
    if window_count:
        sentence += f" It followed this window {token_count:,} of {window_count:,} times."
    return Explanation(sentence)


def explain_unfinished(context: DiagnosisContext) -> Explanation:
    """State that the question is a prefix, and suggest its completion if it has every operand."""
    question = context.question
    sentence = "The question is unfinished, so the model can only guess its next token."
    template = find_nearest_template(context.model.templates, question)
    if template is None or len(template) <= len(question):
        return Explanation(sentence)
    if any(question[index] != token for index, token in template.fixed if index < len(question)):
        return Explanation(sentence)
    sentence += f" The template {template} needs {len(template) - len(question)} more."
    if template.wildcards[-1] >= len(question):
        return Explanation(sentence)
    completion = template.fill(question[index] for index in template.wildcards)
    return Explanation(sentence, suggested_fixes=(_suggest_question(completion),))


def explain_abstention(context: DiagnosisContext) -> Explanation:
    """State why an active law abstains, and suggest the corrected question if there is one."""
    assert context.abstention is not None
    _, sentence, question = context.abstention
    fixes = (_suggest_question(question),) if question else ()
    return Explanation(sentence, suggested_fixes=(*fixes, *_suggest_training(context)))


def explain_unknown_token(context: DiagnosisContext) -> Explanation:
    """Name the first unknown token, and suggest a known one that differs only in case."""
    unknown_token = context.unknown_tokens[0]
    sentence = f"{_format_token(unknown_token)} is in no taught fact, so no cell is tuned to it."
    variant = context.model.find_case_variant(unknown_token)
    if variant is None:
        return Explanation(sentence, suggested_fixes=_suggest_training(context))
    question = tuple(variant if token == unknown_token else token for token in context.question)
    template = context.template
    if template and template.bind(question) == template.bind(context.question):
        # The binding rule ignores the difference, so the variant would read the same row.
        return Explanation(sentence, suggested_fixes=_suggest_training(context))
    return Explanation(
        f"{sentence} Letter case matters.", suggested_fixes=(_suggest_question(question),)
    )


def explain_contradiction(context: DiagnosisContext) -> Explanation:
    """List the contradicting answers, and suggest removing one or accepting all."""
    suspect_facts = tuple(context.trained_facts[:_MAX_REMOVAL_FIXES])
    removals = [
        SuggestedFix(f"Remove {format_tokens(entry.fact)}", Change(remove=entry.fact))
        for entry in suspect_facts
    ]
    return Explanation(
        f"This question was taught with different answers: {_format_trained_answers(context)}.",
        suspect_facts,
        (*removals, SuggestedFix("They are all true", Change(accept=context.question))),
    )


def explain_later_fact(context: DiagnosisContext) -> Explanation:
    """Point to the question's fact, which is taught after the current step."""
    first_entry = context.ground_truth.facts[context.question][0]
    return Explanation("Its fact comes later in the run.", (first_entry,))


def explain_merge_conflict(context: DiagnosisContext) -> Explanation:
    """Name two disagreeing facts that share a binding, and suggest ordered binding."""
    template, other = context.template, context.conflicting_facts[0]
    assert template is not None
    if context.expected_answers:
        fact: Tokens = (*context.question, context.expected_answers[0])
    else:
        fact = context.merged_facts[0].fact
    if template.symmetric:
        subject, cause = "Symmetric binding", "order matters here"
        fix = _suggest_symmetry(context, symmetric=False)
    else:
        subject = f"The binding rule “{template.binding_rule}”"
        cause, fix = "the rule ignores something that matters", _suggest_ordered_rule(context)
    sentence = (
        f"{subject} put {format_tokens(other.fact)} in the same row as "
        f"{format_tokens(fact)}, and they disagree. Either {cause}, or one of them is wrong."
    )
    if context.expected_answers and not context.is_failing:
        sentence += " The answer is as taught all the same."
    suspect_facts = sorted(
        [other, *context.trained_facts[:1]], key=lambda entry: entry.step == HELD_OUT_STEP
    )
    return Explanation(sentence, tuple(suspect_facts), (fix,))


def explain_law_violation(context: DiagnosisContext) -> Explanation:
    """Summarise the law that derived the incorrect answer."""
    summary = context.model.predict(context.question).get_derivation(summary_only=True)[0].text
    return Explanation(
        f"A law that fits the taught facts does not hold here. {summary}",
        suggested_fixes=_suggest_training(context),
    )


def explain_eviction(context: DiagnosisContext) -> Explanation:
    """State when the question's context cell was reused, and suggest an unlimited pool."""
    try:
        step = Cell(context.model, CONTEXT, context.question).evicted_at
    except ReverieError:
        step = None
    if step is None:
        cause = "The pool had no cell for it"
    else:
        cause = f"At token {step:,} of the run, the full pool reused its cell"
    return Explanation(
        f"It was taught, and then lost. {cause}.",
        tuple(context.trained_facts[:1]),
        (SuggestedFix("Let the pool grow", Change(settings={"max_cells": None})),),
    )


def explain_outvoted(context: DiagnosisContext) -> Explanation:
    """Name the outvoted token. If it is the slot cells', suggest enough of them to win."""
    answer = _format_token(context.token)
    if context.slot_token in (None, context.token):
        return Explanation(
            f"It was taught {_format_trained_answers(context)}, but other cells carry {answer}.",
            tuple(context.trained_facts[:1]),
        )
    settings = context.model.settings
    min_count = find_min_slot_cells(context.model, [context.question]) or 1
    fraction = max(_MIN_SUGGESTED_SLOT_FRACTION, 2 * min_count / settings.initial_cells)
    fix = SuggestedFix(
        f"Raise the slot fraction to {fraction:.3g}",
        Change(settings={"slot_cell_fraction": fraction}),
    )
    return Explanation(
        f"The slot cells say {_format_token(context.slot_token)}, but other cells outvote them "
        f"with {answer}. It takes {min_count:,} slot cells to win, "
        f"not {settings.slot_cell_count:,}.",
        tuple((context.trained_facts or context.merged_facts)[:1]),
        (fix,) if fraction < 1 else (),
    )


def explain_several_answers(context: DiagnosisContext) -> Explanation:
    """List the answers of a question that has several true ones."""
    count, answers = len(context.trained_facts), _format_trained_answers(context)
    return Explanation(
        f"It has {count:,} true answers ({answers}), and any of them is right.",
        tuple(context.trained_facts[:_MAX_LISTED_ANSWERS]),
    )


def explain_continuation(context: DiagnosisContext) -> Explanation:
    """State that the slot cells learned their token from inside a fact, not from its answer."""
    return Explanation(
        f"It was never taught. The slot cells learned {_format_token(context.token)} from the "
        "middle of a longer fact or text, not as an answer.",
        suggested_fixes=_suggest_training(context),
    )


def explain_unseen_answer(context: DiagnosisContext) -> Explanation:
    """State that the answer was never observed, and why place value does not build it."""
    sentence = (
        f"The answer {_format_token(context.unseen_answer)} is in no taught fact, so no cell "
        f"holds it.{_describe_place_value_failure(context)}"
    )
    return Explanation(sentence, suggested_fixes=_suggest_training(context))


def explain_rules_off(context: DiagnosisContext) -> Explanation:
    """Name the answer that rules would derive, and suggest switching them on."""
    fix = SuggestedFix("Turn on rules", Change(settings={"rules": True}))
    return Explanation(
        "It was never taught. Rules between relations would derive "
        f"{_format_token(context.rule_answer)} from other facts, but they are off.",
        suggested_fixes=(fix, *_suggest_training(context)),
    )


def explain_missing_links(context: DiagnosisContext) -> Explanation:
    """State that the relation has reliable rules, and that no taught facts satisfy one."""
    template, rule = context.template, context.best_rule
    assert template is not None
    assert rule is not None
    guess = ""
    if is_rule_guess(context.model.predict(context.question)):
        guess = f"An unproven rule ranks {_format_token(context.token)} first, as a guess. "
    return Explanation(
        "It was never taught, and the facts that a reliable rule needs are not taught for "
        f"X = {_format_token(context.question[template.wildcards[0]])}. "
        f"{guess}The best rule is: {context.probe.describe_rule(rule)}",
        suggested_fixes=_suggest_training(context),
    )


def explain_missing_rule(context: DiagnosisContext) -> Explanation:
    """State that the relation has no reliable rule, and give its best unreliable one."""
    sentence = f"It was never taught, and no rule for {context.template} has proved reliable."
    if rule := context.best_rule:
        sentence += f" The best one only ranks guesses: {context.probe.describe_rule(rule)}"
    return Explanation(sentence, suggested_fixes=_suggest_training(context))


def explain_missing_slot_cells(context: DiagnosisContext) -> Explanation:
    """State that there are no slot cells, and suggest adding them."""
    change = Change(settings={"slot_cell_fraction": _MIN_SUGGESTED_SLOT_FRACTION})
    return Explanation(
        "It was never taught, and there are no slot cells to bind it.",
        suggested_fixes=(SuggestedFix("Turn on slot cells", change), *_suggest_training(context)),
    )


def explain_missing_template(context: DiagnosisContext) -> Explanation:
    """State how the nearest template differs from the question, and suggest one that matches."""
    if question := context.joined_question:
        return Explanation(
            "Each unknown word is read as a separate token, so no template matches. "
            f"Put quotes around a name of several words: {format_tokens(question)}",
            suggested_fixes=(_suggest_question(question), *_suggest_training(context)),
        )
    return Explanation(
        f"It was never taught, and no slot binds it. {_describe_template_mismatch(context)}",
        suggested_fixes=(*_suggest_template(context), *_suggest_training(context)),
    )


def explain_empty_binding(context: DiagnosisContext) -> Explanation:
    """Name the unwritten binding, and suggest symmetric binding if a taught mirror agrees."""
    template, fixes = context.template, _suggest_training(context)
    assert template is not None
    binding = template.format_binding(template.bind(context.question) or ())
    sentence = f"No fact has written the binding {binding}"
    mirror = next((entry for entry in context.mirrors if entry not in context.merged_facts), None)
    if template.has_opaque_keys:
        sentence += f", which the rule “{template.binding_rule}” gives this question."
        if mirror is None:
            return Explanation(sentence, suggested_fixes=fixes)
        sentence += (
            f" {format_tokens(mirror.fact)} has these tokens in another order. It was taught"
        )
    elif mirror is None:
        has_mirror = len(set(template.match_values(context.question) or ())) > 1
        sentence += ", nor its mirror." if has_mirror else ", and it has no mirror."
        return Explanation(sentence, suggested_fixes=fixes)
    else:
        sentence += f". Its mirror {format_tokens(mirror.fact)} was taught"
    if context.expected_answers and mirror.fact[-1] not in context.expected_answers:
        return Explanation(f"{sentence}, but has another answer.", (mirror,), fixes)
    fixes = (_suggest_symmetry(context, symmetric=True), *fixes)
    return Explanation(f"{sentence}, in another row.", (mirror,), fixes)


def explain_tie(context: DiagnosisContext) -> Explanation:
    """List the tokens that share the top score."""
    tokens = context.model.predict(context.question).tied
    names = ", ".join(map(_format_token, tokens[:_MAX_LISTED_ANSWERS]))
    return Explanation(
        f"{len(tokens):,} tokens share the top score ({names}). "
        f"{_format_token(context.token)} wins only because the model saw it first."
    )


def add_law_fix(context: DiagnosisContext, explanation: Explanation) -> Explanation:
    """Return `explanation`, with a fix that switches on a law if that law gives the answer."""
    settings = context.model.settings
    # A taught mirror has its own fix, symmetric binding.
    if context.mirrors and context.unseen_answer is None:
        return explanation
    if not settings.place_value and context.is_acceptable(answer := context.place_value_answer):
        fix = SuggestedFix("Turn on place value", Change(settings={"place_value": True}))
        sentence = (
            f"Place value would work out {_format_token(answer)} digit by digit, but it is off."
        )
    elif not settings.operators and context.is_acceptable(
        answer := context.probe.compute_operator_answer(context.question)
    ):
        fix = SuggestedFix("Turn on operators", Change(settings={"operators": True}))
        sentence = (
            f"A law that fits the taught facts would give {_format_token(answer)}, "
            "but operators are off."
        )
    else:
        return explanation
    return Explanation(
        f"{explanation.sentence} {sentence}",
        explanation.suspect_facts,
        (fix, *explanation.suggested_fixes),
    )


def _format_token(token: str | None) -> str:
    return "nothing" if token is None else format_tokens([token])


def _format_trained_answers(context: DiagnosisContext) -> str:
    entries = context.trained_facts
    text = ", ".join(_format_token(entry.fact[-1]) for entry in entries[:_MAX_LISTED_ANSWERS])
    if len(entries) > _MAX_LISTED_ANSWERS:
        text += f" and {len(entries) - _MAX_LISTED_ANSWERS:,} more"
    return text


def _describe_template_mismatch(context: DiagnosisContext) -> str:
    question = context.question
    template = find_nearest_template(context.model.templates, question)
    if template is None:
        return "There is no template."
    if len(template) != len(question):
        return (
            f"The nearest template, {template}, has {len(template)} positions, not {len(question)}."
        )
    index = template.find_mismatches(question)[0]
    expected, actual = _format_token(str(template.elements[index])), _format_token(question[index])
    return f"At position {index + 1} the template {template} needs {expected}, not {actual}."


def _describe_place_value_failure(context: DiagnosisContext) -> str:
    """Return why place value gives no true answer even when on, or "" if it does or is untried."""
    template, answer = context.template, context.place_value_answer
    status = None if template is None else context.probe.get_place_value_status(template)
    if status is None or context.is_acceptable(answer):
        return ""
    is_on = context.model.settings.place_value
    if status.law is None:
        outcome = "was not found" if is_on else "is off, and would not be found"
        return f" Place value can build new answers, but it {outcome}. {status.describe_evidence()}"
    if not status.is_active:
        return " Place value can build new answers, but later facts contradict it."
    if answer is None:
        return " Place value fits the taught facts, but they do not determine this answer."
    return f" Place value fits the taught facts, but would give {_format_token(answer)}."


def _suggest_question(question: Tokens) -> SuggestedFix:
    window = format_tokens(question)
    return SuggestedFix(f"Ask {window}", window=window)


def _suggest_training(context: DiagnosisContext) -> tuple[SuggestedFix, ...]:
    """Return a fix that teaches the question's first held-out fact, if it has one."""
    for step, fact in context.ground_truth.facts.get(context.question, ()):
        if step == HELD_OUT_STEP:
            return (SuggestedFix(f"Teach {format_tokens(fact)}", Change(teach=fact)),)
    return ()


def _suggest_symmetry(context: DiagnosisContext, *, symmetric: bool) -> SuggestedFix:
    """Return a fix that sets the symmetry of the question's template, and of no other."""
    settings = context.model.settings
    flags = {
        str(template): symmetric
        if template == context.template
        else settings.get_symmetry(template)
        for template in context.model.templates
    }
    label = f"Turn {'on' if symmetric else 'off'} symmetric binding"
    if len(flags) > 1:
        label += f" for {context.template}"
    return SuggestedFix(label, Change(settings={"slot_binding_symmetric": flags}))


def _suggest_ordered_rule(context: DiagnosisContext) -> SuggestedFix:
    """Return a fix that gives the question's template, and no other, the ordered rule."""
    templates, setting = context.model.templates, context.model.settings.slot_binding_rule
    rules = {key: rule for key in map(str, templates) if (rule := get_template_value(setting, key))}
    rules[str(context.template)] = ORDERED
    suffix = f" for {context.template}" if len(templates) > 1 else ""
    change = Change(settings={"slot_binding_rule": rules})
    return SuggestedFix(f"Use the ordered rule{suffix}", change)


def _suggest_template(context: DiagnosisContext) -> tuple[SuggestedFix, ...]:
    """Return a fix that adds a template fitted to the facts, if one matches the question."""
    settings = context.model.settings
    if settings.slot_template == AUTO:
        return ()
    for candidate in fit_templates(context.ground_truth.facts.first_facts):
        if candidate.match_values(context.question):
            templates = (*context.model.templates, candidate)
            flags = {str(template): settings.get_symmetry(template) for template in templates}
            change = Change(
                settings={"slot_template": list(flags), "slot_binding_symmetric": flags}
            )
            return (SuggestedFix(f"Add the template {candidate}", change),)
    return ()
