"""`reverie site`, from its arguments to the files that it writes."""

import importlib.util
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.harness import ROOT
from explorer.cli import site
from explorer.cli.main import main
from explorer.hosts.site.build import builder, pins
from explorer.hosts.site.build.archives import pack_wheels
from explorer.hosts.site.host import MAX_SITE_TOKENS
from explorer.lessons.registry import read_lesson
from reverie.data import FactSet, HeldOut, Run, Saved, make_link
from reverie.data.serialization.compression import decompress_document

LESSON = 'title = "Mirrors"\n[[step]]\ntitle = "One order"\ntext = "It knows {taught}."\n'
USE_BUNDLED_MODULES = """
import importlib, pkgutil
import explorer, reverie, segno
from explorer.hosts.site.host import create_host
from explorer.lessons.registry import list_lessons, read_lesson
from explorer.runtime.runtime import Runtime
from reverie.data.readers.decoding import decode_text

for package in (reverie, explorer):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            assert error.name in ("clevercsv", "matplotlib", "pandas", "python_calamine"), error
runtime = Runtime()
for name, source in list_lessons(runtime).items():
    read_lesson(source.encode(), name, runtime)
assert decode_text("Le café est déjà prêt à côté.".encode("cp1252"), None)[0].startswith("Le café")
assert segno.make("link").svg_data_uri()
host = create_host('{"lessons": {}, "link": "", "dark": false}', None)
print(host.handle_message('{"type": "refresh"}'))
"""


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def read_manifest(files):
    page = files["index.html"].decode()
    return json.loads(re.search(r'id="rv-site-manifest"[^>]*>(.*?)</script>', page)[1])


def iter_contents(files):
    """Yield the name and uncompressed content of each file, and of each member of an archive."""
    for name, content in files.items():
        if name.endswith(".zip"):
            with ZipFile(io.BytesIO(content)) as archive:
                yield from ((member, archive.read(member)) for member in archive.namelist())
        elif name.endswith(".reverie"):
            yield name, json.dumps(decompress_document(content)).encode()
        else:
            yield name, content


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("private")
    (directory / "sums.csv").write_text("a,b,sum\n1,2,3\n2,2,4\n")
    (directory / "week1.toml").write_text(LESSON)
    return directory


@pytest.fixture(scope="module")
def site_directory(input_directory):
    directory, facts, lesson = (input_directory / n for n in ("site", "sums.csv", "week1.toml"))
    assert main(["site", str(directory), str(facts), "--symmetric", f"--lesson={lesson}"]) == 0
    return directory


@pytest.fixture(scope="module")
def files(site_directory):
    return read_files(site_directory)


@pytest.fixture
def get_error_message(tmp_path, monkeypatch, capsys):
    """Returns a function that runs a build which must fail before it downloads or writes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(site, "fetch_dependencies", lambda **_: pytest.fail("It downloaded."))

    def run_build(*arguments):
        names = set(os.listdir())
        assert main(["site", *arguments]) == 1
        assert set(os.listdir()) == names
        return capsys.readouterr().err

    return run_build


def test_site_into_other_directory_is_refused(get_error_message):
    Path("notes.txt").write_text("mine")
    assert "is not empty" in get_error_message(".")


def test_site_with_too_many_epochs_is_refused_without_training(get_error_message, monkeypatch):
    monkeypatch.setattr(Run, "train", lambda run: pytest.fail("It trained."))
    Path("sums.txt").write_text("".join(f"{index} + 1 = {index + 1}\n" for index in range(2500)))
    message = get_error_message("site", "sums.txt", "--epochs=100")
    assert f"at most {MAX_SITE_TOKENS:,} tokens" in message
    assert "has 1,250,000" in message


def test_site_with_too_many_held_out_tokens_is_refused(get_error_message, monkeypatch):
    monkeypatch.setattr(builder, "MAX_SITE_TOKENS", 15)
    facts = FactSet.of("Sums", [f"{index} + 0 = {index}" for index in range(4)])
    Saved(Run.of(facts, HeldOut("share", 0.5))).save("sums.reverie")
    assert "has 20" in get_error_message("site", "sums.reverie")


def test_site_with_invalid_lesson_names_the_file(get_error_message):
    Path("week1.toml").write_text(LESSON.replace("{taught}", "{unknown}"))
    assert "week1.toml" in get_error_message("site", "--lesson=week1.toml")


def test_site_with_lesson_that_needs_the_local_store_is_refused(get_error_message, runtime):
    facts = FactSet.of("Squares", [f"{index} ^ 2 = {index**2}" for index in range(4000)])
    link = make_link(Saved(Run.of(facts)), store=runtime.store)
    Path("week1.toml").write_text(f"{LESSON}link = {json.dumps(link)}\n")
    assert read_lesson(Path("week1.toml").read_bytes(), "week1.toml", runtime)
    message = get_error_message("site", "--lesson=week1.toml")
    assert "kept on the computer that made it" in message


@pytest.mark.parametrize(("is_same_python", "suffix"), [(True, "pyc"), (False, "py")])
def test_pack_wheels_compiles_only_for_same_python(tmp_path, monkeypatch, is_same_python, suffix):
    magic_number = pins.BYTECODE_MAGIC_NUMBER if is_same_python else b"\0\0\r\n"
    monkeypatch.setattr(importlib.util, "MAGIC_NUMBER", magic_number)
    with ZipFile(tmp_path / "a.whl", "w") as wheel:
        for name in ("a/core.py", "a/core.pyi", "a/tests/test_core.py", "a-1.dist-info/RECORD"):
            wheel.writestr(name, "value = 1")
    with ZipFile(io.BytesIO(pack_wheels([tmp_path / "a.whl"]))) as archive:
        assert archive.namelist() == [f"a/core.{suffix}"]


@pytest.mark.slow
class TestBuiltSite:
    def test_site_holds_the_opening_run_and_lessons(self, files):
        manifest = read_manifest(files)
        run = Saved.from_bytes(files[manifest["run"]], "run").run
        assert len(run.fact_set.facts) == 2
        assert run.settings.templates[0].symmetric
        assert manifest["lessons"] == {"own-week1": LESSON}

    def test_site_suits_github_pages(self, files):
        assert ".nojekyll" in files
        assert [name for name in files if re.search(r"(^|/)_", name)] == []
        assert sum(map(len, files.values())) < 30_000_000

    def test_index_page_refers_only_to_relative_files(self, files):
        urls = re.findall(
            r'(?:href|src|data-main)="(?!data:|#)(.*?)"', files["index.html"].decode()
        )
        (styles,) = (content for name, content in files.items() if name.endswith(".css"))
        urls += re.findall(r"src:url\((.*?)\)", styles.decode())
        assert len(urls) > 10
        assert [url for url in urls if url not in files] == []

    def test_site_contains_no_local_path(self, files, input_directory):
        paths = [input_directory, ROOT, Path(sys.prefix), Path.home() / ".cache"]
        assert [
            (name, path)
            for name, content in iter_contents(files)
            for path in paths
            if os.fsencode(path) in content
        ] == []

    def test_licenses_cover_every_bundled_distribution(self, files):
        titles = " ".join(re.findall("==== (.*) ====", files["licenses.txt"].decode())).lower()
        names = ["pyodide", "plotly", "source sans", *(wheel.name for wheel in pins.WHEELS)]
        assert [name for name in names if name.replace("-", "_") not in titles] == []

    def test_rebuild_renames_exactly_the_changed_files(self, files, tmp_path, input_directory):
        command = [sys.executable, "-m", "explorer", "site", tmp_path, input_directory / "sums.csv"]
        subprocess.run(command, check=True)
        rebuilt = read_files(tmp_path)
        assert [name[:4] for name in rebuilt.keys() - files.keys()] == ["run-"]
        changed = {name for name in rebuilt.keys() & files.keys() if rebuilt[name] != files[name]}
        assert changed == {"index.html", "reverie-site.json"}

    def test_site_over_the_size_limit_is_not_written(self, tmp_path, monkeypatch, capsys):
        monkeypatch.setattr(builder, "MAX_SITE_BYTES", 10**6)
        assert main(["site", str(tmp_path / "site")]) == 1
        assert "the maximum is 1 MB" in capsys.readouterr().err
        assert os.listdir(tmp_path) == []

    def test_bundled_modules_suffice_for_every_lesson(self, site_directory, files):
        runtime_directory = site_directory / read_manifest(files)["runtime_directory"]
        script = Path(__file__).with_name("run_built_site.mjs")
        result = subprocess.run(
            ["node", script, runtime_directory, site_directory / "packages"],
            input=USE_BUNDLED_MODULES,
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout).keys() >= {"player", "shell"}
        assert "error" not in json.loads(result.stdout)
