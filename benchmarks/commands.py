"""Each command from start to exit, on a small file and a large one, against importing NumPy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.inputs import generate_sums
from benchmarks.results import ResultRow, build_ratio_row, measure_seconds

_PLAIN_ASK = ("ask", "1 + 2 =")
_COMMANDS = (
    _PLAIN_ASK,
    ("ask", "1 + 2 =", "--discover"),
    ("eval", "--held-out=0.25"),
    ("export", "out.reverie", "--force"),
    ("export", "out.html", "--force"),
)
_SMALL_COUNT, _LARGE_COUNT = 100, 100_000


def iter_results() -> Iterator[ResultRow]:
    """Yield a row for each command and file size."""
    with tempfile.TemporaryDirectory() as directory:

        def time_python(*arguments: str) -> float:
            command = [sys.executable, *arguments]
            # An installed package has bytecode, so the first repeat must be allowed to write it.
            environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
            run = partial(subprocess.run, cwd=directory, env=environment, capture_output=True)
            return measure_seconds(partial(run, command, check=True), 3)

        baseline = time_python("-c", "import numpy")
        for fact_count in (_SMALL_COUNT, _LARGE_COUNT):
            (Path(directory) / "facts.txt").write_text("\n".join(generate_sums(fact_count)))
            for name, *arguments in _COMMANDS:
                has_target = fact_count == _SMALL_COUNT and (name, *arguments) == _PLAIN_ASK
                yield build_ratio_row(
                    f"`reverie {name} FILE {' '.join(arguments)}`, {fact_count:,} facts",
                    time_python("-m", "explorer", name, "facts.txt", *arguments),
                    baseline,
                    "s",
                    max_ratio=4 if has_target else None,
                )
