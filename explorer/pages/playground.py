"""The Playground page: the answer to a typed question, and charts of the model's state."""

from explorer.charts.accuracy import build_accuracy_chart
from explorer.charts.activations import build_pool_chart
from explorer.charts.preferences import build_preference_chart
from explorer.charts.questions import build_question_chart
from explorer.charts.recent_writes import build_recent_chart
from explorer.pages.experiments import render_opened_trial
from explorer.panels.chart_card import (
    render_card_columns,
    render_chart_layout,
    render_chart_regions,
)
from explorer.panels.entity import get_relation_table, render_entity
from explorer.panels.flow import render_flow_layout, render_flow_regions
from explorer.panels.generation import render_generation
from explorer.panels.invitation import render_invitation
from explorer.panels.playback_bar import render_playback_layout, render_playback_regions
from explorer.panels.problems import render_conflict_warning
from explorer.ui.context import RenderContext
from explorer.ui.html import join, render_region, render_search_input, render_tabs
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState

CHARTS = {
    "preferences": build_preference_chart,
    "pool": build_pool_chart,
    "recent": build_recent_chart,
    "questions": build_question_chart,
    "accuracy": build_accuracy_chart,
}
"""The builder of each chart, by the name that lessons, exports and notebooks use."""
_BINDING_VIEW_LABELS = {"heatmap": "Preferences", "links": "Links"}
_ACTIVATION_VIEW_LABELS = {"pool": "For your question", "recent": "While training"}


def _render_regions(context: RenderContext) -> Regions:
    regions = render_playback_regions(context) | render_flow_regions(context)
    has_links = context.interactive and bool(get_relation_table(context).templates)
    shows_links = has_links and context.state.binding_view == "links"
    # A link may enlarge a chart without selecting its tab.
    shows_recent = "recent" in (context.state.activation_view, context.state.enlarged_chart)
    activation_view = "recent" if shows_recent else "pool"
    hidden_charts = {"preferences"} if shows_links else set()
    # The offline page accepts no clicks, so it shows both views of the activations.
    activation_tabs = ""
    if context.interactive:
        hidden_charts |= _ACTIVATION_VIEW_LABELS.keys() - {activation_view}
        activation_tabs = render_tabs(
            UiState.activation_view,
            _ACTIVATION_VIEW_LABELS,
            activation_view,
            UiState.enlarged_chart,
        )
    for name, build_chart in CHARTS.items():
        if name in hidden_charts:
            regions |= dict.fromkeys((f"{name}-head", name, f"{name}-foot"), "")
        else:
            regions |= render_chart_regions(name, build_chart(context), context)
    view = "links" if shows_links else "heatmap"
    tabs = render_tabs(UiState.binding_view, _BINDING_VIEW_LABELS, view) if has_links else ""
    return regions | {
        "invitation": render_invitation(context),
        "binding-views": tabs,
        "activation-views": activation_tabs,
        "entity": render_entity(context, {}) if shows_links else "",
        "warning": render_conflict_warning(context) or render_generation(context),
        "opened-trial": render_opened_trial(context),
    }


BINDING_SEARCH = render_search_input(
    UiState.binding_search, "Search bindings", "Find a binding by its tokens"
)
_CARDS = [
    [
        render_region("binding-views"),
        render_region("entity", "rv-fill rv-entity"),
        render_chart_layout("preferences", render_region("warning"), BINDING_SEARCH),
    ],
    [render_region("activation-views"), render_chart_layout("pool"), render_chart_layout("recent")],
    [
        render_chart_layout("questions"),
        render_chart_layout("accuracy", render_region("opened-trial")),
    ],
]
PLAYGROUND = PageDefinition(
    "playground",
    join(
        render_region("invitation"),
        render_playback_layout(),
        render_flow_layout(),
        render_card_columns(_CARDS),
    ),
    _render_regions,
)
