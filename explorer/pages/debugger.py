"""The Debugger page: traces an answer to the facts and settings that caused it."""

from explorer.charts.activations import build_pool_chart
from explorer.charts.preferences import build_preference_chart
from explorer.pages.playground import BINDING_SEARCH
from explorer.panels.answer import render_answer_layout, render_answer_regions
from explorer.panels.breakpoints import render_breakpoint_regions, render_breakpoints_layout
from explorer.panels.cell_browser import render_cell_list
from explorer.panels.chart_card import (
    render_card_columns,
    render_chart_layout,
    render_chart_regions,
    render_tab_bar,
    render_tab_panel,
)
from explorer.panels.diagnosis import render_diagnosis
from explorer.panels.playback_bar import render_playback_layout, render_playback_regions
from explorer.panels.problems import render_problems, render_problems_layout
from explorer.panels.provenance import render_provenance
from explorer.panels.score_breakdown import render_score_breakdown
from explorer.panels.what_if import render_what_if_layout, render_what_if_regions
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_region, render_search_input
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState

_TAB_LABELS = {
    "": "Problems",
    "breakpoints": "Breakpoints",
    "what-if": "What if",
    "bindings": "Bindings",
    "cells": "Cells",
}


def _render_tab_regions(tab: str, context: RenderContext) -> Regions:
    if tab == "breakpoints":
        return render_breakpoint_regions(context)
    if tab == "what-if":
        return render_what_if_regions(context)
    if tab == "bindings":
        return render_chart_regions(
            "preferences", build_preference_chart(context, selectable=True), context
        )
    if tab == "cells":
        chart_regions = render_chart_regions("pool", build_pool_chart(context), context)
        return chart_regions | {"cells": render_cell_list(context)}
    return {"problems": render_problems(context)}


def _render_regions(context: RenderContext) -> Regions:
    tab = context.state.debugger_tab if context.state.debugger_tab in _TAB_LABELS else ""
    return {
        **render_playback_regions(context),
        **render_answer_regions(context, offer_why=False),
        "diagnosis": render_diagnosis(context),
        "why": render_score_breakdown(context),
        "provenance": render_provenance(context),
        "tabs": render_tab_bar(UiState.debugger_tab, _TAB_LABELS, tab),
        **_render_tab_regions(tab, context),
    }


_CARDS = [
    [render_region("diagnosis", "rv-diagnosis", tabindex=0), render_region("why", "rv-fill")],
    [render_region("provenance", "rv-fill")],
    [
        render_region("tabs", "rv-main-tabs"),
        render_tab_panel("", render_problems_layout()),
        render_tab_panel("breakpoints", render_breakpoints_layout()),
        render_tab_panel("what-if", render_what_if_layout()),
        render_tab_panel(
            "bindings",
            render_chart_layout("preferences", BINDING_SEARCH),
        ),
        render_tab_panel(
            "cells",
            render_chart_layout("pool"),
            render_search_input(
                UiState.cell_search, "Search cells", "Find a cell by type or tokens"
            ),
            render_region("cells", "rv-fill"),
        ),
    ],
]
DEBUGGER = PageDefinition(
    "debugger",
    join(
        render_playback_layout(),
        render_answer_layout(),
        render_card_columns(_CARDS),
    ),
    _render_regions,
)
