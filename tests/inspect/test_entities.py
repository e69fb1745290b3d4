"""The links of one entity, compared with the facts and the predictions that they summarise."""

import pytest

from reverie import Reverie
from reverie.data import HeldOut, built_in
from reverie.inspect.entities import RelationTable

TAUGHT, HELD_OUT = HeldOut("share", 0.15).split(built_in("family"))


@pytest.fixture(scope="module")
def model():
    model = Reverie.discovering()
    model.train(TAUGHT)
    return model


@pytest.mark.parametrize("fact_count", [0, 1, 40, len(TAUGHT)])
def test_list_taught_links_at_any_step_equals_facts_that_mention_entity(model, fact_count):
    table, facts = RelationTable(model), TAUGHT[:fact_count]
    for entity in ("Abe", "Greta", "Tess", "nobody"):
        links = table.list_taught_links(entity, 4 * fact_count)
        assert sorted((link.step, link.fact) for link in links) == [
            (4 * number, fact)
            for number, fact in enumerate(facts, 1)
            if entity in (fact[0], fact[-1])
        ]


def test_list_derived_links_for_held_out_fact_agrees_with_prediction(model):
    table, bases = RelationTable(model), set()
    for fact in HELD_OUT:
        prediction = model.predict(fact[:-1])
        derived_facts = {link.fact for link in table.list_derived_links(fact[0], model)}
        assert ((*fact[:-1], prediction.token) in derived_facts) == (prediction.basis == "derived")
        assert derived_facts.isdisjoint(TAUGHT)
        bases.add(prediction.basis)
    assert "derived" in bases


def test_list_derived_links_before_any_rule_is_empty(model):
    assert RelationTable(model).list_derived_links("Abe", model.at(8)) == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [(("Tess", "father", "="), "Tess"), (("Tess",), "Tess"), (("father", "="), None), ((), None)],
)
def test_find_entity_for_whole_or_partial_question_returns_operand(model, question, expected):
    subject = RelationTable(model).find_entity(question)
    assert (subject and subject[0]) == expected


def test_relation_table_without_one_wildcard_template_has_no_entity():
    model = Reverie()
    model.train(["1 + 2 = 3"])
    assert RelationTable(model).find_entity(("1", "+", "2", "=")) is None
