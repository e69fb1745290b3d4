"""Carries a user's changes over from one state of a watched model to a later one."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from reverie import Settings
from reverie.data import FactSet, Run

WATCHED_PARAMETER = "live"
"""Marks a URL whose run is the output of `strip_facts`. Its value is the step, or "end"."""
_FACT_SET_FIELDS = ("name", "templates", "example", "tests")
_RUN_FIELDS = ("split", "epochs", "accepted")
# Symmetry flags and binding rules name their templates, so these are only valid together.
_TEMPLATE_SETTINGS = ("slot_template", "slot_binding_symmetric", "slot_binding_rule")


def has_same_facts(first: Run, second: Run) -> bool:
    """Return whether two runs have the same facts and text before their splits and edits."""
    one, other = first.fact_set, second.fact_set
    return (one.facts, one.text_segments) == (other.facts, other.text_segments)


def strip_facts(edited: Run, watched: Run) -> Run:
    """Return the changes that lead from `watched` to `edited`, as a run with no facts."""
    empty = FactSet.from_tokens(watched.fact_set.name, ())
    return rebase_run(edited, watched, replace(watched, fact_set=empty))


def rebase_run(edited: Run, old: Run, new: Run) -> Run:
    """Return `new` with the changes that lead from `old` to `edited`, which win a conflict.

    If `edited` has other facts than `old`, it is returned as it is.

    Raises:
        ReverieError: If the merged settings are invalid.
    """
    if edited == old:
        return new
    if not has_same_facts(edited, old):
        return edited
    has_old_edits = edited.edits[: len(old.edits)] == old.edits
    return replace(
        new,
        fact_set=_rebase_fact_set(edited.fact_set, old.fact_set, new.fact_set),
        settings=_rebase_settings(edited.settings, old.settings, new.settings),
        edits=new.edits + edited.edits[len(old.edits) :] if has_old_edits else edited.edits,
        muted=(new.muted - (old.muted - edited.muted)) | (edited.muted - old.muted),
        **_find_changes(edited, old, _RUN_FIELDS),
    )


def _rebase_fact_set(edited: FactSet, old: FactSet, new: FactSet) -> FactSet:
    changes = _find_changes(edited, old, _FACT_SET_FIELDS)
    # `replace` computes the digest again, which reads every fact.
    return replace(new, origin=(), **changes) if changes else new


def _rebase_settings(edited: Settings, old: Settings, new: Settings) -> Settings:
    if old == new:
        return edited
    changes = _find_changes(edited, old, (field.name for field in fields(old) if field.init))
    if not changes.keys().isdisjoint(_TEMPLATE_SETTINGS):
        changes |= {name: getattr(edited, name) for name in _TEMPLATE_SETTINGS}
    return replace(new, **changes)


def _find_changes(edited: object, old: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(edited, name)) != getattr(old, name)}
