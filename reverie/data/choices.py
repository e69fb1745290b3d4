"""The registered names that a setting accepts."""

from reverie.cells.types import CELL_TYPES
from reverie.core.binding_rules import BINDING_RULES
from reverie.discovery.laws.spec import LAWS


def list_choices(setting_name: str) -> list[str]:
    """Return the names that the setting `setting_name` accepts. Other settings have none."""
    match setting_name:
        case "slot_binding_rule":
            return list(BINDING_RULES.get_names())
        case "extra_cell_types":
            return CELL_TYPES.get_plugin_names()
        case "extra_laws":
            return LAWS.get_plugin_names()
    return []
