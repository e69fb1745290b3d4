"""Linked hover keys, colour scales, shortened labels and the search box of the charts."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from explorer.charts.activations import build_pool_chart
from explorer.charts.labels import shorten_labels
from explorer.charts.preferences import build_preference_chart, get_peak_preference
from explorer.charts.questions import build_question_chart
from explorer.panels.chart_card import render_chart_regions
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import RenderContext
from explorer.ui.highlight import make_cell_type_key
from reverie import SLOT, Settings
from reverie.data import FactSet, Run
from reverie.data.catalogue import clock_addition

SYMMETRIC = Settings(slot_binding_symmetric=True)


@pytest.fixture(scope="module")
def create_context(runtime):
    def create(run, window="2 + 1 =", **fields):
        trained_run = runtime.models.get_or_train(run)
        step_count = trained_run.timeline.step_count
        return RenderContext(trained_run, step_count, {"window": window, **fields}, runtime=runtime)

    return create


def create_run(facts, settings=None):
    return Run(FactSet.of("facts", facts), settings or Settings())


def get_highlight_map(chart):
    return chart.figure["layout"]["meta"]["highlight"]


def get_row_key(context, label):
    chart = build_preference_chart(context)
    labels = [
        text.removeprefix("<b>").removesuffix("</b>")
        for text in chart.figure["layout"]["yaxis"]["ticktext"]
    ]
    (key,) = get_highlight_map(chart)["rows"][labels.index(label)]
    return key


def get_tile_colour(context, row, column):
    trace = build_preference_chart(context).figure["data"][0]
    return trace["colorscale"][trace["z"][row][column]][1]


@pytest.mark.parametrize(
    ("settings", "label", "expected"),
    [(Settings(), "(1, 2)", [(1, 2)]), (SYMMETRIC, "{1, 2}", [(1, 2), (2, 1)])],
)
def test_highlight_binding_row_matches_its_question_tiles(
    create_context, settings, label, expected
):
    context = create_context(replace(create_default_run(), settings=settings))
    key = get_row_key(context, label)
    tiles = get_highlight_map(build_question_chart(context))["tiles"]
    assert [(a, b) for a, b in product(range(6), repeat=2) if key in tiles[a][b]] == expected


def test_highlight_slot_cells_hold_the_typed_binding_and_store_the_others(create_context):
    context = create_context(create_default_run())
    blocks = get_highlight_map(build_pool_chart(context))["blocks"]
    (type_block,) = [b for b in blocks if b["prefix"] == make_cell_type_key(SLOT)]
    (slot_block,) = [block for block in blocks if block["prefix"].startswith("b:")]
    assert slot_block["row"] == type_block["row"]
    assert slot_block["keys"] == [get_row_key(context, "(2, 1)")]
    assert get_row_key(context, "(0, 3)").startswith(slot_block["prefix"])


def test_highlight_two_templates_have_disjoint_slot_blocks(create_context):
    settings = Settings(slot_template=["* + * =", "* - * ="])
    context = create_context(create_run(["2 + 1 = 3", "2 - 1 = 1"], settings))
    blocks = get_highlight_map(build_pool_chart(context))["blocks"]
    blocks = [block for block in blocks if block["prefix"].startswith("b:")]
    tiles = [
        (block["row"] + row, block["column"] + column)
        for block in blocks
        for row, column in product(range(block["row_count"]), range(block["column_count"]))
    ]
    assert len(tiles) == len(set(tiles))
    key = get_row_key(context, "+ (2, 1)")
    matches = [block for block in blocks if key.startswith(block["prefix"])]
    tile_count = sum(block["row_count"] * block["column_count"] for block in matches)
    assert tile_count == settings.slot_cell_count


def test_preference_colour_symmetry_or_second_teaching_does_not_change_it(create_context):
    facts = ["0 + 0 = 0", "1 + 2 = 3", "2 + 1 = 3"]
    runs = [create_run(facts), create_run(facts, SYMMETRIC), create_run([*facts, facts[1]])]
    assert len({get_tile_colour(create_context(run), 0, 0) for run in runs}) == 1


def test_preference_colour_scale_runs_share_one_scale(create_context):
    facts = ["0 + 0 = 0", "1 + 2 = 3"]
    contexts = [create_context(create_run(facts + [facts[1]] * count)) for count in (0, 20)]
    assert len({get_tile_colour(context, 0, 0) for context in contexts}) == 2
    scale_runs = [context.trained_run for context in contexts]
    colours = {get_tile_colour(replace(c, scale_runs=scale_runs), 0, 0) for c in contexts}
    assert len(colours) == 1


def test_preference_peak_discovered_symmetry_is_constant_over_steps(create_context):
    facts = [f"{a} + {b} = {a + b}" for a, b in product(range(5), repeat=2)] * 3
    settings = Settings(slot_template="auto", slot_binding_symmetric="auto")
    context = create_context(create_run(facts, settings))
    contexts = [replace(context, step=step) for step in range(0, context.step, 25)]
    assert len({context.model.templates for context in contexts}) > 1
    assert len(set(map(get_peak_preference, contexts))) == 1


def test_search_box_only_long_table_has_it_at_every_step(create_context):
    def is_marked(context):
        regions = render_chart_regions("preferences", build_preference_chart(context), context)
        return "rv-searchable" in regions["preferences-head"]

    long_context = create_context(Run.of(clock_addition(12)))
    assert is_marked(long_context)
    assert is_marked(replace(long_context, step=5))
    assert not is_marked(create_context(create_default_run()))


@given(st.lists(st.sampled_from(["Anne", "Anna", "Mary", "II", "III"]), min_size=2, unique=True))
@example(["II", "III"])
def test_shorten_labels_differing_in_the_middle_stay_distinct(names):
    labels = {name: f"Victoria Adelaide {name} of the house of Hanover" for name in names}
    for max_length in (9, 14, 27):
        shortened = shorten_labels(labels, max_length).values()
        assert len(set(shortened)) == len(names)
        assert max(map(len, shortened)) <= max_length


def test_shorten_labels_differing_in_two_parts_stay_distinct():
    labels = [
        f'"Joan of house of {house} of England" {relation} ='
        for house, relation in product(["Beaufort", "Plantagenet"], ["father", "mother"])
    ]
    assert len(set(shorten_labels(dict(enumerate(labels)), 27).values())) == len(labels)


@given(st.lists(st.text('ab "\n…', max_size=40)), st.sampled_from([9, 14, 27]))
def test_shorten_labels_any_text_fits(texts, max_length):
    shortened = shorten_labels(dict(enumerate(texts)), max_length)
    assert list(shortened) == list(range(len(texts)))
    assert all(len(label) <= max_length for label in shortened.values())
