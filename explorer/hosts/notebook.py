"""The explorer's Python API: figures, exports, and the app in a subprocess."""

import threading
import webbrowser
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.charts.base import Chart
from explorer.charts.figure_plotly import build_plotly_figure
from explorer.charts.standalone import build_figure_spec, describe_run
from explorer.export.charts import IMAGE_FORMATS, build_chart, render_image
from explorer.export.formats import check_script_name, export
from explorer.hosts.live.server_process import ServerProcess
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.ui.context import create_context
from explorer.ui.state import UiState
from reverie import Reverie, ReverieError
from reverie.data import Run, Saved
from reverie.data.serialization.atomic_write import write_atomically
from reverie.errors import make_value_error

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_CHART = "preferences"


def figure(
    subject: Reverie | Run | pd.DataFrame,
    chart: str | None = None,
    window: str | None = None,
    step: int | None = None,
    *,
    cursors: bool = False,
) -> Any:
    """Return a chart with its title, caption, axis titles and legend.

    Args:
        subject: A model, a run, or the table that `experiment` or `sweep` returned. A table has
            one chart, and takes no `chart`, `window` or `step`.
        chart: One of preferences (the default), pool, recent, questions, overview, accuracy,
            positions, symmetry, vectors and similarity.
        window: The token window. It selects the template of the last four charts. The default is
            the example question of the facts.
        step: The number of tokens taught. The default is the end of the run.
        cursors: Whether to mark the question in `window` and the latest write, as the app does.

    Returns:
        A `plotly.graph_objects.Figure`.

    Raises:
        ReverieError: If an argument is invalid, or the chart is empty.
    """
    # Plotly is slow to import, and `save` and `show` do not need it.
    import plotly.graph_objects as go

    if isinstance(subject, Reverie | Run):
        context = create_context(create_saved(subject, window, step), Runtime())
        run_chart = build_chart(context, _DEFAULT_CHART if chart is None else chart)
        spec = build_figure_spec(run_chart, describe_run(context), cursors=cursors)
    else:
        spec = build_figure_spec(_build_table_chart(subject, chart=chart, window=window, step=step))
    return go.Figure(build_plotly_figure(spec))


def save(
    subject: Reverie | Run | pd.DataFrame,
    path: str | PathLike[str],
    chart: str | None = None,
    window: str | None = None,
    step: int | None = None,
    *,
    cursors: bool = False,
) -> None:
    """Export a model, a run or a table of results to a file, replacing any existing file.

    Args:
        subject: A model, a run, or the table that `experiment` or `sweep` returned.
        path: Its suffix selects the format: .reverie, .html, .py, .txt, .csv, .svg, .png or .pdf.
            A table can be saved in the last four.
        chart: The chart that a .csv file or an image holds, as in `figure`.
        window: The token window. The default is the example question of the facts.
        step: The number of tokens taught. The default is the end of the run.
        cursors: Whether an image marks the question in `window` and the latest write.

    Raises:
        ReverieError: If an argument is invalid, the format cannot represent `subject`, or `path`
            cannot be written.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if isinstance(subject, Reverie | Run):
        check_script_name(path)
        saved = create_saved(subject, window, step)
        chart = _DEFAULT_CHART if chart is None else chart
        content = export(saved, suffix, Runtime(), chart, cursors=cursors)
    else:
        table_chart = _build_table_chart(subject, chart=chart, window=window, step=step)
        content = _export_table_chart(table_chart, suffix)
    write_atomically(path, content)


def show(
    subject: Reverie | Run, window: str | None = None, browser: bool = True, *, live: bool = False
) -> str:
    """Open a model or run in the app, which runs until this Python process exits.

    The app has the plug-ins that this process has registered so far. With `live`, it also
    receives later registrations.

    Args:
        subject: The model or run to open.
        window: The token window. The default is the example question of the facts.
        browser: Whether to open a browser tab.
        live: Whether the app follows the model as this process goes on training it. A script that
            ends while a tab is open then waits until the tab is closed, or for Ctrl+C.

    Returns:
        The URL of the app.

    Raises:
        ReverieError: If `subject` is invalid or too large, or the server does not start.
    """
    if not live:
        saved = create_saved(subject, window, None)
        Runtime().models.check_length(saved.run)
        server = ServerProcess(saved)
    elif not isinstance(subject, Reverie):
        raise ReverieError(
            f"With live=True, subject must be a Reverie model, but got {type(subject).__name__}."
        )
    elif not isinstance(window, str | None):
        raise make_value_error("window", "a string or None", window)
    elif subject.step > ServerConfig.max_tokens:
        raise make_value_error("model.step", f"at most {ServerConfig.max_tokens:,}", subject.step)
    else:
        server = ServerProcess(subject, window, expects_tab=browser)
    if browser:
        # A text-mode browser blocks until it exits.
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    return server.url


def _build_table_chart(subject: object, **run_arguments: object) -> Chart:
    """Return the chart of the results `subject`. Each of `run_arguments` must be None."""
    # A model or a run can be drawn without pandas.
    import pandas as pd

    from explorer.export.results import build_results_chart

    if not isinstance(subject, pd.DataFrame):
        raise ReverieError(
            "subject must be a Reverie model or a Run, or the result of experiment or sweep, "
            f"but got {type(subject).__name__}."
        )
    for name, value in run_arguments.items():
        if value is not None:
            raise ReverieError(f"A table of results takes no {name}, but got {value!r}.")
    return build_results_chart(subject)


def _export_table_chart(chart: Chart, suffix: str) -> bytes:
    if suffix == ".csv":
        return chart.to_csv().encode()
    if suffix not in IMAGE_FORMATS:
        raise ReverieError(
            "The file name for a table of results must end in one of "
            f".csv, {', '.join(IMAGE_FORMATS)}, but got {suffix!r}."
        )
    return render_image(build_figure_spec(chart), suffix)


def create_saved(subject: Reverie | Run, window: str | None, step: int | None) -> Saved:
    """Return `subject` at `step` with `window`. Raises ReverieError if one of them is invalid."""
    if not isinstance(subject, Reverie | Run):
        raise ReverieError(
            f"subject must be a Reverie model or a Run, but got {type(subject).__name__}."
        )
    run = Run.from_model(subject) if isinstance(subject, Reverie) else subject
    return Saved(run, step, {} if window is None else {UiState.window.key: window})
