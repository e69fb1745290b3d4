"""Renders a lesson's text: Markdown, placeholders and glossary terms."""

import re
from dataclasses import dataclass, field

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from explorer.lessons.evaluation import fill_placeholders
from explorer.lessons.markdown import parse_markdown
from explorer.ui.context import RenderContext
from explorer.ui.glossary import TERMS, render_term
from explorer.ui.html import join, render_tag

_TERM_PATTERN = "|".join(sorted(TERMS, key=len, reverse=True))
# A word inside braces is a placeholder, even if it is also a glossary term.
_TERM = re.compile(rf"(?<![\w{{])((?i:{_TERM_PATTERN}))s?\b([.,:;?]?)")


def render_lesson_text(text: str, context: RenderContext) -> Markup:
    """Return `text` as paragraphs and lists, with its placeholders evaluated at `context`.

    Placeholders are filled after parsing, so a value is never read as Markdown. Only the first
    occurrence of each glossary term links to its definition.
    """
    return _TextRenderer(context).render_children(parse_markdown(text))


@dataclass
class _TextRenderer:
    context: RenderContext
    linked_terms: set[str] = field(default_factory=set)

    def render_children(self, node: SyntaxTreeNode) -> Markup:
        return join([self._render_node(child) for child in node.children])

    def _render_node(self, node: SyntaxTreeNode) -> Markup:
        match node.type:
            # Bold text names a control, and a link must not contain a button.
            case "text" if node.parent and node.parent.type == "inline":
                return self._render_terms(node.content)
            case "text":
                return join(self._fill(node.content))
            case "code_inline":
                return render_tag("bdi", self._fill(node.content), cls="rv-code")
            case "inline":
                return self.render_children(node)
            case "link":
                return render_tag(
                    "a",
                    self.render_children(node),
                    href=node.attrs["href"],
                    title=node.attrs.get("title"),
                    target="_blank",
                    rel="noopener noreferrer",
                )
            case _:
                tag = "b" if node.type == "strong" else node.tag
                return render_tag(tag, self.render_children(node), start=node.attrs.get("start"))

    def _render_terms(self, text: str) -> Markup:
        children: list[object] = []
        offset = 0
        for match in _TERM.finditer(text):
            term, punctuation = match[1].lower(), match[2]
            if term in self.linked_terms:
                continue
            self.linked_terms.add(term)
            link = render_term(term, match[0].removesuffix(punctuation))
            children.append(self._fill(text[offset : match.start()]))
            children.append(render_tag("span", link, punctuation, cls="rv-legend-entry"))
            offset = match.end()
        return join(children, self._fill(text[offset:]))

    def _fill(self, text: str) -> str:
        return fill_placeholders(text, self.context)
