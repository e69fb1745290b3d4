"""The buttons under a preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from explorer.hosts.streamlit.session_store import navigate_to
from explorer.hosts.streamlit.widgets import has_error, run_or_record_error, show_message, show_note
from explorer.session.pending_upload import PendingUpload
from explorer.session.session import Session
from explorer.session.upload_actions import (
    answer_as_csv,
    build_add_action,
    build_hold_out_action,
    build_use_action,
    find_questions,
    has_facts_for_run,
    is_question_list,
)
from explorer.ui.actions import Action
from explorer.ui.html import format_count, truncate

_ERROR_KEY = "preview"


def show_upload_actions(session: Session, upload: PendingUpload) -> None:
    """Show the templates of `upload`, and a button for each thing that can be done with it."""
    result, templates_text = upload.result, ""
    can_teach = not is_question_list(session, upload)
    if can_teach and result.facts:
        fitted = "\n".join(map(str, result.fact_set().templates))
        # Typed templates survive any correction that leaves the fitted ones as they were.
        key = f"templates {upload.name} {fitted}"
        templates_text = st.text_area("Templates, one on each line", fitted, key=key, height=68)

    def show_button(
        label: str, build_action: Callable[[], Action], is_primary: bool = False
    ) -> None:
        # Not a callback, which would see the options as they were before the latest typing.
        if st.button(label, type="primary" if is_primary else "secondary"):
            run_or_record_error(_ERROR_KEY, lambda: session.dispatch(build_action()))
            if not has_error(_ERROR_KEY):
                navigate_to("playground")
                st.rerun()

    notes = []
    sources = find_questions(session, upload)
    with st.container(horizontal=True):
        if can_teach and (result.facts or result.text_segment):
            label = "Use this text" if result.text_segment else "Use these facts"
            show_button(label, lambda: build_use_action(upload, templates_text), is_primary=True)
            notes.append("Undo brings back the run that you have now.")
        if can_teach and has_facts_for_run(session, upload):
            show_button("Add to this run", lambda: build_add_action(session, upload))
            show_button(
                "Hold out, to test this run", lambda: build_hold_out_action(session, upload)
            )
            if upload.error:
                notes.append("The file fits the open run, if it is read like that run's own facts.")
        for source in sources:
            st.download_button(
                "Answer from this file's facts, as CSV"
                if source.uses_own_facts
                else "Answer the questions, as CSV",
                partial(answer_as_csv, session, upload, source),
                f"{Path(upload.name).stem}-answers.csv",
                on_click="ignore",
                type="secondary" if can_teach and (result.facts or upload.error) else "primary",
            )
        if not can_teach:
            # Any correction, even one that changes nothing, makes the file's own reading apply.
            options = {"encoding": result.recipe.encoding}
            st.button("Read the rows as facts", on_click=upload.correct, args=(options,))
    for source in sources:
        if source.warning:
            show_message(source.warning)
        if not source.uses_own_facts:
            count, name = format_count(len(source.questions), "question"), session.run.fact_set.name
            notes.insert(0, f"{count} would be answered from the open run, {truncate(name)}.")
    show_note(" ".join(notes), error_keys=_ERROR_KEY)
