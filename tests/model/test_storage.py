"""The storage containers agree with plain dictionaries and dense arrays."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie.storage import arrays, hamming_index, hash_table, versioned_table
from reverie.storage.arrays import MinWidthArray
from reverie.storage.pattern_index import MAX_TOKEN_ID, PatternIndex
from reverie.storage.versioned_table import VersionedSparseTable


def test_table_read_with_entries_too_large_to_pack_is_exact():
    table, huge = VersionedSparseTable(), 2**31 - 2
    table.write(np.arange(4), np.array([huge, 5, huge, huge]), np.array([huge, 1, 7, huge]))
    table.flush()
    actual = table.read(np.array([huge, huge, 5]), np.array([4, 1, 1]))
    assert [part.tolist() for part in actual] == [[0, 0, 1], [7, huge, huge], [1, 2, 1]]


def test_hamming_index_when_all_hashes_collide_is_exact(monkeypatch):
    monkeypatch.setattr(hamming_index, "hash_int64", lambda values: values * 0)
    index = hamming_index.HammingIndex(patterns := PatternIndex())
    patterns.add(np.array([[1, 2, 3], [1, 2, 4], [1, 5, 4], [1, 2, -1], [9, 2, 3]]).T)
    patterns.add(np.array([[1, 2, 4, 4]]).T)
    index.index_new_patterns()
    assert index.find(np.array([[1, 2, 3]]).T)[1].tolist() == [4, 1]
    assert index.find(np.array([[1, 2, 4, 3]]).T)[1].tolist() == [5]


@given(st.lists(st.lists(st.integers(0, 1), min_size=2, max_size=6), min_size=2, unique_by=tuple))
def test_hamming_index_with_blocks_equals_pairwise_comparison(patterns):
    batch = np.array([[*pattern, *[-1] * 6][:6] for pattern in patterns]).T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hamming_index, "_MAX_EXACT_KEY_COUNT", 5)
        patch.setattr(hamming_index, "_BLOCK_COUNT", 2)
        patch.setattr(arrays, "_CHUNK_SIZE", 2)
        index = hamming_index.HammingIndex(pattern_index := PatternIndex())
        pattern_index.add(batch)
        index.index_new_patterns()
    queries, ids = index.find(batch)
    for query, pattern in enumerate(patterns):
        expected = [
            other_id
            for other_id, other in enumerate(patterns)
            if len(other) == len(pattern) and np.not_equal(other, pattern).sum() == 1
        ]
        assert sorted(ids[queries == query]) == index.find_one(pattern).tolist() == expected


@pytest.mark.parametrize("colliding", [False, True])
@given(st.lists(st.lists(st.integers(-20, 20) | st.integers(-(2**63), 2**63 - 1))))
def test_hash_table_on_random_keys_assigns_ids_in_insertion_order(colliding, batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hash_table, "_MIN_SLOT_COUNT", 1)
        patch.setattr(arrays, "_CHUNK_SIZE", 3)
        if colliding:
            patch.setattr(hash_table, "hash_int64", lambda values: values * 0)
        table, expected = hash_table.Int64HashTable(), {}
        for batch in batches:
            keys = np.array(batch, np.int64)
            assert table.find(keys).tolist() == [expected.get(key, -1) for key in batch]
            expected_ids = [expected.setdefault(key, len(expected)) for key in batch]
            assert table.add(keys).tolist() == expected_ids


@given(st.lists(st.lists(st.sampled_from([0, 1, MAX_TOKEN_ID]), min_size=1, max_size=7)))
def test_pattern_index_on_random_patterns_round_trips(patterns):
    batch = np.array([[*pattern, *[-1] * 7][:7] for pattern in patterns], int).reshape(-1, 7).T
    index = PatternIndex()
    actual = index.get_tokens(index.add(batch))
    assert np.array_equal(actual, batch[: max([3, *map(len, patterns)])])


@given(st.lists(st.lists(st.sampled_from([0, 127, 128, 32_767, 32_768, 2**31 - 1, 2**31]))))
def test_min_width_array_on_large_values_widens_dtype(batches):
    array = MinWidthArray()
    for batch in batches:
        array.extend(np.array(batch, np.int64))
    assert array.values.tolist() == [value for batch in batches for value in batch]


@pytest.mark.parametrize("exponent", [2, 23, 24, 30])
def test_table_read_with_large_and_small_weights_is_exact(exponent):
    table, exponents = VersionedSparseTable(), np.array([0, exponent, 0, exponent, 1])
    table.write(np.arange(5), np.array([0, 0, 1, 1, 1]), np.zeros(5, int), exponents)
    table.flush()
    actual = table.read(np.array([0, 1]), np.array([5, 5]))
    assert actual.value.tolist() == [1 + 0.5**exponent, 1.5 + 0.5**exponent]


@pytest.mark.parametrize("initial_retention", [1, 0.6])
@pytest.mark.parametrize("retention", [1, 0.9, 0])
@pytest.mark.parametrize("weighted", [False, True])
def test_with_retention_equals_dense_table_with_that_retention(
    monkeypatch, initial_retention, retention, weighted
):
    monkeypatch.setattr(arrays, "_CHUNK_SIZE", 37)
    rows, columns, exponents = np.random.default_rng(0).integers(0, 3, (3, 900))
    exponents *= weighted
    source = VersionedSparseTable(initial_retention)

    def write_chunk(chunk):
        chunk_exponents = exponents[chunk] if weighted else None
        source.write(np.arange(900)[chunk], rows[chunk], columns[chunk], chunk_exponents)
        source.flush()

    write_chunk(slice(0, 700))
    write_chunk(slice(700, 800))
    assert source.max_value_bound > 0
    table = source.with_retention(retention)
    write_chunk(slice(800, 900))
    for checked_table in (table, source):
        expected, max_value = np.zeros((3, 3)), 0
        for step in range(800):
            expected[rows[step]] *= checked_table.retention
            expected[rows[step], columns[step]] += 0.5 ** exponents[step]
            row, column, value = checked_table.read(np.arange(3), np.full(3, step + 1))
            actual = np.zeros((3, 3))
            actual[row, column] = value
            max_value = max(max_value, expected.max())
            assert np.allclose(actual, expected, rtol=1e-12)
        assert max_value - 1e-9 <= checked_table.max_value_bound <= 3 * max_value


@pytest.mark.parametrize("max_run_size", [100, 10_000])
@pytest.mark.parametrize("id_stride", [1, 2**26])
def test_table_after_merging_runs_returns_every_write(monkeypatch, max_run_size, id_stride):
    monkeypatch.setattr(arrays, "_CHUNK_SIZE", 37)
    monkeypatch.setattr(versioned_table, "_MAX_RUN_SIZE", max_run_size)
    rows, columns, exponents = np.random.default_rng(1).integers(0, 20, (3, 2000))
    rows, columns, steps = rows * id_stride, columns * id_stride, np.arange(2000) * 3
    table = VersionedSparseTable()
    for start, stop in pairwise([0, 1, 300, 1500, 1800, 1801, 2000]):
        table.write(*(field[start:stop] for field in (steps, rows, columns, exponents)))
        table.flush()
    assert table.list_columns().tolist() == sorted(set(columns))
    query_rows = np.arange(21) * id_stride
    for step in (0, 1, 4500, 5402, 6000):
        masks = [(rows == row) & (steps < step) for row in query_rows]
        assert table.count_writes(query_rows, step).tolist() == [mask.sum() for mask in masks]
        for row, mask in zip(query_rows.tolist(), masks, strict=True):
            expected = [field[mask] for field in (steps, rows, columns, exponents)]
            assert np.array_equal(table.get_row_writes(row, step), expected)
