"""Applies the setup keys of a lesson step to the run that the previous step left."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from explorer.lessons.schema import Setup
from explorer.runtime.runtime import Runtime
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.data import Change, FactSet, HeldOut, Run, Saved, built_in, read_link
from reverie.data.readers.lines import parse_fact

_FIRST_HELD_OUT = "first held out"


def apply_setup(
    setup: Setup, previous: Saved, runtime: Runtime, seed: int | None, keep_step: bool = False
) -> Saved:
    """Return `previous` with the changes in `setup`.

    Args:
        setup: The keys of a step, or of its `predict.then` table.
        previous: The run and the fields to start from.
        runtime: Trains the run, and resolves `setup.link`.
        seed: The student's split seed, which overrides the lesson's.
        keep_step: Whether to stay at `previous.step` if the training data is unchanged.

    Raises:
        ReverieError: If a value of `setup` is invalid.
    """
    run, fields = previous.run, dict(previous.fields)
    if setup.link is not None:
        linked = read_link(setup.link, runtime.store)
        run, fields = linked.run, dict(linked.fields)
    if isinstance(setup.facts, str):
        run, fields = Run.of(built_in(setup.facts)), {}
    elif setup.facts is not None:
        run, fields = Run.of(FactSet.of("Lesson facts", map(parse_fact, setup.facts))), {}
    run = replace(run, split=_build_split(setup, run.split, seed))
    run = Change(settings=decode_settings(setup.settings)).apply(run)
    for fact in setup.teach:
        run = run.with_fact(parse_fact(fact))

    trained_run = runtime.models.get_or_train(run)
    if setup.window == _FIRST_HELD_OUT:
        question = next(iter(run.syllabus.held_out_questions), ())
        fields[UiState.window.key] = trained_run.format_window(question)
    elif setup.window is not None:
        fields[UiState.window.key] = setup.window

    step, timeline = None, trained_run.timeline
    if setup.at is not None:
        if not 0 <= setup.at <= timeline.fact_count:
            raise ReverieError(f"at must be from 0 to {timeline.fact_count}, but got {setup.at}.")
        step = timeline.to_step(setup.at)
    elif keep_step and run.syllabus is previous.run.syllabus:
        step = previous.step
    return Saved(run, step, fields)


def decode_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` with "none" replaced by None, which TOML cannot express."""
    return {name: None if value == "none" else value for name, value in settings.items()}


def _build_split(setup: Setup, split: HeldOut, seed: int | None) -> HeldOut:
    if isinstance(setup.held_out, str):
        split = HeldOut(setup.held_out)
    elif setup.held_out is not None:
        split = HeldOut("share", setup.held_out)
    if seed is None:
        seed = split.seed if setup.seed is None else setup.seed
    return replace(split, seed=seed)
