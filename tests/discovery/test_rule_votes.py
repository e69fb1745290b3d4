"""Rules between relations, as the model answers with them."""

import pickle
from random import Random

import numpy as np
import pytest

from benchmarks.graphs import generate_genealogy, split_questions
from reverie import COMPOSED, SLOT, Reverie
from reverie.core.tokens import format_tokens
from reverie.discovery.laws.base import FactChain
from reverie.discovery.relations import format_relation
from reverie.discovery.rules import fitting
from reverie.inspect import Debugger, derivation, discoveries
from tests.model.helpers import assert_same_answers

TAUGHT, HELD_OUT = (
    [(head, relation, "=", tail) for head, relation, tail in facts]
    for facts in split_questions(generate_genealogy(Random(0), 24), Random(0))
)
QUESTIONS = list(dict.fromkeys(fact[:-1] for fact in HELD_OUT))


def train_model(facts=TAUGHT, **changes):
    model = Reverie.discovering(**{"composition": False, **changes})
    model.train(facts)
    return model


def list_derived_predictions(model):
    predictions = [item for item in map(model.predict, QUESTIONS) if item.basis == "derived"]
    assert len(predictions) > len(QUESTIONS) / 2
    return predictions


@pytest.mark.parametrize("composition", [False, True])
def test_derived_answer_on_genealogy_is_correct_and_has_chain_of_taught_facts(composition):
    for prediction in list_derived_predictions(train_model(composition=composition)):
        assert (*prediction.question, prediction.token) in HELD_OUT
        vote_totals = prediction.votes.groupby("token").vote.sum().to_dict()
        assert vote_totals == pytest.approx(prediction.ranking)
        chain = prediction.get_derivation(summary_only=True)[0].detail
        assert isinstance(chain, FactChain)
        cited_facts = [TAUGHT[link.step // 4 - 1] for link in chain.links]
        assert cited_facts == [(link.head, link.relation, "=", link.tail) for link in chain.links]
        assert derivation(prediction).dropna().fact.tolist() == [*map(format_tokens, cited_facts)]


@pytest.mark.parametrize("seed", range(3))
def test_promise_3_with_rules_rewinding_equals_training_on_prefix(seed):
    rng = Random(seed)
    facts = rng.sample(TAUGHT, len(TAUGHT)) if seed else TAUGHT
    model, online_model = train_model(facts), train_model([])
    counts = [23, 24, *sorted(rng.sample(range(150, len(facts)), 2))]
    questions = [*QUESTIONS[:6], facts[0][:-1], ("nobody", "wife", "=")]
    expected = []
    for count in counts:
        online_model.train(facts[online_model.step // 4 : count])
        assert_same_answers(model.at(4 * count), online_model, questions)
        assert discoveries(model.at(4 * count)).equals(discoveries(online_model))
        expected += [(item.token, item.basis) for item in map(online_model.predict, questions)]
    tokens, bases, _ = model.predict_batch(questions, [4 * count for count in counts])
    assert list(zip(tokens, bases, strict=True)) == expected


def test_score_many_with_rules_equals_single_predictions():
    model = train_model()
    for index, rows in model.score_many(QUESTIONS).groupby("window"):
        scores = dict(zip(rows.token, rows.score, strict=True))
        assert scores == pytest.approx(model.predict(QUESTIONS[index]).ranking)


@pytest.mark.parametrize(
    ("changes", "mutes_slots"),
    [({}, False), ({}, True), ({"slot_cell_fraction": 0}, False), ({"learning_rate": 1e-3}, False)],
)
def test_taught_fact_against_reliable_rule_is_recalled(changes, mutes_slots):
    question = list_derived_predictions(train_model())[0].question
    model = train_model([*TAUGHT, (*question, "stranger")], **changes)
    prediction = (model.muting(SLOT) if mutes_slots else model).predict(question)
    assert (prediction.token, prediction.basis) == ("stranger", "recalled")


def test_rules_when_muted_or_off_derive_nothing():
    for model in (train_model().muting(COMPOSED), train_model(rules=False)):
        assert "derived" not in model.predict_batch(QUESTIONS).bases


def test_unreliable_rule_ranks_guess_without_deriving_it():
    rng = Random(0)
    facts = []
    for index in range(150):
        partner = index if rng.random() < 0.7 else rng.randrange(150)
        facts += [
            (f"e{index}", "likes", "=", f"f{index}"),
            (f"f{index}", "calls", "=", f"e{partner}"),
        ]
    model = train_model(facts[:-1], slot_template=["* likes =", "* calls ="])
    prediction = model.predict("f149 calls =")
    assert (prediction.token, prediction.basis) == ("e149", "guessed")
    assert prediction.list_votes("e149")[0].match == "near"
    assert prediction.get_derivation() == []


def test_model_with_rules_after_saving_or_pickling_gives_same_answers(tmp_path):
    model = train_model()
    model.save(tmp_path / "family.reverie")
    assert_same_answers(Reverie.load(tmp_path / "family.reverie"), model, QUESTIONS[:5])
    assert_same_answers(pickle.loads(pickle.dumps(model)), model, QUESTIONS[:5])


def test_discoveries_with_rules_lists_precision_support_and_given_form():
    table = discoveries(train_model()).query("mechanism == 'rules'")
    [given_summary] = table[table.status == "given"].summary
    assert "given, not discovered" in given_summary
    row = table[table.summary == "X wife Y if Y husband X."].iloc[0]
    assert (row.template, row.status) == ("* wife =", "found")
    assert "support" in row.evidence
    assert "Precision 100.0%" in row.evidence


def test_discoveries_with_hub_reports_links_that_were_not_followed():
    model = train_model([(f"e{index}", "in", "=", "hub") for index in range(400)])
    table = discoveries(model).query("mechanism == 'rules' and status == 'given'")
    assert "were not followed" in table.evidence.item()


def test_debugger_on_wrong_derived_answer_reports_that_law_does_not_hold():
    model = train_model()
    question = list_derived_predictions(model)[0].question
    debugger = Debugger(model, [(*question, "p0" if question[0] != "p0" else "p1")])
    assert "law does not hold" in debugger.find_explanations(question)


def test_get_graph_without_rules_has_facts_taught_by_step():
    model = Reverie(slot_template=["* + * =", "* wife =", "* husband ="])
    model.train(TAUGHT)
    graph, templates = model.pool.get_discovery_engine(model.history).get_graph(400)
    names = model.vocabulary
    triples = map(graph.get_triple, range(graph.fact_count))
    assert [
        (names[head], format_relation(templates[relation]), "=", names[tail])
        for head, relation, tail, _ in triples
    ] == [fact for fact in TAUGHT[:100] if fact[1] in ("wife", "husband")]


def test_playback_towards_refit_fits_ahead_and_gives_same_answers(monkeypatch):
    model, expected_model = train_model(), train_model()
    relations = model.pool.discovery_engine.get_relations(model.step)
    fitted_count = int(relations.find_fitted_counts(np.array([model.step]))[0])
    refit_step = 4 * fitted_count
    expected_model.predict(QUESTIONS[0])
    for step in range(refit_step - 80, refit_step, 4):
        model.at(step).predict(QUESTIONS[0])
    monkeypatch.setattr(fitting, "find_candidates", lambda *_: pytest.fail("The refit ran late."))
    assert_same_answers(model.at(refit_step), expected_model.at(refit_step), QUESTIONS)
