"""A value that only compares equal to an integer is not a token."""

from decimal import Decimal

import numpy as np
import pytest

from reverie import Reverie, ReverieError

CALLS = {
    "train": lambda model, value: model.train([(1, "+", 1), (value, "+", 1)]),
    "train_one_fact": lambda model, value: model.train([[1, value]]),
    "predict": lambda model, value: model.predict((1, value)),
    "predict_many": lambda model, value: model.predict_many([(1, "+"), (value, "+")]),
    "predict_many_lists": lambda model, value: model.predict_many([[1, "+"], [value, "+"]]),
    "score_many": lambda model, value: model.score_many([(1, "+"), (value, "+")]),
    "generate": lambda model, value: model.generate((1, value)),
    "observe": lambda model, value: model.observe(value),
}


@pytest.mark.parametrize("value", [True, 1.0, np.True_, np.float64(1), Decimal(1)], ids=repr)
@pytest.mark.parametrize("name", CALLS)
def test_token_equal_to_earlier_integer_is_rejected(name, value):
    model = Reverie()
    model.train([(1, "+", 1, "=", 2)])
    with pytest.raises(ReverieError, match="A token must be"):
        CALLS[name](model, value)
    assert model.step == 5


def test_integer_token_of_any_integral_type_equals_its_string():
    model = Reverie()
    model.train([(1, "+", np.int64(1), "=", 2), (np.int64(1), "+", 2, "=", "3")])
    questions = [(1, "+", 1, "="), (np.int64(1), "+", 1, "="), ("1", "+", 2, "=")]
    assert model.predict_many(questions).token.tolist() == ["2", "2", "3"]
