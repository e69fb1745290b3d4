"""The frames and charts of the Playground page."""

import json
from dataclasses import replace

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from explorer.charts.difference import build_difference_chart
from explorer.charts.preferences import build_preference_chart
from explorer.pages.playground import CHARTS, PLAYGROUND
from explorer.runtime.trained_run import TrainedRun
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import RenderContext
from explorer.ui.theme import Theme
from reverie import Reverie, Settings
from reverie.core.tokens import format_tokens
from reverie.data import FactSet, HeldOut, Run
from reverie.data.catalogue import BUILT_IN, clock_addition
from tests.explorer.chart_tables import get_column
from tests.strategies import fact_lists, model_settings, questions


@pytest.fixture(scope="module")
def create_context(runtime):
    def create(run, window="", step=None, **options):
        trained_run = runtime.models.get_or_train(run)
        step = trained_run.timeline.step_count if step is None else step
        return RenderContext(trained_run, step, {"window": window}, runtime=runtime, **options)

    return create


def render_region_text(context, name):
    return Markup(PLAYGROUND.render(context)[name]).striptags()


@pytest.mark.parametrize("build_fact_set", BUILT_IN.values())
def test_charts_built_in_fact_set_have_valid_figure_and_table(create_context, build_fact_set):
    run = Run.of(build_fact_set(), HeldOut("mirrors"))
    context = create_context(run, format_tokens(run.fact_set.example), theme=Theme(dark=True))
    for build_chart in CHARTS.values():
        chart = build_chart(context)
        assert chart.caption
        if run.fact_set.facts:
            assert go.Figure(chart.figure).data
            assert chart.build_table().rows


@pytest.mark.slow
@given(fact_lists, model_settings(), questions, st.data())
def test_playground_frame_any_run_and_step_shows_model_prediction(
    runtime, facts, settings, question, data
):
    run = Run(FactSet.of("random", facts), Settings(**settings), HeldOut("share"), epochs=2)
    trained_run = TrainedRun(run)
    step = data.draw(st.integers(0, trained_run.timeline.step_count))
    last_changed_key = data.draw(st.sampled_from(["time", "window", "rows", "grid", "search"]))
    fields = {
        "window": format_tokens(question),
        "search": data.draw(st.sampled_from(["", "1", "?"])),
    }
    fields |= {f"_{name}": data.draw(st.sampled_from(["table", ""])) for name in CHARTS}
    unit = data.draw(st.sampled_from(["fact", "token"]))
    context = RenderContext(trained_run, step, fields, last_changed_key, unit, runtime=runtime)
    regions = PLAYGROUND.render(context)
    json.dumps(regions, allow_nan=False)
    expected = run.train().at(step).predict(question)
    assert (
        Markup(regions["answer"])
        .striptags()
        .startswith(f"{expected.token or '–'} {expected.basis}")
    )


def test_preference_chart_earlier_step_shows_its_slot_preferences(create_context):
    context = create_context(
        create_default_run().with_settings(slot_binding_symmetric=True), "2 + 1 =", step=40
    )
    table = build_preference_chart(context).build_table()
    assert len(table.rows) == context.model.slot_prefs().astype(bool).values.sum() == 8
    assert table.rows[-1] == ("{1, 2}", "1 + 2 =", "3", 0.1)


def test_preference_chart_large_table_shows_written_row_and_only_used_columns(create_context):
    chart = build_preference_chart(
        create_context(
            Run.of(clock_addition(60)), "0 + 0 =", step=5 * 1831, last_changed_key="time"
        )
    )
    assert get_column(chart, "question")[-1] == "30 + 30 ="
    assert set(chart.figure["layout"]["xaxis"]["ticktext"]) == set(get_column(chart, "token"))
    assert chart.note == "Rows 1,810–1,831 of 1,831"


@pytest.mark.parametrize(
    ("window", "name", "expected"),
    [
        ("", "answer", "Type a question"),
        ("77 + 1 =", "answer", "never seen the token 77"),
        ("10", "answer", "No cell responds"),
        ("0 + 1 + 2 =", "answer", "too long, so the cells read only 1 + 2 ="),
        ("2 - 1 =", "match", "The 2nd token must be “+”"),
    ],
)
def test_playground_frame_unusual_window_is_explained(create_context, window, name, expected):
    assert expected in render_region_text(create_context(create_default_run(), window), name)


def test_answer_token_in_wrong_case_suggests_known_tokens(create_context):
    run = Run.of(FactSet.of("genes", ["Aa + aa = mixed"]))
    assert "never seen AA. Did you mean Aa or aa?" in render_region_text(
        create_context(run, "AA + aa ="), "answer"
    )


def test_accuracy_chart_30_of_36_split_shows_ceiling(create_context):
    run = replace(create_default_run(), split=HeldOut("30 of 36")).with_settings(
        slot_binding_symmetric=True
    )
    mirrored_count = sum(
        run.train().predict_many([fact[:-1] for fact in run.syllabus.held_out]).basis == "mirrored"
    )
    assert f"Symmetric binding can reach {mirrored_count / 6:.0%}" in render_region_text(
        create_context(run), "accuracy-foot"
    )


def test_chart_table_question_buttons_ask_their_row(create_context):
    run = Run.of(
        FactSet.of("spaces", [("new york", "+", "x", "=", "a b"), ("y", "+", "x", "=", "c")])
    )
    context = create_context(run)
    charts = [
        build_preference_chart(context),
        CHARTS["questions"](context),
        build_difference_chart(context, context),
    ]
    for chart in charts:
        questions = chart.list_row_questions()
        assert ("new york", "+", "x", "=") in questions
        assert list(map(format_tokens, questions)) == get_column(chart, "question")


def test_charts_markup_in_tokens_is_escaped(create_context):
    run = Run.of(FactSet.of("markup", [("<b>a", "+", "<a href=x>", "=", "<i>z")]))
    for build_chart in CHARTS.values():
        figure = build_chart(create_context(run)).figure
        figure["layout"].pop("meta")
        assert not any(raw in json.dumps(figure) for raw in ("<b>a", "<a ", "<i>"))


def create_prose_run(**settings):
    model = Reverie(slot_template="* * * *", **settings)
    model.train_text("the_cat_sat_on_the_cot._the_dog_sat_on_the_log._the_rat_ran_to_the_cat." * 2)
    return Run.from_model(model)


@pytest.mark.parametrize(
    ("settings", "window", "token", "expected"),
    [
        ({"window_size": 16}, "_dog_sat_on_the_", "c", "never followed _dog_sat_on_the_."),
        (
            {"window_size": 16, "slot_cell_fraction": 0},
            "_dog_sat_on_the_",
            "l",
            "always followed _dog_sat_on_the_ (2 times).",
        ),
        ({"forgetting": 0.5}, "ran_to_the_", "c", "this token followed the_ 6 of 12 times."),
    ],
)
def test_answer_prose_quotes_the_matched_context(create_context, settings, window, token, expected):
    context = create_context(create_prose_run(**settings), window)
    assert context.prediction.token == token
    assert expected.replace(" ", "") in render_region_text(context, "answer").replace(" ", "")


@pytest.mark.parametrize("window_size", [4, 13, 31])
def test_prose_questions_any_window_size_fill_the_window(window_size):
    run = create_prose_run(window_size=window_size, slot_cell_fraction=0)
    predictions = run.train().predict_many(run.syllabus.taught_questions)
    assert min(map(len, run.syllabus.taught_questions)) >= window_size
    # A question longer than the window is truncated, so its answer is a guess.
    assert set(predictions["basis"]) == {"recalled" if window_size == 31 else "guessed"}


def test_answer_mirrored_prose_names_its_source(create_context):
    context = create_context(create_prose_run(slot_binding_symmetric=True), "_god")
    assert context.prediction.basis == "mirrored"
    assert "shares a row with" in render_region_text(context, "answer")
    assert (
        context.trained_run.format_question_label(tuple("the_cat_sat_on_the_cot._the_dog"))
        == "…n_the_cot._the_dog"
    )
