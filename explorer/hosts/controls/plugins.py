"""The controls that choose among registered binding rules, cell types and laws."""

from explorer.hosts.controls.elements import Element, MultiSelect, Note, Select
from explorer.hosts.controls.setting_inputs import bind_setting, format_help
from explorer.session.session import Session
from explorer.ui.actions import Action, ChangeSettings, SetBindingRule
from reverie import AUTO, Settings
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.binding_settings import RULES_BY_SYMMETRY
from reverie.core.setting_specs import SETTING_SPECS
from reverie.data.choices import list_choices

_CHIP_SETTINGS = ("extra_cell_types", "extra_laws")
# The options that describe a state and select no rule. A rule's name cannot have parentheses.
_DISCOVERED, _MIXED = "(discovered)", "(mixed)"
_STATE_LABELS = {_DISCOVERED: "The model decides", _MIXED: "Differs by template"}


def are_plugin_controls_prominent(session: Session) -> bool:
    """Return whether a plug-in is loaded, or a rule other than ordered or sorted is in use."""
    return (
        session.run.settings.essential_binding_rule is not None
        or not all(map(BINDING_RULES.is_built_in, BINDING_RULES.get_names()))
        or any(map(list_choices, _CHIP_SETTINGS))
    )


def get_plugin_controls_state(session: Session) -> str | None:
    """Return the rule that More settings shows, or None if the controls are prominent instead."""
    is_prominent = are_plugin_controls_prominent(session)
    return None if is_prominent else _get_selected_rule(session.run.settings)


def declare_plugin_controls(session: Session) -> list[Element]:
    """Return the choice of binding rule, and chips for any extra cell types and laws."""
    settings, spec = session.run.settings, SETTING_SPECS["slot_binding_rule"]
    value = _get_selected_rule(settings)
    options = {name: _STATE_LABELS.get(name, name) for name in (*list_choices(spec.name), value)}
    help_text = format_help(spec, " The rule `sorted` is symmetric binding.")
    elements: list[Element] = [
        Select(spec.name, spec.label, value, _build_rule_action, help_text, options=options),
        Note(error_keys=spec.name),
    ]
    for spec in map(SETTING_SPECS.__getitem__, _CHIP_SETTINGS):
        if names := list_choices(spec.name):
            chips = MultiSelect(
                spec.name,
                spec.label,
                list(getattr(settings, spec.name)),
                bind_setting(spec),
                format_help(spec),
                options={name: name for name in names},
            )
            elements += [chips, Note(error_keys=spec.name)]
    return elements


def _get_selected_rule(settings: Settings) -> str:
    """Return the rule that all templates have, or else a key of `_STATE_LABELS`."""
    rule, symmetry = settings.slot_binding_rule, settings.slot_binding_symmetric
    if isinstance(rule, str):
        return rule
    if rule is None and isinstance(symmetry, bool | str):
        return RULES_BY_SYMMETRY.get(symmetry, _DISCOVERED)
    names = {
        _DISCOVERED if settings.get_symmetry(template) == AUTO else template.binding_rule
        for template in settings.templates
    }
    return names.pop() if len(names) == 1 else _MIXED


def _build_rule_action(name: str) -> Action:
    return ChangeSettings({}) if name in _STATE_LABELS else SetBindingRule(name)
