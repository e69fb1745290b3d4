"""What rules, operators and place value can answer, whether or not they are switched on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reverie.cells.types import COMPOSED
from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.discovery.engine import DiscoveryEngine
from reverie.discovery.laws.base import ABSTAIN
from reverie.discovery.laws.place_value import PlaceValue
from reverie.discovery.relations import Relations
from reverie.discovery.results import LawStatus
from reverie.discovery.rules.rule import Rule
from reverie.model.prediction import Prediction
from reverie.model.reverie import Reverie


def create_probe_engine(model: Reverie, setting_name: str) -> DiscoveryEngine:
    """Return an engine with the facts and the templates of `model`, and with `setting_name` on."""
    changes: dict[str, Any] = {"vectors": False, "composition": False, setting_name: True}
    engine = DiscoveryEngine(replace(model.settings, **changes))
    engine.update_from_history(model.history)
    return engine


def is_rule_guess(prediction: Prediction) -> bool:
    """Return whether `prediction` is a guess whose largest vote comes from unproven rules."""
    if prediction.basis != "guessed" or prediction.token is None:
        return False
    votes = {
        cell_type: token_votes.get(prediction.token, 0.0)
        for cell_type, token_votes in prediction.votes_by_type.items()
    }
    # The other voter of this type, the composition law, never guesses.
    return votes.get(COMPOSED) == max(votes.values())


@dataclass(frozen=True)
class MechanismProbe:
    """Fits lazily, and as `model` would at its step with the mechanism on."""

    model: Reverie
    get_probe_engine: Callable[[str], DiscoveryEngine]
    """Returns `create_probe_engine` for a setting name. Its fits are shared by every step."""
    questions: Sequence[Tokens]
    """The questions that `get_rule_answer` covers. Rules answer them in one batch."""

    def get_place_value_status(self, template: Template) -> LawStatus | None:
        """Return the outcome of fitting place value to `template`, or None if it is not tried."""
        if len(template.wildcards) != 2:
            return None
        engine = self._select_engine(self.model.settings.place_value)
        statuses = (
            status
            for result in engine.get_structure(self.model.step).template_results
            if result.template.elements == template.elements
            for status in result.law_statuses
        )
        return next((status for status in statuses if status.mechanism == PlaceValue.name), None)

    def compute_place_value_answer(self, template: Template, question: Tokens) -> str | None:
        """Return the answer of place value to `question`, which matches `template`, or None."""
        status = self.get_place_value_status(template)
        if status and status.is_active and isinstance(status.law, PlaceValue):
            return status.law.numerals.predict(*(question[index] for index in template.wildcards))
        return None

    def compute_operator_answer(self, question: Tokens) -> str | None:
        """Return the answer that the laws of `operators` would give to `question`, or None."""
        steps = np.array([self.model.step], np.int64)
        windows = self.model.history.get_query_windows([question], steps)
        structure = self.get_probe_engine("operators").get_structure(self.model.step)
        for result in structure.template_results:
            if (tokens := result.template.match_values(question)) is None:
                continue
            values = np.array([[windows.ids[token] for token in tokens]])
            for law in result.laws:
                answer = int(law.bind_vocabulary(windows.vocabulary).predict(values, steps)[0])
                if answer != ABSTAIN:
                    token: str = windows.vocabulary[answer]
                    return token
        return None

    def get_rule_answer(self, question: Tokens) -> str | None:
        """Return the answer that reliable rules derive for `question`, or None."""
        return self._rule_answers.get(question)

    def get_best_rule(self, template: Template) -> Rule | None:
        """Return the best rule for the one-wildcard `template`, or None if it has no rule."""
        return self._best_rules.get(template.elements)

    def describe_rule(self, rule: Rule) -> str:
        """Return `rule`, a result of `get_best_rule`, and its counts as text."""
        return f"{rule.describe(self._relations.get_name)} {rule.describe_evidence()}"

    def _select_engine(self, is_own_engine_usable: bool) -> DiscoveryEngine:
        if is_own_engine_usable:
            return self.model.pool.discovery_engine
        return self.get_probe_engine("place_value")

    @cached_property
    def _relations(self) -> Relations:
        return self._select_engine(self.model.settings.has_discovery).get_relations(self.model.step)

    @cached_property
    def _best_rules(self) -> dict[tuple[str | int, ...], Rule]:
        if (rules := self._relations.get_rules_at(self.model.step)) is None:
            return {}
        return {
            template.elements: rule
            for relation, template in enumerate(self._relations.templates)
            for rule in rules.list_rules(relation, self.model.step)[:1]
        }

    @cached_property
    def _rule_answers(self) -> dict[Tokens, str]:
        vocabulary, step = self.model.history.vocabulary, self.model.step
        rows = [
            (index, vocabulary.ids[values[0]], relation)
            for relation, template in enumerate(self._relations.templates)
            for index, question in enumerate(self.questions)
            if (values := template.match_values(question)) and values[0] in vocabulary.ids
        ]
        if not rows or (rules := self._relations.get_rules_at(step)) is None:
            return {}
        indices, heads, relations = np.array(rows).T
        votes = rules.predict(heads, relations, np.full(len(rows), step))
        # In ascending order of weight, so that each question keeps its strongest vote.
        order = votes.weights.argsort(kind="stable")
        return {
            self.questions[indices[votes.question_indices[row]]]: vocabulary.tokens[
                votes.tails[row]
            ]
            for row in order[votes.is_derived[order]].tolist()
        }
