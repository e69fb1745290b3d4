"""The rules for editing a run. Each changes one thing and keeps everything else that the user set.

Every rule is a pure function from a `Workspace` to a new one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from reverie import AUTO, ReverieError, Settings, Template
from reverie.core.binding_settings import retain_rule
from reverie.core.setting_specs import LAW_SWITCHES
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.core.tokens import Tokens
from reverie.data import FactSet, HeldOut, Run, built_in
from reverie.data.dataset_split import Edit
from reverie.data.evaluation import check_evaluable
from reverie.data.limits import check_facts
from reverie.data.splits import FILE_KINDS
from reverie.data.template_fitting import fit_templates

# These built-in sets turn discovery on, with a split that leaves it something to derive.
_DISCOVERY_SPLITS: Mapping[object, HeldOut] = {
    "shuffled_clock": HeldOut("share", 0.6),
    "shuffles": HeldOut("share", 0.7),
    "sentences": HeldOut(),
    "noisy_clock": HeldOut("share", 0.2),
    "two_steps": HeldOut(),
    "family": HeldOut("share", 0.15),
    "carrying": HeldOut("file facts"),
    "word_patterns": HeldOut("file facts"),
}
# Only its mirror reveals the typo, so both orders must be trained.
_PRESET_SPLITS = {**_DISCOVERY_SPLITS, "times_table_with_a_typo": HeldOut()}
_MAX_NAME_LENGTH = 60


class SuspendedSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """The user's choices that discovery or a fact set overrides for now.

    The field names are serialized into links and run files.
    """

    templates: tuple[str, ...] = ()
    symmetry: bool | dict[str, bool | str] = False
    """The value of `slot_binding_symmetric` that goes with `templates`."""
    symmetric_templates: tuple[str, ...] = ()
    """Symmetric templates of other fact sets."""
    discovery: tuple[str, ...] | None = None
    split: HeldOut | None = None
    binding_rule: str | dict[str, str] | None = None
    """The value of `slot_binding_rule` that goes with `templates`."""
    template_rules: dict[str, str] = msgspec.field(default_factory=dict)
    """The binding rules of other fact sets' templates."""


@dataclass(frozen=True)
class Workspace:
    """A run, and the choices to restore later. Undo and redo move between these."""

    run: Run
    suspended: SuspendedSettings = field(default_factory=SuspendedSettings)

    def with_run(self, run: Run, **suspended: Any) -> Workspace:
        """Return a workspace for `run`, with the named `SuspendedSettings` fields replaced."""
        return Workspace(run, msgspec.structs.replace(self.suspended, **suspended))


def create_default_run() -> Run:
    """Return the run that the explorer opens with."""
    return Run.of(built_in("addition"), HeldOut("mirrors"))


def encode_suspended(workspace: Workspace) -> str:
    """Return the suspended settings of `workspace` as JSON, or "" if there are none."""
    return msgspec.json.encode(workspace.suspended).decode().removeprefix("{}")


def decode_workspace(run: Run, suspended: str) -> Workspace:
    """Return `run` with the output of `encode_suspended`, which is ignored if it is malformed."""
    try:
        return Workspace(run, msgspec.json.decode(suspended, type=SuspendedSettings))
    except msgspec.DecodeError:
        return Workspace(run)


def get_discovery_names(settings: Settings) -> list[str]:
    """Return the names of the settings that `settings` leaves to discovery."""
    return [name for name, value in DISCOVERY_SETTINGS.items() if getattr(settings, name) == value]


def set_discovery(workspace: Workspace, names: Collection[str]) -> Workspace:
    """Leave the settings in `names` to discovery, and restore the user's values of the others."""
    settings = given = _get_given_settings(workspace)
    if "slot_template" in names:
        settings = settings.with_templates(AUTO)
    if "slot_binding_symmetric" in names:
        # A rule is suspended, unless the run already has it together with discovered symmetry.
        current = workspace.run.settings
        rule = current.slot_binding_rule if current.slot_binding_symmetric == AUTO else None
        settings = settings.with_changes(
            slot_binding_symmetric=AUTO, slot_binding_rule=rule and settings.slot_binding_rule
        )
    is_overridden = settings is not given
    return workspace.with_run(
        replace(
            workspace.run, settings=settings.with_changes(**{n: n in names for n in LAW_SWITCHES})
        ),
        templates=tuple(map(str, given.templates)) if is_overridden else (),
        symmetry=given.slot_binding_symmetric if is_overridden else False,
        binding_rule=given.essential_binding_rule if is_overridden else None,
        discovery=None,
    )


def set_symmetry(workspace: Workspace, templates: bool | Sequence[str]) -> Workspace:
    """Make all templates symmetric, none, or only those listed in `templates`."""
    flags = templates if isinstance(templates, bool) else dict.fromkeys(templates, True)
    run = workspace.run.with_settings(slot_binding_symmetric=flags)
    return workspace.with_run(run, symmetric_templates=())


def set_binding_rule(workspace: Workspace, name: str) -> Workspace:
    """Give all templates the rule `name`, in place of any given or discovered symmetry.

    Raises:
        PluginError: If no rule of that name is registered.
    """
    run = workspace.run.with_settings(slot_binding_rule=name)
    # Ordered and sorted are left to the symmetry flag, which then also governs new templates.
    run = run.with_settings(slot_binding_rule=run.settings.essential_binding_rule)
    return workspace.with_run(run, symmetric_templates=(), binding_rule=None, template_rules={})


def set_template(workspace: Workspace, index: int, text: str) -> Workspace:
    """Replace the template at `index`, or append one. Blank `text` removes it.

    Raises:
        ReverieError: If `text` is not a template, or no template would remain.
    """
    templates = list(workspace.run.settings.templates)
    templates[index : index + 1] = [Template.parse(text)] if text.strip() else []
    if not templates:
        raise ReverieError("Keep one template. To turn slot cells off, set Slot fraction to 0.")
    return workspace.with_run(workspace.run.with_settings(slot_template=templates))


def set_split(workspace: Workspace, split: HeldOut) -> Workspace:
    """Make `split` the user's choice of held-out facts."""
    return workspace.with_run(replace(workspace.run, split=split), split=None)


def select_facts(workspace: Workspace, fact_set: FactSet, previous: Run | None = None) -> Workspace:
    """Switch to `fact_set` and its templates.

    Args:
        workspace: Its settings, epochs, muted cells and added templates carry over.
        fact_set: The facts to switch to.
        previous: The user's earlier run on `fact_set`, whose edits and split are restored.
    """
    run, suspended = workspace.run, workspace.suspended
    names = suspended.discovery
    if names is None:
        names = tuple(get_discovery_names(run.settings))
    given = set_discovery(workspace, ())
    settings, inactive = _retarget_templates(given, fact_set, previous)
    settings, inactive_rules = _retarget_rules(given, settings)

    origin = fact_set.origin[0] if fact_set.origin else None
    user_split = suspended.split or run.split
    if not (suspended.split or run.fact_set.origin) and user_split.kind in ("none", *FILE_KINDS):
        user_split = HeldOut("mirrors")
    if previous:
        split = previous.split
    elif origin:
        split = _PRESET_SPLITS.get(
            origin, user_split if user_split.is_applicable(fact_set) else HeldOut()
        )
    else:
        split = HeldOut.create_default(fact_set)

    selected = given.with_run(
        replace(
            previous or Run(fact_set),
            settings=settings,
            split=split,
            epochs=run.epochs,
            muted=run.muted,
        ),
        symmetric_templates=inactive,
        template_rules=inactive_rules,
        split=None if split == user_split else user_split,
    )
    if origin not in _DISCOVERY_SPLITS:
        return set_discovery(selected, names)
    discovering = set_discovery(selected, DISCOVERY_SETTINGS)
    return discovering.with_run(discovering.run, discovery=names)


def add_facts(workspace: Workspace, name: str, facts: Sequence[Tokens]) -> Workspace:
    """Train `facts` after the run's own, and add templates for those that none matches.

    `facts` are no longer held out. Adding the same facts twice in a row adds them once.

    Raises:
        ReverieError: If the run would exceed the limit on facts.
    """
    run, edits = workspace.run, tuple(Edit(None, fact) for fact in facts)
    if not edits or run.edits[-len(edits) :] == edits:
        return workspace
    check_facts(len(run.syllabus.taught) + len(facts))
    fact_set, given = run.fact_set, set_discovery(workspace, ())
    templates = given.run.settings.templates
    unmatched = (f for f in facts if not any(t.match_values(f[:-1]) for t in templates))
    if fitted := fit_templates(unmatched):
        fact_set = replace(
            fact_set,
            name=f"{fact_set.name} + {name}"[-_MAX_NAME_LENGTH:],
            templates=(*fact_set.templates, *fitted),
            example=facts[0][:-1],
            origin=(),
        )
        given = given.with_run(given.run.with_settings(slot_template=[*templates, *fitted]))
    added = given.with_run(replace(given.run, fact_set=fact_set, edits=run.edits + edits))
    added = set_discovery(added, get_discovery_names(run.settings))
    return added.with_run(added.run, discovery=workspace.suspended.discovery)


def hold_out_facts(workspace: Workspace, facts: Sequence[Tokens]) -> Workspace:
    """Make `facts` the run's held-out set.

    Raises:
        ReverieError: If that leaves nothing to teach or nothing to test.
    """
    run = workspace.run
    tested = replace(run, fact_set=run.fact_set.with_tests(facts), split=HeldOut("file facts"))
    check_evaluable(tested)
    return workspace.with_run(
        tested,
        split=workspace.suspended.split or (None if run.split.kind in FILE_KINDS else run.split),
    )


def _get_given_settings(workspace: Workspace) -> Settings:
    """Return the run's settings with the user's own templates and keys instead of `AUTO`."""
    settings, suspended = workspace.run.settings, workspace.suspended
    if AUTO not in (settings.slot_template, settings.slot_binding_symmetric):
        return settings
    given = settings.with_changes(
        slot_template=suspended.templates or workspace.run.fact_set.templates,
        slot_binding_symmetric=suspended.symmetry,
        slot_binding_rule=suspended.binding_rule,
    )
    if settings.slot_binding_symmetric == AUTO and settings.slot_binding_rule:
        if settings.slot_template != AUTO:
            given = given.with_templates(settings.slot_template)
        templates = [Template.parse(template) for template in given.templates]
        rule = retain_rule(settings.essential_binding_rule, templates)
        return given.with_changes(slot_binding_rule=rule) if rule else given
    if settings.slot_template != AUTO:
        return given.with_templates(settings.slot_template)
    if settings.slot_binding_symmetric == AUTO or given.with_templates(AUTO) == settings:
        return given
    # The user changed the symmetry or the rule while the templates were being discovered.
    return settings.with_templates(given.templates)


def _retarget_templates(
    given: Workspace, fact_set: FactSet, previous: Run | None
) -> tuple[Settings, tuple[str, ...]]:
    """Return the settings for `fact_set`, and the symmetric templates that it does not use."""
    settings, old_templates = given.run.settings, set(map(str, given.run.fact_set.templates))
    base = (previous.settings.templates if previous else ()) or fact_set.templates
    added = [name for name in map(str, settings.templates) if name not in old_templates]
    templates = list(dict.fromkeys([*map(str, base), *added]))
    # The switch carries over to built-in sets. Other facts keep only each template's own flag.
    if settings.slot_binding_symmetric is True and fact_set.origin:
        return settings.with_changes(slot_template=templates, slot_binding_symmetric=True), ()
    symmetric = {*given.suspended.symmetric_templates}
    symmetric.update(str(template) for template in settings.templates if template.symmetric)
    flags = {name: True for name in templates if name in symmetric}
    retargeted = settings.with_changes(
        slot_template=templates, slot_binding_symmetric=flags or False
    )
    return retargeted, tuple(sorted(symmetric - flags.keys()))


def _retarget_rules(given: Workspace, settings: Settings) -> tuple[Settings, dict[str, str]]:
    """Return `settings` with its templates' own rules, and the rules of the other templates."""
    rule, rules = given.run.settings.essential_binding_rule, given.suspended.template_rules
    if isinstance(rule, dict):
        rules = rules | rule
    templates = [str(template) for template in settings.templates if not template.symmetric]
    if active := {template: rules[template] for template in templates if template in rules}:
        current = {str(t): t.binding_rule for t in settings.templates if t.has_opaque_keys}
        settings = settings.with_changes(slot_binding_rule=current | active)
    inactive = rules.keys() - map(str, settings.templates)
    return settings, {template: rules[template] for template in sorted(inactive)}
