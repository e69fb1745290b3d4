"""Reverie: a pool of cells that learns token sequences online and binds variables."""

from importlib import import_module
from typing import TYPE_CHECKING

from reverie.cells.registry import register_cell_type
from reverie.cells.types import (
    COMPOSED,
    CONTEXT,
    CONTEXT_MATCH_ACTIVATION_BOOST,
    OPERATOR,
    PAIR,
    SENSORY,
    SLOT,
    TRACE,
    VECTOR,
    CellType,
)
from reverie.core.binding_rules import register_binding_rule
from reverie.core.plugins import PluginError, load_plugin
from reverie.core.setting_specs import AUTO, SettingError
from reverie.core.settings import Settings
from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.core.tokens import tokenise
from reverie.data.readers.dispatch import read_facts
from reverie.data.readers.result import AmbiguousFileError
from reverie.discovery.laws.registry import register_law
from reverie.errors import ReverieError
from reverie.model.prediction import Prediction
from reverie.model.reverie import Reverie

if TYPE_CHECKING:
    from reverie.contract.checker import ContractError, check_plugin
    from reverie.experiments.learners import register_learner

# These are imported on first use, which shortens the startup of every command.
_LAZY_EXPORT_MODULES = {
    "ContractError": "reverie.contract.checker",
    "check_plugin": "reverie.contract.checker",
    "register_learner": "reverie.experiments.learners",
}

__all__ = [
    "AUTO",
    "COMPOSED",
    "CONTEXT",
    "CONTEXT_MATCH_ACTIVATION_BOOST",
    "OPERATOR",
    "PAIR",
    "SENSORY",
    "SLOT",
    "SLOT_WILDCARD",
    "TRACE",
    "VECTOR",
    "AmbiguousFileError",
    "CellType",
    "ContractError",
    "PluginError",
    "Prediction",
    "Reverie",
    "ReverieError",
    "SettingError",
    "Settings",
    "Template",
    "check_plugin",
    "load_plugin",
    "read_facts",
    "register_binding_rule",
    "register_cell_type",
    "register_law",
    "register_learner",
    "tokenise",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY_EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_EXPORT_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_EXPORT_MODULES})
