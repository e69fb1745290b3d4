"""The two sides of a comparison. Each is the session's run with some settings overridden."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.runtime.trained_run import TrainedRun
from explorer.runtime.workspace import decode_workspace, set_discovery
from explorer.ui.context import RenderContext
from explorer.ui.state import Field, encode_fields, get_override_field
from reverie import ReverieError, Settings
from reverie.core.binding_rules import BINDING_RULES, SORTED
from reverie.core.plugins import get_plugin_revision
from reverie.core.setting_specs import SETTING_SPECS, SettingError, SettingSpec, format_rule
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import Run

type Steps = NDArray[np.int64]
type OverrideValues = dict[Field[str], str]
"""The text of override fields. An empty text overrides nothing."""

SIDES = ("left", "right")
_MAX_FACT_COUNT = 10**12
_SPECS = (
    SETTING_SPECS["slot_binding_symmetric"],
    SETTING_SPECS["slot_binding_rule"],
    SettingSpec("discover", "Discovery", "Turns every kind of discovery on or off.", "switch"),
    SETTING_SPECS["slot_template"],
    *(spec for spec in SETTING_SPECS.values() if spec.is_numeric),
    *(spec for spec in SETTING_SPECS.values() if spec.kind == "names"),
    SettingSpec("behind", "Facts behind", "Delays the side.", "int", maximum=_MAX_FACT_COUNT),
    SettingSpec("stop", "Stop at fact", "Ends its training early.", "int", maximum=_MAX_FACT_COUNT),
)
OVERRIDE_SPECS = {spec.name: spec for spec in _SPECS}
"""What a side can override, in display order. Three entries exist only in a comparison."""
_FIELDS_BY_SIDE = {
    side: {name: get_override_field(side, name) for name in OVERRIDE_SPECS} for side in SIDES
}
EMPTY_OVERRIDES: OverrideValues = {
    field: "" for fields in _FIELDS_BY_SIDE.values() for field in fields.values()
}
DEFAULT_OVERRIDES = encode_fields(
    {
        get_override_field("left", "slot_binding_symmetric"): "off",
        get_override_field("right", "slot_binding_symmetric"): "on",
    }
)
"""The override fields of a new session, by key."""


class _SideConfig(NamedTuple):
    run: Run
    fact_lag: int
    last_fact: int | None


@dataclass(frozen=True)
class StepMapping:
    """Converts between steps of the shared timeline and steps of one side."""

    shared_run: TrainedRun
    side_run: TrainedRun
    fact_lag: int
    """How many facts the side is behind the shared timeline."""
    last_fact: int | None
    """The fact at which the side stops, if any."""

    def to_side_steps(self, shared_steps: Steps) -> Steps:
        """Return the step that the side shows at each of `shared_steps`."""
        shared, side = self.shared_run.timeline, self.side_run.timeline
        if not shared.fact_count or not side.fact_count:
            return np.zeros_like(shared_steps)
        index = (
            np.minimum(shared.boundaries.searchsorted(shared_steps, "right"), shared.fact_count) - 1
        )
        start, stop = shared.boundaries[index], shared.boundaries[index + 1]
        position = index + (shared_steps - start) / (stop - start)
        # A side with more epochs advances faster, so that both sides finish together.
        position = position * (side.fact_count / shared.fact_count) - self.fact_lag
        limit = side.fact_count if self.last_fact is None else min(self.last_fact, side.fact_count)
        position = position.clip(0, limit)
        index = np.minimum(position.astype(np.int64), side.fact_count - 1)
        start, stop = side.boundaries[index], side.boundaries[index + 1]
        side_steps: Steps = start + np.rint((position - index) * (stop - start)).astype(np.int64)
        return side_steps

    def to_shared_steps(self, side_steps: Steps) -> Steps:
        """Return the first shared step at which the side has reached each of `side_steps`.

        The result is one past the timeline's last step where the side never reaches that step.
        """
        low = np.zeros_like(side_steps)
        high = np.full_like(side_steps, self.shared_run.timeline.step_count + 1)
        while (is_searching := low < high).any():
            middle = (low + high) // 2
            is_reached = self.to_side_steps(middle) >= side_steps
            low = np.where(is_searching & ~is_reached, middle + 1, low)
            high = np.where(is_reached, middle, high)
        return low


def build_presets(context: RenderContext) -> dict[str, OverrideValues]:
    """Return the text of every override field for each preset comparison, by its label."""
    trained_run = context.trained_run
    slot_fraction = trained_run.run.settings.slot_cell_fraction or Settings().slot_cell_fraction
    small_pool_size = str(min(max(10, len(trained_run.syllabus.taught_questions) * 2), 10_000))
    rule = _select_compared_rule(trained_run.run.settings)
    return {
        "Symmetric off / on": _build_preset(slot_binding_symmetric=("off", "on")),
        **({f"Sorted / {rule}": _build_preset(slot_binding_rule=(SORTED, rule))} if rule else {}),
        "No slots / slots": _build_preset(
            slot_binding_symmetric=("on", "on"), slot_cell_fraction=("0", f"{slot_fraction:g}")
        ),
        "Discovery off / on": _build_preset(discover=("off", "on")),
        "Small pool / large pool": _build_preset(
            slot_cell_fraction=("0", "0"),
            initial_cells=(small_pool_size, ""),
            max_cells=(small_pool_size, "no limit"),
        ),
    }


def get_override_values(context: RenderContext) -> OverrideValues:
    """Return the stripped text of every override field in `context`, for both sides."""
    return {field: context.state.get(field).strip() for field in EMPTY_OVERRIDES}


def get_comparison_key(context: RenderContext) -> tuple[str | int, ...]:
    """Return a cache key of the fields in `context` and the plug-ins that determine the sides."""
    overrides = get_override_values(context).values()
    return (*overrides, context.state.suspended_settings, get_plugin_revision())


def evict_models_for_sides(context: RenderContext) -> None:
    """Evict cached models if a side of `context` is huge and has not been trained yet."""
    models, runs = context.runtime.models, []
    for side in SIDES:
        # An invalid run is never trained, so it would cause an eviction on every frame.
        with suppress(ReverieError):
            run = _build_side_config(context, side).run
            models.check_length(run)
            runs.append(run)
    models.evict_for(*runs)


def get_step_mapping(context: RenderContext, side: str) -> StepMapping:
    """Return the step mapping of `side`. Raises ReverieError if its overrides are invalid."""
    run, fact_lag, last_fact = _build_side_config(context, side)
    side_run = context.runtime.models.get_or_train(run)
    return StepMapping(context.trained_run, side_run, fact_lag, last_fact)


def create_side_context(context: RenderContext, side: str) -> RenderContext:
    """Return `context` with the run of `side`, at the step that corresponds to `context.step`.

    Raises:
        ReverieError: If the overrides of `side` are invalid.
    """
    mapping = get_step_mapping(context, side)
    step = int(mapping.to_side_steps(np.array([context.step]))[0])
    return replace(context, trained_run=mapping.side_run, step=step)


def drop_invalid_overrides(
    context: RenderContext, side: str
) -> tuple[RenderContext, ReverieError | None]:
    """Clear the smallest set of overrides of `side` that leaves a valid run.

    Returns:
        `context` without those overrides, and the error that they caused, or None.
    """
    fields = [get_override_field(side, name) for name in _get_override_texts(context, side)]
    first_error = None
    for dropped_count in range(len(fields) + 1):
        for dropped in combinations(fields, dropped_count):
            state = context.state.with_values(dict.fromkeys(dropped, ""))
            candidate = replace(context, fields=state.fields)
            try:
                get_step_mapping(candidate, side)
            except ReverieError as error:
                first_error = first_error or error
            else:
                return candidate, first_error
    return context, first_error


def describe_side(context: RenderContext, side: str) -> str:
    """Return a list of the overrides of `side`, with those that the other side shares last."""
    texts = _get_override_texts(context, side)
    other_texts = _get_override_texts(context, "right" if side == "left" else "left")
    names = sorted(texts, key=lambda name: texts[name] == other_texts.get(name))
    descriptions = [f"{OVERRIDE_SPECS[name].label.lower()} {texts[name]}" for name in names]
    # "symmetric binding off" alone would suggest ordered keys.
    if "slot_binding_symmetric" in texts and "slot_binding_rule" not in texts:
        rule = _build_side_config(context, side).run.settings.essential_binding_rule
        descriptions += [f"binding rule {format_rule(rule)}"] if rule else []
    return ", ".join(descriptions) or "the settings in the sidebar"


def _select_compared_rule(settings: Settings) -> str | None:
    """Return the run's rule if it is not ordered or sorted, or else the last plug-in's, if any."""
    if isinstance(rule := settings.essential_binding_rule, str) and rule != SORTED:
        return rule
    last_name = BINDING_RULES.get_names()[-1]
    return None if BINDING_RULES.is_built_in(last_name) else last_name


def _build_preset(**texts_by_name: tuple[str, str]) -> OverrideValues:
    return EMPTY_OVERRIDES | {
        get_override_field(side, name): text
        for name, texts in texts_by_name.items()
        for side, text in zip(SIDES, texts, strict=True)
    }


def _get_override_texts(context: RenderContext, side: str) -> dict[str, str]:
    """Return the non-empty overrides of `side`, by name. A binding rule replaces symmetry."""
    texts = {
        name: text
        for name, field in _FIELDS_BY_SIDE[side].items()
        if (text := context.state.get(field).strip())
    }
    if "slot_binding_rule" in texts:
        texts.pop("slot_binding_symmetric", None)
    return texts


def _parse_override(name: str, text: str) -> Any:
    spec = OVERRIDE_SPECS[name]
    if name in SETTING_SPECS:
        return spec.parse(text)
    try:
        return spec.validate(spec.parse(text))
    except SettingError as error:
        # `format_error` finds labels in `SETTING_SPECS`, which does not have this name.
        raise ReverieError(error.format_message(lambda _: f"“{spec.label}”")) from None


def _build_side_config(context: RenderContext, side: str) -> _SideConfig:
    texts = _get_override_texts(context, side)
    values = {name: _parse_override(name, text) for name, text in texts.items()}
    fact_lag, last_fact = values.pop("behind", 0), values.pop("stop", None)
    run = context.trained_run.run
    run = replace(run, epochs=values.pop("epochs", run.epochs))
    if (discovers := values.pop("discover", None)) is not None:
        run = (
            run.with_settings(**DISCOVERY_SETTINGS)
            if discovers
            else _disable_discovery(run, context)
        )
    return _SideConfig(run.with_settings(**values), fact_lag, last_fact)


def _disable_discovery(run: Run, context: RenderContext) -> Run:
    """Return `run` with discovery off, and with the user's templates and symmetry flags."""
    if not run.settings.has_discovery:
        return run
    run = set_discovery(decode_workspace(run, context.state.suspended_settings), ()).run
    run = run.with_settings(extra_laws=())
    if not run.settings.has_discovery:
        return run
    # A per-template flag can still be AUTO.
    flags = {str(template): True for template in run.settings.templates if template.symmetric}
    return run.with_settings(slot_binding_symmetric=flags or False)
