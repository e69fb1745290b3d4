"""`check_plugin` passes every built-in, and names the part that a broken plug-in fails."""

import os
import threading
from itertools import count
from random import Random

import pytest

from reverie import (
    ContractError,
    ReverieError,
    check_plugin,
    register_binding_rule,
    register_cell_type,
    register_law,
    register_learner,
)
from reverie.cells.types import CELL_TYPES
from reverie.core.binding_rules import BINDING_RULES
from reverie.discovery.laws.spec import LAWS
from reverie.experiments.learners import LEARNERS, RandomBaseline, list_available_learners

pytestmark = pytest.mark.usefixtures("plugin_scope")

ALL_PARTS = ("running", "determinism", "rewinding", "votes", "pickling")
BUILT_INS = [
    (registry.kind, name)
    for registry in (BINDING_RULES, CELL_TYPES, LAWS, LEARNERS)
    for name in registry.get_built_in_names()
]


def get_failures(**arguments):
    with pytest.raises(ContractError) as caught:
        check_plugin("mine", **arguments)
    failures = caught.value.report.failures
    assert f'"mine" fails {", ".join(failures)}' in str(caught.value)
    return failures


def fit_maximum(facts):
    return lambda tokens: max(tokens, key=int)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_check_plugin_on_each_built_in_passes(kind, name):
    is_learner = kind == LEARNERS.kind
    if is_learner and name not in list_available_learners():
        pytest.skip("PyTorch is not installed.")
    is_baseline = is_learner and not LEARNERS.get(name).is_reverie
    expected = ("running", "determinism", "pickling") if is_baseline else ALL_PARTS
    assert check_plugin(name, kind).passed == expected


def test_check_plugin_on_rule_for_three_wildcards_selects_matching_facts():
    register_binding_rule("mine", lambda tokens: (*sorted(tokens[:2]), tokens[2]))
    report = check_plugin("mine")
    assert report.passed == ALL_PARTS
    assert report.fact_set_name == "Three operands, 0 to 3"


@pytest.mark.slow
def test_check_plugin_on_local_cell_type_and_law_passes():
    register_cell_type("mine", lambda window: [window[:1]])
    register_law("mine", fit_maximum)
    assert check_plugin("mine", "cell type").passed == ALL_PARTS
    assert check_plugin("mine", "law").passed == ALL_PARTS


@pytest.mark.parametrize(
    "register", [register_binding_rule, register_cell_type, register_law, register_learner]
)
def test_check_plugin_on_exception_fails_running(register):
    register("mine", lambda argument: 1 / 0)
    failures = get_failures()
    assert list(failures) == ["running"]
    assert "ZeroDivisionError" in failures["running"]


@pytest.mark.slow
def test_check_plugin_on_law_that_never_votes_fails_until_given_facts():
    register_law("mine", lambda facts: "".join)
    assert "cast no vote" in get_failures()["running"]
    facts = [f"{left} joins {right} = {left}{right}" for left in "abcde" for right in "vwxyz"]
    assert check_plugin("mine", facts=facts).passed == ALL_PARTS


def test_check_plugin_on_rule_that_depends_on_hash_seed_fails_determinism():
    register_binding_rule("mine", lambda tokens: (hash(tokens) % 5,))
    assert "another hash seed" in get_failures()["determinism"]


def test_check_plugin_on_learner_that_ignores_its_seed_fails_determinism():
    seeds = count()
    register_learner("mine", lambda seed: RandomBaseline(next(seeds)))
    assert "trained again" in get_failures()["determinism"]


@pytest.mark.slow
def test_check_plugin_on_cell_type_with_state_fails_rewinding_and_votes():
    rng = Random(0)
    register_cell_type("mine", lambda window: [(rng.choice(window),)])
    failures = get_failures()
    assert "Rewound to step" in failures["rewinding"]
    assert "added up" in failures["votes"]


def test_check_plugin_on_unpicklable_rule_fails_only_pickling():
    lock = threading.Lock()
    register_binding_rule("mine", lambda tokens: () if lock.locked() else tokens)
    failures = get_failures()
    assert list(failures) == ["pickling"]
    assert "_thread.lock" in failures["pickling"]


def test_check_plugin_on_rule_that_ends_a_new_process_fails_pickling():
    process_id = os.getpid()
    register_binding_rule(
        "mine", lambda tokens: tokens if os.getpid() == process_id else os._exit(7)
    )
    assert "exited with code 7" in get_failures()["pickling"]


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ({"name": "missing"}, 'No plug-in called "missing"'),
        ({"name": sorted}, "the name under which"),
        ({"name": "sorted", "kind": "law"}, 'The law "sorted" is not loaded'),
        ({"name": "sorted", "kind": "rule"}, "kind must be one of"),
        ({"name": "sorted", "no_such_setting": 1}, "no_such_setting"),
        ({"name": "sorted", "facts": []}, "at least one fact"),
        ({"name": "pair"}, "is a binding rule and a cell type"),
    ],
)
def test_check_plugin_with_invalid_argument_is_refused(arguments, expected_text):
    register_binding_rule("pair", tuple)
    with pytest.raises(ReverieError, match=expected_text) as caught:
        check_plugin(**arguments)
    assert not isinstance(caught.value, ContractError)
