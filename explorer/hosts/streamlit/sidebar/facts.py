"""The controls that choose, hold out, teach and upload facts."""

import msgspec
import streamlit as st

from explorer.hosts.controls.facts import (
    UPLOAD_LABEL,
    declare_edits,
    declare_fact_set,
    declare_split,
    declare_teach_form,
)
from explorer.hosts.streamlit.data_page.upload import receive_upload
from explorer.hosts.streamlit.elements import show_elements
from explorer.hosts.streamlit.session_store import navigate_to
from explorer.hosts.streamlit.widgets import (
    dispatch_or_record_error,
    has_error,
    run_or_record_error,
    show_note,
)
from explorer.session.session import Session
from explorer.session.upload_actions import build_use_action
from explorer.ui.actions import OpenRun
from reverie.data import Saved
from reverie.data.serialization.compression import is_compressed

_UPLOAD_COUNT_KEY = "upload count"


def show_fact_controls(session: Session) -> None:
    """Show the fact set, the split, the box that teaches a fact, and the uploader."""
    with st.container():
        show_elements(declare_fact_set(session))
    with st.container():
        show_elements(declare_split(session))
    _show_teach_form(session)
    _show_uploader(session)


def _show_teach_form(session: Session) -> None:
    # A second click made before the response has the same id, and so teaches nothing.
    form, action_id = declare_teach_form(session), f"teach {session.revision}"

    def teach_fact() -> None:
        if (text := st.session_state[form.key]).strip():
            action = msgspec.structs.replace(form.build_action(text), id=action_id)
            dispatch_or_record_error(form.key, action)
        if not has_error(form.key):
            st.session_state[form.key] = ""

    # A form, so that leaving the box does not teach a half-typed fact.
    with (
        st.form("teach form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"),
    ):
        st.text_input(form.label, key=form.key, placeholder=form.placeholder, autocomplete="off")
        st.form_submit_button(form.submit_label, key=action_id, on_click=teach_fact)
    with st.container():
        show_elements(declare_edits(session))


def _show_uploader(session: Session) -> None:
    # A new key empties the widget, so that the same file can be opened again.
    upload_count = st.session_state.setdefault(_UPLOAD_COUNT_KEY, 0)
    key = f"upload {upload_count}"

    def open_file() -> None:
        # A late request may repeat the file of a widget that has been replaced.
        if upload_count != st.session_state[_UPLOAD_COUNT_KEY]:
            return
        file = st.session_state[key]
        st.session_state[_UPLOAD_COUNT_KEY] += 1
        if file is None:
            return
        if is_compressed(file.getvalue()):
            session.dispatch(OpenRun(Saved.from_bytes(file.getvalue(), file.name)))
        elif (upload := receive_upload(file.name, file.getvalue())).needs_preview:
            navigate_to("data")
        else:
            session.dispatch(build_use_action(upload, ""))

    st.file_uploader(
        UPLOAD_LABEL,
        label_visibility="collapsed",
        key=key,
        on_change=run_or_record_error,
        args=("upload", open_file),
    )
    show_note(error_keys="upload")
