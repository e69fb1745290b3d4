"""Files in the forms that people save give the right facts with default options."""

import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from reverie import ReverieError
from reverie.data import Recipe, read_file
from reverie.data.readers.dispatch import read_bytes
from reverie.data.readers.lines import parse_fact
from tests.readers.helpers import read_formatted_facts

CASES = Path(__file__).parent / "cases"
SUMS = ["1 + 1 = 2", "2 + 2 = 4", "3 + 1 = 4"]
TOTALS = ["1 total 2 = 3", "2 total 2 = 4", "3 total 1 = 4"]
CARDS = ["hund = dog", "katt = cat", 'ku = "big cow"']


@pytest.mark.parametrize(
    ("name", "fact_count", "expected"),
    [
        ("anki.txt", 6, "hund = dog"),
        ("answer_first.csv", 4, "Bee distance Ay = 878.5"),
        ("bare_times.csv", 36, "3 with 4 = 12"),
        ("capitals_constant_column.csv", 6, 'Avia capital = "Port Ay"'),
        ("eos_sums.txt", 9, "1 + 2 = 3"),
        ("fractions.txt", 3, '1 / 2 + 1 / 4 = "3/4"'),
        ("fullstop_sums.txt", 4, "3 + 4 = 7"),
        ("half_adder.csv", 8, "1 Carry 1 = 1"),
        ("head_tail_relation.tsv", 6, "oak grows_in = park"),
        ("logisim.txt", 8, "1 Sum 1 = 0"),
        ("markdown_grid.markdown", 9, "2 + 2 = 1"),
        ("mod_suffix.txt", 9, "2 + 2 = 4"),
        ("numbered_sums.txt", 4, "3 + 4 = 7"),
        ("pandas_default_names.tsv", 6, "oak grows_in = park"),
        ("pandas_filtered_index.csv", 5, "1 sum 2 = 3"),
        ("pipe_operator.txt", 4, "0 | 1 is 1"),
        ("prolog.pl", 6, "oak grows_in = park"),
        ("quizlet_dash.txt", 5, 'la casa = "the house"'),
        ("quizlet_equals.txt", 5, 'helado = "ice cream"'),
        ("quizlet_tab.txt", 5, '"la casa" = "the house"'),
        ("sage_cayley.txt", 16, "s * s = r"),
        ("spaced_grid.txt", 16, "3 x 4 = 12"),
        ("thousands_points.csv", 4, "Bee km Cee = 1183"),
        ("times_columns.txt", 6, "3 x 3 = 9"),
        ("times_x.txt", 5, "2 x 3 = 6"),
        ("triples.nt", 6, "oak grows_in = park"),
        ("two_header_rows.csv", 4, "0 R 1 = 1"),
        ("uneven_lines.txt", 7, "sky blue"),
        ("verb_forms.csv", 12, "go Past = went"),
        ("worded_sums.jsonl", 36, "Add 1 and 2 . = 3"),
        ("year_header.csv", 6, "Avia 2021 = 2"),
    ],
)
def test_case_file_gives_expected_facts_and_reusable_recipe(name, fact_count, expected):
    reading = read_file(CASES / name)
    assert len(reading.facts) == fact_count
    assert parse_fact(expected) in reading.facts
    assert read_file(CASES / name, reading.recipe).facts == reading.facts


def test_unclosed_quote_in_last_rows_names_its_line():
    with pytest.raises(ReverieError, match="Line 3: A quotation mark"):
        read_file(CASES / "stray_quote.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- 1 + 1 = 2\n- 2 + 2 = 4\n- 3 + 1 = 4", SUMS),
        ("1 1+1=2\n2 2+2=4\n3 3+1=4", SUMS),
        ("a,b,a+b,a*b\n1,2,3,2\n4,5,9,20\n7,1,8,7", ['1 "a+b" 2 = 3', '1 "a*b" 2 = 2']),
        ("$1+1=2$\n$2+2=4$\n$3+1=4$", SUMS),
        ("1+1=2,\n2+2=4,\n3+1=4.", SUMS),
        ("1+1=2 EOS\n2+2=4 EOS\n3+1=4 EOS", SUMS),
        ("Sums\n<s>1+1=2</s>\n<s>2+2=4</s>\n<s>3+1=4</s>", SUMS),
        ("// sums\n1+1=2 // easy\n2+2=4\n% more\n-----\n3+1=4", SUMS),
        ("Part 1\n1+1=2\n2+2=4\n\nPart 2\n3+1=4\n1+1=2", [*SUMS, SUMS[0]]),
        ("1) hund - dog\n2) katt - cat\n3) ku - big cow", CARDS),
        ("Animals\nhund: dog\nkatt: cat\nku: big cow", CARDS),
        ("a b total\n1 2 3\n2 2 4\n3 1 4", TOTALS),
        ("   a  b  total\n0  1  2  3\n1  2  2  4\n2  3  1  4", TOTALS),
        ("A caption.\n\n| a | b | total |\n|-|-|-|\n| **1** | 2 | 3 |\n|2|2|4|\n|3|1|4|", TOTALS),
        ("a,b,total\n1,2,3\n2,2,4\na,b,total\n3,1,4", TOTALS),
        ('[{"a":1,"b":2,"total":3},\n{"a":2,"b":2,"total":4},{"a":3,"b":1,"total":4}]', TOTALS),
        ("New York    USA\nLima        Peru\nLa Paz      Bolivia", ['"New York" = USA']),
        ("male(tom).\nparent(tom, 'Ann Lee').", ["tom male = yes", 'tom parent = "Ann Lee"']),
        ("cat → le chat\ndog → le chien", ['cat → "le chat"']),
        ("n,square,cube\n1,1,1\n2,4,8\n3,9,27\n4,16,64", ["1 square = 1", "1 cube = 1"]),
        ("p,q,AND,OR\nT,T,T,T\nT,F,F,T\nF,T,F,T\nF,F,F,F", ["T AND T = T", "T OR T = T"]),
        # These only resemble layout or several answers.
        ("* 1 1 = 1\n* 2 2 = 4\n* 3 1 = 3", ["* 1 1 = 1"]),
        ("#ff0000,red\n#00ff00,green\n#0000ff,blue", ['"#ff0000" = red']),
        ("0x10 = 16\n0x11 = 17\n0x20 = 32", ["0x10 = 16"]),
        ("5 - 3 is 2\n4 - 1 is 3\n9 - 2 is 7", ["5 - 3 is 2"]),
        ("f = (2,1)\ng = (4,1)\nh = (3,1)", ['f = "(2,1)"']),
        ("p,r,y\n17,4,21\n23,9,32\n5,70,75\n8,1,9", ["17 y 4 = 21"]),
        ("version,name\n1.0,a\n1,b", ["1.0 name = a", "1 name = b"]),
        ("name,code\na,100 200\nb,300 400", ['a code = "100 200"']),
        ("name,code\na,100 200\nb,3 400", ["a code = 100200"]),
    ],
)
def test_text_variant_starts_with_expected_facts(text, expected):
    assert read_formatted_facts(text, "f.txt")[: len(expected)] == expected


def test_suffix_that_varies_after_sample_is_kept():
    text = "".join(f"{n} = {n % 5} (mod 5)\n" for n in range(100)) + "8 = 1 (mod 7)\n"
    assert read_formatted_facts(text, "f.txt")[-1] == '8 = "1 (mod 7)"'


def test_column_constant_only_in_sample_keeps_its_role():
    rows = "".join(f"k{a},w{b},v{a * b}\n" for a in range(2) for b in range(2100))
    assert read_formatted_facts(f"left,right,value\n{rows}")[-1] == "k1 value w2099 = v2099"


def test_decimal_comma_after_sample_is_converted():
    rows = "".join(f"{n};{n}\n" for n in range(2100))
    reading = read_bytes(f"n;half\n{rows}7;3,5\n".encode(), "f.csv")
    assert (reading.facts[-1][-1], reading.has_comma_numbers) == ("3.5", True)


def test_skip_counts_comment_lines():
    assert len(read_file(CASES / "anki.txt", Recipe(skip=3)).facts) == 5


def test_parse_fact_imports_no_parser_library():
    code = (
        "import sys; from reverie.data.readers import dispatch, lines; lines.parse_fact('a = b');"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"chardet", "clevercsv", "python_calamine"}.isdisjoint(modules)


@pytest.mark.parametrize("value", ["English", "capital", "name", "Italian"])
def test_first_triple_with_column_name_as_value_is_kept(value):
    text = f"Cy\tspeaks\t{value}\nDee\tspeaks\tGerman\nCy\tknows\tAnn\nDee\tlives_in\tBerlin\n"
    assert read_formatted_facts(text, "f.tsv")[0] == f"Cy speaks = {value}"


def test_header_inferred_from_one_everyday_word_is_reported():
    reading = read_bytes(b"Name,Pet,Home\nAnn,Cat,Rome\nBob,Dog,Oslo\n", "f.csv")
    assert reading.notices == ["The first row (Name, Pet, Home) was read as a header."]


@pytest.mark.parametrize("last_row", [",,Total,73", "Total,,,73", ",2,2,"])
def test_index_column_beside_skipped_row_is_ignored(last_row):
    rows = "".join(f"{n},{a},{b},{a * b}\n" for n, (a, b) in enumerate(product([2, 3], [4, 5]), 1))
    facts = read_formatted_facts(f"No.,Qty,Price,Total\n{rows}{last_row}\n", skip_bad_rows=True)
    assert facts == [f"{a} Total {b} = {a * b}" for a, b in product([2, 3], [4, 5])]


def test_markdown_link_in_cell_is_read_as_its_text():
    text = (
        "| country | capital |\n|-|-|\n| Avia | [Ay](https://example.org/a_(b)) |\n| Bor | Bee |\n"
    )
    assert read_formatted_facts(text, "f.md")[0] == "Avia capital = Ay"


@pytest.mark.parametrize("row", ["-,-,-", "3,4,-"])
def test_dash_among_numbers_is_not_a_fact(row):
    text = f"a,b,sum\n1,1,2\n{row}\n2,2,4\n3,1,4\n1,2,3\n"
    with pytest.raises(ReverieError, match="Line 3 has - among numbers"):
        read_formatted_facts(text)
    assert len(read_formatted_facts(text, skip_bad_rows=True)) == 4
