"""The reasons why an answer can be incorrect or unsure.

A diagnosis has a cheap predicate, which classifies thousands of questions, and a slower
explanation, which is built for one question at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

from reverie.discovery.laws.base import Law
from reverie.discovery.laws.equality import Equality
from reverie.discovery.laws.place_value import PlaceValue
from reverie.inspect import explanations
from reverie.inspect.diagnosis_context import DiagnosisContext
from reverie.inspect.explanations import Explanation
from reverie.inspect.fact_index import HELD_OUT_STEP


class Diagnosis(NamedTuple):
    """A named cause. `explain` may be called only on a context for which `applies` is true."""

    name: str
    applies: Callable[[DiagnosisContext], bool]
    explain: Callable[[DiagnosisContext], Explanation]
    offers_law: bool = False
    """Whether switching on place value or operators can remove this cause."""


def build_explanations(context: DiagnosisContext) -> dict[str, Explanation]:
    """Return the explanations of `context` by diagnosis, the main cause first.

    Each suggested fix appears once, under the first diagnosis that has it.
    """
    diagnoses = [diagnosis for diagnosis in DIAGNOSES if diagnosis.applies(context)]
    law_diagnosis = next((diagnosis for diagnosis in diagnoses if diagnosis.offers_law), None)
    results = {}
    labels: set[str] = set()
    for diagnosis in diagnoses:
        explanation = diagnosis.explain(context)
        if diagnosis is law_diagnosis:
            explanation = explanations.add_law_fix(context, explanation)
        fixes = tuple(fix for fix in explanation.suggested_fixes if fix.label not in labels)
        labels.update(fix.label for fix in fixes)
        results[diagnosis.name] = explanation._replace(suggested_fixes=fixes)
    return results


def _is_muted(context: DiagnosisContext) -> bool:
    return bool(context.model.muted) and (context.is_unsure or context.is_failing)


def _is_prose(context: DiagnosisContext) -> bool:
    return context.model.history.has_prose and not context.ground_truth.facts


def _is_unfinished(context: DiagnosisContext) -> bool:
    return context.is_unfinished


def _get_abstaining_law(context: DiagnosisContext) -> type[Law] | None:
    abstention = context.abstention if _needs_generalisation(context) else None
    return abstention.law_type if abstention else None


def _has_invalid_numeral(context: DiagnosisContext) -> bool:
    return _get_abstaining_law(context) is PlaceValue


def _has_unlearned_pattern(context: DiagnosisContext) -> bool:
    return _get_abstaining_law(context) is Equality


def _has_unknown_token(context: DiagnosisContext) -> bool:
    if not (context.is_unsure and context.unknown_tokens):
        return False
    needs_quotes = _lacks_template(context) and context.joined_question is not None
    return not (needs_quotes or _get_abstaining_law(context))


def _has_contradiction(context: DiagnosisContext) -> bool:
    return len(context.trained_facts) > 1 and not _has_several_answers(context)


def _is_trained_later(context: DiagnosisContext) -> bool:
    if not (context.is_unsure or context.is_failing):
        return False
    entries = context.ground_truth.facts.get(context.question)
    return entries is not None and context.model.step < entries[0].step < HELD_OUT_STEP


def _has_merge_conflict(context: DiagnosisContext) -> bool:
    return bool(context.conflicting_facts)


def _is_law_violated(context: DiagnosisContext) -> bool:
    return context.basis == "derived" and context.is_failing


def _is_evicted(context: DiagnosisContext) -> bool:
    return (
        bool(context.trained_facts)
        and context.is_unsure
        and context.model.settings.max_cells is not None
    )


def _is_outvoted(context: DiagnosisContext) -> bool:
    slots_disagree = context.slot_token not in (None, context.token)
    if slots_disagree and (context.is_failing or context.is_unsure):
        return True
    return bool(context.trained_facts) and context.is_failing and not _is_evicted(context)


def _has_several_answers(context: DiagnosisContext) -> bool:
    return len(context.trained_facts) > 1 and context.ground_truth.has_several_answers(
        context.question
    )


def _is_untrained(context: DiagnosisContext) -> bool:
    """Return whether the question is finished, was never taught, and has no sure answer."""
    is_prose_window = context.model.history.has_prose and not context.expected_answers
    return context.is_unsure and not (
        context.trained_facts or is_prose_window or context.is_unfinished
    )


def _is_continuation(context: DiagnosisContext) -> bool:
    return (
        context.token is not None and context.slot_token == context.token and _is_untrained(context)
    )


def _needs_generalisation(context: DiagnosisContext) -> bool:
    return _is_untrained(context) and not _is_trained_later(context)


def _has_unseen_answer(context: DiagnosisContext) -> bool:
    return _needs_generalisation(context) and context.unseen_answer is not None


def _has_rules_off(context: DiagnosisContext) -> bool:
    return (
        not context.model.settings.rules
        and _needs_generalisation(context)
        and context.is_acceptable(context.rule_answer)
    )


def _lacks_linking_facts(context: DiagnosisContext) -> bool:
    if not _needs_generalisation(context):
        return False
    rule = context.best_rule
    return rule is not None and rule.is_reliable and context.rule_answer is None


def _lacks_reliable_rule(context: DiagnosisContext) -> bool:
    if not (
        context.model.settings.rules and context.is_relation and _needs_generalisation(context)
    ):
        return False
    return context.best_rule is None or not context.best_rule.is_reliable


def _lacks_slot_answer(context: DiagnosisContext) -> bool:
    return context.slot_token is None and _is_untrained(context)


def _lacks_slot_cells(context: DiagnosisContext) -> bool:
    return _lacks_slot_answer(context) and not context.has_slots


def _lacks_template(context: DiagnosisContext) -> bool:
    return _lacks_slot_answer(context) and context.template is None


def _has_empty_binding(context: DiagnosisContext) -> bool:
    return (
        _lacks_slot_answer(context)
        and context.template is not None
        and context.has_slots
        and not context.conflicting_facts
    )


def _is_tied(context: DiagnosisContext) -> bool:
    return context.is_tied and not (_has_several_answers(context) or context.is_unfinished)


SEVERAL_ANSWERS = "several true answers"

# In order of precedence: the first that applies is the main cause.
DIAGNOSES = (
    Diagnosis("muted cells", _is_muted, explanations.explain_muted_cells),
    Diagnosis("prose", _is_prose, explanations.explain_prose),
    Diagnosis("unfinished question", _is_unfinished, explanations.explain_unfinished),
    Diagnosis("not a numeral", _has_invalid_numeral, explanations.explain_abstention),
    Diagnosis("pattern not learned", _has_unlearned_pattern, explanations.explain_abstention),
    Diagnosis(
        "unknown token", _has_unknown_token, explanations.explain_unknown_token, offers_law=True
    ),
    Diagnosis("facts contradict", _has_contradiction, explanations.explain_contradiction),
    Diagnosis("not taught yet", _is_trained_later, explanations.explain_later_fact),
    Diagnosis("merged facts disagree", _has_merge_conflict, explanations.explain_merge_conflict),
    Diagnosis("law does not hold", _is_law_violated, explanations.explain_law_violation),
    Diagnosis("cell reused", _is_evicted, explanations.explain_eviction),
    Diagnosis("outvoted", _is_outvoted, explanations.explain_outvoted),
    Diagnosis(SEVERAL_ANSWERS, _has_several_answers, explanations.explain_several_answers),
    Diagnosis("part of a longer fact", _is_continuation, explanations.explain_continuation),
    Diagnosis(
        "answer never seen", _has_unseen_answer, explanations.explain_unseen_answer, offers_law=True
    ),
    Diagnosis("rules are off", _has_rules_off, explanations.explain_rules_off),
    Diagnosis("no linking facts", _lacks_linking_facts, explanations.explain_missing_links),
    Diagnosis("no reliable rule", _lacks_reliable_rule, explanations.explain_missing_rule),
    Diagnosis("no slot cells", _lacks_slot_cells, explanations.explain_missing_slot_cells),
    Diagnosis("no template matches", _lacks_template, explanations.explain_missing_template),
    Diagnosis(
        "binding never taught",
        _has_empty_binding,
        explanations.explain_empty_binding,
        offers_law=True,
    ),
    Diagnosis("tie", _is_tied, explanations.explain_tie),
)
