"""A named, immutable dataset of facts and text segments."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reverie.core.history import SegmentKind
from reverie.core.settings import Settings
from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.core.tokens import Text, Tokeniser, Tokens
from reverie.data.readers.options import Recipe
from reverie.data.template_fitting import fit_templates

_EXAMPLE_CANDIDATE_COUNT = 50


class TextSegment(NamedTuple):
    """Tokens that are not a finished fact: prose, a stream, or the start of a fact."""

    fact_offset: int
    """The number of facts that precede it in training."""
    kind: SegmentKind
    tokens: Sequence[str]
    closed: bool = False


@dataclass(frozen=True)
class FactSet:
    """A dataset. Its content is compared by digest, so a set of any size is a cheap cache key."""

    name: str
    facts: tuple[Tokens, ...] = field(compare=False, repr=False)
    templates: tuple[Template, ...]
    example: Tokens
    """The question that the app shows first."""
    text_segments: tuple[TextSegment, ...] = field(default=(), compare=False, repr=False)
    tests: tuple[Tokens, ...] = field(default=(), compare=False, repr=False)
    """Facts from a second file, which are never taught."""
    origin: tuple[str | int, ...] = field(default=(), repr=False)
    """For a built-in set, its key in `BUILT_IN` and its arguments."""
    recipe: Recipe | None = field(default=None, compare=False, repr=False)
    """The resolved options of its file, which a second file inherits. They are not saved."""
    digest: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        segments = [
            (offset, kind, list(tokens), closed)
            for offset, kind, tokens, closed in self.text_segments
        ]
        content = json.dumps([self.facts, segments, self.tests])
        object.__setattr__(self, "digest", hashlib.sha256(content.encode()).hexdigest())

    @classmethod
    def of(cls, name: str, facts: Iterable[Text], example: Text | None = None) -> FactSet:
        """Create a fact set with templates fitted to its facts.

        Args:
            name: The name that the app shows.
            facts: Each is a string or a sequence of tokens, and ends with its answer.
            example: The question to show first. By default, one of the last facts supplies it.

        Returns:
            The fact set.

        Raises:
            ReverieError: If a fact is invalid.
        """
        tokeniser = Tokeniser()
        parsed_facts = list(tokeniser.read_facts(facts))
        parsed_example = None if example is None else tokeniser.read(example)
        return cls.from_tokens(name, parsed_facts, example=parsed_example)

    @classmethod
    def from_segments(
        cls, name: str, segments: Iterable[tuple[SegmentKind, Tokens, bool]]
    ) -> FactSet:
        """Return the fact set that reproduces `segments`, the output of `History.iter_segments`."""
        facts: list[Tokens] = []
        text_segments = []
        for kind, tokens, closed in segments:
            if kind is SegmentKind.FACT and closed and len(tokens) > 1:
                facts.append(tokens)
            else:
                text_segments.append(TextSegment(len(facts), kind, tokens, closed))
        return cls.from_tokens(name, facts, text_segments)

    @classmethod
    def from_tokens(
        cls,
        name: str,
        facts: Sequence[Tokens],
        text_segments: Sequence[TextSegment] = (),
        example: Tokens | None = None,
        relations: Collection[str] = (),
    ) -> FactSet:
        """Return a fact set as `of` does, from `facts` whose tokens are already normalised.

        The fitted templates keep `relations` as literals.
        """
        templates = fit_templates(facts, relations)
        if text_segments and not facts:
            # Prose has no fixed tokens, so its slots bind the whole window.
            width = Settings().window_size
            tokens = text_segments[0].tokens
            templates = [Template((SLOT_WILDCARD,) * width)]
            example = example or tuple(tokens[len(tokens) // 2 :][: 3 * width])
        if example is None:
            candidates = facts[-_EXAMPLE_CANDIDATE_COUNT:]
            example = max(candidates, key=lambda fact: len(set(fact)), default=())[:-1]
        return cls(
            name,
            tuple(facts),
            tuple(templates or Settings().templates),
            example,
            tuple(text_segments),
        )

    @property
    def is_prose(self) -> bool:
        """Whether it has text and no facts."""
        return not self.facts and any(
            segment.kind is not SegmentKind.FACT for segment in self.text_segments
        )

    def with_recipe(self, recipe: Recipe) -> FactSet:
        """Return a copy that records `recipe` as the options that its file was read with."""
        # `replace` would compute the digest again.
        fact_set = copy(self)
        object.__setattr__(fact_set, "recipe", recipe)
        return fact_set

    def with_tests(self, tests: Iterable[Tokens]) -> FactSet:
        """Return a copy whose test facts are `tests`."""
        return replace(self, tests=tuple(tests), origin=())
