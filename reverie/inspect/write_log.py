"""The cells that each training step wrote to."""

from functools import lru_cache, partial
from typing import NamedTuple

from reverie.cells.population import Population
from reverie.core.history import History
from reverie.model.reverie import Reverie

# Looking up this many steps costs little more than looking up one, and playback needs the next.
_BLOCK_SIZE = 96
_MAX_CACHED_BLOCKS = 160


class StepWrites(NamedTuple):
    """The writes of one step to one population."""

    cell_ids: tuple[int, ...] = ()
    """The ids of the cells, or for slot cells of the bindings."""
    max_activation: float = 0.0


class WriteLog:
    """The writes of a trained model, looked up in blocks of steps and cached."""

    def __init__(self, model: Reverie) -> None:
        """Index `model`, which must not be trained further."""
        self._model = model
        self._get_block = lru_cache(_MAX_CACHED_BLOCKS)(partial(_find_block, model.history))

    def list_writes(
        self, snapshot: Reverie, start: int
    ) -> list[tuple[Population, list[StepWrites]]]:
        """Return each population of `snapshot`, with its writes at each step after `start`.

        `snapshot` is the indexed model at some step, and `start` is from 0 to that step.
        """
        return [
            (population, self._list_population_writes(snapshot, population, start))
            for population in snapshot.populations
        ]

    def _list_population_writes(
        self, snapshot: Reverie, population: Population, start: int
    ) -> list[StepWrites]:
        stop = snapshot.step
        if start == stop:
            return []
        # A snapshot inside the first fact reads it as a stream, and so has cells of its own.
        if snapshot.pool is not self._model.pool:
            return _find_writes(snapshot.history, population, start, stop)
        writes = []
        for block_start in range(start - start % _BLOCK_SIZE, stop, _BLOCK_SIZE):
            block = self._get_block(population, block_start)
            writes += block[max(start - block_start, 0) : stop - block_start]
        return writes


def _find_block(history: History, population: Population, start: int) -> list[StepWrites]:
    return _find_writes(history, population, start, min(start + _BLOCK_SIZE, history.step))


def _find_writes(
    history: History, population: Population, start: int, stop: int
) -> list[StepWrites]:
    activations = population.find_written_cells(history.get_training_windows(start, stop))
    cell_ids: list[list[int]] = [[] for _ in range(start, stop)]
    max_activations = [0.0] * (stop - start)
    for index, cell_id, activation in zip(
        activations.window.tolist(),
        population.allocator.get_cell_ids(activations.row).tolist(),
        activations.activation.tolist(),
        strict=True,
    ):
        cell_ids[index].append(cell_id)
        max_activations[index] = max(activation, max_activations[index])
    return list(map(StepWrites, map(tuple, cell_ids), max_activations, strict=True))
