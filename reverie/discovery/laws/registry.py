"""`register_law`, the built-in laws that use it, and the fitting of those that settings select."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from reverie.core.plugins import PluginError, resolve_plugins
from reverie.core.settings import Settings
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.laws.additive import Additive
from reverie.discovery.laws.additive_solver import can_be_significant, fit_additive
from reverie.discovery.laws.associativity import Associative, fit_associative
from reverie.discovery.laws.base import FitResult
from reverie.discovery.laws.copy import Copy, fit_copy
from reverie.discovery.laws.equality import Equality, fit_equality
from reverie.discovery.laws.function_law import FitFunction, FunctionFitter
from reverie.discovery.laws.functional_dependency import (
    FunctionalDependency,
    fit_functional_dependency,
)
from reverie.discovery.laws.place_value import PlaceValue, PlaceValueFitter
from reverie.discovery.laws.spec import LAWS, LawSpec
from reverie.discovery.laws.vectors import Vectors, fit_vectors, has_enough_facts
from reverie.discovery.results import (
    SYMMETRY_MECHANISM,
    TEMPLATE_MECHANISM,
    LawStatus,
    build_status,
)
from reverie.errors import make_value_error
from reverie.validation import validate_int

# Reports list these beside the laws. The modules of the last two import this one.
_RESERVED_NAMES = (TEMPLATE_MECHANISM, SYMMETRY_MECHANISM, "rules", "composition")


def register_law(
    name: str,
    fit: FitFunction | LawSpec,
    *,
    summary: str | None = None,
    wildcard_count: int | None = None,
) -> None:
    """Add a law, which a model tries on each template if `name` is in its `extra_laws`.

    The model accepts a fit that no taught fact contradicts and that predicts held-out facts better
    than chance, and drops it at the first contradiction. It answers only untaught questions.

    Args:
        name: The name in settings and reports.
        fit: A pure function from a template's taught facts, a list of `(wildcard tokens, answer)`,
            to an answer function, or to None if the law does not apply. The answer function maps a
            tuple of wildcard tokens to a token, or to None to abstain. The built-in laws pass a
            `LawSpec`, which works on arrays, instead.
        summary: A sentence that states the law, for reports and derivations.
        wildcard_count: If given, only templates with this number of wildcards are tried.

    Raises:
        ReverieError: If an argument is invalid or `name` is built in.
    """
    if name in _RESERVED_NAMES:
        raise PluginError(f'The name "{name}" is built in. Choose another name for the law.')
    if not isinstance(summary, str | None):
        raise make_value_error("summary", "a string", summary)
    if not isinstance(fit, LawSpec):
        if not callable(fit):
            raise make_value_error("fit", "a function from facts to an answer function", fit)
        summary = summary or f"The answers follow the law “{name}”."
        fit = LawSpec(partial(FunctionFitter, name, fit, summary), is_always_fitted=True)
    if wildcard_count is not None:
        fit = fit._replace(wildcard_count=validate_int("wildcard_count", wildcard_count, 1))
    LAWS.register(name, fit)


def select_laws(settings: Settings) -> dict[str, LawSpec]:
    """Return the laws of `settings` in order of precedence: `extra_laws`, then the built-in ones.

    Raises:
        PluginError: If an extra law is missing or built in.
    """
    resolve_plugins(settings.plugin_references)
    specs = {}
    for name in settings.extra_laws:
        specs[name] = LAWS.get(name)
        if setting_name := specs[name].setting_name:
            raise PluginError(f'The law "{name}" is built in. Enable it with {setting_name}=True.')
    for name in LAWS.get_built_in_names():
        spec = LAWS.get(name)
        if spec.setting_name and getattr(settings, spec.setting_name):
            specs[name] = spec
    return specs


class TemplateFitter:
    """Fits the laws of `settings` to one template's facts, whose ids index `token_names`."""

    def __init__(self, settings: Settings, wildcard_count: int, token_names: Sequence[str]) -> None:
        specs = {
            name: spec
            for name, spec in select_laws(settings).items()
            if spec.wildcard_count in (None, wildcard_count)
        }
        # The specs are not retained, because a plug-in's may not be picklable.
        self._fitters = {name: spec.create_fitter(token_names) for name, spec in specs.items()}
        self._subsumable = {name for name, spec in specs.items() if spec.is_subsumable}
        self._always_fitted = {name for name, spec in specs.items() if spec.is_always_fitted}

    def fit_laws(self, facts: FactArrays) -> list[LawStatus]:
        """Return the status of each law on `facts`, in order of precedence."""
        statuses: list[LawStatus] = []
        explanation = ""
        for name, fitter in self._fitters.items():
            if explanation and name not in self._always_fitted:
                statuses.append(LawStatus(name, None, f"Not tried: {explanation}", is_skipped=True))
                continue
            status = fitter.fit_law(facts)
            if status.law and status.law.explains_all_facts:
                explanation = "another law explains the facts."
                if status.law.is_exact:
                    statuses = [self._subsume_status(other, explanation) for other in statuses]
            statuses.append(status)
        return statuses

    def _subsume_status(self, status: LawStatus, explanation: str) -> LawStatus:
        if not (status.law and status.mechanism in self._subsumable):
            return status
        return LawStatus(status.mechanism, None, f"It holds, but {explanation}", is_skipped=True)


@dataclass(frozen=True)
class _ArrayFitter:
    """Fits the law `name`, which needs only token ids, with `fit_function`."""

    name: str
    fit_function: Callable[[FactArrays], FitResult]
    is_feasible: Callable[[FactArrays], bool] | None
    """A cheap necessary condition. If it fails, the fit runs only to explain the rejection."""

    def fit_law(self, facts: FactArrays) -> LawStatus:
        if self.is_feasible and not self.is_feasible(facts):
            return LawStatus(self.name, None, partial(self._explain_rejection, facts))
        return build_status(self.name, self.fit_function(facts), facts)

    def _explain_rejection(self, facts: FactArrays) -> str:
        return self.fit_function(facts).evidence


def _register_array_law(
    name: str,
    fit_function: Callable[[FactArrays], FitResult],
    is_feasible: Callable[[FactArrays], bool] | None = None,
    setting_name: str = "operators",
    is_subsumable: bool = False,
) -> None:
    fitter = _ArrayFitter(name, fit_function, is_feasible)
    register_law(name, LawSpec(lambda _: fitter, setting_name, is_subsumable))


# In order of precedence.
_register_array_law(Copy.name, fit_copy)
_register_array_law(Equality.name, fit_equality, is_subsumable=True)
_register_array_law(FunctionalDependency.name, fit_functional_dependency)
_register_array_law(Additive.name, fit_additive, can_be_significant)
_register_array_law(Associative.name, fit_associative)
# No other built-in law can give an answer that was never taught, so this one is always fitted. It
# follows the exact laws, and precedes vectors, which only approximate.
register_law(
    PlaceValue.name,
    LawSpec(PlaceValueFitter, "place_value", is_always_fitted=True),
    wildcard_count=2,
)
_register_array_law(Vectors.name, fit_vectors, has_enough_facts, "vectors")
LAWS.seal_built_ins()
