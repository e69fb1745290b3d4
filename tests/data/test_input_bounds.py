"""Input beyond a limit raises ReverieError with a short message."""

from fractions import Fraction

import pytest

from reverie import Reverie, ReverieError
from reverie.data import HeldOut, Recipe, Run, Saved, built_in
from reverie.data.readers.dispatch import read_bytes
from reverie.data.serialization.compression import compress_document
from reverie.data.serialization.content_store import ContentStore
from reverie.data.serialization.schema import serialize_facts, serialize_run


@pytest.mark.parametrize(
    "value",
    [10**400, -(10**400), 10**5000, Fraction(10**5000, 3)],
    ids=["overflow", "negative", "unprintable", "fraction"],
)
@pytest.mark.parametrize(
    ("create", "parameter"),
    [
        (Reverie, "forgetting"),
        (Reverie, "initial_cells"),
        (HeldOut, "share"),
        (HeldOut, "seed"),
        (Recipe, "skip"),
    ],
)
def test_parameter_with_huge_number_raises_short_error(create, parameter, value):
    with pytest.raises(ReverieError, match=rf"^{parameter} must be .{{,120}}$"):
        create(**{parameter: value})


def generate_mutations(node, value):
    """Yield a copy of the JSON value `node` for each leaf, with that leaf set to `value`."""
    if isinstance(node, dict):
        for key, child in node.items():
            yield from (node | {key: mutated} for mutated in generate_mutations(child, value))
    elif isinstance(node, list | tuple) and node:
        yield from ([mutated, *node[1:]] for mutated in generate_mutations(node[0], value))
    elif isinstance(node, int | float):
        yield value


def test_load_with_huge_number_in_any_numeric_field_is_refused():
    run = Run.of(built_in("addition"))
    document = serialize_run(run, serialize_facts(run.fact_set)) | {"view": {"step": 1}}
    mutations = list(generate_mutations(document, 10**400))
    assert len(mutations) > 10
    for mutation in mutations:
        with pytest.raises(ReverieError, match=r"^.{,200}$"):
            Saved.from_bytes(compress_document(mutation), "run.reverie")


def test_store_with_huge_quota_is_refused(monkeypatch):
    monkeypatch.setenv("REVERIE_STORE_MB", "9" * 5000)
    with pytest.raises(ReverieError, match="REVERIE_STORE_MB must be"):
        ContentStore()


@pytest.mark.parametrize(
    ("name", "template", "max_length", "message"),
    [
        ("facts.txt", "1 = 2\n{} = 3\n", 10_000 - len(" = 3"), "10,000 characters"),
        ("facts.csv", "name,answer\na,b\nc,d\n{},e\n", 131_072, "131072"),
    ],
)
def test_read_bytes_enforces_documented_length_limit(name, template, max_length, message):
    reading = read_bytes(template.format("x" * max_length).encode(), name)
    assert len(reading.facts[-1][0]) == max_length
    with pytest.raises(ReverieError, match=message):
        read_bytes(template.format("x" * (max_length + 1)).encode(), name)
