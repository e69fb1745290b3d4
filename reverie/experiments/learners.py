"""Reverie and its baselines, behind one interface."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import chain
from random import Random
from typing import Any, NamedTuple, Protocol

from reverie.core.plugins import PluginError, Registry, guard_plugin
from reverie.core.settings import DISCOVERY_SETTINGS, Settings
from reverie.core.tokens import Tokens
from reverie.errors import make_value_error
from reverie.model.reverie import Reverie

BASELINE_WINDOW_SIZE = 4
"""The number of tokens of context that each baseline reads."""


class Learner(Protocol):
    """A model that a task can train and evaluate."""

    def train(self, facts: Sequence[Tokens]) -> None:
        """Continue training on `facts`, without replaying earlier ones."""

    def train_text(self, text: str) -> None:
        """Continue training on `text`, with one token for each character."""

    def predict_answers(self, questions: Sequence[Tokens]) -> Sequence[str | None]:
        """Return the predicted token, or None, for each of `questions`."""


class ReverieLearner:
    """Adapts `Reverie` to `Learner`. The model is deterministic, so `seed` is unused."""

    def __init__(self, settings: Mapping[str, Any], seed: int, **task_settings: Any) -> None:
        self.model = Reverie(**{**settings, **task_settings})
        self.train, self.train_text = self.model.train, self.model.train_text

    def predict_answers(self, questions: Sequence[Tokens]) -> list[str | None]:
        return self.model.predict_batch(questions).tokens


class RandomBaseline:
    """Predicts uniformly at random among the answers in its training data."""

    def __init__(self, seed: int) -> None:
        self._rng = Random(seed)
        # A dictionary keeps insertion order, so that the same seed gives the same predictions.
        self._answers: dict[str, None] = {}

    def train(self, facts: Sequence[Tokens]) -> None:
        self._answers |= dict.fromkeys(fact[-1] for fact in facts)

    def train_text(self, text: str) -> None:
        self._answers |= dict.fromkeys(text)

    def predict_answers(self, questions: Sequence[Tokens]) -> list[str]:
        return self._rng.choices(list(self._answers), k=len(questions))


class NgramBaseline:
    """NLTK's interpolated Witten-Bell model. It is deterministic, so `seed` is unused."""

    def __init__(self, seed: int = 0) -> None:
        from nltk.lm import WittenBellInterpolated

        self.model = WittenBellInterpolated(BASELINE_WINDOW_SIZE + 1)

    def train(self, facts: Sequence[Sequence[str]]) -> None:
        from nltk.util import everygrams

        self.model.vocab.update(chain.from_iterable(facts))
        self.model.fit(everygrams(tuple(fact), max_len=BASELINE_WINDOW_SIZE + 1) for fact in facts)

    def train_text(self, text: str) -> None:
        self.train([text])

    def predict_answers(self, questions: Sequence[Tokens]) -> list[str]:
        most_frequent_token = self.model.counts.unigrams.max()

        @cache
        def predict_token(context: Tokens) -> str:
            # A token that never followed `context[-1]` scores by its unigram frequency alone, so
            # it cannot beat `most_frequent_token`.
            candidates = dict.fromkeys([*self.model.counts[context[-1:]], most_frequent_token])
            return str(max(candidates, key=lambda token: self.model.score(token, context)))

        return [predict_token(question[-BASELINE_WINDOW_SIZE:]) for question in questions]


def _create_transformer(seed: int) -> Learner:
    from reverie.experiments.transformer import Transformer

    return Transformer(seed)


class LearnerSpec(NamedTuple):
    """How to create a learner."""

    create: Callable[..., Any]
    """Takes a seed and, if `is_reverie`, the task's settings as keywords."""
    settings: Mapping[str, Any] | None = None
    """The settings of a learner that is a `Reverie`."""

    @property
    def is_reverie(self) -> bool:
        """Whether a task's conditions and settings apply to the learner."""
        return self.settings is not None


LEARNERS = Registry[LearnerSpec]("learner")
"""The learners by the name that results and flags use. Of the built-ins, the slow ones are last."""


def register_learner(name: str, learner: Callable[[int], Learner] | Mapping[str, Any]) -> None:
    """Add a learner to `experiment`, to `reverie experiment` and to the Experiments page.

    Args:
        name: The name in results and flags. It replaces an earlier plug-in of that name.
        learner: Either the settings of a `Reverie`, to which a task adds its own, or a class or
            function that takes a seed and returns an object with the methods of `Learner`.

    Raises:
        ReverieError: If `name` is malformed or built in, or `learner` is invalid.
    """
    if isinstance(learner, Mapping):
        with guard_plugin(LEARNERS.kind, name):
            Settings(**learner)
        settings = dict(learner)
        spec = LearnerSpec(partial(ReverieLearner, settings), settings)
    elif callable(learner):
        spec = LearnerSpec(learner)
    else:
        raise make_value_error("learner", "a mapping of settings or a function of a seed", learner)
    LEARNERS.register(name, spec)


class GuardedLearner:
    """The registered learner `name`, whose failures are raised as a `PluginError` with its name."""

    def __init__(self, name: str, seed: int, **task_settings: Any) -> None:
        self._name = name
        with guard_plugin(LEARNERS.kind, name):
            self._learner: Learner = LEARNERS.get(name).create(seed, **task_settings)

    def train(self, facts: Sequence[Tokens]) -> None:
        with guard_plugin(LEARNERS.kind, self._name):
            # A copy, because the task goes on to test the learner on `facts`.
            self._learner.train(list(facts))

    def train_text(self, text: str) -> None:
        with guard_plugin(LEARNERS.kind, self._name):
            self._learner.train_text(text)

    def predict_answers(self, questions: Sequence[Tokens]) -> list[str | None]:
        with guard_plugin(LEARNERS.kind, self._name):
            answers = list(self._learner.predict_answers(questions))
        if len(answers) != len(questions):
            raise PluginError(
                f'The learner "{self._name}" must return one answer for each question, but '
                f"returned {len(answers):,} for {len(questions):,}."
            )
        for answer in answers:
            if not isinstance(answer, str | None):
                raise PluginError(
                    f'The learner "{self._name}" must answer with a string or None, but returned '
                    f"a value of type {type(answer).__name__}."
                )
        return answers


def list_available_learners() -> list[str]:
    """Return the names in `LEARNERS`, without "transformer" if PyTorch is not installed."""
    return [name for name in LEARNERS.get_names() if name != "transformer" or find_spec("torch")]


register_learner("context cells", {"slot_cell_fraction": 0})
register_learner("slots", {})
register_learner("symmetric slots", {"slot_binding_symmetric": True})
register_learner("discovering", DISCOVERY_SETTINGS)
register_learner("chance", RandomBaseline)
register_learner("n-gram", NgramBaseline)
register_learner("transformer", _create_transformer)
LEARNERS.seal_built_ins()
