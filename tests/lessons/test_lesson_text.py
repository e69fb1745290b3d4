"""Markdown, placeholders and glossary terms in lesson text."""

import random
import re

import pytest
from markupsafe import Markup, escape

from explorer.panels.lesson_text import render_lesson_text
from explorer.ui.context import create_context
from reverie.data import FactSet, Run, Saved

MARKDOWN_TOKEN = "*a* [b](https://example.org) <i> `c` {basis}"
LINK_ATTRIBUTES = 'target="_blank" rel="noopener noreferrer"'


@pytest.fixture
def render_text(runtime):
    fact_set = FactSet.of("Markdown", [("q", "=", MARKDOWN_TOKEN)])
    context = create_context(Saved(Run.of(fact_set)), runtime)
    return lambda text: str(render_lesson_text(text, context))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*a* _b_ **c**", "<p><em>a</em> <em>b</em> <b>c</b></p>"),
        ("(*a b*), ***c***", "<p>(<em>a b</em>), <em><b>c</b></em></p>"),
        ("**a *b* c**", "<p><b>a <em>b</em> c</b></p>"),
        ("un**done**, **(a)**b", "<p>un<b>done</b>, <b>(a)</b>b</p>"),
        ("*{taught}* `{taught}`", '<p><em>1</em> <bdi class="rv-code">1</bdi></p>'),
        ("`*a* **b**`", '<p><bdi class="rv-code">*a* **b**</bdi></p>'),
        ("\n    a\n  \n    b\n", "<p>a</p><p>b</p>"),
        ("a\n- b\n- * + * =", "<p>a</p><ul><li><p>b</p></li><li><p>* + * =</p></li></ul>"),
        ("3. a\n\n4. b", '<ol start="3"><li><p>a</p></li><li><p>b</p></li></ol>'),
        (
            "1. a\n   - b\n   - c\n2. d",
            "<ol><li><p>a</p><ul><li><p>b</p></li><li><p>c</p></li></ul></li><li><p>d</p></li></ol>",
        ),
    ],
)
def test_render_lesson_text_markdown_becomes_elements(render_text, text, expected):
    assert render_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "* + * =",
        "* + * =\n* - * =",
        "+ 1\n+ 2",
        "3\n- 1 = 2",
        "1986. A year",
        "x*y and y*x",
        "(x+y)*z and z*(x+y)",
        '*+*= (*,*) "*" and "*"',
        "_ + _ = ___ and __init__, max_size_limit",
        "# a\n> b\n---\n***",
        r"a\*b &amp; \n",
        "<b>a</b> <img src=x> <https://example.org>",
        "f[x](y) [a](/lessons) [a](//example.org) [a](ftp://example.org)",
        "[a](javascript:void) [a](JAVASCRIPT&#58;void) [a](data:image/png;base64,AA)",
        "[a]: https://example.org",
    ],
)
def test_render_lesson_text_other_syntax_stays_text(render_text, text):
    assert render_text(text) == f"<p>{escape(text)}</p>"


def test_render_lesson_text_random_arithmetic_stays_text(render_text):
    generator = random.Random(0)
    for _ in range(300):
        operands = generator.choices(["x", "2", "(x+y)", "*"], k=5)
        operators = [" * ", " + ", " - ", " = ", ", ", "\n"] + ([] if "*" in operands else ["*"])
        text = "".join(operand + generator.choice(operators) for operand in operands) + "y"
        assert render_text(text) == f"<p>{escape(text)}</p>"


@pytest.mark.parametrize("url", ["http://a.org", "https://a.org/b(9)c", "mailto:a@example.org"])
def test_render_lesson_text_allowed_link_opens_in_new_tab(render_text, url):
    expected = f'<p><a href="{url}" {LINK_ATTRIBUTES}>a cell</a></p>'
    assert render_text(f"[a cell]({url})") == expected


def test_render_lesson_text_image_is_not_loaded(render_text):
    assert re.findall(r"<(\w+)", render_text("![a](https://example.org/a.png)")) == ["p", "a"]


@pytest.mark.parametrize("text", ["{answer}", "`{answer}`", "**{answer}**", "- {answer}\n- b"])
def test_render_lesson_text_placeholder_value_stays_text(render_text, text):
    markup = render_text(text)
    assert MARKDOWN_TOKEN in Markup(markup).striptags()
    assert not re.search("<(em|a|i)[ >]", markup)


def test_render_lesson_text_repeated_term_links_once(render_text):
    markup = render_text("Variable binding gives roles a filler.\n\n- A role\n- {binding}")
    terms = re.findall("<button[^>]*>([^<]*)", markup)
    assert terms == ["Variable binding", "roles", "filler"]
