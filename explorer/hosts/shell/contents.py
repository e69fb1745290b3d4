"""Which elements each region of the shell holds."""

from functools import partial

from explorer.hosts.controls import authoring, dialogs, facts, settings
from explorer.hosts.controls.discovery import declare_discovery_switch
from explorer.hosts.controls.elements import Html, Message, Note
from explorer.hosts.controls.notices import declare_encoding_notice, describe_link_error
from explorer.hosts.controls.sharing import declare_share_dialog
from explorer.hosts.shell.elements import (
    CallbackButton,
    Download,
    FileInput,
    LinkInput,
    Section,
    ShellElement,
)
from explorer.hosts.shell.profile import HostProfile
from explorer.hosts.shell.uploads import open_fact_file
from explorer.lessons.registry import build_starter_lesson
from explorer.session.session import Session
from explorer.ui.html import render_tag
from reverie.data import Saved, read_link

DIALOG_TITLES = ("Glossary", "Save", "Open", "Share")


def declare_sidebar(session: Session, profile: HostProfile) -> list[ShellElement]:
    """Return the controls for the facts and the settings, unless the page has none."""
    if session.page in ("lessons", "experiments"):
        return []
    open_file = partial(open_fact_file, session, profile)
    return [
        *facts.declare_lesson_return(session),
        Section(facts.FACTS_TITLE, facts.declare_history_buttons(session)),
        *facts.declare_session_error(session),
        *facts.declare_fact_set(session),
        *facts.declare_split(session),
        facts.declare_teach_form(session),
        *facts.declare_edits(session),
        FileInput("upload", facts.UPLOAD_LABEL, open_file, "a file of facts"),
        Note(error_keys="upload"),
        Section(settings.MODEL_TITLE),
        *settings.declare_slot_controls(session),
        *settings.declare_templates(session),
        *declare_discovery_switch(session),
        *settings.declare_muted_cells(session),
        Section(
            settings.MORE_SETTINGS_TITLE,
            settings.declare_more_settings(session),
            is_collapsible=True,
        ),
    ]


def declare_notices(session: Session, profile: HostProfile) -> list[ShellElement]:
    """Return what is shown above the page."""
    elements: list[ShellElement] = []
    if session.link_error:
        elements += [
            Message(describe_link_error(session), "error"),
            CallbackButton("dismiss", "Dismiss", partial(setattr, session, "link_error", "")),
        ]
    elements += declare_encoding_notice(session)
    if session.page == "lessons" and session.error:
        elements.append(Message(session.error, "error"))
    if explanation := profile.unavailable_pages.get(session.page):
        content = [
            render_tag("h2", session.page.capitalize()),
            render_tag("p", explanation),
            render_tag("p", profile.transfer_advice),
        ]
        elements.append(Html(render_tag("section", content, cls="rv-shell-unavailable")))
    return elements


def declare_footer(session: Session) -> list[ShellElement]:
    """Return the tools for writing a lesson, if the page is the list of lessons."""
    if session.page != "lessons" or session.state.lesson_name:
        return []

    def build_starter_file() -> Download:
        source = build_starter_lesson(authoring.save_for_starter_lesson(session))
        return Download(authoring.STARTER_FILENAME, source.encode())

    open_lesson = partial(authoring.open_lesson_file, session)
    return [
        Section(authoring.AUTHORING_TITLE),
        Note(authoring.AUTHORING_NOTE, "lesson "),
        CallbackButton("lesson starter", authoring.STARTER_LABEL, build_starter_file),
        FileInput("lesson file", authoring.LOAD_LESSON_LABEL, open_lesson, "a lesson"),
    ]


def declare_dialog(
    session: Session, profile: HostProfile, title: str, address: str
) -> list[ShellElement]:
    """Return the content of the dialog `title`. `address` is the tab's, for `make_link`."""
    match title:
        case "Glossary":
            return [*dialogs.declare_glossary()]
        case "Save":
            formats = dialogs.declare_save_dialog(session, profile.unsupported_suffixes)
            return [*formats, Note(error_keys="export")]
        case "Open":
            return _declare_open_dialog(session)
        case "Share":
            links = declare_share_dialog(
                session, profile.app_address or address, has_server=bool(profile.app_address)
            )
            return [Note(profile.share_note), *links, Note(error_keys="export")]
    return []


def _declare_open_dialog(session: Session) -> list[ShellElement]:
    def open_file(name: str, content: bytes) -> None:
        dialogs.open_with_page(session, Saved.from_bytes(content, name))

    def open_link(link: str) -> None:
        dialogs.open_with_page(session, read_link(link, session.runtime.store))

    return [
        FileInput("open file", dialogs.OPEN_FILE_LABEL, open_file),
        Note(error_keys="open file"),
        LinkInput("open link", dialogs.OPEN_LINK_LABEL, dialogs.OPEN_LINK_PLACEHOLDER, open_link),
        Note(dialogs.OPEN_NOTE, "open link"),
    ]
