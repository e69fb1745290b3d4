"""The taught and held-out facts of a model, and the conflicts among them."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain, islice, repeat
from typing import NamedTuple

from reverie.core.templates import Template
from reverie.core.tokens import Tokens, is_numeral
from reverie.data.template_fitting import fit_templates
from reverie.inspect.fact_index import HELD_OUT_STEP, FactIndex, IndexedFact

# A relation is multivalued if at least this fraction of its questions have several answers.
_MIN_MULTIVALUED_FRACTION = 0.1
# Between named entities, a rarer exception such as a second marriage suffices if it recurs.
_MIN_RECURRING_FRACTION = 0.02
_MIN_RECURRING_COUNT = 10
# A relation confirms another if it reverses at least this many of a sample of that one's facts.
_INVERSE_SAMPLE_SIZE = 200
_MIN_INVERSE_FRACTION = 0.25
_MIN_INVERSE_COUNT = 5
# Numeric answers are usually unique, so they need stronger evidence.
_MIN_NUMERIC_MULTIVALUED_FRACTION = 0.5
_MIN_NUMERIC_MULTIVALUED_COUNT = 3


class Conflict(NamedTuple):
    """Two facts, in training order, that disagree and share a question or a binding."""

    first: IndexedFact
    second: IndexedFact
    template: Template | None
    """The template whose binding rule merges them, or None if they share the question."""


class GroundTruth:
    """The facts against which answers are checked."""

    def __init__(
        self,
        examples: Iterable[tuple[Tokens, int]],
        held_out: Iterable[Tokens] = (),
        accepted: Collection[Tokens] = (),
        questions: Iterable[Tokens] = (),
    ) -> None:
        """Index `examples` (each taught fact with its step) and the `held_out` facts.

        All the answers of an `accepted` question are true. `questions` is as in `FactIndex`.
        """
        self.facts = FactIndex(chain(examples, zip(held_out, repeat(HELD_OUT_STEP))), questions)
        self._accepted = accepted
        self._merge_conflicts: dict[Template, list[Conflict]] = {}
        self._questions_by_key: dict[Template, dict[Tokens, list[Tokens]]] = {}

    def get_expected_answers(self, question: Tokens) -> Tokens:
        """Return the answers of all the facts of `question`, taught or held out."""
        return tuple(entry.fact[-1] for entry in self.facts.get(question, ()))

    def get_trained_facts(self, question: Tokens, step: int) -> list[IndexedFact]:
        """Return the facts of `question` that have been taught by `step`."""
        return [entry for entry in self.facts.get(question, ()) if entry.step <= step]

    def find_mirrors(self, template: Template, question: Tokens) -> list[IndexedFact]:
        """Return the facts that permute the `template` operands of `question`, earliest first."""
        if template.match_values(question) is None:
            return []
        return sorted(
            entry
            for permutation in self.facts.find_permutations(question)
            if permutation != question and template.match_values(permutation)
            for entry in self.facts[permutation]
        )

    def find_merged_facts(self, template: Template, question: Tokens) -> list[IndexedFact]:
        """Return the facts of other questions with the key of `question`, earliest first."""
        return sorted(
            entry
            for other in self._find_questions_with_key(template, question)
            if other != question
            for entry in self.facts[other]
        )

    def _find_questions_with_key(self, template: Template, question: Tokens) -> list[Tokens]:
        if (key := template.bind(question)) is None:
            return []
        if template.has_opaque_keys:
            return self._get_questions_by_key(template).get(key, [])
        permutations = self.facts.find_permutations(question)
        return [other for other in permutations if template.bind(other) == key]

    def _get_questions_by_key(self, template: Template) -> dict[Tokens, list[Tokens]]:
        """Return the questions of each key. Unlike permutations, these need an index per rule."""
        if template not in self._questions_by_key:
            groups: dict[Tokens, list[Tokens]] = {}
            for question in self.facts:
                if (key := template.bind(question)) is not None:
                    groups.setdefault(key, []).append(question)
            self._questions_by_key[template] = groups
        return self._questions_by_key[template]

    def has_several_answers(self, question: Tokens) -> bool:
        """Return whether the answers of `question` are all true, like a person's sisters."""
        return question in self._accepted or question in self._multivalued_questions

    def find_conflicts(self, templates: Iterable[Template]) -> list[Conflict]:
        """Return the contradictions and the merge conflicts of `templates`, in step order."""
        conflicts = list(self._contradictions)
        for template in templates:
            if template.shares_rows:
                conflicts += self._get_merge_conflicts(template)
        return sorted(conflicts, key=lambda conflict: (conflict.second.step, conflict.first.step))

    def find_merge_conflict(self, template: Template, question: Tokens) -> Conflict | None:
        """Return the earliest conflict in the binding of `question` in `template`, or None."""
        if question not in self.facts:
            return None
        candidates = self._find_questions_with_key(template, question)
        return self._find_conflict_among(template, question, candidates)

    def _get_merge_conflicts(self, template: Template) -> list[Conflict]:
        """Return the first conflict of each binding that disagreeing facts share."""
        if template not in self._merge_conflicts:
            conflicts = []
            groups = (
                self._get_questions_by_key(template).values()
                if template.has_opaque_keys
                else self.facts.iter_disputed_groups()
            )
            for group in groups:
                questions = list(filter(template.match_values, group))
                if questions and (
                    conflict := self._find_conflict_among(template, questions[0], questions[1:])
                ):
                    conflicts.append(conflict)
            self._merge_conflicts[template] = conflicts
        return self._merge_conflicts[template]

    def _find_conflict_among(
        self, template: Template, question: Tokens, candidates: list[Tokens]
    ) -> Conflict | None:
        entries, binding = self.facts[question], template.bind(question)
        answers = [entry.fact[-1] for entry in entries]
        conflicting_entries = [
            entry
            for candidate in candidates
            if template.bind(candidate) == binding
            for entry in self.facts[candidate]
            if entry.fact[-1] not in answers
        ]
        if not conflicting_entries:
            return None
        first, second = sorted([entries[0], min(conflicting_entries)])
        return Conflict(first, second, template)

    @cached_property
    def _contradictions(self) -> list[Conflict]:
        conflicts = []
        for question in self.facts.additional_facts:
            if not self.has_several_answers(question):
                first, second, *_ = self.facts[question]
                conflicts.append(Conflict(first, second, None))
        return conflicts

    @cached_property
    def _multivalued_questions(self) -> set[Tokens]:
        """The questions with several answers, if that is common or other facts confirm each."""
        candidates = self.facts.additional_facts
        if not candidates:
            return set()
        templates = fit_templates(self.facts.first_facts)

        def get_relation_id(question: Tokens) -> int:
            for index, template in enumerate(templates):
                if template.match_values(question):
                    return index
            # Questions that match no template are grouped by length.
            return -len(question)

        question_counts = Counter(map(get_relation_id, self.facts))
        candidate_counts = Counter(map(get_relation_id, candidates))

        unary_templates = [template for template in templates if len(template.wildcards) == 1]
        inverses = {
            relation_id: self._find_inverses(templates[relation_id], unary_templates)
            for relation_id in candidate_counts
            if relation_id >= 0 and templates[relation_id] in unary_templates
        }

        def is_multivalued(question: Tokens) -> bool:
            relation_id = get_relation_id(question)
            count, total = candidate_counts[relation_id], question_counts[relation_id]
            if all(map(is_numeral, self.get_expected_answers(question))):
                return count >= max(
                    _MIN_NUMERIC_MULTIVALUED_COUNT, _MIN_NUMERIC_MULTIVALUED_FRACTION * total
                )
            if count >= _MIN_MULTIVALUED_FRACTION * total:
                return True
            if relation_id not in inverses:
                return False
            return count >= max(_MIN_RECURRING_COUNT, _MIN_RECURRING_FRACTION * total) or all(
                any(
                    self._has_reverse(entry.fact, templates[relation_id], inverse)
                    for inverse in inverses[relation_id]
                )
                for entry in self.facts[question]
            )

        return set(filter(is_multivalued, candidates))

    def _find_inverses(self, template: Template, candidates: list[Template]) -> list[Template]:
        """Return the `candidates` that often reverse `template`, as `wife` reverses `husband`."""
        facts = (fact for fact in self.facts.first_facts if template.match_values(fact[:-1]))
        sample = list(islice(facts, _INVERSE_SAMPLE_SIZE))
        min_count = max(_MIN_INVERSE_COUNT, _MIN_INVERSE_FRACTION * len(sample))
        return [
            candidate
            for candidate in candidates
            if sum(self._has_reverse(fact, template, candidate) for fact in sample) >= min_count
        ]

    def _has_reverse(self, fact: Tokens, template: Template, inverse: Template) -> bool:
        """Return whether a fact of `inverse` leads from the answer of `fact` to its wildcard."""
        return fact[template.wildcards[0]] in self.get_expected_answers(inverse.fill(fact[-1:]))
