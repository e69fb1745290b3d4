"""A choice that the file does not determine raises an error whose choices resolve it."""

import pickle
from pathlib import Path

import pytest

from reverie import read_facts
from reverie.data import Recipe
from reverie.data.readers.dispatch import read_bytes, read_into
from reverie.data.readers.result import AmbiguousFileError, ReadResult

COORDINATES = Path(__file__).parent / "cases" / "coordinates.csv"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a;sum\nx;1,234", {}, "decimals or thousands"),
        ("1000 + 1 = 1,001", {}, "decimals or thousands"),
        ("a,sum\n1,1\n2,2\n3,3\nTotal,6", {}, "Line 5 has Total among numbers"),
        ("name,area\nAy,1\nBee,2\nTotal,3", {}, "Line 4 has Total"),
        ("area,seat,state\n1.5,A,X\n2.5,B,Y", {}, "holds measurements"),
        ("Monday\tLunes\ndog\tperro\ncat\tgato\nsun\tsol", {}, "header or a fact"),
        ("x,y,z\n1,1,0\n1,2,0\n1,3,0", {}, "Every answer is the same"),
        ("foo,bar", {}, "only row"),
        ("word\tpalabra\ndog\tperro\ncat\tgato", {}, "header or a fact"),
        ("go,went,gone\nsee,saw,seen\neat,ate,eaten\nbe,was,been", {}, "names of several answers"),
        ("A,B,pa\nA,C,ma\nB,D,pa\nB,E,ma\nC,F,ma", {}, "relation or an answer"),
        ("0,0,0,0\n0,1,2,3\n0,2,4,6\n0,3,6,9", {}, "grid or a table"),
        ("cat,animal\ndog,animal\ncow,animal", {}, "Every answer is the same"),
        ("cat says (meow)\ndog says (woof)", {}, "Brackets are split"),
        ("Ann,likes,Bob\nBob,likes,Cy", {"pairs": True}, "Every pair has the answer yes"),
        ("\n".join(f"{'Word ' * n}end." for n in range(1, 8)), {}, "facts or prose"),
    ],
)
def test_ambiguous_file_raises_with_choices_that_resolve_it(text, options, cause):
    with pytest.raises(AmbiguousFileError, match=f"^f.txt: .*{cause}") as raised:
        read_bytes(text.encode(), "f.txt", Recipe(**options))
    assert raised.value.choices
    for choice in raised.value.choices:
        reading = read_bytes(text.encode(), "f.txt", Recipe(**options | choice.options))
        assert reading.facts or reading.text_segment


def test_error_names_python_options_and_survives_pickling():
    with pytest.raises(AmbiguousFileError, match="pass decimal_comma=False") as raised:
        read_facts(COORDINATES)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.choices) == (str(raised.value), raised.value.choices)
    assert [fact[-1] for fact in read_facts(COORDINATES, decimal_comma=False)] == [
        "1,2",
        "1,20",
        "10,0",
    ]


def test_read_into_after_ambiguity_keeps_proposal():
    reading = ReadResult("f.csv", Recipe())
    with pytest.raises(AmbiguousFileError):
        read_into(reading, COORDINATES.read_bytes())
    assert reading.recipe.columns == ("question", "answer")
    assert reading.headings == reading.sample[0].cells == ["name", "square"]
    assert reading.has_comma_numbers
