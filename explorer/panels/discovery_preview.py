"""What the Discover page shows while discovery is off: a discovering model of the same facts."""

from dataclasses import replace

from markupsafe import Markup

from explorer.runtime.workspace import Workspace, set_discovery
from explorer.ui.actions import SetDiscovery
from explorer.ui.context import RenderContext
from explorer.ui.html import join, make_action_click, render_button, render_tag
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import Run

# Discovery can take seconds on a longer run with many templates.
_MAX_PREVIEW_TOKENS = 10_000


def create_preview_context(context: RenderContext) -> RenderContext:
    """Return `context` with all of discovery on, or `context` itself if it gets no preview."""
    run = context.trained_run.run
    if not _has_preview(run):
        return context
    discovering_run = context.trained_run.get_cached(
        "discovering_run",
        lambda: set_discovery(Workspace(run), DISCOVERY_SETTINGS).run,
        pinned=True,
    )
    trained_run = context.runtime.models.get_or_train(discovering_run)
    return replace(context, trained_run=trained_run, is_preview=True)


def render_preview_banner(context: RenderContext) -> Markup:
    """Return a notice with a button that turns discovery on, or "" if it is on in `context`."""
    run = context.trained_run.run
    if run.settings.has_discovery:
        return join()
    if _has_preview(run):
        sentence = join(
            render_tag("b", "This is a preview."),
            " Discovery is off, so this page shows what the model would find in these facts, "
            "and how it would answer.",
        )
    else:
        sentence = join(
            render_tag("b", "Discovery is off,"),
            " so the model uses only the templates that you gave it. "
            "This run is too large for a preview of what it would find.",
        )
    click = make_action_click(SetDiscovery(list(DISCOVERY_SETTINGS)))
    return render_tag(
        "aside",
        render_tag("p", sentence),
        render_button("Turn on discovery", click, "rv-primary"),
        cls="rv-banner",
        aria_label="Discovery is off",
    )


def _has_preview(run: Run) -> bool:
    return not run.settings.has_discovery and run.steps <= _MAX_PREVIEW_TOKENS
