"""The shell's state, and the handling of its input."""

from functools import lru_cache

from markupsafe import Markup

from explorer.hosts.shell.contents import (
    DIALOG_TITLES,
    declare_dialog,
    declare_footer,
    declare_notices,
    declare_sidebar,
)
from explorer.hosts.shell.elements import Download
from explorer.hosts.shell.input_handler import InputHandler
from explorer.hosts.shell.markup import make_element_id, render_elements
from explorer.hosts.shell.profile import SITE_PROFILE, HostProfile
from explorer.session.session import Session
from explorer.ui.actions import Navigate
from explorer.ui.html import join, render_icon, render_tag
from reverie.core.plugins import get_plugin_signature
from reverie.data.serialization.links import make_site_address

_PAGE_NAMES = ("playground", "debugger", "compare", "discover", "experiments", "lessons", "data")


class Shell:
    """Renders the controls around the player for one session, and applies their input.

    Besides the keys of the declared controls, there are "page NAME", "close dialog", and
    "dialog TITLE", whose value is the URL of the browser's tab.
    """

    def __init__(self, session: Session, profile: HostProfile = SITE_PROFILE) -> None:
        self._session, self._profile = session, profile
        self._dialog_title = self._address = ""
        self._inputs = InputHandler(session)
        self._sidebar_state: object = None
        self._sidebar = Markup()

    def render_regions(self) -> dict[str, str]:
        """Return the markup of each region, by name."""
        session, rejection = self._session, self._inputs.rejection
        return {
            "header": _render_header(session.page),
            "sidebar": self._render_sidebar(),
            "notices": render_elements(declare_notices(session, self._profile), rejection),
            "footer": render_elements(declare_footer(session), rejection),
            "dialog": self._render_dialog(),
        }

    def handle_input(self, key: str, value: object) -> Download | None:
        """Apply `value` from the control `key`, and return the file that it requests, if any.

        An error is shown beside the control. Input from a control that is gone is ignored.
        """
        kind, _, name = key.partition(" ")
        if kind == "page" and name in _PAGE_NAMES:
            self._session.dispatch(Navigate(name))
        elif kind == "dialog" and name in DIALOG_TITLES:
            self._dialog_title, self._address = name, make_site_address(str(value or ""))
        elif key == "close dialog":
            self._dialog_title = ""
            if self._inputs.rejection.key.startswith(("open", "export")):
                self._inputs.clear_rejection()
        else:
            return self._apply_input(key, value)
        return None

    def _apply_input(self, key: str, value: object) -> Download | None:
        session = self._session
        elements = [
            *declare_dialog(session, self._profile, self._dialog_title, self._address),
            *declare_notices(session, self._profile),
            *declare_footer(session),
            *declare_sidebar(session, self._profile),
        ]
        download = self._inputs.apply(elements, key, value)
        if key.startswith("open ") and value and not self._inputs.rejection.key:
            self._dialog_title = ""
        return download

    def _render_sidebar(self) -> Markup:
        """Return the sidebar, which is rendered again only if something that it shows changed."""
        session, rejection = self._session, self._inputs.rejection
        view = self._inputs.get_view()
        state = (view, session.watched_run, rejection, session.error, session.state.lesson_name)
        plugin_signature = get_plugin_signature()
        if (state, plugin_signature) != self._sidebar_state:
            content = render_elements(declare_sidebar(session, self._profile), rejection)
            controls = content and render_tag(
                "div", content, cls="rv-shell-stack rv-shell-controls"
            )
            # A narrow screen has no room for the pages in the header.
            self._sidebar = join(_render_page_links(session.page), controls)
            self._sidebar_state = state, plugin_signature
        return self._sidebar

    def _render_dialog(self) -> Markup:
        if not (title := self._dialog_title):
            return Markup()
        content = declare_dialog(self._session, self._profile, title, self._address)
        rejection = self._inputs.rejection
        close_button = render_tag(
            "button", render_icon("M3 3l10 10M13 3L3 13"), type="submit", aria_label="Close"
        )
        return render_tag(
            "dialog",
            render_tag("form", render_tag("h2", title), close_button, method="dialog"),
            render_tag("div", render_elements(content, rejection), cls="rv-shell-stack"),
            id=make_element_id(f"dialog {title}"),
            aria_label=title,
            closedby="any",
        )


@lru_cache(maxsize=len(_PAGE_NAMES))
def _render_header(current_page: str) -> Markup:
    buttons = [
        render_tag(
            "button",
            title,
            cls="rv-shell-button rv-shell-plain",
            type="button",
            aria_haspopup="dialog",
            data_input=f"dialog {title}",
        )
        for title in DIALOG_TITLES
    ]
    return join(_render_page_links(current_page), render_tag("div", buttons, cls="rv-shell-tools"))


@lru_cache(maxsize=len(_PAGE_NAMES))
def _render_page_links(current_page: str) -> Markup:
    links = [
        render_tag(
            "a",
            name.capitalize(),
            href=f"#/{name}",
            aria_current="page" if name == current_page else None,
            data_input=f"page {name}",
        )
        for name in _PAGE_NAMES
    ]
    return render_tag("nav", links, aria_label="Pages")
