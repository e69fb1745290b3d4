"""Conversion between text and tokens.

>>> tokenise("1-3=-2")
('1', '-', '3', '=', '-2')
>>> format_tokens(["New York", "in", "USA"])
'"New York" in USA'
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import batched, chain
from numbers import Integral
from typing import Any

from reverie.core.lexer import Lexer
from reverie.core.phrase_index import PhraseIndex
from reverie.errors import ReverieError, make_value_error
from reverie.validation import validate_collection

Tokens = tuple[str, ...]
Text = str | Iterable[str | int]
"""A window or a fact: a string to split, or its tokens."""

MAX_FACT_TOKENS = 32
_FACTS_PER_BATCH = 512

_LEXER = Lexer(allow_quotes=True)
_BARE_LEXER = Lexer(allow_quotes=False)
_NUMERAL = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)")


def normalise(text: str) -> str:
    """Return `text` in Unicode NFC, with each minus sign replaced by a hyphen."""
    return unicodedata.normalize("NFC", text).replace("−", "-")


def split_lexemes(text: str) -> list[str]:
    """Return the lexemes of `text`. Quoted lexemes keep their quotation marks."""
    return _LEXER.split(normalise(text))


def split_words(text: str) -> list[str]:
    """Return the words and punctuation of `text`, treating quotation marks as punctuation."""
    return _BARE_LEXER.split(normalise(text))


def unquote(lexeme: str) -> str:
    """Return the token that `lexeme` denotes, without enclosing quotation marks."""
    if len(lexeme) > 2 and lexeme[0] == lexeme[-1] == '"':
        return lexeme[1:-1].replace('""', '"')
    return lexeme[1:-1] if len(lexeme) > 2 and lexeme[0] + lexeme[-1] == "“”" else lexeme


def quote(token: str) -> str:
    """Return `token` in quotation marks, doubling any that it contains."""
    return '"' + token.replace('"', '""') + '"'


@lru_cache(maxsize=1 << 16)
def format_token(token: str) -> str:
    """Return `token` as input text, quoted if it would otherwise be split."""
    is_bare = _BARE_LEXER.split(token) == [token] and token[0] not in '"“”'
    return token if is_bare else quote(token)


def format_tokens(tokens: Iterable[str]) -> str:
    """Return text that `tokenise` parses as `tokens`."""
    return " ".join(map(format_token, tokens))


def is_numeral(token: str) -> bool:
    """Return whether `token` is a decimal number in ASCII digits."""
    return _NUMERAL.fullmatch(token) is not None


@lru_cache(maxsize=1 << 16)
def get_sort_key(token: str) -> tuple[bool, float, str]:
    """Return the display sort key of `token`: numerals by value, then others by code point."""
    return (False, float(token), token) if is_numeral(token) else (True, 0.0, token)


def clean_token(token: object) -> str:
    """Return `token` as a normalised string.

    Raises `ReverieError` unless it is a non-empty string or an integer.
    """
    if isinstance(token, str) and token:
        return normalise(token)
    if isinstance(token, Integral) and not isinstance(token, bool):
        try:
            return str(token)
        except ValueError:
            raise make_value_error("A token", "an integer of at most 4,300 digits", token) from None
    raise make_value_error("A token", "a non-empty string or a whole number", token)


def tokenise(text: str) -> Tokens:
    """Split text into tokens.

    Args:
        text: The text to split. Quotation marks make one token of several words.

    Returns:
        A tuple of strings.

    Raises:
        ReverieError: If `text` is neither a string nor a sequence of tokens.
    """
    return Tokeniser().read(text)


class Tokeniser:
    """Splits text into tokens, without splitting known multiword tokens such as `New York`.

    It knows `known_tokens` and the phrases of `phrase_index`, to which it adds new ones.
    """

    def __init__(
        self, known_tokens: Iterable[str] = (), phrase_index: PhraseIndex | None = None
    ) -> None:
        self._cleaned: dict[object, str] = {}
        # Integers are cached separately and by type, because True and 1.0 compare equal to 1.
        self._cleaned_integers: dict[tuple[type, object], str] = {}
        self._phrase_index = phrase_index or PhraseIndex()
        # Tokens seen delimited by whitespace. Text that has only these skips the regex.
        self._bare_tokens: dict[str, str] = {}
        for token in known_tokens:
            self._register_token(token)

    def read(self, text: Text) -> Tokens:
        """Return the tokens of the window `text`, without registering them.

        Raises `ReverieError` if `text` is neither a string nor a sequence of tokens.
        """
        if isinstance(text, str):
            return self._split_text(text)
        return tuple(map(clean_token, _to_tuple(text)))

    def read_fact(self, text: Text) -> Tokens:
        """Return the tokens of the fact `text`, and register them for use without quotes.

        Raises `ReverieError` if a token is invalid, or the fact is too short or too long.
        """
        if isinstance(text, str):
            cached_tokens = (
                ()
                if self._phrase_index.phrase_count
                else tuple(map(self._bare_tokens.get, text.split()))
            )
            if 2 <= len(cached_tokens) <= MAX_FACT_TOKENS and None not in cached_tokens:
                return cached_tokens  # type: ignore[return-value]  # `cast` is 10% slower here.
            fact = self._split_text(text)
            if _has_quotes(text):
                fact = tuple(map(self._register_token, fact))
            elif tuple(text.split()) == fact:
                self._bare_tokens.update(zip(fact, fact, strict=True))
        else:
            raw_tokens = _to_tuple(text)
            try:
                fact = tuple(map(self._cleaned.__getitem__, raw_tokens))
            except KeyError, TypeError:
                fact = tuple(map(self._register_token, raw_tokens))
        check_fact_length(fact)
        return fact

    def read_facts(self, texts: Iterable[Text]) -> Iterator[Tokens]:
        """Yield `read_fact` of each of `texts`. A `ReverieError` gives the fact's number."""
        return self._read_numbered_facts(validate_collection("facts", texts, '["1 + 2 = 3"]'), 1)

    def read_fact_batches(self, texts: Iterable[Text]) -> Iterator[Sequence[Sequence[str]]]:
        """Yield the facts of `read_facts` in batches. Equal tokens may be distinct objects."""
        if type(texts) not in (list, tuple):
            # An iterator may reuse one mutable object, so each fact is read before the next.
            yield from batched(self.read_facts(texts), _FACTS_PER_BATCH, strict=False)
            return
        for index, batch in enumerate(batched(texts, _FACTS_PER_BATCH, strict=False)):
            first_number = index * _FACTS_PER_BATCH + 1
            yield self._split_bare_facts(batch) or [*self._read_numbered_facts(batch, first_number)]

    def _read_numbered_facts(self, texts: Iterable[Text], first_number: int) -> Iterator[Tokens]:
        for fact_number, text in enumerate(texts, first_number):
            try:
                yield self.read_fact(text)
            except ReverieError as error:
                raise ReverieError(f"Fact {fact_number:,}: {error}") from None

    def _split_bare_facts(self, texts: Sequence[Any]) -> list[list[str]] | None:
        """Return `texts` split at whitespace, or None unless `read_fact` would give the same."""
        if self._phrase_index.phrase_count or set(map(type, texts)) != {str}:
            return None
        if not "".join(texts).isprintable():  # `str.split` also splits at some control characters.
            return None
        facts = list(map(str.split, texts))
        if not all(2 <= length <= MAX_FACT_TOKENS for length in set(map(len, facts))):
            return None
        new_words = list(set(chain.from_iterable(facts)).difference(self._bare_tokens))
        if _has_quotes(text := f" {' '.join(new_words)} ") or split_lexemes(text) != new_words:
            return None
        self._bare_tokens.update(zip(new_words, new_words, strict=True))
        return facts

    def _register_token(self, raw_token: object) -> str:
        if isinstance(raw_token, str):
            if (token := self._cleaned.get(raw_token)) is not None:
                return token
            token = self._cleaned[raw_token] = clean_token(raw_token)
        else:
            try:
                return self._cleaned_integers[type(raw_token), raw_token]
            except KeyError, TypeError:
                token = self._cleaned_integers[type(raw_token), raw_token] = clean_token(raw_token)
        lexeme_count = count_lexemes(token)
        if lexeme_count > 1:
            self._phrase_index.add(token, lexeme_count)
        return token

    def _split_text(self, text: str) -> Tokens:
        if self._phrase_index.phrase_count:
            return tuple(self._iter_longest_matches(normalise(text)))
        if _has_quotes(text):
            return tuple(map(unquote, split_lexemes(text)))
        return tuple(split_lexemes(text))

    def _iter_longest_matches(self, text: str) -> Iterator[str]:
        spans = _LEXER.find_spans(text)
        for index, phrase in self._phrase_index.iter_matches(text, spans):
            start, stop = spans[index]
            yield phrase or unquote(text[start:stop])


def count_lexemes(token: str) -> int:
    """Return the number of lexemes that `token` splits into when it is not quoted."""
    return 1 if token.isascii() and token.isalnum() else len(_BARE_LEXER.split(token))


def _has_quotes(text: str) -> bool:
    return '"' in text or "“" in text


def _to_tuple(text: Any) -> tuple[Any, ...]:
    if type(text) is tuple:
        return text
    if isinstance(text, bytes | dict | set | frozenset) or not isinstance(text, Iterable):
        raise make_value_error("A window or fact", "a string or a sequence of tokens", text)
    return tuple(text)


def check_fact_length(fact: Tokens) -> None:
    """Raise `ReverieError` unless `fact` has from 2 to `MAX_FACT_TOKENS` tokens."""
    if len(fact) < 2:
        contents = f"only {format_tokens(fact)[:60]}" if fact else "nothing"
        raise ReverieError(
            "A fact needs a question and then an answer, such as 1 + 2 = 3, "
            f"but this has {contents}."
        )
    if len(fact) > MAX_FACT_TOKENS:
        raise ReverieError(
            f"A fact may have at most {MAX_FACT_TOKENS} tokens, but this has {len(fact):,}."
        )
