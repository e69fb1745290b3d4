r"""The lexical grammar, with Unicode word characters (UTS 18) and grapheme clusters (UAX 29).

`re` has no `\X`, and its `\w` excludes combining marks and depends on the Python version. Each
non-ASCII character is therefore replaced by a one-byte code for its class, and the grammar is
matched against the codes. ASCII characters are their own codes.
"""

import re
from functools import cache

from reverie.core.unicode_data import CLASS_PROPERTIES, CLASS_RUNS

_FIRST_CLASS_CODE = 0x80
# Codes of characters that continue a grapheme cluster because of an earlier context.
_JOINED_WORD = "\xfe"
_JOINED_SYMBOL = "\xff"


def _get_codes(*properties: str) -> str:
    """Return the codes of the classes that have any of `properties`."""
    return "".join(
        chr(code)
        for code, names in enumerate(CLASS_PROPERTIES, _FIRST_CLASS_CODE)
        if not set(properties).isdisjoint(names.split())
    )


_WORD_CODES = _get_codes("word")
_WORD = rf"\w{_WORD_CODES}{_JOINED_WORD}"
_DIGIT = rf"\d{_get_codes('digit')}"
_CLOSING_QUOTE = _get_codes("closing_quote")
_CONTROL = rf"\x00-\x1f\x7f{_get_codes('Control')}"
_BLANK = rf"\s{_get_codes('space', 'invisible')}"

_CLUSTER_CONTINUATION = "|".join(
    (
        f"[{_get_codes('Extend', 'ZWJ', 'SpacingMark')}{_JOINED_WORD}{_JOINED_SYMBOL}]",
        f"(?<=[{_get_codes('Prepend')}])[^{_CONTROL}]",
        f"(?<=[{_get_codes('L')}])[{_get_codes('L', 'V', 'LV', 'LVT')}]",
        f"(?<=[{_get_codes('LV', 'V')}])[{_get_codes('V', 'T')}]",
        f"(?<=[{_get_codes('LVT', 'T')}])[{_get_codes('T')}]",
    )
)
# The rules that need unbounded context: emoji sequences, Indic conjuncts and flags. The last
# character of a match continues a cluster.
_CONTEXTUAL_JOIN = "|".join(
    (
        f"(?<=[{_get_codes('Pictographic')}])[{_get_codes('Extend')}]*+"
        f"[{_get_codes('ZWJ')}][{_get_codes('Pictographic')}]",
        f"[{_get_codes('InCB=Linker')}][{_get_codes('InCB=Extend')}]*+"
        f"[{_get_codes('InCB=Consonant')}]",
        f"[{_get_codes('Regional_Indicator')}]{{2}}",
    )
)

_QUOTED = (
    rf'(?<![{_WORD}])(?:"(?:[^"]|"")+"'
    rf"|[{_get_codes('opening_quote')}][^{_CLOSING_QUOTE}]++[{_CLOSING_QUOTE}])"
)
_BARE = "|".join(
    (
        # A minus is a sign unless it touches an operand.
        rf'(?:(?<![{_WORD})\]}}"{_CLOSING_QUOTE}])-)?'
        rf"(?:[{_DIGIT}]++(?:\.[{_DIGIT}]++)?|(?<![{_WORD}.])\.[{_DIGIT}]++)(?![{_WORD}])",
        rf"[{_WORD}]+(?:['{_get_codes('apostrophe')}][{_WORD}]+)*",
        "->|=>|[<>!=]=",
        # Any other visible character, with the rest of its grapheme cluster.
        rf"[^{_BLANK}](?:(?<![{_CONTROL}])(?:{_CLUSTER_CONTINUATION})++)?",
    )
)


@cache
def _build_code_table() -> str:
    """Return the code of every code point, as a table for `str.translate`."""
    runs = (map(int, run.split(":")) for run in CLASS_RUNS.split())
    return "".join(map(chr, range(_FIRST_CLASS_CODE))) + "".join(
        chr(_FIRST_CLASS_CODE + class_index) * length for class_index, length in runs
    )


def _mark_joined(match: re.Match[str]) -> str:
    codes = match[0]
    return codes[:-1] + (_JOINED_WORD if codes[-1] in _WORD_CODES else _JOINED_SYMBOL)


def _encode_classes(text: str) -> str:
    """Return the class code of each character of `text`."""
    if text.isascii():
        return text
    return re.sub(_CONTEXTUAL_JOIN, _mark_joined, text.translate(_build_code_table()))


class Lexer:
    """Finds the lexemes of text. If `allow_quotes` is true, a quoted phrase is one lexeme."""

    def __init__(self, *, allow_quotes: bool) -> None:
        grammar = f"{_QUOTED}|{_BARE}" if allow_quotes else _BARE
        self._pattern = re.compile(f"(?=[^{_BLANK}])(?:{grammar})", re.ASCII)

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the start and stop index of each lexeme of `text`."""
        return [match.span() for match in self._pattern.finditer(_encode_classes(text))]

    def split(self, text: str) -> list[str]:
        """Return the lexemes of `text`."""
        if text.isascii():
            return self._pattern.findall(text)
        return [text[start:stop] for start, stop in self.find_spans(text)]
