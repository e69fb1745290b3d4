"""The server's cost of one frame of each page, without a browser."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from random import Random
from statistics import median

from benchmarks.results import ResultRow, measure_seconds
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.session import Session
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import FactSet, Run, Saved, built_in

_PLAY_FRAME_COUNT = 300


def iter_results() -> Iterator[ResultRow]:
    """Yield the median time and size of the response to a new question, then the cost of Play."""
    runs = {"default run": create_default_run(), "97 by 97": Run.of(built_in("clock_addition", 97))}
    for name, run in runs.items():
        for page in ("playground", "debugger", "compare", "discover"):
            session = Session(Runtime(), Saved(run, page=page))
            samples, base_id = [], ""
            for index in range(21):
                window = f"{index % 5} + {index % 6} ="
                seconds, message = _measure_response(session, window, base_id)
                samples.append((seconds, len(message.encode())))
                base_id = json.loads(message)["id"]
            seconds, size = map(median, zip(*samples, strict=True))
            whole_kb = samples[0][1] / 1000
            yield ResultRow(
                f"one {page} frame, {name}",
                f"{1000 * seconds:.1f} ms, {size / 1000:.1f} kB ({whole_kb:.0f} kB whole)",
            )
    yield ResultRow(
        "one playground frame of Play, discovering 25 relations",
        f"{1000 * _measure_play_frame(_create_relation_run()):.1f} ms of CPU",
    )


def _create_relation_run() -> Run:
    """Return a discovering run of 8,010 facts, whose relation depends on two entities' groups."""
    facts = [
        (f"person{head}", f"relation{5 * (head % 5) + tail % 5}", "=", f"person{tail}")
        for head, tail in permutations(range(90), 2)
    ]
    Random(0).shuffle(facts)
    return Run.of(FactSet.of("relations", facts)).with_settings(**DISCOVERY_SETTINGS)


def _measure_play_frame(run: Run, first_position: int = 5000) -> float:
    """Return the mean CPU seconds to render and encode a Playground frame, one for each fact."""
    session = Session(Runtime(), Saved(run, page="playground"))
    session.render_response()
    position, started = first_position, time.thread_time()
    while position < first_position + _PLAY_FRAME_COUNT:
        request = replace(
            session.request,
            state_update_id=session.state_update.id,
            previous_position=position,
            first_position=position + 1,
            stride=1,
            frame_count=36,
            unit="fact",
            last_changed_key="time",
            is_fast_playback=True,
            text_interval=8,
        )
        response = session.handle_request(request)
        session.encoder.encode(response)
        position += len(response.frames)
    return (time.thread_time() - started) / (position - first_position)


def _measure_response(session: Session, window: str, base_id: str) -> tuple[float, str]:
    fields = {**session.request.fields, "window": window}
    request = replace(
        session.request,
        state_update_id=session.state_update.id,
        fields=fields,
        base_id=base_id,
    )
    responses: list[str] = []
    seconds = measure_seconds(
        lambda: responses.append(session.encoder.encode(session.handle_request(request)))
    )
    return seconds, responses[0]
