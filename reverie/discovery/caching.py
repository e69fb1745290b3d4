"""Memoisation in a dictionary of bounded size."""

from collections.abc import Callable
from typing import Any

_MAX_CACHE_ENTRIES = 20_000


def get_cached[Key, Result, *Arguments](
    cache: dict[Key, Any], key: Key, compute: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    """Return `cache[key]`, which is first set to `compute(*arguments)` if it is missing."""
    result: Result | None = cache.get(key)
    if result is None:
        if len(cache) >= _MAX_CACHE_ENTRIES:
            cache.clear()
        result = cache[key] = compute(*arguments)
    return result
