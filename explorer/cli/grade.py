"""Grade a directory of homework files, and print a CSV row for each student."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.cli.output import print_csv, print_error
from explorer.lessons.grading import grade_directory
from explorer.lessons.registry import read_lesson
from explorer.runtime.runtime import Runtime
from reverie.data.exports import list_rows
from reverie.data.readers.dispatch import read_file_bytes


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie check` to `parser`."""
    parser.add_argument("directory", type=Path, metavar="folder")
    parser.add_argument(
        "--lesson", type=Path, metavar="FILE", help="your lesson file, unless it is a built-in one"
    )


def run_command(options: Namespace) -> int:
    """Print the grades of `options.directory`. Return 1 if a file could not be graded, else 0."""
    runtime, source = Runtime(), None
    if options.lesson:
        source = read_lesson(read_file_bytes(options.lesson), options.lesson.name, runtime)
    table = grade_directory(options.directory, runtime, source)
    print_csv([list(table.columns), *list_rows(table)])
    for file_name, problem in table[["file", "problem"]].dropna().to_numpy().tolist():
        print_error(f"{file_name}: {problem}")
    return 1 if table["right"].isna().any() else 0
