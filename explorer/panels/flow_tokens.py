"""The first stages of the flow diagram: the window, the template and the binding.

Each token has a column. Positions are computed from character counts in a monospaced font, so
the browser measures nothing.
"""

from functools import lru_cache
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from markupsafe import Markup

from explorer.panels.answer import WINDOW_LABEL
from explorer.panels.template_match import (
    Chip,
    TemplateMatch,
    format_chip_text,
    render_binding_label,
)
from explorer.ui.context import RenderContext
from explorer.ui.glossary import render_term
from explorer.ui.highlight import encode_highlight_keys, make_binding_key
from explorer.ui.html import render_tag, truncate
from reverie import Template
from reverie.core.binding_rules import ORDERED, SORTED
from reverie.core.tokens import Tokens, format_tokens

_MIN_WIDTH_PIXELS, _MAX_WIDTH_PIXELS = 190, 240
_CHARACTER_WIDTH_EM = 0.6
# (font size, padding) in pixels, from roomiest to tightest. The first matches the text box.
_DENSITIES = ((17, 28), (15, 16), (13, 12), (11, 10))
_MAX_TOKEN_LENGTH, _MAX_PREFIX_LENGTH = 32, 12
_WIRE_HEIGHT_PIXELS = 42
_CACHE_SIZE = 256


class _Columns(NamedTuple):
    """The chips of a match, and the width of each in pixels."""

    chips: list[Chip]
    widths: list[int]
    font_size: int
    prefix: str
    """The text before the compared tokens. If not empty, it has the first of `widths`."""

    @property
    def style(self) -> str:
        tracks = " ".join(f"{width}fr" for width in self.widths)
        return (
            f"grid-template-columns:{tracks};width:{sum(self.widths)}px;"
            f"font-size:{self.font_size}px"
        )


def compute_stage_width(context: RenderContext) -> int:
    """Return the width in pixels of these stages. It holds still during playback."""
    example = context.trained_run.run.fact_set.example
    font_size, padding = _DENSITIES[0]
    widths = (
        sum(_measure_text(token, font_size) + padding for token in tokens)
        for tokens in (context.question, example)
    )
    return min(max(_MIN_WIDTH_PIXELS, *widths), _MAX_WIDTH_PIXELS)


@lru_cache(_CACHE_SIZE)
def render_window_and_template(match: TemplateMatch, is_training: bool, width: int) -> Markup:
    """Return the window's tokens above the template, in `width` pixels.

    If `is_training`, the window is that of a fact, and always covers the typed question.
    """
    columns = _compute_columns(match, width)
    tokens = [_render_text(chip.token or "") for chip in columns.chips]
    elements = [
        render_tag("bdi", _format_text(chip.element or "✕"), cls=f"rv-{chip.style}")
        for chip in columns.chips
    ]
    if columns.prefix:
        tokens.insert(0, render_tag("bdi", columns.prefix, cls="rv-flow-prefix"))
        elements.insert(0, render_tag("span"))
    window = render_tag("div", tokens, cls="rv-flow-columns", style=columns.style)
    template = render_tag(
        "div",
        elements,
        cls="rv-flow-columns rv-flow-template",
        style=columns.style,
        role="img",
        aria_label=_describe_match(match),
    )
    is_dense = columns.font_size < _DENSITIES[0][0] or bool(columns.prefix)
    return render_tag(
        "div",
        render_tag("span", "Now learning" if is_training else WINDOW_LABEL, cls="rv-label"),
        render_tag("span", render_term("template", "Template"), cls="rv-label"),
        (is_training or bool(match.window and match.template))
        and render_tag("div", window, cls="rv-flow-window", aria_hidden="true"),
        match.template and template,
        match.binding is None and render_tag("p", match.describe_mismatch()),
        cls="rv-flow-match rv-flow-dense" if is_dense else "rv-flow-match",
        style=f"--rv-width:{width}px",
    )


@lru_cache(_CACHE_SIZE)
def render_binding(match: TemplateMatch, width: int) -> Markup:
    """Return the bound tokens, with a wire from each wildcard, in `width` pixels."""
    template, binding = match.template, match.binding
    label = render_tag("span", render_binding_label(match), cls="rv-label")
    if template is None or binding is None:
        return render_tag("div", label, render_tag("span", "none", cls="rv-chip rv-blank"))
    columns = _compute_columns(match, width)
    column_indices = [index + bool(columns.prefix) for index in template.wildcards]
    edges = [0, *accumulate(columns.widths)]
    centres = [(edges[index] + edges[index + 1]) / 2 for index in column_indices]
    span = f"grid-column:{column_indices[0] + 1}/{column_indices[-1] + 2}"
    if _is_permutation(match):
        wires, chips = _render_permutation(match, template, columns, column_indices, centres)
    else:
        # The rule does not say which token led to which part of the key, so all wires meet.
        middle = (edges[column_indices[0]] + edges[column_indices[-1] + 1]) / 2
        wires = [render_tag("path", d=_format_wire(centre, middle)) for centre in centres]
        text = _format_key(binding)
        chip = render_tag("bdi", truncate(text, 200), cls="rv-bound", title=text[:200])
        chips = [render_tag("span", chip, style=span)]
    opening, closing = _get_brackets(template)
    view_box = f"0 0 {edges[-1]} {_WIRE_HEIGHT_PIXELS}"
    tokens = render_tag(
        "div",
        render_tag("svg", wires, viewBox=view_box, preserveAspectRatio="none", aria_hidden="true"),
        chips,
        render_tag(
            "b",
            data_opening=opening,
            data_closing=closing,
            style=span,
            data_highlight=encode_highlight_keys(make_binding_key(template, binding)),
        ),
        render_tag("s", style=f"grid-column-start:{column_indices[-1] + 2}"),
        cls="rv-flow-columns",
        style=columns.style,
        role="img",
        aria_label=f"The binding is {truncate(template.format_binding(binding), 200)}.",
    )
    return render_tag("div", label, tokens, **make_transition_attributes(match))


def make_transition_attributes(match: TemplateMatch) -> dict[str, str]:
    """Return the attributes that make the player animate a switch of the rule of `match`."""
    return {
        "data_subject": truncate(format_tokens(match.tokens)),
        "data_variant": match.template.binding_rule if match.template else ORDERED,
    }


def _is_permutation(match: TemplateMatch) -> bool:
    """Return whether the binding of `match` consists of exactly the tokens at the wildcards."""
    values = match.template.match_values(match.tokens) if match.template else None
    return sorted(values or ()) == sorted(match.binding or ())


def _render_permutation(
    match: TemplateMatch,
    template: Template,
    columns: _Columns,
    column_indices: list[int],
    centres: list[float],
) -> tuple[list[Markup], list[Markup]]:
    """Return a wire from each wildcard to its token's index in the binding, and those tokens."""
    # Switching the rule animates each wire and token from where the other setting puts it.
    other_template = Template(template.elements, ORDERED if template.shares_rows else SORTED)
    targets, other_targets = (_find_targets(match, each) for each in (template, other_template))
    wires, chips = [], {}
    for source, (target, other) in enumerate(zip(targets, other_targets, strict=True)):
        path, other_path = (_format_wire(centres[source], centres[end]) for end in (target, other))
        wires.append(render_tag("path", d=path, style=f"--rv-from:path('{other_path}')"))
        shift = (centres[other] - centres[target]) / columns.widths[column_indices[target]]
        chips[target] = render_tag(
            "span",
            _render_text(match.tokens[template.wildcards[source]], "rv-bound"),
            style=f"grid-column:{column_indices[target] + 1};--rv-from:{shift:.0%}",
        )
    return wires, [chips[target] for target in sorted(chips)]


def _get_brackets(template: Template) -> tuple[str, str]:
    """Return the outer brackets of `Template.format_binding`."""
    text = template.format_binding(("x",) * len(template.wildcards))
    return text[0], text[-1]


def _format_key(binding: Tokens) -> str:
    return ", ".join(map(_format_text, binding)) or "empty key"


def _find_targets(match: TemplateMatch, template: Template) -> list[int]:
    """Return the index in the binding under `template` of each wildcard's token."""
    values = template.match_values(match.tokens) or ()
    remaining: list[str | None] = list(template.to_binding(values))
    targets = []
    for source, value in enumerate(values):
        targets.append(source if remaining[source] == value else remaining.index(value))
        remaining[targets[-1]] = None
    return targets


def _format_wire(start: float, end: float) -> str:
    height = _WIRE_HEIGHT_PIXELS
    return f"M{start:g} 0C{start:g} {height * 0.6:g} {end:g} {height * 0.3:g} {end:g} {height}"


@lru_cache(_CACHE_SIZE)
def _compute_columns(match: TemplateMatch, max_width: int) -> _Columns:
    chips = match.list_chips()
    texts = [[chip.token or "", chip.element or ""] for chip in chips]
    if match.template and match.binding is not None:
        # The wildcards' columns must also fit the binding: a token each, or a part of one chip.
        wildcards, parts = match.template.wildcards, match.binding
        if not _is_permutation(match):
            text = _format_key(match.binding)
            parts = (text[: ceil(len(text) / len(wildcards))],) * len(wildcards)
        for index, part in zip(wildcards, parts, strict=True):
            texts[index].append(part)
    prefix = _format_prefix(match)
    longest_texts = [max(column, key=len) for column in ([[prefix]] if prefix else []) + texts]
    for font_size, padding in _DENSITIES:
        widths = [_measure_text(text, font_size) + padding for text in longest_texts]
        if sum(widths) <= max_width:
            break
    # Only the widest columns are narrowed, so that short tokens stay whole.
    limit = max(widths, default=0)
    while sum(min(width, limit) for width in widths) > max_width and limit > 1:
        limit -= 1
    return _Columns(chips, [min(width, limit) for width in widths], font_size, prefix)


def _format_prefix(match: TemplateMatch) -> str:
    compared_count = len(match.tokens) if match.template else 0
    max_length = _MAX_PREFIX_LENGTH if match.template else _MAX_TOKEN_LENGTH
    tokens = match.window[: len(match.window) - compared_count]
    separator = "" if all(len(token) == 1 for token in match.window) else " "
    text = separator.join(tokens).replace("\n", "↵")
    return text if len(text) <= max_length else f"…{text[1 - max_length :]}"


def _measure_text(text: str, font_size: int) -> int:
    return round(min(len(text), _MAX_TOKEN_LENGTH) * font_size * _CHARACTER_WIDTH_EM)


def _format_text(token: str) -> str:
    return format_chip_text(token, _MAX_TOKEN_LENGTH)


def _render_text(token: str, css_class: str = "") -> Markup:
    return render_tag("bdi", _format_text(token), cls=css_class)


def _describe_match(match: TemplateMatch) -> str:
    window = truncate(format_tokens(match.tokens), 200)
    subject = f"The window holds {window}." if window else "The window is empty."
    adjective = "nearest" if match.binding is None else "matching"
    return f"{subject} The {adjective} template is {truncate(str(match.template), 200)}."
