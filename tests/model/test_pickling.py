"""A pickled or deep-copied model gives the same answers and continues to learn the same."""

import os
import pickle
import subprocess
import sys
from copy import deepcopy
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from reverie import Reverie
from reverie.inspect import Debugger
from reverie.storage.arrays import GrowableArray
from tests.model.helpers import assert_same_answers, train_model

FACTS = [f"{a} + {b} = {(a + b) % 11}" for a, b in product(range(11), repeat=2) if (a + 3 * b) % 7]
QUESTIONS = [f"{a} + {b} =" for a, b in product(range(12), repeat=2)]
MORE_FACTS = ["11 + 1 = 1", "3 + 11 = 3"]
SCRIPT = """
import pickle, sys
models, debugger, questions, facts = pickle.load(sys.stdin.buffer)
results = [debugger.find_explanations("1 + 2 =")]
for model in models:
    results.append(model.predict_many(questions).values.tolist())
    model.train(facts)
    results.append(model.score_many(questions).values.tolist())
pickle.dump(results, sys.stdout.buffer)
"""


def test_pickle_in_process_with_other_hash_seed_gives_same_answers():
    models = [Reverie(), Reverie(initial_cells=40, max_cells=60), Reverie.discovering()]
    for model in models:
        model.train(FACTS)
        model.predict("1 + 2 =")
    debugger = Debugger(models[0])
    expected = [debugger.find_explanations("1 + 2 =")]
    assert "Its mirror 2 + 1 = 3" in str(expected)
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        input=pickle.dumps((models, debugger, QUESTIONS, MORE_FACTS)),
        env=os.environ | {"PYTHONHASHSEED": other_seed},
        cwd=Path(__file__).parent.parent,
        stdout=subprocess.PIPE,
        check=True,
    )
    for model in models:
        expected.append(model.predict_many(QUESTIONS).values.tolist())
        model.train(MORE_FACTS)
        expected.append(model.score_many(QUESTIONS).values.tolist())
    assert pickle.loads(process.stdout) == expected


@pytest.mark.parametrize("clone", [deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("settings", [{}, {"initial_cells": 40, "max_cells": 60}])
def test_clone_trained_further_equals_fresh_model(clone, settings):
    model = train_model(FACTS[:50], **settings)
    model.predict("1 + 2 =")
    cloned = clone(model)
    for start in range(50, len(FACTS), 9):
        cloned.train(FACTS[start : start + 9])
        cloned.predict("1 + 2 =")
    assert_same_answers(cloned, train_model(FACTS, **settings), QUESTIONS[::5])
    assert_same_answers(model, train_model(FACTS[:50], **settings), QUESTIONS[::5])


def test_growable_array_after_pickle_keeps_in_place_updates_and_omits_spare_capacity():
    array = GrowableArray()
    array.extend(np.arange(300_000))
    payload = pickle.dumps(array)
    assert len(payload) < 1.1 * array.values.nbytes
    loaded = pickle.loads(payload)
    loaded.values[0] = 7
    loaded.extend([1])
    assert (loaded.values[0], len(loaded)) == (7, 300_001)
