"""Memoization for caches that threads share."""

from collections.abc import Callable, Hashable, MutableMapping
from contextlib import suppress
from threading import Lock
from typing import Any


def get_or_compute[Result](
    cache: MutableMapping[Hashable, Any], lock: Lock, key: Hashable, compute: Callable[[], Result]
) -> Result:
    """Return `cache[key]`, storing `compute()` there first if it is missing.

    `lock` guards `cache` but not `compute`, so two threads may both compute a value.
    """
    result: Result
    with lock, suppress(KeyError):
        result = cache[key]
        return result
    result = compute()
    with lock:
        cache[key] = result
    return result
