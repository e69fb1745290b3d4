"""Run a task beside baselines, or sweep settings on your own facts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.cli.options import add_run_options, has_reader_options, has_run_options
from explorer.cli.output import print_error
from explorer.cli.run_loader import load_run
from explorer.runtime.process_pool import create_process_pool, get_worker_count
from reverie import ReverieError
from reverie.core.percentages import round_fraction
from reverie.data.exports import format_csv
from reverie.data.readers.decoding import decode_text
from reverie.data.readers.dispatch import read_file_bytes
from reverie.data.serialization.atomic_write import write_atomically
from reverie.experiments import summarise
from reverie.experiments.job_runner import Job, JobRunner
from reverie.experiments.learners import LEARNERS, list_available_learners
from reverie.experiments.sweeps import SWEEPABLE, build_sweep_jobs, parse_values
from reverie.experiments.tasks import TASKS
from reverie.experiments.trials import build_experiment_jobs, compute_symmetry_effect

if TYPE_CHECKING:
    import pandas as pd

_ACCURACY_COLUMNS = (
    *("accuracy", "ceiling", "unchanged"),
    *("taught", "held_out", "taught_baseline", "held_out_baseline"),
)


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie experiment` to `parser`."""
    task_titles = "; ".join(f"{name} = {task.title}" for name, task in TASKS.items())
    parser.add_argument(
        "task", choices=[*TASKS, "sweep"], help=f"{task_titles}; sweep = vary settings on FILE"
    )
    parser.add_argument(
        "--learner",
        action="append",
        metavar="NAME",
        help=f"repeat for several (default: all): {', '.join(LEARNERS.get_names())}",
    )
    parser.add_argument(
        "--seeds", type=int, default=5, metavar="N", help="trials of each point (default: 5)"
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="SETTING=A,B,C",
        help=f"for sweep, once or twice: {', '.join(SWEEPABLE)}",
    )
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes (default: one for each available CPU; at most 61 on Windows)",
    )
    parser.add_argument(
        "--csv", dest="csv_path", type=Path, metavar="FILE", help="write a row for each trial"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object for each trial")
    add_run_options(parser, is_file_optional=True)


def run_command(options: Namespace) -> int:
    """Run the task or sweep in `options`, print its results, and return the exit code."""
    if options.workers is not None and options.workers < 1:
        raise ReverieError(f"--workers must be at least 1, but got {options.workers}.")
    jobs = _build_sweep_jobs(options) if options.task == "sweep" else _build_task_jobs(options)
    csv_path = options.csv_path
    if csv_path and (csv_path.exists() or not csv_path.parent.is_dir()):
        raise ReverieError(f"--csv needs a new file in an existing directory, but got {csv_path}.")
    results = _run_jobs(jobs, options.workers)
    if csv_path:
        write_atomically(csv_path, format_csv(results).encode("utf-8-sig"))
    if options.json:
        print(results.to_json(orient="records", lines=True), end="")
    elif options.task == "sweep":
        print(_format_table(results))
    else:
        print(_format_table(summarise(results)))
        if (effect := compute_symmetry_effect(results)) is not None:
            print(f"Symmetric binding changes a trial by up to {100 * effect:.1f} points.")
    return 0


def _format_table(table: pd.DataFrame) -> str:
    accuracies = {
        name: [round_fraction(value, 3) for value in table[name]]
        for name in _ACCURACY_COLUMNS
        if name in table
    }
    return table.assign(**accuracies).round(3).to_string(index=False)


def _build_sweep_jobs(options: Namespace) -> list[Job]:
    if not options.file:
        raise ReverieError("A sweep needs a file of facts, and --vary.")
    values_by_setting = {}
    for assignment in options.vary:
        flag_name, _, text = assignment.partition("=")
        name = flag_name.replace("-", "_")
        values_by_setting[name] = parse_values(name, text)
    return build_sweep_jobs(load_run(options).run, values_by_setting, options.seeds)


def _build_task_jobs(options: Namespace) -> list[Job]:
    if options.vary or (options.file and not TASKS[options.task].reads_text):
        raise ReverieError("Only sweep takes --vary, and only sweep and prose take a file.")
    if has_run_options(options):
        raise ReverieError("A task fixes its own settings. Only sweep takes the model's flags.")
    if has_reader_options(options):
        print_error("A task reads no table, so the flags for reading one are ignored.")
    if not options.learner and "transformer" not in list_available_learners():
        print_error('The transformer is left out. It needs PyTorch: pip install ".[transformer]".')
    text = decode_text(read_file_bytes(options.file), options.encoding)[0] if options.file else None
    return build_experiment_jobs(options.task, options.learner, options.seeds, text)


def _run_jobs(jobs: list[Job], requested_worker_count: int | None) -> pd.DataFrame:
    from tqdm import tqdm

    worker_count = min(get_worker_count(requested_worker_count), max(len(jobs), 1))
    with (
        create_process_pool(worker_count) as executor,
        tqdm(total=len(jobs), unit=" trials", delay=1) as progress_bar,
    ):
        runner = JobRunner(jobs, executor, 2 * worker_count)
        return runner.wait(lambda finished: progress_bar.update(finished - progress_bar.n))
