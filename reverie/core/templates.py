"""Slot templates: fixed tokens and wildcards."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import numpy as np

from reverie.core.binding_rules import BINDING_RULES, ORDERED, SORTED, BindingRule, sort_tokens
from reverie.core.tokens import (
    MAX_FACT_TOKENS,
    Tokens,
    clean_token,
    format_token,
    quote,
    split_lexemes,
    unquote,
)
from reverie.errors import ReverieError, make_value_error
from reverie.storage.arrays import Array

SLOT_WILDCARD = -1

_TokenGetter = Callable[[Tokens], Tokens]


@dataclass(frozen=True)
class Template:
    """The pattern that a slot cell matches. Each element is a token or `SLOT_WILDCARD`.

    >>> Template.parse("*+*=").bind(("2", "+", "1", "="))
    ('2', '1')
    """

    elements: tuple[str | int, ...]
    binding_rule: str = ORDERED
    """The name of the rule that maps the tokens at the wildcards to the key of a row."""
    groups: tuple[tuple[int, ...], ...] = ()
    """The groups of interchangeable wildcard indices, if discovery found only partial symmetry."""
    _rule: BindingRule = field(init=False)
    """Resolved once, so that trained cells and a `Prediction` keep the function of their keys."""
    _get_key: _TokenGetter = field(init=False, compare=False)

    def __post_init__(self) -> None:
        rule = BINDING_RULES.get(self.binding_rule)
        # The ordered and sorted keys cost less to compute again than to store.
        get_key = rule.get_key_cache().__getitem__ if self.has_opaque_keys else rule.key_function
        vars(self).update(_rule=rule, _get_key=get_key)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the rule as its name, which must be registered when unpickling."""
        return type(self), (self.elements, self.binding_rule, self.groups)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @classmethod
    def parse(cls, source: object) -> Template:
        """Return the ordered template that `source` describes.

        Args:
            source: Text in which a bare `*` is a wildcard, a sequence of elements, or a template.

        Raises:
            ReverieError: If `source` has another type, is an instance of a subclass, has no
                wildcard or is too long.
        """
        if isinstance(source, Template):
            if type(source) is not Template:
                raise ReverieError(
                    f"{type(source).__name__} is a subclass of Template, whose overrides the "
                    "model would not call. To change which bindings share a row, call "
                    "reverie.register_binding_rule(name, key_function) and set slot_binding_rule."
                )
            return cls(source.elements)
        elements: list[str | int]
        if isinstance(source, str):
            elements = [
                SLOT_WILDCARD if lexeme == "*" else unquote(lexeme)
                for lexeme in split_lexemes(source)
            ]
        elif isinstance(source, Sequence) and not isinstance(source, bytes):
            elements = [
                SLOT_WILDCARD if element == SLOT_WILDCARD else clean_token(element)
                for element in source
            ]
        else:
            raise make_value_error("A template", "text such as '* + * ='", source)
        if SLOT_WILDCARD not in elements:
            raise make_value_error(
                "A template", "text with a wildcard *, such as '* + * ='", source
            )
        if len(elements) >= MAX_FACT_TOKENS:
            raise ReverieError(
                f"A template may have at most {MAX_FACT_TOKENS - 1} positions, "
                f"but this has {len(elements):,}."
            )
        return cls(tuple(elements))

    def __str__(self) -> str:
        return " ".join(map(_format_element, self.elements))

    def __repr__(self) -> str:
        if self.has_opaque_keys:
            return f"Template({str(self)!r}, binding_rule={self.binding_rule!r})"
        groups = f", groups={self.groups}" if self.groups else ""
        return f"Template({str(self)!r}, symmetric={self.symmetric}{groups})"

    def __len__(self) -> int:
        return len(self.elements)

    @property
    def symmetric(self) -> bool:
        """Whether the rule is `sorted`, for all wildcards or within `groups`."""
        return self.binding_rule == SORTED

    @property
    def shares_rows(self) -> bool:
        """Whether different tokens at the wildcards may have the same key."""
        return self.binding_rule != ORDERED

    @property
    def has_opaque_keys(self) -> bool:
        """Whether keys are known only by calling the rule, so `fill` cannot take one.

        Ordered and sorted keys can instead be computed from token ids, by `sort_bindings`.
        """
        return self.binding_rule not in (ORDERED, SORTED)

    @cached_property
    def wildcards(self) -> tuple[int, ...]:
        """The positions of the wildcards."""
        return tuple(i for i, element in enumerate(self.elements) if element == SLOT_WILDCARD)

    @cached_property
    def fixed(self) -> tuple[tuple[int, str], ...]:
        """Each fixed position with its token."""
        return tuple(
            (i, element) for i, element in enumerate(self.elements) if isinstance(element, str)
        )

    def find_mismatches(self, question: Tokens) -> list[int]:
        """Return the fixed positions at which `question`, of the template's length, differs."""
        return [position for position, token in self.fixed if question[position] != token]

    def match_values(self, question: Tokens) -> Tokens | None:
        """Return the tokens of `question` at the wildcards, or None if it does not match."""
        size, get_fixed, fixed, get_values = self._matcher
        matches = len(question) == size and get_fixed(question) == fixed
        return get_values(question) if matches else None

    @cached_property
    def _matcher(self) -> tuple[int, _TokenGetter, Tokens, _TokenGetter]:
        get_fixed = _make_token_getter([position for position, _ in self.fixed])
        return (
            len(self),
            get_fixed,
            tuple(token for _, token in self.fixed),
            _make_token_getter(self.wildcards),
        )

    def bind(self, question: Tokens) -> Tokens | None:
        """Return the key of the wildcard values of `question`, or None on a mismatch."""
        values = self.match_values(question)
        return None if values is None else self.to_binding(values)

    @property
    def symmetric_groups(self) -> tuple[tuple[int, ...], ...]:
        """The groups of wildcard indices whose values are sorted."""
        if self.symmetric and not self.groups:
            return (tuple(range(len(self.wildcards))),)
        return self.groups

    def with_groups(self, groups: tuple[tuple[int, ...], ...]) -> Template:
        """Return a template that is symmetric within each of `groups` of wildcard indices."""
        is_fully_symmetric = groups == (tuple(range(len(self.wildcards))),)
        rule = SORTED if groups else ORDERED
        return Template(self.elements, rule, () if is_fully_symmetric else groups)

    def to_binding(self, values: Tokens) -> Tokens:
        """Return the key of the wildcard `values`. Raises `PluginError` if the rule fails."""
        if not self.groups:
            return self._get_key(values)
        binding = list(values)
        for group in self.groups:
            ordered = sort_tokens(tuple(values[i] for i in group))
            for index, value in zip(group, ordered, strict=True):
                binding[index] = value
        return tuple(binding)

    def sort_bindings(self, bindings: Array) -> Array:
        """Sort the ids in `bindings`, of shape (wildcards, bindings), in place by group."""
        for group in map(list, self.symmetric_groups):
            bindings[group] = np.sort(bindings[group], axis=0)
        return bindings

    def fill(self, values: Iterable[str]) -> Tokens:
        """Return the question that has `values` at the wildcards."""
        remaining = iter(values)
        return tuple(
            element if isinstance(element, str) else next(remaining) for element in self.elements
        )

    def format_binding(self, binding: Tokens) -> str:
        """Return `binding` as `(2, 1)` if ordered, `{1, 2}` if sorted, and otherwise `[1, 2]`."""
        names = list(map(format_token, binding))
        if self.has_opaque_keys:
            return f"[{', '.join(names)}]"
        if self.symmetric and not self.groups:
            return f"{{{', '.join(names)}}}"
        for first, *others in self.groups:
            names[first] = f"{{{', '.join(names[i] for i in (first, *others))}}}"
        grouped_indices = {index for _, *others in self.groups for index in others}
        items = [name for index, name in enumerate(names) if index not in grouped_indices]
        return f"({', '.join(items)})"


def select_template(templates: Sequence[Template], requested: str | Template | None) -> Template:
    """Return the one of `templates` that equals `requested`, ignoring its binding rule.

    `requested` may be None if there is exactly one template. Raises `ReverieError` if it does not
    identify exactly one.
    """
    elements = None if requested is None else Template.parse(requested).elements
    matches = [template for template in templates if elements in (None, template.elements)]
    if not templates:
        raise ReverieError("The model has no template yet.")
    if len(matches) != 1:
        choices = ", ".join(repr(str(template)) for template in templates)
        raise make_value_error("template", f"one of this model's templates ({choices})", requested)
    return matches[0]


def find_nearest_template(templates: Iterable[Template], question: Tokens) -> Template | None:
    """Return the one of `templates` closest to the possibly unfinished `question`, or None.

    A template that `question` is a prefix of comes first, then the one that shares the most fixed
    tokens with it, at any position.
    """

    def compute_distance(template: Template) -> tuple[bool, int, int, int]:
        mismatch_count = sum(
            question[i] != token for i, token in template.fixed if i < len(question)
        )
        length_difference = len(question) - len(template)
        error_count = mismatch_count + max(length_difference, 0)
        shared_count = sum(token in question for _, token in template.fixed)
        return error_count > 0, -shared_count, error_count, abs(length_difference)

    return min(templates, key=compute_distance, default=None)


def _make_token_getter(positions: Sequence[int]) -> _TokenGetter:
    """Return a function that selects `positions`. It is several times faster than a loop."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def _format_element(element: str | int) -> str:
    if not isinstance(element, str):
        return "*"
    return quote(element) if element == "*" else format_token(element)
