"""The run's facts in a table that can be edited."""

from dataclasses import dataclass, field
from itertools import chain, islice
from uuid import uuid4

import pandas as pd
import streamlit as st

from explorer.hosts.streamlit.widgets import run_or_record_error, show_note
from explorer.session.session import Session
from explorer.session.table_edits import convert_table_changes
from explorer.ui.actions import SetEdits
from explorer.ui.html import format_count
from reverie import ReverieError
from reverie.core.tokens import Tokens, format_tokens
from reverie.data.dataset_split import DatasetSplit, Edit

_MAX_ROWS = 1000
_STATE_KEY = "fact table"


@dataclass
class _TableSnapshot:
    """The table as it was first shown. The widget keeps its scroll position while this stays."""

    search: str
    rows: list[Tokens]
    match_count: int
    table: pd.DataFrame
    base_edits: tuple[Edit, ...]
    syllabus: DatasetSplit
    """The facts after the table's own changes. Any other change needs a new snapshot."""
    widget_key: str = field(default_factory=lambda: uuid4().hex)


def show_fact_editor(session: Session) -> None:
    """Show the facts of `session` in a table whose changes apply at once."""
    syllabus = session.run.syllabus
    if session.run.fact_set.is_prose and not syllabus.taught:
        show_note(
            "This run is prose, so it has no facts to edit. Change the text, and bring it in again."
        )
        return
    search = st.text_input("Find facts by their tokens", type="search", live="200ms", width=320)
    snapshot: _TableSnapshot | None = st.session_state.get(_STATE_KEY)
    if (
        snapshot is None
        or (snapshot.search, snapshot.syllabus) != (search, syllabus)
        or snapshot.widget_key not in st.session_state
    ):
        snapshot = st.session_state[_STATE_KEY] = _take_snapshot(session, search)
    total = snapshot.match_count
    prefix = f"The first {_MAX_ROWS:,} of " if total > _MAX_ROWS else ""
    added = sum(
        (old is None) - (new is None) for old, new in session.run.edits[len(snapshot.base_edits) :]
    )
    show_note(
        f"{prefix}{format_count(total + added, 'distinct fact')}. Double-click a cell "
        "to change it, fill the last row to add "
        "a fact, or select rows and press Delete. Changes apply at once, and Undo takes them back.",
        error_keys="editor",
    )
    st.data_editor(
        snapshot.table,
        key=snapshot.widget_key,
        num_rows="dynamic",
        disabled=["held out"],
        height=520,
        row_height=28,
        hide_index=True,
        on_change=run_or_record_error,
        args=("editor", lambda: _apply_changes(session, snapshot)),
    )


def _take_snapshot(session: Session, search: str) -> _TableSnapshot:
    syllabus, tokens = session.run.syllabus, set(session.trained_run.model.tokenise(search))
    matches = dict.fromkeys(filter(tokens.issubset, chain(syllabus.taught, syllabus.held_out)))
    rows = list(islice(matches, _MAX_ROWS))
    held_out = set(rows).intersection(syllabus.held_out)
    table = pd.DataFrame(
        {
            "question": pd.Series([format_tokens(fact[:-1]) for fact in rows], dtype=str),
            "answer": pd.Series([format_tokens(fact[-1:]) for fact in rows], dtype=str),
            "held out": pd.Series([fact in held_out for fact in rows], dtype=bool),
        }
    )
    return _TableSnapshot(search, rows, len(matches), table, session.run.edits, syllabus)


def _apply_changes(session: Session, snapshot: _TableSnapshot) -> None:
    """Apply all changes since `snapshot`, so that a repeated request changes nothing more."""
    if snapshot.syllabus is not session.run.syllabus:
        return
    changes = st.session_state[snapshot.widget_key]
    edits, messages = convert_table_changes(session.trained_run.model, snapshot.rows, changes)
    session.dispatch(SetEdits((*snapshot.base_edits, *edits)))
    snapshot.syllabus = session.run.syllabus
    if messages:
        raise ReverieError(" ".join(messages[:3]))
