"""How `slot_binding_rule` and `slot_binding_symmetric` combine."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import AUTO, Reverie, ReverieError, Settings
from reverie.core.setting_specs import SETTING_SPECS, format_rule

PLUS, MINUS = TEMPLATES = ("* + * =", "* - * =")
NAMES = st.sampled_from(["ordered", "sorted", "cyclic"])
FLAGS = st.sampled_from([False, True, AUTO])
RULES = NAMES | st.dictionaries(st.sampled_from(TEMPLATES), NAMES, min_size=1)
SYMMETRIES = FLAGS | st.dictionaries(st.sampled_from(TEMPLATES), FLAGS)


def list_rules(settings):
    return [template.binding_rule for template in settings.templates]


def expand_setting(value):
    return value if isinstance(value, dict) else dict.fromkeys(TEMPLATES, value)


@pytest.mark.parametrize("templates", [TEMPLATES, AUTO])
@pytest.mark.parametrize(("rule", "flag"), [("ordered", False), ("sorted", True)])
def test_settings_with_ordered_or_sorted_rule_equal_the_symmetry_flag(templates, rule, flag):
    named, flagged = Settings(templates, slot_binding_rule=rule), Settings(templates, flag)
    assert (named, hash(named)) == (flagged, hash(flagged))
    assert (named.slot_binding_rule, named.slot_binding_symmetric) == (rule, flag)


@pytest.mark.parametrize(
    ("symmetry", "rule"),
    [
        (True, "cyclic"),
        (True, "ordered"),
        (True, {MINUS: "cyclic"}),
        ({PLUS: True}, "cyclic"),
        ({PLUS: False}, {PLUS: "sorted"}),
    ],
)
def test_model_with_contradictory_settings_names_both(symmetry, rule):
    with pytest.raises(ReverieError, match=r"slot_binding_symmetric=.* slot_binding_rule="):
        Reverie(slot_template=TEMPLATES, slot_binding_symmetric=symmetry, slot_binding_rule=rule)


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"slot_binding_rule": "spiral"}, 'binding rule "spiral" is not loaded'),
        ({"slot_binding_rule": sorted}, "slot_binding_rule must be the name"),
        ({"slot_binding_rule": {MINUS: "cyclic"}}, "not in slot_template"),
        ({"extra_cell_types": "ends"}, "extra_cell_types must be a list"),
        ({"extra_cell_types": ["ends"]}, 'cell type "ends" is not loaded'),
        ({"extra_laws": ["larger"]}, 'law "larger" is not loaded'),
    ],
)
def test_model_with_invalid_plugin_setting_names_the_cause(changes, expected_message):
    with pytest.raises(ReverieError, match=expected_message):
        Reverie(**changes)


@given(st.lists(st.tuples(st.just("rule"), RULES) | st.tuples(st.just("symmetric"), SYMMETRIES)))
def test_with_changes_of_one_setting_always_takes_effect(edits):
    settings = Settings(TEMPLATES)
    for name, value in edits:
        settings = settings.with_changes(**{f"slot_binding_{name}": value})
        for template in settings.templates:
            if (expected := expand_setting(value).get(str(template))) is not None:
                is_rule = name == "rule"
                actual = template.binding_rule if is_rule else settings.get_symmetry(template)
                assert actual == expected
        assert settings.with_changes() == pickle.loads(pickle.dumps(settings)) == settings
        assert settings == Settings(
            TEMPLATES,
            settings.slot_binding_symmetric,
            slot_binding_rule=settings.essential_binding_rule,
        )


def test_with_changes_for_one_template_keeps_the_rule_of_the_other():
    cyclic = Settings(TEMPLATES, slot_binding_rule="cyclic")
    symmetric = Settings(TEMPLATES, True)
    first = cyclic.with_changes(slot_binding_symmetric={PLUS: True})
    second = symmetric.with_changes(slot_binding_rule={MINUS: "cyclic"})
    assert list_rules(first) == list_rules(second) == ["sorted", "cyclic"]


def test_with_templates_keeps_the_rules_of_retained_templates():
    mapped = Settings(TEMPLATES, slot_binding_rule={PLUS: "sorted", MINUS: "cyclic"})
    assert list_rules(mapped.with_templates([MINUS, "* * ="])) == ["cyclic", "ordered"]
    assert list_rules(mapped.with_templates([PLUS])) == ["sorted"]
    named = Settings(slot_binding_rule="cyclic")
    assert list_rules(named.with_templates(TEMPLATES)) == ["cyclic", "cyclic"]


def test_discovery_with_one_named_rule_decides_only_the_other_templates():
    facts = [f"{a} {op} {b} = {a + b}" for op in "+-" for a in range(6) for b in range(6)]
    model = Reverie.discovering(slot_binding_rule={MINUS: "cyclic"})
    model.train(facts)
    assert {str(t): t.binding_rule for t in model.templates} == {PLUS: "sorted", MINUS: "cyclic"}


@given(RULES)
def test_parse_of_formatted_rule_returns_the_rule(rule):
    assert SETTING_SPECS["slot_binding_rule"].parse(format_rule(rule)) == rule
