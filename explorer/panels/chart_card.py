"""The card around a chart: its header, figure or table, legend and pagination."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from markupsafe import Markup

from explorer.charts.base import Chart
from explorer.charts.highlights import list_question_keys
from explorer.panels.chart_download import build_download_region, render_download_menu
from explorer.ui.context import RenderContext
from explorer.ui.highlight import encode_highlight_keys
from explorer.ui.html import (
    join,
    make_fields_click,
    render_button,
    render_icon,
    render_region,
    render_swatch,
    render_table,
    render_tabs,
    render_tag,
)
from explorer.ui.page import Regions
from explorer.ui.state import Field, UiState, get_chart_view_field

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_ENLARGE_ICON_PATH = "M9.5 3H13v3.5M6.5 13H3V9.5M13 3 3 13"
_SHRINK_ICON_PATH = "M4 4l8 8M12 4l-8 8"
# The style sheet shows a card's search box only after a header that has this element.
_SEARCHABLE_MARKER = render_tag("span", cls="rv-searchable", hidden="")


def render_chart_layout(name: str, *controls: object) -> Markup:
    """Return the empty regions of the chart `name`, with `controls` below its header."""
    return render_tag(
        "div",
        render_region(f"{name}-head", "rv-header"),
        *controls,
        render_region(name, "rv-body"),
        render_region(f"{name}-foot", "rv-footer"),
        cls=f"rv-chart rv-chart-{name}",
    )


def render_card_columns(cards: Sequence[object]) -> Markup:
    """Return a row of columns, one for the content of each of `cards`."""
    return render_tag(
        "div", [render_tag("section", card, cls="rv-card") for card in cards], cls="rv-columns"
    )


def render_tab_panel(name: str, *content: object) -> Markup:
    """Return a panel of `content` that is visible while `render_tab_bar` selects `name`.

    Hidden panels stay in the layout, so that their inputs keep their text.
    """
    return render_tag("div", *content, cls="rv-fill rv-panel", data_panel=name)


def render_tab_bar(field: Field[str], labels: Mapping[str, str], selected: str) -> Markup:
    """Return tabs that set `field` to a key of `labels`, and show the panel named `selected`."""
    css_rule = Markup(f'.rv-panel[data-panel="{selected}"]{{display:flex}}')
    return join(render_tabs(field, labels, selected), render_tag("style", css_rule))


def render_chart_regions(name: str, chart: Chart, context: RenderContext) -> Regions:
    """Return the regions of `render_chart_layout(name)` for `chart`, and any requested download."""
    if chart.figure is None:
        return {
            f"{name}-head": render_tag("h2", chart.title),
            name: render_tag("p", chart.caption, cls="rv-empty"),
            f"{name}-foot": "",
        }
    caption = chart.caption
    if context.interactive and chart.input_hint:
        caption = f"{caption.removesuffix('.')}. {chart.input_hint}"
    # The player uses this as the accessible name of the canvas.
    chart.figure["layout"].setdefault("meta", {})["label"] = f"{chart.title}. {caption}"
    is_table = context.state.get(get_chart_view_field(name)) == "table"
    is_enlarged = context.state.enlarged_chart == name
    header = _render_header(name, chart.title, caption, is_table, is_enlarged, chart.csv_scope)
    legend = [render_swatch(*entry) for entry in chart.legend]
    return build_download_region(name, chart, context) | {
        f"{name}-head": join(header, _SEARCHABLE_MARKER) if chart.is_searchable else header,
        name: _render_data_table(chart, context) if is_table else chart.figure,
        f"{name}-foot": join(legend, _render_navigation(chart)),
    }


@lru_cache(maxsize=256)
def _render_header(
    name: str, title: str, caption: str, is_table: bool, is_enlarged: bool, csv_scope: str
) -> Markup:
    next_view = "chart" if is_table else "table"
    view_button = render_button(
        next_view.capitalize(),
        make_fields_click({get_chart_view_field(name): next_view}),
        "rv-tool",
        aria_label=f"Show {title} as a {next_view}",
    )
    resize_label = f"{'Shrink' if is_enlarged else 'Enlarge'} {title}"
    resize_button = render_button(
        render_icon(_SHRINK_ICON_PATH if is_enlarged else _ENLARGE_ICON_PATH),
        make_fields_click({UiState.enlarged_chart: "" if is_enlarged else name}),
        "rv-tool rv-shrink" if is_enlarged else "rv-tool rv-enlarge",
        aria_label=resize_label,
        title=resize_label,
        data_keys="Escape" if is_enlarged else None,
    )
    return join(
        render_tag("h2", title),
        view_button,
        resize_button,
        render_download_menu(name, title, csv_scope),
        render_tag("p", caption, title=caption),
    )


def _render_navigation(chart: Chart) -> Markup | None:
    """Return the note, page links and view switches of `chart`, or None if it shows all data."""
    if not chart.note:
        return None
    page_buttons = [
        render_button(
            _ARROWS[direction],
            make_fields_click(fields or {}),
            "rv-tool",
            aria_label=f"{chart.title}: page {direction}",
            disabled=None if fields else "",
        )
        for direction, fields in chart.page_links.items()
    ]
    view_buttons = [
        render_button(
            label, make_fields_click(fields), "rv-tool", aria_label=f"{chart.title}: {label}"
        )
        for label, fields in chart.view_switches
    ]
    return render_tag(
        "div", render_tag("span", chart.note), page_buttons, view_buttons, cls="rv-pagination"
    )


def _render_data_table(chart: Chart, context: RenderContext) -> Markup:
    """Return the data of `chart`. Questions are buttons, so that they are keyboard accessible."""
    table = chart.build_table()
    rows = list(map(list, table.rows))
    if chart.list_row_questions:
        column = table.columns.index("question")
        questions = chart.list_row_questions()
        question_keys = list_question_keys(context, questions)
        for row, question, keys in zip(rows, questions, question_keys, strict=True):
            click = context.make_ask_click(question)
            row[column] = render_button(
                row[column], click, data_highlight=encode_highlight_keys(*keys)
            )
    return render_table([heading.replace("_", " ") for heading in table.columns], rows, chart.title)
