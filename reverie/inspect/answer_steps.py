"""The steps at which the answer to a question can change, so that a search skips the others."""

import numpy as np

from reverie.cells.population import Population
from reverie.core.tokens import Tokens
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array

_STEPS_PER_BATCH = 50_000


def depends_only_on_writes(model: Reverie) -> bool:
    """Return whether the votes for a window of `model` change only when its cells are written.

    Laws, evictions and the follow counts of prose also change answers.
    """
    settings = model.settings
    return not (settings.has_discovery or settings.max_cells is not None or model.history.has_prose)


def find_candidate_steps(model: Reverie, question: Tokens) -> Array:
    """Return step 0 and each later step at which the answer to `question` or its basis can change.

    The steps are ascending, and include some at which nothing changes.
    """
    steps, history = np.arange(model.step + 1), model.history
    if not depends_only_on_writes(model):
        return steps
    windows = model.build_windows([question], steps.tolist())
    # While the question is read differently from at the last step, it activates other cells.
    is_irregular = history.is_tail_reinterpreted(steps)
    for values in (
        windows.length,
        windows.in_stream,
        history.has_question_length(windows.length, steps),
    ):
        is_irregular |= values != values[-1]
    is_candidate = is_irregular | np.concatenate([[True], is_irregular[:-1]])
    for batch in model.predict(question).vote_batches:
        if isinstance(population := batch.activations.population, Population):
            is_candidate[_find_write_steps(model, population, batch.activations.row) + 1] = True
    return steps[is_candidate]


def _find_write_steps(model: Reverie, population: Population, rows: Array) -> Array:
    """Return the step before each write to any of the `rows` of `population`."""
    step_arrays: list[Array] = [np.empty(0, np.int64)]
    for start in range(0, model.step, _STEPS_PER_BATCH):
        windows = model.history.get_training_windows(
            start, min(start + _STEPS_PER_BATCH, model.step)
        )
        written = population.find_written_cells(windows)
        step_arrays.append(windows.steps[written.window[np.isin(written.row, rows)]])
    return np.concatenate(step_arrays)
