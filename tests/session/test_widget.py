"""The notebook widget's Python half, driven by the messages that its views send."""

import gzip
import json
import pickle
import queue
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import explorer
from explorer.hosts.widget import views as views_module
from reverie import Reverie, ReverieError, register_binding_rule
from reverie.data import Run, read_link

pytest.importorskip("anywidget")

FACTS = ["1 + 2 = 3", "1 + 3 = 4", "2 + 2 = 4"]
TIMEOUT_SECONDS = 60


class View:
    """Sends messages as one view in a browser does."""

    def __init__(self, widget, view_id="first"):
        self.widget, self.id, self.shell = widget, view_id, {}
        self.send("connect", dark=False)

    def call(self, **content):
        self.widget._handle_custom_msg({"view": self.id, **content}, [])
        reply, buffers = self.widget.replies.pop()
        assert reply["view"] == self.id
        return reply.get("text") or buffers[0]

    def send(self, message_type, **content):
        text = json.dumps({"type": message_type, **content})
        reply = json.loads(self.call(type="message", text=text))
        self.shell |= reply.get("shell", {})
        return reply

    def send_input(self, key, value=None):
        return self.send("input", key=key, value=value)

    def request(self, **changes):
        session = self.widget._views._hosts[self.id].session
        request = {"state_update_id": session.state_update.id, "fields": session.request.fields}
        return self.send("request", request=request | changes)


@pytest.fixture
def create_widget():
    """Creates widgets that record their `replies`, and queue their `updates`."""
    widgets = []

    def create_widget(*arguments):
        widget = explorer.create_widget(*arguments)
        widget.replies, widget.updates = [], queue.SimpleQueue()

        def send(content, buffers=None):
            if content["type"] == "update":
                widget.updates.put(content)
            else:
                widget.replies.append((content, buffers))

        widget.send = send
        widgets.append(widget)
        return widget

    yield create_widget
    for widget in widgets:
        widget.close()


@pytest.fixture
def model():
    model = Reverie()
    model.train(FACTS)
    return model


def test_create_widget_of_model_or_run_has_run_step_and_window(create_widget, model):
    for subject in (model, Run.from_model(model)):
        widget = create_widget(subject, "2 + 1 =")
        assert (widget.run, widget.step, widget.window) == (Run.from_model(model), 15, "2 + 1 =")


@pytest.mark.parametrize("seed", range(3))
def test_widget_of_empty_model_follows_any_training(create_widget, seed):
    generator, model = random.Random(seed), Reverie()
    widget = create_widget(model)
    view = View(widget)
    writes = [
        lambda: model.train(generator.sample(FACTS, 2)),
        lambda: model.observe(generator.choice("123")),
        lambda: model.train_text("abab"),
        model.end_fact,
    ]
    for _ in range(6):
        generator.choice(writes)()
        assert "error" not in view.send("refresh")
        assert (widget.run, widget.step) == (Run.from_model(model), model.step)


def test_widget_edits_change_its_run_and_never_the_model(create_widget, model):
    state = pickle.dumps(model.history), Run.from_model(model)
    widget = create_widget(model)
    view = View(widget)
    view.send_input("teach", "5 + 5 = 10")
    view.request(position=1, fields={"window": "5 + 5 ="})
    assert (pickle.dumps(model.history), Run.from_model(model)) == state
    model.train(["3 + 3 = 6"])
    assert (widget.run.steps, widget.step, widget.window) == (25, 5, "5 + 5 =")


@pytest.mark.usefixtures("plugin_scope")
def test_widget_shows_model_under_its_registered_rule(create_widget):
    register_binding_rule("unordered", lambda binding: tuple(sorted(binding, reverse=True)))
    model = Reverie(slot_binding_rule="unordered")
    view = View(create_widget(model, "2 + 1 ="))
    model.train(FACTS)
    view.send("refresh")
    reply = view.request(fields={"window": "2 + 1 ="})
    assert "mirrored" in reply["player"]["frames"][0]["regions"][0]["answer"]


def test_widget_sends_updates_to_open_views_and_stops_when_closed(create_widget, model):
    widget = create_widget(model)
    earlier_threads = set(threading.enumerate())
    View(widget, "closed")
    widget._handle_custom_msg({"type": "close", "view": "closed"}, [])
    View(widget, "open")
    (thread,) = set(threading.enumerate()) - earlier_threads
    model.train(["3 + 3 = 6"])
    update = widget.updates.get(timeout=TIMEOUT_SECONDS)
    assert update["view"] == "open"
    assert "4 taught" in json.loads(update["text"])["shell"]["sidebar"]
    widget.close()
    thread.join(TIMEOUT_SECONDS)
    assert not thread.is_alive()
    assert widget.updates.empty()


def test_views_are_independent_and_python_reads_last_changed(create_widget, model):
    widget = create_widget(model)
    first, second = View(widget), View(widget, "second")
    first.request(position=1)
    second.request(position=2)
    assert widget.step == 10
    first.request(position=1, dark=True)
    assert widget.step == 10
    first.send_input("page debugger")
    assert widget.step == 5


def test_new_view_continues_from_active_view_with_undo(create_widget, model):
    widget = create_widget(model)
    first = View(widget)
    first.send_input("teach", "5 + 5 = 10")
    first.send_input("page debugger")
    model.train(["3 + 3 = 6"])
    reloaded = View(widget, "reloaded")
    assert reloaded.shell["header"] == first.shell["header"]
    assert widget.run.steps == 25
    reloaded.send_input("Undo")
    assert widget.run == Run.from_model(model)


def test_evicted_view_gets_whole_response(create_widget, model, monkeypatch):
    monkeypatch.setattr(views_module, "MAX_VIEWS", 1)
    widget = create_widget(model)
    first = View(widget)
    View(widget, "second")
    reply = first.send("refresh")
    assert reply["player"]["base_id"] == ""
    assert "sidebar" in reply["shell"]


def test_model_over_token_limit_gives_error_and_keeps_page(create_widget, model):
    widget = create_widget(model)
    view = View(widget)
    widget._views.get_active_session().runtime.models._max_tokens = 15
    model.train(FACTS)
    reply = view.send("refresh")
    assert "at most 15 tokens" in reply["error"]
    assert "is_frame_missing" not in reply


def test_share_dialog_links_to_local_app_and_not_to_frame(create_widget, model):
    widget = create_widget(model)
    view = View(widget)
    view.send_input("dialog Share", "about:srcdoc")
    link = view.shell["dialog"].partition("<code>")[2].partition("</code>")[0]
    assert link.startswith("http://localhost:8501/?")
    assert read_link(link.replace("&amp;", "&")).run == widget.run


def test_display_keeps_preview_in_state_until_first_view_connects(create_widget, model):
    widget = create_widget(model, "7 + 7 =")
    widget._repr_mimebundle_()
    state = widget.get_state()
    assert b"rv-shell-player" in gzip.decompress(state["_preview_document"])
    for theme in ("light", "dark"):
        assert json.loads(state["_preview_replies"][theme])["player"]["base_id"] == ""

    previews = queue.SimpleQueue()
    widget.observe(lambda change: previews.put(change.new), "_preview_replies")
    model.train(["7 + 7 = fourteen"])
    while "fourteen" not in previews.get(timeout=TIMEOUT_SECONDS)["light"]:
        pass

    View(widget)
    widget._repr_mimebundle_()
    assert (widget._preview_document, widget._preview_replies) == (b"", {})


def test_eviction_after_refresh_keeps_most_recently_used_view(create_widget, model, monkeypatch):
    monkeypatch.setattr(views_module, "MAX_VIEWS", 2)
    widget = create_widget(model)
    first = View(widget)
    View(widget, "second")
    first.send("refresh")
    widget._views.refresh_all()
    View(widget, "third")
    assert set(widget._views.refresh_all()) == {"first", "third"}


def test_assets_are_sent_on_request_and_not_in_widget_state(create_widget, model):
    widget = create_widget(model)
    view = View(widget)
    assert b"rv-shell-player" in gzip.decompress(view.call(type="asset", name="frame.html"))
    assert b"plotly.js" in gzip.decompress(view.call(type="asset", name="plotly.js"))[:100]
    assert len(repr(widget.get_state())) < 20_000
    assert "internal error (ValueError)" in view.call(type="asset", name="other.js")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model_or_run": "facts"}, "Reverie model or a Run"),
        ({"model_or_run": Reverie(), "height": 0}, "height"),
        ({"model_or_run": Reverie(), "window": 3}, "window"),
    ],
)
def test_create_widget_with_invalid_argument_raises(arguments, message):
    with pytest.raises(ReverieError, match=message):
        explorer.create_widget(**arguments)


def test_create_widget_without_anywidget_names_extra():
    script = (
        "import sys; sys.modules['anywidget'] = None; import explorer;"
        "assert 'numpy' not in sys.modules; import reverie;"
        "explorer.create_widget(reverie.Reverie())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "ReverieError" in result.stderr
    assert "reverie-explorer[notebook]" in result.stderr


@pytest.mark.usefixtures("plugin_scope")
def test_widget_after_registration_sends_an_update(create_widget, model):
    for index, subject in enumerate((model, Run.from_model(model))):
        widget = create_widget(subject)
        View(widget)
        register_binding_rule(f"added{index}", tuple)
        assert f"added{index}" in widget.updates.get(timeout=TIMEOUT_SECONDS)["text"]


@pytest.mark.usefixtures("plugin_scope")
def test_widget_after_faulty_registration_keeps_error_then_catches_up(create_widget, model):
    register_binding_rule("mine", tuple)
    widget = create_widget(model, "2 + 1 =")
    view = View(widget)
    view.send_input("slot_binding_rule", "mine")
    register_binding_rule("mine", lambda tokens: 1 / 0)
    model.train(["3 + 3 = 6"])
    assert (widget.step, widget.window, widget.run.steps) == (15, "2 + 1 =", 15)
    for reply in (view.send("refresh"), view.request(), View(widget, "second").request()):
        assert "ZeroDivisionError" in reply["error"]
    register_binding_rule("mine", tuple)
    assert "error" not in view.request()
    assert widget.run.steps == 20
