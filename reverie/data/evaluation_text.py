"""The wording of an evaluation, shared by the command line and the page."""

from reverie.core.percentages import format_percent, round_fraction
from reverie.data.dataset_split import DatasetSplit
from reverie.data.evaluation import SubsetResult
from reverie.data.ranking import RankMetrics


def describe_irregular_facts(split: DatasetSplit) -> list[str]:
    """Return a sentence for each of the duplicates, removals and several answers in `split`."""
    sentences = []
    if count := split.duplicate_count:
        sentences.append(f"{count:,} duplicate {'fact' if count == 1 else 'facts'}.")
    if count := split.removed_count:
        noun = "fact" if count == 1 else "facts"
        sentences.append(f"{count:,} {noun} removed from training by the held-out file.")
    if count := len(split.multi_answer_questions):
        noun = "question" if count == 1 else "questions"
        sentences.append(f"{count:,} {noun} with several answers.")
    return sentences


def format_accuracy(result: SubsetResult) -> str:
    """Return the correct answers of `result`, such as `3 of 4 right (75.0%)`."""
    return (
        f"{result.correct_count:,} of {result.question_count:,} "
        f"right ({format_percent(result.accuracy)})"
    )


def format_basis_counts(result: SubsetResult) -> str:
    """Return the bases of `result`, such as `3 recalled, 1 guessed`."""
    return ", ".join(f"{count:,} {basis}" for basis, count in result.basis_counts.items())


def format_rank_metrics(metrics: RankMetrics) -> dict[str, str]:
    """Return each value of `metrics` as text, by its conventional name."""
    return {
        "MRR": f"{round_fraction(metrics.mrr, 3):.3f}",
        "Hits@1": format_percent(metrics.hits_at_1),
        "Hits@10": format_percent(metrics.hits_at_10),
    }
