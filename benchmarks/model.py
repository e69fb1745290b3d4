"""The model's speed in batches, against `nltk.lm`, and the cost of discovery."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.inputs import generate_random_facts, generate_sums
from benchmarks.results import ResultRow, build_ratio_row, measure_seconds
from reverie import Reverie
from reverie.experiments.learners import BASELINE_WINDOW_SIZE, NgramBaseline
from reverie.inspect import discovery_events

_BATCH_RATIO = 1 / 20
_MAX_ACCURACY_GAP = 0.3


def train_model(
    train: Callable[[Reverie], object], create: Callable[[], Reverie] = Reverie
) -> Reverie:
    """Return a new model after `train` and one prediction, which triggers the lazy training."""
    train(model := create())
    model.predict("1 + 2 =")
    return model


def iter_results(text: str) -> Iterator[ResultRow]:
    """Yield the rows for the prose `text`, and for generated facts."""
    yield from _compare_on_prose(text)
    facts = generate_sums(100_000)
    yield build_ratio_row(
        "`train`, 100,000 fact strings",
        measure_seconds(lambda: train_model(lambda model: model.train(facts)), 3),
        measure_seconds(lambda: NgramBaseline().train([fact.split() for fact in facts])),
        "s",
        _BATCH_RATIO,
    )
    yield from _measure_discovery(text)


def _compare_on_prose(text: str) -> Iterator[ResultRow]:
    split = len(text) * 9 // 10
    baseline = NgramBaseline()
    train = partial(train_model, lambda model: model.train_text(text[:split]))
    yield build_ratio_row(
        f"`train_text`, {split:,} characters",
        measure_seconds(train, 3),
        measure_seconds(lambda: baseline.train_text(text[:split])),
        "s",
        _BATCH_RATIO,
    )
    model, windows = (
        train(),
        [text[end - BASELINE_WINDOW_SIZE : end] for end in range(split, len(text))],
    )
    baseline_answers: list[str] = []
    yield build_ratio_row(
        f"`predict_many`, {len(windows):,} windows",
        measure_seconds(lambda: model.predict_many(windows), 3),
        measure_seconds(
            lambda: baseline_answers.extend(baseline.predict_answers(list(map(tuple, windows))))
        ),
        "s",
        _BATCH_RATIO,
    )
    accuracy, baseline_accuracy = (
        100 * sum(map(str.__eq__, answers, text[split:], strict=True)) / len(windows)
        for answers in (map(str, model.predict_many(windows)["token"]), baseline_answers)
    )
    yield ResultRow(
        "next-character accuracy",
        f"{accuracy:.2f}%",
        f"{baseline_accuracy:.2f}%",
        f"{accuracy - baseline_accuracy:+.2f} points",
        f"within {_MAX_ACCURACY_GAP} points",
        accuracy > baseline_accuracy - _MAX_ACCURACY_GAP,
    )


def _measure_discovery(text: str) -> Iterator[ResultRow]:
    random_facts = generate_random_facts(100_000, 1000)
    trainings: dict[str, Callable[[Reverie], object]] = {
        "prose": lambda model: model.train_text(text),
        "100,000 random facts": lambda model: model.train(random_facts),
    }
    for name, train in trainings.items():
        plain, discovering = (
            measure_seconds(partial(train_model, train, create), 3)
            for create in (Reverie, Reverie.discovering)
        )
        yield build_ratio_row(f"discovering against plain, on {name}", discovering, plain, "s", 3)
    relations = generate_random_facts(500, 20, relation_count=64)
    model = train_model(lambda model: model.train(relations), Reverie.discovering)
    seconds = measure_seconds(lambda: discovery_events(model))
    yield ResultRow("`discovery_events`, 500 facts in 64 relations", f"{seconds:.2f} s")
