"""Applies input to a session, and keeps the error of a rejected one."""

from collections.abc import Iterable

from explorer.hosts.shell.elements import Download, ShellElement
from explorer.hosts.shell.inputs import apply_input, flatten_elements, get_input_key
from explorer.hosts.shell.markup import Rejection
from explorer.session.session import Session
from explorer.ui.html import format_error
from reverie import ReverieError


class InputHandler:
    """Handles the input of one session's controls."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rejection, self._rejected_view = Rejection(), self.get_view()

    @property
    def rejection(self) -> Rejection:
        """The latest input if it was rejected, until the run or the page changes."""
        if self._rejected_view != self.get_view():
            self.clear_rejection()
        return self._rejection

    def get_view(self) -> tuple[int, str]:
        """Return the session's revision and page."""
        return self._session.revision, self._session.page

    def clear_rejection(self) -> None:
        """Forget the rejected input."""
        self._rejection = Rejection()

    def apply(self, elements: Iterable[ShellElement], key: str, value: object) -> Download | None:
        """Apply `value` from the control `key`, and return the file that it requests, if any.

        The input is ignored if `elements` has no such control.
        """
        element = next((e for e in flatten_elements(elements) if get_input_key(e) == key), None)
        if element is None:
            return None
        try:
            download = apply_input(self._session, element, value)
        except ReverieError as error:
            text = value if isinstance(value, str) else ""
            self._rejection = Rejection(key, format_error(error), text)
            self._rejected_view = self.get_view()
            return None
        self.clear_rejection()
        return download
