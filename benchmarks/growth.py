"""How time and memory grow with the input. Each measurement runs in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.harness import ROOT
from benchmarks.inputs import generate_long_facts, generate_prose, generate_sums
from benchmarks.model import train_model
from benchmarks.results import (
    PeakMemoryMonitor,
    ResultRow,
    build_memory_row,
    build_ratio_row,
    measure_memory_mb,
)
from explorer.runtime.malloc import release_memory
from reverie import read_facts

_FACT_COUNTS = (10_000, 100_000, 1_000_000)
# User time leaves out page faults, which are slow on a virtual machine.
_QUANTITIES = (("time", "s"), ("user time", "s"), ("added memory", "MB"))


def iter_results() -> Iterator[ResultRow]:
    """Yield rows for each tenfold step in size, and for the largest inputs."""
    for job in ("train", "read_facts"):
        values = {count: _measure_in_subprocess(job, count) for count in _FACT_COUNTS}
        for small, large in pairwise(_FACT_COUNTS):
            for index, (quantity, unit) in enumerate(_QUANTITIES):
                description = f"`{job}`, {large:,} facts against {small:,}: {quantity}"
                yield build_ratio_row(
                    description, values[large][index], values[small][index], unit, max_ratio=12
                )
    megabytes = _measure_in_subprocess("words", 1_000_000, repeat_count=1)[-1]
    yield build_memory_row("a million words of 20,000 kinds, trained and asked", megabytes, 900)
    megabytes = _measure_in_subprocess("long_facts", 300_000, repeat_count=1)[-1]
    yield build_memory_row("300,000 facts of 32 tokens, read, trained and asked", megabytes, 2000)


def _measure_in_subprocess(job: str, count: int, repeat_count: int = 3) -> list[float]:
    """Return the median of each of `_QUANTITIES`."""
    command = [sys.executable, "-m", "benchmarks.growth", job, str(count)]
    outputs = [subprocess.check_output(command, cwd=ROOT).split() for _ in range(repeat_count)]
    return [median(map(float, column)) for column in zip(*outputs, strict=True)]


def _run_job(job: str, count: int, path: Path) -> None:
    text = generate_prose(count) if job == "words" else ""
    facts = [] if text else (generate_long_facts if job == "long_facts" else generate_sums)(count)
    path.write_text("\n".join(facts))
    windows = [text[start : start + 40] for start in range(0, 20_000, 40)]
    functions: dict[str, Callable[[], object]] = {
        "train": lambda: train_model(lambda model: model.train(facts)),
        "read_facts": lambda: read_facts(path),
        "words": lambda: train_model(lambda model: model.train_text(text, "word")).predict_many(
            windows
        ),
        "long_facts": lambda: train_model(
            lambda model: model.train(read_facts(path, shape="lines"))
        ).predict(facts[0][:-2]),
    }
    # A small job would otherwise fit in the memory that the setup freed.
    release_memory()
    initial_megabytes = measure_memory_mb(os.getpid())
    with PeakMemoryMonitor(os.getpid()) as peak:
        start, user_start = time.perf_counter(), os.times().user
        functions[job]()
        seconds, user_seconds = time.perf_counter() - start, os.times().user - user_start
    print(seconds, user_seconds, peak.megabytes - initial_megabytes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        _run_job(sys.argv[1], int(sys.argv[2]), Path(directory) / "facts.txt")
