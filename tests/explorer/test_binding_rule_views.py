"""Every view is true of a cyclic or a custom key."""

import re
from dataclasses import replace
from itertools import product

import pytest
from markupsafe import Markup

from explorer.charts.preferences import build_preference_chart
from explorer.charts.standalone import describe_run
from explorer.pages.registry import PAGES
from explorer.panels.flow import render_flow_regions
from explorer.panels.problems import render_conflict_warning
from explorer.panels.setting_notes import describe_symmetry
from explorer.ui.context import create_context
from explorer.ui.state import UiState, encode_fields
from reverie import Reverie
from reverie.core.binding_rules import register_binding_rule
from reverie.core.plugins import isolate_plugins
from reverie.data import Run, Saved
from reverie.inspect.discoveries import list_discoveries

TRIPLES = ["1 2 3 = up", "1 3 2 = down", "4 5 6 = up"]
NAMES = ["Ann + Bo = friends", "Cy + Di = rivals", "CY + DI = rivals"]


@pytest.fixture(autouse=True, scope="module")
def register_rules():
    with isolate_plugins():
        register_binding_rule("lower", lambda tokens: tuple(map(str.lower, tokens)))
        register_binding_rule("first", lambda tokens: tokens[:1])
        register_binding_rule("constant", lambda _: ())
        register_binding_rule("parity", lambda tokens: (tokens[0], int(tokens[1]) % 2))
        yield


def build_context(runtime, facts, rule, window, **settings):
    settings.setdefault("slot_template", "* * * =" if rule == "cyclic" else "* + * =")
    model = Reverie(slot_binding_rule=rule, **settings)
    model.train(facts)
    fields = encode_fields({UiState.window: window})
    return create_context(Saved(Run.from_model(model), None, fields), runtime)


def render_texts(context):
    return {name: Markup(text).striptags() for name, text in render_flow_regions(context).items()}


def list_wires(context):
    """Return the x coordinates of the start and the end of each wire into the binding."""
    paths = re.findall(r' d="([^"]*)"', render_flow_regions(context)["binding"])
    return [(points[0], points[-2]) for points in (re.findall(r"[\d.]+", path) for path in paths)]


def find_explanations(context):
    return context.trained_run.debugger.find_explanations(context.question)


def test_flow_under_cyclic_rule_rotates_wires_and_names_writing_fact(runtime):
    context = build_context(runtime, TRIPLES, "cyclic", "3 1 2 =")
    starts, ends = zip(*list_wires(context), strict=True)
    assert list(map(starts.index, ends)) == [2, 0, 1]
    texts = render_texts(context)
    assert texts["binding"].startswith("Binding, cyclic")
    assert "This row was written by 1 2 3 = up." in texts["row"]
    assert "[1, 3, 2]" in texts["row"]
    assert "it shares a row with 1 2 3 = up." in texts["answer"]


def test_flow_under_rule_that_rewrites_tokens_joins_wires_and_explains_answer(runtime):
    context = build_context(runtime, NAMES, "lower", "ANN + bo =")
    assert len({end for _, end in list_wires(context)}) == 1
    texts = render_texts(context)
    assert "ann, bo" in texts["binding"]
    assert "it shares a row with Ann + Bo = friends." in texts["answer"]
    assert "never seen" not in texts["answer"]


def test_preference_chart_lists_keys_with_questions_that_have_them(runtime):
    chart = build_preference_chart(build_context(runtime, NAMES, "lower", "Ann + Bo ="))
    assert [row[:3] for row in chart.build_full_table().rows] == [
        ("[ann, bo]", "Ann + Bo =", "friends"),
        ("[cy, di]", "Cy + Di =", "rivals"),
    ]
    assert "a key of the rule “lower”" in chart.figure_caption


def test_debugger_blames_rule_for_merging_facts_that_are_no_permutations(runtime):
    facts = ["1 + 2 = 3", "1 + 5 = 6", "2 - 1 = 1"]
    context = build_context(
        runtime, facts, "first", "1 + 5 =", slot_template=["* + * =", "* - * ="]
    )
    assert "share a row and disagree" in render_conflict_warning(context)
    explanation = find_explanations(context)["merged facts disagree"]
    assert explanation.sentence.startswith("The binding rule “first” put 1 + 2 = 3 in the same row")
    run = explanation.suggested_fixes[0].change.apply(context.trained_run.run)
    assert [template.binding_rule for template in run.settings.templates] == ["ordered", "first"]


def test_debugger_under_cyclic_rule_finds_no_conflict_between_reflections(runtime):
    context = build_context(runtime, TRIPLES, "cyclic", "6 5 4 =")
    assert context.trained_run.debugger.all_conflicts == []
    sentence = find_explanations(context)["binding never taught"].sentence
    assert "[4, 6, 5]" in sentence
    assert "4 5 6 = up has these tokens in another order" in sentence


def test_describe_symmetry_under_rule_counts_bindings_and_rows(runtime):
    note = describe_symmetry(build_context(runtime, NAMES, "lower", "").trained_run)
    assert note == "The binding rule “lower” is used instead. 3 taught bindings share 2 rows."


def test_figure_caption_and_discoveries_name_rule(runtime):
    context = build_context(runtime, TRIPLES, "cyclic", "3 1 2 =")
    assert describe_run(context).endswith("binding rule “cyclic”")
    summaries = [discovery.summary for discovery in list_discoveries(context.model)]
    assert "The binding rule “cyclic” is used instead." in summaries


@pytest.mark.parametrize("rule", ["lower", "constant"])
def test_flow_during_training_shows_write_to_shared_row(runtime, rule):
    context = build_context(runtime, NAMES, rule, "")
    fields = encode_fields({UiState.window: ""})
    saved = Saved(context.trained_run.run, context.step, fields)
    context = replace(create_context(saved, runtime), last_changed_key="time")
    assert "rivals grows from 0.1 to 0.2" in render_texts(context)["row"]


def test_views_never_pass_rule_tokens_in_other_positions(runtime):
    context = build_context(runtime, ["Ann + 1 = odd", "Bo + 2 = even"], "parity", "Ann + 3 =")
    assert "shares a row" in render_texts(context)["answer"]
    assert context.trained_run.min_slot_cells is not None


@pytest.mark.parametrize(
    ("facts", "rule", "windows"),
    [
        (TRIPLES, "cyclic", ["3 1 2 =", "6 5 4 ="]),
        (NAMES, "lower", ["ANN + bo =", "Bo + Ann ="]),
        (NAMES, "constant", ["Bo + Ann ="]),
    ],
)
def test_pages_under_rule_never_describe_key_as_sorted_or_as_mirror(runtime, facts, rule, windows):
    for page, window in product(["playground", "debugger"], windows):
        regions = PAGES[page].render(build_context(runtime, facts, rule, window))
        texts = [Markup(value).striptags() for value in regions.values() if isinstance(value, str)]
        label = "Binding, custom" if rule == "constant" else f"Binding, {rule}"
        assert any(label in text for text in texts)
        assert not re.search(r"\bsort|\bmirrors?\b", " ".join(texts), re.IGNORECASE)
