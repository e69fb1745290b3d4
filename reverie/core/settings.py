"""The immutable settings of a model. `setting_specs` declares their ranges and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from reverie.core.binding_rules import BINDING_RULES, SORTED
from reverie.core.binding_settings import (
    RULES_BY_SYMMETRY,
    RuleSetting,
    Symmetry,
    adapt_rule,
    adapt_symmetry,
    drop_symmetry_rules,
    get_template_value,
    merge_rule_into_symmetry,
    parse_rule,
    parse_symmetry,
    retain_rule,
)
from reverie.core.plugins import PluginError, resolve_plugins
from reverie.core.setting_specs import AUTO, LAW_SWITCHES, SETTING_SPECS, SettingError
from reverie.core.templates import SLOT_WILDCARD, Template
from reverie.errors import ReverieError, make_value_error

MAX_TEMPLATES = 64
_EXTRA_PLUGIN_KINDS = {"extra_cell_types": "cell type", "extra_laws": "law"}
DISCOVERY_SETTINGS: dict[str, Any] = {
    "slot_template": AUTO,
    "slot_binding_symmetric": AUTO,
    **dict.fromkeys(LAW_SWITCHES, True),
}
"""The settings that enable every kind of discovery."""


@dataclass(frozen=True)
class Settings:
    """An immutable, hashable set of model settings.

    Settings that mean the same compare equal, however their templates are written. Run files,
    links, lessons and flags use the field names as keys.

    Args:
        slot_template: A template, a list of templates, or `"auto"` to discover them.
        slot_binding_symmetric: Whether bindings are sorted: `True`, `False`, `"auto"`, or a mapping
            from template to one of those.
        slot_cell_fraction: The slot cells per template, as a fraction of `initial_cells`.
        initial_cells: The initial size of the pool.
        max_cells: The pool size from which cells are evicted, or None for no limit.
        window_size: The minimum number of tokens that a window can hold.
        learning_rate: The amount that a write at activation 1 adds to a preference.
        match_sharpness: The exponent that reduces the activation of near matches.
        forgetting: The fraction of a cell's preferences that each write to it removes.
        operators: Whether to discover exact laws.
        vectors: Whether to discover laws over learned token vectors.
        composition: Whether to discover templates that are compositions of others.
        rules: Whether to discover rules between the templates that have one wildcard.
        place_value: Whether to read tokens as positional numerals with unknown digits.
        slot_binding_rule: The name of a registered binding rule, or a mapping from template to
            name. `slot_binding_symmetric` decides for each template that has no rule, and becomes
            `True` for each whose rule is `"sorted"`.
        extra_cell_types: The names of registered cell types to add to the built-in ones.
        extra_laws: The names of registered laws to discover.

    Raises:
        ReverieError: If a value has the wrong type or is out of range, a template is invalid, a
            rule is not registered, or `slot_binding_symmetric` contradicts `slot_binding_rule`.
    """

    # Templates, symmetry and rules have many equivalent forms, so `templates` and `_auto_key` are
    # compared instead.
    slot_template: Any = field(default="* + * =", compare=False)
    slot_binding_symmetric: Symmetry | Mapping[Any, Symmetry] = field(default=False, compare=False)
    slot_cell_fraction: float = 0.1
    initial_cells: int = 512
    max_cells: int | None = None
    window_size: int = 4
    learning_rate: float = 0.1
    match_sharpness: float = 8.0
    forgetting: float = 0.0
    operators: bool = False
    vectors: bool = False
    composition: bool = False
    rules: bool = False
    place_value: bool = False
    slot_binding_rule: str | Mapping[Any, str] | None = field(default=None, compare=False)
    extra_cell_types: Sequence[str] = ()
    extra_laws: Sequence[str] = ()
    templates: tuple[Template, ...] = field(init=False, repr=False)
    """The configured templates. `Reverie.templates` also reflects discovery."""
    _auto_key: object = field(init=False, repr=False)

    def __post_init__(self) -> None:
        for name in SETTING_NAMES:
            object.__setattr__(self, name, SETTING_SPECS[name].validate(getattr(self, name)))
        if self.max_cells is not None and self.max_cells < self.initial_cells:
            problem = f"({self.initial_cells:,}), but got {self.max_cells}."
            raise SettingError("max_cells", problem, minimum_setting="initial_cells")
        given = _parse_templates(self.slot_template)
        # Copies, so that the caller's list or mapping can change without changing these settings.
        rule = _parse_rule_setting(vars(self), given)
        symmetry = merge_rule_into_symmetry(
            parse_symmetry(self.slot_binding_symmetric, given), rule
        )
        object.__setattr__(self, "slot_binding_rule", rule)
        object.__setattr__(self, "slot_binding_symmetric", symmetry)
        if not isinstance(self.slot_template, str):
            object.__setattr__(self, "slot_template", tuple(map(str, given or ())))
        object.__setattr__(self, "templates", tuple(map(self.resolve_template, given or ())))
        auto_key: object
        if given is None:
            auto_key = tuple(
                frozenset(value.items()) if isinstance(value, dict) else value
                for value in (AUTO, symmetry, self.essential_binding_rule)
            )
        else:
            auto_key = tuple(self.get_symmetry(template) == AUTO for template in given)
        object.__setattr__(self, "_auto_key", auto_key)

    def get_symmetry(self, template: Template) -> Symmetry:
        """Return the configured symmetry of `template`: `True`, `False` or `"auto"`.

        A template that has a rule is symmetric only if that rule is `"sorted"`.
        """
        if rule := get_template_value(self.slot_binding_rule, str(template)):
            return rule == SORTED
        return get_template_value(self.slot_binding_symmetric, str(template)) or False

    def resolve_template(self, template: Template) -> Template:
        """Return `template` with its configured rule, which is ordered if symmetry is `"auto"`."""
        rule = get_template_value(self.slot_binding_rule, str(template))
        return Template(
            template.elements, rule or RULES_BY_SYMMETRY[self.get_symmetry(template) is True]
        )

    @property
    def essential_binding_rule(self) -> str | dict[str, str] | None:
        """`slot_binding_rule` without the names that `slot_binding_symmetric` already implies."""
        rule = parse_rule(self.slot_binding_rule, None)
        symmetry = self.slot_binding_symmetric
        has_auto = AUTO in (symmetry.values() if isinstance(symmetry, Mapping) else [symmetry])
        return rule if has_auto else drop_symmetry_rules(rule)

    @cached_property
    def plugin_references(self) -> tuple[tuple[str, str], ...]:
        """The kind and the name of each rule, cell type and law here that is not built in."""
        return _list_plugin_references(vars(self))

    @property
    def plugin_names(self) -> tuple[str, ...]:
        """The names of the rules, cell types and laws in these settings that are not built in."""
        return tuple(dict.fromkeys(name for _, name in self.plugin_references))

    @property
    def discovery_key(self) -> object:
        """A key that is equal for settings under which discovery gives the same result."""
        switches = (getattr(self, name) for name in LAW_SWITCHES)
        return self.templates, self._auto_key, self.extra_laws, *switches

    @cached_property
    def has_discovery(self) -> bool:
        """Whether any template, symmetry or law is to be discovered."""
        has_auto_setting = self.slot_template == AUTO or AUTO in map(
            self.get_symmetry, self.templates
        )
        has_law = bool(self.extra_laws) or any(getattr(self, name) for name in LAW_SWITCHES)
        return has_auto_setting or has_law

    def has_same_windows(self, other: Settings, has_prose: bool) -> bool:
        """Return whether a history, with or without prose, has the same windows under `other`."""
        # Facts are never truncated, so the width only affects prose.
        return not has_prose or self.min_window_width == other.min_window_width

    @property
    def capacity_key(self) -> tuple[int, int, int] | None:
        """The values that determine cell eviction, or None if the pool is unlimited."""
        return (
            (self.max_cells, self.initial_cells, self.slot_cell_count) if self.max_cells else None
        )

    def with_changes(self, **changes: Any) -> Settings:
        """Return a copy with `changes`.

        If `changes` has only one of `slot_binding_symmetric` and `slot_binding_rule`, the other is
        updated to agree with it. Raises `ReverieError` for an invalid name or value.
        """
        for name in changes:
            if name not in SETTING_NAMES:
                raise make_value_error("A setting", f"one of {', '.join(SETTING_NAMES)}", name)
        if ("slot_binding_symmetric" in changes) != ("slot_binding_rule" in changes):
            templates = _parse_templates(changes.get("slot_template", self.slot_template))
            symmetry = changes.get("slot_binding_symmetric", self.slot_binding_symmetric)
            symmetry = parse_symmetry(symmetry, None)
            rule = _parse_rule_setting(vars(self) | changes, None)
            if "slot_binding_rule" in changes:
                changes["slot_binding_symmetric"] = adapt_symmetry(symmetry, rule, templates)
            else:
                changes["slot_binding_rule"] = adapt_rule(rule, symmetry, templates)
        return replace(self, **changes)

    def with_templates(self, slot_template: Any) -> Settings:
        """Return a copy with another `slot_template`.

        A retained template keeps its symmetry flag and its rule, and a new one is asymmetric. If
        symmetry is `"auto"`, or one rule is named for all templates, that applies to new ones too.
        Raises `ReverieError` for an invalid template.
        """
        templates = _parse_templates(slot_template)
        rule = retain_rule(parse_rule(self.slot_binding_rule, None), templates)
        symmetry = self._get_retained_symmetry(templates)
        return replace(
            self,
            slot_template=slot_template,
            slot_binding_symmetric=symmetry,
            slot_binding_rule=rule,
        )

    def _get_retained_symmetry(self, templates: list[Template] | None) -> Any:
        symmetry = self.slot_binding_symmetric
        if symmetry in (False, AUTO) or (symmetry is True and self.slot_template == AUTO):
            return symmetry
        flags = (
            dict(symmetry)
            if isinstance(symmetry, Mapping)
            else dict.fromkeys(map(str, self.templates), True)
        )
        if templates is not None:
            flags = {name: flags[name] for name in map(str, templates) if flags.get(name)}
            if symmetry is True and len(flags) == len(templates):
                return True
        return flags or False

    @property
    def slot_cell_count(self) -> int:
        """The number of slot cells per template."""
        count = round(self.slot_cell_fraction * self.initial_cells)
        return max(count, 1) if self.slot_cell_fraction > 0 else 0

    @property
    def min_window_width(self) -> int:
        """The width of the window before any trained question widens it."""
        return max([self.window_size, *map(len, self.templates)])


SETTING_NAMES = tuple(setting.name for setting in fields(Settings) if setting.init)


def _list_plugin_references(values: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    rule = values["slot_binding_rule"]
    references = [
        (BINDING_RULES.kind, name)
        for name in (rule.values() if isinstance(rule, Mapping) else [rule])
        if isinstance(name, str) and not BINDING_RULES.is_built_in(name)
    ]
    for setting_name, kind in _EXTRA_PLUGIN_KINDS.items():
        names = SETTING_SPECS[setting_name].validate(values[setting_name])
        references += [(kind, name) for name in names]
    return tuple(dict.fromkeys(references))


def _parse_rule_setting(values: Mapping[str, Any], templates: list[Template] | None) -> RuleSetting:
    """Return the rule in `values`. If it is not loaded, the error names every missing plug-in."""
    try:
        return parse_rule(values["slot_binding_rule"], templates)
    except PluginError as error:
        rule_error = error
    resolve_plugins(_list_plugin_references(values))
    raise rule_error


def _parse_templates(source: object) -> list[Template] | None:
    """Return the templates in `source`, or None if they are to be discovered."""
    if isinstance(source, str) and source == AUTO:
        return None
    is_list = isinstance(source, list | tuple) and SLOT_WILDCARD not in source
    sources = source if is_list and isinstance(source, Sequence) else [source]
    if len(sources) > MAX_TEMPLATES:
        raise make_value_error("The number of templates", f"at most {MAX_TEMPLATES}", len(sources))
    templates = [Template.parse(item) for item in sources]
    for index, template in enumerate(templates):
        if template in templates[:index]:
            raise ReverieError(f"The template {template} is given twice.")
    return templates
