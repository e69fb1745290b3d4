"""Rule mining, prediction, explanation and auditing on generated graphs."""

import hashlib
from random import Random

import numpy as np
import pytest

from benchmarks import graphs
from reverie import ReverieError
from reverie.data.family import generate_family
from reverie.discovery.rules.audit import audit_facts
from reverie.discovery.rules.fitting import fit_rules
from reverie.discovery.rules.graph import MAX_FAN_OUT, MAX_RELATIONS, Graph
from reverie.discovery.rules.model import MIN_DERIVED_WEIGHT
from reverie.discovery.rules.schedule import list_refit_counts

LAST_STEP = 10**6
GENEALOGY = graphs.generate_genealogy(Random(0), 40)


def fit_facts(facts):
    graph, ids = graphs.build_graph(facts)
    return fit_rules(graph), ids


def predict_questions(model, ids, questions, step=LAST_STEP):
    heads, relations = np.array([[ids[head], ids[relation]] for head, relation, *_ in questions]).T
    return model.predict(heads, relations, np.broadcast_to(step, len(heads)))


def assert_votes_equal(actual, expected):
    assert len(expected.tails)
    for actual_column, expected_column in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(actual_column, expected_column)


@pytest.mark.parametrize("seed", range(3))
def test_predict_on_held_out_genealogy_questions_derives_right_answers(seed):
    facts = Random(seed).sample(GENEALOGY, len(GENEALOGY))
    result = graphs.measure_prediction(*graphs.split_questions(facts, Random(seed)))
    assert result.derived_right_rate >= 0.9
    assert result.derived_wrong_rate == 0


def test_predict_on_taught_questions_ranks_untaught_answers_below_taught_ones():
    result = graphs.measure_prediction(*graphs.split_facts(GENEALOGY, Random(0)))
    assert result.mean_reciprocal_rank > 0.9
    assert result.overruled_count == 0


@pytest.mark.parametrize(("entity_count", "fact_count"), [(8, 100), (30, 1000), (300, 2000)])
def test_fit_rules_on_random_graph_finds_no_reliable_rule(entity_count, fact_count):
    for seed in range(3):
        model, _ = fit_facts(graphs.generate_random_graph(Random(seed), entity_count, fact_count))
        for relation in model.graph.relations.ids.tolist():
            assert not any(rule.is_reliable for rule in model.list_rules(relation, LAST_STEP))
        assert audit_facts(model).suspects == []


def test_predict_with_rule_that_holds_four_times_in_five_guesses():
    facts = graphs.generate_geography(Random(0))
    held_out = {f"p{index}" for index in range(50)}
    model, ids = fit_facts(
        [fact for fact in facts if fact[0] not in held_out or fact[1] == "employer"]
    )
    votes = predict_questions(model, ids, [(person, "home") for person in sorted(held_out)])
    assert len(set(votes.question_indices)) == len(held_out)
    assert not votes.is_derived.any()
    assert ((votes.weights > 0) & (votes.weights < MIN_DERIVED_WEIGHT)).all()


def test_predict_for_wife_of_woman_derives_nothing():
    model, ids = fit_facts(GENEALOGY)
    questions = [(head, "wife") for head, relation, _ in GENEALOGY if relation == "husband"]
    assert not predict_questions(model, ids, questions).is_derived.any()


def test_predict_after_renumbering_and_reordering_arrays_gives_same_votes():
    taught, held_out = graphs.split_questions(GENEALOGY, Random(0))
    model, ids = fit_facts(taught)
    expected = predict_questions(model, ids, held_out)
    rng = np.random.default_rng(0)
    new_ids = rng.permutation(len(ids)).astype(np.int64) * 1_000_003 % 2**31
    order = rng.permutation(len(taught))
    table = new_ids[[[ids[token] for token in fact] for fact in taught]].astype(np.int32)
    renamed = fit_rules(Graph(*table[order].T, order + 1))
    actual = predict_questions(renamed, dict(zip(ids, new_ids, strict=True)), held_out)
    assert_votes_equal(actual, expected._replace(tails=new_ids[expected.tails]))


def test_predict_at_earlier_steps_equals_prediction_from_prefix():
    facts = Random(0).sample(GENEALOGY, len(GENEALOGY))
    graph, ids = graphs.build_graph(facts)
    fitted_count = len(facts) * 3 // 4
    steps = np.repeat([fitted_count, fitted_count + 31, len(facts) - 9], 9)
    questions = facts[-9:] * 3
    batch = predict_questions(
        fit_facts(facts[:fitted_count])[0].with_graph(graph), ids, questions, steps
    )
    for index, step in enumerate(steps.tolist()):
        if index % 9 == 0:
            prefix = graphs.build_graph(facts[:step])[0]
            model = fit_facts(facts[:fitted_count])[0].with_graph(prefix)
        single = predict_questions(model, ids, [questions[index]])
        for actual, expected in zip(batch[1:], single[1:], strict=True):
            np.testing.assert_array_equal(actual[batch.question_indices == index], expected)
    assert batch.is_derived.any()


def test_explain_for_derived_answers_gives_taught_chain_that_satisfies_reliable_rule():
    taught, held_out = graphs.split_questions(GENEALOGY, Random(1))
    model, ids = fit_facts(taught)
    votes = predict_questions(model, ids, held_out)
    assert votes.is_derived.sum() > 30
    assert (votes.weights[votes.is_derived] >= MIN_DERIVED_WEIGHT).all()
    assert votes.weights.max() <= 1
    for index in np.flatnonzero(votes.is_derived):
        node, relation, _ = (ids[token] for token in held_out[votes.question_indices[index]])
        rule, chain = model.explain(node, relation, votes.tails[index], LAST_STEP)
        assert rule.is_reliable
        assert rule.held_back_support >= 0.95 * rule.held_back_firing_count > 0
        nodes = []
        for atom, fact in zip([*rule.body, *filter(None, [rule.condition])], chain, strict=True):
            assert tuple(ids[token] for token in taught[fact.step - 1]) == fact[:3]
            source, target = (fact.tail, fact.head) if atom.is_inverse else (fact.head, fact.tail)
            assert (source, fact.relation) == (node, atom.relation)
            node = target
            nodes.append(node)
        assert nodes[len(rule.body) - 1] == votes.tails[index]


def test_list_rules_for_wife_starts_with_inverse_of_husband():
    model, ids = fit_facts(GENEALOGY)
    rule = model.list_rules(ids["wife"], LAST_STEP)[0]
    assert rule.describe(list(ids).__getitem__) == "X wife Y if Y husband X."
    assert rule.precision == 1
    assert rule.support == sum(fact[1] == "wife" for fact in GENEALOGY)


def test_list_rules_after_later_contradictions_withdraws_rule():
    pairs = [(f"a{index}", f"b{index}") for index in range(40)]
    facts = [fact for a, b in pairs for fact in ((a, "left", b), (b, "right", a))]
    later = [(f"c{index}", "left", f"b{index}") for index in range(10)]
    graph, ids = graphs.build_graph(facts + later)
    model = fit_facts(facts)[0].with_graph(graph)
    for step, expected in ((len(facts), True), (LAST_STEP, False)):
        rules = model.list_rules(ids["right"], step)
        assert [rule.is_reliable for rule in rules if not rule.condition] == [expected]


def test_audit_facts_on_clean_genealogy_accepts_second_husbands():
    wives = [fact[0] for fact in GENEALOGY if fact[1] == "husband"]
    assert len(set(wives)) < len(wives)
    assert audit_facts(fit_facts(GENEALOGY)[0]).suspects == []


def test_audit_facts_with_wrong_tail_suggests_original_fact():
    child, _, mother = original = next(fact for fact in GENEALOGY if fact[1] == "mother")
    man = next(fact[2] for fact in reversed(GENEALOGY) if fact[1] == "father")
    model, ids = fit_facts([(child, "mother", man) if f == original else f for f in GENEALOGY])
    audit = audit_facts(model)
    suspect = audit.suspects[0]
    assert suspect.fact[:3] == (ids[child], ids["mother"], ids[man])
    assert suspect.fix[:3] == (ids[child], ids["mother"], ids[mother])
    assert ids[man] in suspect.conflict.other_fact[::2]
    assert suspect.fix[:3] not in [row[:3] for row in audit.missing]


def test_audit_facts_without_rules_lists_second_answer_of_functional_relation():
    facts = [(f"p{index}", "born", f"year{index}") for index in range(60)]
    model, ids = fit_facts([*facts, ("p3", "born", "year99")])
    (suspect,) = audit_facts(model).suspects
    assert (suspect.fact.step, suspect.conflict.other_fact.step) == (61, 4)
    assert suspect.describe_evidence(list(ids).__getitem__) == (
        "Of 60 X with X born Y, only 1 also have X born Z."
    )


def test_fit_rules_beyond_bounds_reports_omissions():
    facts = [("hub", "r0", f"e{index}") for index in range(MAX_FAN_OUT + 7)]
    facts += [(f"a{index}", f"r{index}", f"b{index}") for index in range(MAX_RELATIONS + 1)]
    relations, entities, links = fit_facts(facts)[0].omissions
    assert f"{MAX_RELATIONS} of {MAX_RELATIONS + 1} relations" in relations
    assert "a sample of" in entities
    assert "7 later links" in links
    assert fit_facts(GENEALOGY)[0].omissions == ()


@pytest.mark.parametrize("fact_count", [0, 1, 5])
def test_fit_rules_on_few_self_loops_predicts_nothing(fact_count):
    ids = np.arange(fact_count)
    model = fit_rules(Graph(ids, ids * 0, ids, ids))
    assert len(model.predict(np.array([0, -1]), np.array([0, 7]), np.array([9, 9])).tails) == 0
    assert model.explain(0, 0, 1, 9) is None
    assert audit_facts(model) == ([], [], ())


def test_graph_with_unequal_lengths_raises():
    with pytest.raises(ReverieError, match="equal length"):
        Graph(np.arange(2), np.arange(2), np.arange(3), np.arange(2))


def test_list_refit_counts_on_prefix_equals_prefix_of_counts():
    relations = np.repeat([5, 2, 9], [3000, 300, 200])
    counts = list_refit_counts(relations)
    assert counts[-1] > 3300
    for length in (0, 23, 24, 1000, 3100):
        assert list_refit_counts(relations[:length]) == [n for n in counts if n <= length]


def test_generate_family_matches_digest_and_has_reliable_rule_for_every_relation():
    facts = generate_family()
    assert hashlib.sha256(repr(facts).encode()).hexdigest()[:16] == "4ef7ac9b02f1aa0b"
    model, ids = fit_facts([(head, relation, tail) for head, relation, _, tail in facts])
    for relation in {fact[1] for fact in facts}:
        assert model.list_rules(ids[relation], LAST_STEP)[0].is_reliable
