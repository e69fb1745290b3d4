"""Write a run as a saved file, a link, an offline page, a script, its facts, or a chart."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explorer.cli.options import add_run_options
from explorer.cli.output import print_error
from explorer.cli.run_loader import load_run
from explorer.export.charts import EXPORTED_CHARTS
from explorer.export.formats import FORMATS, check_script_name, export
from explorer.runtime.runtime import Runtime
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.data import make_link
from reverie.data.exports import needs_saved_file
from reverie.data.serialization.atomic_write import write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie export` to `parser`."""
    add_run_options(parser)
    parser.add_argument("output", help=f"link, or a file that ends in {', '.join(FORMATS)}")
    parser.add_argument(
        "--chart",
        choices=EXPORTED_CHARTS,
        default="preferences",
        help="for .svg, .png, .pdf and .csv",
    )
    parser.add_argument(
        "--cursors", action="store_true", help="mark the window and the last write in an image"
    )
    parser.add_argument("--window", help="the token window")
    parser.add_argument("--step", type=int, help="default: the end")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")


def run_command(options: Namespace) -> int:
    """Export the run in `options` to `options.output`, and return the exit code."""
    saved = load_run(options)
    if options.window is not None:
        saved = replace(saved, fields={**saved.fields, UiState.window.key: options.window})
    if options.step is not None:
        saved = replace(saved, step=options.step)
    if options.output == "link":
        print(make_link(saved))
        return 0
    output_path = Path(options.output)
    _check_output_is_not_input(output_path, options)
    check_script_name(output_path)
    if os.path.lexists(output_path) and not options.force:
        raise ReverieError(f"{output_path} exists. Pass --force to replace it.")
    suffix = output_path.suffix.lower()
    write_atomically(
        output_path, export(saved, suffix, Runtime(), options.chart, cursors=options.cursors)
    )
    if suffix == ".py" and needs_saved_file(saved.run):
        print_error(
            "The run is too long to list, so the script loads run.reverie. Export that too."
        )
    return 0


def _check_output_is_not_input(output_path: Path, options: Namespace) -> None:
    """Raise ReverieError if `output_path` is a file that the run was read from, under any name."""
    for source in filter(None, (options.file, options.held_out)):
        # `source` may be a link or a fraction, and `output_path` may not exist.
        with suppress(OSError):
            if output_path.samefile(source):
                raise ReverieError(
                    f"The output {output_path} is the input file {source}, which an export never "
                    "replaces. Choose another name."
                )
