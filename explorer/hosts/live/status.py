"""Opens a tab's session on the watched model, keeps it up to date, and reports its status."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import msgspec

from explorer.hosts.live.feed import LiveFeed, Notice
from explorer.runtime.runtime import Runtime
from explorer.session.rebasing import WATCHED_PARAMETER, has_same_facts, rebase_run, strip_facts
from explorer.session.session import Session
from explorer.session.startup import create_session
from explorer.ui.state import UiState
from reverie import PluginError, ReverieError
from reverie.data import Saved
from reverie.data.serialization.links import read_query


class LivePoll(msgspec.Struct):
    """A tab's request for the latest run. `resume` also leaves any other facts that it shows."""

    resume: bool = False


class LiveStatus(msgspec.Struct):
    """The reply to a `LivePoll`. `detail` is a sentence that explains `state`."""

    state: Literal["live", "detached", "stopped", "ended"]
    detail: str
    has_changed: bool
    is_watching: bool


def create_live_session(
    runtime: Runtime, feed: LiveFeed, query: Mapping[str, str], dark: bool = False
) -> Session:
    """Return a session as `create_session` does, with the watched model as the initial run."""
    run, link_error = feed.get_run(), ""
    initial = Saved(run, None, {} if feed.window is None else {UiState.window.key: feed.window})
    if WATCHED_PARAMETER in query:
        try:
            initial = _restore_changes(runtime, initial, query)
        except ReverieError as error:
            link_error = str(error)
        query = {}
    try:
        session = create_session(runtime, query, dark, initial)
    except PluginError:
        # The page shows the error, and recovers when the script registers a working function.
        session = Session(runtime, initial, dark, runtime.models.get_or_build(initial.run))
    session.watched_run, session.link_error = run, session.link_error or link_error
    return session


def handle_poll(session: Session, feed: LiveFeed, poll: LivePoll) -> LiveStatus:
    """Make `session` follow the latest run of `feed`, and return what its tab should say."""
    # Copied first, so that the run includes every update that came before a notice.
    notices, run, problem = feed.notices.copy(), feed.get_run(), ""
    with session.lock:
        previous = session.run, session.revision
        try:
            session.follow(run)
            if poll.resume and not session.is_watching:
                own_runs = (entry.run for entry in session.own_runs.entries.values() if entry.run)
                session.set_run(next((r for r in own_runs if has_same_facts(r, run)), run))
        except ReverieError as error:
            problem = f"The page cannot follow the model any further. {error}"
        # Reading `trained_run` increases `revision` if the parent has sent plug-ins.
        has_changed = (session.trained_run.run, session.revision) != previous
        is_watching = session.is_watching
    if Notice.OVER_LIMIT in notices:
        problem = (
            f"The model has outgrown the limit of {session.runtime.config.max_tokens:,} tokens. "
            f"This page keeps the first {run.steps:,}."
        )
    if Notice.ENDED in notices:
        detail = f"{problem} Your script has ended. Python exits when you close this tab."
        return LiveStatus("ended", detail.lstrip(), has_changed, is_watching)
    if problem:
        return LiveStatus("stopped", problem, has_changed, is_watching)
    if not is_watching:
        detail = "This page shows other facts than the model that your script trains."
        return LiveStatus("detached", detail, has_changed, is_watching)
    detail = "This page follows your script. Nothing that you do here changes its model."
    return LiveStatus("live", detail, has_changed, is_watching)


def _restore_changes(runtime: Runtime, initial: Saved, query: Mapping[str, str]) -> Saved:
    """Return `initial` with the user's changes, fields and step from the `query` of a reload."""
    saved, step = read_query(query, runtime.store), query[WATCHED_PARAMETER]
    run = rebase_run(saved.run, strip_facts(initial.run, initial.run), initial.run)
    runtime.models.check_length(run)
    is_valid_step = step.isdecimal() and len(step) <= len(str(run.steps)) and int(step) <= run.steps
    return replace(saved, run=run, step=int(step) if is_valid_step else None)
