"""Prints the table of speeds, with each baseline measured in the same run."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import commands, frames, growth, large_run, live, model, online, page, site
from benchmarks.inputs import generate_prose
from benchmarks.results import ResultRow


def main() -> None:
    """Run the parts that the command line selects."""

    def load_text() -> str:
        text: str = options.text.read_text("utf-8") if options.text else generate_prose(200_000)
        return text[:1_116_000]

    parts: dict[str, Callable[[], Iterator[ResultRow]]] = {
        "page": page.iter_results,
        "site": site.iter_results,
        "frames": frames.iter_results,
        "online": lambda: online.iter_results(load_text()),
        "model": lambda: model.iter_results(load_text()),
        "live": live.iter_results,
        "commands": commands.iter_results,
        "growth": growth.iter_results,
        "large": large_run.iter_results,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="prose to use instead of generated words")
    parser.add_argument("--only", choices=parts, action="append", help="repeat for several parts")
    options = parser.parse_args()
    print("| what | Reverie | baseline | ratio | target |\n|---|---|---|---|---|")
    for name in options.only or parts:
        for row in parts[name]():
            print(f"| {' | '.join(row[:5])}{'' if row.is_met else ', **missed**'} |", flush=True)


if __name__ == "__main__":
    main()
