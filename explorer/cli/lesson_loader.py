"""The --lesson flag, and the lessons that it names."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from explorer.lessons.registry import read_lesson
from explorer.runtime.runtime import Runtime
from reverie import ReverieError
from reverie.data.readers.dispatch import read_file_bytes


def add_lesson_option(parser: ArgumentParser) -> None:
    """Add the repeatable flag --lesson to `parser`, as `lesson_paths`."""
    parser.add_argument(
        "--lesson",
        dest="lesson_paths",
        action="append",
        type=Path,
        default=[],
        metavar="FILE",
        help="offer your own lesson; repeat for several",
    )


def load_lessons(paths: Sequence[Path], runtime: Runtime) -> Mapping[str, str]:
    """Return the source of each lesson in `paths`, by the name that links use for it.

    Raises ReverieError if two have the same name, or one fails its check on `runtime`.
    """
    paths_by_stem: dict[str, Path] = {}
    for path in paths:
        if path.stem in paths_by_stem:
            raise ReverieError(
                f"--lesson {paths_by_stem[path.stem]} and --lesson {path} have the same name, "
                f"{path.stem!r}, which identifies a lesson in links. Rename one of the files."
            )
        paths_by_stem[path.stem] = path
    return MappingProxyType(
        {
            f"own-{stem}": read_lesson(read_file_bytes(path), path.name, runtime)
            for stem, path in paths_by_stem.items()
        }
    )
