"""Open the explorer in a browser. This is what `reverie` does without a subcommand."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib.metadata import version
from pathlib import Path

from explorer.cli.lesson_loader import add_lesson_option, load_lessons
from explorer.cli.options import add_run_options, has_run_options
from explorer.cli.output import print_error
from explorer.cli.run_loader import load_run
from explorer.cli.shared_server import ALL_INTERFACES, SharedServer
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from reverie import ReverieError
from reverie.data.readers.dispatch import read_file_bytes
from reverie.data.readers.result import NoAnswersError

_DEFAULT_PORT = 8501
_MAX_PORT = 65535


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie` without a subcommand to `parser`."""
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    parser.add_argument(
        "--port", type=_parse_port, help=f"default: {_DEFAULT_PORT}, or the next free one"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--host", action="store_true", help="serve a room: anyone on your network can use the app"
    )
    parser.add_argument(
        "--address", help="with --host, the one network address to listen on (default: all)"
    )
    add_lesson_option(parser)
    add_run_options(parser, is_file_optional=True)


def run_command(options: Namespace) -> int:
    """Serve the app as `options` describes until interrupted, and return the exit code."""
    if options.version:
        print(version("reverie-explorer"))
        return 0
    if options.address and not options.host:
        raise ReverieError("--address applies only to a shared server. Add --host.")
    config = _build_config(options)
    flags = ["--server.headless=true"] if options.no_browser else []
    if options.host:
        server = SharedServer(options.address or ALL_INTERFACES, options.port or _DEFAULT_PORT)
        server.check_can_listen()
        runtime = _create_runtime(server.apply_limits(config))
        print_error(server.format_announcement(config))
        flags += server.build_streamlit_flags()
    else:
        runtime = _create_runtime(config)
        if options.port:
            flags.append(f"--server.port={options.port}")
    # Imported last, so that --help, --version and input errors do not wait for Streamlit.
    from explorer.hosts.streamlit.server import serve

    serve(runtime, flags)
    return 0


def _build_config(options: Namespace) -> ServerConfig:
    lessons = load_lessons(options.lesson_paths, Runtime())
    if not options.file and not has_run_options(options):
        return ServerConfig(lessons=lessons)
    try:
        return ServerConfig(initial_run=load_run(options), lessons=lessons)
    except NoAnswersError:
        questions_file = (Path(options.file).name, read_file_bytes(options.file))
        return ServerConfig(questions_file=questions_file, lessons=lessons)


def _create_runtime(config: ServerConfig) -> Runtime:
    """Return a runtime with the initial run trained, so that its errors reach the terminal."""
    runtime = Runtime(config)
    if config.initial_run:
        runtime.models.get_or_train(config.initial_run.run)
    return runtime


def _parse_port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_PORT:
        raise ArgumentTypeError(f"must be a number from 1 to {_MAX_PORT}, but got {text!r}")
    return int(text)
