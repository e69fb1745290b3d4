"""Differences between JSON values. `explorer/frontend/src/patches.js` applies them.

A patch is one of:
    `[value]`: replace the value.
    `[]`: delete the key.
    `[prefix_length, suffix_length, text]`: replace the middle of a string. Lengths are in UTF-16
        code units, as in JavaScript.
    `{key: patch}`: patch the entries of an object, or of an array by index.
"""

from collections.abc import Mapping
from typing import Any

type Patch = list[Any] | dict[str, Patch]

_MIN_SPLICED_LENGTH = 64


def compute_patch(old: object, new: object) -> Patch:
    """Return the patch that turns the JSON value `old` into `new`. Neither is modified."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _compute_object_patch(old, new)
    if isinstance(old, list) and isinstance(new, list):
        # A list of scalars is shorter whole than by index.
        if len(old) == len(new) and any(isinstance(item, list | dict) for item in new):
            return {
                str(index): compute_patch(old_item, new_item)
                for index, (old_item, new_item) in enumerate(zip(old, new, strict=True))
                if old_item != new_item
            }
    elif isinstance(old, str) and isinstance(new, str) and len(new) >= _MIN_SPLICED_LENGTH:
        # Slicing a subclass such as Markup runs in Python.
        old, new = str.__str__(old), str.__str__(new)
        prefix_length = _measure_common_prefix(old, new)
        suffix_length = _measure_common_prefix(old[prefix_length:][::-1], new[prefix_length:][::-1])
        end = len(new) - suffix_length
        return [
            _count_code_units(new[:prefix_length]),
            _count_code_units(new[end:]),
            new[prefix_length:end],
        ]
    return [new]


def _compute_object_patch(old: Mapping[str, object], new: Mapping[str, object]) -> Patch:
    patch: dict[str, Patch] = {key: [] for key in old if key not in new}
    for key, value in new.items():
        if key not in old:
            patch[key] = [value]
        elif old[key] != value:
            patch[key] = compute_patch(old[key], value)
    return patch


def _measure_common_prefix(first: str, second: str) -> int:
    # Binary search compares in C, where a loop over characters would run in Python.
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first.startswith(second[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def _count_code_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
