"""What `eval` and `ask` report about irregular facts, ambiguous files and second files."""

import json
import shlex
from argparse import ArgumentParser
from pathlib import Path

import pytest

from explorer.cli.main import main
from explorer.cli.options import add_run_options, build_recipe, format_reader_flags
from reverie.data import Recipe

FILES = {
    "repeats.txt": "1+1=2\n1+1=2\n1+2=3\n1+2=4\n2+2=4\n",
    "tests.txt": "2+2=4\n1+2=5\n",
    "points.csv": 'name,position\na,"1,2"\nb,"10,0"\nc,"3,4"\n',
    "reversed.csv": "3,1,2\n4,2,2\n5,1,4\n",
    "reversed-test.csv": "3,2,1\n",
}


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def test_eval_with_irregular_facts_reports_each_kind(capsys):
    assert main(["eval", "repeats.txt", "--held-out=tests.txt"]) == 0
    output = capsys.readouterr().out
    assert "taught: 2 of 2 right (100.0%); 2 recalled; majority-answer baseline 50.0%" in output
    assert output.splitlines()[-3:] == [
        "1 duplicate fact.",
        "1 fact removed from training by the held-out file.",
        "1 question with several answers.",
    ]
    assert main(["eval", "repeats.txt", "--held-out=tests.txt", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["facts"] == {"duplicates": 1, "removed": 1, "questions_with_several_answers": 1}
    assert list(report["taught"]) == ["asked", "right", "accuracy", "basis", "baseline"]
    assert report["held_out"]["ranking"]["facts"] == 2


def test_eval_with_every_fact_held_out_exits_with_error(capsys):
    assert main(["eval", "tests.txt", "--held-out=tests.txt"]) == 1
    assert "Nothing is left to teach" in capsys.readouterr().err


def test_ask_with_several_answers_lists_only_taught_ones(capsys):
    assert main(["ask", "repeats.txt", "--held-out=tests.txt", "1+2"]) == 0
    assert capsys.readouterr().out.endswith("; 2 taught answers: 3 4)\n")
    assert main(["ask", "repeats.txt", "--questions=tests.txt", "--json"]) == 0
    records = map(json.loads, capsys.readouterr().out.splitlines())
    assert [record["taught_answers"] for record in records] == ["4", "3 4"]


def test_eval_with_ambiguous_file_prints_flags_that_settle_it(capsys):
    assert main(["eval", "points.csv"]) == 1
    cause, *choices = capsys.readouterr().err.splitlines()
    assert cause.startswith("reverie: points.csv: ")
    assert len(choices) == 2
    for choice in choices:
        assert main(["eval", "points.csv", *shlex.split(choice.rpartition(": add ")[2])]) == 0


def test_format_reader_flags_for_each_kind_of_value_parses_back():
    values = {
        "delimiter": " ",
        "sheet": "-Bob's sums",
        "skip": 0,
        "header": False,
        "columns": ("question", "answer"),
        "operator": "",
        "pairs": False,
        "skip_bad_rows": True,
    }
    add_run_options(parser := ArgumentParser())
    options = parser.parse_args(["file", *shlex.split(format_reader_flags(values))])
    assert build_recipe(options) == Recipe(**values)


def test_ask_with_question_file_uses_first_file_column_roles(capsys):
    flags = ["--columns=answer,question,question", "--operator=+", "--symmetric"]
    assert main(["ask", "reversed.csv", *flags, "--questions=reversed-test.csv"]) == 0
    assert '"2 + 1 =","3","mirrored"' in capsys.readouterr().out
