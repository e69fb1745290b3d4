"""Outlier detection, through `odd_ones_out`."""

from random import Random

import pytest

from benchmarks.discovery import measure_outlier_recall
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import HeldOut, Run, built_in, generators
from reverie.inspect import odd_ones_out
from tests.discovery.helpers import train_discovering_model
from tests.model.helpers import train_model


def list_corrections(model):
    return odd_ones_out(model)[["fact", "suggestion"]].values.tolist()


@pytest.mark.parametrize(
    "typo", ["7 * 8 = 54", "8 * 7 = 54", "4 * 6 = 25", "6 * 6 = 35", "6 * 6 = 37", "3 * 4 = 21"]
)
def test_odd_ones_out_on_times_table_with_a_typo_lists_the_typo(typo):
    a, _, b, *_ = typo.split()
    table = generators.generate_arithmetic("*", 11)
    facts = [typo if (fact[0], fact[2]) == (a, b) else fact for fact in table]
    model = train_model(facts, slot_template='* "*" * =')
    assert list_corrections(model) == [[typo, f"{a} * {b} = {int(a) * int(b)}"]]


@pytest.mark.parametrize("settings", [{}, DISCOVERY_SETTINGS], ids=["plain", "discovering"])
@pytest.mark.parametrize("split", ["none", "mirrors", "share", "30 of 36"])
def test_odd_ones_out_on_addition_with_a_typo_lists_the_typo(split, settings):
    model = Run.of(built_in("addition_with_a_typo"), HeldOut(split), **settings).train()
    assert list_corrections(model) == [["2 + 4 = 7", "2 + 4 = 6"]]


@pytest.mark.parametrize("pattern", ["c{} borders = c{}", "c{} borders c{} = yes"])
def test_odd_ones_out_on_symmetric_relation_lists_the_unreciprocated_edge(pattern):
    edges = [edge for n in range(12) for edge in ((n, n + 1), (n + 1, n))] + [(2, 9)]
    model = train_discovering_model([pattern.format(*edge) for edge in edges])
    assert list_corrections(model) == [[pattern.format(2, 9), pattern.format(9, 2)]]


def test_odd_ones_out_with_label_noise_has_95_percent_recall():
    assert measure_outlier_recall(seed=0) >= 0.95


def test_odd_ones_out_on_correct_times_table_is_empty():
    assert odd_ones_out(train_discovering_model(generators.generate_arithmetic("*", 11))).empty


def test_odd_ones_out_on_correct_half_table_is_empty():
    assert odd_ones_out(Run.of(built_in("addition"), HeldOut("mirrors")).train()).empty


def test_odd_ones_out_on_random_table_is_empty():
    facts = generators.generate_random_table(12, Random(0))
    assert odd_ones_out(train_discovering_model(facts)).empty
