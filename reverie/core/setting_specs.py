"""One declaration for each setting. Validation, controls, flags and sweeps all derive from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Final, Literal

from reverie.core.tokens import MAX_FACT_TOKENS
from reverie.errors import ReverieError, make_value_error
from reverie.validation import validate_float, validate_int

AUTO: Final = "auto"
MAX_EPOCHS = 100
_BOOLEANS = {"on": True, "true": True, "off": False, "false": False}
_GROUPED_DIGITS = re.compile(r"\d{1,3}(,\d{3})+")


class SettingError(ReverieError):
    """A setting has an invalid value. Front ends word the message with their own labels.

    Attributes:
        setting: The name of the setting.
        problem: The rest of the sentence after the name.
        minimum_setting: The name of another setting whose value is the lower bound, if any.
    """

    def __init__(self, setting: str, problem: str, minimum_setting: str = "") -> None:
        super().__init__(setting, problem, minimum_setting)
        self.setting, self.problem, self.minimum_setting = setting, problem, minimum_setting

    def __str__(self) -> str:
        return self.format_message(str)

    def format_message(self, get_label: Callable[[str], str]) -> str:
        """Return the message, with each setting's name replaced by `get_label(name)`."""
        bound = self.minimum_setting and f"must be at least {get_label(self.minimum_setting)} "
        return f"{get_label(self.setting)} {bound}{self.problem}"


def make_setting_error(name: str, requirement: str, value: object) -> SettingError:
    """Return an error that says that the setting `name` must be `requirement`, not `value`."""
    return SettingError(name, str(make_value_error("", requirement, value)).lstrip())


@dataclass(frozen=True)
class SettingSpec:
    """How a setting is named, explained, limited and parsed."""

    name: str
    """The keyword in Python, and the key in files and links."""
    label: str
    help: str
    kind: Literal["int", "float", "switch", "symmetry", "templates", "rule", "names"]
    minimum: float = 0
    maximum: float = 0
    step: float | None = None
    """The increment of a numeric control."""
    is_optional: bool = False
    """Whether None, meaning no limit, is allowed."""
    sweep_values: str = ""
    """The values that a sweep suggests. Empty if the setting cannot be swept."""

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("int", "float")

    @property
    def names_plugins(self) -> bool:
        """Whether the value consists of registered names."""
        return self.kind in ("rule", "names")

    def validate(self, value: object) -> Any:
        """Return `value` as the type of this setting, if that is a number, a switch or names.

        Raises:
            SettingError: If `value` has the wrong type or is out of range.
        """
        if self.kind == "switch" and not isinstance(value, bool):
            raise make_setting_error(self.name, "True or False", value)
        if self.kind == "names":
            if not isinstance(value, list | tuple) or not all(isinstance(n, str) for n in value):
                raise make_setting_error(self.name, "a list of registered names", value)
            return tuple(dict.fromkeys(value))
        if not self.is_numeric or (value is None and self.is_optional):
            return value
        try:
            if self.kind == "int":
                return validate_int("", value, int(self.minimum), int(self.maximum))
            return validate_float("", value, self.minimum, self.maximum)
        except ReverieError as error:
            raise SettingError(self.name, str(error).lstrip()) from None

    def parse(self, text: str) -> Any:
        """Return the value that a user means by `text`, such as `0.1`, `on` or `no limit`.

        Templates are separated by semicolons, and names by semicolons or commas. Neither the range
        nor the registration of a name is checked.

        Raises:
            SettingError: If `text` is not a value of this setting's kind.
        """
        word = text.strip().lower()
        if self.kind in ("templates", "symmetry") and word == AUTO:
            return AUTO
        if self.kind == "templates":
            return [template for template in text.split(";") if template.strip()]
        if self.kind == "rule":
            return _parse_rule(text)
        if self.kind == "names":
            names = [] if word == "none" else re.split("[;,]", text)
            return tuple(filter(None, map(str.strip, names)))
        if self.is_optional and word in ("none", "no limit"):
            return None
        try:
            if self.kind == "int":
                return int(word.replace(",", "") if _GROUPED_DIGITS.fullmatch(word) else word)
            return float(word) if self.kind == "float" else _BOOLEANS[word]
        except ValueError, KeyError:
            expected = {
                "int": "a whole number written in digits",
                "float": "a number written in digits",
                "switch": "on or off",
                "symmetry": "on, off or auto",
            }
            raise make_setting_error(self.name, expected[self.kind], text) from None


def format_rule(rule: str | Mapping[Any, str]) -> str:
    """Return a value of `slot_binding_rule` as the text that `SettingSpec.parse` reads."""
    if isinstance(rule, Mapping):
        return "; ".join(f"{template}: {name}" for template, name in rule.items())
    return rule


def _parse_rule(text: str) -> str | dict[str, str]:
    """Return the name in `text`, or the mapping that it writes as `TEMPLATE: NAME; ...`."""
    if ":" not in text:
        return text.strip()
    # A template may hold a colon, and a name cannot.
    entries = (entry.rpartition(":") for entry in text.split(";") if entry.strip())
    return {template.strip(): name.strip() for template, _, name in entries}


_SPECS = (
    SettingSpec(
        "slot_template",
        "Templates",
        'What slot cells match. A bare `*` is a wildcard and `"*"` is the token.',
        "templates",
    ),
    SettingSpec(
        "slot_binding_symmetric",
        "Symmetric binding",
        "Sorts the bound tokens, so their order is ignored.",
        "symmetry",
        sweep_values="off, on, auto",
    ),
    SettingSpec(
        "slot_cell_fraction",
        "Slot fraction",
        "The share of the cells that are slot cells. More of them make a stronger vote.",
        "float",
        minimum=0.0,
        maximum=1.0,
        sweep_values="0, 0.002, 0.004, 0.008, 0.02, 0.1",
    ),
    SettingSpec(
        "initial_cells",
        "Cells at the start",
        "The size of the starting pool.",
        "int",
        minimum=1,
        maximum=10_000_000,
        step=64,
        sweep_values="16, 32, 64, 128, 512",
    ),
    SettingSpec(
        "max_cells",
        "Most cells",
        "Past this size, the least recently written cell is reused.",
        "int",
        minimum=1,
        maximum=100_000_000,
        step=64,
        is_optional=True,
        sweep_values="512, 1024, 4096, none",
    ),
    SettingSpec(
        "window_size",
        "Window size",
        "How many tokens the cells read. It grows to fit the templates and the taught questions.",
        "int",
        minimum=1,
        maximum=MAX_FACT_TOKENS - 1,
        sweep_values="1, 2, 4, 6",
    ),
    SettingSpec(
        "learning_rate",
        "Learning rate",
        "How much teaching a fact once adds to a preference. It sets the slot cells' vote.",
        "float",
        minimum=1e-6,
        maximum=1000.0,
        step=0.05,
        sweep_values="0.001, 0.003, 0.01, 0.1",
    ),
    SettingSpec(
        "match_sharpness",
        "Match sharpness",
        "Higher values weaken the votes of questions that are only similar to yours.",
        "float",
        minimum=0.0,
        maximum=100.0,
        step=1.0,
        sweep_values="1, 4, 8, 16, 32",
    ),
    SettingSpec(
        "forgetting",
        "Forgetting",
        "The share of a preference that fades each time it is reinforced.",
        "float",
        minimum=0.0,
        maximum=1.0,
        step=0.1,
        sweep_values="0, 0.3, 0.7, 1",
    ),
    SettingSpec(
        "epochs",
        "Epochs",
        "How many times the facts are taught.",
        "int",
        minimum=1,
        maximum=MAX_EPOCHS,
        sweep_values="1, 2, 5, 10",
    ),
    SettingSpec(
        "operators",
        "Operators",
        "Find exact laws, such as copying, equality and adding positions on a line or clock.",
        "switch",
        sweep_values="off, on",
    ),
    SettingSpec(
        "vectors",
        "Vectors",
        "Learn a vector for each token. This can find a law even if some facts are wrong.",
        "switch",
        sweep_values="off, on",
    ),
    SettingSpec(
        "composition",
        "Composition",
        "Find operations that are two or three other operations in a row.",
        "switch",
        sweep_values="off, on",
    ),
    SettingSpec(
        "rules",
        "Rules",
        "Find rules between relations, such as that a mother's husband is a father.",
        "switch",
        sweep_values="off, on",
    ),
    SettingSpec(
        "place_value",
        "Place value",
        "Read tokens as numerals, and find their base and digit values.",
        "switch",
        sweep_values="off, on",
    ),
    SettingSpec(
        "slot_binding_rule",
        "Binding rule",
        "Turns the bound tokens into a key. Questions with the same key share one row.",
        "rule",
        sweep_values="ordered, sorted, cyclic",
    ),
    SettingSpec(
        "extra_cell_types",
        "Extra cell types",
        "Cell types from plug-ins, which vote beside the built-in ones.",
        "names",
        sweep_values="none",
    ),
    SettingSpec(
        "extra_laws",
        "Extra laws",
        "Laws from plug-ins, which the model looks for in the facts.",
        "names",
        sweep_values="none",
    ),
)
SETTING_SPECS: Mapping[str, SettingSpec] = MappingProxyType({spec.name: spec for spec in _SPECS})
"""The fields of `Settings`, and `epochs`, which belongs to a `Run`."""
LAW_SWITCHES = tuple(spec.name for spec in _SPECS if spec.kind == "switch")
"""The settings that each turn on the search for a kind of law."""
