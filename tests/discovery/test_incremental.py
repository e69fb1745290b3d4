"""The row index, the feasibility bound, and discovery one fact at a time."""

from random import Random

import numpy as np
import pytest

from benchmarks.inputs import generate_sums
from reverie import Reverie
from reverie.data import built_in, generators
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.additive_solver import can_be_significant, fit_additive
from reverie.discovery.row_index import RowIndex, find_first_indices
from reverie.inspect.discoveries import list_discoveries, list_discovery_events
from reverie.storage.hash_table import MISSING
from reverie.storage.pattern_index import MAX_TOKEN_ID
from tests.discovery.helpers import train_discovering_model


@pytest.mark.parametrize("width", [1, 2, 3, 4, 6])
def test_row_index_with_mixed_batch_sizes_matches_dictionary(width):
    rng, index = np.random.default_rng(width), RowIndex()
    token_ids = np.array([0, 1, 256, MAX_TOKEN_ID, -1], np.int32)
    all_rows = rng.choice(token_ids[:-1], (400, width))
    first_indices = {}
    expected = [first_indices.setdefault(tuple(row), i) for i, row in enumerate(all_rows.tolist())]
    assert find_first_indices(all_rows).tolist() == expected
    for rows in np.split(all_rows, [1, 3, 60, 61, 62, 70, 200, 201]):
        index.extend(rows)
        queries = rng.choice(token_ids, (rng.choice([5, 50]), width))
        row_count = int(rng.integers(len(index.first_indices) + 1))
        found = [first_indices.get(tuple(query), row_count) for query in queries.tolist()]
        assert index.find(queries, row_count).tolist() == [
            position if position < row_count else MISSING for position in found
        ]
    assert index.first_indices.values.tolist() == expected


def test_feasibility_bound_on_sparse_tables_never_excludes_additive_law():
    outcomes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        modulus, sign = rng.integers(5, 12), rng.choice([1, -1])
        values = np.unique(rng.integers(modulus, size=(rng.integers(8, 24), 2)), axis=0)
        facts = FactArrays(values, values @ [1, sign] % modulus, np.arange(len(values)))
        outcomes.add((can_be_significant(facts), fit_additive(facts).law is not None))
    assert outcomes == {(False, False), (True, False), (True, True)}


@pytest.mark.parametrize(
    "facts",
    [
        [*generate_sums(125, 13), "3 + 3 = 1", "40 + 1 = 41"],
        generators.add_label_noise(built_in("shuffled_clock").facts, 0.05, Random(0)),
        [
            fact
            for n in range(4, 70)
            for fact in (f"p{n} grandfather = p{n // 4}", f"p{n} father = p{n // 2}")
        ],
    ],
    ids=["sums", "noisy clock", "family"],
)
@pytest.mark.slow
def test_discovery_one_fact_at_a_time_matches_rewound_bulk_model(facts):
    bulk_model, model = train_discovering_model(facts), Reverie.discovering()
    for fact in facts:
        model.train([fact])
        assert list_discoveries(model) == list_discoveries(bulk_model.at(model.step))
    assert list_discovery_events(model) == list_discovery_events(bulk_model)
