"""The help text and the action that the controls of settings have in common."""

from collections.abc import Callable

from explorer.ui.actions import Action, ChangeSettings
from reverie.core.setting_specs import SettingSpec


def format_help(spec: SettingSpec, instructions: str = "") -> str:
    """Return the help of `spec`, then `instructions`, then the setting's name in Python."""
    return f"{spec.help}{instructions} In Python: `{spec.name}`."


def bind_setting(spec: SettingSpec) -> Callable[[object], Action]:
    """Return a function that builds the action that gives `spec` a new value."""
    return lambda new: ChangeSettings({spec.name: new})
