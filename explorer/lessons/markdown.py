"""Parses the Markdown subset of lesson text: paragraphs, lists, code, emphasis and links.

Lessons contain templates and arithmetic, so lists and emphasis are stricter than in CommonMark.
"""

import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, list_block
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

_ALLOWED_URL = re.compile(r"https?://[^/]|mailto:.", re.IGNORECASE)
# `*` and `+` are not bullets, because a line may start with a template such as `* + * =`.
_LIST_MARKER = re.compile(r"(?:(?P<bullet>-)|[0-9]{1,9}(?P<delimiter>[.)]))[ \t]+\S")
_WORD_START = re.compile(r"(?<![^\s(\[\"'“‘—])(?:\*{1,3}|_)(?=[^\W_]|[`\[{“‘]|[*_]\w)")
_WORD_END = re.compile(r"(?<=\S)(?:\*{1,3}|_)(?![^\s.,:;!?)\]\"'”’—*_-])")
_BOLD = re.compile(r"\*\*[^*]+\*\*")


@lru_cache(maxsize=256)
def parse_markdown(text: str) -> SyntaxTreeNode:
    """Return the syntax tree of `text`. It is cached, so callers must not modify it."""
    return SyntaxTreeNode(_create_parser().parse(text))


class _LessonParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _ALLOWED_URL.match(url) is not None


@cache
def _create_parser() -> MarkdownIt:
    # The "zero" preset disables every rule, including raw HTML, images, entities and escapes.
    parser = _LessonParser("zero").enable(["list", "backticks", "emphasis", "link"])
    parser.block.ruler.at("list", _parse_list, {"alt": ["paragraph"]})
    parser.inline.ruler.at("emphasis", _parse_emphasis)
    return parser


def _parse_list(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Apply the list rule only to two or more items, since `- 1 = 2` may be a wrapped line."""
    if (marker := _get_list_marker(state, start_line)) is None:
        return False
    continues_list = state.sCount[start_line] < state.blkIndent
    if not continues_list and _find_next_marker(state, start_line, end_line) != marker:
        return False
    return list_block(state, start_line, end_line, silent)


def _get_list_marker(state: StateBlock, line: int) -> str | None:
    """Return the bullet, or the delimiter after the number, if `line` starts a list item."""
    match = _LIST_MARKER.match(
        state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line]
    )
    return match["bullet"] or match["delimiter"] if match else None


def _find_next_marker(state: StateBlock, item_line: int, end_line: int) -> str | None:
    """Return the marker of the item that follows the one at `item_line`, or None."""
    for line in range(item_line + 1, end_line):
        if state.isEmpty(line) or state.sCount[line] > state.sCount[item_line] + 1:
            continue
        if marker := _get_list_marker(state, line):
            return marker if state.sCount[line] >= state.blkIndent else None
        if state.isEmpty(line - 1):
            break
    return None


def _parse_emphasis(state: StateInline, silent: bool) -> bool:
    """Apply the emphasis rule only at word boundaries, so that `x*y` and `(*,*)` stay text."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    markers = state.src[start : state.pos]
    can_open = _WORD_START.match(state.src, start) is not None
    can_close = _WORD_END.match(state.src, start) is not None
    if markers == "**":
        # Lessons of release 0.3.0 may have a pair of these anywhere, even inside a word.
        can_open, can_close = can_open or _BOLD.match(state.src, start) is not None, True
    elif markers.startswith("__"):
        can_open = can_close = False
    for delimiter in state.delimiters[-len(markers) :]:
        delimiter.open, delimiter.close = can_open, can_close
    return True
