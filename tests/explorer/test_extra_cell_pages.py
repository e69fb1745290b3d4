"""A registered cell type or law appears wherever a built-in one does."""

import pytest

from explorer.charts.activations import build_pool_chart
from explorer.charts.recent_writes import build_recent_chart
from explorer.pages.discover import DISCOVER
from explorer.panels.cell_browser import render_cell_list
from explorer.panels.provenance import render_provenance
from explorer.panels.score_breakdown import render_score_breakdown
from explorer.panels.votes import render_votes
from explorer.ui.context import RenderContext
from explorer.ui.theme import LIGHT, Theme, get_css_colour
from reverie import CellType, Settings, register_cell_type
from reverie.data import FactSet, Run
from tests.model.plugins import MAXIMUM_FACTS, match_first_token, register_examples

WINDOW = "3 + 4 ="


@pytest.fixture
def create_context(runtime, plugin_scope):
    register_examples()
    settings = Settings(extra_cell_types=["first", "numbers"], extra_laws=["maximum"])
    run = Run(FactSet.of("facts", MAXIMUM_FACTS), settings)

    def create(**fields):
        trained_run = runtime.models.get_or_train(run)
        return RenderContext(trained_run, run.steps, {"window": WINDOW, **fields}, runtime=runtime)

    return create


@pytest.mark.parametrize("build_chart", [build_pool_chart, build_recent_chart])
def test_chart_with_extra_types_lists_them_in_table_and_scale(create_context, build_chart):
    chart = build_chart(create_context())
    table = chart.build_table()
    column = list(table.columns).index("cell type")
    assert {"first", "numbers"} <= {row[column] for row in table.rows}
    assert "numbers cell" in repr(chart.build_scale())


def test_votes_and_breakdown_use_the_colour_of_the_extra_type(create_context):
    context = create_context(_vote_types=True)
    colour = get_css_colour(CellType.parse("numbers"))
    assert colour in render_votes(context)
    assert colour in render_score_breakdown(context)
    assert "maximum" in render_score_breakdown(context)


def test_cell_search_with_extra_type_name_lists_only_its_cells(create_context):
    markup = render_cell_list(create_context(_find_cell="first 3"))
    assert (markup.count("<tr>"), "context" in markup) == (2, False)


def test_provenance_of_selected_extra_cell_lists_its_writes(create_context):
    markup = render_provenance(create_context(_cell="first |3", _picked_for=WINDOW))
    assert "all first cells" in markup
    assert "3 + 0 = 3" in markup


def test_discover_with_extra_law_shows_its_summary_and_steps(create_context):
    regions = DISCOVER.render(create_context())
    assert "The answer is the largest operand." in regions["findings"]
    assert "fits this law" in regions["steps"]


def test_theme_colour_of_extra_type_depends_on_name_unless_given(plugin_scope):
    register_cell_type("first", match_first_token)
    cell_type = CellType.parse("first")
    assert (LIGHT[cell_type], Theme(dark=True)[cell_type]) == ("#2446c7", "#7c96ff")
    register_cell_type("first", match_first_token, colours=("#112233", "#445566"))
    assert LIGHT.get_tint(cell_type, 1) == "#112233"
    assert get_css_colour(cell_type) == "light-dark(#112233,#445566)"
