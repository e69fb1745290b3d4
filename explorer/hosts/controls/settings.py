"""The controls for the model's settings."""

from collections.abc import Callable
from functools import partial

from explorer.hosts.controls.discovery import declare_discovery_chips
from explorer.hosts.controls.elements import (
    Button,
    Element,
    MultiSelect,
    Note,
    NumberInput,
    Slider,
    Switch,
    TextInput,
)
from explorer.hosts.controls.plugins import are_plugin_controls_prominent, declare_plugin_controls
from explorer.hosts.controls.setting_inputs import bind_setting, format_help
from explorer.panels.setting_notes import (
    SLOT_FRACTION_STOPS,
    describe_slot_fraction,
    describe_symmetry,
    describe_window_width,
)
from explorer.session.session import Session
from explorer.ui.actions import SetSymmetry, SetTemplate, Unmute
from explorer.ui.html import join, join_with, render_code
from reverie import AUTO
from reverie.core.plugins import PluginError
from reverie.core.setting_specs import SETTING_SPECS, SettingSpec

MODEL_TITLE = "Model"
MORE_SETTINGS_TITLE = "More settings"
_MAX_TEMPLATE_INPUTS = 3


def declare_slot_controls(session: Session) -> list[Element]:
    """Return the controls for symmetry, any prominent plug-in controls, and the slot fraction."""
    plugins = declare_plugin_controls(session) if are_plugin_controls_prominent(session) else []
    return [*_declare_symmetry(session), *plugins, *_declare_slot_fraction(session)]


def _declare_symmetry(session: Session) -> list[Element]:
    """Return the symmetry switch, and a choice of templates if several can be symmetric."""
    spec, templates = SETTING_SPECS["slot_binding_symmetric"], session.trained_run.model.templates
    symmetry = session.run.settings.slot_binding_symmetric
    symmetric = [str(template) for template in templates if template.symmetric]
    elements: list[Element] = [
        Switch(
            "symmetric",
            spec.label,
            bool(symmetric) or symmetry is True,
            SetSymmetry,
            format_help(spec),
            is_disabled=symmetry == AUTO,
        ),
        _declare_note(partial(describe_symmetry, session.trained_run), "symmetric"),
    ]
    if symmetry != AUTO and sum(len(template.wildcards) > 1 for template in templates) > 1:
        elements.append(
            MultiSelect(
                "symmetric templates",
                "Symmetric templates",
                symmetric,
                SetSymmetry,
                options={text: text for text in map(str, templates)},
            )
        )
    return elements


def _declare_slot_fraction(session: Session) -> list[Element]:
    """Return the slider for the slot fraction."""
    spec, fraction = SETTING_SPECS["slot_cell_fraction"], session.run.settings.slot_cell_fraction
    stops = sorted({*SLOT_FRACTION_STOPS, fraction})
    return [
        Slider(spec.name, spec.label, fraction, bind_setting(spec), format_help(spec), stops=stops),
        _declare_note(
            partial(describe_slot_fraction, session.trained_run, session.runtime.models), spec.name
        ),
    ]


def declare_templates(session: Session) -> list[Element]:
    """Return inputs for the first templates, or else a list of the discovered ones."""
    templates = session.trained_run.model.templates
    hidden_count = max(len(templates) - _MAX_TEMPLATE_INPUTS, 0)
    if session.run.settings.slot_template == AUTO:
        names = [render_code(str(template)) for template in templates[:_MAX_TEMPLATE_INPUTS]]
        suffix = f" and {hidden_count} more" if hidden_count else ""
        found = join_with(", ", names) or "none"
        return [Note(join("Templates found in all the facts: ", found, suffix))]
    elements: list[Element] = []
    for index in range(len(templates) - hidden_count):
        elements += _declare_template_input(session, index)
    if not templates:
        elements.append(Note("There is no template. You can add one under More settings."))
    elif hidden_count:
        elements.append(Note(f"{hidden_count} more are under More settings."))
    return elements


def declare_muted_cells(session: Session) -> list[Element]:
    """Return the list of muted cells and the button that unmutes them, if there are any."""
    if not session.run.muted:
        return []
    names = ", ".join(sorted(map(str, session.run.muted)))
    return [
        Note(f"These cells are muted: {names}.", "unmute"),
        Button("unmute", "Unmute", Unmute()),
    ]


def declare_more_settings(session: Session) -> list[Element]:
    """Return the binding rule, the parts of discovery, more templates and the numeric settings."""
    settings = session.run.settings
    elements = [] if are_plugin_controls_prominent(session) else declare_plugin_controls(session)
    elements += declare_discovery_chips(session)
    if settings.slot_template != AUTO:
        template_count = len(settings.templates)
        for index in range(min(template_count, _MAX_TEMPLATE_INPUTS), template_count + 1):
            elements += _declare_template_input(session, index)
    elements += _declare_number_input(SETTING_SPECS["epochs"], session.run.epochs)
    for name, spec in SETTING_SPECS.items():
        if spec.is_numeric and name not in ("epochs", "slot_cell_fraction"):
            note = describe_window_width(settings) if name == "window_size" else ""
            elements += _declare_number_input(spec, getattr(settings, name), note)
    return elements


def _declare_note(describe: Callable[[], str], key: str) -> Element:
    """Return the note under the control `key`. `describe` predicts, so it may call a plug-in."""
    try:
        return Note(describe(), key)
    except PluginError as error:
        return Note(str(error), key)


def _declare_number_input(spec: SettingSpec, value: float | None, note: str = "") -> list[Element]:
    number_input = NumberInput(
        spec.name,
        spec.label,
        value,
        bind_setting(spec),
        format_help(spec),
        minimum=spec.minimum,
        maximum=spec.maximum,
        step=spec.step,
        is_float=spec.kind == "float",
        empty_label="No limit" if spec.is_optional else None,
    )
    return [number_input, Note(note, spec.name)]


def _declare_template_input(session: Session, index: int) -> list[Element]:
    """Return the input for the template at `index`. The index after the last adds a template."""
    templates = session.run.settings.templates
    is_new = index == len(templates)
    key, text = ("template new;", "") if is_new else (f"template {index};", str(templates[index]))
    text_input = TextInput(
        key,
        "Add a template" if is_new else f"Template {index + 1}" if index else "Template",
        text,
        partial(SetTemplate, index),
        format_help(
            SETTING_SPECS["slot_template"],
            " Add another under More settings. To remove one, empty its box.",
        ),
        placeholder="* - * =",
        is_label_visible=is_new or not index,
    )
    return [text_input, Note(error_keys=key)]
