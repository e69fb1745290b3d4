"""One user's run, undo history and position."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Concatenate
from uuid import uuid4

import msgspec

from explorer.pages.registry import PAGES
from explorer.runtime.model_cache import can_reuse_tables
from explorer.runtime.runtime import Runtime
from explorer.runtime.trained_run import TrainedRun
from explorer.runtime.workspace import Workspace, decode_workspace, encode_suspended
from explorer.session.answer_sync import AnswerSynchronizer
from explorer.session.dispatch import apply_action
from explorer.session.invitation_sync import add_invitation_entry, apply_stored_dismissal
from explorer.session.own_runs import OwnRuns, has_own_facts
from explorer.session.protocol import (
    FrameRequest,
    FrameResponse,
    RequestSummary,
    StateUpdate,
    StorageRequest,
)
from explorer.session.rebasing import WATCHED_PARAMETER, has_same_facts, rebase_run, strip_facts
from explorer.session.rendering import convert_to_step, render_frames
from explorer.session.response_encoder import ResponseEncoder
from explorer.session.saved_fields import (
    build_initial_fields,
    filter_url_fields,
    select_saved_fields,
    select_view_fields,
)
from explorer.session.undo_history import UndoHistory
from explorer.ui.actions import Action
from explorer.ui.html import format_error
from explorer.ui.page import BLANK_PAGE, PageDefinition
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.core.plugins import get_plugin_revision
from reverie.data import Run, Saved
from reverie.data.run import clear_split_cache
from reverie.data.serialization.links import build_query_string, encode_run

_MAX_REMEMBERED_ACTIONS = 200


def _synchronized[**Parameters, Result](
    method: Callable[Concatenate[Session, Parameters], Result],
) -> Callable[Concatenate[Session, Parameters], Result]:
    @wraps(method)
    def call_with_lock(
        session: Session, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        with session.lock:
            return method(session, *args, **kwargs)

    return call_with_lock


class Session:
    """The interface between every host and the explorer.

    A host passes each message from the browser to `handle_request`, and each edit made in its own
    controls to `dispatch`. The methods from `set_run` on are for the actions themselves.

    Attributes:
        lock: Held by each method that a host calls, since a host may use several threads.
        page: The name of the page to show.
        revision: Increases whenever an edit changes the run. `follow` does not change it.
        watched_run: The run that `follow` was last given, if any.
        request: The browser's latest request, with the changes of `state_update` applied.
        encoder: Encodes responses as patches against those that the browser holds.
        error: Why the browser's latest action was rejected, or an empty string.
        link_error: Why the link that this session was opened with was rejected, if it was.
    """

    def __init__(
        self,
        runtime: Runtime,
        initial: Saved,
        dark: bool = False,
        trained_run: TrainedRun | None = None,
    ) -> None:
        """Open `initial`, in the dark theme if `dark`, with its `trained_run` if that is given.

        Raises:
            ReverieError: If the run exceeds the limits of `runtime`.
        """
        self.id, self.runtime = uuid4().hex, runtime
        self.lock = threading.RLock()
        self.page = initial.page or "playground"
        self.revision = 0
        self.watched_run: Run | None = None
        self.error = self.link_error = ""
        self.request, self.state_update = FrameRequest(dark=dark), StateUpdate()
        self.history = UndoHistory()
        self.encoder = ResponseEncoder()
        state = UiState(initial.fields)
        self.own_runs = OwnRuns(runtime.store, state.own_runs_key)
        self.workspace = decode_workspace(initial.run, state.suspended_settings)
        self._check_limits(initial.run)
        self._trained_run: TrainedRun | None = trained_run or runtime.models.get_or_train(
            initial.run
        )
        self._plugin_revision = get_plugin_revision()
        self._dataset_digest = initial.run.fact_set.digest
        self._lesson_run: Run | None = None
        self._applied_ids: deque[str] = deque(maxlen=_MAX_REMEMBERED_ACTIONS)
        self._last_edit: Action | None = None
        self._acknowledged_id = ""
        self._answers = AnswerSynchronizer()
        self._storage_request: StorageRequest | None = None
        self._reset_view(initial.step, initial.fields)
        runtime.quota.register(self)

    @property
    def run(self) -> Run:
        return self.workspace.run

    @property
    @_synchronized
    def trained_run(self) -> TrainedRun:
        if self._plugin_revision != get_plugin_revision():
            # A plug-in was replaced, so the model and the browser's frames are out of date.
            self._plugin_revision = get_plugin_revision()
            self.revision += 1
            with suppress(ReverieError):
                self._trained_run = self.runtime.models.get_or_build(self.run)
        return self._trained_run or self.runtime.models.get_or_train(self.run)

    @property
    def state(self) -> UiState:
        return UiState(self.request.fields)

    @property
    def is_watching(self) -> bool:
        """Whether the run has the facts of `watched_run`, and so grows with the watched model."""
        return self.watched_run is not None and has_same_facts(self.run, self.watched_run)

    @property
    def step(self) -> int:
        return convert_to_step(self.trained_run, self.request.position, self.request.unit)

    @_synchronized
    def handle_request(self, request: FrameRequest) -> FrameResponse:
        """Apply the action and the fields of `request`, and return the frames that it asks for.

        A host that redraws its own controls in between calls the three stages itself.
        """
        self.receive(request)
        self.apply_request()
        return self.render_response()

    @_synchronized
    def receive(self, request: FrameRequest) -> None:
        """Store `request`, unless the browser sent it before it had the latest state update."""
        self.encoder.set_base(request.base_id)
        if request.state_update_id == self.state_update.id:
            self.request = request

    @_synchronized
    def apply_request(self) -> bool:
        """Merge the stored request's lesson answers, and apply its action if it is new.

        Returns:
            Whether the run, the page or `error` may have changed.
        """
        revision, action = self.revision, self.request.action
        # First, because the action must see the answers that other tabs have saved.
        self._synchronize_storage()
        if action is None or action.id == self._acknowledged_id:
            return self.revision != revision
        self._acknowledged_id = action.id
        try:
            self.dispatch(action)
        except ReverieError as error:
            self.error = format_error(error)
        self._synchronize_storage()
        return True

    @_synchronized
    def render_response(self, page: PageDefinition | None = None) -> FrameResponse:
        """Return the response to the stored request. `page` replaces the one named `self.page`."""
        page = page or PAGES.get(self.page, BLANK_PAGE)
        trained_run, request, state_update = self.trained_run, self.request, self.state_update
        is_playing = request.first_position is not None
        return FrameResponse(
            page=page.name,
            revision=self.revision,
            layout=page.markup,
            end_position=trained_run.to_position(trained_run.timeline.step_count),
            request=RequestSummary(request.id, request.fields, request.dark, is_playing),
            state_update=state_update,
            dataset_digest=self._dataset_digest,
            session_id=self.id,
            query_string=self._build_query_string(),
            acknowledged_action_id=self._acknowledged_id,
            error=self.error,
            storage=self._storage_request,
            frames=render_frames(self.runtime, trained_run, page, apply_stored_dismissal(request)),
        )

    @_synchronized
    def dispatch(self, action: Action) -> None:
        """Apply `action`, unless it repeats one that was already applied.

        A repeat has the same id, or is the same edit made on the same revision: a double click.

        Raises:
            ReverieError: If the action is invalid. Nothing is changed.
        """
        anonymous = msgspec.structs.replace(action, id="")
        if action.id in self._applied_ids or anonymous == self._last_edit:
            return
        revision = self.revision
        apply_action(self, action)
        self._applied_ids.append(action.id)
        self.error = ""
        if action.revision is not None and self.revision != revision:
            self._last_edit = anonymous

    @_synchronized
    def to_saved(self, page: str = "", include_private: bool = False) -> Saved:
        """Return the run, the position and the fields, to be reopened on `page`.

        `include_private` adds the fields that only the user's own URL keeps, such as answers.
        """
        fields = select_saved_fields(self.request.fields, include_private)
        if include_private and self.own_runs.store_key:
            fields[UiState.own_runs_key.key] = self.own_runs.store_key
        step, last_step = self.step, self.trained_run.timeline.step_count
        return Saved(self.run, None if step == last_step else step, fields, page)

    @_synchronized
    def follow(self, run: Run) -> None:
        """Move on to `run`, a later state of the model that this session was opened on.

        This is not an edit: it keeps the fields, the zoom and the user's changes, and adds no undo
        entry. A position beyond the end stays at the end, and any other stays where it is. If the
        user has switched to other facts, only the undo history moves on.

        Raises:
            ReverieError: If the run cannot be trained. Nothing is changed.
        """
        previous, undo_stack = self.run, self.history.undo_stack
        old = self.watched_run or (undo_stack[0].run if undo_stack else previous)
        if run != old:
            rebase = partial(rebase_run, old=old, new=run)
            rebased, history = rebase(previous), self.history.map_runs(rebase)
            self._check_limits(rebased)
            self._trained_run = trained_run = self.runtime.models.get_or_train(rebased)
            self.workspace, self.history = self.workspace.with_run(rebased), history
            self.own_runs.replace_runs(rebase)
            if not has_same_facts(old, run):
                self.runtime.models.evict_fact_set(old.fact_set)
                clear_split_cache()
            example = rebased.fact_set.example
            if example and not (previous.fact_set.example or self.state.window):
                self.push_state(None, {UiState.window.key: trained_run.format_window(example)})
        self.watched_run = run

    def set_run(self, run: Run) -> None:
        """Switch to `run` as one undoable edit. Raises ReverieError if it cannot be trained."""
        self.commit(self.workspace.with_run(run))

    def commit(self, workspace: Workspace, replaces_facts: bool = False) -> None:
        """Switch to `workspace` as one undoable edit. Raises ReverieError if it cannot be trained.

        `replaces_facts` lists the current run in `own_runs` even if the fact set stays the same.
        """
        previous = self.workspace
        if workspace.run != previous.run:
            self._switch(workspace, replaces_facts)
            self.history.record(previous)
        self.workspace = workspace
        self._push_suspended_settings()

    def open(self, saved: Saved) -> None:
        """Switch to the run, position and fields of `saved`, keeping only the private fields."""
        workspace = decode_workspace(saved.run, UiState(saved.fields).suspended_settings)
        self.commit(workspace, replaces_facts=True)
        self._reset_view(saved.step, saved.fields)
        self._lesson_run = saved.run if self.state.lesson_name else None

    def restore(self, source: deque[Workspace], destination: deque[Workspace]) -> None:
        """Pop a workspace from `source`, if it has one, and push the current on `destination`."""
        if source:
            current = self.workspace
            self._switch(source[-1])
            source.pop()
            destination.append(current)
            self._push_suspended_settings()

    def push_state(
        self, step: float | None, fields: Mapping[str, str], replaces_fields: bool = False
    ) -> None:
        """Make the browser set `fields`, and move to `step` unless that is None."""
        # If the browser has not applied the previous update, this one must include it.
        is_pending = self.request.state_update_id != self.state_update.id
        pending = self.state_update if is_pending else StateUpdate(sets_position=False)
        request = replace(self.request, first_position=None, frame_count=1, is_fast_playback=False)
        if step == math.inf:
            request = replace(request, position=math.inf)
        elif step is not None:
            trained_run = self.trained_run
            position = trained_run.to_position(int(min(step, trained_run.timeline.step_count)))
            request = replace(request, position=position[request.unit])
        if fields:
            merged = dict(fields) if replaces_fields else {**request.fields, **fields}
            request = replace(request, fields=merged, last_changed_key=UiState.window.key)
        self.request = request
        self.state_update = StateUpdate(
            fields if replaces_fields else {**pending.fields, **fields},
            pending.sets_position or step is not None,
            pending.replaces_fields or replaces_fields,
        )

    def _switch(self, workspace: Workspace, replaces_facts: bool = False) -> None:
        previous, run = self.run, workspace.run
        self._check_limits(run)
        was_at_end = self.step == previous.steps
        if not can_reuse_tables(previous, run):
            # The old model may be huge, so release it before training the new one.
            self._trained_run = None
            self.runtime.models.evict_for(run)
        self._trained_run, self.workspace = self.runtime.models.get_or_train(run), workspace
        self.revision += 1
        # The browser discards its buffered frames, and asks again if it still needs hover text.
        self.request = replace(self.request, frame_count=1, include_hover=False)
        self.link_error = ""
        old, new = previous.fact_set, run.fact_set
        replaces_facts |= not has_same_facts(previous, run)
        if replaces_facts and has_own_facts(previous) and previous != self._lesson_run:
            self.own_runs.add(previous)
        if replaces_facts or old != new or previous.edits != run.edits:
            self.own_runs.discard(run)
        if old.digest != new.digest:
            self._dataset_digest = new.digest
        if old != new:
            self._reset_view(
                None, select_view_fields(self.request.fields, old.templates == new.templates)
            )
        elif was_at_end and run.steps != previous.steps:
            self.push_state(math.inf, {})

    def _synchronize_storage(self) -> None:
        answers_request = self._answers.synchronize(self)
        self._storage_request = add_invitation_entry(answers_request, self.request)

    def _check_limits(self, run: Run) -> None:
        self.runtime.models.check_length(run)
        self.runtime.quota.check(run, self.id)

    def _reset_view(self, step: int | None, fields: Mapping[str, str]) -> None:
        merged = build_initial_fields(self.trained_run, self.request.fields) | dict(fields)
        merged.pop(UiState.own_runs_key.key, None)
        self.push_state(math.inf if step is None else step, merged, replaces_fields=True)

    def _push_suspended_settings(self) -> None:
        """Copy the suspended settings to a field, where links keep them and Compare reads them."""
        if (text := encode_suspended(self.workspace)) != self.state.suspended_settings:
            self.push_state(None, {UiState.suspended_settings.key: text})

    def _build_query_string(self) -> str:
        # A rejected link stays in the address bar, so that its owner can correct it.
        if self.link_error:
            return ""
        try:
            saved = self.to_saved(include_private=True)
            fields, store = filter_url_fields(saved.fields), self.runtime.store
            if not (self.watched_run and self.is_watching):
                return build_query_string(self.trained_run.encode(store), saved.step, fields)
            # Each state of a watched model would add a copy of its facts to the store.
            changes = encode_run(strip_facts(self.run, self.watched_run), store)
        except ReverieError:
            return ""
        step = "end" if saved.step is None else saved.step
        return f"{WATCHED_PARAMETER}={step}&{build_query_string(changes, None, fields)}"
