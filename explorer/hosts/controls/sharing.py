"""The Share dialog: a link, its QR code, and a snippet that embeds it."""

from functools import lru_cache
from urllib.parse import urlencode, urlsplit

from explorer.hosts.controls.dialogs import save_with_page
from explorer.hosts.controls.elements import CodeBlock, Element, ExportButton, Html, Message, Note
from explorer.lessons.registry import list_lessons
from explorer.session.session import Session
from explorer.ui.html import format_count, render_tag
from reverie import ReverieError
from reverie.data import make_link

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_LOCAL_WARNING = "This address works only on this computer."
_RUN_FILE_BUTTON = ExportButton(".reverie", "Run file")
_QR_MODULE_PIXELS, _MIN_QR_PIXELS = 3, 200


def declare_share_dialog(session: Session, address: str, *, has_server: bool) -> list[Element]:
    """Return the ways to share the open lesson step, or else the run.

    Args:
        session: What to share.
        address: The `address` of `make_link`.
        has_server: Whether the store is on a server, where the recipient of a link can read it.
    """
    is_local = urlsplit(address).hostname in LOCAL_HOSTS
    if session.page == "lessons" and session.state.lesson_name:
        return _declare_lesson_link(session, address, is_local, has_server)
    saved, store = save_with_page(session), session.runtime.store
    try:
        is_portable = session.trained_run.encode(store).is_portable
    except ReverieError as error:
        text = f"{error} There can be no link to this run. Send the file instead."
        return [Message(text, "error"), _RUN_FILE_BUTTON]
    facts = saved.run.fact_set.facts
    too_large = f"Your {format_count(len(facts), 'fact') if facts else 'text'} do not fit in a link"
    if not is_portable and not has_server:
        return [Message(f"{too_large}. Send the file instead."), _RUN_FILE_BUTTON]
    warnings: list[Element] = []
    if is_local:
        advice = " Anyone with their own Reverie can paste it into Open." if is_portable else ""
        warnings.append(Message(_LOCAL_WARNING + advice))
    if not is_portable:
        text = (
            f"{too_large}, so it depends on the copy stored by this server. "
            "For anywhere else, send the file."
        )
        warnings += [Message(text), _RUN_FILE_BUTTON]
    note = "This link restores the facts, the settings, the step, the window and the page."
    return _declare_link(make_link(saved, address, store), "Reverie", note, warnings)


def _declare_lesson_link(
    session: Session, address: str, is_local: bool, has_server: bool
) -> list[Element]:
    name = session.state.lesson_name
    if not has_server and name not in list_lessons(session.runtime):
        return [Message("This lesson is not part of the site, so it has no link. Send its file.")]
    query = urlencode({"lesson": name, "n": session.state.lesson_step})
    remedy = "serve it on a network with --host" if has_server else "publish the site"
    warnings: list[Element] = (
        [Message(f"{_LOCAL_WARNING} To reach a class, {remedy}.")] if is_local else []
    )
    note = "This link opens this step, without your answers. Add &present=1 for presenter mode."
    return _declare_link(f"{address}/lessons?{query}", "Reverie lesson", note, warnings)


def _declare_link(link: str, title: str, note: str, warnings: list[Element]) -> list[Element]:
    iframe = render_tag("iframe", src=f"{link}&embed=true", width="100%", height=720, title=title)
    return [
        Note(note),
        CodeBlock("Link", link),
        *warnings,
        _declare_qr_code(link),
        Note("To embed it in a course page:"),
        CodeBlock("Embed snippet", str(iframe)),
    ]


@lru_cache(maxsize=8)
def _declare_qr_code(link: str) -> Element:
    # Imported on first use, because it loads urllib.request and would delay every start.
    import segno

    try:
        code = segno.make_qr(link, error="L")
    except segno.DataOverflowError:
        return Note(f"This link has {len(link):,} characters, which is too long for a QR code.")
    width = max(code.symbol_size(_QR_MODULE_PIXELS)[0], _MIN_QR_PIXELS)
    image = render_tag(
        "img",
        # Scanners need dark modules on a light background, in the dark theme too.
        src=code.svg_data_uri(light="white", omitsize=True),
        alt="QR code of the link",
        width=width,
        style="display:block;max-width:100%;aspect-ratio:1;margin:auto",
    )
    return Html(image)
