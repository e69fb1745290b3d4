"""Files and splits that releases wrote. Never regenerate them: users hold such files."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from explorer.lessons.evaluation import compute_student_seed
from reverie import ReverieError
from reverie.cells.types import CellType
from reverie.core.history import SegmentKind
from reverie.core.tokens import format_tokens
from reverie.data import Change, HeldOut, Run, Saved, built_in, read_link
from reverie.data.dataset_split import Edit
from reverie.data.serialization.schema import deserialize_run, serialize_run

FIXTURES = Path(__file__).parent / "saved"
SPLITS = list(map(json.loads, (FIXTURES / "v1-splits.jsonl").read_text("utf-8").splitlines()))


def parse_tokens(text):
    return tuple(text.split())


def test_read_link_with_every_field_key_restores_all_fields():
    saved = read_link((FIXTURES / "v1-all-fields.link").read_text("utf-8"))
    expected_fields = json.loads((FIXTURES / "v1-all-fields.json").read_text("utf-8"))
    expected_run = Run.of(built_in("addition"), HeldOut("share", 0.25, 6))
    assert saved == Saved(expected_run, 40, expected_fields, "compare")


def test_load_with_every_part_restores_the_run():
    saved = Saved.load(FIXTURES / "v1-all-parts.reverie")
    run = saved.run
    assert (saved.step, saved.page) == (50, "debugger")
    assert saved.fields == {"window": "2 + 1 =", "_tab": "cells"}
    assert (run.split, run.epochs, run.steps) == (HeldOut("share", 0.25, 7), 2, 334)
    assert run.edits == (
        Edit(None, parse_tokens("9 + 9 = 18")),
        Edit(parse_tokens("0 + 1 = 1"), None),
        Edit(parse_tokens("1 + 2 = 3"), parse_tokens("1 + 2 = 4")),
    )
    assert {(str(kind), cell) for kind, cell in run.muted} == {
        ("trace", None),
        ("pair", ("1", "=")),
    }
    assert run.accepted == {parse_tokens("Ada sister =")}
    assert run.fact_set.tests == (parse_tokens("6 + 1 = 7"), parse_tokens("6 + 2 = 8"))
    assert run.fact_set.text_segments == (
        (0, SegmentKind.CHARS, tuple("to be\nor not"), True),
        (2, SegmentKind.WORDS, parse_tokens("that is it ."), True),
        (5, SegmentKind.STREAM, tuple("abcabc"), True),
        (20, SegmentKind.FACT, ("1", "+"), False),
    )
    assert [template.symmetric for template in run.settings.templates] == [True, False]
    assert ", ".join(format_tokens(fact[:-1]) for fact in run.syllabus.held_out) == (
        "0 + 0 =, 0 + 4 =, 1 + 3 =, 1 + 4 =, 2 + 0 =, 3 + 1 =, "
        '4 + 2 =, 4 + 3 =, 5 + 0 =, "New York" in'
    )
    scores = run.train().predict("2 + 1 =").ranking
    assert (scores["3"], scores["4"]) == pytest.approx((8.969070684, 6.013445669))


def test_to_bytes_of_version_1_file_loses_nothing():
    content = (FIXTURES / "v1-all-parts.reverie").read_bytes()
    rewritten = Saved.from_bytes(content, "v1").to_bytes()
    assert gzip.decompress(rewritten) == gzip.decompress(content)


def test_serialize_run_with_each_cell_type_muted_uses_version_1_names():
    run = Run.of(built_in("addition"))
    for cell_type in CellType:
        run = Change(mute=cell_type).apply(run)
    document = serialize_run(run, {"built_in": ["addition"]})
    names = " ".join(name for name, _ in document["muted"])
    assert names == "composed context operator pair sensory slot trace vector"
    assert deserialize_run(document) == run


def test_change_from_dict_accepts_only_version_1_keys():
    values = {
        "remove": "a b",
        "teach": "a c",
        "settings": {"epochs": 2},
        "mute": "slot",
        "tuned_to": "a",
        "unmute": True,
        "accept": "a",
    }
    assert Change.from_dict(values) == Change(*values.values())
    with pytest.raises(ReverieError, match="but got 'add'"):
        Change.from_dict({"add": "a b"})


@pytest.mark.parametrize("case", SPLITS, ids=lambda case: case["sha256"])
def test_split_without_numpy_generator_matches_version_1(case, monkeypatch):
    monkeypatch.delattr("numpy.random.default_rng")
    _, held_out = HeldOut(**case["held_out"]).split(built_in(*case["facts"]))
    digest = hashlib.sha256(json.dumps(held_out).encode()).hexdigest()[:16]
    assert (len(held_out), digest) == (case["count"], case["sha256"])


@pytest.mark.parametrize(
    ("student", "expected_seed", "expected_sums"),
    [
        ("Ada Lovelace", 394233311, "1+3 1+5 2+0 3+1 4+0 4+1"),
        ("Łukasz", 537718485, "1+2 3+0 4+2 5+1 5+2 5+5"),
    ],
)
def test_homework_split_for_student_matches_version_1(student, expected_seed, expected_sums):
    assert compute_student_seed(student) == expected_seed
    _, held_out = HeldOut("30 of 36", seed=expected_seed).split(built_in("addition"))
    assert ["".join(fact[:3]) for fact in held_out] == expected_sums.split()


@pytest.mark.parametrize(
    ("name", "expected_taught", "expected_held_out"),
    [
        ("questions", "Bee>Ay Cee>Dee", "Ay>Cee Ay>Dee"),
        ("facts", "Ay>Bee Bee>Ay Cee>Ay Cee>Dee", "Ay>Cee Ay>Dee Cee>Bee"),
    ],
)
def test_load_with_held_out_file_keeps_its_split(name, expected_taught, expected_held_out):
    # The same facts, tests and edit, saved by release 0.3.0 and with the kind "file facts".
    split = Saved.load(FIXTURES / f"v1-held-out-{name}.reverie").run.syllabus
    for facts, expected in ((split.taught, expected_taught), (split.held_out, expected_held_out)):
        assert [f"{head}>{tail}" for head, _, tail in facts] == expected.split()
