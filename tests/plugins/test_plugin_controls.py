"""Choosing plug-ins in the app, and what it shows when one raises an exception."""

import pytest

from explorer.hosts.controls.settings import declare_more_settings, declare_slot_controls
from explorer.hosts.streamlit.connection import PlayerConnection, PlayerMessage
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.ui.actions import (
    ChangeSettings,
    Navigate,
    SelectBuiltIn,
    SetBindingRule,
    SetDiscovery,
    SetFields,
    SetSymmetry,
    TeachFact,
    Undo,
)
from explorer.ui.state import UiState
from reverie import register_binding_rule, register_cell_type, register_law
from reverie.core.plugins import PluginError
from reverie.core.settings import DISCOVERY_SETTINGS
from tests.plugins.sample_plugins import PLUGIN_SETTINGS, register_samples
from tests.session.test_page_rules import get_markup, get_text
from tests.session.test_site_shell import Tab

pytestmark = pytest.mark.usefixtures("plugin_scope")


@pytest.fixture
def tab():
    return Tab(Runtime())


def list_keys(elements):
    return [getattr(element, "key", None) for element in elements]


def list_rules(session):
    return [template.binding_rule for template in session.trained_run.model.templates]


def raise_error(_argument):
    raise ValueError("no key")


def register_numeric_rule():
    register_binding_rule("total", lambda tokens: (sum(map(int, tokens)),))


def test_rule_control_without_plugins_is_under_more_settings(tab):
    session = tab.session
    assert "slot_binding_rule" in list_keys(declare_more_settings(session))
    assert "slot_binding_rule" not in list_keys(declare_slot_controls(session))
    assert "Extra" not in tab.get_text()
    tab.send("slot_binding_rule", "cyclic")
    assert "slot_binding_rule" not in list_keys(declare_more_settings(session))
    assert "slot_binding_rule" in list_keys(declare_slot_controls(session))


@pytest.mark.parametrize(("setting", "value", "name"), PLUGIN_SETTINGS)
def test_control_with_loaded_plugin_retrains_the_model(tab, setting, value, name):
    register_samples()
    assert setting in list_keys(declare_slot_controls(tab.session))
    tab.send(setting, value)
    expected_run = create_default_run().with_settings(**{setting: value})
    assert tab.session.run == expected_run
    scores = tab.session.trained_run.model.predict("2 + 1 =").ranking
    assert scores == pytest.approx(expected_run.train().predict("2 + 1 =").ranking)
    assert scores != create_default_run().train().predict("2 + 1 =").ranking


def test_switch_and_rule_control_update_each_other(tab):
    for key, value, expected in [
        ("slot_binding_rule", "sorted", ("sorted", True)),
        ("slot_binding_rule", "cyclic", ("cyclic", False)),
        ("symmetric", True, ("sorted", True)),
        ("symmetric", False, ("ordered", False)),
        ("discover all", True, ("(discovered)", False)),
        ("slot_binding_rule", "sorted", ("sorted", True)),
    ]:
        tab.send(key, value)
        assert (tab.get_value("slot_binding_rule"), tab.get_value("symmetric")) == expected


@pytest.mark.parametrize("names", [[*DISCOVERY_SETTINGS], ["slot_template"], ["operators"]])
def test_discovery_on_then_off_restores_the_rule(tab, names):
    session = tab.session
    session.dispatch(SetBindingRule("cyclic"))
    expected_run = session.run
    session.dispatch(SetDiscovery(names))
    assert ("cyclic" in list_rules(session)) == ("slot_binding_symmetric" not in names)
    session.dispatch(SetDiscovery([]))
    assert session.run == expected_run


def test_discovery_chip_with_rule_set_in_python_keeps_the_rule(tab):
    session = tab.session
    session.dispatch(ChangeSettings(DISCOVERY_SETTINGS | {"slot_binding_rule": "cyclic"}))
    session.dispatch(SetDiscovery([name for name in DISCOVERY_SETTINGS if name != "vectors"]))
    assert list_rules(session) == ["cyclic"]


@pytest.mark.parametrize(
    ("rule", "expected_rule"), [("cyclic", "cyclic"), ({"* + * =": "cyclic"}, "ordered")]
)
def test_select_facts_and_return_keeps_the_rule(tab, rule, expected_rule):
    session = tab.session
    session.dispatch(ChangeSettings({"slot_binding_rule": rule}))
    session.dispatch(SelectBuiltIn("subtraction"))
    assert list_rules(session) == [expected_rule]
    for name in ("shuffled_clock", "addition"):
        session.dispatch(SelectBuiltIn(name))
    assert list_rules(session) == ["cyclic"]


@pytest.mark.parametrize(
    ("register", "setting", "value"),
    [
        (register_binding_rule, "slot_binding_rule", "broken"),
        (register_cell_type, "extra_cell_types", ["broken"]),
        (register_law, "extra_laws", ["broken"]),
    ],
)
def test_selecting_failing_plugin_shows_its_name_and_keeps_the_run(tab, register, setting, value):
    register("broken", raise_error)
    session = tab.session
    session.dispatch(SetSymmetry(True))
    expected_run = session.run
    tab.send(setting, value)
    [error] = tab.list_errors()
    assert '"broken" raised ValueError: no key' in error
    assert session.run == expected_run
    assert "mirrored" in get_text(session, "answer")
    connection = PlayerConnection(session)
    connection.render_for_script(None, "", shows_error=False)
    reply = connection.handle_message(PlayerMessage("", key=setting, value=value))
    assert "raised ValueError: no key" in reply
    assert session.run == expected_run


@pytest.mark.parametrize("page", ["playground", "debugger", "compare"])
def test_question_that_fails_a_rule_shows_its_name_until_corrected(tab, page):
    register_numeric_rule()
    session = tab.session
    session.dispatch(SetBindingRule("total"))
    expected_run = session.run
    session.dispatch(Navigate(page))
    session.dispatch(SetFields({"window": "x + 1 ="}))
    assert '"total" raised ValueError' in get_text(session, "plugin-error")
    assert (session.run, session.state.window) == (expected_run, "x + 1 =")
    session.dispatch(SetFields({"window": "2 + 1 ="}))
    assert get_markup(session, "plugin-error") == ""


def test_teaching_fact_that_fails_a_rule_keeps_the_run(tab):
    register_numeric_rule()
    session = tab.session
    session.dispatch(SetBindingRule("total"))
    with pytest.raises(PluginError, match='"total"'):
        session.dispatch(TeachFact("x + 1 = y"))
    assert not session.run.edits
    session.dispatch(Undo())
    assert session.run == create_default_run()


def test_compare_with_rule_override_replaces_symmetry_on_that_side(tab):
    register_numeric_rule()
    register_binding_rule("broken", raise_error)
    session = tab.session
    session.dispatch(Navigate("compare"))
    overrides = {"_left_slot_binding_rule": "broken", "_right_slot_binding_rule": "total"}
    session.dispatch(SetFields(overrides))
    assert get_text(session, "right-title") == "Right: binding rule total"
    assert get_text(session, "left-title") == "Left: symmetric binding off"
    assert '"broken" raised' in get_text(session, "override-errors")
    assert "ordered, sorted, cyclic, total, broken" in get_text(session, "override-choices")


def test_what_if_with_rule_previews_without_changing_the_run(tab):
    session = tab.session
    session.dispatch(Navigate("debugger"))
    session.dispatch(SetFields({UiState.debugger_tab.key: "what-if"}))
    assert "rule:cyclic" in get_markup(session, "flips")
    session.dispatch(SetFields({UiState.what_if_kind.key: "rule:cyclic"}))
    assert "15 answers would change" in get_text(session, "flips")
    assert session.run == create_default_run()


@pytest.mark.parametrize(("setting", "value", "name"), PLUGIN_SETTINGS)
def test_model_cache_after_registering_a_name_again_retrains(setting, value, name):
    def compute_scores():
        run = create_default_run().with_settings(**{setting: value})
        return models.get_or_train(run).model.predict("2 + 1 =").ranking

    models = Runtime().models
    register_samples()
    old_scores = compute_scores()
    register_binding_rule("first", lambda tokens: tokens[1:])
    register_cell_type("ends", lambda window: [window[-2:]])
    register_law("sum", lambda facts: None)
    assert compute_scores() != old_scores


def test_symmetry_switch_with_more_settings_open_reruns_streamlit(tab):
    tab.session.dispatch(SetSymmetry(True))
    connection = PlayerConnection(tab.session)
    for is_open, value in ((False, False), (True, True)):
        connection.shows_more_settings = is_open
        reply = connection.handle_message(PlayerMessage("", key="symmetric", value=value))
        assert reply.startswith(f'{{"needs_rerun":{str(is_open).lower()}')


@pytest.mark.parametrize(
    ("page", "fields", "region"),
    [
        ("debugger", {"_tab": "what-if", "_try": "rule:mine"}, "flips"),
        ("compare", {"_right_slot_binding_rule": "mine", "_break_binding": "2 + 1 ="}, "marks"),
    ],
)
def test_page_after_replacing_a_rule_outside_the_run_equals_a_new_session(page, fields, region):
    def open_page():
        session = Tab(Runtime()).session
        session.dispatch(Navigate(page))
        session.dispatch(SetFields(fields))
        return session

    register_binding_rule("mine", lambda tokens: tokens)
    session = open_page()
    old_markup = get_markup(session, region)
    register_binding_rule("mine", lambda tokens: tuple(sorted(tokens)))
    assert get_markup(session, region) == get_markup(open_page(), region) != old_markup
