"""The input of a diagnosis: one question, its answer, and the related facts."""

from dataclasses import dataclass
from functools import cached_property

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.discovery.rules.rule import Rule
from reverie.inspect.abstentions import Abstention, find_abstention
from reverie.inspect.answer_status import UNSURE_BASES, is_incorrect
from reverie.inspect.fact_index import HELD_OUT_STEP, IndexedFact
from reverie.inspect.ground_truth import GroundTruth
from reverie.inspect.mechanism_probe import MechanismProbe
from reverie.model.reverie import Reverie
from reverie.model.word_joining import join_unknown_words


@dataclass(frozen=True)
class DiagnosisContext:
    """The answer of `model` to `question`. Every property is as of the model's step."""

    model: Reverie
    ground_truth: GroundTruth
    probe: MechanismProbe
    question: Tokens
    token: str | None
    basis: str
    is_tied: bool
    slot_token: str | None
    """The answer of the slot cells alone, or None if they tie or do not vote."""

    @cached_property
    def expected_answers(self) -> Tokens:
        """The answers of the question's facts, whether or not they have been taught."""
        return self.ground_truth.get_expected_answers(self.question)

    @cached_property
    def trained_facts(self) -> list[IndexedFact]:
        """The question's facts that have been taught."""
        return self.ground_truth.get_trained_facts(self.question, self.model.step)

    @cached_property
    def template(self) -> Template | None:
        """The matching template that merges disagreeing facts, or else the first that matches."""
        templates = [
            template for template in self.model.templates if template.match_values(self.question)
        ]
        if len(templates) > 1:
            templates = list(filter(self._find_conflicting_facts, templates)) or templates
        return next(iter(templates), None)

    @cached_property
    def mirrors(self) -> list[IndexedFact]:
        """The taught facts that have the question's operands in another order."""
        if self.template is None:
            return []
        mirrors = self.ground_truth.find_mirrors(self.template, self.question)
        return [mirror for mirror in mirrors if mirror.step <= self.model.step]

    @cached_property
    def merged_facts(self) -> list[IndexedFact]:
        """The taught facts of other questions that share the question's row."""
        if self.template is None:
            return []
        entries = self.ground_truth.find_merged_facts(self.template, self.question)
        return [entry for entry in entries if entry.step <= self.model.step]

    @property
    def conflicting_facts(self) -> list[IndexedFact]:
        """The facts of other questions that share the question's row and have another answer."""
        return self._find_conflicting_facts(self.template) if self.template else []

    @property
    def unknown_tokens(self) -> list[str]:
        """The question's tokens that are not in the vocabulary."""
        return [token for token in self.question if token not in self.model.history.vocabulary.ids]

    @cached_property
    def abstention(self) -> Abstention | None:
        """Why an active place value or equality law, which need two wildcards, gives no answer."""
        if self.template is None or self.is_relation:
            return None
        return find_abstention(self.model, self.question)

    @cached_property
    def joined_question(self) -> Tokens | None:
        """The question with new words joined as one token, if only that matches a template."""
        return join_unknown_words(self.model, self.question)

    @cached_property
    def unseen_answer(self) -> str | None:
        """The true answer, if no true one has been observed. Place value stands in for a fact."""
        answers = self.expected_answers or (self.place_value_answer,)
        is_unseen = not any(map(self.model.history.contains_token, filter(None, answers)))
        return answers[0] if is_unseen else None

    @cached_property
    def place_value_answer(self) -> str | None:
        """The answer that place value gives, or would give if it were on."""
        if self.template is None:
            return None
        return self.probe.compute_place_value_answer(self.template, self.question)

    @property
    def rule_answer(self) -> str | None:
        """The answer that rules derive, or would derive if they were on."""
        return self.probe.get_rule_answer(self.question) if self.is_relation else None

    @property
    def best_rule(self) -> Rule | None:
        """The best rule for the question's relation, whether or not rules are on."""
        return (
            self.probe.get_best_rule(self.template) if self.template and self.is_relation else None
        )

    @property
    def is_relation(self) -> bool:
        """Whether the question's template has one wildcard, so that rules apply to it."""
        return self.template is not None and len(self.template.wildcards) == 1

    def is_acceptable(self, answer: str | None) -> bool:
        """Return whether `answer` is a token that the question's facts, if any, allow."""
        return answer is not None and not is_incorrect(answer, self.expected_answers)

    @cached_property
    def is_unfinished(self) -> bool:
        """Whether the question is only a prefix of one. A held-out question is finished."""
        return (
            self.is_unsure
            and not self.expected_answers
            and self.model.predict(self.question).is_unfinished
        )

    @property
    def is_unsure(self) -> bool:
        """Whether the answer is a guess or is missing."""
        return self.basis in UNSURE_BASES

    @property
    def is_failing(self) -> bool:
        """Whether an answer is expected, and the model's is different or missing."""
        return bool(self.expected_answers) and self.token not in self.expected_answers

    @property
    def has_slots(self) -> bool:
        """Whether the model has any slot cells."""
        return self.model.settings.slot_cell_count > 0

    def _find_conflicting_facts(self, template: Template) -> list[IndexedFact]:
        if not (template.shares_rows and self.has_slots):
            return []
        entries = [
            entry
            for entry in self.ground_truth.find_merged_facts(template, self.question)
            # A taught fact also conflicts with one that is held out.
            if entry.step <= self.model.step or (entry.step == HELD_OUT_STEP and self.trained_facts)
        ]
        # A question that is not among the facts takes its row's first fact as the reference.
        answers = self.expected_answers or tuple(entry.fact[-1] for entry in entries[:1])
        return [entry for entry in entries if entry.fact[-1] not in answers]
