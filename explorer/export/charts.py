"""The charts that can be exported by name, and their image files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType

from explorer.charts.base import Chart
from explorer.charts.discovery import (
    build_phase_chart,
    build_position_chart,
    build_similarity_chart,
    build_symmetry_chart,
)
from explorer.charts.figure_plotly import PNG_SCALE, build_plotly_figure
from explorer.charts.figure_spec import FigureSpec
from explorer.charts.questions import build_question_chart
from explorer.pages.playground import CHARTS
from explorer.ui.context import RenderContext
from explorer.ui.state import UiState, encode_fields
from reverie import ReverieError, Template
from reverie.core.templates import find_nearest_template
from reverie.inspect.discoveries import TokenVectors, compute_token_vectors, list_mirrored_pairs

IMAGE_FORMATS = (".svg", ".png", ".pdf")


def _select_template(context: RenderContext) -> Template:
    """Return the template that the Discover page would show for the token window."""
    template = context.prediction.template or find_nearest_template(
        context.model.templates, context.question
    )
    if template is None:
        raise ReverieError(f"There is nothing to draw. No template exists at step {context.step}.")
    return template


def _compute_vectors(context: RenderContext) -> TokenVectors | None:
    return compute_token_vectors(context.model, _select_template(context))


def _build_symmetry_chart(context: RenderContext) -> Chart:
    template = _select_template(context)
    return build_symmetry_chart(context, template, list_mirrored_pairs(context.model, template))


def _build_overview_chart(context: RenderContext) -> Chart:
    fields = {**context.fields, **encode_fields({UiState.shows_whole_grid: True})}
    return build_question_chart(replace(context, fields=fields))


EXPORTED_CHARTS: Mapping[str, Callable[[RenderContext], Chart]] = MappingProxyType(
    {
        **CHARTS,
        "overview": _build_overview_chart,
        "positions": lambda context: build_position_chart(context, _select_template(context)),
        "symmetry": _build_symmetry_chart,
        "vectors": lambda context: build_phase_chart(context, _compute_vectors(context)),
        "similarity": lambda context: build_similarity_chart(context, _compute_vectors(context)),
    }
)
"""The function that builds each chart of a run, by name."""


def build_chart(context: RenderContext, name: str) -> Chart:
    """Return the chart `name` for `context`. Raises ReverieError if it is unknown or empty."""
    if not isinstance(name, str) or name not in EXPORTED_CHARTS:
        raise ReverieError(
            f"The chart must be one of {', '.join(EXPORTED_CHARTS)}, but got {name!r}."
        )
    chart = EXPORTED_CHARTS[name](context)
    if chart.figure is None:
        raise ReverieError(f"There is nothing to draw. {chart.caption}")
    return chart


def render_image(spec: FigureSpec, suffix: str) -> bytes:
    """Return `spec` as a file in the format `suffix`, which is one of `IMAGE_FORMATS`.

    Raises:
        ReverieError: If the format needs Kaleido or Chrome, and that is not installed.
    """
    if suffix == ".pdf":
        from explorer.charts.figure_pdf import render_pdf

        return render_pdf(spec)
    try:
        import kaleido
    except ImportError:
        raise ReverieError(
            'SVG and PNG export need Chrome or Chromium, and pip install ".[images]". '
            "PDF export needs neither."
        ) from None
    figure = build_plotly_figure(spec, vector_tiles=True)
    options = {"format": suffix.removeprefix("."), "scale": PNG_SCALE if suffix == ".png" else 1}
    try:
        # MathJax is disabled because it would be fetched from the web.
        return bytes(kaleido.calc_fig_sync(figure, options, kopts={"mathjax": False}))
    except kaleido.errors.ChromeNotFoundError:
        raise ReverieError(
            "SVG and PNG export need Chrome or Chromium, but found neither. PDF export does not."
        ) from None
