"""Runs jobs on a `concurrent.futures` executor, and collects their rows as they finish."""

import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from reverie.core.plugins import dump_plugins, restore_plugins
from reverie.errors import ReverieError

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Job = Callable[[], list[Row]]
"""For a process pool, a job must be picklable."""

_PROGRESS_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class _JobWithPlugins:
    """A job that takes this process's plug-ins along if an executor pickles it."""

    job: Job
    get_plugin_data: Callable[[], bytes]

    def __call__(self) -> list[Row]:
        return self.job()

    def __reduce__(self) -> tuple[Any, ...]:
        # `job` stays pickled until the plug-ins that its settings name have been restored.
        return partial, (_run_pickled_job, self.get_plugin_data(), pickle.dumps(self.job))


def _run_pickled_job(plugin_data: bytes, pickled_job: bytes) -> list[Row]:
    restore_plugins(plugin_data)
    job: Job = pickle.loads(pickled_job)
    return job()


class JobRunner:
    """Submits jobs from a background thread, which starts on construction.

    Attributes:
        job_count: The number of jobs.
        completed_count: The number of jobs that have returned their rows.
        error: The first failure, which cancels the remaining jobs. A job's ReverieError is kept
            as it is. Any other exception is the `__cause__` of a ReverieError that names it.
        is_cancelled: Whether `cancel` was called or a job failed.
    """

    def __init__(
        self, jobs: Sequence[Job], executor: Executor | None = None, max_in_flight: int = 2
    ) -> None:
        """Start `jobs` on `executor`, or else on one private thread.

        At most `max_in_flight` jobs are submitted at a time, so runners can share an executor.
        """
        self.job_count, self.completed_count = len(jobs), 0
        self.error: Exception | None = None
        self.is_cancelled = False
        self._rows_by_job: dict[int, list[Row]] = {}
        self._pending_futures: set[Future[list[Row]]] = set()
        self._submit_permits = threading.Semaphore(max_in_flight)
        self._thread = threading.Thread(
            target=self._submit_jobs, args=(jobs, executor, max_in_flight), daemon=True
        )
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self.is_cancelled

    def build_table(self) -> pd.DataFrame:
        """Return the rows of the completed jobs, in job order."""
        import pandas as pd

        completed_jobs = sorted(self._rows_by_job.copy().items())
        return pd.DataFrame([row for _, rows in completed_jobs for row in rows])

    def cancel(self) -> None:
        """Start no more jobs. Completed and running jobs keep their rows."""
        self.is_cancelled = True
        for future in self._pending_futures.copy():
            future.cancel()

    def wait(self, on_progress: Callable[[int], object] | None = None) -> pd.DataFrame:
        """Block until no job is left, and return `build_table()`.

        `on_progress` is called periodically with `completed_count`.

        Raises:
            ReverieError: If a job failed.
        """
        try:
            while self._thread.is_alive():
                self._thread.join(_PROGRESS_INTERVAL_SECONDS)
                if on_progress:
                    on_progress(self.completed_count)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self.error:
            raise self.error
        return self.build_table()

    def _submit_jobs(
        self, jobs: Sequence[Job], shared_executor: Executor | None, max_in_flight: int
    ) -> None:
        executor = shared_executor or ThreadPoolExecutor(1)
        get_plugin_data = cache(dump_plugins)
        for index, job in enumerate(jobs):
            self._submit_permits.acquire()
            if self.is_cancelled:
                self._submit_permits.release()
                break
            try:
                future = executor.submit(_JobWithPlugins(job, get_plugin_data))
            except RuntimeError as error:
                self._record_failure(error)
                self._submit_permits.release()
                break
            self._pending_futures.add(future)
            future.add_done_callback(partial(self._collect_result, index))
        # Every permit is free only after the last callback has run.
        for _ in range(max_in_flight):
            self._submit_permits.acquire()
        if shared_executor is None:
            executor.shutdown()

    def _collect_result(self, index: int, future: Future[list[Row]]) -> None:
        self._pending_futures.discard(future)
        if not future.cancelled():
            if error := future.exception():
                self._record_failure(error)
            else:
                self._rows_by_job[index] = future.result()
                self.completed_count = len(self._rows_by_job)
        self._submit_permits.release()

    def _record_failure(self, error: BaseException) -> None:
        if isinstance(error, ReverieError):
            failure = error
        else:
            failure = ReverieError(f"A job failed: {error!r}")
            failure.__cause__ = error
        self.error = self.error or failure
        self.cancel()
