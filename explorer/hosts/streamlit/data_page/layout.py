"""The Data page: bring facts in, and edit those of the run."""

import streamlit as st

from explorer.hosts.streamlit.data_page.editor import show_fact_editor
from explorer.hosts.streamlit.data_page.evaluation import show_evaluation
from explorer.hosts.streamlit.data_page.preview import show_preview
from explorer.hosts.streamlit.data_page.read_options import show_read_options
from explorer.hosts.streamlit.data_page.upload import (
    TYPED_NAME,
    discard_pending_upload,
    get_pending_upload,
    receive_upload,
)
from explorer.hosts.streamlit.player import show_player
from explorer.hosts.streamlit.session_store import get_session, navigate_to
from explorer.hosts.streamlit.widgets import (
    create_card,
    run_or_record_error,
    show_note,
    show_section_title,
)
from explorer.session.upload_actions import is_question_list
from explorer.ui.actions import OpenRun
from explorer.ui.html import render_tag
from reverie.data import Saved
from reverie.data.readers.result import AmbiguousFileError
from reverie.data.serialization.compression import is_compressed

_PLACEHOLDER = "1 + 2 = 3\ncat says meow\n\nor cells copied from a spreadsheet"
_EXAMPLES = {
    "Lines": (
        "Each line is a fact, and its last token is the answer.",
        "cat says meow\ndog says woof\nowl says hoot",
    ),
    "A table": (
        "Each row is a fact.",
        "country,capital\nPeru,Lima\nKenya,Nairobi\nNepal,Kathmandu",
    ),
    "A grid": ("Each square is a fact.", "+,1,2,3\n1,2,3,4\n2,3,4,5\n3,4,5,6"),
    "Questions": ("The current model answers each line.", "2 + 1 =\n4 + 0 =\n3 + 5 ="),
}


def show_data_page() -> None:
    """Show the tab that imports facts, edits them, or evaluates the run."""
    session = get_session()
    import_tab, edit_tab, evaluation_tab = st.tabs(
        ["Bring in facts", "Edit this run's facts", "Evaluate this run"],
        key="data tab",
        on_change="rerun",
    )
    if edit_tab.open:
        with edit_tab:
            show_fact_editor(session)
    elif evaluation_tab.open:
        with evaluation_tab:
            show_evaluation(session)
    else:
        left, right = import_tab.columns([2, 3], gap="medium")
        with left:
            _show_sources()
            upload = get_pending_upload()
            if upload and isinstance(upload.error, AmbiguousFileError):
                # Collapsed, so that on a phone the question is on the first screen.
                with st.expander("All reading options"):
                    show_read_options(upload)
            elif upload and not is_question_list(session, upload):
                show_read_options(upload)
        with right:
            if upload:
                show_preview(session, upload)
            else:
                _show_examples()
    show_player()


def _show_sources() -> None:
    def receive_file() -> None:
        file = st.session_state["data file"]
        if file is None:
            discard_pending_upload(is_typed=False)
        elif is_compressed(file.getvalue()):
            get_session().dispatch(OpenRun(saved := Saved.from_bytes(file.getvalue(), file.name)))
            navigate_to(saved.page or "playground")
        else:
            receive_upload(file.name, file.getvalue())

    def receive_text() -> None:
        if text := st.session_state["data text"].strip("\n"):
            receive_upload(TYPED_NAME, text.encode(errors="replace"))
        else:
            discard_pending_upload(is_typed=True)

    st.file_uploader(
        "Text, CSV, TSV, Markdown, xlsx, ods or JSON",
        key="data file",
        on_change=run_or_record_error,
        args=("data file", receive_file),
    )
    show_note(error_keys="data file")
    st.text_area(
        "Or type or paste",
        key="data text",
        placeholder=_PLACEHOLDER,
        height=112,
        on_change=receive_text,
        persist_state="session",
    )
    # Leaving the box is what reads it, and this gives the pointer somewhere to go.
    st.button("Preview the text", on_click=receive_text)


def _show_examples() -> None:
    def preview_example(text: str) -> None:
        st.session_state["data text"] = text
        receive_upload(TYPED_NAME, text.encode())

    show_section_title("What it can read")
    show_note(
        "It reads these four layouts, and ordinary text. "
        "You will see what a file teaches before anything changes."
    )
    with st.container(horizontal=True, key="gallery"):
        for title, (description, text) in _EXAMPLES.items():
            with create_card(title, description, render_tag("code", text)):
                st.button("Try this", key=f"try {title}", on_click=preview_example, args=(text,))
