"""The flow diagram shows the model's own binding, row, writes and votes."""

import html
import json
import re
from dataclasses import replace

import pytest
from markupsafe import Markup

from explorer.panels.flow import render_flow_layout, render_flow_regions
from explorer.panels.flow_path import trace_path
from explorer.panels.votes import group_votes
from explorer.runtime.workspace import create_default_run
from explorer.ui.context import create_context
from explorer.ui.highlight import make_binding_key
from explorer.ui.state import UiState, encode_fields
from reverie import SLOT, Reverie
from reverie.data import FactSet, Run, Saved, built_in
from reverie.inspect.provenance import Cell

DEFAULT_RUN = create_default_run()
SYMMETRIC_RUN = DEFAULT_RUN.with_settings(slot_binding_symmetric=True)


def build_prose_run():
    model = Reverie(slot_template="* *")
    model.train_text("the cat sat on the mat")
    return Run.from_model(model)


def build_context(runtime, run=DEFAULT_RUN, window="2 + 1 =", training_step=None):
    fields = encode_fields({UiState.window: window})
    context = create_context(Saved(run, training_step, fields), runtime)
    return context if training_step is None else replace(context, last_changed_key="time")


def render_texts(context):
    return {name: Markup(text).striptags() for name, text in render_flow_regions(context).items()}


def list_wire_ends(context):
    """Return the x coordinates of the start and the end of each wire into the binding."""
    markup = render_flow_regions(context)["binding"]
    paths = [re.findall(r"[\d.]+", path) for path in re.findall(r' d="([^"]*)"', markup)]
    return [(float(path[0]), float(path[-2])) for path in paths]


def test_render_flow_regions_fills_exactly_the_layouts_regions(runtime):
    names = re.findall(r'data-region="([^"]*)"', render_flow_layout())
    assert sorted(names) == sorted(render_flow_regions(build_context(runtime)))


def test_flow_on_untaught_order_points_to_other_row(runtime):
    texts = render_texts(build_context(runtime))
    assert "The answer is in the row for (1, 2)." in texts["row"]
    assert "It does not know." in texts["answer"]
    assert "The right answer is 3." in texts["answer"]


def test_flow_on_symmetric_binding_names_writing_fact(runtime):
    texts = render_texts(build_context(runtime, SYMMETRIC_RUN))
    assert "This row was written by 1 + 2 = 3." in texts["row"]
    assert "(2, 1)" not in texts["row"]
    assert "It does not know" not in texts["answer"]


@pytest.mark.parametrize(
    ("window", "is_symmetric", "expected_targets"),
    [
        ("3 + 1 + 2 =", False, [0, 1, 2]),
        ("3 + 1 + 2 =", True, [2, 0, 1]),
        ("1 + 2 + 3 =", True, [0, 1, 2]),
        ("2 + 2 + 1 =", True, [1, 2, 0]),
    ],
)
def test_binding_wires_lead_to_each_tokens_index(runtime, window, is_symmetric, expected_targets):
    run = Run.of(built_in("three_operands"), slot_binding_symmetric=is_symmetric)
    starts, ends = zip(*list_wire_ends(build_context(runtime, run, window)), strict=True)
    assert [starts.index(end) for end in ends] == expected_targets


@pytest.mark.parametrize(
    "run",
    [
        replace(SYMMETRIC_RUN.with_settings(forgetting=0.2), epochs=2),
        DEFAULT_RUN.with_settings(slot_template="* +"),
        build_prose_run(),
    ],
    ids=["forgetting", "template shorter than facts", "prose"],
)
def test_trace_path_in_training_shows_exactly_the_models_writes(runtime, run):
    context = build_context(runtime, run, training_step=1)
    trained_run = context.trained_run
    paths = {step: trace_path(replace(context, step=step)) for step in range(1, run.steps + 1)}
    writes = {step: path for step, path in paths.items() if path.write}
    [slot_writes] = [
        step_writes
        for population, step_writes in trained_run.write_log.list_writes(trained_run.model, 0)
        if population.cell_type is SLOT
    ]
    assert writes
    assert list(writes) == [step for step, write in enumerate(slot_writes, 1) if write.cell_ids]
    for step, path in writes.items():
        cell = Cell(trained_run.model.at(step), SLOT, path.match.tokens)
        expected = cell.list_contributions(trained_run.timeline)[-1]
        before, retention, update, after = path.write
        assert (expected.step, expected.token) == (step, path.next_token)
        assert (before, update, after) == pytest.approx(expected[3:6])
        assert before * retention + update == pytest.approx(after)


def test_flow_in_training_follows_tokens_and_keeps_typed_answer(runtime):
    partial, matched, written = (
        render_texts(build_context(runtime, SYMMETRIC_RUN, training_step=step))
        for step in (37, 39, 40)
    )
    assert "The template needs 2 more tokens." in partial["match"]
    assert "will be written to this row" in matched["row"]
    assert matched["answer"].startswith("2 guessed")
    assert "The preference for 3 grows from 0 to 0.1." in written["row"]
    assert written["question"] == "Your question: 2 + 1 ="
    assert written["answer"].startswith("3 mirrored")


def test_flow_in_training_without_template_shows_fact(runtime):
    run = DEFAULT_RUN.with_settings(slot_template=())
    assert "1+2=" in render_texts(build_context(runtime, run, training_step=40))["match"]


def test_flow_on_derived_answer_passes_through_law(runtime):
    context = build_context(runtime, DEFAULT_RUN.with_settings(operators=True))
    texts, law = render_texts(context), context.prediction.get_derivation()[0].text
    assert law in texts["row"]
    assert law not in texts["answer"]
    assert "operator law" in texts["votes"]


def test_flow_with_several_matching_templates_draws_supporting_row(runtime):
    run = DEFAULT_RUN.with_settings(
        slot_template=("* + 1 =", "* + * ="), slot_binding_symmetric={"* + * =": True}
    )
    context = build_context(runtime, run)
    assert len(context.prediction.bindings) == 2
    path = trace_path(context)
    assert (str(path.match.template), path.row.binding) == ("* + * =", ("1", "2"))


@pytest.mark.parametrize(
    ("run", "window", "expected_text"),
    [
        (DEFAULT_RUN, "", "The template needs 4 more tokens."),
        (DEFAULT_RUN, "2 + 1", "The template needs 1 more token."),
        (DEFAULT_RUN, "2 + 1 = 3 4 5", "The window is 3 tokens too long."),
        (DEFAULT_RUN, "2 - 1 =", "The 2nd token must be “+”."),
        (DEFAULT_RUN.with_settings(slot_cell_fraction=0), "1 + 2 =", "No slot cells use"),
        (DEFAULT_RUN.with_settings(slot_template=()), "1 + 2 =", "There is no template yet."),
        (Run.of(built_in("no_facts")), "", "The template needs 4 more tokens."),
    ],
)
def test_flow_without_binding_states_cause(runtime, run, window, expected_text):
    context = build_context(runtime, run, window)
    assert expected_text in render_texts(context)["match"]
    assert list_wire_ends(context) == []


def test_row_of_large_table_keeps_preferred_column(runtime):
    run = Run.of(FactSet.of("Doubles", [f"double {n} = {2 * n}" for n in range(100)]))
    text = render_texts(build_context(runtime, run, "double 77 ="))["row"]
    assert re.search(r"\(\d+ of 100 columns\).*154.*0\.1", text)


@pytest.mark.parametrize("window", ["1 + 2 =", "2 + 1 =", "2 +", "5 + 5 ="])
def test_group_votes_sums_to_each_score(runtime, window):
    context = build_context(runtime, SYMMETRIC_RUN, window)
    ranking = context.prediction.ranking
    direct, similar = group_votes(context, list(ranking))
    for token, score in ranking.items():
        assert sum(group.votes.get(token, 0) for group in direct + similar) == pytest.approx(score)


def test_votes_list_cell_types_only_when_opened(runtime):
    context = build_context(runtime, window="1 + 2 =")
    closed = render_texts(context)["votes"]
    fields = context.state.with_values({UiState.shows_vote_types: True}).fields
    opened = render_texts(replace(context, fields=fields))["votes"]
    assert closed.endswith("slot cellsexact matchsimilar facts")
    assert opened == f"{closed}sensorypairtracecontext"


@pytest.mark.parametrize(
    ("window", "expected_label"), [("1 + 2 + 3 =", "last 4 tokens"), ("2 +", "partial match")]
)
def test_votes_on_guess_claim_no_exact_match(runtime, window, expected_label):
    text = render_texts(build_context(runtime, window=window))["votes"]
    assert expected_label in text
    assert "exact match" not in text


def test_vote_token_and_bar_share_highlight_key(runtime):
    markup = render_flow_regions(build_context(runtime))["votes"]
    token_keys = re.findall(r'<button[^>]*data-highlight="([^"]*)"', markup)
    assert len(token_keys) == 3
    assert token_keys == re.findall(r'"rv-bar" data-highlight="([^"]*)"', markup)


def test_row_with_longer_binding_label_has_fewer_columns(runtime):
    run = Run.of(FactSet.of("Sums", [f"{n} + 1 = {n + 1}" for n in range(10, 40)]))
    short_count, long_count = (
        int(re.search(r"(\d+) of 30", render_texts(build_context(runtime, run, window))["row"])[1])
        for window in ("2 + 1 =", "4782 + 1 =")
    )
    assert 1 < long_count < short_count <= 10


def test_binding_and_row_share_highlight_key(runtime):
    context = build_context(runtime, SYMMETRIC_RUN)
    regions = render_flow_regions(context)
    expected = [make_binding_key(context.prediction.template, ("1", "2"))]
    for name in ("binding", "row"):
        keys = re.search(r'data-highlight="([^"]*)"', regions[name])[1]
        assert json.loads(html.unescape(keys)) == expected


@pytest.mark.parametrize("training_step", [None, 5])
def test_flow_escapes_tokens_resembling_markup(runtime, training_step):
    run = Run.of(FactSet.of("Tags", ['"<u>" + "<q>" = "<em>"']), slot_template="* + * =")
    context = build_context(runtime, run, '"<u>" + "<q>" =', training_step)
    markup = "".join(render_flow_regions(context).values())
    assert "&lt;em&gt;" in markup
    assert not re.search("<(u|q|em)>", markup)
