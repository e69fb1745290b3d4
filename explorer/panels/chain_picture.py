"""The picture of a rule's derivation: a path of taught facts, beside the edge that it implies."""

from markupsafe import Markup

from explorer.panels.graph_parts import render_edge, render_name, render_step_link
from explorer.ui.context import RenderContext
from explorer.ui.html import render_code, render_tag
from reverie import Template
from reverie.core.tokens import Tokens
from reverie.discovery.laws.base import FactChain
from reverie.discovery.relations import format_relation
from reverie.inspect.entities import LinkKind

_MAX_LABEL_LENGTH = 80


def render_chain_picture(
    context: RenderContext,
    chain: FactChain,
    template: Template,
    fact: Tokens,
    *,
    has_variables: bool,
) -> Markup:
    """Return `chain` as a graph, with a dashed edge for the fact that follows from it.

    Args:
        context: Locates the step of each link.
        chain: The taught facts, starting at the operand of `fact`.
        template: The relation of `fact`.
        fact: The question, followed by the derived answer.
        has_variables: Whether to label the nodes with the variables of `Rule.describe`.
    """
    head, relation, tail = fact[template.wildcards[0]], format_relation(template), fact[-1]
    entities, edges = [head], []
    for link in chain.links:
        is_forward = link.head == entities[-1]
        entities.append(link.tail if is_forward else link.head)
        # A relation's name alone would be misread on an edge that points up.
        premise = context.trained_run.timeline.get_example(link.step).tokens
        label = render_step_link(context, render_code(premise, _MAX_LABEL_LENGTH), link.step)
        edges.append(render_edge(label, "down" if is_forward else "up", LinkKind.TAUGHT))
    # At most one link, the witness of the rule's condition, continues past the answer.
    tail_index = entities.index(tail, max(1, len(edges) - 1))
    variables = ("XYW" if tail_index == 1 else "XZYW")[: len(entities)]
    nodes = [
        render_tag(
            "span",
            render_tag("var", variable) if has_variables else None,
            render_name(entity),
            cls="rv-node rv-derived" if index == tail_index else "rv-node",
        )
        for index, (variable, entity) in enumerate(zip(variables, entities, strict=True))
    ]
    path = [nodes[0], *([edge, node] for edge, node in zip(edges, nodes[1:], strict=True))]
    derived_edge = render_tag(
        "span",
        render_tag("span", render_tag("b", render_name(relation)), render_tag("small", "derived")),
        cls="rv-chain-conclusion",
        style=f"grid-row:1/{2 * tail_index + 2}",
    )
    return render_tag(
        "figure",
        render_tag("div", path, derived_edge, cls="rv-chain"),
        render_tag(
            "figcaption", "Solid arrows were taught, and the dashed arrow follows from them."
        ),
        cls="rv-picture",
        aria_label="Chain of facts",
    )
