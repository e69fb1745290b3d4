"""The steps that the debugger's breakpoint searches return."""

from hypothesis import given
from hypothesis import strategies as st

from reverie import Reverie
from reverie.data import HeldOut, Run
from reverie.data.catalogue import addition, subtraction
from reverie.inspect import Debugger
from tests.model.helpers import train_model
from tests.strategies import fact_lists, model_settings, probes

SYMMETRIC_RUN = Run.of(addition(), HeldOut("mirrors"), slot_binding_symmetric=True)


def test_answer_changes_on_mirrored_question_finds_every_change():
    debugger = Debugger.of(SYMMETRIC_RUN)
    predictions = [debugger.model.at(step).predict("2 + 1 =") for step in range(106)]
    answers = [(prediction.token, prediction.basis) for prediction in predictions]
    expected_steps = [step for step in range(1, 106) if answers[step] != answers[step - 1]]
    changes = debugger.answer_changes("2 + 1 =")
    assert changes.step.tolist() == expected_steps
    assert changes.step.iloc[-1] == 40
    assert changes.reason.iloc[-1].endswith("to 3 (mirrored)")


@given(fact_lists, model_settings(), st.data())
def test_answer_changes_on_random_facts_equals_scan_of_every_step(facts, settings, data):
    model = train_model(facts, **settings | {"max_cells": None})
    model = model.at(data.draw(st.integers(0, model.step)))
    question = data.draw(st.sampled_from(probes(facts)))
    tokens, bases, _ = model.predict_batch([question], range(model.step + 1))
    answers = list(zip(tokens, bases, strict=True))
    expected_steps = [step for step in range(1, len(answers)) if answers[step] != answers[step - 1]]
    assert [
        change.step for change in Debugger(model).find_answer_changes(question)
    ] == expected_steps


def test_last_went_wrong_on_untrained_model_returns_none():
    assert Debugger(Reverie()).last_went_wrong("2 + 1 =") is None


def test_last_went_wrong_on_alternating_answers_returns_latest_failure():
    facts = ["1+2=3", "1+2=9", "1+2=3", "1+2=9"]
    model = train_model(facts, forgetting=0.9, slot_binding_symmetric=True)
    debugger = Debugger(model, held_out=["2 + 1 = 3"])
    assert debugger.last_went_wrong("2+1=") == 20
    assert debugger.last_went_wrong("2+1=", 19) == 10


def test_debugger_on_symmetric_subtraction_finds_binding_writes_and_conflicts():
    debugger = Debugger.of(Run.of(subtraction(), slot_binding_symmetric=True))
    assert debugger.binding_writes("3 - 1 =").step.tolist() == [50, 100]
    first_conflict = debugger.conflicts_appear().iloc[0].tolist()
    assert first_conflict == [35, "1 - 0 = 1 shares a row with 0 - 1 = -1"]


def test_accuracy_passes_on_rising_accuracy_returns_exact_step():
    debugger = Debugger.of(SYMMETRIC_RUN)
    crossings = debugger.accuracy_passes(0.8)
    [crossing_step] = crossings.step[crossings.reason == "Held-out accuracy reached 80%"]

    def count_correct(step):
        model = debugger.model.at(step)
        facts = SYMMETRIC_RUN.syllabus.held_out
        return sum(model.generate(fact[:-1]) == [fact[-1]] for fact in facts)

    assert count_correct(crossing_step - 1) < 12 <= count_correct(crossing_step)
