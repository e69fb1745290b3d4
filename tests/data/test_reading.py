import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import ReverieError, read_facts
from reverie.data import HeldOut, Recipe, Run, limits
from reverie.data.readers.dispatch import read_bytes
from reverie.data.template_fitting import fit_templates
from tests.readers.helpers import build_ods, build_ods_row, build_xlsx, read_formatted_facts

SUMS = ["1 sum 2 = 3", "0.5 sum 2 = 2.5", "2 sum 5 = 7"]
FAMILY = "father\tAnn Lee\tBob\nmother\tAnn Lee\tCat\nfather\tBob\tDan\nmother\tBob\tEve\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_in_any_encoding_and_newline_give_same_facts(encoding, newline):
    text = "Müller wohnt in Köln\n\n  1+2=3  \n".replace("\n", newline)
    assert read_formatted_facts(text.encode(encoding), "f.txt") == [
        "Müller wohnt in Köln",
        "1 + 2 = 3",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "a,b,sum\n1,2,3\n0.5,2,2.5\n2,5,7\n",
        "a;b;sum\r\n1;2;3\r\n0,5;2;2,5\r\n2;5;7,0\r\n",
        "a\tb\tsum\n1\t2\t3\n0.5\t2\t2.5\n2\t5\t7",
        'My sums,,\n\n"a", "b" ,sum\n 1 ,2,3\n,,\n"0,5",2,"2,5"\n2.0,5,7\n',
        "a,b,sum,Remarks\n1E+00,2,3,ok\n5.0E-01,2,2.5,\n2,5,7,ok\n",
        "sep=;\na;b;sum\n1;2;3\n0.5;2;2.5\n2;5;7\n",
        ",a,b,sum\n0,1,2,3\n1,0.5,2,2.5\n2,2,5,7\n",
        ",,a,b,sum,\n,,1,2,3,\n,,0.5,2,2.5,\n,,2,5,7,\n",
        '{"a": 1, "b": 2, "sum": 3}\n{"b": 2, "a": 0.5, "sum": 2.5}\n{"a": 2, "b": 5, "sum": 7.0}',
        build_xlsx([["Title"], [], ["a", "b", "sum"], [1, 2, 3], [0.5, 2, 2.5], [2.0, 5, 7.0]]),
    ],
    ids=range(10),
)
def test_table_in_any_dialect_gives_same_facts(content):
    assert read_formatted_facts(content) == SUMS


@pytest.mark.parametrize(
    ("text", "recipe", "facts"),
    [
        (
            "name,code\nBond,007\nNamibia,NA\nx,None\ny,TRUE",
            {},
            ["Bond code = 007", "Namibia code = NA", "x code = None", "y code = TRUE"],
        ),
        (
            "name,capital,coin\nPeru,Lima,sol\n日本,東京,円",
            {},
            ["Peru capital = Lima", "Peru coin = sol", "日本 capital = 東京", "日本 coin = 円"],
        ),
        ("question,answer\n5*5,25\n2+2=,4", {}, ["5 * 5 = 25", "2 + 2 = 4"]),
        (
            "codon,acid,note\nUUU,Phe,x",
            {"columns": ["characters", "answer", "ignore"]},
            ["U U U = Phe"],
        ),
        ("1,+,2,=,3\n3,-,1,=,2", {}, ["1 + 2 = 3", "3 - 1 = 2"]),
        ("+,1,2\n1,2,3\n2,3,4", {}, ["1 + 1 = 2", "1 + 2 = 3", "2 + 1 = 3", "2 + 2 = 4"]),
        (",x,y\np,1,2\nq,3,", {"operator": "vs"}, ["p vs x = 1", "p vs y = 2", "q vs x = 3"]),
        (
            "e,a\ne,a\na,e",
            {"shape": "grid", "row_labels": False},
            ["e with e = e", "e with a = a", "a with e = a", "a with a = e"],
        ),
        (
            FAMILY,
            {},
            [
                '"Ann Lee" father = Bob',
                '"Ann Lee" mother = Cat',
                "Bob father = Dan",
                "Bob mother = Eve",
            ],
        ),
        ("Ann,likes,Bob\nBob,likes,Cy", {}, ["Ann likes = Bob", "Bob likes = Cy"]),
        (
            "Ann,likes,Bob\nBob,likes,Cy",
            {"pairs": True, "columns": ["question", "relation", "answer"]},
            ["Ann likes Bob = yes", "Bob likes Cy = yes"],
        ),
        ('["New York", "in", "USA"]\n"1+2=3"', {}, ['"New York" in USA', "1 + 2 = 3"]),
        (
            "My sums\n0,5 + 1 = 1,5\n1 + 1 = 2\n0=0",
            {"shape": "lines"},
            ["0.5 + 1 = 1.5", "1 + 1 = 2", "0 = 0"],
        ),
    ],
    ids=range(13),
)
def test_read_bytes_for_each_shape_returns_expected_facts(text, recipe, facts):
    assert read_formatted_facts(text, **recipe) == facts


def test_square_grid_without_row_labels_is_detected():
    assert read_formatted_facts("e,a,b\ne,a,b\na,b,e\nb,e,a")[5] == "a with b = e"


def test_ods_sheet_with_padding_ignores_it():
    content = build_ods(
        build_ods_row(1, 2, 3) + build_ods_row(2, 2, 4) + build_ods_row(repeats=1_000_000)
    )
    assert read_formatted_facts(content, "f.ods", operator="+") == ["1 + 2 = 3", "2 + 2 = 4"]


def test_complete_pairs_with_held_out_pair_never_teach_it():
    reading = read_bytes(b"Ann,likes,Bob\nBob,likes,Cy", "f.csv", Recipe(pairs=True, complete=True))
    assert [fact[-1] for fact in reading.facts].count("no") == 7
    held_out_fact = ("Cy", "likes", "Ann", "=", "yes")
    runs = [
        Run.of(reading.fact_set().with_tests([held_out_fact])),
        Run.of(reading.fact_set(), HeldOut("share", 0.5)),
    ]
    for run in runs:
        assert run.syllabus.held_out
        assert run.syllabus.held_out_questions.keys().isdisjoint(run.syllabus.taught_questions)


def test_read_result_with_irregular_rows_reports_each():
    text = b"Title\na,b,sum\n1,1,2\n1,1,2\n1,1,3\n2,2,\n,1,1\n1,2,3,4\n"
    reading = read_bytes(text, "f.csv", Recipe(skip_bad_rows=True))
    assert (len(reading.facts), reading.duplicates, reading.contradictions) == (3, 1, 1)
    assert reading.questions == [("2", "sum", "2", "=")]
    assert [row.split(":")[0] for row in reading.bad_rows] == ["Line 7", "Line 8"]
    assert "Line 1 was skipped" in reading.notices[0]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("We came home, and it was dark. Nobody was in. Then, at last, a knock.", "chars"),
        ("It was late, and dark. Nobody came.\n\nWe slept, at last. The rain stopped.", "chars"),
        ("The cat sat on the mat. The dog\nsat on the log. Then the rat ran\naway.", "chars"),
        ("St. Louis, Mo.\nSt. Paul, Minn.\nFt. Worth, Tex.", "table"),
        ("Word\tUse\ncat\tIt sat. It ran.\ndog\tIt dug. It bit.", "table"),
        ("Al sat. Who sat? Al\nBo ran. Who ran? Bo", "lines"),
    ],
)
def test_shape_of_sentences_with_commas_is_detected(text, shape):
    assert read_bytes(text.encode(), "f.txt").recipe.shape == shape


def test_irregular_sentences_are_read_as_prose():
    text = "\r\n".join(" ".join(["word"] * length) + "." for length in range(3, 20)).encode()
    assert "\r" not in read_bytes(text, "f.txt").text_segment.tokens
    assert read_bytes(text, "f.txt", Recipe(shape="words")).text_segment.tokens[:4] == (
        "word",
    ) * 3 + (".",)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"1+1=2\n\n7\n", "f.txt", "f.txt: Line 3: A fact needs"),
        (b'a = b\n"New York = big', "f.txt", "Line 2: A quotation mark is not closed"),
        (b'a,b,sum\n1,"2,3\n4,5,9\n5,5,10', "f.csv", "Line 2: A quotation mark opens"),
        (b'{"a": 1}\n{"a": ', "f.jsonl", "Line 2 is not one complete JSON"),
        (b'[{"a": 1, "b": 2}, 3]', "f.json", "Item 2 is not a JSON object"),
        (b'["a", "b"]\n["c", ["d"]]\n', "f.jsonl", "Line 2: The list has lists or objects"),
        (b'{"name": "x", "facts": ["a b", "c d"]}', "f.json", "has lists or objects as values"),
        (b"name,answer\n", "f.csv", "has no facts"),
        ("é,a\nb,c\0d".encode("utf-8-sig"), "f.csv", "NUL|not a text"),
        (b" \n", "f.txt", "has no facts"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "f.png", "not a text file"),
        (build_xlsx([[1, 2, 3]])[:900], "f.xlsx", "damaged"),
        (build_xlsx([[1, 2, 3]], XFD1048576=1), "f.xlsx", "spans more than"),
        (build_ods(build_ods_row(1, 2, 3, repeats=10**9)), "f.ods", "spans more than"),
        (build_ods(" " * 50_000_001), "f.ods", "50 MB when unpacked"),
        (b"x = " * 17, "f.txt", "at most 32 tokens"),
    ],
    ids=range(16),
)
def test_invalid_file_raises_error_with_cause(content, name, message):
    with pytest.raises(ReverieError, match=message):
        read_bytes(content, name)


@pytest.mark.parametrize("limit", ["MAX_FACTS", "MAX_DISTINCT_TOKENS", "MAX_FILE_BYTES"])
@pytest.mark.parametrize("row", ["{0} + 1 = 2", "{0},1,2"])
def test_file_over_limit_is_refused(monkeypatch, limit, row):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(ReverieError, match="than the limit"):
        read_formatted_facts("\n".join(map(row.format, range(20))), "f.txt")


def test_read_facts_without_file_or_answers_raises(tmp_path):
    with pytest.raises(ReverieError, match="No such file"):
        read_facts(tmp_path / "absent.txt")
    (tmp_path / "q.txt").write_text("0*16=\n1*2=\n")
    with pytest.raises(ReverieError, match="2 questions and no answers"):
        read_facts(tmp_path / "q.txt")


@given(
    st.one_of(
        st.text(st.sampled_from('ab012,,;\t\n\n\n"=+  {}[]():#|-.'), max_size=60).map(str.encode),
        st.binary(),
    ),
    st.sampled_from(["f.txt", "f.csv", "f.jsonl"]),
    st.sampled_from([None, "table", "grid", "lines", "words"]),
    st.booleans(),
)
def test_arbitrary_bytes_give_result_or_reverie_error(content, name, shape, pairs):
    try:
        reading = read_bytes(content, name, Recipe(shape, pairs=pairs, complete=pairs))
    except ReverieError as error:
        reading = error
    assert str(reading).startswith(f"{name}: ") or all(len(f) > 1 and all(f) for f in reading.facts)


@pytest.mark.parametrize(
    ("lines", "templates"),
    [
        ("7*1=7|7*2=14", ['* "*" * =']),
        ("1+2=3|2+2=4|3-1=2|1+2+3=6", ["* + * =", "* - * =", "* + * + * ="]),
        ("cat says meow|dog says woof", ["* says"]),
        ("red and blue make purple|black and white make grey", ["* and * make"]),
        (
            "|".join(f"p{n} {r} = q{n}" for n in range(5) for r in ("mum", "dad")),
            ["* mum =", "* dad ="],
        ),
    ],
)
def test_fit_templates_fixes_signs_and_relations(lines, templates):
    facts = read_bytes(lines.replace("|", "\n").encode(), "f.txt").facts
    assert [str(template) for template in fit_templates(facts)] == templates
