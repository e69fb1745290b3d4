"""A faulty run for each diagnosis. Every suggested fix must remove its diagnosis."""

import pytest
from hypothesis import example, given

from reverie import SLOT, Settings, tokenise
from reverie.data import Change, FactSet, HeldOut, Run
from reverie.data.catalogue import addition, addition_with_a_typo, sisters, subtraction
from reverie.data.family import generate_family
from reverie.discovery.place_value.examples import generate_carrying_facts
from reverie.inspect import Debugger
from tests.model.helpers import train_model
from tests.strategies import fact_lists, model_settings

MIRRORS = HeldOut("mirrors")
ADDITION_RUN = Run.of(addition(), MIRRORS)
SYMMETRIC_RUN = ADDITION_RUN.with_settings(slot_binding_symmetric=True)


def build_run(*facts, **settings):
    return Run.of(FactSet.of("faulty", facts), **settings)


def hold_out(facts, *held_out, **settings):
    fact_set = FactSet.of("faulty", facts).with_tests(list(map(tokenise, held_out)))
    return Run.of(fact_set, HeldOut("file facts"), **settings)


SUMS = [*generate_carrying_facts(), tokenise("99 + 0 = 99")]
CLOCK = [f"{a} + {b} = {(a + b) % 12}" for a in range(12) for b in range(12) if a + b < 22]
FAMILY = generate_family()
PETS = [f"{fact[0]} pet = cat{index}" for index, fact in enumerate(FAMILY) if fact[1] == "wife"]

FAULTY_RUNS = [
    ("answer never seen", build_run(*SUMS), "99 + 99 =", "would work out 198 digit by digit"),
    ("answer never seen", hold_out(SUMS, "99 + 99 = 198"), "99 + 99 =", "but it is off"),
    ("answer never seen", hold_out(SUMS, "99 + 99 = 777"), "99 + 99 =", "but would give 198"),
    ("answer never seen", hold_out(CLOCK, "11 + 11 = 22"), "11 + 11 =", "would not be found"),
    (
        "answer never seen",
        hold_out(CLOCK, "11 + 11 = 22", place_value=True),
        "11 + 11 =",
        "but it was not found",
    ),
    ("unknown token", build_run(*SUMS), "12345 + 99 =", "would work out 12444"),
    ("binding never taught", build_run(*SUMS), "0 + 0 =", "would work out 0"),
    ("rules are off", hold_out(FAMILY, "Ada husband = Abe"), "Ada husband =", "would derive Abe"),
    ("no linking facts", Run.of(FactSet.of("family", FAMILY)), "Ada father =", "X father Y if"),
    ("no linking facts", build_run(*FAMILY, rules=True), "Ada father =", "not taught for X = Ada"),
    ("no reliable rule", build_run(*FAMILY, *PETS, rules=True), "Ada pet =", "no rule for * pet ="),
    ("unknown token", build_run("Aa + aa = x"), "AA + aa =", "AA is in no taught fact"),
    (
        "facts contradict",
        Change(teach="1+2=4").apply(ADDITION_RUN),
        "1 + 2 =",
        "different answers: 3, 4",
    ),
    (
        "merged facts disagree",
        Run.of(subtraction(), MIRRORS, slot_binding_symmetric=True),
        "3 - 1 =",
        "1 - 3 = -2 in the same row as 3 - 1 = 2",
    ),
    (
        "merged facts disagree",
        Run.of(subtraction(), slot_binding_symmetric=True),
        "3 - 1 =",
        "as taught all the same",
    ),
    (
        "cell reused",
        ADDITION_RUN.with_settings(slot_cell_fraction=0, initial_cells=20, max_cells=20),
        "0 + 3 =",
        "At token 40 of the run, the full pool reused",
    ),
    (
        "outvoted",
        SYMMETRIC_RUN.with_settings(slot_cell_fraction=0.002),
        "2 + 1 =",
        "It takes 2 slot cells to win, not 1",
    ),
    ("muted cells", Change(mute=SLOT).apply(SYMMETRIC_RUN), "2 + 1 =", "all slot cells"),
    (
        "no slot cells",
        SYMMETRIC_RUN.with_settings(slot_cell_fraction=0),
        "2 + 1 =",
        "no slot cells",
    ),
    (
        "no template matches",
        ADDITION_RUN.with_settings(slot_template="* - * ="),
        "2 + 1 =",
        "At position 2 the template * - * = needs -, not +",
    ),
    (
        "binding never taught",
        ADDITION_RUN,
        "2 + 1 =",
        "(2, 1). Its mirror 1 + 2 = 3 was taught, in another row",
    ),
    ("binding never taught", Run.of(subtraction(), MIRRORS), "3 - 1 =", "has another answer"),
    ("binding never taught", ADDITION_RUN, "6 + 1 =", "nor its mirror"),
    ("unfinished question", ADDITION_RUN, "2 +", "The template * + * = needs 2 more"),
    ("unfinished question", ADDITION_RUN, "2 + 1", "The template * + * = needs 1 more"),
    (
        "part of a longer fact",
        Run.of(FactSet.of("faulty", ["1 + 2 = 3 exactly"]).with_tests([(*"1+2=3",)])).with_settings(
            slot_template="* + * ="
        ),
        "1 + 2 =",
        "learned 3 from the middle of a longer fact",
    ),
    (
        "merged facts disagree",
        Run.of(
            subtraction(),
            MIRRORS,
            slot_template=["* * * =", "* - * ="],
            slot_binding_symmetric={"* - * =": True},
        ),
        "3 - 1 =",
        "1 - 3 = -2 in the same row as 3 - 1 = 2",
    ),
    ("several true answers", Run.of(sisters()), "Ada sister =", "2 true answers (Bea, Cleo)"),
]


@pytest.mark.parametrize(
    ("diagnosis", "run", "window", "expected_text"),
    FAULTY_RUNS,
    ids=[case[0] for case in FAULTY_RUNS],
)
def test_diagnose_on_faulty_run_names_cause_and_suggests_working_fixes(
    diagnosis, run, window, expected_text
):
    main_cause = Debugger.of(run).diagnose(window).iloc[0]
    assert main_cause.diagnosis == diagnosis
    assert expected_text in main_cause.sentence
    for fix in main_cause.remedies:
        fixed_run = fix.change.apply(run) if fix.change else run
        assert diagnosis not in Debugger.of(fixed_run).find_explanations(fix.window or window)


@pytest.mark.parametrize(
    ("run", "window", "expected"),
    [
        (build_run(*SUMS), "99 + 99 =", "198"),
        (hold_out(FAMILY, "Ada husband = Abe"), "Ada husband =", "Abe"),
    ],
    ids=["place value", "rules"],
)
def test_first_remedy_with_mechanism_off_derives_the_answer(run, window, expected):
    fix = Debugger.of(run).diagnose(window).remedies[0][0]
    prediction = fix.change.apply(run).train().predict(window)
    assert (prediction.token, prediction.basis) == (expected, "derived")


def test_find_explanations_on_tied_guess_names_tied_tokens():
    explanations = Debugger.of(build_run("a x b", "c x d")).find_explanations("b b x")
    assert "2 tokens share the top score (b, d)" in explanations["tie"].sentence


def test_diagnose_on_correct_answer_is_empty():
    debugger = Debugger.of(SYMMETRIC_RUN)
    assert debugger.diagnose("2 + 1 =").empty
    assert debugger.problems().empty


def test_problems_at_earlier_step_skips_later_facts():
    debugger = Debugger.of(SYMMETRIC_RUN)
    assert next(iter(debugger.find_explanations("4 + 5 =", step=50))) == "not taught yet"
    assert "4 + 5 =" not in set(debugger.problems(step=50).question)


def test_debugger_with_several_true_answers_reports_no_problem():
    assert Debugger.of(Run.of(sisters())).problems().empty
    assert Debugger.of(build_run("Ann sister = Bo", "Ann sister = Cy")).conflicts().empty
    assert len(Debugger.of(build_run("1 + 1 = 2", "1 + 1 = 3")).conflicts()) == 1


def test_problems_with_held_out_mirrors_lists_every_failure():
    problems = Debugger.of(ADDITION_RUN).problems()
    assert problems.diagnosis.value_counts().to_dict() == {"binding never taught": 15}


def test_problems_with_conflict_includes_correct_answers():
    debugger = Debugger.of(Run.of(addition_with_a_typo(), slot_binding_symmetric=True))
    assert debugger.problems()[["question", "right"]].values.tolist() == [
        ["2 + 4 =", True],
        ["4 + 2 =", True],
    ]
    assert debugger.conflicts().values.tolist() == [
        ["merged facts disagree", "2 + 4 = 7", "4 + 2 = 6", 135]
    ]


def test_diagnose_on_conflict_with_held_out_fact_lists_trained_fact_first():
    debugger = Debugger.of(Run.of(addition_with_a_typo(), MIRRORS, slot_binding_symmetric=True))
    assert debugger.diagnose("2 + 4 =").facts[0] == ["2 + 4 = 7", "4 + 2 = 6"]
    assert debugger.conflicts_appear().step.tolist() == [70]


@given(fact_lists, model_settings())
@example([tokenise("0 + 0 = 0"), tokenise("0 + 1 = 0"), tokenise("0 0")], {})  # Holds out 0 0.
def test_find_explanations_on_any_incorrect_or_guessed_answer_is_not_empty(facts, settings):
    debugger = Debugger.of(Run(FactSet.of("random", facts), Settings(**settings), HeldOut("share")))
    for question in list(debugger.ground_truth.facts)[:8]:
        prediction = debugger.model.predict(question)
        is_correct = prediction.token in debugger.ground_truth.get_expected_answers(question)
        assert (is_correct and prediction.basis != "guessed") or debugger.find_explanations(
            question
        )


def test_find_explanations_on_held_out_prefix_of_trained_fact_is_not_empty():
    debugger = Debugger(train_model(["0 + 0 = 0"]), held_out=["0 0"])
    assert list(debugger.find_explanations("0")) == ["no template matches"]


def test_find_explanations_on_held_out_fact_beside_prose_is_not_empty():
    model = train_model(["1 + 2 = 3"])
    model.train_text("the cat sat")
    debugger = Debugger(model, held_out=["2 + 1 = 3"])
    assert "binding never taught" in debugger.find_explanations("2 + 1 =")
