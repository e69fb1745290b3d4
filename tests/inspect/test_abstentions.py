"""The causes and remedies that are reported for questions with unknown tokens."""

from pathlib import Path
from random import Random

import numpy as np
import pytest

from explorer.cli.main import main
from explorer.panels.setting_notes import describe_symmetry
from explorer.session.session import Session
from explorer.ui.actions import TeachFact
from reverie import Template, tokenise
from reverie.core.templates import find_nearest_template
from reverie.data import FactSet, Run, Saved
from reverie.data.family import generate_family
from reverie.inspect import Debugger
from reverie.model.word_joining import join_unknown_words
from tests.session.test_page_rules import get_text
from tests.session.test_pictures import get_picture, list_rows, open_facts


def generate_facts(base, symbol):
    rng = Random(1)
    pairs = [(rng.randrange(1, 250), rng.randrange(1, 250)) for _ in range(80)]
    return [
        f"{np.base_repr(left, base)} {symbol} {np.base_repr(right, base)} = "
        f"{np.base_repr(left + right if symbol == '+' else left * right, base)}"
        for left, right in pairs
    ]


def build_run(facts, **settings):
    return Run.of(FactSet.of("test", facts), **settings)


OCTAL_SUMS, HEX_PRODUCTS = generate_facts(8, "+"), generate_facts(16, "*")
WORD_PAIRS = [(f"cat{letter}", f"dog{letter}") for letter in "abcdefghijklmnop"]
SAME_FACTS = [f for a, b in WORD_PAIRS for f in (f"{a} {a} = same", f"{a} {b} = different")]
ABA_FACTS = [f for a, b in WORD_PAIRS for f in (f"{a} {b} {a} = ABA", f"{a} {b} {b} = ABB")]
COMPANY_RUN = build_run(
    ['"Team A" "part of" = Sales', '"Ana Kaya" "member of" = "Team A"', "Bo department = Sales"],
    slot_template=['* "part of" =', '* "member of" =', "* department ="],
)


@pytest.mark.parametrize(
    ("facts", "window", "expected_text", "expected_windows"),
    [
        (OCTAL_SUMS, "18 + 1 =", "8 is not a digit that was taught. The facts are in base 8", []),
        (OCTAL_SUMS, "007 + 01 =", "007 has a leading zero", ["7 + 1 ="]),
        (OCTAL_SUMS, "1 + 00 =", "00 has a leading zero", ["1 + 0 ="]),
        (OCTAL_SUMS, f"{'1' * 300} + 1 =", "up to 256 characters", []),
        (HEX_PRODUCTS, "ff * 2 =", "Letter case matters", ["FF * 2 ="]),
        (ABA_FACTS, "x x y =", "the pattern A-A-B was never taught", []),
        ([*ABA_FACTS, "p p q = AAB"], "x x y =", "A-A-B has too few taught facts", []),
    ],
    ids=["digit", "leading zero", "zero", "length", "case", "no pattern", "rare pattern"],
)
def test_find_explanations_on_abstaining_law_gives_its_cause(
    runtime, facts, window, expected_text, expected_windows
):
    session = open_facts(runtime, facts, window)
    explanations = session.trained_run.debugger.find_explanations(window)
    sentence, _, fixes = next(iter(explanations.values()))
    assert expected_text in sentence
    assert expected_text in get_text(session, "answer")
    assert "unknown token" not in explanations
    assert [fix.window for fix in fixes] == expected_windows
    assert all(session.trained_run.model.predict(fix.window).basis == "derived" for fix in fixes)


@pytest.mark.parametrize(
    ("facts", "window", "label", "expected"),
    [
        (SAME_FACTS, "zip zip =", "Turn on operators", "same"),
        (OCTAL_SUMS, "7777 + 1 =", "Turn on place value", "10000"),
    ],
)
def test_diagnose_with_law_off_offers_one_working_remedy(facts, window, label, expected):
    run = build_run(facts)
    table = Debugger.of(run).diagnose(window)
    [fix] = table.remedies.sum()
    assert len(table) > 1
    assert fix.label == label
    assert table.sentence.str.contains(" off.", regex=False).sum() == 1
    prediction = fix.change.apply(run).train().predict(window)
    assert (prediction.token, prediction.basis) == (expected, "derived")


def test_diagnose_with_abstaining_operators_offers_no_remedy():
    assert Debugger.of(build_run(ABA_FACTS)).diagnose("x x y =").remedies.sum() == []


@pytest.mark.parametrize(
    ("facts", "arguments", "expected"),
    [
        (OCTAL_SUMS, ["--discover", "7777+1"], ""),
        (
            OCTAL_SUMS,
            ["--discover", "18+1"],
            "In 18, 8 is not a digit that was taught. The facts are in base 8.\n",
        ),
        (
            ['"el gato" = cat', '"el perro" = dog'],
            ["El perro"],
            '"El perro" is in no taught fact. Did you mean "el perro"?\n',
        ),
    ],
)
def test_ask_with_unknown_token_prints_at_most_one_hint(
    tmp_path, capsys, facts, arguments, expected
):
    path = Path(tmp_path, "facts.txt")
    path.write_text("\n".join(facts))
    assert main(["ask", str(path), *arguments]) == 0
    assert capsys.readouterr().err == expected


def test_answer_derived_from_unknown_token_has_no_hint(runtime):
    text = get_text(open_facts(runtime, OCTAL_SUMS, "7777 + 1 ="), "answer")
    assert "derived" in text
    assert "7777" not in text


def test_teach_fact_with_unquoted_new_name_joins_it(runtime):
    session = Session(runtime, Saved(COMPANY_RUN))
    session.dispatch(TeachFact("Zoe Newhire member of = Team Iris"))
    assert session.run.syllabus.taught[-1] == ("Zoe Newhire", "member of", "=", "Team Iris")


@pytest.mark.parametrize(
    ("run", "window"),
    [
        (COMPANY_RUN, "12 34 department ="),
        (COMPANY_RUN, "Bo Newhire department ="),
        (COMPANY_RUN, "Zoe Newhire salary ="),
        (build_run(SAME_FACTS), "x y z ="),
        (build_run(SAME_FACTS), "x y ="),
        (build_run(HEX_PRODUCTS, place_value=True), "FFF ABC * 2 ="),
    ],
    ids=["numerals", "known word", "no match", "ambiguous", "matches already", "hex numerals"],
)
def test_join_unknown_words_without_unique_name_returns_none(run, window):
    assert join_unknown_words(run.train(), tokenise(window)) is None


def test_find_explanations_on_unquoted_new_name_suggests_quotes():
    explanations = Debugger.of(COMPANY_RUN).find_explanations("Zoe Newhire department =")
    assert list(explanations) == ["no template matches"]
    [fix] = explanations["no template matches"].suggested_fixes
    assert fix.window == '"Zoe Newhire" department ='


def test_find_nearest_template_with_shifted_tokens_uses_fixed_tokens():
    nearest = find_nearest_template(COMPANY_RUN.settings.templates, tokenise("a b department ="))
    assert nearest == Template.parse("* department =")


def test_answer_guessed_by_unproven_rule_names_the_rule(runtime):
    text = get_text(open_facts(runtime, generate_family(), "Abe husband ="), "answer")
    assert "guessed" in text
    assert "a rule that has not proved reliable" in text


def test_column_picture_in_base_16_writes_carries_as_hex_digits(runtime):
    rows = list_rows(get_picture(open_facts(runtime, HEX_PRODUCTS, "FFF * C =")))
    assert rows[0] == ("carry", "BBB.")


def test_describe_symmetry_on_palindrome_names_different_orders(runtime):
    trained_run = runtime.models.get_or_train(
        build_run(["a b a = x", "b a b = x", "c d c = y"], slot_template="* * * =")
    )
    assert describe_symmetry(trained_run) == "(a, b, a) and (b, a, a) have separate rows."
