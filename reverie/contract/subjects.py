"""A plug-in together with the facts on which the contract exercises it."""

import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from reverie.core.plugins import PluginError
from reverie.core.settings import Settings
from reverie.core.tokens import Tokens, format_tokens
from reverie.experiments.learners import GuardedLearner
from reverie.model.reverie import Reverie

_HELD_OUT_INTERVAL = 7
_MAX_QUESTIONS_PER_SUBSET = 24
# The two routes to a score add the same votes in different orders.
_SCORE_TOLERANCE = 1e-9


class Answer(NamedTuple):
    """What a trained model or learner returned for `question`."""

    question: Tokens
    token: str | None
    scores: dict[str, float]


@dataclass(frozen=True)
class Subject[Model](ABC):
    """Trains a fresh model or learner with the plug-in, and reads its answers."""

    facts: Sequence[Tokens]

    @property
    def training_facts(self) -> list[Tokens]:
        """`facts` without `held_out_facts`."""
        return [fact for index, fact in enumerate(self.facts, 1) if index % _HELD_OUT_INTERVAL]

    @property
    def held_out_facts(self) -> Sequence[Tokens]:
        """Every seventh fact. Only these can show how a plug-in generalises."""
        return self.facts[_HELD_OUT_INTERVAL - 1 :: _HELD_OUT_INTERVAL]

    @property
    def questions(self) -> list[Tokens]:
        """An evenly spaced sample of the held-out and the taught questions."""
        return [
            fact[:-1]
            for facts in (self.held_out_facts, self.training_facts)
            for fact in facts[:: len(facts) // _MAX_QUESTIONS_PER_SUBSET + 1]
        ]

    @abstractmethod
    def create_trained(self) -> Model:
        """Return a new model that has been trained on `training_facts`."""

    @abstractmethod
    def list_answers(self, model: Model) -> list[Answer]:
        """Return the answer of `model` to each of `questions`."""

    @abstractmethod
    def dump_model(self, model: Model) -> bytes:
        """Return `model` as a pickle."""

    def list_continued_answers(self, model: Any) -> list[Answer]:
        """Return the answers of `model` before and after it is trained on `held_out_facts`."""
        answers = self.list_answers(model)
        model.train(self.held_out_facts)
        return answers + self.list_answers(model)


@dataclass(frozen=True)
class ModelSubject(Subject[Reverie]):
    """A `Reverie` whose `settings` name the plug-in."""

    settings: Settings

    def create_trained(self, fact_count: int | None = None) -> Reverie:
        """Return a new model of the first `fact_count` of `training_facts`, by default all."""
        model = Reverie(self.settings)
        model.train(self.training_facts[:fact_count])
        return model

    def list_answers(self, model: Reverie) -> list[Answer]:
        predictions = map(model.predict, self.questions)
        return [Answer(item.question, item.token, item.ranking) for item in predictions]

    def dump_model(self, model: Reverie) -> bytes:
        return pickle.dumps(model)


@dataclass(frozen=True)
class LearnerSubject(Subject[GuardedLearner]):
    """The registered learner `name`, always with the same seed."""

    name: str

    def create_trained(self) -> GuardedLearner:
        learner = GuardedLearner(self.name, seed=0)
        learner.train(self.training_facts)
        return learner

    def list_answers(self, model: GuardedLearner) -> list[Answer]:
        questions = self.questions
        pairs = zip(questions, model.predict_answers(questions), strict=True)
        return [Answer(question, token, {}) for question, token in pairs]

    def dump_model(self, model: GuardedLearner) -> bytes:
        # Unlike a model, a learner is an instance of the plug-in's own class, which may be local.
        import cloudpickle

        return bytes(cloudpickle.dumps(model))


def compare_answers(actual: Sequence[Answer], expected: Sequence[Answer], context: str) -> None:
    """Raise PluginError, starting with `context`, at the first difference between the lists."""
    for answer, expected_answer in zip(actual, expected, strict=True):
        prefix = f'{context}, the question "{format_tokens(answer.question)}"'
        if answer.token != expected_answer.token:
            raise PluginError(
                f"{prefix} gives {answer.token!r} instead of {expected_answer.token!r}."
            )
        for token in answer.scores | expected_answer.scores:
            score, expected_score = (
                item.scores.get(token, 0) for item in (answer, expected_answer)
            )
            if not math.isclose(score, expected_score, rel_tol=_SCORE_TOLERANCE):
                raise PluginError(
                    f"{prefix} gives {token!r} a score of {score:g} instead of {expected_score:g}."
                )
