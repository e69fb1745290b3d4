"""A task or a sweep that a session has started."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from explorer.charts.experiments import get_trial_key
from explorer.pages.experiments import encode_opened_trial
from explorer.runtime.process_pool import SHARED_WORKER_COUNT
from explorer.runtime.runtime import Runtime
from explorer.ui.actions import ReplaceRun
from explorer.ui.state import UiState
from reverie.data import Run
from reverie.experiments.job_runner import Job, JobRunner
from reverie.experiments.sweeps import build_trial_run
from reverie.experiments.tasks import Task


class ExperimentPlan(NamedTuple):
    """What to measure, and the jobs that measure it."""

    subject: Task | Mapping[str, Sequence[Any]]
    """A task, or the values of each swept setting."""
    jobs: list[Job]
    swept_run: Run | None = None


class Experiment:
    """Runs a plan in the worker processes. It is cancelled when nothing refers to it any more."""

    def __init__(self, plan: ExperimentPlan, runtime: Runtime) -> None:
        """Start the jobs of `plan`, and list the experiment in `runtime.experiments`."""
        self.id = uuid4().hex
        self.subject, self.swept_run = plan.subject, plan.swept_run
        self.runner = JobRunner(plan.jobs, runtime.executor, SHARED_WORKER_COUNT)
        weakref.finalize(self, self.runner.cancel)
        runtime.experiments[self.id] = self

    def build_open_action(self, trial_key: str) -> ReplaceRun | None:
        """Return the action that opens the sweep's trial `trial_key`, or None if there is none."""
        if self.swept_run is None or isinstance(self.subject, Task):
            return None
        for trial in self.runner.build_table().to_dict("records"):
            row = {str(name): value for name, value in trial.items()}
            if get_trial_key(self.subject, row) == trial_key:
                run = build_trial_run(self.swept_run, row)
                return ReplaceRun(run, {UiState.opened_trial.key: encode_opened_trial(run, row)})
        return None


def describe_progress(runner: JobRunner) -> str:
    """Return how many trials of `runner` are complete and, if it has stopped, why."""
    status = f"{runner.completed_count:,} of {runner.job_count:,} trials."
    if runner.is_running:
        return status
    if runner.error:
        return f"{status} Stopped by an error."
    return f"{status} {'Cancelled' if runner.is_cancelled else 'Done'}."
