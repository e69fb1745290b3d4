"""The model's speed one fact or one token at a time, against `nltk.lm` doing the same."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from nltk.lm import Vocabulary, WittenBellInterpolated
from nltk.util import everygrams

from benchmarks.inputs import generate_sums
from benchmarks.model import train_model
from benchmarks.results import ResultRow, build_ratio_row, measure_seconds
from reverie import Reverie
from reverie.core.tokens import Tokens
from reverie.experiments.learners import BASELINE_WINDOW_SIZE

_ORDER = BASELINE_WINDOW_SIZE + 1
_FACT_COUNT, _TOKEN_COUNT, _TEXT_LENGTH = 2000, 1000, 100_000


def iter_results(text: str) -> Iterator[ResultRow]:
    """Yield the rows for generated sums, and for the prose `text`."""
    for max_operand in (50, 1000):
        facts = [tuple(fact.split()) for fact in generate_sums(_FACT_COUNT, max_operand)]
        plain = measure_seconds(partial(_run_loop, Reverie, facts), 3)
        name = f"{_FACT_COUNT:,} sums below {max_operand:,}"
        baseline = measure_seconds(partial(_run_baseline_loop, facts), 3)
        yield build_ratio_row(f"predict, then train, on {name}", plain, baseline, "s", 1 / 2)
        discovering = measure_seconds(partial(_run_loop, Reverie.discovering, facts))
        yield build_ratio_row("the same, discovering against plain", discovering, plain, "s", 5)
    yield _compare_generation(text[:_TEXT_LENGTH])
    yield build_ratio_row(
        f"{_TOKEN_COUNT:,} of `observe` and `predict`, after a million tokens against ten thousand",
        _time_single_tokens(text, 10**6),
        _time_single_tokens(text, 10**4),
        "s",
        2,
    )


def _run_loop(create: Callable[[], Reverie], facts: Sequence[Tokens]) -> list[str | None]:
    model, answers = create(), []
    for fact in facts:
        answers.append(model.predict(fact[:-1]).token)
        model.train([fact])
    return answers


def _create_baseline(tokens: Sequence[str]) -> WittenBellInterpolated:
    return WittenBellInterpolated(_ORDER, vocabulary=Vocabulary(tokens))


def _run_baseline_loop(facts: Sequence[Tokens]) -> list[str | None]:
    """Score only the tokens that followed the longest known context, as `generate` does.

    Both choices favour nltk: it scores no other token, and gets its vocabulary in advance.
    """
    model, answers = _create_baseline([token for fact in facts for token in fact]), []
    for fact in facts:
        context = fact[:-1]
        while context and not model.context_counts(context):
            context = context[1:]
        candidates = model.context_counts(context)
        answers.append(max(candidates, key=partial(model.score, context=context), default=None))
        model.fit([everygrams(fact, max_len=_ORDER)])
    return answers


def _compare_generation(text: str) -> ResultRow:
    model, baseline = train_model(lambda model: model.train_text(text)), _create_baseline(text)
    baseline.fit([everygrams(text, max_len=_ORDER)])
    prompt = text[:BASELINE_WINDOW_SIZE]
    return build_ratio_row(
        f"`generate`, {_TOKEN_COUNT:,} sampled characters",
        measure_seconds(lambda: model.generate(prompt, _TOKEN_COUNT, temperature=1)),
        measure_seconds(lambda: baseline.generate(_TOKEN_COUNT, list(prompt), random_seed=0)),
        "s",
        1,
    )


def _time_single_tokens(text: str, trained_length: int) -> float:
    model = train_model(lambda model: model.train_text(text[:trained_length]))

    def observe_and_predict() -> None:
        for index in range(BASELINE_WINDOW_SIZE, BASELINE_WINDOW_SIZE + _TOKEN_COUNT):
            model.observe(text[index])
            model.predict(text[index - BASELINE_WINDOW_SIZE + 1 : index + 1])

    return measure_seconds(observe_and_predict)
