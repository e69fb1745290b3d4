"""Binding rules: the functions that map a slot's bound tokens to the key of its row."""

import reprlib
from collections.abc import Callable
from numbers import Integral
from threading import Lock, RLock
from typing import Any
from weakref import ref

from reverie.core.plugins import PluginError, Registry, guard_plugin
from reverie.core.tokens import Tokens, get_sort_key
from reverie.errors import make_value_error

ORDERED, SORTED, CYCLIC = "ordered", "sorted", "cyclic"

type KeyFunction = Callable[[Tokens], tuple[str | int, ...]]


class BindingRule:
    """One registration of a key function. It compares by identity, because a name can be reused."""

    def __init__(self, name: str, key_function: KeyFunction) -> None:
        self.name = name
        self.key_function = key_function
        self._cache_reference: ref[KeyCache] | None = None
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return BindingRule, (self.name, self.key_function)

    def get_key_cache(self) -> KeyCache:
        """Return the cache that all users of this rule share. It is freed with the last of them."""
        with self._lock:
            cache = None if self._cache_reference is None else self._cache_reference()
            if cache is None:
                cache = KeyCache(self)
                self._cache_reference = ref(cache)
            return cache

    def compute_key(self, tokens: Tokens) -> Tokens:
        """Return the key of `tokens`, with integers as text.

        Raises:
            PluginError: If `key_function` raises an exception or returns an invalid key.
        """
        with guard_plugin(BINDING_RULES.kind, self.name, tokens):
            key: object = self.key_function(tokens)
            if isinstance(key, tuple) and all(map(_is_key_item, key)):
                return tuple(map(str, key))
            raise PluginError(
                f'The binding rule "{self.name}" must return a tuple of non-empty strings or '
                f"integers, but returned {reprlib.repr(key)} for {reprlib.repr(tokens)}."
            )


class KeyCache(dict[Tokens, Tokens]):
    """The key of each binding under one rule, computed on first access."""

    def __init__(self, rule: BindingRule) -> None:
        self._rule = rule
        # Templates train in parallel, and a key function need not be thread-safe.
        self._lock = RLock()

    def __missing__(self, tokens: Tokens) -> Tokens:
        with self._lock:
            if (key := self.get(tokens)) is None:
                key = self[tokens] = self._rule.compute_key(tokens)
            return key


BINDING_RULES = Registry[BindingRule]("binding rule")


def register_binding_rule(name: str, key_function: KeyFunction) -> None:
    """Add a binding rule, which the setting `slot_binding_rule` can then name.

    Bindings with equal keys share one row of preferences. After a name is registered again,
    each model that uses it retrains from its history at its next call.

    Args:
        name: The name by which settings, saved runs and links refer to the rule.
        key_function: A deterministic function from the tuple of tokens at a template's wildcards
            to a tuple of any length. Each item is a non-empty string or an integer, which stands
            for its text. It is called once for each distinct binding.

    Raises:
        ReverieError: If `name` is malformed or built in, or `key_function` is not callable.
    """
    if not callable(key_function):
        raise make_value_error(
            f"The key_function of the binding rule {name!r}", "callable", key_function
        )
    BINDING_RULES.register(name, BindingRule(name, key_function))


def sort_tokens(tokens: Tokens) -> Tokens:
    """Return `tokens` in display order."""
    return tuple(sorted(tokens, key=get_sort_key))


def _find_minimum_rotation(tokens: Tokens) -> Tokens:
    rotations = (tokens[index:] + tokens[:index] for index in range(len(tokens)))
    return min(rotations, key=lambda rotation: list(map(get_sort_key, rotation)))


def _is_key_item(item: object) -> bool:
    return bool(item) if isinstance(item, str) else isinstance(item, Integral)


register_binding_rule(ORDERED, tuple)
register_binding_rule(SORTED, sort_tokens)
register_binding_rule(CYCLIC, _find_minimum_rotation)
BINDING_RULES.seal_built_ins()
