"""The tab that evaluates the run, with the figures of `reverie eval`."""

import streamlit as st

from explorer.hosts.streamlit.widgets import show_message, show_note, show_section_title
from explorer.panels.setting_notes import describe_split
from explorer.session.session import Session
from explorer.ui.html import format_count, render_tag, truncate
from reverie import ReverieError
from reverie.core.percentages import format_percent
from reverie.data.dataset_split import DatasetSplit
from reverie.data.evaluation import Evaluation, evaluate_model
from reverie.data.evaluation_text import format_accuracy, format_basis_counts, format_rank_metrics
from reverie.data.ranking import RankingResult

_SAMPLE_SIZE = 5000


def show_evaluation(session: Session) -> None:
    """Show the accuracy of the run of `session` after all its training, or why there is none."""
    trained_run, run = session.trained_run, session.run
    show_section_title(truncate(run.fact_set.name))
    show_note(describe_split(run))
    try:
        evaluation = trained_run.get_cached(
            "evaluation", lambda: evaluate_model(trained_run.model, run, _SAMPLE_SIZE)
        )
    except ReverieError as error:
        show_message(str(error), "error")
        return
    _show_accuracy(evaluation, run.syllabus)
    if evaluation.ranking:
        _show_ranking(evaluation.ranking)


def _show_accuracy(evaluation: Evaluation, split: DatasetSplit) -> None:
    with st.container(horizontal=True):
        for subset, result in evaluation.subsets.items():
            _show_result(
                f"{subset.replace('_', '-').capitalize()} questions",
                format_accuracy(result),
                f"Majority-answer baseline: {format_percent(result.baseline_accuracy)}",
                f"Basis: {format_basis_counts(result)}",
            )
    notes = ["The baseline gives the most frequent taught answer to every question."]
    if split.filtered_answers:
        notes.append("A held-out question's taught answers are skipped, and never count as right.")
    if max(len(split.taught_questions), len(split.held_out_questions)) > _SAMPLE_SIZE:
        notes.append(f"A fixed sample of up to {_SAMPLE_SIZE:,} questions of each kind is asked.")
    if "held_out" not in evaluation.subsets:
        notes.append("Nothing is held out, so this measures only recall.")
    show_note(" ".join(notes))


def _show_ranking(ranking: RankingResult) -> None:
    show_section_title(f"Filtered ranks of {format_count(ranking.fact_count, 'held-out fact')}")
    baseline = format_rank_metrics(ranking.baseline)
    with st.container(horizontal=True):
        for name, value in format_rank_metrics(ranking.model).items():
            _show_result(name, value, f"Answer-frequency baseline: {baseline[name]}")
    show_note(
        "In relations with several answers, each held-out answer is ranked without the question's "
        "other true answers. Ties take the mean rank. MRR is the mean of 1 ÷ rank, and Hits@10 is "
        "the share of ranks up to 10."
    )


def _show_result(title: str, value: str, *details: str) -> None:
    lines = [render_tag("p", detail, cls="rv-note") for detail in details]
    st.container(border=True, width=320).html(
        render_tag(
            "div",
            render_tag("div", title),
            render_tag("b", value),
            lines,
            role="group",
            aria_label=title,
        )
    )
