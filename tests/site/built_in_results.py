"""Writes the splits, answers and discoveries of every built-in fact set to a JSON file."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from reverie import Reverie
from reverie.data import HeldOut, Run, built_in
from reverie.data.catalogue import BUILT_IN
from reverie.inspect.discoveries import list_discoveries


def describe_model(model, questions):
    predictions = model.predict_batch(questions)
    # Single questions take another route through the engine, as they do when typed.
    typed_predictions = [model.predict(question) for question in questions[::10]]
    return {
        "answers": predictions.tokens,
        "bases": predictions.bases,
        "ties": predictions.tied,
        "typed_answers": [(item.token, item.basis) for item in typed_predictions],
        "discoveries": [list(map(str, discovery)) for discovery in list_discoveries(model)],
    }


def describe_run(run):
    split = run.syllabus
    questions = [*split.taught_questions, *split.held_out_questions]
    discovering_run = replace(run, settings=Reverie.discovering().settings)
    symmetric_run = run.with_settings(slot_binding_symmetric=True)
    return {
        "taught": split.taught,
        "held_out": split.held_out,
        "default": describe_model(run.train(), questions),
        "symmetric": describe_model(symmetric_run.train(), questions),
        "discovering": describe_model(discovering_run.train(), questions),
    }


def compute_results():
    """Return the results of each built-in set's name, by the kind of split."""
    return {
        name: {
            kind: describe_run(Run.of(built_in(name), HeldOut(kind, seed=7)))
            for kind in HeldOut().list_choices(built_in(name))
        }
        for name in BUILT_IN
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(compute_results()), encoding="utf-8")
