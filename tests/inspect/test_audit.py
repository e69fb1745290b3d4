"""The two lists of the audit, through the public calls, the command and the page's panel."""

import html
import json
import re
from dataclasses import replace
from random import Random

import pytest

from benchmarks.graphs import generate_genealogy, generate_random_graph
from explorer.cli.main import main
from explorer.panels.audit import render_audit
from explorer.ui.context import create_context
from explorer.ui.state import UiState
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.core.tokens import format_tokens
from reverie.data import Change, FactSet, Run, Saved, generators
from reverie.data.family import generate_family
from reverie.inspect import Debugger, find_missing_facts, odd_ones_out
from reverie.inspect.audit import audit_model, list_suspect_facts
from tests.model.helpers import train_model

FAMILY = generate_family()
DELETED_FACT = next(fact for fact in FAMILY if fact[1] == "wife")
TRUE_FACT = [fact for fact in FAMILY if fact[1] == "father"][-1]
WRONG_FACT = (*TRUE_FACT[:-1], "Ada")
FAULTY_FAMILY = [
    WRONG_FACT if fact == TRUE_FACT else fact for fact in FAMILY if fact != DELETED_FACT
]
WRONG_TAB_FIELDS = {UiState.audit_tab.key: "wrong"}


def build_facts(triples):
    return [(head, relation, "=", tail) for head, relation, tail in triples]


def render_panel(runtime, run, fields=None):
    return render_audit(create_context(Saved(run, fields=fields or {}), runtime))


def get_change(markup, label):
    pattern = f'data-click="([^"]*)"[^>]*aria-label="{re.escape(label)}"'
    click = json.loads(html.unescape(re.search(pattern, markup)[1]))
    return Change.from_dict(click["action"]["change"])


@pytest.mark.parametrize(
    "settings",
    [{}, {"slot_template": [], "slot_cell_fraction": 0}, DISCOVERY_SETTINGS],
    ids=["default", "no slots", "discovering"],
)
def test_audit_on_faulty_family_finds_both_faults_under_any_settings(settings):
    model = train_model(FAULTY_FAMILY, **settings)
    suspect = odd_ones_out(model).iloc[0]
    assert suspect[["fact", "suggestion", "replaces"]].tolist() == [
        format_tokens(WRONG_FACT),
        format_tokens(TRUE_FACT),
        True,
    ]
    missing = find_missing_facts(model).set_index("fact")
    assert missing.index[0] == format_tokens(DELETED_FACT)
    assert format_tokens(TRUE_FACT) not in missing.index
    assert missing.evidence[1:].str.endswith("is probably wrong.").all()
    cited_facts = missing.supporting_facts[format_tokens(DELETED_FACT)]
    assert cited_facts
    assert set(cited_facts) <= set(map(format_tokens, FAULTY_FAMILY))


@pytest.mark.parametrize("facts", [[], FAMILY], ids=["no facts", "family"])
def test_audit_model_on_correct_facts_is_empty(facts):
    assert audit_model(train_model(facts)) == ([], [], [])


def test_audit_model_on_random_graph_is_empty():
    facts = build_facts(generate_random_graph(Random(0), 60, 400))
    assert audit_model(train_model(facts)) == ([], [], [])


def test_audit_model_after_rewinding_equals_audit_of_prefix():
    prefix_model = train_model(FAULTY_FAMILY[:-5])
    expected = audit_model(prefix_model)
    assert expected.missing
    assert audit_model(train_model(FAULTY_FAMILY).at(prefix_model.step)) == expected


def test_odd_ones_out_on_sparse_sums_suggests_an_answer_never_seen():
    rng = Random(0)
    pairs = [(rng.randrange(400), rng.randrange(400)) for _ in range(60)]
    model = train_model([*(f"{a} + {b} = {a + b}" for a, b in pairs), "351 + 248 = 589"])
    assert "599" not in model.vocabulary
    assert odd_ones_out(model)[["fact", "suggestion"]].values.tolist() == [
        ["351 + 248 = 589", "351 + 248 = 599"]
    ]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([format_tokens(fact) for fact in generators.generate_arithmetic("*", 11)], "7 * 7 = 49"),
        ([f"{a} + {b} = {(a + b) % 7}" for a in range(7) for b in range(7)], "4 + 5 = 2"),
    ],
    ids=["place value", "additive code"],
)
def test_find_missing_facts_on_table_with_a_gap_lists_the_gap(table, expected):
    model = train_model([fact for fact in table if fact != expected])
    assert find_missing_facts(model).fact.tolist() == [expected]


def test_find_missing_facts_on_half_table_is_empty():
    facts = [f"{a} + {b} = {a + b}" for a in range(9) for b in range(a + 1)]
    assert find_missing_facts(train_model(facts)).empty


def test_audit_model_with_children_of_unknown_sex_lists_one_guess_each_after_reliable_rows():
    children = [f"c{index}" for index in range(4)]
    fathers = [(f"c{n}", "father", f"p{n // 6}") for n in range(360)]
    deleted = fathers[100:300:70]
    triples = [triple for triple in fathers if triple not in deleted]
    triples += [(f"p{n // 6}", ("son", "daughter")[n % 2], f"c{n}") for n in range(4, 360)]
    missing = audit_model(train_model(build_facts(triples))).missing
    is_guess = ["only a guess" in row.evidence for row in missing]
    assert any(is_guess)
    assert is_guess == sorted(is_guess)
    assert {row.fact for row in missing if "only a guess" not in row.evidence} >= set(
        build_facts(deleted)
    )
    for child in children:
        relations = {row.fact[1] for row in missing if row.fact[-1] == child}
        assert len(relations & {"son", "daughter"}) == 1


@pytest.mark.parametrize("relation", ["husband", "wife"])
def test_audit_model_with_deleted_reverse_suspects_nothing(relation):
    for deleted in [fact for fact in FAMILY if fact[1] == relation][-4:]:
        audit = audit_model(train_model([fact for fact in FAMILY if fact != deleted]))
        assert audit.suspects == []
        assert deleted in [row.fact for row in audit.missing]


def test_audit_model_on_mutual_list_lists_one_way_entry_as_missing_reverse():
    pairs = [(f"a{index}", f"b{index}") for index in range(12)]
    triples = [(a, "knows", b) for a, b in pairs] + [(b, "knows", a) for a, b in pairs[1:]]
    model = train_model(build_facts(triples))
    audit = audit_model(model)
    assert audit.suspects == []
    assert [row.fact for row in audit.missing] == [("b0", "knows", "=", "a0")]
    assert odd_ones_out(model)[["fact", "replaces"]].values.tolist() == [["a0 knows = b0", False]]


def test_audit_model_on_suspect_with_fix_cites_rule_and_taught_facts():
    suspect = audit_model(train_model(FAULTY_FAMILY)).suspects[0]
    assert "A rule gives another answer: X father Y if " in suspect.evidence
    cited_facts = [entry.fact for entry in suspect.supporting_facts]
    assert set(cited_facts) <= set(FAULTY_FAMILY) - {WRONG_FACT}
    assert {TRUE_FACT[0], TRUE_FACT[-1]} <= {token for fact in cited_facts for token in fact}


def test_audit_model_on_suspect_without_fix_names_the_unsatisfied_rule():
    facts = build_facts([*generate_genealogy(Random(1)), ("stranger", "father", "nobody")])
    (suspect,) = audit_model(train_model(facts)).suspects
    assert suspect.suggestion is None
    assert "other father facts, but not this one: X father Y if " in suspect.evidence


def test_second_husband_with_reverse_fact_is_neither_conflict_nor_suspect():
    model = train_model([*FAMILY, "Ada husband = Zeno", "Zeno wife = Ada"])
    assert Debugger(model).conflicts().empty
    assert list_suspect_facts(model) == []


def test_conflicts_on_unconfirmed_second_husband_lists_it():
    model = train_model([*FAMILY, "Ada husband = Zane"])
    assert Debugger(model).conflicts().other.tolist() == ["Ada husband = Zane"]


@pytest.mark.parametrize(("prefix", "expected_count"), [("man", 0), ("", 12)])
def test_conflicts_on_recurring_second_answers_lists_only_numbers(prefix, expected_count):
    facts = [(f"w{n % 200}", "key", "=", f"{prefix}{n}") for n in range(212)]
    assert len(Debugger(train_model(facts)).conflicts()) == expected_count


@pytest.mark.slow
def test_audit_on_genealogy_ranks_planted_faults_in_top_60():
    rng, facts = Random(1), build_facts(generate_genealogy(Random(1)))
    selected, people = rng.sample(facts, 40), sorted({fact[0] for fact in facts})
    corrupted = [(*fact[:-1], rng.choice(people)) for fact in selected[20:]]
    audit = audit_model(train_model([fact for fact in facts if fact not in selected] + corrupted))
    assert sum(row.fact in corrupted for row in audit.suspects[:60]) >= 18
    assert sum(row.fact in selected[:20] for row in audit.missing[:60]) >= 18


def test_audit_command_on_faulty_family_prints_both_lists(tmp_path, capsys):
    path = tmp_path / "family.txt"
    path.write_text("\n".join(map(format_tokens, FAULTY_FAMILY)))
    assert main(["audit", str(path)]) == 0
    wrong_text, missing_text = capsys.readouterr().out.split("probably missing: ")
    assert f"   1. {format_tokens(WRONG_FACT)}\n" in wrong_text
    assert f"replace with: {format_tokens(TRUE_FACT)}\n" in wrong_text
    assert format_tokens(DELETED_FACT) in missing_text
    assert main(["audit", str(path), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["wrong"][0]["suggestion"] == format_tokens(TRUE_FACT)
    assert format_tokens(DELETED_FACT) in [row["fact"] for row in report["missing"]]


def test_audit_command_on_prose_exits_with_the_cause(tmp_path, capsys):
    path = tmp_path / "story.txt"
    path.write_text("the cat sat on the mat. the cat ran.")
    assert main(["audit", str(path), "--shape=words"]) == 1
    assert "this run is prose" in capsys.readouterr().err


def test_render_audit_buttons_on_faulty_family_restore_the_family(runtime):
    run = Run.of(FactSet.of("faulty", FAULTY_FAMILY))
    label = f"Fix: teach {format_tokens(TRUE_FACT)}"
    run = get_change(render_panel(runtime, run), label).apply(run)
    markup = render_panel(runtime, run, {UiState.audit_tab.key: "missing"})
    run = get_change(markup, f"Add: teach {format_tokens(DELETED_FACT)}").apply(run)
    assert sorted(run.syllabus.taught) == sorted(FAMILY)
    assert "No taught fact breaks" in render_panel(runtime, run, WRONG_TAB_FIELDS)


def test_render_audit_on_many_long_names_pages_and_escapes_them(runtime):
    suffix = " <b>of</b> " + "the long house " * 4
    pairs = [(f"woman {n}{suffix}", f"man {n}{suffix}") for n in range(600)]
    facts = build_facts((woman, "husband", man) for woman, man in pairs)
    facts += build_facts((man, "wife", woman) for woman, man in pairs[55:])
    fields = {UiState.audit_tab.key: "missing", UiState.audit_offset.key: "50"}
    markup = render_panel(runtime, Run.of(FactSet.of("couples", facts)), fields)
    assert "Facts 51–55 of 55" in markup
    assert markup.count(">Add<") == 5
    assert "<b>" not in markup
    assert "…" not in markup


def test_render_audit_during_fast_playback_skips_the_search(runtime):
    run = Run.of(FactSet.of("faulty", FAULTY_FAMILY))
    context = create_context(Saved(run, fields=WRONG_TAB_FIELDS), runtime)
    markup = render_audit(replace(context, is_fast_playback=True))
    assert "Press Pause to see this list." in markup
    assert "Fix" not in markup
