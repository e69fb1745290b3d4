"""Selects and runs a subcommand, and converts its errors to exit codes."""

import io
import os
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise

from explorer.cli.options import format_reader_flags
from explorer.cli.output import print_error
from reverie import ReverieError, load_plugin
from reverie.data.readers.result import AmbiguousFileError, BadRowError

# Only the selected module is imported, which shortens the startup.
SUBCOMMAND_MODULES = {
    "ask": "ask",
    "eval": "evaluate",
    "audit": "audit",
    "export": "export",
    "site": "site",
    "experiment": "experiment",
    "lesson": "lesson",
    "check": "grade",
}
_EXIT_INVALID_INPUT = 1
_EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `reverie` command with `arguments`, by default `sys.argv[1:]`.

    Returns the exit code, which is 1 for invalid input. Invalid flags raise SystemExit(2).
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return _run_command(arguments)
    except AmbiguousFileError as error:
        print_error(f"reverie: {error.file_name}: {error.question}")
        for choice in error.choices:
            print_error(f"  {choice.label}: add {format_reader_flags(choice.options)}")
        return _EXIT_INVALID_INPUT
    except ReverieError as error:
        print_error(f"reverie: {error}")
        if isinstance(error, BadRowError):
            print_error("To leave such rows out, add --skip-bad-rows.")
        return _EXIT_INVALID_INPUT
    except BrokenPipeError:
        # A consumer such as `head` closed the pipe. The flush at exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED


def _run_command(arguments: list[str]) -> int:
    if arguments and arguments[0] in SUBCOMMAND_MODULES:
        name = arguments.pop(0)
        command = import_module(f"explorer.cli.{SUBCOMMAND_MODULES[name]}")
        parser = ArgumentParser(f"reverie {name}", description=command.__doc__)
    else:
        command = import_module("explorer.cli.serve")
        epilog = f"Subcommands, each with its own --help: {', '.join(SUBCOMMAND_MODULES)}."
        parser = ArgumentParser("reverie", description=command.__doc__, epilog=epilog)
        _reject_misplaced_subcommand(parser, arguments)
    # Plug-ins load first, because the other flags and their help may name them.
    plugin_parser = ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    _add_plugin_option(plugin_parser)
    plugin_paths = plugin_parser.parse_known_args(arguments)[0].plugin_paths
    for path in plugin_paths:
        load_plugin(path)
    _add_plugin_option(parser)
    command.add_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    if options.plugin_paths != plugin_paths:
        parser.error("--plugin runs code, so it cannot be abbreviated")
    return int(command.run_command(options))


def _reject_misplaced_subcommand(parser: ArgumentParser, arguments: list[str]) -> None:
    """Exit with a usage error if a subcommand in `arguments` follows a flag and its value."""
    for index, (previous, name) in enumerate(pairwise(arguments), 1):
        # Directly after a flag, the name may be that flag's value.
        is_value = previous.startswith("-") and "=" not in previous
        if name in SUBCOMMAND_MODULES and not is_value and not os.path.isfile(name):
            reordered = shlex.join([name, *arguments[:index], *arguments[index + 1 :]])
            parser.error(f"the subcommand must come first: reverie {reordered}")


def _add_plugin_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        dest="plugin_paths",
        metavar="FILE",
        help="run a Python file that registers binding rules, cell types, laws or learners; "
        "repeat for several",
    )
