"""Shows a plug-in's exception in the frame that it interrupted, so that no host has to."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from explorer.panels.breakpoint_hits import find_breakpoint_hits
from explorer.ui.context import RenderContext
from explorer.ui.html import render_tag
from explorer.ui.page import PLUGIN_ERROR_REGION, PageDefinition, PlaybackStops, Regions
from explorer.ui.state import UiState
from reverie.core.plugins import PluginError

_REGION_NAME = re.compile(r'data-region="([^"]+)"')


def find_playback_stops(page: PageDefinition, context: RenderContext) -> PlaybackStops | None:
    """Return the breakpoints of `page`, or None if a plug-in fails. The frame reports that."""
    with suppress(PluginError):
        return (page.find_breakpoint_hits or find_breakpoint_hits)(context)
    return None


def render_with_error_region(
    page: PageDefinition,
    context: RenderContext,
    render: Callable[[PageDefinition, RenderContext], Regions],
) -> Regions:
    """Return `render(page, context)`, with any `PluginError` in `PLUGIN_ERROR_REGION`.

    After an error, the page is rendered without the typed question. If that fails too, every
    region is cleared, because the browser would otherwise keep showing an earlier answer.
    """
    try:
        return {**render(page, context), PLUGIN_ERROR_REGION: ""}
    except PluginError as error:
        message = f"{error} Your run has not changed."
    fields = context.state.with_values({UiState.window: ""}).fields
    try:
        regions = render(page, replace(context, fields=fields))
        message += " The page is shown without your question."
    except PluginError:
        regions = dict.fromkeys(_REGION_NAME.findall(page.layout), "")
    return {**regions, PLUGIN_ERROR_REGION: render_tag("p", message, cls="rv-error", role="alert")}
