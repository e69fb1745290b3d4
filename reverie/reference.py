"""The whole model in plain Python: one dictionary per cell, one token at a time. Read this first.

A cell matches a pattern in the window (the preceding tokens) and holds a preference for each next
token. Learning adds `learning_rate * activation` to the preference for the token that arrived. A
token's score is the sum of `activation * preference` over the matching cells.

>>> model = ReferenceModel(slot_binding_symmetric=True)
>>> model.train([("1", "+", "2", "=", "3")])
>>> model.slot_cells[0].slot_prefs
{('1', '2'): {'3': 0.1}}
>>> model.predict(("2", "+", "1", "="))
'3'

`Reverie` computes the same votes with arrays, and property tests keep the two equal. It adds
streams, rewinding, the basis of an answer and discovery, which are omitted here.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isclose
from operator import ne
from typing import Any, cast

from reverie.cells.function_selector import FunctionSelector
from reverie.cells.registry import select_cell_types
from reverie.cells.types import CONTEXT, PAIR, SENSORY, SLOT, TRACE, CellType
from reverie.cells.types import CONTEXT_MATCH_ACTIVATION_BOOST as BOOST
from reverie.core.settings import Settings
from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.core.tokens import Tokens

Preferences = dict[str, float]


@dataclass
class SlotCell:
    """A template such as `* + * =`, with separate preferences for each binding of its wildcards."""

    template: Template
    slot_prefs: dict[Tokens, Preferences] = field(default_factory=dict)

    def bind(self, window: Tokens) -> Tokens | None:
        """Return the key of the tokens at the wildcards, or None if `window` does not match."""
        if len(window) != len(self.template.elements):
            return None
        pairs = list(zip(self.template.elements, window, strict=True))
        if any(element not in (SLOT_WILDCARD, token) for element, token in pairs):
            return None
        tokens = tuple(token for element, token in pairs if element == SLOT_WILDCARD)
        # The binding rule: the identity by default, and a sort under symmetric binding.
        return self.template.to_binding(tokens)


def match_patterns(window: Tokens) -> Iterator[tuple[CellType, Tokens, float]]:
    """Yield `(cell type, pattern, activation)` for each non-slot cell that matches `window`."""
    if not window:
        return
    yield SENSORY, window[-1:], 0.1
    if len(window) > 1:
        yield PAIR, window[-2:], 0.3
    older_tokens = window[:-1][::-1]
    for token in dict.fromkeys(older_tokens):
        yield TRACE, (token,), 0.02 / 2 ** older_tokens.index(token)
    yield CONTEXT, window, BOOST


class ReferenceModel:
    """A pool of cells that learns facts. It takes the fields of `Settings` as keywords."""

    def __init__(self, **changes: Any) -> None:
        self.settings = settings = Settings(**changes)
        self.window_width = settings.min_window_width
        self.vocabulary: list[str] = []
        self.slot_cells = [
            SlotCell(template)
            for template in settings.templates
            for _ in range(settings.slot_cell_count)
        ]
        count = settings.initial_cells - settings.slot_cell_count
        specs = select_cell_types(settings)
        self.extra_specs = {t: s for t, s in specs.items() if str(t) in settings.extra_cell_types}
        weights = {SENSORY: 1, PAIR: 2, TRACE: 1, CONTEXT: 6}
        weights |= {cell_type: spec.pool_weight for cell_type, spec in self.extra_specs.items()}
        self.capacity = {t: count * w // sum(weights.values()) for t, w in weights.items()}
        self.capacity[CONTEXT] += count - sum(self.capacity.values())
        self.pool_size = settings.initial_cells
        # The preferences of each cell by type and pattern, least recently written first.
        self.cells: dict[CellType, dict[Tokens, Preferences]] = defaultdict(dict)

    def train(self, facts: Iterable[Tokens]) -> None:
        """Learn each token of each of `facts` from the tokens before it in that fact."""
        for fact in facts:
            self.window_width = max(self.window_width, len(fact) - 1)
            for index, token in enumerate(fact):
                self.learn(fact[:index], token)

    def learn(self, window: Tokens, token: str) -> None:
        """Reinforce `token` in every cell that matches `window`."""
        if token not in self.vocabulary:
            self.vocabulary.append(token)
        for cell_type, pattern, activation in self._match_all_types(window):
            if self.capacity[cell_type]:
                self._reinforce_token(self._allocate_cell(cell_type, pattern), token, activation)
        for cell in self.slot_cells:
            if (binding := cell.bind(window)) is not None:
                self._reinforce_token(cell.slot_prefs.setdefault(binding, {}), token, BOOST)

    def compute_votes(self, question: Tokens) -> dict[tuple[CellType, str], float]:
        """Return the non-zero vote of each `(cell type, token)` for what follows `question`."""
        window = question[-self.window_width :]
        votes: dict[tuple[CellType, str], float] = defaultdict(float)
        for cell_type, pattern, activation in (
            *self._match_all_types(window),
            *self._find_near_matches(window),
        ):
            preferences = self.cells[cell_type].get(pattern, {})
            for token, preference in preferences.items():
                votes[cell_type, token] += activation * preference / sum(preferences.values())
        # Only slot cells vote with raw preferences, so only their votes grow with repetition.
        for cell in self.slot_cells:
            if (binding := cell.bind(question)) is not None:
                for token, preference in cell.slot_prefs.get(binding, {}).items():
                    votes[SLOT, token] += BOOST * preference
        return {key: vote for key, vote in votes.items() if vote > 0}

    def predict(self, question: Tokens) -> str | None:
        """Return the top token after `question`, or None. A tie goes to the first one observed."""
        scores: dict[str, float] = defaultdict(float)
        for (_, token), vote in self.compute_votes(question).items():
            scores[token] += vote
        top_score = max(scores.values(), default=0)
        winners = [token for token in scores if isclose(scores[token], top_score, rel_tol=1e-12)]
        return min(winners, key=self.vocabulary.index, default=None)

    def _match_all_types(self, window: Tokens) -> Iterator[tuple[CellType, Tokens, float]]:
        """Yield `match_patterns`, then the distinct patterns of each of `extra_cell_types`."""
        yield from match_patterns(window)
        for cell_type, spec in self.extra_specs.items() if window else ():
            patterns = cast(FunctionSelector, spec.selector).function(window) or ()
            for pattern in filter(None, dict.fromkeys(map(tuple, patterns))):
                yield cell_type, pattern, spec.activation

    def _reinforce_token(self, preferences: Preferences, token: str, activation: float) -> None:
        for other_token in preferences:
            preferences[other_token] *= 1 - self.settings.forgetting
        preferences[token] = preferences.get(token, 0) + self.settings.learning_rate * activation

    def _allocate_cell(self, cell_type: CellType, pattern: Tokens) -> Preferences:
        """Return the cell for `pattern`. A full type grows, or at `max_cells` evicts its oldest."""
        cells = self.cells[cell_type]
        if pattern not in cells and len(cells) == self.capacity[cell_type]:
            if self.pool_size == self.settings.max_cells:
                del cells[next(iter(cells))]
            else:
                self.capacity[cell_type] += 1
                self.pool_size += 1
        cells[pattern] = cells.pop(pattern, {})  # Reinserting marks it as most recently written.
        return cells[pattern]

    def _find_near_matches(self, window: Tokens) -> Iterator[tuple[CellType, Tokens, float]]:
        """Yield the context cells that differ from `window` in one position. They share 0.25."""
        patterns = [
            pattern
            for pattern in self.cells[CONTEXT]
            if len(pattern) == len(window) > 1 and sum(map(ne, pattern, window, strict=True)) == 1
        ]
        for pattern in patterns:
            activation = BOOST * (1 - 1 / len(window)) ** self.settings.match_sharpness
            yield CONTEXT, pattern, min(activation, 0.25 / len(patterns))
