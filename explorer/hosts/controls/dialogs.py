"""The Glossary, Save and Open dialogs."""

from collections.abc import Container

from explorer.export.formats import check_exportable
from explorer.export.static_html import MAX_STATIC_FRAMES
from explorer.hosts.controls.elements import Element, ExportButton, Html, Note, Row
from explorer.session.session import Session
from explorer.ui.actions import Navigate, OpenRun
from explorer.ui.glossary import TERMS
from explorer.ui.html import join, render_tag
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.exports import needs_saved_file

OPEN_FILE_LABEL = "A saved run"
OPEN_LINK_LABEL = "Or a link from Share"
OPEN_LINK_PLACEHOLDER = "Paste a link from any Reverie server"
OPEN_NOTE = "Undo brings back the run that you have now."


def save_with_page(session: Session) -> Saved:
    """Return the session with its page as a URL path, which is empty for the Playground."""
    return session.to_saved("" if session.page == "playground" else session.page)


def open_with_page(session: Session, saved: Saved) -> None:
    """Open `saved` on its own page. Raises ReverieError if it cannot be trained."""
    session.dispatch(OpenRun(saved))
    session.dispatch(Navigate(saved.page or "playground"))


def declare_glossary() -> list[Element]:
    """Return every term with its definition."""
    entries = [
        render_tag("p", render_tag("b", term), f": {definition}")
        for term, definition in sorted(TERMS.items())
    ]
    return [Html(join(entries))]


def declare_save_dialog(
    session: Session, unsupported_suffixes: Container[str] = ()
) -> list[Element]:
    """Return a button and a description for each format, disabling `unsupported_suffixes`."""
    saved = session.to_saved()
    elements: list[Element] = []
    for suffix, (label, description) in _describe_formats(session).items():
        problem = "This format needs the installed app." if suffix in unsupported_suffixes else ""
        try:
            check_exportable(saved, suffix)
        except ReverieError as error:
            problem = str(error)
        button = ExportButton(suffix, label, is_disabled=bool(problem))
        elements.append(Row([button, Note(problem or description)], is_centred=True))
    hint = "To save one chart as a picture or a table, press the ↓ beside its title."
    return [*elements, Note(hint)]


def _describe_formats(session: Session) -> dict[str, tuple[str, str]]:
    """Return the label and the description of each format, by suffix."""
    fact_count = session.trained_run.timeline.fact_count
    page_note = "This one file replays the training in any browser, with no server."
    if fact_count >= MAX_STATIC_FRAMES:
        page_note += f" It keeps {MAX_STATIC_FRAMES} of the {fact_count:,} steps."
    script_note = "This script reproduces the scores on screen."
    if needs_saved_file(session.run):
        script_note += " It loads the run file, so keep the two together."
    formats = {
        ".reverie": (
            "Run file",
            "This holds the facts, the settings and the step. Load it with Open.",
        ),
        ".html": ("Offline page", page_note),
        ".py": ("Python script", script_note),
        ".txt": ("Facts as text", "This has one fact on each line, with the held-out facts last."),
    }
    if session.run.fact_set.is_prose:
        formats[".txt"] = ("Text", "This is the whole text, including its held-out end.")
    return formats
