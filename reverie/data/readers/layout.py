"""Removal of the text around the data: comments, rules, table borders, list markers and affixes.

Every step keeps the line numbering, so that errors can name lines of the original file.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from reverie.data.readers.decoding import sample_lines
from reverie.data.readers.result import ReadResult

MAX_TITLE_LINES = 3

# Patterns that run over the whole text start with a newline, which the engine finds quickly.
_COMMENT_OR_RULE = re.compile(
    r"""\n[ ]*+(?![a-zA-Z0-9])(?:
        (?P<rule>```.*|[-=~_+|:*─━═┌┐└┘├┤┬┴┼╞╡╪╒╕╘╛╤╧╔╗╚╝╠╣╦╩╬ \t]{3,}+$)
      | (?:\#++|//++|%++(?![ ]*+[\d%]|[ ]of[ ])|--)
        (?:[ ]*+$|[ ]++(?![,;|=\t]).*|\w++(?:[ ]\w++)?:.*|[^,;|=\t\n]*+$)
    )""",
    re.VERBOSE | re.MULTILINE,
)
_RULE_RUN = re.compile(r"[-=~_*─━═`]{3}|\| ?:?-+:? ?\|")
_BOX_BAR = re.compile("[│┃║]")
_NON_TABLE_LINE = re.compile(r"\n[^|\n]++(?=\n|\Z)")
_LINK = re.compile(r"\[([^][|\n]{1,200})\]\([^|\s]{1,2000}\)")
_CELL_EMPHASIS = re.compile(r"(?<=\|) *(\*\*|`)([^|\n]{1,200}?)\1 *(?=\|)")
_LIST_MARKERS = (
    r"\(?\d{1,7}[.)][ \t]+",
    r"\(?[a-z]\)[ \t]+",
    r"[-*•–](?![ \t]+\w+[ \t]+\w+[ \t]*=[ \t]*-?\d)[ \t]+",
    r"\d{1,7}:[ \t]+(?=.*=)",
)
_LINE_NUMBER = r"\d{1,7}[ \t]+(?=\d+ ?[-+*/x×÷].*=)"
_TAG = r"(?:<\|?/?\w+\|?>|\[[A-Z]{3,}\])"
_PREFIX = re.compile(rf"(?:{_TAG} *|>+ +|\$+ *)+")
_SUFFIX = re.compile(rf"(?: *+(?:[.;,!$]|\\\\|{_TAG})| ++\([^()]*\)| ++\[[^\[\]]*\]| ++mod \d+)+$")
_WORD_SUFFIX = re.compile(r" +[^\W\d_]+$")
_NUMERIC_ANSWER = re.compile(r"= *-?[\d.]+$")
_LIST_ITEM_END = re.compile(r"=[^=]++(?<=[^=\s][.,;])$")
_SECTION_TITLE = re.compile(r"(?<=\n)\n[^=\n]++(?=\n++[^=\n]++=.*+\n[^=\n]++=)")
_MAX_AFFIX_LENGTH = 60


@dataclass
class Layout:
    """A text without its layout."""

    text: str
    removed_lines: list[int] = field(default_factory=list)
    """The numbers of the lines that were blanked."""
    has_header_rule: bool = False
    """Whether a rule line separates the first row from the rest."""
    has_borders: bool = False
    """Whether bars draw a table, as in Markdown."""
    notices: list[str] = field(default_factory=list)


def remove_layout_lines(text: str) -> Layout:
    """Return `text`, which has LF line endings, without comments, rules and table captions."""
    layout = Layout(text)
    rule_lines = _blank_comments_and_rules(layout)
    sample = sample_lines(layout.text)
    if any(map(_BOX_BAR.search, sample)):
        layout.text = _BOX_BAR.sub("|", layout.text)
        sample = sample_lines(layout.text)
    bordered = [line for line in map(str.strip, sample) if line[0] == line[-1] == "|"]
    if len(bordered) > 1 and (rule_lines or len(bordered) == len(sample)):
        layout.has_borders = not all("=" in line and "| = |" not in line for line in bordered)
    if layout.has_borders:
        _blank_matches(layout, _NON_TABLE_LINE)
        layout.text = _CELL_EMPHASIS.sub(r"\2", _LINK.sub(r"\1", layout.text))
    elif _has_section_titles(layout.text, sample):
        _blank_matches(layout, _SECTION_TITLE, prefix="\n\n")
    if rule_lines:
        layout.has_header_rule = _has_header_rule(layout.text, rule_lines)
    if layout.removed_lines:
        layout.removed_lines.sort()
        layout.notices.append(
            f"Comment, rule or caption lines skipped: {len(layout.removed_lines):,}, "
            f"starting with line {layout.removed_lines[0]:,}."
        )
    return layout


def _has_section_titles(text: str, sample: Sequence[str]) -> bool:
    """Return whether every line without `=` starts a block of equations, and some are later."""
    titles = [line for line in sample if "=" not in line]
    if all("=" in line for line in sample[MAX_TITLE_LINES:]) or 2 * len(titles) > len(sample):
        return False
    matches = {match[1:] for match in _SECTION_TITLE.findall(f"\n\n{text[:40_000]}")}
    return matches.issuperset(titles)


def _blank_comments_and_rules(layout: Layout) -> set[int]:
    """Blank those lines, unless nothing else remains, and return the numbers of the rules."""
    original = layout.text
    rule_lines = _blank_matches(layout, _COMMENT_OR_RULE)
    if layout.removed_lines and not layout.text.strip():
        layout.text, layout.removed_lines = original, []
        return set()
    return rule_lines


def _blank_matches(layout: Layout, pattern: re.Pattern[str], prefix: str = "\n") -> set[int]:
    """Blank the lines that match `pattern`, and return the numbers of those that are rules."""
    text = prefix + layout.text
    rule_lines = set()
    line, offset = 1 - len(prefix), 0

    def blank_line(match: re.Match[str]) -> str:
        nonlocal line, offset
        is_rule = match.lastgroup == "rule"
        if match[0].isspace() or (is_rule and not _RULE_RUN.search(match[0])):
            return match[0]
        line += text.count("\n", offset, match.start() + 1)
        offset = match.start() + 1
        layout.removed_lines.append(line)
        if is_rule and "`" not in match[0]:
            rule_lines.add(line)
        return "\n"

    layout.text = pattern.sub(blank_line, text)[len(prefix) :]
    return rule_lines


def _has_header_rule(text: str, rule_lines: set[int]) -> bool:
    """Return whether a rule follows the first row, and is not repeated after the second."""
    lines = text.split("\n", 200)[:200]
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    ruled = [first + 1 in rule_lines for first, _ in pairwise(numbers[:3])]
    return ruled in ([True], [True, False])


def remove_line_affixes(layout: Layout) -> None:
    """Remove list markers, and a prefix or suffix of punctuation or tags that all lines share."""
    _remove_list_markers(layout)
    _remove_shared_affixes(layout)


def _remove_list_markers(layout: Layout) -> None:
    sample = [line.strip() for line in sample_lines(layout.text)]
    numbers = [line.split()[0] for line in sample]
    is_numbered = len(sample) > 2 and numbers == [str(n + 1) for n in range(len(sample))]
    for marker in (*_LIST_MARKERS, _LINE_NUMBER) if is_numbered else _LIST_MARKERS:
        pattern = re.compile(rf"{marker}(?=\S+[ \t]+\S|\S*\w\W+\w)")
        title_count = next((i for i, line in enumerate(sample) if pattern.match(line)), len(sample))
        items = sample[title_count:]
        has_few_titles = title_count <= min(MAX_TITLE_LINES, len(items) - 1)
        if has_few_titles and all(map(pattern.match, items)):
            layout.text = re.sub(rf"\n[ \t]*{marker}", "\n", f"\n{layout.text}")[1:]
            layout.notices.append("The list markers were removed.")
            return


def _remove_shared_affixes(layout: Layout) -> None:
    sample = [line.strip() for line in sample_lines(layout.text)]
    # Leave out the lines that may be titles, as long as enough remain to compare.
    lines = sample[max(0, min(MAX_TITLE_LINES, len(sample) - 3)) :]
    if not lines:
        return
    reversed_ends = [line[: -_MAX_AFFIX_LENGTH - 1 : -1] for line in lines]
    common_end = _get_common_prefix(reversed_ends)[::-1]
    suffix = _SUFFIX.search(common_end)
    word = _WORD_SUFFIX.search(common_end) if len(lines) > 1 else None
    # A word is a unit or an end marker only after a number.
    if word and all(_NUMERIC_ANSWER.search(line.removesuffix(word[0])) for line in lines):
        suffix = word
    if suffix is None and len(lines) > 2 and all(map(_LIST_ITEM_END.search, lines[:-1])):
        # The last item of a list has other punctuation, or none.
        _remove_affix(layout, lines[0][-1], r"[.,;][ \t]*+(?=\n)", "")
    if suffix and not all(line.removesuffix(suffix[0]).rstrip().endswith("=") for line in lines):
        _remove_affix(layout, suffix[0], rf"{re.escape(suffix[0].strip())}[ \t]*+(?=\n)", "")
    prefix = _PREFIX.match(_get_common_prefix(lines)[:_MAX_AFFIX_LENGTH])
    if prefix and ("$" not in prefix[0] or (suffix and "$" in suffix[0])):
        _remove_affix(layout, prefix[0], rf"\n[ \t]*+{re.escape(prefix[0].strip())}", "\n")


def _get_common_prefix(lines: Sequence[str]) -> str:
    pairs = zip(min(lines), max(lines), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _remove_affix(layout: Layout, affix: str, pattern: str, replacement: str) -> None:
    """Remove `affix`, unless it is a value that varies after the sampled lines."""
    padded = f"\n{layout.text}\n"
    text, count = re.subn(pattern, replacement, padded)
    if any(map(str.isalnum, affix)):
        line_count = sum(1 for _ in re.finditer(r"\n[ \t]*+\S", padded))
        first_line = padded.count("\n", 0, padded.index(affix.strip()))
        title_count = sum(1 for line in padded.split("\n", first_line)[:-1] if line.strip())
        if count < line_count - title_count or title_count > MAX_TITLE_LINES:
            return
    layout.text = text[1:-1]
    layout.notices.append(f"{affix.strip()} is on every line, and was removed.")


def resolve_title_count(reading: ReadResult, line_numbers: Sequence[int], inferred: int) -> int:
    """Return how many of the first rows, at `line_numbers`, are titles, and set `recipe.skip`.

    `inferred` applies if `skip` is None. `skip` also counts comment and rule lines, as a person
    who looks at the file does.
    """
    skip, removed = reading.recipe.skip, reading.layout_lines
    if skip is None:
        skip = inferred + bisect_left(removed, line_numbers[inferred - 1]) if inferred else 0
        reading.recipe = replace(reading.recipe, skip=skip)
        return inferred
    return sum(index + bisect_left(removed, line) < skip for index, line in enumerate(line_numbers))
