"""`Reverie`, the public interface of the model. `reverie.reference` is a readable equivalent."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from heapq import nsmallest
from operator import attrgetter
from os import PathLike
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from reverie.cells.population import Population
from reverie.cells.slot import SlotCells
from reverie.cells.types import CellType
from reverie.core.history import History, SegmentKind
from reverie.core.plugins import PluginError, resolve_plugins
from reverie.core.settings import DISCOVERY_SETTINGS, SETTING_NAMES, Settings
from reverie.core.templates import Template, select_template
from reverie.core.tokens import (
    Text,
    Tokens,
    clean_token,
    normalise,
    split_words,
)
from reverie.core.vocabulary import encode_facts
from reverie.core.windows import Windows
from reverie.discovery.results import Structure
from reverie.errors import ReverieError, make_value_error
from reverie.model.batch_queries import compute_score_columns, predict_columns
from reverie.model.html_repr import render_model_html
from reverie.model.pool import Pool
from reverie.model.prediction import BatchPrediction, Distribution, Prediction
from reverie.model.scorer_factory import build_scorer
from reverie.model.scoring import Muted, Scorer
from reverie.model.tables import build_dense_preferences
from reverie.model.window_scorer import WindowScorer
from reverie.validation import validate_float, validate_int

if TYPE_CHECKING:
    import pandas as pd

MAX_STEPS = 100_000_000
# The number of token weights that one `generate` call retains for repeated windows: about 40 MB.
_MAX_CACHED_WEIGHTS = 1 << 20


def _add_setting_properties[Model](cls: type[Model]) -> type[Model]:
    """Expose each setting as a read-only property, so that assigning to one raises an error."""
    for name in SETTING_NAMES:
        setattr(cls, name, property(attrgetter(f"settings.{name}")))
    return cls


@_add_setting_properties
class Reverie:
    """A pool of cells that learns online which token comes next.

    Args:
        settings: The base settings. The default is `Settings()`.
        **changes: Fields of `Settings` to override. Each is also a read-only attribute.

    Raises:
        ReverieError: If a setting is unknown or invalid.

    >>> model = Reverie(slot_binding_symmetric=True)
    >>> model.train(["1 + 2 = 3"])
    >>> model.predict("2 + 1 =")
    Prediction('2 + 1 =', token='3', basis='mirrored')
    """

    def __init__(self, settings: Settings | None = None, /, **changes: Any) -> None:
        if not isinstance(settings, Settings | None):
            raise make_value_error(
                "Settings", "given by keyword, or as one Settings value", settings
            )
        self.settings = (settings or Settings()).with_changes(**changes)
        self.history = History(self.settings.min_window_width)
        self.muted: frozenset[Muted] = frozenset()
        self._pool = Pool(self.settings)
        self._is_pool_shared = False
        self._window_scorer: WindowScorer | None = None
        self._plugin_ids = resolve_plugins(self.settings.plugin_references)

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to copy or pickle, without the row caches."""
        return {**vars(self), "_window_scorer": None}

    @classmethod
    def discovering(cls, **changes: Any) -> Reverie:
        """Return a model that discovers its templates, its symmetry and every kind of law.

        Args:
            **changes: Fields of `Settings` to override.

        Raises:
            ReverieError: If a setting is unknown or invalid.
        """
        return cls(**{**DISCOVERY_SETTINGS, **changes})

    def __repr__(self) -> str:
        return f"<Reverie at step {self.step:,} with {', '.join(map(repr, self.templates))}>"

    def _repr_html_(self) -> str:
        return render_model_html(self.settings, self.history, self.populations)

    @property
    def step(self) -> int:
        """The number of tokens observed."""
        return self.history.step

    @property
    def templates(self) -> tuple[Template, ...]:
        """The active templates, configured or discovered."""
        self._refresh_plugins()
        return self.structure.templates if self.settings.has_discovery else self.settings.templates

    @property
    def structure(self) -> Structure:
        """The templates and laws that discovery has accepted and rejected so far."""
        return self.pool.get_discovery_engine(self.history).get_structure(self.step)

    @property
    def populations(self) -> list[Population]:
        """The non-slot populations, followed by the slot cells of each active template."""
        pool = self.pool
        return [*pool.pooled_populations, *pool.list_slot_cells(self.templates)]

    @property
    def vocabulary(self) -> Tokens:
        """The tokens observed, in order of first appearance."""
        return tuple(self.history.vocabulary.tokens[: self.history.vocabulary_size])

    @property
    def multiword_tokens(self) -> list[str]:
        """The observed tokens that consist of several lexemes, such as `New York`."""
        return self.history.vocabulary.list_multiword_tokens(self.history.vocabulary_size)

    def find_case_variant(self, token: str) -> str | None:
        """Return an observed token that differs from `token` only in case, or None."""
        return next(
            (
                variant
                for variant in self.suggest_tokens(token)
                if variant.casefold() == token.casefold()
            ),
            None,
        )

    def suggest_tokens(self, text: str, max_count: int = 4) -> list[str]:
        """Return up to `max_count` observed tokens that contain `text`, ignoring case.

        Tokens that start with `text` come first, then shorter ones. `text` itself is excluded.
        """
        folded = text.casefold()
        matches = [
            token for token in self.vocabulary if folded in token.casefold() and token != text
        ]
        return nsmallest(
            max_count,
            matches,
            key=lambda token: (not token.casefold().startswith(folded), len(token)),
        )

    @property
    def pool(self) -> Pool:
        """The up-to-date cells. A shared pool may be ahead of `step`, so read it as of `step`."""
        pool = self._get_consistent_pool()
        if not self._is_pool_shared:
            pool.update_from_history(self.history)
        return pool

    def _find_shareable_pool(self) -> Pool | None:
        """Return `pool`, or None if a plug-in fails. Another step or setting may avoid that."""
        try:
            return self.pool
        except PluginError:
            return None

    def _refresh_plugins(self) -> None:
        """Discard the cells if a plug-in of `settings` has been registered again."""
        if not self._plugin_ids:
            return
        if (plugin_ids := resolve_plugins(self.settings.plugin_references)) != self._plugin_ids:
            # The copy's templates resolve their rules again.
            self.settings = self.settings.with_changes()
            self._pool, self._is_pool_shared, self._window_scorer = Pool(self.settings), False, None
            self._plugin_ids = plugin_ids

    def _get_consistent_pool(self) -> Pool:
        """Return a pool that agrees with the history, but may not have learned all of it."""
        self._refresh_plugins()
        if not (self._is_pool_shared or self._pool.is_consistent_with(self.history)):
            self._pool = Pool(self.settings)
        return self._pool

    def observe(self, token: str | int) -> None:
        """Learn that a token follows the current window, and append it to the window.

        Args:
            token: A non-empty string or an integer.

        Raises:
            ReverieError: If `token` is invalid or the model has reached `MAX_STEPS`.
        """
        tokens = [clean_token(token)]
        self._write_history(1, lambda history: history.observe(tokens))

    def end_fact(self) -> None:
        """Mark the tokens observed since the last boundary as one fact, and clear the window."""
        self._write_history(0, History.end_fact)

    def train(self, facts: Iterable[Text], epochs: int = 1) -> None:
        """Learn facts in order, each from an empty window.

        Args:
            facts: Strings or token sequences. The last token of each is its answer.
            epochs: The number of passes over `facts`.

        Raises:
            ReverieError: If a fact or `epochs` is invalid, or the total would exceed `MAX_STEPS`.
                The model is then unchanged.
        """
        epochs = validate_int("epochs", epochs, 0)
        tokeniser = self.history.vocabulary.create_tokeniser(self.history.vocabulary_size)
        if epochs == 1 and type(facts) is list and len(facts) == 1:
            # One fact needs no encoding.
            [fact] = tokeniser.read_facts(facts)
            self._write_history(
                len(fact), lambda history: history.add_segment(fact, SegmentKind.FACT, True)
            )
            return
        encoded = encode_facts(tokeniser.read_fact_batches(facts))
        token_count = epochs * len(encoded.codes)
        self._write_history(token_count, lambda history: history.add_facts(encoded, epochs))

    def train_text(self, text: str, unit: Literal["char", "word"] = "char") -> None:
        """Learn prose as one stream, from an empty window. `observe` continues the stream.

        Args:
            text: The prose.
            unit: Whether each character or each word is a token.

        Raises:
            ReverieError: If an argument is invalid, or the total would exceed `MAX_STEPS`.
        """
        if not isinstance(text, str):
            raise make_value_error("text", "a string", text)
        if unit not in ("char", "word"):
            raise make_value_error("unit", "'char' or 'word'", unit)
        tokens: Sequence[str]
        if unit == "char":
            tokens, kind = normalise(text), SegmentKind.CHARS
        else:
            tokens, kind = split_words(text), SegmentKind.WORDS
        if tokens:
            self._write_history(len(tokens), lambda history: history.add_segment(tokens, kind))

    def tokenise(self, window: Text) -> Tokens:
        """Split a window in the same way as the training input.

        Args:
            window: A string or a sequence of tokens.

        Returns:
            A tuple of strings.

        Raises:
            ReverieError: If `window` or one of its tokens is invalid.
        """
        return self.history.create_window_parser()(window)

    def format_window(self, tokens: Tokens) -> str:
        """Return text that `tokenise` parses as `tokens`."""
        return self.history.format_window(tokens)

    def predict(self, window: Text) -> Prediction:
        """Predict the next token, without changing the model.

        Args:
            window: A string or a sequence of tokens.

        Returns:
            The predicted token, with its basis, scores and votes.

        Raises:
            ReverieError: If `window` or one of its tokens is invalid.
        """
        question, pool = self.tokenise(window), self._get_consistent_pool()
        if self._is_pool_shared or self.muted:
            scorer = build_scorer(self.settings, self.muted, self.pool, self.history.get_snapshot())
            return Prediction(question, scorer)
        with pool.lock:
            window_scorer = self._get_window_scorer(pool)
            scorer = build_scorer(self.settings, self.muted, pool, self.history.get_snapshot())
            return Prediction(question, scorer, window_scorer)

    def _get_window_scorer(self, pool: Pool) -> WindowScorer:
        """Return the row caches in front of `pool`, training it first if it is far behind."""
        if self._is_pool_shared:
            return WindowScorer(pool, self.history)
        window_scorer = self._window_scorer or WindowScorer(pool, self.history)
        if window_scorer.can_follow(pool, self.history):
            pool.update_discovery(self.history)
        else:
            pool.update_from_history(self.history)
            window_scorer = WindowScorer(pool, self.history)
        self._window_scorer = window_scorer
        return window_scorer

    def predict_many(
        self, windows: Iterable[Text], steps: Iterable[int] | None = None
    ) -> pd.DataFrame:
        """Predict the next token for a batch of windows.

        Args:
            windows: Strings or token sequences.
            steps: The steps as of which to predict. The default is the current step.

        Returns:
            The columns `token`, `basis` and `tied`, with a row for every window at the first step,
                then for every window at the second step, and so on.

        Raises:
            ReverieError: If a window is invalid, or a step is not from 0 to `step`.
        """
        import pandas as pd

        tokens, bases, tied = predict_columns(self, windows, steps)
        return pd.DataFrame(
            {
                "token": pd.Series(tokens, dtype=object, copy=False),
                "basis": pd.Series(bases, dtype=object, copy=False),
                "tied": tied,
            },
            copy=False,
        )

    def predict_batch(
        self, windows: Iterable[Text], steps: Iterable[int] | None = None
    ) -> BatchPrediction:
        """Predict the next token for a batch of windows, without importing pandas.

        Args:
            windows: Strings or token sequences.
            steps: The steps as of which to predict. The default is the current step.

        Returns:
            The lists `tokens`, `bases` and `tied`, in the row order of `predict_many`.

        Raises:
            ReverieError: If a window is invalid, or a step is not from 0 to `step`.
        """
        tokens, bases, tied = predict_columns(self, windows, steps)
        return BatchPrediction(tokens.tolist(), bases.tolist(), tied.tolist())

    def score_many(self, windows: Iterable[Text]) -> pd.DataFrame:
        """Compute every non-zero score for a batch of windows.

        Args:
            windows: Strings or token sequences.

        Returns:
            The columns `window` (an index into `windows`), `token` and `score`.

        Raises:
            ReverieError: If a window is invalid.
        """
        import pandas as pd

        window, tokens, scores = compute_score_columns(self, windows)
        return pd.DataFrame(
            {"window": window, "token": pd.Series(tokens, dtype=object), "score": scores}
        )

    def generate(
        self, prompt: Text, count: int = 1, temperature: float = 0, seed: int = 0
    ) -> list[str]:
        """Continue a prompt one token at a time, without changing the model.

        Args:
            prompt: A string or a sequence of tokens.
            count: The number of tokens to generate.
            temperature: At 0, the top token is chosen. Otherwise each token is sampled with weight
                `score ** (1 / temperature)`.
            seed: The random seed for sampling.

        Returns:
            The generated tokens. There are fewer than `count` if at some point no cell votes.

        Raises:
            ReverieError: If an argument is invalid.
        """
        temperature = validate_float("temperature", temperature, 0, 100)
        rng = Random(validate_int("seed", seed, 0))
        tokens = list(self.tokenise(prompt))
        start = len(tokens)
        count, pool = validate_int("count", count, 0), self._get_consistent_pool()
        with pool.lock:
            window_scorer = self._get_window_scorer(pool)
            scorer = build_scorer(self.settings, self.muted, pool, self.history.get_snapshot())
        width = scorer.history.max_window_width
        distributions: dict[tuple[Tokens, bool], Distribution] = {}
        max_cached_count = _MAX_CACHED_WEIGHTS // (scorer.history.vocabulary_size + 1)
        for _ in range(count):
            key = tuple(tokens[-width:]), len(tokens) > width
            if (distribution := distributions.get(key)) is None:
                question = tuple(tokens[-width - 1 :])
                with pool.lock:
                    if not window_scorer.can_follow(pool, self.history):
                        window_scorer = self._get_window_scorer(pool)
                    prediction = Prediction(question, scorer, None if self.muted else window_scorer)
                distribution = prediction.compute_distribution(temperature)
                if len(distributions) < max_cached_count:
                    distributions[key] = distribution
            if not distribution.tokens:
                break
            tokens += rng.choices(distribution.tokens, cum_weights=distribution.cumulative_weights)
        return tokens[start:]

    def slot_prefs(self, template: str | Template | None = None) -> pd.DataFrame:
        """Return the preferences of one slot cell.

        Args:
            template: The cell's template. It is optional if the model has only one.

        Returns:
            A row for each binding and a column for each token.

        Raises:
            ReverieError: If `template` is not active, or the table would be too large.
        """
        return build_dense_preferences(
            self.get_slot_cells(template), self.step, self.history.vocabulary.tokens
        )

    def at(self, step: int) -> Reverie:
        """Return the model as of an earlier step.

        Args:
            step: The number of observed tokens to include.

        Returns:
            An independent model: training either one does not affect the other.

        Raises:
            ReverieError: If `step` is not from 0 to the current step.
        """
        step = validate_int("step", step, 0, self.step)
        pool = self._find_shareable_pool()
        snapshot = copy(self)
        snapshot.history = self.history.get_prefix(step)
        # Truncating the last segment can change its kind, which invalidates the learned cells.
        can_share_pool = step == 0 or (
            snapshot.history.get_kind_at(step - 1) is self.history.get_kind_at(step - 1)
        )
        snapshot._pool = pool if pool and can_share_pool else Pool(self.settings)
        snapshot._is_pool_shared = snapshot._pool is pool
        return snapshot

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings and the training history to one file, atomically.

        Args:
            path: The file to create or replace.

        Raises:
            ReverieError: If the file cannot be written, or the model exceeds its limits.
        """
        from reverie.data import Run, Saved

        Saved(Run.from_model(self, Path(path).stem)).save(path)

    @staticmethod
    def load(path: str | PathLike[str]) -> Reverie:
        """Read a model from a file written by `save` or by the app.

        Args:
            path: The file to read.

        Returns:
            The fully trained model.

        Raises:
            ReverieError: If the file cannot be read or is not a valid run file.
        """
        from reverie.data import Saved

        return Saved.load(path).run.train()

    def retuned(self, settings: Settings | None = None, **changes: Any) -> Reverie:
        """Return a model with the same history and other settings, reusing tables if possible.

        Args:
            settings: The base settings. The default is this model's.
            **changes: Fields of `Settings` to override.

        Raises:
            ReverieError: If a setting is unknown or invalid.
        """
        model = Reverie(self.settings if settings is None else settings, **changes)
        settings = model.settings
        model.muted = self.muted
        model.history = self.history.with_min_width(settings.min_window_width)
        has_prose = self.history.has_prose or model.history.has_prose
        if settings.has_same_windows(self.settings, has_prose) and (
            pool := self._find_shareable_pool()
        ):
            model._is_pool_shared = model._pool.reuse_tables(pool, model.history)
        return model

    def muting(self, cell_type: int | str, tuned_to: Text | None = None) -> Reverie:
        """Return a copy of the model in which some cells do not vote.

        Args:
            cell_type: A cell type, or its name or number.
            tuned_to: The pattern of the one cell to mute. The default mutes the whole type.

        Raises:
            ReverieError: If `cell_type` or `tuned_to` is invalid.
        """
        cell_type = CellType.parse(cell_type)
        cell = None if tuned_to is None else self.tokenise(tuned_to)
        model = self.at(self.step)
        model.muted = self.muted | {Muted(cell_type, cell)}
        return model

    def create_scorer(self, step: int | None = None) -> Scorer:
        """Return a scorer with the templates and laws active at `step`, by default the current."""
        # Read first, because it may replace `settings`.
        pool = self.pool
        return build_scorer(self.settings, self.muted, pool, self.history, step)

    def build_windows(
        self, questions: Sequence[Tokens], steps: Sequence[int] | None = None
    ) -> Windows:
        """Return the windows of `questions` at each of `steps`, by default the current step."""
        query_steps = np.array([self.step] if steps is None else steps, np.int64)
        return self.history.get_query_windows(questions, query_steps)

    def get_slot_cells(self, template: str | Template | None = None) -> SlotCells:
        """Return the slot cells of `template`, which is optional if there is only one.

        Raises `ReverieError` if `template` does not identify one active template.
        """
        return self.pool.get_slot_cells(select_template(self.templates, template))

    def _write_history(self, token_count: int, write: Callable[[History], None]) -> None:
        """Call `write` to append `token_count` tokens, and undo that if a plug-in rejects them."""
        history = self.prepare_history_for_write(token_count)
        if not self._plugin_ids:
            write(history)
            return
        self._refresh_plugins()
        if self._window_scorer is None and self.step:
            # A plug-in that fails on the earlier facts raises before a watcher can see the write.
            self.predict(())
        previous_history = history.get_snapshot()
        write(history)
        try:
            # Learning is otherwise deferred, so its error would fail every later query instead.
            self.predict(())
        except PluginError:
            self.history, self._pool = previous_history, Pool(self.settings)
            self._window_scorer = None
            raise

    def prepare_history_for_write(self, token_count: int) -> History:
        """Return `history` for appending `token_count` tokens, detaching any shared pool.

        Raises `ReverieError` if the total would exceed `MAX_STEPS`.
        """
        if self.step + token_count > MAX_STEPS:
            raise ReverieError(f"A model observes at most {MAX_STEPS:,} tokens.")
        if self._is_pool_shared:
            self._pool, self._is_pool_shared = Pool(self.settings), False
        return self.history
