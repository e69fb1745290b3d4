"""The errors shown above every page: a rejected link, or a run that the URL cannot keep."""

from explorer.hosts.controls.elements import Element, ExportButton, Message, Row
from explorer.session.session import Session
from reverie import ReverieError


def describe_link_error(session: Session) -> str:
    """Return why the link that opened `session` was rejected, or an empty string."""
    return session.link_error and f"{session.link_error} The app shows its starting run instead."


def declare_encoding_notice(session: Session) -> list[Element]:
    """Return an error and a download button if the URL cannot keep the run."""
    # The URL of a watched model holds only the user's changes.
    if session.is_watching:
        return []
    try:
        session.trained_run.encode(session.runtime.store)
    except ReverieError as error:
        text = f"{error} A reload would lose this run, and it has no link. Save it as a file."
        children: list[Element] = [
            Message(text, "error"),
            ExportButton(".reverie", "Save the run file"),
        ]
        return [Row(children, is_centred=True)]
    return []
