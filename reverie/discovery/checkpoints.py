"""The geometric schedule of fact counts at which discovery refits."""

from bisect import bisect_right
from functools import cache

from reverie.discovery.fact_arrays import NO_STEP, FactArrays

# Template induction is cheap and must not miss a small final template; fitting laws is costly.
TEMPLATE_GROWTH_FACTOR = 1.01
LAW_GROWTH_FACTOR = 1.1
# Every fact count up to this one is a checkpoint.
_MAX_CONSECUTIVE_CHECKPOINT = 100


def find_checkpoints(taught_count: int, growth_factor: float) -> tuple[int, int]:
    """Return the fact counts of the last checkpoint up to `taught_count`, and of the next one.

    `growth_factor` is the ratio between the fact counts of consecutive checkpoints.
    """
    schedule = _build_schedule(growth_factor)
    next_index = bisect_right(schedule, taught_count)
    return schedule[next_index - 1], schedule[next_index]


def locate_checkpoint(facts: FactArrays, step: int, growth_factor: float) -> tuple[int, int]:
    """Return the fact count at the last checkpoint, and the step of the next one or `NO_STEP`.

    Args:
        facts: The facts that are counted.
        step: The current step.
        growth_factor: The ratio between the fact counts of consecutive checkpoints.
    """
    fact_count, next_count = find_checkpoints(facts.count_taught(step), growth_factor)
    return fact_count, facts.get_step(next_count - 1)


@cache
def _build_schedule(growth_factor: float) -> tuple[int, ...]:
    counts = list(range(_MAX_CONSECUTIVE_CHECKPOINT + 1))
    while counts[-1] < NO_STEP // 2:
        counts.append(max(counts[-1] + 1, int(counts[-1] * growth_factor)))
    return tuple(counts)
