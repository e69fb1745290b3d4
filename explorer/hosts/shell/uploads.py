"""Opens the files that the sidebar receives. The shell has no Data page to preview a table."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from contextlib import contextmanager

from explorer.hosts.shell.profile import HostProfile
from explorer.session.pending_upload import PendingUpload
from explorer.session.session import Session
from explorer.session.upload_actions import build_use_action
from explorer.ui.actions import OpenRun
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.serialization.compression import is_compressed

# The libraries that read delimited text and workbooks, which the site does not bundle.
_TABLE_MODULES = ("clevercsv", "python_calamine")


class _InlineExecutor(Executor):
    """Runs each job at once, because Python in a browser has no threads or processes."""

    def submit[**Parameters, Result](
        self,
        function: Callable[Parameters, Result],
        /,
        *arguments: Parameters.args,
        **keywords: Parameters.kwargs,
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*arguments, **keywords))
        return future


@contextmanager
def translate_missing_reader(replacement: ReverieError) -> Generator[None]:
    """Raise `replacement` if the block needs a library for tables, which the site lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _TABLE_MODULES:
            raise
        raise replacement from None


def open_fact_file(session: Session, profile: HostProfile, name: str, content: bytes) -> None:
    """Switch `session` to the run file, or the plain lines of facts, in `content`.

    Raises:
        ReverieError: If the file is invalid, or needs the preview of the Data page.
    """
    if is_compressed(content):
        session.dispatch(OpenRun(Saved.from_bytes(content, name)))
        return
    needs_app = ReverieError(f"{name} {profile.table_upload_error}")
    with translate_missing_reader(needs_app):
        upload = PendingUpload(name, content, _InlineExecutor())
    if upload.error and upload.result.recipe.shape in (None, "lines"):
        raise ReverieError(f"{name}: {upload.error}")
    if upload.needs_preview:
        raise needs_app
    session.dispatch(build_use_action(upload, ""))
