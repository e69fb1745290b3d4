"""Compares a student's run with the one that a challenge starts from."""

from collections.abc import Collection

from reverie import AUTO
from reverie.core.settings import SETTING_NAMES, Settings
from reverie.data import Run

CHANGEABLE_KEYS = ("facts", "epochs", "muted_cells", *SETTING_NAMES)
"""The keys that a challenge can list in `may_change`."""


def find_changed_keys(before: Run, after: Run) -> list[str]:
    """Return the `CHANGEABLE_KEYS` whose values differ between the runs `before` and `after`."""
    old_values, new_values = _get_changeable_values(before), _get_changeable_values(after)
    is_changed = {key: value != new_values[key] for key, value in old_values.items()}
    is_changed["slot_binding_symmetric"] = _has_symmetry_changed(before.settings, after.settings)
    is_changed["slot_binding_rule"] = _has_rule_changed(before.settings, after.settings)
    return [key for key in is_changed if is_changed[key]]


def find_forbidden_changes(before: Run, after: Run, may_change: Collection[str]) -> list[str]:
    """Return the keys that differ between `before` and `after`, and that `may_change` omits."""
    # Symmetry is the choice between two of the binding rules.
    implied = ["slot_binding_symmetric"] if "slot_binding_rule" in may_change else []
    return [key for key in find_changed_keys(before, after) if key not in (*may_change, *implied)]


def _get_changeable_values(run: Run) -> dict[str, object]:
    settings = run.settings
    templates = [template.elements for template in settings.templates]
    return {
        **{name: getattr(settings, name) for name in SETTING_NAMES},
        "slot_template": AUTO if settings.slot_template == AUTO else templates,
        "facts": run.edits,
        "epochs": run.epochs,
        "muted_cells": run.muted,
    }


def _has_rule_changed(before: Settings, after: Settings) -> bool:
    """Return whether a rule differs, other than by a change of symmetry or of the templates."""
    if after.slot_template == AUTO:
        expected = before.with_templates(AUTO).with_changes(
            slot_binding_symmetric=after.slot_binding_symmetric
        )
        return after.essential_binding_rule not in (
            before.essential_binding_rule,
            expected.essential_binding_rule,
        )
    pairs = [(before.resolve_template(template), template) for template in after.templates]
    return any(
        old.binding_rule != new.binding_rule
        and (new.has_opaque_keys or (old.has_opaque_keys and not after.get_symmetry(new)))
        for old, new in pairs
    )


def _has_symmetry_changed(before: Settings, after: Settings) -> bool:
    """Return whether a symmetry flag differs. Adding or removing a template changes no flag."""
    if before.slot_template == after.slot_template == AUTO:
        return before.slot_binding_symmetric != after.slot_binding_symmetric
    if after.slot_template == AUTO:
        return after.slot_binding_symmetric == AUTO != before.slot_binding_symmetric
    existing_templates = set(map(str, before.templates))
    return any(
        after.get_symmetry(template) != before.get_symmetry(template)
        for template in after.templates
        if str(template) in existing_templates or after.get_symmetry(template)
    )
