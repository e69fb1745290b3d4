"""The interface of a law, and the helpers that laws share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from reverie.cells.types import CellType
from reverie.core.templates import Template
from reverie.core.tokens import Tokens, format_tokens
from reverie.core.vocabulary import QueryVocabulary
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.regions import Region, RegionKind, find_contradicted_regions
from reverie.storage.arrays import Array

ABSTAIN = -1
"""The sentinel for no answer, and for an unknown token or variable."""
MIN_LAW_BITS = 12.0
_MAX_LISTED_TOKENS = 5


class ChainLink(NamedTuple):
    """A fact between two entities, taught at `step`."""

    head: str
    relation: str
    tail: str
    step: int


class FactChain(NamedTuple):
    """The taught facts that satisfy a rule: its body in order, then its condition, if any."""

    links: tuple[ChainLink, ...]


class _DerivationLine(NamedTuple):
    text: str
    fact: Tokens = ()
    step: int | None = None
    """The step at which `fact` was taught, or None if it is derived."""


class DerivationStep(_DerivationLine):
    """One line of a derivation. It unpacks as `(text, fact, step)`."""

    detail: object = None
    """On a summary line, the data to draw: a `ColumnWorking`, a `FactChain` or None."""

    @classmethod
    def create_summary(cls, text: str, detail: object) -> Self:
        """Return the first line of a derivation, with `text` and `detail`."""
        line = cls(text)
        line.detail = detail
        return line


class MatchStep(DerivationStep):
    """A line of a derivation that states that two wildcards hold the same token."""

    wildcards: tuple[int, int]
    """Zero-based wildcard indices. The index after the last wildcard denotes the answer."""

    @classmethod
    def create(cls, text: str, wildcards: tuple[int, int]) -> Self:
        """Return the line that displays `text` for the matching `wildcards`."""
        line = cls(text)
        line.wildcards = wildcards
        return line


@dataclass(frozen=True)
class FactFormatter:
    """Converts token ids to the tokens and facts of `template`."""

    template: Template
    token_names: Sequence[str]

    def format_token(self, token_id: int) -> str:
        """Return the token `token_id` as text, quoted if necessary."""
        return format_tokens([self.token_names[token_id]])

    def build_fact(self, values: Sequence[int] | Array, answer: int) -> Tokens:
        """Return the fact with the token ids `values` in its wildcards, followed by `answer`."""
        question = self.template.fill(self.token_names[value] for value in values)
        return (*question, self.token_names[answer])

    def build_trained_step(self, facts: FactArrays, index: int, text: str = "") -> DerivationStep:
        """Return a derivation step that cites the fact at `index` of `facts`, with `text`."""
        fact = self.build_fact(facts.values[index], facts.answers[index])
        return DerivationStep(text, fact, int(facts.steps[index]))


@dataclass(frozen=True, eq=False)
class Law(ABC):
    """A fitted rule that maps a template's wildcard values to an answer, or abstains.

    A subclass sets `name`, and implements `compute_answers`, `summarise` and `derive`. In every
    method, `values` holds wildcard token ids, and `steps` the step at which each row is asked.
    """

    name: ClassVar[str]
    cell_type: ClassVar[CellType] = CellType.OPERATOR
    is_exact: ClassVar[bool] = True
    """Whether a single contradicting fact deactivates the law."""
    is_partial: ClassVar[bool] = False
    """Whether the law covers only some questions, so that later laws are still fitted."""
    facts: FactArrays
    """The facts that the law was fitted to."""
    excluded_regions: tuple[Region, ...] = field(default=(), kw_only=True)
    """The regions in which the law abstains, because taught facts contradict it there."""

    @property
    def explains_all_facts(self) -> bool:
        """Whether laws of lower precedence are unnecessary."""
        return not self.is_partial

    @abstractmethod
    def compute_answers(self, values: Array, steps: Array) -> Array:
        """Return the answer to each row of `values`, or `ABSTAIN`, ignoring `excluded_regions`."""

    @abstractmethod
    def summarise(self, formatter: FactFormatter) -> str:
        """Return a description of the law, with tokens formatted by `formatter`."""

    @abstractmethod
    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        """Return the derivation at `step` for `values`, a single row that the law answers."""

    def build_detail(self, values: Array, step: int, formatter: FactFormatter) -> object:
        """Return `DerivationStep.detail` for the arguments of `derive`."""
        return None

    def bind_vocabulary(self, vocabulary: QueryVocabulary) -> Self:
        """Return the law for token ids from `vocabulary`, to which it may add its answers."""
        return self

    def predict(self, values: Array, steps: Array) -> Array:
        """Return the answer to each row of `values`, or `ABSTAIN`."""
        answers = self.compute_answers(values, steps)
        for region in self.excluded_regions:
            answers = np.where(region.match_rows(values, answers), ABSTAIN, answers)
        return answers

    def predict_one(self, values: Array, step: int) -> int:
        """Return the answer to the single row `values` at `step`, or `ABSTAIN`."""
        return int(self.predict(values[None], np.array([step]))[0])

    def predict_taught(self, facts: FactArrays) -> Array:
        """Return the predictions to compare with `facts.answers`; `ABSTAIN` where there is none."""
        return self.compute_answers(facts.values, facts.steps)

    def match_facts(self, facts: FactArrays) -> Array:
        """Return a mask of the `facts` that the law answers correctly."""
        return np.asarray(self.predict(facts.values, facts.steps) == facts.answers)

    def find_violations(self, facts: FactArrays) -> Array:
        """Return the indices of the `facts` to which the law gives a different answer."""
        answers = self.predict(facts.values, facts.steps)
        return np.asarray(((answers != ABSTAIN) & (answers != facts.answers)).nonzero()[0])

    def compute_latent_keys(self, values: Array) -> Array | None:
        """Return a group for each row of `values` from the learned representation, or None."""
        return None

    def exclude_contradicted_regions(self, facts: FactArrays, predictions: Array) -> Self:
        """Return a copy that abstains in the regions where `facts` contradict the law.

        Args:
            facts: The template's facts so far, including any that the fit omitted.
            predictions: The result of `predict_taught(facts)`.
        """
        is_answered = predictions != ABSTAIN
        values, answers = facts.values[is_answered], facts.answers[is_answered]
        regions = find_contradicted_regions(
            values, predictions[is_answered], answers, self.compute_latent_keys(values)
        )
        return self if regions == self.excluded_regions else replace(self, excluded_regions=regions)

    def describe_exclusions(self, formatter: FactFormatter) -> str:
        """Return a sentence that lists `excluded_regions`, or "" if there are none."""
        if not self.excluded_regions:
            return ""
        clauses = [_describe_region(region, formatter) for region in self.excluded_regions]
        return f"Taught facts contradict it, so it abstains, where {'; and where '.join(clauses)}."


class FitResult(NamedTuple):
    """An accepted law, or None if the fit was rejected; and the evidence in either case."""

    law: Law | None
    evidence: str


def format_sign(value: int) -> str:
    """Return a plus sign if `value` is positive, and otherwise a minus sign."""
    return "+" if value > 0 else "−"


def look_up_ids(table: Array, ids: Array) -> Array:
    """Return `table[ids]`, with `ABSTAIN` for each id that is out of range."""
    entries = table.take(ids.astype(np.intp, copy=False), mode="clip")
    return np.where((ids >= 0) & (ids < len(table)), entries, ABSTAIN)


def index_tokens(tokens: Array) -> tuple[Array, Array]:
    """Return the distinct `tokens`, and a table from token id to index among them or `ABSTAIN`."""
    distinct_tokens = np.bincount(tokens.ravel()).nonzero()[0].astype(tokens.dtype)
    index_by_token = np.full(int(distinct_tokens[-1]) + 1, ABSTAIN)
    index_by_token[distinct_tokens] = np.arange(len(distinct_tokens))
    return distinct_tokens, index_by_token


def split_validation(
    facts: FactArrays, fraction: float, max_count: int
) -> tuple[FactArrays, FactArrays]:
    """Return a seeded split of `facts` into a training set and a validation set.

    The validation set has `fraction` of the facts, up to `max_count`.
    """
    is_validation = np.zeros(len(facts), bool)
    count = min(round(fraction * len(facts)), max_count)
    is_validation[np.random.default_rng(0).permutation(len(facts))[:count]] = True
    return facts[~is_validation], facts[is_validation]


def _describe_region(region: Region, formatter: FactFormatter) -> str:
    (kind, wildcards), keys = region
    if kind is RegionKind.EQUAL_WILDCARDS:
        return f"wildcards {wildcards[0] + 1} and {wildcards[1] + 1} are equal"
    tokens = " or ".join(map(formatter.format_token, keys[:_MAX_LISTED_TOKENS]))
    if len(keys) > _MAX_LISTED_TOKENS:
        tokens += f" or one of {len(keys) - _MAX_LISTED_TOKENS:,} more"
    if kind is RegionKind.WILDCARD_VALUE:
        return f"wildcard {wildcards[0] + 1} is {tokens}"
    return f"it would answer {tokens}"
