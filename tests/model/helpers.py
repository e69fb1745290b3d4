"""Model factories and assertions that several test modules share."""

import pytest

from reverie import Reverie


def train_model(facts, **settings):
    """Return a model with `settings`, trained on `facts` in bulk."""
    model = Reverie(**settings)
    model.train(facts)
    return model


def train_token_by_token(facts, max_steps, interleave_queries=False, **settings):
    """Return a model that observed `facts` one token at a time, up to `max_steps` if not None."""
    model = Reverie(**settings)
    for fact in facts:
        for token in fact:
            if model.step == max_steps:
                return model
            model.observe(token)
            if interleave_queries:
                model.predict(fact[:-1])
        model.end_fact()
    return model


def assert_same_answers(model, expected_model, questions):
    """Assert that both models have the same step, vocabulary and predictions for `questions`."""
    assert (model.step, model.vocabulary) == (expected_model.step, expected_model.vocabulary)
    for question in questions:
        actual, expected = model.predict(question), expected_model.predict(question)
        for attribute in ("token", "basis", "binding", "tied"):
            assert getattr(actual, attribute) == getattr(expected, attribute), (question, attribute)
        assert actual.ranking == pytest.approx(expected.ranking, rel=1e-12)


def flatten_votes(prediction):
    """Return the votes by `(cell type, token)`, as the reference model gives them."""
    return {
        (cell_type, token): vote
        for cell_type, totals in prediction.votes_by_type.items()
        for token, vote in totals.items()
    }
