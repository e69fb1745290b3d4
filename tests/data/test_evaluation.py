"""Held-out files, baselines and filtered ranks."""

from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from reverie import ReverieError
from reverie.core.percentages import format_percent, round_fraction
from reverie.data import FactSet, HeldOut, Run, built_in
from reverie.data.evaluation import check_evaluable, evaluate_model, predict_subset
from reverie.inspect.accuracy import count_correct_answers

TRIPLES = st.lists(
    st.tuples(
        st.sampled_from("abc"), st.sampled_from(["likes", "fears"]), st.sampled_from("abcde")
    ),
    min_size=1,
    max_size=14,
)


def create_run(facts, tests, **settings):
    tests = FactSet.of("tests", tests).facts
    return Run.of(FactSet.of("facts", facts).with_tests(tests), **settings)


def evaluate_run(run):
    return evaluate_model(run.train(), run)


def compute_reference_rank(scores, target, candidates):
    score = scores.get(target, 0)
    others = [scores.get(token, 0) for token in candidates - {target}]
    tie_count = sum(other == pytest.approx(score, rel=1e-12, abs=0) for other in others)
    return 1 + sum(other > score * (1 + 1e-12) for other in others) + tie_count / 2


@given(TRIPLES, TRIPLES, TRIPLES)
def test_held_out_file_and_later_facts_move_only_themselves(facts, tests, added):
    run = create_run(facts, tests)
    assert list(run.syllabus.taught) == [fact for fact in facts if fact not in tests]
    assert run.syllabus.removed_count == sum(fact in tests for fact in facts)
    for fact in added:
        run = run.with_fact(fact)
    assert list(run.syllabus.held_out) == [fact for fact in tests if fact not in added]


@given(TRIPLES, TRIPLES)
def test_evaluate_model_on_random_triples_equals_single_predictions(facts, tests):
    run = create_run(facts, tests)
    split = run.syllabus
    assume(split.taught)
    model = run.train()
    evaluation = evaluate_model(model, run)
    correct_count = 0
    for question in split.held_out_questions:
        ranking = model.predict(question).ranking
        token = next((token for token in ranking if (*question, token) not in split.taught), None)
        correct_count += (*question, token) in tests
    assert evaluation.subsets["held_out"].correct_count == correct_count
    assume(evaluation.ranking and evaluation.ranking.fact_count == len(set(tests)))
    ranks = []
    for fact in set(tests):
        scores = model.predict(fact[:-1]).ranking
        candidates = {*scores, *(known[-1] for known in facts + tests)}
        candidates -= set(split.answers[fact[:-1]])
        ranks.append(compute_reference_rank(scores, fact[-1], candidates))
    expected = [fmean(1 / rank for rank in ranks), fmean(rank <= 1 for rank in ranks), 1]
    assert list(evaluation.ranking.model) == pytest.approx(expected)


@given(TRIPLES, TRIPLES)
def test_predict_subset_at_any_step_never_returns_taught_answer(facts, tests):
    run = create_run(facts, tests)
    split, steps = run.syllabus, range(0, run.steps + 1, 3)
    questions = list(split.held_out_questions)
    tokens, bases = predict_subset(run.train(), split, "held_out", questions, steps)
    answers = zip(questions * len(steps), tokens, strict=True)
    assert {(*question, token) for question, token in answers}.isdisjoint(split.taught)
    assert "recalled" not in bases


@given(TRIPLES, TRIPLES)
def test_accuracy_curve_at_last_step_equals_evaluation(facts, tests):
    run = create_run(facts, tests)
    assume(run.syllabus.taught)
    *_, counts = count_correct_answers(run.train(), run.syllabus, [0, run.steps])
    for subset, result in evaluate_run(run).subsets.items():
        assert counts[f"{subset}_right"] == result.correct_count


def test_evaluate_model_with_mirrored_second_answer_reports_its_basis():
    run = create_run(["a + b = x", "b + a = y"], ["a + b = y"], slot_binding_symmetric=True)
    result = evaluate_run(run).subsets["held_out"]
    assert (result.correct_count, result.basis_counts) == (1, {"mirrored": 1})


def test_baseline_with_duplicates_uses_most_frequent_distinct_answer():
    run = create_run(["a is x", "b is x", *["c is y"] * 3], ["d is x", "e is y", "f is y"])
    evaluation = evaluate_run(run)
    assert [result.baseline_count for result in evaluation.subsets.values()] == [2, 1]
    assert (run.syllabus.duplicate_count, evaluation.ranking) == (2, None)


def test_held_out_file_with_boolean_answers_removes_the_denial():
    run = create_run(["a likes b = yes", "b likes a = no"], ["b likes a = yes"])
    assert run.syllabus.taught == (("a", "likes", "b", "=", "yes"),)


@pytest.mark.parametrize(("share", "expected"), [(1, "left to teach"), (0, "left to test")])
def test_check_evaluable_with_empty_subset_raises(share, expected):
    with pytest.raises(ReverieError, match=expected):
        check_evaluable(Run.of(built_in("addition"), HeldOut("share", share)))


def test_list_choices_offers_question_split_only_to_run_that_has_it():
    run = create_run(["a is x"], ["b is y"])
    assert "file" not in run.split.list_choices(run.fact_set)
    assert {"file", "file facts"} <= set(replace(run.split, kind="file").list_choices(run.fact_set))


@given(st.floats(0, 1, exclude_min=True, exclude_max=True), st.integers(0, 3))
def test_rounding_of_proper_fraction_never_gives_zero_or_one(fraction, decimals):
    assert format_percent(fraction, decimals) not in (f"{0:.{decimals}%}", f"{1:.{decimals}%}")
    assert 0 < round_fraction(fraction, decimals + 1) < 1
