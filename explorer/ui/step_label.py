"""Names a step in the unit that the playback bar counts."""

from explorer.ui.context import RenderContext


def format_step_label(context: RenderContext, step: int) -> str:
    """Return `step`, which is at least 1, as "fact 8", "epoch 2, fact 8" or "token 40"."""
    timeline, run = context.trained_run.timeline, context.trained_run.run
    if context.unit == "token" or run.fact_set.is_prose:
        return f"token {step:,}"
    facts_per_epoch = timeline.fact_count // run.epochs
    epoch_index, fact_index = divmod(timeline.get_example(step).number - 1, facts_per_epoch)
    prefix = f"epoch {epoch_index + 1}, " if run.epochs > 1 else ""
    return f"{prefix}fact {fact_index + 1:,}"
