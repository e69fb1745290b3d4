"""Training and answering, with progress on standard error when they are slow."""

from collections.abc import Callable, Generator
from contextlib import contextmanager

from explorer.cli.output import print_error
from reverie import Reverie
from reverie.data import Run

# Fewer questions are answered in one batch, so a bar could show no progress.
_MIN_TRACKED_QUESTIONS = 20_000
_LARGE_RUN_TOKENS = 500_000


def train_with_progress(run: Run) -> Reverie:
    """Return the trained model of `run`."""
    if run.steps > _LARGE_RUN_TOKENS:
        print_error(f"Training on {run.steps:,} tokens")
    return run.train()


@contextmanager
def track_questions(question_count: int) -> Generator[Callable[[int], object]]:
    """Yield a function that advances a bar of `question_count` questions by its argument."""
    if question_count < _MIN_TRACKED_QUESTIONS:
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=question_count, desc="Answering", unit=" questions", delay=1) as progress_bar:
        yield progress_bar.update
