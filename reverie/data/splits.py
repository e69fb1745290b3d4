"""Splits a fact set into training and test facts. No fact is in both."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.data.fact_set import FactSet, TextSegment
from reverie.data.shuffling import generate_permutation
from reverie.errors import ReverieError, make_value_error
from reverie.validation import validate_float, validate_int

MAX_SEED = 10**9
HELD_OUT_CHOICES = {
    "none": "None",
    "mirrors": "One order of each pair",
    "share": "A random share",
    "30 of 36": "30 of 36 taught",
    "file facts": "A second file",
}
"""The label of each kind of split that a new run can choose."""
_KIND_LABELS = {**HELD_OUT_CHOICES, "file": "A second file's whole questions"}
FILE_KINDS = ("file facts", "file")
_BOOLEAN_ANSWERS = frozenset(("yes", "no"))


@dataclass(frozen=True)
class HeldOut:
    """Specifies which facts are held out for testing.

    Args:
        kind: "none"; "mirrors", all but the first order of each question's operands; "share", a
            random fraction; "30 of 36", 6 random facts of 36; "file facts", the fact set's
            `tests`; or "file", which also removes every other answer to their questions from
            training, as in runs saved by release 0.3.0.
        share: The fraction of the questions, or of the text, that "share" holds out.
        seed: The seed of the random kinds.

    Raises:
        ReverieError: If `kind` is unknown, or `share` or `seed` is out of range.
    """

    kind: str = "none"
    share: float = 0.25
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in list(_KIND_LABELS):
            raise make_value_error(
                "kind", f"one of {', '.join(map(repr, _KIND_LABELS))}", self.kind
            )
        # Converted to built-in types, since JSON cannot serialise NumPy scalars.
        object.__setattr__(self, "share", validate_float("share", self.share, 0, 1))
        object.__setattr__(self, "seed", validate_int("seed", self.seed, 0, MAX_SEED))

    @classmethod
    def create_default(cls, fact_set: FactSet) -> HeldOut:
        """Return the split that holds out `fact_set.tests`, or nothing if there are none."""
        return cls("file facts" if fact_set.tests else "none")

    @property
    def separates_questions(self) -> bool:
        """Whether teaching one answer to a held-out question releases all of its answers."""
        return self.kind != "file facts"

    def list_choices(self, fact_set: FactSet) -> dict[str, str]:
        """Return the label of this split's kind and of each that `fact_set` can change to."""
        return {
            kind: label
            for kind, label in _KIND_LABELS.items()
            if (kind in HELD_OUT_CHOICES or kind == self.kind)
            and HeldOut(kind).is_applicable(fact_set)
        }

    def uses_seed(self, fact_set: FactSet) -> bool:
        """Return whether `seed` affects the split of `fact_set`. Prose is split by position."""
        return self.kind in ("share", "30 of 36") and not fact_set.is_prose

    def is_applicable(self, fact_set: FactSet) -> bool:
        """Return whether this kind of split can be applied to `fact_set`."""
        match self.kind:
            case "30 of 36":
                facts = fact_set.facts
                return len(facts) == 36 and len({fact[:-1] for fact in facts}) == 36
            case "file facts" | "file":
                return bool(fact_set.tests)
            case "mirrors":
                return not fact_set.is_prose
            case _:
                return True

    def check_applicable(self, fact_set: FactSet) -> None:
        """Raise ReverieError if this kind of split cannot be applied to `fact_set`."""
        if not self.is_applicable(fact_set):
            raise ReverieError(f"{fact_set.name} cannot hold out “{_KIND_LABELS[self.kind]}”.")

    def split_prose(self, fact_set: FactSet) -> tuple[tuple[TextSegment, ...], Sequence[str]]:
        """Return the training segments of `fact_set`, and the held-out end of the last one."""
        if not fact_set.is_prose or self.kind != "share":
            return fact_set.text_segments, ()
        *earlier, last = fact_set.text_segments
        taught_length = max(1, round(len(last.tokens) * (1 - self.share)))
        return (*earlier, last._replace(tokens=last.tokens[:taught_length])), last.tokens[
            taught_length:
        ]

    def split(self, fact_set: FactSet) -> tuple[tuple[Tokens, ...], tuple[Tokens, ...]]:
        """Return the taught and the held-out facts of `fact_set`, each in their original order.

        Raises ReverieError if this kind of split cannot be applied to `fact_set`.
        """
        self.check_applicable(fact_set)
        facts = fact_set.facts
        if self.kind == "none":
            return facts, ()
        if self.kind == "file facts" and not _has_boolean_answers(fact_set):
            tests = set(fact_set.tests)
            return tuple(fact for fact in facts if fact not in tests), fact_set.tests
        if self.kind in FILE_KINDS:
            test_questions = {fact[:-1] for fact in fact_set.tests}
            return tuple(fact for fact in facts if fact[:-1] not in test_questions), fact_set.tests
        test_questions = self._select_test_questions(fact_set)
        return (
            tuple(fact for fact in facts if fact[:-1] not in test_questions),
            tuple(fact for fact in facts if fact[:-1] in test_questions),
        )

    def _select_test_questions(self, fact_set: FactSet) -> set[Tokens]:
        questions = list(dict.fromkeys(fact[:-1] for fact in fact_set.facts))
        if self.kind == "mirrors":
            first_by_key = {
                _make_unordered_key(question, fact_set.templates): question
                for question in reversed(questions)
            }
            return set(questions) - set(first_by_key.values())
        count = round(self.share * len(questions)) if self.kind == "share" else 36 - 30
        indices = generate_permutation(len(questions), self.seed)[:count]
        return {questions[index] for index in indices}


def compute_mirror_ceiling(
    taught: Iterable[Tokens], held_out: Sequence[Tokens], templates: Sequence[Template]
) -> float:
    """Return the fraction of `held_out` that is in `taught` with its operands in another order.

    The operands are the tokens that the wildcards of `templates` match.
    """
    taught_keys = {(_make_unordered_key(fact[:-1], templates), fact[-1]) for fact in taught}
    mirrored_count = sum(
        (_make_unordered_key(fact[:-1], templates), fact[-1]) in taught_keys for fact in held_out
    )
    return mirrored_count / len(held_out) if held_out else 0.0


def compute_expected_ceiling(fact_set: FactSet, taught_count: int) -> float:
    """Return the mean mirror ceiling over all choices of `taught_count` two-operand facts."""
    facts, templates = fact_set.facts, fact_set.templates
    key_counts = Counter((_make_unordered_key(fact[:-1], templates), fact[-1]) for fact in facts)
    mirrored_count = sum(count for count in key_counts.values() if count > 1)
    return mirrored_count / len(facts) * taught_count / (len(facts) - 1)


def _has_boolean_answers(fact_set: FactSet) -> bool:
    """Return whether every answer is yes or no, so that two answers are one fact and its denial.

    A complete list of pairs denies every pair that it omits, including the held-out ones.
    """
    return all(fact[-1] in _BOOLEAN_ANSWERS for fact in chain(fact_set.facts, fact_set.tests))


def _make_unordered_key(question: Tokens, templates: Sequence[Template]) -> Hashable:
    """Return a key that is equal for questions that differ only in the order of their operands."""
    for index, template in enumerate(templates):
        if (values := template.match_values(question)) is not None:
            return index, *sorted(values)
    return question
