"""A name means its latest registration: in a model, in its copies, and on a live page."""

import copy
import pickle
import threading

import pytest

from explorer.hosts.live.feed import LiveFeed, PluginUpdate
from explorer.hosts.live.model_reader import ModelReader
from explorer.hosts.live.status import LivePoll, create_live_session, handle_poll
from explorer.pages.registry import PAGES
from explorer.runtime.runtime import Runtime
from explorer.session.session import Session
from explorer.ui.page import PLUGIN_ERROR_REGION
from reverie import PluginError, Reverie, register_binding_rule, register_cell_type, register_law
from reverie.core.plugins import dump_plugins, isolate_plugins
from reverie.data import Run, Saved
from reverie.inspect import Debugger

pytestmark = pytest.mark.usefixtures("plugin_scope")

FACTS = [f"{a} + {b} = {max(a, b)}" for a in range(6) for b in range(6)]
QUESTIONS = ["1 + 2 =", "7 + 2 =", "3 + 8 =", "7 + 8 ="]


def raise_error(argument):
    raise RuntimeError("faulty")


CASES = {
    "rule": (register_binding_rule, "slot_binding_rule", lambda t: t[:1], lambda t: t[1:]),
    "cell type": (register_cell_type, "extra_cell_types", lambda w: [w[:1]], lambda w: [w[-2:]]),
    "law": (register_law, "extra_laws", lambda facts: None, lambda facts: max),
}


def train_model(setting_name="slot_binding_rule"):
    model = Reverie(**{setting_name: "mine" if setting_name == "slot_binding_rule" else ["mine"]})
    model.train(FACTS)
    return model


def compute_rankings(model):
    rankings = [model.predict(question).ranking for question in QUESTIONS]
    return [{token: round(score, 9) for token, score in ranking.items()} for ranking in rankings]


def render_regions(session, page):
    session.page = page
    return session.render_response().frames[0].regions


@pytest.mark.parametrize("kind", CASES)
def test_model_and_copies_after_reregistration_equal_a_new_model(kind):
    register, setting_name, old_function, new_function = CASES[kind]
    copiers = [
        lambda model: model,
        lambda model: model.at(model.step),
        lambda model: model.retuned(),
        lambda model: pickle.loads(pickle.dumps(model)),
        copy.deepcopy,
    ]
    for copy_model in copiers:
        register("mine", old_function)
        model = train_model(setting_name)
        old_rankings, earlier_copy = compute_rankings(model), copy_model(model)
        muted, data = model.muting("pair"), pickle.dumps(model)
        register("mine", new_function)
        expected = train_model(setting_name)
        assert compute_rankings(expected) != old_rankings
        for actual in (copy_model(model), earlier_copy, pickle.loads(data)):
            assert actual.score_many(QUESTIONS).equals(expected.score_many(QUESTIONS))
            assert compute_rankings(actual) == compute_rankings(expected)
        assert compute_rankings(muted) == compute_rankings(expected.muting("pair"))


@pytest.mark.parametrize("kind", CASES)
def test_prediction_after_reregistration_is_unchanged(kind):
    register, setting_name, old_function, new_function = CASES[kind]
    register("mine", old_function)
    model = train_model(setting_name)
    expected = train_model(setting_name).predict("3 + 8 =")._repr_html_()
    prediction = model.predict("3 + 8 =")
    register("mine", new_function)
    model.train(["3 + 8 = 8"])
    assert prediction._repr_html_() == expected


@pytest.mark.parametrize("kind", CASES)
def test_model_after_faulty_registration_keeps_facts_and_recovers(kind):
    register, setting_name, old_function, new_function = CASES[kind]
    register("mine", old_function)
    model = train_model(setting_name)
    run = Run.from_model(model)
    register("mine", raise_error)
    for call in (lambda: model.predict("1 + 2 ="), lambda: model.train(["9 + 9 = 9"])) * 2:
        with pytest.raises(PluginError, match='"mine" raised RuntimeError'):
            call()
    assert Run.from_model(model).fact_set == run.fact_set
    register("mine", new_function)
    assert compute_rankings(model) == compute_rankings(train_model(setting_name))


def test_model_after_replacing_an_unused_plugin_keeps_its_cells():
    register_binding_rule("mine", tuple)
    model = train_model()
    pool = model.pool
    for _ in range(2):
        register_binding_rule("other", tuple)
    assert model.pool is pool


def test_debugger_after_reregistration_equals_a_new_debugger():
    register_binding_rule("mine", lambda tokens: tokens[:1])
    debugger = Debugger(train_model())
    old_problems = debugger.problems()
    register_binding_rule("mine", lambda tokens: tokens[1:])
    assert debugger.problems().equals(Debugger(train_model()).problems())
    assert not debugger.problems().equals(old_problems)


@pytest.mark.parametrize("page", ["playground", "debugger", "compare", "discover"])
def test_page_after_faulty_then_working_registration_equals_a_new_session(page):
    def open_session():
        return Session(Runtime(), Saved(Run.from_model(train_model()), None, {}, page))

    assert page in PAGES
    register_binding_rule("mine", lambda tokens: tokens[:1])
    session = open_session()
    render_regions(session, page)
    register_binding_rule("mine", raise_error)
    assert "faulty" in render_regions(session, page)[PLUGIN_ERROR_REGION]
    register_binding_rule("mine", lambda tokens: tokens[1:])
    actual, expected = render_regions(session, page), render_regions(open_session(), page)
    for name, content in expected.items():
        assert not isinstance(content, str) or actual[name] == content


def test_live_page_after_plugin_updates_shows_the_latest_function():
    def send_rule(key_function):
        with isolate_plugins():
            register_binding_rule("mine", key_function)
            update = PluginUpdate(dump_plugins())
        feed.receive(update)
        assert handle_poll(session, feed, LivePoll()).has_changed

    register_binding_rule("mine", lambda tokens: tokens[:1])
    runtime, feed = Runtime(), LiveFeed(ModelReader(train_model()).read_update())
    session = create_live_session(runtime, feed, {})
    send_rule(raise_error)
    for tab in (session, create_live_session(runtime, feed, {})):
        assert "faulty" in render_regions(tab, "playground")[PLUGIN_ERROR_REGION]
    lock = threading.Lock()
    send_rule(lambda tokens: lock and tokens)
    assert "could not be copied" in render_regions(session, "playground")[PLUGIN_ERROR_REGION]
    send_rule(lambda tokens: tokens[1:])
    assert session.trained_run.model.predict("3 + 8 =").binding == ("8",)
