"""Builds the run that the shared flags describe."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from explorer.cli.options import build_recipe, get_setting_changes
from explorer.cli.output import print_error
from explorer.runtime.workspace import create_default_run
from reverie import ReverieError
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import Change, HeldOut, Run, Saved, read_link
from reverie.data.readers.dispatch import read_bytes, read_file_bytes
from reverie.data.readers.result import ReadResult
from reverie.data.readers.schema_alignment import read_to_match
from reverie.data.serialization.compression import is_compressed

_LARGE_FILE_BYTES = 2_000_000


def load_run(options: Namespace) -> Saved:
    """Return the run in `options.file`, or the default run, with the flags applied.

    The reader's warnings go to standard error. Raises ReverieError for an invalid file or flag.
    """
    saved = _read_input(options)
    run = _apply_seed(_apply_held_out(saved.run, options), options.seed)
    changes = get_setting_changes(options)
    if options.discover:
        changes = DISCOVERY_SETTINGS | changes
    run = Change(settings=changes).apply(run)
    has_same_steps = (run.syllabus, run.epochs) == (saved.run.syllabus, saved.run.epochs)
    return replace(saved, run=run, step=saved.step if has_same_steps else None)


def _read_input(options: Namespace) -> Saved:
    source = options.file
    if source is None:
        return Saved(create_default_run())
    if "?" in source and "run=" in source:
        return read_link(source)
    content, name = read_file_bytes(source), Path(source).name
    if is_compressed(content):
        return Saved.from_bytes(content, name)
    if len(content) > _LARGE_FILE_BYTES:
        print_error(f"Reading {source} ({len(content) / 10**6:.0f} MB)")
    result = read_bytes(content, name, build_recipe(options))
    _print_remarks(result)
    return Saved(Run.of(result.fact_set().with_recipe(result.recipe)))


def _print_remarks(result: ReadResult) -> None:
    has_training_data = result.facts or result.text_segment
    for remark in result.remarks if has_training_data else result.warnings + result.notices:
        print_error(f"{result.name}: {remark}")


def _apply_held_out(run: Run, options: Namespace) -> Run:
    """Return `run` with the split of --held-out: a kind, a fraction, a percentage or a path."""
    value = options.held_out
    if value is None:
        return run
    if value in ("none", "mirrors"):
        return replace(run, split=HeldOut(value))
    number = value.removesuffix("%")
    if number.replace(".", "", 1).isdecimal():
        fraction = float(number) / 100 if value.endswith("%") else float(number)
        return replace(run, split=HeldOut("share", fraction, run.split.seed))
    return _add_test_file(run, value, options)


def _add_test_file(run: Run, path: str, options: Namespace) -> Run:
    templates = run.settings.templates or run.fact_set.templates
    # --complete applies to the training file. Only the listed pairs are tested.
    recipe = replace(build_recipe(options), complete=False)
    result = read_to_match(
        read_file_bytes(path), Path(path).name, templates, recipe, first_recipe=run.fact_set.recipe
    )
    _print_remarks(result)
    if not result.facts:
        raise ReverieError(f"{path} has no answers to test against. Use ask --questions for it.")
    return replace(run, fact_set=run.fact_set.with_tests(result.facts), split=HeldOut("file facts"))


def _apply_seed(run: Run, seed: int | None) -> Run:
    """Return `run` split with `seed`. Raises ReverieError if its split is not random."""
    if seed is None:
        return run
    split = replace(run.split, seed=seed)
    if not split.uses_seed(run.fact_set):
        raise ReverieError(
            "--seed has no effect, because this run holds out no random share of facts. "
            "Remove it, or for facts add a share such as --held-out 0.25."
        )
    return replace(run, split=split)
