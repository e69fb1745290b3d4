"""Keeps the session's pending upload in Streamlit's session state."""

import streamlit as st

from explorer.hosts.streamlit.session_store import get_session
from explorer.session.pending_upload import PendingUpload

TYPED_NAME = "Typed facts"
_UPLOAD_KEY = "pending upload"


def receive_upload(name: str, content: bytes) -> PendingUpload:
    """Make the file `name` the pending upload. Receiving it again keeps its corrections."""
    upload = get_pending_upload()
    if upload is None or (upload.name, upload.content) != (name, content):
        upload = PendingUpload(name, content, get_session().runtime.executor)
        st.session_state[_UPLOAD_KEY] = upload
    return upload


def discard_pending_upload(is_typed: bool) -> None:
    """Discard the pending upload if it came from the text box (`is_typed`) or the uploader."""
    if (upload := get_pending_upload()) and (upload.name == TYPED_NAME) == is_typed:
        st.session_state[_UPLOAD_KEY] = None


def get_pending_upload() -> PendingUpload | None:
    """Return the pending upload. At first, that is the server's file of questions, if any."""
    if _UPLOAD_KEY not in st.session_state:
        runtime = get_session().runtime
        file = runtime.config.questions_file
        st.session_state[_UPLOAD_KEY] = file and PendingUpload(*file, runtime.executor)
    upload: PendingUpload | None = st.session_state[_UPLOAD_KEY]
    return upload
