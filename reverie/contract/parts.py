"""The parts of the contract. Each raises an exception if its subject violates it."""

import pickle
from collections import defaultdict
from functools import partial
from typing import Any

from reverie.contract.child_process import call_in_child_process
from reverie.contract.subjects import Answer, ModelSubject, Subject, compare_answers
from reverie.core.plugins import PluginError

_REWIND_COUNT = 4


def check_determinism(subject: Subject[Any]) -> None:
    """Check that training again gives the same answers, in this process and in a new one."""
    expected = _list_fresh_answers(subject)
    compare_answers(_list_fresh_answers(subject), expected, "When it is trained again")
    try:
        actual = call_in_child_process(partial(_list_fresh_answers, subject))
    except PluginError:
        # `check_pickling` reports a plug-in that cannot run in a new process.
        return
    compare_answers(actual, expected, "In a new process with another hash seed")


def check_rewinding(subject: ModelSubject) -> None:
    """Check that a rewound model equals one that was trained only up to that step."""
    model = subject.create_trained()
    # The plug-in meets every fact first, so that any state it keeps is from the future.
    subject.list_answers(model)
    for index in reversed(range(_REWIND_COUNT)):
        earlier = subject.create_trained(len(subject.training_facts) * index // _REWIND_COUNT + 1)
        actual = subject.list_answers(model.at(earlier.step))
        compare_answers(actual, subject.list_answers(earlier), f"Rewound to step {earlier.step:,}")


def check_vote_sums(subject: ModelSubject) -> None:
    """Check that each token's listed votes add up to its score, and that a batch agrees."""
    model = subject.create_trained()
    expected = subject.list_answers(model)
    actual = []
    batch_tokens = model.predict_batch(subject.questions).tokens
    for question, token in zip(subject.questions, batch_tokens, strict=True):
        totals: dict[str, float] = defaultdict(float)
        for vote in model.predict(question).list_votes():
            totals[vote.token] += vote.vote
        actual.append(Answer(question, token, totals))
    compare_answers(actual, expected, "When the cells' votes are added up")


def check_pickling(subject: Subject[Any]) -> None:
    """Check that a trained model, unpickled in a new process, answers and learns the same."""
    model = subject.create_trained()
    # Training is lazy, and the pickle must hold what was learned.
    subject.list_answers(model)
    function = partial(_list_unpickled_answers, subject, subject.dump_model(model))
    actual = call_in_child_process(function)
    compare_answers(actual, subject.list_continued_answers(model), "Unpickled in a new process")


def _list_fresh_answers(subject: Subject[Any]) -> list[Answer]:
    return subject.list_answers(subject.create_trained())


def _list_unpickled_answers(subject: Subject[Any], pickled_model: bytes) -> list[Answer]:
    return subject.list_continued_answers(pickle.loads(pickled_model))
