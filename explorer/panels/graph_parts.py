"""The nodes and edges of the graph pictures. They are HTML, so that long names wrap."""

from typing import Literal

from markupsafe import Markup

from explorer.ui.context import RenderContext
from explorer.ui.html import ClickSpec, format_bare_token, render_button, render_tag, truncate
from reverie.core.tokens import format_tokens
from reverie.inspect.entities import LinkKind

_MAX_NAME_LENGTH = 200


def render_name(token: str) -> Markup:
    """Return `token` as text that is isolated from the direction of its surroundings."""
    return render_tag("bdi", truncate(format_bare_token(token), _MAX_NAME_LENGTH))


def render_edge(label: object, direction: Literal["up", "down", "right"], kind: LinkKind) -> Markup:
    """Return an arrow that points in `direction`, with `label` and the line style of `kind`."""
    return render_tag("span", label, cls=f"rv-edge rv-edge-{direction} rv-edge-{kind}")


def render_step_link(context: RenderContext, label: Markup, step: int) -> Markup:
    """Return `label` as a button that seeks to the fact taught at `step`."""
    example = context.trained_run.timeline.get_example(step)
    click: ClickSpec = {"position": context.trained_run.to_position(step)}
    description = f"Go to fact {example.number:,}: {format_tokens(example.tokens)}"
    return render_button(label, click, title=description, aria_label=description)
