"""Parses `slot_binding_symmetric` and `slot_binding_rule`, and keeps the two consistent.

Both describe the key of a template: `slot_binding_symmetric=True` is the rule `"sorted"`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from reverie.core.binding_rules import BINDING_RULES, ORDERED, SORTED
from reverie.core.setting_specs import AUTO
from reverie.core.templates import Template
from reverie.errors import ReverieError, make_value_error

Symmetry = bool | Literal["auto"]
SymmetrySetting = Symmetry | dict[str, Symmetry]
RuleSetting = str | dict[str, str] | None

RULES_BY_SYMMETRY: Mapping[Symmetry, str] = {False: ORDERED, True: SORTED}
"""The rules that `slot_binding_symmetric` can express by itself."""


def parse_symmetry(symmetry: Any, templates: Sequence[Template] | None) -> SymmetrySetting:
    """Return a validated copy of `symmetry`. `templates` is None if they are to be discovered."""
    flags = symmetry.values() if isinstance(symmetry, Mapping) else [symmetry]
    if not all(
        isinstance(flag, bool) or (isinstance(flag, str) and flag == AUTO) for flag in flags
    ):
        requirement = "True, False, 'auto' or a mapping from template to one of those"
        raise make_value_error("slot_binding_symmetric", requirement, symmetry)
    if not isinstance(symmetry, Mapping):
        return AUTO if symmetry == AUTO else bool(symmetry)
    return _parse_template_keys("slot_binding_symmetric", symmetry, templates)


def parse_rule(rule: Any, templates: Sequence[Template] | None) -> RuleSetting:
    """Return a validated copy of `rule`. `templates` is None if they are to be discovered."""
    if rule is None:
        return None
    for name in rule.values() if isinstance(rule, Mapping) else [rule]:
        if not isinstance(name, str):
            requirement = "the name of a registered rule, or a mapping from template to name"
            raise make_value_error("slot_binding_rule", requirement, rule)
        BINDING_RULES.get(name)
    if isinstance(rule, Mapping):
        return _parse_template_keys("slot_binding_rule", rule, templates) or None
    return str(rule)


def merge_rule_into_symmetry(symmetry: SymmetrySetting, rule: RuleSetting) -> SymmetrySetting:
    """Return `symmetry` with True for each template whose `rule` is `"sorted"`.

    `"auto"` is returned unchanged, because it applies only to templates that have no rule.

    Raises:
        ReverieError: If the two settings give one template different rules.
    """
    if rule is None or symmetry == AUTO:
        return symmetry
    flags = symmetry.items() if isinstance(symmetry, dict) else []
    pairs = [(flag, get_template_value(rule, key)) for key, flag in flags]
    if symmetry is True:
        pairs = [(True, name) for name in (rule.values() if isinstance(rule, dict) else [rule])]
    for flag, name in pairs:
        if name and flag != AUTO and flag != (name == SORTED):
            raise ReverieError(
                f"slot_binding_symmetric={symmetry!r} contradicts slot_binding_rule={rule!r}. "
                "A template is symmetric only if its rule is 'sorted'. Omit one of the two."
            )
    if symmetry is True or rule == SORTED:
        return True
    keys = [key for key, name in rule.items() if name == SORTED] if isinstance(rule, dict) else []
    return {**dict(flags), **dict.fromkeys(keys, True)} if keys else symmetry


def adapt_symmetry(
    symmetry: SymmetrySetting, rule: RuleSetting, templates: Sequence[Template] | None
) -> SymmetrySetting:
    """Return the part of `symmetry` that still applies to `templates` once `rule` is set."""
    if not isinstance(rule, dict):
        return symmetry if rule is None else False
    if symmetry is True and templates is not None:
        symmetry = dict.fromkeys(map(str, templates), True)
    if not isinstance(symmetry, dict):
        return symmetry
    return {key: flag for key, flag in symmetry.items() if key not in rule} or False


def adapt_rule(
    rule: RuleSetting, symmetry: SymmetrySetting, templates: Sequence[Template] | None
) -> RuleSetting:
    """Return the part of `rule` that still applies to `templates` once `symmetry` is set.

    A rule other than ordered or sorted stays on each template whose new flag is False.
    """
    rule = drop_symmetry_rules(retain_rule(rule, templates))
    if not isinstance(symmetry, dict):
        return None if symmetry else rule
    if rule is None or not any(symmetry.values()):
        return rule
    names = rule if isinstance(rule, dict) else dict.fromkeys(map(str, templates or ()), rule)
    return {key: name for key, name in names.items() if not symmetry.get(key)} or None


def retain_rule(rule: RuleSetting, templates: Sequence[Template] | None) -> RuleSetting:
    """Return `rule` without its entries for other templates than `templates`, unless it is None."""
    if not isinstance(rule, dict) or templates is None:
        return rule
    return {key: rule[key] for key in map(str, templates) if key in rule} or None


def drop_symmetry_rules(rule: RuleSetting) -> RuleSetting:
    """Return `rule` without the names that `slot_binding_symmetric` can express."""
    redundant_names = RULES_BY_SYMMETRY.values()
    if isinstance(rule, dict):
        return {key: name for key, name in rule.items() if name not in redundant_names} or None
    return None if rule in redundant_names else rule


def get_template_value[Value](setting: Value | Mapping[str, Value], key: str) -> Value | None:
    """Return the value that `setting`, a value or a mapping, gives the template written `key`."""
    return setting.get(key) if isinstance(setting, Mapping) else setting


def _parse_template_keys[Value](
    setting_name: str, values: Mapping[Any, Value], templates: Sequence[Template] | None
) -> dict[str, Value]:
    values_by_template = {Template.parse(key): value for key, value in values.items()}
    for template in values_by_template:
        if templates is not None and template not in templates:
            raise ReverieError(
                f"{setting_name} names the template {template}, which is not in slot_template."
            )
    return {str(template): value for template, value in values_by_template.items()}
