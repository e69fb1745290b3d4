"""Read-only inspection of a model: votes, writes, diagnoses, comparisons, discoveries, audits."""

from reverie.inspect.audit import find_missing_facts, odd_ones_out
from reverie.inspect.bindings import preferences
from reverie.inspect.cell_list import list_cells
from reverie.inspect.compare import disagreements, what_if
from reverie.inspect.debugger import Debugger
from reverie.inspect.discoveries import (
    derivation,
    discoveries,
    discovery_events,
    mirrored_pairs,
    positions,
    token_vectors,
)
from reverie.inspect.provenance import provenance
from reverie.inspect.score_breakdown import why, why_not

__all__ = [
    "Debugger",
    "derivation",
    "disagreements",
    "discoveries",
    "discovery_events",
    "find_missing_facts",
    "list_cells",
    "mirrored_pairs",
    "odd_ones_out",
    "positions",
    "preferences",
    "provenance",
    "token_vectors",
    "what_if",
    "why",
    "why_not",
]
