"""The messages between the player in the browser and a session. Each host carries them as JSON.

The browser owns the position and the fields, and sends one request at a time. The session changes
them only through a `StateUpdate`.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict
from uuid import uuid4

import msgspec

from explorer.ui.actions import ClientAction
from explorer.ui.page import Regions

Unit = Literal["fact", "token"]
Position = dict[str, float]
"""A step, counted in each `Unit`."""


@dataclass(frozen=True)
class FrameRequest:
    """A request for frames. Repeating it gives the same frames, and applies its action once."""

    id: int = 0
    state_update_id: str = ""
    """The last `StateUpdate` that the browser has applied. An older request is ignored."""
    position: float = math.inf
    """The position on screen, in `unit`."""
    unit: Unit = "fact"
    previous_position: float | None = None
    """During playback, the position of the last frame that the browser has."""
    first_position: float | None = None
    """During playback, the position of the first frame to render. None while paused."""
    frame_count: int = 1
    stride: int = 1
    include_hover: bool = False
    """Whether the pointer is over a chart, so that figures need their hover text."""
    is_fast_playback: bool = False
    """Whether frames are shown too briefly to be read or clicked in detail."""
    text_interval: int = 1
    """Markup outside the playback bar changes only once in this many frames."""
    dark: bool = False
    last_changed_key: str = "window"
    fields: dict[str, str] = field(default_factory=dict)
    action: ClientAction | None = None
    """The oldest action that the session has not acknowledged."""
    storage: dict[str, str | None] = field(default_factory=dict)
    """The browser storage entries that the last response asked for. None is an absent entry."""
    base_id: str = ""
    """The last message of the `ResponseEncoder` that the browser has decoded."""


@dataclass(frozen=True)
class StateUpdate:
    """Tells the browser to change its fields, or to move to the position of the first frame."""

    fields: Mapping[str, str] = field(default_factory=dict)
    sets_position: bool = True
    replaces_fields: bool = False
    """Whether the fields that are not in `fields` are cleared."""
    id: str = field(default_factory=lambda: uuid4().hex)


class StorageWrite(TypedDict):
    """Set `key` to `value` in browser storage, provided that it still holds `expected`."""

    key: str
    expected: str | None
    value: str


class StorageRequest(TypedDict):
    """The `keys` to send with the next request, and the `writes` to apply now.

    `refresh` asks for that request at once.
    """

    refresh: bool
    keys: list[str]
    writes: list[StorageWrite]


@dataclass(frozen=True)
class Frame:
    """One step of a page."""

    position: Position
    include_hover: bool
    regions: Regions
    is_breakpoint: bool = False


@dataclass(frozen=True)
class RequestSummary:
    """The request that a response answers."""

    id: int
    fields: Mapping[str, str]
    dark: bool
    is_playing: bool


@dataclass(frozen=True)
class FrameResponse:
    """Everything that the browser needs to show a page."""

    page: str
    revision: int
    """Increases whenever the run changes. Queued frames of another page or revision are stale."""
    layout: str
    end_position: Position
    frames: list[Frame]
    request: RequestSummary
    state_update: StateUpdate
    dataset_digest: str = ""
    """Charts reset their zoom when this changes."""
    session_id: str = ""
    query_string: str = ""
    """The URL query that restores this state. If it is empty, the URL is left as it is."""
    acknowledged_action_id: str = ""
    error: str = ""
    """Why the acknowledged action was rejected, if it was."""
    storage: StorageRequest | None = None


def decode_request(message: Mapping[str, Any]) -> FrameRequest:
    """Return the request in `message`, a parsed JSON object. Unknown keys are ignored.

    Raises:
        msgspec.ValidationError: If a value has the wrong type.
    """
    return msgspec.convert(message, FrameRequest)


def encode_response(response: FrameResponse, **host_fields: object) -> str:
    """Return the whole `response` as a JSON object, with `host_fields` as additional keys."""
    return json.dumps(vars(response) | host_fields, separators=(",", ":"), default=vars)
