"""The built-in tasks. A trial generates facts from a seed, then trains and tests one learner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from reverie.core.tokens import Tokens, format_tokens
from reverie.data.catalogue import built_in
from reverie.data.generators import generate_modular
from reverie.data.splits import HeldOut, compute_mirror_ceiling
from reverie.experiments.learners import BASELINE_WINDOW_SIZE, LEARNERS, Learner

Metrics = dict[str, Any]
_MAX_TEST_CHARACTERS = 2000


@dataclass(frozen=True)
class Task:
    """A trial function, and the x values and conditions at which an experiment runs it."""

    title: str
    definition: str
    run_trial: Callable[..., Metrics]
    """Takes a learner, an x value and a seed, followed by a text if `reads_text`."""
    x_label: str
    x_values: Sequence[float]
    conditions: Mapping[str, Callable[[Any], Mapping[str, Any]]] = field(
        default_factory=lambda: {"": lambda x: {}}
    )
    """Reverie's settings as a function of x. Of two, the first fails and the second fixes that."""
    x_is_pool_size: bool = False
    """Whether x affects only Reverie's settings, and so does not affect a baseline."""
    reads_text: bool = False
    excluded_learners: Sequence[str] = ()
    published_accuracies: Mapping[str, float] = field(default_factory=dict)
    """Accuracies from Reverie's design note on symmetric slot binding, over five seeds."""

    @property
    def learners(self) -> list[str]:
        """The names of the registered learners that the task allows."""
        return [name for name in LEARNERS.get_names() if name not in self.excluded_learners]


def compute_accuracy(learner: Learner, facts: Sequence[Tokens]) -> float:
    """Return the fraction of `facts` whose last token `learner` predicts from the others."""
    answers = learner.predict_answers([fact[:-1] for fact in facts])
    return sum(answer == fact[-1] for answer, fact in zip(answers, facts, strict=True)) / len(facts)


def generate_arbitrary_facts(count: int, seed: int, vocabulary_size: int = 40) -> list[Tokens]:
    """Return `count` facts with distinct three-token questions and answers drawn using `seed`.

    Every position varies over `vocabulary_size` tokens, so no template matches the facts.
    """
    rng = Random(seed)
    facts = []
    for question_id in rng.sample(range(vocabulary_size**3), count):
        digits = [question_id // vocabulary_size**power % vocabulary_size for power in range(3)]
        facts.append(tuple(f"t{digit}" for digit in (*digits, rng.randrange(vocabulary_size))))
    return facts


def _run_recall_trial(learner: Learner, fact_count: int, seed: int) -> Metrics:
    facts = generate_arbitrary_facts(fact_count, seed)
    learner.train(facts)
    return {"accuracy": compute_accuracy(learner, facts)}


def _run_memorisation_trial(learner: Learner, _pool_size: int, seed: int) -> Metrics:
    return _run_recall_trial(learner, 200, seed)


def _run_sums_trial(learner: Learner, _training_count: int, seed: int) -> Metrics:
    sums = built_in("addition")
    training, held_out = HeldOut("30 of 36", seed=seed).split(sums)
    learner.train(training)
    answers = learner.predict_answers([fact[:-1] for fact in held_out])
    misses = [fact for fact, answer in zip(held_out, answers, strict=True) if answer != fact[-1]]
    return {
        "accuracy": 1 - len(misses) / len(held_out),
        "ceiling": compute_mirror_ceiling(training, held_out, sums.templates),
        "misses": "; ".join(
            f"{format_tokens(fact[:-1])} ({_explain_miss(fact, training, held_out)})"
            for fact in misses
        ),
    }


def _explain_miss(fact: Tokens, training: Sequence[Tokens], held_out: Sequence[Tokens]) -> str:
    """Return whether and why the held-out sum `fact` is unreachable by symmetric binding."""
    left, operator, right, equals, answer = fact
    if all(answer not in training_fact for training_fact in training):
        return "its answer is in no taught fact"
    if left == right:
        return "it is its own mirror"
    if (right, operator, left, equals, answer) in held_out:
        return "its mirror is held out too"
    return "reachable: its mirror was taught"


def _run_continual_trial(learner: Learner, size_ratio: int, seed: int) -> Metrics:
    facts = generate_arbitrary_facts(1100, seed)
    first_set, second_set = facts[:100], facts[100 : 100 + 100 * size_ratio]
    learner.train(first_set)
    learner.train(second_set)
    return {"accuracy": compute_accuracy(learner, first_set)}


def _run_adaptation_trial(learner: Learner, repeat_count: int, seed: int) -> Metrics:
    rng = Random(seed)
    facts, _ = HeldOut("mirrors").split(built_in("addition"))
    originals = rng.sample(facts, 5)
    # The sums range from 0 to 10, and a nonzero offset modulo 11 always gives a different one.
    changed = [(*fact[:-1], str((int(fact[-1]) + rng.randrange(1, 11)) % 11)) for fact in originals]
    learner.train(facts * 20)
    learner.train(changed * repeat_count)
    return {
        "accuracy": compute_accuracy(learner, changed),
        "unchanged": compute_accuracy(learner, [fact for fact in facts if fact not in originals]),
    }


def _run_table_trial(learner: Learner, training_percent: int, seed: int) -> Metrics:
    facts = generate_modular("x+y", 23)
    Random(seed).shuffle(facts)
    training_count = len(facts) * training_percent // 100
    learner.train(facts[:training_count])
    return {"accuracy": compute_accuracy(learner, facts[training_count:])}


def _run_prose_trial(learner: Learner, training_percent: int, seed: int, text: str) -> Metrics:
    test_start = len(text) * 9 // 10
    learner.train_text(text[test_start - test_start * training_percent // 100 : test_start])
    test_range = range(test_start, len(text))
    indices = Random(seed).sample(test_range, min(len(test_range), _MAX_TEST_CHARACTERS))
    ngrams = [tuple(text[index - BASELINE_WINDOW_SIZE : index + 1]) for index in indices]
    return {"accuracy": compute_accuracy(learner, ngrams)}


_POOL_CONDITIONS: Mapping[str, Callable[[Any], Mapping[str, Any]]] = {
    "fixed pool": lambda _: {"max_cells": 512},
    "growing pool": lambda _: {},
}

TASKS: Mapping[str, Task] = {
    "memorisation": Task(
        "Memorising random facts",
        "Each learner sees 200 random facts once, and is then tested on them. No template matches "
        "them. Reverie runs twice: with a fixed pool of cells, and with a pool that can grow.",
        _run_memorisation_trial,
        "cells at the start",
        (64, 128, 256, 512, 1024, 2048),
        {
            "fixed pool": lambda size: {"initial_cells": size, "max_cells": size},
            "growing pool": lambda size: {"initial_cells": size},
        },
        x_is_pool_size=True,
    ),
    "sums": Task(
        "Answering untaught sums",
        "Each learner is taught 30 of the 36 sums of 0 to 5, and is tested on the other 6. "
        "Symmetric binding can answer only those that were taught in the other order, which is "
        "its ceiling. To do better, a learner must work out addition itself.",
        _run_sums_trial,
        "sums taught",
        (30,),
        published_accuracies={"transformer": 0.733},
    ),
    "continual": Task(
        "Remembering old facts",
        "Each learner is taught 100 random facts, and then up to 1,000 more. Does it still know "
        "the first 100? Reverie runs with a fixed pool of 512 cells, and with one that can grow.",
        _run_continual_trial,
        "size of the second set, in multiples of the first",
        (0, 1, 3, 10),
        _POOL_CONDITIONS,
    ),
    "adaptation": Task(
        "Relearning changed facts",
        "Each learner sees the sums of 0 to 5, in one order only, 20 times. Then five sums get new "
        "answers. How often must it see a new answer before it gives up the old one?",
        _run_adaptation_trial,
        "times the new answer was taught",
        (1, 2, 5, 10, 21),
        {"no forgetting": lambda _: {}, "forgetting 0.7": lambda _: {"forgetting": 0.7}},
    ),
    "prose": Task(
        "Predicting text",
        "Each learner reads part of a text. In the last tenth, which it has not read, it predicts "
        "up to 2,000 characters, each from the 4 before. The default text is Python's own help.",
        _run_prose_trial,
        "percent of the first nine tenths taught",
        (3, 10, 30, 100),
        reads_text=True,
    ),
    "share": Task(
        "Completing a table",
        "Each learner is taught a random part of the addition table of a 23-hour clock "
        "(x + y mod 23), and is tested on the rest. How much of the table does it need?",
        _run_table_trial,
        "percent taught",
        (5, 10, 30, 50, 70, 90),
    ),
    "capacity": Task(
        "Storing many facts",
        "Reverie sees up to 50,000 random facts once, and is then tested on them, with a fixed "
        "pool of 512 cells and with one that can grow. The n-gram model and the transformer are "
        "too slow for this test.",
        _run_recall_trial,
        "facts",
        (50, 500, 5000, 50_000),
        _POOL_CONDITIONS,
        excluded_learners=("n-gram", "transformer"),
    ),
}
