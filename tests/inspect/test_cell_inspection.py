"""Votes, writes and the list of cells."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import CONTEXT, OPERATOR, SLOT, Reverie, Template, tokenise
from reverie.core.tokens import format_tokens
from reverie.inspect import Debugger, list_cells, preferences, provenance, why, why_not
from reverie.inspect.cell_list import CellList
from reverie.inspect.provenance import Cell
from reverie.inspect.score_breakdown import get_law_name
from reverie.inspect.timeline import Timeline
from tests.model.helpers import train_model
from tests.strategies import fact_lists, model_settings


def assert_selections_match_slices(cell, timeline, token):
    for token_filter, selection in product((None, token), (slice(1, 4), slice(None, None, -2))):
        expected = cell.list_contributions(timeline, token_filter)[selection]
        actual = cell.list_contributions(timeline, token_filter, selection)
        assert [write[:3] for write in actual] == [write[:3] for write in expected]
        assert [write.before for write in actual] == pytest.approx(
            [write.before for write in expected]
        )


@given(fact_lists, model_settings(), st.data())
def test_provenance_of_any_vote_sums_to_its_preference(facts, settings, data):
    model = train_model(facts, **settings)
    model = model.at(data.draw(st.integers(model.step // 2, model.step)))
    fact_texts = list(map(format_tokens, facts))
    for vote in model.predict(facts[0][:-1]).list_votes()[:6]:
        writes = provenance(model, vote.cell_type, vote.pattern, template=vote.template)
        token_writes = writes[writes.token == vote.token]
        scale = 1 if vote.cell_type is SLOT else writes.amount.sum()
        assert token_writes.amount.sum() / scale == pytest.approx(vote.preference)

        cell_key = vote.cell_type, vote.pattern, vote.template
        assert_selections_match_slices(Cell(model, *cell_key), Timeline(model), vote.token)

        last_write = token_writes.iloc[-1]
        earlier_cell = Cell(model.at(int(last_write.step)), *cell_key)
        assert earlier_cell.preferences[vote.token] == pytest.approx(last_write.after)
        assert all(any(text.startswith(prefix) for text in fact_texts) for prefix in writes.fact)


@given(fact_lists, model_settings())
def test_why_and_why_not_on_any_model_sum_to_score_and_lead(facts, settings):
    prediction = train_model(facts, **settings).predict(facts[-1][:-1])
    score = prediction.ranking.get(prediction.token, 0)
    assert why(prediction).vote.sum() == pytest.approx(score)
    expected_lead = score - prediction.ranking.get("1", 0)
    assert why_not(prediction, "1").lead.sum() == pytest.approx(expected_lead)


def test_get_law_name_on_derived_answer_names_law_only_for_its_vote():
    model = Reverie(operators=True)
    model.train(f"{a} + {b} = {a + b}" for a, b in product(range(8), repeat=2) if (a, b) != (3, 4))
    prediction = model.predict("3 + 4 =")
    names = {vote.cell_type: get_law_name(prediction, vote) for vote in prediction.list_votes()}
    assert names.pop(OPERATOR) == "additive code"
    assert set(names.values()) == {None}


def test_cell_after_reuse_lists_every_allocation():
    model = train_model(["a x", "b y", "c z"], initial_cells=1, max_cells=1, slot_cell_fraction=0)
    assert Cell(model, CONTEXT, "a").list_allocations() == [
        (("a",), 2, 4),
        (("b",), 4, 6),
        (("c",), 6, None),
    ]
    assert list_cells(model, "c").to_numpy().tolist() == [["context", 0, "c", 1.0, 1]]
    assert Debugger(model).cell_reuses().step.tolist() == [4, 6]


@given(fact_lists, model_settings(), st.data())
def test_cell_list_page_with_any_filter_equals_slice_of_full_table(facts, settings, data):
    model = train_model(facts, **settings)
    window = data.draw(st.sampled_from(facts))[:-1]
    table = list_cells(model, window).sort_values("activation", ascending=False, kind="stable")
    all_rows = [
        (cell_type, cell_id, tokenise(tuned_to), activation, write_count)
        for cell_type, cell_id, tuned_to, activation, write_count in table.to_numpy().tolist()
    ]
    filtered_rows = [row for row in all_rows if window[0] in row[2]]
    for required_tokens, expected_rows in (((), all_rows), (window[:1], filtered_rows)):
        cells = CellList(model, window, required_tokens)
        assert len(cells) == len(expected_rows)
        summaries = cells.get_summaries(cells.sort_by_activation(1, 7))
        assert [(str(cell.cell_type), *cell[1:]) for cell in summaries] == expected_rows[1:7]


@pytest.mark.parametrize("rule", ["ordered", "sorted", "cyclic"])
def test_cell_list_token_search_under_any_rule_finds_matching_bindings(rule):
    model = train_model(["a + b = c", "d + e = f"], slot_binding_rule=rule)
    counts = [len(CellList(model, (), tuple(tokens), [SLOT])) for tokens in ("a", "de", "ae", "+")]
    assert counts == [1, 1, 0, 2]


@pytest.mark.parametrize("template", ["* + * =", Template.parse("* + * =")])
def test_template_argument_on_symmetric_model_selects_active_template(template):
    model = train_model(["1 + 2 = 3", "2 + 1 = 3"], slot_binding_symmetric=True)
    assert preferences(model, template).binding.tolist() == [("1", "2")]
    assert provenance(model, SLOT, "2 + 1 =", template=template).step.tolist() == [5, 10]
