"""A rule as data, and its description in words."""

from collections.abc import Callable
from typing import NamedTuple

from reverie.core.percentages import format_percent
from reverie.discovery.rules.graph import NO_LABEL, Graph


class Atom(NamedTuple):
    """A relation id, followed from head to tail or, if `is_inverse`, from tail to head."""

    relation: int
    is_inverse: bool

    @classmethod
    def from_label(cls, graph: Graph, label: int) -> Atom:
        """Return the atom for the edge label `label` of `graph`."""
        return cls(int(graph.relations.ids[label // 2]), bool(label % 2))

    def describe(self, source: str, target: str, format_relation: Callable[[int], str]) -> str:
        """Return the fact that leads from `source` to `target`, named by `format_relation`."""
        head, tail = (target, source) if self.is_inverse else (source, target)
        return f"{head} {format_relation(self.relation)} {tail}"


class Rule(NamedTuple):
    """`X relation Y` holds if `body` leads from X to Y and Y has an edge `condition`.

    The counts cover only questions with a taught answer, since a missing answer is not wrong.
    """

    relation: int
    body: tuple[Atom, ...]
    condition: Atom | None
    support: int
    """The number of taught facts that the rule implies."""
    firing_count: int
    held_back_support: int
    """The part of `support` from questions that had no part in selecting the rule."""
    held_back_firing_count: int
    is_reliable: bool
    """Whether the rule's answers are derived. Other rules only rank guesses."""

    @property
    def precision(self) -> float:
        """The fraction of the rule's firings that are taught facts."""
        return self.support / max(self.firing_count, 1)

    def describe(self, format_relation: Callable[[int], str]) -> str:
        """Return the rule as a sentence. `format_relation` gives the name of a relation id."""
        variables = "XY" if len(self.body) == 1 else "XZY"
        clauses = [
            atom.describe(variables[index], variables[index + 1], format_relation)
            for index, atom in enumerate(self.body)
        ]
        sentence = f"X {format_relation(self.relation)} Y if {' and '.join(clauses)}"
        if self.condition is None:
            return f"{sentence}."
        name = format_relation(self.condition.relation)
        if self.condition.is_inverse:
            return f"{sentence}, provided that Y is the “{name}” of some W."
        return f"{sentence}, provided that Y has some “{name}” W."

    def describe_evidence(self) -> str:
        """Return the rule's precision and support, and its counts on held-back facts."""
        return (
            f"Precision {format_percent(self.precision)}, support {self.support:,}. "
            f"It is right on {self.held_back_support:,} of {self.held_back_firing_count:,} "
            "facts not used to find it."
        )


def build_body(graph: Graph, labels: list[int]) -> tuple[Atom, ...]:
    """Return the atoms for the edge `labels` of `graph`, omitting `NO_LABEL`."""
    return tuple(Atom.from_label(graph, label) for label in labels if label != NO_LABEL)
