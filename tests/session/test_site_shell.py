"""The static site's shell, driven as its browser script drives it."""

import base64
import json
import random
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import segno

from explorer.hosts.shell import Shell
from explorer.session.startup import create_session
from explorer.ui.actions import ApplyChange, OpenLesson, OpenRun, SetSymmetry, UseFacts
from reverie import AUTO
from reverie.core.setting_specs import SETTING_SPECS
from reverie.data import FactSet, Run, Saved, read_link

SITE_URL = "https://example.org/course/#/playground?step=3"


class Tab:
    """A session with its shell, and the parsed markup of the shell's regions."""

    def __init__(self, runtime, query=None):
        self.session = create_session(runtime, query or {})
        self.shell = Shell(self.session)
        self.send = self.shell.handle_input

    def parse(self, region="sidebar"):
        parser = TreeParser()
        parser.feed(self.shell.render_regions()[region])
        return parser.stack[0]

    def get_text(self, region="sidebar"):
        return "".join(self.parse(region).itertext())

    def get_value(self, key):
        return json.loads(self.parse().find(f".//*[@data-input='{key}']").get("data-value"))

    def list_errors(self, region="sidebar"):
        return [element.text for element in self.parse(region).findall(".//*[@role='alert']")]

    def upload(self, key, name, content):
        self.send(key, {"name": name, "base64": base64.b64encode(content).decode()})


class TreeParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.stack = [ElementTree.Element("root")]

    def handle_starttag(self, tag, attributes):
        element = ElementTree.SubElement(self.stack[-1], tag, dict(attributes))
        if tag not in ("input", "img"):
            self.stack.append(element)

    def handle_endtag(self, tag):
        if tag != "img":
            assert self.stack.pop().tag == tag

    def handle_data(self, text):
        self.stack[-1].text = (self.stack[-1].text or "") + text


@pytest.fixture
def tab(runtime):
    return Tab(runtime)


def use_random_facts(tab, fact_count):
    generator = random.Random(0)
    facts = [
        f"w{generator.getrandbits(40)} is = w{generator.getrandbits(40)}" for _ in range(fact_count)
    ]
    tab.session.dispatch(UseFacts(FactSet.of("Random", facts)))


def test_fact_controls_with_valid_input_change_run(tab):
    tab.send("fact set", "Clock addition")
    tab.send("clock size", "5")
    tab.send("held out kind", "share")
    tab.send("held out share", "40")
    tab.send("held out seed", "7")
    run = tab.session.run
    assert (len(run.fact_set.facts), run.split.share, run.split.seed) == (25, 0.4, 7)
    assert "15 taught, 10 held out." in tab.get_text()


def test_teach_then_undo_redo_and_discard_follow_history(tab):
    assert tab.parse().find(".//*[@data-input='Undo']").get("aria-disabled") == "true"
    tab.send("teach", "7 + 1 = 8")
    assert "You taught 7 + 1 = 8." in tab.get_text()
    tab.send("Undo", None)
    assert "You taught" not in tab.get_text()
    tab.send("Redo", None)
    assert len(tab.session.run.edits) == 1
    tab.send("discard edits", None)
    assert not tab.session.run.edits


def test_model_controls_with_valid_input_change_settings(tab):
    tab.send("symmetric", True)
    tab.send("slot_cell_fraction", 0.5)
    tab.send("template new;", "* - * =")
    tab.send("symmetric templates", ["* - * ="])
    settings = tab.session.run.settings
    assert settings.slot_cell_fraction == 0.5
    assert [template.symmetric for template in settings.templates] == [False, True]
    tab.send("template 0;", "")
    assert tab.get_value("template 0;") == "* - * ="


def test_discovery_switch_and_chips_stay_consistent(tab):
    tab.send("discover all", True)
    assert tab.session.run.settings.slot_template == AUTO
    tab.send("symmetric", False)
    assert tab.session.run.settings.slot_binding_symmetric == AUTO
    tab.send("discover parts", ["slot_template"])
    assert tab.get_value("discover all") is False
    assert "It discovers only these: templates." in tab.get_text()


@pytest.mark.parametrize(
    "name",
    [n for n, spec in SETTING_SPECS.items() if spec.is_numeric and n != "slot_cell_fraction"],
)
def test_numeric_setting_with_new_value_is_applied_and_shown(tab, name):
    spec, shown = SETTING_SPECS[name], tab.get_value(name)
    step = spec.step or 1
    value = float(shown) + step if shown else 4096
    value = value if value <= spec.maximum else float(shown) - step
    tab.send(name, f"{value:g}")
    run = tab.session.run
    assert getattr(run if name == "epochs" else run.settings, name) == pytest.approx(value)
    assert float(tab.get_value(name)) == pytest.approx(value)
    if spec.is_optional:
        tab.send(name, "")
        assert getattr(tab.session.run.settings, name) is None


def test_unmute_with_muted_cells_clears_them(tab):
    tab.session.dispatch(ApplyChange({"mute": "slot"}))
    (muted,) = tab.session.run.muted
    assert f"These cells are muted: {muted}." in tab.get_text()
    tab.send("unmute", None)
    assert not tab.session.run.muted


@pytest.mark.parametrize(
    ("key", "value", "expected_error", "expected_value"),
    [
        ("teach", "lonely", "A fact needs a question", "lonely"),
        ("template 0;", "a b", "wildcard", "a b"),
        ("epochs", "0", "from 1 to 100", "1"),
        ("epochs", "1.5", "whole number", "1"),
        ("epochs", None, "needs a number", "1"),
        ("symmetric", "yes", "on or off", False),
    ],
)
def test_invalid_input_shows_error_after_its_control(
    tab, key, value, expected_error, expected_value
):
    run = tab.session.run
    tab.send(key, value)
    siblings = list(tab.parse().find(f".//*[@data-input='{key}']/.."))
    index = [element.get("data-input") for element in siblings].index(key)
    assert tab.list_errors() == [siblings[index + 1].text]
    assert expected_error in siblings[index + 1].text
    assert (tab.get_value(key), tab.session.run) == (expected_value, run)
    tab.session.dispatch(SetSymmetry(True))
    assert tab.list_errors() == []


@pytest.mark.slow
def test_every_control_with_any_json_value_never_raises(tab):
    tab.send("dialog Open", SITE_URL)
    regions = [tab.parse(name) for name in ("sidebar", "dialog")]
    keys = [e.get("data-input") for r in regions for e in r.findall(".//*[@data-value]")]
    assert len(keys) > 12
    for key in [*keys, "removed control"]:
        for value in (None, "nan", "1e999", -1, [3], {"name": "a", "base64": "x"}):
            assert tab.send(key, value) is None
            assert len(tab.list_errors() + tab.list_errors("dialog")) <= 1


def test_markup_in_user_text_stays_text(tab):
    name = '<u x="1">.txt'
    tab.upload("upload", name, b"1 + 1 = 2\n1 + 2 = 3\n2 + 2 = 4\n")
    tab.send("teach", '"<u>" + 1 = 2')
    tab.send("template 0;", '"><u>')
    assert name in tab.get_text()
    assert tab.parse().find(".//u") is None


@pytest.mark.parametrize("is_clevercsv_installed", [True, False])
def test_upload_of_table_names_installed_app(tab, monkeypatch, is_clevercsv_installed):
    if not is_clevercsv_installed:
        monkeypatch.setitem(sys.modules, "clevercsv", None)
    tab.upload("upload", "towns.csv", b"town,river\nBonn,Rhein\nParis,Seine\n")
    assert tab.list_errors()[0].startswith("towns.csv needs the installed app")
    assert tab.session.revision == 0


@pytest.mark.parametrize("page", ["data", "experiments"])
def test_app_only_page_names_installed_app(tab, page):
    tab.send(f"page {page}", None)
    assert "the installed app" in tab.get_text("notices")
    assert tab.parse("header").find(".//*[@aria-current]").text == page.capitalize()


def test_saved_file_opened_in_other_tab_restores_run_and_page(tab, runtime):
    tab.send("teach", "7 + 1 = 8")
    tab.send("page debugger", None)
    tab.send("dialog Save", SITE_URL)
    download = tab.send("export .reverie", None)
    assert Saved.from_bytes(download.content, download.name).run == tab.session.run
    assert b"7 + 1 = 8" in tab.send("export .txt", None).content
    assert tab.send("export .html", None) is None
    other = Tab(runtime)
    other.send("dialog Open", SITE_URL)
    other.upload("open file", "notes.txt", b"not a run")
    assert other.list_errors("dialog")[0].startswith("notes.txt:")
    other.upload("open file", download.name, download.content)
    assert (other.session.run, other.session.page) == (tab.session.run, "debugger")
    assert other.get_text("dialog") == ""


def test_share_gives_link_snippet_and_code_for_same_run(tab, runtime):
    tab.send("symmetric", True)
    tab.send("page compare", None)
    tab.send("dialog Share", SITE_URL)
    dialog = tab.parse("dialog")
    link, snippet = (code.text for code in dialog.iter("code"))
    assert link.startswith("https://example.org/course/#/compare?")
    assert read_link(link).run == tab.session.run
    assert ElementTree.fromstring(snippet).get("src") == f"{link}&embed=true"
    expected_image = segno.make_qr(link, error="L").svg_data_uri(light="white", omitsize=True)
    assert dialog.find(".//img").get("src") == expected_image
    other = Tab(runtime)
    other.send("dialog Open", SITE_URL)
    other.send("open link", link)
    assert (other.session.run, other.session.page) == (tab.session.run, "compare")


def test_share_with_long_link_says_there_is_no_code(tab):
    use_random_facts(tab, 130)
    tab.send("dialog Share", SITE_URL)
    assert "too long for a QR code" in tab.get_text("dialog")
    assert tab.parse("dialog").find(".//img") is None


def test_share_with_facts_outside_link_offers_only_file(tab):
    use_random_facts(tab, 400)
    tab.send("dialog Share", SITE_URL)
    assert tab.parse("dialog").find(".//code") is None
    assert tab.send("export .reverie", None).name.endswith(".reverie")


def test_share_in_lesson_links_to_step(tab):
    tab.session.dispatch(OpenLesson("wall", 2))
    tab.send("page lessons", None)
    tab.send("dialog Share", SITE_URL)
    link = tab.parse("dialog").find(".//code").text
    assert link == "https://example.org/course/#/lessons?lesson=wall&n=2"


def test_starter_lesson_when_loaded_opens(tab):
    tab.send("page lessons", None)
    download = tab.send("lesson starter", None)
    tab.upload("lesson file", "broken.toml", b"title =")
    assert tab.list_errors("footer")[0].startswith("broken.toml")
    tab.upload("lesson file", download.name, download.content)
    assert tab.session.state.lesson_name
    assert tab.get_text("footer") == ""


def test_rejected_link_shows_notice_until_dismissed(runtime):
    tab = Tab(runtime, {"run": "damaged"})
    assert "This link cannot be opened." in tab.list_errors("notices")[0]
    tab.send("dismiss", None)
    assert tab.get_text("notices") == ""


def test_text_export_without_table_library_names_installed_app(runtime, monkeypatch):
    tab = Tab(runtime)
    facts = FactSet.of("Pairs", [("a", ",", "b"), ("c", ",", "d"), ("e", ",", "f")])
    tab.session.dispatch(OpenRun(Saved(Run.of(facts))))
    monkeypatch.setitem(sys.modules, "clevercsv", None)
    tab.send("dialog Save", SITE_URL)
    assert tab.send("export .txt", None) is None
    assert "needs the installed app" in tab.list_errors("dialog")[0]
