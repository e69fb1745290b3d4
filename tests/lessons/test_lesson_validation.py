"""Validation of lesson files, and comparison of predictions."""

import pytest

from explorer.lessons.evaluation import LessonInstance
from explorer.lessons.metrics import compute_metric
from explorer.lessons.verification import check_lesson
from explorer.ui.context import create_context
from reverie import ReverieError

HEADER = 'title = "T"\n[[step]]\ntitle = "S"\ntext = "x"\n'
HUGE_INTEGER = str(10**400)


def build_challenge(goal, may_change='["slot_binding_symmetric"]', extra=""):
    challenge = f"[step.challenge]\ngoal = {{ {goal} }}\nmay_change = {may_change}\n{extra}"
    return f'held_out = "mirrors"\n{challenge}'


def resolve_prediction_step(runtime, setup, metric_name):
    source = f'{HEADER}{setup}\n[step.predict]\nquestion = "q"\nmeasure = "{metric_name}"'
    return LessonInstance(runtime, source).resolved_steps[0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("settings = { slot_fraction = 0 }", "settings.slot_fraction .*slot_cell_fraction.*epochs"),
        (
            build_challenge("held_out_known = 15", '["symmetric"]'),
            "may_change must list .*slot_binding_symmetric.*got 'symmetric'",
        ),
        (build_challenge("held_out_known = 15", "[]"), "got an empty list"),
        (build_challenge('held_out_amount = "every"'), "one of none, some, most, all"),
        (build_challenge("held_out_known = 16"), "at most held_out, which is 15"),
        (build_challenge("held_out_known = -1"), "a whole number"),
        (build_challenge('held_out_known = "all"'), "a whole number"),
        (build_challenge("held_out_known = 10, held_out_wrong = 6"), "add up to 16"),
        (build_challenge("taught_known = 22"), "at most taught, which is 21"),
        (build_challenge('basis = "known"'), "one of recalled"),
        (build_challenge('answer = "banana"'), "a token of the taught facts"),
        (build_challenge('ceiling = "150%"'), "a percentage"),
        (build_challenge("epochs = 2"), "no key in may_change affects it"),
        (build_challenge("epochs = 500", '["epochs"]'), "from 1 to 100"),
        (build_challenge("rows = 1", extra="solution = { settings = 3 }"), "must be a table"),
        (build_challenge("rows = 1", extra="solution = { teach = 3 }"), "Step 1: "),
        (f"settings = {{ learning_rate = {HUGE_INTEGER} }}", "learning_rate is out of range"),
        (f"held_out = {HUGE_INTEGER}", "held_out is out of range"),
        (f"seed = {'9' * 5000}", "too many digits"),
        (f"seed = 0x{'f' * 5000}", "seed is out of range"),
        ("held_out = nan", "Step 1: "),
        ("seed = 10**400", "line 5, column 10: seed = 10"),
        ('at = "3"', "Step 1: at must be a whole number, but got '3'"),
        ("facts = [1]", "each item of facts must be text in quotes, but got 1"),
        ('[step.predict]\nquestion = "q"', "Step 1: predict.measure is missing"),
        ('watch = "pool"', "Step 1: watch must be an item of show, but got 'pool'"),
        ('show = ["pool", "recent", "questions", "accuracy"]', "at most 3 charts, but lists 4"),
    ],
    ids=lambda value: value[-40:],
)
def test_check_lesson_invalid_value_names_the_key(runtime, body, message):
    with pytest.raises(ReverieError, match=message) as error:
        check_lesson(HEADER + body, runtime)
    assert not set("`$") & set(str(error.value))


def test_check_lesson_reachable_goal_without_solution_loads(runtime):
    assert check_lesson(HEADER + build_challenge("held_out_known = 15"), runtime).steps


@pytest.mark.parametrize("metric_name", ["answer", "truth"])
def test_is_correct_tokens_compare_exactly(runtime, metric_name):
    resolved = resolve_prediction_step(
        runtime, 'facts = ["A x a = Aa"]\nwindow = "A x a ="', metric_name
    )
    assert [resolved.is_correct(choice) for choice in ("AA", "Aa", "aa")] == [False, True, False]


@pytest.mark.parametrize(
    ("setup", "metric_name", "correct", "incorrect"),
    [
        ("", "taught_amount", "All", "most"),
        ("settings = { forgetting = 0.3 }", "forgetting", "30", "0.3"),
        ("", "learning_rate", ".10", "0.1%"),
        ("settings = { initial_cells = 12000 }", "slot_cells", "1,200", "1.200"),
        ("facts = ['a is \"New York\"']\nwindow = 'a is'", "answer", "New York", "new york"),
    ],
)
def test_is_correct_equivalent_spelling_is_accepted(
    runtime, setup, metric_name, correct, incorrect
):
    resolved = resolve_prediction_step(runtime, setup, metric_name)
    assert resolved.is_correct(resolved.validate_prediction(correct))
    assert not resolved.is_correct(incorrect)


def test_get_failure_reason_added_template_is_not_a_symmetry_change(runtime):
    setup = 'settings = { slot_template = "* - * =" }\n'
    [resolved] = LessonInstance(
        runtime, HEADER + setup + build_challenge("rows = 21", '["slot_template"]')
    ).resolved_steps
    run = resolved.before.run.with_settings(slot_template=["* - * =", "* + * ="])
    assert resolved.get_failure_reason(run) is None
    assert "symmetric" in resolved.get_failure_reason(
        run.with_settings(slot_binding_symmetric=True)
    )


@pytest.mark.parametrize("word", ["for", "symmetry"])
def test_discovery_metrics_keyword_in_template_reports_never(runtime, word):
    facts = [f"{x} {word} {y} = t{x}{y}" for x in range(5) for y in range(5)]
    resolved = resolve_prediction_step(
        runtime, f'facts = {facts}\nsettings = {{ slot_template = "auto" }}', "templates"
    )
    assert word in resolved.expected_answer
    context = create_context(resolved.before, runtime)
    assert (
        compute_metric("law_found_at", context)
        == compute_metric("symmetry_found_at", context)
        == "never"
    )
