"""The switches for what the model is left to discover."""

from explorer.hosts.controls.elements import Element, MultiSelect, Note, Switch
from explorer.runtime.workspace import get_discovery_names
from explorer.session.session import Session
from explorer.ui.actions import SetDiscovery
from reverie.core.setting_specs import LAW_SWITCHES, SETTING_SPECS
from reverie.core.settings import DISCOVERY_SETTINGS

_LABELS = {name: SETTING_SPECS[name].label for name in DISCOVERY_SETTINGS} | {
    "slot_binding_symmetric": "Symmetry"
}
_HELP = (
    "The model looks for templates, symmetry and laws in the facts, instead of being told. "
    "More settings switches each part. "
    + " ".join(f"**{_LABELS[name]}**: {SETTING_SPECS[name].help}" for name in LAW_SWITCHES)
    + " In Python: `Reverie.discovering()`."
)


def declare_discovery_switch(session: Session) -> list[Element]:
    """Return the switch for all of discovery, and name the parts if only some are on."""
    names = get_discovery_names(session.run.settings)
    is_all = len(names) == len(_LABELS)
    switch = Switch(
        "discover all",
        "Discover everything",
        is_all,
        lambda is_on: SetDiscovery([*_LABELS] if is_on else []),
        _HELP,
    )
    note = ""
    if names and not is_all:
        labels = ", ".join(_LABELS[name].lower() for name in names)
        note = f"It discovers only these: {labels}. More settings has the rest."
    return [switch, Note(note, switch.key)]


def declare_discovery_chips(session: Session) -> list[Element]:
    """Return a chip for each part of discovery."""
    names = get_discovery_names(session.run.settings)
    chips = MultiSelect("discover parts", "What to discover", names, SetDiscovery, options=_LABELS)
    return [chips, Note(error_keys=chips.key)]
