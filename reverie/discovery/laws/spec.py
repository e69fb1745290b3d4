"""The registry of the laws that are fitted to a single template, and its values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from reverie.core.plugins import Registry
from reverie.discovery.fact_arrays import FactArrays
from reverie.discovery.results import LawStatus


class LawFitter(Protocol):
    """Fits one law to prefixes of one template's facts."""

    def fit_law(self, facts: FactArrays) -> LawStatus:
        """Return the status of the law on `facts`, a non-empty prefix."""


class LawSpec(NamedTuple):
    """How a law is fitted, and when."""

    create_fitter: Callable[[Sequence[str]], LawFitter]
    """Returns the fitter of one template, given the token for each id."""
    setting_name: str | None = None
    """The boolean setting that enables a built-in law."""
    is_subsumable: bool = False
    """Whether a partial fit is dropped if a later exact law explains all of the facts."""
    is_always_fitted: bool = False
    """Whether the law is fitted even if an earlier one explains all of the facts."""
    wildcard_count: int | None = None
    """The number of wildcards that a template must have, or None for any number."""


LAWS = Registry[LawSpec]("law")
