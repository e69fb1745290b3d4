"""A second file is read so that its questions match those of the first."""

import pytest

from reverie.core.tokens import format_tokens
from reverie.data import Recipe, Run
from reverie.data.questions import QuestionMatcher, read_questions
from reverie.data.readers.dispatch import read_bytes
from reverie.data.readers.schema_alignment import read_to_match

SUMS = "a,b,sum\n1,2,3\n2,2,4\n"
TRIPLES = "Ay\tborders\tBee\nAy\tborders\tCee\nBee\tborders\tAy\n"


def read_second(first, second, has_recipe=True, asking=False, **options):
    reading = read_bytes(first.encode(), "first.csv", Recipe(**options))
    first_recipe = reading.recipe if has_recipe else None
    templates = reading.fact_set().templates
    return read_to_match(second.encode(), "second.csv", templates, None, asking, first_recipe)


@pytest.mark.parametrize("has_recipe", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "asking", "expected"),
    [
        (TRIPLES, "Cee\tborders\tDee", False, ["Cee borders = Dee"]),
        (TRIPLES, "Cee\tborders\nDee\tborders", True, ["Cee borders =", "Dee borders ="]),
        (SUMS, "a,b,total\n2,1,3", False, ["2 sum 1 = 3"]),
        (SUMS, "sum,a,b\n3,2,1", False, ["2 sum 1 = 3"]),
        (SUMS, "0,1,0\n0,2,0\n0,3,0", False, ["0 sum 1 = 0", "0 sum 2 = 0", "0 sum 3 = 0"]),
        (SUMS, "a,b\n2,1\n1,1", True, ["2 sum 1 =", "1 sum 1 ="]),
        (SUMS, "2,1\n1,1", True, ["2 sum 1 =", "1 sum 1 ="]),
        (SUMS, "x,y,z\n2,1,3\n1,1,\n4,1,", True, ["2 sum 1 = 3", "1 sum 1 =", "4 sum 1 ="]),
        (SUMS, "1,1,\n2,1,3\n4,1,", True, ["2 sum 1 = 3", "1 sum 1 =", "4 sum 1 ="]),
        ("+,1,2\n1,2,3\n2,3,4", "a,b,c\n3,1,4", False, ["3 + 1 = 4"]),
        (
            SUMS,
            ",1,2\n1,2,3\n2,3,",
            False,
            ["1 sum 1 = 2", "1 sum 2 = 3", "2 sum 1 = 3", "2 sum 2 ="],
        ),
    ],
)
def test_second_file_takes_structure_of_first(first, second, asking, expected, has_recipe):
    reading = read_second(first, second, has_recipe, asking)
    assert list(map(format_tokens, reading.facts + reading.questions)) == expected
    assert not reading.warnings


@pytest.mark.parametrize("has_recipe", [True, False])
def test_second_file_of_complete_pairs_has_only_listed_pairs(has_recipe):
    reading = read_second(TRIPLES, "Cee\tborders\tAy", has_recipe, pairs=True, complete=True)
    assert reading.facts == [("Cee", "borders", "Ay", "=", "yes")]


def test_second_file_inherits_column_order_and_decimal_comma():
    first = "3,5;1;2,5\n4;2;2"
    reading = read_second(first, "2,125;1;1,125", columns=["answer", "question", "question"])
    assert reading.facts == [("1", "with", "1.125", "=", "2.125")]


def test_second_file_that_matches_no_template_gets_warning():
    assert "do not look like" in read_second(SUMS, "cat says meow").warnings[-1]


def test_read_questions_with_one_row_table_uses_run_templates():
    run = Run.of(read_bytes(TRIPLES.encode(), "first.tsv").fact_set())
    reading = read_questions(b"Bee\tborders", "second.tsv", run, QuestionMatcher(run))
    assert reading.questions == [("Bee", "borders", "=")]
