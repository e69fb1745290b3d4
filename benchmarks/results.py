"""Timing, memory measurement, and the rows of the table of results."""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil


class ResultRow(NamedTuple):
    """One row of the table. Every column but `is_met` is text."""

    description: str
    measured: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool = True


def build_ratio_row(
    description: str, measured: float, baseline: float, unit: str, max_ratio: float | None = None
) -> ResultRow:
    """Return a row that compares two costs. It is met if their ratio is at most `max_ratio`."""
    ratio = measured / baseline
    return ResultRow(
        description,
        _format_quantity(measured, unit),
        _format_quantity(baseline, unit),
        _format_ratio(ratio),
        "" if max_ratio is None else _format_ratio(max_ratio),
        max_ratio is None or ratio <= max_ratio,
    )


def build_memory_row(description: str, megabytes: float, max_megabytes: int) -> ResultRow:
    """Return a row that is met if `megabytes` is under `max_megabytes`."""
    target = f"under {max_megabytes:,} MB"
    return ResultRow(
        description, f"{megabytes:,.0f} MB", target=target, is_met=megabytes < max_megabytes
    )


def measure_seconds(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median duration of `repeat_count` calls of `function`."""
    durations = []
    for _ in range(repeat_count):
        gc.collect()
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return median(durations)


def measure_memory_mb(pid: int) -> float:
    """Return the resident memory of the process `pid` and its children."""
    root, total_bytes = psutil.Process(pid), 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total_bytes += process.memory_info().rss
    return total_bytes / 1e6


class PeakMemoryMonitor:
    """A context manager that samples a process's resident memory, and keeps the maximum."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._process, self._stopped = psutil.Process(pid), threading.Event()

    def __enter__(self) -> PeakMemoryMonitor:
        threading.Thread(target=self._sample).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def _sample(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self._stopped.wait(0.005):
                self.megabytes = max(self.megabytes, self._process.memory_info().rss / 1e6)


def _format_quantity(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 20 else f"{value:.3g} {unit}"


def _format_ratio(ratio: float) -> str:
    return f"{1 / ratio:.1f} times as fast" if ratio < 1 else f"{ratio:.1f} times"
