"""Standalone figures: their content, their Plotly form and their PDF form."""

import base64
import io
import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.charts.base import Chart, IndexedColours, build_heatmap
from explorer.charts.figure_pdf import render_pdf
from explorer.charts.figure_plotly import build_plotly_figure
from explorer.charts.standalone import build_figure_spec
from explorer.export.charts import EXPORTED_CHARTS, build_chart
from explorer.panels.chart_download import build_download_region
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import create_context
from explorer.ui.theme import LIGHT
from reverie import Reverie, ReverieError
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, HeldOut, Run, Saved, built_in
from reverie.experiments import experiment, sweep

PALETTE = ["#000000", "#808080", "#ffffff"]


@pytest.fixture(scope="module")
def context(runtime):
    return create_context(Saved(create_default_run()), runtime)


@pytest.fixture(scope="module")
def clock_run():
    return Run.of(built_in("clock_addition", 9), HeldOut("share", 0.2), **DISCOVERY_SETTINGS)


@pytest.fixture(scope="module")
def continual_results():
    return experiment("continual", ["slots", "chance"], seeds=1)


def get_caption(figure):
    return figure.layout.title.subtitle.text.replace("<br>", " ")


def list_legend_names(figure):
    return [trace.name for trace in figure.data if trace.showlegend]


def build_tile_chart(indices, gap=0, label="row"):
    figure = build_heatmap(
        IndexedColours(PALETTE, indices), LIGHT, rows={0: label}, columns={0: "column"}, gap=gap
    )
    return Chart("Tiles", "A caption", figure)


@pytest.mark.parametrize("name", EXPORTED_CHARTS)
def test_figure_of_each_chart_has_axis_titles_and_fact_set_name(clock_run, name):
    figure = explorer.figure(clock_run, name)
    assert figure.layout.xaxis.title.text
    assert figure.layout.yaxis.title.text
    assert len(figure.layout.yaxis.tickvals) >= 3
    assert f"Fact set: {clock_run.fact_set.name}." in get_caption(figure)
    assert "Click" not in get_caption(figure)


def test_figure_at_earlier_step_names_the_step():
    figure = explorer.figure(create_default_run(), step=10)
    assert "after 10 of 105 tokens" in get_caption(figure)


@pytest.mark.parametrize("name", ["preferences", "questions", "positions"])
def test_figure_cursors_appear_only_on_request(clock_run, name):
    plain = explorer.figure(clock_run, name, "2 + 1 =")
    marked = explorer.figure(clock_run, name, "2 + 1 =", cursors=True)
    colours = {LIGHT["written"], LIGHT["foreground"]}

    def has_cursor(figure):
        return any(trace.type == "scatter" and trace.line.color in colours for trace in figure.data)

    assert not has_cursor(plain)
    assert not plain.layout.shapes
    assert has_cursor(marked)
    assert set(list_legend_names(plain)) < set(list_legend_names(marked))


def test_figure_of_accuracy_has_round_ticks():
    layout = explorer.figure(create_default_run(), "accuracy").layout
    assert layout.xaxis.ticktext == ("0", "5", "10", "15", "20")
    assert layout.yaxis.ticktext == ("0%", "20%", "40%", "60%", "80%", "100%")


def test_figure_of_similarity_has_colour_bar(clock_run):
    [trace] = [t for t in explorer.figure(clock_run, "similarity").data[1:] if t.marker.showscale]
    assert trace.marker.colorbar.title.text == "Cosine similarity"


def test_figure_with_markup_in_fact_set_name_escapes_it():
    run = Run.of(FactSet.of("<i>$x$\x01", ["1 + 2 = 3"]))
    assert "&lt;i&gt;&#36;x&#36;[U+0001]" in get_caption(explorer.figure(run, "questions"))


@pytest.mark.parametrize(
    ("chart", "expected_error"),
    [
        ("clock", "must be one of preferences, .*similarity, but got 'clock'"),
        ("positions", "nothing to draw. The model has not found a number line"),
        ("symmetry", "nothing to draw. The model is not testing"),
    ],
)
def test_figure_of_unknown_or_empty_chart_raises(chart, expected_error):
    with pytest.raises(ReverieError, match=expected_error):
        explorer.figure(create_default_run(), chart)


def test_figure_of_experiment_names_learners_and_conditions(continual_results):
    figure = explorer.figure(continual_results)
    assert list_legend_names(figure) == ["slots", "chance", "fixed pool", "growing pool"]
    assert figure.layout.yaxis.title.text == "Accuracy"


def test_figure_of_experiment_read_from_csv_keeps_every_learner(continual_results):
    reloaded = pd.read_csv(io.StringIO(continual_results.to_csv()))
    assert "chance" in list_legend_names(explorer.figure(reloaded))


def test_figure_of_sweep_plots_its_accuracies():
    results = sweep(create_default_run(), {"slot_binding_symmetric": [False, True]})
    figure = explorer.figure(results)
    assert figure.layout.xaxis.ticktext == ("off", "on")
    assert list(figure.data[1].y) == results["held_out"].tolist() == [0, 1]


def test_figure_of_invalid_table_raises(continual_results):
    cases = [
        (continual_results[:0], "has no rows"),
        (pd.DataFrame({"a": [1]}), "must have the columns .* but has a"),
        (continual_results.assign(learner="other"), "column learner .* but got 'other'"),
        (continual_results.assign(accuracy="high"), "accuracy must be numeric"),
        (pd.concat([continual_results, continual_results.assign(task="sums")]), "one task"),
        ([], "result of experiment or sweep, but got list"),
    ]
    for subject, expected_error in cases:
        with pytest.raises(ReverieError, match=expected_error):
            explorer.figure(subject)
    with pytest.raises(ReverieError, match="takes no chart"):
        explorer.figure(continual_results, "accuracy")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, 2, None]), min_size=5, max_size=5), min_size=1, max_size=5
    ),
    st.sampled_from([0, 1.5]),
)
def test_group_tiles_covers_each_tile_once_in_its_colour(indices, gap):
    groups = build_figure_spec(build_tile_chart(indices, gap)).group_tiles()
    for row, values in enumerate(indices):
        for column, index in enumerate(values):
            colours = [
                colour
                for colour, rectangles in groups.items()
                for x0, y0, x1, y1 in rectangles
                if x0 < column < x1 and y0 < row < y1
            ]
            assert colours == ([] if index is None else [PALETTE[index]])


def test_vector_tiles_on_large_grid_use_one_path_for_each_colour():
    indices = [[(row + column) % 3 for column in range(97)] for row in range(97)]
    figure = build_plotly_figure(build_figure_spec(build_tile_chart(indices)), vector_tiles=True)
    assert "heatmap" not in [trace["type"] for trace in figure["data"]]
    assert len(figure["layout"]["shapes"]) == len(PALETTE)


def test_figure_spec_with_zoom_keeps_only_visible_tiles(context):
    chart = build_chart(context, "questions")
    spec = build_figure_spec(chart, zoom=((0.6, 3.4), (2.4, 0.6)))
    assert list(spec.x_axis.ticks.values()) == ["1", "2", "3"]
    assert list(spec.y_axis.ticks.values()) == ["1", "2"]
    assert sum(map(len, spec.group_tiles().values())) == len(spec.labels) == 6


@pytest.mark.parametrize("zoom", ["1,2,3", "a,b,c,d", "0,0,0,1", "nan,1,0,1", "0,inf,0,1"])
def test_download_with_invalid_zoom_raises(context, zoom):
    request_context = replace(context, fields={"_download": f"accuracy.svg?zoom={zoom}"})
    with pytest.raises(ReverieError, match="The zoom must be"):
        build_download_region("accuracy", build_chart(context, "accuracy"), request_context)


def test_download_pdf_has_truetype_text_and_no_image(context):
    request_context = replace(context, fields={"_download": "questions.pdf?cursors=1"})
    regions = build_download_region("questions", build_chart(context, "questions"), request_context)
    pdf = base64.b64decode(regions["download"]["text"])
    assert pdf.startswith(b"%PDF")
    assert b"/CIDFontType2" in pdf
    assert b"/ToUnicode" in pdf
    assert not re.search(rb"/Subtype\s*/(Image|Type3)", pdf)


@pytest.mark.filterwarnings("error")
def test_render_pdf_with_unsupported_character_writes_code_point():
    def render(label, caption):
        spec = build_figure_spec(build_tile_chart([[0]], label=label))
        return render_pdf(replace(spec, caption=caption))

    remark = "Characters that this PDF’s font lacks appear as Unicode code points."
    assert render("éж$_$中", "A") == render("éж$_$[U+4E2D]", f"A\n{remark}")


def test_save_writes_pdf_of_model_and_of_results(tmp_path, continual_results):
    model = Reverie()
    model.train(["1 + 2 = 3"])
    for subject in (model, continual_results):
        explorer.save(subject, tmp_path / "figure.pdf")
        assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ReverieError, match="must end in one of"):
        explorer.save(continual_results, tmp_path / "results.html")


@pytest.mark.slow
def test_figure_in_new_process_does_not_import_matplotlib():
    script = (
        "import sys, explorer, reverie; model = reverie.Reverie(); model.train(['1 + 2 = 3']); "
        "explorer.figure(model); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
