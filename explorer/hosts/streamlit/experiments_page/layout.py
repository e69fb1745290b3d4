"""Shows the gallery of experiments, or the progress and results of the current one."""

import streamlit as st

from explorer.hosts.streamlit.experiments_page.controls import (
    SWEEP_NAME,
    SWEEP_TITLE,
    show_experiment_controls,
)
from explorer.hosts.streamlit.player import show_player
from explorer.hosts.streamlit.session_store import get_session, navigate_to
from explorer.hosts.streamlit.widgets import (
    create_card,
    dispatch_or_record_error,
    has_error,
    run_or_record_error,
    show_message,
    show_note,
    show_section_title,
)
from explorer.pages.experiments import create_results_page
from explorer.session.experiment import Experiment, describe_progress
from explorer.session.session import Session
from explorer.ui.actions import SetFields
from explorer.ui.html import format_error, truncate
from explorer.ui.state import UiState
from reverie.data.exports import format_csv
from reverie.experiments.tasks import TASKS

_EXPERIMENT_KEY, _AUTOSTART_KEY, _ERROR_KEY = "current experiment", "start experiment", "run"
_CHOICE_KEY = "chosen experiment"
_POLL_SECONDS = 0.7


def show_experiments_page() -> None:
    """Show the page and its sidebar."""
    session = get_session()
    # A reload creates a session, which takes over the experiment while the old one still has it.
    st.session_state.setdefault(
        _EXPERIMENT_KEY, session.runtime.experiments.get(session.state.experiment_id)
    )
    if session.state.clicked_trial:
        _open_clicked_trial(session)
    with st.sidebar:
        _show_options(session)
    if experiment := st.session_state[_EXPERIMENT_KEY]:
        is_running = experiment.runner.is_running
        st.fragment(_show_results, run_every=_POLL_SECONDS if is_running else None)(
            experiment, is_running
        )
    else:
        _show_gallery()


def _show_options(session: Session) -> None:
    """Show the controls of the current experiment, or else of the one chosen in the gallery."""
    experiment = st.session_state[_EXPERIMENT_KEY]
    name = _get_name(experiment) if experiment else st.session_state.get(_CHOICE_KEY)
    if name is None:
        show_section_title("Options")
        show_note("Press Options on an experiment to change how it runs before you start it.")
        return
    build_plan = show_experiment_controls(session, name)
    if st.button("Run", type="primary") or st.session_state.pop(_AUTOSTART_KEY, False):
        run_or_record_error(
            _ERROR_KEY, lambda: _replace_experiment(Experiment(build_plan(), session.runtime))
        )
    show_note(error_keys=_ERROR_KEY)


def _get_name(experiment: Experiment) -> str:
    return next((name for name, task in TASKS.items() if task is experiment.subject), SWEEP_NAME)


def _replace_experiment(experiment: Experiment | None) -> None:
    if previous := st.session_state[_EXPERIMENT_KEY]:
        previous.runner.cancel()
    st.session_state[_EXPERIMENT_KEY] = experiment
    get_session().dispatch(
        SetFields({UiState.experiment_id.key: experiment.id if experiment else ""})
    )


def _open_clicked_trial(session: Session) -> None:
    trial_key, experiment = session.state.clicked_trial, st.session_state[_EXPERIMENT_KEY]
    session.dispatch(SetFields({UiState.clicked_trial.key: ""}))
    if experiment and (action := experiment.build_open_action(trial_key)):
        dispatch_or_record_error(_ERROR_KEY, action)
        if not has_error(_ERROR_KEY):
            navigate_to("playground")
            st.rerun()


def _show_gallery() -> None:
    def select_experiment(name: str, starts: bool) -> None:
        # The sidebar's controls build the plan, so it starts once they have been drawn.
        st.session_state.update({_CHOICE_KEY: name, _AUTOSTART_KEY: starts})

    show_section_title("Experiments")
    show_note(
        "Each experiment trains several learners on the same facts and compares their accuracy. "
        "Nothing is stored in advance: the results are measured when you run it."
    )
    cards = {name: (task.title, task.definition) for name, task in TASKS.items()}
    cards[SWEEP_NAME] = (
        SWEEP_TITLE,
        "This sweep uses the facts that you have open. It tries several values of one or two "
        "settings, and shows how the accuracy changes.",
    )
    with st.container(horizontal=True, key="gallery"):
        for name, (title, description) in cards.items():
            with (
                create_card(title, description),
                st.container(horizontal=True, vertical_alignment="center"),
            ):
                st.button(
                    "Run this", key=f"run {name}", on_click=select_experiment, args=(name, True)
                )
                is_chosen = name == st.session_state.get(_CHOICE_KEY)
                st.button(
                    "Options are in the sidebar" if is_chosen else "Options",
                    key=f"options {name}",
                    type="tertiary",
                    on_click=select_experiment,
                    args=(name, False),
                )
    show_player()


def _show_results(experiment: Experiment, was_running: bool) -> None:
    runner = experiment.runner
    is_replaced = st.session_state.get(_EXPERIMENT_KEY) is not experiment
    if is_replaced or (was_running and not runner.is_running):
        st.rerun()
    results = runner.build_table()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← All experiments", type="tertiary", on_click=_replace_experiment, args=(None,))
        status = describe_progress(runner)
        st.progress(runner.completed_count / max(runner.job_count, 1), status)
        st.button("Cancel", on_click=runner.cancel, disabled=not runner.is_running)
        st.download_button(
            "Download CSV",
            lambda: format_csv(runner.build_table()).encode("utf-8-sig"),
            "results.csv",
            on_click="ignore",
            disabled=results.empty,
        )
        if runner.error:
            show_message(format_error(runner.error), "error")
    swept_run = experiment.swept_run
    if swept_run:
        results.attrs["fact_set"] = swept_run.fact_set.name
    if swept_run and swept_run.fact_set != get_session().run.fact_set:
        show_note(f"Measured on {truncate(swept_run.fact_set.name)}, not the facts now open.")
    show_player(create_results_page(experiment.subject, results))
