"""Run files, links, the content store, CSV and scripts, with valid and damaged input."""

import csv
import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import Reverie, ReverieError, Settings
from reverie.data import Change, FactSet, HeldOut, Run, Saved, built_in, make_link, read_link
from reverie.data.exports import build_python_script, format_csv
from reverie.data.serialization.compression import compress_document
from reverie.data.serialization.content_store import ContentStore
from reverie.data.serialization.links import encode_run
from reverie.data.serialization.schema import deserialize_run, serialize_facts, serialize_run
from tests.model.helpers import assert_same_answers, train_model
from tests.strategies import TOKENS, fact_lists, model_settings, probes

FIXTURES = Path(__file__).parent / "saved"
ADDITION_RUN = Run.of(built_in("addition"), HeldOut("mirrors"))
LARGE_RUN = Run.of(FactSet.of("large", [f"a{n} = b{n * n % 1009}" for n in range(3000)]))

training_calls = st.one_of(
    st.tuples(st.just("train"), fact_lists.map(lambda facts: facts[:4])),
    st.tuples(
        st.just("train_text"), st.text("ab \n", max_size=12), st.sampled_from(["char", "word"])
    ),
    st.tuples(st.just("observe"), TOKENS),
    st.tuples(st.just("end_fact")),
)


@st.composite
def saved_runs(draw):
    facts = draw(fact_lists)
    fact_set = FactSet.of(draw(st.text('aé<>&"', min_size=1)), [*facts, ("New York", '"', "<b>")])
    run = Run(
        fact_set,
        Settings(**draw(model_settings())),
        HeldOut("share", seed=draw(st.integers(0, 9))),
        2,
    )
    run = Change(remove=facts[0], teach="x y", mute="pair", tuned_to="1 =", accept="x").apply(run)
    step = draw(st.none() | st.integers(0, run.syllabus.token_count))
    return Saved(run, step, {"window": draw(st.text()), "_tab": "cells"}, "debugger")


@given(st.lists(training_calls, max_size=10), model_settings())
def test_load_of_saved_model_predicts_and_trains_identically(tmp_path_factory, calls, settings):
    model, path = Reverie(**settings), tmp_path_factory.getbasetemp() / "m.reverie"
    for name, *arguments in calls:
        getattr(model, name)(*arguments)
    model.save(path)
    loaded = Reverie.load(path)
    questions = [*probes([("1", "+", "2", "=", "3")]), "ab a", "a", "="]
    assert loaded.settings == model.settings
    assert_same_answers(loaded.at(model.step // 2), model.at(model.step // 2), questions)
    for instance in (model, loaded):
        instance.observe("1")
    assert_same_answers(loaded, model, questions)


@given(saved_runs())
def test_file_and_link_of_edited_run_round_trip(saved):
    assert Saved.from_bytes(saved.to_bytes(), "f") == saved
    assert (
        read_link(make_link(saved, "https://example.invalid/app"), ContentStore(Path("absent")))
        == saved
    )


def test_link_of_large_run_requires_store_within_quota(tmp_path):
    store = ContentStore(tmp_path / "local")
    assert not encode_run(LARGE_RUN, store).is_portable
    link = make_link(Saved(LARGE_RUN), store=store)
    assert len(link) < 1000
    assert read_link(link, store).run == LARGE_RUN
    with pytest.raises(ReverieError, match="Ask for the saved file"):
        read_link(link, ContentStore(tmp_path / "other"))
    with pytest.raises(ReverieError, match="is full"):
        encode_run(LARGE_RUN, ContentStore(tmp_path / "full", quota_mb=0.001))
    assert encode_run(
        Run.of(built_in("clock_addition", 97)), ContentStore(tmp_path / "full", 0)
    ).is_portable


@pytest.mark.parametrize(
    ("change", "expected_error"),
    [
        ({"version": 99}, "newer Reverie"),
        ({"epochs": 0}, "epochs must be"),
        ({"settings": {"forgetting": 2}}, "forgetting must be"),
        ({"facts": {"built_in": ["clock_addition", 10**9]}}, "clock size"),
        ({"held_out": {"kind": "file"}}, "cannot hold out"),
        ({"format": "other"}, "not a saved Reverie run"),
        ({"view": {"step": 106}}, "from 0 to 105"),
        ({"view": {"fields": {"window": 1}}}, r"Expected `str`.*\$\.view\.fields"),
        ({"view": {"zoom": 2}}, "unknown field `zoom`"),
        ({"x" * 1000: 1}, "^.{,200}$"),
        ({"\ud800": 1}, "damaged"),
        ({"edits": [[None]]}, r"\$\.edits\[0\]"),
        ({"muted": [["neuron", None]]}, 'cell type "neuron" is not loaded'),
        ({"facts": {"built_in": ["addition", 5]}}, "arguments"),
        ({"facts": {"name": "x"}}, r"\$\.facts.*missing required field `templates`"),
    ],
)
def test_from_bytes_with_invalid_field_raises_error_naming_it(change, expected_error):
    with pytest.raises(ReverieError, match=expected_error):
        Saved.from_bytes(
            compress_document(
                serialize_run(ADDITION_RUN, serialize_facts(ADDITION_RUN.fact_set)) | change
            ),
            "f",
        )


def test_file_and_link_when_truncated_are_refused():
    content, link = Saved(ADDITION_RUN).to_bytes(), make_link(Saved(ADDITION_RUN))
    for length in range(0, len(content), 7):
        with pytest.raises(ReverieError, match=r"not a saved|cut short"):
            Saved.from_bytes(content[:length], "f")
    for length in range(0, len(link), 7):
        with pytest.raises(ReverieError, match="link"):
            read_link(link[:length])


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 40)
    | st.floats()
    | st.sampled_from(["", "*", "slot", "fact"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["stored", "built_in", "kind"]), inner)
    ),
)


@given(st.data())
def test_deserialize_run_with_mutated_field_trains_or_raises_reverie_error(data):
    for _ in range(8):
        document = parent = serialize_run(ADDITION_RUN, serialize_facts(ADDITION_RUN.fact_set))
        key = data.draw(st.sampled_from(sorted(parent)))
        while isinstance(parent[key], dict) and data.draw(st.booleans()):
            parent = parent[key]
            key = data.draw(st.sampled_from(sorted(parent)))
        parent[key] = data.draw(json_values)
        try:
            outcome = deserialize_run(document, ContentStore().get).train().predict("1 + 2 =").basis
        except ReverieError as error:
            outcome = str(error)
        assert outcome


@given(st.text() | st.text("?&=%run[]:/H4sIA"))
def test_read_link_with_arbitrary_text_is_refused(text):
    with pytest.raises(ReverieError, match="link"):
        read_link(text)


def test_save_on_full_disk_keeps_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "m.reverie"
    train_model(["a b"]).save(path)
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(ReverieError, match="No space left"):
        train_model(["a c"]).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert Reverie.load(path).generate("a") == ["b"]


def test_load_of_version_1_file_and_link_restores_run():
    for saved in (
        Saved.load(FIXTURES / "v1.reverie"),
        read_link((FIXTURES / "v1.link").read_text()),
    ):
        assert (saved.step, saved.fields["window"], saved.page) == (40, "2 + 1 =", "debugger")
        run = saved.run
        assert (run.epochs, len(run.syllabus.taught), len(run.muted)) == (2, 22, 1)
        prediction = saved.run.train().predict("2 + 1 =")
        assert (prediction.token, prediction.basis) == ("3", "mirrored")
        assert prediction.votes.vote[0] == pytest.approx(102 * 0.1 * 1.5)


def test_built_in_for_each_name_matches_recorded_digest():
    for line in (FIXTURES / "built-in.digests").read_text().splitlines():
        name, digest = line.split()
        assert built_in(name).digest.startswith(digest)


def test_format_csv_with_formula_prefix_escapes_cell():
    tokens = ["=", "+", "=1+1", "@x", "-", "- 1", " =2", "-2", "a;=1", "é"]
    text = format_csv(pd.DataFrame({"=": tokens}))
    cells = [row[0] for row in csv.reader(io.StringIO(text))]
    assert cells == ["'=", *(f"'{token}" for token in tokens[:7]), "-2", "a;=1", "é"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "run",
    [
        replace(Change(mute="trace", teach='"a b" + 1 = "\'"').apply(ADDITION_RUN), epochs=2),
        LARGE_RUN,
    ],
)
def test_build_python_script_when_executed_prints_same_scores(tmp_path, run):
    run, question = run.with_settings(forgetting=0.5), run.fact_set.example
    Saved(run).save(tmp_path / "run.reverie")
    output = subprocess.check_output(
        [sys.executable, "-c", build_python_script(run, question, 120)], cwd=tmp_path, text=True
    )
    assert str(run.train().at(120).predict(question).scores) in output
