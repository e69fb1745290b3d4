"""Validate a challenge's `may_change` and `goal` without searching for a solution."""

import re
from collections.abc import Collection

from explorer.lessons.metrics import AMOUNTS, compute_metric
from explorer.lessons.run_diff import CHANGEABLE_KEYS
from explorer.lessons.schema import Challenge
from explorer.ui.context import RenderContext
from reverie import ReverieError
from reverie.core.setting_specs import SETTING_SPECS
from reverie.core.tokens import format_tokens
from reverie.model.scoring import BASES

_ENUMERATIONS: dict[str, Collection[str]] = {
    "basis": BASES,
    "taught_amount": AMOUNTS,
    "held_out_amount": AMOUNTS,
    "symmetric": ("yes", "no"),
}
_COUNT = ("0|[1-9][0-9]{0,17}", "a whole number, 0 or more")
_PERCENTAGE = ("(100|[1-9]?[0-9])%", 'a percentage such as "50%"')
_NUMBER = (r"[0-9][0-9,]*(\.[0-9]*[1-9])?(e[+-][0-9]+)?", "a number with no trailing zeros")
_FACT_NUMBER = ("never|[1-9][0-9]{0,2}(,[0-9]{3})*", 'a fact number such as "1,200", or "never"')
_FORMATS = {
    **dict.fromkeys(("window_tokens", "slot_cells", "epochs", "pool", "rows"), _COUNT),
    **dict.fromkeys(("facts_so_far", "template_count", "taught", "taught_known"), _COUNT),
    **dict.fromkeys(("held_out", "held_out_known", "held_out_wrong"), _COUNT),
    **dict.fromkeys(("ngram_right", "problems"), _COUNT),
    **dict.fromkeys(("forgetting", "ceiling", "expected_ceiling"), _PERCENTAGE),
    **dict.fromkeys(("score", "slot_vote", "learning_rate"), _NUMBER),
    **dict.fromkeys(("law_found_at", "symmetry_found_at"), _FACT_NUMBER),
}
# The `may_change` keys that can affect a metric. Metrics that are not listed depend on any key.
_DEPENDENCIES: dict[str, set[str]] = {
    "held_out": set(),
    "epochs": {"epochs"},
    "forgetting": {"forgetting"},
    "learning_rate": {"learning_rate"},
    "slot_cells": {"slot_cell_fraction", "initial_cells"},
    "facts_so_far": {"facts", "epochs"},
    **{
        name: {"facts"}
        for name in ("window", "window_tokens", "truth", "taught", "ceiling", "expected_ceiling")
    },
}


def validate_challenge(challenge: Challenge, context: RenderContext) -> None:
    """Check that the student may change something, and that each goal is in its metric's range.

    Args:
        challenge: The challenge to validate.
        context: The end of the run that the challenge starts from.

    Raises:
        ReverieError: If `may_change` is empty or has an unknown key, or a goal is unreachable.
    """
    unknown_keys = [key for key in challenge.may_change if key not in CHANGEABLE_KEYS]
    if unknown_keys or not challenge.may_change:
        actual = repr(unknown_keys[0][:40]) if unknown_keys else "an empty list"
        raise ReverieError(
            f"challenge.may_change must list keys from {', '.join(CHANGEABLE_KEYS)}, "
            f"but got {actual}."
        )
    for name, goal in challenge.goal.items():
        if constraint := _find_violated_constraint(name, str(goal), challenge, context):
            raise ReverieError(
                f"challenge.goal.{name} can never be {str(goal)[:40]}: it is {constraint}."
            )
    total = sum(int(challenge.goal.get(name, 0)) for name in ("held_out_known", "held_out_wrong"))
    if total and total > (held_out_count := int(compute_metric("held_out", context))):
        raise ReverieError(
            f"challenge.goal can never be met: held_out_known and held_out_wrong add up to "
            f"{total}, and held_out is {held_out_count}."
        )


def _find_violated_constraint(
    name: str, goal: str, challenge: Challenge, context: RenderContext
) -> str | None:
    """Return a description of the range of metric `name` if `goal` is outside it."""
    if name in _ENUMERATIONS and goal not in _ENUMERATIONS[name]:
        return f"one of {', '.join(_ENUMERATIONS[name])}"
    if name in _FORMATS and not re.fullmatch(_FORMATS[name][0], goal):
        return _FORMATS[name][1]
    if goal == (initial_value := compute_metric(name, context)):
        return None
    if name in _DEPENDENCIES and _DEPENDENCIES[name].isdisjoint(challenge.may_change):
        return f"{initial_value}, and no key in may_change affects it"
    if name in ("learning_rate", "epochs"):
        spec = SETTING_SPECS[name]
        if not spec.minimum <= float(goal.replace(",", "")) <= spec.maximum:
            return f"from {spec.minimum:g} to {spec.maximum:g}"
    if name.startswith("held_out_"):
        held_out_count = int(compute_metric("held_out", context))
        if not held_out_count:
            return f"{initial_value}, because no question is held out"
        if name != "held_out_amount" and int(goal) > held_out_count:
            return f"at most held_out, which is {held_out_count}"
    if "facts" in challenge.may_change:
        return None
    if name == "taught_known":
        training_count = int(compute_metric("taught", context))
        if int(goal) > training_count:
            return f"at most taught, which is {training_count}"
    if name == "answer" and goal not in _collect_possible_answers(context):
        return 'a token of the taught facts or of the window, or "nothing"'
    return None


def _collect_possible_answers(context: RenderContext) -> set[str]:
    split = context.trained_run.syllabus
    sequences = [
        context.question,
        *split.taught,
        *(passage.tokens for passage in split.text_segments),
    ]
    tokens = {token for sequence in sequences for token in sequence}
    return {"nothing", *(format_tokens([token]) for token in tokens)}
