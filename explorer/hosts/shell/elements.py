"""The elements that only the shell declares. Streamlit has widgets of its own for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from explorer.hosts.controls.elements import Element


@dataclass(frozen=True)
class Download:
    """A file for the browser to save."""

    name: str
    content: bytes


@dataclass(frozen=True)
class CallbackButton:
    """A button that calls `on_click`, which may return a file to save."""

    key: str
    label: str
    on_click: Callable[[], Download | None]


@dataclass(frozen=True)
class FileInput:
    """A button that passes the name and the content of a chosen file to `on_open`."""

    key: str
    label: str
    on_open: Callable[[str, bytes], None]
    caption: str = ""
    """Shown beside the button, in place of `label` above it."""


@dataclass(frozen=True)
class LinkInput:
    """A text box that passes a pasted link to `on_open`."""

    key: str
    label: str
    placeholder: str
    on_open: Callable[[str], None]


@dataclass(frozen=True)
class Section:
    """A heading with `children` beside it, or with them inside if `is_collapsible`."""

    title: str
    children: Sequence[ShellElement] = ()
    is_collapsible: bool = False


ShellElement = Element | CallbackButton | FileInput | LinkInput | Section
