"""What the commands print and write, and the flags that they apply or refuse."""

import csv
import io
import json
import sys
from pathlib import Path

import pytest

import explorer
from explorer.cli.main import main
from explorer.export.formats import get_file_stem
from explorer.runtime.process_pool import get_worker_count
from reverie import Reverie, ReverieError
from reverie.data import FactSet, HeldOut, Run, Saved, built_in

PRODUCTS = "5*5=25\n2*3=6\n3*4=12\n"


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("products.txt").write_text(PRODUCTS)
    Path("products.csv").write_text("question,answer\n" + PRODUCTS.replace("=", ","))
    Saved(Run.of(built_in("addition"), HeldOut("share", 0.25, 7))).save("split.reverie")


def ask_question_file(capsys, source, questions):
    """Return the CSV rows and the standard error of `ask --questions`."""
    Path("questions.txt").write_text(questions)
    assert main(["ask", source, "--questions", "questions.txt"]) == 0
    output, errors = capsys.readouterr()
    return list(csv.reader(io.StringIO(output)))[1:], errors


@pytest.mark.parametrize("arguments", [["products.txt"], ["products.csv", "--discover"]])
def test_ask_without_equals_sign_supplies_it(capsys, arguments):
    assert main(["ask", *arguments, "5*5"]) == 0
    assert capsys.readouterr().out == "25 (recalled)\n"


def test_ask_with_unfinished_question_marks_answer(capsys):
    assert main(["ask", "products.txt", "5*"]) == 0
    assert capsys.readouterr().out == "5 (guessed; the question is unfinished)\n"
    assert main(["ask", "products.txt", "5*", "4*2", "--json"]) == 0
    records = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(record["question"], record["is_unfinished"]) for record in records] == [
        (["5", "*"], True),
        (["4", "*", "2", "="], False),
    ]


@pytest.mark.parametrize(
    "questions",
    [
        "5*5\n2*3\n3*4\n5*5\n",
        "5*5\n2*3=\n3*4=?\n5*5=\n",
        "My quiz\n5*5\n2*3=\n3*4=\n5*5=\n",
        "5*5=25\n2*3=6\n3*4=12\n5*5=25\n",
    ],
)
def test_ask_file_with_or_without_equals_signs_answers_every_row(capsys, questions):
    rows, _ = ask_question_file(capsys, "products.txt", questions)
    assert [row[1:] for row in rows] == [[answer, "recalled"] for answer in ("25", "6", "12", "25")]


def test_ask_file_with_unfinished_question_names_it(capsys):
    rows, errors = ask_question_file(capsys, "products.txt", "5*5\n2*\n")
    assert [(row[0], row[2]) for row in rows] == [("5 * 5 =", "recalled"), ("2 *", "guessed")]
    assert "2 * is unfinished" in errors


@pytest.mark.parametrize(
    ("facts", "questions"),
    [("cat says meow\ndog says woof\n", "cat says\n"), ("cat = meow\ndog = woof\n", "cat\n")],
)
def test_ask_file_with_word_questions_reads_whole_line(capsys, facts, questions):
    Path("animals.txt").write_text(facts)
    rows, _ = ask_question_file(capsys, "animals.txt", questions)
    assert [row[1:] for row in rows] == [["meow", "recalled"]]


@pytest.mark.parametrize(
    "arguments", [["check", "homework"], ["ask", "products.txt", "--questions", "names.txt"]]
)
def test_csv_on_cp1252_stdout_is_utf8_with_bom(monkeypatch, arguments):
    Path("homework").mkdir()
    Path("homework/Łukasz.json").write_text("{}")
    Path("names.txt").write_text("Łukasz * 2 =\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    main(arguments)
    content = stdout.buffer.getvalue()
    assert content.startswith(b"\xef\xbb\xbf")
    assert "Łukasz" in content.decode()


@pytest.mark.parametrize("create_alias", [None, Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("source", [["products.txt"], ["products.csv", "--held-out=products.txt"]])
def test_export_onto_input_with_force_is_refused(capsys, source, create_alias):
    output = Path("alias.txt" if create_alias else "products.txt")
    if create_alias:
        create_alias(output, "products.txt")
    assert main(["export", *source, str(output), "--force"]) == 1
    assert "is the input file" in capsys.readouterr().err
    assert Path("products.txt").read_text() == PRODUCTS


@pytest.mark.parametrize("module", ["numbers", "numpy", "reverie", "pyarrow"])
def test_script_name_that_shadows_module_is_avoided(capsys, module):
    assert get_file_stem(Saved(Run.of(FactSet.of(f"{module}.csv", ["a b"])))) == f"{module}-run"
    assert main(["export", "products.txt", f"{module}.py"]) == 1
    assert f"{module}-run.py" in capsys.readouterr().err
    with pytest.raises(ReverieError, match="would shadow"):
        explorer.save(Reverie(), f"{module}.py")
    assert not Path(f"{module}.py").exists()


def test_export_over_earlier_script_on_sys_path_succeeds(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("products.py").touch()
    assert main(["export", "products.txt", "products.py", "--force"]) == 0
    assert "model.train" in Path("products.py").read_text()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--seed=3"], HeldOut("share", 0.25, 3)),
        (["--seed=0"], HeldOut("share", 0.25, 0)),
        (["--held-out=0.5"], HeldOut("share", 0.5, 7)),
    ],
)
def test_split_flag_on_saved_run_changes_only_its_value(flags, expected):
    assert main(["export", "split.reverie", "output.reverie", *flags]) == 0
    assert Saved.load("output.reverie").run.split == expected


@pytest.mark.parametrize(
    ("flags", "expected_error"),
    [
        (["--seed=3"], "--seed has no effect"),
        (["--held-out=0.5", f"--seed={10**400}"], "seed must be"),
        (["--at-least=nan"], "from 0 to 1"),
        (["--at-least=-1"], "from 0 to 1"),
        (["--at-least=90"], "from 0 to 1"),
        (["--at-least=0.5", "--held-out=0.01"], "holds out no questions"),
        (["--at-least=0.5", "--held-out=mirrors"], "holds out no questions"),
    ],
)
def test_eval_with_ineffective_flag_is_refused(capsys, flags, expected_error):
    assert main(["eval", "products.txt", *flags]) == 1
    assert expected_error in capsys.readouterr().err


@pytest.mark.parametrize(("text", "expected"), [("none", None), ("1,024", 1024)])
def test_max_cells_flag_on_saved_run_replaces_limit(text, expected):
    assert main(["export", "products.txt", "limited.reverie", "--max-cells=600"]) == 0
    assert main(["export", "limited.reverie", "output.reverie", f"--max-cells={text}"]) == 0
    assert Saved.load("output.reverie").run.settings.max_cells == expected


def test_setting_flag_with_malformed_number_exits_with_usage_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["eval", "products.txt", "--forgetting=high"])
    assert "--forgetting: must be a number" in capsys.readouterr().err


def test_template_flag_keeps_each_symmetry_flag():
    templates = ["* + * =", "* - * ="]
    run = Run.of(built_in("mixed_operators")).with_settings(
        slot_template=templates, slot_binding_symmetric={"* + * =": True}
    )
    Saved(run).save("mixed.reverie")
    flags = [f"--template={template}" for template in [*templates, "* / * ="]]
    assert main(["export", "mixed.reverie", "output.reverie", *flags]) == 0
    actual = Saved.load("output.reverie").run.settings.templates
    assert [template.symmetric for template in actual] == [True, False, False]


@pytest.mark.parametrize(
    ("platform", "requested", "expected"),
    [("linux", None, 96), ("linux", 3, 3), ("win32", None, 61), ("win32", 100, 61)],
)
def test_get_worker_count_respects_affinity_and_platform(
    monkeypatch, platform, requested, expected
):
    with monkeypatch.context() as patch:
        patch.setattr("os.process_cpu_count", lambda: 96)
        patch.setattr("sys.platform", platform)
        actual = get_worker_count(requested)
    assert actual == expected
