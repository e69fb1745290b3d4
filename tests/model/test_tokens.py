"""Tokenising text, formatting tokens, and parsing templates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import SLOT_WILDCARD, Reverie, ReverieError, Template, tokenise
from reverie.core.tokens import format_tokens, get_sort_key, normalise


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("1+2=3", "1|+|2|=|3"),
        (" 12 *0.5=\t6 ", "12|*|0.5|=|6"),
        ("1-3=-2", "1|-|3|=|-2"),
        ("1−3=−2", "1|-|3|=|-2"),
        ("-1--2=(3)-2", "-1|-|-2|=|(|3|)|-|2"),
        ('"New York" in “Los Angeles”', "New York|in|Los Angeles"),
        ('"New Yo', '"|New|Yo'),
        ("cafe\u0301 don't -> हिन्दी 👩‍🚀", "café|don't|->|हिन्दी|👩‍🚀"),
        ("\ufeffAa aa 007", "Aa|aa|007"),
    ],
)
def test_tokenise_on_edge_cases_returns_expected_tokens(text, tokens):
    assert tokenise(text) == tuple(tokens.split("|"))


EDGE_CASE_TEXT = st.text(st.one_of(st.sampled_from('"“”*-.1a \n'), st.characters()), min_size=1)


@given(st.lists(EDGE_CASE_TEXT.map(normalise), max_size=5))
def test_format_tokens_on_any_tokens_round_trips(tokens):
    assert tokenise(format_tokens(tokens)) == tuple(tokens)


@given(EDGE_CASE_TEXT)
def test_template_parse_on_any_text_round_trips_or_raises_template_error(text):
    try:
        template = Template.parse(text)
    except ReverieError as error:
        message = str(error)
    else:
        message = "template"
        assert Template.parse(str(template)) == template
    assert "template" in message


def test_tokenise_on_known_multiword_token_needs_no_quotes():
    model = Reverie()
    model.train(['"New York" is big', "New York has parks", ("<b>", "is", "bold")])
    assert model.vocabulary == ("New York", "is", "big", "has", "parks", "<b>", "bold")
    assert model.generate("New  York is") == ["big"]
    assert model.generate("<b> is") == ["bold"]
    assert model.at(0).tokenise("New York") == ("New", "York")


def test_template_parse_on_quoted_asterisk_returns_fixed_token():
    assert Template.parse('*"*"*=').elements == (SLOT_WILDCARD, "*", SLOT_WILDCARD, "=")


def test_get_sort_key_on_numerals_orders_by_value():
    assert sorted(["10", "b", "9", "-2", "nan", "0.5"], key=get_sort_key) == [
        "-2", "0.5", "9", "10", "b", "nan"
    ]  # fmt: skip
