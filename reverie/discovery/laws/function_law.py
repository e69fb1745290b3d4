"""Adapts a plug-in's fit function to the `Law` interface, and tests what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from reverie.core.plugins import PluginError, guard_plugin
from reverie.core.tokens import Tokens, clean_token, format_tokens
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.base import MIN_LAW_BITS, DerivationStep, FactFormatter
from reverie.discovery.laws.spec import LAWS
from reverie.discovery.laws.token_law import TokenLaw
from reverie.discovery.results import LawStatus
from reverie.errors import ReverieError
from reverie.storage.arrays import Array

type AnswerFunction = Callable[[Tokens], str | int | None]
"""Maps a question's wildcard tokens to its answer, or to None to abstain."""
type FitFunction = Callable[[list[tuple[Tokens, str]]], AnswerFunction | None]
"""Maps the taught `(wildcard tokens, answer)` pairs to an answer function, or to None."""

_VALIDATION_FRACTION = 0.3
_MAX_CITED_FACTS = 3


@dataclass(frozen=True)
class FunctionFitter:
    """Fits the law `name` with `fit_function` to facts whose ids index `token_names`."""

    name: str
    fit_function: FitFunction
    summary: str
    token_names: Sequence[str]

    def __reduce__(self) -> tuple[Any, ...]:
        # A lambda cannot be pickled, so the function is found again by `name`.
        return _restore_fitter, (self.name, self.token_names)

    def fit_law(self, facts: FactArrays) -> LawStatus:
        """Return the law if none of `facts` contradicts it and it predicts held-out ones."""
        if (law := self.create_law(facts)) is None:
            return LawStatus(self.name, None, f"It does not fit these {len(facts):,} facts.")
        if violation_count := len(law.find_violations(facts)):
            evidence = f"It gets {violation_count:,} of {len(facts):,} taught facts wrong."
            return LawStatus(self.name, None, evidence)
        # A function can memorise what it is given, so only facts that it never saw are evidence.
        # A fact stays on its side as `facts` grow, so acceptance does not vary with the split.
        is_validation = np.random.default_rng(0).random(len(facts)) < _VALIDATION_FRACTION
        training, validation = facts[~is_validation], facts[is_validation]
        correct_answers, error_count = validation.answers[:0], 0
        if trial_law := self.create_law(training):
            is_correct = trial_law.predict_taught(validation) == validation.answers
            correct_answers = validation.answers[is_correct]
            error_count = len(trial_law.find_violations(validation))
        evidence = (
            f"With {len(validation):,} of the {len(facts):,} facts hidden, it predicted "
            f"{len(correct_answers):,} of them"
        )
        if error_count:
            return LawStatus(self.name, None, f"{evidence} and got {error_count:,} wrong.")
        bits = -np.log2(np.bincount(facts.answers)[correct_answers] / len(facts)).sum()
        if bits < MIN_LAW_BITS:
            return LawStatus(self.name, None, f"{evidence}, which could be chance.")
        return LawStatus(self.name, law, f"{evidence}. No taught fact contradicts it.")

    def create_law(self, facts: FactArrays) -> FunctionLaw | None:
        """Return the untested law that `fit_function` returns for `facts`, if any."""
        answers = [self.token_names[answer] for answer in facts.answers.tolist()]
        pairs = list(zip(_decode_rows(facts.values, self.token_names), answers, strict=True))
        with guard_plugin(LAWS.kind, self.name):
            answer_function = self.fit_function(pairs)
        if answer_function is None:
            return None
        if not callable(answer_function):
            raise PluginError(
                f'The law "{self.name}" returned {answer_function!r} from its fit function. It '
                "must return a function or None."
            )
        return FunctionLaw(facts, self.token_names, self, answer_function)


@dataclass(frozen=True, eq=False)
class FunctionLaw(TokenLaw):
    """Answers with `answer_function`, which `fitter` got from a plug-in."""

    # A plug-in never stops the built-in laws from being fitted.
    is_partial = True
    fitter: FunctionFitter
    answer_function: AnswerFunction

    def __reduce__(self) -> tuple[Any, ...]:
        # A closure cannot be pickled, so the fit, which is deterministic, is repeated.
        return _restore_law, (self.fitter, self.facts, self.token_names)

    @property
    def name(self) -> str:  # type: ignore[override]
        """The name under which the law is registered."""
        return self.fitter.name

    def predict_tokens(self, values: Array) -> list[str | None]:
        rows = _decode_rows(values, self.token_names)
        tokens = {row: self._compute_token(row) for row in dict.fromkeys(rows)}
        return [tokens[row] for row in rows]

    def summarise(self, formatter: FactFormatter) -> str:
        return self.fitter.summary

    def derive(self, values: Array, step: int, formatter: FactFormatter) -> list[DerivationStep]:
        indices = np.flatnonzero(self.predict_taught(self.facts) == self.facts.answers)
        premises = [
            formatter.build_trained_step(self.facts, index, "fits this law")
            for index in indices[:_MAX_CITED_FACTS].tolist()
        ]
        [row] = _decode_rows(values[None], formatter.token_names)
        fact = (*formatter.template.fill(row), self._compute_token(row) or "")
        return [*premises, DerivationStep("follows from it", fact)]

    def _compute_token(self, row: Tokens) -> str | None:
        with guard_plugin(LAWS.kind, self.name, row):
            answer = self.answer_function(row)
        try:
            return None if answer is None else clean_token(answer)
        except ReverieError:
            raise PluginError(
                f'The law "{self.name}" answered {answer!r} for {format_tokens(row)}. An answer '
                "must be a non-empty string, an integer or None."
            ) from None


def _decode_rows(values: Array, token_names: Sequence[str]) -> list[Tokens]:
    return [tuple([token_names[value] for value in row]) for row in values.tolist()]


def _restore_fitter(name: str, token_names: Sequence[str]) -> FunctionFitter:
    return cast(FunctionFitter, LAWS.get(name).create_fitter(token_names))


def _restore_law(
    fitter: FunctionFitter, facts: FactArrays, token_names: Sequence[str]
) -> FunctionLaw:
    if (law := fitter.create_law(facts)) is None:
        raise PluginError(f'The law "{fitter.name}" no longer fits the facts that it fitted.')
    return FunctionLaw(facts, token_names, fitter, law.answer_function)
