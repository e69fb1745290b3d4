from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.fact_set_choices import list_fact_set_choices
from explorer.session.session import Session
from explorer.session.table_edits import convert_table_changes
from explorer.ui import actions
from explorer.ui.html import format_error
from reverie import ReverieError, tokenise
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, HeldOut, Saved, make_link, read_link
from reverie.data.catalogue import BUILT_IN

DISCOVERY_SUBSETS = st.sets(st.sampled_from(list(DISCOVERY_SETTINGS))).map(sorted)


def create_session(*applied):
    session = Session(Runtime(), Saved(create_default_run()))
    for action in applied:
        session.dispatch(action)
    return session


def create_customised_session():
    return create_session(
        actions.SetSymmetry(True),
        actions.SetTemplate(1, "* o * ="),
        actions.ChangeSettings({"epochs": 2, "forgetting": 0.2}),
        actions.SetSplit({"kind": "share", "share": 0.1, "seed": 7}),
    )


def reload_session(session):
    return Session(session.runtime, read_link(make_link(session.to_saved(include_private=True))))


def get_symmetry_flags(session):
    return {str(template): template.symmetric for template in session.run.settings.templates}


def test_set_template_with_symmetry_on_starts_new_template_without():
    session = create_session(actions.SetSymmetry(True), actions.SetTemplate(1, "* - * ="))
    assert get_symmetry_flags(session) == {"* + * =": True, "* - * =": False}


@given(st.lists(DISCOVERY_SUBSETS, max_size=3), st.booleans())
def test_set_discovery_switched_off_again_restores_run(switches, reloads):
    session = create_customised_session()
    expected = session.run
    for names in switches:
        session.dispatch(actions.SetDiscovery(names))
    session = reload_session(session) if reloads else session
    session.dispatch(actions.SetDiscovery([]))
    assert session.run == expected


@pytest.mark.parametrize("name", BUILT_IN)
def test_select_built_in_there_and_back_restores_run(name):
    session = create_customised_session()
    expected = session.run
    session.dispatch(actions.SelectBuiltIn(name))
    session = reload_session(session)
    session.dispatch(actions.SelectBuiltIn("addition"))
    assert session.run == expected


def test_select_built_in_with_switch_on_makes_subtraction_symmetric():
    session = create_session(actions.SetSymmetry(True), actions.SelectBuiltIn("subtraction"))
    assert get_symmetry_flags(session) == {"* - * =": True}


def test_select_built_in_with_only_addition_symmetric_leaves_subtraction_ordered():
    session = create_session(
        actions.SelectBuiltIn("mixed_operators"),
        actions.SetSymmetry(["* + * ="]),
        actions.SelectBuiltIn("subtraction"),
    )
    assert get_symmetry_flags(session) == {"* - * =": False}


@pytest.mark.parametrize("reloads", [False, True])
def test_select_own_run_after_leaving_empty_set_restores_taught_facts(reloads):
    session = create_session(
        actions.SelectBuiltIn("no_facts"),
        actions.TeachFact("cat says meow"),
        actions.SelectBuiltIn("subtraction"),
    )
    session = reload_session(session) if reloads else session
    choices, _ = list_fact_set_choices(session)
    [label] = [label for label in choices if label.startswith("Empty")]
    assert label == "Empty: teach your own (yours)"
    session.dispatch(choices[label])
    assert session.run.syllabus.taught == (("cat", "says", "meow"),)
    assert list_fact_set_choices(session)[1] == label


def test_use_facts_with_same_file_name_lists_both_versions():
    versions = [FactSet.of("a.txt", [f"cat says {sound}"]) for sound in ("meow", "purr")]
    session = create_session(*map(actions.UseFacts, versions))
    assert list(list_fact_set_choices(session)[0])[-2:] == ["a.txt", "a.txt (yours)"]


def test_add_facts_with_held_out_question_trains_it_once_and_keeps_settings():
    session = create_session(actions.SetSymmetry(True))
    before, facts = session.run, [tokenise("2 + 1 = 3"), tokenise("cat says meow")]
    for _ in range(2):
        session.dispatch(actions.AddFacts("more.txt", facts))
    assert session.run.syllabus.taught == (*before.syllabus.taught, *facts)
    assert session.run.split == HeldOut("mirrors")
    assert get_symmetry_flags(session)["* + * ="]
    assert session.trained_run.model.predict("2 + 1 =").basis == "recalled"


def test_dispatch_with_repeated_id_applies_once():
    teach = actions.TeachFact("7 + 1 = 8")
    assert len(create_session(teach, teach, actions.TeachFact(" ")).run.edits) == 1


def test_select_built_in_on_compare_keeps_overrides():
    session = create_session()
    fields = {"_left_forgetting": "0.5", "_right_slot_binding_symmetric": "", "search": "3"}
    session.receive(
        replace(session.request, state_update_id=session.state_update.id, fields=fields)
    )
    session.dispatch(actions.SelectBuiltIn("clock_addition", (7,)))
    kept = session.request.fields
    assert (kept["_left_forgetting"], kept["_right_slot_binding_symmetric"]) == ("0.5", "")
    assert "search" not in kept


def test_convert_table_changes_with_half_filled_row_applies_others_and_explains():
    session = create_session()
    rows = session.run.syllabus.taught
    changes = {
        "deleted_rows": [],
        "edited_rows": {0: {"answer": "9"}},
        "added_rows": [{"question": "9 + 9 ="}, {}],
    }
    edits, messages = convert_table_changes(session.trained_run.model, rows, changes)
    assert edits == [(rows[0], tokenise("0 + 0 = 9"))]
    assert messages == [
        "The row “9 + 9 =” is not applied yet. A fact needs both a question and an answer."
    ]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (actions.TeachFact("forgetting"), "this has only forgetting."),
        (actions.ChangeSettings({"forgetting": 2}), "“Forgetting” must be"),
        (actions.ChangeSettings({"max_cells": 1}), "at least “Cells at the start”"),
    ],
)
def test_error_message_labels_settings_but_not_tokens(action, expected):
    with pytest.raises(ReverieError) as raised:
        create_session(action)
    assert expected in format_error(raised.value)
