"""Keeps the dismissal of the Playground's invitation in browser storage."""

from dataclasses import replace

from explorer.panels.invitation import InvitationStatus
from explorer.session.protocol import FrameRequest, StorageRequest, StorageWrite
from explorer.ui.state import UiState

_STORAGE_KEY = "reverie.invitation"


def add_invitation_entry(storage_request: StorageRequest, request: FrameRequest) -> StorageRequest:
    """Return `storage_request`, extended to read the dismissal and to store that of `request`."""
    writes = list(storage_request["writes"])
    stored = request.storage.get(_STORAGE_KEY)
    if UiState(request.fields).invitation_status == InvitationStatus.DISMISSED != stored:
        writes.append(
            StorageWrite(key=_STORAGE_KEY, expected=stored, value=InvitationStatus.DISMISSED)
        )
    return StorageRequest(
        refresh=storage_request["refresh"],
        keys=[*storage_request["keys"], _STORAGE_KEY],
        writes=writes,
    )


def apply_stored_dismissal(request: FrameRequest) -> FrameRequest:
    """Return `request` with `UiState.invitation_status` set from its storage snapshot.

    The result is only for rendering. A state update would interrupt playback and typing.
    """
    state = UiState(request.fields)
    if request.storage.get(_STORAGE_KEY) == InvitationStatus.DISMISSED:
        status = InvitationStatus.DISMISSED
    elif _STORAGE_KEY not in request.storage and not state.invitation_status:
        status = InvitationStatus.UNKNOWN
    else:
        return request
    fields = state.with_values({UiState.invitation_status: status}).fields
    return replace(request, fields=dict(fields))
