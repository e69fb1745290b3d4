"""Disagreements between models, and the effects of a change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import SLOT, ReverieError, Settings, tokenise
from reverie.core.tokens import format_tokens
from reverie.data import Change, FactSet, HeldOut, Run
from reverie.data.catalogue import addition
from reverie.inspect import disagreements, what_if
from reverie.inspect.compare import Disagreement, find_disagreements
from tests.model.helpers import assert_same_answers, train_model
from tests.strategies import fact_lists, model_settings, probes

SYMMETRIC_RUN = Run.of(addition(), HeldOut("mirrors"), slot_binding_symmetric=True)


@given(fact_lists, model_settings(), st.data())
def test_what_if_on_removal_equals_retraining_without_fact(facts, settings, data):
    run = Run(FactSet.of("random", facts), Settings(**settings))
    removed_fact = data.draw(st.sampled_from(facts))
    change, model = Change(remove=removed_fact), run.train()
    retrained_model = train_model([fact for fact in facts if fact != removed_fact], **settings)
    assert_same_answers(change.apply(run).train(), retrained_model, probes(facts))
    expected = {}
    for question in run.syllabus.answers:
        before, after = model.predict(question), retrained_model.predict(question)
        if (before.token, before.basis) != (after.token, after.basis):
            expected[format_tokens(question)] = after.token
    table = what_if(run, change)
    assert dict(zip(table.question, table.after, strict=True)) == expected


def test_what_if_on_muted_binding_changes_only_its_mirror():
    table = what_if(SYMMETRIC_RUN, Change(mute=SLOT, tuned_to="2 + 1 ="))
    assert table.question.tolist() == ["2 + 1 ="]


def test_change_on_edit_keeps_fact_index_and_rejects_second_removal():
    edited_run = Change(remove="1+2=3", teach="1+2=9").apply(SYMMETRIC_RUN)
    assert edited_run.syllabus.taught.index(("1", "+", "2", "=", "9")) == 7
    with pytest.raises(ReverieError, match="not one of this run's facts"):
        Change(remove="1+2=3").apply(edited_run)


def test_disagreements_on_differing_models_formats_records():
    left, right = train_model(["1 + 1 = 2", "1 + 2 = 3"]), train_model(["1 + 1 = 2", "1 + 2 = 4"])
    question = tokenise("1 + 2 =")
    arguments = left, right, ["1 + 1 =", question], {question: ("3",)}
    assert find_disagreements(*arguments) == [
        Disagreement(question, ("3",), "3", "recalled", "4", "recalled")
    ]
    assert disagreements(*arguments).to_numpy().tolist() == [
        ["1 + 2 =", "3", "3", "recalled", "4", "recalled"]
    ]
