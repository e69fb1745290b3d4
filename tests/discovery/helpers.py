"""Helpers that the discovery tests share."""

from reverie import Reverie


def train_discovering_model(facts):
    model = Reverie.discovering()
    model.train(facts)
    return model


def predict_facts(model, facts):
    """Return the predictions of `model` for the questions of `facts`."""
    return model.predict_many([fact[:-1] for fact in facts])
