"""Text generation: a model of prose continues the token window."""

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.html import join, make_fields_click, render_button, render_tabs, render_tag
from explorer.ui.state import UiState

_GENERATED_TOKEN_COUNT = 60
_MAX_TEXT_LENGTH = 260
_TEMPERATURE_LABELS = {"0": "likeliest", "0.5": "careful", "1": "free"}
_DEFAULT_TEMPERATURE = "0.5"


def render_generation(context: RenderContext) -> Markup:
    """Return the generation controls and any generated text; empty unless the run is prose."""
    if not context.trained_run.run.fact_set.is_prose:
        return join()
    seed, temperature = context.state.generation_seed, context.state.temperature
    click = make_fields_click({UiState.generation_seed: seed + 1})
    button = render_button("Another" if seed else "Continue the text", click, "rv-action")
    if not seed:
        return render_tag("div", button, cls="rv-line")
    if temperature not in _TEMPERATURE_LABELS:
        temperature = _DEFAULT_TEMPERATURE
    tabs = render_tabs(UiState.temperature, _TEMPERATURE_LABELS, temperature)
    controls = render_tag("div", button, tabs, cls="rv-line")
    # Generation is too slow to repeat for each frame of fast playback.
    if context.is_fast_playback:
        return controls
    question = context.question
    tokens = context.model.generate(question, _GENERATED_TOKEN_COUNT, float(temperature), seed)
    text = context.trained_run.format_window((*question, *tokens))[-_MAX_TEXT_LENGTH:]
    return join(controls, render_tag("p", text, cls="rv-code rv-generated-text"))
