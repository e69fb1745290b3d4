"""The n-gram baseline of a lesson: the same run without slot cells and laws."""

from dataclasses import replace

from explorer.ui.context import RenderContext
from reverie.core.setting_specs import LAW_SWITCHES


def create_ngram_context(context: RenderContext) -> RenderContext:
    """Return `context` with slot cells, extra cell types and laws disabled, at the same step.

    The remaining cells count the tokens that follow a fixed context, as an n-gram model does.
    """
    run = context.trained_run.run.with_settings(
        slot_cell_fraction=0,
        extra_cell_types=(),
        extra_laws=(),
        **dict.fromkeys(LAW_SWITCHES, False),
    )
    return replace(context, trained_run=context.runtime.models.get_or_train(run))
