"""The Compare page: two models trained on the same facts, on one timeline."""

from markupsafe import Markup

from explorer.charts.activations import build_pool_chart
from explorer.charts.difference import build_difference_chart
from explorer.charts.preferences import build_preference_chart, get_peak_preference
from explorer.charts.question_grid import build_question_grid
from explorer.charts.questions import build_question_chart
from explorer.panels.answer import render_answer, render_answer_pairs
from explorer.panels.breakpoint_hits import find_compare_hits
from explorer.panels.chart_card import render_chart_layout, render_chart_regions
from explorer.panels.compare_overrides import (
    EMPTY_OVERRIDES,
    OVERRIDE_SPECS,
    SIDES,
    build_presets,
    create_side_context,
    describe_side,
    drop_invalid_overrides,
    evict_models_for_sides,
    get_override_values,
)
from explorer.panels.playback_bar import render_playback_layout, render_playback_regions
from explorer.ui.context import RenderContext
from explorer.ui.html import (
    format_count,
    format_error,
    join,
    make_fields_click,
    render_button,
    render_input,
    render_region,
    render_tab_button,
    render_table,
    render_tag,
)
from explorer.ui.list_pagination import get_list_page, render_pagination
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState, get_override_field
from reverie.core.setting_specs import SettingSpec
from reverie.data.choices import list_choices
from reverie.inspect.compare import list_disagreements

_SAMPLE_SIZE = 2000
# Fast playback leaves less time for each frame.
_FAST_PLAYBACK_SAMPLE_SIZE = 100


def _render_regions(context: RenderContext) -> Regions:
    regions = render_playback_regions(context, compared=True)
    regions["presets"] = _render_presets(context)
    regions["override-choices"] = _render_choices(context)
    evict_models_for_sides(context)
    side_contexts, error_messages = [], []
    for side in SIDES:
        valid_context, error = drop_invalid_overrides(context, side)
        side_contexts.append(create_side_context(valid_context, side))
        side_label, title = side.capitalize(), describe_side(valid_context, side)
        regions[f"{side}-title"] = render_tag("h2", f"{side_label}: {title}", title=title)
        if error:
            error_messages.append(f"{side_label}: {format_error(error)} That box is ignored.")
    regions["override-errors"] = ""
    if error_messages:
        regions["override-errors"] = render_tag(
            "p", " ".join(error_messages), cls="rv-error", role="alert"
        )
    left, right = side_contexts
    return {
        **regions,
        **_render_side_regions(left, right),
        **render_chart_regions("difference", build_difference_chart(left, right), context),
        "disagreements": _render_disagreements(context, left, right),
    }


def _render_side_regions(left: RenderContext, right: RenderContext) -> Regions:
    """Return each side's answer and charts, with a common colour scale and question grid."""
    peak = max(get_peak_preference(left), get_peak_preference(right))
    grid = build_question_grid(left)
    has_slot_cells = left.model.settings.slot_cell_count or right.model.settings.slot_cell_count
    regions: Regions = {}
    for side, side_context in zip(SIDES, (left, right), strict=True):
        if has_slot_cells:
            cell_chart = build_preference_chart(side_context, min_peak=peak, compact=True)
        else:
            cell_chart = build_pool_chart(side_context)
        question_chart = build_question_chart(side_context, grid)
        regions[f"{side}-answer"] = render_answer(side_context)
        regions |= render_chart_regions(f"{side}-cells", cell_chart, side_context)
        regions |= render_chart_regions(f"{side}-questions", question_chart, side_context)
    return regions


def _render_presets(context: RenderContext) -> Markup:
    current_values = get_override_values(context)
    buttons = [
        render_tab_button(label, make_fields_click(values), values == current_values)
        for label, values in build_presets(context).items()
    ]
    return render_tag("div", buttons, cls="rv-tabs")


def _render_choices(context: RenderContext) -> Markup:
    """Return the registered names. The layout cannot list them, because it is built on import."""
    sentences = [
        f"“{spec.label}” can be {', '.join(names)}{', or none' if spec.kind == 'names' else ''}."
        for spec in OVERRIDE_SPECS.values()
        if (names := list_choices(spec.name))
    ]
    note = "A binding rule replaces symmetric binding on its side."
    # The stylesheet hides the rows of these settings. One that a link has set stays visible.
    unused_names = [
        name
        for name, spec in OVERRIDE_SPECS.items()
        if spec.kind == "names"
        and not list_choices(name)
        and not any(context.state.get(get_override_field(side, name)) for side in SIDES)
    ]
    text = " ".join([*sentences, note])
    return render_tag("p", text, cls="rv-hint", data_unused=" ".join(unused_names))


def _render_disagreements(
    context: RenderContext, left: RenderContext, right: RenderContext
) -> Markup:
    syllabus = context.trained_run.syllabus
    sample_size = _FAST_PLAYBACK_SAMPLE_SIZE if context.is_fast_playback else _SAMPLE_SIZE
    train_questions, test_questions = syllabus.sample_questions(sample_size)
    questions = tuple(dict.fromkeys([*test_questions, *train_questions]))
    left_answers, right_answers = left.predict_answers(questions), right.predict_answers(questions)
    # The typed question is added afterwards, so that typing reuses the answers to the sample.
    if context.question in syllabus.answers and context.question not in questions:
        questions += (context.question,)
        left_answers = [*left_answers, (left.prediction.token, left.prediction.basis)]
        right_answers = [*right_answers, (right.prediction.token, right.prediction.basis)]
    disagreements = list_disagreements(questions, left_answers, right_answers, syllabus.answers)
    page = get_list_page(context, UiState.disagreements_offset, len(disagreements))
    rows = render_answer_pairs(context, disagreements[page.start : page.indices.stop])
    scope = f"the {len(syllabus.answers):,}"
    if len(questions) < len(syllabus.answers):
        scope = f"a sample of {len(questions):,} of {scope}"
    return join(
        render_tag("h2", f"They disagree on {format_count(len(disagreements), 'question')}"),
        render_tag(
            "p",
            f"This compares {scope} questions of the run, by answer and by how it was reached.",
            cls="rv-hint",
        ),
        render_table(["question", *SIDES], rows, "Disagreements")
        if rows
        else render_tag("p", "They agree on all of those at this step.", cls="rv-empty"),
        render_pagination(page, UiState.disagreements_offset, "Questions"),
    )


def _render_overrides_layout() -> Markup:
    rows = [
        [_format_override_label(spec), *(_render_override_control(side, spec) for side in SIDES)]
        for spec in OVERRIDE_SPECS.values()
    ]
    clear_button = render_button("Clear all", make_fields_click(EMPTY_OVERRIDES), "rv-tool")
    hint = render_tag(
        "p",
        "Leave a box empty to use the value from the sidebar or the timeline. ",
        clear_button,
        cls="rv-hint",
    )
    table = render_table(["setting", *SIDES], rows, "Settings of each side")
    return render_tag(
        "details",
        render_tag("summary", "Choose what differs"),
        render_tag("div", table, render_region("override-choices"), hint, cls="rv-popover"),
        cls="rv-disclosure",
    )


def _format_override_label(spec: SettingSpec) -> str:
    return f"{spec.label}, with ; between" if spec.kind == "templates" else spec.label


def _render_override_control(side: str, spec: SettingSpec) -> Markup:
    field = get_override_field(side, spec.name)
    label = f"{side.capitalize()}: {_format_override_label(spec)}"
    if spec.kind not in ("switch", "symmetry"):
        return render_input(field, label, placeholder="same")
    options = [render_tag("option", value or "same", value=value) for value in ("", "on", "off")]
    return render_tag("select", options, data_field=field.key, aria_label=label)


def _render_side_layout(side: str) -> Markup:
    answer_label = "Answer" if side == "right" else "Left answer"
    return render_tag(
        "section",
        render_tag(
            "div",
            render_region(f"{side}-title", "rv-side-title"),
            render_region(f"{side}-answer", "rv-answer", role="status", aria_label=answer_label),
        ),
        render_chart_layout(f"{side}-cells"),
        render_chart_layout(f"{side}-questions"),
        cls="rv-card rv-side",
    )


def _render_layout() -> Markup:
    toolbar = render_tag(
        "div",
        render_input(UiState.window, "Token window", "rv-window", placeholder="Token window"),
        render_region("presets"),
        _render_overrides_layout(),
        cls="rv-toolbar",
    )
    difference_card = render_tag(
        "section",
        render_chart_layout("difference"),
        render_region("disagreements", "rv-fill"),
        cls="rv-card",
    )
    columns = render_tag(
        "div",
        list(map(_render_side_layout, SIDES)),
        difference_card,
        cls="rv-columns rv-equal-columns",
    )
    return join(render_playback_layout(), toolbar, render_region("override-errors"), columns)


COMPARE = PageDefinition("compare", _render_layout(), _render_regions, find_compare_hits)
