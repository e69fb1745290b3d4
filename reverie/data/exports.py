"""Formats tables as CSV, facts as text, and runs as Python scripts."""

from collections.abc import Iterable
from pprint import pformat
from typing import TYPE_CHECKING

from reverie.core.settings import Settings
from reverie.core.tokens import Tokens, format_tokens, tokenise
from reverie.data.csv_output import format_csv_rows
from reverie.data.run import Run
from reverie.data.serialization.schema import serialize_settings

if TYPE_CHECKING:
    import pandas as pd

_MAX_LISTED_FACTS = 400


def format_csv(table: pd.DataFrame) -> str:
    """Return `table` as `format_csv_rows` does, with its column names in the first row."""
    return format_csv_rows([list(table.columns), *list_rows(table)])


def list_rows(table: pd.DataFrame) -> list[list[object]]:
    """Return the rows of `table` as built-in values, with None for a missing one."""
    rows: list[list[object]] = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return rows


def format_facts(facts: Iterable[Tokens]) -> str:
    """Return `facts` as text, one on each line."""
    return "".join(f"{format_tokens(fact)}\n" for fact in facts)


def needs_saved_file(run: Run) -> bool:
    """Return whether the script of `run` loads a run file instead of listing the facts."""
    return len(run.syllabus.taught) > _MAX_LISTED_FACTS or bool(run.syllabus.text_segments)


def build_python_script(
    run: Run, question: Tokens, step: int | None = None, file_name: str = "run.reverie"
) -> str:
    """Return a script that prints the scores of `question` at `step` of `run`.

    If `needs_saved_file(run)`, the script loads the run file `file_name`.
    """
    lines = ["from reverie import Reverie", ""]
    if names := run.settings.plugin_names:
        lines += [
            f"# This run needs the plug-ins for: {', '.join(names)}.",
            "# Install them, or call reverie.load_plugin with the path of each one's file here.",
        ]
    if needs_saved_file(run):
        lines += [
            "# Save the run under this name, beside the script.",
            f"model = Reverie.load({file_name!r})",
        ]
    else:
        lines += _build_training_lines(run)
    if step is not None:
        lines.append(f"model = model.at({step})")
    lines += [
        f"prediction = model.predict({question!r})",
        "print(prediction)",
        "print(prediction.scores)",
    ]
    return "\n".join(lines) + "\n"


def _build_training_lines(run: Run) -> list[str]:
    defaults = serialize_settings(Settings())
    arguments = ", ".join(
        f"{name}={value!r}"
        for name, value in serialize_settings(run.settings).items()
        if value != defaults[name]
    )
    facts = run.syllabus.taught
    # Facts are listed as strings only if the tokeniser splits them into the same tokens again.
    can_use_strings = all(tokenise(token) == (token,) for fact in facts for token in fact)
    literals = [format_tokens(fact) if can_use_strings else fact for fact in facts]
    return [
        f"facts = {pformat(literals, compact=True, width=88)}",
        f"model = Reverie({arguments})",
        f"model.train(facts, epochs={run.epochs})",
        *(
            f"model = model.muting({str(cell_type)!r}, {pattern!r})"
            for cell_type, pattern in sorted(run.muted, key=str)
        ),
    ]
