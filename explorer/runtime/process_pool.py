"""The worker processes that run slow jobs."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any

# One core is left to the server, so that clicks are answered while workers are busy.
SHARED_WORKER_COUNT = min(max((os.process_cpu_count() or 2) - 1, 1), 4)
# ProcessPoolExecutor raises ValueError above this on Windows.
_MAX_WINDOWS_WORKERS = 61


def get_worker_count(requested: int | None = None) -> int:
    """Return `requested`, or else the CPUs that this process may use; at most 61 on Windows."""
    count = requested or os.process_cpu_count() or 1
    return min(count, _MAX_WINDOWS_WORKERS) if sys.platform == "win32" else count


def create_process_pool(worker_count: int) -> ProcessPoolExecutor:
    """Return a pool of `worker_count` low-priority processes that exit with this one."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(get_worker_count(worker_count), context, _start_worker)


class SharedProcessPool(Executor):
    """A pool that starts with its first job, and restarts if the system has killed a worker."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._futures: list[Future[Any]] = []

    def submit[Result](
        self, job: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> Future[Result]:
        with self._lock:
            self._pool = self._pool or create_process_pool(SHARED_WORKER_COUNT)
            try:
                future = self._pool.submit(job, *args, **kwargs)
            except BrokenExecutor:
                self._pool = create_process_pool(SHARED_WORKER_COUNT)
                future = self._pool.submit(job, *args, **kwargs)
            self._futures = [*(future for future in self._futures if not future.done()), future]
            return future

    def shutdown_if_idle(self) -> None:
        """Stop the processes, to free their memory, if no job has run since the last call."""
        with self._lock:
            if not self._futures:
                self.shutdown(wait=False)
            self._futures = [future for future in self._futures if not future.done()]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait, cancel_futures=cancel_futures)


def _start_worker() -> None:
    # PyTorch reads this when it is imported, and would otherwise take every core.
    os.environ["OMP_NUM_THREADS"] = "1"
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
