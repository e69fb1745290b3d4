"""What stays in memory, for how long, and how much of it a shared server allows."""

import gc
import os
import weakref
from dataclasses import replace

import pytest

from explorer.runtime import model_cache
from explorer.runtime.config import ServerConfig
from explorer.runtime.runtime import Runtime
from explorer.runtime.trained_run import TrainedRun
from explorer.runtime.workspace import create_default_run
from explorer.session import undo_history
from explorer.session.protocol import FrameRequest
from explorer.session.session import Session
from explorer.ui.actions import Undo
from reverie import ReverieError
from reverie.data import Run, Saved
from reverie.data.catalogue import clock_addition
from reverie.data.run import clear_split_cache


@pytest.fixture
def runtime():
    return Runtime()


@pytest.fixture
def every_run_is_huge(monkeypatch):
    monkeypatch.setattr(model_cache, "_HUGE_RUN_TOKENS", 100)


def open_clock(runtime, size, page=""):
    return Session(runtime, Saved(Run.of(clock_addition(size)), page=page))


def render_regions(session, fields):
    request = FrameRequest(state_update_id=session.state_update.id, fields=fields)
    [frame] = session.handle_request(request).frames
    return frame.regions


def clear_caches(runtime):
    runtime.models._recent.clear()
    clear_split_cache()
    gc.collect()


def list_live_epochs(runtime):
    return sorted(run.epochs for run in runtime.models._referenced)


def test_model_cache_keeps_model_only_while_a_session_has_it(runtime):
    session = open_clock(runtime, 17)
    model, split = weakref.ref(session.trained_run.model), weakref.ref(session.run.syllabus)
    clear_caches(runtime)
    assert open_clock(runtime, 17).trained_run.model is model()
    del session
    clear_caches(runtime)
    assert (model(), split()) == (None, None)


@pytest.mark.usefixtures("every_run_is_huge")
@pytest.mark.parametrize(
    "change",
    [
        lambda run: run.with_fact(("a", "+", "b", "=", "c")),
        lambda run: run.with_settings(max_cells=600),
        lambda run: replace(run, epochs=2),
    ],
)
def test_set_run_on_huge_run_frees_old_model_before_training(runtime, monkeypatch, change):
    session = open_clock(runtime, 19)
    old_pool, train, pools_during_training = (
        weakref.ref(session.trained_run.model.pool),
        Run.train,
        [],
    )
    monkeypatch.setattr(
        Run, "train", lambda run: pools_during_training.append(old_pool()) or train(run)
    )
    session.set_run(change(session.run))
    assert pools_during_training == [None]


def test_get_or_train_with_other_forgetting_shares_writes_and_then_sums(runtime):
    session = open_clock(runtime, 20)
    decaying = session.run.with_settings(forgetting=0.5)
    runs = [session.run, decaying, session.run.with_settings(forgetting=0.7)]
    runs.append(decaying.with_settings(slot_binding_symmetric=True))
    tables = [
        runtime.models.get_or_train(run).model.pool.pooled_populations[0].table for run in runs
    ]
    assert [round(table.retention, 1) for table in tables] == [1, 0.5, 0.3, 0.5]
    assert len({id(sorted_run._writes) for table in tables for sorted_run in table._runs}) == 1
    assert tables[3] is tables[1]


@pytest.mark.usefixtures("every_run_is_huge")
def test_compare_on_huge_runs_keeps_two_sides_and_trains_each_once(runtime, monkeypatch):
    session, train, trainings = open_clock(runtime, 21, "compare"), Run.train, []

    def record_and_train(run):
        trainings.append((run.epochs, list_live_epochs(runtime)))
        return train(run)

    monkeypatch.setattr(Run, "train", record_and_train)
    for left, right in ("23", "23", "24", "24", "54", "67", "67"):
        render_regions(session, {"_left_epochs": left, "_right_epochs": right})
    assert trainings == [(2, [1]), (3, [1, 2]), (4, [1, 2]), (5, [1, 4]), (6, [1]), (7, [1, 6])]
    assert list_live_epochs(runtime) == [1, 6, 7]


@pytest.mark.usefixtures("every_run_is_huge")
def test_compare_on_huge_limited_side_reuses_its_tables_for_next_setting(runtime):
    session, populations = open_clock(runtime, 23, "compare"), []
    for forgetting in ("", "0.5", "0.7"):
        render_regions(session, {"_right_max_cells": "600", "_right_forgetting": forgetting})
        run = session.run.with_settings(max_cells=600, forgetting=float(forgetting or 0))
        populations.append(runtime.models.get_or_train(run).model.pool.pooled_populations[-1])
    assert len({id(population.allocator.allocated_at) for population in populations}) == 1
    assert populations[0].patterns is session.trained_run.model.pool.pooled_populations[-1].patterns


def test_what_if_keeps_its_answers_but_not_its_model(runtime):
    session = open_clock(runtime, 22, "debugger")
    regions = render_regions(
        session, {"_tab": "what-if", "_try": "remove", "_try_fact": "1 + 2 = 3"}
    )
    assert "1 answer would change" in regions["flips"]
    assert list(runtime.models._referenced) == [session.run]


def test_quota_when_full_rejects_only_new_large_runs():
    runtime, default_run = Runtime(ServerConfig(max_shared_tokens=100_000)), create_default_run()
    first, second = open_clock(runtime, 110), Session(runtime, Saved(default_run))
    other_run = Run.of(clock_addition(111))
    with pytest.raises(ReverieError, match="no space"):
        second.set_run(other_run)
    assert second.run == default_run
    second.set_run(first.run.with_settings(slot_binding_symmetric=True))
    first.set_run(default_run)
    second.set_run(other_run)
    with pytest.raises(ReverieError, match="no space"):
        first.dispatch(Undo())
    assert first.run == default_run
    assert (len(first.history.undo_stack), len(first.history.redo_stack)) == (1, 0)


def test_undo_history_over_fact_limit_drops_oldest_runs(runtime, monkeypatch):
    monkeypatch.setattr(undo_history, "_MAX_FACTS", 250)
    session = open_clock(runtime, 9)
    for size in (10, 11, 12):
        session.set_run(Run.of(clock_addition(size)))
    session.dispatch(Undo())
    session.set_run(replace(session.run, epochs=2))
    while session.history.undo_stack:
        session.dispatch(Undo())
    assert len(session.run.fact_set.facts) == 100


def test_process_pool_after_idle_shutdown_starts_new_workers(runtime):
    first_pid = runtime.executor.submit(os.getpid).result()
    runtime.executor.shutdown_if_idle()
    runtime.executor.shutdown_if_idle()
    assert runtime.executor.submit(os.getpid).result() not in (first_pid, os.getpid())
    runtime.executor.shutdown()


@pytest.mark.usefixtures("every_run_is_huge")
def test_compare_with_rejected_side_trains_its_substitute_once(monkeypatch):
    session, trained = open_clock(Runtime(ServerConfig(max_tokens=5000)), 23, "compare"), []
    monkeypatch.setattr(
        model_cache, "TrainedRun", lambda run, base: trained.append(run) or TrainedRun(run, base)
    )
    for _ in range(3):
        regions = render_regions(session, {"_right_epochs": "9", "_right_max_cells": "600"})
    assert any("at most 5,000 tokens" in content for content in regions.values())
    assert [(run.epochs, run.settings.max_cells) for run in trained] == [(1, 600)]
