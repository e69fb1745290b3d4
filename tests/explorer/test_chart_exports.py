"""Chart exports: CSV contents, standalone figures and the static HTML page."""

import base64
import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from explorer.charts import questions
from explorer.charts.activations import build_pool_chart
from explorer.charts.difference import build_difference_chart
from explorer.charts.discovery import build_phase_chart, build_similarity_chart
from explorer.charts.questions import build_question_chart
from explorer.charts.standalone import build_figure_spec
from explorer.export import static_html
from explorer.pages.playground import PLAYGROUND
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import RenderContext
from explorer.ui.state import encode_fields
from reverie.data import FactSet, Run
from reverie.data.catalogue import clock_addition
from reverie.inspect.discoveries import TokenVectors
from tests.explorer.chart_tables import get_column

DIAGONAL_FACTS = [f"{x} + {x} = {2 * x}" for x in range(30)]


@pytest.fixture(scope="module")
def create_context(runtime):
    def create(run, step=None, **fields):
        step = run.steps if step is None else step
        return RenderContext(runtime.models.get_or_train(run), step, fields, runtime=runtime)

    return create


def read_csv(chart):
    return pd.read_csv(io.StringIO(chart.to_csv()), dtype=str, keep_default_na=False)


def read_recording(context):
    encoded = re.search(r'data-recording="([^"]+)"', static_html.render_static_html(context))[1]
    return json.loads(gzip.decompress(base64.b64decode(encoded)))


@pytest.mark.parametrize("fields", [{}, {"_whole": "1"}])
def test_question_csv_incomplete_table_has_every_tile(create_context, fields):
    context = create_context(Run.of(FactSet.of("diagonal", DIAGONAL_FACTS)), **fields)
    table = read_csv(build_question_chart(context, None)).set_index("question")
    assert list(table.index) == [f"{x} + {y} =" for x in range(30) for y in range(30)]
    assert table.loc["7 + 7 ="].tolist() == ["14", "recalled", "14", "True"]
    assert table.loc["7 + 29 ="].tolist() == [
        context.model.predict("7 + 29 =").token,
        "guessed",
        "",
        "",
    ]


def test_question_csv_above_tile_limit_states_its_scope(create_context, monkeypatch):
    monkeypatch.setattr(questions, "MAX_EXPORTED_TILES", 899)
    context = create_context(Run.of(FactSet.of("diagonal", DIAGONAL_FACTS)))
    assert len(read_csv(build_question_chart(context))) == 10 * 10 + 20
    assert "The CSV holds the tiles shown" in PLAYGROUND.render(context)["questions-head"]


def test_question_chart_unmatched_question_is_counted_listed_and_exported(create_context):
    run = create_default_run()
    run = Run(FactSet.of("mixed", ["cat says meow", "1 + 2 = 3"]), run.settings)
    grid_chart = build_question_chart(create_context(run))
    assert grid_chart.note == "1 other question not shown"
    assert read_csv(grid_chart)["answer"].tolist() == ["3", "meow"]
    [to_list] = grid_chart.view_switches
    list_chart = build_question_chart(create_context(run, **encode_fields(to_list.fields)))
    assert get_column(list_chart, "answer") == ["3", "meow"]
    [to_grid] = list_chart.view_switches
    restored = build_question_chart(create_context(run, **encode_fields(to_grid.fields)))
    assert restored.note == grid_chart.note


def test_question_chart_complete_grid_has_no_note(create_context):
    chart = build_question_chart(create_context(create_default_run(), _question_list="1"))
    assert (chart.note, chart.view_switches, chart.csv_scope) == ("", [], "")


def test_pool_csv_truncated_chart_has_every_recruited_cell(create_context):
    chart = build_pool_chart(create_context(Run.of(clock_addition(30))))
    context_cells = set(read_csv(chart).query("`cell type` == 'context'")["tuned to"])
    assert len(chart.build_table().rows) < 900
    assert {f"{x} + {y} =" for x in range(30) for y in range(30)} <= context_cells


def test_difference_csv_paged_chart_has_every_question(create_context):
    runs = [
        create_default_run().with_settings(slot_binding_symmetric=flag) for flag in (False, True)
    ]
    chart = build_difference_chart(*(create_context(run) for run in runs))
    assert len(set(get_column(chart, "question"))) == 18
    table = read_csv(chart).set_index(["question", "token"]).astype(float)
    assert len(table.groupby("question")) == 36
    left, right = (run.train().predict("5 + 4 =").scores.get("9", 0) for run in runs)
    assert table.loc["5 + 4 =", "9"].tolist() == pytest.approx([left, right, right - left])


def test_vector_csv_truncated_chart_has_every_token(create_context):
    angles = np.radians([[10 * index, 0] for index in range(20)])
    vectors = TokenVectors([f"t{index}" for index in range(20)], np.exp(1j * angles))
    context = create_context(create_default_run())
    phases, similarities = (
        build_phase_chart(context, vectors),
        build_similarity_chart(context, vectors),
    )
    assert phases.note == similarities.note == "The first 16 of 20 tokens"
    assert read_csv(phases).iloc[-1].to_dict() == {
        "token": "t19",
        "dimension 1": "190",
        "dimension 2": "0",
    }
    assert float(read_csv(similarities)["t18"][0]) == 0


def test_standalone_caption_containing_click_is_kept_without_input_hint(create_context):
    run = Run.of(FactSet.of("quoted", [("a", "b. Click", "c", "d")]))
    chart = build_question_chart(create_context(run.with_settings(slot_template='* "b. Click" *')))
    caption = build_figure_spec(chart).caption
    assert "b. Click" in caption
    assert chart.input_hint not in caption


@pytest.mark.parametrize("max_frames", [5, 300])
@pytest.mark.parametrize("step", [0, 2, 40, 43, 105])
def test_static_html_saved_step_is_the_first_frame_shown(
    create_context, monkeypatch, max_frames, step
):
    monkeypatch.setattr(static_html, "MAX_STATIC_FRAMES", max_frames)
    data = read_recording(create_context(create_default_run(), step))
    steps = [frame["position"]["token"] for frame in data["frames"]]
    assert (steps[0], steps[data["start_index"]], steps[-1]) == (0, step, 105)
    assert steps == sorted(set(steps))
    assert len(steps) <= max_frames


def test_static_html_captions_omit_input_hints(create_context):
    context = create_context(create_default_run())
    assert "Click one to ask" in PLAYGROUND.render(context)["questions-head"]
    assert not re.search("Click|Type a window", json.dumps(read_recording(context)))


def test_static_html_header_says_that_the_page_is_a_recording(create_context):
    page = static_html.render_static_html(create_context(Run.of(FactSet.of("one", ["1 + 2 = 3"]))))
    assert "This is a recording" in re.search(r"<header>(.*?)</header>", page)[1]
