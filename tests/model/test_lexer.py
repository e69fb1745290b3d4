"""The lexer and the phrase index, against oracles that use the `regex` package."""

import random
import sys
from itertools import product

import pytest
import regex

from reverie.core.tokens import Tokeniser, normalise, split_lexemes, split_words, unquote

QUOTED = r'(?<!\w)(?:"(?:[^"]|"")+"|“[^”]+”)'
BARE = r"""
    (?:(?<![\w)\]}"”])-)?(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?!\w)
  | \w+(?:['’]\w+)* | ->|=>|[<>!=]= | (?![\s\ufeff\u200b])\X
"""
LEXEME_ORACLE = regex.compile(f"{QUOTED}|{BARE}", regex.VERBOSE)
WORD_ORACLE = regex.compile(BARE, regex.VERBOSE)

PREPEND = "\u0600"
ALPHABETS = {
    "punctuation": "\"“”'’-−.>=!)]}12٣²a_é \n\r\x1c\x00\xa0\ufeff\u200b\u0301",
    "emoji": "👩🚀🅰❤©🏽#1a \u200d\u200c\ufe0f\u20e3\U000e0067\U000e007f" + PREPEND,
    "flags": "🇬🇧🇫a \u200d\u0301\u0d4e" + PREPEND,
    "jamo": "\u1100\u1161\u11a8가각\u302e+ " + PREPEND,
    "conjuncts": "कषअ\u094d\u093c\u093f\u200d\u200c\u1cf5\u17d2ក🏽+ " + PREPEND,
}
ALPHABETS["mixed"] = "".join(ALPHABETS.values())
CONTEXTS = (
    *("a{0}a", "+{0}{0}+", "-{0}.{0}", "👩{0}\u200d{0}", "👩\u200d{0}"),
    *(PREPEND + context for context in ("{0}\u1161", "{0}\u11a8", "\u1100{0}", "\u11a8{0}")),
    *(PREPEND + context for context in ("क{0}क", "क\u094d{0}क", "क\u094d{0}")),
)


def assert_matches_oracles(text):
    assert split_lexemes(text) == LEXEME_ORACLE.findall(normalise(text)), ascii(text)
    assert split_words(text) == WORD_ORACLE.findall(normalise(text)), ascii(text)


@pytest.mark.parametrize("name", ALPHABETS)
def test_split_lexemes_on_random_text_matches_oracle(name):
    rng = random.Random(0)
    for _ in range(4000):
        assert_matches_oracles("".join(rng.choices(ALPHABETS[name], k=rng.randint(1, 12))))


def test_split_lexemes_on_every_ascii_pair_matches_oracle():
    for pair in product(map(chr, range(128)), repeat=2):
        assert_matches_oracles("".join(pair))


@pytest.mark.slow
@pytest.mark.parametrize("context", CONTEXTS, ids=ascii)
def test_split_words_on_every_standard_character_matches_oracle(context):
    """A failure after an upgrade of `regex` calls for `generate_unicode_data`."""
    characters = regex.findall(r"[^\p{Cn}\p{Co}]", "".join(map(chr, range(sys.maxunicode + 1))))
    for start in range(0, len(characters), 64):
        text = "\n".join(map(context.format, characters[start : start + 64]))
        assert split_words(text) == WORD_ORACLE.findall(normalise(text))


def join_phrases_by_brute_force(text, phrases):
    lexeme_counts = {phrase: len(WORD_ORACLE.findall(phrase)) for phrase in phrases}
    spans = [match.span() for match in LEXEME_ORACLE.finditer(text)]
    first = 0
    while first < len(spans):
        start, stop = spans[first]
        token, last = unquote(text[start:stop]), first
        for end in range(first + 1, min(first + max(lexeme_counts.values()), len(spans))):
            candidate = " ".join(text[start : spans[end][1]].split())
            if lexeme_counts.get(candidate, 0) > 1:
                token, last = candidate, end
        yield token
        first = last + 1


@pytest.mark.parametrize("word", ["b", "b" * 300], ids=["short", "hashed"])
def test_tokeniser_on_known_phrases_matches_brute_force(word):
    rng = random.Random(0)
    pieces = ["a", word, " ", " ", "  ", "\t", "-", "2", '"', "\x1c", PREPEND]
    for _ in range(1000):
        parts = rng.choices(pieces, k=14)
        starts = rng.choices(range(12), k=4)
        slices = ("".join(parts[start : start + rng.randint(2, 7)]) for start in starts)
        phrases = [" ".join(text.split()) or "a" for text in slices]
        text = "".join(parts)
        assert Tokeniser(phrases).read(text) == tuple(join_phrases_by_brute_force(text, phrases))


def test_tokeniser_on_long_near_match_joins_only_the_phrase():
    phrase = "a " * 10_000 + "b"
    assert Tokeniser([phrase]).read("a " * 10_000 + phrase) == ("a",) * 10_000 + (phrase,)
