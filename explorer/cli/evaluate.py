"""Train on a file and report its accuracy on the taught and the held-out questions."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from explorer.cli.options import add_run_options
from explorer.cli.progress import track_questions, train_with_progress
from explorer.cli.run_loader import load_run
from reverie import ReverieError
from reverie.core.percentages import format_percent
from reverie.data.dataset_split import DatasetSplit
from reverie.data.evaluation import Evaluation, check_evaluable, evaluate_model
from reverie.data.evaluation_text import (
    describe_irregular_facts,
    format_accuracy,
    format_basis_counts,
    format_rank_metrics,
)

_EXIT_BELOW_THRESHOLD = 3


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie eval` to `parser`."""
    add_run_options(parser)
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--at-least",
        dest="min_accuracy",
        type=float,
        metavar="SHARE",
        help=f"exit with {_EXIT_BELOW_THRESHOLD} if the held-out accuracy is lower; "
        "for a run with no split, the taught accuracy",
    )


def run_command(options: Namespace) -> int:
    """Print the accuracy of the run in `options`, and return the exit code."""
    threshold = options.min_accuracy
    if threshold is not None and not 0 <= threshold <= 1:
        raise ReverieError(f"--at-least must be a number from 0 to 1, but got {threshold}.")
    run = load_run(options).run
    check_evaluable(run)
    model, split = train_with_progress(run), run.syllabus
    question_count = len(split.taught_questions) + len(split.held_out_questions)
    with track_questions(question_count) as on_progress:
        evaluation = evaluate_model(model, run, on_progress=on_progress)
    if options.json:
        print(json.dumps(_serialize_evaluation(evaluation, split)))
    else:
        print(*_format_evaluation(evaluation, split), sep="\n")
    accuracy = evaluation.subsets["held_out" if split.held_out_questions else "taught"].accuracy
    return _EXIT_BELOW_THRESHOLD if threshold is not None and accuracy < threshold else 0


def _format_evaluation(evaluation: Evaluation, split: DatasetSplit) -> list[str]:
    lines = [
        f"{subset.replace('_', ' ')}: {format_accuracy(result)}; {format_basis_counts(result)}; "
        f"majority-answer baseline {format_percent(result.baseline_accuracy)}"
        for subset, result in evaluation.subsets.items()
    ]
    if ranking := evaluation.ranking:
        lines.append(f"filtered ranks of held-out facts ({ranking.fact_count:,}):")
        for label, metrics in (("model", ranking.model), ("frequency baseline", ranking.baseline)):
            values = (f"{name} {value}" for name, value in format_rank_metrics(metrics).items())
            lines.append(f"  {label}: {', '.join(values)}")
    return lines + describe_irregular_facts(split)


def _serialize_evaluation(evaluation: Evaluation, split: DatasetSplit) -> dict[str, Any]:
    report: dict[str, dict[str, Any]] = {
        subset: {
            "asked": result.question_count,
            "right": result.correct_count,
            "accuracy": result.accuracy,
            "basis": result.basis_counts,
            "baseline": result.baseline_accuracy,
        }
        for subset, result in evaluation.subsets.items()
    }
    if ranking := evaluation.ranking:
        report["held_out"]["ranking"] = {
            "facts": ranking.fact_count,
            **ranking.model._asdict(),
            "baseline": ranking.baseline._asdict(),
        }
    report["facts"] = {
        "duplicates": split.duplicate_count,
        "removed": split.removed_count,
        "questions_with_several_answers": len(split.multi_answer_questions),
    }
    return report
