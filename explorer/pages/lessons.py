"""The Lessons page: the list of lessons, or one step beside the live charts."""

from dataclasses import replace

from markupsafe import Markup

from explorer.charts.discovery import build_position_chart
from explorer.lessons.evaluation import LessonInstance
from explorer.lessons.homework import serialize_homework
from explorer.lessons.progress import Progress
from explorer.lessons.registry import list_lessons
from explorer.lessons.schema import ANSWER_PANELS, MAX_CHARTS, PanelName, Step
from explorer.pages.playground import CHARTS
from explorer.panels.chart_card import render_chart_layout, render_chart_regions
from explorer.panels.entity import render_entity
from explorer.panels.flow import render_flow_layout, render_flow_regions
from explorer.panels.lesson_derivation import render_lesson_derivation
from explorer.panels.lesson_navigation import HOMEWORK_DOWNLOAD, render_navigation
from explorer.panels.lesson_ngram import render_ngram_comparison
from explorer.panels.lesson_tasks import make_lesson_click, render_task
from explorer.panels.lesson_text import render_lesson_text
from explorer.panels.playback_bar import render_playback_layout, render_playback_regions
from explorer.ui.actions import (
    ClearAnswers,
    GoToStep,
    OpenLesson,
    RestoreOwnRun,
    SignOut,
    StartHomework,
    SubmitPrediction,
)
from explorer.ui.context import RenderContext, create_context
from explorer.ui.html import (
    format_count,
    join,
    make_change_click,
    make_fields_click,
    render_button,
    render_input,
    render_region,
    render_tab_button,
    render_tag,
    truncate,
)
from explorer.ui.page import PageDefinition, Regions
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.core.setting_specs import SETTING_SPECS
from reverie.data import Change

# For each control that changes a setting: the setting's name, and the values that it offers.
_SWITCHES = {
    "symmetric": ("slot_binding_symmetric", ("off", "on")),
    "fraction": ("slot_cell_fraction", ("0", "0.002", "0.01", "0.1")),
    "forgetting": ("forgetting", ("0", "0.3", "0.7")),
    "discover": ("operators", ("off", "on")),
    "rules": ("rules", ("off", "on")),
    "place_value": ("place_value", ("off", "on")),
}


def _render_page(context: RenderContext) -> Regions:
    progress = Progress(context.runtime, context.fields)
    try:
        if progress.lesson_name:
            return _render_step(context, progress)
        return _render_lesson_list(context)
    except ReverieError as error:
        return _render_lesson_list(context, str(error))


def _render_lesson_list(context: RenderContext, error_message: str = "") -> Regions:
    cards = []
    for name, source in list_lessons(context.runtime).items():
        lesson = LessonInstance(context.runtime, source).lesson
        label = join(
            render_tag("b", lesson.title),
            render_tag("span", lesson.summary),
            render_tag("span", format_count(len(lesson.steps), "step"), cls="rv-hint"),
        )
        cards.append(render_button(label, make_lesson_click(OpenLesson(name)), "rv-lesson-card"))
    restore_button = None
    if context.state.run_before_lesson:
        click = {**make_lesson_click(RestoreOwnRun()), "page": "playground"}
        restore_button = render_button("Bring back the run I had before", click, "rv-tool")
    intro = "In each lesson you predict what the real model will do, and then see what it does."
    return {
        "mode": "listing",
        "listing": join(
            error_message and render_tag("p", error_message, cls="rv-error", role="alert"),
            render_tag(
                "div",
                render_tag("h2", "Lessons"),
                render_tag("span", intro, cls="rv-hint"),
                restore_button,
                cls="rv-line",
            ),
            render_tag("div", cards, cls="rv-lesson-cards"),
        ),
    }


def _render_step(context: RenderContext, progress: Progress) -> Regions:
    step, is_started = progress.resolved_step.step, progress.step_number > 0
    is_predicting = bool(step.predict and not progress.get_answer("predicted"))
    # Until the student has predicted, the controls would reveal the answer.
    shows_controls = is_started and not is_predicting
    if is_started:
        chart_names = step.list_charts()
        text, task = _render_step_text(context, progress), render_task(context, progress)
    else:
        chart_names = []
        text = render_tag(
            "p",
            "Type your name. It decides which facts are held out for you.",
        )
        click = make_lesson_click(StartHomework())
        task = render_tag("div", render_button("Start", click, "rv-action", data_keys="Enter"))
    # The style sheet shows each part of the layout only in the modes that name it.
    modes: dict[str, object] = {
        "present": context.state.is_presenting,
        "answer": is_started and any(name in step.show for name in ANSWER_PANELS),
        "flow": "flow" in step.show,
        "watch-answer": step.watch in ANSWER_PANELS,
        "writing": is_started and step.write,
        "typing": is_started and is_predicting and step.predict and not step.predict.choices,
        "naming": not is_started,
        **dict.fromkeys(step.controls, shows_controls),
        **{f"chart{index}": True for index in range(len(chart_names))},
        **{f"watch{index}": name == step.watch for index, name in enumerate(chart_names)},
    }
    regions: Regions = {
        "mode": " ".join(name for name, is_active in modes.items() if is_active),
        "heading": _render_heading(context, progress),
        "session": _render_student_controls(context, progress),
        "text": text,
        "task": task,
        "prompt": render_lesson_text(step.write or "", context),
        "switches": _render_switches(context, step) if shows_controls else "",
        "moves": render_navigation(progress, is_predicting) if is_started else "",
        **render_playback_regions(context),
        **render_flow_regions(context),
    }
    # Both of the step's runs set the colour scales, so a prediction does not move them.
    views = (progress.resolved_step.before, progress.resolved_step.after)
    scale_runs = [context.runtime.models.get_or_train(view.run) for view in views]
    for index, name in enumerate(chart_names):
        regions |= _render_card(replace(context, scale_runs=scale_runs), name, f"chart{index}")
    if context.state.download == HOMEWORK_DOWNLOAD:
        unsaved_answers = progress.collect_unsaved_answers(context.trained_run.run)
        regions["download"] = {
            "name": f"homework {progress.student}".strip(),
            "format": "json",
            "text": serialize_homework(progress.with_fields(unsaved_answers)),
        }
    return regions


def _render_card(context: RenderContext, panel_name: PanelName, region: str) -> Regions:
    """Return the regions of `render_chart_layout(region)`, filled with the panel `panel_name`."""
    match panel_name:
        case "derivation":
            content = render_lesson_derivation(context)
        case "links":
            content = render_tag("div", render_entity(context, {}), cls="rv-fill rv-entity")
        case "ngram":
            content = render_ngram_comparison(context)
        case "positions" if template := context.prediction.template:
            return render_chart_regions(region, build_position_chart(context, template), context)
        case _:
            chart = CHARTS.get(panel_name, CHARTS["questions"])(context)
            return render_chart_regions(region, chart, context)
    body = render_tag("div", content, cls=f"rv-fill rv-lesson-panel rv-lesson-{panel_name}")
    return {f"{region}-head": "", region: body, f"{region}-foot": ""}


def _render_heading(context: RenderContext, progress: Progress) -> Markup:
    lesson, number = progress.lesson, progress.step_number
    is_presenting = context.state.is_presenting
    present_button = render_button(
        "Leave presenter mode" if is_presenting else "Present",
        make_fields_click({UiState.is_presenting: not is_presenting}),
        "rv-tool",
        data_keys="Escape" if is_presenting else None,
    )
    if number:
        subtitle = f"{lesson.title}, step {number} of {len(lesson.steps)}"
        title = progress.resolved_step.step.title
    else:
        subtitle, title = lesson.title, "Who is answering?"
    return join(
        render_tag(
            "div",
            render_button("← Lessons", make_lesson_click(OpenLesson("")), "rv-tool"),
            render_tag("span", cls="rv-spacer"),
            present_button,
            cls="rv-line",
        ),
        render_tag("p", subtitle, cls="rv-hint"),
        render_tag("h2", title),
    )


def _render_student_controls(context: RenderContext, progress: Progress) -> Markup:
    """Return the student's name and the buttons that change the student or clear the answers."""
    if context.state.is_confirming_clear:
        cancel_click = make_fields_click({UiState.is_confirming_clear: False})
        return join(
            render_tag("span", "Delete all your answers to this lesson?", role="alert"),
            render_button("Delete", make_lesson_click(ClearAnswers()), "rv-tool"),
            render_button("Keep", cancel_click, "rv-tool"),
        )
    controls = []
    if progress.student:
        sign_out_click = {**make_lesson_click(SignOut()), "focus": UiState.typed_name.key}
        controls += [
            render_tag("span", "Answering as ", render_tag("bdi", truncate(progress.student, 40))),
            render_button("Change student", sign_out_click, "rv-tool"),
        ]
    if progress.can_clear and (progress.list_answer_fields() or context.state.written_answer):
        clear_click = make_fields_click({UiState.is_confirming_clear: True})
        controls.append(render_button("Clear my answers", clear_click, "rv-tool"))
    return join(controls)


def _render_step_text(context: RenderContext, progress: Progress) -> Markup:
    resolved = progress.resolved_step
    step = resolved.step
    text = render_lesson_text(step.text, create_context(resolved.before, context.runtime))
    allows_edits = step.challenge or any(control in _SWITCHES for control in step.controls)
    if allows_edits or context.trained_run.run == progress.expected_view.run:
        return text
    reset_button = render_button(
        "Set this step up again", make_lesson_click(GoToStep(progress.step_number)), "rv-tool"
    )
    notice = "The run has changed since this step began. "
    return join(text, render_tag("p", notice, reset_button, cls="rv-remark"))


def _render_switches(context: RenderContext, step: Step) -> Markup:
    switches = [_SWITCHES[control] for control in step.controls if control in _SWITCHES]
    return join([_render_switch(context, name, options) for name, options in switches])


def _render_switch(context: RenderContext, setting_name: str, options: tuple[str, ...]) -> Markup:
    spec, current_value = SETTING_SPECS[setting_name], getattr(context.model.settings, setting_name)
    buttons = []
    for option in options:
        value = spec.parse(option)
        click = make_change_click(Change(settings={setting_name: value}))
        buttons.append(
            render_tab_button(
                option, click, value == current_value, aria_label=f"{spec.label} {option}"
            )
        )
    return render_tag("div", render_tag("span", spec.label), buttons, cls="rv-tabs")


_TEXT_LAYOUT = render_tag(
    "section",
    render_region("heading", tabindex=-1),
    render_region("session", "rv-lesson-session"),
    render_tag(
        "div",
        render_region("text", "rv-prose"),
        render_tag(
            "div",
            render_input(UiState.typed_name, "Your name", placeholder="Your name"),
            cls="rv-name-input",
        ),
        render_region("task", "rv-prose", aria_live="polite", tabindex=-1),
        render_tag(
            "div",
            render_input(
                UiState.typed_prediction, "Your prediction", placeholder="Your prediction"
            ),
            render_button(
                "Check my prediction",
                make_lesson_click(SubmitPrediction("")),
                "rv-action",
                data_keys="Enter",
            ),
            cls="rv-prediction-input",
        ),
        render_tag(
            "label",
            render_region("prompt", "rv-prose"),
            render_tag("textarea", data_field=UiState.written_answer.key, rows=4, maxlength=1200),
            cls="rv-written-answer",
        ),
        render_region("switches", "rv-prose"),
        cls="rv-lesson-body",
        tabindex=0,
    ),
    render_region("moves", "rv-actions"),
    cls="rv-card rv-lesson-text",
)
_CHART_LAYOUTS = [
    render_tag("section", render_chart_layout(f"chart{index}"), cls=f"rv-card rv-slot{index}")
    for index in range(MAX_CHARTS)
]
LESSONS = PageDefinition(
    "lessons",
    join(
        render_region("listing"),
        render_tag(
            "div",
            _TEXT_LAYOUT,
            render_tag(
                "div",
                render_playback_layout(),
                render_flow_layout(),
                render_tag("div", _CHART_LAYOUTS, cls="rv-lesson-charts"),
                cls="rv-lesson-model",
            ),
            cls="rv-lesson",
        ),
    ),
    _render_page,
)
