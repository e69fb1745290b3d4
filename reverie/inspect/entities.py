"""The links of one entity in a table of relations. A relation is a template with one wildcard."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reverie.core.templates import Template
from reverie.core.tokens import Tokens
from reverie.discovery.law_cell import DiscoveredCell
from reverie.model.reverie import Reverie


class LinkKind(StrEnum):
    """The evidence for a link."""

    TAUGHT = "taught"
    DERIVED = "derived"
    SUSPECT = "suspect"


class EntityLink(NamedTuple):
    """A fact that leads from the entity `head` to the entity `tail`."""

    head: str
    template: Template
    tail: str
    step: int | None
    """The step at which the fact was taught, or None if it is derived."""

    @property
    def question(self) -> Tokens:
        """The question that `tail` answers."""
        return self.template.fill([self.head])

    @property
    def fact(self) -> Tokens:
        """The question, followed by `tail`."""
        return (*self.question, self.tail)


class RelationTable:
    """The relations of a trained `model`, which can be read as of any earlier step.

    Attributes:
        templates: The templates with one wildcard that are active at the model's last step.
    """

    def __init__(self, model: Reverie) -> None:
        self._vocabulary = model.history.vocabulary
        self.templates = tuple(filter(is_relation, model.templates))
        results = model.structure.template_results if self.templates else ()
        self._results = [result for result in results if is_relation(result.template)]

    def find_entity(self, question: Tokens) -> tuple[str, Template] | None:
        """Return the operand of `question` and its relation, or None if it has no operand.

        For a question that matches no relation, these are its first token that is not fixed in any
        relation, and the first relation.
        """
        for template in self.templates:
            if values := template.match_values(question):
                return values[0], template
        fixed_tokens = {token for template in self.templates for _, token in template.fixed}
        entity = next((token for token in question if token not in fixed_tokens), None)
        return (entity, self.templates[0]) if entity and self.templates else None

    def list_taught_links(self, entity: str, step: int) -> list[EntityLink]:
        """Return the links taught by `step`: first those from `entity`, then those to it."""
        if (entity_id := self._vocabulary.ids.get(entity)) is None:
            return []
        names, links = self._vocabulary.tokens, []
        for result in self._results:
            facts = result.facts[: result.facts.count_taught(step)]
            heads, tails = facts.values[:, 0], facts.answers
            links += [
                EntityLink(names[heads[i]], result.template, names[tails[i]], facts.get_step(i))
                for i in np.flatnonzero((heads == entity_id) | (tails == entity_id)).tolist()
            ]
        return sorted(links, key=lambda link: link.head != entity)

    def list_derived_links(self, entity: str, model: Reverie) -> list[EntityLink]:
        """Return the untaught links from `entity` that `model` derives. Guesses are omitted.

        Args:
            entity: The token that fills each relation's wildcard.
            model: This table's model, at the step to read.
        """
        links = dict.fromkeys(self._iter_law_answers(entity, model))
        if not links:
            return []
        taught_facts = {link.fact for link in self.list_taught_links(entity, model.step)}
        return [link for link in links if link.fact not in taught_facts]

    def _iter_law_answers(self, entity: str, model: Reverie) -> Iterator[EntityLink]:
        scorer = model.create_scorer()
        if not (scorer.laws and self.templates):
            return
        windows = model.build_windows([template.fill([entity]) for template in self.templates])
        for batch in scorer.collect_votes(windows, scorer.laws):
            cell, indices, token_ids, activations, _ = batch.activations
            assert isinstance(cell, DiscoveredCell)
            for row in np.flatnonzero(cell.get_derived_mask(activations)).tolist():
                tail = windows.vocabulary[int(token_ids[row])]
                yield EntityLink(entity, self.templates[indices[row]], tail, None)


def is_relation(template: Template) -> bool:
    """Return whether `template` has one wildcard and at least one fixed token."""
    return len(template.wildcards) == 1 and bool(template.fixed)
