"""The session of one view of a widget."""

from collections.abc import Callable, Mapping
from typing import Any, override

from explorer.hosts.shell.host import Reply, ShellHost, report_error
from explorer.hosts.shell.profile import HostProfile
from explorer.session.session import Session
from reverie import ReverieError
from reverie.data import Run

_PROFILE = HostProfile(
    unavailable_pages={
        "experiments": (
            "This page needs the full app. In a notebook, run reverie.experiments.experiment "
            "in a cell, and draw its result with explorer.figure."
        ),
        "data": (
            "This page needs the full app. In a notebook, read a table with reverie.read_facts "
            "in a cell. Here you can upload a text file with one fact on each line."
        ),
    },
    transfer_advice="To open this run in the full app, call explorer.show(widget.run).",
    table_upload_error=(
        "needs a preview, which only the full app has. Read it with reverie.read_facts in a cell. "
        "This widget opens run files, and plain lists with one fact on each line."
    ),
    app_address="http://localhost:8501",
    share_note="A link opens the full app, so first start it with the command reverie.",
)


class WidgetHost(ShellHost):
    """Follows the watched run on each "refresh", and on "connect", which is a view's first.

    After a failure, every message retries, so the error stays until the view has caught up.
    """

    def __init__(self, session: Session, read_run: Callable[[], Run]) -> None:
        """`read_run` returns the latest state of the run that `session` watches."""
        super().__init__(session, _PROFILE)
        self._read_run = read_run
        self._is_stale = False

    @override
    def _apply_message(self, message: Mapping[str, Any], reply: Reply) -> None:
        is_refresh = message["type"] in ("connect", "refresh")
        if not is_refresh:
            super()._apply_message(message, reply)
        if is_refresh or self._is_stale:
            try:
                self.session.follow(self._read_run())
                self._is_stale = False
            except ReverieError as error:
                reply.error, self._is_stale = report_error(error), True
