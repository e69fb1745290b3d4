"""A chart's download menu, and the file that it requests.

`UiState.download` holds a file name and an optional query, as in "pool.pdf?cursors=1&zoom=0,5,9,2".
"""

import base64
from urllib.parse import parse_qsl

from markupsafe import Markup

from explorer.charts.base import Chart
from explorer.charts.figure_axes import Zoom
from explorer.charts.figure_plotly import PNG_SCALE, build_plotly_figure
from explorer.charts.standalone import build_figure_spec, describe_run
from explorer.ui.context import RenderContext
from explorer.ui.html import join, make_fields_click, render_button, render_tag
from explorer.ui.page import Regions
from explorer.ui.state import UiState
from reverie import ReverieError

_IMAGE_FORMATS = ("svg", "png", "pdf")
_CHARTS_WITHOUT_CURSORS = frozenset({"accuracy", "results", "symmetry", "phases", "similarity"})
_MIN_ZOOM_SPAN = 1e-9
_MAX_ZOOM_LIMIT = 1e12


def render_download_menu(name: str, title: str, csv_scope: str) -> Markup:
    """Return the download menu of the chart `name`."""
    items = [render_tag("small", "Save the figure:"), _render_image_buttons(name, cursors=False)]
    if name not in _CHARTS_WITHOUT_CURSORS:
        items += [
            render_tag("small", "Also mark your question and the newest fact:"),
            _render_image_buttons(name, cursors=True),
        ]
    items += [
        render_tag("small", f"The CSV holds {csv_scope}." if csv_scope else "Save the data:"),
        render_button("CSV", make_fields_click({UiState.download: f"{name}.csv"}), "rv-tool"),
    ]
    summary = render_tag(
        "summary", "↓", cls="rv-tool", aria_label=f"Save {title}", title="Save this chart"
    )
    return render_tag("details", summary, render_tag("div", items), cls="rv-menu")


def build_download_region(name: str, chart: Chart, context: RenderContext) -> Regions:
    """Return the file that `UiState.download` requests of the chart `name`, for the player to save.

    Raises:
        ReverieError: If the requested zoom is invalid.
    """
    file_name, _, query = context.state.download.partition("?")
    requested_name, _, file_format = file_name.rpartition(".")
    if requested_name != name:
        return {}
    download = {"name": name, "format": file_format}
    if file_format == "csv":
        return {"download": {**download, "text": chart.to_csv()}}
    options = dict(parse_qsl(query))
    zoom = _parse_zoom(options["zoom"]) if "zoom" in options else None
    spec = build_figure_spec(chart, describe_run(context), cursors="cursors" in options, zoom=zoom)
    if file_format == "pdf":
        from explorer.charts.figure_pdf import render_pdf

        return {"download": {**download, "text": base64.b64encode(render_pdf(spec)).decode()}}
    figure = build_plotly_figure(spec, vector_tiles=True)
    scale = PNG_SCALE if file_format == "png" else 1
    return {"download": {**download, "figure": figure | {"scale": scale}}}


def _render_image_buttons(name: str, cursors: bool) -> Markup:
    query = "?cursors=1" if cursors else ""
    return join(
        [
            render_button(
                file_format.upper(),
                make_fields_click({UiState.download: f"{name}.{file_format}{query}"}),
                "rv-tool",
                aria_label=f"{file_format.upper()} with marks" if cursors else None,
            )
            for file_format in _IMAGE_FORMATS
        ]
    )


def _parse_zoom(text: str) -> Zoom:
    """Return the limits in `text`: left, right, bottom and top, separated by commas."""
    try:
        left, right, bottom, top = limits = list(map(float, text.split(",")))
        is_valid = all(abs(limit) <= _MAX_ZOOM_LIMIT for limit in limits) and (
            min(abs(right - left), abs(top - bottom)) >= _MIN_ZOOM_SPAN
        )
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ReverieError(f"The zoom must be two finite, non-empty ranges, but got {text!r}.")
    return (left, right), (bottom, top)
