"""Chooses settings and facts under which a plug-in votes, so that no check passes vacuously."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from reverie.cells.types import CELL_TYPES
from reverie.contract.subjects import LearnerSubject, ModelSubject, Subject
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.plugins import PluginError
from reverie.core.settings import Settings
from reverie.core.tokens import Tokens
from reverie.data import FactSet, built_in
from reverie.discovery.laws.spec import LAWS
from reverie.experiments.learners import LEARNERS, GuardedLearner
from reverie.inspect.score_breakdown import get_law_name
from reverie.model.prediction import Prediction

_TABLE_SIZE = 8
_OPERATIONS: Mapping[str, Callable[[int, int], int]] = {
    "sum": operator.add,
    "difference": operator.sub,
    "product": operator.mul,
    "maximum": max,
    "minimum": min,
    "distance": lambda left, right: abs(left - right),
    "first operand": lambda left, right: left,
    "parity": lambda left, right: left % 2,
}
_LAW_FACT_SET_NAMES = (
    *("three_operands", "word_patterns", "sentences"),
    *("shuffled_clock", "noisy_clock", "carrying", "shuffles"),
)
_SAMPLE_TEXT = "the cat sat on the mat"


def select_subject(
    kind: str, name: str, fact_set: FactSet | None, changes: Mapping[str, Any]
) -> tuple[Subject[Any], str]:
    """Return a subject in which the plug-in `name` runs and votes, and the name of its facts.

    The candidates are `fact_set`, or else the default sets of `kind`. `changes` are settings.

    Raises:
        PluginError: If the plug-in raises an exception or casts no vote on every candidate.
    """
    first_error = None
    for candidate in [fact_set] if fact_set else _iter_default_fact_sets(kind):
        subject = _create_subject(kind, name, candidate, changes)
        try:
            if _is_exercised(kind, name, subject):
                return subject, candidate.name
        except PluginError as error:
            # The plug-in may be written for another number of wildcards, or for other tokens.
            first_error = first_error or error
    raise first_error or PluginError(
        f'The {kind} "{name}" cast no vote, so nothing could be checked. '
        "Pass facts to which it applies, as check_plugin(name, facts=[...])."
    )


def _iter_default_fact_sets(kind: str) -> Iterator[FactSet]:
    if kind == LAWS.kind:
        pairs = list(product(range(_TABLE_SIZE), repeat=2))
        for name, compute in _OPERATIONS.items():
            facts = [f"{left} with {right} = {compute(left, right)}" for left, right in pairs]
            yield FactSet.of(f"The {name} of two digits", facts)
        yield from map(built_in, _LAW_FACT_SET_NAMES)
        return
    fact_sets = built_in("addition"), built_in("three_operands")
    if kind == BINDING_RULES.kind:
        yield FactSet.of("Sums of two and three operands", fact_sets[0].facts + fact_sets[1].facts)
    yield from fact_sets


def _create_subject(
    kind: str, name: str, fact_set: FactSet, changes: Mapping[str, Any]
) -> Subject[Any]:
    facts: Sequence[Tokens] = fact_set.facts
    settings: dict[str, Any] = {"slot_template": list(map(str, fact_set.templates))}
    if kind == BINDING_RULES.kind:
        settings["slot_binding_rule"] = name
    elif kind == CELL_TYPES.kind:
        settings["extra_cell_types"] = () if CELL_TYPES.is_built_in(name) else (name,)
    elif kind == LAWS.kind:
        setting_name = LAWS.get(name).setting_name
        settings |= {setting_name: True} if setting_name else {"extra_laws": (name,)}
    elif (learner_settings := LEARNERS.get(name).settings) is not None:
        settings |= learner_settings
    else:
        return LearnerSubject(facts, name)
    return ModelSubject(facts, Settings().with_changes(**{**settings, **changes}))


def _is_exercised(kind: str, name: str, subject: Subject[Any]) -> bool:
    model = subject.create_trained()
    if kind == LEARNERS.kind:
        subject.list_answers(model)
        text_learner = GuardedLearner(name, seed=0)
        text_learner.train_text(_SAMPLE_TEXT)
        text_learner.predict_answers([tuple(_SAMPLE_TEXT[:4])])
        return True
    predictions = list(map(model.predict, subject.questions))
    return any(name in _list_voter_names(kind, prediction) for prediction in predictions)


def _list_voter_names(kind: str, prediction: Prediction) -> list[str | None]:
    """Return the names of the plug-ins of `kind` behind the votes of `prediction`."""
    votes = prediction.list_votes()
    if kind == BINDING_RULES.kind:
        return [vote.template.binding_rule for vote in votes if vote.template]
    if kind == CELL_TYPES.kind:
        return [str(vote.cell_type) for vote in votes]
    return [get_law_name(prediction, vote) for vote in votes]
