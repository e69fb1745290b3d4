"""The export formats, shared by the app, the command line and the Python API."""

import re
import site
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from explorer.charts.standalone import build_figure_spec, describe_run
from explorer.export.charts import IMAGE_FORMATS, build_chart, render_image
from explorer.export.static_html import render_static_html
from explorer.runtime.runtime import Runtime
from explorer.ui.context import create_context
from reverie import ReverieError
from reverie.data import Saved
from reverie.data.exports import build_python_script
from reverie.data.serialization.schema import check_saveable
from reverie.data.text_export import check_text_export, export_text

FORMATS = (".reverie", ".html", ".py", ".txt", ".csv", *IMAGE_FORMATS)
_MAX_STEM_LENGTH = 40
# An editable install keeps this project's packages outside site-packages. pandas imports the
# others if they exist, so a script with such a name is imported even if they are not installed.
_RESERVED_MODULE_NAMES = frozenset(
    {"reverie", "explorer", "bottleneck", "numexpr", "pyarrow", "pytz"}
)


def get_file_stem(saved: Saved) -> str:
    """Return a file stem for `saved`, from the name of its fact set, that shadows no module."""
    name = re.sub(r"\.\w{1,7}$", "", saved.run.fact_set.name)
    stem = "-".join(re.findall(r"\w+", name.lower()))[:_MAX_STEM_LENGTH] or "run"
    return f"{stem}-run" if _is_module_name(stem) else stem


def check_script_name(path: Path) -> None:
    """Raise ReverieError if `path` names a Python script that would shadow a module."""
    if path.suffix.lower() == ".py" and _is_module_name(path.stem):
        raise ReverieError(
            f"A script named {path.name} would shadow the Python module {path.stem}. "
            f"Use another name, such as {path.stem}-run.py."
        )


def _is_module_name(name: str) -> bool:
    """Return whether `name` is a top-level module of the standard library or an installed one."""
    if name in sys.stdlib_module_names or name in _RESERVED_MODULE_NAMES:
        return True
    # Not sys.path, which can include the directory that holds an earlier export.
    directories = [*site.getsitepackages(), site.getusersitepackages()]
    return name.isidentifier() and PathFinder.find_spec(name, directories) is not None


def check_exportable(saved: Saved, suffix: str) -> None:
    """Raise ReverieError if the format `suffix` is unknown or cannot represent `saved`.

    It trains no model. `export` can still fail for an empty chart, or a run file over 50 MB.
    """
    if suffix not in FORMATS:
        raise ReverieError(
            f"The file name must end in one of {', '.join(FORMATS)}, but got {suffix!r}."
        )
    if suffix == ".reverie":
        check_saveable(saved.run)
    elif suffix == ".txt":
        check_text_export(saved.run)


def export(
    saved: Saved,
    suffix: str,
    runtime: Runtime,
    chart: str = "preferences",
    stem: str = "run",
    *,
    cursors: bool = False,
) -> bytes:
    """Return the content of a file that holds `saved`.

    Args:
        saved: The run, with its step and page state.
        suffix: One of `FORMATS`.
        runtime: Trains the model, if the format needs one.
        chart: The chart that a .csv file or an image holds.
        stem: The stem of the run file that a .py script loads if the run is too long to list.
        cursors: Whether an image marks the typed question and the latest write.

    Raises:
        ReverieError: If the format is unknown or cannot represent `saved`.
    """
    if suffix == ".reverie":
        return saved.to_bytes()
    if suffix == ".txt":
        return export_text(saved.run)
    check_exportable(saved, suffix)
    context = create_context(saved, runtime)
    if suffix == ".html":
        return render_static_html(context).encode()
    if suffix == ".py":
        script = build_python_script(saved.run, context.question, saved.step, f"{stem}.reverie")
        return script.encode()
    if suffix == ".csv":
        return build_chart(context, chart).to_csv().encode()
    spec = build_figure_spec(build_chart(context, chart), describe_run(context), cursors=cursors)
    return render_image(spec, suffix)
