"""Encodes each response as patches against an earlier one that the browser holds."""

import json
import threading
from typing import Any, NamedTuple
from uuid import uuid4

from explorer.session.patches import compute_patch
from explorer.session.protocol import FrameResponse

# The acknowledged response, and those that may still be in flight.
_MAX_SNAPSHOTS = 3


class _Snapshot(NamedTuple):
    header: dict[str, Any]
    """Every field of the response except its frames."""
    last_frame: dict[str, Any]


class ResponseEncoder:
    """The server's half of one connection. `ResponseDecoder` in the browser is the other.

    The base of a message is the one that the latest request named, or else the previous message.
    A browser that lacks the base discards the message, and repeats its request.
    """

    def __init__(self) -> None:
        # Script runs of one session overlap.
        self._lock = threading.Lock()
        self._snapshots: dict[str, _Snapshot] = {}
        self._base_id = ""

    def set_base(self, message_id: str) -> None:
        """Encode the next response against `message_id`, or whole if that id is unknown."""
        with self._lock:
            self._base_id = message_id

    def encode(self, response: FrameResponse, **host_fields: object) -> str:
        """Return `response` as a JSON message, with `host_fields` as additional fields.

        The message has its own `id`, the `base_id` (empty if it has no base), a patch for the
        `header`, and a patch for each of the `frames` against the frame before it.
        """
        header = vars(response) | host_fields
        header |= {"request": vars(response.request), "state_update": vars(response.state_update)}
        del header["frames"]
        frames = [vars(frame) for frame in response.frames]
        message_id = uuid4().hex[:12]
        with self._lock:
            base_id = self._base_id if self._base_id in self._snapshots else ""
            base = self._snapshots.get(base_id, _Snapshot({}, {}))
            self._snapshots[message_id] = _Snapshot(header, frames[-1])
            if len(self._snapshots) > _MAX_SNAPSHOTS:
                del self._snapshots[next(iter(self._snapshots))]
            self._base_id = message_id
        message = {
            "id": message_id,
            "base_id": base_id,
            "header": compute_patch(base.header, header),
            "frames": list(
                map(compute_patch, [base.last_frame, *frames[:-1]], frames, strict=True)
            ),
        }
        return json.dumps(message, separators=(",", ":"))
