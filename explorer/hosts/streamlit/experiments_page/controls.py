"""The sidebar controls for the parameters of an experiment."""

from collections.abc import Callable

import streamlit as st

from explorer.hosts.streamlit.widgets import show_message, show_note, show_section_title
from explorer.session.experiment import ExperimentPlan
from explorer.session.session import Session
from explorer.ui.html import get_setting_label, render_code, truncate
from reverie.experiments.learners import list_available_learners
from reverie.experiments.sweeps import SWEEPABLE, build_sweep_jobs, parse_values, suggest_values
from reverie.experiments.tasks import TASKS
from reverie.experiments.trials import build_experiment_jobs

SWEEP_NAME, SWEEP_TITLE = "sweep", "Testing your own settings"
_DEFAULT_SEED_COUNT, _MAX_SEED_COUNT = 5, 200
_DEFAULT_SWEPT = ("slot_cell_fraction", "slot_binding_symmetric")


def show_experiment_controls(session: Session, name: str) -> Callable[[], ExperimentPlan]:
    """Show the controls of `name`, which is a key of `TASKS` or `SWEEP_NAME`.

    Returns:
        A function that builds their plan, or raises ReverieError.
    """
    if name == SWEEP_NAME:
        return _show_sweep_controls(session)
    return _show_task_controls(session, name)


def _show_task_controls(session: Session, name: str) -> Callable[[], ExperimentPlan]:
    task, fact_set = TASKS[name], session.run.fact_set
    show_section_title(task.title)
    show_note(task.definition)
    available = [learner for learner in task.learners if learner in list_available_learners()]
    learners = st.pills(
        "Learners",
        available,
        selection_mode="multi",
        default=available,
        wrap=True,
        key=f"learners {name}",
    )
    if "transformer" in task.learners and "transformer" not in available:
        show_note(
            "The transformer needs PyTorch on the server. To install it, run ",
            render_code("make transformer"),
        )
    for learner, accuracy in task.published_accuracies.items():
        show_note(
            f"Reverie's design note on symmetric slot binding (2026) reports {accuracy:.1%} for a "
            f"{learner}, over five seeds. That figure was not measured here."
        )
    seed_count = st.number_input(
        "Seeds",
        1,
        _MAX_SEED_COUNT,
        _DEFAULT_SEED_COUNT,
        key="seeds",
        persist_state="session",
        help="Each seed repeats the experiment with other random choices.",
    )
    text = None
    if task.reads_text and fact_set.is_prose and st.checkbox("Use this run's text", True):
        text = session.trained_run.model.format_window(tuple(fact_set.text_segments[0].tokens))
    return lambda: ExperimentPlan(task, build_experiment_jobs(name, learners, seed_count, text))


def _show_sweep_controls(session: Session) -> Callable[[], ExperimentPlan]:
    run = session.run
    show_section_title(SWEEP_TITLE)
    show_note(
        f"This trains on “{truncate(run.fact_set.name)}” once for each value below. The other "
        "settings stay as they are in the Playground. With symmetric binding on auto, the model "
        "decides, and it needs some questions taught in both orders to do so."
    )
    if not run.syllabus.held_out_questions:
        show_message(
            "Nothing is held out, so this measures only recall. Choose Held out in the Playground."
        )
    names = st.multiselect(
        "One or two settings",
        # Without a plug-in, the extra cell types and laws have only one value.
        [name for name in SWEEPABLE if "," in suggest_values(name)],
        _DEFAULT_SWEPT,
        format_func=get_setting_label,
        max_selections=2,
        key="swept",
        persist_state="session",
    )
    texts = {
        name: st.text_input(
            f"Values of {get_setting_label(name).lower()}",
            suggest_values(name),
            key=f"values {name}",
            persist_state="session",
        )
        for name in names
    }
    seed_count = 1
    if run.split.uses_seed(run.fact_set):
        seed_count = st.number_input(
            "Seeds of the held-out share", 1, _MAX_SEED_COUNT, _DEFAULT_SEED_COUNT
        )

    def build_plan() -> ExperimentPlan:
        values = {name: parse_values(name, text) for name, text in texts.items()}
        return ExperimentPlan(values, build_sweep_jobs(run, values, seed_count), run)

    return build_plan
