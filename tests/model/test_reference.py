"""`Reverie` computes the same votes and answers as the readable reference model."""

import pytest
from hypothesis import given

from reverie.reference import ReferenceModel
from tests.model.helpers import flatten_votes, train_model
from tests.strategies import fact_lists, model_settings, probes


@given(fact_lists, model_settings())
def test_predict_on_random_facts_equals_reference_model(facts, settings):
    model, reference = train_model(facts, **settings), ReferenceModel(**settings)
    reference.train(facts)
    assert model.vocabulary == tuple(reference.vocabulary)
    for question in probes(facts):
        prediction = model.predict(question)
        votes = flatten_votes(prediction)
        assert votes == pytest.approx(reference.compute_votes(question), rel=1e-9)
        assert prediction.token == reference.predict(question)


def test_predict_on_tie_equals_reference_model():
    facts = [("1", "+", "1", "=", "z"), ("1", "+", "1", "=", "a")]
    reference = ReferenceModel()
    reference.train(facts)
    question = facts[0][:-1]
    assert reference.predict(question) == train_model(facts).predict(question).token == "z"
