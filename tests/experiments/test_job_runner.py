"""Cancellation and error reporting of `JobRunner`."""

import threading

import pytest

from reverie import ReverieError
from reverie.core.setting_specs import SettingError
from reverie.experiments.job_runner import JobRunner

TIMEOUT_SECONDS = 10


def test_cancel_while_running_keeps_rows_and_starts_no_more_jobs():
    started, released = threading.Event(), threading.Event()

    def run_blocking_job():
        started.set()
        released.wait(TIMEOUT_SECONDS)
        return [{"job": "blocking"}]

    jobs = [lambda: [{"job": "first"}], run_blocking_job, *[lambda: [{"job": "late"}]] * 9]
    runner = JobRunner(jobs, max_in_flight=1)
    assert started.wait(TIMEOUT_SECONDS)
    runner.cancel()
    released.set()
    assert runner.wait().job.tolist() == ["first", "blocking"]
    assert runner.error is None


def test_wait_unexpected_exception_raises_with_cause():
    runner = JobRunner([lambda: 1 / 0] * 5)
    with pytest.raises(ReverieError, match="ZeroDivisionError"):
        runner.wait()
    assert isinstance(runner.error.__cause__, ZeroDivisionError)


def test_error_setting_error_keeps_setting_name():
    def run_invalid_job():
        raise SettingError("max_cells", "is too small.")

    runner = JobRunner([run_invalid_job])
    with pytest.raises(SettingError):
        runner.wait()
    assert runner.error.setting == "max_cells"
