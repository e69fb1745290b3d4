"""Check a lesson file by playing it through."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.cli.output import escape_control_characters
from explorer.lessons.evaluation import LessonInstance
from explorer.lessons.registry import read_lesson
from explorer.runtime.runtime import Runtime
from reverie.data.readers.dispatch import read_file_bytes


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie lesson` to `parser`."""
    parser.add_argument("file", type=Path, help="to serve it, run: reverie --lesson FILE")


def run_command(options: Namespace) -> int:
    """Print each step of the lesson `options.file` with its answer, and return the exit code."""
    runtime = Runtime()
    source = read_lesson(read_file_bytes(options.file), options.file.name, runtime)
    for number, resolved in enumerate(LessonInstance(runtime, source).resolved_steps, 1):
        line = f"{number}. {resolved.step.title}"
        if resolved.step.predict:
            line += f": {resolved.expected_answer}"
        print(escape_control_characters(line))
    return 0
