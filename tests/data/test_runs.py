"""Built-in fact sets, splits, edits and the equality of runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie.data import FactSet, HeldOut, Run
from reverie.data.catalogue import BUILT_IN, addition, build_three_operands
from reverie.data.dataset_split import DatasetSplit, Edit

FACTS = st.tuples(st.sampled_from("abc"), st.sampled_from("12"))


@pytest.mark.parametrize("build", BUILT_IN.values())
def test_built_in_set_with_fitted_templates_is_recalled(build):
    run = Run.of(build(), HeldOut())
    model = run.train()
    for question, answers in run.syllabus.answers.items():
        prediction = model.predict(question)
        assert prediction.token in answers
        assert set(prediction.slot_tokens) == set(answers)


@pytest.mark.parametrize(
    ("build", "split", "expected_counts"),
    [
        (addition, HeldOut("none"), (36, 0)),
        (addition, HeldOut("mirrors"), (21, 15)),
        (build_three_operands, HeldOut("mirrors"), (20, 44)),
        (addition, HeldOut("share", share=0.5), (18, 18)),
        (addition, HeldOut("30 of 36"), (30, 6)),
    ],
)
def test_split_of_each_kind_partitions_facts(build, split, expected_counts):
    taught, held_out = split.split(build())
    assert (len(taught), len(held_out)) == expected_counts
    assert sorted(taught + held_out) == sorted(build().facts)


def test_split_with_repeated_questions_is_disjoint():
    facts = FactSet.of("twice", addition().facts * 2)
    taught, held_out = HeldOut("share", seed=3).split(facts)
    assert set(taught).isdisjoint(held_out)
    assert held_out != HeldOut("share", seed=4).split(facts)[1]


def test_with_fact_for_held_out_question_removes_it_from_test_set():
    run = Run.of(addition(), HeldOut("mirrors")).with_fact(("2", "+", "1", "=", "4"))
    assert len(run.syllabus.held_out) == 14
    assert run.syllabus.answers["2", "+", "1", "="] == ("4",)


@given(
    st.lists(FACTS, max_size=6),
    st.lists(st.builds(Edit, st.none() | FACTS, st.none() | FACTS), max_size=12),
)
def test_with_edits_for_any_edits_equals_applying_them_sequentially(facts, edits):
    expected = list(facts)
    for old, new in edits:
        if old is None:
            expected.append(new)
        else:
            expected = [new if fact == old else fact for fact in expected]
    actual = DatasetSplit(tuple(facts), ()).with_edits(edits).taught
    assert actual == tuple(filter(None, expected))


def test_with_edits_for_long_chain_of_replacements_keeps_last_value():
    # A quadratic implementation takes minutes on this many edits.
    edits = [Edit(("x", str(index)), ("x", str(index + 1))) for index in range(50_000)]
    assert DatasetSplit((("x", "0"),), ()).with_edits(edits).taught == (("x", "50000"),)


def test_run_equality_with_same_name_depends_on_facts():
    first, second = (Run.of(FactSet.of("same name", [f"a = {answer}"])) for answer in "bc")
    assert first != second
    assert hash(first) == hash(Run.of(FactSet.of("same name", ["a=b"])))
