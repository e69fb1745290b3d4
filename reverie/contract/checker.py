"""`check_plugin`, which runs each part of the contract, and its report."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reverie.cells.types import CELL_TYPES
from reverie.contract.parts import (
    check_determinism,
    check_pickling,
    check_rewinding,
    check_vote_sums,
)
from reverie.contract.selection import select_subject
from reverie.contract.subjects import ModelSubject
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.plugins import PluginError, Registry, guard_plugin
from reverie.core.tokens import Text
from reverie.data import FactSet
from reverie.discovery.laws.spec import LAWS
from reverie.errors import ReverieError, make_value_error
from reverie.experiments.learners import LEARNERS

_REGISTRIES: tuple[Registry[Any], ...] = (BINDING_RULES, CELL_TYPES, LAWS, LEARNERS)
_PARTS: Mapping[str, Callable[[Any], None]] = {
    "determinism": check_determinism,
    "rewinding": check_rewinding,
    "votes": check_vote_sums,
    "pickling": check_pickling,
}
_MODEL_ONLY_PARTS = ("rewinding", "votes")


@dataclass(frozen=True)
class ContractReport:
    """The parts of the contract that a plug-in passed and failed. A part not run is in neither."""

    kind: str
    name: str
    fact_set_name: str | None
    """The facts on which the parts ran, or None if the plug-in did not run on any."""
    passed: tuple[str, ...]
    failures: Mapping[str, str]
    """The reason for each failed part."""

    def __repr__(self) -> str:
        verdict = f"fails {', '.join(self.failures)}" if self.failures else "passes"
        facts = f" (facts: {self.fact_set_name})" if self.fact_set_name else ""
        lines = [f'The {self.kind} "{self.name}" {verdict}{facts}.']
        lines += [f"  {part}: passed" for part in self.passed]
        lines += [f"  {part}: FAILED. {reason}" for part, reason in self.failures.items()]
        return "\n".join(lines)


class ContractError(PluginError):
    """A plug-in failed the parts of the contract that are in `report.failures`."""

    def __init__(self, report: ContractReport) -> None:
        super().__init__(report)
        self.report = report


def check_plugin(
    name: str, kind: str | None = None, facts: Iterable[Text] | None = None, **settings: Any
) -> ContractReport:
    """Run the contract that the built-ins pass on a registered plug-in.

    The parts are `running` (it raises no exception, and casts a vote), `determinism`, `rewinding`,
    `votes` (they sum to the scores) and `pickling`. If `running` fails, no other part is run.
    `rewinding` and `votes` do not apply to a learner that is not a `Reverie`.

    Args:
        name: The name under which the plug-in is registered.
        kind: "binding rule", "cell type", "law" or "learner". It is needed only if several kinds
            have a plug-in called `name`.
        facts: The facts to use, of which every seventh is held out. The default is the first of
            several small fact sets on which the plug-in runs and votes.
        **settings: Fields of `Settings` for the model that uses the plug-in.

    Returns:
        The report, if every part passed.

    Raises:
        ContractError: If a part failed. Its message gives an example for each such part.
        ReverieError: If `name` is not registered, or another argument is invalid.
    """
    kind = _find_kind(name, kind)
    fact_set = None if facts is None else FactSet.of("the given facts", facts)
    if fact_set is not None and not fact_set.facts:
        raise ReverieError("facts must hold at least one fact, but is empty.")
    try:
        subject, fact_set_name = select_subject(kind, name, fact_set, settings)
    except PluginError as error:
        raise ContractError(
            ContractReport(kind, name, None, (), {"running": str(error)})
        ) from error
    passed, failures = ["running"], {}
    for part, check in _PARTS.items():
        if part in _MODEL_ONLY_PARTS and not isinstance(subject, ModelSubject):
            continue
        try:
            with guard_plugin(kind, name):
                check(subject)
        except PluginError as error:
            failures[part] = str(error)
        else:
            passed.append(part)
    report = ContractReport(kind, name, fact_set_name, tuple(passed), failures)
    if failures:
        raise ContractError(report)
    return report


def _find_kind(name: str, kind: str | None) -> str:
    registries = {registry.kind: registry for registry in _REGISTRIES}
    if not isinstance(name, str):
        raise make_value_error("name", "the name under which the plug-in is registered", name)
    if kind is not None:
        if kind not in tuple(registries):
            raise make_value_error("kind", f"one of {', '.join(registries)}", kind)
        registries[kind].get(name)
        return kind
    kinds = [registry.kind for registry in _REGISTRIES if name in registry.get_names()]
    if not kinds:
        raise PluginError(f'No plug-in called "{name}" is registered.')
    if len(kinds) > 1:
        raise ReverieError(f'"{name}" is a {" and a ".join(kinds)}. Choose one with kind=.')
    return kinds[0]
