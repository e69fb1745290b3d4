"""The sentences that explain, under a control, what its setting does to the current run."""

from collections.abc import Sequence
from string import ascii_letters

from explorer.runtime.model_cache import ModelCache
from explorer.runtime.trained_run import TrainedRun
from explorer.ui.html import format_count, truncate
from reverie import AUTO, Settings, Template
from reverie.core.percentages import format_percent
from reverie.core.tokens import format_tokens
from reverie.data import Run
from reverie.data.dataset_split import Edit
from reverie.data.evaluation_text import describe_irregular_facts
from reverie.data.splits import compute_expected_ceiling

SLOT_FRACTION_STOPS = (
    *(0.0, 0.002, 0.004, 0.006, 0.008, 0.01, 0.015, 0.02),
    *(0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0),
)
"""The slider's values. They are dense near 0, where one cell more or less changes answers."""
_MAX_EXAMPLE_CHARACTERS, _MAX_EXAMPLE_WILDCARDS = 12, 4


def describe_symmetry(trained_run: TrainedRun) -> str:
    """Return what symmetric binding does in `trained_run`, or why it does nothing."""
    templates = trained_run.model.templates
    opaque = [template for template in templates if template.has_opaque_keys]
    others = [template for template in templates if not template.has_opaque_keys]
    if not (opaque and trained_run.run.settings.slot_cell_count):
        return _describe_order(trained_run, templates)
    if not others:
        return _describe_rules(trained_run, opaque, "")
    scope = f" for {format_count(len(opaque), 'other template')}"
    return f"{_describe_order(trained_run, others)} {_describe_rules(trained_run, opaque, scope)}"


def _describe_rules(trained_run: TrainedRun, templates: Sequence[Template], scope: str) -> str:
    """Return which rules `templates` use in place of symmetry, and how much they merge."""
    names = sorted({f"“{template.binding_rule}”" for template in templates})
    subject = f"rule {names[0]} is" if len(names) == 1 else f"rules {' and '.join(names)} are"
    summary = f"The binding {subject} used instead{scope}."
    row_count = sum(len(trained_run.get_slot_table(template)) for template in templates)
    if not row_count:
        return summary
    ordered_tables = (trained_run.get_slot_table(Template(each.elements)) for each in templates)
    binding_count = sum(map(len, ordered_tables))
    if binding_count == row_count:
        return f"{summary} No two taught bindings share a row."
    return f"{summary} {binding_count:,} taught bindings share {format_count(row_count, 'row')}."


def _describe_order(trained_run: TrainedRun, templates: Sequence[Template]) -> str:
    """Return whether the order of the tokens matters in `templates`."""
    settings = trained_run.run.settings
    if settings.slot_binding_symmetric == AUTO:
        symmetric_count = sum(template.symmetric for template in templates)
        if not templates:
            finding = "It has no template yet."
        elif not symmetric_count:
            finding = "It has found no sign that order can be ignored."
        elif symmetric_count == len(templates):
            finding = "It has found that order does not matter."
        else:
            finding = f"It ignores order in {symmetric_count} of its {len(templates)} templates."
        return f"The model decides this itself. {finding}"
    if not settings.slot_cell_count or not templates:
        return "This has no effect, because there are no slot cells."
    template = max(templates, key=lambda t: (len(t.wildcards) > 1, t.symmetric))
    if len(template.wildcards) < 2:
        return "This has no effect, because a single wildcard has no order."
    if not any(map(len, map(trained_run.get_slot_table, templates))):
        return "This has no effect yet, because no fact matches a template."
    values = template.match_values(trained_run.run.fact_set.example) or ()
    if len(set(values)) < 2 or sum(map(len, values)) > _MAX_EXAMPLE_CHARACTERS:
        values = tuple(ascii_letters[: len(template.wildcards)])
    orders = "All orders"
    if len(values) <= _MAX_EXAMPLE_WILDCARDS:
        ordered = Template(template.elements)
        # A palindrome is its own reverse, so it is rotated instead.
        reordered = (*values[1:], values[0]) if values == values[::-1] else values[::-1]
        orders = " and ".join(map(ordered.format_binding, sorted((reordered, values))))
    return f"{orders} {'share one row' if template.symmetric else 'have separate rows'}."


def describe_slot_fraction(trained_run: TrainedRun, models: ModelCache) -> str:
    """Return how many slot cells `trained_run` has, and from which fraction they win."""
    run, settings = trained_run.run, trained_run.run.settings
    slot_count, pool_size = settings.slot_cell_count, settings.initial_cells
    summary = "Slot cells are off"
    if slot_count:
        summary = f"{slot_count:,} of the first {pool_size:,} cells are slot cells"
        summary += ", for each template" if len(settings.templates) > 1 else ""
    if slot_count == pool_size:
        return f"{summary}, so no other cell is left to guess."
    # Without slot cells there are no slot votes to measure, so this uses the default fraction.
    with_slots = run.with_settings(slot_cell_fraction=Settings().slot_cell_fraction)
    required = (trained_run if slot_count else models.get_or_train(with_slots)).min_slot_cells
    # Prose has more windows than its test questions cover.
    is_sampled = trained_run.is_sampled or run.fact_set.is_prose
    scope = "On a sample of questions," if is_sampled else "On these facts,"
    if required is None:
        return f"{summary}. {scope} slot cells have no clear answer to give."
    if required == 0:
        return f"{summary}. {scope} the answers are the same with or without them."
    for fraction in SLOT_FRACTION_STOPS[:-1]:
        if settings.with_changes(slot_cell_fraction=fraction).slot_cell_count >= required:
            return (
                f"{summary}. {scope} they need a fraction of {fraction:g} or more to win the vote."
            )
    return f"{summary}. {scope} it would take {required:,} of them to win the vote."


def describe_window_width(settings: Settings) -> str:
    """Return a sentence if a template makes the window wider than `window_size`, or else ""."""
    width = settings.min_window_width
    return (
        f"The window grows to {width} tokens, to fit a template."
        if width > settings.window_size
        else ""
    )


def describe_split(run: Run) -> str:
    """Return how many facts, or tokens of prose, `run` trains, holds out and repeats."""
    split = run.syllabus
    if run.fact_set.is_prose:
        trained = format_count(split.token_count, "token")
        return f"{trained} taught, {len(split.held_out_text):,} held out."
    counts = f"{len(split.taught):,} taught, {len(split.held_out):,} held out."
    counts = " ".join([counts, *describe_irregular_facts(split)])
    if run.split.kind != "30 of 36":
        return counts
    ceiling = compute_expected_ceiling(run.fact_set, 30)
    return (
        f"{counts} Averaged over all seeds, symmetric binding can answer at most "
        f"{format_percent(ceiling)} of the held-out facts."
    )


def describe_edits(edits: Sequence[Edit]) -> str:
    """Return a sentence about the last of `edits`, or "" if there are none."""
    if not edits:
        return ""
    old, new = edits[-1]
    verb = "taught" if old is None else "changed a fact to" if new else "removed"
    earlier = f", after {format_count(len(edits) - 1, 'other edit')}" if len(edits) > 1 else ""
    return f"You {verb} {truncate(format_tokens(new or old or ()))}{earlier}."
