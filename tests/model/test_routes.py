"""Single windows, which read row caches, agree with batches and with the reference model."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reverie import AUTO, Reverie
from reverie.cells import row_cache
from reverie.model import window_scorer
from reverie.reference import ReferenceModel
from tests.model.helpers import train_model
from tests.strategies import fact_lists, facts, model_settings, probes

CLOCK_FACTS = [f"{a} + {b} = {(a + b) % 7}" for a, b in product(range(7), repeat=2)]


def get_batch_scores(model, question):
    table = model.score_many([question])
    return dict(zip(table.token, table.score, strict=True))


def assert_matches_batch(prediction, model):
    tokens, bases, tied = model.predict_batch([prediction.question])
    assert [prediction.token, prediction.basis, bool(prediction.tied)] == [*tokens, *bases, *tied]
    expected = get_batch_scores(model, prediction.question)
    assert prediction.ranking == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("max_preload_size", [0, 300])
@given(fact_lists, fact_lists, model_settings(), st.sampled_from([60, 10**6]))
def test_online_loop_after_batch_equals_reference_model(
    max_preload_size, first, second, settings, max_cache_size
):
    model, reference = train_model(first, **settings), ReferenceModel(**settings)
    reference.train(first)
    assert model.pool.step == model.step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_cache, "_MAX_PRELOAD_SIZE", max_preload_size)
        patch.setattr(row_cache, "_EARLY_SIZE_PER_MISS", 20)
        patch.setattr(row_cache, "_SIZE_PER_MISS", 20)
        patch.setattr(window_scorer, "_MAX_LOOP_ROW_SIZE", 2)
        patch.setattr(window_scorer, "_MAX_DENSE_VOCABULARY_SIZE", 5)
        patch.setattr(window_scorer, "_MAX_CACHE_SIZE", max_cache_size)
        for fact in second[:8]:
            for question in (fact[:-1], *probes(first)[-6:]):
                expected = {}
                for (_, token), vote in reference.compute_votes(question).items():
                    expected[token] = expected.get(token, 0) + vote
                prediction = model.predict(question)
                assert prediction.ranking == pytest.approx(expected, rel=1e-9, abs=0)
                assert prediction.token == reference.predict(question)
            model.train([fact])
            reference.train([fact])


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(st.sampled_from(["fact", "text", "observe", "end", "batch", "pickle"]), facts),
        min_size=1,
        max_size=7,
    ),
    model_settings(),
    st.sampled_from([None, None, "context", "slot"]),
)
def test_prediction_read_after_later_operations_equals_batch(operations, settings, muted_type):
    model = Reverie(**settings)
    if muted_type:
        model = model.muting(muted_type)
    results = []
    for operation, fact in operations:
        if operation == "fact":
            model.train([fact])
        elif operation == "text":
            model.train_text("".join(fact))
        elif operation == "observe":
            for token in fact:
                model.observe(token)
        elif operation == "end":
            model.end_fact()
        elif operation == "batch":
            model.predict_batch([fact])
        else:
            model = pickle.loads(pickle.dumps(model))
        frozen = pickle.loads(pickle.dumps(model))
        results += [(model.predict(question), frozen) for question in (fact[:-1], fact[:2])]
    for prediction, frozen in reversed(results):
        assert_matches_batch(prediction, frozen)


@given(fact_lists, model_settings(), st.data())
def test_generate_on_rewound_model_equals_repeated_predict(facts, settings, data):
    model = train_model(facts, **settings)
    rewound = model.at(data.draw(st.integers(0, model.step)))
    tokens = list(facts[0][:1])
    while len(tokens) < 6 and (token := rewound.predict(tokens).token):
        tokens.append(token)
    assert rewound.generate(tokens[:1], 5) == tokens[1:]


@pytest.mark.parametrize("settings", [{"slot_binding_symmetric": AUTO}, {"operators": True}])
def test_online_loop_with_discovery_equals_batch(settings):
    model, predictions = Reverie(**settings), []
    for fact in [*CLOCK_FACTS[::-1], "2 + 3 = X", "3 + 2 = 5", "2 + 3 = X", "2 + 3 = 5"]:
        predictions.append(model.predict(fact.split()[:-1]))
        model.train([fact])
    assert {"mirrored", "derived"} & {prediction.basis for prediction in predictions}
    for prediction in predictions[15:]:
        assert_matches_batch(prediction, model.at(prediction.step))


def test_predict_from_several_threads_equals_serial_result():
    def describe(model, step):
        return [
            (prediction.token, prediction.basis, prediction.list_votes())
            for prediction in (model.predict("3 + 4 ="), model.at(step).predict("1 + 2 ="))
        ]

    steps, serial, shared = range(0, 245, 7), train_model(CLOCK_FACTS), train_model(CLOCK_FACTS)
    with ThreadPoolExecutor(4) as executor:
        actual = list(executor.map(lambda step: describe(shared, step), steps))
    assert actual == [describe(serial, step) for step in steps]


def test_training_and_predicting_import_neither_pandas_nor_scipy():
    script = """
import sys
sys.modules.update(pandas=None, scipy=None)
from reverie import Reverie
model = Reverie.discovering()
model.train(["1 + 2 = 3", "2 + 2 = 4"])
model.train_text("abc")
print(model.predict("1 + 2 =").basis, model.predict_batch(["2 + 2 ="]).tokens)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2])
    assert output.decode().strip() == "recalled ['4']"


@pytest.mark.parametrize("forgetting", [0, 0.3])
def test_predict_with_merged_near_matches_equals_batch(forgetting):
    model = train_model(CLOCK_FACTS[:30], forgetting=forgetting)
    for fact in [*CLOCK_FACTS[30:34], "1 + 2 = 6", "1 + 2 = 3"]:
        model.train([fact])
        predictions = [model.predict(question) for question in ("6 + 6 =", "1 + 2 =", "6 + 2 =")]
        for prediction in predictions:
            assert_matches_batch(prediction, model)
