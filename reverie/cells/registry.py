"""`register_cell_type`, the built-in types that use it, and the types that settings select."""

import re

from reverie.cells.context import NEAR_MATCH_TOTAL
from reverie.cells.function_selector import FunctionSelector, MatchFunction
from reverie.cells.matching import EachToken, NewestTokens
from reverie.cells.types import (
    CELL_TYPES,
    CONTEXT,
    CONTEXT_MATCH_ACTIVATION_BOOST,
    LAW_TYPES,
    SLOT,
    CellType,
    CellTypeSpec,
    get_cell_type,
)
from reverie.core.plugins import PluginError, resolve_plugins
from reverie.core.settings import Settings
from reverie.errors import make_value_error
from reverie.validation import validate_float, validate_int

_MIN_ACTIVATION = 1e-6
_MAX_PATTERNS = 64
_MAX_POOL_WEIGHT = 10
# Sums of activations are rounded to this many digits, so that a total of exactly 1 is refused.
_TOTAL_DIGITS = 9


def register_cell_type(
    name: str,
    match: MatchFunction | NewestTokens | EachToken,
    *,
    activation: float = 0.1,
    max_patterns: int = 1,
    pool_weight: int = 1,
    colours: tuple[str, str] | None = None,
) -> None:
    """Add a type of cell, which a model uses if `name` is in its `extra_cell_types`.

    Each distinct pattern gets a cell, which learns and votes in the same way as a pair cell.

    Args:
        name: Lower-case letters, digits, hyphens and underscores, starting with a letter.
        match: A pure function from a non-empty window, a tuple of tokens with the oldest first, to
            a list of patterns. A pattern is a tuple of the window's tokens, in any order. The
            built-in types pass a vectorised selector instead.
        activation: The activation of a cell whose pattern `match` returns.
        max_patterns: The largest number of distinct patterns that the function returns.
        pool_weight: The type's share of `initial_cells`. The built-in weights sum to 10.
        colours: The colours in the light and the dark theme, each as `#rrggbb`. By default they
            are derived from `name`.

    Raises:
        ReverieError: If an argument is invalid, `name` is built in, or the type could outvote a
            taught fact.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        requirement = "lower-case letters, digits, hyphens and underscores, starting with a letter"
        raise make_value_error("The name of a cell type", requirement, name)
    if get_cell_type(name) in (SLOT, *LAW_TYPES):
        raise PluginError(f'The cell type "{name}" is built in. Choose another name.')
    if colours is not None and not _is_colour_pair(colours):
        raise make_value_error("colours", "a pair such as ('#b3261e', '#ff8a80')", colours)
    max_patterns = validate_int("max_patterns", max_patterns, 1, _MAX_PATTERNS)
    if not (callable(match) or isinstance(match, NewestTokens | EachToken)):
        raise make_value_error("match", "a function from a window to a list of patterns", match)
    activation = validate_float(
        "activation", activation, _MIN_ACTIVATION, CONTEXT_MATCH_ACTIVATION_BOOST
    )
    spec = CellTypeSpec(
        match
        if isinstance(match, NewestTokens | EachToken)
        else FunctionSelector(name, match, max_patterns),
        activation,
        # The weights of `EachToken` halve, so they sum to less than 2.
        activation * (2 if isinstance(match, EachToken) else max_patterns),
        validate_int("pool_weight", pool_weight, 1, _MAX_POOL_WEIGHT),
        colours,
    )
    if name not in map(str, CellType):
        _validate_total_activation({name: spec})
    CELL_TYPES.register(name, spec)


def select_cell_types(settings: Settings) -> dict[CellType, CellTypeSpec]:
    """Return the non-slot types of `settings`: the built-in ones, then `extra_cell_types`.

    Raises:
        PluginError: If an extra type is missing or built in, or together they could outvote a
            taught fact.
    """
    for name in settings.extra_cell_types:
        if name in map(str, CellType):
            raise PluginError(f'The cell type "{name}" is built in, so it cannot be an extra one.')
    resolve_plugins(settings.plugin_references)
    specs = {name: CELL_TYPES.get(name) for name in CELL_TYPES.get_built_in_names()}
    if extra_specs := {name: CELL_TYPES.get(name) for name in settings.extra_cell_types}:
        _validate_total_activation(extra_specs)
    return {get_cell_type(name): spec for name, spec in (specs | extra_specs).items()}


def list_pool_types(settings: Settings) -> list[CellType]:
    """Return the types that learn by writing preferences under `settings`, in display order."""
    names = [*CELL_TYPES.get_built_in_names(), *settings.extra_cell_types]
    return [*map(get_cell_type, names), SLOT]


def compute_initial_sizes(
    settings: Settings, specs: dict[CellType, CellTypeSpec]
) -> dict[CellType, int]:
    """Return the initial number of cells of each of `specs` under `settings`."""
    count = settings.initial_cells - settings.slot_cell_count
    total_weight = sum(spec.pool_weight for spec in specs.values())
    sizes = {
        cell_type: count * spec.pool_weight // total_weight for cell_type, spec in specs.items()
    }
    sizes[CONTEXT] += count - sum(sizes.values())
    return sizes


def _validate_total_activation(extra_specs: dict[str, CellTypeSpec]) -> None:
    """Raise PluginError unless the partial votes, with `extra_specs`, stay below an exact match."""
    partial_names = [name for name in CELL_TYPES.get_built_in_names() if name != str(CONTEXT)]
    built_in_total = sum(CELL_TYPES.get(name).max_total_activation for name in partial_names)
    limit = round(CONTEXT_MATCH_ACTIVATION_BOOST - NEAR_MATCH_TOTAL - built_in_total, _TOTAL_DIGITS)
    total = round(sum(spec.max_total_activation for spec in extra_specs.values()), _TOTAL_DIGITS)
    if total >= limit:
        names = " and ".join(f'"{name}"' for name in extra_specs)
        noun = "cell type" if len(extra_specs) == 1 else "cell types"
        raise PluginError(
            f"The {noun} {names} could outvote a taught fact: activation × max_patterns totals "
            f"{total:g}, and must be below {limit:g}."
        )


def _is_colour_pair(colours: object) -> bool:
    return (
        isinstance(colours, tuple)
        and len(colours) == 2
        and all(isinstance(text, str) and re.fullmatch("#[0-9a-fA-F]{6}", text) for text in colours)
    )


register_cell_type("sensory", NewestTokens(1), activation=0.1)
register_cell_type("pair", NewestTokens(2), activation=0.3, pool_weight=2)
register_cell_type("trace", EachToken(first_age=1), activation=0.02)
register_cell_type(
    "context", NewestTokens(None), activation=CONTEXT_MATCH_ACTIVATION_BOOST, pool_weight=6
)
CELL_TYPES.seal_built_ins()
