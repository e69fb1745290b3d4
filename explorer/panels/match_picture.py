"""The picture of an equality or copy derivation: the fact, with its matching wildcards joined."""

from collections.abc import Sequence

from markupsafe import Markup

from explorer.panels.graph_parts import render_name
from explorer.ui.html import render_tag
from reverie import Template
from reverie.core.tokens import Tokens


def render_match_picture(
    template: Template, fact: Tokens, matches: Sequence[tuple[int, int]]
) -> Markup:
    """Return the tokens of `fact`, with a bracket under each of `matches`.

    Args:
        template: The template that the question of `fact` matches.
        fact: The question, followed by the derived answer.
        matches: Pairs of wildcard indices. The index after the last wildcard denotes the answer.
    """
    token_indices = [*template.wildcards, len(template)]
    labels = {index: str(number) for number, index in enumerate(template.wildcards, 1)}
    labels[len(template)] = "answer"
    spans = [(token_indices[first], token_indices[second]) for first, second in matches]
    matched_indices = {index for span in spans for index in span}
    tokens = []
    for index, token in enumerate(fact):
        classes = ["rv-node" if index in labels else "rv-fixed-token"]
        if index in matched_indices:
            classes.append("rv-matched")
        if index == len(template):
            classes.append("rv-derived")
        node = render_tag("span", render_name(token), cls=" ".join(classes))
        tokens.append(render_tag("div", render_tag("small", labels.get(index)), node))
    # A token spans two grid columns, so the line between them is its centre.
    brackets = [
        render_tag(
            "span",
            render_tag("span", "same"),
            cls="rv-bracket",
            style=f"grid-area:{row}/{2 * first + 2}/auto/{2 * second + 2}",
        )
        for row, (first, second) in enumerate(spans, 2)
    ]
    caption = (
        "The numbers count the wildcards. A bracket joins two tokens that are the same."
        if matches
        else "The numbers count the wildcards. No two of them hold the same token."
    )
    return render_tag(
        "figure",
        render_tag("div", tokens, brackets, cls="rv-matches", style=f"--columns:{2 * len(fact)}"),
        render_tag("figcaption", caption),
        cls="rv-picture",
        aria_label="Matching wildcards",
    )
