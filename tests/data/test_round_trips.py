"""Each readable format round-trips, or the write is refused."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import explorer
from explorer.export.formats import check_exportable, export
from reverie import Reverie, ReverieError
from reverie.core.tokens import normalise
from reverie.data import FactSet, HeldOut, Recipe, Run, Saved, built_in, make_link, read_link
from reverie.data.readers.dispatch import read_bytes
from reverie.data.serialization.compression import compress_document
from reverie.data.serialization.schema import serialize_facts, serialize_run

SPECIAL_TOKENS = [
    *'= -> ? * , ; | " “ ” { [ 1 -2 0,5 7.0 New York é'.split(),  # noqa: SIM905
    *["New York", '"New" York', "a\nb", "\r", "\t", " ", "\0", "\ufeff", "\ud800", "\x1b$B"],
]
tokens = st.sampled_from(SPECIAL_TOKENS) | st.text(min_size=1, max_size=4).map(normalise)
fact_lists = st.lists(st.lists(tokens, min_size=2, max_size=6).map(tuple), min_size=1, max_size=8)
SUMS = [("1", "+", str(number), "=", str(number + 1)) for number in range(3)]


@given(fact_lists)
@example([("a", "is", "=")])
@example([("a", "=", "?")])
@example([("New York", "in", "USA"), ("New", "York", "differ")])
@example([("a\nb", "=", "c")])
@example([("cat", "says", "meow"), *SUMS])
@example([("a", ",", "b"), ("c", ",", "d"), ("e", ",", "f")])
@example([("x" * 11_000, "=", "y")])
def test_text_export_of_any_facts_round_trips(runtime, facts):
    saved = Saved(Run.of(FactSet.from_tokens("facts", facts)))
    check_exportable(saved, ".txt")
    assert read_bytes(export(saved, ".txt", runtime), "facts.txt").facts == facts


@given(fact_lists, tokens, st.dictionaries(st.text(max_size=6), st.text()), st.text(max_size=6))
def test_file_and_link_of_any_run_round_trip(runtime, facts, prose, fields, page):
    model = Reverie(slot_template=list(FactSet.from_tokens("facts", facts).templates))
    model.train(facts)
    model.train_text(prose)
    run = replace(Run.from_model(model), split=HeldOut("share"), accepted=frozenset(facts[:1]))
    saved = Saved(run.with_fact(facts[0]), 1, fields, page)
    assert Saved.from_bytes(export(saved, ".reverie", runtime), "run.reverie") == saved
    assert read_link(make_link(saved)) == saved


@given(st.lists(tokens, max_size=8).map("".join), st.sampled_from(["char", "word"]))
def test_text_export_of_any_prose_round_trips_or_check_refuses(runtime, text, unit):
    model = Reverie()
    model.train_text(f"{text}.", unit)
    saved = Saved(Run.from_model(model))
    try:
        check_exportable(saved, ".txt")
    except ReverieError:
        assert not {"\r", "\0", "\ufeff", "\ud800"}.isdisjoint(text)
    else:
        segment = read_bytes(
            export(saved, ".txt", runtime), "p.txt", Recipe(shape=f"{unit}s")
        ).text_segment
        assert tuple(segment.tokens) == saved.run.fact_set.text_segments[0].tokens


def test_text_export_of_ordinary_facts_is_plain_lines(runtime):
    run = Run.of(FactSet.of("facts", ["1+2=3", "2+1=3", '"New York" in USA']), HeldOut("mirrors"))
    assert export(Saved(run), ".txt", runtime) == b'1 + 2 = 3\n"New York" in USA\n2 + 1 = 3\n'


def test_text_export_of_ambiguous_facts_is_json_lines(runtime):
    content = export(
        Saved(Run.of(FactSet.from_tokens("facts", [("é", "is", "=")]))), ".txt", runtime
    )
    assert json.loads(content) == ["é", "is", "="]


def test_save_prose_as_text_includes_held_out_end(tmp_path):
    text, model = "To be, or not to be:\nthat is the question.\n", Reverie()
    model.train_text(text)
    explorer.save(replace(Run.from_model(model), split=HeldOut("share")), tmp_path / "p.txt")
    assert (tmp_path / "p.txt").read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("calls", "expected_error"),
    [
        ([], "no facts"),
        ([("train", ["a b"]), ("train_text", "abc")], "both prose and facts"),
        ([("train_text", "abc"), ("train_text", "def")], "2 separate texts"),
        ([("train", ["a b"]), ("observe", "a")], "unfinished"),
    ],
)
def test_save_unrepresentable_run_as_text_keeps_existing_file(tmp_path, calls, expected_error):
    model, path = Reverie(), tmp_path / "p.txt"
    for method, argument in calls:
        getattr(model, method)(argument)
    path.write_text("original")
    with pytest.raises(ReverieError, match=expected_error):
        check_exportable(Saved(Run.from_model(model)), ".txt")
    with pytest.raises(ReverieError, match=expected_error):
        explorer.save(model, path)
    assert path.read_text() == "original"


def test_to_bytes_with_numpy_scalars_round_trips():
    split = HeldOut("share", np.float32(0.5), np.int64(3))
    saved = Saved(Run(built_in("addition"), split=split, epochs=np.int64(2)), np.int64(4))
    assert Saved.from_bytes(saved.to_bytes(), "run.reverie") == saved


def test_load_and_save_over_token_limit_are_refused(tmp_path):
    facts = [tuple(f"t{20 * row + column}" for column in range(20)) for row in range(10_001)]
    at_limit = Saved(Run(FactSet("tokens", tuple(facts[:-1]), (), ())).with_fact(("a", "b")))
    assert Saved.from_bytes(at_limit.to_bytes(), "run.reverie") == at_limit
    run = Run(FactSet("tokens", tuple(facts), (), ()))
    with pytest.raises(ReverieError, match="200,000"):
        Saved.from_bytes(
            compress_document(serialize_run(run, serialize_facts(run.fact_set))), "run.reverie"
        )
    with pytest.raises(ReverieError, match=r"cannot be saved.*200,000"):
        run.train().save(tmp_path / "run.reverie")
    with pytest.raises(ReverieError, match="200,000"):
        make_link(Saved(run))
    assert list(tmp_path.iterdir()) == []


def test_save_over_fact_limit_counts_distinct_facts(tmp_path, monkeypatch):
    for module in ("limits", "serialization.schema"):
        monkeypatch.setattr(f"reverie.data.{module}.MAX_FACTS", 3)
    model, path = Reverie(), tmp_path / "run.reverie"
    model.train(SUMS, epochs=5)
    model.save(path)
    assert Reverie.load(path).step == 75
    model.train(["a b"])
    with pytest.raises(ReverieError, match=r"\b3\b"):
        model.save(path)
    run = Run.from_model(model)
    with pytest.raises(ReverieError, match=r"\b3\b"):
        Saved.from_bytes(
            compress_document(serialize_run(run, serialize_facts(run.fact_set))), "run.reverie"
        )


def test_to_bytes_with_impossible_split_is_refused():
    with pytest.raises(ReverieError, match="cannot hold out"):
        Saved(Run(built_in("addition"), split=HeldOut("file"))).to_bytes()
