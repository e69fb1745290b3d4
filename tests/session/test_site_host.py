"""`SiteHost`, driven natively with the messages that the worker passes to it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from explorer.hosts.shell import Download, Shell
from explorer.hosts.site import host as host_module
from explorer.hosts.site.host import MAX_SITE_TOKENS, SiteHost, create_host
from explorer.hosts.site.index_page import SiteConfig, render_index_page
from explorer.lessons.grading import grade_directory
from explorer.lessons.registry import build_starter_lesson
from explorer.pages.registry import PAGES
from explorer.runtime.config import ServerConfig
from explorer.runtime.workspace import create_default_run
from explorer.ui.actions import SetSymmetry, encode_action
from reverie import ReverieError
from reverie.data import FactSet, Run, Saved, built_in, make_link, read_link
from reverie.data.serialization.links import make_site_address

SITE_URL = "https://example.org/course/"


class Tab:
    """Sends requests as the player does. Each asks for a whole response, and not a patch."""

    def __init__(self, host: SiteHost) -> None:
        self.host, self.action_count = host, 0
        self.send("refresh")

    def send(self, message_type, **members):
        self.host.session.encoder.set_base("")
        self.reply = json.loads(
            self.host.handle_message(json.dumps({"type": message_type, **members}))
        )
        self.header = {name: value for name, [value] in self.reply["player"]["header"].items()}
        frame = {name: value for name, [value] in self.reply["player"]["frames"][0].items()}
        self.position, self.regions = frame["position"]["fact"], frame["regions"]
        return self.reply

    def request(self, fields=None, action=None, **members):
        self.action_count += 1
        request = {
            "state_update_id": self.header["state_update"]["id"],
            "position": self.position,
            "fields": self.header["request"]["fields"] | (fields or {}),
            "action": action and {**action, "id": str(self.action_count)},
        }
        return self.send("request", request=request | members)


def open_tab(link=SITE_URL, **config):
    return Tab(SiteHost(ServerConfig(**config), link))


def create_large_run():
    facts = [f"word{index * 7919 % 10007} means meaning{index}" for index in range(1500)]
    return Run.of(FactSet.of("Large", facts))


def read_embedded_json(page, element_id):
    return json.loads(re.search(f'id="{element_id}"[^>]*>(.*?)</script>', page)[1])


def render_page(**config):
    paths = dict.fromkeys(("stylesheet", "source_directory", "runtime_directory", "plotly"), "a")
    return render_index_page(
        SiteConfig(**paths, packages=[], download_bytes=1, server_config=ServerConfig(**config))
    )


@pytest.mark.parametrize("page", PAGES)
def test_fragment_after_reload_restores_run_page_and_step(page):
    tab = open_tab()
    tab.request({"window": "4 + 1 ="}, encode_action(SetSymmetry(True)), position=7)
    tab.request(action={"type": "Navigate", "page": page})
    reloaded = open_tab(SITE_URL + tab.reply["fragment"])
    assert reloaded.host.session.run == tab.host.session.run != create_default_run()
    assert (reloaded.header["page"], reloaded.position) == (page, 7)
    assert reloaded.regions == tab.regions


@pytest.mark.parametrize("url", [SITE_URL, f"{SITE_URL}index.html?embed=true#/compare?step=1"])
@pytest.mark.parametrize("page", ["", "debugger"])
def test_read_link_with_site_link_equals_app_link(url, page):
    saved = Saved(Run.of(built_in("subtraction")), 10, {"window": "#/ 3 - 1 ="}, page)
    assert read_link(make_link(saved, make_site_address(url))) == read_link(make_link(saved))


def test_host_with_app_query_as_address_opens_its_run():
    saved = Saved(Run.of(built_in("subtraction")))
    assert open_tab(make_link(saved, SITE_URL)).host.session.run == saved.run


@pytest.mark.parametrize("suffix", ["#/?run=broken", "#//[", "#/unknown", "#top", "index.html"])
def test_host_with_invalid_address_shows_opening_run(suffix):
    tab = open_tab(SITE_URL + suffix)
    assert (tab.header["page"], tab.host.session.run) == ("playground", create_default_run())
    # A rejected link stays in the address bar.
    assert ("fragment" in tab.reply) == ("run=" not in suffix)


def test_link_to_large_opening_run_opens_with_empty_store(monkeypatch, tmp_path):
    initial_run = Saved(create_large_run())
    fragment = open_tab(initial_run=initial_run).request({"window": "word0 means"})["fragment"]
    monkeypatch.setenv("REVERIE_STORE", str(tmp_path))
    assert "not on this one" in open_tab(SITE_URL + fragment).host.session.link_error
    session = open_tab(SITE_URL + fragment, initial_run=initial_run).host.session
    assert (session.link_error, session.state.window) == ("", "word0 means")


def test_navigate_message_keeps_run_and_open_message_replaces_it():
    tab = open_tab(f"{SITE_URL}#/compare")
    link = SITE_URL + tab.reply["fragment"]
    tab.request(action=encode_action(SetSymmetry(True)))
    tab.request(action={"type": "Navigate", "page": "debugger"})
    tab.send("navigate", link=link)
    assert tab.header["page"] == "compare"
    assert tab.host.session.run != create_default_run()
    tab.send("open", link=link)
    assert tab.host.session.run == create_default_run()


def test_create_host_with_run_file_and_lesson_uses_both():
    saved = Saved(Run.of(built_in("subtraction")), page="compare")
    options = {"lessons": {"own-a": build_starter_lesson(saved)}, "link": SITE_URL, "dark": True}
    tab = Tab(create_host(json.dumps(options), saved.to_bytes()))
    assert (tab.host.session.run, tab.header["page"]) == (saved.run, "compare")
    assert tab.header["request"]["dark"]
    tab.send("open", link=f"{SITE_URL}?lesson=own-a")
    assert "What will it say?" in json.dumps(tab.regions)


def test_reply_during_playback_omits_shell_and_fragment():
    reply = open_tab().request(first_position=0, frame_count=2)
    assert list(reply) == ["player"]


def test_reply_to_input_has_download_and_only_changed_regions(monkeypatch):
    regions = {"header": "a", "sidebar": "b"}
    monkeypatch.setattr(Shell, "render_regions", lambda self: regions)
    monkeypatch.setattr(Shell, "handle_input", lambda self, key, value: Download(key, b"\xff"))
    tab = open_tab()
    regions["sidebar"] = "c"
    reply = tab.send("input", key="file.bin", value=None)
    assert reply["shell"] == {"sidebar": "c"}
    assert reply["download"] == {"name": "file.bin", "base64": "/w=="}


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [("pool.pdf?cursors=1", "installed app"), ("pool.svg?zoom=1", "zoom")],
)
def test_failed_download_reports_cause_and_is_not_repeated(file_name, expected):
    tab = open_tab()
    reply = tab.request({"_download": file_name})
    assert expected in reply["error"]
    assert "answer" in tab.regions
    assert "download" not in tab.regions
    assert "error" not in tab.request()


def test_render_exception_gives_sentence_and_keeps_state(monkeypatch):
    def raise_error(context):
        raise KeyError("internal detail")

    tab = open_tab()
    with monkeypatch.context() as patch:
        pages = {"playground": replace(PAGES["playground"], render=raise_error)}
        patch.setattr("explorer.session.session.PAGES", pages)
        reply = tab.request({"window": "4 + 1 ="}, encode_action(SetSymmetry(True)))
    assert "internal error (KeyError)" in reply["error"]
    assert "internal detail" not in json.dumps(reply)
    assert reply["is_frame_missing"]
    assert read_link(SITE_URL + reply["fragment"]).fields["window"] == "4 + 1 ="
    assert "error" not in tab.request()
    assert "mirrored" in tab.regions["answer"]


@pytest.mark.parametrize("text", ["", "{}", '{"type": "other"}', '{"type":"request","request":1}'])
def test_invalid_message_gives_error_and_response(text):
    reply = json.loads(open_tab().host.handle_message(text))
    assert {"error", "player"} <= reply.keys()


def test_link_beyond_token_limit_is_rejected():
    link = make_link(Saved(replace(Run.of(built_in("clock_addition", 97)), epochs=100)), SITE_URL)
    assert f"at most {MAX_SITE_TOKENS:,} tokens" in open_tab(link).host.session.link_error


def test_homework_file_is_graded(runtime, tmp_path: Path):
    tab = open_tab(f"{SITE_URL}#/lessons?lesson=homework")
    tab.request({"@name": "Ada"}, {"type": "StartHomework"})
    tab.request({"@typed": "4"}, {"type": "SubmitPrediction", "choice": ""})
    tab.request({"_download": "homework"})
    (tmp_path / "ada.json").write_text(tab.regions["download"]["text"])
    [row] = grade_directory(tmp_path, runtime).to_dict("records")
    assert row["student"] == "Ada"
    assert json.loads(tab.regions["download"]["text"])["steps"][0]["predicted"] == "4"


def test_request_from_prerendered_frame_is_accepted_by_new_host():
    reply, first_visit_reply = read_embedded_json(render_page(), "rv-site-light")
    [state_update] = reply["player"]["header"]["state_update"]
    request = {"state_update_id": state_update["id"], "fields": {"window": "1 + 4 ="}}
    tab = open_tab()
    tab.send("request", request=request)
    assert "recalled" in tab.regions["answer"]
    assert first_visit_reply["player"]["base_id"] == reply["player"]["id"]


def test_index_page_with_markup_in_lesson_keeps_it_as_text():
    lessons = {"own-a": "</script><!-- <script>"}
    page = render_page(lessons=lessons)
    assert read_embedded_json(page, "rv-site-manifest")["lessons"] == lessons


def test_index_page_with_oversized_run_raises(monkeypatch):
    monkeypatch.setattr(host_module, "MAX_SITE_TOKENS", 10)
    with pytest.raises(ReverieError, match="at most 10 tokens"):
        render_page()
