"""How much `explorer.show(model, live=True)` slows a training loop while a browser watches it."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from multiprocessing.connection import Connection
from statistics import median

from benchmarks.harness import IDLE_PLAYER, create_page, launch_chromium
from benchmarks.inputs import generate_sums
from benchmarks.results import ResultRow, build_ratio_row
from explorer.hosts.live.server_process import ServerProcess
from reverie import Reverie

_MAX_RATIO = 1.2
_REPEAT_COUNT = 3
_LOAD_TIMEOUT_MS = 120_000
# The number of facts trained before the loop and in it, and the bound on their operands.
_MODEL_SIZES = ((100, 20_000, 10), (200_000, 2000, 1000))


def iter_results() -> Iterator[ResultRow]:
    """Yield, for each size of model, the loop's time with a tab that follows and one that plays."""
    for fact_count, loop_count, max_operand in _MODEL_SIZES:
        total_count = fact_count + loop_count
        sums = generate_sums(min(total_count, max_operand**2), max_operand)
        facts = list(islice(cycle(sums), total_count))
        seconds: dict[str, list[float]] = {"": [], "follows": [], "plays": []}
        # Interleaved, so that a drift in the machine's speed affects every case alike.
        for _ in range(_REPEAT_COUNT):
            for activity, durations in seconds.items():
                durations.append(_measure_loop(facts[:fact_count], facts[fact_count:], activity))
        baseline = median(seconds.pop(""))
        for activity, durations in seconds.items():
            description = (
                f"predict, then train, on {loop_count:,} sums after {fact_count:,}, "
                f"while a live tab {activity}, against unwatched"
            )
            yield build_ratio_row(description, median(durations), baseline, "s", _MAX_RATIO)


def _measure_loop(initial_facts: Sequence[str], facts: Sequence[str], activity: str) -> float:
    """Return the loop's duration. It has a process of its own, as a user's script does."""
    context = multiprocessing.get_context("spawn")
    connection, child_connection = context.Pipe()
    arguments = (child_connection, initial_facts, facts, bool(activity))
    process = context.Process(target=_run_script, args=arguments, daemon=True)
    process.start()
    child_connection.close()
    url = connection.recv()
    with launch_chromium() as browser:
        if url:
            page = create_page(browser)
            page.goto(url)
            page.wait_for_selector(IDLE_PLAYER, timeout=_LOAD_TIMEOUT_MS)
            if activity == "plays":
                page.get_by_role("button", name="Play", exact=True).click()
        connection.send(None)
        seconds: float = connection.recv()
    process.join()
    return seconds


def _run_script(
    connection: Connection, initial_facts: Sequence[str], facts: Sequence[str], is_watched: bool
) -> None:
    model = Reverie()
    model.train(initial_facts)
    model.predict("1 + 2 =")
    server = ServerProcess(model) if is_watched else None
    connection.send(server and server.url)
    connection.recv()
    start = time.perf_counter()
    for fact in facts:
        model.predict(fact.rpartition(" ")[0])
        model.train([fact])
    connection.send(time.perf_counter() - start)
    if server:
        server.stop()
