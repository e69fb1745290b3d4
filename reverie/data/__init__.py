"""Fact sets, file readers, train and test splits, runs, and their serialization."""

from reverie.data.catalogue import built_in
from reverie.data.change import Change
from reverie.data.fact_set import FactSet
from reverie.data.readers.dispatch import read_file
from reverie.data.readers.options import Recipe
from reverie.data.run import Run
from reverie.data.serialization.links import make_link, read_link
from reverie.data.serialization.run_file import Saved
from reverie.data.splits import HeldOut

__all__ = [
    "Change",
    "FactSet",
    "HeldOut",
    "Recipe",
    "Run",
    "Saved",
    "built_in",
    "make_link",
    "read_file",
    "read_link",
]
