"""The fixed markup around the shell's regions and the player."""

from markupsafe import Markup

from explorer.frontend.assets import read_image
from explorer.ui.html import join, render_tag

_SIDEBAR_ID = "rv-shell-sidebar"


def render_shell_body() -> Markup:
    """Return the elements that `shell/page.js` expects: the layout, the player and a status bar."""
    status_bar = render_tag(
        "div",
        render_tag("p", role="status", aria_label="Connection status"),
        render_tag("progress", aria_label="Loading"),
        render_tag("button", type="button", hidden=""),
        id="rv-shell-status",
        hidden="",
    )
    return join(render_shell_layout(render_tag("div", id="rv-shell-player")), status_bar)


def render_shell_layout(player_markup: str) -> Markup:
    """Return the page's body: the shell's empty regions around `player_markup`."""
    title = render_tag("span", Markup(read_image("logo")), role="img", aria_label="Reverie")
    menu_button = render_tag(
        "button", "Menu", cls="rv-shell-menu", type="button", popovertarget=_SIDEBAR_ID
    )
    close_button = render_tag(
        "button",
        "Close menu",
        cls="rv-shell-button rv-shell-close-menu",
        type="button",
        popovertarget=_SIDEBAR_ID,
        popovertargetaction="hide",
    )
    return join(
        render_tag(
            "header",
            render_tag("h1", title),
            menu_button,
            _render_region("header"),
            cls="rv-shell-top",
        ),
        # On a narrow screen the sidebar is a popover. On a wide one, styles always display it.
        render_tag(
            "aside",
            close_button,
            _render_region("sidebar"),
            cls="rv-shell-side",
            id=_SIDEBAR_ID,
            popover="",
            aria_label="Facts and settings",
        ),
        render_tag(
            "main",
            _render_region("notices"),
            Markup(player_markup),
            _render_region("footer"),
            cls="rv-shell-main",
        ),
        _render_region("dialog"),
    )


def _render_region(name: str) -> Markup:
    return render_tag("div", cls=f"rv-shell-{name}", data_shell_region=name)
