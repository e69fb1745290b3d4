"""The kinds of element that a host must be able to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from explorer.ui.actions import Action


@dataclass(frozen=True)
class Control[Value]:
    """An input that shows `value`, and dispatches `build_action(new_value)` when it is edited."""

    key: str
    """Identifies the control, and the error of its latest edit."""
    label: str
    value: Value
    build_action: Callable[[Any], Action]
    help: str = ""
    """Markdown. It must not contain users' text."""


@dataclass(frozen=True, kw_only=True)
class Select(Control[str]):
    """A choice of one of `options`, which maps values to labels."""

    options: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class MultiSelect(Control[list[str]]):
    """A choice of any of `options`, which maps values to labels."""

    options: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class NumberInput(Control[float | None]):
    """A number from `minimum` to `maximum`."""

    minimum: float
    maximum: float
    step: float | None = None
    is_float: bool = False
    empty_label: str | None = None
    """What an empty box means. If None, the box cannot be emptied."""


@dataclass(frozen=True, kw_only=True)
class Slider(Control[float]):
    """A choice of one of `stops`, which are drawn evenly spaced."""

    stops: Sequence[float]


@dataclass(frozen=True, kw_only=True)
class Switch(Control[bool]):
    """An on or off value."""

    is_disabled: bool = False


@dataclass(frozen=True, kw_only=True)
class TextInput(Control[str]):
    """A line of text. Rejected text stays in the box to be corrected."""

    placeholder: str
    is_label_visible: bool = True


@dataclass(frozen=True, kw_only=True)
class TextForm(Control[str]):
    """A line of text that is applied only when it is submitted, and is then emptied."""

    placeholder: str
    submit_label: str


@dataclass(frozen=True)
class Button:
    """A button that dispatches `action`, and records any error under `key`."""

    key: str
    label: str
    action: Action
    is_borderless: bool = False
    is_disabled: bool = False


@dataclass(frozen=True)
class ExportButton:
    """A button that downloads the session in the format `suffix`."""

    suffix: str
    label: str
    is_disabled: bool = False


@dataclass(frozen=True)
class Note:
    """Text or markup, which is replaced by an error whose key starts with one of `error_keys`."""

    content: str = ""
    error_keys: str | tuple[str, ...] = ()


@dataclass(frozen=True)
class Message:
    """Plain text, styled for `level`."""

    text: str
    level: Literal["warning", "error"] = "warning"


@dataclass(frozen=True)
class CodeBlock:
    """Text that the user can copy. `label` names it for screen readers."""

    label: str
    text: str


@dataclass(frozen=True)
class Html:
    """Markup from `explorer.ui.html`."""

    markup: str


@dataclass(frozen=True)
class Row:
    """Elements side by side."""

    children: Sequence[Element]
    is_centred: bool = False


Element = Control[Any] | Button | ExportButton | Note | Message | CodeBlock | Html | Row
