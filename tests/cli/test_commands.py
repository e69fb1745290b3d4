"""Each subcommand from its arguments to its output and exit code, and the notebook API."""

import json
import re
import subprocess
import sys

import pytest

import explorer
from benchmarks.harness import ROOT, find_chromium
from explorer.cli.main import main
from reverie import Reverie


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sums.txt").write_text("1+2=3\n2+2=4\n")
    (tmp_path / "tests.txt").write_text("2+1=3\n")
    (tmp_path / "questions.txt").write_text("2+1=\n2+2=\n")
    (tmp_path / "train.csv").write_text("a,b,sum\n1,2,3\n2,2,4\n")
    (tmp_path / "test.csv").write_text("a,b,total\n2,1,3\n")
    (tmp_path / "questions.csv").write_text("a,b\n2,2\n1,2\n")
    (tmp_path / "bad.txt").write_text("1+1=2\n7\n")


@pytest.mark.parametrize(
    ("arguments", "expected_code", "expected_text"),
    [
        (["ask", "sums.txt", "--symmetric", "2 + 1 ="], 0, "3 (mirrored)\n"),
        (["ask", "sums.txt", "--questions", "questions.txt"], 0, '"2 + 2 =","4","recalled"'),
        (
            ["eval", "sums.txt", "--held-out", "tests.txt", "--symmetric"],
            0,
            "held out: 1 of 1 right",
        ),
        (
            ["eval", "sums.txt", "--held-out", "tests.txt", "--at-least", "0.5"],
            3,
            "held out: 0 of 1",
        ),
        (["eval", "train.csv", "--held-out", "test.csv", "--symmetric"], 0, "held out: 1 of 1"),
        (["ask", "train.csv", "--questions", "questions.csv"], 0, '"1 sum 2 =","3","recalled"'),
        (["ask", "sums.txt", "--discover", "1+2="], 0, "3 (recalled)"),
        (["bad.txt"], 1, "bad.txt: Line 2"),
        (["ask", "sums.txt"], 1, "Give either"),
        (["ask", "sums.txt", "x", "--forgetting", "2"], 1, "forgetting must be"),
        (["export", "sums.txt", "tests.txt"], 1, "Pass --force"),
    ],
)
def test_main_with_arguments_returns_exit_code_and_prints_result(
    capsys, arguments, expected_code, expected_text
):
    assert main(arguments) == expected_code
    captured = capsys.readouterr()
    assert expected_text in (captured.err if expected_code == 1 else captured.out)


def test_ask_with_run_file_or_its_link_gives_same_binding(capsys):
    main(["export", "sums.txt", "run.reverie", "--symmetric"])
    main(["export", "run.reverie", "link"])
    for source in ("run.reverie", capsys.readouterr().out.strip()):
        assert main(["ask", source, "2+1=", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["binding"] == ["1", "2"]


def list_imported_modules(statements):
    """Return the names of the modules that a new interpreter has after `statements`."""
    script = f"import sys; {statements}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_eval_in_new_process_does_not_import_streamlit_or_pages():
    modules = list_imported_modules(
        "from explorer.cli.main import main; main(['eval', 'sums.txt'])"
    )
    assert "explorer.cli.evaluate" in modules
    assert {"streamlit", "explorer.pages"}.isdisjoint(modules)


@pytest.mark.parametrize(
    "arguments",
    [
        ["ask", "sums.txt", "1+2"],
        ["ask", "sums.txt", "--questions=questions.txt"],
        ["eval", "sums.txt"],
    ],
)
def test_command_in_new_process_imports_no_slow_library(arguments):
    modules = list_imported_modules(f"from explorer.cli.main import main; main({arguments})")
    assert "reverie.model.reverie" in modules
    assert {"pandas", "scipy", "tqdm", "nltk", "explorer.ui", "explorer.charts"}.isdisjoint(modules)


def test_import_explorer_in_new_process_imports_no_submodule():
    modules = list_imported_modules("import explorer")
    assert [name for name in modules if name.startswith(("explorer.", "reverie"))] == []


def test_notebook_output_with_markup_tokens_is_escaped():
    model = Reverie()
    model.train([("1", "+", "<b>", "=", "<i>")])
    assert "Every question" in explorer.figure(model, "questions").layout.title.text
    html = model.predict("1 + <b> =")._repr_html_()
    assert "&lt;i&gt;" in html
    assert "<i>" not in html
    assert "step 5" in model._repr_html_()


@pytest.mark.slow
@pytest.mark.skipif(find_chromium() is None, reason="Chromium was not found.")
def test_export_to_svg_writes_chart(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", find_chromium())
    assert main(["export", "sums.txt", "chart.svg"]) == 0
    assert "Preferences per binding" in (tmp_path / "chart.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        (["--epochs=0"], "epochs must be"),
        (["--address=127.0.0.1"], "Add --host"),
        (["experiment", "sums", "--symmetric"], "fixes its own settings"),
        (["experiment", "sums", "--seed=5"], "fixes its own settings"),
        (["experiment", "sums", "--max-cells=none"], "fixes its own settings"),
    ],
)
def test_main_with_inapplicable_flag_is_refused(capsys, arguments, expected_error):
    assert main(arguments) == 1
    assert expected_error in capsys.readouterr().err


@pytest.mark.slow
def test_experiment_task_with_reader_flag_warns(capsys):
    arguments = ["experiment", "sums", "--learner=chance", "--seeds=1", "--workers=1"]
    for flags in ([], ["--header"]):
        assert main([*arguments, *flags]) == 0
        assert ("are ignored" in capsys.readouterr().err) == bool(flags)


def test_experiment_with_csv_flag_writes_row_for_each_trial(tmp_path):
    arguments = [
        "sweep",
        "sums.txt",
        "--held-out=tests.txt",
        "--vary=slot-binding-symmetric=off,on",
    ]
    assert main(["experiment", *arguments, "--seeds=1", "--workers=1", "--csv=trials.csv"]) == 0
    _, *rows = (tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()
    assert len(rows) == 2


def test_lesson_with_valid_file_prints_numbered_steps(capsys, tmp_path):
    (tmp_path / "lesson.toml").write_bytes(
        next((ROOT / "explorer").rglob("01-memorising.toml")).read_bytes()
    )
    assert main(["lesson", "lesson.toml"]) == 0
    assert capsys.readouterr().out.startswith("1. ")


def test_version_flag_prints_latest_changelog_version(capsys):
    assert main(["--version"]) == 0
    latest_version = re.findall(r"^## ([\d.]+)$", (ROOT / "CHANGELOG.md").read_text(), re.M)[0]
    assert capsys.readouterr().out == f"{latest_version}\n"


def test_ask_with_skip_bad_rows_reports_skipped_rows(tmp_path, capsys):
    (tmp_path / "mixed.txt").write_text("1+1=2\n7\n3+1=\n")
    assert main(["ask", "mixed.txt", "1 + 1 ="]) == 1
    assert "add --skip-bad-rows" in capsys.readouterr().err
    assert main(["ask", "mixed.txt", "1 + 1 =", "--skip-bad-rows"]) == 0
    errors = capsys.readouterr().err
    assert "Left out 1 with no answer, starting with 3 + 1 =" in errors
    assert "Bad rows skipped: 1. Line 2" in errors
