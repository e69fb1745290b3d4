"""Build the explorer as a static site, which runs in each visitor's browser and needs no server."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from explorer.cli.lesson_loader import add_lesson_option, load_lessons
from explorer.cli.options import add_run_options, has_run_options
from explorer.cli.output import print_error
from explorer.cli.run_loader import load_run
from explorer.hosts.site.build.builder import build_site_files, check_run_size
from explorer.hosts.site.build.dependencies import fetch_dependencies
from explorer.hosts.site.build.output_directory import find_replaceable_entries, write_site
from explorer.hosts.site.host import MAX_SITE_TOKENS
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from reverie.core.plugins import get_plugin_files, isolate_plugins
from reverie.data.serialization.content_store import ContentStore

_LOAD_ADVICE = "A site cannot use an installed plug-in, so pass its file with --plugin FILE."


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie site` to `parser`."""
    parser.add_argument("directory", type=Path, help="new, empty, or an earlier build to replace")
    add_lesson_option(parser)
    add_run_options(parser, is_file_optional=True)


def run_command(options: Namespace) -> int:
    """Write the site that `options` describes to `options.directory`, and return the exit code."""
    # A tab has no installed packages, so the opening run and the first screen must not use theirs.
    with isolate_plugins(use_entry_points=False, load_advice=_LOAD_ADVICE):
        return _build_site(options)


def _build_site(options: Namespace) -> int:
    # All input is checked before the slow steps: downloading, compiling and training.
    find_replaceable_entries(options.directory)
    initial_run = load_run(options) if options.file or has_run_options(options) else None
    if initial_run:
        check_run_size(initial_run.run)
    config = ServerConfig(initial_run, lessons=_load_site_lessons(options.lesson_paths))
    files = build_site_files(
        config, fetch_dependencies(report_progress=print_error), get_plugin_files()
    )
    write_site(options.directory, files)
    argument = shlex.quote(str(options.directory))
    print_error(
        f"Wrote {sum(map(len, files.values())) / 10**6:.1f} MB to {options.directory}. "
        "Upload that directory to any static host, or preview it with:\n"
        f"  python3 -m http.server --bind 127.0.0.1 --directory {argument}"
    )
    if config.lessons:
        print_error("Visitors can read the lessons' files, including any answers in them.")
    if options.plugin_paths:
        print_error("Visitors can read the source of the plug-in files.")
    return 0


def _load_site_lessons(paths: Sequence[Path]) -> Mapping[str, str]:
    """Check the lessons in `paths` under a tab's conditions: its limit, and an empty store."""
    runtime = Runtime(ServerConfig(max_tokens=MAX_SITE_TOKENS))
    with TemporaryDirectory() as store_directory:
        runtime.store = ContentStore(Path(store_directory))
        return load_lessons(paths, runtime)
