"""The pictures of derived answers and the view of one entity, through `Session` alone."""

import html
import json
import re

import pytest
from markupsafe import Markup

from explorer.panels.column_picture import MAX_COLUMNS
from explorer.runtime.workspace import create_default_run
from explorer.session.session import Session
from explorer.ui.actions import Navigate, SelectBuiltIn, TeachFact
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, HeldOut, Run, Saved, built_in
from tests.session.test_page_rules import get_markup, get_text, send_click


def open_built_in(runtime, name, page="discover"):
    session = Session(runtime, Saved(create_default_run()))
    session.dispatch(SelectBuiltIn(name))
    session.dispatch(Navigate(page))
    return session


def open_facts(runtime, facts, window, **fields):
    run = Run.of(FactSet.of("test", facts), HeldOut()).with_settings(**DISCOVERY_SETTINGS)
    return Session(runtime, Saved(run, fields={"window": window, **fields}, page="discover"))


def get_picture(session, region="steps"):
    return re.search("<figure.*</figure>", get_markup(session, region))[0]


def list_clicks(markup):
    """Return the text and the click of each button in `markup`."""
    buttons = re.findall('<button[^>]* data-click="([^"]*)"[^>]*>(.*?)</button>', markup)
    return [(Markup(text).striptags(), json.loads(html.unescape(click))) for click, text in buttons]


def list_rows(picture):
    """Return each table row as its heading and its cells, with a dot for each blank cell."""
    return [
        (heading, "".join(cell or "." for cell in re.findall("<td>(.*?)</td>", cells)))
        for heading, cells in re.findall("<th[^>]*>(.*?)</th>(.*?)</tr>", picture)
    ]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("family", "Chain of facts"),
        ("carrying", "Column method"),
        ("word_patterns", "Matching wildcards"),
        ("sentences", "Matching wildcards"),
    ],
)
def test_discover_set_when_selected_opens_on_picture_of_derived_answer(runtime, name, label):
    session = open_built_in(runtime, name)
    assert "derived" in get_text(session, "answer")
    assert f'aria-label="{label}"' in get_picture(session)
    session.dispatch(Navigate("debugger"))
    assert f'aria-label="{label}"' in get_picture(session, "provenance")


def test_chain_picture_for_each_derived_answer_draws_taught_facts_at_their_steps(runtime):
    session = open_built_in(runtime, "family")
    syllabus, picture_count = session.run.syllabus, 0
    for question in list(syllabus.held_out_questions)[::3]:
        send_click(session, {"fields": {"window": " ".join(question), "_evidence": "steps"}})
        if "<figure" not in get_markup(session, "steps"):
            continue
        picture, picture_count = get_picture(session), picture_count + 1
        entities = re.findall('"rv-node[^"]*">(?:<var>.</var>)?<bdi>(.*?)<', picture)
        directions = re.findall("rv-edge-(up|down)", picture)
        assert entities[0] == question[0]
        for index, (label, click) in enumerate(list_clicks(picture)):
            pair = entities[index : index + 2]
            head, tail = pair if directions[index] == "down" else reversed(pair)
            fact = syllabus.taught[int(click["position"]["fact"]) - 1]
            assert (fact[0], fact[-1]) == (head, tail)
            assert label == " ".join(fact)
    assert picture_count >= 8


@pytest.mark.parametrize(
    ("symbol", "window", "expected"),
    [
        ("+", "999 + 1 =", [("carry", "111."), ("", ".999"), ("+", "...1"), ("=", "1000")]),
        ("-", "503 - 78 =", [("borrow", "11."), ("", "503"), ("−", ".78"), ("=", "425")]),
        ("*", "478 * 6 =", [("carry", "244."), ("", ".478"), ("×", "...6"), ("=", "2868")]),
    ],
)
def test_column_picture_for_each_operation_aligns_carries(runtime, symbol, window, expected):
    pairs = [(int(fact[0]), int(fact[2])) for fact in built_in("carrying").facts]
    facts = [
        (str(a), symbol, str(b), "=", str({"+": a + b, "-": a - b, "*": a * b}[symbol]))
        for a, b in pairs
    ]
    assert list_rows(get_picture(open_facts(runtime, facts, window))) == expected


def test_column_picture_of_long_sum_says_which_columns_it_shows(runtime):
    session = open_built_in(runtime, "carrying")
    send_click(session, {"fields": {"window": f"{'7' * 70} + 1 ="}})
    picture = get_picture(session)
    assert list_rows(picture)[-1] == ("=", "7" * (MAX_COLUMNS - 1) + "8")
    assert f"The last {MAX_COLUMNS} of 70 columns" in picture


@pytest.mark.parametrize(("window", "bracket_count"), [("x vs x =", 1), ("x vs y =", 0)])
def test_match_picture_joins_only_equal_tokens(runtime, window, bracket_count):
    facts = [f"{a} vs {b} = {'same' if a == b else 'other'}" for a in "abcdef" for b in "abcdef"]
    picture = get_picture(open_facts(runtime, facts, window))
    assert picture.count("rv-bracket") == bracket_count
    assert picture.count("rv-matched") == 2 * bracket_count


def test_findings_for_any_relation_list_given_form_and_rule_evidence(runtime):
    text = get_text(open_built_in(runtime, "family"), "findings")
    assert "The form of a rule is given" in text
    assert re.search(r"X father Y if [^.]*\. Precision 100\.0%, support \d+", text)


def test_audit_on_built_in_family_suspects_nothing_and_lists_missing_reverse(runtime):
    session = open_built_in(runtime, "family")
    tabs = dict(list_clicks(get_markup(session, "outliers")))
    assert list(tabs)[:2] == ["Every question", "Probably wrong 0"]
    assert "rv-audit-list" not in get_markup(session, "outliers")
    send_click(session, list(tabs.values())[2])
    assert "Add: teach Vera husband = Vic" in get_markup(session, "outliers")


def test_entity_view_for_each_relation_lists_its_answers_first(runtime):
    session = open_built_in(runtime, "family")
    for relation in ("mother", "father", "husband"):
        send_click(session, {"fields": {"window": f"Tess {relation} =", "_evidence": "links"}})
        assert list_clicks(get_markup(session, "entity"))[0][0] == relation


def test_entity_view_for_incoming_and_outgoing_links_lists_head_before_tail(runtime):
    session = open_built_in(runtime, "family")
    send_click(session, {"fields": {"window": "Tess mother =", "_evidence": "links"}})
    items = re.findall("<li>(.*?)</li>", get_markup(session, "entity"))
    triples = [tuple(re.findall("<bdi>(.*?)</bdi>", item)) for item in items]
    assert {("Tess", "mother", "Mina"), ("Mina", "daughter", "Tess")} <= set(triples)


def test_entity_view_on_click_moves_to_neighbour_and_stays_open(runtime):
    session = open_built_in(runtime, "family")
    send_click(session, {"fields": {"window": "Mina mother ="}})
    send_click(session, dict(list_clicks(get_markup(session, "entity")))["Tess"])
    assert get_text(session, "entity").startswith("Tess")
    assert "Max derived" in dict(list_clicks(get_markup(session, "entity")))


def test_entity_view_after_wrong_fact_marks_it_suspect(runtime):
    session = open_built_in(runtime, "family")
    session.dispatch(TeachFact("Tess mother = Abe"))
    send_click(session, {"fields": {"_evidence": "links"}})
    assert "Abe ⚠ suspect" in dict(list_clicks(get_markup(session, "entity")))


def test_entity_view_with_markup_in_long_name_shows_it_whole_as_text(runtime):
    name = "<b>Mary</b> " + "of Somewhere " * 9 + "III"
    facts = [(head, "mother", "=", name) for head in ("Ann", "Bob", "Cy", "Di")]
    session = open_facts(runtime, [*facts, (name, "mother", "=", "Eve")], "Ann mother =")
    send_click(session, {"fields": {"_evidence": "links"}})
    assert html.escape(name) in get_markup(session, "entity")


def test_playground_offers_links_only_for_relations_and_keeps_heatmap(runtime):
    session = open_built_in(runtime, "family", "playground")
    assert get_markup(session, "entity") == ""
    assert get_markup(session, "preferences")["data"]
    send_click(session, dict(list_clicks(get_markup(session, "binding-views")))["Links"])
    assert get_text(session, "entity").startswith("Tess")
    session.dispatch(SelectBuiltIn("addition"))
    assert get_markup(session, "binding-views") == get_markup(session, "entity") == ""


@pytest.mark.parametrize("name", ["family", "carrying", "word_patterns"])
def test_discover_set_when_selected_opens_steps_tab(runtime, name):
    assert 'aria-pressed="true">Steps' in get_markup(open_built_in(runtime, name), "tabs")
