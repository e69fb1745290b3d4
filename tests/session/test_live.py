"""A session that follows a model while it trains, and the reader that supplies its runs."""

import gc
import pickle
import random
import sys
import weakref
from urllib.parse import parse_qsl

import pytest

from explorer import show
from explorer.hosts.live.feed import LiveFeed, Notice
from explorer.hosts.live.model_reader import ModelReader, ModelWatcher
from explorer.hosts.live.status import LivePoll, create_live_session, handle_poll
from explorer.pages.registry import PAGES
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.session.protocol import FrameRequest
from explorer.ui.actions import (
    ApplyChange,
    ChangeSettings,
    Navigate,
    Redo,
    SelectBuiltIn,
    SetSymmetry,
    TeachFact,
    Undo,
)
from reverie import Reverie, ReverieError, register_binding_rule
from reverie.data import Change, Run

SUMS = [f"{a} + {b} = {a + b}" for a in range(1, 6) for b in range(a + 1, 7)]
# What the player sends while it stays at the end.
END_POSITION = 2**53 - 1


class LiveTab:
    """A model, and one tab that watches it, without the pipe between them."""

    def __init__(self, runtime, facts=()):
        self.model = Reverie()
        self.model.train(facts)
        self.reader = ModelReader(self.model)
        self.feed = LiveFeed(self.reader.read_update())
        self.session = create_live_session(runtime, self.feed, {})

    def train(self, facts):
        self.model.train(facts)
        return self.poll()

    def poll(self, resume=False):
        if update := self.reader.read_update():
            self.feed.receive(update)
        return handle_poll(self.session, self.feed, LivePoll(resume))

    def send_request(self, position=END_POSITION, **fields):
        session = self.session
        fields = {**session.request.fields, **fields}
        request = FrameRequest(0, session.state_update.id, position, fields=fields)
        return session.handle_request(request)


@pytest.fixture
def tab(runtime):
    return LiveTab(runtime, SUMS[:3])


def write_randomly(model, rng):
    tokens = [str(rng.randrange(40)) for _ in range(rng.randint(2, 5))]
    rng.choice(
        [
            lambda: model.train([tokens]),
            lambda: model.train([tokens, tokens[::-1]], epochs=2),
            lambda: model.train_text(" ".join(tokens), rng.choice(["char", "word"])),
            lambda: model.observe(tokens[0]),
            model.end_fact,
        ]
    )()


@pytest.mark.parametrize("seed", range(5))
def test_read_run_after_any_writes_equals_from_model(seed):
    rng, model = random.Random(seed), Reverie()
    watcher = ModelWatcher(model)
    for _ in range(25):
        assert watcher.read_run() == Run.from_model(model)
        assert watcher.read_run() is watcher.read_run()
        for _ in range(rng.randint(1, 3)):
            write_randomly(model, rng)


@pytest.mark.parametrize("seed", range(3))
def test_read_run_at_every_line_of_a_write_sees_only_tokens_that_stay(seed):
    """A trace function stands in for a thread that preempts the loop at every line."""
    rng, model, unwatched = random.Random(seed), Reverie(), Reverie()
    watcher, runs = ModelWatcher(model), []

    def read_at_each_line(frame, event, argument):
        runs.append(watcher.read_run())
        return read_at_each_line

    for _ in range(15):
        state, before = rng.getstate(), Run.from_model(model)
        previous_trace = sys.gettrace()
        sys.settrace(read_at_each_line)
        try:
            write_randomly(model, rng)
        finally:
            sys.settrace(previous_trace)
        rng.setstate(state)
        write_randomly(unwatched, rng)
        after = Run.from_model(model)
        # A write first closes the open segment, which adds no token.
        assert {run for run in runs if run.steps != before.steps} <= {after}
        assert watcher.read_run() == after
        runs.clear()
    assert pickle.dumps(model) == pickle.dumps(unwatched)


def test_watching_with_edits_leaves_state_and_predictions_identical(tab):
    unwatched = Reverie()
    unwatched.train(SUMS[:3])
    tab.session.dispatch(SetSymmetry(True))
    tab.session.dispatch(TeachFact("9 + 9 = 1"))
    for fact in SUMS[3:]:
        assert tab.model.predict("2 + 1 =").scores.equals(unwatched.predict("2 + 1 =").scores)
        tab.train([fact])
        unwatched.train([fact])
    assert pickle.dumps(tab.model.history) == pickle.dumps(unwatched.history)
    assert Run.from_model(tab.model) == Run.from_model(unwatched)


@pytest.mark.parametrize("page", PAGES)
def test_follow_from_empty_model_renders_and_asks_an_example(runtime, page):
    tab = LiveTab(runtime)
    tab.session.dispatch(Navigate(page))
    assert tab.send_request().end_position["fact"] == 0
    tab.train(SUMS[:1])
    assert tab.send_request().frames[0].position["fact"] == 1
    assert (tab.session.page, tab.session.state.window) == (page, "1 + 2 =")


@pytest.mark.parametrize(("position", "expected"), [(END_POSITION, 6), (3, 3), (1, 1)])
def test_follow_moves_only_a_position_beyond_the_end(tab, position, expected):
    before = tab.send_request(position, window="7 + 7 =")
    assert tab.train(SUMS[3:6]).has_changed
    after = tab.session.render_response()
    assert (after.frames[0].position["fact"], after.end_position["fact"]) == (expected, 6)
    assert after.request.fields == before.request.fields
    assert (after.revision, after.dataset_digest, after.state_update) == (
        before.revision,
        before.dataset_digest,
        before.state_update,
    )
    assert not tab.session.history.undo_stack


def test_follow_keeps_edits_and_moves_undo_history_on(tab):
    session = tab.session
    for action in (SetSymmetry(True), TeachFact("8 + 1 = 9"), ApplyChange({"mute": "pair"})):
        session.dispatch(action)
    session.dispatch(Undo())
    tab.train(SUMS[3:])
    session.dispatch(Redo())
    assert session.run.muted
    assert session.trained_run.model.predict("1 + 8 =").basis == "mirrored"
    assert session.trained_run.model.predict("6 + 5 =").token == "11"
    for _ in range(3):
        session.dispatch(Undo())
    assert session.run == Run.from_model(tab.model)
    assert not session.history.undo_stack


def test_follow_merges_changes_of_the_model_with_those_of_the_user(tab):
    session = tab.session
    session.dispatch(ChangeSettings({"forgetting": 0.5}))
    session.dispatch(ApplyChange({"mute": "pair"}))
    later = Change(mute="trace", settings={"learning_rate": 0.3}).apply(session.watched_run)
    session.follow(later)
    assert (session.run.settings.forgetting, session.run.settings.learning_rate) == (0.5, 0.3)
    assert len(session.run.muted) == 2


def test_follow_on_other_facts_changes_nothing_until_resumed(tab):
    session = tab.session
    session.dispatch(TeachFact("8 + 1 = 9"))
    session.dispatch(SelectBuiltIn("addition"))
    status = tab.train(SUMS[3:])
    assert (status.state, status.has_changed) == ("detached", False)
    assert tab.poll(resume=True).state == "live"
    assert len(session.run.syllabus.taught) == len(SUMS) + 1


def test_follow_fills_neither_store_nor_model_cache(tab, runtime):
    rng, references = random.Random(0), []
    stored_before = set(runtime.store.directory.glob("*"))
    for _ in range(3):
        tab.train([f"{rng.random()} + 1 = 2".replace(".", "") for _ in range(400)])
        assert len(tab.send_request().query_string) < 1000
        references.append(weakref.ref(tab.session.trained_run))
    gc.collect()
    assert [reference() is None for reference in references] == [True, True, False]
    assert set(runtime.store.directory.glob("*")) == stored_before


@pytest.mark.parametrize(("position", "expected"), [(END_POSITION, len(SUMS) + 1), (2, 2)])
def test_reload_restores_changes_on_the_latest_run(tab, runtime, position, expected):
    tab.session.dispatch(SetSymmetry(True))
    tab.session.dispatch(TeachFact("8 + 1 = 9"))
    query = dict(parse_qsl(tab.send_request(position, window="7 + 7 =").query_string))
    tab.train(SUMS[3:])
    reloaded = create_live_session(runtime, tab.feed, query)
    assert (reloaded.run, reloaded.state.window) == (tab.session.run, "7 + 7 =")
    assert reloaded.render_response().frames[0].position["fact"] == expected


def test_poll_past_the_limit_keeps_the_run_and_says_why():
    tab = LiveTab(Runtime(ServerConfig(max_tokens=20)), SUMS[:3])
    before = tab.session.run
    status = tab.train(SUMS[3:])
    assert (status.state, tab.session.run) == ("stopped", before)
    assert "at most 20 tokens" in status.detail


@pytest.mark.parametrize(
    ("notice", "state"), [(Notice.ENDED, "ended"), (Notice.OVER_LIMIT, "stopped")]
)
def test_poll_after_notice_reports_it(tab, notice, state):
    tab.feed.receive(notice)
    assert tab.poll().state == state


@pytest.mark.usefixtures("plugin_scope")
def test_session_after_plugin_is_replaced_uses_the_new_version(tab):
    register_binding_rule("mine", lambda tokens: tokens)
    tab.session.dispatch(ChangeSettings({"slot_binding_rule": "mine"}))
    revision = tab.send_request().revision
    assert tab.session.trained_run.model.predict("2 + 1 =").basis != "mirrored"
    register_binding_rule("mine", lambda tokens: tuple(sorted(tokens)))
    assert tab.send_request().revision > revision
    assert tab.session.trained_run.model.predict("2 + 1 =").basis == "mirrored"


def test_show_live_with_a_run_raises():
    with pytest.raises(ReverieError, match="must be a Reverie model, but got Run"):
        show(Run.from_model(Reverie()), browser=False, live=True)
